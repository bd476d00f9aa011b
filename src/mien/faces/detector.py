"""Propose places that may hold a face. The landmark network has the last word on each."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mien.faces.boxes import Boxes, distinct
from mien.media.picture import Picture
from mien.networks import bundled

SMALLEST = 16  # the network is reliable on faces of 16 to about 120 of its own pixels
LEVEL_STEP = 3
STRIDE = 8
PROPOSAL_LOGIT = -1.5


def propose(picture: Picture, min_face: float) -> tuple[Boxes, NDArray[np.float64]]:
    """Boxes and logits of likely faces of about `min_face` pixels and more, best first."""
    width, height = picture.size
    scale = SMALLEST / min_face
    level = picture.scaled((max(1, round(width * scale)), max(1, round(height * scale))))
    levels = [level]
    while min(level.size) >= LEVEL_STEP * 24:
        level = level.reduce(LEVEL_STEP)
        levels.append(level)

    # A dark picture would use only a few of the int8 network's levels.
    brightest = int(np.asarray(levels[min(1, len(levels) - 1)]).max())
    gain = 200 // max(brightest, 25)
    found = np.concatenate(
        [
            _scan(level, gain) * [LEVEL_STEP**i, LEVEL_STEP**i, LEVEL_STEP**i, LEVEL_STEP**i, 1]
            for i, level in enumerate(levels)
        ]
    )
    boxes = found[:, :4] * ([width / levels[0].width, height / levels[0].height] * 2)
    best = distinct(boxes, found[:, 4])
    return boxes[best], found[best, 4]


def _scan(level: Image.Image, gain: int) -> NDArray[np.float64]:
    """Rows of box and logit, in the level's pixels, for each cell that beats its neighbours."""
    if gain > 1:
        level = level.point(lambda value: min(255, value * gain))
    padded = np.zeros((1, -(-level.height // 16) * 16, -(-level.width // 16) * 16), np.uint8)
    padded[0, : level.height, : level.width] = np.asarray(level)
    cells = bundled("detector")(padded)[0]
    logits = cells[0]
    found = []
    for row, column in np.argwhere(logits > PROPOSAL_LOGIT).tolist():
        logit, dx, dy, log_width, log_height = cells[:, row, column].tolist()
        if logit >= logits[max(0, row - 1) : row + 2, max(0, column - 1) : column + 2].max():
            width, height = 32 * np.exp(log_width), 32 * np.exp(log_height)
            size = (width * height) ** 0.5
            x, y = (column + 0.5) * STRIDE + dx * size, (row + 0.5) * STRIDE + dy * size
            found.append((x, y, width, height, logit))
    return np.array(found).reshape(-1, 5)
