"""What passes between a job and its workers."""

import json
import os
import zlib
from contextlib import suppress
from typing import NamedTuple, Protocol

from mien.analysis.results import Frame
from mien.media.image import DecodedImage
from mien.models.model import Model
from mien.wording import printable

TIME_SLICE = 1.0  # seconds of work that one request may take, and so the most that a kill can lose
SIZE_COLUMNS = "picture_width", "picture_height"  # stored after the table's own
STORED = 2  # raise it when chunks or checkpoints change in form, so that saved ones are set aside
_SAMPLE = 2**14  # bytes
CHANGED = (
    "The file changed while it was being read. "
    "When it is complete, analyse it again with `overwrite=True`."
)


class Config(NamedTuple):
    """The settings of the whole job. With no `model`, a worker uses its own bundled one."""

    model: Model | None
    min_face: float | None
    crops: bool
    fps: float | None = None
    landmarks: bool = False


class Item(NamedTuple):
    key: str  # names this file, as it now is, under this config
    source: str | None  # as the user gave it
    path: str = ""  # absolute
    size: int = -1
    copy: str | None = None  # where to annotate it
    checkpoint: str | None = None  # JSON: how far into a video the work has come
    fraction: float = 0  # of it that is done
    photo: str | bytes | DecodedImage | None = None  # in place of `path`, to be answered by a Frame


class Request(NamedTuple):
    items: list[Item]
    cores: int = 1
    singly: bool = False  # each item is answered before the next is opened


class Chunk(NamedTuple):
    """The next rows of one item. With no checkpoint, they are its last."""

    key: str
    rows: str  # a JSON list of lists, each with the table's cells and then `SIZE_COLUMNS`
    checkpoint: str | None = None
    fraction: float = 1  # of the item that is done
    checksum: int | None = None  # of its file
    evidence: str | None = None  # JSON, with a video's last chunk: see `Gallery.evidence`
    frame: Frame | None = None  # the result, for an item that has a `photo`


class Worker(Protocol):
    """Does one request at a time, and is quickest when a video's requests all come to it."""

    def __call__(self, request: Request) -> list[Chunk]:
        """Chunks for the first of the items, as many as there was time for."""

    def close(self) -> None: ...


class WorkerLostError(Exception):
    """Its machine has gone. Another worker can do the request."""


def error_frame(source: str | None, problem: str) -> Frame:
    return Frame(source, 0, None, (0, 0), [], error=problem)


def error_chunk(item: Item, problem: str, rows: list[list[object]] | None = None) -> Chunk:
    """An item's last `rows`, and then its error row, whose later cells are left out."""
    last = [printable(item.source or ""), None, None, "error", printable(problem)]
    frame = error_frame(item.source, problem)
    return Chunk(item.key, json.dumps([*(rows or ()), last]), frame=frame)


def size_of(path: str) -> int:
    try:
        return os.stat(path).st_size
    except (OSError, ValueError):
        return -1


def checksum_of(path: str, size: int) -> int:
    """Of a file's start, middle and end. Some editors keep both its size and its date."""
    checksum = 0
    if size > 0:  # which no pipe or device is
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            for start in 0, size // 2, size - _SAMPLE:
                file.seek(max(start, 0))
                checksum = zlib.crc32(file.read(_SAMPLE), checksum)
    return checksum
