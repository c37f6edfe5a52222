"""The GoalZero paper's tables, with the paper's own algorithms and heuristics."""

import dataclasses
import functools
import operator
from collections.abc import Callable
from typing import Any

from scipy import stats

from experiments.tables.cells import POWER_2500
from experiments.tables.specs import EntrySpec, Grid, TableSpec, grid
from experiments.tables.statistics import pooled_correlation
from experiments.tables.tiers import Method, Setting, Tier

Methods = dict[str, Method | str]  # by row; a string is a planner's name

GOALZERO, FULL_SIZE = Method(), Method(preset="paper")
BASELINES = {"WS-option": Method("ws-option"), "Flat DQN": Method("flat-dqn")}
LEARNERS = {"GoalZero": GOALZERO, **BASELINES}
MODEL_BASED = {"Director": Method("director"), "Flat MuZero": Method("flat-muzero")}
HEURISTICS = {
    "aim": [f"{a}-{b}" for a in ("average", "normal", "static") for b in ("degree", "score")],
    "sop": ["greedy"],
}
PROBLEMS = {"AIM": Setting("aim"), "SOP": Setting("sop")}
COSTS = {
    "epoch, s": "epoch_seconds",
    "median decision, ms": "median_decision_ms",
    "95th percentile, ms": "slow_decision_ms",
    "episode, ms": "episode_ms",
    "games an epoch": "games_an_epoch",
    "steps in training": "steps",
    "peak memory, MiB": "peak_memory_mib",
}


def goalzero_tables(tier: Tier, real_graph: bool) -> list[TableSpec]:
    sensitivity = functools.partial(_sensitivity, tier)
    aim, sop = ({name: setting} for name, setting in PROBLEMS.items())
    rivals: Methods = {**LEARNERS, **MODEL_BASED, **named("average-score", "greedy")}
    terms = {"full": ""} | {name: name for name in ("no-pull", "no-push", "no-order")}
    return [
        _main(tier, 1, "aim"),
        _main(tier, 2, "sop"),
        _variants(tier),
        _table(
            6,
            "without one of the geometry's losses",
            "Test returns at T=10, K=70.",
            grid(
                terms, PROBLEMS, lambda v, at: tier.entry(Method(variant=v), at, tier.minor_seeds)
            ),
            reference="full",
        ),
        sensitivity(7, "the number of subgoals", "high.subgoals", 32, (16, 32, 64), PROBLEMS),
        sensitivity(8, "simulations, on AIM", "search.simulations", 150, (50, 100, 150, 200), aim),
        sensitivity(9, "simulations, on SOP", "search.simulations", 250, (150, 200, 250, 300), sop),
        sensitivity(10, "unroll steps", "high.unroll", 5, (3, 5, 7), PROBLEMS),
        sensitivity(11, "the cap κ", "geometry.cap", 0.1, (0.05, 0.1, 0.15), PROBLEMS),
        _generalisation(tier, 12, "aim"),
        _generalisation(tier, 13, "sop"),
        _durations(tier),
        _smoothness(tier),
        _table(
            16,
            "model-based baselines, and a large graph",
            "Test returns at T=10: K=70 at N=500, and K=60 on the graph of 2,500 nodes. A preset "
            "that trains on small instances meets that graph only in validation and in the test.",
            grid(rivals, PROBLEMS | large_graph(real_graph), tier.entry),
            reference="GoalZero",
        ),
        *_costs(tier),
    ]


def named(*planners: str) -> Methods:
    return {name: name for name in planners}


def settings_of(problem: str) -> dict[str, Setting]:
    days_and_budgets = ((10, 50), (10, 60), (10, 70), (20, 10))
    return {f"T={t}, K={k}": Setting(problem, t, k) for t, k in days_and_budgets}


def large_graph(real: bool) -> dict[str, Setting]:
    """Power-2500, or a generated graph in its place and under its own name."""
    name, graph = ("Power-2500", POWER_2500) if real else ("generated power-law", "power-law")
    return {name: Setting("aim", budget=60, nodes=2500, graph=graph)}


def papers_methods(problem: str) -> Methods:
    genetic = {"GA": Method("ga")} if problem == "sop" else {}
    return {**LEARNERS, **genetic, **named(*HEURISTICS[problem])}


def geometry_entry(tier: Tier, problem: str) -> EntrySpec:
    cell = tier.learner(GOALZERO, Setting(problem, budget=60), min(tier.seeds, 5))
    return EntrySpec(cell, "geometry")


def larger_instances(tier: Tier, problem: str, methods: Methods) -> Grid:
    """Scores above N=500, of learners that were trained at N=100."""
    trained = Setting(problem, budget=60)
    if tier.learner(GOALZERO, trained).config.train_env.num_nodes != 100:
        trained = dataclasses.replace(trained, nodes=100)

    def entry(method: Method | str, nodes: int) -> EntrySpec | None:
        if isinstance(method, str):
            return tier.entry(method, dataclasses.replace(trained, nodes=nodes))
        measure = f"score@{tier.nodes(nodes)}x{tier.large_episodes}"
        return EntrySpec(tier.learner(method, trained), measure)

    return grid(methods, {f"N={nodes}": nodes for nodes in (1000, 1500, 2000, 2500)}, entry)


def _table(number: int, title: str, caption: str, entries: Grid, **options: Any) -> TableSpec:
    return TableSpec(f"goalzero-{number}", f"Table {number}: {title}", caption, entries, **options)


