import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

import mien
from mien.media import jpeg
from mien.media.photos import read_photo
from mien.models.model import bundled_model
from mien.vision.networks import Network, NetworkSet, bundled_networks
from mien.vision.search import FaceDetector
from tests.making import (
    ADMIRAL,
    ASTRONAUT,
    CAT,
    HEADS,
    ROOT,
    assert_is_the_astronaut,
    encoded,
    scene,
)

(USUAL,) = mien.analyze(ASTRONAUT)


@pytest.mark.parametrize("scale", [0.3, 0.45, 0.7, 1.4, 2, 3, 5])
def test_a_face_is_read_alike_at_any_size(scale):
    faces = mien.analyze(ASTRONAUT.resize((round(512 * scale),) * 2))
    assert_is_the_astronaut(faces, scale)
    assert faces[0].mouth_width == pytest.approx(USUAL.mouth_width, abs=0.06)


@pytest.mark.parametrize("gain", [0.1, 0.2, 0.5, 1.3])
def test_a_face_is_read_alike_in_any_light(gain):
    assert_is_the_astronaut(mien.analyze(ASTRONAUT.point(lambda level: level * gain)))


@pytest.mark.parametrize("crops", [False, True])
@pytest.mark.parametrize("side", [48, 70, 900])
@pytest.mark.parametrize("reach", [48, 62, 110])
def test_a_face_may_fill_the_picture(reach, side, crops):
    crop = ASTRONAUT.resize((side, side), box=(225 - reach, 124 - reach, 225 + reach, 124 + reach))
    assert [face.expression for face in mien.analyze(crop, crops=crops)] == ["happy"]


def test_only_the_bundled_network_takes_a_rough_fit_of_a_crop():
    crop = read_photo(ASTRONAUT.crop((166, 58, 290, 182)))
    trained = mien.Model.load(ROOT / "tests/fixtures/format-1-fusion.mien")
    rough, exact = (each(crop, True) for each in (bundled_model().detector(), FaceDetector()))
    assert 0 < np.hypot(*(rough.landmarks - exact.landmarks).T).mean() < 1.5
    assert not trained.detector().rough


def test_a_sound_jpeg_with_nothing_like_a_face_is_decoded_once(monkeypatch):
    sizes, usual = [], jpeg.decode_grey
    monkeypatch.setattr(jpeg, "decode_grey", lambda d, size: sizes.append(size) or usual(d, size))
    monkeypatch.setattr(jpeg, "is_damaged", None)
    assert mien.analyze(encoded(Image.radial_gradient("L").resize((800, 600)))) == []
    assert sizes == [(400, 300)]


def test_faces_are_numbered_from_the_left():
    faces = mien.analyze(scene(astronaut=(180, 10), admiral=(20, 90)))
    assert [(face.face, face.x < 140) for face in faces] == [(0, True), (1, False)]
    assert faces[1].expression == "happy"


