"""Checks a GPU or a TPU against the CPU, times it, and prints a report in Markdown.

  make check-accelerator
  python -m experiments.check_accelerator --allow_cpu --only=arli --presets=smoke

Each agent makes a tiny run of two vmapped seeds. Its first seed must give the figures that a CPU
gave in a loop, which results/fingerprints.json holds. The exit status says whether all did.
"""

import json
from collections.abc import Iterator

import jax
from absl import flags
from tabulate import tabulate

from envs.support.progress import note
from envs.support.validation import InputError, unknown
from experiments.benchmarks import goalzero_agent, offline_agents
from experiments.benchmarks.processes import in_new_process
from experiments.benchmarks.timing import Row, as_table, describe_machine
from experiments.cli.command import as_main, define_list, is_out_of_memory, split_list
from experiments.runner.execution import Execution
from experiments.runner.stopping import RunStopped
from experiments.tables import fingerprints
from experiments.tables.fingerprints import Figures, Probe

FLAGS = flags.FlagValues()
flags.DEFINE_string("only", "", "compare only the runs whose names hold this text", FLAGS)
define_list("presets", "paper,small", "those to time: paper, small, smoke, or none", FLAGS)
flags.DEFINE_bool("allow_cpu", False, "go on without an accelerator, to try this command", FLAGS)

# GoalZero's and ARL's.
_PRESETS = {"paper": ("paper", "paper"), "small": ("tuned", "cpu"), "smoke": ("smoke", "smoke")}
_SEED_COUNTS = (1, 10)
_UPDATES = 20


def _check() -> None:
    presets = split_list(FLAGS.presets)
    if wrong := set(presets) - {*_PRESETS, "none"}:
        raise unknown("preset", min(wrong), _PRESETS)
    learners = [probe for probe in fingerprints.probes() if probe.tiny.kind != "planner"]
    if not (probes := [probe for probe in learners if FLAGS.only in probe.name]):
        raise unknown("run", FLAGS.only, [probe.name for probe in learners])
    if in_new_process(jax.default_backend) == "cpu" and not FLAGS.allow_cpu:
        raise InputError("JAX finds no accelerator; try make install EXTRAS=dev,cuda or dev,tpu")
    print(f"# {in_new_process(describe_machine)}\n", flush=True)
    failed = _compare(probes)
    rows = [row for preset in presets if preset != "none" for row in _time(*_PRESETS[preset])]
    if rows:
        print(f"\n{as_table(rows)}")
    if failed:
        raise RunStopped(f"{failed} checks failed; the report names them")


def _compare(probes: list[Probe]) -> int:
    """Prints how the device's figures differ, and returns the number of failures."""
    filed, lines = json.loads(fingerprints.FILE.read_bytes())["figures"], []
    for probe in probes:
        del filed[probe.key]["score"]  # so little training leaves greedy choices to near ties

    def run(probe: Probe, products: str = "float32", deterministic: bool = False) -> Figures:
        note(f"running {probe.name}")
        return in_new_process(_figures, probe, Execution("vmap", products, deterministic))

    def judge(name: str, figures: Figures, reference: Figures, tolerance: float) -> None:
        figure, gap = fingerprints.largest_gap(figures, reference)
        verdict = "passed" if gap <= tolerance else "FAILED"
        lines.append((name, f"{gap:.1e} in {figure}", f"{tolerance:g}", verdict))

    for probe in probes:
        judge(
            f"{probe.name}, against the CPU", run(probe), filed[probe.key], fingerprints.TOLERANCE
        )
    first = probes[0]
    twice = [run(first, deterministic=True) for _ in range(2)]
    judge(f"{first.name}, twice with `--deterministic`", twice[0], twice[1], 0)
    # Rounding changes some picks, so this one only has to give finite figures of the same sign.
    judge(f"{first.name}, with `--products=bfloat16`", run(first, "bfloat16"), filed[first.key], 1)
    header = ("Run", "Largest relative difference", "Allowed", "")
    print(tabulate(lines, header, "github", disable_numparse=True), flush=True)
    return sum(line[-1] == "FAILED" for line in lines)


def _time(goalzero: str, arl: str) -> Iterator[Row]:
    for seeds in _SEED_COUNTS:
        for paper, preset in (("GoalZero", goalzero), ("ARL", arl)):
            name = f"{paper} {preset} at {seeds} seed{'s' * (seeds > 1)}"
            note(f"timing {name}")
            try:
                yield in_new_process(_timed_row, paper, preset, seeds)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                yield Row(name, None, 0, 0, 0, "not timed: it does not fit in the device's memory")


def _figures(probe: Probe, execution: Execution) -> Figures:
    with execution.applied():
        return probe.run(seeds=(0, 1))


def _timed_row(paper: str, preset: str, seeds: int) -> Row:
    with Execution().applied():
        if paper == "ARL":
            return next(
                offline_agents.updates(preset, "puzzle-4x6-play-v0", "arli", _UPDATES, seeds)
            )
        return list(goalzero_agent.epochs(preset, seeds))[-1]


main = as_main(_check, FLAGS, __doc__)

if __name__ == "__main__":
    main()
