"""What `goalzero-plan` must never get wrong in silence."""

import json
import os
import re
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import networkx as nx
import pytest

from experiments import evaluate, plan
from goalzero import Campaign
from tests.experiments.helpers import ROOT, refusal

START = ("start", "net.csv", "--policy=rr-greedy-even", "--horizon=4", "--budget=4")
MAP = ("start", "map.csv", "--policy=local-search")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.csv").write_text("from,to,since\na,b,1\na,c,2\nd,e,3\nf,g,4\nh,i,5\n")
    Path("map.csv").write_text("name,lat,lon,floor,phone\nHome,47,15,8,9\nGraz,47.1,15.4,8,9\n")


def history():
    return Campaign.load("campaign.json").history


def test_a_list_that_is_given_twice_holds_both_and_any_other_flag_warns(run):
    assert (
        "--budget is given twice; the last counts: 5"
        in run(*START, "--budget=5", "--values=a=2", "--values=d=3").err
    )
    Path("1.txt").write_text("b\n")
    Path("2.txt").write_text("c\n")
    output = run(
        "observe", "--chosen=a", "--chosen=d", "--activated_file=1.txt", "--activated_file=2.txt"
    )
    assert history() == [{"chosen": ["a", "d"], "activated": ["b", "c"], "declined": []}]
    assert "The score is 7" in output.out


def test_a_save_goes_through_a_link_keeps_the_mode_and_clears_what_a_kill_left(run):
    run(*START, "--campaign=real.json")
    Path("real.json").chmod(0o600)
    Path("campaign.json").symlink_to("real.json")
    Path(".real.json.123.partial").touch()
    run("observe")
    assert Path("campaign.json").is_symlink()
    assert (Campaign.load("real.json").day, Path("real.json").stat().st_mode & 0o777) == (2, 0o600)
    assert not list(Path().glob(".*.partial"))


