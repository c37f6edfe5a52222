"""Checks a GPU or a TPU against the CPU, times it, and prints a report in Markdown.

  make check-accelerator
  python -m experiments.check_accelerator --allow_cpu --only=arli --presets=smoke

Each agent makes a tiny run of two vmapped seeds. Its first seed must give the figures that a CPU
gave in a loop, which results/golden.json holds. The exit status says whether all did.
"""

from collections.abc import Iterator
from functools import partial

import jax
from absl import flags
from tabulate import tabulate

from envs.support.progress import note
from envs.support.validation import InputError, unknown
from experiments import golden_runs
from experiments.benchmarks import goalzero_agent, offline_agents
from experiments.benchmarks.timing import Row, as_table, describe_machine, in_new_process, rows_of
from experiments.cli.command import as_main, define_list, is_out_of_memory, split_list
from experiments.golden_runs import Figures
from experiments.runner.execution import Execution
from experiments.runner.stopping import RunStopped

FLAGS = flags.FlagValues()
flags.DEFINE_string("only", "", "compare only the agents whose names hold this text", FLAGS)
define_list("presets", "paper,small", "those to time: paper, small, smoke, or none", FLAGS)
flags.DEFINE_bool("allow_cpu", False, "go on without an accelerator, to try this command", FLAGS)

# Each names a preset of goalzero-train and one of arl-train.
_PRESETS = {"paper": ("paper", "paper"), "small": ("tuned", "cpu"), "smoke": ("smoke", "smoke")}
_SEED_COUNTS = (1, 10)
_TASK, _UPDATES = "puzzle-4x6-play-v0", 20


def _check() -> None:
    presets = split_list(FLAGS.presets)
    if wrong := set(presets) - {*_PRESETS, "none"}:
        raise unknown("preset", min(wrong), _PRESETS)
    if not (agents := [agent for agent in golden_runs.AGENTS if FLAGS.only in agent]):
        raise unknown("agent", FLAGS.only, golden_runs.AGENTS)
    if in_new_process(jax.default_backend) == "cpu" and not FLAGS.allow_cpu:
        raise InputError("JAX finds no accelerator; try make install EXTRAS=dev,cuda or dev,tpu")
    print(f"# {in_new_process(describe_machine)}\n", flush=True)
    failed = _compare(agents)
    rows = [row for preset in presets if preset != "none" for row in _time(*_PRESETS[preset])]
    if rows:
        print(f"\n{as_table(rows)}")
    if failed:
        raise RunStopped(f"{failed} checks failed; the report names them")


def _compare(agents: list[str]) -> int:
    """Prints how the device's figures differ, and returns the number of failures."""
    golden, lines = golden_runs.recorded(), []

    def run(agent: str, products: str = "float32", deterministic: bool = False) -> Figures:
        note(f"running {agent}")
        return in_new_process(_figures, agent, Execution("vmap", products, deterministic))

    def judge(name: str, figures: Figures, reference: Figures, tolerance: float) -> None:
        figure, gap = golden_runs.largest_gap(figures, reference)
        verdict = "passed" if gap <= tolerance else "FAILED"
        lines.append((name, f"{gap:.1e} in {figure}", f"{tolerance:g}", verdict))

    for agent in agents:
        judge(f"{agent}, against the CPU", run(agent), golden[agent], golden_runs.TOLERANCE)
    first = agents[0]
    twice = [run(first, deterministic=True) for _ in range(2)]
    judge(f"{first}, twice with `--deterministic`", twice[0], twice[1], 0)
    # Rounding changes some picks, so this one only has to give finite figures of the same sign.
    judge(f"{first}, with `--products=bfloat16`", run(first, "bfloat16"), golden[first], 1)
    header = ("Run", "Largest relative difference", "Allowed", "")
    print(tabulate(lines, header, "github", disable_numparse=True), flush=True)
    return sum(line[-1] == "FAILED" for line in lines)


def _time(goalzero: str, arl: str) -> Iterator[Row]:
    for seeds in _SEED_COUNTS:
        epochs = partial(goalzero_agent.epochs, goalzero, seeds)
        updates = partial(offline_agents.updates, arl, _TASK, "arli", _UPDATES, seeds)
        for agent, benchmark in ((f"GoalZero {goalzero}", epochs), (f"ARL {arl}", updates)):
            name = f"{agent} at {seeds} seed" + ("s" if seeds > 1 else "")
            note(f"timing {name}")
            try:
                yield in_new_process(rows_of, benchmark)[-1]  # the last row is the total
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                yield Row(name, None, 0, 0, 0, "not timed: it does not fit in the device's memory")


def _figures(agent: str, execution: Execution) -> Figures:
    with execution.applied():
        return golden_runs.figures_of(agent, seeds=2)


main = as_main(_check, FLAGS, __doc__)

if __name__ == "__main__":
    main()
