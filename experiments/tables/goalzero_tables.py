"""The GoalZero paper's tables, as declarations of their cells."""

import dataclasses
import functools
import operator
from collections.abc import Callable
from typing import Any

from scipy import stats

from experiments.tables.cells import POWER_2500
from experiments.tables.exhibits import Entry, Slot, Table, grid
from experiments.tables.statistics import pooled_correlation
from experiments.tables.tiers import Method, Setting, Tier

GOALZERO = Method()
BASELINES = {"WS-option": Method("ws-option"), "Flat DQN": Method("flat-dqn")}
LEARNERS = {"GoalZero": GOALZERO, **BASELINES}
MODEL_BASED = {"Director": Method("director"), "Flat MuZero": Method("flat-muzero")}
TUNED = {
    "GoalZero, tuned": Method(preset="tuned"),
    "WS-option, tuned": Method("ws-option", preset="tuned"),
    "even-learned, tuned": Method("even-learned", preset="tuned"),
}
HEURISTICS = {
    "aim": [f"{a}-{b}" for a in ("average", "normal", "static") for b in ("degree", "score")],
    "sop": ["greedy"],
}
PLANNERS = {"aim": ["mean-field", "rr-greedy"], "sop": ["beam"]}
PROBLEMS = {"AIM": Setting("aim"), "SOP": Setting("sop")}

_FULL_SIZE = Method(preset="paper")
_DAYS_AND_BUDGETS = ((10, 50), (10, 60), (10, 70), (20, 10))
_EARLY_PEAK = (
    " Under the paper's target, the low level is at its best after about five epochs and then "
    "declines. WS-option is still asleep then, so it alone cannot be tested on those weights."
)
_LARGE = {f"N={nodes}": nodes for nodes in (1000, 1500, 2000, 2500)}


def settings_of(problem: str) -> dict[str, Setting]:
    return {f"T={t}, K={k}": Setting(problem, t, k) for t, k in _DAYS_AND_BUDGETS}


def large_graph(real: bool) -> dict[str, Setting]:
    """Power-2500, or a generated graph in its place and under its own name."""
    name, graph = ("Power-2500", POWER_2500) if real else ("generated power-law", "power-law")
    return {name: Setting("aim", budget=60, nodes=2500, graph=graph)}


def goalzero_tables(tier: Tier, real_graph: bool) -> list[Table]:
    sensitivity = functools.partial(_sensitivity, tier)
    aim, sop = ({name: setting} for name, setting in PROBLEMS.items())
    return [
        _main(tier, 1, "aim", {}),
        _main(tier, 2, "sop", {"sop-tight, T=10, K=60": Setting("sop-tight", budget=60)}),
        _variants(tier),
        _loss_terms(tier),
        sensitivity(7, "the number of subgoals", "high.subgoals", 32, (16, 32, 64), PROBLEMS),
        sensitivity(8, "simulations, on AIM", "search.simulations", 150, (50, 100, 150, 200), aim),
        sensitivity(9, "simulations, on SOP", "search.simulations", 250, (150, 200, 250, 300), sop),
        sensitivity(10, "unroll steps", "high.unroll", 5, (3, 5, 7), PROBLEMS),
        sensitivity(11, "the cap κ", "geometry.cap", 0.1, (0.05, 0.1, 0.15), PROBLEMS),
        _generalisation(tier, 12, "aim"),
        _generalisation(tier, 13, "sop"),
        _durations(tier),
        _smoothness(tier),
        _more_baselines(tier, real_graph),
        *_costs(tier),
        _without_search(tier),
        _subgoals(tier),
        _effort(tier),
    ]


def geometry_entry(tier: Tier, problem: str) -> Entry:
    return Entry(
        tier.learner(GOALZERO, Setting(problem, budget=60), min(tier.seeds, 5)), "geometry"
    )


def _score(tier: Tier, who: Method | str, setting: Setting) -> Slot:
    """`who` is a learner or a planner's name."""
    if isinstance(who, str):
        problem = setting.problem.removesuffix("-tight")
        plays = who in HEURISTICS[problem] + PLANNERS[problem]
        return Entry(tier.planner(who, setting)) if plays else None
    if who == _FULL_SIZE:
        at_k70 = setting in PROBLEMS.values()
        return Entry(tier.learner(who, setting, tier.minor_seeds)) if at_k70 else None
    return Entry(tier.learner(who, setting))


def _papers_rows(problem: str) -> dict[str, Method | str]:
    genetic = {"GA": Method("ga")} if problem == "sop" else {}
    return {**LEARNERS, **genetic, **{name: name for name in HEURISTICS[problem]}}


