"""A copy of a video with its faces drawn on it, at the same times and with the same sound."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from fractions import Fraction
from functools import cache
from typing import Any, BinaryIO, Self

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import ImageColor

from mien.analysis.results import Face
from mien.media.files import suffix_of
from mien.media.frames import BT709, displayed_yuv, planes_of
from mien.media.hdr import rgb_to_yuv
from mien.media.image import DecodedFrame, Pixels
from mien.media.video import Video, open_container
from mien.outputs.drawing import Mark, marks_of

# The quickest preset, with its cheapest tools turned back on. It has the PSNR of `veryfast` at a
# CRF of 20 in under half the time, and its files are at most about a third larger.
_TOOLS = "cabac=1:deblock=1:8x8dct=1:subme=1:bframes=3"
H264 = "libx264", {"preset": "ultrafast", "crf": "23", "x264-params": _TOOLS}
VP9 = "libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "28", "b": "0"}
# Container, video encoder, the sound codecs that players take in it, and the encoder for others.
FORMATS = {
    ".mp4": ("mp4", H264, {"aac", "mp3", "ac3", "eac3", "alac"}, "aac"),
    ".mov": ("mov", H264, {"aac", "mp3", "ac3", "alac", "pcm_s16le", "pcm_s24le"}, "aac"),
    ".mkv": ("matroska", H264, {"aac", "mp3", "ac3", "eac3", "flac", "opus", "vorbis"}, "aac"),
    ".webm": ("webm", VP9, {"opus", "vorbis"}, "libopus"),
}
_TICK = Fraction(1, 90_000)
_BLACK = 16, 128, 128


class AnnotatedVideo:
    """Takes every frame of `video` in turn, and writes to `file` the format that `path` names."""

    def __init__(self, file: BinaryIO, path: str, video: Video, landmarks: bool) -> None:
        self._file, self._video, self._landmarks = file, video, landmarks
        self._format = FORMATS[suffix_of(path)]
        self._stack = ExitStack()
        self._reformatter = VideoReformatter()
        self._stream: av.VideoStream | None = None
        self._last_tick = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._stack:
            if failure is None and self._stream:
                self._output.mux(self._stream.encode(None))
                self._copy_sound(until=float("inf"))

    def _begin(self, first: av.VideoFrame) -> av.VideoStream:
        container, (encoder, options), kept_sound, sound_encoder = self._format
        self._output = self._stack.enter_context(av.open(self._file, "w", container))
        stream = self._output.add_stream(encoder, self._video.rate, options, time_base=_TICK)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.pix_fmt, codec.thread_type = "yuv420p", "AUTO"
        for name in "width", "height", "colorspace", "color_range", "color_primaries", "color_trc":
            setattr(codec, name, getattr(first, name))
        source = self._stack.enter_context(open_container(self._video.path))
        self._sound = _sound(source, self._output, self._video.start, kept_sound, sound_encoder)
        self._sound_time = -float("inf")
        return stream

    def add(
        self,
        frame: DecodedFrame,
        faces: Iterable[Face],
        caption: str = "",
        names: Mapping[int, str] | None = None,
    ) -> None:
        """Write the next frame, with `caption` at its top left and `names` in place of face ids."""
        copy = displayed_yuv(frame.image, self._reformatter)
        _paint(copy, marks_of(frame.image.size, faces, self._landmarks, caption, names))
        stream = self._stream = self._stream or self._begin(copy)
        size = stream.codec_context.width, stream.codec_context.height
        if (copy.width, copy.height) != size:
            copy = _letterboxed(copy, *size)
        time = frame.time or 0
        copy.pts = self._last_tick = max(round(time / _TICK), self._last_tick + 1)
        copy.time_base = _TICK
        self._output.mux(stream.encode(copy))
        self._copy_sound(until=time)

    def _copy_sound(self, until: float) -> None:
        while self._sound_time <= until and (packet := next(self._sound, None)) is not None:
            self._sound_time = float((packet.pts or 0) * (packet.time_base or 0))
            self._output.mux(packet)


def _paint(frame: av.VideoFrame, marks: Iterable[Mark]) -> None:
    """Paint on a yuv420p frame's planes: converting it to RGB and back costs more than encoding."""
    planes, bt709 = planes_of(frame), frame.colorspace == BT709
    for x, y, w, h, colour, mask in marks:
        left, top = max(0, x), max(0, y)
        right, bottom = min(frame.width, x + w), min(frame.height, y + h)
        if left >= right or top >= bottom:
            continue
        luma, blue, red = _yuv(colour, bt709)
        region = np.s_[top:bottom, left:right]
        halved = np.s_[top // 2 : (bottom + 1) // 2, left // 2 : (right + 1) // 2]
        if mask is None:
            planes[0][region], planes[1][halved], planes[2][halved] = luma, blue, red
            continue
        opacity = mask[top - y : bottom - y, left - x : right - x] * np.float32(1 / 255)
        _blend(planes[0][region], luma, opacity)
        if (blue, red) != (128, 128):  # black and white text keeps the hue of its ground
            opacity = opacity[::2, ::2]
            for plane, value in (planes[1], blue), (planes[2], red):
                _blend(plane[halved][: len(opacity), : opacity.shape[1]], value, opacity)


def _blend(pixels: Pixels, value: int, opacity: NDArray[np.float32]) -> None:
    pixels[:] = pixels + opacity * (np.float32(value) - pixels)


@cache
def _yuv(colour: str, bt709: bool) -> list[int]:
    """Limited-range Y, Cb and Cr, by BT.709's matrix or else BT.601's."""
    rgb = np.divide(ImageColor.getrgb(colour), 255)
    yuv = rgb_to_yuv(rgb) if bt709 else rgb_to_yuv(rgb, np.array([0.299, 0.587, 0.114]))
    return yuv.round().astype(int).tolist()


def _letterboxed(frame: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
    """For a video whose size changes midway."""
    scale = min(width / frame.width, height / frame.height)
    fitted = frame.reformat(max(1, round(scale * frame.width)), max(1, round(scale * frame.height)))
    boxed = av.VideoFrame(width, height, "yuv420p")
    for plane, inner, black in zip(planes_of(boxed), planes_of(fitted), _BLACK, strict=True):
        top, left = np.subtract(plane.shape, inner.shape) // 2
        plane[:] = black
        plane[top : top + inner.shape[0], left : left + inner.shape[1]] = inner
    return boxed


def _sound(
    source: InputContainer, output: OutputContainer, start: float, kept: set[str], encoder: str
) -> Iterator["av.Packet[Any]"]:
    """Add each sound track to `output` now, and return its packets, timed from `start`."""
    copied: dict[int, av.AudioStream] = {}
    converted: dict[int, av.AudioStream] = {}
    for track in source.streams.audio:
        if (codec := track.codec_context) is None:  # no player could play it either
            continue
        if codec.codec.canonical_name in kept:
            copied[track.index] = output.add_stream_from_template(track, opaque=True)
        else:
            layout = "mono" if codec.channels == 1 else "stereo"
            added = output.add_stream(encoder, 48_000, layout=layout)
            assert isinstance(added, av.AudioStream)
            converted[track.index] = added

    def packets() -> Iterator["av.Packet[Any]"]:
        # The sound ends where the file is damaged; reading the picture reports that.
        with suppress(av.FFmpegError):
            for packet in source.demux(tuple(source.streams[i] for i in copied | converted)):
                assert packet.stream is not None
                index = packet.stream.index
                if packet.pts is not None:
                    packet.dts = packet.pts = packet.pts - round(start / packet.time_base)
                if index in copied and packet.pts is not None:
                    packet.stream = copied[index]
                    yield packet
                elif index in converted:
                    for frame in packet.decode():
                        assert isinstance(frame, av.AudioFrame)
                        yield from converted[index].encode(frame)
        for stream in converted.values():
            yield from stream.encode(None)

    return packets() if copied or converted else iter(())
