import csv

import numpy as np
import pytest

from experiments.tables import report
from experiments.tables.arl_tables import PAPERS_TASKS
from experiments.tables.catalogue import Catalogue
from experiments.tables.claims import Claims, verdict
from experiments.tables.formats import Table
from experiments.tables.results import Results
from experiments.tables.tiers import TIERS
from tests.experiments.helpers import ROOT

RECORD = {"cpu_seconds": 2.0, "commit": "abc", "hardware": "abacus"}
CPU, PAPER = (Catalogue(TIERS[tier], real_graph=True) for tier in ("cpu", "paper"))


@pytest.fixture
def results(tmp_path):
    return Results(tmp_path)


def store(results, entry, scores, **more):
    results.add(entry.cell, {i: RECORD | more | {"score": float(s)} for i, s in enumerate(scores)})


def verdict_on(results, words):
    (differences,) = (
        d for claim, d in Claims(CPU, results).of_goalzero().items() if words in claim
    )
    return verdict(differences)


def test_the_page_and_the_readme_are_those_of_the_committed_results(results):
    committed = Results(ROOT / "results" / "cpu")
    readme, page = ((ROOT / name).read_text("utf-8") for name in ("README.md", "docs/tables.md"))
    cells, stored = CPU.cells(), set(committed.keys.values())
    assert stored <= cells.keys(), "migrate the stale results, or remove them"
    # Only these tables have cells that are still to run, and the page says which.
    unfinished = ["arl-giant-mazes", "arl-comparison", "arl-departures", "arl-noise"]
    assert cells.keys() - stored <= CPU.cells(unfinished).keys()
    assert page == report.page(CPU, committed), "run make tables"
    assert readme == report.with_results(readme, CPU, committed), "run make tables"
    without = report.with_results(readme, CPU, results)
    assert "| `rollout-search` | not run |" in without
    assert "(`paper`), 3 seeds | not run |" in without


def test_each_format_shows_the_seeds_the_test_and_the_papers_figure(results):
    spec, column = CPU.tables["goalzero-1"], "T=10, K=70"
    store(results, spec.grid["GoalZero"][column], [9, 10, 11])
    store(results, spec.grid["WS-option"][column], [7, 8, 9])
    store(results, spec.grid["average-score"][column], [10], sem_over_worlds=0.25)
    table = Table(spec, results)
    markdown = table.as_markdown()
    assert "| 10.00 ± 0.58 (n=3)<br>paper: 324.15 ± 2.38 |" in markdown
    assert "| 8.00 ± 0.58 (n=3, p=0.070)<br>paper: 301.53 ± 9.10 |" in markdown
    assert "| 10.00 ± 0.25 (p=1.00)<br>paper: 313.74 ± 3.02 |" in markdown
    assert "| not run<br>paper: 286.11 ± 4.05 |" in markdown
    assert "| Flat DQN" not in markdown
    assert "Not run: Flat DQN, average-degree, normal-degree" in markdown
    stacked = r"\shortstack[r]{{10.00 $\pm$ 0.58 (n=3)}\\{paper: 324.15 $\pm$ 2.38}}"
    assert stacked in table.as_latex()
    rows = {(r["row"], r["column"]): r for r in csv.DictReader(table.as_csv().splitlines())}
    assert (rows["WS-option", column]["mean"], rows["WS-option", column]["seeds"]) == ("8.0", "3")
    assert rows["Flat DQN", column]["remark"] == "not run"


def test_a_measure_without_a_value_is_not_called_not_run(results):
    spec = CPU.tables["goalzero-14"]
    store(results, spec.grid["D"]["AIM"], [1, 2], kendall=None)
    assert "| D | undefined<br>" in Table(spec, results).as_markdown()


@pytest.mark.parametrize("catalogue", [CPU, PAPER])
def test_every_printed_figure_has_its_place_and_latex_is_plain_ascii(results, catalogue):
    for name, spec in catalogue.tables.items():
        table, path = Table(spec, results), ROOT / f"experiments/tables/printed/{name}.csv"
        assert table.as_latex().isascii()
        if spec.title.startswith("Table"):
            _, *rows = csv.reader(path.read_text("utf-8").splitlines())
            shown = [entry.printed for row in table.rows.values() for entry in row if entry.printed]
            assert sorted(shown) == sorted(figure for row in rows for figure in row[1:])


def test_the_papers_tables_hold_only_the_papers_algorithms():
    methods = {entry.cell.method for spec in CPU.sections["goalzero"] for entry in spec.entries}
    assert not methods & {"rollout-search", "budget-schedule", "even-learned", "mean-field", "beam"}


@pytest.mark.parametrize(("hardware", "expected"), [("abacus", "fails"), ("slide", "untested")])
def test_times_give_a_verdict_only_on_one_kind_of_processor(results, hardware, expected):
    rows = CPU.tables["goalzero-19"].grid
    for row, ms, processor in (("GoalZero", 1, "abacus"), ("Flat DQN", 90, hardware)):
        for seed in range(3):
            cost = dict.fromkeys(["episode_ms", "median_decision_ms", "epoch_seconds"], ms + seed)
            record = RECORD | {"score": 0.0, "cost": cost, "hardware": processor}
            results.add(rows[row]["episode, ms"].cell, {seed: record})
    assert verdict_on(results, "plays slower") == expected


@pytest.mark.parametrize(("score", "expected"), [(102, "holds"), (110, "fails"), (90, "fails")])
def test_other_settings_must_score_within_five_percent(results, score, expected):
    for spec in (CPU.tables[f"goalzero-{number}"] for number in range(7, 12)):
        for row, entries in spec.grid.items():
            for entry in entries.values():
                mean = 100 if row == spec.reference else score
                store(results, entry, [mean - 0.1, mean, mean + 0.1])
    assert verdict_on(results, "Other settings") == expected


def test_arls_claims_and_figures_on_invented_scores_for_all_tasks(results):
    table, noise = PAPER.tables["arl-1"], np.array([-1, 1, 0, 0])
    for name, task in PAPERS_TASKS.items():
        sparsity = task.observation_size / round(task.episodes * task.rows / 1e6)
        for agent, entry in table.grid[name].items():
            store(results, entry, noise + 5 + (sparsity if agent.startswith("ARL") else 0))
    assert list(map(verdict, Claims(PAPER, results).of_arl().values())) == ["holds", "holds"]
    trend = report.draw(PAPER.specs["arl-figure-2"], results).axes[2].lines[-1].get_xydata()
    np.testing.assert_allclose(trend, [[2, 2], [83, 83]], rtol=1e-4)
