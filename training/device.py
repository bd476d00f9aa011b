"""The device that training runs on, and random numbers drawn there."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
HAS_BFLOAT16 = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()
_SINGLE = {"f": np.float32, "c": np.complex64}


def tensor(values: ArrayLike) -> Tensor:
    """A tensor on the device, in single precision if it is real or complex."""
    array = np.asarray(values)
    return torch.as_tensor(array.astype(_SINGLE.get(array.dtype.kind, array.dtype)), device=DEVICE)


def autocast() -> torch.autocast:
    """Compute in bfloat16 where the hardware has it."""
    return torch.autocast(DEVICE, torch.bfloat16, enabled=HAS_BFLOAT16)


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape, device=DEVICE).uniform_(low, high)


def normal(spread: float, *shape: int) -> Tensor:
    return torch.empty(shape, device=DEVICE).normal_(0, spread)


def chance(probability: float, *shape: int) -> Tensor:
    return uniform(0, 1, *shape) < probability


def offsets(spread: float, *shape: int) -> Tensor:
    """Complex numbers whose real and imaginary parts are both normal."""
    return torch.view_as_complex(normal(spread, *shape, 2))


class Sampler:
    """Draws row numbers in proportion to their weights."""

    def __init__(self, weights: Tensor) -> None:
        self.rows = weights.nonzero()[:, 0]
        sums = weights[self.rows].double().cumsum(0)
        self.edges = sums / sums[-1]

    def __call__(self, count: int) -> Tensor:
        draws = torch.rand(count, dtype=torch.float64, device=DEVICE)
        return self.rows[torch.searchsorted(self.edges, draws)]


def mixture(*parts: tuple[float, Tensor]) -> Sampler:
    """A sampler from pairs of a share of the draws and the rows' weights within that share."""
    return Sampler(sum(share * w.float() / w.sum().clamp(min=1e-9) for share, w in parts))
