"""One track, and whether a face in a later frame continues it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mien.media.image import DecodedImage, Pixels
from mien.vision.appearance import Scene, Template, embed, face_template
from mien.vision.detections import Detections
from mien.vision.geometry import Similarity
from mien.vision.networks import NetworkSet

SNAPSHOT_INTERVAL, SNAPSHOT_SPAN = 0.3, 1.3  # seconds between a track's snapshots, and in all
# Two people posed alike in one studio reach a correlation of 0.96, while one person's falls to 0.9
# as a hand passes. So a cut is told by its suddenness: the face and the scene may each change by a
# little, by more for each second of a gap, and by twice as much as they just have, up to a limit.
SAME_PIXELS = 0.97
FACE_CHANGE, SCENE_CHANGE = (0.05, 0.3, 0.3), (0.03, 0.12, 0.6)
DEFAULT_RECENT_CHANGE = 0.03
SUDDEN = 0.09  # seconds; no face changes much in so short a time, unless it is another's


@dataclass(eq=False)
class Snapshot:
    """How a face and its scene looked in one frame. The pixels can be made again by `restore`."""

    number: int  # of the frame
    time: float
    alignment: Similarity
    aligned: Pixels = field(init=False)
    face: Template = field(init=False)
    scene: Scene = field(init=False)
    _embedding: NDArray[np.float32] | None = field(default=None, init=False)

    def showing(self, aligned: Pixels, scene: Scene) -> "Snapshot":
        self.aligned, self.face, self.scene = aligned, face_template(aligned), scene
        return self

    def restore(self, networks: NetworkSet, image: DecodedImage) -> None:
        self.showing(image.crop(*self.alignment, networks.contract.expression.side), Scene(image))

    def embedding(self, networks: NetworkSet) -> NDArray[np.float32]:
        """The learned appearance. Most snapshots are never asked for it."""
        if self._embedding is None:
            self._embedding = embed(networks, self.aligned[None])[0]
        return self._embedding

    def face_change(self, later: "Snapshot") -> float:
        return 1 - self.face.correlation(later.face)

    def scene_change(self, later: "Snapshot") -> float:
        shift = later.alignment.centre - self.alignment.centre
        return 1 - self.scene.correlation(later.scene, shift)


class Keyframe(NamedTuple):
    """The landmark network's latest fit of a track.

    Attributes:
        row: as `Detections.from_rows` takes it.
        landmarks: `(68, 2)`, not refined; in single precision, since a checkpoint has them.
    """

    snapshot: Snapshot
    row: list[float]
    landmarks: NDArray[np.float32]

    @classmethod
    def of(cls, snapshot: Snapshot, faces: Detections, index: int) -> Self:
        return cls(snapshot, faces.row(index), faces.landmarks[index].astype(np.float32))


@dataclass(frozen=True, slots=True)
class Track:
    """One person's face up to one frame. The next frame makes a new Track, and leaves this one be.

    Attributes:
        crop: where the landmark network is to look next.
        snapshots: the latest first. The older ones remember a face as a hand slides over it.
        replaced: a cut to someone else hid it, so a face in its place need not be its own.
        keyframe: if the next frame may do without a fit of its own.
    """

    id: int
    crop: Similarity
    snapshots: list[Snapshot]
    replaced: bool = False
    keyframe: Keyframe | None = None

    @property
    def last_seen(self) -> float:
        return self.snapshots[0].time

    def accepts(self, networks: NetworkSet, now: Snapshot, distance: float, visible: bool) -> bool:
        """Whether `now`, which is `distance` crop sides away, shows this track's person.

        `visible` says that the track had a face in the frame before.
        """
        if any(1 - earlier.face_change(now) >= SAME_PIXELS for earlier in self.snapshots):
            return True
        near = distance <= 1 + 2 * (now.time - self.last_seen)
        learned = networks.contract.appearance
        # Over a gap, pixels cannot tell two people who pose alike, so a learned appearance decides.
        if (
            near
            and (visible or not learned)
            and self._is_gradual(now, Snapshot.face_change, FACE_CHANGE)
            and not self.is_cut_from(now)
            and not (learned and now.time - self.last_seen > SNAPSHOT_INTERVAL)
        ):
            return True
        if not learned or (visible and near and now.time - self.last_seen <= SUDDEN):
            return False
        own = now.embedding(networks)
        similarity = max(float(own @ each.embedding(networks)) for each in self.snapshots)
        if self.replaced:
            return similarity >= learned.same_after_cut
        in_place = visible and near and not self.is_cut_from(now)
        return similarity >= (learned.same_track if in_place else learned.same_person)

    def is_cut_from(self, now: Snapshot) -> bool:
        return not self._is_gradual(now, Snapshot.scene_change, SCENE_CHANGE)

    def with_snapshot(self, now: Snapshot) -> list[Snapshot]:
        if self.replaced:  # the change since it left would pass for motion, and hide the next cut
            return [now]
        latest, *older = self.snapshots
        if not older or latest.time - older[0].time >= SNAPSHOT_INTERVAL:
            older.insert(0, latest)
        return [now, *(each for each in older if now.time - each.time <= SNAPSHOT_SPAN)]

    def _is_gradual(
        self,
        now: Snapshot,
        change: Callable[[Snapshot, Snapshot], float],
        limits: tuple[float, float, float],
    ) -> bool:
        (latest, *older), (little, rate, most) = self.snapshots, limits
        recent = change(older[0], latest) if older else DEFAULT_RECENT_CHANGE
        gap = 0 if self.replaced else now.time - latest.time
        allowed = min(most, little + rate * gap + 2 * recent)
        return any(change(earlier, now) <= allowed for earlier in self.snapshots)
