"""Train the appearance network, which tells people apart within one recording.

It turns an aligned 64 x 64 crop into 64 numbers that are compared by their cosine. It learns to
pair two renders of one sitter, or two much changed views of one photo, among all of a batch.
"""

import torch
from torch import Tensor
from torch.nn import functional

from training import blending, sources, views
from training.atlas import Atlas
from training.device import DEVICE, Sampler, chance, mixture, uniform
from training.expression_data import aligned_crops, jittered_places, turn_some
from training.faces import Faces, Source
from training.loop import option_parser, shaped, train
from training.networks import COVERED, Appearance

WIDTHS = 16, -32, -48, -64, 64, 48, 128
TEMPERATURE = 0.08


class Views:
    def __init__(self, atlas: Atlas, faces: Faces) -> None:
        self.atlas, self.faces = atlas, faces
        bare = faces.trusted & ~(faces.targets[:, COVERED] == 1).any(1)
        usable = bare & (faces.axis.abs() > 36) & (faces.weight > 0)
        fairface, fer, scenes = (
            usable & (faces.source == source)
            for source in (Source.FAIRFACE, Source.FERPLUS, Source.SCENES)
        )
        self.photos = mixture((0.7, fairface), (0.15, fer), (0.15, scenes))
        self.donors = mixture((0.6, fer * faces.frontal(15)), (0.4, fairface * faces.frontal(15)))
        # The renders in the order of their sitters, so that a sitter's are a range of rows.
        renders = (bare & (faces.sitter >= 0) & (faces.occluder < 0)).nonzero()[:, 0]
        self.renders = renders[faces.sitter[renders].argsort()]
        self.counts = faces.sitter[renders].bincount()
        self.starts = self.counts.cumsum(0) - self.counts
        # RAVDESS's actors are few, but the only real people who are seen in many expressions.
        real = torch.arange(len(self.counts), device=DEVICE) >= sources.FIRST_ACTOR
        self.sitters = Sampler((self.counts > 1) * (1 + 9.0 * real))
        self.backgrounds = Sampler(faces.weights(Source.BACKGROUNDS))

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        """The network's input, and a number for the person in each crop."""
        sitters = self.sitters(count // 6).repeat(2)
        within = (uniform(0, 0.9999, len(sitters)) * self.counts[sitters]).long()
        photos = self.photos(count // 2 - count // 6).repeat(2)
        faces = self.faces[torch.cat([photos, self.renders[self.starts[sitters] + within]])]
        is_photo = faces.source != Source.RENDERS
        places = turn_some(jittered_places(count), faces, is_photo & chance(0.6, count))

        # A photo has one expression, so it is given another's mouth, and its features are moved.
        warped, points = blending.warp(places, faces.points, 0.7 * is_photo)
        crops, inside = aligned_crops(self.atlas, faces, warped)
        donors = self.faces[self.donors(count)]
        mouth, given = points[:, 48:].mean(1), donors.points[:, 48:].mean(1)
        mask = blending.ellipse(places, mouth, 0.25, 0.16)
        donated = donors.sample(self.atlas, places + (given - mouth)[:, None, None])
        grafted = is_photo & faces.frontal(25) & chance(0.5, count)
        donated = blending.relit(donated, crops, mask * (1 - mask))
        crops = crops.lerp(donated, mask * grafted[:, None, None])
        # What lies behind a person is no part of them.
        behind = self.faces[self.backgrounds(count)].sample(self.atlas, places)
        outside = 1 - blending.ellipse(places, 0 * mouth - 0.05j, 0.56, 0.72)
        crops = crops.lerp(behind, outside * chance(0.5, count, 1, 1))

        crops = views.occlude(crops, views.rectangles(count, 0.4) & chance(0.15, count, 1, 1))
        crops = views.degrade(crops, 0.4, 1.4) * inside
        people = torch.cat([-1 - photos, sitters])
        flip = chance(0.3, count, 1, 1)
        return views.as_pixels(torch.where(flip, crops.flip(2), crops)), people


def losses(outputs: Tensor, people: Tensor) -> dict[str, Tensor]:
    """The supervised contrastive loss of Khosla et al. (2020)."""
    looks, itself = functional.normalize(outputs.flatten(1)), torch.eye(len(people), device=DEVICE)
    log_chances = (looks @ looks.T / TEMPERATURE - 1e4 * itself).log_softmax(1)
    same = (people[:, None] == people) * (1 - itself)
    return {"pairs": -((log_chances * same).sum(1) / same.sum(1)).mean()}


def main() -> None:
    options = option_parser(__doc__, WIDTHS, steps=8_000, batch=192).parse_args()
    drawn, networks = Views(*sources.load(options.limit)), shaped("appearance", Appearance, options)
    train(networks, lambda: drawn.draw(options.batch), losses, options)


if __name__ == "__main__":
    main()
