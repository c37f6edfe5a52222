"""Running one cell: training its seeds in a workdir, and measuring them."""

import dataclasses
import time
from pathlib import Path

import filelock

from envs import Env, InputError, Split
from envs.ogbench.collection import collect_dataset
from envs.support.estimates import Estimate
from envs.support.validation import Json
from experiments.arl_runs import job as offline
from experiments.arl_runs.data import find_dataset
from experiments.goalzero_runs.job import make_job
from experiments.goalzero_runs.players import make_player
from experiments.runner import machine
from experiments.runner.commits import current_commit
from experiments.runner.job import Job, RunOptions
from experiments.runner.loop import train
from experiments.runner.workdir import Workdir
from experiments.tables.cells import OFFICIAL, POWER_2500, Cell
from experiments.tables.measures import Measures, Seed
from experiments.tables.results import Record
from experiments.trained import load_goalzero

_TEST_DETAILS = ("success_by_goal", "failures", "decision_seconds", "maze")


@dataclasses.dataclass(frozen=True)
class RunPaths:
    """Where this machine keeps things, and how it runs. None of this is part of a cell's key."""

    workdirs: Path
    power2500: str = ""
    data_dir: Path | None = None  # the folder of the official datasets
    download_url: str | None = None
    wandb: str = "disabled"
    crude_compiling: bool = False  # for runs so short that compiling is all that they cost

    def workdir(self, cell: Cell, seeds: tuple[int, ...]) -> Path:
        return self.workdirs / f"{cell.key}-seeds-{'-'.join(map(str, seeds))}"

    def lacks(self, cell: Cell) -> str:
        """What the user has to provide before the cell can run, if anything."""
        if cell.data == POWER_2500 and not self.power2500:
            return "Power-2500 (--power2500=FILE)"
        if cell.data == OFFICIAL and not self.download_url:
            try:
                find_dataset(cell.config.ogbench_task, self.data_dir, None)
            except InputError:
                return "the official data (--data_dir=FOLDER or --download)"
        return ""


def run_cell(cell: Cell, seeds: tuple[int, ...], paths: RunPaths) -> dict[int, Record]:
    run = {"planner": _plan, "goalzero-train": _learn, "arl-train": _learn_offline}[cell.kind]
    return dict(zip(seeds, run(cell, seeds, paths), strict=True))


def _plan(cell: Cell, seeds: tuple[int, ...], paths: RunPaths) -> list[Record]:
    env, name, before = _real_env(cell, paths), cell.method, time.process_time()
    returns = make_player(name, env, env.instances())(Split.TEST, cell.config.episodes)
    estimate = Estimate.of(returns[0])
    cost = {"cpu_seconds": time.process_time() - before, "commit": current_commit()}
    score = {"score": estimate.mean, "sem_over_worlds": estimate.sem}
    return [score | cost | {"hardware": machine.hardware()}]


def _learn(cell: Cell, seeds: tuple[int, ...], paths: RunPaths) -> list[Record]:
    config = dataclasses.replace(cell.config, env=_real_env(cell, paths))
    instances, workdir = config.env.instances(), paths.workdir(cell, seeds)
    summary, records, metrics = _train(make_job(config, instances), workdir, seeds, paths)
    measures = Measures(config, instances, summary)
    games = config.train.games * (config.genetic.population if config.agent == "ga" else 1)
    for record, weights, own in zip(records, load_goalzero(workdir)[1], metrics, strict=True):
        record["games"] = games * config.train.epochs
        record["curve"] = [[games * epoch, score] for epoch, score in _validations(own)]
        for measure in sorted(cell.measures):
            record[measure] = measures.take(measure, Seed(weights, own))
    return records


def _learn_offline(cell: Cell, seeds: tuple[int, ...], paths: RunPaths) -> list[Record]:
    job = offline.make_job(cell.config, _dataset(cell, paths))
    if cell.data == OFFICIAL and job.provenance["source"] != OFFICIAL:
        raise InputError(f"{cell.config.task}.npz is not the official data; use another --data_dir")
    summary, records, metrics = _train(job, paths.workdir(cell, seeds), seeds, paths)
    for index, (record, own) in enumerate(zip(records, metrics, strict=True)):
        record |= {name: summary[name][index] for name in _TEST_DETAILS if name in summary}
        record["training_seconds"] = own[-1]["time/cpu_seconds"] / len(seeds)
        record["peak_memory_mib"] = summary["peak_memory_mib"]
        if validations := _validations(own):
            record["random_goals"] = validations[-1][1]
            seconds = {line["epoch"]: line["time/cpu_seconds"] / len(seeds) for line in own}
            record["curve"] = [[seconds[epoch], score] for epoch, score in validations]
    return records


def _train(
    job: Job, workdir: Path, seeds: tuple[int, ...], paths: RunPaths
) -> tuple[Json, list[Record], list[list[Record]]]:
    """Returns the run's summary, the start of each seed's record, and each seed's metrics."""
    summary = train(job, RunOptions(workdir, seeds, wandb=paths.wandb))
    shared = {
        "cpu_seconds": summary["cpu_seconds"] / len(seeds),
        "commit": Workdir(workdir).read_header().get("commit") or summary.get("commit", "unknown"),
        "hardware": summary["hardware"],
    }
    lines = Workdir(workdir).read_records()
    records = [{"score": score} | shared for score in summary["score"]["per_seed"]]
    return summary, records, [[line for line in lines if line["seed"] == seed] for seed in seeds]


def _validations(metrics: list[Record]) -> list[tuple[int, float]]:
    return [(r["epoch"], r["validation/score"]) for r in metrics if "validation/score" in r]


def _real_env(cell: Cell, paths: RunPaths) -> Env:
    if cell.data != POWER_2500:
        return cell.config.env
    return dataclasses.replace(cell.config.env, instance=paths.power2500)


def _dataset(cell: Cell, paths: RunPaths) -> Path:
    task, episodes = cell.config.ogbench_task, cell.data.split()[-1]
    folder = paths.workdirs / "data" / episodes  # Two cells may want different sizes of one task.
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / f".{task.name}.turn"):  # so only one cell fetches the data
        if cell.data == OFFICIAL:
            return find_dataset(task, paths.data_dir, paths.download_url)
        return collect_dataset(task, folder, int(episodes), seed=0, workers=1)
