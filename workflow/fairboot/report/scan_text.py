"""A scan in words: what it found, what it could have missed, and what a gate makes of that."""

from fairboot.core.tables import PUBLIC, TABLES, Record, Tables
from fairboot.report.formats import (
    REACHES,
    counted,
    gap_size,
    is_missing,
    level,
    listed,
    shown_gap,
)
from fairboot.report.naming import metric_title
from fairboot.report.plain import bullet, text_table
from fairboot.report.results import grouped
from fairboot.stats.search import MOST_LISTED
from fairboot.stats.verdicts import INCONCLUSIVE, UNDEFINED, WITHIN


def _sentence(row: Record) -> str:
    said = (
        f"For {row['subgroup']} ({counted(row['n'], 'row')}), the {metric_title(row['metric'])} is"
        f" {level(row, 'rate')}, against {level(row, 'rest')} for everyone else. That gap of"
        f" {gap_size(row, 'estimate')} is real, and {REACHES[row['verdict']]} the tolerance of"
        f" {gap_size(row, 'tolerance')}."
    )
    return said + (
        f" They fare worse even than the others of {row['within']}." if row["within"] else ""
    )


def worded_scan(tables: Tables) -> Tables:
    worded = {}
    for name, rows in tables.items():
        kind = name.removeprefix(PUBLIC)
        if kind == "subgroups":
            rows = [row | {"sentence": _sentence(row)} for row in rows]
        worded[name] = TABLES[kind].conform(rows) if kind in TABLES else rows
    return worded


def reach_sentences(reach: list[Record]) -> list[str]:
    sentences = []
    for (metric,), rows in grouped(reach, "metric").items():
        title, known = (
            metric_title(metric),
            [row for row in rows if not is_missing(row["detectable_gap"])],
        )
        if not rows[0]["searched"]:
            sentences.append(
                f"No subgroup has the {rows[0]['n']:,} rows that a search of the {title} needs."
            )
        elif not known:
            sentences.append(
                f"The subgroups are so small that any gap in {title} could have been missed."
            )
        else:
            shown = [known[at] for at in sorted({0, len(known) // 2, len(known) - 1})]
            gaps = listed(
                [f"under {gap_size(row, 'detectable_gap')} in {row['n']:,} rows" for row in shown]
            )
            sentences.append(
                f"Among {counted(rows[0]['searched'], 'subgroup')}, a gap in {title} could have"
                f" been missed, by the subgroup's size: {gaps}."
            )
    return sentences


def limits_of_scan(subgroups: list[Record], reach: list[Record]) -> list[str]:
    """What the list may lack."""
    is_full = any(len(rows) >= MOST_LISTED for rows in grouped(subgroups, "metric").values())
    full = ["The list is full, so further subgroups may fare worse too."] if is_full else []
    return full + reach_sentences(reach)


def _sentences(tables: Tables) -> list[str]:
    found = [row["sentence"] for row in tables["subgroups"]]
    nothing = "No subgroup is shown to fare worse than the rest."
    return (found or [nothing]) + limits_of_scan(tables["subgroups"], tables["reach"])


def scan_judgements(tables: Tables) -> list[Record]:
    """Each finding; and for each metric, whether all its subgroups are shown to be within."""
    judged = list(tables["subgroups"])
    for (metric,), (row, *_) in grouped(tables["reach"], "metric").items():
        found = UNDEFINED if not row["searched"] else INCONCLUSIVE if row["unsettled"] else WITHIN
        sentence = (
            f"In {metric_title(metric)}, {row['unsettled']:,} of"
            f" {counted(row['searched'], 'subgroup')} are not shown to be within the tolerance."
            " `min_rows` (--min-rows) sets how small a subgroup counts."
        )
        judged.append({"metric": metric, "verdict": found, "sentence": sentence})
    return judged


def scan_text(tables: Tables) -> str:
    rows = [
        [
            row["subgroup"],
            metric_title(row["metric"]),
            f"{row['n']:,}",
            level(row, "rate"),
            level(row, "rest"),
            shown_gap(row),
            row["verdict"],
        ]
        for row in tables["subgroups"]
    ]
    headers = ["subgroup", "metric", "n", "its own", "the rest", "gap", "verdict"]
    blocks = [text_table(rows, headers)] if rows else []
    return "\n\n".join([*blocks, "\n".join(map(bullet, _sentences(tables)))])
