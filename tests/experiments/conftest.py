import pytest

from experiments import plan


@pytest.fixture(autouse=True, scope="module")
def _always_crude(crude_compiling):
    """Every run here is tiny. Trimming a long-lived heap would take longer than they do."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("experiments.runner.programs.release_free_memory", lambda: None)
        yield


@pytest.fixture
def run(capsys):
    """Runs `goalzero-plan`, and gives what it printed."""

    def run(*arguments):
        capsys.readouterr()
        plan.main(list(arguments))
        return capsys.readouterr()

    return run
