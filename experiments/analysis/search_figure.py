"""One decision's search, beside the episode that it belongs to."""

from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from envs import NO_PICK, Env, Episode, Instances, Split, world_key
from envs.base import Instance, State
from envs.episodes import count_nodes, open_world
from envs.support.compiling import quick_jit
from experiments.analysis.curves import figure_at
from goalzero import ModelSearch, Search, Weights, explain_decision, make_agent, make_policy
from goalzero.core.replay import at
from goalzero.model_search.config import ModelSearchConfig
from goalzero.policies.trained import Trained
from goalzero.rollout.config import RolloutConfig

_MOST_NODES_DRAWN = 500
_CHOSEN, _OTHER, _PICKED = "C1", "C0", "C2"


class Contrast(NamedTuple):
    """What the first and the last subgoal would pick on one day, given the same budget."""

    gains: Array  # [N] What each node would add to the day's reward, as the day's only pick.
    picks: Array  # [2, max_picks]


def draw_search(
    path: Path, title: str, env: Env, instances: Instances, trained: Trained, split: Split, day: int
) -> None:
    """Draws the best seed's search on `day`, from 0, in the split's first world."""
    instance, *days, episode = jax.device_get(_play(env, instances, trained, split))
    search, contrast = at(days, day)
    # The searches of our own agents compare budgets too.
    plans = isinstance(trained.config, RolloutConfig | ModelSearchConfig)
    rows = 3 if contrast else 2
    with figure_at(path, (12, 3.5 * rows)) as figure:
        figure.suptitle(title, parse_math=False, wrap=True)
        above, *between, below = figure.subfigures(rows, squeeze=False)[:, 0]
        above.suptitle(f"The search on day {day + 1}; what it chose is orange")
        effort = "rollouts" if isinstance(trained.config, RolloutConfig) else "visits"
        _draw_choices(search, plans, effort, *above.subplots(1, 3))
        if contrast:
            draw_contrast(between[0], contrast)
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
) -> tuple[Instance, Search, Contrast | None, Episode]:
    """The same episode as is scored, with each day's search."""
    small = count_nodes(env, instances) <= _MOST_NODES_DRAWN

    def play(weights: Weights, instances: Instances) -> tuple:
        instance, chance, key = open_world(env, instances, world_key(split, 0))
        agent = make_agent(env, trained.config, weights.variant)

        def day(state: State, key: Array) -> tuple[State, tuple]:
            search = explain_decision(env, trained.config, weights, key, instance, state)
            picks = make_policy(env, trained.config, weights)(key, instance, state)
            contrast = None
            if small and isinstance(agent, ModelSearch) and agent.config.high.subgoals > 1:
                budget = jnp.maximum(search.budgets[search.chosen], 1)
                contrast = contrast_subgoals(agent, weights, instance, chance, state, budget)
            state, reward = env.end_day(instance, env.pick_all(instance, state, picks), chance)
            return state, (search, contrast, Episode(reward, picks))

        keys = jax.random.split(key, env.horizon)
        return instance, *jax.lax.scan(day, env.reset(instance), keys)[1]

    return quick_jit(play)(trained.per_seed[trained.best], instances)


def contrast_subgoals(
    agent: ModelSearch,
    weights: Weights,
    instance: Instance,
    chance: Array,
    state: State,
    budget: Array,
) -> Contrast:
    env, low_level = agent.env, agent.low_level(weights)

    def reward(node: Array) -> Array:
        return env.end_day(instance, env.pick(instance, state, node), chance)[1]

    legal = env.legal(instance, state)
    rewards = jax.lax.map(reward, jnp.append(jnp.arange(legal.size), NO_PICK))
    subgoals = jnp.array([0, agent.config.high.subgoals - 1])
    picks = jax.lax.map(lambda subgoal: low_level.picks(instance, state, subgoal, budget), subgoals)
    return Contrast(jnp.where(legal, rewards[:-1] - rewards[-1], jnp.nan), picks)


def draw_contrast(row: SubFigure, contrast: Contrast) -> None:
    row.suptitle("What two subgoals would pick on that day, with the same budget; picks are green")
    gains = np.array(contrast.gains)
    nodes = [node for node in np.argsort(-gains) if not np.isnan(gains[node])]
    titles = ("the first subgoal counts today alone", "the last subgoal also counts later days")
    for axes, title, picks in zip(row.subplots(1, 2), titles, contrast.picks, strict=True):
        colours = [_PICKED if node in picks else "0.75" for node in nodes]
        axes.bar(np.arange(len(nodes)), gains[nodes], color=colours)
        axes.set(title=title, xticks=[], xlabel="the legal nodes", ylabel="gain today, if picked")


def _draw_choices(
    search: Search, plans: bool, effort: str, budgets: Axes, visits: Axes, values: Axes
) -> None:
    places, chosen = np.arange(search.subgoals.size), int(search.chosen)
    _bars(budgets, places, search.budgets, chosen, "", "budget, in picks")
    _bars(visits, places, search.visits, chosen, "", effort)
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
