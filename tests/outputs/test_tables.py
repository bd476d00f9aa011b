import csv
import json
import os
import shutil
import sys
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest

import mien
from mien.outputs import tables
from tests.making import EXAMPLES, OLD_MODEL, walk, write_video

HEADER = (
    "source,frame,time,status,message,face,x,y,w,h,face_score,expression,confidence,"
    "p_neutral,p_happy,p_sad,p_surprise,p_fear,p_disgust,p_angry,quality,yaw,pitch,roll,"
    "brow_height_left,brow_height_right,inner_brow_left,inner_brow_right,eye_opening_left,"
    "eye_opening_right,mouth_corner_left,mouth_corner_right,brow_gap,mouth_width,mouth_height,jaw_drop"
)


def test_a_pipe_gets_csv_with_the_documented_columns(analyze):
    usual = analyze(EXAMPLES).stdout.splitlines()[0]
    assert usual.startswith(HEADER)
    assert usual.split(",") == list(mien.analyze(EXAMPLES / "admiral.jpg")[0].to_dict())
    extra = list(analyze(EXAMPLES, "--landmarks").rows[0])[len(usual.split(",")) :]
    assert extra == [f"{axis}_{i}" for i in range(68) for axis in "xy"]


def test_a_model_of_0_3_0s_networks_has_just_its_columns():
    assert list(mien.run(EXAMPLES, model=OLD_MODEL).rows[0]) == HEADER.split(",")


def test_the_four_formats_hold_the_same_table_as_python_gives(analyze):
    for name in ("t.csv", "t.jsonl", "t.parquet", "t.xlsx"):
        assert analyze(EXAMPLES, "missing.png", "--landmarks", "-o", name).exit_code == 1
    lines = [json.loads(line) for line in Path("t.jsonl").read_bytes().splitlines()]
    assert [line["status"] for line in lines] == ["ok", "ok", "no_face", "error"]
    assert lines[1] == mien.analyze(EXAMPLES / "astronaut.jpg")[0].to_dict(landmarks=True)
    assert lines[2]["expression"] is None
    assert pyarrow.parquet.read_table("t.parquet").to_pylist() == lines
    header, *cells = openpyxl.load_workbook("t.xlsx").active.values
    assert [dict(zip(header, row, strict=True)) for row in cells] == lines
    with open("t.csv", newline="", encoding="utf-8") as file:
        as_text = [{k: "" if v is None else str(v) for k, v in line.items()} for line in lines]
        assert list(csv.DictReader(file)) == as_text


def test_the_settings_are_kept_beside_the_table(analyze):
    analyze(EXAMPLES, "--min-face", 50, "-o", "t.csv")
    record = json.loads(Path("t.csv.settings.json").read_text())
    assert record["settings"]["min_face"] == 50
    assert len(set(record["networks"].values())) == 6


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


def test_text_in_a_workbook_stays_text(tmp_path):
    texts = ["=1+1", "#N/A", "007", "-x", "a_x0041_b", "two\nlines", "bell\a"]
    with open(path := tmp_path / "t.xlsx", "wb") as file:
        tables.writer_for(str(path))(file, {"=A1": str}, [{"=A1": text} for text in texts])
    cells = [cell for (cell,) in openpyxl.load_workbook(path).active]
    assert [cell.value for cell in cells] == ["=A1", *texts[:-1], "bell\\x07"]
    assert {cell.data_type for cell in cells} == {"s"}


@pytest.mark.parametrize(("name", "analysed"), [("a.mp4", 0), ("a.mkv", 6)])
def test_too_many_rows_for_excel_are_refused_at_once_if_the_header_tells(
    tmp_path, monkeypatch, name, analysed
):
    monkeypatch.setattr(tables, "MAX_SHEET_ROWS", 5)
    video, table, rows = write_video(tmp_path / name, walk(10)), tmp_path / "t.xlsx", []
    with pytest.raises(mien.MienError, match="Excel's limit of 5 rows"):
        mien.run(video, table, on_row=rows.append)
    assert (len(rows), table.exists()) == (analysed, False)
    assert mien.run(video, table, fps=10).written == [str(table)]
