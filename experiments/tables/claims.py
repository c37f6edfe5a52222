"""The papers' claims. Each is a list of differences that must all be above zero."""

import itertools

import numpy as np
from scipy import stats

from experiments.tables import arl_figures
from experiments.tables.arl_tables import PAPERS_TASKS, RELATIVE
from experiments.tables.catalogue import Catalogue
from experiments.tables.formats import markdown_grid, show_p
from experiments.tables.goalzero_tables import BASELINES, HEURISTICS, MODEL_BASED, PROBLEMS
from experiments.tables.results import Results
from experiments.tables.specs import EntrySpec
from experiments.tables.statistics import Difference, Summary, mean_and_error, welch

Differences = dict[str, Difference | None]  # by label; None where results are lacking

_LEVEL = 0.05
_MAIN = {"AIM": 1, "SOP": 2}


def verdict(differences: Differences) -> str:
    found = [difference for difference in differences.values() if difference]
    if not found:
        return "untested"
    # One counter-example decides, so its p is adjusted for the number of comparisons.
    against = stats.false_discovery_control([d.p if d.mean < 0 else 1.0 for d in found])
    if np.min(against) < _LEVEL:
        return "fails"
    supporting = [d for d in found if d.mean > 0 and d.p < _LEVEL]
    return "holds" if len(supporting) == len(differences) else "unclear"


def as_markdown(claims: dict[str, Differences]) -> str:
    rows = [["Claim", "Verdict", "Comparisons", "For", "Against", "The least favourable"]]
    for claim, differences in claims.items():
        found = {label: d for label, d in differences.items() if d}
        signs = [np.sign(d.mean) for d in found.values() if d.p < _LEVEL]
        counts = map(str, [len(found), signs.count(1), signs.count(-1)])
        worst = ""
        if found:
            label = min(found, key=lambda k: np.sign(found[k].mean) * (1 - found[k].p))
            worst = f"{label}: {found[label].mean:+z.2f} ({show_p(found[label].p)})"
        rows.append([claim, f"**{verdict(differences)}**", *counts, worst])
    return markdown_grid(rows)


