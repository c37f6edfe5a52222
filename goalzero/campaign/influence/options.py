"""What a user says about a network, at the start or later, as the fields of a `InfluenceRules`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from envs.readers.cells import check_labels, listed, normalise, quoted
from envs.readers.files import read_network
from envs.readers.network import Network
from envs.readers.options import ReadOptions
from envs.support.validation import InputError, Json
from goalzero.campaign.case import exclusions, plural
from goalzero.campaign.labels import Label, Labels, updated
from goalzero.campaign.readers.roster import read_amounts

ROSTERS = {"values": "value", "costs": "cost", "attendance": "attendance"}
_DEFAULTS = {"values": 1.0, "costs": np.nan, "attendance": 1.0}
_MASKS = ("reached", "active", "excluded")


def changed(fields: Json, labels: Labels, options: Json) -> Json:
    """The options that are not read here replace the fields of their names."""
    options, fields, count = dict(options), dict(fields), len(labels.names)
    for name, wanted in ROSTERS.items():
        if name in options:
            given, known = read_amounts(options.pop(name), wanted, labels), fields.get(name)
            if name == "attendance" and known is None and len(given) < count:
                labels.notes.append(f"attendance: 1 for the {count - len(given):,} not listed")
            fields[name] = updated(
                np.full(count, _DEFAULTS[name]) if known is None else known, given
            )
    fields["excluded"] = exclusions(fields.get("excluded"), labels, options)
    fields |= options
    if fields.get("money") is not None and fields.get("costs") is None:
        raise InputError("money needs costs: give --costs a file, or one number for everyone")
    if fields.get("costs") is not None and fields.get("money") is None:
        labels.notes.append("costs are counted, but limit nothing without --money")
    return fields


def check_costs(costs: np.ndarray | None, invitable: np.ndarray, labels: Labels) -> None:
    if costs is not None and (missing := np.flatnonzero(np.isnan(costs) & invitable)).size:
        names = listed(map(quoted, labels.named(missing)))
        raise InputError(f"no cost is given for {names}; give one with --costs, or exclude them")


def with_people(fields: Json, labels: Labels, people: Iterable[Label]) -> tuple[Json, Labels]:
    names = [
        normalise(str(name)).strip() for name in ([people] if isinstance(people, str) else people)
    ]
    if not names:
        return fields, labels
    check_labels(names)
    known = set(labels.names)
    for name in names:
        if name in known or not name:
            raise InputError(
                f"{quoted(name)} is in the network already" if name else "a name is empty"
            )
        known.add(name)
    grown = Labels([*labels.names, *names], labels.encoding)
    grown.notes += [*labels.notes, f"added {listed(map(quoted, names))}"]
    more = {
        name: np.pad(fields[name], (0, len(names)), constant_values=default)
        for name, default in (_DEFAULTS | dict.fromkeys(_MASKS, False)).items()
        if fields[name] is not None
    }
    return fields | more, grown


def with_ties(fields: Json, labels: Labels, ties: Any, reading: ReadOptions) -> Json:
    """New ties follow the network's own rule, unless they bring probabilities."""
    new, count = _read_ties(ties, reading), len(labels.names)
    nodes = np.array([_person(new, labels, node) for node in range(len(new.labels))], np.int64)
    tails, heads, given = nodes[new.tails], nodes[new.heads], new.probabilities
    old = fields["tails"].astype(np.int64) * count + fields["heads"]
    notes = [note for note in new.notes[1:] if not note.startswith(("probabilities", "directed"))]
    if old.size and np.isin(fields["heads"].astype(np.int64) * count + fields["tails"], old).all():
        tails, heads, given = np.append(tails, heads), np.append(heads, tails), np.tile(given, 2)
        notes.append("they go both ways, as all the others do")
    by_in_degree, before = _is_by_in_degree(fields), fields["probabilities"]
    if new.by_in_degree and not by_in_degree:
        if not before.size or np.ptp(before):
            raise InputError("the new ties need probabilities: a column, or --probability=NUMBER")
        given = np.full(given.size, before[0])
        notes.append(f"their probability is {before[0]:g}, like all the others'")
    # Where a tie is there already, the new one comes first and so counts.
    keys, first = np.unique(np.append(tails * count + heads, old), return_index=True)
    tails, heads = (part.astype(np.int32) for part in np.divmod(keys, count))
    probabilities = np.append(given, before)[first]
    if by_in_degree := by_in_degree and new.by_in_degree:
        probabilities = 1 / np.bincount(heads)[heads]
        notes.append("probabilities: 1 / in-degree, counted again")
    labels.notes += [f"{plural(keys.size - old.size, 'new arc')}", *notes]
    arcs = {"tails": tails, "heads": heads, "probabilities": probabilities.astype(np.float32)}
    return fields | arcs | {"by_in_degree": by_in_degree}


def _read_ties(ties: Any, reading: ReadOptions) -> Network:
    if isinstance(ties, str | Path) or hasattr(ties, "edges"):
        return read_network(ties, reading)
    import networkx as nx  # slow to import

    graph = nx.DiGraph()
    for tie in ties:
        if not isinstance(tie, list | tuple) or len(tie) not in (2, 3):
            raise InputError(f"a tie is (from, to) or (from, to, probability), not {quoted(tie)}")
        graph.add_edge(tie[0], tie[1], **dict(zip(["p"], tie[2:], strict=False)))
    return read_network(graph, reading)


def _person(ties: Network, labels: Labels, node: int) -> int:
    try:
        return labels.index(ties.labels[node])
    except InputError as error:
        arcs = np.flatnonzero((ties.tails == node) | (ties.heads == node))[:1]
        ends = [quoted(ties.labels[end]) for end in (*ties.tails[arcs], *ties.heads[arcs])]
        where = f"the tie from {' to '.join(ends)}" if ends else "the ties"
        raise InputError(f"{where}: {error} Add someone new with --people") from None


def _is_by_in_degree(fields: Json) -> bool:
    """Format 1 did not record it."""
    if fields["by_in_degree"] is not None:
        return fields["by_in_degree"]
    heads = fields["heads"]
    return np.allclose(fields["probabilities"] * np.bincount(heads)[heads], 1)
