"""Run the landmark network on crops of an image, and refine each crop until it fits its face."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from mien.media.image import DecodedImage
from mien.vision.boxes import Box
from mien.vision.detections import Detections
from mien.vision.geometry import POINT_COUNT, Similarity, as_complex, as_points, x_axes
from mien.vision.networks import NetworkSet

MAX_PASSES = 3
# How far a face may be from where it was looked for, in sides of the crop, and not be fitted again.
TOLERANCE, ROUGH_TOLERANCE = 0.06, 0.12


def crop_around(networks: NetworkSet, box: Box, roll: float = 0) -> Similarity:
    """The crop in which the landmark network sees this box's face best. `roll` is in degrees."""
    x, y, width, height = box
    side = networks.contract.landmarks.margin * math.sqrt(width * height)
    return Similarity(complex(x, y), cmath.rect(side, math.radians(roll)))


def crops_around(networks: NetworkSet, faces: Detections) -> list[Similarity]:
    pairs = zip(faces.boxes.tolist(), faces.angles.tolist(), strict=True)
    return [crop_around(networks, box, angles[2]) for box, angles in pairs]


def fit(
    networks: NetworkSet, image: DecodedImage, crops: Sequence[Similarity], quick: bool = False
) -> Detections:
    """One pass of the network: for each crop a face, or with a low score what would be one.

    If `quick`, it is the screening network, where the set has one.
    """
    contract, small = networks.contract.landmarks, networks.contract.screening
    name, side = ("screening", small.side) if quick and small else ("landmarks", contract.side)
    score, centre, size, angles, points = map(
        contract.layout.__getitem__, ("score", "centre", "log_size", "angles", "points")
    )
    pixels = np.array([image.crop(*crop, side) for crop in crops])
    (values,) = networks[name].rows(pixels, ["values"])
    offsets = as_complex(values[:, points : points + 2 * POINT_COUNT].reshape(len(crops), -1, 2))
    transforms = np.array([(middle, axis / contract.gain) for middle, axis in crops])
    landmarks = as_points(transforms[:, :1] + transforms[:, 1:] * offsets)
    rows = []
    for row, crop, x_axis in zip(values.tolist(), crops, x_axes(landmarks), strict=True):
        middle = crop.centre + crop.axis / contract.gain * complex(*row[centre : centre + 2])
        unit = abs(crop.axis) / contract.margin
        width, height = unit * math.exp(row[size]), unit * math.exp(row[size + 1])
        if abs(x_axis.imag) > abs(x_axis.real):  # the face is on its side
            width, height = height, width
        pose = map(math.degrees, (row[angles], row[angles + 1], cmath.phase(x_axis)))
        rows.append((row[score], middle.real, middle.imag, width, height, *pose))
    return Detections.from_rows(rows, landmarks)


def refine(
    networks: NetworkSet,
    image: DecodedImage,
    crops: Sequence[Similarity],
    reject_logits: Sequence[float],
    rough: bool = False,
    passes: int = MAX_PASSES,
) -> Detections:
    """Fit each crop, and fit again while its face is far from where it was looked for.

    A crop whose score is under its own of `reject_logits` gets no further pass. If `rough`, a plain
    face may be further off.
    """
    if not crops:
        return Detections.from_rows([])
    faces = fit(networks, image, crops)
    better, plain = crops_around(networks, faces), networks.contract.landmarks.plain_logit
    again = [
        i
        for i, score in enumerate(faces.scores.tolist())
        if score >= reject_logits[i]
        and _offset(crops[i], better[i])
        >= (ROUGH_TOLERANCE if rough and score > plain else TOLERANCE)
    ]
    if passes == 1 or not again:
        return faces
    rejects = [reject_logits[i] for i in again]
    refined = refine(networks, image, [better[i] for i in again], rejects, rough, passes - 1)
    return _replaced(faces, again, refined)


def screen_and_refine(
    networks: NetworkSet,
    image: DecodedImage,
    crops: Sequence[Similarity],
    reject_logits: Sequence[float],
) -> Detections:
    """As `refine`, for the crops of proposals, which are roughly placed and mostly false.

    The screening network rejects most of those at a third of the cost, and centres the rest, so
    that the landmark network seldom needs more than one pass.
    """
    if not networks.contract.screening:
        return refine(networks, image, crops, reject_logits)
    faces = fit(networks, image, crops, quick=True)
    kept = [i for i, score in enumerate(faces.scores.tolist()) if score >= reject_logits[i]]
    if not kept:
        return faces
    centred, rejects = crops_around(networks, faces[kept]), [reject_logits[i] for i in kept]
    return _replaced(faces, kept, refine(networks, image, centred, rejects, passes=MAX_PASSES - 1))


def _replaced(faces: Detections, rows: list[int], others: Detections) -> Detections:
    """`faces`, with `others` in place of those `rows`."""
    if len(rows) == len(faces):
        return others
    latest = {i: len(faces) + k for k, i in enumerate(rows)}
    return Detections.concatenate([faces, others])[[latest.get(i, i) for i in range(len(faces))]]


def _offset(used: Similarity, better: Similarity) -> float:
    """In sides of the crop, with half of the change in log size and in radians counted in."""
    shift = abs(better.centre - used.centre) / abs(better.axis)
    return shift + abs(cmath.log(better.axis / used.axis)) / 2
