"""From pictures to faces: boxes, landmarks, pose, measures and tracks."""
