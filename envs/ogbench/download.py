"""Fetching an official dataset, on request only."""

import http.client
import time
import urllib.error
import urllib.request
import zipfile
import zlib
from pathlib import Path
from typing import BinaryIO

from envs.files import atomic_writer
from envs.ogbench.tasks import Task
from envs.progress import progress_bar
from envs.validation import InputError

OFFICIAL_URL = "https://rail.eecs.berkeley.edu/datasets/ogbench"

_BLOCK_BYTES = 2**20
_TRANSFER_ERRORS = (
    urllib.error.URLError,
    http.client.HTTPException,
    ConnectionError,
    TimeoutError,
    zipfile.BadZipFile,
    zlib.error,
)


def download_dataset(
    task: Task,
    folder: Path,
    base_url: str,
    *,
    timeout: float = 30,
    tries: int = 3,
    pause: float = 2,
) -> Path:
    """Fetches whichever of the training and validation files is missing. Returns the former."""
    if not base_url.startswith(("http://", "https://")):
        raise InputError(f"the download address {base_url!r} must start with http:// or https://")
    folder.mkdir(parents=True, exist_ok=True)
    for name in (f"{task.name}-val.npz", f"{task.name}.npz"):
        if not (folder / name).exists():
            _fetch_with_retries(
                f"{base_url.rstrip('/')}/{name}", folder / name, timeout, tries, pause
            )
    return folder / f"{task.name}.npz"


def _fetch_with_retries(url: str, path: Path, timeout: float, tries: int, pause: float) -> None:
    for attempt in range(1, tries + 1):
        try:
            with atomic_writer(path) as file:
                _fetch(url, file, timeout)
        except _TRANSFER_ERRORS as error:
            refused = isinstance(error, urllib.error.HTTPError) and error.code < 500
            if refused or attempt == tries:
                raise InputError(
                    f"cannot download {url} ({error}); try again later, or put the file at {path}"
                ) from None
            time.sleep(pause * attempt)
        else:
            return


def _fetch(url: str, file: BinaryIO, timeout: float) -> None:
    with urllib.request.urlopen(url, timeout=timeout) as response:
        expected = response.length
        with progress_bar(url.rpartition("/")[2], expected, "B", unit_scale=True, delay=1) as bar:
            while block := response.read(_BLOCK_BYTES):
                bar.update(file.write(block))
    if expected is not None and file.tell() != expected:
        raise ConnectionError(f"only {file.tell()} of {expected} bytes came")
    # No checksums are published, but an .npz file carries one for each array.
    with zipfile.ZipFile(file) as archive:
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} is damaged")
