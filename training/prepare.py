"""Make what training needs besides the data sets: rendered faces, and places that are no face.

Both are kept in training/runs, and what is there already is not made again.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from training.datasets import RUNS, read_scenes, scene_files, scene_pyramids
from training.rendering import render_faces

SHARD = 40_000  # renders in one file
BACKDROPS, BACKGROUNDS = 400, 60_000


def render(count: int, first_seed: int, sitters: Path | None) -> None:
    empty = [scene for scene in read_scenes() if scene.split == "train" and not len(scene.sure)]
    files = scene_files(empty[:: len(empty) // BACKDROPS])
    backdrops = [cv2.imdecode(np.frombuffer(f, np.uint8), cv2.IMREAD_GRAYSCALE) for f in files]
    (RUNS / "renders").mkdir(parents=True, exist_ok=True)
    for seed, done in enumerate(range(0, count, SHARD), first_seed):
        if (path := RUNS / "renders" / f"{seed:03}.npz").exists():
            continue
        size = min(SHARD, count - done)
        faces = render_faces(size, seed=seed, split="train", sitters=sitters, backgrounds=backdrops)
        opacities = faces.pop("occluder")
        occluded = opacities.any((1, 2))
        with open(path.with_suffix(".part"), "wb") as file:
            np.savez(file, **faces, occluded=occluded, occluders=opacities[occluded])
        path.with_suffix(".part").replace(path)
        print(f"{done + size:,} renders", flush=True)


def find_non_faces(folder: Path | None) -> None:
    from mien.vision.networks import FOLDER, NetworkSet  # the one part that needs mien itself
    from training import mining

    networks, scenes = NetworkSet.load(folder or FOLDER), read_scenes()
    pyramids = scene_pyramids(scenes)
    np.savez_compressed(
        RUNS / "non-faces.npz",
        false_alarms=mining.false_alarms(networks, scenes, pyramids).astype(np.float32),
        backgrounds=mining.backgrounds(scenes, pyramids, BACKGROUNDS).astype(np.float32),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renders", type=int, default=40_000, help="how many; each takes 21 kB")
    parser.add_argument("--seed", type=int, default=0, help="that of the first file of renders")
    parser.add_argument("--sitters", type=Path, help="a file other than heads/sitters.npz")
    parser.add_argument("--networks", type=Path, help="find this folder's false alarms anew")
    options = parser.parse_args()
    render(options.renders, options.seed, options.sitters)
    if options.networks or not (RUNS / "non-faces.npz").exists():
        find_non_faces(options.networks)


if __name__ == "__main__":
    main()
