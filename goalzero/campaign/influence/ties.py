"""Amends a network's ties and their probabilities."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from envs.readers.cells import bounded, folded, quoted
from envs.readers.files import read_network
from envs.readers.network import Network, chance_of_any
from envs.readers.options import ReadOptions
from envs.readers.text import naming_errors
from envs.support.validation import InputError, Json, unknown
from goalzero.campaign.case import plural
from goalzero.campaign.labels import Labels

_TIE_FIELDS = ["tie_arcs", "tie_kinds", "tie_probabilities"]
ARC_FIELDS = ["tails", "heads", "probabilities", "by_in_degree", *_TIE_FIELDS]


class Ties(NamedTuple):
    pairs: np.ndarray  # the tail times the number of people, plus the head
    kinds: np.ndarray  # text, which is empty for a tie without a kind
    chances: np.ndarray
    given: np.ndarray  # whether the chance is the user's own, and not assumed
    since: np.ndarray  # the day on which the tie was added, or given that chance

    def take(self, rows: np.ndarray) -> "Ties":
        return Ties(*(column[rows] for column in self))


def with_probability(fields: Json, labels: Labels, given: Any, day: int) -> Json:
    """`given` is `in-degree`, one number for all ties, or a number for each of some kinds."""
    ties = ties_of(fields, len(labels.names))
    named = np.zeros(ties.pairs.size, bool)
    if given == "in-degree":
        return _as_fields(ties._replace(given=named), True, fields, labels)
    numbers = list(given.items()) if isinstance(given, Mapping) else [(None, given)]
    if isinstance(given, str) and "=" in given:
        numbers = [part.rpartition("=")[::2] for part in given.split(",")]
    chances, kinds = ties.chances.astype(float), sorted({*ties.kinds.tolist()} - {""})
    for kind, chance in numbers:
        if kind is not None and (kind := folded(str(kind))) not in kinds:
            no_kinds = InputError("the ties have no kinds, so give one probability for all")
            raise unknown("kind of tie", kind, kinds) if kinds else no_kinds
        rows = slice(None) if kind is None else ties.kinds == kind
        if named[rows].any():
            raise InputError(f"the kind {quoted(kind)} is given two probabilities; keep one")
        with naming_errors("the probability", " "):
            chances[rows], named[rows] = bounded(str(chance), 0, 1), True
    ties = Ties(
        ties.pairs, ties.kinds, chances, ties.given | named, np.where(named, day, ties.since)
    )
    return _as_fields(ties, False, fields, labels) | _without_prior(fields, ties.kinds[named])


def with_ties(fields: Json, labels: Labels, given: Any, reading: ReadOptions, day: int) -> Json:
    """New ties follow the network's own rule, unless they bring probabilities."""
    network, count = _read_ties(given, reading), len(labels.names)
    nodes = np.array([_person(network, labels, n) for n in range(len(network.labels))], np.int64)
    old, new = ties_of(fields, count), ties_of(vars(network), count, nodes)
    new = new._replace(since=np.full(new.pairs.size, day))
    notes = [n for n in network.notes[1:] if not n.startswith(("probabilities", "directed"))]

    def mirrored(pairs: np.ndarray) -> np.ndarray:
        return pairs % count * count + pairs // count

    if old.pairs.size and np.isin(mirrored(old.pairs), old.pairs).all():
        new = Ties(*map(np.append, new, new._replace(pairs=mirrored(new.pairs))))
        notes.append("they go both ways, as all the others do")
    if network.by_in_degree and not fields["by_in_degree"]:
        if not old.pairs.size or np.ptp(old.chances) > 1e-7:
            raise InputError("the new ties need probabilities: a column, or --probability=NUMBER")
        new = new._replace(chances=np.full(new.pairs.size, old.chances[0]), given=~new.given)
        notes.append(f"their probability is {old.chances[0]:g}, like all the others'")
    # A new tie replaces the pair's tie of the same kind. One without a kind matches any.
    replaced = np.isin(old.pairs, new.pairs[new.kinds == ""])
    replaced |= (old.kinds == "") & np.isin(old.pairs, new.pairs)
    both = Ties(*map(np.append, new, old.take(~replaced)))
    names, kinds = np.unique(both.kinds, return_inverse=True)
    first = np.unique(both.pairs * names.size + kinds, return_index=True)[1]
    if by_in_degree := fields["by_in_degree"] and network.by_in_degree:
        notes.append("probabilities: 1 / in-degree, counted again")
    labels.notes += [plural(np.setdiff1d(new.pairs, old.pairs).size, "new arc"), *notes]
    return _as_fields(both.take(first), by_in_degree, fields, labels)


def ties_of(fields: Json, count: int, nodes: np.ndarray | None = None) -> Ties:
    """`nodes` gives the index among `count` people for each node that the fields speak of."""
    nodes = np.arange(count) if nodes is None else nodes
    pairs = nodes[fields["tails"]] * count + nodes[fields["heads"]]
    kinds, chances = np.full(pairs.size, ""), fields["probabilities"]
    if (arcs := fields["tie_arcs"]) is not None:
        pairs, kinds, chances = pairs[arcs], fields["tie_kinds"], fields["tie_probabilities"]
        if fields["by_in_degree"]:  # a pair's ties share its probability equally
            chances = 1 - (1 - fields["probabilities"][arcs]) ** (1 / np.bincount(arcs)[arcs])
    if fields.get("tie_given") is not None:
        return Ties(pairs, kinds, chances, fields["tie_given"], fields["tie_since"])
    given = np.full(pairs.size, not fields["by_in_degree"])
    return Ties(pairs, kinds, chances, given, np.zeros(pairs.size, int))


def _without_prior(fields: Json, kinds: np.ndarray) -> Json:
    """A number that the user gives for a kind replaces what an earlier campaign learned of it."""
    if (earlier := fields["prior_kinds"]) is None:
        return {}
    kept = ~np.isin(earlier, kinds)
    rows = np.append(np.ones(fields["prior_mean"].size - kept.size, bool), kept)
    return {
        "prior_kinds": earlier[kept],
        "prior_mean": fields["prior_mean"][rows],
        "prior_covariance": fields["prior_covariance"][np.ix_(rows, rows)],
    }


def _as_fields(ties: Ties, by_in_degree: bool, before: Json, labels: Labels) -> Json:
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
    fields = dict(zip(ARC_FIELDS, values, strict=True))
    return fields | {"tie_given": ties.given, "tie_since": ties.since}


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
