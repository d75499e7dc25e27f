"""`fairboot plan`."""

import argparse
import json

from tabulate import tabulate

from fairboot.errors import InputError
from fairboot.planning import plan
from fairboot.report.formats import csv_text, json_records, percent


def configure(parser: argparse.ArgumentParser) -> None:
    goal = parser.add_mutually_exclusive_group(required=True).add_argument
    goal("--gap", type=float, help="the true gap, group − reference, that the audit should settle")
    goal("--margin", type=float, help="the wanted half-width of each gap's interval")
    goal("--rows", type=int, help="the rows that there will be; shows the gap they can detect")
    add = parser.add_argument
    add(
        "--rate",
        type=float,
        default=0.5,
        help="the reference group's rate (default: 0.5, the hardest)",
    )
    add(
        "--tolerance",
        type=float,
        default=0.0,
        help="aim for a verdict against this (default: 0, is the gap real?)",
    )
    either = parser.add_mutually_exclusive_group().add_argument
    either("--groups", type=int, default=2, help="the number of equal groups (default: 2)")
    either(
        "--group",
        metavar="NAME=SHARE",
        action="append",
        help="a group's share of the rows; repeatable",
    )
    add(
        "--prevalence",
        type=float,
        default=1.0,
        help="the share of rows in the rate's denominator (default: 1)",
    )
    add(
        "--design-effect",
        type=float,
        default=1.0,
        help="how much weights or clusters inflate the variance",
    )
    add("--power", type=float, default=0.8, help="default: 0.8")
    add("--confidence", type=float, default=0.95, help="default: 0.95")
    add("--format", choices=["table", "csv", "json"], default="table")


def _share(given: str) -> tuple[str, float]:
    name, _, share = given.rpartition("=")
    try:
        return name or given, float(share)
    except ValueError:
        raise InputError(
            f"--group {given!r} should be written NAME=SHARE, such as young=0.2."
        ) from None


def main(arguments: argparse.Namespace) -> int:
    passed = "rate gap margin rows tolerance prevalence design_effect power confidence"
    groups = dict(map(_share, arguments.group)) if arguments.group else arguments.groups
    table = plan(groups=groups, **{key: vars(arguments)[key] for key in passed.split()})
    records = table.to_dict("records")
    if arguments.format == "json":
        print(json.dumps(json_records(records), indent=1))
    elif arguments.format == "csv":
        print(csv_text(records), end="")
    else:
        shown = {
            "power": "power %",
            "margin": "margin, points",
            "detectable_gap": "detectable gap, points",
        }
        rows = [
            [row["group"] + " (reference)" * row["reference"], f"{row['rows']:,}", f"{row['n']:,}"]
            + [percent(row[key], missing="") for key in shown]
            for row in records
        ]
        headers = ["group", "rows", "in the denominator", *shown.values()]
        print(tabulate(rows, headers, disable_numparse=True, colalign=["left"] + ["right"] * 5))
        print(f"\n{table['rows'].sum():,} rows in all.")
    return 0
