"""The Analyzer, which joins media, faces and expressions."""

import cmath
import math
import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from numbers import Real
from typing import TypeAlias

import numpy as np
from PIL import Image

from mien.errors import UsageError
from mien.faces.detector import Proposal
from mien.faces.finding import Finder, Sighting
from mien.faces.geometry import MEASURES, measures
from mien.faces.quality import quality
from mien.faces.schedule import Schedule, Work
from mien.faces.tracking import Tracker
from mien.media.photos import Channels, Photo, is_still, read_photo
from mien.media.picture import Moment
from mien.models.model import Model, ModelOrPath, as_model
from mien.results import Face, Frame
from mien.threads import run_ahead

Source: TypeAlias = str | os.PathLike[str] | Iterable[Photo]
_Scanned: TypeAlias = tuple[Moment, Work, list[Proposal] | None]
SMALLEST_MIN_FACE = 12


@dataclass(frozen=True, kw_only=True)
class Analyzer:
    """Settings for an analysis. It holds no other state, so threads may share one.

    Args:
        model: a Model or a .mien file's path, in place of the bundled network.
        min_face: leave out faces whose box's longer side is under this many pixels, and look for
            those above it. By default, faces of about 32 pixels and more are looked for.
        crops: each picture is already one face.
        fps: analyse at most this many frames of each second of a video.
        channels: the order of the colours in arrays; OpenCV's are "bgr".
    """

    model: ModelOrPath | None = None
    min_face: float | None = None
    crops: bool = False
    fps: float | None = None
    channels: Channels = "rgb"
    loaded_model: Model = field(init=False, repr=False, compare=False)
    _finder: Finder = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        _check_positive("fps", self.fps)
        _check_positive("min_face", self.min_face)
        if self.min_face is not None and self.min_face < SMALLEST_MIN_FACE:
            raise UsageError(
                f"A face under {SMALLEST_MIN_FACE} pixels cannot be read. Raise the minimum."
            )
        if self.channels not in ("rgb", "bgr"):
            raise UsageError(f'channels is {self.channels!r}. Use "rgb" or "bgr".')
        object.__setattr__(self, "loaded_model", as_model(self.model))
        object.__setattr__(self, "_finder", self.loaded_model.finder(self.min_face))

    @property
    def classes(self) -> tuple[str, ...]:
        return self.loaded_model.classes

    def analyze(self, image: Photo) -> list[Face]:
        """The faces, from the left, of a path, a file's bytes, a Pillow image or an array."""
        source = os.fspath(image) if isinstance(image, str | os.PathLike) else None
        return self.still(Moment(0, None, read_photo(image, self.channels)), source).faces

    def stream(self, source: Source, *, rate: float | None = None) -> Generator[Frame, None, None]:
        """The frames of a video file or of any iterable of photos, with ids that follow people.

        Photos are taken from an iterable only as their frames are asked for. `rate` is how many
        there are a second: it gives them times, and lets faces be tracked between detections.
        """
        _check_positive("rate", rate)
        if isinstance(source, str | os.PathLike):
            if rate is not None:
                raise UsageError(
                    "A file has its own timestamps. Leave out rate.", os.fspath(source)
                )
            return self._stream_file(os.fspath(source))
        single = isinstance(source, bytes | bytearray | memoryview | Image.Image) or (
            isinstance(source, np.ndarray)
            and (source.ndim < 3 or (source.ndim == 3 and source.shape[2] <= 4))
        )
        if single or not isinstance(source, Iterable):
            raise UsageError(
                "Pass a video's path or an iterable of photos; for one photo, use analyze."
            )
        if self.fps and not rate:
            raise UsageError("These photos have no times for fps to choose by. Pass their rate.")
        moments = (
            Moment(i, i / rate if rate else None, read_photo(photo, self.channels))
            for i, photo in enumerate(source)
        )
        return (frame for _, frame in self._follow(self._scan(moments), None) if frame)

    def _stream_file(self, path: str) -> Generator[Frame, None, None]:
        if is_still(path):
            yield self.still(Moment(0, None, read_photo(path)), path)
            return
        from mien.media.video import Video

        with Video(path) as video, closing(self.moving(video, path)) as results:
            yield from (frame for _, frame in results if frame)

    def still(self, moment: Moment, source: str | None) -> Frame:
        """Analyse one picture on its own."""
        picture = moment.picture
        seen = self._finder.only_face(picture) if self.crops else self._finder.faces(picture)
        return self._read(moment, seen, source)

    def moving(
        self, moments: Iterable[Moment], source: str | None
    ) -> Generator[tuple[Moment, Frame | None], None, None]:
        """Each moment with its analysis, or with None if `fps` passes over it.

        Another thread decodes and scans the frames while the caller's follows and reads the faces.
        """
        with closing(run_ahead(self._scan(moments), ahead=6)) as scanned:
            yield from self._follow(scanned, source)

    def _scan(self, moments: Iterable[Moment]) -> Generator[_Scanned, None, None]:
        schedule = Schedule(self.fps)
        for moment in moments:
            work = schedule.work_at(moment.time)
            scan = work is Work.SCAN and not self.crops
            yield moment, work, self._finder.propose(moment.picture) if scan else None

    def _follow(
        self, scanned: Iterable[_Scanned], source: str | None
    ) -> Iterator[tuple[Moment, Frame | None]]:
        tracker = Tracker()
        for moment, work, proposals in scanned:
            if work is Work.SKIP:
                yield moment, None
            elif self.crops:
                yield moment, self.still(moment, source)
            else:
                seen = tracker.update(self._finder, moment, proposals)
                yield moment, self._read(moment, seen, source)

    def _read(self, moment: Moment, seen: list[Sighting], source: str | None) -> Frame:
        size, model = moment.picture.size, self.loaded_model
        time = None if moment.time is None else round(moment.time, 6)
        faces = []
        for sighting in seen:
            fit = sighting.fit
            crop, distances = (
                model.reader.crop(moment.picture, sighting),
                measures(fit.points[None]),
            )
            chances = model.probabilities(crop[None], distances)[0].round(6).tolist()
            best = chances.index(max(chances))
            chances[best] = round(chances[best] + 1 - sum(chances), 6)
            x, y, width, height = fit.box
            left, top = max(0, round(x - width / 2)), max(0, round(y - height / 2))
            faces.append(
                Face(
                    source=source,
                    frame=moment.number,
                    time=time,
                    face=sighting.identity,
                    x=left,
                    y=top,
                    w=min(size[0], round(x + width / 2)) - left,
                    h=min(size[1], round(y + height / 2)) - top,
                    face_score=round(1 / (1 + math.exp(-sighting.logit)), 4),
                    expression=model.classes[best],
                    confidence=chances[best],
                    probabilities=dict(zip(model.classes, chances, strict=True)),
                    quality=quality(sighting, size),
                    yaw=round(fit.yaw, 1),
                    pitch=round(fit.pitch, 1),
                    roll=round(math.degrees(cmath.phase(fit.level)), 1),
                    landmarks=fit.points.view(np.float64).reshape(-1, 2).round(2),
                    **dict(zip(MEASURES, distances[0].round(4).tolist(), strict=True)),
                )
            )
        return Frame(source, moment.number, time, size, faces)


def _check_positive(name: str, value: object) -> None:
    if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise UsageError(f"{name} is {value!r}. Use a number above zero.")


def analyze(
    image: Photo,
    *,
    model: ModelOrPath | None = None,
    min_face: float | None = None,
    crops: bool = False,
    channels: Channels = "rgb",
) -> list[Face]:
    """The faces of a photo, from the left; empty if it has none. See `Analyzer`."""
    return Analyzer(model=model, min_face=min_face, crops=crops, channels=channels).analyze(image)


def stream(
    source: Source,
    *,
    rate: float | None = None,
    model: ModelOrPath | None = None,
    min_face: float | None = None,
    crops: bool = False,
    fps: float | None = None,
    channels: Channels = "rgb",
) -> Generator[Frame, None, None]:
    """The frames of a video file or of any iterable of photos. See `Analyzer.stream`."""
    analyzer = Analyzer(model=model, min_face=min_face, crops=crops, fps=fps, channels=channels)
    return analyzer.stream(source, rate=rate)
