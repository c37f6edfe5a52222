"""The policy `auto`: it races the candidates in simulations of the user's case."""

from typing import NamedTuple

import numpy as np

from envs.support.progress import progress_bar
from goalzero.campaign.case import AUTO, Case, CaseState, plural
from goalzero.campaign.simulation import final_score, find_planner, simulate

_WINNING_MARGIN = 2.5  # standard errors by which a rival must beat the favourite
_OPTIMISM = 1.5  # a rival drops out once even this many more standard errors would not be enough
_RUNS_BEFORE_DROPPING = 6


class Choice(NamedTuple):
    policy: str
    reason: str


def choose(case: Case, state: CaseState, policy: str, seed: int) -> Choice:
    """Resolves `auto` or a family's name to one policy. Other names stand as they are."""
    if policy != AUTO and policy not in case.families:
        return Choice(policy, "as asked")
    names = [n for n in case.candidates(state) if policy == AUTO or n.startswith(f"{policy}-")]
    if len(names) == 1 or not (state.budget_left and case.days_left(state)):
        return Choice(names[0], "there is nothing to compare it with here")

    def score(row: int, run: int, quick: bool = True) -> float:
        return final_score(simulate(case, state, find_planner(case, names[row]), seed, run, quick))

    (runs, _), racing = case.simulation_counts(), list(range(len(names)))
    scores = np.full((len(names), runs), np.nan)
    with progress_bar("choosing a policy", runs, "run", leave=False, delay=2) as bar:
        for run in range(runs):
            scores[racing, run] = [score(row, run) for row in racing]
            bar.update()
            if run + 1 >= _RUNS_BEFORE_DROPPING:
                leads, errors = _leads(scores)
                needed = _WINNING_MARGIN * errors * np.sqrt((run + 1) / runs)  # after all the runs
                racing = [0, *(r for r in racing if leads[r] + _OPTIMISM * errors[r] > needed[r])]
            if racing == [0]:
                break
    if runs == 1 and scores.max() > scores[0, 0]:  # with one run, a full search can be afforded
        scores[0, 0] = score(0, 0, quick=False)
    return judge(names, scores)


def judge(names: list[str], scores: np.ndarray) -> Choice:
    """A few simulations are noisy, so the first name stays unless a rival is clearly better."""
    leads, errors = _leads(scores)
    margins = leads - _WINNING_MARGIN * errors - 1e-9 * np.nanmax(np.abs(scores))
    best = int(np.argmax(np.where(margins > 0, leads, 0)))
    verdict = f"it clearly beat {names[0]}" if best else "no other was clearly better"
    runs, means = np.isfinite(scores).sum(axis=1).tolist(), np.nanmean(scores[0]) + leads
    each = f"{'up to ' if min(runs) < runs[0] else ''}{plural(runs[0], 'simulation')} each"
    listed = ", ".join(f"{name} {mean:,.5g}" for name, mean in zip(names, means, strict=True))
    return Choice(names[best], f"{verdict} in {each} ({listed})")


def _leads(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's mean lead over the first, and its standard error, in the runs that it played."""
    leads = np.ma.masked_invalid(scores - scores[0])
    errors = leads.std(axis=1, ddof=1) / np.sqrt(leads.count(axis=1))
    return leads.mean(axis=1).filled(0), errors.filled(0)
