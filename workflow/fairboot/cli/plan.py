"""`fairboot plan`."""

import argparse
import inspect
import json
from typing import Any

from fairboot.api.planning import plan
from fairboot.cli.flags import only
from fairboot.errors import InputError
from fairboot.report.formats import csv_text, json_records
from fairboot.report.terminal.plan import plan_text

_GOALS = {
    "gap": (float, "The true gap, group − reference, that the audit should settle."),
    "margin": (float, "The wanted half-width of each gap's interval."),
    "rows": (int, "The rows that there will be; shows the gap that they can detect."),
}
_OPTIONS = {
    "rate": (float, "The reference group's rate; 0.5 is the hardest."),
    "tolerance": (float, "Aim for a verdict against this; with 0, is the gap real?"),
    "groups": (int, "The number of equal groups."),
    "prevalence": (float, "The share of rows in the rate's denominator."),
    "design_effect": (float, "How much weights or clusters inflate the variance."),
    "cluster_size": (float, "The rows in a cluster, if there are clusters."),
    "power": (float, "The wanted chance of the right verdict."),
    "confidence": (float, "The level of the intervals."),
}


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _default(name: str) -> Any:
    return inspect.signature(plan).parameters[name].default


def configure(parser: argparse.ArgumentParser) -> None:
    goal = parser.add_mutually_exclusive_group(required=True)
    groups = parser.add_mutually_exclusive_group()
    for name, (kind, text) in (_GOALS | _OPTIONS).items():
        if (default := _default(name)) is not None:
            text += f" Default: {default}."
        section = goal if name in _GOALS else groups if name == "groups" else parser
        section.add_argument(_option(name), type=kind, action="append", help=text)
    groups.add_argument(
        "--group",
        metavar="NAME=SHARE",
        action="append",
        help="A group's share of the rows. Repeatable.",
    )
    parser.add_argument(
        "--all-gaps",
        action="store_true",
        help="Aim the power at all the gaps at once, as a gate does.",
    )
    parser.add_argument("--format", choices=["table", "csv", "json"], action="append")


def _shares(given: list[str]) -> dict[str, float]:
    shares: dict[str, list[float]] = {}
    for word in given:
        name, _, share = word.rpartition("=")
        try:
            shares.setdefault(name or word, []).append(float(share))
        except ValueError:
            raise InputError(
                f"--group {word!r} should be written NAME=SHARE, such as young=0.2."
            ) from None
    return {name: only(f"--group {name}", own) for name, own in shares.items()}


def main(arguments: argparse.Namespace) -> int:
    options = {
        name: only(_option(name), given)
        for name in _GOALS | _OPTIONS
        if (given := getattr(arguments, name))
    }
    if arguments.group:
        options["groups"] = _shares(arguments.group)
    form = only("--format", arguments.format)
    planned = plan(all_gaps=arguments.all_gaps, **options)
    records = planned.to_dict("records")
    if form == "json":
        print(json.dumps(json_records(records), indent=1))
    elif form == "csv":
        print(csv_text(records), end="")
    else:
        print(plan_text(records, planned.unchanged().findings))
    return 0
