"""Train the landmark network, or with --screening its small copy.

From a square crop it tells whether a face is in the middle, and gives its box, yaw, pitch and
68 points. Each face is seen twice, as twins that differ by a nudge. The answers must differ by
just as much, which keeps them steady in video.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from training import blending, reference, shapes, sources, views
from training.atlas import Atlas, grid, placed
from training.device import Sampler, autocast, chance, mixture, normal, offsets, tensor, uniform
from training.faces import NAN, Faces, Source
from training.loop import option_parser, shaped, train
from training.networks import (
    ANGLES,
    BOX_CENTRE,
    GAIN,
    LOG_SIZE,
    MARGIN,
    POINTS,
    SIDE,
    Landmarks,
    Screening,
    complex_part,
)

WIDTHS = 16, -48, 48, -96, 96, 96, -160, 160, 64, 320
SCREENING_WIDTHS = 32, 48, -80, 80, 80, -128, 128, 64, 256
# Weights on the points' errors: the jaw, brows, nose, eyes and mouth.
IMPORTANCE = tensor([0.5] * 17 + [1.3] * 10 + [0.8] * 9 + [1.5] * 12 + [1.1] * 20)
SHARES = {
    Source.FERPLUS: 0.11,
    Source.FAIRFACE: 0.11,
    Source.SCENES: 0.35,
    Source.RENDERS: 0.06,
    Source.FALSE_ALARMS: 0.34,
    Source.BACKGROUNDS: 0.03,
}
ROUGH_SHARE = 0.45
UNKNOWN = complex(NAN, NAN)


@dataclass
class Targets:
    """Twins are rows 2i and 2i + 1. Positions are as the network gives them; NaN if unknown."""

    values: Tensor  # (count, 143), with 1 or 0 in the logit's place
    keypoints: Tensor
    reference_logit: Tensor
    # Where the twins' points would be if the labels were exact, and their crops' axes. An error in
    # a label is the same in both twins, so these serve even for faces whose points are not trusted.
    paired_points: Tensor
    axes: Tensor


class Views:
    def __init__(self, atlas: Atlas, faces: Faces, side: int = SIDE) -> None:
        self.side = side
        self.atlas, self.faces, self.occluders = atlas, faces, blending.Occluders(atlas, faces)
        weights = faces.weights
        self.any = mixture(*((share, weights(source)) for source, share in SHARES.items()))
        clear = faces.trusted & (faces.axis.abs() > 36)
        photos = Source.FERPLUS, Source.FAIRFACE, Source.SCENES
        self.clear = mixture(*((1, weights(source) * clear) for source in photos))
        self.backgrounds = Sampler(weights(Source.BACKGROUNDS))

    def draw(self, count: int) -> tuple[Tensor, Targets]:
        pairs = count // 2
        pastes = pairs // 20
        rows = torch.cat([self.clear(pastes), self.any(pairs - pastes)])
        faces = self.faces[rows.repeat_interleave(2)]
        centres, axes = self._squares(faces)
        places = placed(centres, axes, SIDE)
        crops, inside = self._crops(faces, places)
        part, paired = slice(2 * pastes), faces.found.clone()
        crops[part], _ = self.occluders.paste(crops[part], faces[part], places[part])
        paired[part] = False

        # Hair and shoulders without the face are no face.
        is_face, part = faces.source < Source.FALSE_ALARMS, slice(count - count // 32, count)
        crops[part], is_face[part] = self._blanked(crops[part], faces[part], places[part]), False
        masks = views.rectangles(pairs, 0.4) & chance(0.18, pairs, 1, 1)
        crops = views.occlude(crops, masks.repeat_interleave(2, 0))
        pixels = views.as_pixels(views.degrade(crops, 0.25, 1.2, repeat=2) * inside)

        def seen(places: Tensor) -> Tensor:
            return GAIN * (places - centres[:, None]) / axes[:, None]

        points = seen(faces.points)
        values = torch.cat(
            [
                is_face[:, None],
                torch.view_as_real(seen(faces.box_centre[:, None])).flatten(1),
                (torch.view_as_real(faces.box_size) * MARGIN / axes.abs()[:, None]).log(),
                torch.where(faces.trusted[:, None], faces.angles.deg2rad(), NAN),
                torch.view_as_real(torch.where(faces.trusted[:, None], points, UNKNOWN)).flatten(1),
            ],
            1,
        )
        with autocast():
            told = reference.network()(pixels).flatten(1)
        # Profiles and hidden faces have no points of their own, so they keep the reference's.
        guessed = ~faces.trusted & faces.found & (told[:, 0] > reference.FOUND)
        values = torch.where(guessed[:, None] & values.isnan(), told, values)
        values[:, 1:] = torch.where(is_face[:, None], values[:, 1:], NAN)
        keypoints = torch.where(is_face[:, None], seen(faces.keypoints), UNKNOWN)
        paired_points = torch.where((paired & is_face)[:, None], points, UNKNOWN)
        pixels = functional.interpolate(pixels, self.side, mode="bicubic")
        pixels = pixels.round().clamp(0, 255)
        return _mirrored(pixels, Targets(values, keypoints, told[:, 0], paired_points, axes))

    @staticmethod
    def _squares(faces: Faces) -> tuple[Tensor, Tensor]:
        """Each crop's centre and axis. A proposal is rough; a followed face is nearly in place."""
        pairs = len(faces) // 2
        rough = chance(ROUGH_SHARE, pairs)
        shift, zoom, turn = (
            torch.where(rough, *spreads) for spreads in ((0.075, 0.025), (0.16, 0.06), (0.35, 0.09))
        )
        change = torch.complex(zoom * normal(1, pairs), turn * normal(1, pairs))
        change = change.repeat_interleave(2) + offsets(0.025, len(faces))
        shift = (shift * offsets(1, pairs)).repeat_interleave(2) + offsets(0.012, len(faces))
        axes = reference.crop_axis(faces.box_size) * change.exp()
        return faces.box_centre + axes * shift, axes

    def _crops(self, faces: Faces, places: Tensor) -> tuple[Tensor, Tensor]:
        """The crops, and the masks of their pixels that are not past the image's edge."""
        pairs, is_portrait = len(faces) // 2, faces.source <= Source.FAIRFACE
        way = uniform(0, 1, pairs).repeat_interleave(2)
        # A portrait ends at the face's edge. Some are cut tighter still, and others made to go on.
        extended = is_portrait & (way < 0.4) | (faces.source == Source.RENDERS)
        inset = (is_portrait * (way - 0.8).clamp(min=0) * 0.75)[:, None, None]
        inside = self.atlas.inside(faces.image, faces.in_pixels(places), inset)
        kept = views.trimmed(pairs, 0.15, 0.27).repeat_interleave(2, 0) | is_portrait[:, None, None]
        return faces.sample(self.atlas, places, extended), kept & (inside | extended[:, None, None])

    def _blanked(self, crops: Tensor, faces: Faces, places: Tensor) -> Tensor:
        count = len(crops)
        patches = self.faces[self.backgrounds(count)].sample(
            self.atlas, grid(SIDE).expand_as(places)
        )
        patches = torch.where(chance(0.5, count, 1, 1), patches, uniform(0, 1, count, 1, 1))
        away = torch.view_as_real(places - faces.box_centre[:, None, None]).abs()
        halves = torch.view_as_real(faces.box_size) * uniform(0.42, 0.7, count, 1)
        return torch.where((away < halves[:, None, None]).all(3), patches, crops)


