"""What a cell is expected to cost on one core: rounded from runs on an AMD EPYC (Zen 3).

Each pair is the CPU seconds to compile, and those of a seed. They only size the estimate that is
printed before a run, and balance its shards.
"""

_LEARNERS = {"smoke": (18, 1), "paper-small": (40, 26), "tuned": (45, 60), "paper": (80, 400)}
_OFFLINE = {
    "smoke": (15, 1),
    "cpu": (25, 215),
    "cpu-plus": (25, 215),
    "paper": (60, 5_000_000),
    "plan": (40, 170),
    "plan-smoke": (20, 1),
}
_GENETIC = (8, 15)
_SECONDS_A_NODE = {
    "mean-field": 6e-5,
    "mean-field-halving": 6e-5,
    "beam": 3e-4,
    "rr-greedy": 4e-4,
}  # in an episode


def learner_seconds(preset: str, agent: str, nodes: int) -> tuple[float, float]:
    setup, per_seed = _GENETIC if agent == "ga" and preset != "smoke" else _LEARNERS[preset]
    trains_at_full_size = preset == "paper"
    return setup, per_seed * (nodes / 500 if trains_at_full_size else 1)


def offline_seconds(preset: str) -> tuple[float, float]:
    return _OFFLINE[preset]


def planner_seconds(name: str, nodes: int, episodes: int) -> float:
    return 3 + _SECONDS_A_NODE.get(name, 5e-6) * nodes * episodes
