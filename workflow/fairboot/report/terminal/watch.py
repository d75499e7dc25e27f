"""A scan and a monitor as short texts for a person to read."""

from fairboot.core.metrics import RATES
from fairboot.core.records import Record
from fairboot.report.formats import counted
from fairboot.report.report import Report
from fairboot.report.tables import watch
from fairboot.report.tables.gaps import ratio_note
from fairboot.report.tables.grids import title_in
from fairboot.report.terminal.plain import as_text, blocks, bullets
from fairboot.report.words import sections

MOST_PERIODS = 8
MOST_SERIES = 3


def scan_text(report: Report) -> str:
    grid = watch.subgroups(report)
    missed = sections.limits_of_scan(report, report.contrasts, report.tables["reach"])
    return blocks(f"{as_text(grid)}\n{ratio_note(grid.records)}".strip(), bullets(missed))


def _series_text(report: Report, rows: list[Record]) -> str:
    last = rows[-1]
    unit = ", points" if last["metric"] in RATES else ""
    pair = f"{last['group']} − {last['reference']}"
    title = f"{last['attribute']}: {title_in(report, last['metric'])}{unit}, {pair}"
    if len(rows) > MOST_PERIODS:
        title += f" (the last {MOST_PERIODS} of {len(rows):,} periods)"
    shown = rows[-MOST_PERIODS:]
    return f"{title}\n{as_text(watch.periods(report, shown))}\n{ratio_note(shown)}".strip()


def monitor_text(report: Report) -> str:
    """The latest periods of the most serious gaps."""
    every = watch.series_of_rows(report)
    texts = [_series_text(report, rows) for rows in every[:MOST_SERIES]]
    if more := len(every[MOST_SERIES:]):
        texts.append(f"--table periods has {counted(more, 'more gap')}.")
    return blocks(*texts)
