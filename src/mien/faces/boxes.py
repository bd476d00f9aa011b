"""Boxes as rows of centre x, centre y, width and height."""

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.float64]


def _shared_area(a: Boxes, b: Boxes) -> NDArray[np.float64]:
    a = a[:, None]
    low = np.maximum(a[..., :2] - a[..., 2:] / 2, b[:, :2] - b[:, 2:] / 2)
    high = np.minimum(a[..., :2] + a[..., 2:] / 2, b[:, :2] + b[:, 2:] / 2)
    sides = np.maximum(high - low, 0)
    return sides[..., 0] * sides[..., 1]


def iou(a: Boxes, b: Boxes) -> NDArray[np.float64]:
    """Intersection over union of each box of `a` (rows) with each of `b` (columns)."""
    shared = _shared_area(a, b)
    return shared / ((a[:, 2] * a[:, 3])[:, None] + b[:, 2] * b[:, 3] - shared)


def same_face(a: Boxes, b: Boxes) -> NDArray[np.bool_]:
    """Whether each box of `a` (rows) overlaps each of `b` too much to be another face."""
    area_a, area_b = (a[:, 2] * a[:, 3])[:, None], b[:, 2] * b[:, 3]
    shared = _shared_area(a, b)
    nested = (shared > 0.7 * np.minimum(area_a, area_b)) & (
        shared > 0.1 * np.maximum(area_a, area_b)
    )
    return nested | (shared > 0.35 * (area_a + area_b - shared))


def distinct(boxes: Boxes, scores: NDArray[np.float64]) -> list[int]:
    """The index of the best box of each face, best first (non-maximum suppression)."""
    waiting, kept = np.argsort(-scores, kind="stable"), []
    while len(waiting) > 1:
        kept.append(int(waiting[0]))
        waiting = waiting[1:][~same_face(boxes[waiting[:1]], boxes[waiting[1:]])[0]]
    return kept + waiting.tolist()