class Claims:
    def __init__(self, catalogue: Catalogue, results: Results) -> None:
        self._tables, self._results = catalogue.tables, results

    def of_goalzero(self) -> dict[str, Differences]:
        aim, sop = HEURISTICS["aim"], ["GA", *HEURISTICS["sop"]]
        steps = itertools.pairwise(["E", "D", "C", "C, no prior", "B", "A"])
        terms = [("full", f"no-{term}") for term in ("pull", "push", "order")]
        return {
            "GoalZero beats WS-option and Flat DQN (Tables 1 and 2)": (
                self._beats(1, *BASELINES) | self._beats(2, *BASELINES)
            ),
            "It beats the heuristics and GA (Tables 1 and 2)": (
                self._beats(1, *aim) | self._beats(2, *sop)
            ),
            "Its lead over WS-option widens with the budget (Section 5.2)": {
                f"K=70 − K=50 on {name}": welch(self._lead(table, 70), self._lead(table, 50))
                for name, table in _MAIN.items()
            },
            "It learns from fewer games (Figures 2 and 5)": self._sample_efficiency(),
            "Each step from variant A to E helps (Table 3)": self._above(3, *steps),
            "Search beats a model-free high level (Table 3)": self._above(3, ("E", "F")),
            "Each of pull, push and order helps (Table 6)": self._above(6, *terms),
            "Other settings score within 5% of the usual ones (Tables 7 to 11)": self._robustness(),
            "It stays the best on larger instances (Tables 12 and 13)": (
                self._beats(12, *BASELINES, *aim) | self._beats(13, *BASELINES, *sop)
            ),
            "A subgoal's score ranks it by duration (Table 14)": {
                f"τ of {row} on {name}": welch(self._at(14, row, name), Summary(0))
                for row, name in itertools.product("DE", PROBLEMS)
            },
            "It does so as well without the budget prior, which the paper does not mention": (
                self._above(14, ("D, no prior", "D"), ("E, no prior", "E"), slack=0.05)
            ),
            "A learned margin ranks better (Table 14)": self._above(14, ("E", "D")),
            "Longer latent steps go with larger changes in value (Table 15)": {
                f"τ_b on {name}": self._smoothness(name) for name in PROBLEMS
            },
            "Subgoals are distinct strategies, and not just budgets (Figure 3)": {
                f"75% − the picks that subgoals share on {name}": (
                    welch(Summary(75), self._at("subgoals", "GoalZero", name))
                )
                for name in PROBLEMS
            },
            "It beats Director and Flat MuZero (Table 16)": self._beats(16, *MODEL_BASED),
            "It plays slower than model-free agents, and faster than Flat MuZero (Table 19)": (
                self._latency()
            ),
        }

    def of_arl(self) -> dict[str, Differences]:
        """Both claims are about all the paper's tasks, so they are tested only on all of them."""
        scores = arl_figures.complete_scores(self._tables["arl-1"], self._results)
        leads: Differences = {}
        slopes: Differences = {}
        for agent in RELATIVE if len(scores) == len(PAPERS_TASKS) else ():
            for rival in arl_figures.BASELINES:
                means = arl_figures.aggregate(scores, agent), arl_figures.aggregate(scores, rival)
                leads[f"{agent} − {rival} − 10"] = welch(*means, margin=10)
            sparsities, gains = arl_figures.gains(scores, agent, arl_figures.BASELINES)
            trend = stats.linregress(sparsities, [gain.mean for gain in gains])
            slopes[f"the slope of {agent}'s gain"] = Difference(trend.slope, trend.pvalue)
        return {
            "ARLi and ARLe lead every baseline by 10 points over all tasks (Figure 2)": leads,
            "They gain most on high-dimensional tasks with sparse data (Figure 2)": slopes,
        }

    def _above(self, table: int | str, *pairs: tuple[str, str], slack: float = 0) -> Differences:
        """Compares pairs of rows in each column. The first may be lower by the fraction `slack`."""
        differences, columns = {}, self._tables[f"goalzero-{table}"].columns
        for (first, second), column in itertools.product(pairs, columns):
            upper, lower = self._at(table, first, column), self._at(table, second, column)
            rows = f"{first} − {second} + {slack:.0%}" if slack else f"{first} − {second}"
            margin = -slack * abs(lower.mean) if lower else 0
            differences[f"{rows} in Table {table}, {column}"] = welch(upper, lower, margin)
        return differences

    def _at(self, table: int | str, row: str, column: str) -> Summary | None:
        return self._tables[f"goalzero-{table}"].summary(self._results, row, column)

    def _values(self, table: int, row: str, column: str, measure: str = "score") -> list:
        entry = self._tables[f"goalzero-{table}"].grid[row][column]
        return EntrySpec(entry.cell, measure).values(self._results) if entry else []

    def _beats(self, table: int, *rivals: str) -> Differences:
        return self._above(table, *(("GoalZero", rival) for rival in rivals))

    def _lead(self, table: int, budget: int) -> Summary | None:
        scores = [
            self._values(table, row, f"T=10, K={budget}") for row in ("GoalZero", "WS-option")
        ]
        leads = [first - second for first, second in zip(*scores, strict=False)]
        return mean_and_error(leads) if leads else None

    def _sample_efficiency(self) -> Differences:
        """Compares mean validation returns over the games that both agents played."""
        differences: Differences = {}
        columns = self._tables["goalzero-1"].columns
        for table, rival, column in itertools.product(_MAIN.values(), BASELINES, columns):
            label = f"GoalZero − {rival} during training for Table {table}, {column}"
            # Each side has the shape [seeds, validations, (games, return)].
            sides = [np.array(self._values(table, r, column, "curve")) for r in ("GoalZero", rival)]
            differences[label] = None
            if all(side.size for side in sides):
                # The first validation is left out, since untrained weights score arbitrarily.
                start, end = max(s[0, 1, 0] for s in sides), min(s[0, -1, 0] for s in sides)
                games = np.linspace(start, end, 10)
                means = [[np.interp(games, *curve.T).mean() for curve in side] for side in sides]
                differences[label] = welch(mean_and_error(means[0]), mean_and_error(means[1]))
        return differences

    def _robustness(self) -> Differences:
        differences: Differences = {}
        for number in range(7, 12):
            table = self._tables[f"goalzero-{number}"]
            for row in sorted(table.grid.keys() - {table.reference}):
                both_ways = (row, table.reference), (table.reference, row)
                differences |= self._above(number, *both_ways, slack=0.05)
        return differences

    def _smoothness(self, problem: str) -> Difference | None:
        per_seed = self._values(15, problem, "Kendall’s τ_b", "geometry")
        return Difference(*stats.kendalltau(*np.concatenate(per_seed).T)) if per_seed else None

    def _latency(self) -> Differences:
        if len(self._tables["goalzero-19"].processors(self._results)) > 1:
            return {}
        pairs = [*(("GoalZero", rival) for rival in BASELINES), ("Flat MuZero", "GoalZero")]
        # An agent that spends everything on one day has a quick median day, so episodes count.
        return {k: d for k, d in self._above(19, *pairs).items() if k.endswith("episode, ms")}
