"""Auditing large files, beside a bare DuckDB `group by` of the same files.

python -m benchmarks.large_audit [another checkout, to compare a small audit's start with]
"""

import os
import sys
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.timing import ROOT, decisions, fairboot_command, in_turn, process, scratch

MILLION = 1_000_000
COLUMNS = ["--label=label", "--decision=decision", "--group=group"]
_ROWS = """
    select (hash(i, 1) % 100 < 45)::int as label, (hash(i, 2) % 100 < 40)::int as decision,
        'group ' || hash(i, 3) % 6 as "group" {more}
    from range({rows}) numbers(i)
"""
_UNUSED = "".join(f", hash(i, {n}) % 1000 as unused_{n}" for n in range(4, 34))
_NOTE = ", case when i % 100000 = 7 then 'two' || chr(10) || 'lines' else 'one' end as note"
_PARTS = "format parquet, partition_by year"
_YEAR = ", 2015 + i * 10 // {rows} as year"

# Rows, further columns, and how they are saved.
FILES = {
    "a Parquet folder, 10 million rows": (10 * MILLION, _YEAR, _PARTS),
    "a Parquet folder, 100 million rows": (100 * MILLION, _YEAR, _PARTS),
    "CSV, 10 million rows": (10 * MILLION, "", "format csv"),
    "the same with quoted line breaks": (10 * MILLION, _NOTE, "format csv"),
    "the same with every value quoted": (10 * MILLION, _NOTE, "format csv, force_quote *"),
    "the plain one with 30 unused columns": (10 * MILLION, _UNUSED, "format csv"),
    "CSV, 100 million rows": (100 * MILLION, "", "format csv"),
}


def save(path: Path, rows: int, more: str, form: str) -> None:
    query = _ROWS.format(rows=rows, more=more.format(rows=rows))
    duckdb.sql("set enable_progress_bar = false")
    duckdb.sql(f"copy ({query}) to '{path}' ({form})")


def bare_count(path: Path) -> list:
    source = f"read_parquet('{path}/*/*')" if path.is_dir() else f"read_csv('{path}')"
    query = f'select label, decision, "group", count(*) from {source} group by all'
    return [sys.executable, "-c", f"import duckdb; duckdb.sql({query!r}).fetchall()"]


def large_files() -> None:
    for name, recipe in FILES.items():
        with scratch() as folder:
            save(path := folder / "decisions", *recipe)
            audit = fairboot_command("audit", path, *COLUMNS)
            bare, ours = in_turn(3, partial(process, *bare_count(path)), partial(process, *audit))
            print(
                f"{name}: DuckDB {bare:.2f} s, audit {ours:.2f} s ({ours / bare:.2f}×),"
                f" {process(*audit)[1]:.0f} MB"
            )


def weighted_report() -> None:
    with scratch() as folder:
        weight = ", exp(hash(i, 4) % 1000003 / 3e5) as weight"
        save(path := folder / "decisions.csv", 3 * MILLION, weight, "format csv")
        audit = fairboot_command("audit", path, *COLUMNS, "--weight=weight")
        plain, report = in_turn(
            3, partial(process, *audit), partial(process, *audit, "--report", folder / "page.html")
        )
        print(f"3 million weights: {plain:.2f} s, and {report / plain:.2f}× with a report")


def small_start(other: Path) -> None:
    with scratch() as folder:
        decisions(1000, 2).to_csv(path := folder / "decisions.csv")
        theirs, ours = in_turn(
            15,
            *(
                partial(
                    process,
                    *fairboot_command("audit", path, *COLUMNS),
                    env=os.environ | {"PYTHONPATH": str(root / "workflow")},
                )
                for root in (other, ROOT)
            ),
        )
        print(f"1,000 rows: {other} {theirs:.2f} s, this one {ours:.2f} s ({ours / theirs:.2f}×)")


if __name__ == "__main__":
    for checkout in sys.argv[1:]:
        small_start(Path(checkout))
    large_files()
    weighted_report()
