"""What a track's landmarks show from frame to frame: they are smoothed, and tell speech.

Tracking does not depend on any of this, so it can run ahead in another thread.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mien.vision.detections import Detections
from mien.vision.networks.contract import SpeechContract
from mien.vision.smoothing import smooth
from mien.vision.speech import LONGEST_GAP, LipMotion, follow_lips, is_speech
from mien.vision.tracking import FaceTracker


class Motion(NamedTuple):
    """One track's, up to the `time` at which it was last seen.

    Attributes:
        landmarks: `(68, 2)`, as last reported; in single precision, since a checkpoint has them.
        lips: their recent motion, if the frames have been close enough in time to show it.
    """

    time: float
    landmarks: NDArray[np.float32] | None = None
    lips: LipMotion | None = None


def follow_motion(
    motions: dict[int, Motion],
    faces: Detections,
    before: FaceTracker,
    after: FaceTracker,
    speech: SpeechContract | None,
) -> dict[int, Motion]:
    """Smooth one frame's `faces` in place, and give them `speaking`. Returns each track's motion.

    `before` and `after` are the tracker as that frame found it and left it.
    """
    time, ids = after.last_time, faces.track_ids.tolist()
    motions = {track.id: motions[track.id] for track in after.tracks if track.id in motions}
    if before.size != after.size:
        motions = {each: motion._replace(landmarks=None) for each, motion in motions.items()}
    if not faces:
        return motions
    for each, landmarks, alignment in zip(ids, faces.landmarks, faces.alignments, strict=True):
        if not (last := motions.get(each)):
            # A first fit is rough, so the next is not averaged with it.
            motions[each] = Motion(time)
            continue
        seconds, lips = time - last.time, None
        if speech and seconds <= LONGEST_GAP:
            lips = follow_lips(last.lips, landmarks, alignment, time, speech)
        if last.landmarks is not None:
            landmarks[:] = smooth(last.landmarks, landmarks, abs(alignment.axis), seconds)
        motions[each] = Motion(time, landmarks.astype(np.float32), lips)
    if speech:
        sparse = LONGEST_GAP < time - before.last_time < math.inf  # too far apart to tell
        speaking = [math.nan if sparse else is_speech(motions[each].lips, speech) for each in ids]
        faces.outputs["speaking"] = np.array(speaking, float)
    return motions
