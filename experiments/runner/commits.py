"""Which version of this code is running."""

import contextlib
import functools
import importlib.metadata
import json
import subprocess
from pathlib import Path

_PACKAGES = ("envs", "goalzero", "arl", "experiments")


@functools.cache
def current_commit() -> str:
    """The commit of the clone, or of the git URL that pip installed, or else the version."""
    root = Path(__file__).parents[2]

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(root), *arguments]
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()

    if (root / ".git").exists():
        with contextlib.suppress(OSError, subprocess.CalledProcessError):
            commit = git("rev-parse", "--short=12", "HEAD")
            changed = git("status", "--porcelain", "--", *_PACKAGES)
            return f"{commit}+changes" if changed else commit
    installed = importlib.metadata.distribution("goalzero-arl")
    source = json.loads(installed.read_text("direct_url.json") or "{}").get("vcs_info", {})
    return source.get("commit_id", "")[:12] or f"version {installed.version}"
