"""Collects a dataset in OGBench's format, or downloads the official one.

  arl-dataset --task=pointmaze-medium-navigate-v0 --episodes=300 --data_dir=data
  arl-dataset --task=antmaze-giant-navigate-v0 --download

The same command resumes a collection. The result does not depend on the number of workers.
"""

from pathlib import Path

from absl import flags

from envs import InputError
from envs.ogbench.collection import collect_dataset
from envs.ogbench.dataset import cache_dir, read_dataset
from envs.ogbench.download import OFFICIAL_URL, download_dataset
from envs.ogbench.tasks import find_task
from experiments.cli.command import as_main
from experiments.runner.machine import count_cores

FLAGS = flags.FlagValues()
flags.DEFINE_string("task", None, "as in pointmaze-giant-stitch-v0", FLAGS)
flags.DEFINE_string("data_dir", None, "./data, or OGBench's cache for a download", FLAGS)
flags.DEFINE_integer("episodes", None, "as many as the official data has", 1, 10**6, FLAGS)
flags.DEFINE_integer("seed", 0, "of the collection", lower_bound=0, flag_values=FLAGS)
flags.DEFINE_integer("workers", None, "one for each core", lower_bound=1, flag_values=FLAGS)
flags.DEFINE_bool("download", False, "fetch the official data instead", FLAGS)
flags.DEFINE_string("download_url", OFFICIAL_URL, "the address of the official data", FLAGS)


def _make() -> None:
    if not FLAGS.task:
        raise InputError("--task is required, as in --task=pointmaze-medium-navigate-v0")
    task = find_task(FLAGS.task)
    folder = Path(FLAGS.data_dir).expanduser() if FLAGS.data_dir else None
    if FLAGS.download:
        if FLAGS.episodes:
            raise InputError("--episodes is for collecting; the official data comes whole")
        path = download_dataset(task, folder or cache_dir(), FLAGS.download_url)
    else:
        episodes, workers = FLAGS.episodes or task.episodes, FLAGS.workers or count_cores()
        path = collect_dataset(task, folder or Path("data"), episodes, FLAGS.seed, workers)
    _, facts = read_dataset(path, task)
    print(f"{path}: {facts['source']} data, {facts['episodes']:,} episodes, {facts['rows']:,} rows")


main = as_main(_make, FLAGS, __doc__)

if __name__ == "__main__":
    main()
