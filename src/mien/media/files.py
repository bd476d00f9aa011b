"""Open an input file, and find the media in a folder."""

import os
import re
import stat
from collections.abc import Iterator
from typing import BinaryIO

from mien.errors import MienError
from mien.wording import is_address, redacted

# fmt: off
PHOTO_SUFFIXES = {
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg",
    ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp",
}
VIDEO_SUFFIXES = {
    ".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts",
    ".ogv", ".webm", ".wmv",
}
# fmt: on
# Folders that operating systems hide by other means than a leading dot.
SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "@eaDir", "System Volume Information"}
# How JPEG, PNG, GIF and WebP begin. Unlike some formats, they cannot be mistaken for other files.
_PHOTO_START = re.compile(rb"\xff\xd8\xff|\x89PNG\r\n|GIF8[79]a|RIFF....WEBP", re.DOTALL)


def open_file(path: str) -> BinaryIO:
    """A regular, non-empty file, opened for reading."""
    if is_address(path):
        raise address_error(path)
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            raise MienError("This is a folder. Name a file in it.", path)
        if not stat.S_ISREG(status.st_mode):
            raise MienError("This is a pipe or a device. Save its data as a file first.", path)
        if not status.st_size:
            raise MienError("The file is empty. Copy or export it again.", path)
        return open(path, "rb")
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from error


def address_error(address: str) -> MienError:
    return MienError("This is an address. Download it, or use mien live.", redacted(address))


def _unreadable(path: str, error: Exception) -> MienError:
    cause = getattr(error, "strerror", None) or str(error)
    return MienError(f"It cannot be opened: {cause}. Check the path and its permissions.", path)


def find_media(folder: str) -> list[str | MienError]:
    """The photos and videos under `folder`, in natural order, and any folder that will not open."""
    return [found for _, found in sorted(walk_media(folder), key=lambda pair: pair[0])]


def walk_media(folder: str, avoid: str | None = None) -> Iterator[tuple[bytes, str | MienError]]:
    """What `find_media` finds, as it comes, each after the key that puts it in order.

    Links are followed, except back into a folder on the way down. `avoid` is a folder to skip.
    """
    return _walk(folder, b"", {os.path.realpath(avoid)} if avoid else set())


def list_folder(folder: str) -> list[os.DirEntry[str]]:
    """What is not hidden in it, in natural order."""
    try:
        with os.scandir(folder) as listing:
            return sorted((e for e in listing if not _hidden(e)), key=_natural_order)
    except (OSError, ValueError) as error:
        raise _unreadable(folder, error) from error


def _walk(folder: str, key: bytes, closed: set[str]) -> Iterator[tuple[bytes, str | MienError]]:
    closed = closed | {os.path.realpath(folder)}
    try:
        with os.scandir(folder) as listing:
            for entry in listing:
                if _hidden(entry):
                    continue
                if os.path.isdir(entry):
                    if os.path.realpath(entry) not in closed:
                        yield from _walk(entry.path, key + _natural_order(entry), closed)
                elif _is_media(entry.path):
                    yield key + _natural_order(entry), entry.path
    except OSError as error:
        yield key, _unreadable(folder, error)


def _hidden(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name in SYSTEM_FOLDERS:
        return True
    attributes = (
        getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0)
        if os.name == "nt"
        else 0
    )
    return bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN)


def _natural_order(entry: os.DirEntry[str]) -> bytes:
    """`img2` before `IMG10`, and the same on every system."""
    # Each number's length comes before it, so that it sorts as a number.
    key = re.sub("0*([0-9]+)", lambda n: f"\1{chr(len(n[1]))}{n[1]}", entry.name.casefold())
    return f"{key}\0{entry.name}\0".encode(errors="surrogatepass")


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def transport_packet(head: bytes) -> int | None:
    """The length of a packet, if the file that begins so is an MPEG transport stream."""
    # Each has a G at its start or, from a camcorder, after a timestamp.
    return next((size for at, size in ((0, 188), (4, 192)) if head[at::size][:4] == b"GGGG"), None)


def _is_media(path: str) -> bool:
    suffix = suffix_of(path)
    if suffix in PHOTO_SUFFIXES or suffix in VIDEO_SUFFIXES:
        return True
    try:
        with open_file(path) as file:
            start = file.read(1024)
    except (MienError, OSError):
        return False
    if suffix == ".ts":  # an MPEG transport stream, or TypeScript
        return bool(transport_packet(start))
    return bool(_PHOTO_START.match(start))  # photos without a suffix are common
