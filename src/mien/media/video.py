"""Decode a video file to frames with timestamps."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from itertools import chain, dropwhile
from typing import Any, Self, TypeAlias

import av
from av.container import InputContainer

from mien.errors import MienError
from mien.media.files import open_file
from mien.media.frames import FrameConverter
from mien.media.image import MAX_PIXELS, DecodedFrame, check_size
from mien.media.timeline import Timeline
from mien.media.truncation import is_truncated
from mien.threads import core_count

Packet: TypeAlias = "av.Packet[Any]"
OPTIONS = {
    # Only containers that hold their own media: a playlist would open other files or addresses.
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,gif",
    "protocol_whitelist": "none",
    # An AVI is then read by its index, so that a broken frame is noticed and not skipped.
    "fflags": "+sortdts",
}
# For `av.open`. Before version 19, it refuses a file whose metadata is not UTF-8 unless told this.
ANY_METADATA: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
)
_MAX_THREADS = 16  # FFmpeg advises against more
_DAMAGE_REMEDY = "Copy it again, or repair it by converting it with FFmpeg."


@contextmanager
def open_container(path: str, **options: str) -> Iterator[InputContainer]:
    """Open a video file for demuxing, with any further `options` of FFmpeg's."""
    # FFmpeg is handed the open file, so that no name is ever taken for an address or a pattern.
    with open_file(path) as file:
        try:
            container = av.open(
                file, "r", container_options=OPTIONS | options, buffer_size=2**18, **ANY_METADATA
            )
        except (av.FFmpegError, OSError, ValueError) as error:
            if is_truncated(file):
                raise MienError(f"The video is truncated. {_DAMAGE_REMEDY}", path) from error
            raise MienError(
                "This is not a photo or video that mien reads, or its header is damaged. "
                "Save it as JPEG, PNG or MP4.",
                path,
            ) from error
        with container:
            yield container


def video_stream(container: InputContainer) -> av.VideoStream | None:
    """The first video stream that is not cover art."""
    cover = av.stream.Disposition.attached_pic
    return next((each for each in container.streams.video if not each.disposition & cover), None)


