"""Train the expression network on FER+'s vote distributions and write its int8 file.

It takes the aligned 48 x 48 crop and gives seven logits and the embedding that they come from.
"""

import cmath

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from training import augment, expression_data
from training.blending import graft, morph
from training.export import export
from training.expression_data import Faces
from training.layers import Conv, Head, Standardise
from training.loop import Batch, parse_options, train
from training.turning import turn

SIDE, BATCH = 48, 128
REACH, CANVAS = 4 / 3, 96  # a face is prepared in a square that much wider, of that many pixels
# Chosen on FER+ validation. Users' faces do not come in FER+'s shares, so the rare classes are
# raised, and neutral by enough for 85% of resting faces to keep it. Votes leave the logits timid.
RAISES, SHARPENING = (0.2, 0, 0.18, 0.12, 0.7, 1.65, 0.45), 2.0


class Expression(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            Standardise(),
            Conv(1, 32, 2, size=6, padding=2),
            Conv(32, 48),
            nn.MaxPool2d(2),
            Conv(48, 96),
            Conv(96, 96),
            nn.MaxPool2d(2),
            Conv(96, 192),
            Conv(192, 192),
            nn.MaxPool2d(2),
            Conv(192, 256),
        )
        self.head_pool = nn.AdaptiveAvgPool2d(1)
        self.dropout = nn.Dropout(0.2)
        self.head = Head(256, 7)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        parts = self.body[:-1](crops)
        whole = self.head_pool(self.body[-1](parts))
        return self.head(self.dropout(whole)), torch.cat([whole.flatten(1), parts.flatten(1)], 1)


def _canvas(faces: Faces, row: int, rng: np.random.Generator, border: int) -> np.ndarray:
    centre, axis, pyramid = faces.centres[row], REACH * faces.axes[row], faces.pyramids[row]
    if len(pyramid) == 1 and rng.random() < 0.1:
        pyramid = [augment.compress(pyramid[0], rng.integers(20, 60))]
    return augment.cut(pyramid, centre, axis, CANVAS, border, cv2.INTER_CUBIC)


def _shape(faces: Faces, row: int) -> np.ndarray:
    return (faces.points[row] - faces.centres[row]) / (REACH * faces.axes[row])


class Views:
    def __init__(self) -> None:
        self.ferplus, self.scenes = expression_data.ferplus(), expression_data.scenes()
        self.tight = expression_data.ferplus(edge=6)

    def _blend(
        self, faces: Faces, row: int, image: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The face joined with another of its class, or weakened by a resting one."""
        way, kind, others = rng.random(), faces.kinds[row], self.ferplus
        if way < 0.4:
            kind, others = 0, self.scenes
        other = rng.choice(others.of_kind[kind])
        second = _canvas(others, other, rng, augment.REPLICATE)
        if way < 0.7:
            share = rng.uniform(0.2, 0.5)
            image = morph([image, second], [_shape(faces, row), _shape(others, other)], share)
            # A weak pose is still meant as its class.
            share = share**2 if way < 0.4 else share
        else:
            image, share = graft(image, second[:, :: rng.choice((-1, 1))], rng), 0.5
        return image, (1 - share) * faces.targets[row] + share * others.targets[other]

    def view(self, rng: np.random.Generator) -> Batch:
        source, blended, turned, rough, covered, mirrored = rng.random(6).tolist()
        faces = self.tight if source < 0.2 else self.scenes if source < 0.27 else self.ferplus
        row = faces.pick(rng)
        # A photo goes on past the face, where a FER+ picture ends; so the border is varied.
        borders = augment.BLACK, augment.REPLICATE, augment.REFLECT
        image = _canvas(faces, row, rng, borders[0 if faces is self.tight else rng.integers(3)])
        target, kind, yaw = faces.targets[row], faces.kinds[row], faces.yaws[row]
        if kind >= 0 and blended < (0.65 if len(self.ferplus.of_kind[kind]) < 1000 else 0.35):
            image, target = self._blend(faces, row, image, rng)
        if turned < 0.35 and faces is not self.tight:
            # Further the way that it already faces, since its far side is out of sight.
            more = np.copysign(rng.uniform(0, max(5, 42 - abs(yaw))), yaw + rng.normal(0, 5))
            image = turn(image, more, np.clip(rng.normal(0, 8), -16, 16), REACH)

        spread = 1 if rough < 0.8 else 2
        axis = CANVAS / REACH * cmath.exp(augment.jitter(rng, 0.045 * spread))
        centre = CANVAS * (0.5 + 0.5j) + axis * augment.jitter(rng, 0.018 * spread)
        stretch = rng.normal(0, 0.05)
        image = augment.cut([image], centre, axis, SIDE, augment.REPLICATE, stretch=stretch)
        image = augment.degrade(image, rng, worst_shrink=2)
        if covered < 0.2 and faces is not self.tight:
            augment.occlude(image, rng, largest=0.45)
        elif covered > 0.93:
            augment.trim(image, rng, most=0.2)
        return image[:, ::-1] if mirrored < 0.5 else image, target.astype(np.float32)

    def draw(self, rng: np.random.Generator) -> Batch:
        views = [self.view(rng) for _ in range(BATCH)]
        return tuple(np.stack(part) for part in zip(*views, strict=True))


def losses(outputs: tuple[Tensor, Tensor], targets: Tensor) -> dict[str, Tensor]:
    return {"votes": nn.functional.cross_entropy(outputs[0].flatten(1), targets)}


def main() -> None:
    options = parse_options(__doc__, steps=21_500, rate=4e-3)
    network, views = Expression(), Views()
    train("expression", network, views.draw, losses, options)
    network.head.bias.data = SHARPENING * (network.head.bias.data + torch.tensor(RAISES))
    network.head.weight.data *= SHARPENING
    export("expression", network, views.draw, outputs=("logits", "embedding"))


if __name__ == "__main__":
    main()
