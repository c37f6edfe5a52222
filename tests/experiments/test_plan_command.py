import csv
import json
import re
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

from experiments import evaluate, plan
from goalzero import Campaign
from goalzero.campaign.influence.rules import InfluenceRules
from goalzero.policies.trained import FOLDER
from tests.experiments.helpers import ROOT, launch, refusal

QUICK = "--policy=rr-greedy-even"
COMMANDS = {"goalzero-plan": plan.main, "goalzero-evaluate": evaluate.main}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "docs/examples", "docs/examples")
    (tmp_path / "star.csv").write_text("from,to\n=SUM(A1),$x$\n=SUM(A1),Bo\nCy,Di\n")
    return tmp_path


def output(main, capsys, *arguments):
    capsys.readouterr()
    main(list(arguments))
    return capsys.readouterr().out


def test_the_tutorials_run(folder, capsys, monkeypatch):
    monkeypatch.setattr(InfluenceRules, "simulation_counts", lambda case: (2, 2))
    text = (ROOT / "docs/tutorials.md").read_text().replace("\\\n", "")
    for line in "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).splitlines():
        line, _, file = line.partition(" > ")
        command, *arguments = shlex.split(re.sub(r"--simulations=\d+", "--simulations=2", line))
        (folder / (file or "output")).write_text(output(COMMANDS[command], capsys, *arguments))
    club, sites = Campaign.load("club.json"), Campaign.load("sites.json")
    assert (club.day, club.money_spent + club.money_left, len(club.amendments)) == (2, 260, 1)
    village = Campaign.load("next-year.json")
    assert "goalzero" in village.reason  # `auto` tries the shipped agent on a small plain network
    family, online, work, *_ = (row["estimate"] for row in village.learned["estimates"])
    assert online < family < work
    assert (sites.day, sites.horizon, sites.policy) == (2, 2, "pyvrp")
    assert {path.name for path in folder.glob("*.png")} == {"village.png", "club.png", "sites.png"}
    assert all((folder / name).read_text() for name in ("today.csv", "week.gpx"))


def test_auto_tries_the_shipped_agent_on_a_small_plain_map():
    plan.main(["start", "docs/examples/markets.csv", "--horizon=2", "--limit=60"])
    assert "goalzero" in Campaign.load("campaign.json").reason


def test_inspect_counts(capsys):
    facts = json.loads(output(plan.main, capsys, "inspect", "star.csv", "--json", "--undirected"))
    assert (facts["nodes"], facts["arcs"]) == (5, 6)


def test_a_label_stays_text_and_a_written_plan_reads_back(folder, capsys):
    start = ("start", "star.csv", QUICK, "--horizon=1", "--budget=1", "--csv")
    (folder / "plan.csv").write_text(output(plan.main, capsys, *start))
    assert (folder / "plan.csv").read_text() == "day,node\n1,'=SUM(A1)\n"
    rows = list(csv.DictReader(output(plan.main, capsys, "report", "--csv").splitlines()))
    assert [row["node"] for row in rows if row["node"]] == ["'=SUM(A1)"]

    (folder / "mine.py").write_text("def pick(env, graph, state, labels):\n    return ['Cy']\n")
    setting = ("--instance=star.csv", "--horizon=1", "--budget=1", "--episodes=2", "--json")
    policies = "--policies=plan.csv,mine.py:pick,rr-greedy"
    results = json.loads(output(evaluate.main, capsys, *setting, policies))
    assert [result["mean"] for result in results.values()] == [3, 2, 3]


def test_a_map_draws_labels_that_look_like_mathematics(folder):
    (folder / "map.csv").write_text("name,x,y\n$\\bad{$,0,0\n$x$,1,1\n")
    plan.main(["start", "map.csv", "--policy=local-search"])
    plan.main(["report", "--figure=map.png"])
    assert (folder / "map.png").read_bytes().startswith(b"\x89PNG")


def test_python_policies_meet_the_same_worlds_as_compiled_ones(folder, capsys):
    (folder / "mine.py").write_text(
        "import numpy as np\n"
        "def policy(env, graph, state, labels):\n"
        "    degrees = np.bincount(graph.tails, minlength=len(labels) + 1)[:-1]\n"
        "    return np.argsort(-degrees, kind='stable')[: state.budget_left]\n"
    )
    setting = ("--num_nodes=40", "--horizon=3", "--budget=3", "--episodes=5", "--json")
    results = json.loads(
        output(evaluate.main, capsys, *setting, "--policies=normal-degree,mine.py")
    )
    assert results["mine.py"]["difference"] == {"from": "normal-degree", "mean": 0, "sem": 0}


