"""Campaign files that earlier code wrote. Each name ends in the file's format."""

import json
from pathlib import Path

import pytest

from goalzero import Campaign

FIXTURES = Path(__file__).parents[2] / "fixtures"
# What the release 139f6e0 says of each file, or for format 3 the code that wrote it.
EXPECTED = json.loads((FIXTURES / "campaigns-expected.json").read_text())
AMENDMENTS = {
    "club-1.json": {"people": ["Abe"], "ties": [("Abe", "Mo")], "costs": 10, "money": 30},
    "markets-1.json": {"speed": 50, "shift": "8-12"},
    "club-2.json": {"included": ["Mo"]},
    "sites-2.json": {"close": {"Office": "15:00"}},
    "kinds-3.json": {"probability": "work=0.9"},
}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_campaign_opens_as_it_was_and_goes_on(name, tmp_path):
    campaign, expected = Campaign.load(FIXTURES / name), dict(EXPECTED[name])
    assert campaign.suggest() == expected.pop("suggestion")
    assert {key: getattr(campaign, key) for key in expected} == expected

    campaign.observe(campaign.suggest())
    if name in AMENDMENTS:
        campaign.amend(**AMENDMENTS[name])
    campaign.save(tmp_path / name)
    again = Campaign.load(tmp_path / name)
    assert (again.history, again.score) == (campaign.history, campaign.score)
    assert again.amendments == json.loads(json.dumps(campaign.amendments))


def test_stored_money_and_amendments_are_kept_and_can_be_taken_back():
    club = Campaign.load(FIXTURES / "club-2.json")
    assert (club.money_spent, club.money_left) == (120, 140)
    assert club.amendments[0]["changes"]["people"] == ["Abe"]
    club.undo()
    assert (club.day, club.money_left) == (2, 80)


def test_a_stored_prior_and_amended_probability_give_the_same_estimates():
    family, online, work, *_ = Campaign.load(FIXTURES / "village-3.json").learned["estimates"]
    assert [row["tries"] for row in (family, online, work)] == [4, 0, 5]
    estimates = [row["estimate"] for row in (family, online, work)]
    assert estimates == pytest.approx([0.099, 0.0095, 0.31], rel=0.1)


def test_format_1_is_found_to_follow_the_in_degree():
    club = Campaign.load(FIXTURES / "club-1.json")
    club.amend(ties=[("Wen", "Mo")])
    assert "probabilities: 1 / in-degree, counted again" in club.amendments[0]["notes"]
