"""Trains GoalZero, a variant or a baseline. The same command resumes a run.

  goalzero-train --config=aim:tuned --seeds=0,1,2 --workdir=runs/aim
  goalzero-train --config=sop:paper --config.env.budget=70 --workdir=runs/sop

Configs: aim, sop, sop-tight. Presets: tuned (the default), paper, paper-small, smoke.
Variants, as in aim:paper+D: B, C, D, F, no-pull, no-push, no-order, no-prior.
--config.agent: goalzero, even-learned, ws-option, flat-dqn, flat-muzero, director, ga.
Any field can be set with --config.KEY=VALUE; --print_config lists them.
"""

from collections.abc import Sequence

from absl import flags

from envs import Instances, Split
from envs.problems import PROBLEMS
from experiments.cli.command import note, run_command
from experiments.cli.config_files import load_config, validate
from experiments.cli.overrides import Overrides
from experiments.cli.training import (
    define_training_flags,
    describe_score,
    prepare_run,
    print_config,
)
from experiments.goalzero_runs.config import RunConfig, follow_map
from experiments.goalzero_runs.job import make_job, training_problem
from experiments.goalzero_runs.policies import find_contestant
from experiments.goalzero_runs.scoring import Scorer, describe
from experiments.runner.hosts import is_leader
from experiments.runner.loop import train
from experiments.runner.metrics_log import read_records
from experiments.runner.workdir import Workdir

FLAGS = flags.FlagValues()
define_training_flags(FLAGS)

_YARDSTICKS = {"aim": "average-score", "sop": "greedy"}


def _train(overrides: Overrides) -> None:
    fields = load_config(FLAGS.config, overrides, list(PROBLEMS)).to_dict()
    follow_map(fields.get("env", {}), [key.removeprefix("env.") for key in overrides])
    config = validate(RunConfig, fields)
    if FLAGS.print_config:
        print_config(config)
        return
    options = prepare_run(FLAGS, config)
    instances = config.env.instances()
    workdir = Workdir(options.workdir)
    summary = train(make_job(config, instances), options)
    if not is_leader():
        return
    setting, curve = describe(config.env, instances), workdir.path / "curve.png"
    if not curve.exists():
        from experiments.analysis.curves import draw_learning_curve  # matplotlib is slow to import

        draw_learning_curve(
            curve,
            read_records(workdir.metrics_file),
            title=setting,
            agent=config.agent,
            unit="validation return",
            levels=_yardstick(config, instances),
        )
    note(f"Trained on {describe(*training_problem(config, instances))}. Learning curve: {curve}")
    print(f"{config.agent} on {setting}: test return {describe_score(summary)}")


def _yardstick(config: RunConfig, instances: Instances) -> dict[str, float]:
    name = _YARDSTICKS[config.env.problem]
    scorer = Scorer(name, config.env, instances, find_contestant(name, config.env).policy)
    return {name: scorer.returns(None, Split.VALIDATION, config.eval.validation_episodes).mean()}


def main(argv: Sequence[str] | None = None) -> None:
    run_command(_train, FLAGS, __doc__, argv)


if __name__ == "__main__":
    main()
