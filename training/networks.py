"""The networks, and what their outputs mean."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.layers import Conv, Head, Standardise

CHECKPOINTS = Path(__file__).parent / "checkpoints"
SIDE = 64  # of a crop, in pixels

# The landmark network's outputs, after its face logit. Positions are in crop sides times GAIN from
# the crop's centre, and angles in radians. The crop is MARGIN times as wide as the face's box.
BOX_CENTRE, LOG_SIZE, ANGLES, POINTS = slice(1, 3), slice(3, 5), slice(5, 7), slice(7, 143)
GAIN, MARGIN = 8, 1.5

# The expression network's outputs in training. VOTED is the class as FER+'s voters would name it,
# and POSED as a render was posed; with one head for both, it learns to tell renders from photos.
VOTED, POSED, UNITS = slice(0, 7), slice(7, 14), slice(14, 34)
GAZE, COVERED = slice(34, 36), slice(36, 38)
OUTPUTS = COVERED.stop
UNIT_NUMBERS = (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 18, 20, 23, 24, 25, 26, 28, 43)
GAZE_UNIT = 20  # degrees
MOUTH_COVERED, EYES_COVERED = COVERED.start, COVERED.start + 1


def unit(number: int) -> int:
    """The output that belongs to this action unit."""
    return UNITS.start + UNIT_NUMBERS.index(number)


def stack(widths: Sequence[int]) -> list[Conv]:
    """3 x 3 convolutions from each of these widths to the next. A negative width strides by 2."""
    return [Conv(abs(a), abs(b), 2 if b < 0 else 1) for a, b in pairwise(widths)]


class Network(nn.Module):
    """A network whose checkpoint records `widths`, the channels of its layers."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.register_buffer("widths", torch.tensor(widths))

    @classmethod
    def load(cls, name: str, folder: Path = CHECKPOINTS) -> Self:
        """The network of a checkpoint, ready to answer."""
        weights = read_checkpoint(folder / f"{name}.npz")
        network = cls(weights["widths"].int().tolist())
        network.load_state_dict(weights)
        return network.eval()


def read_checkpoint(path: Path) -> dict[str, Tensor]:
    return {name: torch.from_numpy(values) for name, values in np.load(path).items()}


class Detector(Network):
    """Its first three layers reach a stride of 8. The rest add context, at a stride of 16."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__(widths)
        self.fine = nn.Sequential(Conv(1, widths[0], 4, size=8, padding=2), *stack(widths[:3]))
        self.coarse = nn.Sequential(*stack(widths[2:]), Conv(widths[-1], widths[2], size=1))
        self.merge = Conv(widths[2], widths[2])
        self.head = Head(widths[2], 7)
        self.head.bias.data[0] = -4

    def forward(self, images: Tensor) -> Tensor:
        fine = self.fine(images.float() / 255)
        coarse = functional.interpolate(self.coarse(fine), scale_factor=2.0)
        return self.head(self.merge(fine + coarse))


class Regressor(Network):
    """It keeps the crop's layout to the end: the last two widths are a 1 x 1 and a full layer."""

    side = SIDE  # of its input
    first_size: int
    first_stride = 2
    outputs: int

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__(widths)
        *stacked, squeezed, hidden = widths
        size, stride = self.first_size, self.first_stride
        cells = self.side // stride >> sum(width < 0 for width in stacked)
        self.body = nn.Sequential(
            Standardise(),
            Conv(1, widths[0], stride, size, padding=(size - stride) // 2),
            *stack(stacked),
            Conv(abs(stacked[-1]), squeezed, size=1),
            Conv(squeezed, hidden, size=cells, padding=0),
        )
        self.head = Head(hidden, self.outputs)

    def forward(self, crops: Tensor) -> Tensor:
        return self.head(self.body(crops))


class Landmarks(Regressor):
    first_size, outputs = 4, POINTS.stop


class Screening(Regressor):
    """A landmark network of a third of the size, for a first look at each proposal."""

    side, first_size, first_stride, outputs = 48, 8, 4, POINTS.stop


class Appearance(Regressor):
    first_size, outputs = 6, 64


class Expression(Network):
    """The head reads the last layer's mean over the crop."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__(widths)
        self.body = nn.Sequential(
            Standardise(),
            Conv(1, widths[0], 2, size=6, padding=2),
            *stack(widths),
        )
        self.head = Head(abs(widths[-1]), OUTPUTS)

    def forward(self, crops: Tensor) -> Tensor:
        return self.head(self.body(crops).mean((2, 3), keepdim=True))


def complex_part(values: Tensor, part: slice) -> Tensor:
    """Pairs of columns of (faces, outputs) as complex numbers."""
    return torch.complex(values[:, part][:, ::2], values[:, part][:, 1::2])
