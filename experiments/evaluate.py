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

from absl import flags

from envs import Env, InputError, Split
from envs.problems import PROBLEMS, make_problem, problem_name
from envs.support.progress import note
from experiments.analysis.comparison import as_table, compare
from experiments.cli.command import as_main
from experiments.cli.overrides import Overrides, apply_overrides
from experiments.goalzero_runs.players import make_player
from experiments.goalzero_runs.scoring import describe
from goalzero import make_planners
from goalzero.policies.table import first_run
from goalzero.policies.trained import trained_setting

FLAGS = flags.FlagValues()
flags.DEFINE_list("policies", None, "comma-separated; by default, the problem's planners", FLAGS)
flags.DEFINE_enum("problem", None, list(PROBLEMS), "the problem", FLAGS)
flags.DEFINE_integer("horizon", None, "days, T", flag_values=FLAGS)
flags.DEFINE_integer("budget", None, "picks, K", flag_values=FLAGS)
flags.DEFINE_integer("num_nodes", None, "the size of generated instances, N", flag_values=FLAGS)
flags.DEFINE_string("generator", None, "AIM: erdos-renyi, power-law, community or mixed", FLAGS)
flags.DEFINE_string("instance", None, "a graph's or a map's file, instead of generated ones", FLAGS)
flags.DEFINE_bool("undirected", None, "AIM: each edge of that file goes both ways", FLAGS)
flags.DEFINE_integer("episodes", 500, "the number of worlds", lower_bound=1, flag_values=FLAGS)
flags.DEFINE_enum("split", "test", ["test", "validation"], "test, or validation for tuning", FLAGS)
flags.DEFINE_bool("json", False, "print JSON instead of a table", FLAGS)

_SETTING_FLAGS = ("horizon", "budget", "num_nodes", "generator", "instance", "undirected")


def _evaluate(overrides: Overrides) -> None:
    names = FLAGS.policies or []
    if "" in names or len(set(names)) < len(names):
        raise InputError(f"--policies={','.join(names)}: a name is empty or repeated")
    env = _setting(names, overrides)
    instances = env.instances()
    players = {name: make_player(name, env, instances) for name in names or make_planners(env)}
    split = Split[FLAGS.split.upper()]
    title = f"{describe(env, instances)}; {FLAGS.episodes} {FLAGS.split} episodes"
    note(title) if FLAGS.json else print(title)
    results = compare({name: play(split, FLAGS.episodes) for name, play in players.items()})
    print(json.dumps(results, indent=2) if FLAGS.json else as_table(results))


def _setting(names: list[str], overrides: Overrides) -> Env:
    run = None if FLAGS.problem else first_run(names)
    base = trained_setting(run) if run else PROBLEMS[FLAGS.problem or "aim"]
    values = dataclasses.asdict(base)
    given = {name: FLAGS[name].value for name in _SETTING_FLAGS if FLAGS[name].present}
    if foreign := given.keys() - values.keys():
        raise InputError(f"--{min(foreign)} does not apply to {problem_name(base)}")
    if given.get("instance") == "":
        raise InputError("--instance is empty; give the path of a file")
    if generated := given.keys() & {"num_nodes", "generator"}:
        if "instance" in given:
            raise InputError(f"--{min(generated)} is for generated graphs, not for --instance")
        values.pop("instance", None)
    values |= given
    apply_overrides({"env": values}, overrides)
    own = [*given, *(key.removeprefix("env.") for key in overrides)]
    same_file = values.get("instance") == getattr(base, "instance", None)
    return make_problem(type(base), values, values if same_file else own, "env")


main = as_main(_evaluate, FLAGS, __doc__)

if __name__ == "__main__":
    main()
