"""A plan as a short text for a person to read."""

from tabulate import tabulate

from fairboot.core.records import Record, is_missing
from fairboot.report.formats import number, percent, rough

_TITLES = {
    "power": "power %",
    "margin": "margin, points",
    "detectable_gap": "detectable gap, points",
}
_EXPLAINED = (
    "The power is the chance of the right verdict on a group's gap to the reference. The margin is"
    " half the width of that gap's interval, and the detectable gap is the smallest that has the"
    " wanted power."
)


def plan_findings(
    records: list[Record],
    rate: float,
    has_design_effect: bool,
    all_gaps: bool,
    with_ratio: float | None,
) -> list[str]:
    """`with_ratio` are the rows that it takes if a limit on the ratio is the tighter."""
    total, clusters = (sum(row[key] for row in records) for key in ("rows", "clusters"))
    within = "" if is_missing(clusters) else f", in {number(clusters, 0)} clusters"
    lines = [f"{total:,} rows in all{within}."]
    if not is_missing(together := records[0]["power_all"]):
        if len(records) > 2:
            lines.append(
                f"The power is for one gap. For all at once, which a gate needs, it is"
                f" {percent(together)}%"
                f"{'.' if all_gaps else '; `all_gaps` (--all-gaps) plans for that.'}"
            )
        lines.append("The plan is for one rate of one attribute: an audit of several needs more.")
    if with_ratio is not None:
        needs = (
            "no number of rows"
            if is_missing(with_ratio)
            else f"about {rough(with_ratio)} rows in all"
        )
        lines.append(
            "At this rate an audit's limit on the ratio is tighter than the tolerance. If it"
            " applies,"
            f" {needs} would settle each gap."
        )
    if any(is_missing(row["detectable_gap"]) for row in records if not row["reference"]):
        lines.append("Where no detectable gap is given, the rows are too few to detect any.")
    elif rate != 0.5:
        lines.append(
            "The detectable gap is towards a rate of 50%. The other way, smaller gaps show."
        )
    if has_design_effect and is_missing(clusters):
        lines.append(
            "If the design effect comes from clusters, give `cluster_size` (--cluster-size): few"
            " need more."
        )
    if not has_design_effect and not is_missing(clusters):
        lines.append(
            "This takes a cluster's rows to be unrelated. If not, give `design_effect`"
            " (--design-effect)."
        )
    return lines


def _table(records: list[Record], form: str) -> str:
    rows = [
        [f"{row['group']} (reference)" if row["reference"] else row["group"]]
        + [f"{row['rows']:,}", f"{row['n']:,}"]
        + [percent(row[key], missing="") for key in _TITLES]
        for row in records
    ]
    headers = ["group", "rows", "in the denominator", *_TITLES.values()]
    return tabulate(rows, headers, form, disable_numparse=True, colalign=["left"] + ["right"] * 5)


def plan_text(records: list[Record], findings: list[str]) -> str:
    return "\n".join([_table(records, "simple"), "", *findings])


def plan_html(records: list[Record], findings: list[str]) -> str:
    """Its classes keep a notebook from setting a name such as $x$ as mathematics."""
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{" ".join(findings).replace("`", "")}</p>'
        f"{_table(records, 'html')}<p><small>{_EXPLAINED}</small></p></div>"
    )
