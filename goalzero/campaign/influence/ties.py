"""Amends a network's ties and their probabilities."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from envs.readers.cells import bounded, quoted
from envs.readers.files import read_network
from envs.readers.network import Network, chance_of_any
from envs.readers.options import ReadOptions
from envs.readers.text import naming_errors
from envs.support.validation import InputError, Json, unknown
from goalzero.campaign.case import plural
from goalzero.campaign.labels import Labels

_TIE_FIELDS = ["tie_arcs", "tie_kinds", "tie_probabilities"]
ARC_FIELDS = ["tails", "heads", "probabilities", "by_in_degree", *_TIE_FIELDS]


class _Ties(NamedTuple):
    pairs: np.ndarray  # the tail times the number of people, plus the head
    kinds: np.ndarray  # text, which is empty for a tie without a kind
    chances: np.ndarray


def with_probability(fields: Json, labels: Labels, given: Any) -> Json:
    """`given` is `in-degree`, one number for all ties, or a number for each of some kinds."""
    ties = _ties_of(fields, np.arange(len(labels.names)), labels)
    if given == "in-degree":
        return _as_fields(ties, True, fields, labels)
    if isinstance(given, str) and "=" in given:
        given = dict(part.rpartition("=")[::2] for part in given.split(","))
    chances, kinds = ties.chances.astype(float), sorted({*ties.kinds.tolist()} - {""})
    for kind, chance in given.items() if isinstance(given, Mapping) else [(None, given)]:
        if kind is not None and (kind := str(kind).strip().casefold()) not in kinds:
            no_kinds = InputError("the ties have no kinds, so give one probability for all")
            raise unknown("kind of tie", kind, kinds) if kinds else no_kinds
        with naming_errors("the probability", " "):
            chances[slice(None) if kind is None else ties.kinds == kind] = bounded(
                str(chance), 0, 1
            )
    return _as_fields(ties._replace(chances=chances), False, fields, labels)


def with_ties(fields: Json, labels: Labels, given: Any, reading: ReadOptions) -> Json:
    """New ties follow the network's own rule, unless they bring probabilities."""
    network, count = _read_ties(given, reading), len(labels.names)
    nodes = np.array([_person(network, labels, n) for n in range(len(network.labels))], np.int64)
    old, new = _ties_of(fields, np.arange(count), labels), _ties_of(vars(network), nodes, labels)
    notes = [n for n in network.notes[1:] if not n.startswith(("probabilities", "directed"))]

    def mirrored(pairs: np.ndarray) -> np.ndarray:
        return pairs % count * count + pairs // count

    if old.pairs.size and np.isin(mirrored(old.pairs), old.pairs).all():
        new = _Ties(*map(np.append, new, new._replace(pairs=mirrored(new.pairs))))
        notes.append("they go both ways, as all the others do")
    if network.by_in_degree and not fields["by_in_degree"]:
        if not old.pairs.size or np.ptp(old.chances) > 1e-7:
            raise InputError("the new ties need probabilities: a column, or --probability=NUMBER")
        new = new._replace(chances=np.full(new.pairs.size, old.chances[0]))
        notes.append(f"their probability is {old.chances[0]:g}, like all the others'")
    # A new tie replaces the pair's tie of the same kind. One without a kind matches any.
    replaced = np.isin(old.pairs, new.pairs[new.kinds == ""])
    replaced |= (old.kinds == "") & np.isin(old.pairs, new.pairs)
    both = _Ties(*(np.append(one, other[~replaced]) for one, other in zip(new, old, strict=True)))
    names, kinds = np.unique(both.kinds, return_inverse=True)
    first = np.unique(both.pairs * names.size + kinds, return_index=True)[1]
    if by_in_degree := fields["by_in_degree"] and network.by_in_degree:
        notes.append("probabilities: 1 / in-degree, counted again")
    labels.notes += [plural(np.setdiff1d(new.pairs, old.pairs).size, "new arc"), *notes]
    return _as_fields(_Ties(*(column[first] for column in both)), by_in_degree, fields, labels)


def _ties_of(fields: Json, nodes: np.ndarray, labels: Labels) -> _Ties:
    """`nodes` gives the campaign's index for each node that the fields speak of."""
    pairs = nodes[fields["tails"]] * len(labels.names) + nodes[fields["heads"]]
    if (arcs := fields["tie_arcs"]) is None:
        return _Ties(pairs, np.full(pairs.size, ""), fields["probabilities"])
    chances = fields["tie_probabilities"]
    if fields["by_in_degree"]:  # a pair's ties share its probability equally
        chances = 1 - (1 - fields["probabilities"][arcs]) ** (1 / np.bincount(arcs)[arcs])
    return _Ties(pairs[arcs], fields["tie_kinds"], chances)


def _as_fields(ties: _Ties, by_in_degree: bool, before: Json, labels: Labels) -> Json:
    """Joins the ties into arcs, and notes how many of the earlier arcs have changed."""
    count = len(labels.names)
    pairs, arcs = np.unique(ties.pairs, return_inverse=True)
    tails, heads = (part.astype(np.int32) for part in np.divmod(pairs, count))
    chances = 1 / np.bincount(heads)[heads] if by_in_degree else chance_of_any(arcs, ties.chances)
    earlier = np.searchsorted(pairs, before["tails"].astype(np.int64) * count + before["heads"])
    changed = int(np.sum(~np.isclose(chances[earlier], before["probabilities"])))
    labels.notes.append(f"the probability changes on {plural(changed, 'arc')} of {earlier.size:,}")
    by_kind = [arcs, ties.kinds, ties.chances] if np.any(ties.kinds != "") else [None] * 3
    values = [tails, heads, chances.astype(np.float32), by_in_degree, *by_kind]
    return dict(zip(ARC_FIELDS, values, strict=True))


def _read_ties(ties: Any, reading: ReadOptions) -> Network:
    if isinstance(ties, str | Path) or hasattr(ties, "edges"):
        return read_network(ties, reading)
    import networkx as nx  # slow to import

    graph = nx.MultiDiGraph()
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