def _main(tier: Tier, number: int, problem: str) -> TableSpec:
    settings, caption = settings_of(problem), "Test returns."
    entries = grid(papers_methods(problem), settings, tier.entry)
    if tier.preset != "paper":
        full_size = tier.entry(FULL_SIZE, Setting(problem), tier.minor_seeds)
        entries["GoalZero, `paper`"] = dict.fromkeys(settings) | {"T=10, K=70": full_size}
    if problem == "aim" and tier.preset == "paper-small":
        caption += (
            " Under the paper's target, the low level is at its best after about five epochs, and "
            "then declines. WS-option's high level has not woken by then, so WS-option alone "
            "cannot be tested on those weights."
        )
    return _table(number, f"{problem.upper()} at N=500", caption, entries, reference="GoalZero")


def _variants(tier: Tier) -> TableSpec:
    variants = {"B": "B", "C, no prior": "C+no-prior", "C": "C", "D": "D", "E": "", "F": "F"}
    rows = {"A": Method("ws-option")} | {row: Method(variant=v) for row, v in variants.items()}
    return _table(
        3,
        "from WS-option to GoalZero",
        "Test returns at T=10, K=70. All the rows share one low level and its target.",
        grid(rows, PROBLEMS, tier.entry),
        reference="E",
        labels={
            "A": "A: WS-option",
            "B": "B: search, and subgoals for the low level",
            "C, no prior": "and a budget head that is told the subgoal",
            "C": "C: and a prior that ties budgets to subgoals",
            "D": "D: and the geometry, with a fixed margin",
            "E": "E: GoalZero",
            "F": "F: GoalZero without a model",
        },
    )


def _sensitivity(
    tier: Tier, number: int, what: str, field: str, usual: float, values: tuple, columns: dict
) -> TableSpec:
    """A smaller preset scales the paper's `values` by its own value over the `usual` one."""
    own = operator.attrgetter(field)(tier.learner(GOALZERO, next(iter(columns.values()))).config)
    digits = 6 if isinstance(own, float) else None
    scaled = {str(value): round(own * value / usual, digits) for value in values}
    rows = {k: GOALZERO if v == own else Method(changes=((field, v),)) for k, v in scaled.items()}
    return _table(
        number,
        f"sensitivity to {what}",
        f"Test returns at T=10, K=70, by `{field}`. Unlike the paper, we keep the batch sizes.",
        grid(rows, columns, lambda method, at: tier.entry(method, at, tier.minor_seeds)),
        reference=str(usual),
        labels={k: f"{v} (the paper's {k})" for k, v in scaled.items() if str(v) != k},
    )


def _generalisation(tier: Tier, number: int, problem: str) -> TableSpec:
    caption = "Test returns at T=10, K=60."
    if tier.preset == "paper-small":
        caption += f" The learners are those of Table {number - 11}, validated at N=500."
        caption += " They train with the same seeds per node, K=12." if problem == "aim" else ""
    entries = larger_instances(tier, problem, papers_methods(problem))
    title = f"{problem.upper()}, trained at N=100"
    return _table(number, title, caption, entries, reference="GoalZero")


def _durations(tier: Tier) -> TableSpec:
    rows = {"D": "D", "E": "", "C": "C", "D, no prior": "D+no-prior", "E, no prior": "no-prior"}
    return _table(
        14,
        "Kendall’s τ between a subgoal's score and its duration",
        "By the protocol of Appendix L.2, on the weights that were tested. A state in which all "
        "subgoals last equally long has no τ, and is left out. The budget prior makes duration "
        "follow a subgoal's index, so two rows turn it off. C has none of the geometry's losses.",
        grid(rows, PROBLEMS, lambda v, at: tier.entry(Method(variant=v), at, measure="kendall")),
        reference="E",
    )


def _smoothness(tier: Tier) -> TableSpec:
    def entry(setting: Setting, correlate: Callable[..., Any]) -> EntrySpec:
        statistic = functools.partial(pooled_correlation, correlate)
        return dataclasses.replace(geometry_entry(tier, setting.problem), statistic=statistic)

    return _table(
        15,
        "latent distance against change in value",
        "T=10, K=60. A point is one seed's mean over the decisions of one of the epochs 2 to 26. "
        "The 95% intervals resample points as the paper's do, though epochs are not independent.",
        grid(PROBLEMS, {"Kendall’s τ_b": stats.kendalltau, "Spearman’s ρ": stats.spearmanr}, entry),
        digits=3,
    )


def _costs(tier: Tier) -> list[TableSpec]:
    def entry(method: Method, part: str) -> EntrySpec:
        seeds = tier.minor_seeds if method == FULL_SIZE else 0
        return EntrySpec(tier.learner(method, PROBLEMS["AIM"], seeds), "cost", part)

    presets = {"GoalZero, `paper`": FULL_SIZE} | {f"GoalZero, `{tier.preset}`": GOALZERO}
    by_preset = grid(COSTS, presets, lambda part, method: entry(method, part))
    compared = {name: COSTS[name] for name in ("median decision, ms", "episode, ms", "epoch, s")}
    by_learner = grid(LEARNERS | MODEL_BASED, compared, entry)
    caption = (
        "AIM at N=500, T=10, K=70. A decision is a whole day's picks. On a CPU, times are those "
        "of one core; the paper's are from a V100."
    )
    memory = " Memory is the host's, for all seeds together."
    return [
        _table(18, "what GoalZero costs", caption + memory, by_preset, timed=True),
        _table(19, "what each learner costs", caption, by_learner, timed=True),
    ]
