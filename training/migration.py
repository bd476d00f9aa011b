"""Fit the conversion of earlier networks' baselines, and add it to a set's contract.

Each of the new measures is a linear function of the old twelve, and each action unit of the old
sixteen, fitted on photos of resting faces. A set with no parts network did not measure the eyes'
openings, so they are left out.
"""

import argparse
import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import mien
from mien.vision.geometry import MEASURES
from mien.vision.networks import NetworkSet, landmarks_hash

RIDGE = 0.02  # of the old values' mean variance; it pulls towards changing nothing


def largest_faces(networks: NetworkSet, photos: list[Path]) -> list[mien.Face | None]:
    frames = mien.analyze_many(photos, model=mien.Model.of_networks(networks))
    return [max(frame.faces, key=lambda face: face.w, default=None) for frame in frames]


def is_resting(face: mien.Face | None) -> bool:
    return bool(face) and face.expression == "neutral" and face.quality == "ok"


def fit(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """From `(n, k)` values of each: a row for each new value, of k weights and an intercept."""
    centred, change, identity = old - old.mean(0), new - old, np.eye(old.shape[1])
    scatter = centred.T @ centred
    scatter += RIDGE * np.trace(scatter) / len(identity) * identity
    weights = identity + np.linalg.solve(scatter, centred.T @ change)
    return np.column_stack([weights.T, np.median(new - old @ weights, 0)])


def conversion(pairs: list[tuple[mien.Face, mien.Face]], names: Sequence[str]) -> dict[str, list]:
    """The rows of `fit` by name, from pairs of an old and a new face. It prints the errors."""
    old, new = np.array(
        [[[getattr(f, name) for name in names] for f in pair] for pair in pairs]
    ).swapaxes(0, 1)
    rows = fit(old, new).round(4)
    errors = np.median(abs(old @ rows[:, :-1].T + rows[:, -1] - new), 0).round(3).tolist()
    print(f"{len(old)} faces; median errors:", dict(zip(names, errors, strict=True)))
    return dict(zip(names, rows.tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("new", type=Path, help="the folder of networks whose contract is changed")
    parser.add_argument("old", type=Path, nargs="+", help="folders of earlier networks")
    parser.add_argument("--photos", type=Path, required=True, help="FairFace's train folder")
    parser.add_argument("--count", type=int, default=5000)
    options = parser.parse_args()
    photos, networks = (
        sorted(options.photos.iterdir())[: options.count],
        NetworkSet.load(options.new),
    )
    found = zip(photos, largest_faces(networks, photos), strict=True)
    resting = {photo: face for photo, face in found if is_resting(face)}
    measures, units = (
        networks.contract_data[part].setdefault("migrations", {})
        for part in ("landmarks", "expression")
    )
    for earlier in map(NetworkSet.load, options.old):
        pairs = zip(largest_faces(earlier, [*resting]), resting.values(), strict=True)
        same = [(a, b) for a, b in pairs if a and abs(a.x - b.x) < b.w / 4]
        if (measured_by := landmarks_hash(earlier.hashes)) != landmarks_hash(networks.hashes):
            measures[measured_by] = {
                name: row
                for name, row in conversion(same, MEASURES).items()
                if earlier.contract.parts or not name.startswith("eye_opening")
            }
        if names := earlier.contract.expression.heads.get("action_units"):
            units[earlier.hashes["expression"]] = conversion(same, names)
    # A list of numbers stays on one line.
    text = json.dumps(networks.contract_data, indent=2)
    text = re.sub(r"\[[^][{}]*]", lambda items: json.dumps(json.loads(items[0])), text)
    (options.new / "contract.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
