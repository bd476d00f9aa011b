"""Train the landmark network and write its int8 file.

From a 64 x 64 crop it tells whether a face is in the middle, and gives its box, yaw, pitch and
68 points. The non-faces are mostly the bundled detector's false alarms, so train that first.
"""

import cmath
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mien.faces import landmarks
from mien.faces.geometry import aligned_square, level_direction
from mien.faces.landmarks import GAIN, MARGIN, SIDE, square_around
from training import augment
from training.datasets import level_arrow, read_ferplus, read_scenes, scene_pyramids
from training.export import export
from training.labels import Labels
from training.layers import Conv, Head, Standardise
from training.loop import Batch, parse_options, train
from training.mining import false_alarms, near_face
from training.teacher import MIRROR, five_points

BATCH = 128
NAN = complex("nan+nanj")
# Weights on the 68 points that give the five keypoints, and those on the points' errors.
TO_FIVE = torch.from_numpy(five_points(np.eye(68))).float()
IMPORTANCE = torch.tensor([0.6] * 17 + [1.15] * 51)


class Landmarks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            Standardise(),
            Conv(1, 16, 2, size=4, padding=1),
            Conv(16, 48, 2),
            Conv(48, 48),
            Conv(48, 96, 2),
            Conv(96, 96),
            Conv(96, 96),
            Conv(96, 160, 2),
            Conv(160, 160),
            Conv(160, 64, size=1),
            Conv(64, 320, size=4, padding=0),
        )
        self.head = Head(320, landmarks.POINTS.stop)

    def forward(self, crops: Tensor) -> Tensor:
        return self.head(self.body(crops))


@dataclass
class Example:
    """A place in a picture. What is not known of it is NaN."""

    pyramid: list[np.ndarray]
    centre: complex
    size: complex
    is_face: bool = False
    level: complex = 1
    points: np.ndarray | None = None
    keypoints: np.ndarray | None = None
    angles: np.ndarray | None = None


class Pool:
    def __init__(self, examples: list[Example], weights: list[float] | np.ndarray) -> None:
        self.examples, self.shares = examples, np.cumsum(weights) / np.sum(weights)

    def pick(self, rng: np.random.Generator) -> Example:
        return self.examples[np.searchsorted(self.shares, rng.random())]


