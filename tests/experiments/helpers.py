import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from envs.support.stored_run import StoredRun

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"


def launch(module, *arguments, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    """Its exit status and standard error."""
    try:
        errors = process.communicate(timeout=600)[1]
    finally:
        process.kill()
    return process.returncode, errors


def on_two_hosts(module, *arguments, second=None):
    """`second` holds environment variables for the process that does not lead."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    cluster = (f"--coordinator=127.0.0.1:{port}", "--num_processes=2")
    processes = [
        launch(module, *arguments, *cluster, f"--process_id={index}", **environment)
        for index, environment in enumerate([{}, second or {}])
    ]
    return [finish(process) for process in processes]


def refusal(main, capsys, *arguments):
    """The one line with which a command ends."""
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    output = capsys.readouterr()
    errors = [line for line in output.err.splitlines() if line.startswith("error: ")]
    assert stop.value.code != 0
    assert errors == output.err.splitlines()[-1:]
    return errors[0]


def summary(workdir):
    return json.loads((workdir / "summary.json").read_text())


def metrics(workdir):
    """Without the clock."""
    records = StoredRun(workdir).read_records()
    assert len(records) == len((workdir / "metrics.jsonl").read_text().splitlines())
    return [{k: v for k, v in record.items() if not k.startswith("time/")} for record in records]


def assert_same_run(workdir, reference, tolerance=0.0):
    for ours, theirs in zip(metrics(workdir), metrics(reference), strict=True):
        assert ours == pytest.approx(theirs, rel=tolerance, abs=tolerance)
    if "score" in summary(reference):
        scores = [summary(folder)["score"]["per_seed"] for folder in (workdir, reference)]
        assert scores[0] == pytest.approx(scores[1], rel=tolerance, abs=tolerance)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
