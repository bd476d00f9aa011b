"""What an analysis returns: frames, and the faces in them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache, partial
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from mien.analysis.columns import OPTIONAL_GROUPS, Column, column
from mien.errors import MienError
from mien.vision.geometry import POINT_COUNT
from mien.wording import printable

Row = dict[str, Any]
# Raise it when the same networks and settings would give other rows, so that an unfinished job's
# are not mixed with the new.
REVISION = 6
LANDMARK_COLUMNS = tuple(f"{axis}_{i}" for i in range(POINT_COUNT) for axis in "xy")
PRESENT = 0.25  # the strength from which an action unit counts as present
_SHOWN = ("face", "expression", "confidence", "x", "y", "w", "h", "quality")

_box = partial(column, group="box", unit="pixels")
_angle = partial(column, group="pose", unit="degrees", decimals=1, summary="mean")
_measure = partial(column, group="measure", unit="eye distances", summary="mean", baselined=True)
_unit = partial(column, group="action_unit", bounds=(0, 1), summary="mean", baselined=True)


@dataclass(frozen=True, kw_only=True)
class Face:
    """One face in one frame: a row of the table, with each column as an attribute.

    >>> face = mien.analyze("examples/astronaut.jpg")[0]
    >>> face.expression, face.p_happy > 0.5, face.landmarks.shape
    ('happy', True, (68, 2))

    Attributes:
        probabilities: of each class; they are the columns `p_CLASS` too.
        landmarks: `(68, 2)` x and y in pixels; they are the columns `x_0`, `y_0` and so on too.
        groups: which of the optional groups of columns its model gives. The others are None.
    """

    source: str | None = column("the path as it was given")
    frame: int = column("the frame's index, from 0")
    time: float | None = column("since the first frame", unit="seconds", decimals=6)
    status: str = column("ok, no_face or error")
    message: str | None = column("the cause of an error")
    face: int = column("in a photo, 0 upward from the left; in a video, the track's id")
    x: int = _box("the box's left edge")
    y: int = _box("the box's top edge")
    w: int = _box("the box's width")
    h: int = _box("the box's height")
    face_score: float = column("how surely it is a face", "box", bounds=(0, 1))
    expression: str = column("the likeliest class", "expression")
    confidence: float = column("that class's probability", "expression", decimals=6, bounds=(0, 1))
    probabilities: dict[str, float] = field(hash=False)
    quality: str = column("ok, or the reasons to distrust the row, joined by semicolons")
    yaw: float = _angle("head turned to the image's right")
    pitch: float = _angle("head tipped up")
    roll: float = _angle("head leaning clockwise", summary="circular_mean")
    brow_height_left: float = _measure("left brow's middle to lower lid")
    brow_height_right: float = _measure("right brow's middle to lower lid")
    inner_brow_left: float = _measure("left brow's inner end to the eye's inner corner")
    inner_brow_right: float = _measure("right brow's inner end to the eye's inner corner")
    eye_opening_left: float = _measure("left upper lid to lower lid")
    eye_opening_right: float = _measure("right upper lid to lower lid")
    mouth_corner_left: float = _measure("left mouth corner to the eye's outer corner")
    mouth_corner_right: float = _measure("right mouth corner to the eye's outer corner")
    brow_gap: float = _measure("one brow's inner end to the other's")
    mouth_width: float = _measure("one mouth corner to the other")
    mouth_height: float = _measure("top of the upper lip to bottom of the lower")
    jaw_drop: float = _measure("base of the nose to chin")
    AU01: float | None = _unit("inner brow raiser")
    AU02: float | None = _unit("outer brow raiser")
    AU04: float | None = _unit("brow lowerer")
    AU05: float | None = _unit("upper lid raiser")
    AU06: float | None = _unit("cheek raiser")
    AU07: float | None = _unit("lid tightener")
    AU09: float | None = _unit("nose wrinkler")
    AU12: float | None = _unit("lip corner puller")
    AU15: float | None = _unit("lip corner depressor")
    AU17: float | None = _unit("chin raiser")
    AU20: float | None = _unit("lip stretcher")
    AU23: float | None = _unit("lip tightener")
    AU24: float | None = _unit("lip pressor")
    AU25: float | None = _unit("lips part")
    AU26: float | None = _unit("jaw drop or mouth stretch")
    AU43: float | None = _unit("eyes closed")
    gaze_yaw: float | None = _angle("looking to the image's right of the camera", group="gaze")
    gaze_pitch: float | None = _angle("looking above the camera", group="gaze")
    speaking: int | None = column(
        "1 while the mouth moves as in speech",
        "speech",
        bounds=(0, 1),
        summary="mean",
        summary_name="speaking_share",
    )
    timestamp: str | None = column("when a live frame was taken, in UTC (ISO 8601)")
    landmarks: NDArray[np.float64] = field(compare=False)
    groups: tuple[str, ...] = ()

    @property
    def action_units(self) -> dict[str, float]:
        """Each action unit's strength from 0 to 1, by name. A unit is present from 0.25."""
        return {name: value for name in ACTION_UNITS if (value := getattr(self, name)) is not None}

    def to_dict(self, landmarks: bool = False) -> dict[str, Any]:
        """The row as plain values that `json.dumps` takes, with the landmarks' columns if asked."""
        values = vars(self) | {f"p_{name}": p for name, p in self.probabilities.items()}
        names = _names(tuple(self.probabilities), self.groups, bool(self.timestamp))
        row = {name: values[name] for name in names}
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
        return f"Face({', '.join(f'{name}={getattr(self, name)!r}' for name in _SHOWN)})"

    def _repr_html_(self) -> str:
        return Faces([self])._repr_html_()


