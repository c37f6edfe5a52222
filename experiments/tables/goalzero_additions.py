"""Our own tables beside the GoalZero paper's: our agents and planners, and controls."""

from experiments.tables import goalzero_tables as paper
from experiments.tables.goalzero_tables import GOALZERO, PROBLEMS, Methods, named
from experiments.tables.specs import EntrySpec, TableSpec, grid
from experiments.tables.statistics import Summary, mean_and_error
from experiments.tables.tiers import TIMING, Method, Setting, Tier

SCHEDULE, CONTROL = "`budget-schedule`", "`even-learned`, `tuned`"
TUNED = {
    SCHEDULE: Method("budget-schedule", preset="tuned"),
    CONTROL: Method("even-learned", preset="tuned"),
    "WS-option, `tuned`": Method("ws-option", preset="tuned"),
}
PLANNERS = {"aim": ["mean-field", "rr-greedy"], "sop": ["beam"]}

_TIGHT = {"sop-tight, K=60": Setting("sop-tight", budget=60)}
_WORST = "its worst seed"
_ON_MARKET_ALONE = {"best-first", "fixed-plan", *(f"simulations@{n}" for n in (4, 16, 256))}


def goalzero_additions(tier: Tier, real_graph: bool) -> list[TableSpec]:
    def scores(problem: str, where: str, columns: dict[str, Setting], rivals: Methods) -> TableSpec:
        return TableSpec(
            f"goalzero-tuned-{where.lower()}",
            f"Our agents and planners on {where}",
            "Test returns, beside the paper's algorithm.",
            grid({**rivals, **TUNED, **named(*PLANNERS[problem])}, columns, tier.entry),
            reference="GoalZero",
            differences=((SCHEDULE, CONTROL),),
        )

    goalzero: Methods = {"GoalZero": GOALZERO}
    costs = {SCHEDULE: tier.learner(TUNED[SCHEDULE], PROBLEMS["AIM"])}
    return [
        _rollout_search(tier),
        _budget_schedule(tier),
        scores("aim", "AIM", paper.settings_of("aim") | paper.large_graph(real_graph), goalzero),
        scores("sop", "SOP", paper.settings_of("sop"), goalzero),
        scores("sop", "sop-tight", _TIGHT, paper.papers_methods("sop")),
        *(
            TableSpec(
                f"goalzero-large-{problem}",
                f"Our planner on larger instances of {problem.upper()}",
                f"Test returns in the settings of Table {number}.",
                paper.larger_instances(tier, problem, goalzero | named(PLANNERS[problem][0])),
                reference="GoalZero",
            )
            for problem, number in (("aim", 12), ("sop", 13))
        ),
        TableSpec(
            "goalzero-tuned-costs",
            "What the budget schedule costs",
            "Measured as in Table 18.",
            grid(costs, paper.COSTS, lambda cell, part: EntrySpec(cell, "cost", part)),
            timed=True,
        ),
        *_controls(tier),
    ]


def _rollout_search(tier: Tier) -> TableSpec:
    agent = Method("rollout-search", preset="tuned")
    rows: dict[str, tuple[Method | str, str]] = {
        "`rollout-search`, with 64 simulations": (agent, "score"),
        _WORST: (agent, "score"),
        **{f"the same weights, with {n}": (agent, f"simulations@{n}") for n in (256, 16, 4)},
        "with no search: the prior's first choice": (agent, "simulations@1"),
        "with even budgets": (agent, "evenly"),
        CONTROL: (TUNED[CONTROL], "score"),
        **{p: (p, "score") for p in ("optimal", "best-first", "fixed-plan", "greedy", "random")},
    }

    def entry(row: str, setting: Setting) -> EntrySpec | None:
        who, measure = rows[row]
        if setting.problem != "market" and {who, measure} & _ON_MARKET_ALONE:
            return None
        cell = tier.planner(who, setting) if isinstance(who, str) else tier.learner(who, setting)
        statistic = (lambda scores: Summary(min(scores))) if row == _WORST else mean_and_error
        return EntrySpec(cell, measure, None, statistic, tier.entry("optimal", setting))

    return TableSpec(
        "goalzero-timing",
        "Rollout search",
        "In these three problems timing decides the score, and the planner `optimal` is exact. "
        f"Test returns are in percent of its return on the same {10 * tier.episodes:,} worlds. All "
        "three problems get the same settings.",
        grid({row: row for row in rows}, {name: Setting(name) for name in TIMING}, entry),
        digits=1,
    )


def _budget_schedule(tier: Tier) -> TableSpec:
    alone, even = "no search", "even budgets"
    measures = {SCHEDULE: "score", alone: "simulations@1", even: "evenly"}
    large = {"AIM, N=2,500, K=60": Setting("aim", budget=60, nodes=2500, full_test=True)}
    columns = PROBLEMS | large | {"SOP, T=20, K=10": Setting("sop", 20, 10)} | _TIGHT
    return TableSpec(
        "goalzero-pace",
        "Budget schedule",
        f"Test returns on {tier.episodes} worlds, at N=500, T=10 and K=70 unless a column says "
        "otherwise. The first three rows have the same weights.",
        grid(
            measures, columns, lambda measure, at: tier.entry(TUNED[SCHEDULE], at, measure=measure)
        )
        | grid(named("mean-field", "mean-field-halving", "beam"), columns, tier.entry),
        reference=SCHEDULE,
        differences=((SCHEDULE, alone), (alone, even)),
    )


def _controls(tier: Tier) -> list[TableSpec]:
    alone, control = "its low level alone", "`even-learned`"
    ablated = {
        "GoalZero": (GOALZERO, "score"),
        alone: (GOALZERO, "evenly"),
        "C": (Method(variant="C"), "score"),
        control: (Method("even-learned"), "score"),
    }
    with_subgoals = {"GoalZero": GOALZERO, "B": Method(variant="B")}
    learners = paper.LEARNERS | paper.MODEL_BASED | TUNED
    spent = {
        f"{name}, {label}": (setting, 0, measure)
        for name, setting in PROBLEMS.items()
        for label, measure in (("games", "games"), ("CPU s", "cpu_seconds"))
    }
    return [
        TableSpec(
            "goalzero-search",
            "What GoalZero's high level adds",
            "Test returns at T=10, K=70. The second row plays GoalZero's weights under even "
            "budgets, and `even-learned` is also trained under them. Variant C searches, but has "
            "none of the geometry's losses.",
            grid(ablated, PROBLEMS, lambda row, at: tier.entry(row[0], at, measure=row[1])),
            reference="GoalZero",
            differences=(("C", control), *(("GoalZero", row) for row in ("C", control, alone))),
        ),
        TableSpec(
            "goalzero-subgoals",
            "Do GoalZero's subgoals differ in what they pick?",
            "The percentage of pairs of subgoals that choose the same next node, in the same state "
            "and with the same budget. The states are those of Table 14.",
            grid(with_subgoals, PROBLEMS, lambda who, at: tier.entry(who, at, measure="agreement")),
            digits=0,
        ),
        TableSpec(
            "goalzero-effort",
            "Training budgets",
            "The games and the CPU seconds of one seed at T=10, K=70. The seconds include its "
            "share of compiling, its validations and its test.",
            grid(learners, spent, lambda method, column: tier.entry(method, *column)),
            digits=0,
            timed=True,
        ),
    ]
