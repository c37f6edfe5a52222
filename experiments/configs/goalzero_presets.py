"""What the presets of goalzero-train share across problems, and how a preset becomes a config."""

import dataclasses
from typing import Any

from ml_collections import ConfigDict

from envs import Env, InputError
from envs.support.validation import flatten, unknown
from experiments.configs.presets import Changes, build
from experiments.configs.variants import VARIANTS, variant_agent
from experiments.goalzero_runs.config import run_config_type
from goalzero.agents import AGENTS

_OUR_AGENTS = ("model-search", "rollout-search", "budget-schedule", "even-patient")


@dataclasses.dataclass(frozen=True)
class Preset:
    """Each agent takes those of the `shared` changes that it has a field for, and then its own."""

    agent: str  # The agent that it trains, unless `--config.agent` names another.
    shared: Changes
    by_agent: dict[str, Changes] = dataclasses.field(default_factory=dict)
    refused: tuple[str, ...] = ()  # The agents that it has no settings for.

    def extended(self, shared: Changes, by_agent: Any = (), agent: str = "") -> "Preset":
        own = self.by_agent | {
            name: self.by_agent.get(name, {}) | changes for name, changes in dict(by_agent).items()
        }
        return Preset(agent or self.agent, self.shared | shared, own, self.refused)


# These were chosen on validation worlds at `paper-small`. A step earns far less than a day does.
_FLAT_MUZERO: Changes = {
    "high.reward_unit": 0.1,
    "high.unroll": 3,
    "search.kind": "gumbel",
    "search.scale_q": False,
    "search.uniform_mix": 0.05,
    "search.value_nats": 20.0,
}
_DIRECTOR: Changes = {"high.reward_unit": 0.05, "high.unroll": 3, "director.task_weight": 1.0}

# The defaults are the paper's. Validation is as in the authors' code.
PAPER = Preset(
    "goalzero",
    {"eval.every": 1, "eval.validation_episodes": 50},
    {"flat-muzero": _FLAT_MUZERO | {"search.simulations": 64}, "director": _DIRECTOR},
    refused=_OUR_AGENTS,
)

# The paper's algorithm, at about a CPU minute a seed.
PAPER_SMALL = Preset(
    "goalzero",
    {
        "train_env.num_nodes": 100,
        "train_env.min_budget": 6,
        "train_env.pool": 512,
        "train.games": 16,
        "high.encoder.width": 16,
        "high.latent": 32,
        "high.hidden": 32,
        # With as many subgoals as simulations, PUCT would visit each once and learn nothing.
        "high.subgoals": 8,
        "high.reward_unit": 0.25,
        "search.simulations": 32,
        "high.subgoal_size": 8,
        "high.optimiser.learning_rate": 3e-3,
        "low.torso.width": 16,
        "low.hidden": 32,
        "low.batch": 32,
        "low.optimiser.learning_rate": 3e-3,
        "eval.validation_episodes": 16,
    },
    # The games and the updates bring each baseline nearer to GoalZero's CPU time.
    {
        "ws-option": {"train.epochs": 70},
        "flat-muzero": _FLAT_MUZERO
        | {"search.simulations": 16, "train.games": 12, "high.updates": 80},
        "director": _DIRECTOR | {"low.batch": 2},
    },
    refused=_OUR_AGENTS,
)

# Our own agents, and the baselines with the same low level. See docs/own-agents.md.
TUNED = Preset(
    "rollout-search",
    {
        "train_env.pool": 512,
        "train.discount": 1.0,
        "train.replay_games": 256,
        "high.encoder.width": 8,
        "high.encoder.layers": 0,
        "high.latent": 16,
        "high.hidden": 64,
        "high.subgoal_size": 8,
        "high.updates": 16,
        "high.batch": 32,
        "high.optimiser.learning_rate": 3e-3,
        "high.optimiser.final_rate": 0.05,
        "high.optimiser.weight_decay": 0.0,
        "search.simulations": 16,
        "search.uniform_mix": 0.05,
        "low.torso.residual": True,
        "low.torso.reach_last": False,
        "low.target": "credit",
        "low.keep_subgoal": False,
        "low.final_epsilon": 0.0,
        "low.epsilon_decay": 0.97,
        "low.copy_every": 0,
        "low.target_rate": 0.1,
        "low.optimiser.learning_rate": 5e-3,
        "low.optimiser.final_rate": 0.02,
        "low.optimiser.weight_decay": 0.0,
        "eval.every": 20,
    },
    {
        "even-learned": {"high.subgoals": 8, "budget.prior": "geometric"},
        "ws-option": {"high.shaping": True, "ws_option.own_target": True},
        "flat-muzero": {
            "high.subgoals": 8,
            "high.unroll": 2,
            "high.td_steps": 3,
            "search.kind": "gumbel",
            "search.scale_q": False,
        },
        "director": _DIRECTOR,
    },
    refused=("goalzero", "subgoal-dqn", "model-search"),
)

