"""Trains GoalZero, one of its baselines, or one of our own agents.

  goalzero-train --config=sop:paper --config.env.budget=70 --workdir=runs/sop
  goalzero-train --config=aim:tuned --seeds=0,1,2 --workdir=runs/aim
  goalzero-train --problem=mine.py:MyProblem --config=tuned --workdir=runs/mine

The same command resumes a run, and so does --workdir alone. With more epochs or more seeds, it
continues a finished one.

Problems: aim, sop, sop-tight, market, repairs, orchard, bandit.
Presets: paper, paper-small and smoke train the paper's agent, goalzero. tuned (the default) trains
one of ours: budget-schedule on aim and sop, and rollout-search on any other problem.
learned-model trains our model-search, on any problem but aim and sop.
Ablations, as in aim:paper+D: B, C, D, F, no-pull, no-push, no-order, no-prior, released.
Baselines, with --config.agent: even-learned, ws-option, flat-dqn, flat-muzero, director, ga.
Any field can be set with --config.KEY=VALUE; --print_config lists them.
"""

from absl import flags

from envs import Instances, Split
from envs.support.estimates import Estimate
from envs.support.progress import note
from envs.support.stored_run import StoredRun
from envs.support.user_code import load_class
from envs.support.validation import InputError
from experiments.cli.command import as_main
from experiments.cli.goalzero_config import read_run_config, read_stored_config
from experiments.cli.overrides import Overrides
from experiments.cli.resuming import keeping_own_settings
from experiments.cli.training import describe_score, prepare_run, print_config, training_flags
from experiments.goalzero_runs.config import RunConfig, stored_config
from experiments.goalzero_runs.job import make_job, training_problem
from experiments.goalzero_runs.players import make_player
from experiments.goalzero_runs.scoring import describe, upper_bounds
from experiments.runner.backend import tune_cpu_compiler
from experiments.runner.hosts import is_leader
from experiments.runner.loop import train
from goalzero import Agent
from goalzero.policies.trained import trained_setting

FLAGS = training_flags()
flags.DEFINE_string("problem", None, "a problem's name, FILE.py:CLASS or module:Class", FLAGS)


def _train(overrides: Overrides) -> None:
    tune_cpu_compiler()
    config = _config(overrides)
    if FLAGS.print_config:
        print_config(config)
        return
    options = prepare_run(FLAGS, config)
    instances, run = config.env.instances(), StoredRun(options.workdir)
    if run.config_file.exists():
        config = keeping_own_settings(run, stored_config(run, type(config.env)), config, overrides)
    if options.init_from and not run.config_file.exists():
        trained_setting(StoredRun(options.init_from), type(config.env))  # Refuses another problem.
    variant = load_class(FLAGS.variant, Agent) if FLAGS.variant else None
    job = make_job(config, instances, variant)
    note(f"The agent is {config.agent}.")
    summary = train(job, options)
    if not is_leader():
        return
    setting = describe(config.env, instances)
    if not run.curve.exists():
        from experiments.analysis.curves import draw_learning_curve  # matplotlib is slow to import

        draw_learning_curve(run, setting, "validation return", _yardstick(config, instances))
    note(f"Trained on {describe(*training_problem(config, instances))}. Its curve: {run.curve}")
    print(f"{config.agent} on {setting}: test return {describe_score(summary)}")
    bounds = upper_bounds(config.env, instances, Split.TEST, config.eval.test_episodes)
    for name, values in bounds.items():
        print(f"{name} on the same worlds: {Estimate.of(values)}")


def _config(overrides: Overrides) -> RunConfig:
    run = StoredRun(FLAGS.workdir or "")
    if FLAGS.config or not (FLAGS.workdir and run.config_file.exists()):
        return read_run_config(FLAGS.problem, FLAGS.config, overrides)
    header = run.read_header()
    if not FLAGS["seeds"].present:
        FLAGS["seeds"].value = ",".join(map(str, header["seeds"]))
    FLAGS["init_from"].value = FLAGS.init_from or header.get("init_from")
    return read_stored_config(run, FLAGS.problem, overrides)


def _yardstick(config: RunConfig, instances: Instances) -> dict[str, float]:
    name, episodes = config.env.yardstick, config.eval.validation_episodes
    try:
        return {name: make_player(name, config.env, instances)(Split.VALIDATION, episodes).mean()}
    except InputError as error:  # The run is done, and its score matters more than this line.
        note(f"warning: the curve has no yardstick: {error}")
        return {}


main = as_main(_train, FLAGS, __doc__)

if __name__ == "__main__":
    main()
