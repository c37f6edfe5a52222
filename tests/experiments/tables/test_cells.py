import dataclasses
import json
import shutil

import pytest

from envs import InputError
from envs.ogbench.tasks import TASKS
from experiments.tables import cells
from experiments.tables.catalogue import Catalogue
from experiments.tables.results import Results
from experiments.tables.tiers import TIERS, Method, Setting
from tests.experiments.helpers import FIXTURES, contents

CPU = TIERS["cpu"]
CATALOGUE = Catalogue(CPU, real_graph=True)
RECORD = {"score": 1.0, "cpu_seconds": 2.0, "commit": "abc", "hardware": "abacus"}


def cell(**changes):
    return CPU.learner(Method(changes=tuple(changes.items())), Setting("aim"))


def test_a_key_follows_the_config_and_not_the_seeds_or_the_measures():
    assert cell().key == dataclasses.replace(cell(), seeds=9, measures={"kendall"}).key
    assert cell().key != cell(**{"geometry.cap": 0.2}).key
    assert cell().identity["config"]["geometry"]["cap"] == 0.1  # a default is part of the key


@pytest.mark.parametrize(
    ("name", "stale"), [("goalzero", True), ("aim", True), ("goalzero-train", True), ("sop", False)]
)
def test_a_new_version_makes_its_own_cells_stale(tmp_path, monkeypatch, name, stale):
    Results(tmp_path).add(cell(), dict.fromkeys(range(5), RECORD))
    monkeypatch.setitem(cells.VERSIONS, name, 99)
    assert bool(Results(tmp_path).missing_seeds(cell())) == stale


def test_a_version_can_name_one_agent_on_one_task(monkeypatch):
    def keys():
        tasks = (TASKS["scene-play-v0"], TASKS["cube-double-play-v0"])
        return [TIERS["cpu"].addition("plan", task, {}).key for task in tasks]

    before = keys()
    monkeypatch.setitem(cells.VERSIONS, "plan on scene-play-v0", 99)
    assert [new == old for new, old in zip(keys(), before, strict=True)] == [False, True]


def test_only_the_seeds_that_lack_something_are_missing(tmp_path):
    wanted = dataclasses.replace(cell(), measures={"kendall"})
    Results(tmp_path).add(wanted, {0: RECORD | {"kendall": 0.5}, 1: RECORD})
    Results(tmp_path).add(wanted, {3: RECORD | {"kendall": None}})
    assert Results(tmp_path).missing_seeds(wanted) == (1, 2, 4)


def test_tables_share_a_cell_which_runs_with_all_that_they_ask():
    for table in ("1", "6", "figure-3"):
        shared = CATALOGUE.cells(CATALOGUE.select([table]))[cell().key]
        assert shared.seeds == 5
        assert shared.measures == {"kendall", "agreement", "cost", "picks", "evenly"}


def test_shards_hold_each_cell_once_and_cost_about_the_same():
    everything = CATALOGUE.cells()
    shards = [cells.shard(everything.values(), shard, 7) for shard in range(7)]
    assert sorted(key for shard in shards for key in shard) == sorted(everything)
    costs = [sum(everything[k].cpu_seconds for k in shard) for shard in shards]
    assert max(costs) < 1.05 * min(costs)


GENETIC = TIERS["smoke"].learner(Method("ga"), Setting("sop"))


@pytest.mark.parametrize("folder", ["results-1", "results-2"])
def test_each_format_opens_under_todays_key(folder):
    records = Results(FIXTURES / folder).records(GENETIC)
    assert [record["score@100x4"] for record in records] == [4.91996, 4.91996]


def test_each_kind_of_cell_of_format_1_is_migrated_to_its_whole_config():
    results = Results(FIXTURES / "results-1")
    migrated = [c for key, c in CATALOGUE.cells().items() if key in results.keys.values()]
    assert len(migrated) == len(results.keys) - 1  # all but the smoke tier's
    assert not any(map(results.missing_seeds, migrated))


def test_a_new_seed_joins_those_of_format_1_and_wins_over_them(tmp_path):
    shutil.copytree(FIXTURES / "results-1", tmp_path, dirs_exist_ok=True)
    before = contents(tmp_path)
    Results(tmp_path).add(GENETIC, {1: RECORD})
    assert [record["score"] for record in Results(tmp_path).records(GENETIC)] == [4.66728, 1.0]
    assert before.items() < contents(tmp_path).items()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 1, "seeds": {"0"', "is damaged"),
        ("[]", "is damaged"),
        (
            json.dumps(
                {"format": 2, "cell": {"method": "ga"}, "seeds": {"0": RECORD | {"score": "high"}}}
            ),
            "is damaged",
        ),
        ('{"format": 3}', "upgrade goalzero-arl"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (tmp_path / f"{cell().key}.json").write_text(content)
    with pytest.raises(InputError, match=f"{cell().key}.json.*{message}"):
        Results(tmp_path)
