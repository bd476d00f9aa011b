"""Each measure follows the part of the face that it names."""

import numpy as np
import pytest
from PIL import ImageOps
from scipy.ndimage import map_coordinates

import mien
from mien.vision import landmarks
from tests.making import ADMIRAL, box, scene

GREY = np.asarray(ADMIRAL.convert("L"))
(REST,) = mien.analyze(GREY)
EYES = np.linalg.norm(REST.landmarks[36:42].mean(0) - REST.landmarks[42:48].mean(0))


def lifted(point, radii, by=0.1):
    """The photo with the skin round one landmark moved up, by a share of the eyes' distance."""
    (x, y), (rows, columns) = REST.landmarks[point] - (0, by * EYES), np.indices(GREY.shape)
    away = np.hypot((columns - x) / radii[0], (rows - y) / radii[1]) / EYES
    return map_coordinates(GREY, [rows + by * EYES * np.exp(-(away**2) / 2), columns], order=1)


def measured(image, *names):
    """The means over a few framings, which evens out the landmarks' noise."""
    faces = [mien.analyze(image[3 * i :, 5 * i :])[0] for i in range(6)]
    return np.mean([[getattr(face, name) for name in names] for face in faces], 0)


@pytest.mark.parametrize(
    ("point", "radii", "moved", "still"),
    [
        (54, (0.25, 0.25), "mouth_corner_left", "mouth_corner_right"),
        (48, (0.25, 0.25), "mouth_corner_right", "mouth_corner_left"),
    ],
)
def test_a_lifted_corner_of_the_mouth_shows_on_its_own_side_alone(point, radii, moved, still):
    change = measured(lifted(point, radii), moved, still) - measured(GREY, moved, still)
    assert -0.13 < change[0] < -0.07
    assert abs(change[1]) < abs(change[0]) / 3


def test_a_mirror_swaps_the_sides():
    image, names = lifted(54, (0.25, 0.25), 0.2), ("mouth_corner_left", "mouth_corner_right")
    left, right = measured(image, *names)
    assert left < right - 0.06
    assert measured(image[:, ::-1], *names) == pytest.approx([right, left], abs=0.03)


def test_shut_eyes_have_a_small_opening_and_no_gaze(data):
    faces = [frame.faces[0] for frame in mien.stream(data / "clips/expressions.mp4", fps=4)]
    shut, opened = ([f for f in faces if a <= f.frame < b] for a, b in ((0, 90), (294, 380)))
    assert max(f.eye_opening_left for f in shut) < 0.45 * np.median(
        [f.eye_opening_left for f in opened]
    )
    assert {(f.AU43 >= 0.25, f.gaze_yaw is None) for f in shut} == {(True, True)}
    assert {(f.AU43 >= 0.25, f.gaze_yaw is None) for f in opened} == {(False, False)}


@pytest.fixture
def fits(monkeypatch):
    """The number of crops in each pass of the landmark network."""
    counts, fit = [], landmarks.fit
    monkeypatch.setattr(
        landmarks, "fit", lambda *given, **how: counts.append(len(given[2])) or fit(*given, **how)
    )
    return counts


def test_a_still_face_is_seldom_fitted_again_but_each_frame_is_read(fits):
    rng, still = np.random.default_rng(0), np.asarray(ImageOps.grayscale(scene(astronaut=(90, 50))))
    images = [(still + rng.normal(0, 3, still.shape)).clip(2, 255) for _ in range(24)]
    faces = [frame.faces[0] for frame in mien.stream(images, rate=25)]
    assert 6 <= sum(fits) <= 14
    assert len({(face.AU12, face.p_happy) for face in faces}) == 24


def test_a_face_that_was_still_is_followed_from_the_frame_in_which_it_moves():
    images = [scene(astronaut=(90, 50))] * 7 + [scene(astronaut=(96, 50))]
    *_, before, after = (box(frame.faces[0]) for frame in mien.stream(images, rate=25))
    assert after[0] - before[0] == pytest.approx(6, abs=2)
