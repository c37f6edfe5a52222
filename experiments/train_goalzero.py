"""Trains GoalZero, a variant or a baseline. The same command resumes a run.

  goalzero-train --config=aim:tuned --seeds=0,1,2 --workdir=runs/aim
  goalzero-train --config=sop:paper --config.env.budget=70 --workdir=runs/sop

Configs: aim, sop, sop-tight. Presets: tuned (the default), paper, paper-small, smoke.
Variants, as in aim:paper+D: B, C, D, F, no-pull, no-push, no-order, no-prior.
--config.agent: goalzero, even-learned, ws-option, flat-dqn, flat-muzero, director, ga.
Any field can be set with --config.KEY=VALUE; --print_config lists them.
"""

from envs import Instances, Split
from envs.problems import PROBLEMS, make_problem, named_problem
from envs.support.progress import note
from envs.support.stored_run import StoredRun
from envs.support.validation import validate
from experiments.cli.command import as_main
from experiments.cli.config_files import load_config
from experiments.cli.overrides import Overrides
from experiments.cli.training import describe_score, prepare_run, print_config, training_flags
from experiments.goalzero_runs.config import RunConfig
from experiments.goalzero_runs.job import make_job, training_problem
from experiments.goalzero_runs.players import make_player
from experiments.goalzero_runs.scoring import describe
from experiments.runner.hosts import is_leader
from experiments.runner.loop import train

FLAGS = training_flags()


def _train(overrides: Overrides) -> None:
    fields = load_config(FLAGS.config, overrides, list(PROBLEMS))
    if "env" in fields:
        own = [key.removeprefix("env.") for key in overrides]
        kind = type(named_problem(fields["env"].get("problem")))
        fields["env"] = make_problem(kind, fields["env"], own, "config.env")
    config = validate(RunConfig, fields)
    if FLAGS.print_config:
        print_config(config)
        return
    options = prepare_run(FLAGS, config)
    instances, run = config.env.instances(), StoredRun(options.workdir)
    summary = train(make_job(config, instances), options)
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
    return {name: make_player(name, config.env, instances)(Split.VALIDATION, episodes).mean()}


main = as_main(_train, FLAGS, __doc__)

if __name__ == "__main__":
    main()
