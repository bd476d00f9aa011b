import csv
import json
import os
import shutil
import sys
from pathlib import Path

import pyarrow.parquet
import pytest

import mien
from tests.making import EXAMPLES

HEADER = (
    "source,frame,time,status,message,face,x,y,w,h,face_score,expression,confidence,"
    "p_neutral,p_happy,p_sad,p_surprise,p_fear,p_disgust,p_angry,quality,yaw,pitch,roll,"
    "brow_height_left,brow_height_right,inner_brow_left,inner_brow_right,eye_opening_left,"
    "eye_opening_right,mouth_corner_left,mouth_corner_right,brow_gap,mouth_width,mouth_height,jaw_drop"
)


def test_a_pipe_gets_csv_with_the_documented_columns(analyze):
    assert analyze(EXAMPLES).stdout.splitlines()[0] == HEADER
    extra = list(analyze(EXAMPLES, "--landmarks").rows[0])[len(HEADER.split(",")) :]
    assert extra == [f"{axis}_{i}" for i in range(68) for axis in "xy"]


def test_the_three_formats_hold_the_same_table_as_python_gives(analyze):
    for name in ("t.csv", "t.jsonl", "t.parquet"):
        assert analyze(EXAMPLES, "missing.png", "--landmarks", "-o", name).exit_code == 1
    lines = [json.loads(line) for line in Path("t.jsonl").read_bytes().splitlines()]
    assert [line["status"] for line in lines] == ["ok", "ok", "no_face", "error"]
    assert lines[1] == mien.analyze(EXAMPLES / "astronaut.jpg")[0].to_dict(landmarks=True)
    assert lines[2]["expression"] is None
    assert pyarrow.parquet.read_table("t.parquet").to_pylist() == lines
    with open("t.csv", newline="", encoding="utf-8") as file:
        as_text = [{k: "" if v is None else str(v) for k, v in line.items()} for line in lines]
        assert list(csv.DictReader(file)) == as_text


def test_the_settings_are_kept_beside_the_table(analyze):
    analyze(EXAMPLES, "--min-face", 50, "-o", "t.csv")
    record = json.loads(Path("t.csv.settings.json").read_text())
    assert record["settings"]["min_face"] == 50
    assert len(set(record["networks"].values())) == 3


@pytest.mark.parametrize("name", ["=1+1.jpg", "+1.jpg", "-1.jpg", "@x.jpg"])
def test_a_path_like_a_formula_stays_text_and_still_names_the_file(name, analyze):
    shutil.copy(EXAMPLES / "cat.jpg", name)
    assert analyze("--", name).rows[0]["source"] == f"./{name}"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_any_bytes_may_be_in_a_name(analyze):
    os.mkdir("in")
    for name in (b"in/caf\xe9.jpg", 'in/é "a",\n写真.jpg'.encode()):
        shutil.copy(bytes(EXAMPLES / "cat.jpg"), name)
    assert [row["source"] for row in analyze("in").rows] == [
        "in/caf\\udce9.jpg",
        'in/é "a",\n写真.jpg',
    ]
