import io
from pathlib import Path

import openpyxl

FILES = Path(__file__).parents[2] / "fixtures" / "files"


def arcs_of(network):
    pairs = zip(network.tails, network.heads, strict=True)
    return sorted((network.labels[tail], network.labels[head]) for tail, head in pairs)


def workbook(**sheets):
    book, saved = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def short(value):
    return ascii(value)[:30]
