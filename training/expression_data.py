"""The expression network's batches, and the loss on their labels."""

import torch
from torch import Tensor
from torch.nn import functional

from training import blending, turning, views
from training.atlas import Atlas, placed
from training.device import Sampler, chance, mixture, normal, offsets, tensor, uniform
from training.faces import NAN, Faces, Source
from training.networks import (
    COVERED,
    EYES_COVERED,
    GAZE,
    MOUTH_COVERED,
    OUTPUTS,
    POSED,
    SIDE,
    UNITS,
    VOTED,
    unit,
)


def _outputs(*columns: int) -> Tensor:
    return tensor([column in columns for column in range(OUTPUTS)])


_GAZE = _outputs(GAZE.start, GAZE.start + 1)
_EYES = _GAZE | _outputs(*map(unit, (5, 6, 7, 43)))
_UPPER = _EYES | _outputs(*map(unit, (1, 2, 4)), EYES_COVERED)
_MOUTH = _outputs(*range(unit(10), unit(43)))
_LOWER = _MOUTH | _outputs(MOUTH_COVERED)
_CLASSES = _outputs(*range(POSED.stop))
_COVERED = _outputs(MOUTH_COVERED, EYES_COVERED)


def aligned_crops(atlas: Atlas, faces: Faces, places: Tensor) -> tuple[Tensor, Tensor]:
    """The crops, and the masks of their pixels that are not past the image's edge.

    A photo goes on past the face, where a portrait ends; so a portrait's border is varied.
    """
    way, is_portrait = uniform(0, 1, len(faces)), faces.source <= Source.FAIRFACE
    inset = (is_portrait * (way - 0.75).clamp(min=0) * 0.6)[:, None, None]
    inside = atlas.inside(faces.image, faces.in_pixels(places), inset)
    return faces.sample(atlas, places, way < 0.25), inside | (way < 0.5)[:, None, None]


def jittered_places(count: int) -> Tensor:
    """The aligned square as the landmarks might misplace it, and stretched a little."""
    spread = 1 + chance(0.2, count)
    places = placed(spread * offsets(0.018, count), (spread * offsets(0.045, count)).exp(), SIDE)
    return places + normal(0.04, count, 1, 1) * places.conj_physical()


def turn_some(places: Tensor, faces: Faces, chosen: Tensor) -> Tensor:
    """Turn faces further the way that they already face, since the far side is out of sight."""
    count, yaw = len(faces), faces.angles[:, 0]
    more = uniform(0, 1, count) * (turning.MOST - yaw.abs()).clamp(min=5)
    more = more.copysign(yaw + normal(5, count))
    return turning.turned(places, more * chosen, normal(8, count).clamp(-16, 16) * chosen)


