"""An audit's figures as an experiment tracker takes them."""

import math
import re
from collections.abc import Iterator

from fairboot.report.report import Report

# MLflow refuses other characters in a key, and a dot that would lead out of a path.
_REFUSED = re.compile(r"[^\w -]")
_COLUMNS = {
    "groups": {"estimate": ""},
    "gaps": {"estimate": "gap", "low": "gap_low", "high": "gap_high"},
    "adjusted": {"estimate": "adjusted", "low": "adjusted_low", "high": "adjusted_high"},
    "spreads": {"estimate": "spread", "low": "spread_low", "high": "spread_high"},
    "classes": {"estimate": "gap", "low": "gap_low", "high": "gap_high"},
}
_OF_IMPACT = {"ratio": "", "low": "low", "high": "high"}


def _figures(report: Report) -> Iterator[tuple[list[str], float]]:
    judged = {(row["attribute"], row["metric"]) for row in report.table("gaps") if row["judged"]}
    for table, columns in _COLUMNS.items():
        for row in report.table(table):
            if row["judged"] if "class" in row else (row["attribute"], row["metric"]) in judged:
                names = [row["attribute"], row.get("class"), row["metric"], row.get("group")]
                for column, name in columns.items():
                    yield list(filter(None, [*names, name])), row[column]
    for row in report.table("impact"):
        for column, name in _OF_IMPACT.items():
            names = [row["attribute"], "impact_ratio", row["group"], name]
            yield list(filter(None, names)), row[column]


def flat_metrics(report: Report, totals: dict[str, int]) -> dict[str, float]:
    flat = {name: float(total) for name, total in totals.items()}
    for names, figure in _figures(report):
        key = "/".join(_REFUSED.sub("_", name) for name in names)
        while key in flat:  # as for the groups "<25" and ">25"
            key += "_"
        flat[key] = float(figure)
    return {key: figure for key, figure in flat.items() if math.isfinite(figure)}
