"""A scan and a monitor as short texts for a person to read."""

from fairboot.core.contrast import by, within
from fairboot.core.metrics import RATES
from fairboot.core.records import Record, subject
from fairboot.core.scopes import Subgroup
from fairboot.report.naming import metric_title
from fairboot.report.report import Report
from fairboot.report.sentences import sentence
from fairboot.report.tables import watch
from fairboot.report.terminal.plain import as_text, blocks, bullets
from fairboot.report.words import sections

MOST_PERIODS = 12
MOST_SERIES = 3


def scan_text(report: Report) -> str:
    lines = list(map(sentence, within(report.contrasts, Subgroup)))
    lines = lines or ["No subgroup is shown to fare worse than the rest."]
    lines += sections.limits_of_scan(report.contrasts, report.tables["reach"])
    return blocks(as_text(watch.subgroups(report)), bullets(lines))


def _series_text(report: Report, rows: list[Record]) -> str:
    last = rows[-1]
    unit = ", points" if last["metric"] in RATES else ""
    pair = f"{last['group']} − {last['reference']}"
    title = f"{last['attribute']}: {metric_title(last['metric'])}{unit}, {pair}"
    if len(rows) > MOST_PERIODS:
        title += f" (the last {MOST_PERIODS} of {len(rows):,} periods)"
    return f"{title}\n{as_text(watch.periods(report, rows[-MOST_PERIODS:]))}"


def monitor_text(report: Report) -> str:
    """For each attribute: the latest periods of its most serious gaps."""
    every = watch.series_of_rows(report)
    texts = []
    for of_attribute, contrasts in by(report.contrasts, lambda contrast: contrast.subject).items():
        series = [rows for rows in every if subject(rows[0]) == of_attribute]
        texts += [_series_text(report, rows) for rows in series[:MOST_SERIES]]
        texts.append(bullets(sections.of_monitor(contrasts)))
    return blocks(*texts)