class Views:
    def __init__(self, atlas: Atlas, faces: Faces) -> None:
        self.atlas, self.faces, self.occluders = atlas, faces, blending.Occluders(atlas, faces)
        classes = faces.targets[:, VOTED].nan_to_num()

        def balanced(source: Source, sureness: float, power: float) -> Tensor:
            """Rare classes are drawn more often."""
            weights = faces.weights(source)
            return weights * (classes**sureness @ classes[weights > 0].mean(0) ** -power)

        fer, fairface = balanced(Source.FERPLUS, 1, 0.55), balanced(Source.FAIRFACE, 2, 0.7)
        scenes = faces.weights(Source.SCENES) * (faces.found & (faces.axis.abs() > 32))
        renders = faces.weights(Source.RENDERS)
        hidden = (faces.targets[:, COVERED] == 1).any(1)
        photos = faces.weights(Source.FERPLUS, Source.FAIRFACE) > 0
        self.any = mixture(
            (0.43, fer),
            (0.37, renders),
            (0.13, fairface),
            (0.04, scenes),
            (0.01, scenes * hidden),
            (0.01, photos * hidden),
            (0.01, photos * (faces.targets[:, unit(43)] > 0.7)),
        )
        self.acted = Sampler(faces.weights(Source.RAVDESS))
        self.bare = mixture(
            (0.4, fer * faces.trusted * ~hidden),
            (0.4, fairface * faces.trusted * ~hidden),
            (0.2, scenes * faces.trusted * ~hidden),
        )
        # Frontal faces that clearly show one class. The rare classes have few, but many pairs.
        clear = faces.frontal(18) & (classes.amax(1) > 0.45) & ~hidden
        self.kinds = classes.argmax(1)
        self.clear = Sampler(clear * balanced(Source.FERPLUS, 1, 0.85))
        self.of_kind = [
            mixture(
                *(
                    (share, w * clear * (self.kinds == kind))
                    for share, w in ((3, fer), (1, renders))
                )
            )
            for kind in range(7)
        ]
        self.resting = Sampler(fairface * clear * (classes[:, 0] > 0.7))

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        """The network's input and their targets, which are NaN where unknown."""
        morphs, grafts, pastes, acted = count // 10, count // 20, count // 20, count // 14
        rows = torch.cat(
            [
                self.clear(morphs + grafts),
                self.bare(pastes),
                self.any(count - morphs - grafts - pastes - acted),
                self.acted(acted),
            ]
        )
        faces = self.faces[rows]
        turned = chance(0.25, count) & (faces.source != Source.RENDERS)
        places = turn_some(jittered_places(count), faces, turned)
        crops, inside = aligned_crops(self.atlas, faces, places)
        targets = torch.where(turned[:, None] & _GAZE, NAN, faces.targets)

        part = slice(count - acted, count)
        crops[part], inside[part] = self._completed(crops[part], faces[part], places[part]), True
        part = slice(morphs)
        crops[part], targets[part] = self._morphed(rows[part], places[part])
        part = slice(morphs, morphs + grafts)
        donors = self.faces[self._alike(rows[part])]
        crops[part] = blending.graft_lower_half(self.atlas, crops[part], donors, places[part])
        mean = torch.where(_UPPER, targets[part], (targets[part] + donors.targets) / 2)
        targets[part] = torch.where(_LOWER, donors.targets, mean)
        part = slice(morphs + grafts, morphs + grafts + pastes)
        crops[part], covered = self.occluders.paste(crops[part], faces[part], places[part])
        lost = (covered[:, :1] > 0) & (_MOUTH | _CLASSES) | (covered[:, 1:] > 0) & _EYES
        targets[part] = torch.where(lost, NAN, targets[part])
        targets[part, COVERED] = covered

        # A patch may or may not hide the mouth or the eyes.
        patched = chance(0.12, count, 1)
        crops = views.occlude(crops, views.rectangles(count, 0.42) & patched[..., None])
        targets = torch.where(patched & _COVERED, NAN, targets)
        # FER+ is soft already, and sharpness must not tell the sources apart.
        softened = torch.where(faces.axis.abs() > 56, 0.5, 0.2)[:, None, None]
        crops = views.degrade(crops, softened, 1.3) * (inside & views.trimmed(count, 0.06, 0.2))
        flip = chance(0.5, count)
        targets[:, GAZE.start] *= 1 - 2 * flip
        return views.as_pixels(torch.where(flip[:, None, None], crops.flip(2), crops)), targets

    def _completed(self, crops: Tensor, faces: Faces, places: Tensor) -> Tensor:
        """RAVDESS's frames end above the chin, which must not tell them apart, so they get one."""
        rest = self.faces[self.resting(len(faces))].sample(self.atlas, places)
        heights = self.atlas.heights[faces.image, 0][:, None, None]
        below = blending.ramp(faces.in_pixels(places).imag / heights - 0.98, 0.05)
        cheeks = ((places.abs() < 0.4) & (places.imag > 0)) * (1 - below)
        return crops.lerp(blending.relit(rest, crops, cheeks), below)

    def _alike(self, rows: Tensor) -> Tensor:
        """For each row, another of its class."""
        choices = torch.stack([sampler(len(rows)) for sampler in self.of_kind], 1)
        return choices.gather(1, self.kinds[rows, None])[:, 0]

    def _morphed(self, rows: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """Faces joined with others of their class, or weakened by resting ones."""
        count = len(rows)
        weakened, shares = chance(0.55, count), uniform(0.2, 0.5, count)
        faces = self.faces[rows]
        others = self.faces[torch.where(weakened, self.resting(count), self._alike(rows))]
        crops = blending.morph(self.atlas, faces, others, places, shares)
        # A weak pose is still meant as its class.
        shares = torch.where(weakened[:, None] & _CLASSES, shares[:, None] ** 2, shares[:, None])
        return crops, torch.where(_GAZE, NAN, faces.targets.lerp(others.targets, shares))


def answers(outputs: Tensor) -> Tensor:
    """Outputs in the form of targets."""
    parts = [outputs[:, part].softmax(1) for part in (VOTED, POSED)]
    rest = outputs[:, UNITS].sigmoid(), outputs[:, GAZE], outputs[:, COVERED].sigmoid()
    return torch.cat([*parts, *rest], 1)


def losses(outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
    known, wanted = ~targets.isnan(), targets.nan_to_num()
    binary = functional.binary_cross_entropy_with_logits(outputs, wanted, reduction="none") * known
    gaze = functional.smooth_l1_loss(outputs[:, GAZE], wanted[:, GAZE], reduction="none", beta=0.2)
    return {
        "voted": functional.cross_entropy(outputs[:, VOTED], wanted[:, VOTED]),
        "posed": 0.7 * functional.cross_entropy(outputs[:, POSED], wanted[:, POSED]),
        "units": 8 * binary[:, UNITS].mean(),
        "gaze": 2 * (gaze * known[:, GAZE]).mean(),
        "covered": 2 * binary[:, COVERED].mean(),
    }
