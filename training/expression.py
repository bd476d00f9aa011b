"""Train the expression network on FER+'s vote distributions and write its int8 file.

It takes the aligned 48 x 48 crop and gives seven logits and the embedding that they come from.
"""

import cmath

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from mien.faces.geometry import aligned_square
from training import augment
from training.datasets import FER2013_NUMBERS, VOTE_COLUMNS, read_ferplus
from training.export import export
from training.labels import Labels
from training.layers import Conv, Head, Standardise
from training.loop import Batch, parse_options, train

SIDE, BATCH = 48, 128
USUAL_SQUARE = 24 + 25.5j, 45 + 0j  # for faces that the teacher could not mesh
# FER2013's label is the word that the picture was found by. It is noisy, but says what a posed
# face was meant to show, which voters often miss for fear and disgust.
INTENDED_SHARE = 0.12
# Both were chosen on FER+ validation. Users' faces do not come in FER+'s shares, so each logit
# loses TILT times the log of its class's share; and learning from votes leaves them too timid.
TILT, SHARPENING = 0.3, 1.75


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


class Views:
    def __init__(self) -> None:
        data, labels = read_ferplus("train"), Labels.load("ferplus-train")
        self.images, self.trusted = data["images"], labels.trusted
        self.centres, self.axes = aligned_square(labels.points)
        self.centres[~self.trusted], self.axes[~self.trusted] = USUAL_SQUARE
        votes = data["votes"][:, VOTE_COLUMNS].astype(np.float32)
        counts = votes.sum(1, keepdims=True)
        intended = data["fer2013_label"][:, None] == FER2013_NUMBERS
        self.targets = (1 - INTENDED_SHARE) * votes / counts.clip(1) + INTENDED_SHARE * intended
        # Rare classes are drawn more often; a picture that most voters called contempt, unknown
        # or no face is drawn less often, or never.
        rarity = self.targets @ self.targets.mean(0) ** -0.5
        weights = rarity * np.where(counts[:, 0] >= 4, counts[:, 0], 0)
        self.shares = np.cumsum(weights) / weights.sum()

    def view(self, index: int, rng: np.random.Generator) -> np.ndarray:
        spread = 1 if self.trusted[index] and rng.random() < 0.75 else 2
        axis = self.axes[index] * cmath.exp(augment.jitter(rng, 0.055 * spread))
        centre = self.centres[index] + axis * augment.jitter(rng, 0.022 * spread)
        # A photo goes on past the face, where a FER+ picture ends; so the border is varied.
        border = (augment.BLACK, augment.REPLICATE, augment.REFLECT)[rng.integers(3)]
        interpolation = (cv2.INTER_LINEAR, cv2.INTER_CUBIC)[rng.integers(2)]
        stretch = rng.normal(0, 0.05)
        image = augment.cut(
            [self.images[index]], centre, axis, SIDE, border, interpolation, stretch
        )
        image = augment.degrade(image, rng, worst_shrink=2)
        if rng.random() < 0.3:
            augment.occlude(image, rng, largest=0.45)
        return image[:, ::-1] if rng.random() < 0.5 else image

    def draw(self, rng: np.random.Generator) -> Batch:
        chosen = np.searchsorted(self.shares, rng.random(BATCH))
        images, targets = np.stack([self.view(i, rng) for i in chosen]), self.targets[chosen]
        # Mixup (Zhang et al., 2018). Aligned faces blend into faces.
        share = rng.uniform(0, 0.5, (BATCH, 1)) * (rng.random((BATCH, 1)) < 0.3)
        faces = images.reshape(BATCH, -1).astype(np.float32)
        contrast = faces.std(1, keepdims=True) + 1
        other = np.roll((faces - faces.mean(1, keepdims=True)) / contrast, 1, 0) * contrast
        faces += share * (other + faces.mean(1, keepdims=True) - faces)
        targets = targets + share * (np.roll(targets, 1, 0) - targets)
        images = faces.round().clip(0, 255).astype(np.uint8).reshape(images.shape)
        return images, targets.astype(np.float32)


def losses(outputs: tuple[Tensor, Tensor], targets: Tensor) -> dict[str, Tensor]:
    return {"votes": nn.functional.cross_entropy(outputs[0].flatten(1), targets)}


def main() -> None:
    options = parse_options(__doc__, steps=12_500, rate=4e-3)
    network, views = Expression(), Views()
    train("expression", network, views.draw, losses, options)
    tilts = TILT * torch.from_numpy(views.targets.mean(0)).float().log()
    network.head.bias.data = SHARPENING * (network.head.bias.data - tilts)
    network.head.weight.data *= SHARPENING
    export("expression", network, views.draw, outputs=("logits", "embedding"))


if __name__ == "__main__":
    main()
