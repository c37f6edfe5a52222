"""GoalZero's ablations, and what each baseline changes in a preset."""

from ml_collections import ConfigDict

from envs.problems import PROBLEMS
from envs.validation import unknown
from experiments.configs.presets import Changes, build
from experiments.goalzero_runs.config import RunConfig

_NO_GEOMETRY: Changes = {f"geometry.{term}_weight": 0.0 for term in ("pull", "push", "order")}
_NO_PRIOR: Changes = {"budget.prior": "none"}

# Section 5.3 and Appendix H. Variant A is WS-option, and E is GoalZero itself.
VARIANTS: dict[str, Changes] = {
    "B": _NO_GEOMETRY | _NO_PRIOR | {"budget.by_subgoal": False},
    "C": _NO_GEOMETRY,
    "D": {"geometry.fixed_margin": True},
    "F": {"search.kind": "dqn"},
    "no-pull": {"geometry.pull_weight": 0.0},
    "no-push": {"geometry.push_weight": 0.0},
    "no-order": {"geometry.order_weight": 0.0},
    "no-prior": _NO_PRIOR,
}

# By agent and preset: chosen on validation worlds, at about the CPU time that GoalZero gets.
_BASELINES: dict[tuple[str, str], Changes] = {}


def build_run(problem: str, presets: dict[str, Changes], preset: str, agent: str) -> ConfigDict:
    """`preset` may name variants too, as in `paper+D+no-prior`."""
    preset, *variants = preset.split("+")
    for name in variants:
        if name not in VARIANTS:
            raise unknown("variant", name, VARIANTS)
    own = {"agent": agent} | _BASELINES.get((agent, preset), {})
    changes = (VARIANTS[name] for name in variants)
    return build(RunConfig(env=PROBLEMS[problem]), presets, preset, own, *changes)
