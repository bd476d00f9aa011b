"""Refine the landmarks of the eyes, brows and lips, from small patches of the aligned crop.

The landmark network sees a whole face, and answers with a likely one: it barely shuts an eye, and
moves both sides together. The `parts` network sees one eye with its brow, or one half of the mouth,
so each follows its own movement. The left side is mirrored, and looks like the right to it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from mien.vision.detections import Detections
from mien.vision.geometry import Floats, as_complex, as_points
from mien.vision.networks import NetworkSet
from mien.vision.networks.contract import PartsContract

# The points that the network gives, on the person's right and left: a brow, an eye, half the lips.
# fmt: off
SIDES = np.array([
    [17, 18, 19, 20, 21, 36, 37, 38, 39, 40, 41, 48, 49, 50, 51, 57, 58, 59, 60, 61, 62, 66, 67],
    [26, 25, 24, 23, 22, 45, 44, 43, 42, 47, 46, 54, 53, 52, 51, 57, 56, 55, 64, 63, 62, 66, 65],
])
# fmt: on
PART = np.array([0] * 11 + [1] * 12)  # which of a side's two patches shows each of those points
_STARTS, _COUNTS = [0, 11], np.bincount(PART)
# Each point's places in a face's two rows of answers. Those on the lips' midline have two.
_REFINED = np.flatnonzero(np.bincount(SIDES.ravel()))
_FIRST, _LAST = np.array([np.flatnonzero(point == SIDES)[[0, -1]] for point in _REFINED]).T


@cache
def patch_offsets(side: int, patch: int) -> NDArray[np.intp]:
    """`(2, 1, patch, patch)`: each side's pixels in a flattened crop, from a patch's centre."""
    steps = np.arange(patch) - patch // 2
    right = side * steps[:, None] + steps
    return np.array([right, right[:, ::-1]])[:, None]


def refine_parts(networks: NetworkSet, batch: Sequence[Detections]) -> list[Detections]:
    """Each image's aligned faces again, with refined landmarks. Many at once cost less each."""
    if not ((contract := networks.contract.parts) and (faces := Detections.concatenate(batch))):
        return list(batch)
    landmarks, ends = _refined(networks, faces, contract), accumulate(map(len, batch))
    return [
        replace(each, landmarks=landmarks[end - len(each) : end])
        for each, end in zip(batch, ends, strict=True)
    ]


def _refined(networks: NetworkSet, faces: Detections, contract: PartsContract) -> Floats:
    aligned, alignment = faces.outputs["aligned"], faces.outputs["alignment"]
    (count, side, _), patch = aligned.shape, contract.patch
    step = alignment[:, 1:] / side  # one pixel along the crop's top edge
    corner = alignment[:, :1] - alignment[:, 1:] * (0.5 + 0.5j)
    landmarks = as_complex(faces.landmarks).copy()
    points = (landmarks - corner) / step

    means = np.add.reduceat(as_points(points)[:, SIDES], _STARTS, 2) / _COUNTS[:, None]
    centres = means.round().clip(patch // 2, side - patch // 2)  # (n, side, part, 2)
    places = (centres[..., 0] + side * centres[..., 1]).astype(np.intp)
    places += side**2 * np.arange(count)[:, None, None]
    patches = aligned.take(places[..., None, None] + patch_offsets(side, patch))
    (values,) = networks["parts"].rows(patches.reshape(2 * count, 2 * patch, patch), ["values"])

    offsets = contract.unit * values.reshape(count, 2, -1, 2)
    offsets[:, 1, :, 0] *= -1
    found = as_complex(centres[:, :, PART] + offsets).reshape(count, -1)
    found = corner + step * (found[:, _FIRST] + found[:, _LAST]) / 2
    whole, none = contract.yaws
    share = ((none - abs(faces.angles[:, :1])) / (none - whole)).clip(0, 1)
    landmarks[:, _REFINED] += share * (found - landmarks[:, _REFINED])
    return as_points(landmarks)
