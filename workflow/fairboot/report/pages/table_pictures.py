"""The report's pictures that are drawn from its tables as the page is written."""

from functools import partial

from matplotlib.figure import Figure

from fairboot.core.interval import Interval
from fairboot.core.records import MODEL_KEYS, Record, about, grouped, subject
from fairboot.report.figures.along_scores import along_cut_offs, reliability_curves
from fairboot.report.figures.forest import Band, Line, forest
from fairboot.report.figures.saving import saved
from fairboot.report.figures.watched import funnel, timeline
from fairboot.report.pages.rendering import Embedded, embedded
from fairboot.report.report import Report
from fairboot.report.tables.regression import gap_title, parts, scale_of
from fairboot.report.tables.watch import series_of_rows

MOST_PICTURES = 6  # of a kind
_CAPTIONS = {
    "thresholds": (
        "Each gap if scores at or above the cut-off were selected. The blue band holds at all"
        " cut-offs and for all groups at once, so a cut-off may be chosen from it. Grey is the"
        " tolerance."
    ),
    "reliability": (
        "The observed rate against the mean score, in bands of score. On the dashed line scores are"
        " calibrated; above it they are too low."
    ),
    "probabilities": (
        "Among the people of known group: the share that is in each group, against their mean"
        " probability of being so. On the dashed line the probabilities are calibrated."
    ),
    "explained": (
        "The part of each raw gap that goes with each control, and what is left. Lines are"
        " intervals. That a control explains a part does not make that part fair."
    ),
    "scan_points": (
        "Each subgroup's gap to everyone else. Small ones scatter widely by chance, and only those"
        " beyond the line can be findings. Any that a named one explains are folded into it."
    ),
    "periods": (
        "The gap in each period, and over all the periods so far. The blue band holds however often"
        " one looks; a single period's line does not."
    ),
}


def _explained(report: Report, rows: list[Record], title: str) -> Figure:
    scale = scale_of(rows[0])
    lines = []
    for gap in parts(rows):
        lines.append(Line(gap_title(report, gap[0]), []))
        for row in gap:
            part = Interval(*(scale * row[end] for end in Interval._fields))
            lines.append(Line(row["control"], [part]))
    unit = ", log points" if rows[0]["logged"] else ", points" * (scale == 100)
    return forest([Band(lines, [(f"part of the gap{unit}", 0)])], title)


def _drawn(report: Report, kind: str, rows: list[Record], title: str) -> Figure:
    if kind == "explained":
        return _explained(report, rows, title)
    if kind == "thresholds":
        return along_cut_offs(
            rows, title, report.config["tolerance"], report.config["ratio_tolerance"] or 1
        )
    if kind == "reliability":
        return reliability_curves(rows, title)
    if kind == "probabilities":
        return reliability_curves(rows, title, ("mean probability", "share in the group"))
    if kind == "periods":
        return timeline(
            [x for x in series_of_rows(report) if subject(x[0]) == subject(rows[0])], title
        )
    found = about(report.table("subgroups"), subject(rows[0]))
    return funnel(rows, found, title)


def table_pictures(report: Report) -> dict[str, list[Embedded]]:
    """By the table that each is drawn from."""
    pictures: dict[str, list[Embedded]] = {kind: [] for kind in _CAPTIONS}
    subgroups = [row["subgroup"] for row in report.table("subgroups")]
    for kind, caption in _CAPTIONS.items():
        subjects = list(grouped(report.table(kind), *MODEL_KEYS, "attribute").values())
        if len(subjects) > MOST_PICTURES:
            caption += f" {MOST_PICTURES} of {len(subjects)} are drawn; the tables have all."
        for rows in subjects[:MOST_PICTURES]:
            title = f"{report.naming.model(rows[0])} on {rows[0]['dataset']}"
            title += "" if kind == "scan_points" else f", by {rows[0]['attribute']}"
            words = {
                row.get(key, "")
                for row in rows
                for key in ("group", "reference", "period", "control")
            }
            png = saved(
                partial(_drawn, report, kind, rows, title), [title, *words, *subgroups], ["png"]
            )["png"]
            model = subject(rows[0])._asdict()
            pictures[kind].append(embedded(png, title, caption, f"{title}. {caption}", model))
    return pictures
