"""What today's picks should add, and how near they are to the best that could be done today.

The certificate is OPIM's (Tang et al., SIGMOD 2018), with costs and attendance. One sample of RR
sets bounds the best choice from above, and an independent one bounds these picks from below.
"""

import math

import numpy as np
from numpy.random import Generator

from envs.support.validation import Json
from goalzero.campaign.influence.cascades import ParallelCascades
from goalzero.campaign.influence.rr_sets import Coverage, most_members, sample_by_value
from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState
from goalzero.campaign.labels import Labels

_CONFIDENCE = 0.99
_PILOT_SETS = 64  # these show how large the sets are
_MOST_SETS, _MOST_SETS_PER_NODE = 100_000, 1_000
_CASCADE_WORK, _MOST_WORDS = 400_000, 256  # the work is words of 64 cascades times nodes and arcs
_MOST_BOUNDS = 16  # each prefix of the greedy choice gives an upper bound; this many are tried
_SCOPE = (
    "It compares today's picks with any others for the same {}, if nobody were invited later. "
    "It does not cover the spread over the days, later picks, or doubt about the probabilities."
)


def explain(
    case: InfluenceRules, state: InfluenceState, picks: list[int], labels: Labels, rng: Generator
) -> Json:
    """A pick's gain is counted at the deadline, given the day's other picks and no later ones."""
    unreached = float(case.values[state.inactive].sum())
    if not (picks and unreached):
        reasons = [_reason(case, labels, pick, 0.0) | {"next_best": None} for pick in picks]
        return {"reasons": reasons, "gain": 0.0, "certificate": None}
    pilot_members = sample_by_value(case, state, _PILOT_SETS, rng).valid.size
    count = most_members(case) // 2 * _PILOT_SETS // pilot_members
    count = max(min(count, _MOST_SETS, _MOST_SETS_PER_NODE * case.values.size), _PILOT_SETS)
    ours = Coverage(sample_by_value(case, state, count, rng), case.attendance_rates)
    best = Coverage(sample_by_value(case, state, count, rng), case.attendance_rates)
    uncovered, unit = ours.weights.copy(), unreached / count
    hits = sum(ours.invite(pick) for pick in picks)
    lower, upper = _chernoff_bounds(hits, _most_hits(case, state, picks, best))
    certificate = {
        "ratio": min(lower / upper, 1.0),
        "confidence": _CONFIDENCE,
        "lower": lower * unit,
        "upper": upper * unit,
        "scope": _SCOPE.format("number of picks" if case.money is None else "money"),
    }
    # A set's weight without one pick: the share of a sure guest cannot be divided out again.
    sure_guests = np.zeros(count)
    for pick in picks:
        if case.attendance_rates[pick] == 1:
            sure_guests[ours.sets_of(pick)] += 1
        else:
            uncovered[ours.sets_of(pick)] *= 1 - case.attendance_rates[pick]
    others, reasons = state.pickable & ~case.mask(picks), []
    prices, left = case.prices, case.money_left(state, picks)
    for pick in picks:
        sets, attendance = ours.sets_of(pick), case.attendance_rates[pick]
        if attendance == 1:
            without = np.where(sure_guests[sets] == 1, uncovered[sets], 0)
        else:
            without = np.where(sure_guests[sets] == 0, uncovered[sets] / (1 - attendance), 0)
        freed = without - ours.weights[sets]
        # The next best choice is affordable in the pick's stead, and brings most for its price.
        gains = unit * (ours.gains + case.attendance_rates * ours.sum_by_node(sets, freed))
        ratios = gains / np.maximum(prices, 1e-12) * (others & (prices <= left + prices[pick]))
        other = int(ratios.argmax())
        rival = _reason(case, labels, other, gains[other]) if ratios[other] > 0 else None
        reasons.append(_reason(case, labels, pick, unit * freed.sum()) | {"next_best": rival})
    # For one fixed choice, cascades with and without it are usually more precise than the sets.
    cascades = ParallelCascades(case, int(np.clip(_CASCADE_WORK // case.size, 1, _MOST_WORDS)), rng)
    gain = cascades.mean_reach(state, picks) - cascades.mean_reach(state, [])
    return {"reasons": reasons, "gain": gain, "certificate": certificate}


def _reason(case: InfluenceRules, labels: Labels, person: int, gain: float) -> Json:
    cost = None if case.costs is None else float(case.costs[person])
    return {"node": labels.names[person], "gain": float(gain), "cost": cost}


def _most_hits(
    case: InfluenceRules, state: InfluenceState, picks: list[int], coverage: Coverage
) -> float:
    """No choice covers more than a greedy prefix plus a fractional knapsack of marginal gains."""
    room, prices = case.prices[picks].sum() * (1 + 1e-12), np.maximum(case.prices, 1e-12)
    hits, most = 0.0, float(coverage.weights.sum())
    every, untaken = math.ceil(len(picks) / _MOST_BOUNDS), state.pickable & (case.prices <= room)
    for step in range(len(picks) + 1):
        gains = coverage.gains * untaken
        if step % every == 0 or step == len(picks):
            order = np.argsort(-gains / prices)
            spent, gained = (np.append(0, np.cumsum(each[order])) for each in (prices, gains))
            most = min(most, hits + float(np.interp(room + 1e-12 * order.size, spent, gained)))
        if gains[best := int((gains / prices).argmax())] <= 0:
            break
        hits, untaken[best] = hits + coverage.invite(best), False
    return most


def _chernoff_bounds(hits: float, most_hits: float) -> tuple[float, float]:
    """A lower bound on the expected hits of our picks, and an upper bound on those of the best."""
    a = math.log(2 / (1 - _CONFIDENCE))
    lower = (math.sqrt(hits + 2 * a / 9) - math.sqrt(a / 2)) ** 2 - a / 18
    return max(lower, 0.0), (math.sqrt(most_hits + a / 2) + math.sqrt(a / 2)) ** 2
