"""Puts a run's seed of the best validation score into the package, as the policy `goalzero`.

python -m experiments.ship_weights runs/aim runs/sop
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from absl import flags

from experiments.cli.command import run_command
from experiments.cli.overrides import Overrides
from experiments.runner.metrics_log import read_records
from experiments.runner.workdir import Workdir
from experiments.trained import load_goalzero
from goalzero.shipped import write_shipped


def _ship(_: Overrides, *workdirs: str) -> None:
    for workdir in workdirs:
        config, per_seed = load_goalzero(workdir)
        folder = Workdir(Path(workdir))
        seeds = folder.read_summary()["seeds"]
        scores = [r["validation/kept"] for r in read_records(folder.metrics_file)[-len(seeds) :]]
        best = int(np.argmax(scores))
        write_shipped(config.env.problem, config, per_seed[best])
        print(f"{config.env.problem}: seed {seeds[best]}, validation score {scores[best]:.2f}")


def main(argv: Sequence[str] | None = None) -> None:
    run_command(_ship, flags.FlagValues(), __doc__, argv, positional=True)


if __name__ == "__main__":
    main()
