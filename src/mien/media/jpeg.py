"""Decode JPEG through a binding of libjpeg that passes on its warnings, which Pillow drops."""

import re

import simplejpeg
from PIL import Image

SIGNATURE = b"\xff\xd8\xff"
HEADER = 2048  # bytes, which hold the whole of a header that has no metadata
_EXIF_OR_XMP = b"\xff\xe1"  # the marker APP1
_SLACK = 8  # bytes that a camera may leave unused before a marker


def plain_size(start: bytes) -> tuple[int, int] | None:
    """The `(width, height)` from a JPEG's first bytes, if it is not CMYK and no tag can turn it.

    That spares Pillow's reading of the header, which takes a tenth of a small photo's time.
    """
    if _EXIF_OR_XMP in start:
        return None
    try:
        height, width, colours, _ = simplejpeg.decode_jpeg_header(start)
    except (ValueError, KeyError):
        return None
    return (width, height) if colours in ("Gray", "YCbCr") else None


def decode_grey(data: bytes, size: tuple[int, int]) -> Image.Image | None:
    """The luma at `(width, height)`, which is n/8 of the full size; or None if libjpeg warns."""
    try:
        pixels = simplejpeg.decode_jpeg(data, "GRAY", min_width=size[0], min_height=size[1])
    except ValueError:
        return None
    return Image.frombuffer("L", pixels.shape[1::-1], pixels, "raw", "L", 0, 1)


def is_damaged(data: bytes) -> bool:
    """Whether libjpeg warns of the compressed pixels, and not just of metadata or padding."""
    try:
        simplejpeg.decode_jpeg(data, "GRAY", min_width=1, min_height=1)
    except ValueError as warning:
        if unused := re.search(r"(\d+) extraneous bytes before marker 0x(..)", str(warning)):
            padded = bytes(_SLACK) + bytes.fromhex("ff" + unused[2]) in data
            # Markers d0 to d7 restart the compressed pixels, and d9 ends them.
            return "d0" <= unused[2] <= "d9" and int(unused[1]) > _SLACK and not padded
        return str(warning).startswith(("Corrupt JPEG data", "Unsupported marker", "Premature end"))
    return False
