"""Running many cells at once. Each gets a new process, so that no failure reaches another."""

import dataclasses
import multiprocessing
import os
import subprocess
import sys
import traceback
from concurrent import futures
from pathlib import Path

import jax

from envs.support.progress import progress_bar
from experiments.cli.compilation_cache import use_compilation_cache
from experiments.runner.backend import may_have_accelerator, tune_cpu_compiler
from experiments.runner.devices import make_cpu_devices
from experiments.runner.execution import Execution
from experiments.runner.machine import count_cores
from experiments.runner.stopping import stop_at_once
from experiments.tables.cells import Cell
from experiments.tables.results import Record, Results
from experiments.tables.running import RunPaths, run_cell


@dataclasses.dataclass(frozen=True)
class Worker:
    cores: list[int]  # empty where a process cannot be tied to cores
    environment: dict[str, str]  # the variables that say which GPUs it sees


def share_machine(count: int | None) -> list[Worker]:
    """By default there is one worker for each GPU, or for all of a TPU, or else for each core."""
    accelerated = may_have_accelerator()
    gpus = _find_gpus() if accelerated else []
    count = count or len(gpus) or (1 if accelerated else count_cores())
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []

    def environment(worker: int) -> dict[str, str]:
        if not gpus:
            return {}
        shared = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"} if count > len(gpus) else {}
        return shared | {"CUDA_VISIBLE_DEVICES": ",".join(gpus[worker % len(gpus) :: count])}

    return [Worker(cores[worker::count], environment(worker)) for worker in range(count)]


def run_cells(
    cells: list[Cell], results: Results, paths: RunPaths, workers: list[Worker]
) -> list[str]:
    """Runs the cells' missing seeds, and stores them. Returns a line for each cell that failed."""
    # The server imports the libraries once, and never starts JAX's threads, so it can be forked.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    paths.workdirs.mkdir(parents=True, exist_ok=True)
    waiting, free, failures = cells[::-1], list(workers), []
    running: dict[futures.Future, tuple[Cell, Worker, futures.ProcessPoolExecutor]] = {}
    with stop_at_once(), progress_bar("cells", len(cells), "cell") as bar:
        try:
            while waiting or running:
                while waiting and free:
                    cell, worker = waiting.pop(), free.pop()
                    # A pool breaks when one of its processes is killed, so each cell has its own.
                    pool = futures.ProcessPoolExecutor(1, context)
                    future = pool.submit(_work, cell, results.missing_seeds(cell), paths, worker)
                    running[future] = cell, worker, pool
                    bar.write(f"running {cell.name}", file=sys.stderr)
                for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                    cell, worker, pool = running.pop(future)
                    pool.shutdown()  # its process must give up the GPU before the next starts
                    if error := future.exception():
                        failures.append(_note_failure(cell, error, _log(paths, cell)))
                    else:
                        results.add(cell, future.result())
                    free.append(worker)
                    bar.update()
        finally:
            for process in multiprocessing.active_children():
                process.terminate()  # a run saves a checkpoint before it ends
            for _, _, pool in running.values():
                pool.shutdown()
    return failures


def _work(cell: Cell, seeds: tuple[int, ...], paths: RunPaths, worker: Worker) -> dict[int, Record]:
    os.setpgrp()  # so that Ctrl-C reaches this process only once, through its parent
    with _log(paths, cell).open("w") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    os.environ |= worker.environment
    if worker.cores:
        os.sched_setaffinity(0, worker.cores)
    use_compilation_cache()
    if cell.kind != "arl-train":
        tune_cpu_compiler()
    if paths.crude_compiling:
        jax.config.update("jax_disable_most_optimizations", True)
    make_cpu_devices(min(len(worker.cores), len(seeds)) or 1)
    with Execution().applied():
        return run_cell(cell, seeds, paths)


def _note_failure(cell: Cell, error: BaseException, log: Path) -> str:
    with log.open("a") as file:
        traceback.print_exception(error, file=file)
    reason = str(error).partition("\n")[0]
    return f"{cell.name}: {reason}; see {log}"


def _find_gpus() -> list[str]:
    """The GPUs' CUDA names. Another process asks JAX, because asking takes their memory."""
    program = "import jax; print(sum(d.platform == 'gpu' for d in jax.local_devices()))"
    asked = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    count, visible = int(asked.stdout or 0), os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else list(map(str, range(count)))


def _log(paths: RunPaths, cell: Cell) -> Path:
    return paths.workdirs / f"{cell.key}.log"
