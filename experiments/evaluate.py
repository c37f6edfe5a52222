"""Compares policies on the same worlds.

  goalzero-evaluate --problem=aim --horizon=10 --budget=70 --policies=average-score,runs/aim
  goalzero-evaluate --instance=edges.txt --budget=60 --policies=mean-field,runs/aim --json

A policy is a planner's name, auto, goalzero (the shipped agent), a workdir, even-learned:WORKDIR
(that run's low level alone), your own PLAN.csv of day,node, or your own FILE.py:FUNCTION.
Differences are paired, against the first. Without --problem, the setting is that of the first
workdir. Any other constant can be set with --config.env.KEY=VALUE.
"""

import dataclasses
import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from absl import flags
from ml_collections import ConfigDict

from envs import InputError, Instances, Split
from envs.problems import PROBLEMS, ProblemConfig
from experiments.analysis.comparison import as_table, compare
from experiments.cli.command import note, run_command
from experiments.cli.config_files import validate
from experiments.cli.overrides import Overrides, apply_overrides
from experiments.goalzero_runs.config import follow_map
from experiments.goalzero_runs.host_policies import (
    host_returns,
    searching_planner,
    users_function,
    users_plan,
)
from experiments.goalzero_runs.policies import find_contestant, trained_setting
from experiments.goalzero_runs.scoring import Scorer, describe
from goalzero import make_planners
from goalzero.campaign.choice import SEARCHING

FLAGS = flags.FlagValues()
flags.DEFINE_list("policies", None, "comma-separated; the compiled planners if left out", FLAGS)
flags.DEFINE_enum("problem", None, list(PROBLEMS), "the problem", FLAGS)
flags.DEFINE_integer("horizon", None, "days, T", flag_values=FLAGS)
flags.DEFINE_integer("budget", None, "picks, K", flag_values=FLAGS)
flags.DEFINE_integer("num_nodes", None, "the size of generated instances, N", flag_values=FLAGS)
flags.DEFINE_string("generator", None, "AIM: erdos-renyi, power-law, community or mixed", FLAGS)
flags.DEFINE_string("instance", None, "a graph's or a map's file, instead of generated ones", FLAGS)
flags.DEFINE_bool("undirected", None, "AIM: each edge of that file goes both ways", FLAGS)
flags.DEFINE_integer("episodes", 500, "the number of worlds", lower_bound=1, flag_values=FLAGS)
flags.DEFINE_enum("split", "test", ["test", "validation"], "tune on validation only", FLAGS)
flags.DEFINE_bool("json", False, "print JSON instead of a table", FLAGS)

_SETTING_FLAGS = ("horizon", "budget", "num_nodes", "generator", "instance", "undirected")


def _evaluate(overrides: Overrides) -> None:
    names = FLAGS.policies or []
    if "" in names or len(set(names)) < len(names):
        raise InputError(f"--policies={','.join(names)}: a name is empty or repeated")
    env = _setting(names, overrides)
    instances = env.instances()
    players = {name: _player(name, env, instances) for name in names or make_planners(env)}
    split = Split[FLAGS.split.upper()]
    title = f"{describe(env, instances)}; {FLAGS.episodes} {FLAGS.split} episodes"
    note(title) if FLAGS.json else print(title)
    results = compare(
        {name: np.stack(play(split, FLAGS.episodes)) for name, play in players.items()}
    )
    print(json.dumps(results, indent=2) if FLAGS.json else as_table(results))


def _player(name: str, env: ProblemConfig, instances: Instances) -> Callable[..., list[np.ndarray]]:
    """(split, episodes) -> each seed's returns. A bad name is refused now, before any is played."""
    if name in SEARCHING[env.problem]:
        return lambda *worlds: [
            host_returns(name, env, instances, searching_planner(name, env, instances), *worlds)
        ]
    if name.lower().endswith((".csv", ".tsv")):
        policy = users_plan(Path(name), env, instances)
    elif ".py:" in name or name.endswith(".py"):
        policy = users_function(name if ".py:" in name else f"{name}:policy", env, instances)
    else:
        contestant = find_contestant(name, env)
        scorer = Scorer(name, env, instances, contestant.policy)
        return lambda *worlds: [scorer.returns(w, *worlds) for w in contestant.per_seed]
    return lambda *worlds: [host_returns(name, env, instances, policy, *worlds)]


def _setting(names: list[str], overrides: Overrides) -> ProblemConfig:
    base = PROBLEMS[FLAGS.problem] if FLAGS.problem else trained_setting(names) or PROBLEMS["aim"]
    values = dataclasses.asdict(base)
    given = {name: FLAGS[name].value for name in _SETTING_FLAGS if FLAGS[name].present}
    if foreign := given.keys() - values.keys():
        raise InputError(f"--{min(foreign)} does not apply to {base.problem}")
    if given.get("instance") == "":
        raise InputError("--instance is empty; give the path of a file")
    if generated := given.keys() & {"num_nodes", "generator"}:
        if "instance" in given:
            raise InputError(f"--{min(generated)} is for generated graphs, not for --instance")
        values.pop("instance", None)
    config = ConfigDict({"env": values | given})
    apply_overrides(config, overrides)
    fields = config.env.to_dict()
    if fields.get("instance") != base.instance:
        follow_map(fields, [*given, *(key.removeprefix("env.") for key in overrides)])
    return validate(type(base), fields, "env")


def main(argv: Sequence[str] | None = None) -> None:
    run_command(_evaluate, FLAGS, __doc__, argv)


if __name__ == "__main__":
    main()
