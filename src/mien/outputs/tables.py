"""The table, streamed as CSV, JSON Lines or Parquet."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, BinaryIO

from mien.errors import MienError, UsageError, require
from mien.media.files import suffix_of
from mien.results import Frame
from mien.wording import printable

Row = dict[str, Any]
Writer = Callable[[BinaryIO, dict[str, type], Iterable[Row]], None]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_NUMBER = re.compile(r"[-+][0-9.]+")
_PARQUET_GROUP = 2048  # rows held in memory


def rows_of(result: Frame | MienError, landmarks: bool) -> Iterator[Row]:
    """A row for each face, or one row that says why there is none."""
    source = printable(result.source or "")
    if isinstance(result, MienError):
        yield {"source": source, "status": "error", "message": printable(result.problem)}
    elif not result.faces:
        row = {"source": source, "frame": result.index, "time": result.time, "status": "no_face"}
        yield row | ({"timestamp": result.timestamp} if result.timestamp else {})
    else:
        for face in result.faces:
            yield face.to_dict(landmarks) | {"source": source}


def write_csv(file: BinaryIO, columns: dict[str, type], rows: Iterable[Row]) -> None:
    text = io.TextIOWrapper(file, encoding="utf-8", newline="", write_through=True)
    try:
        table = csv.writer(text)
        table.writerow(columns)
        for row in rows:
            # A spreadsheet would run this as a formula. With ./ it is text, and the same file.
            if row["source"].lstrip(" ").startswith(_FORMULA_STARTS):
                row["source"] = "./" + row["source"]
            name = row.get("expression", "")
            if name.lstrip(" ").startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(name):
                row["expression"] = "'" + name
            table.writerow(map(row.get, columns))
    finally:
        text.detach()


def write_jsonl(file: BinaryIO, columns: dict[str, type], rows: Iterable[Row]) -> None:
    empty = dict.fromkeys(columns)
    for row in rows:
        file.write(json.dumps(empty | row, ensure_ascii=False).encode() + b"\n")


def write_parquet(file: BinaryIO, columns: dict[str, type], rows: Iterable[Row]) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    types = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64()}
    schema = pyarrow.schema({name: types[kind] for name, kind in columns.items()})
    rows = iter(rows)
    with ParquetWriter(file, schema) as table:
        while group := list(islice(rows, _PARQUET_GROUP)):
            table.write_table(pyarrow.Table.from_pylist(group, schema))


def writer_for(path: str) -> Writer:
    writers = {".csv": write_csv, ".jsonl": write_jsonl, ".parquet": write_parquet}
    suffix = suffix_of(path)
    if suffix not in writers:
        raise UsageError("A table's name must end in .csv, .jsonl or .parquet.", path)
    if suffix == ".parquet":
        require("pyarrow", "parquet", "Parquet")
    return writers[suffix]
