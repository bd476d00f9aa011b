"""An image in display coordinates, over pixels that stay as they were stored."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mien.errors import MienError, TooLargeError

if TYPE_CHECKING:
    from av import VideoFrame

MAX_PIXELS = 128_000_000
_SAMPLES = 3  # along each side of a large block of a smooth image
_SHARP, _SOFT = 0.75, 0.33  # stored pixels per output pixel

Pixels = NDArray[np.uint8]


def check_size(
    size: tuple[int, int], source: str | None = None, max_pixels: int = MAX_PIXELS
) -> None:
    """Refuse a `(width, height)` of no pixels, or of more than `max_pixels`."""
    width, height = size
    if not width * height:
        raise MienError("The image has no pixels. Check how it was made or cropped.", source)
    if width * height > max_pixels:
        limit = f"the limit of {max_pixels // 10**6} megapixels"
        raise TooLargeError(
            f"The image is too large: {width} x {height} is over {limit}. Scale it down.", source
        )


class Orientation(NamedTuple):
    """How stored pixels are set upright: mirrored along x, along y, and then transposed."""

    mirror_x: bool = False
    mirror_y: bool = False
    transpose: bool = False

    def size(self, size: tuple[int, int]) -> tuple[int, int]:
        """The upright size of a stored size, or the reverse."""
        return (size[1], size[0]) if self.transpose else size

    def upright(self, image: Image.Image) -> Image.Image:
        method = _TRANSPOSES.get(self)
        return image if method is None else image.transpose(method)


UPRIGHT = Orientation()
_TRANSPOSES = {
    Orientation(True, False, False): Image.Transpose.FLIP_LEFT_RIGHT,
    Orientation(True, True, False): Image.Transpose.ROTATE_180,
    Orientation(False, True, False): Image.Transpose.FLIP_TOP_BOTTOM,
    Orientation(False, False, True): Image.Transpose.TRANSPOSE,
    Orientation(False, True, True): Image.Transpose.ROTATE_270,
    Orientation(True, True, True): Image.Transpose.TRANSVERSE,
    Orientation(True, False, True): Image.Transpose.ROTATE_90,
}
EXIF_ORIENTATIONS = dict(enumerate(_TRANSPOSES, start=2))


def sample(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Shrink quickly: average whole blocks, and take the nearest pixels for the rest of the way."""
    factor = max(1, image.width // size[0])
    box = 0, 0, image.width / factor, image.height / factor
    blocks = image.reduce(factor) if factor > 1 else image
    return blocks.resize(size, Image.Resampling.NEAREST, box)


@dataclass
class DecodedImage:
    """A photo or video frame. Every size and position is in displayed pixels.

    Rotating, stretching and tone-mapping a whole frame would cost more than analysing it, so they
    are applied only to the small regions that are asked for.
    """

    size: tuple[int, int]
    grey: Image.Image  # as stored, perhaps decoded at a reduced size
    decode_colour: Callable[[], Image.Image]  # as stored, in RGB
    orientation: Orientation = UPRIGHT
    # If `grey` is reduced: the same with at least so many times its width, or else at full size.
    decode_detail: Callable[[int], Image.Image] | None = None
    tone: bytes | None = None  # a lookup table, from stored luma to displayed grey
    smooth: bool = False  # as video is, so that a few pixels can stand for a large block
    # Raises if there is damage that decoding let pass. It is too slow to call for every image.
    check_integrity: Callable[[], None] = field(default=lambda: None)
    video_frame: "VideoFrame | None" = None  # as FFmpeg decoded it, if it is from a video
    # What `scaled` made last. Detection asks for it again for each rotation.
    _latest: tuple[object, Image.Image] | None = field(default=None, init=False)

    def colour(self) -> Image.Image:
        """The whole image as it is displayed, in RGB."""
        return self.orientation.upright(self.decode_colour()).resize(self.size)

    def scaled(self, size: tuple[int, int], sampled: bool = False) -> Image.Image:
        """The whole image in grey, resized to within a pixel of `(width, height)`.

        If `sampled`, it is shrunk by a whole number first, and then takes the nearest pixels.
        """
        if not self._latest or self._latest[0] != (size, sampled):
            self._latest = (size, sampled), self._resized(size, sampled)
        return self._latest[1]

    def _resized(self, size: tuple[int, int], sampled: bool) -> Image.Image:
        width, height = self.orientation.size(size)
        image = self._source(self.grey.width / width)
        factor = round(image.width / width)
        if (
            factor > 1
            and max(abs(image.width / factor - width), abs(image.height / factor - height)) < 1
        ):
            image = self._reduced(image, factor, (0, 0, *image.size))
        elif sampled and image.width > width:
            image = sample(image, (width, height))
        elif image.size != (width, height):
            image = image.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=1.5)
        image = self.orientation.upright(image)
        if self.tone:
            image = Image.frombytes("L", image.size, image.tobytes().translate(self.tone))
        return image

    def crop(self, centre: complex, axis: complex, side: int) -> Pixels:
        """Warp a square region to a grey `(side, side)` array, black outside the image.

        `centre` is the region's middle and `axis` the vector along its top edge, both as x + iy.
        """
        image = self._source(self._step(axis, side))
        corner = centre - axis * (0.5 + 0.5j)
        origin = self._stored(corner, image)
        across = self._stored(corner + axis, image) - origin
        down = self._stored(corner + 1j * axis, image) - origin

        # Bilinear sampling skips pixels when it shrinks, so whole blocks are averaged first.
        factor = int(math.sqrt(abs(across) * abs(down)) / side + 0.5)
        if factor > 1:
            middle = origin + (across + down) / 2
            half_x = (abs(across.real) + abs(down.real)) / 2 + factor
            half_y = (abs(across.imag) + abs(down.imag)) / 2 + factor
            left, top = max(0, int(middle.real - half_x)), max(0, int(middle.imag - half_y))
            right = min(image.width, int(middle.real + half_x) + 1)
            bottom = min(image.height, int(middle.imag + half_y) + 1)
            if left >= right or top >= bottom:
                return np.zeros((side, side), np.uint8)
            image = self._reduced(image, factor, (left, top, right, bottom))
            origin = (origin - complex(left, top)) / factor
            across, down = across / factor, down / factor

        across, down = across / side, down / side
        matrix = across.real, down.real, origin.real, across.imag, down.imag, origin.imag
        square = image.transform(
            (side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
        )
        return np.ndarray((side, side), np.uint8, square.tobytes().translate(self.tone))

    def preview(self, axis: complex, side: int) -> "DecodedImage | None":
        """The image at the reduced size already decoded, if that nearly suffices for a `crop`.

        None if such a crop needs no more detail than that, or would be too blurred without it.
        """
        if self.decode_detail and _SOFT <= self._step(axis, side) < _SHARP:
            return replace(self, decode_detail=None)
        return None

    def _step(self, axis: complex, side: int) -> float:
        """The pixels of `grey` per pixel of such a crop."""
        scale = math.sqrt(self.grey.width * self.grey.height / (self.size[0] * self.size[1]))
        return scale * abs(axis) / side

    def _reduced(self, image: Image.Image, factor: int, box: tuple[int, ...]) -> Image.Image:
        """The mean of each block of `factor` x `factor` pixels, from the corner of `box`."""
        left, top, right, bottom = box
        across, down = (right - left) // factor, (bottom - top) // factor
        if not (self.smooth and factor > 2 * _SAMPLES and across and down):
            return image.reduce(factor, (left, top, right, bottom))
        whole = left, top, left + across * factor, top + down * factor
        samples = _SAMPLES * across, _SAMPLES * down
        return image.resize(samples, Image.Resampling.NEAREST, whole).reduce(_SAMPLES)

    def _source(self, step: float) -> Image.Image:
        """The image to sample from, when samples would be `step` pixels apart in `grey`."""
        if step >= _SHARP or not self.decode_detail:
            return self.grey
        return self.decode_detail(2 ** math.ceil(math.log2(_SHARP / max(step, 0.1))))

    def _stored(self, point: complex, image: Image.Image) -> complex:
        x, y = point.real / self.size[0], point.imag / self.size[1]
        mirror_x, mirror_y, transpose = self.orientation
        if transpose:
            x, y = y, x
        return complex(
            (1 - x if mirror_x else x) * image.width, (1 - y if mirror_y else y) * image.height
        )


class DecodedFrame(NamedTuple):
    """An image with its index in its source, and its time in seconds. A photo has no time."""

    number: int
    time: float | None
    image: DecodedImage
    timestamp: str | None = None  # in UTC, if it is live
