"""Have the bundled networks label the expressions of the training scenes' faces.

The labels are model-labelled: each is the mean over three crops and their mirror images.
"""

import numpy as np

from mien.faces.finding import ALIGNED_SIDE, FOUND, Sighting
from mien.faces.landmarks import settle, square_around
from mien.media.photos import read_photo
from mien.networks import bundled
from training.datasets import read_scenes, scene_pyramids
from training.expression import SHARPENING
from training.labels import LABELS

SMALLEST = 48  # pixels; a smaller face shows less than one of FER+


def main() -> None:
    scenes, found, row = read_scenes(), [], -1
    for scene, pyramid in zip(scenes, scene_pyramids(scenes), strict=True):
        masked = scene.file.startswith("rmfd")
        for centre, size, sure in zip(scene.centres, scene.sizes, scene.sure, strict=True):
            row += 1
            if scene.split != "train" or masked or not sure or size.imag < SMALLEST:
                continue
            picture = read_photo(pyramid[0])
            square = square_around((centre.real, centre.imag, size.real, size.imag))
            (fit,) = settle(bundled("landmarks"), picture, [square], hopeless=FOUND)
            if fit.logit > FOUND:
                middle, axis = Sighting.of(picture, fit, fit.logit).square
                crops = np.stack(
                    [picture.cut(middle, axis * zoom, ALIGNED_SIDE) for zoom in (0.94, 1, 1.06)]
                )
                logits = bundled("expression")(np.vstack([crops, crops[:, :, ::-1]]), "logits")
                found.append((row, (middle, axis), fit.yaw, logits.mean(0).ravel() / SHARPENING))
    rows, squares, yaws, logits = zip(*found, strict=True)
    np.savez_compressed(
        LABELS / "scene-expressions.npz",
        rows=np.array(rows, np.int32),
        squares=np.array(squares, np.complex64),
        yaws=np.array(yaws, np.float16),
        logits=np.array(logits, np.float16),
    )


if __name__ == "__main__":
    main()
