"""Tables and bullets for a terminal."""

import textwrap

from tabulate import tabulate

from fairboot.report.tables.grids import Grid

WIDTH = 100


def as_text(grid: Grid) -> str:
    """Its columns that have a `brief` heading; empty if it has no records."""
    columns = [column for column in grid.columns if column.brief is not None]
    rows = []
    section = None
    for record in grid.records:
        cells = [column.show(record) for column in columns]
        if grid.section:
            if section != (section := grid.section(record)):
                rows.append([section])
            cells[0] = f"  {cells[0]}"
        rows.append(cells)
    if not rows:
        return ""
    headings = [column.brief or "" for column in columns]
    align = ["left", *["right"] * (len(columns) - 2), "left"]
    rows = [row + [""] * (len(columns) - len(row)) for row in rows]
    return tabulate(rows, headings, disable_numparse=True, colalign=align, preserve_whitespace=True)


def hanging(text: str, mark: str) -> str:
    indent = " " * len(mark)
    return textwrap.fill(
        text, WIDTH, initial_indent=mark, subsequent_indent=indent, break_on_hyphens=False
    )


def bullets(lines: list[str]) -> str:
    return "\n".join(hanging(line, "- ") for line in lines)


def blocks(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