# What our agents add to `TUNED` on AIM and SOP.
NEAR_A_SCHEDULE: Changes = {
    "high.reward_unit": 0.3,
    "high.target_rollouts": 1,
    "search.value_nats": 5.0,
    "search.exploration": 0.15,
    "eval.every": 40,
}

# The agent `model-search`. These were chosen on validation worlds. See docs/learned-model.md.
LEARNED_MODEL = Preset(
    "model-search",
    {
        "train.epochs": 100,
        "train.games": 32,
        "train.replay_games": 512,
        "train.discount": 1.0,
        "high.encoder.width": 32,
        "high.encoder.layers": 1,
        "high.encoder.residual": True,
        "high.encoder.standardise": True,
        "high.latent": 32,
        "high.hidden": 64,
        "high.subgoal_size": 8,
        "high.reward_unit": 0.3,
        "high.batch": 64,
        "high.optimiser.learning_rate": 3e-3,
        "high.optimiser.final_rate": 0.03,
        "high.optimiser.weight_decay": 0.0,
        "low.torso.width": 32,
        "low.torso.layers": 1,
        "low.torso.residual": True,
        "low.torso.pooled": True,
        "low.torso.standardise": True,
        "low.hidden": 32,
        "low.candidates": 4,
        "low.candidate_noise": 0.3,
        "low.credit_samples": 2,
        "low.level_weight": 0.3,
        "low.updates": 16,
        "low.batch": 32,
        "low.epsilon": 0.3,
        "low.target_rate": 0.1,
        "low.optimiser.learning_rate": 5e-3,
        "low.optimiser.final_rate": 0.02,
        "low.optimiser.weight_decay": 0.0,
        "eval.every": 50,
        "eval.validation_episodes": 128,
    },
    refused=tuple(agent for agent in AGENTS if agent != "model-search"),
)

SMOKE = Preset(
    "goalzero",
    {
        "env.num_nodes": 30,
        "env.horizon": 3,
        "env.budget": 6,
        "train.epochs": 4,
        "train.games": 2,
        "train.replay_games": 8,
        "high.encoder.width": 4,
        "high.encoder.layers": 0,
        "high.latent": 8,
        "high.hidden": 8,
        "high.subgoals": 4,
        "high.subgoal_size": 4,
        "high.unroll": 1,
        "high.updates": 2,
        "high.batch": 2,
        "search.simulations": 4,
        "budget.warmup_epochs": 1,
        "budget.batch": 8,
        "schedule.warmup_epochs": 1,
        "low.torso.width": 4,
        "low.torso.layers": 1,
        "low.hidden": 8,
        "low.updates": 2,
        "eval.every": 2,
        "eval.validation_episodes": 4,
        "eval.test_episodes": 8,
    },
)


def build_run(
    problem: Env, presets: dict[str, Preset], name: str, agent: str, released: Changes | None = None
) -> ConfigDict:
    """The config of a preset, whose `name` may add variants, as in `paper+D+no-prior`.

    `released` is what the problem adds to the variant of that name.
    """
    name, *variants = name.split("+")
    if name not in presets:
        raise unknown("preset", name, presets)
    preset = presets[name]
    agent = variant_agent(variants, agent or preset.agent)
    if agent in preset.refused:
        others = " or ".join(other for other in presets if agent not in presets[other].refused)
        raise InputError(f"the preset {name} is not for the agent {agent}; use {others}")
    defaults = run_config_type(agent)(env=problem)
    fields = dict(flatten(dataclasses.asdict(defaults)))
    changes = preset.shared | preset.by_agent.get(agent, {})
    for variant in variants:
        own = VARIANTS[variant] | (released or {} if variant == "released" else {})
        if own and not own.keys() & fields.keys():
            raise InputError(f"the variant {variant} changes nothing in the agent {agent}")
        changes |= own
    return build(defaults, {name: {k: v for k, v in changes.items() if k in fields}}, name)
