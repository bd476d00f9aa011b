"""The Files view, in a real browser."""

import json
import shutil
import threading
from dataclasses import replace

import pytest
from PIL import Image
from playwright.sync_api import expect

from mien.analysis import pipeline
from mien.analysis.columns import OPTIONAL_GROUPS
from mien.analysis.results import ACTION_UNITS
from mien.models.model import bundled_model
from mien.studio import viewing
from tests.making import EXAMPLES, scene, walk, write_video
from tests.studio.browsing import (
    add_files,
    asks_before_leaving,
    downloaded,
    drop,
    press,
    rows_of,
)

PHOTO = EXAMPLES / "astronaut.jpg"
# The left edge of the pasted head in the video's picture, and of the box drawn over it, as shares.
EDGES = """() => {
  const [video, overlay] = document.querySelectorAll("#file-stage video, #file-overlay");
  if (video.seeking || video.readyState < 2) return null;
  const pen = new OffscreenCanvas(320, 240).getContext("2d");
  const firstColumn = (source, test) => {
    pen.clearRect(0, 0, 320, 240);
    pen.drawImage(source, 0, 0, 320, 240);
    return pen.getImageData(0, 120, 320, 1).data.findIndex((value, i) => test(value, i % 4)) >> 2;
  };
  const head = firstColumn(video, (value, channel) => channel === 0 && value > 140);
  const box = firstColumn(overlay, (value, channel) => channel === 3 && value > 0);
  return { head, box };
}"""


@pytest.fixture
def gate(monkeypatch):
    """Until it is set, the server stops after the fifth frame of a video."""
    opened = threading.Event()

    def batches(self, path):
        for number, message in enumerate(self._messages(path)):
            while number == 5 and not opened.wait(0.02):
                yield ""
            yield json.dumps(message) + "\n"

    monkeypatch.setattr(viewing._FileAnalysis, "_batches", batches)
    yield opened
    opened.set()


def listed(page):
    return page.locator("#file-list li > :first-child")


def table(page):
    return rows_of(downloaded(page, page.locator("#files-download")))


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libvpx"), ("a.avi", "mpeg4")])
def test_a_photo_and_a_video_are_shown_sought_and_tabled(visit, client, tmp_path, name, codec):
    video = write_video(tmp_path / name, walk(20) + [scene()] * 20, codec=codec)
    photo = shutil.copy(PHOTO, tmp_path / "&lt;b&gt;.jpg")
    (junk := tmp_path / "j.png").write_bytes(b"j")
    page = visit(client, "files")
    faces, seek = page.locator("#file-faces"), page.locator("#file-timeline input")
    add_files(page, "Add files", [photo, video, junk])
    expect(listed(page)).to_have_text([f"{photo.name}1 face", f"{name}1 person", "j.pngerror"])
    expect(faces.locator("h3")).to_have_text("happy")
    listed(page).nth(1).click()
    expect(page.locator(f"#file-stage {'video' if codec == 'libvpx' else 'img'}")).to_be_visible()
    expect(page.locator("#file-timeline .legend")).to_contain_text("happy")
    expect(page.locator("#file-timeline .marks")).to_contain_text("0:01.0")
    seek.click(position={"x": 900, "y": 40})
    expect(faces).to_have_text("No face was found here.")
    seek.press("Home")
    expect(faces.locator("h3")).to_have_text("happy")
    press(page, "Play")
    expect(faces).to_have_text("No face was found here.")
    listed(page).nth(2).click()
    expect(page.locator("#file-advice")).to_contain_text("not a photo or video")
    assert asks_before_leaving(page)
    assert [row["status"] for row in table(page)] == ["ok"] * 21 + ["no_face"] * 20 + ["error"]
    assert not asks_before_leaving(page)