def test_evaluation_reads_a_map_without_the_benchmarks_crowding(folder, capsys):
    (folder / "map.csv").write_text("x,y\n0,0\n0,1\n1,0\n1,1\n")
    setting = (
        "--problem=sop",
        "--instance=map.csv",
        "--horizon=1",
        "--config.env.limit=9",
        "--json",
    )
    arguments = (*setting, "--episodes=1", "--policies=local-search")
    for crowding, score in [((), 3), (("--config.env.crowding=0.1",), 2.6)]:
        results = json.loads(output(evaluate.main, capsys, *arguments, *crowding))
        assert results["local-search"]["mean"] == pytest.approx(score)


def test_the_shipped_agent_is_small_and_beats_the_best_heuristic(capsys):
    assert 0 < sum(path.stat().st_size for path in FOLDER.iterdir()) < 2e6
    arguments = ("--policies=average-score,goalzero", "--episodes=16", "--json")
    difference = json.loads(output(evaluate.main, capsys, *arguments))["goalzero"]["difference"]
    assert difference["mean"] > 2 * difference["sem"]


def test_the_plan_does_not_depend_on_the_hash_seed(folder):
    club = ("start", ROOT / "docs/examples/club.csv", QUICK, "--budget=9", "--horizon=1")
    processes = [
        launch("experiments.plan", *club, f"--campaign={folder / seed}", PYTHONHASHSEED=seed)
        for seed in "12"
    ]
    first, second = (process.communicate()[0] for process in processes)
    assert first == second != ""
    assert (folder / "1").read_bytes() == (folder / "2").read_bytes()


def test_a_kill_while_observing_leaves_the_old_campaign(folder):
    plan.main(["start", "star.csv", QUICK])
    before = (folder / "campaign.json").read_bytes()
    code = (
        "import os; from experiments import plan; "
        "os.fsync = lambda _: os.kill(os.getpid(), 9); "
        f"plan.main(['observe', {str(folder / 'campaign.json')!r}])"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == -signal.SIGKILL
    assert (folder / "campaign.json").read_bytes() == before
    plan.main(["observe"])
    assert Campaign.load("campaign.json").day == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("strat", "did you mean 'start'?"),
        ("start star.csv", "campaign.json exists"),
        ("start star.csv --campaign=b --limit=3", "unknown option for a network 'limit'"),
        ("start star.csv --campaign=b --horizon=0", "horizon=0: must be greater"),
        ("start star.csv --campaign=b --policy=rr-gredy", "did you mean 'rr-greedy'?"),
        ("start missing.csv --campaign=b", "missing.csv: cannot read it"),
        ("next star.csv", "is not a campaign file"),
        ("observe --chosen=Cyy", "did you mean 'Cy'"),
        ("observe --budget=3", "--budget does not apply to observe"),
        ("undo", "nothing to undo"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(folder, capsys, arguments, message):
    plan.main(["start", "star.csv", QUICK])
    before = (folder / "campaign.json").read_bytes()
    assert message in refusal(plan.main, capsys, *arguments.split())
    assert (folder / "campaign.json").read_bytes() == before
    assert not (folder / "b").exists()


def test_a_campaign_on_a_classical_planner_never_imports_jax(folder):
    (folder / "jax.py").write_text("raise SystemExit('jax was imported')")
    (folder / "map.csv").write_text("x,y\n0,0\n0,1\n")
    commands = [f"start star.csv --budget=2 --horizon=2 {QUICK}", "observe", "amend --budget=3"]
    commands += ["next", "report --simulations=2", "start map.csv --campaign=map.json"]
    code = f"from experiments import plan\nfor line in {commands}: plan.main(line.split())"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (folder / "map.json").exists()


def test_next_shows_the_suggestion_that_was_stored(monkeypatch):
    plan.main(["start", "star.csv", "--budget=2", "--horizon=2", QUICK])
    monkeypatch.setattr("goalzero.campaign.simulation.find_planner", None)  # planning would fail
    assert Campaign.load("campaign.json").suggest() == ["=SUM(A1)"]
