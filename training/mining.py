"""Find where a set of networks goes wrong on the training scenes, so as to train there."""

import numpy as np
from scipy.special import expit

from mien.media.image import DecodedImage
from mien.media.photos import read_photo
from mien.vision import landmarks
from mien.vision.detector import propose
from mien.vision.networks import NetworkSet
from training.datasets import Scene


def near_face(scene: Scene, centre: complex, size: float) -> bool:
    """Whether a labelled face is close enough, in place and size, for this not to be background."""
    sizes = np.sqrt(scene.sizes.real * scene.sizes.imag) + 1e-3
    close = abs(scene.centres - centre) < 0.6 * np.maximum(sizes, size)
    return bool((close & (abs(np.log(sizes / size)) < 0.85)).any())


def false_alarms(
    networks: NetworkSet, scenes: list[Scene], pyramids: list[list[np.ndarray]]
) -> np.ndarray:
    """Rows of scene, box and weight; the more the networks are fooled, the heavier."""
    rows = [
        (index, *alarm)
        for index, (scene, pyramid) in enumerate(zip(scenes, pyramids, strict=True))
        if scene.split == "train"
        for alarm in _false_alarms(networks, scene, read_photo(pyramid[0]))
    ]
    return np.array(rows)


def _false_alarms(
    networks: NetworkSet, scene: Scene, image: DecodedImage
) -> list[tuple[float, ...]]:
    rows = []
    for min_face in (16, 24, 32) if scene.exhaustive else (32,):
        found = propose(networks, image, min_face)
        crops = landmarks.crops_around(networks, found)
        for logit, box, crop in zip(found.scores, found.boxes, crops, strict=True):
            # Where the labels are a model's, a confident proposal may be a face that it missed.
            doubtful = not scene.exhaustive and logit >= 0
            if doubtful or near_face(scene, crop.centre, np.sqrt(box[2] * box[3])):
                continue
            weight = expit(logit)
            if scene.exhaustive:
                weight += 3 * expit(landmarks.fit(networks, image, [crop]).scores[0] + 1)
            # WIDER's crowds hold unlabelled faces too.
            rows.append((*box, weight * (0.4 if len(scene.sure) else 1)))
    return rows


def backgrounds(scenes: list[Scene], pyramids: list[list[np.ndarray]], count: int) -> np.ndarray:
    """Rows of scene, box and weight, for random squares that surely hold no face."""
    rng, rows = np.random.default_rng(0), []
    usable = [i for i, scene in enumerate(scenes) if scene.split == "train" and scene.exhaustive]
    for index in rng.choice(usable, count):
        y, x = pyramids[index][0].shape * rng.random(2)
        size = 20 * 12 ** rng.random()
        if not near_face(scenes[index], complex(x, y), size):
            rows.append((index, x, y, size, size, 1))
    return np.array(rows)
