"""Follow faces through a video, and keep each person's id.

The landmark network carries each face from frame to frame, and says when it is gone.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from mien.media.image import DecodedFrame
from mien.vision.appearance import Scene
from mien.vision.detections import Detections
from mien.vision.geometry import Similarity
from mien.vision.keyframes import is_slow, unmoved
from mien.vision.landmarks import crops_around
from mien.vision.networks import NetworkSet
from mien.vision.search import FaceDetector
from mien.vision.tracks import Keyframe, Snapshot, Track

MAX_GAP = 3.0  # seconds for which a hidden face keeps its id
SAME_PLACE = 0.3  # sides of the crop
ASSUMED_RATE = 30  # frames a second, for the gaps of frames that have no times


@dataclass
class FaceTracker:
    """Plain data: everything that the next frame's result depends on.

    An update makes a new list of tracks, so a shallow copy keeps the state as it was.
    """

    tracks: list[Track] = field(default_factory=list)
    next_id: int = 0
    size: tuple[int, int] | None = None
    last_time: float = -math.inf

    def update(
        self, detector: FaceDetector, frame: DecodedFrame, proposals: Detections | None
    ) -> Detections:
        """The faces of the next frame, in the order of their ids; `proposals` if it was scanned."""
        image = frame.image
        time = frame.number / ASSUMED_RATE if frame.time is None else frame.time
        self._rescale(image.size)
        self.tracks = [
            t for t in self.tracks if time - t.last_seen <= MAX_GAP or self._is_visible(t)
        ]
        visible = [*filter(self._is_visible, self.tracks)]
        faces, still = unmoved(detector.networks, image, visible, time)
        if crops := [track.crop for track in visible if track.id not in still]:
            followed = detector.follow(image, crops, faces.boxes.tolist())
            faces = Detections.concatenate([faces, followed])
        if proposals is None and len(faces) < len(visible):
            proposals = detector.propose(image)  # it may only have jumped
        if proposals:
            newcomers = detector.confirm(image, proposals, faces.boxes.tolist())
            faces = Detections.concatenate([faces, newcomers])
        if faces:
            faces = self._associate(detector.networks, faces, [*still.values()], frame, time)
        self.last_time = time
        return faces

    def _is_visible(self, track: Track) -> bool:
        return track.last_seen == self.last_time

    def _rescale(self, size: tuple[int, int]) -> None:
        if self.size and size != self.size:
            x_scale, y_scale = size[0] / self.size[0], size[1] / self.size[1]

            def rescaled(centre: complex, axis: complex) -> Similarity:
                centre = complex(centre.real * x_scale, centre.imag * y_scale)
                return Similarity(centre, axis * math.sqrt(x_scale * y_scale))

            self.tracks = [
                replace(track, crop=rescaled(*track.crop), keyframe=None) for track in self.tracks
            ]
        self.size = size

    def _associate(
        self,
        networks: NetworkSet,
        faces: Detections,
        still: list[Track],
        frame: DecodedFrame,
        time: float,
    ) -> Detections:
        """Give each face the id of the nearest track that accepts it, or a new one.

        The first faces are those of the `still` tracks, and were not fitted in this frame.
        """
        scene, timed = Scene(frame.image), frame.time is not None
        crops = crops_around(networks, faces)
        now = [
            Snapshot(frame.number, time, alignment).showing(aligned, scene)
            for alignment, aligned in zip(faces.alignments, faces.outputs["aligned"], strict=True)
        ]
        matches = self._match(networks, crops, now, dict(enumerate(still)))
        continued = {}
        for f, track in matches.items():
            keyframe = None
            if timed and networks.contract.parts and is_slow(track, now[f]):
                keyframe = track.keyframe if f < len(still) else Keyframe.of(now[f], faces, f)
            snapshots = track.with_snapshot(now[f])
            continued[track.id] = Track(track.id, crops[f], snapshots, keyframe=keyframe)

        ids = {f: track.id for f, track in matches.items()}
        needed = networks.contract.landmarks.track_evidence if timed else -math.inf
        evidence = faces.outputs["evidence"]
        new = [f for f in range(len(faces)) if f not in ids and evidence[f] >= needed]
        lost = [t for t in self.tracks if t.id not in continued and self._is_visible(t)]
        taken = [crops[f] for f in ids.keys() | new]
        cut = lost and taken and all(_is_replaced(networks, t, now[0], taken) for t in lost)
        self.tracks = [
            continued.get(t.id) or (replace(t, replaced=True) if cut else t) for t in self.tracks
        ]
        for f in sorted(new, key=lambda f: faces.boxes[f, 0]):
            ids[f], self.next_id = self.next_id, self.next_id + 1
            self.tracks.append(Track(ids[f], crops[f], [now[f]]))
        faces = faces[sorted(ids, key=ids.__getitem__)]
        faces.track_ids = np.array(sorted(ids.values()), np.int64)
        return faces

    def _match(
        self,
        networks: NetworkSet,
        crops: list[Similarity],
        now: list[Snapshot],
        matches: dict[int, Track],
    ) -> dict[int, Track]:
        """Add to `matches`, which are tracks by their faces' indices. The nearest go first."""
        taken, time = {track.id for track in matches.values()}, now[0].time
        # Most faces are where their tracks were, so the many distant pairs are seldom needed.
        for least, reach in (-math.inf, SAME_PLACE), (SAME_PLACE, math.inf):
            faces = [(f, crop) for f, crop in enumerate(crops) if f not in matches]
            pairs = sorted(
                (distance + (time - track.last_seen) / MAX_GAP, distance, f, t)
                for t, track in enumerate(self.tracks)
                if track.id not in taken
                for f, crop in faces
                if abs(crop.centre - track.crop.centre) < reach * abs(track.crop.axis)
                for distance in [track.crop.distance(crop)]
            )
            for cost, distance, f, t in pairs:
                track = self.tracks[t]
                if f in matches or track.id in taken or not least <= cost < reach:
                    continue
                if track.accepts(networks, now[f], distance, self._is_visible(track)):
                    matches[f] = track
                    taken.add(track.id)
        return matches


def _is_replaced(networks: NetworkSet, lost: Track, now: Snapshot, taken: list[Similarity]) -> bool:
    """Whether a cut hid it. With a learned appearance, another face in its place shows that too."""
    in_place = networks.contract.appearance and min(map(lost.crop.distance, taken)) < SAME_PLACE
    return in_place or lost.is_cut_from(now)
