import json
import shutil
import signal

import numpy as np
import pytest

from envs.support.stored_run import StoredRun
from experiments import reproduce_tables
from experiments.tables.catalogue import Catalogue
from experiments.tables.measures import Measures, Seed
from experiments.tables.results import Results
from experiments.tables.running import RunPaths
from experiments.tables.tiers import TIERS
from experiments.trained import load_goalzero
from tests.experiments.helpers import FIXTURES, contents, finish, launch, refusal

SMOKE = Catalogue(TIERS["smoke"], real_graph=False)


def test_it_goes_on_past_a_failed_cell_and_then_resumes_with_that_one(tmp_path, capsys):
    only = "--only=^(ga|greedy) .*sop N=500 T=10 K=50|^iql .*pointmaze.*navigate"
    arguments = ["--tier=smoke", only, f"--results={tmp_path}/results", f"--workdirs={tmp_path}"]
    genetic = SMOKE.tables["goalzero-2"].grid["GA"]["T=10, K=70"]
    in_the_way = RunPaths(tmp_path).workdir(genetic.cell, (0, 1))
    shutil.copytree(FIXTURES / "arl-1", in_the_way)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit, match="1"):  # noqa: PT012
        patch.setattr(reproduce_tables, "_render", lambda *_: None)  # the second run renders
        reproduce_tables.main(arguments)
    *_, named, last = capsys.readouterr().err.splitlines()
    assert named.startswith("failed: ga smoke on sop")
    assert "holds a run of arl-train" in named
    assert last == "error: 1 of 3 cells failed; the others are saved"

    saved = contents(tmp_path / "results")
    shutil.rmtree(in_the_way)
    reproduce_tables.main(arguments)
    assert "3 cells: 2 are in" in capsys.readouterr().err
    assert saved.items() < contents(tmp_path / "results").items()
    scores = json.loads((in_the_way / "summary.json").read_text())["score"]
    assert genetic.values(Results(tmp_path / "results")) == pytest.approx(scores["per_seed"], 1e-5)
    report = tmp_path / "report"
    assert f"| GA | {scores['mean']:.2f} ± " in (report / "goalzero-2.md").read_text("utf-8")
    assert "| pointmaze-giant-navigate | 0 [0, 0] (n=2)" in (report / "tables.md").read_text(
        "utf-8"
    )
    assert "GoalZero,generated power-law," in (report / "goalzero-16.csv").read_text("utf-8")
    for name in SMOKE.specs:
        wanted = (
            [f"figures/{name}.png"] if name not in SMOKE.tables else [f"{name}.tex", f"{name}.csv"]
        )
        assert all((report / file).stat().st_size for file in wanted)


def test_ctrl_c_ends_its_cells_and_starts_no_other(tmp_path):
    folders = (f"--results={tmp_path}/results", f"--workdirs={tmp_path}")
    chosen = ("--tier=paper", "--tables=1", "--workers=1")
    process = launch(reproduce_tables.__name__, *chosen, *folders)
    assert "goalzero paper" in next(line for line in process.stderr if "running" in line)
    process.send_signal(signal.SIGINT)
    status, errors = finish(process)  # which waits for all that share the command's pipes
    assert status == 1
    assert errors.splitlines()[-1].startswith("error: stopped; the same command resumes")
    assert "running" not in errors
    assert "Traceback" not in errors
    assert not (tmp_path / "results").exists()


@pytest.mark.slow
def test_the_measures_of_a_trained_agent():
    config, (weights, _) = load_goalzero(FIXTURES / "goalzero-1")
    metrics = [r for r in StoredRun(FIXTURES / "goalzero-1").read_records() if r["seed"] == 0]
    measures = Measures(config, config.env.instances(), {"seeds": [0, 1], "peak_memory_mib": 9})
    head = weights.high["params"]["margin_head"]
    # One-hot embeddings, and margins that rise with the subgoal's index as its budgets do.
    weights.high["params"]["embeddings"] = np.eye(4, dtype=np.float32)
    head["Dense_0"] = {"kernel": np.eye(4, 8, dtype=np.float32), "bias": np.zeros(8, np.float32)}
    for sign in (1, -1):
        slopes = sign * np.float32([-1, -0.3, 0.3, 1, 0, 0, 0, 0])[:, None]
        head["Dense_1"] = {"kernel": slopes, "bias": np.zeros(1, np.float32)}
        assert sign * measures.take("kendall", Seed(weights, metrics)) > 0.7
    for layer in weights.low["params"]["Mlp_0"].values():
        layer["kernel"] = np.zeros_like(layer["kernel"])  # so no subgoal changes a pick
    assert measures.take("agreement", Seed(weights, metrics)) == 100
    cost = measures.take("cost", Seed(weights, metrics))
    assert cost["steps"] == 2 * sum(record["train/picks"] + 3 for record in metrics[1:])
    assert 0 < cost["median_decision_ms"] <= cost["slow_decision_ms"] < cost["episode_ms"] * 10


def test_a_dry_run_of_the_paper_tier_lists_the_full_protocols(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reproduce_tables.main(["--tier=paper", "--dry_run"])
    output = capsys.readouterr()
    lines = output.out.splitlines()
    assert sum("4 seeds of 1,000,000 updates" in line for line in lines) == 15 * 6
    # The steps from the paper's agent to `model-search` are ours, and have one seed in every tier.
    full = [line for line in lines if "epochs" in line and "on market: 1 seeds" not in line]
    assert all("10 seeds" in line for line in full)
    assert any(line.startswith("goalzero paper on aim N=100 T=10 K=60") for line in lines)
    assert "179 of them cannot run without the official data" in output.err
    assert not list(tmp_path.iterdir())


def test_max_seeds_cuts_each_cell_short(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reproduce_tables.main(["--tables=arl-1", "--max_seeds=3", "--dry_run"])
    assert capsys.readouterr().out.count(": 3 seeds of") == 2 * 6


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--tier=gpu", "smoke|cpu|paper"),
        ("--tables=1,goalzero-4", "unknown table 'goalzero-4'"),
        ("--shard=0/3", "must be I/N"),
        ("--only=(", "not a regular expression"),
        ("--only=nothing", "matches no cell"),
        ("--power2500=missing.txt", "missing.txt"),
        ("--power2500=edges.txt", "has 3 nodes and 2 arcs"),
        ("--results=edges.txt", "is a file"),
        ("--config.train.epochs=3", "there is no config here"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(tmp_path, capsys, monkeypatch, argument, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edges.txt").write_text("a b\nb c\n")
    assert message in refusal(reproduce_tables.main, capsys, argument)
    assert [path.name for path in tmp_path.iterdir()] == ["edges.txt"]
