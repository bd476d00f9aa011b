"""The real faces that the networks are measured on. Images are grey arrays."""

from pathlib import Path

import numpy as np
from PIL import Image

from training.datasets import data_folder


def _grey(path: Path, reduction: int = 1) -> np.ndarray:
    return np.asarray(Image.open(path).convert("L").reduce(reduction))


def london(expression: str) -> list[np.ndarray]:
    """The London set's 102 people, "neutral" or "smiling", in one order, at 450 px."""
    folder = data_folder("london") / f"{expression}_front"
    return [_grey(path, 3) for path in sorted(folder.glob("[0-9]*.jpg"))]


def fairface(row: dict[str, str]) -> np.ndarray:
    return _grey(data_folder("fairface") / row["file"])


def yale(condition: str) -> list[np.ndarray]:
    """Yale's 15 people under a condition such as "sleepy"."""
    return [_grey(path) for path in sorted(data_folder("yalefaces").glob(f"*.{condition}"))]


def javanese(expression: str = "*") -> list[Path]:
    """The clips of a class, "01" for neutral and "03" for happy. A name begins with its actor."""
    return sorted(data_folder("javanese").glob(f"*-*-{expression}_01.mp4"))
