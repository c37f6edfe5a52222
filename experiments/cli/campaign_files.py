"""The lock on a campaign's file, and the record of which suggestions the user has seen."""

import contextlib
import glob
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from envs.support.files import exclusively, remove_partial_files, write_atomically
from envs.support.validation import InputError
from goalzero import Campaign


class CampaignFile:
    def __init__(self, name: str) -> None:
        self.path = Path(name).expanduser()
        self._real = real = Path(os.path.realpath(self.path))  # links to it share one lock
        if real.is_dir():
            raise InputError(f"the campaign must be a file, and {name!r} is not the name of one")
        self._shown = real.with_name(f".{real.name}.shown")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        real = self._real
        if not real.parent.is_dir():
            raise InputError(f"the folder of {self.path} does not exist")
        with exclusively(real.with_name(f".{real.name}.lock"), f"changing {self.path}"):
            remove_partial_files(real.parent, glob.escape(real.name))
            yield

    def save(self, campaign: Campaign) -> None:
        campaign.suggest()  # the suggestion is stored, for `next` and the following `observe`
        campaign.save(self.path)

    # Correcting a past day changes what is suggested for the later ones, which the user has lived
    # through under the old suggestions. So from the first `undo` on, a file beside the campaign
    # lists the states whose suggestion the user has seen.

    def forget_shown(self) -> None:
        self._shown.unlink(missing_ok=True)

    def mark_shown(self, after_undo: bool = False) -> None:
        if after_undo or not self.was_shown():
            write_atomically(self._shown, self._read_shown() + self._digest() + b"\n")

    def was_shown(self) -> bool:
        return not self._shown.exists() or self._digest() in self._read_shown()

    def _read_shown(self) -> bytes:
        return self._shown.read_bytes() if self._shown.exists() else b""

    def _digest(self) -> bytes:
        return hashlib.sha256(self._real.read_bytes()).hexdigest().encode()
