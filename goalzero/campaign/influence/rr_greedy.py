"""The planners `rr-greedy`: whom to invite today, and how much to keep for later days."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from goalzero.campaign.case import Plan
from goalzero.campaign.influence.rr_cache import RRSetCache
from goalzero.campaign.influence.rr_sets import Coverage, RRSets, sample_sets
from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState

Ranking = list[tuple[int, float]]  # people in the order of greedy choice, with their gains


class Schedule(NamedTuple):
    """A large first day starts cascades early, and the last days' seeds have no time to spread."""

    first_day: float  # the least share of the money or the budget that day 1 spends
    span: float  # the share of the horizon over which the rest is spent evenly


SCHEDULES = {
    "brisk": Schedule(0.2, 0.8),
    "even": Schedule(0, 1),
    "early": Schedule(0.3, 0.5),
    "front": Schedule(0.5, 1),
}
_MARGINAL_PICKS = 4  # the last picks that the money buys show what a unit of it is worth

_cache_for = functools.lru_cache(maxsize=1)(RRSetCache)


def rr_greedy(
    schedule: Schedule,
    case: InfluenceRules,
    state: InfluenceState,
    rng: Generator,
    origin: Any = None,
) -> Plan:
    if not case.can_invite(state).any() or not case.values[state.inactive].any():
        return [[]]
    if origin is None:
        sets = sample_sets(case, state, rng)
    else:
        sets = _cache_for(case, origin).sets_for(state, case.days_left(state))
    days = max(_round_up(schedule.span * case.horizon) - state.day, 1)
    share = max(1 / days, schedule.first_day) if state.day == 0 else 1 / days  # of what is left
    if case.money is not None:
        return [_spend(case, state, sets, share)]
    count = min(_round_up(share * state.budget_left), case.most_today(state))
    ranking = _greedy(case, state, _coverage(case, sets), case.prices)
    return [[pick for pick, _ in itertools.islice(ranking, count)]]


def _spend(case: InfluenceRules, state: InfluenceState, sets: RRSets, share: float) -> list[int]:
    """Chooses as if all the money went today, and then invites today's share of that choice."""
    cap, days = case.most_today(state), case.days_left(state)
    picks_left = min(state.budget_left, cap * days)
    prices, bought = _best_ranking(case, state, _coverage(case, sets), picks_left)
    people = [pick for pick, _ in bought]
    if share == 1:
        return people[:cap]
    allowance = share * case.cost_of(people)
    fewest: float = max(1, len(people) - cap * (days - 1))
    if len(people) == picks_left:  # picks run out before the money does
        fewest = max(fewest, share * picks_left)
    ranking: Iterable[tuple[int, float]] = bought
    if len(bought) > _MARGINAL_PICKS:
        rate = np.median([gain / prices[pick] for pick, gain in bought[-_MARGINAL_PICKS:]])
        coverage = _coverage(case, _discount_cheap_roots(case, state, sets, rate * prices))
        ranking = _greedy(case, state, coverage, prices)
    picks: list[int] = []
    for pick, _ in itertools.islice(ranking, cap):
        if len(picks) >= fewest and case.cost_of([pick]) / 2 > max(allowance, 0):
            break
        picks.append(pick)
        allowance -= case.cost_of([pick])
    return picks


def _best_ranking(
    case: InfluenceRules, state: InfluenceState, coverage: Coverage, count: int
) -> tuple[np.ndarray, Ranking]:
    """Returns the prices by which to rank people, and up to `count` whom the money then buys."""

    def buy(prices: np.ndarray) -> tuple[float, np.ndarray, Ranking]:
        bought = list(itertools.islice(_greedy(case, state, coverage.copy(), prices), count))
        return sum(gain for _, gain in bought), prices, bought

    shares = case.prices / (case.money_left(state) or 1) + 1e-9
    total, _, bought = best = buy(shares)
    # Where picks are scarce too, or one costly person outdoes many cheap ones, a pick has a price.
    if len(bought) == count or (coverage.gains * case.can_invite(state)).max() > total / 2:
        others = [buy(shares + price) for price in (0.3 / count, 1 / count, 1e3)]
        best = max(best, *others, key=lambda option: option[0])
    return best[1:]


def _discount_cheap_roots(
    case: InfluenceRules, state: InfluenceState, sets: RRSets, worth: np.ndarray
) -> RRSets:
    """Reaching someone who could be invited cheaply on the last day saves only that invitation.

    `worth` [N] is what the price of each invitation would gain elsewhere, in the sets' weights.
    """
    sets_per_root = sets.roots.size / np.count_nonzero(np.bincount(sets.roots))
    surplus = np.maximum(case.attendance_rates * case.values - worth / sets_per_root, 0)
    discounts = 0.99 * (surplus * state.pickable)[sets.roots]
    return sets._replace(weights=np.maximum(sets.weights - discounts, 0))


def _coverage(case: InfluenceRules, sets: RRSets) -> Coverage:
    """Someone who is in no set still has a value, but no money goes on one who is sure to join."""
    least = 1e-6 * case.values
    if case.money is not None:
        least[sets.roots] = -1e-9 * case.values.max()
    return Coverage(sets, case.attendance_rates, least)


def _greedy(
    case: InfluenceRules, state: InfluenceState, coverage: Coverage, prices: np.ndarray
) -> Iterator[tuple[int, float]]:
    """Yields people by gain for their price, while the money lasts and they add anything."""
    per_price, picks = case.can_invite(state) / prices, []
    while True:
        ratios = coverage.gains * per_price
        best = int(ratios.argmax())
        if not ratios[best] > 0:
            return
        picks.append(best)
        yield best, coverage.invite(best)
        per_price[best] = 0
        if case.money is not None:
            per_price *= case.can_invite(state, picks)


def _round_up(value: float) -> int:
    return math.ceil(value - 1e-9)  # a whole number may come out a little too large
