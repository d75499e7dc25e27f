"""Write docs/tables.md from the tables' definitions: python scripts/table_reference.py"""

from collections import Counter
from pathlib import Path

from fairboot.report.definitions import TABLES, Column

PAGE = Path(__file__).parents[1] / "docs" / "tables.md"
OPENING = """# Tables

Look up any table's columns here. An audit gives a table with `--table NAME` or `.table(NAME)`, and
it begins with the column `attribute`. A study writes `results/tables/NAME.csv`, which begins with
`dataset`, `learner`, `inputs`, `mitigation`, `split` and `attribute`. For a model that the study
did not train, `learner` is its name and `inputs` is `given`.

A column holds numbers unless it is marked otherwise. Rates are fractions, and `low` and `high` are
the ends of an interval. An undefined value is an empty cell, or `null` in JSON, which also stands
for an infinite limit. Text that a spreadsheet would run as a formula gets a leading `'`.
"""
FEWEST_TABLES = 3  # that make a column a common one
KINDS = {str: " (text)", int: " (integer)", bool: " (boolean)"}


def _named(columns: list[Column]) -> str:
    return ", ".join(f"`{name}`" for column in columns for name in column.names.split())


def _described(columns: list[Column]) -> list[str]:
    rows = [f"| {_named([x])}{KINDS.get(x.type, '')} | {x.meaning} |" for x in columns]
    return ["| column | meaning |", "|---|---|", *rows, ""] if rows else []


def _base(name: str) -> str | None:
    """The largest earlier table whose columns are all in this one."""
    names, columns = list(TABLES), set(TABLES[name].columns)
    inside = [x for x in names[: names.index(name)] if set(TABLES[x].columns) <= columns]
    return max(inside, key=lambda x: len(TABLES[x].columns), default=None)


def _added(name: str) -> list[Column]:
    inherited = TABLES[base].columns if (base := _base(name)) else ()
    return [column for column in TABLES[name].columns if column not in inherited]


def page() -> str:
    """A column that several tables have is described once."""
    uses = Counter(column for name in TABLES for column in _added(name))
    common = [column for column, count in uses.items() if count >= FEWEST_TABLES]
    lines = [OPENING, "## Common columns\n", *_described(common)]
    for name, table in TABLES.items():
        about, added = table.about, _added(name)
        if base := _base(name):
            about += f" It has all the columns of `{base}`."
        if shared := [column for column in added if column in common]:
            about += f" [Common columns](#common-columns): {_named(shared)}."
        lines += [f"## `{name}`\n", f"{about}\n"]
        lines += _described([column for column in added if column not in common])
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
