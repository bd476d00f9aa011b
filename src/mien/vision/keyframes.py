"""Spare the landmark network a tracked face that has barely moved since it last saw it.

Such a face keeps that fit's box, angles and outline. It is still cropped from its own frame, so its
eyes, brows, lips, probabilities and action units are that frame's.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mien.media.image import DecodedImage, Pixels
from mien.vision.detections import Detections
from mien.vision.networks import NetworkSet
from mien.vision.tracks import Snapshot, Track

BLOCKS = 16  # along each side of the aligned crop; their means are compared, which evens out noise
SLOW = 0.22  # sides of that crop a second


def unmoved(
    networks: NetworkSet, image: DecodedImage, tracks: Sequence[Track], time: float
) -> tuple[Detections, dict[int, Track]]:
    """The faces of those `tracks` that need no new fit, and in that order those tracks by id."""
    contract, side = networks.contract.parts, networks.contract.expression.side
    still, keyframes, crops = {}, [], []
    for track in tracks:
        key = track.keyframe
        if contract and key and time - key.snapshot.time <= contract.still_seconds:
            crop = image.crop(*key.snapshot.alignment, side)
            if _change(key.snapshot.aligned, crop) < contract.still_change:
                still[track.id] = track
                keyframes.append(key)
                crops.append(crop)
    landmarks = np.array([key.landmarks for key in keyframes], np.float64)
    faces = Detections.from_rows([key.row for key in keyframes], landmarks if still else None)
    if still:
        faces.outputs = {
            "evidence": faces.scores,
            "alignment": np.array([key.snapshot.alignment for key in keyframes]),
            "aligned": np.array(crops),
        }
    return faces, still


def is_slow(before: Track, now: Snapshot) -> bool:
    """Whether a face may well be unmoved in the next frame. Finding that it is not costs a crop."""
    fitted = before.keyframe.snapshot if before.keyframe else before.snapshots[0]
    return fitted.alignment.distance(now.alignment) <= SLOW * (now.time - fitted.time)


def _change(before: Pixels, now: Pixels) -> float:
    """The greatest change in a block of the face, over the standard deviation of all its blocks."""
    means = _block_means(len(now))
    old, new = means[1:-1] @ np.array([before, now], np.float32) @ means[2:-2].T
    centred = old.ravel() - old.sum() / old.size
    return float(abs(new - old).max() / (np.sqrt(centred @ centred / old.size) + 1))


@cache
def _block_means(side: int) -> NDArray[np.float32]:
    return (np.repeat(np.eye(BLOCKS), side // BLOCKS, 1) * BLOCKS / side).astype(np.float32)