def test_every_face_of_a_crowd_is_found():
    crowd = Image.new("RGB", (8 * 72, 5 * 84))
    for i in range(40):
        crowd.paste([*HEADS.values()][i % 3 % 2].resize((72, 84)), (i % 8 * 72, i // 8 * 84))
    assert len(mien.analyze(crowd)) == 40


@pytest.mark.parametrize("crops", [False, True])
def test_a_cat_noise_and_a_blank_are_no_face(crops):
    noise = np.random.default_rng(0).integers(256, size=(200, 200), dtype=np.uint8)
    for image in CAT, noise, Image.new("L", (48, 48)), Image.new("L", (300, 200), 255):
        assert mien.analyze(image, crops=crops) == []


def test_min_face_drops_small_faces_and_looks_for_smaller():
    image = Image.new("RGB", (900, 600), "grey")
    image.paste(ADMIRAL)
    image.paste(HEADS["astronaut"], (600, 50))
    image.paste(HEADS["astronaut"].resize((36, 42)), (700, 400))
    assert [len(mien.analyze(image, min_face=size)) for size in (16, 50, 100, 300)] == [
        3,
        2,
        1,
        0,
    ]


@pytest.mark.parametrize("clockwise", [-35, -15, 20, 35])
def test_roll_is_positive_clockwise(clockwise):
    (face,) = mien.analyze(
        ASTRONAUT.rotate(-clockwise, Image.Resampling.BICUBIC, center=(225, 120))
    )
    assert face.roll - USUAL.roll == pytest.approx(clockwise, abs=3)
    assert face.expression == "happy"


def test_a_mirror_swaps_left_and_right():
    (face,) = mien.analyze(ImageOps.mirror(ASTRONAUT))
    assert (face.yaw, face.pitch, face.roll) == pytest.approx(
        (-USUAL.yaw, USUAL.pitch, -USUAL.roll), abs=4
    )
    assert (512 - face.x_45, face.y_45) == pytest.approx((USUAL.x_36, USUAL.y_36), abs=2.5)


def test_the_landmarks_are_on_the_eyes_and_mouth():
    eyes = USUAL.landmarks[36:48].reshape(2, 6, 2).mean(1)
    assert abs(eyes - [[204, 101], [247, 104]]).max() < 3
    assert abs(USUAL.landmarks[[48, 54]] - [[202, 140], [246, 142]]).max() < 4


@pytest.mark.parametrize(
    ("image", "quality"),
    [
        (ASTRONAUT, "ok"),
        (ASTRONAUT.resize((110, 110)), "small"),
        (ASTRONAUT.filter(ImageFilter.GaussianBlur(4.5)), "blurred"),
        (ASTRONAUT.point(lambda level: level * 0.12), "dark"),
        (ASTRONAUT.crop((202, 0, 512, 512)), "cut_off"),
    ],
)
def test_quality_names_what_is_wrong(image, quality):
    (face,) = mien.analyze(image)
    assert quality in face.quality.split(";")


@pytest.mark.parametrize("crops", [False, True])
@pytest.mark.parametrize("clockwise", [90, 180, 270])
def test_a_photo_on_its_side_or_upside_down_is_read_as_when_upright(clockwise, crops):
    photo = ASTRONAUT.crop((150, 45, 300, 195)) if crops else ASTRONAUT.crop((0, 0, 512, 400))
    (upright,) = mien.analyze(photo, crops=crops)
    (face,) = mien.analyze(photo.rotate(-clockwise, expand=True), crops=crops)
    assert (face.roll - upright.roll) % 360 == pytest.approx(clockwise, abs=4)
    sides = (upright.w, upright.h) if clockwise == 180 else (upright.h, upright.w)
    assert (face.w, face.h) == pytest.approx(sides, abs=6)
    assert face.expression == "happy"
    assert face.mouth_width == pytest.approx(upright.mouth_width, abs=0.04)


@pytest.mark.parametrize("clockwise", [90, 180, 270])
def test_every_face_of_a_turned_photo_is_found(clockwise):
    photo = scene(size=(420, 240), astronaut=(280, 10), admiral=(20, 90))
    photo.paste(HEADS["astronaut"].resize((66, 77)), (170, 120))
    assert len(mien.analyze(photo.rotate(-clockwise, expand=True))) == 3


@pytest.mark.parametrize("heights", [[45], [900], [900, 120], [400, 110, 45]])
def test_a_large_photo_is_searched_down_to_a_quarter_of_the_smallest_face_in_it(heights):
    photo, left = Image.new("RGB", (4000, 3000), "grey"), 100
    for height in heights:
        head = ASTRONAUT.crop((122, 0, 328, 240))
        head = head.resize((round(206 * height / 118), round(240 * height / 118)))
        photo.paste(head, (left, 500))
        left += head.width + 50
    faces = mien.analyze(encoded(photo))
    assert [face.h for face in faces] == pytest.approx(heights, rel=0.12)
    assert {face.expression for face in faces} == {"happy"}


def test_a_small_lit_face_in_a_large_dark_photo_is_found():
    photo = Image.new("RGB", (4000, 3000))
    photo.paste(ASTRONAUT.crop((170, 50, 280, 190)).resize((40, 51)), (2028, 1510))
    assert [face.expression for face in mien.analyze(photo)] == ["happy"]


def test_screening_spares_the_landmark_network_and_finds_the_same_faces(monkeypatch):
    image, usual, fitted = (
        read_photo(ASTRONAUT),
        Network.rows,
        [],
    )
    networks = bundled_networks()
    unscreened = {
        name: part for name, part in networks.contract_data.items() if name != "screening"
    }

    def counted(network, crops, outputs):
        fitted[-1] += len(crops) * (network is networks["landmarks"])
        return usual(network, crops, outputs)

    monkeypatch.setattr(Network, "rows", counted)
    boxes = []
    for each in networks, NetworkSet(networks.members, unscreened):
        fitted.append(0)
        boxes.append(FaceDetector(each)(image).boxes)
    assert boxes[0].shape == (1, 4)
    assert boxes[0] == pytest.approx(boxes[1], abs=3)
    assert fitted[0] < fitted[1]
