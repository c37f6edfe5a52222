"""What today's picks should add, and how near they are to the best that could be done today.

The certificate is OPIM's (Tang et al., SIGMOD 2018), with costs and attendance. One sample of sets
bounds the best choice from above, and an independent one bounds these picks from below.
"""

import math

import numpy as np

from envs.support.validation import Json
from goalzero.campaign.influence.cascades import Worlds
from goalzero.campaign.influence.coverage import Cover
from goalzero.campaign.influence.rr_sets import room_for_members, sample_by_value
from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState
from goalzero.campaign.labels import Labels

_CONFIDENCE = 0.99
_TRIAL_SETS = 64  # which show how large the sets are
_MOST_SETS = 100_000
_SETS_A_NODE = 1_000  # more would be wasted on a small network
_WORDS_IN_ALL, _MOST_WORDS = 400_000, 256  # of 64 cascades each, over all nodes and arcs
_MOST_BOUNDS = 16  # each of the greedy choice's beginnings gives one
_NOT_COVERED = (
    "It compares today's picks with any others for the same {}, if nobody were invited later. "
    "It does not cover the spread over the days, later picks, or wrong probabilities."
)


def explain(
    case: InfluenceRules,
    morning: InfluenceState,
    picks: list[int],
    labels: Labels,
    random: np.random.Generator,
) -> Json:
    """A gain is by the deadline, given the day's other picks and no later ones."""
    whole = float(case.values[morning.inactive].sum())
    if not (picks and whole):
        reasons = [_reason(case, labels, pick, 0.0) | {"next_best": None} for pick in picks]
        return {"reasons": reasons, "gain": 0.0, "certificate": None}
    members = sample_by_value(case, morning, _TRIAL_SETS, random).inside.size
    count = room_for_members(case) // 2 * _TRIAL_SETS // members
    count = max(min(count, _MOST_SETS, _SETS_A_NODE * case.values.size), _TRIAL_SETS)
    ours, best = (
        Cover(sample_by_value(case, morning, count, random), case.turnout) for _ in range(2)
    )
    untouched, unit = ours.weights.copy(), whole / count
    hits = sum(ours.invite(pick) for pick in picks)
    lower, upper = _bounds(hits, _most_hits(case, morning, picks, best))
    certificate = {
        "ratio": min(lower / upper, 1.0),
        "confidence": _CONFIDENCE,
        "lower": lower * unit,
        "upper": upper * unit,
        "scope": _NOT_COVERED.format("number of picks" if case.money is None else "money"),
    }
    reasons = _reasons(case, morning, picks, labels, ours, untouched, unit)
    return {
        "reasons": reasons,
        "gain": _gain(case, morning, picks, random),
        "certificate": certificate,
    }


def _gain(
    case: InfluenceRules, morning: InfluenceState, picks: list[int], random: np.random.Generator
) -> float:
    """With and without the picks, on the same coins. For one choice, that beats the sets."""
    worlds = Worlds(case, int(np.clip(_WORDS_IN_ALL // case.size, 1, _MOST_WORDS)), random)
    return worlds.mean_reach(morning, picks) - worlds.mean_reach(morning, [])


def _reasons(
    case: InfluenceRules,
    morning: InfluenceState,
    picks: list[int],
    labels: Labels,
    cover: Cover,
    untouched: np.ndarray,
    unit: float,
) -> list[Json]:
    """The next best choice could be afforded in the pick's stead, and brings most for its cost."""
    # A set's weight without one pick: a sure guest's share cannot be divided out, so is counted.
    sure, weights = np.zeros(untouched.size), untouched.copy()
    for pick in picks:
        if case.turnout[pick] == 1:
            sure[cover.sets_of(pick)] += 1
        else:
            weights[cover.sets_of(pick)] *= 1 - case.turnout[pick]
    others, rows = morning.open_to_picks & ~case.mask(picks), []
    costs, left = case.prices, case.money_left(morning, picks)
    for pick in picks:
        sets, turnout = cover.sets_of(pick), case.turnout[pick]
        without = weights[sets] / ((1 - turnout) or 1) * (sure[sets] == (turnout == 1))
        freed = without - cover.weights[sets]
        gains = unit * (cover.gains + case.turnout * cover.by_node(sets, freed))
        ratios = gains / np.maximum(costs, 1e-12) * (others & (costs <= left + costs[pick]))
        other = int(ratios.argmax())
        rival = _reason(case, labels, other, gains[other]) if ratios[other] > 0 else None
        rows.append(_reason(case, labels, pick, unit * freed.sum()) | {"next_best": rival})
    return rows


def _reason(case: InfluenceRules, labels: Labels, person: int, gain: float) -> Json:
    cost = None if case.costs is None else float(case.costs[person])
    return {"node": labels.names[person], "gain": float(gain), "cost": cost}


def _most_hits(
    case: InfluenceRules, morning: InfluenceState, picks: list[int], cover: Cover
) -> float:
    """No choice hits more than some people do, plus a knapsack of what each other would add."""
    room = case.prices[picks].sum() * (1 + 1e-12)
    able, prices = morning.open_to_picks & (case.prices <= room), np.maximum(case.prices, 1e-12)
    hits, most = 0.0, float(cover.weights.sum())
    every, untaken = math.ceil(len(picks) / _MOST_BOUNDS), able.copy()
    for step in range(len(picks) + 1):
        gains = cover.gains * untaken
        if step % every == 0 or step == len(picks):
            order = np.argsort(-gains / prices)
            spent, gained = np.cumsum(prices[order]), np.cumsum(gains[order])
            knapsack = np.interp(
                room + 1e-12 * order.size, np.append(0, spent), np.append(0, gained)
            )
            most = min(most, hits + float(knapsack))
        if gains[best := int((gains / prices).argmax())] <= 0:
            break
        hits, untaken[best] = hits + cover.invite(best), False
    return most


def _bounds(hits: float, most_hits: float) -> tuple[float, float]:
    """On the expected hits of our picks and of the best, by Chernoff bounds."""
    a = math.log(2 / (1 - _CONFIDENCE))
    lower = (math.sqrt(hits + 2 * a / 9) - math.sqrt(a / 2)) ** 2 - a / 18
    return max(lower, 0.0), (math.sqrt(most_hits + a / 2) + math.sqrt(a / 2)) ** 2
