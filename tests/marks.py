import pytest


def slow(*values):
    """One case of a parametrised test, which `make test` leaves out."""
    return pytest.param(*values, marks=pytest.mark.slow)
