"""What an organiser would do by hand: invite those who bring most for what they cost."""

import math
from typing import Any

import numpy as np

from goalzero.campaign.case import Plan
from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState


def value_per_cost(
    case: InfluenceRules, state: InfluenceState, rng: Any, origin: Any = None
) -> Plan:
    """Ranks people by their own and their neighbours' expected value, and spends evenly."""
    values, days = case.values * state.inactive, case.days_left(state)
    neighbours = np.bincount(case.tails, case.probabilities * values[case.heads], values.size)
    scores = case.attendance_rates * (values + neighbours) * case.can_invite(state)
    scores /= np.maximum(case.prices, 1e-12)
    count, allowance = case.most_today(state), case.money_left(state) / days
    if not case.uncapped:
        count = min(count, math.ceil(state.budget_left / days))
    # Without money nobody is passed over, so only the best need to be sorted.
    last = -min(count, scores.size) if case.money is None else 0
    best = np.flatnonzero((scores > 0) & (scores >= np.partition(scores, last)[last]))
    picks: list[int] = []
    for person in best[np.argsort(-scores[best], kind="stable")].tolist():
        if len(picks) < count and case.prices[person] <= allowance:
            picks.append(person)
            allowance -= case.prices[person]
    return [picks]
