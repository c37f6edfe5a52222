"""An earlier commit, to measure beside this one."""

import json
import subprocess
import sys
from pathlib import Path

from envs.support.validation import InputError
from experiments.benchmarks.timing import Row

_ROOT = Path(__file__).parents[2]


def unpack(commit: str, folder: Path) -> None:
    command = ["git", "-C", str(_ROOT), "archive", "--end-of-options", commit]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        raise InputError(f"--against={commit}: this checkout's history has no such commit")
    subprocess.run(["tar", "-x", "-C", str(folder)], input=archive.stdout, check=True)


def own_rows(folder: Path, benchmark: str) -> list[Row]:
    """From that commit's own benchmark of the name. Empty if it has none."""
    command = [sys.executable, "-m", "experiments.bench", f"--only={benchmark}", "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if "unknown benchmark" in done.stderr:
        return []
    if done.returncode:
        raise RuntimeError(f"the earlier commit's {benchmark} failed:\n{done.stderr}")
    return [Row(**row) for row in json.loads(done.stdout)["rows"]]


def beside(rows: list[Row], earlier: list[Row], commit: str) -> list[Row]:
    by_name = {row.name: row for row in earlier}

    def compared(row: Row, old: Row) -> Row:
        return row.noting(
            f"{old.cpu_seconds / row.cpu_seconds:.2f}× as fast as {commit}, which took "
            f"{1000 * old.cpu_seconds:,.1f} ms and {old.peak_memory_mib:,.0f} MiB"
        )

    return [compared(row, by_name[row.name]) if row.name in by_name else row for row in rows]
