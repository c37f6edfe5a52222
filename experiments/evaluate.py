"""Compares policies on the same worlds.

  goalzero-evaluate --problem=aim --horizon=10 --budget=70 --policies=average-score,runs/aim
  goalzero-evaluate --instance=edges.txt --budget=60 --policies=mean-field,runs/aim --json
  goalzero-evaluate --problem=mine.py:MyProblem --policies=greedy,runs/mine --figure=search.png

A policy is a planner's name, auto, goalzero (the shipped agent), a workdir, even-learned:WORKDIR
(that run's low level alone), your own PLAN.csv of day,node, or your own FILE.py:FUNCTION.
Differences are paired, against the first. The setting is that of the first workdir, unless
--problem names one of ours. Any constant can be set with --config.env.KEY=VALUE.
"""

import dataclasses
import json
import sys

from absl import flags

from envs import Env, InputError, Instances, Split
from envs.problems import check_users_problem, find_problem, make_problem, problem_name
from envs.readers.options import FileSettings
from envs.support.progress import note
from envs.support.user_code import is_same_code, load_class, origin_of
from experiments.analysis.comparison import as_table, compare
from experiments.cli.command import as_main, define_list, figure_path, split_list
from experiments.cli.execution_flags import define_execution_flags, warn_if_idle
from experiments.cli.overrides import Overrides, apply_overrides
from experiments.cli.reading import define_reading_flags
from experiments.goalzero_runs.players import make_player
from experiments.goalzero_runs.scoring import describe, upper_bounds
from experiments.runner.backend import tune_cpu_compiler
from goalzero import Agent, make_planners
from goalzero.agents import SEARCHING_AGENTS
from goalzero.campaign.policy_table import Kind, kind_of, runs_among
from goalzero.policies.table import find_trained
from goalzero.policies.trained import Variants, trained_setting

FLAGS = flags.FlagValues()
define_list("policies", None, "comma-separated; by default, the problem's planners", FLAGS)
flags.DEFINE_string("problem", None, "a problem's name, FILE.py:CLASS or module:Class", FLAGS)
define_list("variant", None, "each FILE.py:CLASS that a workdir was trained with", FLAGS)
flags.DEFINE_integer("horizon", None, "days, T", flag_values=FLAGS)
flags.DEFINE_integer("budget", None, "picks, K", flag_values=FLAGS)
flags.DEFINE_integer("num_nodes", None, "the size of generated instances, N", flag_values=FLAGS)
flags.DEFINE_string("generator", None, "AIM: erdos-renyi, power-law, community or mixed", FLAGS)
flags.DEFINE_string("instance", None, "a graph's or a map's file, instead of generated ones", FLAGS)
_READING = define_reading_flags(FLAGS)
flags.DEFINE_integer("episodes", 500, "the number of worlds", lower_bound=1, flag_values=FLAGS)
flags.DEFINE_enum("split", "test", ["test", "validation"], "test, or validation for tuning", FLAGS)
flags.DEFINE_bool("json", False, "print JSON instead of a table", FLAGS)
flags.DEFINE_string("figure", None, "a PNG file in which to draw the first agent's search", FLAGS)
flags.DEFINE_integer("figure_day", 1, "the day whose decision is drawn", 1, None, FLAGS)
define_execution_flags(FLAGS)

_SETTING_FLAGS = ("horizon", "budget", "num_nodes", "generator", "instance", *_READING)


def _evaluate(overrides: Overrides) -> None:
    tune_cpu_compiler()
    names = split_list(FLAGS.policies)
    if "" in names or len(set(names)) < len(names):
        raise InputError(f"--policies={','.join(names)}: a name is empty or repeated")
    env = _setting(names, overrides)
    warn_if_idle(FLAGS)
    instances = env.instances()
    _check_problem(names, env, instances)
    names, variants = names or list(make_planners(env)), _variants(names)
    players = {name: make_player(name, env, instances, variants) for name in names}
    split = Split[FLAGS.split.upper()]
    if FLAGS.figure:
        _draw(names, env, instances, variants, split)
    elif FLAGS["figure_day"].present:
        raise InputError("--figure_day needs --figure=FILE.png")
    title = f"{describe(env, instances)}; {FLAGS.episodes} {FLAGS.split} episodes"
    print(title, file=sys.stderr if FLAGS.json else sys.stdout)
    returns = {name: play(split, FLAGS.episodes) for name, play in players.items()}
    bounds = upper_bounds(env, instances, split, FLAGS.episodes)
    results = compare(returns | {name: values[None] for name, values in bounds.items()})
    print(json.dumps(results, indent=2) if FLAGS.json else as_table(results))


