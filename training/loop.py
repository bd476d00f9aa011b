"""The resumable training loop, and the half-precision checkpoints that it leaves."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from training.datasets import RUNS
from training.device import DEVICE, autocast
from training.muon import Muon
from training.networks import CHECKPOINTS, Network, read_checkpoint

Targets = TypeVar("Targets")
Terms = dict[str, Tensor]  # the named parts of a loss
STEPS_A_TURN = 10  # between looks at the clock
REPORT_SECONDS = 30


def option_parser(
    description: str | None,
    widths: Sequence[int],
    steps: int,
    batch: int,
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--steps", type=int, default=steps)
    add("--seconds", type=float, default=np.inf, help="fit the run into this time, if it is longer")
    add("--batch", type=int, default=batch)
    add("--rate", type=float, default=4e-3, help="the peak learning rate")
    add("--head-gain", type=float, default=1, help="the heads' and biases' rate over that")
    add("--run", default="main", help="a run of this name is resumed if it was interrupted")
    add("--warm", type=Path, nargs="?", const=CHECKPOINTS, help="begin with these checkpoints")
    add("--output", type=Path, help="the folder for the checkpoints; by default the run's own")
    add("--limit", type=int, help="for a quick trial, read only this many images of each set")
    explained = "the layers' channels; repeat it to compare shapes on the same batches"
    add("--widths", type=int, nargs="+", action="append", help=explained)
    parser.set_defaults(usual_widths=[widths])
    return parser


def shaped(name: str, kind: type[Network], options: argparse.Namespace) -> dict[str, nn.Module]:
    """A network of each shape that was asked for. The second is NAME-1, and so on."""
    shapes = enumerate(options.widths or options.usual_widths)
    return {f"{name}-{number}" if number else name: kind(widths) for number, widths in shapes}


def train(
    networks: dict[str, nn.Module],
    draw: Callable[[], tuple[Tensor, Targets]],
    losses: Callable[[Tensor, Targets], Terms],
    options: argparse.Namespace,
) -> None:
    """Minimise the sum of `losses(outputs, targets)`, and write a checkpoint for each network.

    `draw` gives a batch: the networks' input, and the targets.
    """

    def all_losses() -> Terms:
        (pixels, targets), terms = draw(), {}
        for number, network in enumerate(networks.values()):
            with autocast():
                outputs = network(pixels)
            terms |= {f"{name}{number or ''}": v for name, v in losses(outputs, targets).items()}
        return terms

    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    torch.set_flush_denormal(True)
    for name, network in networks.items():
        if options.warm and (options.warm / f"{name}.npz").exists():
            network.load_state_dict(read_checkpoint(options.warm / f"{name}.npz"))
    folder = RUNS / options.run
    folder.mkdir(parents=True, exist_ok=True)
    whole = nn.ModuleDict(networks).to(DEVICE).train()
    _descend(whole, all_losses, options, folder / f"{next(iter(networks))}.pt")
    for name, network in networks.items():
        weights = {k: v.clamp(max=6e4).half().cpu() for k, v in network.state_dict().items()}
        (options.output or folder).mkdir(parents=True, exist_ok=True)
        np.savez_compressed((options.output or folder) / f"{name}.npz", **weights)


def _descend(
    network: nn.Module, losses: Callable[[], Terms], options: argparse.Namespace, saved: Path
) -> None:
    named = dict(network.named_parameters())
    kernels = [p for name, p in named.items() if name.endswith("kernel")]
    others = [p for name, p in named.items() if not name.endswith("kernel")]
    optimisers = [Muon(kernels), torch.optim.AdamW(others, weight_decay=0.01, fused=True)]
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    steps, seconds = 0, 0.0
    if saved.exists():
        steps, seconds, *states = torch.load(saved, DEVICE, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    torch.manual_seed(steps)  # so that a resumed run does not see its first batches again
    means: dict[str, Tensor] = {}

    def step() -> None:
        network.zero_grad()
        terms = losses()
        sum(terms.values()).backward()
        for optimiser in optimisers:
            optimiser.step()
        for name, term in terms.items():
            means.setdefault(name, term.detach().clone()).lerp_(term.detach(), 0.02)

    began, reported = time.monotonic() - seconds, seconds
    while (done := max(steps / options.steps, seconds / options.seconds)) < 1:
        rate = options.rate * min((steps + STEPS_A_TURN) / 200, 1, 1.25 * (1 - done))
        for optimiser, gain in zip(optimisers, (1, options.head_gain), strict=True):
            optimiser.param_groups[0]["lr"] = gain * rate
        for _ in range(min(STEPS_A_TURN, options.steps - steps)):
            step()
            steps += 1
        values = dict(zip(means, torch.stack([*means.values()]).tolist(), strict=True))
        if not np.isfinite([*values.values()]).all():
            raise SystemExit(f"The loss is not finite at step {steps}: {values}. Lower --rate.")
        seconds = time.monotonic() - began
        if seconds > min(reported + REPORT_SECONDS, options.seconds) or steps == options.steps:
            reported, part = seconds, saved.with_suffix(".part")
            torch.save([steps, seconds, *(p.state_dict() for p in parts)], part)
            part.replace(saved)
            terms = (f"{name} {value:.4f}" for name, value in values.items())
            print(f"{saved.stem}: step {steps}, {seconds:.0f} s", *terms, sep="  ", flush=True)
