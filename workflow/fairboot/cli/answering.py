"""What the commands that read a table share: their file, their output and their gate."""

import argparse
import io
import json
import shlex
import sys
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

from fairboot.api.result import Result
from fairboot.cli.flags import add_flags, only
from fairboot.errors import InputError
from fairboot.output_files import check_replaceable
from fairboot.pipeline.terminal import inert, inert_lines
from fairboot.report.formats import left_out_notes
from fairboot.report.provenance import short_name
from fairboot.spec.reading import Reading

_SECTIONS = ("columns", "meaning", "reading", "judging", "output")


def add_shared(
    parser: argparse.ArgumentParser, tables: Sequence[str], usual: str, has_gate: bool = True
) -> dict[str, Any]:
    """The parser's argument groups, for further flags. `usual` is the default of the `tables`."""
    parser.add_argument(
        "file",
        metavar="FILE",
        help="A table of any usual kind, or a folder or quoted pattern of them.",
    )
    sections = {name: parser.add_argument_group(name) for name in _SECTIONS}
    add_flags(sections, Reading)
    parser.set_defaults(fail_on=None)
    if has_gate:
        sections["judging"].add_argument(
            "--fail-on",
            choices=["exceeds", "inconclusive"],
            action="append",
            help="Exit with 1 on this verdict, or a worse one.",
        )
    add = sections["output"].add_argument
    add("--format", choices=["table", "csv", "json"], action="append", help="Default: table.")
    add(
        "--table",
        choices=tables,
        action="append",
        help=f"One table, as csv or json. Default: {usual}.",
    )
    add("--report", metavar="FILE.html", action="append", help="Also write a page.")
    add(
        "--excel",
        metavar="FILE.xlsx",
        action="append",
        help="Also save every table, as a workbook.",
    )
    return sections


def _output(
    result: Result, form: str, table: str | None, in_json: Sequence[str], usual: str
) -> str:
    if form == "table" and table is None:
        return inert_lines(f"{result}\n")
    if form != "json":
        return result.csv(table or usual)
    tables = {name: result.records(name) for name in ([table] if table else in_json)}
    return json.dumps(tables, indent=1) + "\n"


def check_outputs(arguments: argparse.Namespace) -> None:
    """Before the work starts."""
    for suffix, paths in ((".html", arguments.report), (".xlsx", arguments.excel)):
        for path in paths or []:
            check_replaceable(Path(path), suffix, arguments.file)
    for page, workbook in product(arguments.report or [], arguments.excel or []):
        if Path(page).resolve() == Path(workbook).resolve():
            raise InputError(f"--report and --excel both name {page}. Give each its own file.")


def _command(arguments: argparse.Namespace) -> str:
    """As it was typed, but without the folders of this machine."""
    paths = {arguments.file, *(arguments.report or []), *(arguments.excel or [])}
    words = ["fairboot"]
    for word in arguments.words:
        option, equals, value = word.partition("=") if word.startswith("--") else ("", "", word)
        words.append(option + equals + (short_name(value) if value in paths else value))
    return shlex.join(words)


def answer(
    result: Result,
    arguments: argparse.Namespace,
    in_json: Sequence[str],
    usual: str,
    remarks: Sequence[str] = (),
) -> int:
    """Print and write what was asked for, and give the exit status."""
    gate, form, table = (
        only(f"--{name.replace('_', '-')}", getattr(arguments, name))
        for name in ("fail_on", "format", "table")
    )
    for remark in [*left_out_notes(result.dropped), *remarks, *result.warnings]:
        print(inert(f"note: {remark}"), file=sys.stderr)
    for write, paths in ((result.report, arguments.report), (result.to_excel, arguments.excel)):
        for path in dict.fromkeys(paths or []):
            write(path, _command(arguments))
            print(f"note: wrote {path}", file=sys.stderr)
    if (table or form == "csv") and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # data is UTF-8, whatever the terminal is
    failures = result.failures(gate) if gate else []
    sys.stdout.write(_output(result, form or "table", table, in_json, usual))
    if failures:
        print(f"--fail-on {gate}: {len(failures)} finding(s) fail the gate.", file=sys.stderr)
        print(*(inert(f"  {why}") for why in failures), sep="\n", file=sys.stderr)
    return 1 if failures else 0
