"""Starting a run from the weights of another."""

from pathlib import Path

import jax
from flax import serialization

from envs.support.stored_run import StoredRun, restore_weights
from experiments.runner.job import Job, PyTree


def warm_started(job: Job, source: Path, state: PyTree, seed: int) -> PyTree:
    """A seed takes the weights of the same seed. One that the source lacks takes them in turn."""
    run = StoredRun(source)
    run.read_settings(job.kind)
    seeds = run.read_header()["seeds"]
    stored = run.read_states()[seeds.index(seed) if seed in seeds else seed % len(seeds)]

    def read(like: PyTree) -> PyTree:
        wanted = {name: stored.get(name) for name in serialization.to_state_dict(like)}
        return restore_weights(like, wanted, f"the weights in {source} do not fit this run")

    assert job.start_from is not None
    return job.start_from(state, read)


def check_warm_start(job: Job, source: Path) -> None:
    """Refuses a source that does not fit, before anything is written."""
    jax.eval_shape(
        lambda key, data: warm_started(job, source, job.init(key, data), 0),
        jax.random.key(0),
        job.data,
    )
    StoredRun(source).warn_if_unfinished()
