"""The CPU seconds that a cell is expected to take, rounded from runs on an AMD EPYC (Zen 3).

They only serve the estimate that is printed before a run, and the balance of shards.
"""

# By preset: the seconds to compile, and the seconds for each seed.
_LEARNERS = {"smoke": (18, 1), "paper-small": (40, 26), "tuned": (45, 60), "paper": (80, 400)}
_OFFLINE = {"cpu": (25, 215), "cpu-plus": (25, 215), "paper": (60, 5_000_000), "plan": (40, 170)}
_OFFLINE_SMOKE = (15, 1)
_GENETIC = (8, 15)
# By planner: the seconds for each node in each episode.
_PLANNERS = {"mean-field": 6e-5, "mean-field-halving": 6e-5, "beam": 3e-4, "rr-greedy": 4e-4}


def learner_seconds(preset: str, agent: str, nodes: int, seeds: int) -> float:
    setup, per_seed = _GENETIC if agent == "ga" and preset != "smoke" else _LEARNERS[preset]
    size = nodes / 500 if preset == "paper" else 1  # the other presets train on small instances
    return setup + seeds * per_seed * size


def offline_seconds(preset: str, seeds: int) -> float:
    setup, per_seed = _OFFLINE.get(preset, _OFFLINE_SMOKE)
    return setup + seeds * per_seed


def planner_seconds(name: str, nodes: int, episodes: int) -> float:
    return 3 + _PLANNERS.get(name, 5e-6) * nodes * episodes
