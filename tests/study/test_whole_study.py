import csv
import json
import shutil
from pathlib import Path

import pytest

import mien
from mien.analysis.settings import read_settings
from mien.vision.geometry import MEASURES
from tests.making import EXAMPLES, ROOT, scene, write_video


@pytest.fixture
def study(command):
    """Ann alone, and Bob in a call; each is stern for a second and then smiles."""
    Path("in").mkdir()
    for name, other in ("ann", {}), ("bob", {"admiral": (10, 50)}):
        stern, smiling = (
            scene(**{head: (180, 50)}, **other) for head in ("unsmiling", "astronaut")
        )
        write_video(f"in/{name}.mp4", [stern] * 10 + [smiling] * 10, rate=10)
    Path("people.csv").write_text("source,participant,region\nann.mp4,=ann,\nbob.mp4,bob,right")
    Path("markers.csv").write_text("label,start,end,x,=note\nrest,0,1,a,@b\ncat,1,2,c,-1")
    return "in", "--participants", "people.csv", "--markers", "markers.csv"


def read(path):
    return list(csv.DictReader(Path(path).read_text("utf-8").splitlines()))


def test_one_command_gives_the_table_the_summary_and_the_episodes(analyze, study):
    outputs = "-o", "t.csv", "--summary", "s.csv", "--episodes", "e.csv"
    result = analyze(*study, "--baseline-marker", "Rest", *outputs)
    assert (result.exit_code, result.stderr) == (0, "")
    rows, summary = read("t.csv"), read("s.csv")
    assert [row["participant"] for row in rows] == ["'=ann"] * 20 + ["", "bob"] * 20
    added = {
        name: rows[13][name] for name in ("marker", "trial", "marker_time", "markers_x", "'=note")
    }
    assert list(added.values()) == ["cat", "1", "0.3", "c", "-1"]
    assert rows[0]["'=note"] == "'@b"
    assert [(row["marker"], row["share_happy"]) for row in summary] == [
        ("rest", "0.0"),
        ("cat", "1.0"),
    ] * 2
    rest, smile = (float(row["delta_mouth_width"]) for row in summary[:2])
    assert abs(rest) < 0.01 < 0.05 < smile
    smiles = [row for row in read("e.csv") if row["expression"] == "happy"]
    assert [(row["marker"], row["onset"], row["marker_time"]) for row in smiles] == [
        ("cat", "1.0", "0.0")
    ] * 2
    for name in "tse":
        assert len(json.loads(Path(f"{name}.csv.settings.json").read_text())["networks"]) >= 3


def test_a_settings_file_with_a_word_for_a_number_is_named_as_damaged(analyze, study):
    analyze(*study, "-o", "t.csv")
    Path("t.csv.settings.json").write_text('{"settings": {"fps": "five"}}')
    with pytest.raises(mien.MienError, match=r"t\.csv\.settings\.json.*fps is no number"):
        read_settings("t.csv")


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.parquet"])
def test_a_written_table_gives_the_same_summary_again(analyze, study, name):
    analyze(*study, "--baseline-marker", "rest", "-o", name, "--summary", "s.jsonl")
    assert mien.summarize(name) == [
        json.loads(line) for line in Path("s.jsonl").read_text().splitlines()
    ]


def test_frames_can_be_summarised_without_a_table(study):
    assert mien.summarize(mien.stream("in/ann.mp4"))[0]["share_happy"] == 0.5


def test_baselines_are_matched_by_participant_and_leave_the_probabilities(command, analyze, study):
    assert "--region" in command("calibrate", "in/bob.mp4", "--end", 1, "-o", "b.json").stderr
    made = command(
        "calibrate", "in/bob.mp4", "-o", "rest/bob.json", "--region", "right", "--end", "0:01"
    )
    assert "from 10 frames" in made.stdout
    rest = json.loads(Path("rest/bob.json").read_text())["measures"]
    plain, result = analyze(*study), analyze(*study, "--baseline", "rest")
    assert "no baseline for '=ann'" in result.stderr
    assert result.rows[0]["delta_jaw_drop"] == ""
    for name in MEASURES:
        assert float(result.rows[-1][f"delta_{name}"]) == pytest.approx(
            float(result.rows[-1][name]) - rest[name]
        )
    assert [row["p_happy"] for row in result.rows] == [row["p_happy"] for row in plain.rows]


def test_calibration_says_what_is_wrong(command, study):
    for arguments, cause in [
        (["in/ann.mp4", "--start", "9"], "no frame in that stretch"),
        (["in/ann.mp4", "--start", "soon"], "not a time"),
        (["markers.csv"], "not a photo or video"),
    ]:
        assert cause in command("calibrate", *arguments, "-o", "b.json").stderr
    assert (
        "reads as happy" in command("calibrate", EXAMPLES / "astronaut.jpg", "-o", "b.json").stderr
    )


