"""Runs and renders both papers' tables and figures. The same command resumes.

  goalzero-tables --tier=smoke
  goalzero-tables --tables=1,3,figure-5,arl-1 --power2500=power2500.txt
  goalzero-tables --tier=paper --dry_run
  goalzero-tables --tier=paper --download --shard=3/40

Tiers: cpu (the default), smoke, paper. A cell that is in --results already is not run again.
"""

import collections
import re
from pathlib import Path

from absl import flags

from envs import AimConfig, InputError
from envs.ogbench.download import OFFICIAL_URL
from envs.support.files import write_atomically
from envs.support.progress import note
from experiments.cli.command import as_main, define_list, split_list
from experiments.cli.training import WANDB_MODES
from experiments.runner.stopping import RunStopped
from experiments.tables import report
from experiments.tables.catalogue import Catalogue
from experiments.tables.cells import Cell, deal
from experiments.tables.results import Results
from experiments.tables.running import Site
from experiments.tables.tiers import TIERS
from experiments.tables.workers import Task, run_tasks, share_machine

FLAGS = flags.FlagValues()
flags.DEFINE_enum("tier", "cpu", list(TIERS), "how large the runs are", FLAGS)
define_list("tables", None, "the tables to run, in order; by default all", FLAGS)
flags.DEFINE_string("only", "", "run only cells whose names match this regular expression", FLAGS)
flags.DEFINE_string("shard", "1/1", "I/N: the Ith of N parts, from 1, for a job array", FLAGS)
flags.DEFINE_integer("workers", None, "cells at once; by default one a GPU or core", 1, 4096, FLAGS)
flags.DEFINE_bool("dry_run", False, "list the cells to run and their cost, and stop", FLAGS)
flags.DEFINE_bool("render", False, "run nothing, and render what there is", FLAGS)
flags.DEFINE_string("results", None, "each seed's figures (default: results/TIER)", FLAGS)
flags.DEFINE_string("workdirs", None, "checkpoints and logs (default: runs/tables/TIER)", FLAGS)
flags.DEFINE_string("out", None, "the rendered tables (default: WORKDIRS/report)", FLAGS)
flags.DEFINE_string("docs", None, "also write the page here, and the README beside it", FLAGS)
flags.DEFINE_string("power2500", "", "the file of Power-2500; by default it is generated", FLAGS)
flags.DEFINE_string("data_dir", None, "holds OGBench's official data, for the paper tier", FLAGS)
flags.DEFINE_bool("download", False, "fetch that data if it is missing", FLAGS)
flags.DEFINE_string("download_url", OFFICIAL_URL, "the address of that data", FLAGS)
flags.DEFINE_enum("wandb", "disabled", WANDB_MODES, "online, offline or disabled", FLAGS)

_POWER_2500_SIZE = (2500, 25349)  # nodes and arcs


def _reproduce() -> None:
    tier = TIERS[FLAGS.tier]
    results = Results(_folder("results", Path("results", tier.name)))
    site = Site(
        workdirs=_folder("workdirs", Path("runs", "tables", tier.name)),
        power2500=_checked_graph(FLAGS.power2500),
        data_dir=Path(FLAGS.data_dir).expanduser() if FLAGS.data_dir else None,
        download_url=FLAGS.download_url if FLAGS.download else None,
        wandb=FLAGS.wandb,
        crude_compiling=tier.is_toy,
    )
    out = _folder("out", site.workdirs / "report")
    catalogue = Catalogue.for_results(tier, results, graph_given=bool(site.power2500))
    cells = _chosen_cells(catalogue)
    if FLAGS.render:
        _render(catalogue, results, out)
        return
    tasks = [Task(cell, seeds) for cell in cells if (seeds := results.missing_seeds(cell))]
    workers = share_machine(FLAGS.workers)
    runnable = _announce(len(cells), tasks, site, results, len(workers))
    if FLAGS.dry_run:
        for task in tasks:
            print(_describe(task))
        return
    failures = run_tasks(runnable, results.folder, site, workers) if runnable else {}
    _render(catalogue, Results(results.folder), out)
    for name, reason in failures.items():
        note(f"failed: {name}: {reason}")
    if failures:
        raise RunStopped(f"{len(failures)} of {len(runnable)} cells failed; the others are saved")


