"""Budgeted multi-day problems as pure JAX functions. The names below are the public ones."""

from envs.aim.config import AimConfig
from envs.aim.graph import Graph
from envs.aim.rules import Aim, AimState
from envs.base import NO_PICK, Env, Policy, State, single_graph
from envs.episodes import Episode, Split, pick_greedily, play, play_world, world_key
from envs.instances import Instances, Pool
from envs.sop.city_map import CityMap
from envs.sop.config import SopConfig
from envs.sop.rules import Sop, SopState
from envs.validation import InputError, settings

__all__ = [
    "NO_PICK",
    "Aim",
    "AimConfig",
    "AimState",
    "CityMap",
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
    "pick_greedily",
    "play",
    "play_world",
    "settings",
    "single_graph",
    "world_key",
]
