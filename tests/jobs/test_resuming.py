import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from PIL import ImageDraw

import mien
from mien.errors import MienError
from mien.jobs import work
from mien.jobs.protocol import Config, Item, Request
from mien.jobs.store import Store, open_store
from mien.media.video import Video
from tests.making import EXAMPLES, ROOT, scene, walk, write_video


def eventful():
    """One face that is hidden for a while, and a newcomer."""
    frames = [
        scene(astronaut=(20 + i, 50), **({"admiral": (190, 50)} if i > 20 else {}))
        for i in range(40)
    ]
    for frame in frames[10:24]:
        ImageDraw.Draw(frame).rectangle((0, 0, 170, 240), "black")
    return frames


def rows_in_slices(path, fresh, fps=None, copy=None):
    """A video's rows and evidence, and checkpoints. If `fresh`, some slices get a new worker."""
    item = Item("key", "a", str(path), os.path.getsize(path), copy, None)
    worker, rows, checkpoints = None, [], []
    while True:
        if worker is None or (
            fresh and item.checkpoint not in checkpoints[:-1] and len(set(checkpoints)) % 7 == 0
        ):
            worker = worker and worker.close()
            worker = work.InlineWorker(Config(None, None, False, fps, True))
        (chunk,) = worker(Request([item], 2))
        rows += json.loads(chunk.rows)
        if chunk.checkpoint is None:
            return [*rows, json.loads(chunk.evidence)], checkpoints
        item = item._replace(checkpoint=chunk.checkpoint)
        checkpoints.append(chunk.checkpoint)


@pytest.mark.parametrize(
    ("name", "options", "fps"),
    [
        ("a.mp4", {}, None),
        ("a.mp4", {"times": [1 + i / 20 + i % 3 / 100 for i in range(40)]}, 7),
        ("a.webm", {"codec": "libvpx"}, None),
        ("a.avi", {}, None),
        ("a.ts", {}, None),
    ],
)
def test_a_video_carries_on_from_any_frame_as_if_never_stopped(
    tmp_path, monkeypatch, name, options, fps
):
    path = write_video(tmp_path / name, eventful(), **options)
    whole, _ = rows_in_slices(path, fresh=False, fps=fps)
    monkeypatch.setattr(work, "TIME_SLICE", -1)
    rows, checkpoints = rows_in_slices(path, fresh=True, fps=fps)
    assert rows == whole
    assert {row[5] for row in rows[:-1]} == {0, 1, None}
    assert max(map(len, checkpoints)) < 5000  # which has no room for two tracks' crops


def test_tracks_are_compared_without_decoding_again_and_alike_after_a_stop(tmp_path, monkeypatch):
    people = [{"astronaut": (20, 50)}, {}, {"admiral": (20, 50)}, {}, {"astronaut": (180, 80)}]
    frames = [frame for each in people for frame in [scene(**each)] * 12]
    path = write_video(tmp_path / "a.mp4", frames, rate=3)
    asked = []
    with monkeypatch.context() as patch:
        patch.setattr("mien.jobs.gallery.images_at", lambda _, places: asked.extend(places) or ())
        found = rows_in_slices(path, fresh=False)[0][-1]
    assert asked == []
    assert found == {"size": [320, 240], "tracks": [0, 1, 2], "same_person": ["", "n", "yn"]}
    monkeypatch.setattr(work, "TIME_SLICE", -1)
    assert rows_in_slices(path, fresh=True)[0][-1] == found


