"""From `--problem`, `--config` and the overrides to a run's settings."""

import dataclasses
import importlib.util

from envs import Env, InputError
from envs.problems import PROBLEMS, find_problem, make_problem, named_problem, problem_name
from envs.support.stored_run import StoredRun
from envs.support.validation import unknown, validate
from experiments.cli.config_files import call_config_file, own_file, split_spec
from experiments.cli.overrides import Overrides, apply_overrides
from experiments.goalzero_runs.config import RunConfig, stored_config


def read_run_config(problem_spec: str | None, spec: str | None, overrides: Overrides) -> RunConfig:
    """`spec` is PROBLEM:PRESET or FILE.py:PRESET. Beside `--problem`, a preset alone will do."""
    if not (spec or problem_spec):
        raise InputError("--config is required, as in --config=aim:smoke")
    problem = find_problem(problem_spec) if problem_spec else None
    name, preset = split_spec(spec or "")
    if problem and not preset and name not in PROBLEMS and not name.endswith(".py"):
        name, preset = problem_spec if problem_spec in PROBLEMS else _nearest(problem), name
    elif not name.endswith(".py"):
        if name not in PROBLEMS:
            raise InputError(
                f"{unknown('config', name, PROBLEMS)} (write PROBLEM:PRESET, or add --problem)"
            )
        problem = problem or PROBLEMS[name]
        _check_fit(problem, PROBLEMS[name], name)
    if not name.endswith(".py") and not (name and importlib.util.find_spec(own_file(name))):
        name = "any-problem"
    values = call_config_file(name, preset, overrides | ({"problem": problem} if problem else {}))
    own = values.get("env", {})
    if problem is None:
        problem = named_problem(own.get("problem", "aim"))
    elif own.get("problem", problem_name(problem)) != problem_name(problem):
        raise InputError(f"{name} is for {own['problem']}; let its get_config take `problem`")
    values["env"] = dataclasses.asdict(problem) | own
    apply_overrides(values, overrides)
    given = [key.removeprefix("env.") for key in overrides]
    values["env"] = make_problem(type(problem), values["env"], given, "config.env")
    return validate(RunConfig, values)


def as_first_released(run: StoredRun, spec: str | None, overrides: Overrides) -> RunConfig | None:
    """What this command meant in the first release, if that is the run which is stored.

    Presets have changed since, and the same command must still resume such a run.
    """
    name, preset = split_spec(spec or "")
    if name not in PROBLEMS or not run.config_file.exists() or run.recorded_code("problem"):
        return None
    first = read_run_config(None, f"{name}:{preset or 'tuned'}+v1", overrides)
    stored = stored_config(run, None)
    longer = dataclasses.replace(stored.train, epochs=first.train.epochs)
    return first if dataclasses.replace(stored, train=longer) == first else None


def _nearest(problem: Env) -> str:
    """A subclass of one of our problems starts from that problem's presets."""
    return next((name for name, env in PROBLEMS.items() if isinstance(problem, type(env))), "")


def _check_fit(problem: Env, configured: Env, name: str) -> None:
    if not isinstance(problem, type(configured)):
        raise InputError(
            f"the config {name} is not for {type(problem).__name__}; "
            "name a preset alone, as in --config=tuned"
        )
