"""From the faces seen in a picture to their rows."""

import cmath
import math

import numpy as np

from mien.faces.finding import Sighting
from mien.faces.geometry import MEASURES, measures
from mien.faces.quality import quality
from mien.media.picture import Moment
from mien.models.model import Model
from mien.results import Face, Frame


def read_frame(model: Model, moment: Moment, seen: list[Sighting], source: str | None) -> Frame:
    size = moment.picture.size
    time = None if moment.time is None else round(moment.time, 6)
    faces = []
    for sighting in seen:
        fit = sighting.fit
        crop, distances = model.reader.crop(moment.picture, sighting), measures(fit.points[None])
        chances = model.probabilities(crop[None], distances)[0].round(6).tolist()
        best = chances.index(max(chances))
        chances[best] = round(chances[best] + 1 - sum(chances), 6)
        x, y, width, height = fit.box
        left, top = max(0, round(x - width / 2)), max(0, round(y - height / 2))
        faces.append(
            Face(
                source=source,
                frame=moment.number,
                time=time,
                face=sighting.identity,
                x=left,
                y=top,
                w=min(size[0], round(x + width / 2)) - left,
                h=min(size[1], round(y + height / 2)) - top,
                face_score=round(1 / (1 + math.exp(-sighting.logit)), 4),
                expression=model.classes[best],
                confidence=chances[best],
                probabilities=dict(zip(model.classes, chances, strict=True)),
                quality=quality(sighting, size),
                yaw=round(fit.yaw, 1),
                pitch=round(fit.pitch, 1),
                roll=round(math.degrees(cmath.phase(fit.level)), 1),
                landmarks=fit.points.view(np.float64).reshape(-1, 2).round(2),
                timestamp=moment.timestamp,
                **dict(zip(MEASURES, distances[0].round(4).tolist(), strict=True)),
            )
        )
    return Frame(source, moment.number, time, size, faces, moment.timestamp)
