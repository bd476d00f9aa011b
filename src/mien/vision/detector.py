"""Run the detector over an image pyramid. It proposes generously; the landmark network verifies."""

import cmath
import math

import numpy as np
from PIL import Image

from mien.media.image import DecodedImage, Pixels, sample
from mien.vision.detections import Detections
from mien.vision.networks import NetworkSet
from mien.vision.networks.contract import DetectorContract

LEVEL_STEP, LONGEST_STEP, SHORTEST_STEP = 4, 5.5, 1.3  # from one pyramid level's scale to the next
UPRIGHT_PRIOR = 0.2  # added to the cosine of the roll, so that a face in doubt counts as upright
_NEIGHBOURS = [(i, j) for i in (0, -1, 1) for j in (0, -1, 1) if i or j]

DEFAULT_MIN_FACE, THOROUGH_MIN_FACE = 32, 24  # pixels
LARGE_PIXELS = 1_500_000
CLOSE_UP_SHARE = 1 / 4  # of the image's shorter side
# Beside faces that are plain to see, none is looked for that is both tiny and a fraction of their
# size. Tiny is under 64 pixels, or 128 in an image of 2,048 each way, and so on.
TINY_FACE, TINY_FACES_ACROSS = 64, 16
CLOSE_UP_FRACTION, LARGE_FRACTION = 1 / 6, 1 / 4

_Row = tuple[float, ...]  # as `Detections.from_rows` takes them


def propose(
    networks: NetworkSet,
    image: DecodedImage,
    min_face: float | None,
    thorough: bool = False,
    quarter_turns: int = 0,
) -> Detections:
    """Likely faces of about `min_face` pixels and more, best first; one face may have several.

    It goes from coarse to fine. The finest level is nine tenths of the work, so with no `min_face`
    the coarser ones decide how fine that is. `quarter_turns` is the image's clockwise rotation.
    """
    contract, (width, height) = networks.contract.detector, image.size
    smallest = contract.smallest_face
    default = min_face or min(max(min(width, height) / 8, smallest), DEFAULT_MIN_FACE)

    def size_for(face: float) -> tuple[int, int]:
        return max(1, round(width * smallest / face)), max(1, round(height * smallest / face))

    base_face = max(default, _tiny(image.size)) if min(width, height) >= 1024 else default
    levels = [image.scaled(size_for(base_face), contract.sampled)]
    while min(levels[-1].size) >= LEVEL_STEP * 24:
        levels.append(levels[-1].reduce(LEVEL_STEP))
    # A dark image would use only a few of the int8 network's 256 values.
    # Its brightest place is sought where glints have averaged out, but the smallest face has not.
    coarse = levels[:2][-1] if base_face == default else levels[0]
    gain = 200 // max(int(np.asarray(coarse).max()), 25)

    def scan(level: Image.Image, x_scale: float, y_scale: float) -> list[_Row]:
        pixels = np.asarray(level)
        if gain > 1:
            pixels = np.minimum(pixels, 255 // gain) * gain
        found = _scan(networks, np.rot90(pixels, quarter_turns) if quarter_turns else pixels)
        return [_to_image(row, level.size, quarter_turns, x_scale, y_scale) for row in found]

    base, rows = levels[0], list[_Row]()
    for depth, level in enumerate(levels[1:], 1):
        step = LEVEL_STEP**depth
        rows += scan(level, step * width / base.width, step * height / base.height)
    reached = LEVEL_STEP * base_face
    while True:
        wanted = min_face or _smallest_wanted(contract, image.size, rows, default, thorough)
        if reached < SHORTEST_STEP * wanted:
            return Detections.from_rows(sorted(rows, reverse=True))
        reached = wanted if reached < LONGEST_STEP * wanted else reached / LEVEL_STEP
        if reached < base_face:
            level = image.scaled(size_for(reached), contract.sampled)
        else:
            level = (sample if contract.sampled else _shrunk)(base, size_for(reached))
        rows += scan(level, width / level.width, height / level.height)


def _shrunk(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Resized with a box filter. Halving gives the same pixels by `reduce`, and much sooner."""
    if image.size == (2 * size[0], 2 * size[1]):
        return image.reduce((2, 1)).reduce((1, 2))
    return image.resize(size, Image.Resampling.BOX)


def _smallest_wanted(
    contract: DetectorContract,
    size: tuple[int, int],
    rows: list[_Row],
    default: float,
    thorough: bool,
) -> float:
    """The smallest face that is worth looking for, in pixels, given the proposals so far."""
    heights = [row[4] for row in rows if row[0] > contract.sure_logit]
    large, smallest = size[0] * size[1] > LARGE_PIXELS, contract.smallest_face
    if thorough and not large and any(row[0] > contract.hint_logit for row in rows):
        # A closer look at a scene finds more of its turned and hidden faces.
        crowd = len(heights) > 1 and min(heights) < TINY_FACE
        default = min(default, smallest if crowd else THOROUGH_MIN_FACE)
    if heights and (large or max(heights) > CLOSE_UP_SHARE * min(size)):
        lesser = min((LARGE_FRACTION if large else CLOSE_UP_FRACTION) * min(heights), _tiny(size))
        # Shrinking by a whole number is several times as fast.
        return max(default, smallest * round(lesser / smallest) if large else lesser)
    return default


def _tiny(size: tuple[int, int]) -> int:
    return max(TINY_FACE, 1 << int(math.log2(max(1, min(size) / TINY_FACES_ACROSS))))


def _to_image(
    row: _Row, size: tuple[int, int], quarter_turns: int, x_scale: float, y_scale: float
) -> _Row:
    """From the pixels of a pyramid level of `size`, which was set upright, to the image's."""
    score, x, y, width, height, roll = row
    for left in range(quarter_turns - 1, -1, -1):
        x, y, width, height = size[left % 2] - y, x, height, width
    box = x * x_scale, y * y_scale, width * x_scale, height * y_scale
    return score, *box, 0, 0, roll + 90 * quarter_turns


def _scan(networks: NetworkSet, pixels: Pixels) -> list[_Row]:
    """The score, box and roll of each cell that beats its neighbours."""
    contract, (rows, columns) = networks.contract.detector, pixels.shape
    multiple, stride, anchor = contract.size_multiple, contract.stride, contract.anchor
    padded = np.zeros((1, rows + -rows % multiple, columns + -columns % multiple), np.uint8)
    padded[0, :rows, :columns] = pixels
    cells = networks["detector"](padded)[0]
    likely = np.nonzero(cells[0] > contract.proposal_logit)
    places = zip(likely[0].tolist(), likely[1].tolist(), strict=True)
    scores = dict(zip(places, cells[0][likely].tolist(), strict=True))
    found: list[_Row] = []
    for (row, column), score in scores.items():
        for i, j in _NEIGHBOURS:
            if scores.get((row + i, column + j), score) > score:
                break
        else:
            # The detector in an older model gives no direction.
            _, dx, dy, log_width, log_height, *direction = cells[:, row, column].tolist()
            width, height = anchor * math.exp(log_width), anchor * math.exp(log_height)
            size = math.sqrt(width * height)
            x, y = (column + 0.5) * stride + dx * size, (row + 0.5) * stride + dy * size
            roll = math.degrees(cmath.phase(complex(*direction) + UPRIGHT_PRIOR))
            found.append((score, x, y, width, height, roll))
    return found
