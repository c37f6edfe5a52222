"""Measures how well campaigns learn the spread, in made-up worlds. See docs/learning.md.

  python -m experiments.bench_learning
  python -m experiments.bench_learning --only=uneven,bands --campaigns=20

All the ways of planning meet the same networks, the same hidden chance and the same seeds.
"""

import functools
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from absl import flags
from numpy.random import Generator
from tabulate import tabulate

from envs.support.estimates import Estimate
from envs.support.progress import progress_bar
from envs.support.validation import Json, unknown
from experiments.benchmarks import spread_players as players
from experiments.benchmarks.spread_worlds import WORLDS, Outbreak, weak_to_strong
from experiments.cli.command import as_main, define_list, split_list

_NETWORKS, _FIRST_RUNS, _LATER_RUNS = 10, 200, 40  # for the bands: the simulations of a forecast
_HELD_OUT = ["no-kinds", "uneven", "useless-hubs", "weak-friends"]
_WORLD, _CHANCE = range(2)  # streams of randomness


def _gap(count: int) -> Iterator[Json]:
    """Where spread is weak, the gap is small beside the noise, so twice as many are played."""
    ways = ["told", "fixed", "learned"]
    for world, played in (("strong", count), ("weak", 2 * count)):
        told, fixed, learned = (_scores(world, way, played) for way in ways)
        share = np.mean(learned - fixed) / np.mean(told - fixed)
        residuals = (learned - fixed - share * (told - fixed)) / np.mean(told - fixed)
        row = _means(world, ways, played)
        yield row | {"of the gap, %": f"{Estimate.of(100 * (share + residuals))}"}


def _against(rival: str, way: str, worlds: list[str], count: int) -> Iterator[Json]:
    for world in worlds:
        lead = _scores(world, way, count) - _scores(world, rival, count)
        yield _means(world, [rival, way], count) | {"lead": f"{Estimate.of(lead):+}"}


def _bands(count: int) -> Iterator[Json]:
    """The first forecast depends on the network alone, so a few networks serve all campaigns."""
    graphs = [WORLDS["strong"](_rng("bands", _WORLD, index)).graph for index in range(_NETWORKS)]
    first = functools.cache(lambda graph: players.start(graph, 0).forecast(_FIRST_RUNS))
    bands: dict[str, list[Json]] = {"at the start": [], "after day 3": []}
    scores, alarms = [], []
    for index in _counted("bands", count):
        rng, graph = _rng("bands", _CHANCE, index), graphs[index % _NETWORKS]
        outbreak, campaign = Outbreak(weak_to_strong(rng, graph), rng), players.start(graph, index)
        bands["at the start"].append(first(graph))
        while not campaign.finished:
            if campaign.day == 4:
                bands["after day 3"].append(campaign.forecast(_LATER_RUNS))
            players.play_day(campaign, outbreak, campaign.suggest())
        scores.append(campaign.score)
        alarms.append(campaign.learned["misfit"] is not None)
    for when, found in bands.items():
        low, high = (np.array([band[end] for band in found]) for end in ("low", "high"))
        row = {"forecast": when, "covered": np.mean((low <= scores) & (scores <= high))}
        row |= {"below": np.mean(scores < low), "above": np.mean(scores > high)}
        yield row | {"mean width": np.mean(high - low), "widest": np.max(high - low)}
    print(f"Scores from {min(scores):g} to {max(scores):g}; {sum(alarms)} said to fit no model.")


CHECKS: dict[str, Callable[[int], Iterator[Json]]] = {
    "gap": _gap,
    **{world: functools.partial(_against, "simple", "learned", [world]) for world in _HELD_OUT},
    "in-degree": functools.partial(_against, "fixed", "learned", ["in-degree"]),
    "bands": _bands,
    "own-numbers": functools.partial(_against, "told", "told-and-learned", ["strong", "weak"]),
    "exploring": functools.partial(_against, "learned", "thompson", ["strong", "weak"]),
}


def _means(world: str, ways: list[str], count: int) -> Json:
    return {"world": world} | {way: f"{Estimate.of(_scores(world, way, count))}" for way in ways}


def _scores(world: str, way: str, count: int) -> np.ndarray:
    indices = _counted(f"{world}, {way}", count)
    return np.array([_score(world, way, index, FLAGS.seed) for index in indices])


@functools.cache
def _score(name: str, way: str, index: int, seed: int) -> float:
    world = WORLDS[name](_rng(name, _WORLD, index))
    outbreak = Outbreak(world, _rng(name, _CHANCE, index))
    players.WAYS[way](world, outbreak, index)
    return len(outbreak.reached)


def _rng(name: str, stream: int, index: int) -> Generator:
    return np.random.default_rng([FLAGS.seed, stream, index, *name.encode()])


def _counted(name: str, count: int) -> Iterable[int]:
    return progress_bar(name, count, "campaign", iterable=range(count), leave=False, delay=2)


FLAGS = flags.FlagValues()
define_list("only", None, f"some of {', '.join(CHECKS)}", FLAGS)
flags.DEFINE_integer("campaigns", 200, "for each world and way of planning", 2, None, FLAGS)
flags.DEFINE_integer("seed", 0, "of the worlds and their chance", 0, None, FLAGS)


def _bench() -> None:
    names = split_list(FLAGS.only) or list(CHECKS)
    for name in names:
        if name not in CHECKS:
            raise unknown("check", name, CHECKS)
    for name in names:
        table = tabulate(list(CHECKS[name](FLAGS.campaigns)), "keys", "github", floatfmt=".3g")
        print(f"{name}\n\n{table}\n", flush=True)


main = as_main(_bench, FLAGS, __doc__)

if __name__ == "__main__":
    main()
