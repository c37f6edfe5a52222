"""The policies that `--policies` can name: planners, and trained workdirs."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax

from envs import InputError, Policy
from envs.problems import PROBLEMS, ProblemConfig
from envs.validation import unknown
from experiments.goalzero_runs.config import KIND, RunConfig
from experiments.runner.workdir import Workdir
from goalzero import GoalZero, Weights, make_agent, make_planners, make_policy
from goalzero.campaign.choice import policy_names
from goalzero.shipped import SHIPPED, load_shipped

_CONTROL = "even-learned"
_SMALL = 16  # nodes: weights have the same shapes at any size


@dataclasses.dataclass(frozen=True)
class Contestant:
    policy: Callable[[Any], Policy]  # of one seed's weights
    per_seed: list[Any]


def load_goalzero(workdir: str | Path) -> tuple[RunConfig, list[Weights]]:
    """A run's settings, and each seed's weights of the best validation score so far."""
    folder = Workdir(Path(workdir).expanduser())
    config = folder.read_config(KIND, RunConfig)
    env = PROBLEMS[config.env.problem].resized(_SMALL, _SMALL)
    agent = make_agent(dataclasses.replace(env, horizon=config.env.horizon), config)
    like = jax.eval_shape(
        lambda key: agent.init_weights(key, env.instances().draw(key)), jax.random.key(0)
    )
    return config, folder.read_weights(like)


def trained_setting(names: list[str]) -> ProblemConfig | None:
    """The setting on which the first workdir among the names was scored."""
    for name in names:
        if not _problems_with(name) and _path(name).is_dir():
            return Workdir(_path(name)).read_config(KIND, RunConfig).env
    return None


def find_contestant(name: str, env: ProblemConfig) -> Contestant:
    """`even-learned:WORKDIR` plays that run's low level alone."""
    named = make_planners(env)
    if name in named:
        return Contestant(lambda _: named[name], [None])
    if name == SHIPPED:
        shipped, weights = load_shipped(env.problem)
        return Contestant(functools.partial(make_policy, env, shipped), [weights])
    if others := _problems_with(name):
        raise InputError(f"{name} plays {others[0]}, not {env.problem}; pass --problem={others[0]}")
    if not _path(name).exists():
        if name == _CONTROL:
            raise InputError(
                f"{_CONTROL} is learned: give a workdir trained with --config.agent={_CONTROL}, "
                f"or {_CONTROL}:WORKDIR for the low level of any run"
            )
        if "/" in name or name.startswith(f"{_CONTROL}:"):
            raise InputError(f"the workdir {_path(name)} does not exist")
        raise unknown("policy or workdir", name, policy_names(env.problem))
    config, per_seed = load_goalzero(_path(name))
    if config.env.problem != env.problem:
        raise InputError(f"{name} was trained on {config.env.problem}, not on {env.problem}")
    if name.startswith(f"{_CONTROL}:"):
        if config.agent not in GoalZero.names:
            raise InputError(f"{_path(name)} holds {config.agent}, not GoalZero's low level")
        config = dataclasses.replace(config, agent="even-learned")
    return Contestant(functools.partial(make_policy, env, config), per_seed)


def _path(name: str) -> Path:
    return Path(name.removeprefix(f"{_CONTROL}:")).expanduser()


def _problems_with(planner: str) -> list[str]:
    return [name for name, env in PROBLEMS.items() if planner in policy_names(env.problem)]
