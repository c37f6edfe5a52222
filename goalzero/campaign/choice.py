"""Planners by name, and choosing among them by simulation."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from envs import Aim, Sop
from envs.progress import progress_bar
from envs.validation import unknown
from goalzero.campaign.bridge import compiled_planner
from goalzero.campaign.journey import Journey
from goalzero.campaign.model import Model, Morning, Planner
from goalzero.campaign.spread import Spread
from goalzero.planners.local_search import local_search
from goalzero.planners.registry import make_planners
from goalzero.planners.reverse_reachable import SCHEDULES, rr_greedy
from goalzero.shipped import SHIPPED

AUTO, RR_GREEDY, LOCAL_SEARCH = "auto", "rr-greedy", "local-search"
_SCHEDULED = [f"{RR_GREEDY}-{schedule}" for schedule in SCHEDULES]
# The planners that are not compiled.
SEARCHING = {"aim": [AUTO, RR_GREEDY, *_SCHEDULED], "sop": [AUTO, LOCAL_SEARCH]}

_SURE = 2.5  # standard errors by which a rival must beat the favourite
_LARGE_GRAPH = 10**7  # picks times nodes and arcs, above which the slower planners are not tried
_LARGE_MAP = 600  # places, likewise
_CHANCE, _PLANNING = 1, 2  # streams of randomness


@dataclasses.dataclass(frozen=True)
class Choice:
    policy: str
    reason: str


def policy_names(problem: str) -> list[str]:
    return [*SEARCHING[problem], SHIPPED, *make_planners(Aim() if problem == "aim" else Sop())]


def make_planner(name: str, quick: bool = False) -> Planner:
    """`quick` is for simulations, in which the searching planners search less."""
    if name in _SCHEDULED:
        return rr_greedy(name.removeprefix(f"{RR_GREEDY}-"), 0.5 if quick else 1)
    if name == LOCAL_SEARCH:
        return local_search(0.08 if quick else 1)
    return compiled_planner(name)


def choose(model: Model, policy: str, seed: int) -> Choice:
    """Resolves `auto`, and the schedule of `rr-greedy`. Other names stand as they are."""
    if policy not in policy_names(model.problem):
        raise unknown("policy", str(policy), policy_names(model.problem))
    if policy not in (AUTO, RR_GREEDY):
        return Choice(policy, "as asked")
    names = _SCHEDULED if policy == RR_GREEDY else _candidates(model)
    if len(names) == 1 or model.budget == 0:
        return Choice(names[0], "there is nothing to compare it with here")
    runs, start = model.simulations, model.first_morning()
    scores = np.zeros((len(names), runs))
    with progress_bar("choosing a policy", scores.size, "run", leave=False, delay=2) as bar:
        for row, run in np.ndindex(scores.shape):
            *_, (_, end) = simulate(model, start, make_planner(names[row], quick=True), seed, run)
            scores[row, run] = end.score
            bar.update()
    if runs == 1 and scores.max() > scores[0, 0]:  # with one run, its full search can be afforded
        *_, (_, end) = simulate(model, start, make_planner(names[0]), seed, 0)
        scores[0, 0] = end.score
    return _judge(names, scores)


def simulate(
    model: Model, morning: Morning, planner: Planner, seed: int, run: int
) -> Iterator[tuple[list[int], Morning]]:
    """Each day's picks and the morning after. All planners meet the same chance in a run."""
    chance = model.draw_chance(np.random.default_rng([seed, _CHANCE, run]))
    while morning.day < model.horizon:
        picks = planner(model, morning, planning_random(seed, morning, run))
        morning = model.simulate_day(morning, picks, chance)
        yield picks, morning


def planning_random(seed: int, morning: Morning, run: int = 0) -> np.random.Generator:
    """The real days share the first run's, so that a forecast without chance is the plan itself."""
    return np.random.default_rng([seed, _PLANNING, run, morning.day])


def _candidates(model: Model) -> list[str]:
    """The favourite comes first."""
    if isinstance(model, Spread):
        schedules = _SCHEDULED if model.horizon > 1 else _SCHEDULED[:1]
        work = min(model.budget, model.values.size) * model.size
        slower = ["mean-field", SHIPPED] if work <= _LARGE_GRAPH else []
        return [*schedules, *slower, "average-score"]
    assert isinstance(model, Journey)
    if not 1 < model.profits.size <= _LARGE_MAP:
        return [LOCAL_SEARCH]
    # A single day has no schedule, which is what the agent learned.
    return [LOCAL_SEARCH, "beam", "greedy", *[SHIPPED] * (model.horizon > 1)]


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
