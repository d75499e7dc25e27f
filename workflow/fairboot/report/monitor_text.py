"""A monitor in words: where each gap stands in the latest period."""

from fairboot.core.metrics import RATES
from fairboot.core.tables import Record
from fairboot.report.formats import REACHES, counted, gap_size, is_missing, number, shown_gap
from fairboot.report.monitor_checks import beyond_single_gaps, every_series
from fairboot.report.naming import metric_title
from fairboot.report.plain import bullet, text_table
from fairboot.stats.verdicts import EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHHELD

MOST_PERIODS, MOST_SERIES = 12, 3


def by_itself(row: Record) -> str:
    own = {key: row[f"period_{key}"] for key in ("estimate", "low", "high")}
    if is_missing(own["estimate"]):
        return number(own["estimate"], missing="")
    return shown_gap(own | {"metric": row["metric"]})


def series_sentence(rows: list[Record]) -> str:
    last, title = rows[-1], metric_title(rows[-1]["metric"])
    gap, limit = (
        f"gap in {title} of {last['group']} to {last['reference']}",
        f"the tolerance of {gap_size(last, 'tolerance')}",
    )
    if last["verdict"] == WITHHELD:
        return f"The {gap} is withheld."
    if last["verdict"] == UNDEFINED:
        return f"The {gap} is undefined, because no period has rows of both in its denominator."
    so_far = shown_gap(last) + (" points" if last["metric"] in RATES else "")
    if not last["n"] or not last["reference_n"]:
        seen = max(at for at, row in enumerate(rows) if row["n"] and row["reference_n"])
        return (
            f"{series_sentence(rows[: seen + 1])} No period after {rows[seen]['period']} has rows"
            " of both."
        )
    if last["alarm"]:
        return (
            f"Alarm: since about {last['since']}, the {title} has been"
            f" {gap_size(last, 'since_estimate')}"
            f" {'higher' if last['since_estimate'] > 0 else 'lower'}"
            f" for {last['group']} than for {last['reference']}, which is beyond {limit}. Over all"
            f" periods the gap is {so_far}."
        )
    said = (
        f"Up to {last['period']}, the {gap} is {so_far}, which {REACHES[last['verdict']]} {limit}."
    )
    if rung := [row["period"] for row in rows if row["alarm"]]:
        said += (
            f" An alarm rang in {counted(len(rung), 'period')}, last in {rung[-1]}, and has"
            " stopped."
        )
    return said


def monitor_sentences(periods: list[Record]) -> list[str]:
    """Every alarm and breach, and then a few of the others."""
    series = every_series(periods)
    serious = [
        rows
        for rows in series
        if rows[-1]["verdict"] == EXCEEDS or any(row["alarm"] for row in rows)
    ]
    others = [rows for rows in series if rows not in serious]
    sentences = [
        row["sentence"] for row in beyond_single_gaps(periods) if row["verdict"] != INCONCLUSIVE
    ]
    sentences += map(series_sentence, serious + others[:MOST_SERIES])
    if len(others) > MOST_SERIES:
        sentences.append(f"{counted(len(others) - MOST_SERIES, 'more gap')}, with no alarm.")
    return sentences


def monitor_text(periods: list[Record]) -> str:
    """For one attribute: the latest periods of its most serious gaps."""
    blocks = []
    for rows in every_series(periods)[:MOST_SERIES]:
        last = rows[-1]
        unit = ", points" if last["metric"] in RATES else ""
        lines = [
            [
                row["period"],
                f"{row['n']:,}",
                by_itself(row),
                shown_gap(row),
                row["verdict"] + (", ALARM" if row["alarm"] else ""),
            ]
            for row in rows[-MOST_PERIODS:]
        ]
        pair = f"{last['group']} − {last['reference']}"
        title = f"{last['attribute']}: {metric_title(last['metric'])}{unit}, {pair}"
        if len(rows) > MOST_PERIODS:
            title += f" (the last {MOST_PERIODS} of {len(rows):,} periods)"
        headers = ["period", "n", "this period", "so far", "verdict so far"]
        blocks.append(f"{title}\n{text_table(lines, headers)}")
    return "\n\n".join([*blocks, "\n".join(map(bullet, monitor_sentences(periods)))])
