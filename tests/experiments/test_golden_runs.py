"""Every agent and planner gives the figures in results/golden.json.

Those were recorded in a loop on a CPU. Here seeds, games and episodes are vmapped, as they are on
an accelerator, so these tests also show that batching changes no figure.
"""

import functools

import chex
import jax
import numpy as np
import pytest

from envs import AimConfig, SopConfig
from envs.support.batching import batching, map_keys
from experiments import golden_runs
from goalzero import make_policy
from tests.experiments.accelerators import lowered_for_accelerators
from tests.marks import slow

pytestmark = pytest.mark.usefixtures("unique_programs")

GOLDEN = golden_runs.recorded()
BASELINES = {"subgoal-dqn", "even-patient", "ws-option", "flat-dqn", "flat-muzero", "director"}
BASELINES |= {"even-learned", "hiql1vr", "hiql2v", "hiql2vr"}


def assert_golden(name, figures):
    figure, gap = golden_runs.largest_gap(figures, GOLDEN[name])
    assert gap <= golden_runs.TOLERANCE, f"{figure} has moved; see experiments/golden_runs.py"


@pytest.mark.parametrize(
    "agent", [slow(name) if name in BASELINES else name for name in golden_runs.AGENTS]
)
def test_an_agent_trains_as_it_did_and_lowers_for_accelerators(agent):
    job, seeds = golden_runs.tiny_job(agent), np.arange(2)
    with batching("vmap"):
        run = jax.jit(golden_runs.whole_run(job, len(seeds)))
        lowered_for_accelerators(run, seeds, job.data)
        metrics = run(seeds, job.data)
        if job.kind == "goalzero-train":
            assert_policy_lowers(job)
    assert_golden(agent, {name: float(values[0]) for name, values in metrics.items()})
    assert any(first != second for first, second in metrics.values())


def assert_policy_lowers(job):
    def act(weights, key):
        env, instance = job.config.env, job.data.draw(key)
        return make_policy(env, job.config, weights)(key, instance, env.reset(instance))

    key = jax.random.key(0)
    weights = jax.eval_shape(lambda: job.weights(job.init(key, job.data)))
    lowered_for_accelerators(jax.jit(act), weights, key)


@pytest.mark.parametrize("planner", golden_runs.PLANNERS)
def test_a_planner_scores_as_it_did(planner):
    assert_golden(planner, golden_runs.figures_of(planner))


@pytest.mark.parametrize(
    "env", [AimConfig(num_nodes=30, generator="mixed"), SopConfig(num_nodes=30)]
)
def test_a_batch_of_generated_instances(env):
    jitted, drawn = jax.jit(functools.partial(map_keys, env.instances().draw, count=2)), []
    for mode in ("loop", "vmap"):
        with batching(mode):
            drawn.append(jitted(jax.random.key(0)))
            lowered_for_accelerators(jitted, jax.random.key(0))
    chex.assert_trees_all_close(*drawn, rtol=1e-5)
