"""Read FER+, FairFace, RAVDESS, the scenes and the renders into an atlas and a table of faces."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from training import datasets, reference, shapes, views
from training.atlas import Atlas, grid
from training.datasets import FER2013_NUMBERS, VOTE_COLUMNS, ActedFrame, Scene
from training.device import DEVICE, autocast, tensor
from training.faces import NAN, Faces, Source
from training.labels import LABELS, Labels, load_eyes
from training.networks import (
    COVERED,
    EYES_COVERED,
    GAZE,
    GAZE_UNIT,
    MOUTH_COVERED,
    POSED,
    SIDE,
    UNITS,
    VOTED,
    Expression,
    unit,
)
from training.reference import FOUND, Fits
from training.rendering import CLASSES, sitter_names

FAIRFACE_SIDE, RAVDESS_SIDE = 96, 128  # pixels, of which the aligned square takes about 70 and 130
# FER2013's label is the word that the image was found by. It is noisy, but says what a posed face
# was meant to show, which voters often miss for fear and disgust.
INTENDED_SHARE = 0.15
TEACHERS_SHARE = 0.4  # of a FER+ image's class; the rest is its votes and that label
# Few sitters are old and many are children, so renders are drawn more or less often by age.
AGE_WEIGHTS = {"0-2": 0.4, "3-9": 0.5, "40-49": 1.4, "50-59": 1.8, "60-69": 2, "more than 70": 2}
FIRST_ACTOR = 10_000  # RAVDESS's people are numbered from here, past the renders' sitters
Table = dict[str, np.ndarray]


def load(limit: int | None = None) -> tuple[Atlas, Faces]:
    """The training data, or for a quick trial the first `limit` images of each set."""
    fer = {name: column[:limit] for name, column in datasets.read_ferplus("train").items()}
    files = map(datasets.fairface_file, range(1, datasets.FAIRFACE_COUNT + 1)[:limit])
    fairface = _read_squares(files, FAIRFACE_SIDE)
    frames = datasets.ravdess_frames("train")
    frames = frames[:: max(1, len(frames) // limit) if limit else 1]
    scenes, chosen, photos = read_scene_photos(limit)
    paths = datasets.prepared("renders/*.npz")[: 1 if limit else None]
    shards = _in_threads(lambda path: dict(np.load(path)), paths)
    groups = [
        [fer["images"]],
        [fairface],
        photos,
        [shard.pop("images") for shard in shards],
        [shard.pop("occluders") for shard in shards],
        [_read_squares([frame.path for frame in frames], RAVDESS_SIDE)],
    ]
    atlas = Atlas([stack for group in groups for stack in group])
    ends = [0, *accumulate(sum(map(len, group)) for group in groups)]
    numbers = [tensor(np.arange(*span)) for span in pairwise(ends)]
    scene_images = tensor(np.full(len(scenes), -1))
    scene_images[tensor(chosen)] = numbers[2]
    renders = {name: np.concatenate([shard[name] for shard in shards]) for name in shards[0]}
    non_faces = np.load(*datasets.prepared("non-faces.npz"))
    parts = [
        _ferplus(atlas, numbers[0], fer),
        _portraits(atlas, Source.FAIRFACE, numbers[1], FAIRFACE_SIDE),
        _ravdess(atlas, numbers[5], frames),
        _scenes(atlas, scene_images, scenes),
        _renders(atlas, numbers[3], numbers[4], renders),
        _non_faces(Source.FALSE_ALARMS, scene_images, non_faces["false_alarms"]),
        _non_faces(Source.BACKGROUNDS, scene_images, non_faces["backgrounds"]),
    ]
    return atlas, Faces.join(parts)


def read_scene_photos(limit: int | None) -> tuple[list[Scene], list[int], list[np.ndarray]]:
    """All the scenes, the indices of those that train, and their photos (1, height, width)."""
    scenes = datasets.read_scenes()
    chosen = [i for i, scene in enumerate(scenes) if scene.split == "train"]
    chosen = chosen[:: max(1, len(chosen) // limit) if limit else 1]
    photos = _in_threads(_decode, datasets.scene_files([scenes[i] for i in chosen]))
    return scenes, chosen, [photo[None] for photo in photos]


def _in_threads(function: Callable, items: Iterable) -> list:
    with ThreadPoolExecutor() as pool:
        return list(pool.map(function, items))


def _decode(data: bytes) -> np.ndarray:
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE)


def _read_squares(paths: Iterable[Path], side: int) -> np.ndarray:
    def read(path: Path) -> np.ndarray:
        return cv2.resize(_decode(path.read_bytes()), (side, side), interpolation=cv2.INTER_AREA)

    return np.array(_in_threads(read, paths))


def _aligned(source: Source, images: Tensor, fits: Fits, **columns: Tensor) -> Faces:
    """Rows for fits, which are moved into the frames of their aligned squares."""
    centre, axis = shapes.aligned_square(fits.points)
    return Faces.of(
        source,
        images,
        centre=centre,
        axis=axis,
        points=(fits.points - centre[:, None]) / axis[:, None],
        box_centre=(fits.box_centre - centre) / axis,
        box_size=fits.box_size / axis.abs(),
        angles=fits.angles,
        **{"found": fits.logit > FOUND} | columns,
    )


def _with_mesh(fits: Fits, mesh: Labels, rows: np.ndarray) -> tuple[Fits, Tensor]:
    """The mean of the reference's points and MediaPipe's where both agree, and where that is."""
    points = tensor(mesh.points[rows])
    error = (points - fits.points).abs().mean(1) / fits.box_size.imag
    agreed = tensor(mesh.trusted[rows]) & (error < 0.05) & (fits.logit > 0)
    mean = torch.where(agreed[:, None], (points + fits.points) / 2, fits.points)
    return replace(fits, points=mean), agreed


def _portraits(
    atlas: Atlas, source: Source, images: Tensor, side: int, mesh: Labels | None = None
) -> Faces:
    """A set of square images that a face fills, with the teachers' labels."""
    name, count = source.name.lower(), len(images)
    middle = tensor(np.full(count, side * (0.5 + 0.5j)))
    fits = reference.fit(atlas, images, middle, reference.crop_axis(1.8 * middle), passes=3)
    trusted = fits.logit > 2 * FOUND
    if mesh:
        fits, trusted = _with_mesh(fits, mesh, np.arange(count))
    faces = _aligned(source, images, fits, trusted=trusted, found=fits.logit > FOUND / 2)
    logits = tensor(np.load(LABELS / "teachers.npz")[name][:count])
    eyes = (side * tensor(load_eyes(name)[:count]) - faces.centre[:, None]) / faces.axis[:, None]
    _label_lids(faces, eyes[:, :12], logits[:, unit(43)])

    targets = faces.targets
    targets[:, VOTED], targets[:, POSED] = logits[:, VOTED].softmax(1), logits[:, POSED].softmax(1)
    targets[:, UNITS] = logits[:, UNITS].sigmoid()
    targets[:, unit(43)] = faces.closure.amin(1)
    targets[:, COVERED] = tensor(np.load(LABELS / "covered.npz")[name][:count])
    targets[targets[:, EYES_COVERED] == 1, unit(43)] = NAN
    faces.weight = (faces.found & ~logits[:, 0].isnan()).float()
    return faces


