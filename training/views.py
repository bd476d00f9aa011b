"""Random changes to how a batch of crops was lit, focused and stored.

Crops are tensors (count, side, side) of grey levels from 0 to 1.
"""

from functools import cache

import numpy as np
import torch
from scipy.fft import dct
from torch import Tensor
from torch.nn import functional

from training.atlas import grid
from training.device import chance, tensor, uniform
from training.networks import SIDE


@cache
def _distances(side: int) -> Tensor:
    return tensor(np.subtract.outer(range(side), range(side)).astype(float))


@cache
def _jpeg_tables(side: int) -> tuple[Tensor, Tensor]:
    """The DCT of 8 x 8 blocks, and steps of quantisation that are roughly those of quality 50."""
    transform = np.kron(np.eye(side // 8), dct(np.eye(8), norm="ortho", axis=0))
    steps = np.tile(11 + 7 * np.add.outer(range(8), range(8)), (side // 8,) * 2) / 255
    return tensor(transform), tensor(steps)


def blur(crops: Tensor, sigmas: Tensor) -> Tensor:
    """A Gaussian blur of its own for each crop; `sigmas` (count, 1, 1) are in pixels."""
    # The floor keeps the weights clear of denormal numbers, which a CPU is slow to multiply.
    kernels = (-0.5 * (_distances(crops.shape[1]) / sigmas).square()).clamp(min=-20).softmax(2)
    return kernels @ crops @ kernels.mT


def interpolated(coarse: Tensor, side: int) -> Tensor:
    """Grids of values (count, rows, columns), enlarged to (count, side, side)."""
    return functional.interpolate(coarse[:, None], side, mode="bilinear", align_corners=True)[:, 0]


def smooth_field(count: int, rows: int, columns: int) -> Tensor:
    """Random values from 0 to 1 on a coarse grid, interpolated to a crop's size."""
    return interpolated(uniform(0, 1, count, rows, columns), SIDE)


def compress(crops: Tensor, strengths: Tensor) -> Tensor:
    """JPEG's loss. A strength of 1 is about quality 50."""
    transform, steps = _jpeg_tables(crops.shape[1])
    steps = strengths * steps
    return transform.T @ ((transform @ crops @ transform.T / steps).round() * steps) @ transform


def degrade(crops: Tensor, softened: Tensor | float, worst_blur: float, repeat: int = 1) -> Tensor:
    """Change the focus, light, noise and compression.

    `softened` is each crop's chance of being blurred, by a sigma of up to `worst_blur` pixels. Each
    run of `repeat` crops is changed alike but for its noise, as frames of one video would be.
    """
    count = len(crops) // repeat

    def draw(low: float = 0, high: float = 1) -> Tensor:
        return uniform(low, high, count, 1, 1).repeat_interleave(repeat, 0)

    def some(share: float) -> Tensor:
        return (draw() < share).flatten()

    crops = crops.clone()
    amount = torch.where(draw() < softened, 1, -draw() * (draw() < 0.3))
    rows = amount.flatten() != 0
    crops[rows] = crops[rows].lerp(blur(crops[rows], draw(0.4, worst_blur)[rows]), amount[rows])
    shades = uniform(0.4, 1.2, count, 2, 3).repeat_interleave(repeat, 0)
    rows = some(0.3)
    crops[rows] *= interpolated(shades[rows], crops.shape[1])
    gain = torch.where(draw() < 0.1, draw(0.15, 0.6), draw(0.6, 1.25))
    haze, gamma = draw(-0.7, 0.3).clamp(min=0), draw(-0.65, 0.65).exp2()
    crops.clamp_(1e-4, 1).log_().mul_(gamma).exp_().mul_(gain * (1 - haze)).add_(gain * haze)
    rows = some(0.3)
    crops[rows] += draw(0, 0.025)[rows] * torch.randn_like(crops[rows])
    rows = some(0.15)
    crops[rows] = compress(crops[rows], draw(0.15, 1.1)[rows])
    return crops.clamp_(0, 1)


def rectangles(count: int, largest: float) -> Tensor:
    """Masks of a random rectangle each, whose sides are up to the share `largest` of a crop's."""
    halves = uniform(0.06, largest / 2, 2, count, 1, 1)
    x, y = uniform(-1, 1, 2, count, 1, 1) * (0.5 - halves)
    return ((grid(SIDE).real - x).abs() < halves[0]) & ((grid(SIDE).imag - y).abs() < halves[1])


def occlude(crops: Tensor, masks: Tensor) -> Tensor:
    """Fill the masks with smooth random patches."""
    count = len(crops)
    level = crops.mean((1, 2), keepdim=True) * uniform(0.2, 1.6, count, 1, 1)
    return torch.where(masks, level * (0.7 + 0.6 * smooth_field(count, 3, 3)), crops).clamp(0, 1)


def trimmed(count: int, probability: float, most: float) -> Tensor:
    """Masks of what is left when an image ends inside the crop, by up to the share `most`."""
    left, top, right, bottom = 0.5 - uniform(-0.37 * most, most, 4, count, 1, 1)
    x, y = grid(SIDE).real, grid(SIDE).imag
    return ((-left < x) & (x < right) & (-top < y) & (y < bottom)) | ~chance(
        probability, count, 1, 1
    )


def as_pixels(crops: Tensor) -> Tensor:
    """The networks' input: (count, 1, side, side), in whole levels from 0 to 255."""
    return (255 * crops).round()[:, None]