def _main(tier: Tier, number: int, problem: str, more_columns: dict[str, Setting]) -> Table:
    full_size = {} if tier.preset == "paper" else {"GoalZero, paper": _FULL_SIZE}
    rows = {**_papers_rows(problem), **full_size, **TUNED, **{p: p for p in PLANNERS[problem]}}
    return Table(
        f"goalzero-{number}",
        f"Table {number}: {problem.upper()} at N=500",
        "Test returns. The rows and columns without a figure of the paper's are our additions."
        + _EARLY_PEAK * (problem == "aim" and tier.preset == "paper-small"),
        grid(rows, settings_of(problem) | more_columns, functools.partial(_score, tier)),
        reference="GoalZero",
    )


def _variants(tier: Tier) -> Table:
    variants = {"B": "B", "C, no prior": "C+no-prior", "C": "C", "D": "D"}
    rows = {"A": Method("ws-option")} | {
        row: Method(variant=name) for row, name in variants.items()
    }
    rows |= {"E": GOALZERO, "F": Method(variant="F"), "even-learned": Method("even-learned")}
    return Table(
        "goalzero-3",
        "Table 3: from WS-option to GoalZero",
        "Test returns at T=10, K=70. `even-learned` is our control: no high level at all. "
        "All share one low level and its target.",
        grid(rows, PROBLEMS, functools.partial(_score, tier)),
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


def _loss_terms(tier: Tier) -> Table:
    rows = {"full": GOALZERO} | {v: Method(variant=v) for v in ("no-pull", "no-push", "no-order")}
    return Table(
        "goalzero-6",
        "Table 6: without one of the geometry's losses",
        "Test returns at T=10, K=70.",
        grid(rows, PROBLEMS, lambda who, at: Entry(tier.learner(who, at, tier.minor_seeds))),
        reference="full",
    )


def _sensitivity(
    tier: Tier,
    number: int,
    what: str,
    field: str,
    usual: float,
    values: tuple[float, ...],
    columns: dict[str, Setting],
) -> Table:
    """A smaller preset's values stand to its own as the paper's do to `usual`."""
    own = operator.attrgetter(field)(tier.learner(GOALZERO, next(iter(columns.values()))).config)
    digits = 6 if isinstance(own, float) else None
    rows = {str(value): round(own * value / usual, digits) for value in values}

    def slot(value: float, setting: Setting) -> Entry:
        changes = {} if value == own else {field: value}
        return Entry(tier.learner(GOALZERO, setting, tier.minor_seeds, changes))

    return Table(
        f"goalzero-{number}",
        f"Table {number}: sensitivity to {what}",
        f"Test returns at T=10, K=70, by `{field}`. Unlike the paper, we keep the batch sizes.",
        grid(rows, columns, slot),
        reference=str(usual),
        labels={
            row: f"{ours} (the paper's {row})" for row, ours in rows.items() if str(ours) != row
        },
    )


def _generalisation(tier: Tier, number: int, problem: str) -> Table:
    trained = Setting(problem, budget=60)
    caption = "Test returns at T=10, K=60."
    if tier.learner(GOALZERO, trained).config.train_env.num_nodes == 100:
        caption += f" The learners are those of Table {number - 11}, validated at N=500."
        caption += " They train with the same seeds per node, K=12." * (problem == "aim")
    else:
        trained = dataclasses.replace(trained, nodes=100)

    def slot(who: Method | str, nodes: int) -> Slot:
        if isinstance(who, str):
            return _score(tier, who, dataclasses.replace(trained, nodes=nodes))
        measure = f"score@{tier.nodes(nodes)}x{tier.large_episodes}"
        return Entry(tier.learner(who, trained), measure)

    planner = PLANNERS[problem][0]
    return Table(
        f"goalzero-{number}",
        f"Table {number}: {problem.upper()}, trained at N=100",
        caption,
        grid(_papers_rows(problem) | {planner: planner}, _LARGE, slot),
        reference="GoalZero",
    )


def _durations(tier: Tier) -> Table:
    variants = {"D": "D", "E": "", "C": "C", "D, no prior": "D+no-prior", "E, no prior": "no-prior"}

    def slot(variant: str, setting: Setting) -> Entry:
        return Entry(tier.learner(Method(variant=variant), setting), "kendall")

    return Table(
        "goalzero-14",
        "Table 14: Kendall’s τ between a subgoal's score and its duration",
        "By the protocol of Appendix L.2, on the weights that were tested. A state in which all "
        "subgoals last equally long has no τ, and is left out. The budget prior makes duration "
        "follow a subgoal's index, so it is also turned off. C has none of the geometry's losses.",
        grid(variants, PROBLEMS, slot),
        reference="E",
    )


def _smoothness(tier: Tier) -> Table:
    def slot(setting: Setting, correlate: Callable[..., Any]) -> Entry:
        statistic = functools.partial(pooled_correlation, correlate)
        return dataclasses.replace(geometry_entry(tier, setting.problem), statistic=statistic)

    return Table(
        "goalzero-15",
        "Table 15: latent distance against change in value",
        "T=10, K=60. A point is one seed's mean over the decisions of one of the epochs 2 to 26. "
        "The 95% intervals resample points as the paper's do, though epochs are not independent.",
        grid(PROBLEMS, {"Kendall’s τ_b": stats.kendalltau, "Spearman’s ρ": stats.spearmanr}, slot),
        digits=3,
    )


def _more_baselines(tier: Tier, real_graph: bool) -> Table:
    planners = ["average-score", *PLANNERS["aim"], "greedy", *PLANNERS["sop"]]
    rows = {**LEARNERS, **MODEL_BASED, **TUNED, **{name: name for name in planners}}
    return Table(
        "goalzero-16",
        "Table 16: model-based baselines, and a large graph",
        "Test returns at T=10: K=70 at N=500, and K=60 on the graph of 2,500 nodes. A preset that "
        "trains on small instances meets that graph only in validation and in the test.",
        grid(rows, PROBLEMS | large_graph(real_graph), functools.partial(_score, tier)),
        reference="GoalZero",
    )


def _costs(tier: Tier) -> list[Table]:
    def slot(method: Method, part: str) -> Entry:
        seeds = tier.minor_seeds if method == _FULL_SIZE else 0
        return Entry(tier.learner(method, PROBLEMS["AIM"], seeds), "cost", part)

    parts = {
        "epoch, s": "epoch_seconds",
        "median decision, ms": "median_decision_ms",
        "95th percentile, ms": "slow_decision_ms",
        "episode, ms": "episode_ms",
        "games an epoch": "games_an_epoch",
        "steps in training": "steps",
        "peak memory, MiB": "peak_memory_mib",
    }
    # The paper's figures stand in the column "GoalZero".
    presets = {"GoalZero": _FULL_SIZE, "GoalZero, tuned": TUNED["GoalZero, tuned"]}
    presets |= {} if tier.preset == "paper" else {f"GoalZero, {tier.preset}": GOALZERO}
    caption = (
        "AIM at N=500, T=10, K=70. On a CPU, times are those of one core; the paper's are from a "
        "V100. A decision is a whole day's picks."
    )
    compared = {name: parts[name] for name in ("median decision, ms", "episode, ms", "epoch, s")}
    return [
        Table(
            "goalzero-18",
            "Table 18: what GoalZero costs",
            f"{caption} The first column is the preset `paper`. Memory is the host's, for all "
            "seeds together.",
            grid(parts, presets, lambda part, method: slot(method, part)),
            timed=True,
        ),
        Table(
            "goalzero-19",
            "Table 19: what each learner costs",
            caption,
            grid(LEARNERS | MODEL_BASED, compared, slot),
            timed=True,
        ),
    ]


def _without_search(tier: Tier) -> Table:
    return Table(
        "goalzero-search",
        "Our addition: GoalZero with its high level switched off",
        "Test returns of the same weights at T=10, K=70. `even-learned` differs from this in being "
        "trained under even budgets too.",
        grid(
            {"GoalZero": "score", "its low level alone": "evenly"},
            PROBLEMS,
            lambda measure, setting: Entry(tier.learner(GOALZERO, setting), measure),
        ),
        reference="GoalZero",
    )


def _subgoals(tier: Tier) -> Table:
    rows = {"GoalZero": GOALZERO, "B": Method(variant="B")}
    return Table(
        "goalzero-subgoals",
        "Our addition: do subgoals differ in what they pick?",
        "The percentage of pairs of subgoals that choose the same next node, in the same state and "
        "with the same budget. The states are those of Table 14.",
        grid(rows, PROBLEMS, lambda *which: Entry(tier.learner(*which), "agreement")),
        digits=0,
    )


def _effort(tier: Tier) -> Table:
    columns = {
        f"{name}, {label}": (setting, figure)
        for name, setting in PROBLEMS.items()
        for label, figure in (("games", "games"), ("CPU s", "cpu_seconds"))
    }

    def slot(method: Method, column: tuple[Setting, str]) -> Entry:
        return Entry(tier.learner(method, column[0]), column[1])

    return Table(
        "goalzero-effort",
        "Our addition: what each learner was given",
        "Games played and CPU seconds for a seed at T=10, K=70, with its share of compiling, and "
        "its validation and test.",
        grid(LEARNERS | MODEL_BASED | TUNED, columns, slot),
        digits=0,
        timed=True,
    )
