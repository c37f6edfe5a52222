"""One decision's search, beside the episode that it belongs to."""

from pathlib import Path

import jax
import numpy as np
from jax import Array
from matplotlib.axes import Axes

from envs import NO_PICK, Env, Episode, Instances, Split, world_key
from envs.base import Instance, State
from envs.episodes import count_nodes, open_world
from envs.support.compiling import quick_jit
from experiments.analysis.curves import figure_at
from goalzero import Search, Weights, explain_decision, make_policy
from goalzero.policies.trained import Trained
from goalzero.rollout.config import RolloutConfig

_MOST_NODES_DRAWN = 500
_CHOSEN, _OTHER = "C1", "C0"


def draw_search(
    path: Path, title: str, env: Env, instances: Instances, trained: Trained, split: Split, day: int
) -> None:
    """Draws the best seed's search on `day`, from 0, in the split's first world."""
    instance, searches, episode = jax.device_get(_play(env, instances, trained, split))
    search = jax.tree.map(lambda leaf: leaf[day], searches)
    plans = isinstance(trained.config, RolloutConfig)  # Its search compares budgets too.
    with figure_at(path, (12, 7)) as figure:
        figure.suptitle(title, parse_math=False, wrap=True)
        above, below = figure.subfigures(2, squeeze=False)[:, 0]
        above.suptitle(f"The search on day {day + 1}; what it chose is orange")
        _draw_choices(search, plans, *above.subplots(1, 3))
        left, middle, right = below.subplots(1, 3)
        days = np.arange(1, env.horizon + 1)
        _bars(left, days, (episode.picks != NO_PICK).sum(axis=1), day, "day", "picks made")
        _bars(middle, days, episode.rewards, day, "day", "reward")
        small = count_nodes(env, instances) <= _MOST_NODES_DRAWN
        if (nodes := env.draw_instance(right, instance) if small else None) is None:
            right.bar(np.arange(search.priors.size), search.priors, color="0.6")
            right.set(ylabel=f"probability before search, day {day + 1}")
            _name_choices(right, search, plans)
            return
        picked = nodes[:, episode.picks[day][episode.picks[day] != NO_PICK]]
        right.scatter(*nodes[:2], nodes[2] / 4, color="0.65")
        right.scatter(*picked, color=_CHOSEN, edgecolors="black")
        right.set(xticks=[], yticks=[], xlabel=f"the picks of day {day + 1}")


def _play(
    env: Env, instances: Instances, trained: Trained, split: Split
) -> tuple[Instance, Search, Episode]:
    """The same episode as is scored, with each day's search."""

    def play(weights: Weights, instances: Instances) -> tuple[Instance, Search, Episode]:
        instance, chance, key = open_world(env, instances, world_key(split, 0))

        def day(state: State, key: Array) -> tuple[State, tuple[Search, Episode]]:
            search = explain_decision(env, trained.config, weights, key, instance, state)
            picks = make_policy(env, trained.config, weights)(key, instance, state)
            state, reward = env.end_day(instance, env.pick_all(instance, state, picks), chance)
            return state, (search, Episode(reward, picks))

        keys = jax.random.split(key, env.horizon)
        return instance, *jax.lax.scan(day, env.reset(instance), keys)[1]

    return quick_jit(play)(trained.per_seed[trained.best], instances)


def _draw_choices(search: Search, plans: bool, budgets: Axes, visits: Axes, values: Axes) -> None:
    places, chosen = np.arange(search.subgoals.size), int(search.chosen)
    _bars(budgets, places, search.budgets, chosen, "", "budget, in picks")
    _bars(visits, places, search.visits, chosen, "", "rollouts" if plans else "visits")
    # An unvisited subgoal has no value of its own. Without a search, the critic values them all.
    shown = np.array(search.visits > 0) | (not search.visits.any())
    gaps = np.array(search.values - search.values[chosen])
    values.axhline(0, color="0.7", lw=0.8)
    values.plot(places[shown], gaps[shown], "o", color=_OTHER)
    values.plot(chosen, 0, "o", color=_CHOSEN)
    values.set(ylabel="value, less the chosen one's", xlim=visits.get_xlim())
    for axes in (budgets, visits, values):
        _name_choices(axes, search, plans)


def _name_choices(axes: Axes, search: Search, plans: bool) -> None:
    axes.set_xlabel("plan: subgoal / budget" if plans else "subgoal")
    axes.locator_params(axis="x", integer=True)
    if plans:
        names = [f"{z}/{k}" for z, k in zip(search.subgoals, search.budgets, strict=True)]
        axes.set_xticks(np.arange(len(names)), names)


def _bars(axes: Axes, x: np.ndarray, heights: Array, marked: int, across: str, up: str) -> None:
    axes.bar(x, heights, color=[_CHOSEN if i == marked else _OTHER for i in range(len(x))])
    axes.set(xlabel=across, ylabel=up)
    axes.locator_params(axis="both" if heights.dtype.kind == "i" else "x", integer=True)
