"""Decode a photo from a file, bytes, a Pillow image or an array."""

import io
import os
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, BinaryIO, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from mien.errors import MienError, TooLargeError, UsageError
from mien.media import jpeg
from mien.media.files import VIDEO_SUFFIXES, open_file, suffix_of
from mien.media.image import (
    EXIF_ORIENTATIONS,
    MAX_PIXELS,
    UPRIGHT,
    DecodedImage,
    Orientation,
    check_size,
)

Photo: TypeAlias = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | NDArray[Any]
)
Channels: TypeAlias = Literal["rgb", "bgr"]

# Pillow reads more, but some of those formats run other programs.
_FORMATS = ["JPEG", "PNG", "GIF", "BMP", "PPM"]
# Asking for these makes Pillow import all of its plugins, so each is asked for only by signature.
_SLOW_FORMATS = {"WEBP": re.compile(rb"RIFF....WEBP", re.DOTALL), "TIFF": re.compile(rb"II|MM")}
_STILL_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"mif1", b"msf1", b"avif"}
# A JPEG of so many pixels is first decoded that much smaller, which is all that most faces need.
_DRAFTS = {40_000_000: 8, 4_500_000: 4, 300_000: 2, 0: 1}


def read_photo(
    photo: Photo, channels: Channels = "rgb", max_pixels: int = MAX_PIXELS
) -> DecodedImage:
    """Decode a photo. An array is `(height, width)`, or has 3 or 4 `channels` last.

    A file or bytes of over `max_pixels` are refused from the header, before they are decoded.
    """
    if channels not in ("rgb", "bgr"):
        raise UsageError(f'channels is {channels!r}. Use "rgb" or "bgr".')
    if isinstance(photo, np.ndarray):
        return _from_image(_array_image(photo, channels))
    if isinstance(photo, Image.Image):
        with _decoding(None):
            check_size(photo.size)
            return _from_image(photo)
    if isinstance(photo, bytes | bytearray | memoryview):
        if not len(photo):
            raise MienError("The bytes are empty. Pass the whole of a photo's file.")
        return _from_file(io.BytesIO(photo), None, max_pixels)
    if isinstance(photo, str | os.PathLike):
        with open_file(path := os.fspath(photo)) as file:
            return _from_file(file, path, max_pixels)
    raise MienError(
        f"A {type(photo).__name__} is not a photo. Pass a path, bytes, a Pillow image or an array."
    )


def read_still(path: str, max_pixels: int = MAX_PIXELS) -> DecodedImage | None:
    """The decoded photo, or None if `is_still` says that the file is for `Video` to open."""
    with open_file(path) as file:
        return _from_file(file, path, max_pixels) if _is_still(file) else None


def is_still(path: str) -> bool:
    """Whether the file is a photo, by its content and not its name. Any other may be a video."""
    with open_file(path) as file:
        return _is_still(file)


def _is_still(file: BinaryIO) -> bool:
    if file.read(3) == jpeg.SIGNATURE:  # the commonest case need not be parsed twice
        return True
    try:
        image = _identify(file)
        return not (image.format == "GIF" and getattr(image, "is_animated", False))
    except UnidentifiedImageError:
        return False
    except Exception:
        return True  # a damaged photo: reading it will say how


def _identify(file: BinaryIO) -> Image.Image:
    file.seek(0)
    start = file.read(12)
    if start[4:8] == b"ftyp" and start[8:] in _STILL_BRANDS:
        import pillow_heif

        pillow_heif.register_heif_opener()
        return Image.open(file, formats=["HEIF", "AVIF"])
    matching = [name for name, signature in _SLOW_FORMATS.items() if signature.match(start)]
    return Image.open(file, formats=matching or _FORMATS)


@contextmanager
def _decoding(source: str | None) -> Iterator[None]:
    try:
        yield
    except MienError as error:
        raise type(error)(error.problem, source) from None
    except Image.DecompressionBombError as error:
        problem = f"The image is over the limit of {MAX_PIXELS // 10**6} megapixels."
        raise TooLargeError(f"{problem} Scale it down first.", source) from error
    except UnidentifiedImageError as error:
        remedy = "Save it as JPEG or PNG."
        if source and suffix_of(source) in VIDEO_SUFFIXES:
            remedy = "For a video, use mien.stream."
        raise MienError(
            f"This is not a photo, or its header is damaged. {remedy}", source
        ) from error
    except Exception as error:  # Pillow's decoders raise a dozen unrelated types
        problem = f"The photo is truncated or damaged ({str(error).strip()})."
        raise MienError(f"{problem} Copy or export it again.", source) from error