class Video:
    """An open video file. Iterate over it once; damage raises after the frames before it.

    Attributes:
        rate: the nominal frames a second.
        duration: seconds, as the header states it, or 0.
        start: the file's own timestamp of time 0, in seconds, once a frame has been read.
    """

    def __init__(self, path: str, max_pixels: int = MAX_PIXELS, cores: int | None = None) -> None:
        self.path = path
        with ExitStack() as stack:
            self._container = stack.enter_context(open_container(path))
            if (stream := video_stream(self._container)) is None:
                raise MienError("The file has no video stream. Check that it is the one.", path)
            if (codec := stream.codec_context) is None:
                raise MienError("Unsupported video codec. Convert it to H.264 in MP4.", path)
            check_size((codec.width or 1, codec.height or 1), path, max_pixels)
            # Its own threads decode ahead without Python's lock, which pays even for small frames.
            cores = cores or core_count()
            codec.thread_type = "NONE" if cores == 1 else "AUTO"
            codec.thread_count = 1 if cores == 1 else min(cores + 1, _MAX_THREADS)
            self._close = stack.pop_all().close
        self._stream, self._format = stream, self._container.format.name
        self._convert = FrameConverter(stream, path, max_pixels)
        # PyAV's rationals are of its own type from version 19, and their products are Fractions.
        self._time_base = Fraction(1) * (stream.time_base or 1)
        self.rate = Fraction(1) * (stream.guessed_rate or 25)
        self.duration = (self._container.duration or 0) / av.time_base
        self.start = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def __iter__(self) -> Generator[DecodedFrame, None, None]:
        return self._frames(None)

    def jump_to(
        self, number: int, time: float, start: float
    ) -> Generator[DecodedFrame, None, None]:
        """The frames from the one that had this `number` and `time` when `self.start` was `start`.

        Seeking is not exact in every file, so check the frames against those of the first pass.
        """
        self.start = start
        return self._frames((number, time))

    def _frames(self, target: tuple[int, float] | None) -> Generator[DecodedFrame, None, None]:
        # An AVI has no presentation times: the nth frame shown belongs to the nth stored.
        by_dts = self._format == "avi"
        timeline, time = Timeline(self._time_base, self.rate), None
        try:
            if target:
                timeline.origin = round(self.start / self._time_base)
                wanted = timeline.origin + round(target[1] / self._time_base)
                self._container.seek(wanted, stream=self._stream)
            skipped, packets = self._from_keyframe(self._demux())
            frames = self._decode(packets)
            if target:
                frames = dropwhile(lambda frame: (frame.pts or 0) < wanted, frames)
            # Frames that cannot be decoded keep their places, so that the rest keep theirs.
            for number, frame in enumerate(frames, target[0] if target else len(skipped)):
                stamp = frame.dts if by_dts else frame.pts
                if timeline.origin is None:
                    known = (each for each in (stamp, *skipped) if each is not None)
                    timeline.origin = min(known, default=0)
                    self.start = 0.0 if by_dts else float(timeline.origin * self._time_base)
                time = timeline.advance(stamp)
                yield DecodedFrame(number, time, self._convert(frame))
            if time is None:
                raise _DamageError("holds no frame that can be decoded")
        except (_DamageError, av.FFmpegError, OSError) as error:
            cause = error if isinstance(error, _DamageError) else f"is damaged ({error.strerror})"
            where = "" if time is None else f" after {time:.2f} s"
            raise MienError(f"The video {cause}{where}. {_DAMAGE_REMEDY}", self.path) from error

    def _demux(self) -> Iterator[Packet]:
        """The video stream's packets. It raises at a corrupt one, or after a truncated file's."""
        with open_file(self.path) as file:
            truncated = is_truncated(file)
        position, end_time = 0, 0.0  # bytes and seconds reached; in Matroska, in any stream
        matroska = "matroska" in self._format
        for packet in self._container.demux() if matroska else self._container.demux(self._stream):
            if packet.pos is not None and packet.pts is not None:
                position = packet.pos + packet.size
                ticks = packet.pts + (packet.duration or 0)
                end_time = max(end_time, ticks * float(packet.time_base))
            if packet.stream_index == self._stream.index and packet.size:
                # A transport stream flags good packets at a join, so its decoder is left to judge.
                if packet.is_corrupt and self._format != "mpegts":
                    raise _DamageError("is truncated" if truncated else "is damaged")
                yield packet
        # A download that stopped can leave a file of full size, whose end FFmpeg skips in silence.
        unread = 1 - position / (self._container.size or 1)
        unfinished = matroska and self.duration - end_time > 0.5 and unread > 0.01
        if truncated or unfinished:
            raise _DamageError("is truncated" if truncated else "is damaged")

    def _from_keyframe(
        self, packets: Iterator[Packet]
    ) -> tuple[list[int | None], Iterable[Packet]]:
        """The timestamps of the frames before the first keyframe, and the packets from that on."""
        # A broadcast may be cut anywhere, and begins with the first frame that can be decoded.
        broadcast, skipped = self._format in ("mpegts", "mpeg"), list[int | None]()
        for packet in packets:
            if packet.is_keyframe:
                return skipped, chain([packet], packets)
            if not broadcast and not packet.is_discard:
                skipped.append(packet.dts if packet.pts is None else packet.pts)
        return skipped, ()

    def _decode(self, packets: Iterable[Packet]) -> Iterator[av.VideoFrame]:
        damage = None
        try:
            for packet in packets:
                yield from map(_intact, self._stream.decode(packet))
        except _DamageError as error:
            damage = error
        for frame in self._stream.decode(None):
            # Frames held back for reordering may belong after others that were lost.
            if not damage or frame.dts is not None:
                yield _intact(frame)
        if damage:
            raise damage


class _DamageError(Exception):
    """Its text completes "The video ..."."""


def _intact(frame: av.VideoFrame) -> av.VideoFrame:
    if frame.is_corrupt:
        raise av.InvalidDataError(0, "a frame is corrupt")
    return frame
