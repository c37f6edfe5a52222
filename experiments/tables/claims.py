"""The papers' claims, each with the figures that bear on it."""

import itertools

import numpy as np
from scipy import stats

from experiments.tables.arl_figures import BASELINES as OFFLINE_BASELINES
from experiments.tables.arl_figures import aggregate, complete_scores, gains
from experiments.tables.arl_tables import AGENTS, PAPERS_TASKS, RELATIVE
from experiments.tables.catalogue import Catalogue
from experiments.tables.exhibits import Entry
from experiments.tables.formats import show
from experiments.tables.goalzero_tables import BASELINES, MODEL_BASED, PROBLEMS, settings_of
from experiments.tables.pace_table import EVEN, NO_SEARCH, WHOLE
from experiments.tables.results import Results
from experiments.tables.statistics import Summary, mean_and_error
from experiments.tables.verdicts import (
    FAILS,
    HOLDS,
    NOT_RUN,
    UNCLEAR,
    Comparison,
    Finding,
    all_above,
    all_alike,
)

_ZERO = Summary(0.0, (), 0)
_MAIN = {"AIM": 1, "SOP": 2}
_K70 = "T=10, K=70"
_MOSTLY = 75  # percent


class Evidence:
    def __init__(self, catalogue: Catalogue, results: Results) -> None:
        self.catalogue, self.results = catalogue, results

    def at(self, table: int | str, row: str, column: str) -> Summary | None:
        return self.catalogue.table(f"goalzero-{table}").summary(self.results, row, column)

    def above(
        self, table: int | str, pairs: list[tuple[str, str]], columns: list[str] | None = None
    ) -> list[Comparison]:
        """In the paper's own columns, unless others are named."""
        shown = self.catalogue.table(f"goalzero-{table}")
        prefixes: dict[int | str, str] = {1: "AIM, ", 2: "SOP, ", 12: "AIM, ", 13: "SOP, "}
        prefix = prefixes.get(table, "")
        return [
            Comparison(
                f"{first} less {second} on {prefix}{column}",
                self.at(table, first, column),
                self.at(table, second, column),
            )
            for first, second in pairs
            for column in columns or [c for c in shown.columns if "tight" not in c]
        ]

    def papers_rivals(self, table: int) -> list[str]:
        shown = self.catalogue.table(f"goalzero-{table}")
        return [r for r in shown.slots if r != "GoalZero" and shown.printed(r, shown.columns[0])]


def goalzero_findings(evidence: Evidence) -> list[Finding]:
    def beats(tables: tuple[int, ...], learned: bool | None = None) -> list[Comparison]:
        return [
            comparison
            for table in tables
            for rival in evidence.papers_rivals(table)
            if learned in (None, rival in BASELINES)
            for comparison in evidence.above(table, [("GoalZero", rival)])
        ]

    steps = [
        (later, earlier) for earlier, later in itertools.pairwise(["A", "B", "C, no prior", *"CDE"])
    ]
    terms = [("full", f"no-{term}") for term in ("pull", "push", "order")]
    return [
        all_above("GoalZero beats WS-option and Flat DQN (Tables 1 and 2)", beats((1, 2), True)),
        all_above("It beats the heuristics and GA (Tables 1 and 2)", beats((1, 2), False)),
        all_above("Its lead widens with the budget (Section 5.2)", _widening(evidence)),
        all_above(
            "It learns from fewer games (Figures 2 and 5)",
            _efficiency(evidence),
            "These are mean validation returns over the games that both played",
        ),
        all_above("Each step from variant A to E helps (Table 3)", evidence.above(3, steps)),
        all_above(
            "Search beats a model-free high level (Table 3)", evidence.above(3, [("E", "F")])
        ),
        all_above("Each of pull, push and order helps (Table 6)", evidence.above(6, terms)),
        all_alike("Its settings hardly matter (Tables 7 to 11)", _other_values(evidence)),
        all_above("It stays the best on larger instances (Tables 12 and 13)", beats((12, 13))),
        all_above(
            "A subgoal's score ranks it by duration (Table 14)",
            _positive(evidence),
        ),
        all_alike(
            "It does so just as well without the budget prior, which the paper does not mention",
            evidence.above(14, [(f"{row}, no prior", row) for row in "DE"]),
        ),
        all_above("A learned margin ranks better (Table 14)", evidence.above(14, [("E", "D")])),
        _smoothness(evidence),
        _specialisation(evidence),
        all_above(
            "It beats Director and Flat MuZero (Table 16)",
            evidence.above(16, [("GoalZero", rival) for rival in MODEL_BASED]),
        ),
        _latency(evidence),
    ]


