"""Workdirs of goalzero-train of every format. A fixture's name ends in its format."""

import dataclasses
import json
import shutil

import chex
import jax
import pytest
from flax import serialization

from envs.support.stored_run import StoredRun
from experiments import evaluate, train_goalzero
from experiments.cli.goalzero_config import read_run_config
from experiments.cli.resuming import keeping_own_settings
from experiments.goalzero_runs.config import stored_config
from experiments.goalzero_runs.job import make_job
from experiments.runner.dashboard import Dashboard
from experiments.runner.job import RunOptions
from experiments.runner.run import Run
from tests.experiments.helpers import FIXTURES, metrics, refusal, summary


@pytest.mark.parametrize(
    "name", ["tuned-1", "budget-schedule-2", "rollout-search-2", "budget-schedule-3"]
)
def test_it_plays_as_it_did(name, capsys):
    workdir = FIXTURES / name
    evaluate.main([f"--policies={workdir}", "--episodes=4", "--json"])
    (result,) = json.loads(capsys.readouterr().out).values()
    assert result["per_seed"] == pytest.approx(summary(workdir)["score"]["per_seed"], rel=1e-5)


@pytest.mark.parametrize(
    "name",
    [
        "budget-schedule-2",
        "rollout-search-2",
        "subgoal-dqn-2",
        "even-learned-2",
        "budget-schedule-3",
    ],
)
def test_a_checkpoint_becomes_the_state_of_its_own_agent(name):
    workdir, agent = FIXTURES / name, name.rpartition("-")[0]
    config = stored_config(StoredRun(workdir), None)
    config = dataclasses.replace(config, train_env=dataclasses.replace(config.train_env, pool=0))
    run = Run(make_job(config, config.env.instances()), RunOptions(workdir), Dashboard())
    epoch, stored = run.read_checkpoint()
    wanted = serialization.to_state_dict(run.start.eval_shape(run.seed_array, run.data))
    assert (config.agent, epoch) == (agent, 2)
    chex.assert_trees_all_equal_shapes_and_dtypes(stored["states"], wanted)
    kept = jax.tree.map(lambda leaf: leaf[0], stored["kept"]["weights"])
    chex.assert_trees_all_equal(kept, StoredRun(workdir).read_states()[0])


@pytest.mark.slow
def test_a_run_of_format_1_plays_and_its_own_command_resumes_it(tmp_path, capsys):
    workdir = shutil.copytree(FIXTURES / "goalzero-1", tmp_path / "run")
    before = metrics(workdir)
    evaluate.main([f"--policies={workdir}", "--split=validation", "--episodes=4", "--json"])
    output = capsys.readouterr()
    assert "is unfinished" in output.err
    kept = [record["validation/kept"] for record in before[-2:]]
    assert json.loads(output.out)[str(workdir)]["per_seed"] == pytest.approx(kept)

    train_goalzero.main(
        ["--config=aim:smoke", "--seeds=0,1", "--devices=1", f"--workdir={workdir}"]
    )
    assert "keeps its budget.apart" in capsys.readouterr().err
    assert metrics(workdir)[: len(before)] == before
    assert (before[-1]["epoch"], metrics(workdir)[-1]["epoch"]) == (2, 4)
    assert json.loads((workdir / "config.json").read_text())["continued"][0]["from_epoch"] == 2

    train_goalzero.main([f"--workdir={workdir}"])
    assert "over 2 seeds" in capsys.readouterr().out


def test_only_a_change_in_the_presets_is_forgiven(tmp_path):
    run = StoredRun(shutil.copytree(FIXTURES / "goalzero-1", tmp_path / "run"))
    header = json.loads(run.config_file.read_text())
    config = json.loads((FIXTURES / "presets-1.json").read_text())["sop:paper"]
    run.config_file.write_text(json.dumps(header | {"config": config}))
    stored = stored_config(run, None)

    def resumed(spec, overrides):
        return keeping_own_settings(run, stored, read_run_config(None, spec, overrides), overrides)

    assert read_run_config(None, "sop:paper", {}) != stored
    assert resumed("sop:paper", {}) == stored
    assert resumed("sop:paper", {"train.epochs": "999"}).train.epochs == 999
    assert resumed("sop:paper+D", {}) != stored
    assert resumed("sop:paper-small", {}) != stored
    assert resumed("sop:paper", {"low.batch": "3"}) != stored


def test_the_first_releases_tuned_is_not_trained_on_in_another_way(tmp_path, capsys):
    workdir = shutil.copytree(FIXTURES / "tuned-1", tmp_path / "run")
    line = refusal(train_goalzero.main, capsys, f"--workdir={workdir}", "--config.train.epochs=3")
    assert "plays as it did, but cannot train on" in line
    assert summary(workdir) == summary(FIXTURES / "tuned-1")
