"""What the parts share: the model under test, its readings as columns, and the table of figures."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from scipy.stats import mannwhitneyu

import mien
from benchmarks.harness import Goals
from benchmarks.networks import photos, renders
from benchmarks.networks.choice import SparseGoals
from training.datasets import fairface_labels

Item = TypeVar("Item")
_TILE, _COLUMNS, _ROWS = 128, 10, 6  # of a sheet of mistakes


def auc(positive: np.ndarray, negative: np.ndarray) -> float:
    """The chance that a positive scores over a negative. A score that is missing is left out."""
    positive, negative = (scores[~np.isnan(scores)] for scores in (positive, negative))
    if not (len(positive) and len(negative)):
        return math.nan
    return float(mannwhitneyu(positive, negative).statistic) / (len(positive) * len(negative))


def largest(faces: Sequence[mien.Face]) -> mien.Face | None:
    return max(faces, key=lambda face: face.w * face.h, default=None)


@dataclass
class Readings:
    """One face, or None, for each image. Indexing by a column's name gives floats, or NaN."""

    faces: list[mien.Face | None]

    def __getitem__(self, column: str) -> np.ndarray:
        return np.array([face and getattr(face, column) for face in self.faces], float)

    @property
    def found(self) -> np.ndarray:
        return np.array([face is not None for face in self.faces])

    @property
    def expressions(self) -> np.ndarray:
        return np.array([face.expression if face else "" for face in self.faces])

    @property
    def covered(self) -> np.ndarray:
        return np.array([face is not None and "covered" in face.quality for face in self.faces])


@dataclass
class Bench:
    model: mien.Model
    share: float = 1
    mistakes: Path | None = None
    test: bool = False
    goals: Goals = field(default_factory=SparseGoals)

    def count(self, whole: int) -> int:
        return math.ceil(self.share * whole)

    def some(self, items: Sequence[Item]) -> list[Item]:
        """The share that was asked for, spread evenly through `items`."""
        return [items[i] for i in np.linspace(0, len(items) - 1, self.count(len(items)), dtype=int)]

    def gives(self, group: str) -> bool:
        """Whether the model has an optional group of columns. Lacking one misses its goals."""
        if group not in self.model.groups:
            self.goals.add(f"Columns of the group `{group}`", 0, "{}", least=1)
        return group in self.model.groups

    def read(self, images: Iterable[np.ndarray], crops: bool = False) -> Readings:
        analyzer = mien.Analyzer(model=self.model, crops=crops)
        return Readings([largest(analyzer.analyze(image)) for image in images])

    def follow(self, source: Path | Iterable[np.ndarray]) -> list[mien.Frame]:
        """The frames of a video, or of images at 30 a second."""
        rate = None if isinstance(source, Path) else 30
        return [*mien.stream(source, rate=rate, model=self.model)]

    @cached_property
    def stills(self) -> tuple[renders.Arrays, Readings]:
        """Renders of the held-out sitters as training draws them, and what is read from each."""
        faces = renders.stills(self.count(6000))
        return faces, self.read(faces["images"])

    @cached_property
    def london(self) -> dict[str, tuple[list[np.ndarray], Readings]]:
        """The same people's "neutral" and "smiling" photos, and what is read from each."""
        sets = {name: photos.london(name) for name in ("neutral", "smiling")}
        return {name: (images, self.read(images)) for name, images in sets.items()}

    @cached_property
    def fairface(self) -> tuple[list[dict[str, str]], list[np.ndarray], Readings]:
        """FairFace's validation labels and photos, and what is read from each."""
        labels = self.some(fairface_labels("val"))
        images = [photos.fairface(row) for row in labels]
        return labels, images, self.read(images)

    def save_mistakes(
        self, name: str, images: Sequence[np.ndarray], errors: np.ndarray, captions: Sequence = ()
    ) -> None:
        """A sheet of the images whose errors are above 0, the greatest first."""
        if self.mistakes is None:
            return
        sheet = Image.new("RGB", (_TILE * _COLUMNS, _TILE * _ROWS))
        errors = np.nan_to_num(np.float64(errors))
        worst = np.argsort(-errors, kind="stable")[: min(_COLUMNS * _ROWS, (errors > 0).sum())]
        for place, i in enumerate(worst):
            tile = ImageOps.fit(Image.fromarray(images[i]), (_TILE, _TILE)).convert("RGB")
            caption = str(captions[i]) if len(captions) else f"{errors[i]:.2f}"
            ImageDraw.Draw(tile).text((2, 0), caption, "yellow", stroke_width=1, stroke_fill=0)
            sheet.paste(tile, (_TILE * (place % _COLUMNS), _TILE * (place // _COLUMNS)))
        self.mistakes.mkdir(parents=True, exist_ok=True)
        sheet.save(self.mistakes / f"{name}.png")


def largest_faces(frames: Iterable[mien.Frame]) -> Readings:
    return Readings([largest(frame.faces) for frame in frames])
