"""The data sets that the bundled networks are trained and measured on.

Points are complex numbers, x + iy, in pixels from the picture's top left corner.
"""

import csv
import io
import os
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

RUNS = Path(__file__).parent / "runs"
KEYPOINTS = ("eye1", "eye2", "nose", "mouth1", "mouth2")
# The columns of FER+'s votes, and FER2013's own class numbers, in the order of mien's classes:
# neutral, happy, sad, surprise, fear, disgust, angry.
VOTE_COLUMNS = [0, 1, 3, 2, 6, 5, 4]
FER2013_NUMBERS = [6, 3, 4, 5, 2, 1, 0]
FAIRFACE_COUNT = 40_000  # the first so many of its training images are used
_AGES = {"03-Sep": "3-9", "Oct-19": "10-19"}  # of FairFace, which a spreadsheet turned into dates
_RAVDESS_CLASSES = "neutral", "calm", "happy", "sad", "angry", "fear", "disgust", "surprise"


def data_folder(name: str) -> Path:
    folder = Path(os.environ.get("MIEN_DATA", "data"), name)
    if not folder.is_dir():
        raise SystemExit(f"{folder} is missing. Set MIEN_DATA to the folder that holds {name}/.")
    return folder


@dataclass
class Scene:
    """One photo's labels; each array has a row a face."""

    file: str
    shard: str
    split: str
    exhaustive: bool  # no face is left unlabelled, so the rest of the photo is surely background
    centres: np.ndarray
    sizes: np.ndarray  # width + i * height
    keypoints: np.ndarray  # (faces, 5), NaN where there are none
    sure: np.ndarray  # False for a box that is neither face nor background


def read_scenes() -> list[Scene]:
    def point(row: dict[str, str], x: str, y: str) -> complex:
        return complex(float(row[x] or "nan"), float(row[y] or "nan"))

    scenes = []
    with open(data_folder("scenes") / "faces.csv", newline="") as table:
        for file, group in groupby(csv.DictReader(table), lambda row: row["file"]):
            rows = list(group)
            faces = [row for row in rows if row["w"]]
            corners = np.array([point(row, "x", "y") for row in faces], complex)
            sizes = np.array([point(row, "w", "h") for row in faces], complex)
            keypoints = [[point(row, f"{k}_x", f"{k}_y") for k in KEYPOINTS] for row in faces]
            trusted = [row["ignore"] != "1" and float(row["score"] or 1) >= 0.7 for row in faces]
            scenes.append(
                Scene(
                    file,
                    rows[0]["shard"],
                    rows[0]["split"],
                    not faces or rows[0]["label_source"] == "dataset",
                    corners + sizes / 2,
                    sizes,
                    np.array(keypoints, complex).reshape(-1, 5),
                    np.array(trusted, bool) & (np.maximum(sizes.real, sizes.imag) >= 24),
                )
            )
    return scenes


def scene_files(scenes: list[Scene]) -> Iterator[bytes]:
    shards = {
        shard: zipfile.ZipFile(data_folder("scenes") / f"scenes-{shard}.zip")
        for shard in {scene.shard for scene in scenes}
    }
    for scene in scenes:
        yield shards[scene.shard].read(scene.file)


def scene_pyramids(scenes: list[Scene]) -> list[list[np.ndarray]]:
    """Every scene in grey at full, half and quarter size, mapped from a cache that runs share."""
    pixels, shapes = RUNS / "scenes.grey", RUNS / "scenes.shapes.npy"
    if not shapes.exists():
        RUNS.mkdir(exist_ok=True)
        found = []
        with open(pixels, "wb") as cache:
            for data in scene_files(scenes):
                photo = Image.open(io.BytesIO(data)).convert("L")
                for level in (photo, photo.reduce(2), photo.reduce(4)):
                    cache.write(level.tobytes())
                    found.append(level.size[::-1])
        np.save(shapes, found)
    sizes = np.load(shapes)
    flat = np.split(np.asarray(np.memmap(pixels, mode="r")), sizes.prod(1).cumsum()[:-1])
    levels = [level.reshape(size) for level, size in zip(flat, sizes, strict=True)]
    return [levels[i : i + 3] for i in range(0, len(levels), 3)]


def read_ferplus(split: str) -> dict[str, np.ndarray]:
    return dict(np.load(data_folder("ferplus") / f"{split}.npz"))


def fairface_file(number: int) -> Path:
    """One of FairFace's training images, which are numbered from 1."""
    return data_folder("fairface") / "train" / f"{number}.jpg"


def fairface_labels(split: str) -> list[dict[str, str]]:
    """The `file`, `age`, `gender` and `race` of each photo of "train" or "val" that is there."""
    folder = data_folder("fairface")
    with open(folder / f"fairface_label_{split}.csv", newline="") as file:
        rows = [row | {"age": _AGES.get(row["age"], row["age"])} for row in csv.DictReader(file)]
    return [row for row in rows if (folder / row["file"]).exists()]


def sitter_labels() -> dict[str, dict[str, str]]:
    """The labels of FairFace's training photos, by the name that each would have as a sitter."""
    return {f"fairface/{Path(row['file']).stem}": row for row in fairface_labels("train")}


class ActedFrame(NamedTuple):
    """A frame of RAVDESS. Its class and intensity are those that its whole clip was acted with."""

    path: Path
    actor: int
    expression: str  # one of mien's classes, or "calm"
    strong: bool


def ravdess_frames(split: str) -> list[ActedFrame]:
    """The frames of "train", which has actors 1 to 20, or of "valid", which has the other four."""
    frames = []
    for path in sorted(data_folder("ravdess").glob(f"{split}/*/*/*.jpg")):
        _, _, emotion, intensity, _, _, actor = map(int, path.parent.name.split("-"))
        if path.stat().st_size:
            frames.append(ActedFrame(path, actor, _RAVDESS_CLASSES[emotion - 1], intensity == 2))
    return frames


def prepared(pattern: str) -> list[Path]:
    """The files of this pattern that `training.prepare` made."""
    if not (paths := sorted(RUNS.glob(pattern))):
        raise SystemExit(f"{RUNS / pattern} is missing. Run `python -m training.prepare` first.")
    return paths


def majority_labels(votes: np.ndarray) -> np.ndarray:
    """FER+'s majority filter: each row's class among mien's seven, or -1 if it is left out."""
    votes = np.where(votes > 1, votes, 0).astype(int)
    classes = votes[:, VOTE_COLUMNS]
    return np.where(2 * classes.max(1) > votes.sum(1), classes.argmax(1), -1)
