"""A small picture of each participant, for a report that was asked to have them."""

import os
from collections import defaultdict
from collections.abc import Iterator

from mien.errors import MienError
from mien.media.image import DecodedImage
from mien.outputs.drawing import data_url
from mien.outputs.report.timelines import MAX_TIMELINES
from mien.study.participants import is_track
from mien.study.results import Study
from mien.study.table import Table

SIDE = 96  # pixels
Portraits = dict[tuple[str, str], str]  # data URLs, by source and participant


def portraits(study: Study) -> Portraits:
    """Each participant's first usable face in each recording or photo, or else their first face.

    A recording that cannot be read costs only its own pictures, and a note.
    """
    table, pictures = study.table, Portraits()
    seen = [
        (source, name, rows)
        for source, every in table.recordings.items()
        for name, own in table.people(every)
        if len(rows := own[table.found[own]])
    ]
    wanted: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for source, name, rows in sorted(seen, key=lambda each: is_track(each[1]))[:MAX_TIMELINES]:
        wanted[source][name] = rows[table.usable[rows].argmax()]
    for source, chosen in wanted.items():
        try:
            for name, picture in _cropped(table, source, chosen):
                pictures[source, name] = picture
        except MienError as error:
            study.notes.append(f"{source}: The report has no picture from it. {error.problem}")
    return pictures


def _cropped(table: Table, source: str, chosen: dict[str, int]) -> Iterator[tuple[str, str]]:
    """`chosen` has a row of the table for each name. The file is decoded once."""
    names = defaultdict(list)
    for name, row in chosen.items():
        names[table["frame"][row]].append(name)
    for number, image in _frames(source):
        for name in names.pop(number, ()):
            x, y, w, h = (float(table[column][chosen[name]]) for column in "xywh")
            if not (w > 0 and h > 0 and max(abs(x), abs(y), w, h) < 4 * max(image.size)):
                raise MienError("The table has no box for the face, or a wrong one.", source)
            face = image.colour().crop((x, y, x + w, y + h))
            face.thumbnail((SIDE, SIDE))
            yield name, data_url(face, "JPEG")
        if not names:
            return
    raise MienError("It is not the recording that the table was made from.", source)


def _frames(source: str) -> Iterator[tuple[int, DecodedImage]]:
    from mien.media.photos import read_still
    from mien.media.video import Video

    if not os.path.isfile(source):  # a live table's source is a camera or an address
        raise MienError("There is no such file here.", source)
    if image := read_still(source):
        yield 0, image
    else:
        with Video(source) as video:
            yield from ((frame.number, frame.image) for frame in video)
