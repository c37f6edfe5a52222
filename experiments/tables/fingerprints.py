"""Notices when an algorithm's results have moved, and its cells have not been made stale.

  python -m experiments.tables.fingerprints

A fingerprint is the figures of a tiny run of one cell, filed under that cell's key. This command
files those of new keys. It never replaces one, so results that moved need a new version.
"""

import dataclasses
import hashlib
import json
import math
import tempfile
from pathlib import Path

from absl import flags

from envs.ogbench.tasks import TASKS
from envs.support.files import write_atomically
from envs.support.progress import progress_bar
from envs.support.stored_run import StoredRun
from envs.support.validation import InputError
from experiments.cli.command import as_main
from experiments.configs.goalzero_presets import SMOKE
from experiments.tables.arl_tables import AGENTS
from experiments.tables.cells import Cell
from experiments.tables.goalzero_additions import PLANNERS, SCHEDULE, TUNED
from experiments.tables.goalzero_tables import (
    HEURISTICS,
    LEARNERS,
    MODEL_BASED,
)
from experiments.tables.running import RunPaths, run_cell
from experiments.tables.tiers import TIERS, TIMING, Method, Setting

ROOT = Path(__file__).parents[2]
FILE = ROOT / "results" / "fingerprints.json"
TOLERANCE = 2e-3  # for another machine's rounding

Figures = dict[str, float]

_PACKAGES = ("arl", "envs", "goalzero", "experiments/*_runs", "experiments/runner")
_UNUSED_BY_PROBES = {"readers", "campaign"}
_MAZE = TASKS["pointmaze-giant-navigate-v0"]
_CUBES = TASKS["cube-double-play-v0"]
_SMALLEST_SIZE = 5e-4  # a smaller figure is judged as if it were this large
_TINY = SMOKE | {"train.epochs": 2, "train_env.pool": 0, "train_env.num_nodes": 0}


@dataclasses.dataclass(frozen=True)
class Probe:
    real: Cell
    tiny: Cell

    @property
    def key(self) -> str:
        return self.real.key

    @property
    def name(self) -> str:
        return self.real.name

    def run(self, seeds: tuple[int, ...] = (0,)) -> Figures:
        """The first seed's."""
        with tempfile.TemporaryDirectory() as folder:
            site = RunPaths(Path(folder))
            figures = {"score": run_cell(self.tiny, seeds, site)[0]["score"]}
            if self.tiny.kind != "planner":
                last = StoredRun(site.workdir(self.tiny, seeds)).read_records()[-len(seeds)]
                figures |= {
                    k: v for k, v in last.items() if k.startswith(("loss/", "train/", "pace/"))
                }
        return figures

    def moved_from(self, filed: Figures) -> str:
        """What differs, if anything."""
        now = self.run()
        name, gap = largest_gap(now, filed)
        if gap <= TOLERANCE:
            return ""
        return (
            f"{self.key}: {name} was {filed[name]:.6g} and is now {now.get(name, math.nan):.6g}; "
            "if that is meant, raise its version in experiments/tables/cells.py and run its cells "
            "again"
        )


def largest_gap(figures: Figures, reference: Figures) -> tuple[str, float]:
    """The figure that differs most for its size, and by how much. A new one does not count."""

    def gap(name: str) -> float:
        new, old = figures.get(name, math.nan), reference[name]
        size = max(abs(old), abs(new), _SMALLEST_SIZE)
        return abs(new - old) / size if math.isfinite(new) else math.inf

    name = max(reference, key=gap)
    return name, gap(name)


def probes() -> list[Probe]:
    """One for each algorithm, and for each way in which GoalZero searches or learns."""
    cpu, toy, tuned = TIERS["cpu"], TIERS["smoke"], TUNED[SCHEDULE]
    on_aim = [*LEARNERS.values(), *MODEL_BASED.values(), Method(variant="F"), tuned]
    learners = [(method, Setting("aim")) for method in (*on_aim, Method("even-learned"))]
    learners += [(method, Setting("sop")) for method in (Method(), Method("ga"), tuned)]
    learners += [(tuned, Setting("market"))]
    planners = [(n, Setting(p)) for p in PLANNERS for n in (*HEURISTICS[p], *PLANNERS[p])]
    planners += [("optimal", Setting(problem)) for problem in TIMING]

    found = []
    for method, setting in learners:
        sizes = {
            k: v for k, v in _TINY.items() if not (k[:4] == "env." and setting.problem in TIMING)
        }
        tiny = cpu.learner(dataclasses.replace(method, changes=tuple(sizes.items())), setting)
        found.append(Probe(cpu.learner(method, setting), tiny))
    found += [Probe(cpu.planner(*which), toy.planner(*which)) for which in planners]
    for agent in AGENTS.values():
        real, small = cpu.offline(agent, _MAZE), toy.offline(agent, _MAZE)
        assert isinstance(real, Cell)
        assert isinstance(small, Cell)
        found.append(Probe(real, small))
    plans = [tier.addition("plan", _CUBES, {"eval.validation_episodes": 0}) for tier in (cpu, toy)]
    return [*found, Probe(*plans)]


def source_digest() -> str:
    """While this is as filed, no result can have moved, and the slow runs can be spared."""
    files = sorted(path for package in _PACKAGES for path in ROOT.glob(f"{package}/**/*.py"))
    used = (path for path in files if path.parent.name not in _UNUSED_BY_PROBES)
    return hashlib.sha256(b"".join(path.read_bytes() for path in used)).hexdigest()


def _renew() -> None:
    stored = json.loads(FILE.read_bytes())
    filed, source = stored["figures"], source_digest()
    figures, everything = {}, probes()
    for probe in progress_bar("fingerprints", len(everything), "run", iterable=everything):
        may_have_moved = probe.key in filed and source != stored["source"]
        if may_have_moved and (moved := probe.moved_from(filed[probe.key])):
            raise InputError(moved)
        figures[probe.key] = filed.get(probe.key) or probe.run()
    content = {"source": source, "figures": figures}
    write_atomically(FILE, f"{json.dumps(content, indent=1)}\n".encode())


main = as_main(_renew, flags.FlagValues(), __doc__)

if __name__ == "__main__":
    main()
