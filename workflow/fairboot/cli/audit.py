"""`fairboot audit`."""

import argparse
import sys
from pathlib import Path

from fairboot.api.audit_result import TABLES
from fairboot.api.auditing import audit
from fairboot.cli.answering import add_shared, answer, check_outputs
from fairboot.cli.flags import add_flags, flag_values, only
from fairboot.errors import InputError
from fairboot.spec.audit_options import AuditOptions
from fairboot.spec.reading import Reading

_IN_JSON_IF_ANY = ["comparisons", "alternatives", "adjusted", "adjusted_extremes"]
_IN_JSON_IF_ANY += ["regression", "explained", "stages", "stage_gaps", "net_benefit"]
_IN_JSON_IF_ANY += ["estimators", "probabilities", "classes"]
_IN_JSON = ("groups", "gaps", "spreads", "impact", "harms")
_NEEDED_FOR = {
    "comparisons": "--versus",
    "alternatives": "--versus, and decisions",
    "ftest": "--label, and decisions",
    "adjusted": "--control",
    "strata": "--control, and a stratum that holds two groups",
    "regression": "--control, and decisions or a --value",
    "explained": (
        "--control, and least squares that can tell every group's part: see --table regression"
    ),
    "estimators": "--probability",
    "probabilities": "--probability, and --group",
    "classes": "--multiclass",
    "stages": "--stage",
    "stage_gaps": "--stage",
    "net_benefit": "--assistive or --metric net_benefit, with a --score and a --threshold under 1",
    "thresholds": "--score",
    "reliability": "--label, and probabilities as --score",
    "impact": "decisions: --decision, or --threshold",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_flags(add_shared(parser, TABLES, "gaps"), AuditOptions)


def main(arguments: argparse.Namespace) -> int:
    check_outputs(arguments)
    table, remarks = only("--table", arguments.table), []
    named = (arguments.group or []) + (arguments.control or [])
    columns = [part for name in named for part in (name, *name.split("+"))]
    options = flag_values(arguments, AuditOptions, columns)
    sys.path.append(str(Path.cwd()))  # where a metric of the user's own may lie
    result = audit(arguments.file, read=flag_values(arguments, Reading, []) or None, **options)
    if table and arguments.probability and not result.records(table):
        raise InputError(f"With these probabilities (--probability), there is no table {table!r}.")
    if table in _NEEDED_FOR and not result.records(table):
        raise InputError(f"The table {table!r} needs {_NEEDED_FOR[table]}.")
    if not (arguments.excel or result.own_metrics) and table not in (
        "summary",
        "ftest",
        "direction",
    ):
        remarks = [
            f"--{name} has no effect without a resampled table, such as --table summary."
            for name in ("resamples", "seed")
            if name in options
        ]
    in_json = [*_IN_JSON, *filter(result.records, _IN_JSON_IF_ANY)] if arguments.format else []
    return answer(result, arguments, in_json, "gaps", remarks)
