"""All that is carried from one frame of a video to the next, and its form as plain data."""

from base64 import b64decode, b64encode
from dataclasses import astuple, dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mien.vision.geometry import Similarity
from mien.vision.motion import Motion
from mien.vision.schedule import Schedule
from mien.vision.speech import LipMotion
from mien.vision.tracking import FaceTracker
from mien.vision.tracks import Keyframe, Snapshot, Track


@dataclass
class TrackerState:
    schedule: Schedule
    tracker: FaceTracker = field(default_factory=FaceTracker)
    motions: dict[int, Motion] = field(default_factory=dict)  # by track id

    @property
    def snapshots(self) -> list[Snapshot]:
        tracks = self.tracker.tracks
        keyframes = [track.keyframe.snapshot for track in tracks if track.keyframe]
        return [snapshot for track in tracks for snapshot in track.snapshots] + keyframes

    def to_data(self) -> dict[str, Any]:
        """JSON with no pixels and no appearance in it."""
        tracker = self.tracker
        return {
            "schedule": astuple(self.schedule),
            "tracks": [_track_to_data(t, self.motions.get(t.id)) for t in tracker.tracks],
            "next_id": tracker.next_id,
            "size": tracker.size,
            "last_time": tracker.last_time if tracker.size else None,
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        """The reverse of `to_data`. Each of its `snapshots` must then be restored."""
        state = cls(Schedule(*data["schedule"]))
        if data["size"]:
            tracks = [_track_from_data(track) for track in data["tracks"]]
            size = tuple(data["size"])
            state.tracker = FaceTracker(tracks, data["next_id"], size, data["last_time"])
            state.motions = {t["id"]: _motion(*t["motion"]) for t in data["tracks"] if t["motion"]}
        return state


def _track_to_data(track: Track, motion: Motion | None) -> dict[str, Any]:
    key = track.keyframe
    return {
        "id": track.id,
        "crop": _numbers(track.crop),
        "snapshots": [*map(_snapshot_to_data, track.snapshots)],
        "replaced": track.replaced,
        "keyframe": key and [_snapshot_to_data(key.snapshot), key.row, _text(key.landmarks)],
        "motion": motion and [motion.time, _text(motion.landmarks), motion.lips],
    }


def _track_from_data(data: dict[str, Any]) -> Track:
    key = data["keyframe"]
    return Track(
        data["id"],
        _similarity(*data["crop"]),
        [_snapshot(*each) for each in data["snapshots"]],
        data["replaced"],
        Keyframe(_snapshot(*key[0]), key[1], _landmarks(key[2])) if key else None,
    )


def _motion(time: float, landmarks: str, lips: list[Any] | None) -> Motion:
    lip_motion = LipMotion(*lips)._replace(strokes=tuple(lips[-1])) if lips else None
    return Motion(time, _landmarks(landmarks) if landmarks else None, lip_motion)


def _text(landmarks: NDArray[np.float32] | None) -> str:
    return "" if landmarks is None else b64encode(landmarks.astype("<f4").tobytes()).decode()


def _landmarks(text: str) -> NDArray[np.float32]:
    return np.frombuffer(b64decode(text), "<f4").reshape(-1, 2)


def _snapshot_to_data(snapshot: Snapshot) -> list[float]:
    return [snapshot.number, snapshot.time, *_numbers(snapshot.alignment)]


def _snapshot(number: int, time: float, *alignment: float) -> Snapshot:
    return Snapshot(number, time, _similarity(*alignment))


def _numbers(crop: Similarity) -> list[float]:
    return [crop.centre.real, crop.centre.imag, crop.axis.real, crop.axis.imag]


def _similarity(x: float, y: float, across: float, down: float) -> Similarity:
    return Similarity(complex(x, y), complex(across, down))
