"""Write checkpoints as the int8 ONNX files that mien runs, into a folder of your choice.

The folder begins as a copy of the bundled set, so that `NetworkSet.load` can open it.
"""

import argparse
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mien.vision.networks import FOLDER
from training import appearance, detector, expression_data, landmarks, parts, sources
from training.layers import Head
from training.networks import (
    CHECKPOINTS,
    COVERED,
    GAZE,
    GAZE_UNIT,
    POSED,
    VOTED,
    Appearance,
    Detector,
    Expression,
    Landmarks,
    Screening,
    unit,
)
from training.quantise import quantise

BATCHES, BATCH = 12, 96  # from which the activations' ranges are taken
IMAGES = 300  # of each set, that those are drawn from

# Chosen on FER+ validation. Users' faces do not come in FER+'s shares, so the rare classes are
# raised, and neutral by enough for 83% of resting faces to keep it. Votes leave the logits timid.
POSED_SHARE, SHARPENING = 0.15, 1.9
CLASS_BIASES = 0.1, 0.55, 0.05, 0.05, 0.5, 1.05, 0.2
# The action units that ship, and what is added to each one's logit: real faces show some units
# more faintly than renders do.
# fmt: off
UNIT_BIASES = {
    1: 1.1, 2: 1.2, 4: 0.15, 5: 0.8, 6: -0.25, 7: 0.25, 9: -0.5, 12: 0.5,
    15: -0.1, 17: 1.0, 20: 0.5, 23: 1.05, 24: 0.1, 25: -0.6, 26: 0.3, 43: 0,
}
# fmt: on
COVERED_BIASES = 0.0, 0.3  # the mouth's and the eyes'


class ShippedExpression(nn.Module):
    """The expression network with the outputs that mien reads, and the biases folded in."""

    OUTPUTS = "logits", "action_units", "gaze", "covered", "embedding"

    def __init__(self, network: Expression) -> None:
        super().__init__()
        self.body = network.body
        # A row for each output: its weights, then its bias.
        rows = torch.cat([network.head.weight.data.flatten(1), network.head.bias.data[:, None]], 1)
        heads = [
            (SHARPENING, rows[VOTED].lerp(rows[POSED], POSED_SHARE), CLASS_BIASES),
            (1, rows[[*map(unit, UNIT_BIASES)]], [*UNIT_BIASES.values()]),
            (1, rows[GAZE] * GAZE_UNIT, (0, 0)),
            (1, rows[COVERED], COVERED_BIASES),
        ]
        self.sizes = [len(biases) for _, _, biases in heads]
        weights = [gain * own[:, :-1, None, None] for gain, own, _ in heads]
        biases = [gain * (own[:, -1] + torch.tensor(added)) for gain, own, added in heads]
        self.head = Head(network.head.in_channels, sum(self.sizes))
        self.head.weight.data, self.head.bias.data = torch.cat(weights), torch.cat(biases)

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        features = self.body[:-1](crops)
        whole = functional.adaptive_avg_pool2d(self.body[-1](features), 1)
        layout = functional.avg_pool2d(features, 2, stride=1)
        embedding = torch.cat([whole.flatten(1), layout.flatten(1)], 1)
        return *self.head(whole).flatten(1).split(self.sizes, 1), embedding


def export(name: str, checkpoints: Path, target: Path) -> None:
    torch.manual_seed(0)
    if name == "detector":
        network, outputs = Detector.load(name, checkpoints), ("values",)
        views = detector.Views(IMAGES)
    elif name in ("landmarks", "screening"):
        kind = Landmarks if name == "landmarks" else Screening
        network, outputs = kind.load(name, checkpoints), ("values",)
        views = landmarks.Views(*_some_faces(), kind.side)
    elif name == "parts":
        network, outputs = parts.Parts.load(name, checkpoints), ("values",)
        views = parts.Views(*_some_faces())
    elif name == "expression":
        network = ShippedExpression(Expression.load(name, checkpoints))
        views, outputs = expression_data.Views(*_some_faces()), network.OUTPUTS
    else:
        network, outputs = Appearance.load(name, checkpoints), ("appearance",)
        views = appearance.Views(*_some_faces())
    batches = [np.uint8(views.draw(BATCH)[0].cpu()) for _ in range(BATCHES)]
    quantise(network, batches, target, outputs, any_size=name == "detector")


@cache
def _some_faces() -> tuple:
    return sources.load(IMAGES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path)
    add("names", nargs="+", choices=[path.stem for path in CHECKPOINTS.glob("*.npz")])
    add("--checkpoints", type=Path, default=CHECKPOINTS)
    options = parser.parse_args()
    if options.folder.resolve() == FOLDER.resolve():
        parser.error("That folder holds the bundled networks. Export elsewhere, and measure first.")
    if not options.folder.exists():
        shutil.copytree(FOLDER, options.folder, ignore=shutil.ignore_patterns("*.py", "__*"))
    for name in options.names:
        export(name, options.checkpoints, options.folder / f"{name}.onnx")


if __name__ == "__main__":
    main()
