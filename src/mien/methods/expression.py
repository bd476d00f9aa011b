"""The bundled expression network."""

import numpy as np
from numpy.typing import NDArray

from mien.media.picture import Pixels
from mien.networks import bundled

CLASSES = ("neutral", "happy", "sad", "surprise", "fear", "disgust", "angry")


def probabilities(crops: Pixels) -> NDArray[np.float64]:
    """A row in the order of CLASSES for each aligned crop of shape (48, 48)."""
    logits = bundled("expression")(crops).reshape(-1, len(CLASSES)).astype(np.float64)
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)
