"""Reasons to distrust what is read from a face."""

import numpy as np

from mien.faces.finding import Sighting

SMALL = 40  # pixels, of the box's longer side
TURNED_YAW, TURNED_PITCH = 35, 30  # degrees
BLURRED = 0.2  # what a blur of a fortieth of the face's height leaves
DARK = 40  # mean level of the face, out of 255
CUT_OFF, PAST_EDGE = 0.2, 0.02  # shares of the box's area, and of its width


def sharpness(aligned: np.ndarray) -> float:
    """Fine detail over coarse detail in the middle of an aligned crop, whatever its contrast."""
    face = aligned[6:42, 8:40].astype(np.int16)
    fine = abs(face[2:] + face[:-2] - 2 * face[1:-1]).sum()
    coarse = abs(face[4:] - face[:-4]).sum()
    return float(fine / max(coarse, 1))


def quality(sighting: Sighting, picture_size: tuple[int, int]) -> str:
    """`ok`, or the reasons joined by semicolons."""
    fit, (right, bottom) = sighting.fit, picture_size
    x, y, width, height = fit.box
    shown_width = min(x + width / 2, right) - max(x - width / 2, 0)
    shown_height = min(y + height / 2, bottom) - max(y - height / 2, 0)
    # The box tends to end at the picture's edge, so the brows, eyes and lips are asked too.
    inner = fit.points[17:]
    past_edge = max(
        -inner.real.min(), inner.real.max() - right, -inner.imag.min(), inner.imag.max() - bottom
    )
    middle = sighting.aligned[8:40, 8:40]
    reasons = {
        "small": max(width, height) < SMALL,
        "turned": abs(fit.yaw) > TURNED_YAW or abs(fit.pitch) > TURNED_PITCH,
        "blurred": sharpness(sighting.aligned) < BLURRED,
        "dark": middle.sum() < DARK * middle.size,
        "cut_off": past_edge > PAST_EDGE * width
        or shown_width * shown_height < (1 - CUT_OFF) * width * height,
    }
    return ";".join(reason for reason, holds in reasons.items() if holds) or "ok"
