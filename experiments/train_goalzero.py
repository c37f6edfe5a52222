"""Trains GoalZero, a variant or a baseline.

  goalzero-train --config=aim:tuned --seeds=0,1,2 --workdir=runs/aim
  goalzero-train --config=sop:paper --config.env.budget=70 --workdir=runs/sop
  goalzero-train --problem=mine.py:MyProblem --config=tuned --workdir=runs/mine

The same command resumes a run. With more epochs or more seeds, it continues a finished one.

Problems: aim, sop, sop-tight, market. Presets: tuned (the default), paper, paper-small, smoke.
Ablations, as in aim:paper+D: B, C, D, F, no-pull, no-push, no-order, no-prior, released, v1.
--config.agent: goalzero, even-learned, ws-option, flat-dqn, flat-muzero, director, ga.
Any field can be set with --config.KEY=VALUE; --print_config lists them.
"""

from absl import flags

from envs import Instances, Split
from envs.problems import check_users_problem
from envs.support.progress import note
from envs.support.stored_run import StoredRun
from envs.support.user_code import load_class
from envs.support.validation import InputError
from experiments.cli.command import as_main
from experiments.cli.goalzero_config import as_first_released, read_run_config
from experiments.cli.overrides import Overrides
from experiments.cli.training import describe_score, prepare_run, print_config, training_flags
from experiments.goalzero_runs.config import RunConfig
from experiments.goalzero_runs.job import make_job, training_problem
from experiments.goalzero_runs.players import make_player
from experiments.goalzero_runs.scoring import describe
from experiments.runner.backend import tune_cpu_compiler
from experiments.runner.hosts import is_leader
from experiments.runner.loop import train
from goalzero import GoalZero
from goalzero.policies.trained import trained_setting

FLAGS = training_flags()
flags.DEFINE_string("problem", None, "a problem's name, FILE.py:CLASS or module:Class", FLAGS)


def _train(overrides: Overrides) -> None:
    tune_cpu_compiler()
    config = read_run_config(FLAGS.problem, FLAGS.config, overrides)
    if FLAGS.print_config:
        print_config(config)
        return
    options = prepare_run(FLAGS, config)
    instances, run = config.env.instances(), StoredRun(options.workdir)
    first = None if FLAGS.problem else as_first_released(run, FLAGS.config, overrides)
    if first and first != config:
        note(f"{run.path} keeps the first release's preset, which is now the variant +v1")
        config = first
    check_users_problem(config.env, instances)
    if options.init_from and not run.config_file.exists():
        trained_setting(StoredRun(options.init_from), type(config.env))  # refuses another problem's
    variant = load_class(FLAGS.variant, GoalZero) if FLAGS.variant else None
    summary = train(make_job(config, instances, variant), options)
    if not is_leader():
        return
    setting = describe(config.env, instances)
    if not run.curve.exists():
        from experiments.analysis.curves import draw_learning_curve  # matplotlib is slow to import

        draw_learning_curve(run, setting, "validation return", _yardstick(config, instances))
    note(f"Trained on {describe(*training_problem(config, instances))}. Its curve: {run.curve}")
    print(f"{config.agent} on {setting}: test return {describe_score(summary)}")


def _yardstick(config: RunConfig, instances: Instances) -> dict[str, float]:
    name, episodes = config.env.yardstick, config.eval.validation_episodes
    try:
        return {name: make_player(name, config.env, instances)(Split.VALIDATION, episodes).mean()}
    except InputError as error:  # the run is done, and its score matters more than this line
        note(f"warning: the curve has no yardstick: {error}")
        return {}


main = as_main(_train, FLAGS, __doc__)

if __name__ == "__main__":
    main()
