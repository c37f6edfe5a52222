"""From `--problem`, `--config` and the overrides to a run's settings."""

import dataclasses
import importlib.util

from envs import Env, InputError
from envs.problems import PROBLEMS, find_problem, make_problem, named_problem, problem_name
from envs.support.stored_run import StoredRun
from envs.support.validation import Json, flatten, unknown
from experiments.cli.config_files import call_config_file, own_file, split_spec
from experiments.cli.overrides import Overrides, apply_overrides
from experiments.goalzero_runs.config import RunConfig, make_run_config, stored_config
from goalzero.agents import AGENTS, AgentConfig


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
        if not isinstance(problem, type(PROBLEMS[name])):
            raise InputError(
                f"the config {name} is not for {type(problem).__name__}; "
                "name a preset alone, as in --config=tuned"
            )
    if not name.endswith(".py") and not (name and importlib.util.find_spec(own_file(name))):
        name = "any-problem"
    values = call_config_file(name, preset, overrides | ({"problem": problem} if problem else {}))
    own = values.get("env", {})
    if problem is None:
        problem = named_problem(own.get("problem", "aim"))
    elif own.get("problem", problem_name(problem)) != problem_name(problem):
        raise InputError(f"{name} is for {own['problem']}; let its get_config take `problem`")
    values["env"] = dataclasses.asdict(problem) | own
    values.setdefault("agent", "goalzero")
    return _with_overrides(values, type(problem), overrides)


def read_stored_config(run: StoredRun, problem_spec: str | None, overrides: Overrides) -> RunConfig:
    """A run's own settings, for a command that names no config."""
    stored = stored_config(run, type(find_problem(problem_spec)) if problem_spec else None)
    return _with_overrides(dataclasses.asdict(stored), type(stored.env), overrides)


def _with_overrides(values: Json, problem: type[Env], overrides: Overrides) -> RunConfig:
    """Refuses an override that the agent would not read."""
    agent, before = values["agent"], dict(flatten(values))
    overrides = dict(overrides)
    # A config file may answer even-learned with even-patient, and `+F` with subgoal-dqn.
    if overrides.pop("agent", agent) != agent and agent not in ("even-patient", "subgoal-dqn"):
        raise InputError(f"this config is for {agent}; a get_config needs the parameter `agent`")
    for key in overrides:
        if key not in before and (readers := _agents_with(key)) and agent not in readers:
            raise InputError(
                f"the agent {agent} does not read config.{key}; it is for {readers[0]}"
            )
    apply_overrides(values, overrides)
    given = [key.removeprefix("env.") for key in overrides]
    config = make_run_config(
        values | {"env": make_problem(problem, values["env"], given, "config.env")}
    )
    after = dict(flatten(dataclasses.asdict(config)))
    for unread, reason in config.unread().items():
        for key in overrides:
            if f"{key}.".startswith(f"{unread}.") and after[key] != before[key]:
                raise InputError(f"the agent {agent} does not read config.{key} here: {reason}")
    return config


def _agents_with(key: str) -> list[str]:
    defaults = {agent: dataclasses.asdict(AgentConfig(agent=agent)) for agent in AGENTS}
    return [agent for agent, values in defaults.items() if key in dict(flatten(values))]


def _nearest(problem: Env) -> str:
    """A subclass of one of our problems starts from that problem's presets."""
    return next((name for name, env in PROBLEMS.items() if isinstance(problem, type(env))), "")
