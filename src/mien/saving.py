"""Write a file so that it stands under its name whole, or not at all."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from mien.errors import MienError, UsageError


def check_free(path: str, overwrite: bool) -> None:
    if os.path.isdir(path):
        raise UsageError("This is a folder. Name a file to write.", path)
    if os.path.lexists(path) and not overwrite:
        raise UsageError("It exists already. Choose another name, or add --overwrite.", path)


@contextmanager
def whole_file(
    path: str,
    overwrite: bool,
    precious: bool = False,
    partial: str | None = None,
    finished: Callable[[str], None] | None = None,
) -> Iterator[BinaryIO]:
    """A hidden file that takes the name `path` if the block ends well, and is removed if not.

    A `precious` one, which could not be made again, is in plain sight meanwhile, and is left.
    `partial` is the name to have meanwhile, and `finished` is called with it when it is whole.
    """
    check_free(path, overwrite)
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    partial = partial or os.path.join(folder, f".mien-{secrets.token_hex(6)}.part")
    if precious:
        stem, suffix = os.path.splitext(target)
        partial = f"{stem}.unfinished-{secrets.token_hex(3)}{suffix}"
    try:
        os.makedirs(folder, exist_ok=True)
        with open(partial, "wb") as file:
            with suppress(OSError):  # a private file stays private when it is replaced
                os.chmod(partial, os.stat(target).st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        check_free(path, overwrite)
        if finished:
            finished(partial)
        os.replace(partial, target)
    except OSError as error:
        problem = f"It cannot be written: {error.strerror or error}."
        problem += f" What there is of it is in {partial}." * (precious and os.path.exists(partial))
        raise MienError(
            f"{problem} Check the folder's permissions and free space.", path
        ) from error
    finally:
        with suppress(OSError):
            if not (precious and os.path.getsize(partial)):
                os.remove(partial)