def test_with_a_cache_only_new_inputs_are_analysed(folder, in_workers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mien.run(folder, "t.csv", cache="kept")
    os.rename("in/d.jpg", "in/e.jpg")
    mien.run(folder, "fresh.csv")
    in_workers("import os; os._exit(1)")  # one photo needs no worker
    with pytest.raises(MienError, match="exists already"):
        mien.run(folder, "t.csv", cache="kept")
    assert mien.run(folder, "t.csv", cache="kept", overwrite=True).notes == []
    for suffix in "", ".settings.json":
        assert Path("t.csv" + suffix).read_text() == Path("fresh.csv" + suffix).read_text()
    with closing(sqlite3.connect(next(Path("kept").rglob("job.sqlite")))) as database:
        assert database.execute("SELECT count(*) FROM progress").fetchone() == (4,)


def test_a_long_video_is_sought_in_and_not_decoded_again(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.mp4", walk(2) * 50)
    monkeypatch.setattr(work, "TIME_SLICE", -1)
    whole, checkpoints = rows_in_slices(path, fresh=False)
    monkeypatch.setattr(work, "TIME_SLICE", 60)
    monkeypatch.delattr(Video, "__iter__")
    item = Item("key", "a", str(path), os.path.getsize(path), None, checkpoints[89])
    (chunk,) = work.InlineWorker(Config(None, None, False, None, True))(Request([item], 1))
    assert json.loads(chunk.rows) == whole[90:-1]


def test_an_annotated_copy_is_whole_after_a_stop(tmp_path, monkeypatch):
    path, copy = write_video(tmp_path / "a.mp4", walk(12)), str(tmp_path / "copy.mp4")
    monkeypatch.setattr(work, "TIME_SLICE", -1)
    assert [row[1] for row in rows_in_slices(path, fresh=True, copy=copy)[0][:-1]] == list(
        range(12)
    )
    with Video(copy) as video:
        assert len(list(video)) == 12
    assert sorted(os.listdir(tmp_path)) == ["a.mp4", "copy.mp4"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for name in "ac":
        write_video(tmp_path / f"in/{name}.mp4", walk(12))
    for name in "bd":
        shutil.copy(EXAMPLES / "astronaut.jpg", tmp_path / f"in/{name}.jpg")
    return "in"


@pytest.fixture
def stopped(analyze, monkeypatch):
    """Run a job until the disk is full, after this many results."""

    def run(*arguments, after=2):
        add, calls = Store.add, iter(range(after))

        def add_or_fail(self, chunks):
            if next(calls, None) is None:
                raise sqlite3.OperationalError("database or disk is full")
            add(self, chunks)

        with monkeypatch.context() as patch:
            patch.setattr(Store, "add", add_or_fail)
            result = analyze(*arguments, "--workers", 1)
        assert (result.exit_code, "Free some disk space" in result.stderr) == (1, True)

    return run


def test_after_a_full_disk_the_same_command_does_only_the_rest(
    analyze, stopped, folder, tmp_path, in_workers
):
    whole = analyze(folder).stdout
    stopped(folder, "-o", "t.csv", "--annotate", "out")
    assert not os.path.exists("t.csv")
    in_workers(
        "import mien.jobs.work as w; s = w.read_still\n"
        "w.read_still = lambda p: 1 / ('a.mp4' not in p) and s(p)"
    )
    result = analyze(folder, "-o", "t.csv", "--annotate", "out")
    assert (result.exit_code, "Carrying on" in result.stderr) == (0, True)
    assert (tmp_path / "t.csv").read_bytes().decode() == whole
    assert sorted(os.listdir()) == ["in", "out", "t.csv", "t.csv.settings.json"]


@pytest.mark.parametrize("name", ["a.mp4", "d.jpg"])
def test_a_copy_that_was_edited_or_put_there_since_a_stop_is_not_replaced(
    analyze, stopped, folder, tmp_path, name
):
    arguments = folder, "-o", "t.csv", "--annotate", "out"
    stopped(*arguments, after=1)
    (tmp_path / "out").mkdir(exist_ok=True)
    (tmp_path / "out" / name).write_text("mine")
    assert analyze(*arguments).exit_code == 2
    assert (tmp_path / "out" / name).read_text() == "mine"


def test_carrying_on_removes_the_half_made_files_of_a_killed_run(analyze, tmp_path):
    program = (
        "import os; from mien.media.saving import whole_file\n"
        "with whole_file('out/astronaut.jpg', False), whole_file('sheets/s.csv', False):\n"
        "    os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", program])
    assert len(list(tmp_path.rglob("*.part"))) == 2
    options = "-o", "t.csv", "--annotate", "out", "--summary", "sheets/s.csv"
    assert analyze(EXAMPLES / "astronaut.jpg", *options).exit_code == 0
    assert list(tmp_path.rglob("*.part")) == []


@pytest.mark.parametrize("change", ["input", "--fps", "--model"])
def test_what_has_changed_is_done_again_and_never_mixed_in(
    analyze, stopped, folder, tmp_path, change
):
    stopped(folder, "-o", "t.csv")
    options = {
        "--fps": [change, 5],
        "--model": [change, ROOT / "tests/fixtures/format-1-fusion.mien"],
    }
    if change == "input":
        shutil.copy(EXAMPLES / "admiral.jpg", "in/b.jpg")
    assert "set aside" in analyze(folder, "-o", "t.csv", *options.get(change, [])).stderr
    assert (tmp_path / "t.csv").read_bytes().decode() == analyze(
        folder, *options.get(change, [])
    ).stdout


def test_a_stop_between_outputs_needs_no_overwrite_unless_one_was_edited(
    analyze, folder, monkeypatch, tmp_path
):
    def fail(*_):
        raise MienError("stopped")

    arguments = folder, "-o", "t.csv", "--summary", "s.csv"
    for edit, status in (False, 0), (True, 2):
        with monkeypatch.context() as patch:
            patch.setattr("mien.jobs.study.StudyJob.write", fail)
            assert analyze(*arguments, "--overwrite").exit_code == 1
        (tmp_path / "s.csv").unlink(missing_ok=True)
        if edit:
            (tmp_path / "t.csv").write_text("my notes")
        assert analyze(*arguments).exit_code == status
    assert (tmp_path / "t.csv").read_text() == "my notes"


def test_a_second_run_on_one_output_is_refused(tmp_path):
    command = [sys.executable, "-m", "mien", "analyze", EXAMPLES, "-o", tmp_path / "t.csv"]
    with open_store(str(tmp_path / "t.csv")):
        second = subprocess.run(command, capture_output=True, text=True)
        assert (second.returncode, "Another mien" in second.stderr) == (1, True)
        assert os.listdir(tmp_path) == [".t.csv.mien-job"]


@pytest.mark.parametrize(("release", "version"), [("0.3.0", 1), ("0.4.0", 2)])
def test_an_earlier_release_s_job_starts_again_and_a_newer_format_is_left_alone(
    analyze, tmp_path, release, version
):
    def write(script):
        with closing(sqlite3.connect(".t.csv.mien-job/job.sqlite")) as database:
            database.executescript(script)

    os.mkdir(".t.csv.mien-job")
    old = ROOT / "tests/fixtures"  # each job was stopped in the second of these
    inputs = [
        shutil.copy(path, path.name)
        for path in (EXAMPLES / "astronaut.jpg", old / "0.3.0/walk.mp4")
    ]
    write((old / release / "unfinished-job.sql").read_text() + "PRAGMA user_version = 99;")
    assert "newer mien" in analyze(*inputs, "-o", "t.csv").stderr
    write(f"PRAGMA user_version = {version}")
    result = analyze(*inputs, "-o", "t.csv")
    assert (result.exit_code, "2 files is set aside, and starts again" in result.stderr) == (
        0,
        True,
    )
    assert (tmp_path / "t.csv").read_bytes().decode() == analyze(*inputs).stdout
    assert not os.path.exists(".t.csv.mien-job")


def test_a_new_tag_or_permission_keeps_a_files_work(analyze, stopped, folder):
    stopped(folder, "-o", "t.csv")
    before = os.stat("in/a.mp4")
    os.chmod("in/a.mp4", 0o400)
    os.link("in/a.mp4", "link.mp4")
    assert os.name == "nt" or os.stat("in/a.mp4").st_ctime_ns != before.st_ctime_ns
    said = analyze(folder, "-o", "t.csv").stderr
    assert ("Carrying on" in said, "set aside" in said) == (True, False)


def test_an_edit_that_keeps_the_size_and_the_date_is_noticed(analyze, stopped, folder, tmp_path):
    scene(astronaut=(20, 50)).save("in/0.bmp")
    stopped(folder, "-o", "t.csv")
    before = os.stat("in/0.bmp")
    scene(admiral=(150, 50)).save("in/0.bmp")
    os.utime("in/0.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "1 file is set aside" in analyze(folder, "-o", "t.csv").stderr
    assert (tmp_path / "t.csv").read_bytes().decode() == analyze(folder).stdout


@pytest.mark.parametrize("after", [0, 2])
def test_a_job_that_only_annotates_carries_on_too(analyze, stopped, folder, after):
    stopped(folder, "--annotate", "out", after=after)
    assert "a.mp4" in os.listdir("out")
    assert analyze(folder, "--annotate", "out").exit_code == 0
    assert sorted(os.listdir("out")) == sorted(os.listdir("in"))


def test_the_advice_for_a_file_that_grew_can_be_followed(analyze, in_workers, tmp_path):
    write_video(tmp_path / "a.mkv", walk(3))
    in_workers(
        "import mien.jobs.work as w\nusual = w.read_still\n"
        "w.read_still = lambda p: (open(p, 'ab', 0).write(b'\\xec\\x80'), usual(p))[1]"
    )
    assert "analyse it again with --overwrite" in analyze("a.mkv", "-o", "t.csv").stderr
    in_workers("")
    assert analyze("a.mkv", "-o", "t.csv", "--overwrite").exit_code == 0
