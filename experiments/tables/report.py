"""From results to files: the page, its figures, and each table in every format."""

import dataclasses
import re
import string
from pathlib import Path

from envs.support.files import write_atomically
from experiments.analysis.curves import save_figure
from experiments.tables import claims, formats
from experiments.tables.catalogue import Catalogue
from experiments.tables.exhibits import Entry, Exhibit, Picture, Table
from experiments.tables.results import Results
from experiments.tables.verdicts import Finding

PAGE, FIGURES = "tables.md", "figures"

_TEMPLATE = Path(__file__).with_name("page.md")
_FORMATS = {"md": formats.as_markdown, "tex": formats.as_latex, "csv": formats.as_csv}
_HEADLINE = re.compile(r"(?<=<!-- make tables -->\n).*?(?=<!-- end -->)", re.DOTALL)
# Each label's rows in the timing table and in Table 16. A column takes the first that it has.
_HEADLINE_ROWS = {
    "GoalZero, `tuned`": ("GoalZero, tuned: 64 simulations", "GoalZero, tuned"),
    "Its low level alone, on an even schedule": ("even-learned, tuned",),
    "A greedy rule": ("`greedy`", "average-score", "greedy"),
    "The best planner": ("`optimal`", "mean-field", "beam"),
}


def write_page(catalogue: Catalogue, results: Results, folder: Path) -> None:
    (folder / FIGURES).mkdir(parents=True, exist_ok=True)
    write_atomically(folder / PAGE, page(catalogue, results).encode())
    for exhibit in catalogue.exhibits.values():
        if isinstance(exhibit, Picture):
            save_figure(exhibit.draw(results), folder / FIGURES / f"{exhibit.name}.png")


def write_tables(catalogue: Catalogue, results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for table in catalogue.exhibits.values():
        if isinstance(table, Table):
            shown, boxes = _with_caveat(table, results), formats.fill(table, results)
            for suffix, render in _FORMATS.items():
                write_atomically(folder / f"{table.name}.{suffix}", render(shown, boxes).encode())


def page(catalogue: Catalogue, results: Results) -> str:
    tier, evidence = catalogue.tier, claims.Evidence(catalogue, results)

    def exhibits(paper: str) -> str:
        own = (shown for name, shown in catalogue.exhibits.items() if name.startswith(paper))
        return "\n".join(_exhibit(shown, results) for shown in own)

    text = string.Template(_TEMPLATE.read_text("utf-8")).substitute(
        tier=tier.name,
        about=tier.about,
        status=_status(catalogue, results),
        episodes=tier.episodes,
        large_episodes=tier.large_episodes,
        goalzero_claims=_findings(claims.goalzero_findings(evidence)),
        additions=formats.markdown_grid(claims.additions(evidence)),
        arl_claims=_findings(claims.arl_findings(evidence)),
        goalzero_exhibits=exhibits("goalzero"),
        arl_exhibits=exhibits("arl"),
    )
    return text.rstrip() + "\n"


def with_headline(readme: str, catalogue: Catalogue, results: Results) -> str:
    """Renews the table between the README's two markers."""
    timing, papers = catalogue.table("goalzero-timing"), catalogue.table("goalzero-16")
    columns = [(timing, name) for name in timing.columns] + [(papers, "AIM"), (papers, "SOP")]

    def figure(table: Table, column: str, rows: tuple[str, ...]) -> str:
        slots = (table.slots[row][column] for row in rows if row in table.slots)
        summary = next(slot for slot in slots if isinstance(slot, Entry)).summary(results)
        return formats.show(summary, 1) if summary else formats.NOT_RUN

    printed = [papers.printed("GoalZero", name) if at is papers else "" for at, name in columns]
    rows = [
        ["", *(f"`{name}`, %" if table is timing else name for table, name in columns)],
        *([label, *(figure(*c, own) for c in columns)] for label, own in _HEADLINE_ROWS.items()),
        ["The paper's figure for GoalZero", *printed],
    ]
    return _HEADLINE.sub(lambda _: formats.markdown_grid(rows), readme)


def _with_caveat(table: Table, results: Results) -> Table:
    return dataclasses.replace(table, caption=f"{table.caption} {table.caveat(results)}".rstrip())


def _exhibit(exhibit: Exhibit, results: Results) -> str:
    if isinstance(exhibit, Table):
        return formats.as_markdown(_with_caveat(exhibit, results), formats.fill(exhibit, results))
    image = f"![{exhibit.title}]({FIGURES}/{exhibit.name}.png)"
    return f"### {exhibit.title}\n\n{exhibit.caption}\n\n{image}\n"


def _findings(findings: list[Finding]) -> str:
    rows = [[finding.claim, f"**{finding.verdict}**", finding.evidence] for finding in findings]
    return formats.markdown_grid([["Claim", "Verdict", "Evidence"], *rows])


def _status(catalogue: Catalogue, results: Results) -> str:
    cells = catalogue.cells().values()
    done = sum(not results.missing_seeds(cell) for cell in cells)
    status = f"**{done} of the tier's {len(cells)} cells have been run**"
    if not (records := [record for cell in cells for record in results.records(cell)]):
        return f"{status}."
    hours = sum(record["cpu_seconds"] for record in records) / 3600
    hardware = ", ".join(sorted({record["hardware"] for record in records}))
    return f"{status}, in {hours:.1f} CPU hours on {hardware}. Each result names its commit."
