"""GoalZero's ablations, and what each baseline changes in a preset."""

from ml_collections import ConfigDict

from envs import Env
from envs.support.validation import unknown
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

# Chosen on validation worlds at `paper-small`. A step earns far less than a day, hence the units.
_FLAT_MUZERO: Changes = {
    "high.reward_unit": 0.1,
    "high.unroll": 3,
    "search.kind": "gumbel",
    "search.uniform_mix": 0.05,
    "search.value_nats": 20.0,
}
_DIRECTOR: Changes = {"high.reward_unit": 0.05, "high.unroll": 3, "director.task_weight": 1.0}

# By agent and preset. In `paper-small`, games and updates bring each to GoalZero's CPU time.
_BASELINES: dict[tuple[str, str], Changes] = {
    ("ws-option", "paper-small"): {"train.epochs": 70},
    ("flat-muzero", "paper-small"): _FLAT_MUZERO
    | {"search.simulations": 16, "train.games": 12, "high.updates": 80},
    ("director", "paper-small"): _DIRECTOR | {"low.batch": 2},
    ("flat-muzero", "paper"): _FLAT_MUZERO | {"search.simulations": 64},
    ("director", "paper"): _DIRECTOR,
    ("director", "tuned"): _DIRECTOR,
}


def build_run(problem: Env, presets: dict[str, Changes], preset: str, agent: str) -> ConfigDict:
    """`preset` may name variants too, as in `paper+D+no-prior`."""
    preset, *variants = preset.split("+")
    for name in variants:
        if name not in VARIANTS:
            raise unknown("variant", name, VARIANTS)
    own = {"agent": agent} | _BASELINES.get((agent, preset), {})
    changes = (VARIANTS[name] for name in variants)
    return build(RunConfig(env=problem), presets, preset, own, *changes)
