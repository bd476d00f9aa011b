"""Faces found, and expressions read, by FairFace's own labels of group, sex and age."""

import numpy as np
from scipy.stats import bootstrap

from benchmarks.networks import renders
from benchmarks.networks.bench import Bench
from training.datasets import sitter_labels
from training.rendering import CLASSES
from training.rendering.expressions import draw_expression
from training.rendering.frame import render_frame
from training.rendering.poses import draw_eyes
from training.rendering.scene import Person, Scene
from training.rendering.units import Pose

WIDEST_GAP = 5  # points under the best of its kind
_AGES = {"0-2": "under 20", "3-9": "under 20", "10-19": "under 20", "20-29": "20 to 39"}
_AGES["30-39"] = "20 to 39"


def measure(bench: Bench) -> None:
    labels, images, read = bench.fairface
    for kind, groups in _groups(labels).items():
        shares = {}
        for name, members in groups.items():
            bench.goals.share(f"FairFace valid, {name}: found", read.found[members])
            shares[name] = read.found[members].mean()
        _gap(bench, f"Found, by {kind}", shares)
    bench.save_mistakes("not-found", images, ~read.found, [row["race"] for row in labels])
    _rendered(bench)


def _rendered(bench: Bench) -> None:
    """The intervals resample sitters, since one sitter's renders are not independent."""
    faces = renders.of_each_sitter(_every_class, bench.share)
    rows = sitter_labels()
    known = np.isin(faces["name"][:, 0], list(rows))
    said = np.array([bench.read(images).expressions for images in faces["images"][known]])
    right, resting = (
        said == np.array(CLASSES)[faces["expression"][known]],
        faces["expression"][0] == 0,
    )
    figures = {
        "recall of expressions": right[:, ~resting].mean(1),
        "false alarms at rest": (~right & (said != ""))[:, resting].mean(1),
    }
    for kind, groups in _groups([rows[name] for name in faces["name"][known, 0]]).items():
        for what, sitters in figures.items():
            shares = {name: sitters[members].mean() for name, members in groups.items()}
            for name, members in groups.items():
                detail = f"{_interval(sitters[members])}; of {members.sum()} sitters"
                bench.goals.add(f"Renders, {name}: {what}", shares[name], "{:.1%}", detail=detail)
            sign = -1 if what.startswith("false") else 1
            _gap(bench, f"{what.capitalize()}, by {kind}", {n: sign * s for n, s in shares.items()})


def _every_class(person: Person, rng: np.random.Generator) -> renders.Frames:
    """Six faces at rest and three of each other class. Every sitter is given the same poses."""
    alike = np.random.default_rng(0)
    for expression in [0] * 3 + [*range(len(CLASSES))] * 3:
        units = draw_expression(expression, alike.uniform(0.5, 1), alike)
        angles = np.float32(alike.normal(0, (10, 5)))
        pose = Pose(expression, units, angles=angles, eyes=draw_eyes(angles, alike).clip(-12, 12))
        yield render_frame(Scene.draw(person, (), rng), pose)


def _groups(labels: list[dict[str, str]]) -> dict[str, dict[str, np.ndarray]]:
    """For each kind of label, and each of its values, which rows have it."""
    kinds = {
        "group": np.array([row["race"].replace("_", " or ") for row in labels]),
        "sex": np.array([row["gender"].lower() for row in labels]),
        "age": np.array([f"aged {_AGES.get(row['age'], '40 or more')}" for row in labels]),
    }
    return {kind: {name: own == name for name in np.unique(own)} for kind, own in kinds.items()}


def _interval(shares: np.ndarray) -> str:
    if len(shares) < 3:
        return "too few for an interval"
    result = bootstrap([shares], np.mean, method="percentile", rng=0)
    return "{:.1f} to {:.1f}".format(*100 * np.array(result.confidence_interval))


def _gap(bench: Bench, what: str, scores: dict[str, float]) -> None:
    worst, *_, best = sorted(scores, key=scores.get)
    gap, detail = 100 * (scores[best] - scores[worst]), f"{worst} against {best}"
    bench.goals.add(
        f"**{what}: widest gap**, in points", gap, "{:.1f}", most=WIDEST_GAP, detail=detail
    )
