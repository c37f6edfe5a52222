import csv

import numpy as np
import pytest

from experiments.tables import claims, formats, report
from experiments.tables.arl_figures import complete_scores, gains
from experiments.tables.arl_tables import PAPERS_TASKS
from experiments.tables.catalogue import Catalogue
from experiments.tables.exhibits import Table
from experiments.tables.results import Results
from experiments.tables.tiers import TIERS
from tests.experiments.helpers import ROOT

RECORD = {"cpu_seconds": 2.0, "commit": "abc", "hardware": "abacus"}
CPU = Catalogue.of(TIERS["cpu"], real_graph=True)


def store(results, entry, scores, **more):
    results.add(entry.cell, {i: RECORD | more | {"score": float(s)} for i, s in enumerate(scores)})


def test_the_page_and_the_readme_are_those_of_the_committed_results():
    results = Results(ROOT / "results" / "cpu")
    catalogue = Catalogue.for_results(TIERS["cpu"], results)
    readme, page = ((ROOT / name).read_text("utf-8") for name in ("README.md", "docs/tables.md"))
    assert results.keys() <= catalogue.cells().keys(), "remove the stale results"
    assert page == report.page(catalogue, results), "run make tables"
    assert readme == report.with_headline(readme, catalogue, results), "run make tables"
    assert readme != report.with_headline(readme, catalogue, Results(ROOT / "results" / "none"))


def test_each_format_shows_the_seeds_the_test_and_the_papers_figure(tmp_path):
    table, results, column = CPU.table("goalzero-1"), Results(tmp_path), "T=10, K=70"
    store(results, table.slots["GoalZero"][column], [9, 10, 11])
    store(results, table.slots["WS-option"][column], [7, 8, 9])
    store(results, table.slots["average-score"][column], [10], sem_over_worlds=0.25)
    boxes = formats.fill(table, results)
    markdown = formats.as_markdown(table, boxes)
    assert "| 10.00 ± 0.58 (n=3)<br>paper: 324.15 ± 2.38 |" in markdown
    assert "| 8.00 ± 0.58 (n=3, p=0.070)<br>paper: 301.53 ± 9.10 |" in markdown
    assert "| 10.00 ± 0.25 (p=1.00)<br>paper: 313.74 ± 3.02 |" in markdown
    assert "| not run<br>paper: 286.11 ± 4.05 |" in markdown
    latex = formats.as_latex(table, boxes)
    assert r"\shortstack[r]{{10.00 $\pm$ 0.58 (n=3)}\\{paper: 324.15 $\pm$ 2.38}}" in latex
    rows = {
        (r["row"], r["column"]): r
        for r in csv.DictReader(formats.as_csv(table, boxes).splitlines())
    }
    assert (rows["WS-option", column]["mean"], rows["WS-option", column]["seeds"]) == ("8.0", "3")
    assert rows["Flat DQN", column]["remark"] == "not run"


@pytest.mark.parametrize("tier", TIERS)
def test_every_printed_figure_has_its_place_and_latex_is_plain_ascii(tmp_path, tier):
    for table in Catalogue.of(TIERS[tier], real_graph=True).exhibits.values():
        if isinstance(table, Table):
            boxes, path = (
                formats.fill(table, Results(tmp_path)),
                ROOT / "experiments/tables/printed",
            )
            assert formats.as_latex(table, boxes).isascii()
            if table.title.startswith("Table"):
                _, *rows = csv.reader((path / f"{table.name}.csv").read_text("utf-8").splitlines())
                shown = [box.printed for row in boxes.values() for box in row if box.printed]
                assert sorted(shown) == sorted(figure for row in rows for figure in row[1:])


def test_times_from_two_kinds_of_processor_give_no_verdict(tmp_path):
    results, rows = Results(tmp_path), CPU.table("goalzero-19").slots

    def latency(slow_one):
        for row, ms, hardware in (("GoalZero", 1, "abacus"), ("Flat DQN", 90, slow_one)):
            for seed in range(3):
                cost = {"episode_ms": ms + seed}
                record = RECORD | {"score": 0.0, "cost": cost, "hardware": hardware}
                results.add(rows[row]["episode, ms"].cell, {seed: record})
        return claims._latency(claims.Evidence(CPU, results))

    assert latency("abacus").verdict == "does not hold"
    assert latency("slide rule").evidence.endswith("they come from abacus; slide rule.")


def test_ant_and_humanoid_say_that_they_need_the_official_data():
    for task, row in Catalogue.of(TIERS["smoke"], False).table("arl-1").slots.items():
        assert (row["ARLi"] == "needs the official data") == task.startswith(("ant", "humanoid"))


def test_arls_claims_and_figures_on_invented_scores_for_all_tasks(tmp_path):
    catalogue, results = Catalogue.of(TIERS["paper"], real_graph=True), Results(tmp_path)
    table, noise = catalogue.table("arl-1"), np.array([-1, 1, 0, 0])
    for name, task in PAPERS_TASKS.items():
        sparsity = task.observation_size / round(task.episodes * task.rows / 1e6)
        for agent, entry in table.slots[name].items():
            store(results, entry, noise + 5 + (sparsity if agent.startswith("ARL") else 0))
    points = gains(complete_scores(table, results), "ARLe", ["IQL", "HIQL2v"])
    assert [gain.mean for _, gain in points] == pytest.approx([x for x, _ in points], rel=1e-4)
    findings = claims.arl_findings(claims.Evidence(catalogue, results))
    assert [finding.verdict for finding in findings] == ["holds", "holds"]
    trend = catalogue.exhibits["arl-figure-2"].draw(results).axes[2].lines[-1].get_xydata()
    np.testing.assert_allclose(trend, [[2, 2], [83, 83]], rtol=1e-4)
