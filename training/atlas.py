"""Grey images of any size in one tensor, from which a batch of crops is sampled at once."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training.device import DEVICE, tensor

LEVELS = 4  # of each image's pyramid; each is half the size of the last


@cache
def grid(side: int) -> Tensor:
    """The centres of a crop's pixels, as x + iy from -0.5 to 0.5: (side, side)."""
    along = (np.arange(side) + 0.5) / side - 0.5
    return tensor(along + 1j * along[:, None])


def placed(centres: Tensor, axes: Tensor, side: int) -> Tensor:
    """The `grid` of each square that has this centre and this arrow along its top edge."""
    return centres[:, None, None] + axes[:, None, None] * grid(side)


class Atlas:
    """Images are numbered in the order of `stacks`, each a uint8 array (images, height, width)."""

    def __init__(self, stacks: Sequence[np.ndarray]) -> None:
        sizes = np.repeat([stack.shape[1:] for stack in stacks], [len(s) for s in stacks], 0)
        sizes = sizes[:, None] >> np.arange(LEVELS)[:, None]
        areas = sizes.prod(2)
        starts = (areas.T.cumsum() - areas.T.ravel()).reshape(LEVELS, -1).T
        self.pixels = torch.empty(int(areas.sum()), dtype=torch.uint8, device=DEVICE)
        self.starts, self.heights, self.widths = map(tensor, (starts, *sizes.transpose(2, 0, 1)))
        first = 0
        for stack in filter(len, stacks):
            level = torch.as_tensor(stack, device=DEVICE)
            for n, start in enumerate(starts[first]):
                if n:
                    level = functional.avg_pool2d(level.float(), 2).round_().byte()
                self.pixels[start : start + level.numel()] = level.flatten()
            first += len(stack)

    def sample(
        self, images: Tensor, places: Tensor, steps: Tensor, reflect: Tensor | None = None
    ) -> Tensor:
        """Bilinear samples from 0 to 1, at `places` (crops, side, side) in the images' pixels.

        `steps` is how far apart each crop's samples are, which selects a level of the pyramid.
        Past its edge an image repeats its last pixel, or is reflected where `reflect` is set.
        """
        level = (steps / 0.75).log2().nan_to_num().clamp(0, LEVELS - 1).long()
        tables = (table[images, level] for table in (self.starts, self.heights, self.widths))
        reflect = torch.zeros_like(level, dtype=torch.bool) if reflect is None else reflect
        scaled = torch.view_as_real(places * torch.exp2(-level.float())[:, None, None])
        columns = (column[:, None] for column in (*tables, reflect))
        return _bilinear(self.pixels, scaled.flatten(1, 2), *columns).view(places.shape)

    def inside(self, images: Tensor, places: Tensor, inset: Tensor | float = 0) -> Tensor:
        """Whether each place is in its image, less the share `inset` of it at every edge."""
        x = places.real / self.widths[images, 0][:, None, None] - 0.5
        y = places.imag / self.heights[images, 0][:, None, None] - 0.5
        return x.abs().maximum(y.abs()) < 0.5 - inset


@torch.compile(dynamic=True)  # one loop in place of thirty passes, and several times as fast
def _bilinear(
    pixels: Tensor, places: Tensor, start: Tensor, height: Tensor, width: Tensor, reflect: Tensor
) -> Tensor:
    """`places` are (crops, count, 2). Each of the rest but `pixels` is (crops, 1)."""

    def split(along: Tensor, size: Tensor) -> tuple[Tensor, Tensor]:
        along, last = along - 0.5, size - 1.001
        along = torch.where(reflect, last - (last - along.abs()).abs(), along)
        along = along.nan_to_num().clamp(min=0).minimum(last)
        return along.long(), along - along.floor()

    (x, across), (y, down) = split(places[..., 0], width), split(places[..., 1], height)
    above = start + y * width + x
    top, bottom = (
        pixels[index].float().lerp(pixels[index + 1].float(), across)
        for index in (above, above + width)
    )
    return top.lerp(bottom, down) / 255
