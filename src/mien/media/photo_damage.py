"""Notice damage to a photo that Pillow passes over in silence.

A decoder that meets a wrong bit goes on, and makes a smear of the rest, in which there is no face.
These checks cost up to a second decoding, so they are for photos in which none was found.
Only PNG has a checksum. In the rest, a decoder that has lost its place gives itself away by a code
that cannot occur, or by ending before or after the data does.
"""

import io
import struct

from PIL import Image

from mien.errors import MienError
from mien.media import jpeg
from mien.media.files import open_file

_SLACK = 32  # bytes that a WebP's encoder may leave unused at the end


def check_photo(photo: str | bytes) -> None:
    """Of a file, or its bytes, that Pillow has read without complaint."""
    with open_file(photo) if isinstance(photo, str) else io.BytesIO(photo) as file:
        head = file.read(12)
        if head.startswith(jpeg.START):
            check = jpeg.is_damaged
        elif head.startswith(b"\x89PNG"):
            check = _png_is_damaged
        elif head[8:] == b"WEBP":
            check = _webp_is_damaged
        elif head[4:8] == b"ftyp" and head[8:] != b"msf1":  # a burst's pictures need each other
            check = _heif_is_damaged
        else:
            return
        data = head + file.read()
    if check(data):
        raise MienError(
            "The photo is damaged, and no face was found in what is left. Copy or export it again.",
            photo if isinstance(photo, str) else None,
        )


def _png_is_damaged(data: bytes) -> bool:
    try:
        Image.open(io.BytesIO(data), formats=["PNG"]).verify()
    except (OSError, SyntaxError):
        return True
    return False


def _webp_is_damaged(data: bytes) -> bool:
    """libwebp refuses to run past the end, so a sound picture fails when it is cut short."""
    start = 12
    while start + 8 <= len(data):
        name, length = struct.unpack_from("<4sI", data, start)
        if name in (b"VP8 ", b"VP8L"):
            short = data[start + 8 : start + 8 + length].rstrip(b"\0")[:-_SLACK]
            short = short[: len(short) // 2 * 2]
            head = struct.pack("<4sI4s4sI", b"RIFF", len(short) + 12, b"WEBP", name, len(short))
            try:
                Image.open(io.BytesIO(head + short), formats=["WEBP"]).load()
            except OSError:
                return False
            return True
        start += 8 + length + length % 2
    return False


def _heif_is_damaged(data: bytes) -> bool:
    """FFmpeg at its strictest checks how each tile of an AVIF ends, and some of a HEIC's values."""
    import av

    from mien.media.ffmpeg import ANY_METADATA, is_refused

    try:
        with av.open(io.BytesIO(data), "r", format="mov", **ANY_METADATA) as container:
            return any(
                is_refused(packet, codec.name, codec.extradata)
                for packet in container.demux()
                if packet.is_keyframe and (codec := packet.stream.codec_context)
                if codec.type == "video"
            )
    except (av.FFmpegError, OSError, ValueError):
        return False  # FFmpeg knows fewer of the format's layouts than libheif does