def _label_lids(faces: Faces, eyes: Tensor, shut_logit: Tensor) -> None:
    """Give the faces the eyelids of MediaPipe's refined mesh, whose 12 eye points are `eyes`.

    It leaves a shut eye a third open, and the teachers' AU43 takes dark eyes for shut ones. An
    eye is shut when both point that way.
    """
    mesh = faces.points.clone()
    mesh[:, 36:48] = eyes
    near = (mesh - faces.points)[:, shapes.EYE_CORNERS].abs().amax((1, 2)) < 0.06
    points = shapes.with_lids(faces.points, mesh)
    gaps = shapes.lid_gaps(points)
    narrowness = ((0.02 - gaps.imag.mean(2)) / 0.005).clamp(min=-5)
    narrowness = torch.where(near[:, None], narrowness, -1.5)
    faces.closure = (0.8 * shut_logit[:, None] + narrowness).sigmoid()
    points[:, shapes.UPPER_LIDS] += 0.8 * faces.closure[:, :, None] * gaps
    points[:, shapes.LOWER_LIDS] -= 0.2 * faces.closure[:, :, None] * gaps
    faces.lids_trusted = faces.trusted & near & ~shut_logit.isnan()
    faces.points = torch.where(faces.lids_trusted[:, None], points, faces.points)


