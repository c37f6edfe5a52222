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
    """Sorts the trials in several ways, and names the class whose joiners are least credible.

    The test is Hoeffding's bound on a sum of independent trials, with Bonferroni's correction.
    """
    seen, posterior = belief.exposures, belief.posterior
    unprompted = posterior.expect(lambda parameters: as_chance(np.exp(parameters[UNPROMPTED])))

    def of_trials(parameters: np.ndarray) -> np.ndarray:
        hazards = np.bincount(seen.trial_of, belief.hazards(parameters[None], seen.ties)[:, 0])
        return as_chance(hazards + np.exp(parameters[UNPROMPTED]))

    trials = np.array([np.ones(seen.joined.size), seen.joined, posterior.expect(of_trials)])
    senders, by_sender = np.unique(belief.model.tails[seen.ties], return_inverse=True)
    names = [f"people whom {quoted(name)} tried to persuade" for name in labels.named(senders)]
    totals = [np.bincount(by_sender, row[seen.trial_of]) for row in trials]
    classes = dict(zip(names, np.transpose(totals), strict=True))
    several = np.bincount(seen.trial_of) > 1
    classes["people whom several contacts tried at once"] = trials[:, several].sum(axis=1)
    untried = {"people and days on which a contact's try was already over": seen.after_a_try()}
    for day, counts in enumerate(zip(seen.untried, seen.untried_joiners, strict=True)):
        classes[f"people whom a contact tried on day {day + 1}"] = trials[:, seen.days == day].sum(
            1
        )
        untried[f"people whom no contact tried on day {day + 1}"] = counts
    classes |= {name: [count, won, count * unprompted] for name, (count, won) in untried.items()}

    counts, joined, expected = np.transpose(list(classes.values()))
    share, chance = np.clip([joined, expected] / np.maximum(counts, 1), 1e-12, 1 - 1e-12)
    divergence = share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance))
    worst = int(np.argmax(counts * divergence))
    if counts[worst] * divergence[worst] < np.log(2 * len(classes) / _FALSE_ALARMS):
        return None
    return (
        f"of {counts[worst]:,.0f} {list(classes)[worst]}, {joined[worst]:,.0f} joined, "
        f"where the best fit expects {expected[worst]:,.1f}"
    )
