"""One-sided two-dimensional principal component analysis (Yang et al., 2004)."""

import numpy as np

from mien.methods.arrays import Floats


def principal_axes(matrices: Floats, count: int) -> Floats:
    """X: the top eigenvectors of S = (1/M) Σ (Aᵢ - Ā)ᵀ(Aᵢ - Ā), as columns.

    `matrices` has shape (M, height, width), and X (width, count).
    """
    rows = (matrices - matrices.mean(0)).reshape(-1, matrices.shape[2])
    scatter = (rows.T @ rows).astype(np.float64) / len(matrices)
    axes = np.linalg.eigh(scatter)[1][:, ::-1][:, :count]
    # An eigenvector's sign is arbitrary, and differs between machines.
    largest = axes[abs(axes).argmax(0), np.arange(axes.shape[1])]
    return (axes * np.sign(largest)).astype(matrices.dtype)


def project(matrices: Floats, axes: Floats) -> Floats:
    """Yᵢ = AᵢX, each as one row. The matrices may be flattened too."""
    return (matrices.reshape(-1, len(axes)) @ axes).reshape(len(matrices), -1)
