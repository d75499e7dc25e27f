"""Set a table as Markdown, keeping users' text as text."""

import re

from tabulate import tabulate

from fairboot.report.tables.paper import PaperTable


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def markdown(table: PaperTable, number: int | None = None) -> str:
    header = list(map(_markdown_text, table.titles))
    align = ["left"] * table.text_columns + ["right"] * (len(header) - table.text_columns)
    rows = [list(map(_markdown_text, row)) for row in table.rows]
    rows = [[f"**{row[0]}**"] if len(row) < len(header) else row for row in rows]
    body = tabulate(rows, header, "pipe", disable_numparse=True, colalign=align if rows else None)
    opening = "" if number is None else f"Table {number}. "
    return f"{opening}{_markdown_text(table.caption)}\n\n{body}\n"
