import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps

import mien
from tests.making import ASTRONAUT, EXAMPLES, assert_is_the_astronaut, encoded

GREY = np.asarray(ASTRONAUT.convert("L"))
pillow_heif.register_heif_opener()


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *(("JPEG", mode) for mode in ("RGB", "L", "CMYK")),
        *(("PNG", mode) for mode in ("RGB", "RGBA", "L", "LA", "P")),
        *(("TIFF", mode) for mode in ("RGB", "CMYK", "LAB", "F")),
        ("WEBP", "RGBA"),
        ("HEIF", "RGB"),
        ("AVIF", "RGB"),
        ("BMP", "RGB"),
        ("GIF", "RGB"),
        ("PPM", "L"),
    ],
)
def test_every_format_and_mode_shows_the_same_face(kind, mode):
    image = ASTRONAUT.quantize() if mode == "P" else ASTRONAUT.convert(mode)
    assert_is_the_astronaut(mien.analyze(encoded(image, kind)))


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
@pytest.mark.parametrize("factor", [257, 16])
def test_sixteen_bits_give_what_eight_give(kind, factor):
    deep = Image.fromarray(GREY.astype(np.uint16) * factor)
    assert mien.analyze(encoded(deep, kind)) == mien.analyze(GREY)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("tag", range(2, 9))
def test_exif_orientation_is_obeyed(kind, tag):
    def exif(value):
        tags = Image.Exif()
        tags[0x0112] = value
        return tags.tobytes()

    # Pillow's own transposition by the inverse tag makes what the camera would have stored.
    upright = ASTRONAUT.crop((0, 0, 400, 256))
    upright.info["exif"] = exif({6: 8, 8: 6}.get(tag, tag))
    stored = ImageOps.exif_transpose(upright)
    stored = Image.frombytes("RGB", stored.size, stored.tobytes())
    faces = mien.analyze(encoded(stored, kind, exif=exif(tag)))
    assert_is_the_astronaut(faces)
    assert faces[0].roll == pytest.approx(mien.analyze(ASTRONAUT)[0].roll, abs=2)


def test_a_face_under_full_transparency_is_not_there():
    hidden = ASTRONAUT.convert("RGBA")
    hidden.putalpha(0)
    assert mien.analyze(encoded(hidden, "PNG")) == []


def test_paths_bytes_images_and_arrays_agree(tmp_path):
    path = tmp_path / "снимок 写真 é.png"
    ASTRONAUT.save(path)
    rgb = np.asarray(ASTRONAUT)
    (wanted,) = mien.analyze(ASTRONAUT)
    for photo in (
        path.read_bytes(),
        rgb,
        rgb / 255,
        rgb.astype(np.float32),
        rgb.astype(int),
        GREY[..., None],
    ):
        assert mien.analyze(photo) == [wanted]
    assert mien.analyze(rgb[..., ::-1], channels="bgr") == [wanted]
    assert mien.analyze(
        np.asarray(ASTRONAUT.convert("RGBA"))[..., [2, 1, 0, 3]], channels="bgr"
    ) == [wanted]
    assert mien.analyze(path)[0].to_dict() == wanted.to_dict() | {"source": str(path)}


def test_a_hundred_megapixels_are_read():
    large = Image.new("L", (12_000, 8_400), 90)
    large.paste(ASTRONAUT.convert("L").resize((4096, 4096)))
    assert_is_the_astronaut(mien.analyze(encoded(large, "JPEG")), scale=8)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [12_000, 60_000])
def test_a_picture_past_the_limit_is_refused_from_its_header(side):
    small = encoded(Image.new("L", (8, 8)), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    claim = small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    with pytest.raises(mien.MienError, match="limit of 128 megapixels"):
        mien.analyze(claim)


@pytest.mark.parametrize("size", [(1, 1), (1, 900), (2000, 3), (17, 17)])
@pytest.mark.parametrize("crops", [False, True])
def test_a_sliver_has_no_face(size, crops):
    assert mien.analyze(Image.new("RGB", size, "teal"), crops=crops) == []


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "TIFF", "BMP", "GIF", "PPM"])
def test_a_truncated_photo_is_an_error_that_names_it(kind, tmp_path):
    whole = encoded(ASTRONAUT, kind)
    (tmp_path / "cut").write_bytes(whole[: len(whole) * 3 // 4])
    with pytest.raises(mien.MienError, match=r"cut: .*damaged"):
        mien.analyze(tmp_path / "cut")


@pytest.mark.parametrize(
    ("photo", "cause"),
    [
        (b"", "empty"),
        (b"words", "not a photo"),
        (None, "not a photo"),
        (EXAMPLES, "folder"),
        ("missing.jpg", "missing.jpg: The path cannot be opened"),
        (np.zeros((3, 64, 64), np.uint8), "shape"),
        (np.zeros((0, 5), np.uint8), "no pixels"),
        (np.full((64, 64), np.nan), "not finite"),
        (np.full((64, 64), -1.0), "negative"),
    ],
)
def test_bad_input_names_its_cause(photo, cause):
    with pytest.raises(mien.MienError, match=cause):
        mien.analyze(photo)


@pytest.mark.parametrize("junk", [b"Exif\0\0nonsense", b"Exif\0\0II*\0\x08"])
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_broken_metadata_is_no_damage_to_the_picture(kind, junk):
    assert_is_the_astronaut(mien.analyze(encoded(ASTRONAUT, kind, exif=junk, dpi=(72, 72))))