_MIRRORED_KEYPOINTS = tensor([1, 0, 2, 4, 3])


def _mirrored(pixels: Tensor, targets: Targets) -> tuple[Tensor, Targets]:
    """The batch with half of its pairs seen in a mirror."""
    flip = chance(0.5, len(targets.axes) // 2).repeat_interleave(2)

    def either(mirrored: Tensor, plain: Tensor) -> Tensor:
        return torch.where(flip.view(-1, *[1] * (plain.ndim - 1)), mirrored, plain)

    return either(pixels.flip(3), pixels), Targets(
        either(reference.mirrored(targets.values), targets.values),
        either(shapes.flipped(targets.keypoints)[:, _MIRRORED_KEYPOINTS], targets.keypoints),
        targets.reference_logit,
        either(shapes.flipped(targets.paired_points)[:, shapes.MIRROR], targets.paired_points),
        either(targets.axes.conj_physical(), targets.axes),
    )


def _length(errors: Tensor, weights: Tensor | float = 1) -> Tensor:
    """The mean length of complex errors."""
    return ((torch.view_as_real(errors).square().sum(-1) + 1e-5).sqrt() * weights).mean()


def _errors(found: Tensor, wanted: Tensor) -> Tensor:
    """Differences, counting the unknown as right."""
    return torch.where(wanted.isnan(), found.detach(), wanted) - found


def losses(outputs: Tensor, targets: Targets) -> dict[str, Tensor]:
    outputs = outputs.flatten(1)

    def errors(part: slice) -> Tensor:
        return _errors(complex_part(outputs, part), complex_part(targets.values, part))

    logit, is_face, points = outputs[:, 0], targets.values[:, 0], complex_part(outputs, POINTS)
    # The reference sets the logit's scale, wherever it is right.
    scale = torch.where(
        is_face > 0, targets.reference_logit.clamp(min=2), targets.reference_logit.clamp(max=-2)
    )
    drift = _errors(points, targets.paired_points) * targets.axes[:, None] / MARGIN
    drift = drift[::2] - drift[1::2]
    both = ~(targets.paired_points[::2] + targets.paired_points[1::2]).isnan()
    return {
        "face": 2 * functional.binary_cross_entropy_with_logits(logit, is_face),
        "scale": 0.2 * functional.smooth_l1_loss(logit, scale),
        "box": 0.4 * _length(errors(BOX_CENTRE)) + 1.5 * _length(errors(LOG_SIZE)),
        "angles": _length(errors(ANGLES)),
        "points": 4 * _length(errors(POINTS), IMPORTANCE),
        "keypoints": 2 * _length(_errors(shapes.keypoints(points), targets.keypoints)),
        "jitter": 3 * _length(drift, IMPORTANCE * both),
    }


def main() -> None:
    parser = option_parser(__doc__, WIDTHS, steps=30_000, batch=128)
    parser.add_argument("--screening", action="store_true", help="train the screening network")
    options, name, kind = parser.parse_args(), "landmarks", Landmarks
    if options.screening:
        name, kind, options.usual_widths = "screening", Screening, [SCREENING_WIDTHS]
    drawn, networks = Views(*sources.load(options.limit), kind.side), shaped(name, kind, options)
    train(networks, lambda: drawn.draw(options.batch), losses, options)


if __name__ == "__main__":
    main()
