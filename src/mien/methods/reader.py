"""What every method becomes once it is trained."""

from typing import Protocol

from mien.faces.finding import Sighting
from mien.media.picture import Picture, Pixels
from mien.methods.arrays import Floats


class Reader(Protocol):
    @staticmethod
    def crop(picture: Picture, sighting: Sighting) -> Pixels:
        """The grey face that the method looks at."""

    def __call__(self, crops: Pixels, measures: Floats) -> Floats:
        """A row of scores for each face, highest for its class."""
