import os
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from tests.making import ASTRONAUT, EXAMPLES, scene, walk, write_video

HAPPY = (0xF0, 0xE4, 0x42)


def has_label_above(image, row):
    strip = np.asarray(image.convert("RGB"), int)[
        int(row["y"]) - 12 : int(row["y"]), int(row["x"]) :
    ][:, :30]
    return (abs(strip - HAPPY).max(2) < 45).mean() > 0.25


def decoded(path):
    with av.open(str(path)) as container:
        return [(frame.time, frame.to_image()) for frame in container.decode(video=0)]


def test_a_photos_copy_is_upright_labelled_and_without_its_metadata(analyze):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "camera"
    ASTRONAUT.crop((0, 0, 512, 300)).rotate(90, expand=True).save("phone.jpg", exif=exif)
    (row,) = analyze("phone.jpg", "--annotate", "out.jpg").rows
    with Image.open("out.jpg") as copy:
        assert copy.size == (512, 300)
        assert has_label_above(copy, row)
        assert not copy.getexif()


def test_a_folder_is_mirrored_and_its_own_copies_are_not_analysed(analyze):
    os.makedirs("in/a")
    for name in ("in/x.png", "in/x.gif", "in/a/x.png"):
        ASTRONAUT.save(name)
    write_video("in/a/v.avi", walk(2))
    for _ in range(2):
        result = analyze("in", "--annotate", "in/out", "--overwrite")
        assert (result.exit_code, len(result.rows)) == (0, 5)
    copies = {path.relative_to("in/out").as_posix() for path in Path("in/out").rglob("*.*")}
    assert copies == {"x.png", "x.gif.jpg", "a/x.png", "a/v.avi.mp4"}


@pytest.mark.parametrize("target", ["a.jpg", "."])
def test_an_input_is_never_replaced_by_its_copy(target, analyze):
    shutil.copy(EXAMPLES / "astronaut.jpg", "a.jpg")
    assert analyze("a.jpg", "--annotate", target, "--overwrite").exit_code == 2
    assert Path("a.jpg").read_bytes() == (EXAMPLES / "astronaut.jpg").read_bytes()


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.webm"])
def test_a_videos_copy_keeps_every_frame_at_its_time(name, analyze):
    times = [0, 0.04, 0.05, 0.5, 0.533, 2]
    write_video("in.mkv", walk(6), times=times)
    rows = analyze("in.mkv", "--annotate", name, "--fps", 2).rows
    frames = decoded(name)
    assert [time for time, _ in frames] == pytest.approx(times, abs=1e-3)
    assert [row["frame"] for row in rows] == ["0", "3", "5"]
    assert all(has_label_above(frames[int(row["frame"])][1], row) for row in rows)


@pytest.mark.parametrize(
    ("source", "codec", "copy"),
    [
        ("a.mp4", "aac", "b.mp4"),
        ("a.ts", "aac", "b.mp4"),
        ("a.avi", "pcm_s16le", "b.mp4"),
        ("a.mov", "aac", "b.webm"),
        ("a.mkv", "libopus", "b.mkv"),
    ],
)
def test_a_videos_copy_keeps_its_sound(source, codec, copy, analyze):
    write_video(source, walk(), sound=codec)
    assert analyze(source, "--annotate", copy).exit_code == 0
    with av.open(copy) as container:
        frames = list(container.decode(audio=0))
    sound = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    assert frames[0].time == pytest.approx(decoded(copy)[0][0], abs=0.05)
    assert len(sound) / 48_000 == pytest.approx(1, abs=0.06)
    assert abs(np.fft.rfft(sound, 48_000)).argmax() == 440


def test_a_rotated_video_of_odd_size_is_copied_upright(analyze):
    stored = scene(size=(321, 241), astronaut=(40, 50)).rotate(90, expand=True)
    write_video(
        "a.mp4", [stored] * 2, pix_fmt="yuv444p", setup=lambda s: s.set_display_rotation(-90)
    )
    row = analyze("a.mp4", "--annotate", "b.mp4").rows[0]
    _, copy = decoded("b.mp4")[0]
    assert copy.size == (322, 242)
    assert has_label_above(copy, row)


def test_a_damaged_videos_copy_holds_the_frames_before_the_damage(analyze):
    path = write_video(Path("a.mkv"), walk(60))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = analyze(path, "--annotate", "b.mp4")
    assert result.exit_code == 1
    assert len(decoded("b.mp4")) == len(result.rows) - 1 > 10
