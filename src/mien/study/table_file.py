"""Read back a table that mien wrote, and that may since have been through a spreadsheet."""

import re
from typing import Any

import numpy as np

from mien.errors import MienError, require
from mien.media.files import open_file, suffix_of
from mien.results import LANDMARK_COLUMNS
from mien.sheets import decoded, find_header, is_workbook, read_bytes
from mien.study.table import TEXTS, Array, Table, is_number, numbered

MOST_ROWS = 20_000_000
_REQUIRED = ("source", "frame", "time", "status")
_HEAD_BYTES = 2**18
_BLANKS = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None", "-")
_REMEDY = "Give a table that `mien analyze` or `mien live` wrote."


def read_table(path: str) -> Table:
    require("pyarrow", "report", "Reading a table")
    import pyarrow

    try:
        cells = _cells(path)
        if cells.num_rows > MOST_ROWS:
            raise MienError(f"It is over the limit of {MOST_ROWS:,} rows. Use --fps.", path)
        names = cells.column_names
        own = names[names.index("marker_time") + 1 :] if "marker_time" in names else []
        extras = [n for n in own if not (n in TEXTS or n in LANDMARK_COLUMNS or is_number(n))]
        columns = {
            name: _numbers(cells[name], name, path) if is_number(name) else _texts(cells[name])
            for name in names
            if name in TEXTS or is_number(name) or name in extras
        }
    except (pyarrow.ArrowException, UnicodeError) as error:
        problem = f"It cannot be read as a table ({str(error)[:200]})."
        raise MienError(f"{problem} Save it as CSV UTF-8.", path) from error
    return checked(Table(columns, extras), path)


def _cells(path: str) -> Any:
    import pyarrow
    from pyarrow import csv, json, parquet

    with open_file(path) as file:
        head = file.read(_HEAD_BYTES)
        file.seek(0)
        if head.startswith(b"PAR1"):
            return parquet.read_table(file)
        if suffix_of(path) == ".jsonl":
            return json.read_json(file)
        if is_workbook(head):
            head = read_bytes(path)
        elif len(head) == _HEAD_BYTES:  # so as not to end within a letter
            head = head[: head.rfind(b"\n") // 2 * 2]
        header = find_header(path, head, dict.fromkeys(_REQUIRED, ()), _REQUIRED)
        names = _column_names(header.cells, path)
        if header.separator is None:
            rows = ([*cells, *[""] * len(names)][: len(names)] for _, cells in header.lines)
            return pyarrow.table([*zip(*rows, strict=True)] or [()] * len(names), names)

        def ragged(row: Any) -> str:
            return "error" if re.search(r"\w", row.text) else "skip"

        encoding = decoded(head, path).encoding.replace("ascii", "utf8").replace("utf_8", "utf8")
        own = names[names.index("marker_time") :] if "marker_time" in names else []
        wanted = [
            n
            for n in names
            if n in TEXTS or is_number(n) or (n in own and n not in LANDMARK_COLUMNS)
        ]
        return csv.read_csv(
            file,
            csv.ReadOptions(skip_rows=header.line, column_names=names, encoding=encoding),
            csv.ParseOptions(
                delimiter=header.separator, newlines_in_values=True, invalid_row_handler=ragged
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pyarrow.string()), include_columns=wanted
            ),
        )


def _column_names(cells: list[str], path: str) -> list[str]:
    names = []
    for i, cell in enumerate(map(_unguarded, cells)):
        plain = "_".join(cell.lower().split())
        known = plain in TEXTS or is_number(plain)
        name = "p_" + cell[2:].lower() if plain.startswith("p_") else plain if known else cell
        if known and name in names:
            raise MienError(f"It has two columns named {name}. Remove one.", path)
        names.append(name if name and name not in names else f" {i}")
    return names


def _unguarded(text: str) -> str:
    """Without the apostrophe that kept a spreadsheet from running it as a formula."""
    return re.sub(r"^'(?= *[-+=@])", "", text).strip()