@pytest.mark.parametrize(
    "options",
    [
        ["--baseline-marker", "nap"],
        ["--summary", "markers.csv", "--overwrite"],
        ["-o", "t.csv", "--episodes", "t.csv"],
        ["--report", "r.pdf"],
        ["--stimulus", "dog"],
        ["--by", "colour"],
        ["--outcome", "delta_jaw_drop"],
        ["--faces"],
    ],
)
def test_wrong_usage_is_refused_before_any_work(analyze, study, options):
    assert analyze(*study, *options).exit_code == 2
    assert sorted(path.name for path in Path().iterdir()) == ["in", "markers.csv", "people.csv"]


@pytest.mark.parametrize(
    ("model", "baseline"),
    [
        ("format-1-fusion.mien", "format-1-baseline.json"),
        ("0.3.0/fusion.mien", "0.3.0/baseline.json"),
        ("0.4.0/fusion.mien", "0.4.0/baseline.json"),
    ],
)
def test_an_old_baseline_goes_with_the_model_that_has_its_network(analyze, model, baseline):
    model, baseline = (ROOT / "tests/fixtures" / name for name in (model, baseline))
    (row,) = analyze(EXAMPLES / "admiral.jpg", "--model", model, "--baseline", baseline).rows
    assert [float(row[f"delta_{name}"]) for name in MEASURES] == pytest.approx([0] * 12, abs=0.02)


def test_a_baseline_that_cannot_be_used_is_refused(analyze, study):
    text = (ROOT / "tests/fixtures/0.3.0/baseline.json").read_text()
    Path("newer.json").write_text(text.replace('"version": 1', '"version": 2'))
    Path("other.json").write_text(text.replace('"2805', '"0000'))
    causes = {
        "newer.json": "newer mien",
        "other.json": "Another landmark",
        "markers.csv": "not a mien",
    }
    for name, cause in causes.items():
        assert cause in analyze("in", "--baseline", name).stderr


def test_no_output_replaces_an_input(command, study):
    shutil.copy(ROOT / "tests/fixtures/0.3.0/fusion.mien", "m.mien")
    Path("sheets").mkdir()
    shutil.copy("markers.csv", "sheets/ann.csv")
    command("analyze", "in/ann.mp4", "-o", "t.csv")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    for arguments in [
        ("calibrate", "in/ann.mp4", "--model", "m.mien", "-o", "./m.mien"),
        ("calibrate", "in", "-o", "in/ann.mp4"),
        ("report", "t.csv", "--summary", "t.csv"),
        ("report", "t.csv", "--markers", "sheets", "--episodes", "sheets/ann.csv"),
        ("analyze", "in/ann.mp4", "--markers", "sheets", "-o", "sheets/ann.csv"),
    ]:
        result = command(*arguments, "--overwrite")
        assert (result.exit_code, "inputs" in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_a_report_equals_a_fresh_run_with_no_video_to_read(command, analyze, study):
    Path("late.csv").write_text("source,participant,region,offset\nann,A,,1\nbob,B,right,1")
    Path("right.csv").write_text("source,participant,region,offset\nann,A,,0\nbob,B,right,0")
    design = "--markers", "markers.csv", "--baseline-marker", "rest"
    analyze("in", "-o", "plain.csv")
    analyze("in", "-o", "late.parquet", "--participants", "late.csv", *design)
    analyze("in", "--summary", "fresh.csv", "--participants", "right.csv", *design)
    shutil.rmtree("in")
    for table, options in ("plain.csv", design), ("late.parquet", ()):
        outputs = "--summary", "again.csv", "--overwrite"
        assert (
            command("report", table, "--participants", "right.csv", *options, *outputs).exit_code
            == 0
        )
        assert read("again.csv") == read("fresh.csv")
        assert read_settings("again.csv")["study"]["offsets"] == {}


def test_people_who_take_turns_in_one_place_stay_apart_once_the_video_is_gone(analyze):
    write_video(
        "call.mp4", [scene(admiral=(99, 50))] * 8 + [scene(astronaut=(99, 50))] * 8, rate=10
    )
    analyze("call.mp4", "-o", "t.csv")
    frames = list(mien.stream("call.mp4"))
    with pytest.warns(UserWarning, match="several people"):
        summaries = [mien.summarize(frames), mien.summarize(mien.to_dataframe(frames))]
    Path("call.mp4").unlink()
    with pytest.warns(UserWarning, match="several people"):
        assert summaries == [mien.summarize("t.csv")] * 2
    assert [row["participant"] for row in summaries[0]] == ["call#0", "call#1"]
    saved = {"size": [320, 240], "tracks": [0, 1], "same_person": ["", "n"]}
    assert read_settings("t.csv")["recordings"] == {"call.mp4": saved}


def test_someone_who_comes_back_to_another_seat_is_known_by_their_looks(analyze):
    there, here = scene(astronaut=(10, 50)), scene(astronaut=(190, 50))
    write_video("ann.mp4", [there] * 5 + [scene()] * 20 + [here] * 5, rate=5)
    rows = analyze("ann.mp4", "--min-usable", 0.2).rows
    assert {(row["face"], row["participant"]) for row in rows} == {
        ("0", "ann"),
        ("", "ann"),
        ("1", "ann"),
    }
