"""The high level of one episode: it plans, hands over the first option, and plans again."""

import dataclasses
import time
from typing import Literal

import jax
import numpy as np

from arl.option_search.candidates import PREDICTED, CandidateOptions
from arl.option_search.config import PlanConfig
from arl.option_search.noise import margin_of, steady_reading
from arl.option_search.plans import Plan, SearchProblem, simulate
from arl.option_search.search import greedy_plan, search
from arl.option_search.segmentation import CHANGE, has_changed, has_ended, rest_steps

Outcome = Literal["running", "as planned", "missed", "surprised"]
Cause = Literal["low level", "model", "search"]

_MARGIN = 0.9  # Plans aim within this part of the tolerance, since an object may still settle.
_RETRY_RISK = 0.4  # A failure adds this risk to trying the same option in the same scene.
_TOLERATED_RISK = 1.0  # The rest of a plan is dropped once its risk has grown by more than this.
_IDLE_STEPS = 10


@dataclasses.dataclass
class Attempt:
    """The first option of a plan, and what came of it."""

    plan: Plan
    step: int  # The step of the episode at which the option began.
    seconds: float  # The CPU time spent on the plan.
    # `missed`: the wrong objects changed, or an object did not reach its chosen place.
    # `surprised`: the right objects changed, but not as the model had predicted.
    outcome: Outcome = "running"


class Replanner:
    def __init__(self, config: PlanConfig, candidates: CandidateOptions, goal: np.ndarray) -> None:
        self._config, self._candidates, self._goal = config, candidates, goal
        self._structure = jax.device_get(candidates.weights.structure)
        noise = (self._structure.noise / self._structure.unit)[self._structure.goal_entries]
        self._margins = margin_of(noise, config.options.significance)
        self._kinds, self._modes = np.asarray(candidates.kinds), np.asarray(candidates.modes)
        self._retry_risks = np.zeros(len(self._kinds))
        self.scenes: list[np.ndarray] = []
        self.attempts: list[Attempt] = []

    def current_option(self, scene: np.ndarray) -> tuple[int, np.ndarray]:
        """The kind and the target of the option to work on. Call it once a step."""
        self.scenes.append(scene)
        if not self.attempts or self._conclude(self.attempts[-1]):
            began = time.process_time()
            plan = self._decide(self._steady_scene())
            self.attempts.append(Attempt(plan, len(self.scenes) - 1, time.process_time() - began))
        plan = self.attempts[-1].plan
        return self._kinds[plan.options[0]], plan.scenes[1]

    def attempts_before(self, step: int) -> list[Attempt]:
        """The attempts as they stood at that step, when the last was still running."""
        *earlier, last = (attempt for attempt in self.attempts if attempt.step < step)
        return [*earlier, dataclasses.replace(last, outcome="running")]

    def _steady_scene(self) -> np.ndarray:
        """The scene now, with less noise than its latest reading has."""
        steps = rest_steps(self._config.options, self._margins)
        return steady_reading(np.array(self.scenes[-steps - 1 :]), self._margins)

    def _conclude(self, attempt: Attempt) -> bool:
        """Says whether the option is over, and if so records its outcome."""
        structure, option = self._structure, attempt.plan.options[0]
        scenes, kind = np.array(self.scenes[attempt.step :]), self._kinds[option]
        is_overdue = len(scenes) > self._config.search.patience * structure.lengths[kind]
        # An object that is still on its way is not dropped for being late.
        is_stuck = is_overdue and not has_changed(scenes[-_IDLE_STEPS:], self._margins).any()
        if not (is_stuck or has_ended(self._config.options, scenes, self._margins)):
            return False
        changed = has_changed(scenes, self._margins) @ structure.objects.T @ structure.objects
        now = self._steady_scene()
        if structure.distances(now, attempt.plan.scenes[1]).max() <= 1 and changed.any():
            attempt.outcome = "as planned"
        elif self._modes[option] == PREDICTED and np.array_equal(changed, structure.kinds[kind]):
            attempt.outcome = "surprised"
        else:
            attempt.outcome = "missed"
        if structure.distances(now, attempt.plan.scenes[0]).max() > CHANGE:
            self._retry_risks[:] = 0
        else:
            self._retry_risks[option] += _RETRY_RISK
        return True

    def _decide(self, scene: np.ndarray) -> Plan:
        # If all looks done and the episode goes on, the farthest object is not quite there.
        farthest = float(self._structure.distances(scene, self._goal).max())
        margin = _MARGIN if farthest > _MARGIN else 0.99 * farthest
        problem = SearchProblem(self._candidates, scene, self._goal, margin, self._retry_risks)
        if not self._config.search.enabled:
            return greedy_plan(problem)
        if self.attempts and self.attempts[-1].outcome == "as planned":
            last = self.attempts[-1].plan
            rest = simulate(problem, last.options[1:])
            holds = rest.reaches_goal == last.reaches_goal and len(rest.options) > 0
            if holds and rest.risk <= last.risk + _TOLERATED_RISK:
                return rest
        return search(problem, self._config.search.nodes)


def failure_cause(attempts: list[Attempt]) -> Cause:
    """The likeliest reason why an episode with these attempts did not succeed."""
    missed = [attempt for attempt in attempts if attempt.outcome == "missed"]
    if not attempts[0].plan.reaches_goal:
        return "search"
    # An option that the model itself doubted was taken because it knew of no better one.
    doubted = missed and missed[0].plan.probabilities[0] < 0.1
    if doubted or any(attempt.outcome == "surprised" for attempt in attempts):
        return "model"
    return "low level" if missed else "search"  # Without a miss, the plan was too long.
