"""Fetching an official dataset, on request only."""

import zipfile
import zlib
from pathlib import Path

from envs.ogbench.tasks import Task
from envs.support.validation import InputError

OFFICIAL_URL = "https://rail.eecs.berkeley.edu/datasets/ogbench"


def download_dataset(task: Task, folder: Path, base_url: str, timeout: float = 30) -> Path:
    """Fetches whichever of the training and validation files is missing. Returns the former."""
    import pooch  # slow to import, and seldom needed

    if not base_url.startswith(("http://", "https://")):
        raise InputError(f"the download address {base_url!r} must start with http:// or https://")

    def download_and_check(url: str, partial: str, store: pooch.Pooch) -> None:
        pooch.HTTPDownloader(progressbar=True, chunk_size=2**20, timeout=timeout)(
            url, partial, store
        )
        # No checksums are published, but an .npz file carries one for each array.
        try:
            with zipfile.ZipFile(partial) as archive:
                if damaged := archive.testzip():
                    raise zipfile.BadZipFile(f"{damaged} is damaged")
        except (zipfile.BadZipFile, zlib.error) as error:
            raise ValueError(error) from None  # the kind of error after which pooch tries again

    names = dict.fromkeys([f"{task.name}-val.npz", f"{task.name}.npz"])
    store = pooch.create(folder, base_url, registry=names, retry_if_failed=2)
    pooch.get_logger().setLevel("WARNING")
    for name in names:
        try:
            store.fetch(name, downloader=download_and_check)
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot download {store.get_url(name)} ({error}); try again later, "
                f"name a mirror with --download_url, or put the file at {folder / name}"
            ) from None
    return folder / f"{task.name}.npz"