def test_action_units_gaze_and_blinks_are_shown_as_the_rows_have_them(
    visit, client, tmp_path, monkeypatch
):
    def scripted(face):
        """The eyes are shut in frames 10 to 12."""
        shut = 10 <= face.frame <= 12
        units = dict.fromkeys(ACTION_UNITS, 0.0) | {"AU12": 0.75, "AU43": float(shut)}
        gaze = {"gaze_yaw": None if shut else 17.0, "gaze_pitch": None if shut else -4.0}
        return replace(face, **units, **gaze, speaking=0, quality="ok")

    describe = pipeline.describe
    monkeypatch.setitem(vars(bundled_model()), "groups", OPTIONAL_GROUPS)
    monkeypatch.setattr(
        pipeline,
        "describe",
        lambda *a: [replace(f, faces=[*map(scripted, f.faces)]) for f in describe(*a)],
    )
    page = visit(client, "files")
    details, seek = page.locator("#file-faces .details"), page.locator("#file-timeline input")
    add_files(page, "Add files", [write_video(tmp_path / "a.webm", walk(), codec="libvpx")])
    expect(details.locator(".bar", has_text="AU12")).to_have_text("AU12 lip corner puller0.75")
    expect(details.locator(".bar")).to_have_count(len(ACTION_UNITS))
    for seconds, gaze, blinks in (0.1, "17°", 0), (0.45, "\N{EN DASH}", 1), (0.9, "17°", 1):
        seek.fill(str(seconds))
        expect(details).to_contain_text(f"gaze yaw{gaze}")
        expect(details).to_contain_text(f"blinks{blinks}")
    for group, entry in ("action_unit", "0 to 1"), ("gaze", "gaze pitch"):
        page.locator("#file-choices select").select_option(group)
        expect(page.locator("#file-timeline .legend")).to_contain_text(entry)
    assert {row["AU12"] for row in table(page)} == {"0.75"}


def test_an_unfinished_file_has_its_own_results_and_row_and_can_be_cancelled_and_retried(
    visit, client, gate, tmp_path
):
    page = visit(client, "files")
    videos = [
        write_video(tmp_path / name, walk(10), codec="libvpx") for name in ("b.webm", "c.webm")
    ]
    add_files(page, "Add files", [PHOTO, *videos])
    expect(page.locator("#file-faces h3")).to_have_text("happy")
    expect(listed(page)).to_have_text(["astronaut.jpg1 face", "b.webm40%", "c.webmwaiting"])
    listed(page).nth(1).click()
    expect(page.locator("#file-title")).to_have_text("Reading b.webm")
    expect(page.locator("#file-faces h3, #file-stage :is(img, video):visible")).to_have_count(0)
    unfinished = [
        (row["source"], row["status"]) for row in table(page) if "unfinished" in row["message"]
    ]
    assert unfinished == [("b.webm", "error"), ("c.webm", "error")]

    press(page.locator("#viewer"), "Cancel")
    expect(page.locator("#file-error")).to_have_text("It was cancelled. It was read up to 0:00.2.")
    gate.set()
    expect(listed(page).nth(2)).to_have_text("c.webm1 person")
    assert [r["status"] for r in table(page) if r["source"] == "b.webm"] == ["ok"] * 5 + ["error"]
    press(page, "Retry")
    expect(listed(page).nth(1)).to_have_text("b.webm1 person")
    assert [row["status"] for row in table(page)] == ["ok"] * 21


def test_after_a_restart_midway_the_file_can_be_retried_and_the_rest_are_read(
    visit, serve, gate, tmp_path
):
    page = visit(client := serve(), "files")
    add_files(page, "Add files", [write_video(tmp_path / "a.avi", walk(10), codec="mpeg4"), PHOTO])
    expect(listed(page).first).to_have_text("a.avi40%")
    client.stop()
    expect(page.locator("#file-error")).to_contain_text("The server stopped")
    gate.set()
    serve(port=client.port)
    expect(listed(page)).to_have_text(["a.avifailed", "astronaut.jpg1 face"])
    press(page, "Retry")
    expect(listed(page).first).to_have_text("a.avi1 person")


