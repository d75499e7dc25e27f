"""The outcome of a search for a less discriminatory model, in one sentence."""

from fairboot.core.records import Record, grouped, is_missing, where
from fairboot.report.formats import capital, counted, percent, some_names
from fairboot.report.report import Report
from fairboot.report.words.models import MOST_PLACES, disparity_title


def _name(report: Report, row: Record) -> str:
    """With its learner and inputs only if those vary."""
    if len({key[1:3] for key in report.models_of(row["dataset"])}) > 1:
        return f"[{report.naming.in_words(row)}]"
    return "the base model" if row["mitigation"] == "none" else report.naming.mitigation(row)


def _of_place(report: Report, rows: list[Record]) -> tuple[str, str]:
    place = report.place(rows[0]).replace("By ", "by ", 1)
    place = f"on {place}" if len(report.datasets) > 1 else place
    models = counted(len(rows), "model")
    inside = where(rows, within=True)
    if not inside:
        row = min(rows, key=lambda row: row["gap"])
        return f"{place}, none of {models} is shown to be within the limits", (
            f"; {_name(report, row)} has the narrowest {disparity_title(row['metric'])},"
            f" {percent(row['gap'])} points, with an accuracy of {percent(row['accuracy'])}%"
        )
    best = inside[0]
    cost = max(row["accuracy"] for row in rows) - best["accuracy"]
    behind = f", or {percent(cost)} points below the best of all" if cost else ""
    names = some_names([_name(report, row) for row in inside], "model")
    which = (
        f"the most accurate of them is {_name(report, best)}," if inside[1:] else "it is accurate"
    )
    return (
        f"{place}, {len(inside):,} of {models} {'are' if inside[1:] else 'is'} within the limits",
        (f", allowing for their number: {names}; {which} at {percent(best['accuracy'])}%{behind}"),
    )


def search_in_brief(report: Report) -> tuple[str, str] | None:
    """As its main clause and the rest."""
    rows = [row for row in report.tables["within_limits"] if not is_missing(row["gap"])]
    if not rows:
        return None
    places = list(grouped(rows, "dataset", "attribute").values())
    (lead, rest), *others = (_of_place(report, own) for own in places[:MOST_PLACES])
    clauses = [rest, *map("".join, others)]
    if len(places) > MOST_PLACES:
        clauses.append(
            f"the table `within_limits` has {len(places) - MOST_PLACES} more such results"
        )
    return capital(lead), f"{'; '.join(clauses)}."
