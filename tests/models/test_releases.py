"""What earlier releases wrote, from the example photos, against what today's code gives."""

import csv
import zipfile

import pytest

import mien
from mien.analysis.results import rows_of, table_columns
from tests.making import EXAMPLES, OLD_MODELS, ROOT

FROZEN = ROOT / "tests/fixtures"
# CPUs differ in their last bits, which an int8 network can magnify.
TOLERANCES = {"box": 1, "landmark": 0.5, "pose": 1, "expression": 0.02, "measure": 0.01}
TOLERANCES |= {"action_unit": 0.02, "gaze": 1}


def assert_rows_match(frames, table, landmarks=False):
    frames = list(frames)
    rows = [row for frame in frames for row in rows_of(frame, landmarks)]
    columns = table_columns(tuple(frames[0].faces[0].probabilities), landmarks=True)
    with open(FROZEN / table, newline="") as file:
        frozen = list(csv.DictReader(file))
    assert len(rows) == len(frozen)
    for row, old in zip(rows, frozen, strict=True):
        assert row.keys() <= old.keys()
        # 0.3.0 counted the detector's score into that of a new face.
        for name in old.keys() - {"source", "face_score"}:
            if isinstance(value := row.get(name), int | float):
                tolerance = TOLERANCES.get(columns[name].group, 0)
                assert value == pytest.approx(float(old[name]), abs=tolerance), name
            else:
                assert (value or "") == old[name], name


def photos(model):
    names = "admiral", "astronaut", "cat"
    return [next(mien.stream(EXAMPLES / f"{name}.jpg", model=model)) for name in names]


@pytest.mark.parametrize("release", OLD_MODELS)
def test_its_networks_give_its_rows_for_photos(release):
    assert_rows_match(photos(OLD_MODELS[release]), f"{release}/photos.csv", landmarks=True)


@pytest.mark.parametrize("release", OLD_MODELS)
def test_its_networks_give_its_rows_for_a_video(release):
    frames = mien.stream(FROZEN / "0.3.0/walk.mp4", model=OLD_MODELS[release])
    assert_rows_match(frames, f"{release}/walk.csv")


@pytest.mark.parametrize(
    "method", ["0.3.0/fusion", "0.3.0/gabor-svm", "0.3.0/fisher-mlp", "0.4.0/fusion"]
)
def test_its_models_give_its_rows_and_survive_being_saved_again(method, tmp_path):
    path = (FROZEN / method).with_name("fusion.mien")
    if not method.endswith("fusion"):  # to save space, only that one holds the networks
        with zipfile.ZipFile(path) as shared, zipfile.ZipFile(FROZEN / f"{method}.zip") as own:
            members = {name: own.read(name) for name in own.namelist()}
            members |= {name: shared.read(name) for name in ("detector.onnx", "landmarks.onnx")}
        with zipfile.ZipFile(path := tmp_path / "old.mien", "w") as archive:
            for name, data in members.items():
                archive.writestr(name, data)
    assert_rows_match(photos(path), f"{method}.csv")
    mien.Model.load(path).save(tmp_path / "new.mien")
    assert_rows_match(photos(tmp_path / "new.mien"), f"{method}.csv")
