"""Print how well the networks read expressions, on faces that people have labelled."""

import argparse
import shlex
import sys
import tempfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.conditions import LIMITS, PROMISED, Change
from benchmarks.harness import Goals, Rows, add_rivals, points_of, read_faces
from benchmarks.networks.choice import SparseGoals, add_networks, analyze, model_of
from benchmarks.reliability import calibration_error, draw_reliability
from mien import Model, analyze_many
from mien.methods.expression import CLASSES
from training.datasets import data_folder, majority_labels, ravdess_frames, read_ferplus
from training.labels import Labels

JAFFE_CODES = ["NE", "HA", "SA", "SU", "FE", "DI", "AN"]
BANDS = {"yaw": (0, 15, 30, 45, 90), "pitch": (0, 15, 25, 90)}


@dataclass
class Answers:
    """Each picture's class, and the rows of its faces. One with no face counts as wrong."""

    truth: np.ndarray
    rows: list[Rows]

    def column(self, name: str, missing: str = "nan") -> np.ndarray:
        return np.array([rows[0][name] if rows else missing for rows in self.rows])

    @property
    def right(self) -> np.ndarray:
        return self.column("expression") == np.array(CLASSES)[self.truth]

    @property
    def mean_recall(self) -> float:
        return float(np.mean([self.right[self.truth == k].mean() for k in range(len(CLASSES))]))

    @property
    def recalls(self) -> str:
        shares = (self.right[self.truth == k].mean() for k in range(len(CLASSES)))
        return ", ".join(f"{n} {100 * s:.0f}" for n, s in zip(CLASSES, shares, strict=True))

    def __getitem__(self, chosen: np.ndarray) -> "Answers":
        return Answers(self.truth[chosen], [self.rows[i] for i in np.flatnonzero(chosen)])


class Ferplus:
    """A split after its majority filter, and without contempt."""

    def __init__(self, split: str, model: Model, share: float = 1) -> None:
        data, self.model = read_ferplus(split), model
        labels = majority_labels(data["votes"])
        self.kept = (labels >= 0) & (np.arange(len(labels)) < share * len(labels))
        self.images, self.truth = data["images"][self.kept], labels[self.kept]
        self.new = ~data["duplicate_of_train"][self.kept]

    def answers(self, change: Change = lambda face, _: face, rival: str = "") -> Answers:
        with tempfile.TemporaryDirectory() as folder:
            for i, pixels in enumerate(self.images):
                change(Image.fromarray(pixels), i).save(Path(folder, f"{i}.png"))
            if rival:
                found = read_faces(*shlex.split(rival), "crops", folder)
            else:
                found = analyze(folder, self.model, crops=True)
        return Answers(self.truth, [found[f"{i}.png"] for i in range(len(self.truth))])


def jaffe(model: Model, rival: str = "") -> Answers:
    folder = data_folder("jaffe")
    names = sorted(path.name for path in folder.glob("*.tiff"))
    found = read_faces(*shlex.split(rival), "photos", folder) if rival else analyze(folder, model)
    truth = np.array([JAFFE_CODES.index(name[3:5]) for name in names])
    return Answers(truth, [found[name] for name in names])


def ravdess(goals: Goals, model: Model) -> None:
    """Four actors whom training leaves out. Not every frame of a clip shows what was acted."""
    frames = [frame for frame in ravdess_frames("valid") if frame.expression in CLASSES]
    found = analyze_many([frame.path for frame in frames], model=model, crops=True)
    rows = [[face.to_dict() for face in frame.faces] for frame in found]
    answers = Answers(np.array([CLASSES.index(frame.expression) for frame in frames]), rows)
    what, detail = "RAVDESS, held-out actors: mean recall of frames", answers.recalls
    goals.add(what, answers.mean_recall, "{:.1%}", detail=f"{detail}; of {len(frames):,}")


