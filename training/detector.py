"""Train the detector on the scenes.

It proposes faces of 12 to 128 pixels; the landmark network judges each proposal.
For each cell of 8 x 8 pixels it gives a logit, the offset from the cell to the face's centre in
units of the face's size, the logarithms of the width and height in units of 32 pixels, and the
cosine and sine of the face's roll, which may be any angle.
"""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training import shapes, sources, views
from training.atlas import Atlas, grid, placed
from training.datasets import prepared
from training.device import Sampler, chance, normal, offsets, tensor, uniform
from training.labels import level_arrow
from training.loop import option_parser, shaped, train
from training.networks import Detector

WIDTHS = 32, -48, 48, -96, 96, 96
SIDE, STRIDE = 128, 8
SMALLEST, LARGEST = 12, 128
# So small a network has little to spare for faces that are not upright, so it learns larger ones.
ROLLED_SHARE, SMALLEST_ROLLED = 0.12, 22
MOST_FACES = 64  # in one view
CELLS = SIDE * grid(SIDE // STRIDE).flatten()


class Views:
    """Squares cut from the training scenes, most of them around a face."""

    def __init__(self, limit: int | None = None) -> None:
        every, chosen, photos = sources.read_scene_photos(limit)
        scenes, self.atlas = [every[i] for i in chosen], Atlas(photos)
        self.most = max(MOST_FACES, *(len(scene.sure) for scene in scenes))

        def padded(rows: list[np.ndarray], filler: float) -> Tensor:
            return tensor([np.r_[row, np.full(self.most - len(row), filler)] for row in rows])

        # Each table has a row for each scene, filled up with faces that are far out of sight.
        self.centres = padded([scene.centres for scene in scenes], 1e6)
        self.sizes = padded([scene.sizes for scene in scenes], 1)
        self.sure = padded([scene.sure for scene in scenes], False)
        # A face without keypoints is taken as upright.
        rolls = [np.nan_to_num(np.angle(level_arrow(scene.keypoints.T))) for scene in scenes]
        self.rolls = padded(rolls, 0)

        exhaustive, counts = tensor([scene.exhaustive for scene in scenes]), self.sure.sum(1)
        # A crowd brings many faces to each view, and WIDER's faces are the hard ones.
        weights = (1 + exhaustive) / counts.clamp(min=1) ** 0.5
        self.faces = Sampler((weights[:, None] * self.sure).flatten())
        self.backgrounds = Sampler(exhaustive * (1.0 + (counts == 0)))
        alarms = np.load(*prepared("non-faces.npz"))["false_alarms"]
        alarms = alarms[np.isin(alarms[:, 0], chosen)]
        alarms[:, 0] = np.searchsorted(chosen, alarms[:, 0])
        self.alarms = tensor(alarms)
        self.any_alarm = Sampler(self.alarms[:, 5] * exhaustive[self.alarms[:, 0].long()])

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        """The network's input, and the targets that `cell_targets` describes."""
        rolled, few = chance(ROLLED_SHARE, count), count // 7
        parts = self._on_alarms(few), self._anywhere(few), self._on_faces(rolled[2 * few :])
        scenes, centres, scales = (torch.cat(part) for part in zip(*parts, strict=True))
        turns = normal(1, count) * torch.where(chance(0.2, count), 0.45, 0.1)
        turns = turns + rolled * uniform(1, 4, count).floor() * math.pi / 2
        steps = torch.polar(scales, turns)
        places = placed(centres, SIDE * steps, SIDE)
        images = views.degrade(self.atlas.sample(scenes, places, scales), 0.2, 0.8)
        images = images * self.atlas.inside(scenes, places)

        centres = (self.centres[scenes] - centres[:, None]) / steps[:, None]
        sizes, swap = self.sizes[scenes] / scales[:, None], turns.sin().square()[:, None]
        sizes = torch.complex(sizes.real.lerp(sizes.imag, swap), sizes.imag.lerp(sizes.real, swap))
        rolls, flip = self.rolls[scenes] - turns[:, None], chance(0.5, count, 1)
        images = torch.where(flip[..., None], images.flip(2), images)
        centres, rolls = torch.where(flip, shapes.flipped(centres), centres), rolls * (1 - 2 * flip)
        sure = self.sure[scenes] & ((rolls.cos() > 0.6) | (sizes.abs() > 1.2 * SMALLEST_ROLLED))
        nearest = (_longer(centres) - 0.3 * sizes.abs()).topk(MOST_FACES, largest=False).indices
        faces = (table.gather(1, nearest) for table in (centres, sizes, rolls, sure))
        return views.as_pixels(images), cell_targets(*faces)

    # Each of these gives scenes, the views' centres, and the scenes' pixels to one of a view's.

    def _on_alarms(self, count: int) -> tuple[Tensor, Tensor, Tensor]:
        scenes, x, y, _, size, _ = self.alarms[self.any_alarm(count)].T
        scales = (size / (14 * 4 ** uniform(0, 1, count))).clamp(min=0.5)
        return scenes.long(), torch.complex(x, y) + offsets(20, count) * scales, scales

    def _anywhere(self, count: int) -> tuple[Tensor, Tensor, Tensor]:
        scenes, (x, y) = self.backgrounds(count), uniform(0.15, 0.85, 2, count)
        centres = torch.complex(x * self.atlas.widths[scenes, 0], y * self.atlas.heights[scenes, 0])
        return scenes, centres, uniform(-0.7, 2.2, count).exp2()

    def _on_faces(self, rolled: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        count = len(rolled)
        faces, share = self.faces(count), uniform(0, 1, count)
        # Outsize faces teach it that an eye or a mouth is not a face.
        shown = torch.where(chance(0.05, count), 130 + 190 * share, 14 * 8.5 ** (share**1.4))
        shown = torch.where(rolled, SMALLEST_ROLLED * (LARGEST / SMALLEST_ROLLED) ** share, shown)
        scales = (self.sizes.flatten()[faces].imag / shown).maximum(uniform(0.4, 0.7, count))
        offset = torch.complex(*uniform(-0.4, 0.4, 2, count)) * SIDE * scales
        return faces // self.most, self.centres.flatten()[faces] + offset, scales


def _longer(arrows: Tensor) -> Tensor:
    return arrows.real.abs().maximum(arrows.imag.abs())


def cell_targets(centres: Tensor, sizes: Tensor, rolls: Tensor, sure: Tensor) -> Tensor:
    """For each cell: its weights as face, as background and as box, then the face's six values.

    The arguments are (views, faces), in pixels from a view's centre. It gives (views, 9, cells).
    """
    longest, mean = _longer(sizes), (sizes.real * sizes.imag + 1e-3).sqrt()
    wanted = sure & (_longer(centres) < SIDE / 2) & (longest >= SMALLEST) & (longest <= LARGEST)
    reach = _longer(centres[..., None] - CELLS) / (0.33 * mean).clamp(min=8)[..., None]
    reach, owner = reach.min(1)
    offset, size = centres.gather(1, owner) - CELLS, sizes.gather(1, owner) + (1e-3 + 1e-3j)
    mean, roll = mean.gather(1, owner), rolls.gather(1, owner)
    owned = (reach < 1) & wanted.gather(1, owner)
    core = owned & (_longer(offset) <= (0.14 * mean).clamp(min=4.5))

    def per_owner(cells: Tensor) -> Tensor:
        totals = torch.zeros_like(rolls).scatter_add_(1, owner, cells.float())
        return totals.gather(1, owner).clamp(min=1)

    weights = core / per_owner(core).sqrt(), (reach >= 1).float(), owned / per_owner(owned)
    box = offset.real / mean, offset.imag / mean, (size.real / 32).log(), (size.imag / 32).log()
    return torch.stack([*weights, *(owned * v for v in (*box, roll.cos(), roll.sin()))], 1)


def losses(outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
    outputs = outputs.flatten(2)
    logit, (face, background, boxed) = outputs[:, 0], targets[:, :3].unbind(1)
    p = logit.sigmoid()
    # Focal loss (Lin et al., 2017).
    missed = face * (1 - p) ** 1.5 * functional.softplus(-logit)
    false = background * p**1.5 * functional.softplus(logit)
    errors, weights = outputs[:, 1:] - targets[:, 3:], boxed[:, None] / boxed.sum()
    return {
        "missed": missed.sum() / face.sum(),
        "false": false.sum() / face.sum(),
        "box": (weights * errors[:, :4].abs()).sum(),
        "roll": 0.6 * (weights * errors[:, 4:].square()).sum(),
    }


def main() -> None:
    options = option_parser(__doc__, WIDTHS, steps=56_000, batch=48).parse_args()
    drawn, networks = Views(options.limit), shaped("detector", Detector, options)
    train(networks, lambda: drawn.draw(options.batch), losses, options)


if __name__ == "__main__":
    main()
