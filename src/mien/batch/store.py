"""A job's inputs and results so far, in an SQLite file, so that neither is held in memory.

Results are filed under a key made of the settings and of the file as it now is. So what was made
from anything else is never found, and what is still good always is.
"""

import hashlib
import json
import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from mien.batch.messages import Item, Piece, error_piece
from mien.errors import MienError
from mien.media.files import VIDEO_SUFFIXES, address_error, suffix_of, walk_media
from mien.saving import check_free, whole_file
from mien.wording import is_address

VERSION = 1
_KEPT = f"""
CREATE TABLE IF NOT EXISTS pieces (number INTEGER PRIMARY KEY, key TEXT, rows TEXT);
CREATE INDEX IF NOT EXISTS pieces_by_key ON pieces (key, number);
CREATE TABLE IF NOT EXISTS places (key TEXT PRIMARY KEY, bookmark TEXT, share REAL);
CREATE TABLE IF NOT EXISTS written (path BLOB PRIMARY KEY, size INTEGER, modified INTEGER);
PRAGMA user_version = {VERSION};
"""
_THIS_RUN = """
CREATE TEMP TABLE found (argument INTEGER, place BLOB, source BLOB, problem TEXT);
CREATE TEMP TABLE inputs (
    number INTEGER PRIMARY KEY, path BLOB UNIQUE, source BLOB, problem TEXT, video INTEGER,
    key TEXT, size INTEGER, copy BLOB
);
"""


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _text(raw: bytes) -> str:
    return raw.decode(errors="surrogatepass")


def _status(path: str) -> tuple[int, int, int]:
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return -1, 0, 0


@contextmanager
def open_store(output: str | None) -> Iterator["Store"]:
    """The store of the job that writes `output`, which is removed when the block ends well.

    With no `output`, it is a temporary one.
    """
    folder = None
    if output:
        parent, name = os.path.split(os.path.realpath(output))
        folder = os.path.join(parent, f".{name[:200]}.mien-job")
    store, finished = None, False
    try:
        if folder:
            os.makedirs(os.path.dirname(folder), exist_ok=True)
            os.makedirs(folder, 0o700, exist_ok=True)
        yield (store := Store(folder))
        finished = True
    except sqlite3.Error as error:
        raise _explained(error, output, folder) from error
    except OSError as error:
        if store is not None:
            raise
        problem = (
            f"It cannot be written: {error.strerror}. Check the folder's permissions and space."
        )
        raise MienError(problem, output) from error
    finally:
        if store is not None:
            store.close(finished)


def _explained(error: sqlite3.Error, output: str | None, folder: str | None) -> MienError:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return MienError(
            "Another mien is writing it. Wait for that, or choose another name.", output
        )
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return MienError(
            "This unfinished job is damaged. Remove the folder to start again.", folder
        )
    problem = f"The work so far cannot be saved ({error})."
    return MienError(f"{problem} Free some disk space, and run the same command again.", output)


