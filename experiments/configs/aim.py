"""The presets for adaptive influence maximisation."""

from ml_collections import ConfigDict

from envs import Env
from envs.problems import PROBLEMS
from experiments.configs import goalzero_presets as shared

_PAPER = {"low.torso.reach_hops": 8}
# As in the authors' code, the low level sees the nodes alone. Told the day too, it often learns
# to pick poor nodes. It does best with the paper's own learning rate and batch at any size.
_LOW_LEVEL = {"low.sees_globals": False, "low.optimiser.learning_rate": 1e-3, "low.batch": 8}
_PAPERS_LOW_LEVEL = dict.fromkeys(
    ("goalzero", "subgoal-dqn", "even-learned", "ws-option"), _LOW_LEVEL
)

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
_ROLLOUTS = shared.NEAR_A_SCHEDULE | {"high.subgoals": 1, "search.simulations": 12}
_TUNED_BY_AGENT = {
    "rollout-search": _ROLLOUTS | {"search.considered": 3},
    "budget-schedule": _ROLLOUTS
    | {
        "search.considered": 1,  # Comparing three budgets in play adds nothing measurable here.
        # Returns vary far more by chance than on SOP, so the perturbations must be larger too.
        "schedule.noise": 0.3,
        "schedule.final_noise": 0.05,
        "schedule.rate": 0.5,
    },
}

PRESETS = {
    "tuned": shared.TUNED.extended(_TUNED, _TUNED_BY_AGENT, agent="budget-schedule"),
    "paper": shared.PAPER.extended(_PAPER, _PAPERS_LOW_LEVEL),
    "paper-small": shared.PAPER_SMALL.extended(_PAPER, _PAPERS_LOW_LEVEL),
    "smoke": shared.SMOKE,
}


def get_config(
    preset: str = "tuned", agent: str = "", problem: Env = PROBLEMS["aim"]
) -> ConfigDict:
    return shared.build_run(problem, PRESETS, preset, agent)
