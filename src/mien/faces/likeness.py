"""Whether two frames show the same scene, and two crops the same face.

This compares pixels a moment apart, and is no face recognition: nothing is learned or kept.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mien.media.picture import Picture, Pixels

Look = NDArray[np.float32]


def _blocks(pixels: NDArray[np.float32], count: int) -> Look:
    """A row for each of count x count blocks, of mean 0 and, unless it is flat, length 1."""
    side = len(pixels) // count
    rows = pixels.reshape(count, side, count, side).swapaxes(1, 2).reshape(count**2, side**2)
    rows -= rows.sum(1, keepdims=True) / side**2
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows) + side**2)[:, None]
    return rows


def face_look(aligned: Pixels) -> Look:
    return _blocks(aligned.astype(np.float32), 4)


def scene_look(picture: Picture) -> Look:
    sample = picture.grey.resize((48, 48), Image.Resampling.NEAREST).reduce(2)
    return _blocks(np.asarray(sample, np.float32), 3)


def likeness(a: Look, b: Look) -> float:
    """The correlation in the better half of the blocks, so that a passing hand does not count."""
    lengths = np.einsum("ij,ij->i", a, a) + np.einsum("ij,ij->i", b, b)
    agreement = sorted(((2 * np.einsum("ij,ij->i", a, b) + 0.01) / (lengths + 0.01)).tolist())
    better = agreement[len(agreement) // 2 :]
    return float(sum(better) / len(better))