def _check_problem(names: list[str], env: Env, instances: Instances) -> None:
    """Checks a user's problem, and warns of each run that was trained on other rules."""
    origin = check_users_problem(env, instances)
    for run in runs_among(names):
        if run.recorded_code("problem"):
            # A run's record of the rules holds only for the settings that it was trained in.
            trained = trained_setting(run, type(env))
            now = origin if trained == env else check_users_problem(trained, trained.instances())
            run.warn_if_changed("problem", now)


def _variants(names: list[str]) -> Variants:
    specs = split_list(FLAGS.variant)
    variants = [load_class(spec, Agent) for spec in specs]
    recorded = [run.recorded_code("variant") for run in runs_among(names)]
    for spec, variant in zip(specs, variants, strict=True):
        if not any(is_same_code(origin, origin_of(variant)) for origin in recorded):
            raise InputError(f"no workdir among the policies was trained with the variant {spec}")
    return variants


def _draw(
    names: list[str], env: Env, instances: Instances, variants: Variants, split: Split
) -> None:
    from experiments.analysis.search_figure import draw_search  # matplotlib is slow to import

    path = figure_path(FLAGS.figure)
    if FLAGS.figure_day > env.horizon:
        raise InputError(f"--figure_day={FLAGS.figure_day}: there are only {env.horizon} days")
    for name in names:
        if kind_of(name, env) in (Kind.SHIPPED, Kind.WORKDIR):
            trained = find_trained(name, env, variants)
            if trained.config.agent in SEARCHING_AGENTS and not trained.even_budgets:
                title = f"{name} in the first {FLAGS.split} world of {describe(env, instances)}"
                draw_search(path, title, env, instances, trained, split, FLAGS.figure_day - 1)
                note(f"The search of {name}: {path}")
                return
    raise InputError(
        "--figure draws a search, so --policies must hold a trained agent that searches"
    )


def _setting(names: list[str], overrides: Overrides) -> Env:
    base, runs = find_problem(FLAGS.problem or "aim"), runs_among(names)
    if runs and not FLAGS.problem:
        base = trained_setting(runs[0])
    elif runs and runs[0].recorded_code("problem"):  # Here --problem only supplies the code.
        base = trained_setting(runs[0], type(base))
    values = dataclasses.asdict(base)
    given = {name: FLAGS[name].value for name in _SETTING_FLAGS if FLAGS[name].present}
    if foreign := given.keys() - values.keys():
        raise InputError(f"--{min(foreign)} does not apply to {problem_name(base)}")
    if given.get("instance") == "":
        raise InputError("--instance is empty; give the path of a file")
    if generated := given.keys() & {"num_nodes", "generator"}:
        if "instance" in given:
            raise InputError(f"--{min(generated)} is for generated graphs, not for --instance")
        values |= {"instance": ""} if "instance" in values else {}
    if isinstance(base, FileSettings) and given.get("instance") not in (None, values["instance"]):
        values |= dataclasses.asdict(FileSettings())  # Those described the run's own file.
    values |= given
    if not values.get("instance") and (idle := given.keys() & {*_READING} - {"undirected"}):
        raise InputError(f"--{min(idle)} says how to read a file, so it needs --instance")
    apply_overrides({"env": values}, overrides)
    own = [*given, *(key.removeprefix("env.") for key in overrides)]
    same_file = values.get("instance") == getattr(base, "instance", None)
    return make_problem(type(base), values, values if same_file else own, "env")


main = as_main(_evaluate, FLAGS, __doc__)

if __name__ == "__main__":
    main()
