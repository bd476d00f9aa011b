"""The Muon optimiser (Jordan et al., 2024): momentum whose singular values are all set to one.

PyTorch's own computes in bfloat16, which is fifty times slower on a CPU that lacks it.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM, DECAY = 0.95, 0.1


def orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    # Without the ridge, a layer's dead units make so many zeros that this can fail to converge.
    squares, vectors = torch.linalg.eigh(matrix @ matrix.T + 1e-5 * torch.eye(len(matrix)))
    return (vectors * squares.clamp(min=1e-5).rsqrt()) @ vectors.T @ matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, kernels: Iterable[Tensor]) -> None:
        super().__init__(kernels, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:
        rate = self.param_groups[0]["lr"]
        for kernel in self.param_groups[0]["params"]:
            velocity = self.state[kernel].setdefault("velocity", torch.zeros_like(kernel))
            velocity.lerp_(kernel.grad, 1 - MOMENTUM)
            update = orthogonalised(kernel.grad.lerp(velocity, MOMENTUM))
            # Scaled to the size of AdamW's steps, so that the two share one learning rate.
            size = 0.2 * max(kernel.shape) ** 0.5
            kernel.mul_(1 - rate * DECAY).sub_(update, alpha=rate * size)
