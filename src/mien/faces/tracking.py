"""Follow faces through a video, and keep each person's id.

The landmark network carries each face from frame to frame, and says when it is gone.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from mien.faces.boxes import distinct
from mien.faces.detector import Proposal
from mien.faces.finding import ALIGNED_SIDE, HOPELESS, Finder, Sighting
from mien.faces.landmarks import settle
from mien.faces.likeness import Look, face_look, likeness, scene_look
from mien.media.picture import Moment, Picture

MEMORY = 3.0  # seconds for which a hidden face keeps its id
ASSUMED_RATE = 30  # frames a second, for the memory of frames that have no times
GLIMPSE_INTERVAL, GLIMPSE_SPAN = 0.3, 1.3  # seconds between a track's glimpses, and in all
STILL_THERE = 1.0  # the logit that a followed face must keep
SAME_SCENE = 0.75
# How alike a face must be to a track's: in the next frame, after a gap, and in another scene.
ALIKE_NEXT, ALIKE_LATER, ALIKE_ELSEWHERE = 0.7, 0.6, 0.9


@dataclass
class Glimpse:
    """How a face and its scene looked in one frame. The looks can be made again from the rest."""

    number: int
    time: float
    square: tuple[complex, complex]  # of the aligned crop
    face: Look = field(default_factory=lambda: np.empty(0, np.float32))
    scene: Look = field(default_factory=lambda: np.empty(0, np.float32))

    def look_again(self, picture: Picture) -> None:
        self.face = face_look(picture.cut(*self.square, ALIGNED_SIDE))
        self.scene = scene_look(picture)


@dataclass(frozen=True)
class Track:
    identity: int
    centre: complex  # with `axis`, where the landmark network is to look next
    axis: complex
    # The latest first. The older ones remember a face as a hand slides over it.
    glimpses: list[Glimpse]

    @property
    def last_seen(self) -> float:
        return self.glimpses[0].time

    def distance(self, centre: complex, axis: complex) -> float:
        """How far a square is from the track's, in sides, with a change of size counted in."""
        return abs(centre - self.centre) / abs(self.axis) + abs(math.log(abs(axis / self.axis)))

    def accepts(self, now: Glimpse, distance: float) -> bool:
        gap = now.time - self.last_seen
        enough = ALIKE_NEXT if gap < 0.11 else ALIKE_LATER
        for seen in self.glimpses:
            alike = likeness(now.face, seen.face)
            if alike >= ALIKE_ELSEWHERE or (
                alike >= enough
                and distance <= 1 + 2 * gap
                and likeness(now.scene, seen.scene) >= SAME_SCENE
            ):
                return True
        return False

    def continued(self, sighting: Sighting, now: Glimpse) -> "Track":
        latest, *older = self.glimpses
        if not older or latest.time - older[0].time >= GLIMPSE_INTERVAL:
            older.insert(0, latest)
        kept = [seen for seen in older if now.time - seen.time <= GLIMPSE_SPAN]
        return Track(self.identity, *sighting.fit.square, [now, *kept])


@dataclass
class Tracker:
    """Plain data: everything that the next frame's result depends on.

    An update makes a new list of tracks, so a shallow copy keeps the state of its moment.
    """

    tracks: list[Track] = field(default_factory=list)
    people: int = 0
    size: tuple[int, int] | None = None
    last_time: float = -math.inf

    def update(
        self, finder: Finder, moment: Moment, proposals: list[Proposal] | None
    ) -> list[Sighting]:
        """The faces of the next frame, in the order of their ids; `proposals` if it was scanned."""
        picture = moment.picture
        time = moment.number / ASSUMED_RATE if moment.time is None else moment.time
        self._rescale(picture.size)
        visible = [track for track in self.tracks if track.last_seen == self.last_time]
        self.tracks = [
            t for t in self.tracks if time - t.last_seen <= MEMORY or t.last_seen == self.last_time
        ]

        seen = _carry(finder, visible, picture)
        if proposals is None and len(seen) < len(visible):
            proposals = finder.propose(picture)  # it may only have jumped
        if proposals:
            seen += finder.confirm(picture, proposals, [s.fit for s in seen])
        self.last_time = time
        if seen:
            self._identify(seen, moment, time)
        return sorted(seen, key=lambda sighting: sighting.identity)

    def _rescale(self, size: tuple[int, int]) -> None:
        if self.size and size != self.size:
            across, down = size[0] / self.size[0], size[1] / self.size[1]
            self.tracks = [
                replace(
                    track,
                    centre=complex(track.centre.real * across, track.centre.imag * down),
                    axis=track.axis * math.sqrt(across * down),
                )
                for track in self.tracks
            ]
        self.size = size

    def _identify(self, seen: list[Sighting], moment: Moment, time: float) -> None:
        """Give each sighting the id of the nearest track that accepts it, or a new one."""
        scene = scene_look(moment.picture)
        now = [Glimpse(moment.number, time, s.square, face_look(s.aligned), scene) for s in seen]
        squares = [sighting.fit.square for sighting in seen]
        pairs = sorted(
            (distance + (time - track.last_seen) / MEMORY, distance, s, t)
            for t, track in enumerate(self.tracks)
            for s, distance in enumerate(track.distance(*square) for square in squares)
        )
        nameless, free = set(range(len(seen))), set(range(len(self.tracks)))
        for _, distance, s, t in pairs:
            if s in nameless and t in free and self.tracks[t].accepts(now[s], distance):
                nameless.remove(s)
                free.remove(t)
                seen[s].identity = self.tracks[t].identity
                self.tracks[t] = self.tracks[t].continued(seen[s], now[s])
        for s in sorted(nameless, key=lambda s: seen[s].fit.box[0]):
            seen[s].identity, self.people = self.people, self.people + 1
            self.tracks.append(Track(seen[s].identity, *squares[s], [now[s]]))


def _carry(finder: Finder, tracks: list[Track], picture: Picture) -> list[Sighting]:
    fits = [settle(finder.landmarks, picture, t.centre, t.axis, HOPELESS) for t in tracks]
    fits = [fit for fit in fits if fit.logit >= STILL_THERE and finder.wants(fit, picture)]
    best = distinct([fit.box for fit in fits], [fit.logit for fit in fits])
    return [Sighting.of(picture, fits[i], fits[i].logit) for i in best]
