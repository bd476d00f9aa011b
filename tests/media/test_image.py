import cmath

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mien.media.image import EXIF_ORIENTATIONS, UPRIGHT, DecodedImage, sample

_y, _x = np.mgrid[:300, :400] + 0.5
RAMP = Image.fromarray((0.3 * _x + 0.4 * _y).round().astype(np.uint8))


@given(
    st.sampled_from([UPRIGHT, *EXIF_ORIENTATIONS.values()]),
    st.floats(130, 170),
    st.floats(20, 150),
    st.floats(-3.2, 3.2),
)
def test_a_crop_is_the_same_from_stored_pixels_as_from_upright_ones(orientation, at, side, angle):
    upright = orientation.upright(RAMP)
    square = complex(at, 150), cmath.rect(side, angle), 24
    direct = DecodedImage(upright.size, upright, upright.copy).crop(*square)
    indirect = DecodedImage(upright.size, RAMP, RAMP.copy, orientation).crop(*square)
    assert abs(direct.astype(int) - indirect).max() <= 2


@given(st.floats(20, 180), st.floats(-3.2, 3.2))
def test_a_crop_samples_the_places_that_it_says(side, angle):
    centre, axis = 200 + 150j, cmath.rect(side, angle)
    along = (np.arange(24) + 0.5) / 24 - 0.5
    places = centre + axis * (along + 1j * along[:, None])
    crop = DecodedImage(RAMP.size, RAMP, RAMP.copy).crop(centre, axis, 24)
    assert abs(crop - (0.3 * places.real + 0.4 * places.imag)).max() < 2


def test_fine_stripes_shrink_to_grey():
    stripes = Image.fromarray(np.tile(np.array([0, 254], np.uint8), (400, 200)))
    crop = DecodedImage(stripes.size, stripes, stripes.copy).crop(200 + 200j, 192, 48)
    assert (crop == 127).all()


def test_a_crop_outside_the_image_is_black():
    assert not DecodedImage(RAMP.size, RAMP, RAMP.copy).crop(-500j, 200, 24).any()


@given(st.floats(170, 200), st.floats(-3.2, 3.2))
def test_a_smooth_image_is_cropped_in_the_same_place_from_fewer_pixels(side, angle):
    square = 200 + 150j, cmath.rect(side, angle), 16
    exact, sampled = (
        DecodedImage(RAMP.size, RAMP, RAMP.copy, smooth=s).crop(*square) for s in (0, 1)
    )
    assert abs(exact.astype(int) - sampled)[1:-1, 1:-1].max() <= 1


@pytest.mark.parametrize("size", [(200, 171), (100, 85), (37, 32)])
def test_a_sampled_image_lies_where_a_filtered_one_does(size):
    ramp = Image.linear_gradient("L").resize((301, 257)).rotate(30)
    sampled, filtered = sample(ramp, size), ramp.resize(size, Image.Resampling.BOX)
    assert sampled.size == size
    assert np.median(abs(np.int16(sampled) - np.int16(filtered))) <= 0.25 * 255 / size[1] + 1
