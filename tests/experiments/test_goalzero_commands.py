import json
import shutil

import numpy as np
import pytest
import yaml

from experiments import evaluate, plan, train_goalzero
from goalzero import Campaign
from tests.experiments.helpers import (
    ROOT,
    assert_same_run,
    metrics,
    on_two_hosts,
    refusal,
    summary,
)

SMOKE = ["--config=aim:smoke", "--seeds=0,1"]
CONTROL = ["--config=sop:smoke", "--config.agent=even-learned", "--seeds=0,1"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("aim")
    train_goalzero.main([*SMOKE, "--devices=1", f"--workdir={workdir}"])
    return workdir


@pytest.fixture(scope="module")
def control(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("sop")
    train_goalzero.main([*CONTROL, "--devices=1", f"--workdir={workdir}"])
    return workdir


def evaluated(capsys, *arguments):
    capsys.readouterr()
    evaluate.main([*arguments, "--json"])
    return json.loads(capsys.readouterr().out)


def test_a_run_leaves_its_metrics_score_and_curve(trained):
    last = metrics(trained)[-1]
    for name in ("geometry/latent_distance", "geometry/value_change", "error/reward"):
        assert last[name] > 0
    assert sum(last[f"subgoal/use_0{index}"] for index in range(4)) == pytest.approx(1)
    score = summary(trained)["score"]
    assert score["mean"] == np.mean(score["per_seed"]) > 6  # the picks alone
    assert (trained / "curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_seed_alone_on_its_device_gives_the_same_as_among_others(trained, tmp_path):
    train_goalzero.main([*SMOKE, "--devices=2", f"--workdir={tmp_path}"])
    assert_same_run(tmp_path, trained, 1e-3)


@pytest.mark.slow
def test_two_hosts_give_the_same_as_one(control, tmp_path):
    results = on_two_hosts("experiments.train_goalzero", *CONTROL, f"--workdir={tmp_path}")
    assert [status for status, _ in results] == [0, 0], results
    assert_same_run(tmp_path, control, 1e-3)


def test_evaluation_repeats_the_test_score_and_pairs_the_differences(trained, capsys):
    results = evaluated(capsys, f"--policies=average-score,{trained}", "--episodes=8")
    ours, planner = results[str(trained)], results["average-score"]
    assert ours["per_seed"] == pytest.approx(summary(trained)["score"]["per_seed"])
    assert ours["difference"]["mean"] == pytest.approx(ours["mean"] - planner["mean"])


def test_a_workdir_plays_on_a_users_graph(trained, tmp_path, capsys):
    (tmp_path / "path.txt").write_text("a b\nb c\nc d\n")
    setting = (f"--instance={tmp_path / 'path.txt'}", "--budget=4", "--horizon=4", "--episodes=3")
    results = evaluated(capsys, f"--policies=even-learned:{trained},normal-degree", *setting)
    assert [result["mean"] for result in results.values()] == [4, 4]


def test_the_control_trains_on_sop(control, capsys):
    train_goalzero.main([*CONTROL, f"--workdir={control}"])
    output = capsys.readouterr()
    assert "The agent is even-learned" in output.err
    assert "even-learned on SOP with limit 1.5, N=30, T=3, K=6" in output.out
    assert metrics(control)[-1]["train/picks"] == 6
    assert "trained on sop" in refusal(
        evaluate.main, capsys, "--problem=aim", f"--policies={control}"
    )


def test_a_workdir_is_a_campaigns_policy_and_the_campaign_outlives_it(trained, tmp_path, capsys):
    workdir, stored = shutil.copytree(trained, tmp_path / "run"), f"--campaign={tmp_path / 'c'}"
    club = str(ROOT / "docs/examples/club.csv")
    plan.main(
        ["start", club, "--horizon=1", "--budget=3", f"--policy=even-learned:{workdir}", stored]
    )
    picks = capsys.readouterr().out.splitlines()
    assert len(picks) == 3
    markets = (ROOT / "docs/examples/markets.csv", f"--campaign={tmp_path / 'd'}")
    assert "not on sop" in refusal(plan.main, capsys, "start", *markets, f"--policy={workdir}")
    shutil.rmtree(workdir)
    assert Campaign.load(tmp_path / "c").suggest() == picks


def test_the_sweep_files_command_line_sets_its_parameters(trained, capsys):
    sweep = yaml.safe_load((ROOT / "experiments/configs/sweep.yaml").read_text())
    values = {
        k: v["values"][-1] if "values" in v else v["max"] for k, v in sweep["parameters"].items()
    }
    arguments = [f"--{name}={value}" for name, value in values.items()]  # wandb's ${args}
    assert (sweep["command"][0], sweep["command"][-1]) == ("${program}", "${args}")
    capsys.readouterr()
    train_goalzero.main([*sweep["command"][1:-1], *arguments, "--print_config"])
    assert set(arguments) <= set(capsys.readouterr().out.split())
    assert sweep["metric"]["name"] in metrics(trained)[-1]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--config.train.epoch=3", "did you mean 'train.epochs'?"),
        ("--config.train.epochs=many", "must be a whole number"),
        ("--config.search.kind=gumble", "must be 'puct' or 'gumbel'"),
        ("--config=aim:smok", "did you mean 'smoke'?"),
        ("--config=missing.py", "does not exist"),
        ("config.env.budget=3", "write --config.env.budget=3"),
        ("--config.env.num_nodes=-4", "env.num_nodes=-4: must be greater"),
        ("--config.env.horizon=0", "env.horizon=0"),
        ("--config.env.instance=missing.txt", "missing.txt"),
        ("--seeds=1,1", "a seed is repeated"),
        ("--devices=0", "devices"),
        ("--process_id=1", "need --coordinator"),
        ("--coordinator=nowhere", "must be auto, or HOST:PORT"),
    ],
)
def test_bad_input_to_training_is_one_line_and_writes_nothing(tmp_path, capsys, argument, message):
    workdir = f"--workdir={tmp_path / 'run'}"
    assert message in refusal(train_goalzero.main, capsys, *SMOKE, workdir, argument)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--policies=avrage-score", "did you mean 'average-score'?"),
        ("--policies=beam", "pass --problem=sop"),
        ("--policies=runs/none", "does not exist"),
        ("--instance=missing.txt", "missing.txt"),
        ("--episodes=0", "episodes"),
    ],
)
def test_bad_input_to_evaluation_is_one_line(capsys, argument, message):
    assert message in refusal(evaluate.main, capsys, argument)
