"""Each participant's probabilities over time, in as many bins as the page has room for."""

import base64
import math
from typing import Any

import numpy as np

from mien.study.table import Array, Table, runs

MOST_TIMELINES, MOST_BYTES, MOST_SPANS = 300, 2_400_000, 20_000


def timelines(table: Table) -> tuple[list[dict[str, Any]], int]:
    """Those that are drawn, and how many more there are."""
    every = []
    for source, rows in table.recordings.items():
        timed = rows.start + np.flatnonzero(table.durations[rows] > 0)
        if len(timed):
            every += [(source, name, own, timed) for name, own in table.people(rows)]
    drawn = every[:MOST_TIMELINES]
    frames = sum(table.frames[timed[-1]] - table.frames[timed[0]] + 1 for *_, timed in drawn)
    fineness = min(1, MOST_BYTES / len(table.classes) / max(frames, 1))
    lines = [_timeline(table, *each, fineness, MOST_SPANS // len(drawn)) for each in drawn]
    return lines, len(every) - len(drawn)


def _timeline(
    table: Table, source: str, name: str, own: Array, timed: Array, fineness: float, most_spans: int
) -> dict[str, Any]:
    start, end = table["time"][timed[0]], table["time"][timed[-1]] + table.durations[timed[-1]]
    count = math.ceil(fineness * (table.frames[timed[-1]] - table.frames[timed[0]] + 1))
    edges, usable = np.linspace(start, end, count + 1), own[table.usable[own]]
    # Each class's probability, integrated over the usable time: a gap adds nothing to any.
    bins = np.zeros((len(table.classes), count))
    if len(usable):
        begins, durations = table["time"][usable], table.durations[usable]
        knots = np.maximum.accumulate(np.stack([begins, begins + durations], 1).ravel())
        for row, chances in zip(bins, table.chances[usable].T, strict=True):
            totals = np.append(0, np.repeat(np.cumsum(chances * durations), 2)[:-1])
            row[:] = np.diff(np.interp(edges, knots, totals)) / (edges[1] - edges[0])
    # The participant's own rows say which marker a frame has; any row does where there is none.
    rows = np.concatenate([own[table.durations[own] > 0], timed])
    rows = rows[np.unique(table.frames[rows], return_index=True)[1]]
    spans = [
        [label, table["time"][first], (table["time"][last] + table.durations[last]).round(6)]
        for first, last in (rows[[run.start, run.stop - 1]] for run in runs(table.trials(rows)))
        if (label := table["marker"][first])
    ]
    return {
        "participant": name,
        "source": source,
        "start": start,
        "end": end,
        "bins": base64.b64encode((255 * bins).round().clip(0, 255).astype(np.uint8).data).decode(),
        "markers": spans[:most_spans],
        "row": int(usable[0]) if len(usable) else None,
    }
