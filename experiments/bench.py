"""Measures speed and memory, and prints a Markdown table.

  python -m experiments.bench
  python -m experiments.bench --only=cascades,paper-epoch --json

Each benchmark runs in a new process, on one core if there is no accelerator. Its peak memory is
that process's so far, compiling included. The compilation cache starts empty.
"""

import dataclasses
import json
import typing
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from absl import flags

from arl.config import AgentName
from envs.readers.files import read_network
from envs.support.progress import progress_bar
from envs.support.validation import unknown
from experiments.benchmarks import campaigns, goalzero_agent, offline_agents, option_search, routes
from experiments.benchmarks.timing import Row, as_table, describe_machine, in_new_process, rows_of
from experiments.cli.command import as_main, define_list, split_list

_GIANT_MAZE = "pointmaze-giant-navigate-v0"

BENCHMARKS: dict[str, Callable[..., Iterator[Row]]] = {
    "steps": goalzero_agent.steps,
    "decisions": goalzero_agent.decisions,
    "paper-epoch": partial(goalzero_agent.epochs, "paper", 1),
    "one-seed": partial(goalzero_agent.epochs, "tuned", 1),
    "ten-seeds": partial(goalzero_agent.epochs, "tuned", 10),
    "nodes-2500": partial(goalzero_agent.episodes, 2500),
    "nodes-25000": partial(goalzero_agent.episodes, 25_000),
    "three-epochs": goalzero_agent.three_epochs,
    "arl-cpu": partial(offline_agents.updates, "cpu", "pointmaze-medium-navigate-v0", "arli", 200),
    "arl-giant": partial(offline_agents.updates, "cpu", _GIANT_MAZE, "arli", 200),
    "arl-giant-plus": partial(offline_agents.updates, "cpu-plus", _GIANT_MAZE, "arli", 200),
    **{
        f"{agent}-paper": partial(offline_agents.updates, "paper", "puzzle-4x6-play-v0", agent, 1)
        for agent in typing.get_args(AgentName)
    },
    "option-search": option_search.option_search,
    "campaign": campaigns.commands,
    "cascades": campaigns.cascades,
    "routes": routes.routes,
}

FLAGS = flags.FlagValues()
define_list("only", None, f"some of {', '.join(BENCHMARKS)}", FLAGS)
flags.DEFINE_string("graph", None, "for `campaign` and `cascades`, instead of a random one", FLAGS)
flags.DEFINE_bool("json", False, "print JSON instead of a table", FLAGS)


def _bench() -> None:
    names = split_list(FLAGS.only) or list(BENCHMARKS)
    for name in names:
        if name not in BENCHMARKS:
            raise unknown("benchmark", name, BENCHMARKS)
    graph = str(Path(FLAGS.graph).expanduser()) if FLAGS.graph else None
    if graph:
        read_network(graph)  # a bad file is refused before anything is measured
    hardware, rows = in_new_process(describe_machine), []
    for name in progress_bar("measuring", len(names), "benchmark", iterable=names):
        arguments = [graph] if name in ("campaign", "cascades") else []
        rows += in_new_process(rows_of, partial(BENCHMARKS[name], *arguments))
    if FLAGS.json:
        print(json.dumps({"hardware": hardware, "rows": list(map(dataclasses.asdict, rows))}))
    else:
        print(hardware, as_table(rows), sep="\n\n")


main = as_main(_bench, FLAGS, __doc__)

if __name__ == "__main__":
    main()
