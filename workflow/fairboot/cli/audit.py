"""`fairboot audit`."""

import argparse
import json
import shlex
import sys

from fairboot.audit_result import TABLES, Audit, AuditSettings
from fairboot.auditing import audit
from fairboot.errors import InputError
from fairboot.report.formats import csv_text, json_records

FAILURES_SHOWN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="delimited text, Parquet or a workbook")
    add = parser.add_argument_group("columns").add_argument
    add(
        "--group",
        metavar="COL",
        action="append",
        required=True,
        help="repeatable; A+B is an intersection",
    )
    add("--label", metavar="COL", help="true outcomes; without it, only selection rates")
    add("--decision", metavar="COL", help="the model's decisions")
    add("--score", metavar="COL", help="scores, in place of decisions")
    add("--threshold", metavar="T", type=float, help="scores at or above T are positive")
    add(
        "--versus",
        metavar="COL",
        action="append",
        default=[],
        help="another model's decisions, to compare with",
    )
    add("--weight", metavar="COL", help="sampling weights")
    add("--cluster", metavar="COL", help="rows that belong together, such as a person's")

    meaning = parser.add_argument_group("meaning")
    add = meaning.add_argument
    add("--positive", metavar="VALUE", action="append", help="needed unless it is 1, true or yes")
    add(
        "--decision-positive",
        metavar="VALUE",
        action="append",
        help="if decisions are coded unlike the label",
    )
    either = meaning.add_mutually_exclusive_group().add_argument
    either(
        "--favorable", action="store_const", const=True, help="a positive decision is good to get"
    )
    either(
        "--adverse", dest="favorable", action="store_const", const=False, help="it is bad to get"
    )
    add(
        "--reference",
        metavar="COL=VALUE",
        action="append",
        default=[],
        help="default: the largest group",
    )
    add(
        "--cut",
        metavar="COL=A,B",
        action="append",
        default=[],
        help="cut a numeric group after A and after B",
    )
    add(
        "--keep",
        metavar="COL=VALUE",
        action="append",
        default=[],
        help="use only such rows; repeatable",
    )
    add(
        "--missing",
        choices=["drop", "error", "group"],
        default="drop",
        help="rows that lack a value (default: drop, and count)",
    )

    add = parser.add_argument_group("reading (detected if not given)").add_argument
    add("--separator", help="one character, tab or space")
    add("--decimal", metavar="MARK", help=". or ,")
    add("--encoding")
    add("--sheet")
    add("--member", help="the file to read from a zip archive")
    add("--missing-value", metavar="TEXT", action="append", help="a value that means missing")

    add = parser.add_argument_group("judging").add_argument
    add("--tolerance", type=float, help="the largest acceptable gap (default: 0.1)")
    add("--ratio-tolerance", type=float, help="the smallest acceptable impact ratio (default: 0.8)")
    add("--confidence", type=float, help="default: 0.95")
    add("--power", type=float, help="for the rows that would settle a gap (default: 0.8)")
    add(
        "--joint",
        action="store_true",
        help="hold the level across all metrics and attributes at once",
    )
    add(
        "--metric", action="append", help="show and gate on this rate or criterion only; repeatable"
    )
    add(
        "--fail-on",
        choices=["exceeds", "inconclusive"],
        help="exit with 1 on this verdict, or a worse one",
    )

    add = parser.add_argument_group("output").add_argument
    add("--format", choices=["table", "csv", "json"], default="table")
    add("--table", choices=TABLES, help="one table, as csv (default: gaps) or json")
    add("--report", metavar="FILE.html", help="also write a page")
    add("--resamples", type=int, help="for the report and the resampled tables (default: 800)")
    add("--seed", type=int)


def _pairs(option: str, given: list[str]) -> list[tuple[str, str]]:
    for each in given:
        if "=" not in each:
            raise InputError(f"{option} {each!r} should be written COL=VALUE.")
    return [(each.partition("=")[0], each.partition("=")[2]) for each in given]


def _audit(arguments: argparse.Namespace) -> Audit:
    given = vars(arguments)
    keep: dict[str, list[str]] = {}
    for column, value in _pairs("--keep", arguments.keep):
        keep.setdefault(column, []).append(value)
    passed = (
        "label decision group positive decision_positive favorable score threshold versus weight"
        " cluster missing member"
    )
    return audit(
        arguments.file,
        reference=dict(_pairs("--reference", arguments.reference)),
        cuts={name: cuts.split(",") for name, cuts in _pairs("--cut", arguments.cut)},
        keep=keep,
        read={key: given[key] for key in ("separator", "decimal", "encoding", "sheet")}
        | {"missing_values": arguments.missing_value},
        **{
            key: given[key]
            for key in [*passed.split(), *AuditSettings.model_fields]
            if given[key] is not None
        },
    )


def _output(result: Audit, form: str, table: str | None) -> str:
    if form == "table" and table is None:
        return f"{result}\n"
    name = table or "gaps"
    records = (result.inferred if name in result.inferred else result.resampled)[name]
    if not records:
        raise InputError(
            f"The table {name!r} needs {'--versus' if name == 'comparisons' else '--label'}."
        )
    if form != "json":
        return csv_text(records)
    names = [
        "groups",
        "gaps",
        "spreads",
        *(["comparisons"] if result.inferred["comparisons"] else []),
    ]
    tables = {name: records} if table else {each: result.inferred[each] for each in names}
    return json.dumps({each: json_records(rows) for each, rows in tables.items()}, indent=1) + "\n"


def main(arguments: argparse.Namespace) -> int:
    result = _audit(arguments)
    remarks = [f"{count:,} row(s) left out: {reason}." for reason, count in result.dropped.items()]
    for remark in remarks + result.warnings:
        print(f"note: {remark}", file=sys.stderr)
    if arguments.report:
        result.report(arguments.report, shlex.join(["fairboot", *arguments.words]))
        print(f"note: wrote {arguments.report}", file=sys.stderr)
    sys.stdout.write(_output(result, arguments.format, arguments.table))
    failures = result.failures(arguments.fail_on) if arguments.fail_on else []
    if failures:
        print(
            f"--fail-on {arguments.fail_on}: {len(failures)} finding(s) fail the gate.",
            file=sys.stderr,
        )
        print(*(f"  {why}" for why in failures[:FAILURES_SHOWN]), sep="\n", file=sys.stderr)
    return 1 if failures else 0
