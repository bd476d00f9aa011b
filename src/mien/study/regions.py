"""The part of the picture in which a participant's face is."""

import re
from typing import NamedTuple, Self

import numpy as np

from mien.errors import UsageError
from mien.study.table import Array, Table

_SIDES = {"left": (0, 0.0), "right": (0, 0.5), "top": (1, 0.0), "bottom": (1, 0.5)}


class Region(NamedTuple):
    """In pixels, or if none is over 1, in shares of the picture."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError with the cause."""
        words = re.findall(r"[a-z]+", text.lower())
        sides = dict(_SIDES[word] for word in words if word in _SIDES)
        if words and len(sides) == len(words) and not re.search(r"\d", text):
            x, y = sides.get(0), sides.get(1)
            return cls(x or 0, y or 0, 1 if x is None else 0.5, 1 if y is None else 0.5)
        parts = re.split(r"[\s;]+", text.strip("()[] "))
        if len(parts) != 4 or "," in "".join(part[-1:] for part in parts):
            parts = re.split(r"[\s;,]+", text.strip("()[] "))
        if len(parts) == 4 and all(re.fullmatch(r"\d+([.,]\d+)?", part) for part in parts):
            region = cls(*(float(part.replace(",", ".")) for part in parts))
            if region.w and region.h:
                return region
        raise ValueError(f"{text!r} is not a region. Write left, top right, or x y w h in pixels.")

    def holds(self, table: Table, rows: slice) -> Array:
        """Whether the middle of each row's face is in it."""
        x, y = table["x"][rows] + table["w"][rows] / 2, table["y"][rows] + table["h"][rows] / 2
        if max(self) <= 1:
            if "picture_width" not in table:
                raise UsageError(
                    "A table lacks its pictures' sizes. Give regions in pixels: x y w h."
                )
            x, y = x / table["picture_width"][rows], y / table["picture_height"][rows]
        with np.errstate(invalid="ignore"):
            return (self.x <= x) & (x < self.x + self.w) & (self.y <= y) & (y < self.y + self.h)
