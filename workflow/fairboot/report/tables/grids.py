"""One description of a table, which the terminal, a page and a workbook each set in their way."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from operator import itemgetter
from typing import Any, Literal

from fairboot.core.metrics import SELECTION
from fairboot.core.records import Record
from fairboot.core.verdicts import EXCEEDS
from fairboot.report.formats import quoted, shown_level
from fairboot.report.naming import metric_name, metric_title
from fairboot.report.report import Report
from fairboot.report.sentences import Voice, selection_name

Kind = Literal["number", "text", "context", "verdict", "bar"]


@dataclass(frozen=True)
class Bar:
    """An interval against the acceptable band, all in percent of the cell's width."""

    estimate: float
    low: float
    high: float
    band: float
    description: str


@dataclass(frozen=True)
class Column:
    """How to show one thing about each record.

    Attributes
    ----------
    key
        The field that sorts it on a page, which is the CSV's column too.
    kind
        A page moves a `context` column to the caption if every row has the same.
    brief
        Its heading in the terminal, which leaves out a column that has none.
    """

    title: str
    show: Callable[[Record], Any]
    key: str | None = None
    kind: Kind = "number"
    brief: str | None = None


@dataclass(frozen=True)
class Grid:
    """It is false if it has no records.

    Attributes
    ----------
    reach
        Of the bars' axis, in points.
    title
        Shown when it is folded.
    section
        In the terminal: the heading that a record stands under.
    """

    name: str
    caption: str
    columns: list[Column]
    records: list[Record]
    reach: float = 0
    title: str = ""
    section: Callable[[Record], str] | None = None

    def __bool__(self) -> bool:
        return bool(self.records)


def field(
    title: str, key: str, show: Callable = str, kind: Kind = "number", brief: str | None = None
) -> Column:
    return Column(title, lambda record: show(record[key]), key, kind, brief)


def count(title: str, key: str, brief: str | None = None) -> Column:
    return field(title, key, lambda rows: "" if rows is None else f"{rows:,}", brief=brief)


VERDICT = field("Verdict", "verdict", lambda verdict: verdict or "", "verdict", "verdict")
LEVELS = Column(
    "Levels",
    lambda row: f"{shown_level('rate', row)} and {shown_level('reference_rate', row)}",
    "rate",
)
GROUP = Column("Group", lambda row: row["group"] or "all", kind="text")
REFERENCE = Column("Reference", itemgetter("reference"), kind="context")
METRIC = Column("Metric", lambda row: metric_title(row["metric"]), kind="context")
GROUP_METRIC = Column("Metric", lambda row: metric_name(row["metric"]), kind="context")


def title_in(report: Report, metric: str) -> str:
    """A rate of decisions is called by what they are, if they are of one kind."""
    kinds = {
        (report.favorable(dataset), model)
        for dataset in report.datasets
        for _, model, *_ in report.models_of(dataset)
    }
    if metric == "mean" and all(report.spec(dataset).get("log") for dataset in report.datasets):
        return "geometric mean"
    if metric != SELECTION.name:
        return metric_name(metric)
    voice = Voice(selection_title=report.selection_title)
    names = {selection_name(model, True, favorable, voice) for favorable, model in kinds}
    return names.pop() if len(names) == 1 else SELECTION.title


def titled(report: Report) -> Column:
    """The metric's column."""
    title = cache(partial(title_in, report))
    return Column("Metric", lambda row: title(row["metric"]), kind="context")


def context(report: Report) -> list[Column]:
    """The columns that say which attribute and model a row is about."""
    place = Column("Attribute", itemgetter("attribute"), kind="context")
    if len(report.datasets) > 1:
        place = Column("Dataset", report.place, kind="context")
    model = Column("Model", report.naming.model, kind="context")
    return [place, model] if report.models > 1 else [place]


def reality(gap: Record) -> str:
    """A remark on a gap that is real, or whose ratio decides."""
    whom = f", and worse for {quoted(gap['harmed'])}" if gap["harmed"] else ""
    said = [f"Real{whom}."] if gap["real"] else []
    if gap["decided_by"] == "ratio":
        said.append(
            "The ratio is beyond its limit."
            if gap["verdict"] == EXCEEDS
            else "The ratio is not settled."
        )
    return " ".join(said)


def as_it_is(name: str, keys: list[str], records: list[Record]) -> Grid:
    """With a column for each key, which shows its values unchanged."""
    return Grid(name, "", [Column(key, itemgetter(key), key) for key in keys], records)
