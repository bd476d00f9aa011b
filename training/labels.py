"""The teacher's labels as they are stored: model-labelled points and angles, and no pixels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

LABELS = Path(__file__).parent / "labelled"
PRECISION = 8  # points are stored in eighths of a pixel


@dataclass
class Labels:
    """A row for each face, in the data set's order."""

    points: np.ndarray  # (faces, 68), complex
    angles: np.ndarray  # (faces, 2): yaw and pitch in degrees
    trusted: np.ndarray

    def save(self, name: str) -> None:
        xy = np.stack([self.points.real, self.points.imag]) * self.trusted[:, None]
        steps = np.diff((xy * PRECISION).round().astype(np.int16), prepend=np.int16(0))
        # Steps from point to point, grouped by point, compress far better than coordinates.
        np.savez_compressed(
            LABELS / f"{name}.npz",
            steps=steps.transpose(0, 2, 1).copy(),
            angles=(self.angles * self.trusted[:, None]).astype(np.float16),
            trusted=self.trusted,
        )

    @classmethod
    def load(cls, name: str) -> "Labels":
        stored = np.load(LABELS / f"{name}.npz")
        x, y = stored["steps"].transpose(0, 2, 1).cumsum(2) / PRECISION
        return cls(x + 1j * y, stored["angles"].astype(float), stored["trusted"])
