import pytest

from experiments import plan


@pytest.fixture(autouse=True, scope="module")
def _always_crude(crude_compiling):
    """Every run here is tiny, so compiling is nearly all that it costs."""


@pytest.fixture
def run(capsys):
    """Runs `goalzero-plan`, and gives what it printed."""

    def run(*arguments):
        capsys.readouterr()
        plan.main(list(arguments))
        return capsys.readouterr()

    return run
