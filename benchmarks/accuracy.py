"""Print the accuracy of the bundled networks, measured through the command line."""

import argparse
import csv
import io
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from mien.faces.boxes import iou
from mien.learning.metrics import wilson_interval
from mien.methods.expression import CLASSES
from training.datasets import data_folder, majority_labels, read_ferplus, read_scenes, scene_files
from training.labels import Labels

Rows = list[dict[str, str]]
JAFFE_CODES = ["NE", "HA", "SA", "SU", "FE", "DI", "AN"]


def analyze(folder: Path, *options: str) -> defaultdict[str, Rows]:
    """The rows that hold a face, by file name."""
    command = [sys.executable, "-m", "mien", "analyze", str(folder), "--landmarks", *options]
    table = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    found = defaultdict(list)
    for row in csv.DictReader(io.StringIO(table)):
        if row["status"] == "ok":
            found[Path(row["source"]).name].append(row)
    return found


def report(what: str, hits: np.ndarray | list[bool]) -> None:
    """A share, with Wilson's 95% interval."""
    count, share = len(hits), float(np.mean(hits))
    low, high = wilson_interval(share, count)
    print(f"| {what} | {share:.1%} | {low:.1%} to {high:.1%} | {count:,} |", flush=True)


def report_mean(what: str, values: np.ndarray | list[float]) -> None:
    print(f"| {what} | {np.mean(values):.1%} | | {len(values):,} |", flush=True)


def report_classes(name: str, truth: np.ndarray, answers: list[Rows], each: bool) -> np.ndarray:
    """A face that is not found counts as wrong."""
    right = truth == [CLASSES.index(rows[0]["expression"]) if rows else -1 for rows in answers]
    report(f"{name}: accuracy", right)
    mean_recall = np.mean([right[truth == k].mean() for k in range(len(CLASSES))])
    print(f"| {name}: mean recall | {mean_recall:.1%} | | {len(right):,} |")
    for k, expression in enumerate(CLASSES * each):
        report(f"{name}: recall of {expression}", right[truth == k])
    return right


def landmark_error(row: dict[str, str], teacher: np.ndarray) -> float:
    points = [complex(float(row[f"x_{i}"]), float(row[f"y_{i}"])) for i in range(len(teacher))]
    return float(abs(points - teacher).mean() / abs(teacher[45] - teacher[36]))


def ferplus(split: str, folder: Path) -> None:
    data = read_ferplus(split)
    labels = majority_labels(data["votes"])
    kept = np.flatnonzero(labels >= 0)
    for i in kept:
        Image.fromarray(data["images"][i]).save(folder / f"{i}.png")
    found = analyze(folder, "--crops")
    answers = [found[f"{i}.png"] for i in kept]
    right = report_classes(f"FER+ {split}", labels[kept], answers, each=True)
    report(
        f"FER+ {split}: accuracy without copies of training images",
        right[~data["duplicate_of_train"][kept]],
    )
    report(f"FER+ {split}: taken for no face", [not rows for rows in answers])
    if split == "valid":
        teacher = Labels.load("ferplus-valid")
        pairs = zip(answers, teacher.points[kept], teacher.trusted[kept], strict=True)
        errors = [landmark_error(rows[0], points) for rows, points, sure in pairs if rows and sure]
        report_mean("FER+ valid: landmark error", errors)


def jaffe() -> None:
    folder = data_folder("jaffe")
    names, found = sorted(path.name for path in folder.glob("*.tiff")), analyze(folder)
    report("JAFFE: exactly one face found", [len(found[name]) == 1 for name in names])
    truth = np.array([JAFFE_CODES.index(name[3:5]) for name in names])
    report_classes("JAFFE", truth, [found[name] for name in names], each=False)


def match(found: np.ndarray, labelled: np.ndarray, least: float) -> dict[int, int]:
    """Labelled box -> found box, one to one, the greatest overlaps first."""
    overlaps, pairs = np.array([[iou(a, b) for b in found] for a in labelled], float), {}
    while overlaps.size and overlaps.max() >= least:
        k, n = np.unravel_index(overlaps.argmax(), overlaps.shape)
        pairs[int(k)], overlaps[k], overlaps[:, n] = int(n), 0, 0
    return pairs


def scenes(folder: Path) -> None:
    every, teacher = read_scenes(), Labels.load("scenes")
    first_rows = np.cumsum([0, *(len(scene.sure) for scene in every)])
    held = [(s, int(row)) for s, row in zip(every, first_rows, strict=False) if s.split == "valid"]
    for (scene, _), data in zip(held, scene_files([scene for scene, _ in held]), strict=True):
        (folder / scene.file).write_bytes(data)
    found = analyze(folder)
    recalled, wider, real, alarms, errors = [], [], [], [], []
    for scene, first in held:
        rows = found[scene.file]
        boxes = np.array([[float(row[c]) for c in "xywh"] for row in rows]).reshape(-1, 4)
        boxes[:, :2] += boxes[:, 2:] / 2
        labelled = np.stack([scene.centres, scene.sizes], 1).view(float)
        pairs = match(boxes, labelled, 0.5)
        for k in np.flatnonzero(scene.sure & (labelled[:, 2:].max(1) >= 40)).tolist():
            recalled.append(k in pairs)
            wider += [k in pairs] * scene.exhaustive
            if k in pairs and teacher.trusted[first + k]:
                errors.append(landmark_error(rows[pairs[k]], teacher.points[first + k]))
        matched = match(boxes, labelled, 0.3).values()
        real += [n in matched for n in range(len(rows))]
        alarms += [bool(rows)] * (not len(labelled))
    report("Scenes: recall, 40 px and more", recalled)
    report("Scenes: the same, WIDER FACE's photos alone", wider)
    report("Scenes: boxes that are a face", real)
    report("Scenes: face-free photos given a face", alarms)
    report_mean("Scenes: landmark error, 40 px and more", errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--test", action="store_true", help="add FER+ test and JAFFE; never choose by them"
    )
    test = parser.parse_args().test
    print("| What | Figure | 95% interval | Count |\n|---|---|---|---|")
    for split in ("test", "valid") if test else ("valid",):
        with tempfile.TemporaryDirectory() as folder:
            ferplus(split, Path(folder))
    if test:
        jaffe()
    with tempfile.TemporaryDirectory() as folder:
        scenes(Path(folder))


if __name__ == "__main__":
    main()
