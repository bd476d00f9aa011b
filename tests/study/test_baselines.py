import numpy as np
import pandas as pd
import pytest

import mien
from mien.analysis.results import ACTION_UNITS
from mien.analysis.settings import write_settings
from mien.study import baselines
from mien.study.baseline_file import Baseline, read_baseline, write_baseline
from mien.vision.geometry import MEASURES
from mien.vision.networks import Network, NetworkSet, bundled_networks, landmarks_hash
from tests.making import EXAMPLES, OLD_MODEL, OLD_MODELS, ROOT
from tests.study.tables import cells, recording, resting, track

OLD = ROOT / "tests/fixtures/0.3.0/baseline.json"


def rest(level, **fields):
    return Baseline(dict.fromkeys(MEASURES, level), 1, **{"landmarks": "a"} | fields)


@pytest.fixture
def table(command):
    """Write a table with an action unit, as these networks' own."""

    def write(**networks):
        recording("a.mp4", track(0, 0, 2, AU12=0.7)).to_csv("t.csv", index=False)
        write_settings("t.csv", {"networks": networks})
        return "t.csv"

    return write


def test_action_units_are_compared_only_with_those_of_their_own_network(table):
    write_baseline("b.json", rest(0.4, outputs={"AU12": 0.2}, expression="b"), overwrite=False)
    rows = mien.summarize(table(landmarks="a", expression="b"), baseline="b.json")
    with pytest.warns(UserWarning, match="has no 'AU12' for these networks"):
        rows += mien.summarize(table(landmarks="a", expression="c"), baseline="b.json")
    assert cells(rows, "delta_jaw_drop", "delta_AU12") == [(0.1, 0.5), (0.1, None)]


def test_an_old_baseline_is_converted_and_what_it_cannot_supply_is_empty(table, monkeypatch):
    old, contract = read_baseline(str(OLD)), OLD_MODEL.networks.contract_data
    halved = dict(zip(MEASURES, (np.eye(12, 13) / 2).tolist(), strict=True))
    weights = {name: row for name, row in halved.items() if not name.startswith("eye_")}
    landmarks = contract["landmarks"] | {"migrations": {old.landmarks: weights}}
    newer = NetworkSet({"landmarks": Network(b"newer")}, contract | {"landmarks": landmarks})
    monkeypatch.setattr(baselines, "bundled_networks", lambda: newer)
    with pytest.warns(UserWarning, match="no 'eye_opening_left', 'eye_opening_right', 'AU12'"):
        rows = mien.summarize(table(**newer.hashes), baseline=OLD)
    names = "delta_mouth_width", "delta_eye_opening_left", "delta_AU12"
    assert cells(rows, *names) == [(round(0.5 - 0.812 / 2, 4), None, None)]


def test_a_recordings_own_file_comes_before_its_participants(command):
    for name, level in ("P1", 0.1), ("second", 0.2), ("sub-02_ses-b", 0.3), ("sub-02", 0.4):
        write_baseline(f"rest/{name}.json", rest(level), overwrite=False)
    sources = ["first.mp4", "second.mp4", "sub-02_ses-b.mp4", "sub-02_ses-a.mp4"]
    people = pd.DataFrame({"source": sources, "participant": ["P1", "P1", "sub-02", "sub-02"]})
    rows = mien.summarize(resting(*sources), participants=people, baseline="rest")
    assert [row["delta_jaw_drop"] for row in rows] == [0.4, 0.3, 0.2, 0.1]


def test_a_baseline_of_0_4_0_is_converted_whole(analyze):
    (row,) = analyze(
        EXAMPLES / "admiral.jpg", "--baseline", OLD.parent.parent / "0.4.0/baseline.json"
    ).rows
    assert [float(row[f"delta_{name}"]) for name in MEASURES] == pytest.approx([0] * 12, abs=0.03)
    units = [abs(float(row[f"delta_{name}"])) for name in ACTION_UNITS]
    assert np.median(units) < 0.03


@pytest.mark.parametrize(("release", "count"), [("0.3.0", 10), ("0.4.0", 28)])
def test_converted_baselines_leave_the_median_resting_face_unchanged(data, release, count):
    valid, old, changes = np.load(data / "ferplus/valid.npz"), OLD_MODELS[release], []
    hashes, networks = old.networks.hashes, bundled_networks()
    for image in valid["images"][valid["votes"][:, 0] >= 9][:80]:
        (then,), (now,) = (mien.analyze(image, crops=True, model=m) for m in (old, None))
        converted = networks.migrate_measures(
            landmarks_hash(hashes), {name: getattr(then, name) for name in MEASURES}
        )
        converted |= networks.migrate_action_units(hashes["expression"], then.action_units)
        changes.append([getattr(now, name) - value for name, value in converted.items()])
    assert np.shape(changes) == (80, count)
    assert abs(np.median(changes, 0)).max() < 0.02