class Faces(list[Face]):
    """A list of faces, which a notebook shows as a table."""

    def _repr_html_(self) -> str:
        from html import escape

        def line(tag: str, cells: Iterable[object]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(str(c))}</{tag}>" for c in cells) + "</tr>"

        def present(face: Face) -> str:
            return " ".join(unit for unit, value in face.action_units.items() if value >= PRESENT)

        rows = (line("td", [*(getattr(face, n) for n in _SHOWN), present(face)]) for face in self)
        table = f"<table>{line('th', [*_SHOWN, 'action units'])}{''.join(rows)}</table>"
        return table if self else "<p>No face.</p>"


@dataclass(frozen=True)
class Frame:
    """One analysed frame, or one photo.

    Attributes:
        time: seconds from the first frame; None for a photo.
        size: width and height in pixels, as displayed.
        timestamp: ISO 8601, in UTC, if it is live.
        error: from `analyze_many`, why the photo could not be read.
    """

    source: str | None
    index: int
    time: float | None
    size: tuple[int, int]
    faces: list[Face]
    timestamp: str | None = None
    error: str | None = None

    def _repr_html_(self) -> str | None:
        return None if self.error else Faces(self.faces)._repr_html_()


# Every column that has a fixed name, in the table's order.
COLUMNS: dict[str, Column] = {
    f.name: replace(f.metadata["column"], name=f.name, type=(*get_args(f.type), f.type)[0])
    for f in fields(Face)
    if f.metadata
}
ACTION_UNITS = tuple(name for name, each in COLUMNS.items() if each.group == "action_unit")


def table_columns(
    classes: Sequence[str],
    groups: Collection[str] = OPTIONAL_GROUPS,
    *,
    landmarks: bool = False,
    live: bool = False,
) -> dict[str, Column]:
    """A table's columns in order, by name. `classes` and `groups` are those of its model."""
    chosen = []
    for each in COLUMNS.values():
        if each.group in groups or each.group not in OPTIONAL_GROUPS:
            chosen += [each] * (live or each.name != "timestamp")
        if each.name == "confidence":
            chosen += [
                replace(each, name=f"p_{name}", meaning=f"probability of {name}", summary="mean")
                for name in classes
            ]
    point = Column(meaning="a landmark's coordinate", group="landmark", unit="pixels", decimals=2)
    chosen += [replace(point, name=name) for name in LANDMARK_COLUMNS if landmarks]
    return {each.name: each for each in chosen}


@lru_cache(32)
def _names(classes: tuple[str, ...], groups: tuple[str, ...], live: bool) -> list[str]:
    return list(table_columns(classes, groups, live=live))


def rows_of(result: Frame | MienError, landmarks: bool) -> Iterator[Row]:
    """A row for each face, or one row that says why there is none."""
    source = printable(result.source or "")
    if isinstance(result, MienError):
        yield {"source": source, "status": "error", "message": printable(result.problem)}
    elif result.error:
        yield {"source": source, "status": "error", "message": printable(result.error)}
    elif not result.faces:
        row = {"source": source, "frame": result.index, "time": result.time, "status": "no_face"}
        yield row | ({"timestamp": result.timestamp} if result.timestamp else {})
    else:
        for face in result.faces:
            yield face.to_dict(landmarks) | {"source": source}
