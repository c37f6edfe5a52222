"""Presets have changed, but a run that the first release started goes on as it began."""

import json
import shutil
from pathlib import Path

import pytest

from envs.support.stored_run import StoredRun
from experiments.cli.goalzero_config import as_first_released, read_run_config
from experiments.goalzero_runs.config import stored_config

FIXTURES = Path(__file__).parents[1] / "fixtures"
# The settings that 56b744d stored for each of these presets.
SETTINGS = json.loads((FIXTURES / "presets-1.json").read_bytes())


def started_with(spec, folder):
    run = StoredRun(shutil.copytree(FIXTURES / "goalzero-1", folder / "run"))
    run.config_file.write_text(json.dumps(run.read_header() | {"config": SETTINGS[spec]}))
    return run


@pytest.mark.parametrize("spec", SETTINGS)
def test_the_same_command_gives_the_stored_settings(tmp_path, spec):
    run = started_with(spec, tmp_path)
    assert read_run_config(None, spec, {}) != stored_config(run, None)
    assert as_first_released(run, spec, {}) == stored_config(run, None)
    assert as_first_released(run, spec, {"train.epochs": "999"}).train.epochs == 999


def test_another_command_is_not_taken_for_it(tmp_path):
    run = started_with("aim:tuned", tmp_path)
    assert as_first_released(run, "aim", {})
    assert not as_first_released(run, "aim:paper", {})
    assert not as_first_released(run, "aim:tuned", {"low.batch": "3"})