def _chosen_cells(catalogue: Catalogue) -> list[Cell]:
    shard = re.fullmatch(r"(\d{1,6})/(\d{1,6})", FLAGS.shard)
    if not shard or not 1 <= int(shard[1]) <= int(shard[2]):
        raise InputError(f"--shard={FLAGS.shard}: must be I/N with I from 1 to N, as in 3/40")
    try:
        only = re.compile(FLAGS.only)
    except re.error as error:
        raise InputError(f"--only={FLAGS.only} is not a regular expression: {error}") from None
    needed = catalogue.cells(catalogue.select(split_list(FLAGS.tables))).values()
    if not (cells := [cell for cell in needed if only.search(cell.name)]):
        raise InputError(f"--only={FLAGS.only} matches no cell; --dry_run lists their names")
    own = deal(cells, int(shard[1]) - 1, int(shard[2]))
    return [cell for cell in cells if cell.key in own]


def _announce(
    count: int, tasks: list[Task], site: Site, results: Results, workers: int
) -> list[Task]:
    """Says what is to come, and returns the tasks that lack nothing."""
    hours = sum(task.seconds for task in tasks) / 3600
    note(
        f"{count} cells: {count - len(tasks)} are in {results.folder}, and {len(tasks)} are to run."
        f" Expect about {hours:,.1f} CPU hours, or {hours / workers:,.1f} on {workers} cores."
    )
    lacking = collections.Counter(filter(None, (site.lacks(task.cell) for task in tasks)))
    for what, number in lacking.items():
        note(f"{number} of them cannot run without {what}.")
    return [task for task in tasks if not site.lacks(task.cell)]


def _describe(task: Task) -> str:
    cell, seeds = task.cell, f"{len(task.seeds)} seeds"
    if cell.kind == "planner":
        effort = f"{cell.config.episodes} episodes"
    elif cell.kind == "arl-train":
        effort = f"{seeds} of {cell.config.train.epochs * cell.config.train.updates:,} updates"
    else:
        effort = f"{seeds} of {cell.config.train.epochs} epochs"
    return f"{cell.name}: {effort}, {task.seconds / 60:,.1f} CPU minutes"


def _render(catalogue: Catalogue, results: Results, out: Path) -> None:
    report.write_tables(catalogue, results, out)
    report.write_page(catalogue, results, out)
    if FLAGS.docs:
        docs = Path(FLAGS.docs).expanduser()
        report.write_page(catalogue, results, docs)
        if (readme := docs.parent / "README.md").is_file():
            renewed = report.with_headline(readme.read_text("utf-8"), catalogue, results)
            write_atomically(readme, renewed.encode())
    if stale := results.keys() - catalogue.cells().keys():
        note(
            f"{len(stale)} files in {results.folder} are stale or unused, such as {min(stale)}.json"
        )
    print(f"{out / report.PAGE} has every table and figure; beside it are LaTeX and CSV.")


def _folder(flag: str, default: Path) -> Path:
    path = Path(FLAGS[flag].value or default).expanduser()
    if path.exists() and not path.is_dir():
        raise InputError(f"--{flag}={path} is a file, not a folder")
    return path


def _checked_graph(path: str) -> str:
    """Results are filed under the graph's name, so no other graph may pass for it."""
    if not path:
        return ""
    network = AimConfig(instance=path).network()
    if (size := (len(network.labels), len(network.tails))) != _POWER_2500_SIZE:
        raise InputError(
            f"{path} has {size[0]:,} nodes and {size[1]:,} arcs, and Power-2500 has 2,500 and "
            "25,349; for another graph, use goalzero-train --config.env.instance=FILE"
        )
    return str(Path(path).expanduser().resolve())


main = as_main(_reproduce, FLAGS, __doc__)

if __name__ == "__main__":
    main()