def _from_file(file: BinaryIO, source: str | None, max_pixels: int) -> DecodedImage:
    with _decoding(source):
        file.seek(0)
        if file.read(3) == jpeg.SIGNATURE:
            file.seek(0)
            return _from_jpeg(file, source, max_pixels)
        image = _identify(file)
        check_size(image.size, max_pixels=max_pixels)
        decoded = _from_image(image)
        if image.format == "PNG":
            file.seek(0)
            decoded.check_integrity = partial(_refuse_if, _png_is_damaged, file.read(), source)
        return decoded


def _refuse_if(is_damaged: Callable[[bytes], bool], data: bytes, source: str | None) -> None:
    """A decoder that meets a wrong bit smears the rest, which must not pass for "no face"."""
    if is_damaged(data):
        problem = "The photo is damaged, and no face was found in what is left."
        raise MienError(f"{problem} Copy or export it again.", source)


def _png_is_damaged(data: bytes) -> bool:
    """Whether a checksum fails. Pillow ignores those of the pixels as it decodes."""
    try:
        Image.open(io.BytesIO(data), formats=["PNG"]).verify()
    except (OSError, SyntaxError):
        return True
    return False


def _from_jpeg(file: BinaryIO, source: str | None, max_pixels: int) -> DecodedImage:
    """A JPEG holds its luma apart from its chroma, and can be decoded at a smaller size."""
    size, orientation, cmyk = jpeg.plain_size(file.read(jpeg.HEADER)), UPRIGHT, False
    if not size:
        header = _identify(file)
        size, orientation, cmyk = header.size, _orientation(header), header.mode == "CMYK"
    check_size(size, max_pixels=max_pixels)
    file.seek(0)
    data, (width, height) = file.read(), size

    def with_pillow(mode: str, reduction: int) -> Image.Image:
        with _decoding(source):
            image = Image.open(io.BytesIO(data), formats=["JPEG"])
            image.draft(mode, (width // reduction, height // reduction))
            return image.convert(mode)

    def with_libjpeg(reduction: int) -> Image.Image | None:
        # Only Pillow turns CMYK to grey as it does in other formats.
        if cmyk:
            return None
        return jpeg.decode_grey(data, (-(-width // reduction), -(-height // reduction)))

    @cache
    def detail(reduction: int) -> Image.Image:
        return with_libjpeg(reduction) or with_pillow("L", reduction)

    reduction = next(
        n for least, n in _DRAFTS.items() if width * height >= least and n <= min(size)
    )
    clean = with_libjpeg(reduction)
    decoded = DecodedImage(
        orientation.size(size),
        clean or with_pillow("L", reduction),
        partial(with_pillow, "RGB", 1),
        orientation,
        (lambda times: detail(max(1, reduction // times))) if reduction > 1 else None,
    )
    if not clean:
        decoded.check_integrity = partial(_refuse_if, jpeg.is_damaged, data, source)
    return decoded


def _from_image(image: Image.Image) -> DecodedImage:
    # Loading comes first, since Pillow sets a TIFF upright as it loads, and drops the tag.
    image.load()
    orientation = _orientation(image)
    if image.mode[0] in "IF":
        image = Image.fromarray(_eight_bits(np.asarray(image)))
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    elif image.mode == "LAB":
        image = image.convert("RGB")
    return DecodedImage(
        orientation.size(image.size), image.convert("L"), lambda: image.convert("RGB"), orientation
    )


def _orientation(image: Image.Image) -> Orientation:
    try:
        tag = image.getexif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError, struct.error):  # broken metadata is no damage to the pixels
        return UPRIGHT
    return EXIF_ORIENTATIONS.get(tag, UPRIGHT)


def _eight_bits(values: NDArray[Any]) -> NDArray[np.uint8]:
    """Deeper values as 0 to 255, by the bits in use: cameras put 10 to 14 bits in 16."""
    if values.dtype == np.uint8:
        return values
    low, high = float(values.min()), float(values.max())
    if not (low > -0.01 and np.isfinite(high)):
        raise MienError(
            "Some pixels are negative or not finite. Pass values of 0 to 255, or 0 to 1."
        )
    if values.dtype.kind != "f":
        return (values >> max(0, int(high).bit_length() - 8)).astype(np.uint8)
    scale = 255 if high < 2 else 255 / max(255, high)
    return np.asarray(np.minimum(values * scale + 0.5, 255), np.uint8)


def _array_image(array: NDArray[Any], channels: Channels) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)) or array.dtype.kind not in "uif":
        raise MienError(
            f"An array of shape {array.shape} and type {array.dtype} is not an image. "
            "Pass numbers of shape (height, width), (height, width, 3) or (height, width, 4)."
        )
    height, width = array.shape[:2]
    check_size((width, height))
    mode = "L" if array.ndim == 2 else "RGBA"[: array.shape[2]]
    layout = mode.replace("RGB", channels.upper())
    return Image.frombytes(
        mode, (width, height), np.ascontiguousarray(_eight_bits(array)).data, "raw", layout
    )