def _ferplus(atlas: Atlas, images: Tensor, data: Table) -> Faces:
    faces = _portraits(atlas, Source.FERPLUS, images, 48, Labels.load("ferplus-train"))
    votes = data["votes"][:, VOTE_COLUMNS].astype(float)
    counts = votes.sum(1)
    intended = data["fer2013_label"][:, None] == FER2013_NUMBERS
    shares = (1 - INTENDED_SHARE) * votes / counts.clip(1)[:, None] + INTENDED_SHARE * intended
    faces.targets[:, VOTED] = tensor(shares).lerp(faces.targets[:, VOTED], TEACHERS_SHARE)
    test = {image.tobytes() for image in datasets.read_ferplus("test")["images"]}
    in_test = np.array([image.tobytes() in test for image in data["images"]])
    # An image that many voters called contempt, unknown or no face is drawn less often, or never.
    faces.weight *= tensor(np.where((counts >= 4) & ~in_test, counts, 0))
    faces.weight /= _near_copies(atlas, faces) ** 0.75
    return faces


def _near_copies(atlas: Atlas, faces: Faces) -> Tensor:
    """How many of these faces show each one's photo. FER+ has some stock photos thirty times."""
    crops = faces.sample(atlas, 0.8 * grid(20).expand(len(faces), -1, -1))
    details = (crops - views.blur(crops, tensor([[[2.0]]]))).flatten(1)
    details = torch.nn.functional.normalize(details)
    return torch.cat([(part @ details.T > 0.9).sum(1) for part in details.split(2048)]).clamp(min=1)


def _ravdess(atlas: Atlas, images: Tensor, frames: list[ActedFrame]) -> Faces:
    """Actors who speak with an expression, which not every frame of a clip shows.

    A frame's class is its clip's, weighed against what the committed expression network sees.
    """
    middle = tensor(np.full(len(images), RAVDESS_SIDE * (0.5 + 0.6j)))
    axes = torch.full_like(middle, 1.4 * RAVDESS_SIDE)
    fits = reference.fit(atlas, images, middle, axes, passes=3)
    actors = tensor([FIRST_ACTOR + frame.actor for frame in frames])
    faces = _aligned(Source.RAVDESS, images, fits, trusted=fits.logit > FOUND, sitter=actors)
    network, parts = Expression.load("expression").to(DEVICE), []
    for rows in torch.arange(len(faces), device=DEVICE).split(512):
        crops = views.as_pixels(faces[rows].sample(atlas, grid(SIDE).expand(len(rows), -1, -1)))
        with torch.no_grad(), autocast():
            parts.append((network(crops) + network(crops.flip(3))).flatten(1)[:, POSED] / 2)
    seen, priors = torch.cat(parts).softmax(1), tensor([*map(_acted_prior, frames)])
    shares = torch.nn.functional.normalize(priors * seen**0.6, p=1)
    faces.targets[:, VOTED] = faces.targets[:, POSED] = shares
    faces.targets[:, COVERED] = 0
    faces.weight = faces.trusted * shares.gather(1, priors.argmax(1, keepdim=True))[:, 0]
    return faces


def _acted_prior(frame: ActedFrame) -> list[float]:
    """The odds of each class for a frame of this clip. A calm actor often smiles."""
    odds = {"neutral": 0.05 if frame.strong else 0.1}
    odds |= {"neutral": 0.6, "happy": 0.3} if frame.expression == "calm" else {frame.expression: 1}
    return [odds.get(name, 0.012) for name in CLASSES]


def _scenes(atlas: Atlas, images: Tensor, scenes: list[Scene]) -> Faces:
    """The scenes' labelled faces. `images` has each scene's number in the atlas, or -1."""
    owners = np.repeat(np.arange(len(scenes)), [len(scene.sure) for scene in scenes])
    sure = np.concatenate([scene.sure for scene in scenes])
    rows = np.flatnonzero(sure & (images.cpu().numpy()[owners] >= 0))
    centres, sizes, keys = (
        tensor(np.concatenate([getattr(scene, name) for scene in scenes])[rows])
        for name in ("centres", "sizes", "keypoints")
    )
    images, scenes = images[tensor(owners[rows])], [scenes[i] for i in owners[rows]]
    level = torch.where(keys.isnan().any(1), 1, shapes.level_direction(keys))
    axes = reference.crop_axis(sizes, level)
    fits = reference.fit(atlas, images, centres, axes)
    fits, trusted = _with_mesh(fits, Labels.load("scenes"), rows)
    found = (fits.logit > FOUND) & ((fits.box_centre - centres).abs() < 0.2 * sizes.imag) | trusted
    # Where the reference misses the face, the usual points in its box give it a frame.
    usual = ((fits.points - centres[:, None]) / axes[:, None])[trusted].mean(0)
    points = torch.where(found[:, None], fits.points, centres[:, None] + axes[:, None] * usual)
    fits = replace(fits, points=points, box_centre=centres, box_size=sizes)
    faces = _aligned(Source.SCENES, images, fits, found=found, trusted=trusted)
    faces.keypoints[~trusted] = ((keys - faces.centre[:, None]) / faces.axis[:, None])[~trusted]
    # WIDER's faces that MediaPipe cannot mesh are the hard ones: turned or half hidden.
    hard = tensor([scene.exhaustive for scene in scenes]) & ~trusted & (sizes.imag >= 32)
    faces.weight = sizes.imag.clamp(max=90) ** 1.5 * (1 + 2 * hard)
    faces.targets[:, MOUTH_COVERED] = tensor([s.file.startswith("rmfd") for s in scenes]).float()
    return faces


