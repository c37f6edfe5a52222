"""The planners `rr-greedy`: whom to invite today, and how much to keep for later days."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from goalzero.campaign.case import Days, Planner
from goalzero.campaign.influence.coverage import Cover
from goalzero.campaign.influence.rr_cache import RRSetCache
from goalzero.campaign.influence.rr_sets import Sets, sample_sets
from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState


class _Schedule(NamedTuple):
    """A large first day starts cascades early, and the last days' seeds have no time to spread."""

    opening: float  # the least part of the money or the budget that day 1 spends
    span: float  # the part of the horizon over which the rest is spent evenly

    def part_today(self, case: InfluenceRules, morning: InfluenceState) -> float:
        """Of what is left."""
        days = max(_round_up(self.span * case.horizon) - morning.day, 1)
        return max(1 / days, self.opening * (morning.day == 0))


SCHEDULES = {
    "brisk": _Schedule(0.2, 0.8),
    "even": _Schedule(0, 1),
    "early": _Schedule(0.3, 0.5),
    "front": _Schedule(0.5, 1),
}

_LAST_PICKS = 4  # whose gain for their cost stands for what money is worth

_stock = functools.lru_cache(maxsize=1)(RRSetCache)


def rr_greedy(schedule: str, rehearsal: InfluenceState | None = None) -> Planner:
    def plan(case: InfluenceRules, morning: InfluenceState, random: np.random.Generator) -> Days:
        if not case.can_invite(morning).any() or not case.values[morning.inactive].any():
            return [[]]
        if rehearsal:
            sets = _stock(case, rehearsal).sets_on(morning, case.days_left(morning))
        else:
            sets = sample_sets(case, morning, random)
        part = SCHEDULES[schedule].part_today(case, morning)
        if case.money is not None:
            return [_spend(case, morning, sets, part)]
        count = min(_round_up(part * morning.budget_left), case.most_today(morning))
        picks = _greedily(case, morning, _cover(case, sets), case.prices)
        return [[pick for pick, _ in itertools.islice(picks, count)]]

    return plan


def _spend(case: InfluenceRules, morning: InfluenceState, sets: Sets, part: float) -> list[int]:
    """Chooses as if all the money went today, and then invites the first part of that choice."""
    cap, days = case.most_today(morning), case.days_left(morning)
    room = min(morning.budget_left, cap * days)  # for picks, over all the days left
    prices, choice = _best_choice(case, morning, _cover(case, sets), room)
    people = [pick for pick, _ in choice]
    if part == 1:
        return people[:cap]
    allowance = part * case.cost_of(people)
    fewest = max(1, len(people) - cap * (days - 1), part * room * (len(people) == room))
    ranking: Iterable[tuple[int, float]] = choice
    if len(choice) > _LAST_PICKS:
        rate = np.median([gain / prices[pick] for pick, gain in choice[-_LAST_PICKS:]])
        cover = _cover(case, _net_of_bargains(case, morning, sets, rate * prices))
        ranking = _greedily(case, morning, cover, prices)
    picks: list[int] = []
    for pick, _ in itertools.islice(ranking, cap):
        if len(picks) >= fewest and case.cost_of([pick]) / 2 > max(allowance, 0):
            break
        picks.append(pick)
        allowance -= case.cost_of([pick])
    return picks


def _best_choice(
    case: InfluenceRules, morning: InfluenceState, cover: Cover, room: int
) -> tuple[np.ndarray, list[tuple[int, float]]]:
    """The prices by which to rank people, and those whom the money then buys, with their gains."""

    def choose(prices: np.ndarray) -> tuple[np.ndarray, list[tuple[int, float]]]:
        return prices, list(itertools.islice(_greedily(case, morning, cover.copy(), prices), room))

    shares = case.prices / (case.money_left(morning) or 1) + 1e-9
    options = [choose(shares)]
    # Where picks are scarce too, or one dear person outdoes many cheap ones, a pick has a price.
    dear = (cover.gains * case.can_invite(morning)).max() > _total(options[0][1]) / 2
    if dear or len(options[0][1]) == room:
        options += [choose(shares + price) for price in (0.3 / room, 1 / room, 1e3)]
    return max(options, key=lambda option: _total(option[1]))


def _net_of_bargains(
    case: InfluenceRules, morning: InfluenceState, sets: Sets, worth: np.ndarray
) -> Sets:
    """Reaching someone who could be had cheaply on the last day saves only what that would cost.

    `worth` [N] is what the price of each invitation would gain elsewhere, in the sets' weights.
    """
    rounds = sets.roots.size / np.count_nonzero(np.bincount(sets.roots))
    bargains = np.maximum(case.turnout * case.values - worth / rounds, 0) * morning.open_to_picks
    return sets._replace(weights=np.maximum(sets.weights - 0.99 * bargains[sets.roots], 0))


def _cover(case: InfluenceRules, sets: Sets) -> Cover:
    """Someone who is in no set still has a value. But no money goes on one who is sure to join."""
    least = 1e-6 * case.values
    if case.money is not None:
        least[sets.roots] = -1e-9 * case.values.max()
    return Cover(sets, case.turnout, least)


def _greedily(
    case: InfluenceRules, morning: InfluenceState, cover: Cover, prices: np.ndarray
) -> Iterator[tuple[int, float]]:
    """People and their gains, by gain for price, while the money lasts and they add anything."""
    appeal, picks = case.can_invite(morning) / prices, []
    while (ratios := cover.gains * appeal)[best := int(ratios.argmax())] > 0:
        picks.append(best)
        yield best, cover.invite(best)
        appeal[best] = 0
        if case.money is not None:
            appeal *= case.can_invite(morning, picks)


def _total(choice: list[tuple[int, float]]) -> float:
    return sum(gain for _, gain in choice)


def _round_up(value: float) -> int:
    return math.ceil(value - 1e-9)  # a whole number may come out a little too large
