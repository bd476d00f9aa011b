"""Every face that the networks learn from, as one table on the device.

Each row has an aligned square in its image. Positions in the table are in that square's frame:
complex numbers, in sides from its centre, so that rows can be blended with one another.
"""

from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Self

import torch
from torch import Tensor

from training.atlas import Atlas
from training.device import DEVICE
from training.networks import OUTPUTS

NAN = float("nan")


class Source(IntEnum):
    FERPLUS, FAIRFACE, RAVDESS, SCENES, RENDERS, FALSE_ALARMS, BACKGROUNDS = range(7)


@dataclass
class Faces:
    """Parallel tensors with a row for each face, or for each place that is no face."""

    source: Tensor
    image: Tensor  # its number in the atlas
    centre: Tensor  # with `axis`, the aligned square in the image's pixels
    axis: Tensor
    box_centre: Tensor
    box_size: Tensor  # width + i * height
    weight: Tensor  # how often it is drawn, within its source
    points: Tensor  # (rows, 68)
    keypoints: Tensor  # (rows, 5), labelled by people; NaN where `points` are trusted
    angles: Tensor  # (rows, 2): yaw and pitch in degrees
    found: Tensor  # `points` and `angles` are near enough to crop the face by
    trusted: Tensor  # they are good enough to learn from, but for the eyelids
    lids_trusted: Tensor
    closure: Tensor  # (rows, 2): 0 for an open eye to 1 for a shut one; right, then left
    targets: Tensor  # (rows, OUTPUTS) for the expression network; NaN where unknown
    sitter: Tensor  # rows with one number show one person; -1 where that is unknown
    occluder: Tensor  # the image of the opacity of what hides it; -1 if there is none

    @classmethod
    def of(cls, source: Source, image: Tensor, **columns: Tensor) -> Self:
        """Rows with these columns. The others say that nothing is known."""

        def full(value: complex, *shape: int) -> Tensor:
            return torch.full((len(image), *shape), value, device=DEVICE)

        unknown = {
            "box_centre": full(0j),
            "box_size": full(1 + 1j),
            "weight": full(1.0),
            "points": full(0j, 68),
            "keypoints": full(complex(NAN, NAN), 5),
            "angles": full(0.0, 2),
            "found": full(False),
            "trusted": full(False),
            "lids_trusted": full(False),
            "closure": full(NAN, 2),
            "targets": full(NAN, OUTPUTS),
            "sitter": full(-1),
            "occluder": full(-1),
        }
        return cls(full(int(source)), image, **unknown | columns)

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*(torch.cat([getattr(part, f.name) for part in parts]) for f in fields(cls)))

    def __getitem__(self, rows: Tensor | slice) -> Self:
        return type(self)(*(getattr(self, f.name)[rows] for f in fields(self)))

    def __len__(self) -> int:
        return len(self.image)

    def weights(self, *sources: Source) -> Tensor:
        """The weights of these sources' rows, and 0 for the rest."""
        return self.weight * sum(self.source == source for source in sources)

    def frontal(self, degrees: float) -> Tensor:
        return self.trusted & (self.angles.abs() < degrees).all(1)

    def in_pixels(self, places: Tensor) -> Tensor:
        """Places (rows, side, side) of the aligned squares, in the images' pixels."""
        return self.centre[:, None, None] + self.axis[:, None, None] * places

    def sample(self, atlas: Atlas, places: Tensor, reflect: Tensor | None = None) -> Tensor:
        """Grey levels from 0 to 1 at `places` (rows, side, side) of the aligned squares."""
        pixels = self.in_pixels(places)
        steps = (pixels[:, -1, 0] - pixels[:, 0, 0]).abs() / (places.shape[1] - 1)
        return atlas.sample(self.image, pixels, steps, reflect)
