"""Trains the expert with which arl-dataset collects the ant's data, and tests it in a maze.

  arl-ant-expert --output=envs/ogbench/ant_expert.json

That command remakes the weights that ship with the package.
"""

from pathlib import Path

import numpy as np
from absl import flags

from envs import InputError
from envs.ogbench import ant
from envs.ogbench.ant_training import MAZE, on_shortest_paths, train_expert
from envs.ogbench.evaluation import Evaluator
from experiments.cli.command import as_main

FLAGS = flags.FlagValues()
flags.DEFINE_string("output", None, "the .json file for the weights", FLAGS)
flags.DEFINE_integer("generations", 220, "of the cross-entropy method", 1, 10**5, FLAGS)
flags.DEFINE_integer("seed", 0, "the seed of the search", 0, None, FLAGS)
flags.DEFINE_integer("episodes", 20, "test episodes for each of the five goals", 0, 1000, FLAGS)


def _train() -> None:
    path = Path(FLAGS.output or "").expanduser()
    if path.suffix != ".json" or not path.parent.is_dir():
        raise InputError("--output must name a .json file in a folder that exists")
    weights = train_expert(FLAGS.generations, FLAGS.seed)
    ant.save_weights(path, weights, {"generations": FLAGS.generations, "seed": FLAGS.seed})
    print(f"{path}: {weights.size} weights")
    if FLAGS.episodes:
        rollouts = Evaluator(MAZE).test(on_shortest_paths(weights), FLAGS.episodes)
        solved = sum(rollout.success for rollout in rollouts)
        steps = np.mean([len(rollout.observations) - 1 for rollout in rollouts])
        print(f"{MAZE.env_id}: {solved} of {len(rollouts)} test episodes, mean length {steps:.0f}")


main = as_main(_train, FLAGS, __doc__)

if __name__ == "__main__":
    main()
