"""The commands check a user's problem, and notice when its rules have changed."""

import json
import shutil
import sys

import pytest

from envs import Env, InputError, check_problem
from envs.support.user_code import load_class
from experiments import compare, evaluate, train_goalzero
from tests.experiments.helpers import ROOT, contents, refusal, summary

PROBLEM = "--problem=mine.py:Wells"
TRAIN = (PROBLEM, "--config=smoke", "--config.agent=ga", "--config.train.epochs=1", "--devices=1")
REWARD = "), state.pumped * prices.PRICE\n"
WELLS = (
    (ROOT / "docs/examples/wells.py")
    .read_text()
    .replace("import envs\n", "import envs, prices\n")
    .replace("), state.pumped\n", REWARD)
)


def write_problem(old="", new="", price=1.0):
    """Writes mine.py into the current folder, with the file that it imports."""
    assert old in WELLS
    for name in [name for name in sys.modules if name == "prices" or "user_code_" in name]:
        del sys.modules[name]  # A new command would load both files anew.
    shutil.rmtree("__pycache__", ignore_errors=True)
    with open("mine.py", "w") as problem, open("prices.py", "w") as prices:  # noqa: PTH123
        problem.write(WELLS.replace(old, new))
        prices.write(f"PRICE = {price}\n")


def reward_is(expression):
    return REWARD, f"), {expression}\n"


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory, _always_crude):
    """The current folder, in which `first` is a finished run on the unchanged problem."""
    folder = tmp_path_factory.mktemp("own")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(sys, "path", list(sys.path))
        write_problem()
        train_goalzero.main([*TRAIN, "--workdir=first"])
        yield folder


@pytest.mark.parametrize(
    ("edit", "price", "more"),
    [
        (reward_is("state.pumped * 0.01"), 1.0, []),
        ((), 2.0, ["--config.train.epochs=2"]),
        (reward_is("jnp.where(state.pumped > 99, 0, state.pumped)"), 1.0, []),
    ],
    ids=["its file", "an imported file", "a case that no probe reaches"],
)
def test_a_run_does_not_continue_on_changed_rules(folder, capsys, edit, price, more):
    before = contents(folder / "first")
    write_problem(*edit, price=price)
    line = refusal(train_goalzero.main, capsys, *TRAIN, *more, "--workdir=first")
    assert "mine.py:Wells has changed since first began" in line
    assert "another --workdir" in line
    assert "--init_from=first" in line
    assert contents(folder / "first") == before


def test_a_comment_and_another_machines_rounding_change_no_rule(capsys):
    write_problem("    def reset", "    # A comment.\n    def reset")
    train_goalzero.main([*TRAIN, "--workdir=first"])
    write_problem(price=1.000001)
    train_goalzero.main([*TRAIN, "--workdir=first"])
    output = capsys.readouterr()
    assert output.out.count("test return") == 2
    assert "warning" not in output.err


def test_a_run_of_an_earlier_release_is_held_to_its_files_checksum(folder, capsys):
    header_file = shutil.copytree(folder / "first", folder / "old") / "config.json"
    header = json.loads(header_file.read_text())
    del header["code"]["problem"]["probes"], header["code"]["problem"]["program"]
    header_file.write_text(json.dumps(header))
    write_problem()
    train_goalzero.main([*TRAIN, "--workdir=old"])
    write_problem(*reward_is("state.pumped * 0.01"))
    assert "has changed" in refusal(train_goalzero.main, capsys, *TRAIN, "--workdir=old")


def test_changed_rules_can_start_from_old_weights_and_are_never_compared_in_silence(folder, capsys):
    write_problem(price=2.0)
    train_goalzero.main([*TRAIN, "--init_from=first", "--workdir=second"])
    scores = [summary(folder / run)["score"]["mean"] for run in ("first", "second")]
    assert scores[1] > 1.5 * scores[0]
    capsys.readouterr()
    compare.main(["first", "second", "--figure=", "--json"])
    output = capsys.readouterr()
    assert [run["settings"]["rules"] for run in json.loads(output.out).values()] == [
        "version 1",
        "version 2",
    ]
    assert "rules differ" in output.err
    evaluate.main([PROBLEM, "--policies=first,second", "--episodes=2"])
    warnings = [line for line in capsys.readouterr().err.splitlines() if "warning" in line]
    assert warnings == ["warning: mine.py:Wells has changed since first began"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            reward_is("jnp.where(state.day == 2, jnp.nan, state.pumped)"),
            "Wells: apply_night() gave a reward that is NaN or infinite, on day 3",
        ),
        (("day=0", "day=1"), "Wells: reset() must give day=0"),
        (("jnp.ones(instance.size", "jnp.zeros(instance.size"), "allowed no node on any day"),
    ],
    ids=["nan", "day", "no node"],
)
def test_a_faulty_problem_is_neither_trained_nor_scored(folder, capsys, edit, message):
    write_problem(*edit)
    assert message in refusal(train_goalzero.main, capsys, *TRAIN, "--workdir=none")
    assert not (folder / "none").exists()
    assert message in refusal(evaluate.main, capsys, PROBLEM, "--policies=greedy", "--json")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (reward_is("state.pumped / state.pumped"), "NaN or infinite, on day 1"),
        (("[instance, state.water]", "[instance, 1 / (3 - state.day + 0 * instance)]"), "day 4"),
        (("jnp.zeros(0, int)", "jnp.zeros(0, float)"), "senders of observe"),
        (("budget_left=self.budget", "budget_left=99"), "budget_left=self.budget"),
        (("horizon: int = 4", "horizon: int = 0"), "horizon must be at least 1"),
    ],
    ids=["a day without picks", "observation", "edges", "budget", "horizon"],
)
def test_other_faults_are_named(edit, message):
    write_problem(*edit)
    with pytest.raises(InputError, match=message):
        check_problem(load_class("mine.py:Wells", Env)())


def test_a_nan_that_no_probe_reaches_is_not_scored(folder, capsys):
    """Only a well that is nearly full gives it, and no probe has one."""
    write_problem(*reward_is("jnp.where(instance.max() > 0.9995, jnp.nan, state.pumped)"))
    check_problem(load_class("mine.py:Wells", Env)())
    line = refusal(evaluate.main, capsys, PROBLEM, "--policies=random", "--episodes=4000")
    assert "apply_night() gave a reward that is NaN or infinite, on day 1" in line