def validation(goals: Goals, faces: Ferplus, diagram: Path | None, limits: bool) -> None:
    every = faces.answers()
    goals.share("FER+ valid: neutral faces called so", every.right[every.truth == 0], least=0.83)
    goals.share("FER+ valid: taken for no face", [not rows for rows in every.rows], most=0.005)
    seen = every[np.array([bool(rows) for rows in every.rows])]
    votes = seen.column("confidence").astype(float), seen.right, seen.truth
    goals.add("FER+ valid: calibration error", calibration_error(*votes), "{:.3f}", most=0.05)
    if diagram:
        draw_reliability(diagram, *votes)
    teacher = Labels.load("ferplus-valid")
    pairs = zip(every.rows, teacher.points[faces.kept], teacher.trusted[faces.kept], strict=True)
    errors = [landmark_error(rows[0], points) for rows, points, sure in pairs if rows and sure]
    goals.add("FER+ valid: landmark error", np.mean(errors), "{:.1%}", most=0.035)

    plain = every[faces.new]
    goals.share("FER+ valid, without copies: accuracy", plain.right)
    goals.add("The same: mean recall", plain.mean_recall, "{:.1%}", detail=plain.recalls)
    for angle, bands in BANDS.items():
        angles = abs(plain.column(angle).astype(float))
        for low, high in pairwise(bands):
            within = (low <= angles) & (angles < high)
            goals.share(f"Those with a {angle} of {low}° to {high}°", plain.right[within])
    for name, change in (PROMISED | (LIMITS if limits else {})).items():
        changed = faces.answers(change)[faces.new]
        loss = 100 * (plain.right.mean() - changed.right.mean())
        most = 2 if name in PROMISED else np.inf
        goals.add(f"Points lost when {name}", loss, "{:.1f}", most=most)


def landmark_error(row: dict[str, str], teacher: np.ndarray) -> float:
    return float(abs(points_of(row) - teacher).mean() / abs(teacher[45] - teacher[36]))


def release(goals: Goals, model: Model, rivals: dict[str, str]) -> None:
    faces, posed = Ferplus("test", model), jaffe(model)
    every = faces.answers()
    goals.share("FER+ test: accuracy", every.right, least=0.86)
    goals.add("FER+ test: mean recall", every.mean_recall, "{:.1%}", least=0.82)
    goals.share("FER+ test, without copies: accuracy", every[faces.new].right)
    goals.add("The same: mean recall", every[faces.new].mean_recall, "{:.1%}")
    for k, name in enumerate(CLASSES):
        goals.share(f"FER+ test: recall of {name}", every.right[every.truth == k])
    goals.share("JAFFE: exactly one face found", [len(rows) == 1 for rows in posed.rows], least=1)
    goals.share("JAFFE: accuracy", posed.right, least=0.58)
    for k, name in enumerate(CLASSES):
        goals.share(f"JAFFE: recall of {name}", posed.right[posed.truth == k])
    for name, command in rivals.items():
        theirs = faces.answers(rival=command)
        goals.share(f"{name}, FER+ test: accuracy", theirs.right)
        goals.add(f"{name}, FER+ test: mean recall", theirs.mean_recall, "{:.1%}")
        goals.share(f"{name}, JAFFE: accuracy", jaffe(model, command).right)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--test", action="store_true", help="FER+ test and JAFFE instead; never choose by them")
    add("--limits", action="store_true", help="add smaller, darker and more blurred faces")
    add("--diagram", type=Path, metavar="FILE.png", help="draw the reliability diagram")
    add("--share", type=float, default=1, help="use this share of the validation faces")
    add_networks(parser)
    add_rivals(parser)
    options, goals = parser.parse_args(), SparseGoals()
    model = model_of(options.networks)
    if options.test:
        release(goals, model, dict(options.rival))
    else:
        faces = Ferplus("valid", model, options.share)
        validation(goals, faces, options.diagram, options.limits)
        ravdess(goals, model)
    sys.exit(goals.missed)


if __name__ == "__main__":
    main()
