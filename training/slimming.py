"""Start a slim network from a wide one of the same depth, so that it has less to learn from it.

Each layer keeps the channels from which the rest are best predicted, and its kernel is fitted by
least squares to what the wide layer gives for them (after He, Zhang and Sun, 2017).
"""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from scipy.linalg import qr
from torch import Tensor, nn
from torch.nn import functional

from mien.networks import Network
from training.export import quantised
from training.layers import Conv, Head
from training.loop import Batch, restore

SAMPLE = 4096  # views


def _rows(maps: Tensor) -> Tensor:
    """A row for each place in each picture."""
    return maps.movedim(1, -1).flatten(0, -2)


def _fitted(inputs: Iterable[Tensor], wanted: Iterable[Tensor]) -> tuple[Tensor, Tensor]:
    """The weights and bias that give the rows `wanted` from the rows `inputs`, part by part."""
    products = crossed = torch.zeros((), dtype=torch.float64)
    for x, y in zip(inputs, wanted, strict=True):
        x = functional.pad(x, (0, 1), value=1)
        products, crossed = products + (x.T @ x).double(), crossed + (x.T @ y).double()
    ridge = 2e-3 * products.diag().median() * torch.eye(len(products))
    solution = torch.linalg.solve(products + ridge, crossed).float().T
    return solution[:, :-1], solution[:, -1]


def _best_channels(maps: Tensor, count: int) -> list[int]:
    sample = _rows(maps)
    sample = sample[torch.randperm(len(sample))[:20_000]]
    return qr((sample - sample.mean(0)).numpy(), mode="r", pivoting=True)[1][:count].tolist()


def _fit_conv(slim: Conv, inputs: Tensor, wanted: Tensor, length: Tensor) -> None:
    size = slim.shape[1]

    def patches(x: Tensor) -> Tensor:
        columns = functional.unfold(x, size, padding=slim.padding, stride=slim.stride)
        return _rows(columns.unflatten(1, (-1, size * size)).transpose(1, 2).flatten(1, 2))

    kernel, bias = _fitted(map(patches, inputs.split(64)), map(_rows, wanted.split(64)))
    # A kernel's length sets its rate of learning, and normalisation undoes any change to it.
    scale = length / kernel.norm(dim=1)
    found = torch.cat([patches(x) @ kernel.T for x in inputs.split(64)[::4]])
    slim.kernel.copy_(kernel * scale[:, None])
    slim.norm.running_mean.copy_(found.mean(0) * scale)
    slim.norm.running_var.copy_(found.var(0) * scale**2)
    slim.norm.weight.copy_(found.std(0))
    slim.norm.bias.copy_(found.mean(0) + bias)


@torch.no_grad()
def _inherit(slim: nn.Module, wide: nn.Module, views: Tensor) -> None:
    """Each layer of `slim` is fitted as the views reach it."""
    pairs, seen = dict(zip(slim.modules(), wide.modules(), strict=True)), {}

    def fit(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        other = pairs[layer]
        if isinstance(layer, Head):
            weights, bias = _fitted([_rows(inputs[0])], [_rows(other(seen[other]))])
            layer.weight.copy_(weights[..., None, None])
            layer.bias.copy_(bias)
        else:
            sums = other.summed(seen.pop(other))
            kept = _best_channels(sums.relu(), layer.shape[0])
            _fit_conv(layer, inputs[0], sums[:, kept], other.kernel.norm(dim=1).median())

    for network, hook in (wide, lambda layer, inputs: seen.update({layer: inputs[0]})), (slim, fit):
        layers = [layer for layer in network.modules() if isinstance(layer, Conv | Head)]
        handles = [layer.register_forward_pre_hook(hook) for layer in layers]
        network.eval()(views)
        for handle in handles:
            handle.remove()


def tutor(
    name: str,
    slim: nn.Module,
    wide: nn.Module,
    draw: Callable[[np.random.Generator], Batch],
    outputs: tuple[str, ...] = ("values",),
) -> Network:
    """Start `slim` from the checkpoint of `wide`, and give that in int8, which is the quicker."""
    rng, views = np.random.default_rng(0), list[np.ndarray]()
    while len(views) < SAMPLE:
        views.extend(draw(rng)[0])
    _inherit(slim, restore(f"{name}-wide", wide), torch.from_numpy(np.array(views))[:, None])
    return Network(quantised(wide, draw, outputs))
