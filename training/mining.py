"""Find where the bundled networks go wrong on the training scenes, so as to train there."""

import numpy as np

from mien import networks
from mien.faces import landmarks
from mien.faces.detector import propose
from mien.faces.landmarks import MARGIN, square_around
from mien.media.photos import read_photo
from mien.media.picture import Picture
from training.datasets import RUNS, Scene


def near_face(scene: Scene, centre: complex, size: float) -> bool:
    """Whether a labelled face is close enough, in place and size, for this not to be background."""
    sizes = np.sqrt(scene.sizes.real * scene.sizes.imag) + 1e-3
    close = abs(scene.centres - centre) < 0.6 * np.maximum(sizes, size)
    return bool((close & (abs(np.log(sizes / size)) < 0.85)).any())


def false_alarms(scenes: list[Scene], pyramids: list[list[np.ndarray]], run: str) -> np.ndarray:
    """Rows of scene, box and weight; the more that the bundled networks are fooled, the heavier.

    They are kept for the run, so that it resumes with the same ones.
    """
    kept = RUNS / f"false-alarms-{run}.npy"
    if not kept.exists():
        rows = [
            (index, *alarm)
            for index, (scene, pyramid) in enumerate(zip(scenes, pyramids, strict=True))
            if scene.split == "train"
            for alarm in _false_alarms(scene, read_photo(pyramid[0]))
        ]
        np.save(kept, rows)
    return np.load(kept)


def _false_alarms(scene: Scene, picture: Picture) -> list[tuple[float, ...]]:
    rows = []
    for min_face in (16, 24, 32) if scene.exhaustive else (32,):
        for logit, box, roll in propose(networks.bundled("detector"), picture, min_face):
            centre, axis = square_around(box, np.exp(1j * roll))
            # Where the labels are a model's, a confident proposal may be a face that it missed.
            if near_face(scene, centre, abs(axis) / MARGIN) or not (scene.exhaustive or logit < 0):
                continue
            weight = 1 / (1 + np.exp(-logit))
            if scene.exhaustive:
                (fit,) = landmarks.fit(networks.bundled("landmarks"), picture, [(centre, axis)])
                weight += 3 / (1 + np.exp(-fit.logit - 1))
            # WIDER's crowds hold unlabelled faces too.
            rows.append((*box, weight * (0.4 if len(scene.sure) else 1)))
    return rows
