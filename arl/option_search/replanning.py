"""One episode's high level: plan, hand the first option to the low level, and plan again."""

import dataclasses
import time
from typing import Literal

import numpy as np

from arl.option_search.candidates import PREDICTED, CandidateOptions
from arl.option_search.config import PlanConfig
from arl.option_search.plans import Plan, replay
from arl.option_search.search import SearchProblem, look_one_ahead, search
from arl.option_search.segmentation import CHANGE, has_ended
from arl.option_search.structure import OptionStructure

Outcome = Literal["running", "as planned", "missed", "surprised"]
Cause = Literal["low level", "model", "search"]

_MARGIN = 0.9  # of the tolerance, since an object may still settle
_DOUBT = 0.4  # the risk that a failure adds to trying the same option in the same scene
_TOLERATED_RISK = 1.0  # by which the rest of a plan may have grown worse before it is dropped


@dataclasses.dataclass
class Attempt:
    """The first option of a plan, and what came of it."""

    plan: Plan
    step: int  # of the episode, at which it began
    seconds: float  # of CPU time, to decide on it
    # `missed`: other objects changed than the option's, or one did not reach the chosen place.
    # `surprised`: just the option's objects changed, but not as the model had predicted.
    outcome: Outcome = "running"


class Replanner:
    def __init__(
        self,
        config: PlanConfig,
        candidates: CandidateOptions,
        structure: OptionStructure,
        goal: np.ndarray,
    ) -> None:
        """`known` is the candidates's repertoire as NumPy arrays, and `goal` is a scene."""
        self._config, self._candidates, self._structure, self._goal = (
            config,
            candidates,
            structure,
            goal,
        )
        self._kinds, self._modes = np.asarray(candidates.kinds), np.asarray(candidates.modes)
        self._retry_risks = np.zeros(len(self._kinds))
        self.scenes: list[np.ndarray] = []
        self.attempts: list[Attempt] = []

    def __call__(self, scene: np.ndarray) -> tuple[int, np.ndarray]:
        """The kind and the target of the option to work on. Call it once a step."""
        self.scenes.append(scene)
        if not self.attempts or self._conclude(self.attempts[-1]):
            began = time.process_time()
            plan = self._decide(scene)
            self.attempts.append(Attempt(plan, len(self.scenes) - 1, time.process_time() - began))
        plan = self.attempts[-1].plan
        return self._kinds[plan.options[0]], plan.scenes[1]

    def attempts_before(self, step: int) -> list[Attempt]:
        """As they stood at that step, when the last of them was still running."""
        *earlier, last = (attempt for attempt in self.attempts if attempt.step < step)
        return [*earlier, dataclasses.replace(last, outcome="running")]

    def _conclude(self, attempt: Attempt) -> bool:
        """Whether the option is over. If so, its outcome is noted."""
        structure, option = self._structure, attempt.plan.options[0]
        scenes, kind = np.array(self.scenes[attempt.step :]), self._kinds[option]
        is_overdue = len(scenes) > self._config.search.patience * structure.lengths[kind]
        if not (has_ended(self._config.options, scenes) or (is_overdue and self._is_idle(scenes))):
            return False
        changed = (np.ptp(scenes, axis=0) > CHANGE) @ structure.objects.T @ structure.objects
        if structure.distances(scenes[-1], attempt.plan.scenes[1]).max() <= 1 and changed.any():
            attempt.outcome = "as planned"
        elif self._modes[option] == PREDICTED and np.array_equal(changed, structure.kinds[kind]):
            attempt.outcome = "surprised"
        else:
            attempt.outcome = "missed"
        if structure.distances(scenes[-1], scenes[0]).max() > CHANGE:
            self._retry_risks[:] = 0
        else:
            self._retry_risks[option] += _DOUBT
        return True

    def _is_idle(self, scenes: np.ndarray) -> bool:
        """An object that is on its way is not dropped for being late."""
        return bool(np.ptp(scenes[-10:], axis=0).max() < CHANGE)

    def _decide(self, scene: np.ndarray) -> Plan:
        # If all looks done and the episode goes on, the farthest object is not quite there.
        farthest = float(self._structure.distances(scene, self._goal).max())
        margin = _MARGIN if farthest > _MARGIN else 0.99 * farthest
        problem = SearchProblem(scene, self._goal, margin, self._retry_risks)
        if not self._config.search.enabled:
            return look_one_ahead(self._candidates, problem)
        if self.attempts and self.attempts[-1].outcome == "as planned":
            last = self.attempts[-1].plan
            rest = replay(self._candidates, scene, self._goal, margin, last.options[1:])
            holds = rest.reaches_goal == last.reaches_goal and len(rest.options) > 0
            if holds and rest.risk <= last.risk + _TOLERATED_RISK:
                return rest
        return search(self._candidates, problem, self._config.search.nodes)


def failure_cause(attempts: list[Attempt]) -> Cause:
    """The likeliest reason why an episode with these attempts did not succeed."""
    missed = [attempt for attempt in attempts if attempt.outcome == "missed"]
    if not attempts[0].plan.reaches_goal:
        return "search"
    # An option that the model itself doubted was taken because it knew of no better one.
    doubted = missed and missed[0].plan.probabilities[0] < 0.1
    if doubted or any(attempt.outcome == "surprised" for attempt in attempts):
        return "model"
    return "low level" if missed else "search"  # then the plan was too long
