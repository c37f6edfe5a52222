import dataclasses
import json

import pytest

from envs import InputError
from experiments.tables import cells
from experiments.tables.catalogue import Catalogue
from experiments.tables.results import Results
from experiments.tables.tiers import TIERS, Method, Setting
from tests.experiments.helpers import FIXTURES

CPU = TIERS["cpu"]
RECORD = {"score": 1.0, "cpu_seconds": 2.0, "commit": "abc", "hardware": "abacus"}


def cell(**changes):
    return CPU.learner(Method(), Setting("aim"), changes=changes)


def test_a_key_follows_the_config_and_not_the_seeds_or_the_measures():
    assert cell().key == dataclasses.replace(cell(), seeds=9).measuring("kendall").key
    assert cell().key != cell(**{"geometry.cap": 0.2}).key


@pytest.mark.parametrize(
    ("name", "stale"), [("goalzero", True), ("aim", True), ("goalzero-train", True), ("sop", False)]
)
def test_a_new_version_makes_its_own_cells_stale(tmp_path, monkeypatch, name, stale):
    Results(tmp_path).add(cell(), dict.fromkeys(range(5), RECORD))
    monkeypatch.setitem(cells.VERSIONS, name, 99)
    assert bool(Results(tmp_path).missing_seeds(cell())) == stale


def test_only_the_seeds_that_lack_something_are_missing(tmp_path, monkeypatch):
    wanted = cell().measuring("kendall")
    Results(tmp_path).add(wanted, {0: RECORD | {"kendall": 0.5}, 1: RECORD})
    Results(tmp_path).add(wanted, {3: RECORD | {"kendall": None}})
    assert Results(tmp_path).missing_seeds(wanted) == (1, 2, 4)
    monkeypatch.setitem(cells.VERSIONS, "kendall", 99)
    assert Results(tmp_path).missing_seeds(wanted) == (0, 1, 2, 3, 4)


def test_tables_share_a_cell_which_runs_with_all_that_they_ask():
    catalogue = Catalogue.of(CPU, real_graph=True)
    for table in ("1", "3", "6", "7", "14", "16", "19", "figure-3"):
        shared = catalogue.cells(catalogue.select([table]))[cell().key]
        assert shared.seeds == 5
        assert shared.measures == {"kendall", "agreement", "cost", "picks", "evenly"}


def test_shards_hold_each_cell_once_and_cost_about_the_same():
    everything = Catalogue.of(CPU, real_graph=True).cells()
    shards = [cells.deal(everything.values(), shard, 7) for shard in range(7)]
    assert sorted(key for shard in shards for key in shard) == sorted(everything)
    costs = [sum(everything[k].seconds(everything[k].seeds) for k in shard) for shard in shards]
    assert max(costs) < 1.05 * min(costs)


def test_a_generated_graph_stands_in_under_its_own_name(tmp_path):
    def column(**options):
        return (
            Catalogue.for_results(CPU, Results(tmp_path), **options)
            .table("goalzero-16")
            .columns[-1]
        )

    assert (column(), column(graph_given=True)) == ("generated power-law", "Power-2500")


def test_results_of_format_1_load():
    (path,) = (FIXTURES / "results-1").iterdir()
    stored = cell()
    vars(stored)["key"] = path.stem  # whatever keys later versions give
    records = Results(path.parent).records(stored)
    assert [record["score@100x4"] for record in records] == [4.91996, 4.91996]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 1, "seeds": {"0"', "is damaged"),
        ("[]", "is damaged"),
        (json.dumps({"format": 1, "seeds": {"0": RECORD | {"score": "high"}}}), "is damaged"),
        ('{"format": 2}', "upgrade goalzero-arl"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (tmp_path / f"{cell().key}.json").write_text(content)
    with pytest.raises(InputError, match=f"{cell().key}.json.*{message}"):
        Results(tmp_path).records(cell())