def _texts(column: Any) -> Array:
    coded = column.cast("string").fill_null("").combine_chunks().dictionary_encode()
    texts = [_unguarded(text) for text in coded.dictionary.to_pylist()]
    return np.array(texts, object)[coded.indices.to_numpy()]


def _numbers(column: Any, name: str, path: str) -> Array:
    import pyarrow
    from pyarrow import compute

    if not pyarrow.types.is_string(column.type):
        return column.cast("double").to_numpy()
    column = compute.utf8_trim_whitespace(column)
    column = compute.if_else(compute.is_in(column, pyarrow.array(_BLANKS)), None, column)
    # Where decimals follow a comma, a point can only part thousands.
    if compute.any(compute.match_substring(column, ",")).as_py():
        whole = name in ("frame", "face", "trial", "x", "y", "w", "h")
        if compute.any(compute.match_substring(column, ".")).as_py():
            raise MienError(
                f"Its column {name} mixes points and commas. Use one, for decimals.", path
            )
        column = compute.replace_substring(column, ",", "" if whole else ".")
    try:
        return column.cast("double").to_numpy()
    except pyarrow.ArrowInvalid as error:
        value = str(error).partition("string: ")[2].partition(" as a")[0]
        problem = f"Its column {name} holds {value}, which is not a number."
        raise MienError(f"{problem} Format that column as plain numbers.", path) from error


def checked(table: Table, path: str | None) -> Table:
    """The table without blank or repeated rows, and in order, however it had been sorted."""
    lacking = [name for name in _REQUIRED if name not in table]
    if lacking or not table.classes:
        raise MienError(f"It has no column named {[*lacking, 'p_happy'][0]}. {_REMEDY}", path)
    for name in {"status", "quality"} & table.columns.keys():
        texts, codes = numbered(table[name])
        table.columns[name] = np.array([text.lower() for text in texts], object)[codes]
    rows = np.flatnonzero((table["source"] != "") | (table["status"] != ""))
    if not len(rows):
        raise MienError(f"It has no rows. {_REMEDY}", path)
    status, frame = table["status"][rows], table["frame"][rows]
    if odd := set(numbered(status)[0]) - {"ok", "no_face", "error"}:
        raise MienError(f"A row's status is {min(odd)!r}. {_REMEDY}", path)
    if np.isnan(frame[status != "error"]).any():
        raise MienError(f"A row has no frame. {_REMEDY}", path)
    keys = np.nan_to_num(
        [table["face"][rows], frame, numbered(table["source"][rows])[1]], nan=2**52
    )
    order = np.lexsort(keys)
    rows, repeated = rows[order], np.append(False, (np.diff(keys[:, order]) == 0).all(0))
    here, before = rows[repeated], rows[np.flatnonzero(repeated) - 1]
    if not np.array_equal(table.chances[here], table.chances[before], equal_nan=True):
        problem = "It has different rows for one source, frame and face."
        raise MienError(f"{problem} Give each recording its own name under source.", path)
    rows = rows[~repeated]
    result = Table({name: column[rows] for name, column in table.columns.items()}, table.extras)
    untimed = np.isnan(result["time"]) & (result["status"] != "error")
    sources = set(result["source"][untimed])
    if any(np.isfinite(result["time"][result.recordings[source]]).any() for source in sources):
        raise MienError(f"A row of a video has no time. {_REMEDY}", path)
    backward = (np.diff(result["time"]) < 0) & (result["source"][1:] == result["source"][:-1])
    if backward.any() or (abs(result.chances[result.found].sum(1) - 1) > 0.05).any():
        problem = (
            "Its times run backwards" if backward.any() else "Its probabilities do not sum to 1"
        )
        remedy = (
            "A spreadsheet may have misread the decimal points; use the table as mien wrote it."
        )
        raise MienError(f"{problem}. {remedy}", path)
    return result