class Views:
    def __init__(self, run: str) -> None:
        scenes = read_scenes()
        pyramids, labels = scene_pyramids(scenes), Labels.load("scenes")
        usual_angles = np.array([0, np.median(labels.angles[labels.trusted, 1])])
        places = [(i, k) for i, scene in enumerate(scenes) for k in range(len(scene.sure))]
        faces, weights = [], []
        for row, (i, k) in enumerate(places):
            scene, keys = scenes[i], scenes[i].keypoints[k]
            if scene.split != "train" or not scene.sure[k]:
                continue
            face = Example(pyramids[i], scene.centres[k], scene.sizes[k], is_face=True)
            if labels.trusted[row]:
                face.points, face.angles = labels.points[row], labels.angles[row] - usual_angles
                face.level = level_direction(face.points)
            elif not np.isnan(keys).any():
                face.keypoints = keys
                face.level = cmath.exp(1j * cmath.phase(level_arrow(keys)))
            faces.append(face)
            # WIDER's faces that the teacher cannot mesh are the hard ones: turned or half hidden.
            hard = scene.exhaustive and not labels.trusted[row] and face.size.imag >= 32
            weights.append(min(face.size.imag, 90) ** 1.5 * (3 if hard else 1))
        self.faces = Pool(faces, weights)
        self.portraits = self._ferplus(faces, usual_angles)

        rows = false_alarms(scenes, pyramids, run)
        alarms = [
            Example(pyramids[int(i)], complex(x, y), complex(w, h)) for i, x, y, w, h, _ in rows
        ]
        self.false_alarms = Pool(alarms, rows[:, 5])
        self.backgrounds = [
            (scene, pyramid)
            for scene, pyramid in zip(scenes, pyramids, strict=True)
            if scene.split == "train" and scene.exhaustive
        ]

    @staticmethod
    def _ferplus(faces: list[Example], usual_angles: np.ndarray) -> Pool:
        """FER+ brings strong expressions. Its boxes are fitted to those of the scenes' faces."""

        def upright(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            centres, axes = np.array([aligned_square(face) for face in points]).T
            return ((points - centres[:, None]) / axes[:, None]).view(float), centres, axes

        meshed = [face for face in faces if face.points is not None]
        shapes, centres, axes = upright(np.array([face.points for face in meshed]))
        offsets = (np.array([face.centre for face in meshed]) - centres) / axes
        sizes = np.array([face.size for face in meshed]) / abs(axes)
        to_box = np.linalg.lstsq(shapes, np.stack([offsets, sizes], 1).view(float), rcond=1e-3)[0]

        images, labels = read_ferplus("train")["images"], Labels.load("ferplus-train")
        rows = np.flatnonzero(labels.trusted)
        points = labels.points[rows]
        shapes, centres, axes = upright(points)
        offsets, sizes = (shapes @ to_box).view(complex).T
        examples = [
            Example(
                [images[row]],
                centres[n] + offsets[n] * axes[n],
                sizes[n] * abs(axes[n]),
                is_face=True,
                level=axes[n] / abs(axes[n]),
                points=points[n],
                angles=labels.angles[row] - usual_angles,
            )
            for n, row in enumerate(rows)
        ]
        return Pool(examples, np.ones(len(examples)))

    def background(self, rng: np.random.Generator) -> Example:
        while True:
            scene, pyramid = self.backgrounds[rng.integers(len(self.backgrounds))]
            height, width = pyramid[0].shape
            centre, size = (
                complex(width * rng.random(), height * rng.random()),
                20 * 12 ** rng.random(),
            )
            if not near_face(scene, centre, size):
                return Example(pyramid, centre, size * (1 + 1j))

    def view(self, rng: np.random.Generator) -> Batch:
        kind, rough, framed, covered, mirrored = rng.random(5).tolist()
        if kind < 0.23:
            example = self.portraits.pick(rng)
        elif kind < 0.68:
            example = self.faces.pick(rng)
        else:
            example = self.false_alarms.pick(rng) if kind < 0.95 else self.background(rng)

        box = example.centre.real, example.centre.imag, example.size.real, example.size.imag
        centre, axis = square_around(box, example.level)
        # A proposal is rough; a face that is followed or fitted again is nearly in place.
        shift, zoom, turn = (0.075, 0.16, 0.35) if rough < 0.4 else (0.025, 0.06, 0.09)
        axis *= cmath.exp(complex(rng.normal(0, zoom), rng.normal(0, turn)))
        centre += axis * augment.jitter(rng, shift)
        border = augment.REFLECT if kind < 0.23 and framed > 0.6 else augment.BLACK
        image = augment.cut(example.pyramid, centre, axis, SIDE, border)
        outside = image == 0
        image = augment.degrade(image, rng, worst_shrink=2.2)

        is_face = example.is_face
        middle = (example.centre - centre) / axis
        if covered < 0.03:
            # Hair and shoulders without the face are no face.
            self._cover(image, middle, example.size / abs(axis), rng)
            is_face = False
        elif covered < 0.25:
            augment.occlude(image, rng, largest=0.4)
        image[outside] = 0
        if kind >= 0.23 and framed < 0.15:
            # A picture that ends at the face's edge, or a face that the picture's edge cuts.
            augment.trim(image, rng, most=0.27)

        def seen(points: np.ndarray | None, count: int) -> np.ndarray:
            known = is_face and points is not None
            return GAIN * (points - centre) / axis if known else np.full(count, NAN)

        points, keys = seen(example.points, 68), seen(example.keypoints, 5)
        middle = seen(np.array([example.centre]), 1)
        size = np.log(np.array(box[2:]) * MARGIN / abs(axis)) if is_face else [np.nan] * 2
        angles = (
            np.radians(example.angles)
            if is_face and example.angles is not None
            else np.full(2, np.nan)
        )
        if mirrored < 0.5:
            image, middle, angles = image[:, ::-1], -middle.conj(), angles * [-1, 1]
            points, keys = -points[MIRROR].conj(), -keys[[1, 0, 2, 4, 3]].conj()
        parts = [is_face], middle.view(float), size, angles, points.view(float), keys.view(float)
        return image, np.concatenate(parts, dtype=np.float32)

    def _cover(
        self, image: np.ndarray, middle: complex, size: complex, rng: np.random.Generator
    ) -> None:
        other = self.background(rng)
        patch = augment.cut(other.pyramid, other.centre, other.size.real, SIDE, augment.REFLECT)
        if rng.random() < 0.5:
            patch[:] = rng.integers(256)
        half = size * rng.uniform(0.42, 0.7)
        low, high = (middle - half + 0.5 + 0.5j) * SIDE, (middle + half + 0.5 + 0.5j) * SIDE
        area = np.s_[max(0, int(low.imag)) : int(high.imag), max(0, int(low.real)) : int(high.real)]
        image[area] = patch[area]

    def draw(self, rng: np.random.Generator) -> Batch:
        views = [self.view(rng) for _ in range(BATCH)]
        return tuple(np.stack(part) for part in zip(*views, strict=True))


def losses(outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
    def distance(found: Tensor, wanted: Tensor, weights: Tensor | float = 1) -> Tensor:
        """The mean length of the errors of pairs of values, counting unknown pairs as right."""
        errors = torch.where(wanted.isnan(), 0, found - wanted.nan_to_num()).view(BATCH, -1, 2)
        return ((errors.square().sum(2) + 1e-5).sqrt() * weights).mean()

    outputs = outputs.flatten(1)
    points = outputs[:, landmarks.POINTS]
    five = torch.einsum("bpc,pk->bkc", points.view(BATCH, 68, 2), TO_FIVE).flatten(1)

    def error(part: slice, weights: Tensor | float = 1) -> Tensor:
        return distance(outputs[:, part], targets[:, part], weights)

    return {
        "face": functional.binary_cross_entropy_with_logits(outputs[:, 0], targets[:, 0]),
        "box": 0.4 * error(landmarks.CENTRE) + 1.5 * error(landmarks.LOG_SIZE),
        "angles": error(landmarks.ANGLES),
        "points": 6 * error(landmarks.POINTS, IMPORTANCE),
        "keypoints": 2 * distance(five, targets[:, landmarks.POINTS.stop :]),
    }


def main() -> None:
    options = parse_options(__doc__, steps=18_000, rate=3e-3)
    network, views = Landmarks(), Views(options.run)
    train("landmarks", network, views.draw, losses, options)
    export("landmarks", network, views.draw)


if __name__ == "__main__":
    main()
