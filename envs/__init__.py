"""Budgeted multi-day problems as pure JAX functions. The names below are the public ones."""

from typing import TYPE_CHECKING

from envs.support.exports import on_first_use

if TYPE_CHECKING:
    from envs.aim.graph import Graph
    from envs.aim.problem import Aim, AimConfig
    from envs.aim.rules import AimState
    from envs.base import Env, single_graph
    from envs.contract import check_problem
    from envs.episodes import Episode, Split, pick_greedily, play, play_world, world_key
    from envs.instances import Drawn, Instances, Pool
    from envs.rules import NO_PICK, Policy, State
    from envs.sop.city_map import CityMap
    from envs.sop.problem import Sop, SopConfig
    from envs.sop.rules import SopState
    from envs.support.validation import InputError, settings

__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "aim.graph": ["Graph"],
        "aim.problem": ["Aim", "AimConfig"],
        "aim.rules": ["AimState"],
        "base": ["Env", "single_graph"],
        "contract": ["check_problem"],
        "episodes": ["Episode", "Split", "pick_greedily", "play", "play_world", "world_key"],
        "instances": ["Drawn", "Instances", "Pool"],
        "rules": ["NO_PICK", "Policy", "State"],
        "sop.city_map": ["CityMap"],
        "sop.problem": ["Sop", "SopConfig"],
        "sop.rules": ["SopState"],
        "support.validation": ["InputError", "settings"],
    },
)

__all__ = [
    "NO_PICK",
    "Aim",
    "AimConfig",
    "AimState",
    "CityMap",
    "Drawn",
    "Env",
    "Episode",
    "Graph",
    "InputError",
    "Instances",
    "Policy",
    "Pool",
    "Sop",
    "SopConfig",
    "SopState",
    "Split",
    "State",
    "check_problem",
    "pick_greedily",
    "play",
    "play_world",
    "settings",
    "single_graph",
    "world_key",
]
