"""A table as Markdown, LaTeX and CSV."""

import csv
import dataclasses
import io
import re

from experiments.tables.results import Results
from experiments.tables.specs import TableSpec
from experiments.tables.statistics import Summary, welch

NOT_RUN, _UNDEFINED = "not run", "undefined"

_LATEX = {"±": r"$\pm$", "τ_b": r"$\tau_b$", "τ": r"$\tau$", "ρ": r"$\rho$", "κ": r"$\kappa$"}
_LATEX |= {"’": "'", "<": "$<$", "−": "$-$", "`": ""} | {
    special: f"\\{special}" for special in "_%&#"
}


@dataclasses.dataclass(frozen=True)
class TableEntry:
    summary: Summary | None
    remark: str  # why there is no summary
    p: float | None  # against the table's reference row
    printed: str

    @property
    def was_run(self) -> bool:
        return self.summary is not None or self.remark == _UNDEFINED

    def lines(self, digits: int) -> list[str]:
        ours = self.remark
        if self.summary:
            notes = [f"n={self.summary.seeds}"] if self.summary.seeds else []
            notes += [] if self.p is None else [show_p(self.p)]
            ours = show(self.summary, digits) + (f" ({', '.join(notes)})" if notes else "")
        return [ours, f"paper: {self.printed}"] if self.printed else [ours]


class Table:
    """A table's spec, filled in from the results."""

    def __init__(self, spec: TableSpec, results: Results) -> None:
        self.spec = spec
        self.rows = {
            spec.labels.get(row, row): [_fill(spec, results, row, c) for c in spec.columns]
            for row in spec.grid
        }
        self._run = {k: row for k, row in self.rows.items() if any(e.was_run for e in row)}
        # A task's five goals are named once.
        others = dict.fromkeys(k.partition(", goal ")[0] for k in self.rows if k not in self._run)
        self._not_run = f"Not run: {', '.join(others)}." if others else ""
        for pair in spec.differences if self._run else ():
            row = [_difference(spec, results, pair, column) for column in spec.columns]
            self.rows[" − ".join(pair)] = self._run[" − ".join(pair)] = row
        self._caption = spec.caption
        if spec.reference:
            reference = spec.labels.get(spec.reference, spec.reference)
            self._caption += f" Tests are against the row {reference}."
        if spec.timed and len(processors := spec.processors(results)) > 1:
            self._caption += f" The times come from different processors: {'; '.join(processors)}."

    def as_markdown(self) -> str:
        rows = [["", *self.spec.columns]]
        for label, row in self._run.items():
            rows.append([label, *("<br>".join(entry.lines(self.spec.digits)) for entry in row)])
        body = markdown_grid(rows) if self._run else ""
        parts = [f"### {self.spec.title}", self._caption, body, self._not_run]
        return "\n\n".join(filter(None, parts)) + "\n"

    def as_latex(self) -> str:
        """The document must load the package booktabs."""

        def stack(entry: TableEntry) -> str:
            # The braces keep a line that starts with a bracket from being read as an option.
            lines = r"\\".join(f"{{{_escape(text)}}}" for text in entry.lines(self.spec.digits))
            return rf"\shortstack[r]{{{lines}}}"

        rows = [[_escape(label), *map(stack, row)] for label, row in self._run.items()]
        title = re.sub(r"^Table \d+: ", "", self.spec.title)  # LaTeX numbers its own tables
        caption = f"{title}. {self._caption} {self._not_run}".strip()
        lines = [
            r"\begin{table}\centering\footnotesize",
            rf"\caption{{{_escape(caption)}}}\label{{tab:{self.spec.name}}}",
            rf"\begin{{tabular}}{{l{'r' * len(self.spec.columns)}}}\toprule",
            " & ".join(["", *map(_escape, self.spec.columns)]) + r" \\ \midrule",
            *(" & ".join(row) + r" \\" for row in rows),
            r"\bottomrule\end{tabular}\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def as_csv(self) -> str:
        """This format also has the rows that were not run, with the paper's figures for them."""
        text = io.StringIO()
        fields = ["row", "column", "mean", "sem", "low", "high", "seeds", "p", "paper", "remark"]
        writer = csv.DictWriter(text, fields, lineterminator="\n", extrasaction="ignore")
        writer.writeheader()
        for label, row in self.rows.items():
            for column, entry in zip(self.spec.columns, row, strict=True):
                line = {"row": label, "column": column, "paper": entry.printed} | vars(entry)
                if entry.summary:
                    line |= vars(entry.summary)
                    line["low"], line["high"] = entry.summary.interval or (None, None)
                writer.writerow(line)
        return text.getvalue()


def show(summary: Summary, digits: int) -> str:
    text = f"{summary.mean:z.{digits}f}"
    if summary.interval:
        low, high = summary.interval
        return f"{text} [{low:z.{digits}f}, {high:z.{digits}f}]"
    return text if summary.sem is None else f"{text} ± {summary.sem:.{digits}f}"


def show_p(p: float) -> str:
    if p < 0.001:
        return "p<0.001"
    return f"p={p:.3f}" if p < 0.1 else f"p={p:.2f}"


def markdown_grid(rows: list[list[str]]) -> str:
    header, *body = rows
    lines = (f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))
    return "\n".join(lines).replace("p<0", "p&lt;0")


def _fill(spec: TableSpec, results: Results, row: str, column: str) -> TableEntry:
    entry, printed = spec.grid[row][column], spec.printed(row, column)
    if not (summary := spec.summary(results, row, column)):
        if entry and any(entry.measure in record for record in results.records(entry.cell)):
            return TableEntry(None, _UNDEFINED, None, printed)
        return TableEntry(None, NOT_RUN if entry or printed else "", None, printed)
    tested = spec.reference not in ("", row)
    difference = welch(summary, spec.summary(results, spec.reference, column)) if tested else None
    return TableEntry(summary, "", difference.p if difference else None, printed)


def _difference(spec: TableSpec, results: Results, rows: tuple, column: str) -> TableEntry:
    first, second = (spec.summary(results, row, column) for row in rows)
    if difference := welch(first, second):
        return TableEntry(Summary(difference.mean), "", difference.p, "")
    return TableEntry(None, NOT_RUN, None, "")


def _escape(text: str) -> str:
    return re.sub("|".join(map(re.escape, _LATEX)), lambda found: _LATEX[found[0]], text)
