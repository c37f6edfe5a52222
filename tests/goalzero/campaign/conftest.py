import pytest

from goalzero.campaign.routing import local_search


@pytest.fixture(autouse=True)
def brief_local_search(monkeypatch):
    """These tests' maps are so small that a few rounds find the best route."""
    monkeypatch.setattr(local_search, "_ROUNDS_PER_PLACE", 8)
