import pytest


@pytest.fixture(autouse=True, scope="module")
def _always_crude(crude_compiling):
    """Every run here is tiny."""
