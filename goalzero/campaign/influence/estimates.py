"""What a campaign has learned, as plain data, and whether its outcomes fit the model at all."""

from collections.abc import Iterator

import numpy as np

from envs.readers.cells import quoted
from envs.support.validation import Json
from goalzero.campaign.influence.belief import Belief
from goalzero.campaign.influence.posterior import as_chance
from goalzero.campaign.influence.spread_model import RECEIVER, SENDER, UNPROMPTED
from goalzero.campaign.labels import Labels

_MOST_AVERAGED = 500  # ties or people, in a mean chance
_FALSE_ALARMS = 0.01  # at most this share of the campaigns that do follow the model


def describe_belief(now: Belief, before: Belief, labels: Labels) -> Json:
    """`before` is the belief without any outcomes."""
    prior = {(row["of"], row.get("kind")): row for row in _estimates(before)}
    rows = list(_estimates(now))
    for row in rows:
        first = prior.get((row["of"], row.get("kind")))
        row["prior"] = first and {name: first[name] for name in ("estimate", "low", "high")}
    return {"estimates": rows, "misfit": _misfit(now, labels)}


def _estimates(belief: Belief) -> Iterator[Json]:
    model, posterior, draws = belief.model, belief.posterior, belief.posterior.draws
    kinds = model.kinds[model.groups]
    for kind in np.unique(model.kinds).tolist():
        chances = as_chance(belief.hazards(draws, _some_of(kinds == kind))).mean(axis=0)
        tries = int(np.sum(kinds[belief.exposures.ties] == kind))
        yield {"of": "tie", "kind": kind, "tries": tries} | posterior.interval(chances)
    if kinds.size:
        yield {"of": "receiver_dilution"} | posterior.interval(0.5 ** draws[:, RECEIVER])
        yield {"of": "sender_dilution"} | posterior.interval(0.5 ** draws[:, SENDER])
    yield {"of": "unprompted"} | posterior.interval(as_chance(np.exp(draws[:, UNPROMPTED])))
    if attendance := belief.attendance:
        asked = belief.outcomes.came | belief.outcomes.declined
        people = _some_of(np.ones(asked.size, bool))
        chances = attendance.chances(attendance.posterior.draws, people).mean(axis=0)
        yield {"of": "attendance", "tries": int(asked.sum())} | attendance.posterior.interval(
            chances
        )


def _some_of(mask: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(np.flatnonzero(mask))[:_MOST_AVERAGED]


def _misfit(belief: Belief, labels: Labels) -> str | None:
    """Names the class of trials whose number of joiners is least credible, if it is incredible.

    The test is Hoeffding's bound on a sum of independent trials, with Bonferroni's correction.
    """
    names, totals = zip(*_classes(belief, labels), strict=True)
    counts, joined, expected = np.transpose(totals)
    share, chance = np.clip([joined, expected] / np.maximum(counts, 1), 1e-12, 1 - 1e-12)
    divergence = share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance))
    worst = int(np.argmax(counts * divergence))
    if counts[worst] * divergence[worst] < np.log(2 * len(names) / _FALSE_ALARMS):
        return None
    return (
        f"of {counts[worst]:,.0f} {names[worst]}, {joined[worst]:,.0f} joined, "
        f"where the best fit expects {expected[worst]:,.1f}"
    )


def _classes(belief: Belief, labels: Labels) -> Iterator[tuple[str, np.ndarray]]:
    """Yields each class in words, with its trials, its joiners, and the joiners expected."""
    seen, posterior = belief.exposures, belief.posterior
    unprompted = posterior.expect(lambda parameters: as_chance(np.exp(parameters[UNPROMPTED])))

    def untried(count: int, joined: int) -> np.ndarray:
        return np.array([count, joined, count * unprompted])

    def chances(parameters: np.ndarray) -> np.ndarray:
        hazards = np.bincount(seen.trial_of, belief.hazards(parameters[None], seen.ties)[:, 0])
        return as_chance(hazards + np.exp(parameters[UNPROMPTED]))

    trials = np.column_stack([np.ones(seen.joined.size), seen.joined, posterior.expect(chances)])
    for day, counts in enumerate(zip(seen.untried, seen.untried_joiners, strict=True)):
        yield f"people whom a contact tried on day {day + 1}", trials[seen.days == day].sum(axis=0)
        yield f"people whom no contact tried on day {day + 1}", untried(*counts)
    yield "people and days on which a contact's try was already over", untried(*seen.after_a_try())

    # A contact who has several ties to one person counts once.
    senders, trial_of = np.unique([belief.model.tails[seen.ties], seen.trial_of], axis=1)
    several = np.bincount(trial_of) > 1
    yield "people whom several contacts tried at once", trials[several].sum(axis=0)
    senders, starts = np.unique(senders, return_index=True)
    for name, totals in zip(
        labels.named(senders), np.add.reduceat(trials[trial_of], starts), strict=True
    ):
        yield f"people whom {quoted(name)} tried to persuade", totals
