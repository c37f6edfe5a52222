import json
import multiprocessing
import resource
import shutil
import signal
import tempfile
from pathlib import Path

import filelock
import numpy as np
import pytest

from envs.support.stored_run import StoredRun
from envs.support.validation import InputError
from experiments.runner.checkpoints import Checkpoints
from tests.experiments import toy
from tests.experiments.helpers import (
    assert_same_run,
    contents,
    finish,
    launch,
    metrics,
    on_two_hosts,
    refusal,
    summary,
)

TOY, SEEDS = "tests.experiments.toy", "--seeds=5,6,7"
LOGGING = "experiments.runner.workdir._as_lines"


def signalled(trap, *arguments):
    """The status and errors of a toy run that gets a signal. Forking saves importing JAX again."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([TOY])
    with tempfile.NamedTemporaryFile("r") as errors:
        process = context.Process(target=toy.main_with_signal, args=(arguments, errors.name, trap))
        process.start()
        process.join()
        return process.exitcode, errors.read()


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("unbroken")
    toy.main([SEEDS, "--devices=1", f"--workdir={workdir}"])
    return workdir


@pytest.fixture
def unfinished(unbroken, tmp_path):
    """It has the checkpoints of epochs 10 and 12."""
    workdir = shutil.copytree(unbroken, tmp_path / "run")
    (workdir / "summary.json").unlink()
    return workdir


def test_the_weights_of_the_best_validation_are_tested(unbroken):
    records, result = metrics(unbroken), summary(unbroken)
    assert [(r["epoch"], r["seed"]) for r in records] == [
        (e, s) for e in range(13) for s in (5, 6, 7)
    ]
    for index, seed in enumerate(result["seeds"]):
        own = [r for r in records if r["seed"] == seed and "validation/score" in r]
        best = max(own, key=lambda record: record["validation/score"])
        assert result["score"]["per_seed"][index] == best["validation/score"]
        assert result["weights_epoch"][index] == best["epoch"]
    assert len(set(result["weights_epoch"])) > 1


@pytest.mark.parametrize("layout", [["--devices=2"], ["--devices=2", "--seed_axis=vmap"]])
def test_seeds_that_do_not_divide_evenly_give_the_same_on_several_devices(
    unbroken, tmp_path, layout
):
    toy.main([SEEDS, *layout, f"--workdir={tmp_path}"])
    assert_same_run(tmp_path, unbroken, 1e-5)


def test_two_hosts_stop_together_resume_and_give_the_same(unbroken, tmp_path):
    arguments = (TOY, SEEDS, f"--workdir={tmp_path}")
    trapped = {"KILL_IN": "experiments.runner.hosts.exchange:25:SIGTERM"}
    for status, errors in on_two_hosts(*arguments, second=trapped):
        assert status == 1
        assert "stopped and saved at epoch" in errors
    assert [status for status, _ in on_two_hosts(*arguments)] == [0, 0]
    assert_same_run(tmp_path, unbroken, 1e-5)


@pytest.mark.slow
def test_a_host_may_have_no_seed_and_hears_of_the_leaders_refusal(unbroken, tmp_path):
    assert [s for s, _ in on_two_hosts(TOY, "--seeds=6", f"--workdir={tmp_path}")] == [0, 0]
    assert summary(tmp_path)["score"]["per_seed"] == summary(unbroken)["score"]["per_seed"][1:2]
    for status, errors in on_two_hosts(TOY, "--seeds=1", f"--workdir={tmp_path}"):
        assert status == 2
        assert "holds another run" in errors
    uneven = {"JAX_NUM_CPU_DEVICES": "1"}
    results = on_two_hosts(TOY, SEEDS, f"--workdir={tmp_path}", second=uneven)
    assert [status for status, _ in results] == [0, 0], results
    assert_same_run(tmp_path, unbroken, 1e-5)


def test_kills_at_every_stage_of_a_save_change_nothing(unbroken, tmp_path):
    arguments = (TOY, SEEDS, f"--workdir={tmp_path}")
    for trap in (
        "os.rename:1",  # the first checkpoint is written, and not yet named
        "os.rename:3",  # likewise a later one
        f"{LOGGING}:3",  # between checkpoints
        "shutil.rmtree:1",  # the checkpoint is named, and the weights are still the old ones
        "os.fsync:6",  # the weights are written, and not yet named
    ):
        assert signalled(f"{trap}:SIGKILL", *arguments[1:])[0] == -signal.SIGKILL
        with (tmp_path / "metrics.jsonl").open("a") as file:
            file.write('{"seed": 5, "epo')
    toy.main(list(arguments[1:]))
    assert_same_run(tmp_path, unbroken)
    assert {path.name for path in tmp_path.iterdir()} == {path.name for path in unbroken.iterdir()}
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == ["10", "12"]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_saves_and_says_how_to_resume(unbroken, tmp_path, name):
    status, errors = signalled(f"{LOGGING}:4:{name}", SEEDS, f"--workdir={tmp_path}")
    assert status == 1
    assert errors.endswith("error: stopped and saved at epoch 3; the same command resumes\n")
    toy.main([SEEDS, f"--workdir={tmp_path}"])
    assert_same_run(tmp_path, unbroken)


@pytest.mark.parametrize("damage", ["cut", "flipped", "missing"])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(unbroken, unfinished, capsys, damage):
    path, content = max(
        contents(unfinished / "checkpoints" / "12").items(), key=lambda f: len(f[1])
    )
    middle = len(content) // 2
    path.unlink()
    if damage != "missing":
        rest = bytes([content[middle] ^ 1]) + content[middle + 1 :] if damage == "flipped" else b""
        path.write_bytes(content[:middle] + rest)
    toy.main([SEEDS, f"--workdir={unfinished}"])
    assert "warning: the checkpoint of epoch 12 is damaged" in capsys.readouterr().err
    assert_same_run(unfinished, unbroken)


def test_a_full_disk_is_one_line_and_spoils_nothing(unbroken, unfinished):
    shutil.rmtree(unfinished / "checkpoints" / "12")
    before = contents(unfinished / "checkpoints" / "10")
    process = launch(TOY, SEEDS, f"--workdir={unfinished}")
    # Room for the metrics and the weights, and not for a checkpoint.
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (30_000, 30_000))
    status, errors = finish(process)
    assert status == 1
    assert "Traceback" not in errors
    assert errors.splitlines()[-1].startswith("error: cannot save a checkpoint")
    assert contents(unfinished / "checkpoints" / "10") == before
    toy.main([SEEDS, f"--workdir={unfinished}"])
    assert_same_run(unfinished, unbroken)


def test_a_nan_names_its_seed_and_keeps_the_last_good_checkpoint(tmp_path, capsys):
    line = refusal(toy.main, capsys, SEEDS, "--config.nan_seed=6", f"--workdir={tmp_path}")
    assert "seed 6 diverged: loss is nan in epoch 5; the checkpoint of epoch 4 is kept" in line
    assert (tmp_path / "checkpoints" / "4").is_dir()
    assert metrics(tmp_path)[-1]["epoch"] == 4


def test_a_workdir_in_use_or_of_another_run_is_left_alone(unfinished, capsys):
    workdir, before = f"--workdir={unfinished}", contents(unfinished)
    with filelock.FileLock(unfinished / ".lock"):
        assert "another process is training" in refusal(toy.main, capsys, SEEDS, workdir)
    other = refusal(toy.main, capsys, SEEDS, workdir, "--config.train.epochs=8")
    assert "its config.train.epochs is 12, not 8" in other
    assert "its config.nan_seed is -1" in refusal(
        toy.main, capsys, SEEDS, workdir, "--config.nan_seed=1"
    )
    assert "its seeds is [5, 6, 7]" in refusal(toy.main, capsys, workdir)
    assert contents(unfinished) | {unfinished / ".lock": b""} == before | {
        unfinished / ".lock": b""
    }


def test_more_epochs_and_more_seeds_give_the_run_that_had_them_all_along(unbroken, tmp_path):
    workdir = f"--workdir={tmp_path}"
    toy.main(["--seeds=6", "--config.train.epochs=4", workdir])
    toy.main(["--seeds=6", "--config.train.epochs=8", workdir])
    toy.main([SEEDS, workdir])
    assert_same_run(tmp_path, unbroken, 1e-5)
    changes = json.loads((tmp_path / "config.json").read_text())["continued"]
    assert [(c["from_epoch"], c["before"]["epochs"]) for c in changes] == [(4, 4), (8, 8)]
    assert {path.name for path in tmp_path.iterdir()} == {path.name for path in unbroken.iterdir()}


def test_kills_while_seeds_are_added_lose_nothing(unbroken, tmp_path):
    workdir = f"--workdir={tmp_path}"
    toy.main(["--seeds=5,7", workdir])
    before = summary(tmp_path), metrics(tmp_path)
    assert signalled(f"{LOGGING}:6:SIGKILL", SEEDS, workdir)[0] < 0
    assert (summary(tmp_path), metrics(tmp_path)) == before

    def half_way(path, target):
        if path.parent.name == "merged" and path.name == "weights.msgpack":
            raise KeyboardInterrupt
        return replace(path, target)

    replace = Path.replace
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(Path, "replace", half_way)
        toy.main([SEEDS, workdir])
    toy.main([SEEDS, workdir])
    assert_same_run(tmp_path, unbroken, 1e-5)


def test_a_finished_run_without_checkpoints_is_not_started_again(unbroken, tmp_path, capsys):
    workdir = shutil.copytree(unbroken, tmp_path / "run")
    shutil.rmtree(workdir / "checkpoints")
    line = refusal(toy.main, capsys, SEEDS, "--config.train.epochs=20", f"--workdir={workdir}")
    assert "no checkpoint to go on from" in line
    assert_same_run(workdir, unbroken)


def test_a_checkpoint_that_is_cut_short_costs_one_warning(unfinished):
    for path, content in contents(unfinished / "checkpoints" / "12").items():
        if path.parent.name == "d" and len(content) > 5000:
            path.write_bytes(content[: len(content) // 2])
    status, errors = finish(launch(TOY, SEEDS, f"--workdir={unfinished}"))
    assert (status, errors.count("warning"), errors.count("Traceback")) == (0, 1, 0)


def test_changed_weights_are_refused_and_the_same_command_mends_them(unbroken, tmp_path, capsys):
    run = StoredRun(shutil.copytree(unbroken, tmp_path / "run"))
    whole = run.weights_file.read_bytes()
    for damaged in (whole[:5000] + b"1234" + whole[5004:], whole[:5000]):
        run.weights_file.write_bytes(damaged)
        with pytest.raises(InputError, match="is damaged"):
            run.read_states()
        toy.main([SEEDS, f"--workdir={run.path}"])
        assert "is damaged, and is rewritten" in capsys.readouterr().err
        assert run.weights_file.read_bytes() == whole


def test_lost_metrics_are_mentioned(unfinished, capsys):
    lines = (unfinished / "metrics.jsonl").read_text().splitlines(keepends=True)
    (unfinished / "metrics.jsonl").write_text("".join(lines[:-6]))
    toy.main([SEEDS, f"--workdir={unfinished}"])
    assert "has lost 6 lines" in capsys.readouterr().err


def test_the_compilation_cache_recovers_from_an_entry_without_its_time(tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "jit_lost-cache").write_bytes(b"0")
    arguments = ("--config.train.epochs=1", f"--workdir={tmp_path / 'run'}")
    limited = {"JAX_COMPILATION_CACHE_MAX_SIZE": str(2**30)}  # Only then does JAX read the times.
    process = launch(TOY, *arguments, JAX_COMPILATION_CACHE_DIR=str(tmp_path / "cache"), **limited)
    assert finish(process)[0] == 0
    assert len(list(tmp_path.glob("cache/*-cache"))) > 1


def test_a_later_format_asks_for_an_upgrade(unfinished, capsys):
    header = json.loads((unfinished / "config.json").read_text())
    (unfinished / "config.json").write_text(json.dumps(header | {"format": 99}))
    assert "upgrade goalzero-arl" in refusal(toy.main, capsys, SEEDS, f"--workdir={unfinished}")


def test_wandb_gets_one_run_a_seed_and_one_for_a_trial_of_a_sweep(tmp_path):
    for name, sweep, runs in [("plain", {}, 3), ("sweep", {"WANDB_SWEEP_ID": "abc"}, 1)]:
        arguments = (SEEDS, "--wandb=offline", f"--workdir={tmp_path / name}")
        status, errors = finish(launch(TOY, *arguments, **sweep))
        assert status == 0, errors
        logs = list((tmp_path / name).glob("wandb/offline-run-*/*.wandb"))
        assert len(logs) == runs
        for log in logs:
            assert all(key in log.read_bytes() for key in (b"validation/kept", b"test/score"))


def test_a_checkpoint_may_hold_an_empty_array(tmp_path):
    Checkpoints(tmp_path).save(3, {"none": np.zeros((2, 0), int), "some": np.arange(2)})
    like = {"none": np.empty((2, 0), int), "some": np.empty(2, int)}
    epoch, tree = Checkpoints(tmp_path).restore(like, migrate=None)
    assert (epoch, tree["none"].shape, tree["some"].tolist()) == (3, (2, 0), [0, 1])
