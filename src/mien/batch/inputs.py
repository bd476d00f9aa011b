"""From the paths that the user gave to the files of a job."""

import os

from mien.errors import MienError
from mien.media.files import find_media

Input = str | MienError  # a file's path, or why a folder gave none


def list_inputs(paths: list[str], avoid: str | None = None) -> list[Input]:
    """Each file once, in the order given, with folders opened out except for the one to `avoid`."""
    inputs: list[Input] = []
    for path in paths:
        if not os.path.isdir(path):
            inputs.append(path)
        else:
            empty = MienError("This folder holds no photo or video. Check the path.", path)
            inputs += list(find_media(path, avoid)) or [empty]
    unique: dict[Input, Input] = {}
    for item in inputs:
        unique.setdefault(os.path.abspath(item) if isinstance(item, str) else item, item)
    return list(unique.values())
