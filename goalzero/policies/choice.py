"""Simulating policies on a user's case, and choosing among them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from envs.case import Case, Morning, Planner
from envs.support.progress import progress_bar
from goalzero.policies.bridge import make_planner
from goalzero.policies.table import AUTO

_SURE = 2.5  # standard errors by which a rival must beat the favourite
_CHANCE, _PLANNING = 1, 2  # streams of randomness


class Choice(NamedTuple):
    policy: str
    reason: str


def choose(case: Case, policy: str, seed: int) -> Choice:
    """Resolves `auto` or a family's name to one policy. Other names stand as they are."""
    if policy != AUTO and policy not in case.families:
        return Choice(policy, "as asked")
    names = case.families.get(policy) or case.candidates()
    if len(names) == 1 or case.budget == 0:
        return Choice(names[0], "there is nothing to compare it with here")
    runs, start = case.simulations, case.first_morning()
    scores = np.zeros((len(names), runs))
    with progress_bar("choosing a policy", scores.size, "run", leave=False, delay=2) as bar:
        for row, run in np.ndindex(scores.shape):
            *_, (_, end) = simulate(
                case, start, make_planner(case, names[row], quick=True), seed, run
            )
            scores[row, run] = end.score
            bar.update()
    if runs == 1 and scores.max() > scores[0, 0]:  # with one run, its full search can be afforded
        *_, (_, end) = simulate(case, start, make_planner(case, names[0]), seed, 0)
        scores[0, 0] = end.score
    return _judge(names, scores)


def simulate(
    case: Case, morning: Morning, planner: Planner, seed: int, run: int
) -> Iterator[tuple[list[int], Morning]]:
    """Each day's picks and the morning after. All planners meet the same chance in a run."""
    chance = case.draw_chance(np.random.default_rng([seed, _CHANCE, run]))
    while morning.day < case.horizon:
        picks = planner(case, morning, planning_random(seed, morning, run))
        morning = case.simulate_day(morning, picks, chance)
        yield picks, morning


def planning_random(seed: int, morning: Morning, run: int = 0) -> np.random.Generator:
    """Real days use the randomness of run 0, so a forecast without chance is the plan itself."""
    return np.random.default_rng([seed, _PLANNING, run, morning.day])


def _judge(names: list[str], scores: np.ndarray) -> Choice:
    """Few simulations are noisy, so the favourite stays unless a rival is clearly better."""
    runs, gains = scores.shape[1], scores - scores[0]
    errors = gains.std(axis=1, ddof=1) / np.sqrt(runs) if runs > 1 else np.zeros(len(names))
    margins = gains.mean(axis=1) - _SURE * errors - 1e-9 * np.abs(scores).max()
    best = int(np.argmax(np.where(margins > 0, gains.mean(axis=1), 0)))
    verdict = f"it clearly beat {names[0]}" if best else "no other was clearly better"
    means = ", ".join(
        f"{n} {mean:,.5g}" for n, mean in zip(names, scores.mean(axis=1), strict=True)
    )
    return Choice(names[best], f"{verdict} in {runs} simulation{'s' * (runs > 1)} each ({means})")
