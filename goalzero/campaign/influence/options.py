"""Turns the options of `start` and `amend` into the fields of an `InfluenceCase`."""

from pathlib import Path
from typing import Any

import numpy as np

from envs.readers.cells import check_labels, listed, normalise, quoted
from envs.readers.files import read_network
from envs.readers.network import Network
from envs.readers.options import ReadOptions
from envs.support.validation import InputError, Json
from goalzero.campaign.case import plural, pop_exclusions
from goalzero.campaign.labels import Labels, updated
from goalzero.campaign.readers.roster import read_amounts, with_roster

AMOUNTS = {"values": "value", "costs": "cost", "attendance": "attendance"}  # option: its column
_DEFAULTS = {"values": 1.0, "costs": np.nan, "attendance": 1.0}
_DEFAULTS |= dict.fromkeys(("reached", "active", "excluded"), False)


def apply_options(
    fields: Json, labels: Labels, options: Json, reading: ReadOptions
) -> tuple[Json, Labels]:
    """An option that is not treated here replaces the field of its name."""
    fields, options = dict(fields), dict(options)
    labels = _add_people(fields, labels, options)
    count = len(labels.names)
    if "ties" in options:
        fields |= _with_ties(fields, labels, _read_ties(options.pop("ties"), reading))
    for name, column in AMOUNTS.items():
        if name in options:
            given, known = read_amounts(options.pop(name), column, labels), fields[name]
            if name == "attendance" and known is None and len(given) < count:
                labels.notes.append(f"attendance: 1 for the {count - len(given):,} not listed")
            known = np.full(count, _DEFAULTS[name]) if known is None else known
            fields[name] = updated(known, given)
    fields |= {n: labels.mask(options.pop(n)) for n in ("reached", "active") if n in options}
    fields["excluded"] = pop_exclusions(options, fields["excluded"], labels)
    if fields["uncapped"]:
        fields |= {"uncapped": "budget" not in options, "budget": count}
    fields |= options
    if fields["costs"] is not None and fields["money"] is None:
        labels.notes.append("costs are counted, but limit nothing without --money")
    return fields, labels


def _add_people(fields: Json, labels: Labels, options: Json) -> Labels:
    """Extends the fields in place, for the option `people` and for strangers on a full roster."""
    people, notes = options.pop("people", ()), list(labels.notes)
    names = [normalise(str(n)).strip() for n in ([people] if isinstance(people, str) else people)]
    if names:
        check_labels(names)
        notes.append(f"added {listed(map(quoted, names))}")
        known = set(labels.names)
        for name in names:
            if not name:
                raise InputError("a name is empty")
            if name in known:
                raise InputError(f"{quoted(name)} is in the network already")
            known.add(name)
    rosters = {column: options[name] for name, column in AMOUNTS.items() if name in options}
    arcs = fields["tails"], fields["heads"], fields["probabilities"]
    network = with_roster(Network([*labels.names, *names], *arcs, notes), rosters, labels.encoding)
    if not (added := len(network.labels) - len(labels.names)):
        return labels
    for name, default in _DEFAULTS.items():
        if fields[name] is not None:
            fields[name] = np.pad(fields[name], (0, added), constant_values=default)
    labels = Labels(network.labels, labels.encoding)
    labels.notes += network.notes
    return labels


def _with_ties(fields: Json, labels: Labels, new: Network) -> Json:
    """New ties follow the network's own rule, unless they bring probabilities."""
    count, before = len(labels.names), fields["probabilities"]
    nodes = np.array([_person(new, labels, node) for node in range(len(new.labels))], np.int64)
    tails, heads, given = nodes[new.tails], nodes[new.heads], new.probabilities
    old = fields["tails"].astype(np.int64) * count + fields["heads"]
    notes = [note for note in new.notes[1:] if not note.startswith(("probabilities", "directed"))]
    if old.size and np.isin(fields["heads"].astype(np.int64) * count + fields["tails"], old).all():
        tails, heads, given = np.append(tails, heads), np.append(heads, tails), np.tile(given, 2)
        notes.append("they go both ways, as all the others do")
    if new.by_in_degree and not fields["by_in_degree"]:
        if not before.size or np.ptp(before):
            raise InputError("the new ties need probabilities: a column, or --probability=NUMBER")
        given = np.full(given.size, before[0])
        notes.append(f"their probability is {before[0]:g}, like all the others'")
    # Where a tie exists already, the new one comes first, so its probability is kept.
    keys, first = np.unique(np.append(tails * count + heads, old), return_index=True)
    tails, heads = (part.astype(np.int32) for part in np.divmod(keys, count))
    probabilities = np.append(given, before)[first]
    if by_in_degree := fields["by_in_degree"] and new.by_in_degree:
        probabilities = 1 / np.bincount(heads)[heads]
        notes.append("probabilities: 1 / in-degree, counted again")
    labels.notes += [plural(keys.size - old.size, "new arc"), *notes]
    arcs = {"tails": tails, "heads": heads, "probabilities": probabilities.astype(np.float32)}
    return arcs | {"by_in_degree": by_in_degree}


def _read_ties(ties: Any, reading: ReadOptions) -> Network:
    if isinstance(ties, str | Path) or hasattr(ties, "edges"):
        return read_network(ties, reading)
    import networkx as nx  # slow to import

    graph = nx.DiGraph()
    for tie in ties:
        if not isinstance(tie, list | tuple) or len(tie) not in (2, 3):
            raise InputError(f"a tie is (from, to) or (from, to, probability), not {quoted(tie)}")
        graph.add_edge(tie[0], tie[1], **({"p": tie[2]} if len(tie) == 3 else {}))
    return read_network(graph, reading)


def _person(ties: Network, labels: Labels, node: int) -> int:
    """The campaign's index for a node of the new ties."""
    try:
        return labels.index(ties.labels[node])
    except InputError as error:
        arcs = np.flatnonzero((ties.tails == node) | (ties.heads == node))[:1]
        ends = [quoted(ties.labels[end]) for end in (*ties.tails[arcs], *ties.heads[arcs])]
        where = f"the tie from {' to '.join(ends)}" if ends else "the ties"
        raise InputError(f"{where}: {error} Add someone new with --people") from None
