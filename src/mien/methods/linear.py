"""A light classifier: the linear discriminant, with its covariance shrunk towards a sphere."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from mien.methods.arrays import Floats, Labels, class_means
from mien.methods.fisher import principal_components


@dataclass(frozen=True)
class Discriminant:
    weights: Annotated[Floats, "features", "classes"]
    biases: Annotated[Floats, "classes"]

    @classmethod
    def fit(cls, features: Floats, labels: Labels, shrinkages: list[float]) -> list[Self]:
        """One for each shrinkage, which is added to the variance of every feature.

        `features` are overwritten, to save memory.
        """
        means = class_means(features, labels)
        for row, label in zip(features, labels, strict=True):
            row -= means[label]
        axes, scatters = principal_components(features)
        priors, fitted = np.bincount(labels) / len(labels), []
        for shrinkage in shrinkages:
            # The inverse of the covariance, which outside the span of `axes` is 1 / shrinkage.
            along = 1 / (scatters / len(labels) + shrinkage) - 1 / shrinkage
            weights = axes @ (means @ axes * along).T + means.T / shrinkage
            fitted.append(cls(weights, np.log(priors) - (means.T * weights).sum(0) / 2))
        return fitted

    def __call__(self, features: Floats) -> Floats:
        return features @ self.weights + self.biases
