"""A table as Markdown, LaTeX and CSV."""

import csv
import dataclasses
import io
import re

from experiments.tables.exhibits import Entry, Table
from experiments.tables.results import Results
from experiments.tables.statistics import Summary, welch

NOT_RUN = "not run"

_LATEX = {
    "±": r"$\pm$",
    "τ_b": r"$\tau_b$",
    "τ": r"$\tau$",
    "ρ": r"$\rho$",
    "κ": r"$\kappa$",
    "’": "'",
    "<": "$<$",
    "`": "",
    **{special: f"\\{special}" for special in "_%&#"},
}


@dataclasses.dataclass(frozen=True)
class Box:
    """What one place in a table shows."""

    summary: Summary | None
    remark: str  # why there is no summary
    p: float | None  # against the table's reference row
    printed: str

    def lines(self, digits: int) -> list[str]:
        paper = [f"paper: {self.printed}"] if self.printed else []
        if self.summary is None:
            return [self.remark, *paper] if self.remark else paper
        notes = [f"n={self.summary.seeds}"] if self.summary.seeds else []
        notes += [] if self.p is None else [show_p(self.p)]
        return [show(self.summary, digits) + (f" ({', '.join(notes)})" if notes else ""), *paper]


def show(summary: Summary, digits: int) -> str:
    text = _number(summary.mean, digits)
    if summary.interval:
        return f"{text} [{', '.join(_number(end, digits) for end in summary.interval)}]"
    return text if summary.sem is None else f"{text} ± {summary.sem:.{digits}f}"


def show_p(p: float) -> str:
    return "p<0.001" if p < 0.001 else f"p={p:.3f}" if p < 0.1 else f"p={p:.2f}"


def fill(table: Table, results: Results) -> dict[str, list[Box]]:
    """By the rows' labels."""

    def box(row: str, column: str) -> Box:
        slot, summary = table.slots[row][column], table.summary(results, row, column)
        tested = summary and table.reference not in ("", row)
        reference = table.summary(results, table.reference, column) if tested else None
        difference = welch(summary, reference) if summary and reference else None
        if isinstance(slot, Entry):
            slot = NOT_RUN if results.missing_seeds(slot.request) else "undefined"
        remark = "" if summary else slot or ""
        return Box(
            summary, remark, difference.p if difference else None, table.printed(row, column)
        )

    return {table.labels.get(r, r): [box(r, c) for c in table.columns] for r in table.slots}


def as_markdown(table: Table, boxes: dict[str, list[Box]]) -> str:
    rows = [["", *table.columns]]
    for label, row in boxes.items():
        rows.append([label, *("<br>".join(box.lines(table.digits)) for box in row)])
    return f"### {table.title}\n\n{_caption(table)}\n\n{markdown_grid(rows)}"


def markdown_grid(rows: list[list[str]]) -> str:
    header, *body = rows
    lines = (f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *body))
    return "".join(lines).replace("p<0", "p&lt;0")


def as_latex(table: Table, boxes: dict[str, list[Box]]) -> str:
    """Needs the package booktabs."""

    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    def stack(box: Box) -> str:
        # The braces keep a line that starts with a bracket from being read as an option.
        lines = r"\\".join(f"{{{_escape(text)}}}" for text in box.lines(table.digits))
        return rf"\shortstack[r]{{{lines}}}"

    caption = f"{table.title.partition(': ')[2]}. {_caption(table)}"
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering\footnotesize",
            rf"\caption{{{_escape(caption[0].upper() + caption[1:])}}}",
            rf"\label{{tab:{table.name}}}",
            rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}",
            r"\toprule",
            line(["", *map(_escape, table.columns)]),
            r"\midrule",
            *(line([_escape(label), *map(stack, row)]) for label, row in boxes.items()),
            r"\bottomrule",
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def as_csv(table: Table, boxes: dict[str, list[Box]]) -> str:
    text = io.StringIO()
    fields = ["row", "column", "mean", "sem", "low", "high", "seeds", "p", "paper", "remark"]
    writer = csv.DictWriter(text, fields, lineterminator="\n")
    writer.writeheader()
    for label, row in boxes.items():
        for column, box in zip(table.columns, row, strict=True):
            ours = {}
            if found := box.summary:
                low, high = found.interval or (None, None)
                ours = {"mean": found.mean, "sem": found.sem, "low": low, "high": high}
                ours["seeds"] = found.seeds
            place = {"row": label, "column": column}
            writer.writerow(place | ours | {"p": box.p, "paper": box.printed, "remark": box.remark})
    return text.getvalue()


def _caption(table: Table) -> str:
    reference = table.labels.get(table.reference, table.reference)
    return table.caption + (f" Tests are against the row {reference}." if reference else "")


def _number(value: float, digits: int) -> str:
    return f"{value:z.{digits}f}"


def _escape(text: str) -> str:
    return re.sub("|".join(map(re.escape, _LATEX)), lambda found: _LATEX[found[0]], text)
