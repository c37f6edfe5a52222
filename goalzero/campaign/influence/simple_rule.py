"""What an organiser would do alone: invite those who bring most for what they cost."""

import math

import numpy as np

from goalzero.campaign.case import Days, Planner
from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState


def value_per_cost(rehearsal: InfluenceState | None = None) -> Planner:
    """Ranks people by their own and their neighbours' expected value, and spends evenly."""

    def plan(case: InfluenceRules, morning: InfluenceState, random: np.random.Generator) -> Days:
        values, days = case.values * morning.inactive, case.days_left(morning)
        neighbours = np.bincount(case.tails, case.probabilities * values[case.heads], values.size)
        scores = case.turnout * (values + neighbours) * case.can_invite(morning)
        count = min(math.ceil(morning.budget_left / days), case.most_today(morning))
        count = case.most_today(morning) if case.uncapped else count
        costs, allowance = case.prices, case.money_left(morning) / days
        scores = scores / np.maximum(costs, 1e-12)
        picks: list[int] = []
        # Without money nobody is passed over, so only the best need to be sorted.
        last = -min(count, scores.size) if case.money is None else 0
        best = np.flatnonzero((scores > 0) & (scores >= np.partition(scores, last)[last]))
        for person in best[np.argsort(-scores[best], kind="stable")].tolist():
            if len(picks) == count:
                break
            if costs[person] <= allowance:
                picks.append(person)
                allowance -= costs[person]
        return [picks]

    return plan