@pytest.mark.parametrize(
    ("name", "codec", "sound"),
    [
        ("a.webm", "libvpx", "libopus"),
        ("a.webm", "libvpx", None),
        ("a.mp4", "libx264", "aac"),
        ("a.mp4", "libx264", None),
    ],
)
def test_the_box_is_on_the_face_when_the_picture_starts_late(
    visit, client, tmp_path, name, codec, sound
):
    frames = [scene(astronaut=(10 + 4 * i, 50)) for i in range(40)]
    times = [2 + i / 10 for i in range(40)]
    video = write_video(tmp_path / name, frames, 10, codec, times=times, sound=sound)
    page = visit(client, "files")
    add_files(page, "Add files", [video])
    expect(page.locator("#file-faces h3")).to_be_visible()
    if not page.locator("#file-stage video").is_visible():
        pytest.skip("this browser cannot play the codec")
    for seconds in 3, 0.5:
        page.locator("#file-timeline input").fill(str(seconds))
        head = 10 + 40 * seconds
        page.wait_for_function(f"() => Math.abs(({EDGES})()?.head - {head}) < 3")
        assert page.evaluate(EDGES)["box"] == pytest.approx(head + 32, abs=8)


def test_a_folder_dropped_anywhere_is_read_and_two_files_of_one_name_stay_apart(
    visit, client, tmp_path
):
    for path in "day/1/a.jpg", "day/2/a.jpg", "day/.hidden/a.jpg", "x/a.jpg", "y/a.jpg":
        (tmp_path / path).parent.mkdir(parents=True)
        shutil.copy(PHOTO, tmp_path / path)
    (tmp_path / "day/notes.txt").write_text("words")
    page = visit(client, "live")
    drop(page, page.locator("footer"), *(tmp_path / p for p in ("day", "x/a.jpg")))
    expect(listed(page)).to_have_count(3)
    drop(page, page.locator("#library"), tmp_path / "y/a.jpg")
    names = ["day/1/a.jpg", "day/2/a.jpg", "a.jpg", "a (2).jpg"]
    expect(listed(page)).to_have_text([f"{name}1 face" for name in names])
    assert [row["source"] for row in table(page)] == names


def test_people_are_counted_and_not_their_visits(visit, client, tmp_path):
    def visits(name, *people):
        frames = [f for who in people for f in [scene(**{who: (100, 50)})] * 3 + [scene()] * 18]
        return write_video(tmp_path / name, frames, 5, "mpeg4")

    page = visit(client, "files")
    videos = (
        visits("a.avi", *["astronaut"] * 3),
        visits("b.avi", "astronaut", "admiral", "astronaut"),
    )
    add_files(page, "Add files", videos)
    expect(listed(page)).to_have_text(["a.avi1 person", "b.avi2 people"])


def test_a_group_has_bars_for_every_face_and_the_list_of_files_stays_put(visit, client, tmp_path):
    group = Image.new("RGB", (960, 480))
    for k in range(6):
        group.paste(scene(astronaut=(20, 50), admiral=(180, 50)), (320 * (k % 3), 240 * (k // 3)))
    group.save(tmp_path / "0.jpg")
    others = [shutil.copy(EXAMPLES / "cat.jpg", tmp_path / f"{k}.jpg") for k in range(1, 9)]
    page = visit(client, "files")
    page.evaluate("""() => {
      const pens = CanvasRenderingContext2D.prototype, fillText = pens.fillText;
      window.written = new Set();
      pens.fillText = function (text, ...rest) {
        written.add(text);
        fillText.call(this, text, ...rest);
      };
    }""")
    add_files(page, "Add files", [tmp_path / "0.jpg", *others])
    expect(listed(page).last).to_have_text("8.jpgno face")
    expect(page.locator("#file-faces .face button")).to_have_text([f"Face {k}" for k in range(12)])
    expect(page.locator("#file-faces .face .bar")).to_have_count(12 * 7)
    assert page.evaluate("() => [...written]") == [str(k) for k in range(12)]
    place = listed(page).nth(1).bounding_box()
    listed(page).nth(1).click()
    expect(page.locator("#file-faces")).to_have_text("No face was found here.")
    assert listed(page).nth(1).bounding_box() == place
