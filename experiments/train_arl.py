"""Trains an offline goal-conditioned agent.

  arl-train --config=arl:cpu --config.agent=arli --config.task=pointmaze-medium-navigate-v0 \\
      --data_dir=data --seeds=0,1 --workdir=runs/maze
  arl-train --config=arl:plan --config.task=cube-double-play-v0 --workdir=runs/cubes
  arl-train --config=arl:cpu --env=mine.py --dataset=mine.npz --workdir=runs/mine

The same command resumes a run. With more epochs or more seeds, it continues a finished one.

Presets: cpu (the default), cpu-plus, cpu-mlp, cpu-graph, paper, smoke.
Add +released, as in paper+released, for the settings of the authors' code.
Their agents: iql, hiql1vr, hiql2v, hiql2vr, arli, arle.
The presets plan and plan-smoke train the agent that searches over options.
Any field can be set with --config.KEY=VALUE; --print_config lists them.
"""

import dataclasses
from pathlib import Path

from absl import flags

from arl import Model
from envs import InputError
from envs.ogbench.download import OFFICIAL_URL
from envs.ogbench.evaluation import Evaluator
from envs.ogbench.tasks import Task
from envs.ogbench.users_env import UsersEnv
from envs.support.progress import note
from envs.support.user_code import load_class
from envs.support.validation import flatten, validate
from experiments.analysis.curves import draw_learning_curve, figure_at
from experiments.analysis.mazes import draw_rollouts, draw_values
from experiments.analysis.plans import draw_outcomes, draw_plans
from experiments.arl_runs.config import (
    NO_TASK,
    PlanRunConfig,
    RunConfig,
    config_class,
    stored_config,
    why_unread,
)
from experiments.arl_runs.data import find_dataset
from experiments.arl_runs.job import make_job
from experiments.arl_runs.loading import load_arl, load_plan
from experiments.arl_runs.maze_diagnosis import describe_diagnosis
from experiments.arl_runs.scoring import play_with_plans
from experiments.cli.command import as_main
from experiments.cli.config_files import load_config
from experiments.cli.overrides import Overrides
from experiments.cli.resuming import keeping_own_settings
from experiments.cli.training import describe_score, prepare_run, print_config, training_flags
from experiments.configs.arl import PRESETS, get_config
from experiments.runner.hosts import is_leader
from experiments.runner.loop import train
from experiments.runner.workdir import PICTURES, Workdir

FLAGS = training_flags()
flags.DEFINE_string("data_dir", None, "the folder of TASK.npz; by default ./data", FLAGS)
flags.DEFINE_string("dataset", None, "an .npz file of your own to train on", FLAGS)
flags.DEFINE_string("env", None, "FILE.py with make_env(), to score a --dataset in", FLAGS)
flags.DEFINE_bool("download", False, "fetch the official data if it is missing", FLAGS)
flags.DEFINE_string("download_url", None, "fetch it from this mirror", FLAGS)

_PICTURED_GOAL = 4  # The paper draws its values for this goal.


def _train(overrides: Overrides) -> None:
    if FLAGS.env:
        if overrides.setdefault("task", NO_TASK) != NO_TASK:
            raise InputError("--env takes the place of --config.task; give one of them")
        if not (FLAGS.dataset or FLAGS.print_config):
            raise InputError("--env needs its data; add --dataset=FILE.npz")
    values = load_config(FLAGS.config, overrides, ["arl"])
    config: RunConfig | PlanRunConfig = validate(config_class(values), values)
    if FLAGS.print_config:
        _refuse_unread_fields(config, overrides)
        print_config(config)
        return
    options, task = prepare_run(FLAGS, config), config.ogbench_task
    workdir = Workdir(options.workdir)
    if workdir.config_file.exists():  # A run that has begun is held to its stored config.
        config = keeping_own_settings(workdir, stored_config(workdir), config, overrides)
    else:
        _refuse_unread_fields(config, overrides)
    env = UsersEnv(FLAGS.env, limited=config.eval.max_steps > 0) if FLAGS.env else None
    variant = load_class(FLAGS.variant, Model) if FLAGS.variant else None
    summary = train(make_job(config, _dataset_path(task), env, variant), options)
    if not is_leader():
        return
    data = f"{summary['data']['source']} data"
    if not (environment := task or env):
        print(f"{config.agent} is trained on {data}, in {options.workdir}; no task, so no score")
        return
    title = f"{config.agent} on {task.name if task else FLAGS.env} ({data})"
    if config.eval.validation_episodes and not workdir.curve.exists():
        draw_learning_curve(workdir, title, "success on random goals, %", {})
    if isinstance(config, PlanRunConfig):
        noise = summary["data"].get("sensor_noise")
        _draw_plans(workdir, Evaluator(environment, config.eval.max_steps, noise), title)
    elif task and task.is_maze:
        _draw_maze(workdir, task, variant, title)
    if "maze" in summary:
        note(describe_diagnosis(summary["maze"]))
    if pictures := [str(path) for name in PICTURES if (path := workdir.path / name).exists()]:
        note(f"Pictures: {', '.join(pictures)}")
    print(f"{title}: success in percent {describe_score(summary)}")


def _refuse_unread_fields(config: RunConfig | PlanRunConfig, overrides: Overrides) -> None:
    """The user has set a field if a flag names it, or if no preset of ours has its value."""
    ours = set(flatten(dataclasses.asdict(RunConfig())))
    for preset in (*PRESETS, "paper+released"):
        ours.update(flatten(get_config(preset, config.task).to_dict()))
    for key, value in flatten(dataclasses.asdict(config)):
        is_set = key in overrides or (key, value) not in ours
        if is_set and (reason := why_unread(config, key, has_variant=bool(FLAGS.variant))):
            raise InputError(f"--config.{key} would have no effect, since {reason}; leave it out")


def _dataset_path(task: Task | None) -> Path:
    if FLAGS.dataset:
        return Path(FLAGS.dataset).expanduser()
    if task is None:
        raise InputError("--config.task=none needs a file; add --dataset=FILE.npz")
    data_dir = Path(FLAGS.data_dir).expanduser() if FLAGS.data_dir else None
    official = OFFICIAL_URL if FLAGS.download else None
    return find_dataset(task, data_dir, FLAGS.download_url or official)


def _draw_maze(workdir: Workdir, task: Task, variant: type[Model] | None, title: str) -> None:
    if (paths := workdir.path / "rollouts.png").exists():
        return
    policy, title = load_arl(workdir.path, variant=variant), f"{title}, first seed"
    rollouts = Evaluator(task).test(policy.pursue, 1)
    with figure_at(workdir.path / "values.png", (12, 9)) as figure:
        draw_values(figure, task, policy, rollouts[_PICTURED_GOAL - 1].goal, title)
    with figure_at(paths, (9, 6)) as figure:
        draw_rollouts(figure, task, rollouts, title)


def _draw_plans(workdir: Workdir, evaluator: Evaluator, title: str) -> None:
    if (plans := workdir.path / "plans.png").exists():
        return
    with figure_at(workdir.path / "goals.png", (9, 3.5)) as figure:
        draw_outcomes(figure, workdir.read_summary(), title)
    policy = load_plan(workdir.path)
    rollouts, attempts = play_with_plans(policy, evaluator, episodes_per_goal=1)
    with figure_at(plans, (11, 10)) as figure:
        draw_plans(figure, policy, rollouts, attempts, f"{title}, first seed")


main = as_main(_train, FLAGS, __doc__)

if __name__ == "__main__":
    main()
