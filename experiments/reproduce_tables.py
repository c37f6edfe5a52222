"""Runs and renders both papers' tables and figures. The same command resumes.

  goalzero-tables --tier=smoke
  goalzero-tables --tables=1,3,figure-5,arl-1 --power2500=power2500.txt
  goalzero-tables --tier=paper --dry_run
  goalzero-tables --tier=paper --download --shard=3/40

Tiers: cpu (the default), smoke, paper. A cell that is in --results already is not run again.
"""

import collections
import re
import shutil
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
from experiments.tables.cells import POWER_2500, Cell, shard
from experiments.tables.results import Results
from experiments.tables.running import RunPaths
from experiments.tables.tiers import TIERS
from experiments.tables.workers import run_cells, share_machine

FLAGS = flags.FlagValues()
flags.DEFINE_enum("tier", "cpu", list(TIERS), "how large the runs are", FLAGS)
define_list("tables", None, "the tables to run, in order; by default all", FLAGS)
flags.DEFINE_string("only", "", "run only cells whose names match this regular expression", FLAGS)
flags.DEFINE_string("shard", "1/1", "I/N: the Ith of N parts, from 1, for a job array", FLAGS)
flags.DEFINE_integer("workers", None, "cells at once; by default one a GPU or core", 1, 4096, FLAGS)
flags.DEFINE_integer("max_seeds", 1000, "run only so many seeds of a cell for now", 1, None, FLAGS)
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
    paths = RunPaths(
        workdirs=_folder("workdirs", Path("runs", "tables", tier.name)),
        power2500=_checked_graph(FLAGS.power2500),
        data_dir=Path(FLAGS.data_dir).expanduser() if FLAGS.data_dir else None,
        download_url=FLAGS.download_url if FLAGS.download else None,
        wandb=FLAGS.wandb,
        crude_compiling=tier.is_toy,
    )
    out = _folder("out", paths.workdirs / "report")
    catalogue = Catalogue(tier, real_graph=True)
    on_real_graph = (cell for cell in catalogue.cells().values() if cell.data == POWER_2500)
    if not paths.power2500 and not any(map(results.records, on_real_graph)):
        catalogue = Catalogue(tier, real_graph=False)
    cells = _chosen_cells(catalogue)
    if FLAGS.render:
        _render(catalogue, results, out)
        return
    missing, workers = list(filter(results.missing_seeds, cells)), share_machine(FLAGS.workers)
    hours = sum(cell.cpu_seconds for cell in missing) / 3600
    note(
        f"{len(cells)} cells: {len(cells) - len(missing)} are in {results.folder}, and "
        f"{len(missing)} are to run. Expect about {hours:,.1f} CPU hours, or "
        f"{hours / len(workers):,.1f} on {len(workers)} cores."
    )
    for what, count in collections.Counter(filter(None, map(paths.lacks, missing))).items():
        note(f"{count} of them cannot run without {what}.")
    if FLAGS.dry_run:
        for cell in missing:
            print(_describe(cell))
        return
    runnable = [cell for cell in missing if not paths.lacks(cell)]
    failures = run_cells(runnable, results, paths, workers)
    _render(catalogue, Results(results.folder), out)  # other shards may have added results
    for failure in failures:
        note(f"failed: {failure}")
    if failures:
        raise RunStopped(f"{len(failures)} of {len(runnable)} cells failed; the others are saved")


def _chosen_cells(catalogue: Catalogue) -> list[Cell]:
    part = re.fullmatch(r"(\d{1,6})/(\d{1,6})", FLAGS.shard)
    if not part or not 1 <= int(part[1]) <= int(part[2]):
        raise InputError(f"--shard={FLAGS.shard}: must be I/N with I from 1 to N, as in 3/40")
    try:
        only = re.compile(FLAGS.only)
    except re.error as error:
        raise InputError(f"--only={FLAGS.only} is not a regular expression: {error}") from None
    needed = catalogue.cells(catalogue.select(split_list(FLAGS.tables))).values()
    if not (cells := [cell for cell in needed if only.search(cell.name)]):
        raise InputError(f"--only={FLAGS.only} matches no cell; --dry_run lists their names")
    own = shard(cells, int(part[1]) - 1, int(part[2]))
    return [cell.with_at_most(FLAGS.max_seeds) for cell in cells if cell.key in own]


def _describe(cell: Cell) -> str:
    seeds = f"{cell.seeds} seeds"
    if cell.kind == "planner":
        effort = f"{cell.config.episodes} episodes"
    elif cell.kind == "arl-train":
        effort = f"{seeds} of {cell.config.train.epochs * cell.config.train.updates:,} updates"
    else:
        effort = f"{seeds} of {cell.config.train.epochs} epochs"
    return f"{cell.name}: {effort}, {cell.cpu_seconds / 60:,.1f} CPU minutes"


def _render(catalogue: Catalogue, results: Results, out: Path) -> None:
    report.write(catalogue, results, out)
    docs = Path(FLAGS.docs or out).expanduser()
    if docs.resolve() != out.resolve():
        page = (out / report.PAGE).read_bytes()
        empty = (png.name for png in out.glob("figures/*") if png.name.encode() not in page)
        ignore = shutil.ignore_patterns(*empty)
        shutil.copytree(out / "figures", docs / "figures", ignore=ignore, dirs_exist_ok=True)
        write_atomically(docs / report.PAGE, page)
    if FLAGS.docs and (readme := docs.parent / "README.md").is_file():
        renewed = report.with_results(readme.read_text("utf-8"), catalogue, results)
        write_atomically(readme, renewed.encode())
    known = catalogue.cells()
    if stale := [path.name for path, key in results.keys.items() if key not in known]:
        note(f"{len(stale)} files in {results.folder} are stale or unused, such as {stale[0]}")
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
