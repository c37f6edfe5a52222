import json

import pytest

from envs.sop.rules import SopRules
from experiments.tables import fingerprints

FILED = json.loads(fingerprints.FILE.read_bytes())
PROBES = {probe.key: probe for probe in fingerprints.probes()}


def test_each_algorithm_has_a_fingerprint_of_its_present_version():
    assert FILED["figures"].keys() == PROBES.keys(), "run make fingerprints"


@pytest.mark.skipif(
    FILED["source"] == fingerprints.source_digest(), reason="the source is as it was when filed"
)
@pytest.mark.parametrize("key", FILED["figures"])
def test_results_have_not_moved(key):
    assert not PROBES[key].moved_from(FILED["figures"][key])


def test_a_small_change_of_a_rule_is_noticed(monkeypatch):
    (probe,) = (probe for probe in PROBES.values() if probe.tiny.method == "greedy")
    assert not probe.moved_from(FILED["figures"][probe.key])
    reward = SopRules.route_reward
    monkeypatch.setattr(SopRules, "route_reward", lambda *totals: 1.01 * reward(*totals))
    assert "raise its version" in probe.moved_from(FILED["figures"][probe.key])
