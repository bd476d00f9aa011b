"""Tables that people supply, as spreadsheets and editors really save them."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from charset_normalizer import from_bytes

from mien.errors import MienError
from mien.media.files import open_file
from mien.wording import listed

MOST_BYTES = 64 * 10**6
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # rows that are not empty
_Lines = Iterator[tuple[int, list[str]]]


def read_sheet(
    path: str, columns: dict[str, tuple[str, ...]], required: tuple[str, ...]
) -> list[tuple[int, dict[str, str]]]:
    """Each row under the header: its line number, and its cells in those `columns` that it has.

    `columns` gives each column's other spellings. The header is the first row with the `required`.
    """
    text = _text(path)
    nearest: tuple[int, list[str]] = (-1, [])
    for separator in _SEPARATORS:
        lines = _lines(text, separator, path)
        for _, cells in islice(lines, _HEADER_WITHIN):
            places = _places(cells, columns)
            lacking = [name for name in required if name not in places]
            if not lacking:
                return _rows(lines, cells, places, path)
            nearest = max(nearest, (len(places), lacking))
    raise MienError(
        f"It has no column named {listed(nearest[1] or list(required))}. "
        f"Its header must name {' and '.join(required)}.",
        path,
    )


def _text(path: str) -> str:
    with open_file(path) as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise MienError(f"It is over the limit of {MOST_BYTES // 10**6} MB. Shorten it.", path)
    text = from_bytes(data, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None or data.startswith(b"PK\x03\x04"):
        raise MienError("It is not text that mien can read. Save it as CSV UTF-8.", path)
    return str(text)


def _lines(text: str, separator: str, path: str) -> _Lines:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        problem = f"Line {reader.line_num} cannot be read ({error})."
        raise MienError(f"{problem} Check its quotation marks.", path) from error


def _key(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _places(header: list[str], columns: dict[str, tuple[str, ...]]) -> dict[str, list[int]]:
    keys = [_key(cell) for cell in header]
    places = {
        name: [i for i, key in enumerate(keys) if key in ((name,) if name in keys else others)]
        for name, others in columns.items()
    }
    return {name: found for name, found in places.items() if found}


def _rows(
    lines: _Lines, header: list[str], places: dict[str, list[int]], path: str
) -> list[tuple[int, dict[str, str]]]:
    for name, found in places.items():
        if len(found) > 1:
            rivals = listed([header[i] for i in found])
            raise MienError(f"The columns {rivals} could each be {name}. Rename all but one.", path)
    rows = []
    for line, cells in lines:
        if any(cells[len(header) :]):
            problem = f"Line {line} has more cells than the header."
            raise MienError(f"{problem} Put quotation marks around text with a separator.", path)
        if cells != header:  # as where two tables were joined
            cells += [""] * len(header)
            rows.append((line, {name: cells[found[0]] for name, found in places.items()}))
    return rows