def _renders(atlas: Atlas, images: Tensor, occluders: Tensor, data: Table) -> Faces:
    points, angles = torch.view_as_complex(tensor(data["points"])), tensor(data["angles"])
    hidden = tensor(np.stack([data["mouth_hidden"], data["eyes_hidden"]], 1))
    fits = Fits(2 * FOUND + 0 * angles[:, 0], points[:, 0], points[:, 0], angles, points)
    # A photo that is worn on another's head shows neither of them.
    sitter = tensor(np.where(data["reshaped"], -1, data["sitter"])).long()
    closure = tensor(data["closure"])
    faces = _aligned(Source.RENDERS, images, fits, sitter=sitter, closure=closure)
    faces.trusted, faces.lids_trusted = faces.found, hidden[:, 1] < 0.2
    faces.weight = tensor(_sitter_weights()[data["sitter"]])
    faces.occluder[tensor(data["occluded"])] = occluders
    _adopt_conventions(atlas, faces, bare=(hidden < 0.05).all(1))

    classes = tensor(data["expression"]).long()
    shares = 0.93 * torch.nn.functional.one_hot(classes.clamp(min=0), 7) + 0.01
    targets = faces.targets
    targets[:, VOTED] = targets[:, POSED] = torch.where(classes[:, None] >= 0, shares, NAN)
    targets[:, UNITS], targets[:, GAZE] = tensor(data["units"]), tensor(data["gaze"]) / GAZE_UNIT
    targets[:, COVERED] = torch.where(hidden > 0.5, 1, torch.where(hidden < 0.15, 0, NAN))
    return faces


def _sitter_weights() -> np.ndarray:
    ages = {name: row["age"] for name, row in datasets.sitter_labels().items()}
    return np.array([AGE_WEIGHTS.get(ages.get(name, ""), 1.0) for name in sitter_names()])


def _adopt_conventions(atlas: Atlas, faces: Faces, bare: Tensor) -> None:
    """Move the renders' exact points, and give them boxes and angles, as the reference would.

    Only what the head's angles predict is taken over, so that every movement keeps its size.
    """
    rows = bare.nonzero()[:20_000, 0]
    seen = faces[rows]
    fits = reference.fit(atlas, seen.image, seen.centre, 1.5 * seen.axis)
    fitted = fits.logit > FOUND
    yaw, pitch = (faces.angles / 30).T
    terms = torch.stack([yaw**0, yaw, pitch, yaw**2, yaw**3], 1)
    solver = tensor(np.linalg.pinv(terms[rows][fitted].cpu().numpy()))

    def predicted(values: Tensor) -> Tensor:
        return terms.to(values.dtype) @ (solver.to(values.dtype) @ values[fitted])

    points = (fits.points - seen.centre[:, None]) / seen.axis[:, None]
    faces.points = shapes.with_lids(faces.points + predicted(points - seen.points), faces.points)
    faces.box_centre = predicted((fits.box_centre - seen.centre) / seen.axis)
    faces.box_size = predicted(fits.box_size / seen.axis.abs())
    faces.angles = predicted(fits.angles)


def _non_faces(source: Source, images: Tensor, boxes: np.ndarray) -> Faces:
    """Rows for `boxes`, whose columns are a scene, x, y, width, height and a weight."""
    scene, x, y, width, height, weight = tensor(boxes).T
    images, axis = images[scene.long()], (width * height).sqrt() + 0j
    return Faces.of(source, images, centre=torch.complex(x, y), axis=axis, weight=weight)[
        images >= 0
    ]
