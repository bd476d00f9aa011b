"""Resting values, from files or from a marker, and each row's change from them."""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mien.analysis.columns import Column
from mien.analysis.results import COLUMNS
from mien.errors import MienError
from mien.study.baseline_file import Baseline, is_baseline, read_baseline
from mien.study.bids import Inheritance, entities_of
from mien.study.marker_files import RoleKey
from mien.study.markers import Spans
from mien.study.matching import NamedFiles, files_under
from mien.study.participants import Roster, is_track, name_of
from mien.study.table import BASELINED, Array, Table
from mien.vision.networks import bundled_networks, landmarks_hash
from mien.wording import counted, listed

Rests = dict[RoleKey, dict[str, float]]  # each output's resting value, by source and participant


def resting_values(table: Table, rows: Array) -> dict[str, float]:
    """The medians of the usable ones among `rows`, which a blink does not move."""
    rows = rows[table.usable[rows]]
    known = (
        (name, table[name][rows].astype(float).round(6)) for name in BASELINED if name in table
    )
    columns = ((name, values[np.isfinite(values)]) for name, values in known)
    return {name: round(float(np.median(values)), 4) for name, values in columns if len(values)}


def read_baselines(
    given: str | Baseline, roster: Roster, networks: Mapping[str, str], notes: list[str]
) -> tuple[Rests, list[str]]:
    """From one baseline for all, or from a folder of them. Also gives the folder's baselines.

    `networks` has the SHA-256 of the table's networks. With none, a baseline is taken as it is.
    """
    keys = [(source, role.participant) for source, roles in roster.items() for role in roles]
    people = list(dict.fromkeys(person for _, person in keys))
    if isinstance(given, Baseline) or not os.path.isdir(given):
        name = given if isinstance(given, str) else "The baseline"
        baseline = read_baseline(given) if isinstance(given, str) else given
        if len(people) > 1:
            notes.append(
                f"{name}: It serves {counted(len(people), 'participant')}. "
                "If they are not one person, give a folder with a file for each."
            )
        chosen, baselines, files = dict.fromkeys(keys, name), {name: baseline}, []
    else:
        files = [*filter(is_baseline, files_under(given, None))]
        bids = [file for file in files if "sub" in entities_of(file)]
        named = NamedFiles(given, [file for file in files if file not in bids], keys)
        inheritance, chosen = Inheritance(given, bids), {}
        for key in keys:
            file = named.file_for(*key, shared=len(roster[key[0]]) > 1)
            if (
                file := file
                or inheritance.file_for(*key)
                or inheritance.file_for(*key, strict=False)
            ):
                chosen[key] = file
        if not chosen:
            problem = f"No baseline in it is named for a participant: {listed(people)}."
            raise MienError(f"{problem} Name each file as its participant is.", given)
        baselines = {file: read_baseline(file) for file in dict.fromkeys(chosen.values())}
    values = {name: _usable_with(each, networks, name) for name, each in baselines.items()}
    return {key: values[name] for key, name in chosen.items()}, files


def _usable_with(baseline: Baseline, networks: Mapping[str, str], name: str) -> dict[str, float]:
    """The baseline's values that hold for these networks, or can be converted to theirs."""
    if not networks:
        return {**baseline.measures, **baseline.outputs}
    measures: Mapping[str, float] | None = None
    if baseline.landmarks == landmarks_hash(networks):
        measures = baseline.measures
    elif landmarks_hash(networks) == landmarks_hash(bundled_networks().hashes):
        measures = bundled_networks().migrate_measures(baseline.landmarks, baseline.measures)
    if measures is None:
        problem = "Another landmark network measured it, whose differences would pass for changes."
        raise MienError(f"{problem} Calibrate again, with the same `model=` as the table's.", name)
    units: Mapping[str, float] = {}
    if baseline.expression == networks.get("expression"):
        units = baseline.outputs
    elif networks.get("expression") == bundled_networks().hashes.get("expression"):
        units = bundled_networks().migrate_action_units(baseline.expression, baseline.outputs)
    return {**measures, **units}


def rests_in_marker(table: Table, spans: Spans, label: str, notes: list[str]) -> Rests:
    """A recording that has the marker uses its own; one that has not, the person's others."""
    rests, pooled, lacking = Rests(), defaultdict(list), []
    for source, rows in table.recordings.items():
        for name, own in table.people(rows):
            edges = [
                s[2:] for s in spans.get((source, name_of(name)), []) if s.marker.label == label
            ]
            if not edges:
                lacking.append((source, name))
                continue
            own = own[table.usable[own]]
            bounds = np.searchsorted(table["time"][own], edges).tolist()
            within = np.unique(np.concatenate([own[first:last] for first, last in bounds]))
            rests[source, name] = resting_values(table, within)
            pooled[name].append(within)
    borrowing = [key for key in lacking if key[1] in pooled and not is_track(key[1])]
    values = {name: resting_values(table, np.concatenate(pooled[name])) for _, name in borrowing}
    if borrowing:
        notes.append(
            f"There is no marker {label!r} in {listed([source for source, _ in borrowing])}, so "
            "the participant's other recordings give the baseline. A moved camera then counts as "
            "a change."
        )
    return rests | {key: values[key[1]] for key in borrowing}


def change_columns(outputs: Mapping[str, Column]) -> dict[str, Column]:
    """The declaration of `delta_NAME` for each output that has a baseline."""
    changes = {}
    for each in (each for each in outputs.values() if each.baselined):
        span = each.bounds[1] - each.bounds[0] if each.bounds else None
        changes[f"delta_{each.name}"] = replace(
            each,
            name=f"delta_{each.name}",
            meaning=f"change from rest: {each.meaning}",
            bounds=(-span, span) if span else None,
            baselined=False,
        )
    return changes


def add_changes(table: Table, rests: Rests, notes: list[str]) -> list[str]:
    """Add the columns `delta_NAME`, and give their names."""
    columns = change_columns(table.outputs)
    names = [name.removeprefix("delta_") for name in columns]
    known, which = list[dict[str, float]](), np.full(len(table), -1)
    without, partial = dict[str, None](), defaultdict[tuple[str, ...], dict[str, None]](dict)
    for source, rows in table.recordings.items():
        for person, own in table.people(rows):
            if rest := rests.get((source, person)):
                which[own] = len(known)
                known.append(rest)
                if missing := tuple(name for name in names if name not in rest):
                    partial[missing][person] = None
            elif not is_track(person) and table.found[own].any():
                without[person] = None
    if without:
        notes.append(f"There is no baseline for {listed([*without])}, so their changes are empty.")
    notes += [
        f"The baseline of {listed([*people])} has no {listed([*missing], 3)} for these networks, "
        "so those changes are empty. Calibrate again to have them."
        for missing, people in partial.items()
    ]
    for name in names:
        resting = np.array([*(rest.get(name, np.nan) for rest in known), np.nan])
        change = (table[name] - resting[which]).round(COLUMNS[name].decimals)
        table.columns[f"delta_{name}"] = change.astype(np.float32)
    table.derived |= columns
    return list(columns)
