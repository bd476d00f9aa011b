"""The Muon optimiser (Jordan et al., 2024): momentum whose singular values are all set to one.

PyTorch's own computes in bfloat16, which is fifty times slower on a CPU that lacks it.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

from training.device import HAS_BFLOAT16

MOMENTUM, DECAY = 0.95, 0.05


def orthogonalised(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz iterations, with the paper's coefficients."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x = (matrix / (matrix.norm() + 1e-12)).to(torch.bfloat16 if HAS_BFLOAT16 else torch.float32)
    for _ in range(5):
        gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    """For kernels that are held as matrices. The training loop sets its learning rate."""

    def __init__(self, kernels: Iterable[Tensor]) -> None:
        super().__init__(kernels, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:
        rate = self.param_groups[0]["lr"]
        kept = 1 - rate * DECAY
        for kernel in self.param_groups[0]["params"]:
            if not self.state[kernel]:
                self.state[kernel]["velocity"] = torch.zeros_like(kernel)
            velocity = self.state[kernel]["velocity"].lerp_(kernel.grad, 1 - MOMENTUM)
            update = orthogonalised(kernel.grad.lerp(velocity, MOMENTUM))
            # Scaled to the size of AdamW's steps, so that the two share one learning rate.
            kernel.mul_(kept).add_(update, alpha=-0.2 * rate * max(kernel.shape) ** 0.5)
