"""GoalZero on adaptive influence maximisation."""

from ml_collections import ConfigDict

from envs import Env
from envs.problems import PROBLEMS
from experiments.configs import goalzero_presets as shared
from experiments.configs.presets import Changes
from experiments.configs.variants import build_run

_PAPER = {"low.torso.reach_hops": 8}

_TUNED = {
    "train_env.num_nodes": 200,
    "train_env.min_budget": 6,
    "train_env.generator": "mixed",
    "train.epochs": 160,
    "train.replay_games": 1024,
    "high.encoder.reach_hops": 2,
    "high.reward_unit": 0.05,
    "search.value_nats": 3.0,
    "low.torso.width": 16,
    "low.torso.layers": 3,
    "low.torso.two_way": True,
    "low.torso.reach_hops": 4,
    "low.hidden": 16,
    "low.candidates": 31,
    "low.credit_samples": 2,
    "low.level_weight": 0.3,
    "low.updates": 16,
    "eval.early": 3,
    "eval.validation_episodes": 64,
}

# Twins' returns differ by far more chance than on SOP, so their paces must differ by more too.
_PACED = shared.PACED | {
    "pace.noise": 0.3,
    "pace.final_noise": 0.05,
    "pace.rate": 0.5,
    "rehearsal.subgoals": 1,
    "rehearsal.considered": 3,
    "search.simulations": 12,
}

PRESETS: dict[str, Changes] = {
    "tuned": shared.TUNED | _TUNED,
    "paper": _PAPER | shared.PAPER,
    "paper-small": _PAPER | shared.PAPER_SMALL,
    "smoke": shared.SMOKE,
}

# As in the authors' code, the low level sees the nodes alone. Told the day too, it often learns
# to pick poor nodes. It does best with the paper's own learning rate and batch at any size.
_LOW_LEVEL = {"low.sees_globals": False, "low.optimiser.learning_rate": 1e-3, "low.batch": 8}
_BY_AGENT = {
    (agent, preset): _LOW_LEVEL
    for agent in ("goalzero", "even-learned", "ws-option")
    for preset in ("paper", "paper-small")
} | {("goalzero", "tuned"): _PACED}


def get_config(
    preset: str = "tuned", agent: str = "goalzero", problem: Env = PROBLEMS["aim"]
) -> ConfigDict:
    return build_run(problem, PRESETS, preset, agent, by_agent=_BY_AGENT)
