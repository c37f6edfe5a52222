"""The ARL paper's Figures 2 and 6, which are both drawn from its Table 1."""

import functools

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.tables.arl_tables import AGENTS, PAPERS_TASKS, RELATIVE
from experiments.tables.exhibits import Picture, Table
from experiments.tables.formats import NOT_RUN
from experiments.tables.results import Results
from experiments.tables.statistics import Summary, bootstrapped_mean

# By task and agent, each seed's success.
Scores = dict[str, dict[str, np.ndarray]]

BASELINES = [agent for agent in AGENTS if agent not in RELATIVE]


def arl_figures(table: Table) -> list[Picture]:
    gain = "the gain over the best other agent, by state dimensions for each million samples"
    return [
        Picture(
            "arl-figure-2",
            "Figure 2: success over all tasks, and where ARL gains",
            f"Over the tasks on which every agent has run. Left: mean success. Right: {gain}; "
            "ARLi and ARLe are not set against each other. Bars are 95% bootstrap intervals.",
            table.entries,
            functools.partial(_draw_aggregate, table),
        ),
        Picture(
            "arl-figure-6",
            "Figure 6: where the baselines gain",
            f"Likewise {gain}. Above, ARLi and ARLe count among the others; below, they do not.",
            table.entries,
            functools.partial(_draw_baselines, table),
        ),
    ]


def complete_scores(table: Table, results: Results) -> Scores:
    """Of the tasks on which every agent has all its seeds."""
    scores = {}
    for task in table.slots:
        found = {agent: table.summary(results, task, agent) for agent in AGENTS}
        samples = {agent: np.array(s.samples) for agent, s in found.items() if s}
        if len(samples) == len(AGENTS) and len(set(map(len, samples.values()))) == 1:
            scores[task] = samples
    return scores


def aggregate(scores: Scores, agent: str) -> Summary:
    return bootstrapped_mean(list(np.mean([task[agent] for task in scores.values()], axis=0)))


def gains(scores: Scores, agent: str, rivals: list[str]) -> list[tuple[float, Summary]]:
    """For each task, its sparsity, and the agent's success less the best rival's mean."""
    points = []
    for name, task in scores.items():
        facts = PAPERS_TASKS[name]
        best = max(task[rival].mean() for rival in rivals if rival != agent)
        sparsity = facts.observation_size / round(facts.episodes * facts.rows / 1e6)
        points.append((sparsity, bootstrapped_mean(list(task[agent] - best))))
    return points


def _draw_aggregate(table: Table, results: Results) -> Figure:
    scores = complete_scores(table, results)
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    left, *others = figure.subplots(1, 3)
    left.set(title=f"{len(scores)} of {len(PAPERS_TASKS)} tasks", ylabel="success, %")
    if scores:
        means = [aggregate(scores, agent) for agent in AGENTS]
        colours = [f"C{index}" for index in range(len(AGENTS))]
        labels = [f"{agent}\n{s.mean:.1f}" for agent, s in zip(AGENTS, means, strict=True)]
        left.bar(labels, [s.mean for s in means], yerr=_bars(means), color=colours)
        left.set_ylim(0, max(1.1 * left.get_ylim()[1], 5))
        left.tick_params(axis="x", labelsize="x-small")
    else:
        say_not_run(left)
    for axes, agent in zip(others, RELATIVE, strict=True):
        _draw_gains(axes, scores, agent, BASELINES)
    return figure


def _draw_baselines(table: Table, results: Results) -> Figure:
    scores = complete_scores(table, results)
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    panels = figure.subplots(2, 4, sharey=True)
    for row, rivals in zip(panels, (list(AGENTS), BASELINES), strict=True):
        for axes, agent in zip(row, BASELINES, strict=True):
            _draw_gains(axes, scores, agent, rivals)
    return figure


def _draw_gains(axes: Axes, scores: Scores, agent: str, rivals: list[str]) -> None:
    axes.set(title=agent, xlabel="dimensions / 1M samples", ylabel="gain, points")
    if not scores:
        say_not_run(axes)
        return
    points = gains(scores, agent, rivals)
    x, y = np.array([[sparsity, gain.mean] for sparsity, gain in points]).T
    colour = f"C{list(AGENTS).index(agent)}"
    axes.errorbar(x, y, _bars([gain for _, gain in points]), fmt="o", color=colour)
    axes.axhline(0, color="0.7", lw=0.8)
    axes.set_xlim(0, 90)
    if np.ptp(x):
        ends = np.array([x.min(), x.max()])
        axes.plot(ends, np.polyval(np.polyfit(x, y, 1), ends), "--", color=colour)


def _bars(summaries: list[Summary]) -> np.ndarray:
    return np.abs([np.subtract(s.interval or s.mean, s.mean) for s in summaries]).T


def say_not_run(axes: Axes) -> None:
    axes.text(0.5, 0.5, NOT_RUN, ha="center", transform=axes.transAxes)
    axes.set(xticks=[], yticks=[])
