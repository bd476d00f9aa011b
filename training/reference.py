"""Place faces with the reference: the landmark network whose checkpoint is committed.

mien's thresholds and users' baselines rest on its conventions, so new networks are held to them.
"""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from training import shapes
from training.atlas import Atlas, placed
from training.device import DEVICE, autocast, tensor
from training.networks import (
    ANGLES,
    BOX_CENTRE,
    GAIN,
    LOG_SIZE,
    MARGIN,
    POINTS,
    SIDE,
    Landmarks,
    complex_part,
)

BATCH = 2048
FOUND = 1.5  # the logit above which a place is a face
_MIRRORED_ANGLES = tensor([-1.0, 1.0])


@cache
def network() -> Landmarks:
    return Landmarks.load("landmarks").to(DEVICE).requires_grad_(False)


def mirrored(values: Tensor) -> Tensor:
    """The landmark network's outputs (crops, 143) as they are for the crops' mirror images."""
    centre = shapes.flipped(complex_part(values, BOX_CENTRE))
    points = shapes.flipped(complex_part(values, POINTS))[:, shapes.MIRROR]
    centre, points = (torch.view_as_real(part).flatten(1) for part in (centre, points))
    angles = values[:, ANGLES] * _MIRRORED_ANGLES
    return torch.cat([values[:, :1], centre, values[:, LOG_SIZE], angles, points], 1)


@dataclass
class Fits:
    """What the network says of each place, in its image's pixels and in degrees."""

    logit: Tensor
    box_centre: Tensor
    box_size: Tensor
    angles: Tensor
    points: Tensor


def crop_axis(box_size: Tensor, level: Tensor | float = 1) -> Tensor:
    """The arrow along the top edge of the landmark network's crop of a box."""
    return MARGIN * (box_size.real * box_size.imag).sqrt() * (level + 0j)


def _answers(atlas: Atlas, images: Tensor, centres: Tensor, axes: Tensor) -> Tensor:
    """The mean of the answers for each crop and for its mirror image."""
    parts = []
    for first in range(0, len(images), BATCH):
        # On a GPU the last batch is filled up, since each new size would be tuned for anew.
        last = first + BATCH if DEVICE == "cuda" else min(first + BATCH, len(images))
        rows = torch.arange(first, last, device=DEVICE) % len(images)
        places = placed(centres[rows], axes[rows], SIDE)
        crops = atlas.sample(images[rows], places, axes[rows].abs() / SIDE)
        crops = 255 * (crops * atlas.inside(images[rows], places))[:, None]
        with autocast():
            plain, other = (network()(view).flatten(1) for view in (crops, crops.flip(3)))
        parts.append((plain + mirrored(other)) / 2)
    return torch.cat(parts)[: len(images)]


def fit(atlas: Atlas, images: Tensor, centres: Tensor, axes: Tensor, passes: int = 2) -> Fits:
    """Fit the faces in these crops. Each pass starts from the box that the last one gave."""
    for _ in range(passes):
        values, unit = _answers(atlas, images, centres, axes), axes / GAIN
        points = centres[:, None] + unit[:, None] * complex_part(values, POINTS)
        centres = centres + unit * complex_part(values, BOX_CENTRE)[:, 0]
        sizes = torch.complex(*values[:, LOG_SIZE].exp().T) * axes.abs() / MARGIN
        axes = crop_axis(sizes, shapes.level_direction(shapes.keypoints(points)))
    return Fits(values[:, 0], centres, sizes, values[:, ANGLES].rad2deg(), points)
