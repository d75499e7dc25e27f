"""Write docs/tables.md from the tables' definitions: python scripts/table_reference.py"""

from numbers import Real
from pathlib import Path

from fairboot.report.definitions import TABLES, Column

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
FEWEST_SHARED = 4
KINDS = {str: "text", int: "whole number", float: "number", Real: "number", bool: "true or false"}


def _named(columns: list[Column]) -> str:
    return ", ".join(f"`{name}`" for column in columns for name in column.names.split())


def page() -> str:
    """A table lists by name alone the columns that it shares with the earlier one most like it."""
    lines = [OPENING]
    earlier: dict[str, set[Column]] = {"": set()}
    for name, table in TABLES.items():
        like = max(earlier, key=lambda other: len(earlier[other] & set(table.columns)))
        shared = [column for column in table.columns if column in earlier[like]]
        shared = shared if len(shared) >= FEWEST_SHARED else []
        earlier[name] = set(table.columns)
        lines += [f"## `{name}`\n", f"{table.about}\n"]
        if len(shared) == len(earlier[like]) > 0:
            lines.append(f"It has all the columns of `{like}`.\n")
        elif shared:
            lines.append(f"As in `{like}`: {_named(shared)}.\n")
        if own := [column for column in table.columns if column not in shared]:
            lines += ["| column | type | meaning |", "|---|---|---|"]
            lines += [f"| {_named([x])} | {KINDS[x.type]} | {x.meaning} |" for x in own]
            lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
