"""The engine behind every interface: frames go through detection, tracking and classification."""

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from copy import copy
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TypeAlias, TypeVar

from mien.analysis.results import Frame
from mien.analysis.rows import Detected, describe
from mien.errors import UsageError
from mien.media.image import DecodedFrame, DecodedImage
from mien.models.model import ModelOrPath, as_model
from mien.threads import in_batches, map_batches, run_ahead
from mien.vision.detections import Detections
from mien.vision.motion import Motion, follow_motion
from mien.vision.parts import refine_parts
from mien.vision.schedule import Schedule, Work
from mien.vision.search import SMALLEST_FACE, FaceDetector
from mien.vision.state import TrackerState
from mien.vision.tracking import FaceTracker

Results: TypeAlias = Generator[tuple[DecodedFrame, Frame | None], None, None]
_T = TypeVar("_T")


def check_positive(name: str, value: object) -> None:
    if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise UsageError(f"`{name}=` is {value!r}. Use a number above zero.")


def batch_share(frame: DecodedFrame) -> float:
    """Its share of a batch: sixteen small images make one, or four of 1080p."""
    width, height = frame.image.size
    return max(1 / 16, width * height / 8e6)


@dataclass(slots=True)
class _InFlight:
    """A frame on its way through the threads, with their states as it left them."""

    frame: DecodedFrame
    work: Work
    proposals: Detections | None
    schedule: Schedule
    faces: Detections = field(init=False)
    tracker: FaceTracker = field(init=False)
    motions: dict[int, Motion] = field(init=False)


class Pipeline:
    """It holds the settings of `Analyzer` and no other state, so threads may share one."""

    def __init__(
        self,
        model: ModelOrPath | None = None,
        min_face: float | None = None,
        crops: bool = False,
        fps: float | None = None,
    ) -> None:
        check_positive("fps", fps)
        check_positive("min_face", min_face)
        if min_face is not None and min_face < SMALLEST_FACE:
            raise UsageError(
                f"A face under {SMALLEST_FACE} pixels cannot be analysed. Raise `min_face=`."
            )
        self.model, self.min_face, self.crops, self.fps = as_model(model), min_face, crops, fps
        self.detector = self.model.detector(min_face)

    def detect(self, image: DecodedImage) -> Detections:
        """The first half of `photo`. The second, `describe`, is quicker for several at once."""
        return self.detector.locate(image, self.crops)

    def describe(self, batch: Sequence[Detected]) -> list[Frame]:
        refined = refine_parts(self.model.networks, [faces for _, _, faces in batch])
        return describe(
            self.model, [(*each[:2], f) for each, f in zip(batch, refined, strict=True)]
        )

    def photo(self, image: DecodedImage, source: str | None) -> Frame:
        """Analyse one image on its own."""
        return self.describe([(source, DecodedFrame(0, None, image), self.detect(image))])[0]

    def new_state(self) -> TrackerState:
        return TrackerState(Schedule(self.fps))

    def step(
        self, frame: DecodedFrame, source: str | None, state: TrackerState, detect: bool = False
    ) -> Frame | None:
        """Analyse the next frame, or pass over it for `fps`. If it fails, `state` is unchanged.

        With `detect`, it is searched for new faces even if that is not yet due.
        """
        item = self._propose(frame, copy(state.schedule), detect)
        (result,) = self._finish(
            [self._track(item, copy(state.tracker), self.detector)], source, state
        )
        return result[1]

    def live(
        self, frames: Iterable[DecodedFrame], source: str | None
    ) -> Generator[Frame, None, None]:
        """The analysed frames. A frame is taken only when its result is asked for."""
        state = self.new_state()
        return (result for frame in frames if (result := self.step(frame, source, state)))

    def video(
        self,
        frames: Iterable[DecodedFrame],
        source: str | None,
        state: TrackerState | None = None,
        threaded: bool = True,
    ) -> Results:
        """Each frame with its analysis, or with None if `fps` passes over it. It reads ahead.

        If `threaded`, one thread decodes and detects, another tracks, and the caller's classifies.
        `state` is carried on from, and is kept up to the frame last given.
        """
        state = state or self.new_state()
        schedule, tracker = copy(state.schedule), copy(state.tracker)

        def stage(
            work: Callable[[_T], _InFlight], batches: Iterable[list[_T]]
        ) -> Iterable[list[_InFlight]]:
            done = map_batches(work, batches)
            return stack.enter_context(closing(run_ahead(done) if threaded else done))

        with ExitStack() as stack:
            pool = stack.enter_context(ThreadPoolExecutor(1, "mien")) if threaded else None
            detector = replace(self.detector, pool=pool)
            proposed = stage(lambda f: self._propose(f, schedule), in_batches(frames, batch_share))
            for batch in stage(lambda item: self._track(item, tracker, detector), proposed):
                yield from self._finish(batch, source, state)

    def _propose(self, frame: DecodedFrame, schedule: Schedule, detect: bool = False) -> _InFlight:
        work = schedule.work_at(frame.time)
        due = work is Work.DETECT or (detect and work is Work.TRACK)
        proposals = self.detector.propose(frame.image) if due and not self.crops else None
        return _InFlight(frame, work, proposals, copy(schedule))

    def _track(self, item: _InFlight, tracker: FaceTracker, detector: FaceDetector) -> _InFlight:
        if item.work is not Work.SKIP:
            if self.crops:
                item.faces = self.detect(item.frame.image)
            else:
                item.faces = tracker.update(detector, item.frame, item.proposals)
                if not item.faces:
                    item.frame.image.check_integrity()
        item.tracker = copy(tracker)
        return item

    def _finish(self, batch: list[_InFlight], source: str | None, state: TrackerState) -> Results:
        networks, before, motions = self.model.networks, state.tracker, state.motions
        wanted = [item for item in batch if item.work is not Work.SKIP]
        refined = refine_parts(networks, [item.faces for item in wanted])
        for item, faces in zip(wanted, refined, strict=True):
            item.faces = faces
        for item in batch:
            # Images that have no times may be separate photos, whose measures must not be mixed.
            if item.work is not Work.SKIP and item.frame.time is not None and not self.crops:
                speech = networks.contract.speech
                motions = follow_motion(motions, item.faces, before, item.tracker, speech)
            before, item.motions = item.tracker, motions
        results = iter(describe(self.model, [(source, item.frame, item.faces) for item in wanted]))
        for item in batch:
            state.schedule, state.tracker, state.motions = item.schedule, item.tracker, item.motions
            yield item.frame, None if item.work is Work.SKIP else next(results)
