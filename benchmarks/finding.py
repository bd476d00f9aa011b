"""Print how well faces are found in the scenes that were held out."""

import argparse
import io
import shlex
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import inputs
from benchmarks.accuracy import landmark_error
from benchmarks.harness import Goals, Rows, add_rivals, box_of, match, read_faces
from benchmarks.networks.choice import add_networks, analyze, model_of
from mien import Model
from training.datasets import Scene, read_scenes, scene_files
from training.labels import Labels


def boxes_of(scene: Scene) -> np.ndarray:
    return np.stack([scene.centres, scene.sizes], 1).view(float)


def wanted(scene: Scene) -> list[int]:
    return np.flatnonzero(scene.sure & (boxes_of(scene)[:, 2:].max(1, initial=0) >= 40)).tolist()


def score(goals: Goals, name: str, scenes: list[Scene], found: list[Rows]) -> None:
    recalled, wider, real, alarms = [], [], [], []
    for scene, rows in zip(scenes, found, strict=True):
        boxes = [box_of(row) for row in rows]
        pairs = match(boxes, boxes_of(scene), 0.5)
        recalled += [k in pairs for k in wanted(scene)]
        wider += [k in pairs for k in wanted(scene)] * scene.exhaustive
        matched = match(boxes, boxes_of(scene), 0.3).values()
        real += [n in matched for n in range(len(rows))]
        alarms += [bool(rows)] * (not len(scene.sure))
    bounds = [{"least": 0.92}, {}, {"least": 0.96}, {"most": 0.013}] if name == "mien" else [{}] * 4
    goals.share(f"{name}: recall, 40 px and more", recalled, **bounds[0])
    goals.share(f"{name}: the same, in WIDER FACE's photos alone", wider, **bounds[1])
    goals.share(f"{name}: boxes that are a face", real, **bounds[2])
    goals.share(f"{name}: face-free photos given a face", alarms, **bounds[3])


def scenes(goals: Goals, folder: Path, model: Model, rivals: dict[str, str]) -> None:
    every, teacher = read_scenes(), Labels.load("scenes")
    first_rows = np.cumsum([0, *(len(scene.sure) for scene in every)])
    chosen = [i for i, scene in enumerate(every) if scene.split == "valid"]
    held = [every[i] for i in chosen]
    for i, data in zip(chosen, scene_files(held), strict=True):
        Image.open(io.BytesIO(data)).save(folder / f"{i}.bmp")  # which every rival reads
    found = analyze(folder, model)
    score(goals, "mien", held, [found[f"{i}.bmp"] for i in chosen])
    errors = []
    for i, scene in zip(chosen, held, strict=True):
        rows = found[f"{i}.bmp"]
        for k, n in match([box_of(row) for row in rows], boxes_of(scene), 0.5).items():
            if k in wanted(scene) and teacher.trusted[first_rows[i] + k]:
                errors.append(landmark_error(rows[n], teacher.points[first_rows[i] + k]))
    goals.add("Landmark error, 40 px and more", np.mean(errors), "{:.1%}", most=0.035)
    for name, command in rivals.items():
        theirs = read_faces(*shlex.split(command), "photos", folder)
        score(goals, name, held, [theirs[f"{i}.bmp"] for i in chosen])


def turned(goals: Goals, folder: Path, model: Model) -> None:
    """A portrait on its side is to give the answer that it gives upright."""
    for i, photo in enumerate(inputs.portraits((450, 600), "valid")):
        for angle in (0, 90, 180, 270):
            photo.rotate(angle, expand=True).save(folder / f"{i}-{angle}.bmp")
    found = analyze(folder, model)
    upright = {name[:-6]: rows[0] for name, rows in found.items() if name.endswith("-0.bmp")}
    for what, angles in ("on their sides", (90, 270)), ("upside down", (180,)):
        same = [
            any(
                row["expression"] == usual["expression"]
                and abs((float(row["roll"]) + angle - float(usual["roll"]) + 180) % 360 - 180) < 15
                for row in found[f"{name}-{angle}.bmp"]
            )
            for name, usual in upright.items()
            for angle in angles
        ]
        goals.share(f"Portraits {what}: read as when upright", same)


def non_faces(goals: Goals, folder: Path, model: Model) -> None:
    rng, count = np.random.default_rng(0), 0
    for photo in inputs.face_free((384, 384)):
        for side in (48, 100, 200, 384):
            x, y = rng.integers(384 - side + 1, size=2).tolist()
            photo.crop((x, y, x + side, y + side)).save(folder / f"{count}.bmp")
            count += 1
    found = analyze(folder, model, crops=True)
    goals.share("`--crops`: non-faces refused", [not found[f"{i}.bmp"] for i in range(count)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", action="store_true", help="only the scenes, which is quicker")
    add_networks(parser)
    add_rivals(parser)
    options, goals = parser.parse_args(), Goals()
    parts = [partial(scenes, rivals=dict(options.rival)), turned, non_faces]
    model = model_of(options.networks)
    for part in parts[:1] if options.scenes else parts:
        with tempfile.TemporaryDirectory() as folder:
            part(goals, Path(folder), model)
    sys.exit(goals.missed)


if __name__ == "__main__":
    main()
