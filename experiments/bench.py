"""Measures speed and memory, and prints a Markdown table.

  python -m experiments.bench
  python -m experiments.bench --only=cascades,paper-epoch --against=56b744d --json

Each benchmark runs in a new process, on one core if there is no accelerator. Its peak memory is
that process's so far, compiling included. The compilation cache is off unless a row says so.
"""

import contextlib
import dataclasses
import json
import tempfile
from pathlib import Path

from absl import flags

from envs.readers.files import read_network
from envs.support.progress import progress_bar
from envs.support.validation import unknown
from experiments.benchmarks import (
    cascades,
    earlier,
    environments,
    goalzero_agent,
    offline_agents,
    option_search,
    own_data,
    routes,
)
from experiments.benchmarks.isolation import describe_machine, in_new_process
from experiments.benchmarks.timing import Benchmarks, Row, as_table
from experiments.cli.command import as_main, define_list, split_list
from experiments.runner.execution import Execution

BENCHMARKS: Benchmarks = {
    **environments.BENCHMARKS,
    **cascades.BENCHMARKS,
    **goalzero_agent.BENCHMARKS,
    **offline_agents.BENCHMARKS,
    **option_search.BENCHMARKS,
    **own_data.BENCHMARKS,
    **routes.BENCHMARKS,
}

FLAGS = flags.FlagValues()
define_list("only", None, f"some of {', '.join(BENCHMARKS)}", FLAGS)
flags.DEFINE_string("graph", None, "for `campaign` and `cascades`, instead of a random one", FLAGS)
flags.DEFINE_string("against", None, "an earlier commit, to measure in the same run", FLAGS)
flags.DEFINE_bool("json", False, "print JSON instead of a table", FLAGS)

# These only launch commands, so they measure the code of whatever folder they are run in.
_OF_COMMANDS = ("three-epochs", "campaign", "million-arcs")


def _bench() -> None:
    names = split_list(FLAGS.only) or list(BENCHMARKS)
    for name in names:
        if name not in BENCHMARKS:
            raise unknown("benchmark", name, BENCHMARKS)
    if FLAGS.graph:
        read_network(FLAGS.graph)  # refused now, if at all
    with tempfile.TemporaryDirectory() as folder:
        if FLAGS.against:
            earlier.unpack(FLAGS.against, Path(folder))
        hardware, rows = in_new_process(describe_machine), []
        for name in progress_bar("measuring", len(names), "benchmark", iterable=names):
            rows += _rows(name, Path(folder))
    if FLAGS.json:
        print(json.dumps({"hardware": hardware, "rows": list(map(dataclasses.asdict, rows))}))
    else:
        print(hardware, as_table(rows), sep="\n\n")


def _rows(name: str, earlier_code: Path) -> list[Row]:
    takes_graph = FLAGS.graph and name in ("campaign", "cascades")
    graph = [str(Path(FLAGS.graph).expanduser().resolve())] if takes_graph else []
    rows = in_new_process(_measure, Path.cwd(), name, *graph)
    if not FLAGS.against or name == "cascades":  # whose peer is cynetdiff
        return rows
    if name in _OF_COMMANDS:
        old = in_new_process(_measure, earlier_code, name, *graph)
    else:
        old = earlier.own_rows(earlier_code, name)
    return earlier.beside(rows, old, FLAGS.against)


def _measure(folder: Path, name: str, *arguments: str) -> list[Row]:
    with contextlib.chdir(folder), Execution().applied():
        return list(BENCHMARKS[name](*arguments))


main = as_main(_bench, FLAGS, __doc__)

if __name__ == "__main__":
    main()