def _latency(evidence: Evidence) -> Finding:
    claim = "It plays slower than the model-free agents, and faster than Flat MuZero (Table 19)"
    if caveat := evidence.catalogue.table("goalzero-19").caveat(evidence.results):
        return Finding(claim, UNCLEAR, caveat)
    pairs = [*(("GoalZero", rival) for rival in BASELINES), ("Flat MuZero", "GoalZero")]
    # An agent that spends all on one day has a quick median day, so episodes are compared.
    return all_above(claim, evidence.above(19, pairs, ["episode, ms"]))


def arl_findings(evidence: Evidence) -> list[Finding]:
    scores = complete_scores(evidence.catalogue.table("arl-1"), evidence.results)
    overall = "ARLi and ARLe lead every baseline by 10 points over all tasks (Figure 2)"
    sparse = "They gain most where states have many dimensions and data is sparse (Figure 2)"
    run = f"All agents have run on {len(scores)} of the {len(PAPERS_TASKS)} tasks."
    means = {agent: aggregate(scores, agent) for agent in AGENTS} if scores else {}
    listed = "; ".join(f"{agent} {show(mean, 1)}" for agent, mean in means.items())
    run += f" Mean success: {listed}." if scores else ""
    if len(scores) < len(PAPERS_TASKS):
        mazes_only = all(PAPERS_TASKS[task].family == "pointmaze" for task in scores)
        why = "It cannot be told from point mazes, whose states have two dimensions."
        return [
            Finding(overall, UNCLEAR if scores else NOT_RUN, run),
            Finding(sparse, UNCLEAR, why if mazes_only else "It needs all the tasks."),
        ]
    leads = [
        Comparison(f"{agent} less {rival} less 10", _shifted(means[agent], -10), means[rival])
        for agent in RELATIVE
        for rival in OFFLINE_BASELINES
    ]
    trends = {
        agent: stats.linregress(
            *np.array([[x, g.mean] for x, g in gains(scores, agent, OFFLINE_BASELINES)]).T
        )
        for agent in RELATIVE
    }
    clear = [trend.slope for trend in trends.values() if trend.pvalue < 0.05]
    verdict = FAILS if min(clear, default=0) < 0 else HOLDS if len(clear) == 2 else UNCLEAR
    slopes = "; ".join(f"{a}: slope {t.slope:+.2f}, p={t.pvalue:.2f}" for a, t in trends.items())
    return [all_above(overall, leads, run), Finding(sparse, verdict, f"{slopes}.")]


def additions(evidence: Evidence) -> list[list[str]]:
    """Rows that say in words what each part of the high level adds, on AIM and on SOP."""
    switched_off = ("GoalZero", "its low level alone")
    tuned = ("GoalZero, tuned", "even-learned, tuned")

    def on_both(table: int | str, pair: tuple[str, str]) -> list[Comparison]:
        return evidence.above(table, [pair], list(PROBLEMS))

    rows = {
        "Search, over `even-learned` (variant C)": on_both(3, ("C", "even-learned")),
        "The three geometry losses, over search (E against C)": on_both(3, ("E", "C")),
        "Both, over `even-learned`": on_both(3, ("E", "even-learned")),
        "Both, over the same weights under even budgets": on_both("search", switched_off),
        "The pace of `tuned`, over its weights under even budgets": on_both(
            "pace", (NO_SEARCH, EVEN)
        ),
        "Its search, over that pace": on_both("pace", (WHOLE, NO_SEARCH)),
    }
    for setting in settings_of("aim"):
        rows[f"Both, over `even-learned`, when `tuned` at {setting}"] = [
            evidence.above(table, [tuned], [setting])[0] for table in _MAIN.values()
        ]
    graph = evidence.catalogue.table("goalzero-16").columns[-1]
    on_graph = evidence.above(16, [tuned], [graph])[0]
    return [
        ["What is added", *PROBLEMS],
        *([label, *(c.in_words() for c in pair)] for label, pair in rows.items()),
        [f"Both, over `even-learned`, when `tuned` on {graph}, K=60", on_graph.in_words(), ""],
    ]


