"""Find the faces of one picture: the detector proposes, and the landmark network judges."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from mien.faces.boxes import distinct, same_face
from mien.faces.detector import propose
from mien.faces.geometry import aligned_square
from mien.faces.landmarks import Fit, settle, square_around
from mien.media.picture import Picture, Pixels

ALIGNED_SIDE = 48
USUAL_MIN_FACE = 32
# Thresholds on the landmark network's logit.
HOPELESS = -3.0
FOUND = 1.0  # for a new face, with the detector's logit counted in
DETECTOR_WEIGHT = 1.5
CROP_IS_FACE = -3.0  # the user says that it is a face, so only a clear non-face is refused


@dataclass(slots=True)
class Sighting:
    """A face in one picture."""

    fit: Fit
    logit: float
    aligned: Pixels  # the crop that expressions are read from
    identity: int = 0

    @classmethod
    def of(cls, picture: Picture, fit: Fit, logit: float) -> Self:
        centres, axes = aligned_square(fit.points[None])
        return cls(fit, logit, picture.cut(centres.item(), axes.item(), ALIGNED_SIDE))


def find_faces(
    picture: Picture, min_face: float | None, known: tuple[Fit, ...] = ()
) -> list[Sighting]:
    """The faces other than the `known`, numbered from the left.

    With no `min_face`, it looks for those of USUAL_MIN_FACE pixels, or smaller in a thumbnail,
    and keeps any smaller that it happens on.
    """
    boxes, logits = propose(
        picture, min_face or min(max(min(picture.size) / 8, 16), USUAL_MIN_FACE)
    )
    taken = np.array([fit.box for fit in known]).reshape(-1, 4)
    fresh = ~same_face(boxes, taken).any(1) if known else slice(None)
    fits, scores = list(known), [math.inf] * len(known)
    for box, logit in zip(boxes[fresh].tolist(), logits[fresh].tolist(), strict=True):
        fit = settle(picture, *square_around(box), HOPELESS)
        score = fit.logit + DETECTOR_WEIGHT * logit
        if score >= FOUND and fit.logit > HOPELESS and is_wanted(fit, picture, min_face):
            fits.append(fit)
            scores.append(score)
    best = distinct(np.array([fit.box for fit in fits]), np.array(scores))
    found = [Sighting.of(picture, fits[i], scores[i]) for i in best if i >= len(known)]
    found.sort(key=lambda sighting: sighting.fit.box[0] - sighting.fit.box[2] / 2)
    for number, sighting in enumerate(found):
        sighting.identity = number
    return found


def is_wanted(fit: Fit, picture: Picture, min_face: float | None) -> bool:
    """Whether the face is large enough, and its middle is in the picture."""
    x, y, width, height = fit.box
    inside = 0 <= x <= picture.size[0] and 0 <= y <= picture.size[1]
    return inside and max(width, height) >= (min_face or 12)


def fit_crop(picture: Picture) -> list[Sighting]:
    """The face of a picture that is said to be one face, however tightly or loosely it was cut."""
    width, height = picture.size
    fit = settle(
        picture, *square_around((width / 2, height / 2, 0.9 * width, 0.9 * height)), -math.inf
    )
    if fit.logit < FOUND:
        for other in find_faces(picture, max(min(picture.size) / 6, 8)):
            fit = max(fit, other.fit, key=lambda candidate: candidate.logit)
    if fit.logit < CROP_IS_FACE or not is_wanted(fit, picture, 1):
        return []
    return [Sighting.of(picture, fit, fit.logit)]
