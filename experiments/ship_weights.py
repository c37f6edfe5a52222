"""Puts a run's best seed, by validation, into the package as the policy `goalzero`.

python -m experiments.ship_weights runs/aim runs/sop
"""

from absl import flags

from envs.support.files import write_atomically
from envs.support.stored_run import StoredRun
from experiments.cli.command import as_main
from goalzero.policies.trained import load_run, shipped_file, trained_setting


def _ship(*workdirs: str) -> None:
    for workdir in workdirs:
        run = StoredRun(workdir)
        trained, path = load_run(run), shipped_file(trained_setting(run))
        write_atomically(path, trained.to_bytes())
        print(f"{path.name}: seed {run.read_header()['seeds'][trained.best]} of {workdir}")


main = as_main(_ship, flags.FlagValues(), __doc__)

if __name__ == "__main__":
    main()
