"""Finding the dataset that the flags mean."""

from pathlib import Path

from envs.ogbench.collection import can_collect
from envs.ogbench.dataset import cache_dir
from envs.ogbench.download import download_dataset
from envs.ogbench.tasks import Task
from envs.support.validation import InputError


def find_dataset(task: Task, data_dir: Path | None, download_url: str | None) -> Path:
    """Looks in `data_dir` (or ./data), then in OGBench's cache. Downloads only given a URL."""
    folders = [data_dir or Path("data"), cache_dir()]
    for folder in folders:
        if (path := folder / f"{task.name}.npz").exists():
            return path
    if download_url:
        return download_dataset(task, data_dir or cache_dir(), download_url)
    collect = f", or collect one with: arl-dataset --task={task.name} --data_dir={folders[0]}"
    raise InputError(
        f"{task.name}.npz is in neither {folders[0]} nor {folders[1]}; "
        f"add --download for the official data{collect if can_collect(task) else ''}"
    )
