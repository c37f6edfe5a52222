"""From results to files: the page, its figures, each table in every format, and the README's."""

import math
import re
import string
from pathlib import Path

from matplotlib.figure import Figure

from envs.support.files import write_atomically
from experiments.analysis.curves import save_figure
from experiments.tables import claims
from experiments.tables.catalogue import Catalogue
from experiments.tables.formats import NOT_RUN, Table, show
from experiments.tables.results import Results
from experiments.tables.specs import FigureSpec, Spec

PAGE = "tables.md"

_TEMPLATES = Path(__file__).with_name("templates")
_FORMATS = {"md": Table.as_markdown, "tex": Table.as_latex, "csv": Table.as_csv}


def write(catalogue: Catalogue, results: Results, folder: Path) -> None:
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    write_atomically(folder / PAGE, page(catalogue, results).encode())
    for name, spec in catalogue.specs.items():
        if isinstance(spec, FigureSpec):
            save_figure(draw(spec, results), folder / "figures" / f"{name}.png")
        else:
            table = Table(spec, results)
            for suffix, render in _FORMATS.items():
                write_atomically(folder / f"{name}.{suffix}", render(table).encode())


def draw(spec: FigureSpec, results: Results) -> Figure:
    rows = math.ceil(len(spec.panels) / spec.columns)
    figure = Figure(figsize=(11, 0.6 + rows * 9 / spec.columns), layout="constrained")
    figure.subplots(rows, spec.columns, sharey=spec.share_y)
    for axes, (title, draw_panel) in zip(figure.axes, spec.panels.items(), strict=True):
        axes.set_title(title)
        draw_panel(axes, results)
        if not axes.has_data():
            axes.text(0.5, 0.5, NOT_RUN, ha="center", transform=axes.transAxes)
    # Panels without a legend share one, since a legend inside would hide their curves.
    bare = [axes for axes in figure.axes if not axes.get_legend()]
    curves = {line.get_label(): line for axes in bare for line in axes.lines}
    if named := [line for label, line in curves.items() if not str(label).startswith("_")]:
        figure.legend(handles=named, loc="outside lower center", ncols=5)
    return figure


def page(catalogue: Catalogue, results: Results) -> str:
    def markdown(spec: Spec) -> str:
        if isinstance(spec, FigureSpec):
            has_data = any(axes.has_data() for axes in draw(spec, results).axes)
            image = f"![{spec.title}](figures/{spec.name}.png)" if has_data else "Not run."
            return f"### {spec.title}\n\n{spec.caption}\n\n{image}\n"
        return Table(spec, results).as_markdown()

    cells, tested = catalogue.cells().values(), claims.Claims(catalogue, results)
    records = [record for cell in cells for record in results.records(cell)]
    return string.Template((_TEMPLATES / PAGE).read_text("utf-8")).substitute(
        vars(catalogue.tier),
        cells=len(cells),
        done=sum(not results.missing_seeds(cell) for cell in cells),
        hours=f"{sum(record['cpu_seconds'] for record in records) / 3600:.1f}",
        hardware=", ".join(sorted({record["hardware"] for record in records})) or "none",
        goalzero_claims=claims.as_markdown(tested.of_goalzero()),
        arl_claims=claims.as_markdown(tested.of_arl()),
        **{name: "\n".join(map(markdown, specs)) for name, specs in catalogue.sections.items()},
    )


def with_results(readme: str, catalogue: Catalogue, results: Results) -> str:
    """Fills each block from `<!-- make tables: NAME -->` to `<!-- end -->` from templates/NAME.md.

    There, `{TABLE;ROW;COLUMN}` is our figure, and `{TABLE;ROW;COLUMN;paper}` is the paper's.
    """

    def figure(match: re.Match) -> str:
        name, row, column, *printed = match[1].split(";")
        table = catalogue.tables[name]
        if printed:
            return table.printed(row, column)
        summary = table.summary(results, row, column) if row in table.grid else None
        return show(summary, min(table.digits, 1)) if summary else NOT_RUN

    def block(match: re.Match) -> str:
        template = (_TEMPLATES / f"{match[2]}.md").read_text("utf-8")
        return match[1] + re.sub(r"{(.+?)}", figure, template)

    markers = r"(<!-- make tables: (papers|additions) -->\n).*?(?=<!-- end -->)"
    return re.sub(markers, block, readme, flags=re.DOTALL)
