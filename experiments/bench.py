"""Measures speed and memory, and prints a Markdown table.

  python -m experiments.bench
  python -m experiments.bench --only=cascades,paper-epoch --json

Each benchmark runs in a new process, on one core if there is no accelerator. Its peak memory is
that process's so far, compiling included. The compilation cache is off unless a row says so.
"""

import dataclasses
import json
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import jax
from absl import flags

from envs.readers.files import read_network
from envs.support.progress import progress_bar
from envs.support.validation import unknown
from experiments.benchmarks import (
    environments,
    goalzero_agent,
    offline_agents,
    option_search,
    own_data,
    routes,
)
from experiments.benchmarks.timing import Benchmarks, Row, products_per_second
from experiments.cli.command import as_main, define_list, split_list
from experiments.runner import machine

BENCHMARKS: Benchmarks = {
    **environments.BENCHMARKS,
    **goalzero_agent.BENCHMARKS,
    **offline_agents.BENCHMARKS,
    **option_search.BENCHMARKS,
    **own_data.BENCHMARKS,
    **routes.BENCHMARKS,
}

FLAGS = flags.FlagValues()
define_list("only", None, f"some of {', '.join(BENCHMARKS)}", FLAGS)
flags.DEFINE_string("graph", None, "a file for `campaign`, instead of a random graph", FLAGS)
flags.DEFINE_bool("json", False, "print JSON instead of a table", FLAGS)

_HEADER = ("Benchmark", "Compile, CPU s", "CPU ms", "Wall ms", "Peak MiB", "")


def _bench() -> None:
    names = split_list(FLAGS.only) or list(BENCHMARKS)
    for name in names:
        if name not in BENCHMARKS:
            raise unknown("benchmark", name, BENCHMARKS)
    if FLAGS.graph:
        read_network(FLAGS.graph)  # refused now, if at all
    hardware, rows = _in_new_process(_describe_machine), []
    for name in progress_bar("measuring", len(names), "benchmark", iterable=names):
        graph = [FLAGS.graph] if name == "campaign" and FLAGS.graph else []
        rows += _in_new_process(_measure, name, *graph)
    if FLAGS.json:
        print(json.dumps({"hardware": hardware, "rows": list(map(dataclasses.asdict, rows))}))
        return
    print(hardware, end="\n\n")
    for cells in (_HEADER, ["---"] * len(_HEADER), *map(Row.cells, rows)):
        print(f"| {' | '.join(cells)} |")


def _in_new_process(function: Callable, *arguments: str) -> Any:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, initializer=_isolate) as pool:
        return pool.submit(function, *arguments).result()


def _isolate() -> None:
    jax.config.update("jax_enable_compilation_cache", False)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # some rows start a command
    if hasattr(os, "sched_setaffinity") and not machine.may_have_accelerator():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def _describe_machine() -> str:
    rate = products_per_second() / 1e9
    return f"{machine.hardware()}, jax {jax.__version__}; matrix products at {rate:,.0f} GFLOP/s"


def _measure(name: str, *arguments: str) -> list[Row]:
    return list(BENCHMARKS[name](*arguments))


main = as_main(_bench, FLAGS, __doc__)

if __name__ == "__main__":
    main()
