"""What an analysis returns: frames, and the faces in them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mien.errors import MienError
from mien.faces.geometry import POINT_COUNT
from mien.wording import printable

Row = dict[str, Any]
# Raise it when the same networks and settings would give other rows, so that an unfinished job's
# are not mixed with the new.
REVISION = 3
LANDMARK_COLUMNS = tuple(f"{axis}_{i}" for i in range(POINT_COUNT) for axis in "xy")


@dataclass(frozen=True, kw_only=True)
class Face:
    """One row of the table. docs/table.md says what each column means.

    The columns `p_<class>`, `x_<point>` and `y_<point>` are attributes too.
    """

    source: str | None
    frame: int
    time: float | None
    status: str = "ok"
    message: str | None = None
    face: int
    x: int
    y: int
    w: int
    h: int
    face_score: float
    expression: str
    confidence: float
    probabilities: dict[str, float] = field(hash=False)
    quality: str
    yaw: float
    pitch: float
    roll: float
    brow_height_left: float
    brow_height_right: float
    inner_brow_left: float
    inner_brow_right: float
    eye_opening_left: float
    eye_opening_right: float
    mouth_corner_left: float
    mouth_corner_right: float
    brow_gap: float
    mouth_width: float
    mouth_height: float
    jaw_drop: float
    landmarks: NDArray[np.float64] = field(compare=False)  # (68, 2): x and y in pixels
    timestamp: str | None = None  # a column only when live

    def to_dict(self, landmarks: bool = False) -> dict[str, Any]:
        """The row as plain values that `json.dumps` takes, with the landmarks' columns if asked."""
        values = vars(self)
        row = {name: values[name] for name in _LEADING}
        row |= {f"p_{name}": p for name, p in self.probabilities.items()}
        row |= {name: values[name] for name in _TRAILING}
        if self.timestamp:
            row["timestamp"] = self.timestamp
        if landmarks:
            row.update(zip(LANDMARK_COLUMNS, self.landmarks.ravel().tolist(), strict=True))
        return row

    def __getattr__(self, name: str) -> float:
        if name.startswith("p_") and name[2:] in self.probabilities:
            return self.probabilities[name[2:]]
        if name in LANDMARK_COLUMNS:
            return float(self.landmarks.flat[LANDMARK_COLUMNS.index(name)])
        raise AttributeError(f"a Face has no attribute {name!r}")

    def __repr__(self) -> str:
        shown = ("face", "expression", "confidence", "x", "y", "w", "h", "quality")
        return f"Face({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"


@dataclass(frozen=True)
class Frame:
    """One analysed frame, or one photo."""

    source: str | None
    index: int
    time: float | None  # seconds from the first frame
    size: tuple[int, int]  # width and height as displayed
    faces: list[Face]
    timestamp: str | None = None  # ISO 8601, in UTC, if it is live


_TYPES = {column.name: column.type for column in fields(Face)}
_NAMES = list(_TYPES)
_LEADING = _NAMES[: _NAMES.index("probabilities")]
_TRAILING = _NAMES[_NAMES.index("probabilities") + 1 : _NAMES.index("landmarks")]


def columns(classes: tuple[str, ...], landmarks: bool, live: bool = False) -> dict[str, type]:
    """The table's columns in order, each with its type: str, int or float."""
    names = [*_LEADING, *(f"p_{name}" for name in classes), *_TRAILING, *["timestamp"] * live]
    kinds: dict[Any, type] = {str: str, str | None: str, int: int}
    return {
        name: kinds.get(_TYPES.get(name), float)
        for name in (*names, *(LANDMARK_COLUMNS if landmarks else ()))
    }


def rows_of(result: Frame | MienError, landmarks: bool) -> Iterator[Row]:
    """A row for each face, or one row that says why there is none."""
    source = printable(result.source or "")
    if isinstance(result, MienError):
        yield {"source": source, "status": "error", "message": printable(result.problem)}
    elif not result.faces:
        row = {"source": source, "frame": result.index, "time": result.time, "status": "no_face"}
        yield row | ({"timestamp": result.timestamp} if result.timestamp else {})
    else:
        for face in result.faces:
            yield face.to_dict(landmarks) | {"source": source}
