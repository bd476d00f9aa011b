"""The geometry of batches of 68 landmarks, as complex tensors x + iy of shape (faces, 68).

It repeats, for tensors, the conventions by which mien crops a face.
"""

import numpy as np
import torch
from torch import Tensor

from training import labels
from training.device import tensor

MIRROR = tensor(labels.MIRROR)
# The person's right eye, then the left. The lids' points face each other, pair by pair.
EYES = tensor([range(36, 42), range(42, 48)])
EYE_CORNERS = tensor([[36, 39], [42, 45]])
UPPER_LIDS, LOWER_LIDS = tensor([[37, 38], [43, 44]]), tensor([[41, 40], [47, 46]])
IS_LID = tensor(np.isin(range(68), [37, 38, 40, 41, 43, 44, 46, 47]))
_TO_KEYPOINTS = tensor(labels.five_points(np.eye(68)))


def keypoints(points: Tensor) -> Tensor:
    """The eyes' centres, the nose's tip and the mouth's corners: (faces, 5)."""
    return (points[:, :, None] * _TO_KEYPOINTS).sum(1)


def level_direction(five: Tensor) -> Tensor:
    """The unit vector along each face's own x axis, from its `keypoints`."""
    arrow = labels.level_arrow(five.T)
    return arrow / arrow.abs().clamp(min=1e-9)


def aligned_square(points: Tensor) -> tuple[Tensor, Tensor]:
    """The centre of each face's expression crop, and the arrow along its top edge."""
    centre = points.mean(1)
    spread = (points - centre[:, None]).abs().square().mean(1).sqrt()
    axis = 3 * spread * level_direction(keypoints(points))
    return centre - 0.065j * axis, axis


def flipped(points: Tensor) -> Tensor:
    """Points reflected in the line x = 0."""
    return torch.complex(-points.real, points.imag)


def lid_gaps(points: Tensor) -> Tensor:
    """The arrows from upper to lower lid: (faces, 2 eyes, 2 places)."""
    return points[:, LOWER_LIDS] - points[:, UPPER_LIDS]


def with_lids(points: Tensor, source: Tensor) -> Tensor:
    """`points` with the eyelids of `source`, moved to lie between its own eye corners."""
    shift = (points - source)[:, EYE_CORNERS].mean(2, keepdim=True)
    result = points.clone()
    for lid in UPPER_LIDS, LOWER_LIDS:
        result[:, lid] = source[:, lid] + shift
    return result