class Store:
    def __init__(self, folder: str | None) -> None:
        self._folder = folder
        self._db = sqlite3.connect(os.path.join(folder, "job.sqlite") if folder else "", timeout=1)
        try:
            # The lock is held until the process ends, however it ends.
            self._db.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL;"
                "PRAGMA journal_mode = WAL; BEGIN EXCLUSIVE; COMMIT;"
            )
            if self._one("PRAGMA user_version") > VERSION:
                raise MienError(
                    "A newer mien began this job. Upgrade, or remove the folder.", folder
                )
            self._db.executescript(f"BEGIN; {_KEPT} {_THIS_RUN} COMMIT;")
            self.has_work = bool(self._one("SELECT count(*) FROM places"))
        except BaseException:
            self._db.close()
            raise

    def _one(self, query: str, *values: object) -> Any:
        return next(self._db.execute(query, values), [None])[0]

    def close(self, finished: bool) -> None:
        self._db.close()
        if self._folder and (finished or not self.has_work):
            shutil.rmtree(self._folder, ignore_errors=True)

    def enlist(self, paths: list[str], avoid: str | None) -> None:
        """Each file once, in the order given, with folders opened out except the one to `avoid`."""
        for argument, path in enumerate(paths):
            self._db.executemany(
                "INSERT INTO found VALUES (?, ?, ?, ?)",
                (
                    (argument, place, _raw(item), None)
                    if isinstance(item, str)
                    else (argument, place, _raw(item.source or path), item.problem)
                    for place, item in _opened_out(path, avoid)
                ),
            )
        found = self._db.execute("SELECT source, problem FROM found ORDER BY argument, place")
        self._db.executemany(
            "INSERT OR IGNORE INTO inputs (path, source, problem, video) VALUES (?, ?, ?, ?)",
            (
                (_raw(os.path.abspath(_text(source))), source, problem, _is_video(_text(source)))
                for source, problem in found
            ),
        )

    def sources(self) -> list[str]:
        rows = self._db.execute("SELECT source FROM inputs WHERE problem IS NULL ORDER BY number")
        return [_text(source) for (source,) in rows]

    def settle(self, settings: object, copies: dict[str, str]) -> None:
        """Give each input its key. `copies` are where the sources are to be annotated."""
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
        for number in range(1, len(self) + 1):
            query = "SELECT path, source, problem FROM inputs WHERE number = ?"
            path, source, problem = self._db.execute(query, [number]).fetchone()
            status, copy = _status(_text(path)), copies.get(_text(source))
            copy = copy and os.path.abspath(copy)
            facts = json.dumps([digest, _text(path), _text(source), status, copy, problem])
            key = hashlib.sha256(facts.encode()).hexdigest()[:32]
            self._db.execute(
                "UPDATE inputs SET key = ?, size = ?, copy = ? WHERE number = ?",
                [key, status[0], copy and _raw(copy), number],
            )
            if copy and not os.path.lexists(copy) and self._is_done(key):
                for table in ("pieces", "places"):
                    self._db.execute(f"DELETE FROM {table} WHERE key = ?", [key])
            if problem and not self._is_done(key):
                self._insert([error_piece(key, _text(source), problem)])
        self._db.executemany(
            "INSERT OR REPLACE INTO written VALUES (?, NULL, NULL)",
            ([_raw(os.path.realpath(copy))] for copy in copies.values()),
        )
        self._db.commit()

    def __len__(self) -> int:
        return self._one("SELECT max(number) FROM inputs") or 0

    def _is_done(self, key: str) -> bool:
        return bool(self._one("SELECT bookmark IS NULL FROM places WHERE key = ?", key))

    def done_before(self) -> float:
        """How many inputs' worth of work is already stored."""
        return self._one("SELECT total(share) FROM inputs JOIN places USING (key)")

    def stale_count(self) -> int:
        """How many files' stored work is of no use to this run."""
        return self._one("SELECT count(*) FROM places WHERE key NOT IN (SELECT key FROM inputs)")

    _LEFT = "FROM inputs LEFT JOIN places USING (key) WHERE (share IS NULL OR bookmark IS NOT NULL)"

    def left(self) -> tuple[int, int]:
        """How many photos and videos are unfinished, going by their names."""
        count, videos = self._db.execute(f"SELECT count(*), total(video) {self._LEFT}").fetchone()
        return count - int(videos), int(videos)

    def next_task(self, after: int, most: int) -> tuple[int, list[Item], float]:
        """The next unfinished video, or up to `most` photos; with the last one's number, and the
        share that is done."""
        rows = self._db.execute(
            "SELECT number, video, share, key, source, path, size, copy, bookmark "
            f"{self._LEFT} AND number > ? ORDER BY number LIMIT ?",
            [after, most],
        ).fetchall()
        videos = [i for i, row in enumerate(rows) if row[1]]
        rows = rows[: max(videos[0], 1)] if videos else rows
        items = [
            Item(key, _text(source), _text(path), size, copy and _text(copy), bookmark)
            for *_, key, source, path, size, copy, bookmark in rows
        ]
        return rows[-1][0] if rows else after, items, sum(row[2] or 0 for row in rows)

    def _insert(self, pieces: Iterable[Piece]) -> None:
        for key, rows, bookmark, share in pieces:
            self._db.execute("INSERT INTO pieces (key, rows) VALUES (?, ?)", [key, rows])
            self._db.execute(
                "INSERT OR REPLACE INTO places VALUES (?, ?, ?)", [key, bookmark, share]
            )

    def add(self, pieces: list[Piece]) -> None:
        with self._db:
            self._insert(pieces)
        self.has_work = True

    def in_order(self) -> Iterator[list[list[Any]] | None]:
        """Each piece's rows, in the inputs' order; None whenever the next is not there yet."""
        for number in range(1, len(self) + 1):
            key, last = self._one("SELECT key FROM inputs WHERE number = ?", number), 0
            query = "SELECT number, rows FROM pieces WHERE key = ? AND number > ? LIMIT 1"
            while (piece := self._db.execute(query, [key, last]).fetchone()) or not self._is_done(
                key
            ):
                last = piece[0] if piece else last
                yield piece and json.loads(piece[1])

    def wrote(self, path: str) -> bool:
        """Whether the file is what an earlier run of this job wrote, and so may be replaced."""
        query = "SELECT size IS NULL OR (size = ? AND modified = ?) FROM written WHERE path = ?"
        return bool(self._one(query, *_status(path)[:2], _raw(os.path.realpath(path))))

    def check_free(self, path: str, overwrite: bool) -> None:
        check_free(path, overwrite or self.wrote(path))

    def partial_for(self, path: str) -> str | None:
        """Where to write it meanwhile, so that a kill leaves nothing lying about."""
        beside = self._folder and os.path.dirname(self._folder)
        same = self._folder and os.path.dirname(os.path.realpath(path)) == beside
        return os.path.join(self._folder or "", os.path.basename(path) + ".part") if same else None

    @contextmanager
    def writing(self, path: str, overwrite: bool) -> Iterator[BinaryIO]:
        def record(partial: str) -> None:
            with self._db:
                values = _raw(os.path.realpath(path)), *_status(partial)[:2]
                self._db.execute("INSERT OR REPLACE INTO written VALUES (?, ?, ?)", values)

        if not overwrite and self.wrote(path) and os.path.lexists(path):
            os.remove(os.path.realpath(path))  # or a second kill would leave one that is not known
        with whole_file(path, overwrite, partial=self.partial_for(path), finished=record) as file:
            yield file


def _is_video(path: str) -> bool:
    return suffix_of(path) in VIDEO_SUFFIXES or suffix_of(path) == ".ts"


def _opened_out(path: str, avoid: str | None) -> Iterator[tuple[bytes, str | MienError]]:
    if is_address(path):
        yield b"", address_error(path)
    elif not os.path.isdir(path):
        yield b"", path
    else:
        found = None
        for found in walk_media(path, avoid):
            yield found
        if not found:
            yield b"", MienError("This folder holds no photo or video. Check the path.", path)
