"""The bundled expression network."""

from dataclasses import dataclass

from mien.faces.finding import Sighting
from mien.media.picture import Picture, Pixels
from mien.methods.arrays import Floats
from mien.networks import Network

CLASSES = ("neutral", "happy", "sad", "surprise", "fear", "disgust", "angry")


@dataclass(frozen=True)
class ExpressionNetwork:
    expression: Network

    @staticmethod
    def crop(picture: Picture, sighting: Sighting) -> Pixels:
        return sighting.aligned

    def __call__(self, crops: Pixels, measures: Floats) -> Floats:
        return self.expression(crops, "logits").reshape(-1, len(CLASSES))
