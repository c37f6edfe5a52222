"""Turns the options of `start` and `amend` into the fields of an `InfluenceCase`."""

import numpy as np

from envs.readers.cells import check_labels, listed, normalise, quoted
from envs.readers.network import Network
from envs.readers.options import ReadOptions
from envs.support.validation import InputError, Json
from goalzero.campaign.case import pop_marks
from goalzero.campaign.influence.ties import with_probability, with_ties
from goalzero.campaign.labels import Labels, updated
from goalzero.campaign.readers.roster import read_amounts, with_roster

AMOUNTS = {"values": "value", "costs": "cost", "attendance": "attendance"}  # option: its column
_DEFAULTS = {"values": 1.0, "costs": np.nan, "attendance": 1.0}
_DEFAULTS |= dict.fromkeys(("reached", "active", "excluded"), False)


def apply_options(
    fields: Json, labels: Labels, options: Json, reading: ReadOptions, day: int
) -> tuple[Json, Labels]:
    """An option that is not treated here replaces the field of its name."""
    fields, options = dict(fields), dict(options)
    labels = _add_people(fields, labels, options)
    count = len(labels.names)
    if "ties" in options:
        fields |= with_ties(fields, labels, options.pop("ties"), reading, day)
    if "probability" in options:
        fields |= with_probability(fields, labels, options.pop("probability"), day)
    for name, column in AMOUNTS.items():
        if name in options:
            # The first costs must be everyone's, even beside new people.
            known, everyone = fields[name], name == "costs" and fields[name] is None
            given = read_amounts(options.pop(name), column, labels, everyone)
            if name == "attendance" and known is None and len(given) < count:
                labels.notes.append(f"attendance: 1 for the {count - len(given):,} not listed")
            known = np.full(count, _DEFAULTS[name]) if known is None else known
            fields[name] = updated(known, given)
    fields |= {n: labels.mask(options.pop(n)) for n in ("reached", "active") if n in options}
    fields["excluded"] = pop_marks(options, "excluded", "included", fields["excluded"], labels)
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
    labels = Labels(network.labels, labels.encoding, labels.earlier)
    labels.notes += network.notes
    return labels
