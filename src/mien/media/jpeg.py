"""JPEG data, through a binding of libjpeg that passes on its warnings, which Pillow drops."""

import re

import simplejpeg
from PIL import Image

START = b"\xff\xd8\xff"
_HUFFMAN_FRAMES, _SCAN, _END = {0xC0, 0xC1, 0xC2}, 0xDA, b"\xff\xd9"
_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)  # its marker and length
_SLACK = 8  # bytes that a camera may leave unused before a marker


def flawless_grey(data: bytes, size: tuple[int, int]) -> Image.Image | None:
    """Decoded at `size`, which is eighths of its own; or None, if libjpeg has any complaint."""
    try:
        pixels = simplejpeg.decode_jpeg(data, "GRAY", min_width=size[0], min_height=size[1])
    except ValueError:
        return None
    return Image.frombuffer("L", pixels.shape[1::-1], pixels, "raw", "L", 0, 1)


def is_damaged(data: bytes) -> bool:
    """Whether a decoder meets a code that cannot occur, or ends before or after the data."""
    head, markers, start = START[:2], set[int](), 2
    while _SCAN not in markers and (segment := _SEGMENT.search(data, start)):
        marker, start = ord(segment[1]), segment.start(2) + int.from_bytes(segment[2])
        if marker < 0xE0:  # odd metadata is no damage to the picture
            head += data[segment.start() : start]
        markers.add(marker)
    picture = head + data[start:].partition(_END)[0]  # more pictures, or a video, may follow
    # Each of the two notices what the other lets pass, but FFmpeg lacks arithmetic coding.
    return _libjpeg_minds(picture) or bool(markers & _HUFFMAN_FRAMES and _ffmpeg_minds(picture))


def _libjpeg_minds(picture: bytes) -> bool:
    try:
        simplejpeg.decode_jpeg(picture + _END, "GRAY", min_width=1, min_height=1)
    except ValueError as complaint:
        if unused := re.search(r"(\d+) extraneous bytes", str(complaint)):
            count = int(unused[1])
            return count > _SLACK and len({*picture[-count:]}) > 1  # else it is padding
        return str(complaint).startswith(("Corrupt JPEG data", "Unsupported marker"))
    return False


def _ffmpeg_minds(picture: bytes) -> bool:
    import av

    from mien.media.ffmpeg import is_refused

    return is_refused(av.Packet(picture + _END), "mjpeg", lowres="3")
