"""Which settings a stored run goes on with."""

import dataclasses

from envs.support.migrations.presets import presets_changed_since
from envs.support.progress import note
from envs.support.stored_run import StoredRun
from envs.support.validation import flatten
from experiments.cli.overrides import Overrides
from experiments.runner.job import Settings


def keeping_own_settings(
    run: StoredRun, stored: Settings, given: Settings, overrides: Overrides
) -> Settings:
    """The `stored` settings, if they differ from those `given` only where presets have changed.

    So the command that began a run in an earlier release still resumes it. In every other case this
    returns `given`, and the workdir refuses what differs.
    """
    stored = dataclasses.replace(
        stored, train=dataclasses.replace(stored.train, epochs=given.train.epochs)
    )
    old, new = (dict(flatten(dataclasses.asdict(each))) for each in (stored, given))
    differing = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
    if not differing or differing - ({*presets_changed_since(run.read_header())} - {*overrides}):
        return given
    note(
        f"{run.path} was begun by an earlier release, and keeps its {', '.join(sorted(differing))}"
    )
    return stored