def test_a_failed_save_names_its_file(run, capsys, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    run(*START)
    monkeypatch.setattr(os, "fsync", full)
    assert refusal(plan.main, capsys, "observe") == "error: campaign.json: No space left on device"
    assert not list(Path().glob(".*.partial"))


def test_after_a_correction_an_unseen_suggestion_is_not_recorded(run, capsys):
    assert run(*START).out == "a\n"
    assert "chosen: a" in run("observe").out
    run("observe")
    run("undo")
    assert "chosen: a" in run("undo").out
    run("observe", "--chosen=h")
    assert "has a new suggestion" in refusal(plan.main, capsys, "observe", "--activated=i")
    shown = run("next").out.split()
    run("observe", "--activated=i")
    assert history()[1]["chosen"] == shown


def test_someone_who_was_suggested_and_joined_may_or_may_not_have_been_invited(run, capsys):
    run(*START)
    assert "with --chosen" in refusal(plan.main, capsys, "observe", "--activated=b,a")
    run("observe", "--activated=a", "--chosen=")
    assert history() == [{"chosen": [], "activated": ["a"], "declined": []}]


@pytest.mark.parametrize("table", ["name,score,value\na,1,9\n", "name,cost,Value\na,1,9\n"])
def test_a_column_of_values_is_chosen_by_its_name(run, table):
    Path("v.csv").write_text(table)
    notes = run(*START, "--values=v.csv").err
    assert "values: from v.csv, column 'value'" in notes.casefold()
    assert f"not used: {table.split(',')[1]!r}" in notes
    assert "The score is 9" in run("observe", "--chosen=a").out


@pytest.mark.parametrize("table", ["name,cost\na,1\n", "name,score,prize\na,1,9\n"])
def test_a_column_that_may_mean_something_else_is_refused(capsys, table):
    Path("v.csv").write_text(table)
    assert "rename" in refusal(plan.main, capsys, *START, "--values=v.csv")


def test_unused_columns_are_named_and_the_report_has_the_users_coordinates(run):
    assert "not used: 'since'" in run("inspect", "net.csv").out
    assert "not used: 'floor', 'phone'" in run(*MAP).err
    report = json.loads(run("report", "--json").out)
    assert report["coordinates"]["Graz"] == {"longitude": 15.4, "latitude": 47.1}


def test_the_report_starts_with_the_picks_that_next_gives():
    graph = nx.gnp_random_graph(120, 0.04, seed=0, directed=True)
    campaign = Campaign.start(graph, policy="rr-greedy-even", horizon=2, budget=30)
    assert campaign.report(3)["days"][0]["picks"] == campaign.suggest()


def test_the_memory_of_a_report_does_not_grow_with_days_times_nodes():
    options = {"policy": "rr-greedy-even", "horizon": 200, "reached": range(20_000)}
    campaign = Campaign.start(nx.empty_graph(20_000), **options)
    tracemalloc.start()
    campaign.report(2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * 20_000  # one mask for each day of one run


def test_a_report_leaves_out_an_extra_that_would_pass_a_limit(monkeypatch):
    monkeypatch.setattr("goalzero.campaign.forecast.MOST_DAYS", 5)
    campaign = Campaign.start(nx.DiGraph(["ab"]), policy="rr-greedy-even", horizon=5, budget=0)
    assert [extra["days"] for extra in campaign.report(1)["extras"]] == [0]


def test_labels_that_differ_by_an_apostrophe_are_written_apart_and_read_back(run, capsys):
    Path("net.csv").write_text("from,to\n=1+1,x\n'=1+1,y\n")
    Path("today.csv").write_text(run(*START[:3], "--horizon=1", "--budget=2", "--csv").out)
    assert sorted(Path("today.csv").read_text().split()[1:]) == ["1,''=1+1", "1,'=1+1"]
    run("observe", "--chosen_file=today.csv")
    assert sorted(history()[0]["chosen"]) == ["'=1+1", "=1+1"]
    assert "today is day 2" in refusal(plan.main, capsys, "observe", "--chosen_file=today.csv")


@pytest.mark.parametrize("label", ["x;=1+1", "x;'=1+1", 'x; "@y";-2', "x\t+1"])
def test_a_label_is_text_whichever_mark_a_spreadsheet_splits_at(run, label):
    Campaign.start(nx.DiGraph([(label, "b")]), horizon=1, budget=1, policy="rr-greedy").save(
        "campaign.json"
    )
    Path("today.csv").write_text(text := run("next", "--csv").out)
    assert not [cell for cell in re.split("[,;\t]", text) if cell.strip(' "')[:1] in tuple("=+-@")]
    run("observe", "--chosen_file=today.csv")
    assert history()[0]["chosen"] == [label]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--campaign=", "must be a file"),
        ("--campaign=.", "must be a file"),
        ("--penalty=1e308", "penalty=1e+308: must be at most"),
        ("--drift=1e308", "must be at most"),
        ("--crowding=1e308", "must be at most"),
    ],
)
def test_absurd_values_are_one_line(capsys, argument, message):
    assert message in refusal(plan.main, capsys, *MAP, "--limit=9", argument)


def test_evaluation_measures_routes_by_the_files_own_distances(capsys):
    Path("one-way.tsp").write_text(
        "DIMENSION: 3\nCOST_LIMIT: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n"
        "EDGE_WEIGHT_SECTION\n0 1 10\n10 0 1\n1 10 0\n"
    )
    Path("with.csv").write_text("day,node\n1,2\n1,3\n")
    Path("against.csv").write_text("day,node\n1,3\n1,2\n")
    setting = ("--problem=sop", "--instance=one-way.tsp", "--episodes=1", "--json")
    evaluate.main([*setting, "--policies=with.csv,beam", "--policies=against.csv"])
    means = [result["mean"] for result in json.loads(capsys.readouterr().out).values()]
    assert means == pytest.approx([2, 2, 2 - 5 * (3 - 0.3)], abs=1e-4)


def test_ctrl_c_during_the_imports_is_one_line():
    code = (
        "import os, sys; from experiments import launch; "
        "sys.addaudithook(lambda event, args: event == 'import' and args[0] == 'numpy' "
        f"and os.kill(os.getpid(), {signal.SIGINT:d})); launch.plan()"
    )
    result = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "error: interrupted\n")
