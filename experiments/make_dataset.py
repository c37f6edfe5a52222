"""Collects a dataset in OGBench's format, or downloads the official one.

  arl-dataset --task=pointmaze-medium-navigate-v0 --episodes=300 --data_dir=data
  arl-dataset --task=humanoidmaze-giant-navigate-v0 --download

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
flags.DEFINE_string("task", None, "the task, as in pointmaze-giant-stitch-v0", FLAGS)
flags.DEFINE_string("data_dir", None, "by default ./data, or OGBench's cache for downloads", FLAGS)
flags.DEFINE_integer("episodes", None, "by default the official number", 1, 10**6, FLAGS)
flags.DEFINE_integer("seed", 0, "the seed of the collection", 0, None, FLAGS)
flags.DEFINE_integer("workers", None, "by default one for each core", 1, None, FLAGS)
flags.DEFINE_bool("download", False, "fetch the official data instead", FLAGS)
flags.DEFINE_string("download_url", None, "fetch it from this mirror", FLAGS)


def _make() -> None:
    if not FLAGS.task:
        raise InputError("--task is required, as in --task=pointmaze-medium-navigate-v0")
    task = find_task(FLAGS.task)
    folder = Path(FLAGS.data_dir).expanduser() if FLAGS.data_dir else None
    if FLAGS.download or FLAGS.download_url:
        if FLAGS.episodes:
            raise InputError("--episodes is for collecting; the official data comes whole")
        path = download_dataset(task, folder or cache_dir(), FLAGS.download_url or OFFICIAL_URL)
    else:
        episodes, workers = FLAGS.episodes or task.episodes, FLAGS.workers or count_cores()
        path = collect_dataset(task, folder or Path("data"), episodes, FLAGS.seed, workers)
    _, facts = read_dataset(path, task)
    print(f"{path}: {facts['source']} data, {facts['episodes']:,} episodes, {facts['rows']:,} rows")


main = as_main(_make, FLAGS, __doc__)

if __name__ == "__main__":
    main()