def _widening(evidence: Evidence) -> list[Comparison]:
    def lead(table: int, column: str) -> Summary | None:
        ours, theirs = (evidence.at(table, row, column) for row in ("GoalZero", "WS-option"))
        pairs = zip(ours.samples, theirs.samples, strict=False) if ours and theirs else ()
        return mean_and_error(gaps) if (gaps := [a - b for a, b in pairs]) else None

    return [
        Comparison(
            f"lead over WS-option at K=70 less that at K=50, on {name}",
            lead(table, _K70),
            lead(table, "T=10, K=50"),
        )
        for name, table in _MAIN.items()
    ]


def _efficiency(evidence: Evidence) -> list[Comparison]:
    def curves(table: int, row: str, column: str) -> list[np.ndarray]:
        entry = evidence.catalogue.table(f"goalzero-{table}").slots[row][column]
        assert isinstance(entry, Entry)
        return [np.array(curve).T for curve in Entry(entry.cell, "curve").values(evidence.results)]

    def compare(name: str, rival: str, column: str) -> Comparison:
        label = f"GoalZero less {rival} on {name}, {column}"
        sides = [curves(_MAIN[name], row, column) for row in ("GoalZero", rival)]
        if not all(sides):
            return Comparison(label, None, None)
        # From the first validation of trained weights, since untrained ones score arbitrarily.
        games = np.linspace(max(s[0][0, 1] for s in sides), min(s[0][0, -1] for s in sides), 10)
        ours, theirs = ([np.interp(games, *curve).mean() for curve in side] for side in sides)
        return Comparison(label, mean_and_error(ours), mean_and_error(theirs))

    return [compare(n, rival, c) for n in _MAIN for rival in BASELINES for c in settings_of("aim")]


def _other_values(evidence: Evidence) -> list[Comparison]:
    return [
        Comparison(
            f"Table {number}, {table.labels.get(row, row)}, on {column}",
            evidence.at(number, row, column),
            evidence.at(number, table.reference, column),
        )
        for number in range(7, 12)
        for table in [evidence.catalogue.table(f"goalzero-{number}")]
        for row in table.slots
        for column in table.columns
        if row != table.reference
    ]


def _positive(evidence: Evidence) -> list[Comparison]:
    return [
        Comparison(f"τ of {row} on {name}", evidence.at(14, row, name), _ZERO)
        for row in "DE"
        for name in PROBLEMS
    ]


def _smoothness(evidence: Evidence) -> Finding:
    claim = "Longer latent steps go with larger changes in value (Table 15)"
    found = {name: tau for name in PROBLEMS if (tau := evidence.at(15, name, "Kendall’s τ_b"))}
    intervals = [tau.interval for tau in found.values() if tau.interval]
    if not found:
        return Finding(claim, NOT_RUN, "")
    proven = len(found) == len(PROBLEMS) and all(low > 0 for low, _ in intervals)
    verdict = FAILS if any(high < 0 for _, high in intervals) else HOLDS if proven else UNCLEAR
    listed = "; ".join(f"τ_b on {name}: {show(tau, 2)}" for name, tau in found.items())
    return Finding(claim, verdict, f"{listed}.")


def _specialisation(evidence: Evidence) -> Finding:
    """Picks that differ need not be strategies, so this can refute the claim and not prove it."""
    claim = "Subgoals are distinct strategies, and not just budgets (Figure 3)"
    found = {n: same for n in PROBLEMS if (same := evidence.at("subgoals", "GoalZero", n))}
    if not found:
        return Finding(claim, NOT_RUN, "")
    verdict = FAILS if all(same.mean >= _MOSTLY for same in found.values()) else UNCLEAR
    listed = " and ".join(f"{same.mean:.0f}% of the time on {n}" for n, same in found.items())
    return Finding(
        claim, verdict, f"Given one budget, two subgoals pick the same next node {listed}."
    )


def _shifted(summary: Summary, by: float) -> Summary:
    return mean_and_error([sample + by for sample in summary.samples])
