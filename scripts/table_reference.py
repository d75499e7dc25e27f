"""Write docs/tables.md from the tables' definitions: python scripts/table_reference.py"""

from numbers import Real
from pathlib import Path

from fairboot.report.definitions import TABLES

PAGE = Path(__file__).parents[1] / "docs" / "tables.md"
OPENING = """# Tables

This page lists every column of every table, and [Terms](terms.md) defines the words.
`scripts/table_reference.py` generates it from the tables' definitions.

A study writes each table to `results/tables/NAME.csv`. There it begins with the columns `dataset`,
`learner`, `inputs`, `mitigation`, `split` and `attribute`, which say what a row is about. For a
model that the study did not train, `learner` is the model's name and `inputs` is `given`. An audit
gives a table with `--table NAME`, or with `.table(NAME)` in Python. There it begins with
`attribute`.

Rates are fractions, and `low` and `high` are the ends of an interval. An undefined value is an
empty cell, or `null` in JSON, which also stands for an infinite limit. Text that a spreadsheet
would run as a formula gets a leading `'`.
"""
KINDS = {str: "text", int: "whole number", float: "number", Real: "number", bool: "true or false"}


def page() -> str:
    lines = [OPENING]
    for name, table in TABLES.items():
        if name == "adjusted_extremes":
            lines.append(f"## `{name}`\n\n{table.about} Its columns are those of `adjusted`.\n")
            continue
        lines += [
            f"## `{name}`\n",
            f"{table.about}\n",
            "| column | type | meaning |",
            "|---|---|---|",
        ]
        for column in table.columns:
            names = ", ".join(f"`{name}`" for name in column.names.split())
            lines.append(f"| {names} | {KINDS[column.type]} | {column.meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
