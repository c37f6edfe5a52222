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

# Where the paper is silent, its presets follow the authors' code. These concern GoalZero alone.
_AS_ITS_CODE: Changes = {
    "search.scale_q": True,
    "high.errors": "summed",
    "budget.clip_prior": True,
    "budget.apart": True,
    "budget.batch": 40,
}
# Every agent with a low level shares this target.
_EQUATION_4: Changes = {
    "low.keep_subgoal": True,
    "low.copy_every": 100,
    "low.torso.reach_last": True,
}
_WS_OPTION: Changes = _EQUATION_4 | {"ws_option.own_target": False}
# Where the two disagree, the presets follow the paper, and `+released` follows the code.
_RELEASED: Changes = {"high.reward_bins": 1, "budget.target_rate": 1.0, "low.keep_subgoal": False}
_FIRST_PAPER: Changes = {"eval.every": 5, "eval.validation_episodes": 32}

# Chosen on validation worlds at `paper-small`. A step earns far less than a day, hence the units.
_FLAT_MUZERO: Changes = {
    "high.reward_unit": 0.1,
    "high.unroll": 3,
    "search.kind": "gumbel",
    "search.uniform_mix": 0.05,
    "search.value_nats": 20.0,
}
_DIRECTOR: Changes = {"high.reward_unit": 0.05, "high.unroll": 3, "director.task_weight": 1.0}

ByAgent = dict[tuple[str, str], Changes]  # by agent and preset

_FAITHFUL: ByAgent = {
    ("goalzero", "paper"): _AS_ITS_CODE | _EQUATION_4,
    ("goalzero", "paper-small"): _AS_ITS_CODE | _EQUATION_4,
    ("even-learned", "paper"): _EQUATION_4,
    ("even-learned", "paper-small"): _EQUATION_4,
    ("ws-option", "paper"): _WS_OPTION,
    ("ws-option", "paper-small"): _WS_OPTION,
}
# In `paper-small`, games and updates bring each nearer to GoalZero's CPU time.
_BASELINES: ByAgent = {
    ("ws-option", "paper-small"): {"train.epochs": 70},
    ("flat-muzero", "paper-small"): _FLAT_MUZERO
    | {"search.simulations": 16, "train.games": 12, "high.updates": 80},
    ("director", "paper-small"): _DIRECTOR | {"low.batch": 2},
    ("flat-muzero", "paper"): _FLAT_MUZERO | {"search.simulations": 64},
    ("director", "paper"): _DIRECTOR,
    ("director", "tuned"): _DIRECTOR,
}


def build_run(
    problem: Env,
    presets: dict[str, Changes],
    preset: str,
    agent: str,
    *,
    by_agent: ByAgent | None = None,
    released: Changes | None = None,
) -> ConfigDict:
    """`preset` may name variants too, as in `paper+D+no-prior`.

    `by_agent` and `released` are what the problem adds to the tables above. The variant `v1` is
    the preset of our first release, which had neither `by_agent` nor `_FAITHFUL`.
    """
    preset, *variants = preset.split("+")
    known = VARIANTS | {"released": _RELEASED | (released or {})}
    known |= {"v1": _FIRST_PAPER if preset == "paper" else {}}
    for name in variants:
        if name not in known:
            raise unknown("variant", name, known)
    tables = [_BASELINES] if "v1" in variants else [_BASELINES, _FAITHFUL, by_agent or {}]
    own = [table.get((agent, preset), {}) for table in tables]
    changes = [known[name] for name in variants]
    if variants:  # they are those of a learned model
        own = [each for each in own if not _rehearses(each)]
        changes = [{"search.kind": "gumbel"}] * _rehearses(presets.get(preset, {})) + changes
    return build(RunConfig(env=problem), presets, preset, {"agent": agent}, *own, *changes)


def _rehearses(changes: Changes) -> bool:
    return changes.get("search.kind") == "rehearsal"
