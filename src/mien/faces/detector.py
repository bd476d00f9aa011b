"""Propose places that may hold a face. The landmark network has the last word on each."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from mien.faces.boxes import Box
from mien.media.picture import Picture, Pixels
from mien.networks import Network

SMALLEST = 16  # the network is reliable on faces of 16 to about 120 of its own pixels
USUAL_MIN_FACE = 32
# The finest level is nine tenths of the work, so by default it is fitted to the picture. A close-up
# seldom has tiny faces too; and a closer look at a scene finds more of its turned and hidden ones.
CLOSE_UP_SHARE, CLOSE_UP_RATIO, CLOSE_UP_MIN_FACE = 1 / 4, 6, 50
THOROUGH_MIN_FACE, THOROUGH_PIXELS = 24, 1_500_000
LEVEL_STEP = 4
STRIDE = 8
PROPOSAL_LOGIT = -1.5


class Proposal(NamedTuple):
    logit: float
    box: Box


def propose(
    network: Network, picture: Picture, min_face: float | None, thorough: bool = False
) -> list[Proposal]:
    """Likely faces of about `min_face` pixels and more, best first; one face may have several.

    With no `min_face`, it looks for those of USUAL_MIN_FACE pixels: smaller in a thumbnail or if
    it is `thorough`, and somewhat larger in a close-up.
    """
    width, height = picture.size
    usual = min_face or min(max(min(width, height) / 8, SMALLEST), USUAL_MIN_FACE)
    scale = SMALLEST / usual
    levels = [picture.scaled((max(1, round(width * scale)), max(1, round(height * scale))))]
    while min(levels[-1].size) >= LEVEL_STEP * 24:
        levels.append(levels[-1].reduce(LEVEL_STEP))
    # A dark picture would use only a few of the int8 network's levels.
    gain = 200 // max(int(np.asarray(levels[:2][-1]).max()), 25)

    def scan(level: Image.Image, across: float, down: float) -> Iterator[Proposal]:
        pixels = np.asarray(level)
        return _scan(
            network, np.minimum(pixels, 255 // gain) * gain if gain > 1 else pixels, across, down
        )

    finest, proposals = levels[0], list[Proposal]()
    for depth, level in enumerate(levels[1:], 1):
        step = LEVEL_STEP**depth
        proposals += scan(level, step * width / finest.width, step * height / finest.height)
    if not min_face:
        least = (
            min(usual, THOROUGH_MIN_FACE)
            if thorough and width * height <= THOROUGH_PIXELS
            else usual
        )
        largest = max((p.box[3] for p in proposals if p.logit > 0), default=0)
        if largest > CLOSE_UP_SHARE * min(width, height):
            least = max(least, min(largest / CLOSE_UP_RATIO, CLOSE_UP_MIN_FACE))
        size = max(1, round(width * SMALLEST / least)), max(1, round(height * SMALLEST / least))
        if least != usual:
            finest = (
                picture.scaled(size) if least < usual else finest.resize(size, Image.Resampling.BOX)
            )
    proposals += scan(finest, width / finest.width, height / finest.height)
    return sorted(proposals, reverse=True)


def _scan(network: Network, pixels: Pixels, across: float, down: float) -> Iterator[Proposal]:
    """A proposal for each cell that beats its neighbours. A pixel is `across` by `down` in size."""
    rows, columns = pixels.shape
    padded = np.zeros((1, -(-rows // 16) * 16, -(-columns // 16) * 16), np.uint8)
    padded[0, :rows, :columns] = pixels
    cells = network(padded)[0]
    likely = np.nonzero(cells[0] > PROPOSAL_LOGIT)
    places = zip(likely[0].tolist(), likely[1].tolist(), strict=True)
    found = dict(zip(places, cells[:, *likely].T.tolist(), strict=True))
    for (row, column), (logit, dx, dy, log_width, log_height) in found.items():
        around = (found.get((row + i, column + j)) for i in (-1, 0, 1) for j in (-1, 0, 1))
        if all(logit >= other[0] for other in around if other):
            width, height = 32 * math.exp(log_width), 32 * math.exp(log_height)
            size = math.sqrt(width * height)
            x, y = (column + 0.5) * STRIDE + dx * size, (row + 0.5) * STRIDE + dy * size
            yield Proposal(logit, (x * across, y * down, width * across, height * down))
