"""The resumable training loop, and the half-precision checkpoints that it leaves."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from training.datasets import RUNS
from training.muon import Muon

CHECKPOINTS = Path(__file__).parent / "checkpoints"
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
Batch = tuple[np.ndarray, ...]


def parse_options(description: str | None, steps: int, rate: float) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--steps", type=int, default=steps, help="0 exports the checkpoint as it is")
    add("--rate", type=float, default=rate, help="the peak learning rate")
    add("--run", default="main", help="a run of this name is resumed if it was interrupted")
    add("--warm", action="store_true", help="begin with the checkpoint's weights")
    add("--threads", type=int, default=1)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.manual_seed(0)
    return options


def train(
    name: str,
    network: nn.Module,
    draw: Callable[[np.random.Generator], Batch],
    losses: Callable[..., dict[str, Tensor]],
    options: argparse.Namespace,
) -> None:
    """Minimise the sum of `losses(network(images), *targets)` over batches from `draw`.

    Each step is seeded by its number, so a resumed run sees the batches that it would have seen.
    """
    checkpoint = CHECKPOINTS / f"{name}.npz"
    if options.warm or not options.steps:
        network.load_state_dict({k: torch.from_numpy(v) for k, v in np.load(checkpoint).items()})
    if options.steps:
        _descend(network, draw, losses, options, RUNS / f"{name}-{options.run}.pt")
        weights = {k: v.clamp(max=6e4).half() for k, v in network.state_dict().items()}
        np.savez_compressed(checkpoint, **{k: v.numpy() for k, v in weights.items()})
        network.load_state_dict(weights)
    network.eval()


def _descend(
    network: nn.Module,
    draw: Callable[[np.random.Generator], Batch],
    losses: Callable[..., dict[str, Tensor]],
    options: argparse.Namespace,
    saved: Path,
) -> None:
    kernels = [p for p in network.parameters() if p.ndim == 2]
    others = [p for p in network.parameters() if p.ndim != 2]
    optimisers = [
        Muon(kernels),
        torch.optim.AdamW(others, weight_decay=0.01, fused=True),
    ]
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    first = 0
    if saved.exists():
        first, *states = torch.load(saved, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    forward = torch.compile(network.train())
    recent, began = [], time.process_time()
    for step in range(first, options.steps):
        rng = np.random.default_rng([step, *options.run.encode()])
        torch.manual_seed(step)
        images, *targets = map(torch.from_numpy, draw(rng))
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            outputs = forward(images[:, None])
        terms = losses(outputs, *targets)
        torch.stack(list(terms.values())).sum().backward()
        rate = options.rate * min((step + 1) / 100, 1, 1.25 * (1 - step / options.steps))
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()

        recent.append([term.item() for term in terms.values()])
        if (step + 1) % 100 == 0 or step + 1 == options.steps:
            RUNS.mkdir(exist_ok=True)
            torch.save([step + 1, *(p.state_dict() for p in parts)], saved.with_suffix(".part"))
            saved.with_suffix(".part").replace(saved)
            means = (f"{k} {v:.4f}" for k, v in zip(terms, np.mean(recent, 0), strict=True))
            pace = 1000 * (time.process_time() - began) / len(recent)
            print(f"step {step + 1}", *means, f"{pace:.0f} ms a step", sep="  ", flush=True)
            recent, began = [], time.process_time()
