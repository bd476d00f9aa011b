"""What every use of FFmpeg shares, whichever version of PyAV it is reached through."""

from typing import Any, cast

import av

# For `av.open`. Before version 19, it refuses a file whose metadata is not UTF-8 unless told this.
ANY_METADATA: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
)


def is_refused(
    packet: "av.Packet[Any]", codec: str, extradata: bytes | None = None, **options: str
) -> bool:
    """Whether FFmpeg, at its strictest, finds it invalid, and not merely beyond its means."""
    decoder = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
    decoder.options = {"err_detect": "explode", "strict": "strict", **options}
    decoder.extradata, decoder.thread_count = extradata, 1
    try:
        decoder.decode(packet)
        decoder.decode(None)
    except av.FFmpegError as error:
        return isinstance(error, av.InvalidDataError)
    return False
