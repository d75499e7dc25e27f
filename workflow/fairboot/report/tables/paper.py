"""The paper's Tables 1 to 3, as rows of text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

from fairboot.core.measures import is_own
from fairboot.core.records import Record, Tables, is_missing, where
from fairboot.report.formats import number, percent
from fairboot.report.naming import (
    HIGHER,
    INPUTS,
    LOWER,
    NEEDS_GROUP,
    Naming,
    metric_title,
    which_split,
    with_arrow,
)
from fairboot.report.tables.grids import Column, Grid

TICK, DEGENERATE = "✓", "†"
MARKS = {
    HIGHER: "Higher is better.",
    LOWER: "Lower is better.",
    NEEDS_GROUP: "The method needs a person's group to decide.",
}


@dataclass(frozen=True)
class PaperTable:
    title: str
    notes: str
    header: list[tuple[str, str]]  # the heading over a span of columns, and each column's own
    rows: list[list[str]]  # one with a single cell is a heading; a leading space indents
    text_columns: int = 1
    about: Sequence[Record] = ()  # each row's dataset and model, by which a page shows it

    @property
    def caption(self) -> str:
        """It explains the marks that the table uses."""
        marked = "".join([*self.titles, *(cell for row in self.rows for cell in row)])
        marks = [f"{mark} {meaning}" for mark, meaning in MARKS.items() if mark in marked]
        return " ".join([f"{self.title}.", self.notes, *marks])

    @property
    def titles(self) -> list[str]:
        """The header on one line."""
        return [f"{span}: {own}" if span else own for span, own in self.header]

    def grid(self, name: str) -> Grid:
        columns = [
            Column(title, itemgetter(str(at)), kind="text" if at < self.text_columns else "number")
            for at, title in enumerate(self.titles)
        ]
        records = [
            about | {str(at): cell for at, cell in enumerate(row)}
            for row, about in zip(self.rows, self.about or [{}] * len(self.rows), strict=True)
        ]
        return Grid(name, self.caption, columns, records, title=self.title)


def _cell(record: Record) -> str:
    if is_missing(record["mean"]):
        return number(record["mean"])
    estimate, mean = percent(record["estimate"], 2), percent(record["mean"], 2)
    return f"{estimate} / {mean} ({number(1e4 * record['variance'])})"


def means_table(tables: Tables, view: dict[str, str], naming: Naming, splits: int) -> PaperTable:
    records = where(
        tables["summary"], dataset=view["dataset"], attribute=view["attribute"], group=None
    )
    cells = {(r["mitigation"], r["learner"], r["inputs"], r["metric"]): r for r in records}
    mitigations, learners, inputs, present = (
        list(dict.fromkeys(keys)) for keys in zip(*cells, strict=True)
    )
    columns = [
        (seen, metric)
        for seen in inputs
        for metric in ("accuracy", view["metric"])
        if metric in present
    ]
    drawn = records[0]["resamples"] + records[0]["undefined"]
    degenerate = {
        (row["mitigation"], row["learner"], row["inputs"])
        for row in where(tables["fairness"], **view, degenerate=True)
    }
    notes = (
        f"Each cell has the estimate in % / its mean over {drawn:,} resamples (and their variance"
        " in squared points), which is what the paper gives. Quote the estimate: resampling adds"
        " noise that biases the mean of an absolute gap, and gives even identical models different"
        " means."
    )
    if degenerate:
        notes += f" {DEGENERATE} Nearly everyone gets the same decision, which closes any gap."
    return PaperTable(
        f"{view['dataset']}, by {view['attribute']}, {metric_title(view['metric'])}"
        + which_split(records, splits),
        notes,
        [
            ("", "Model"),
            *((INPUTS.get(seen, "").capitalize(), with_arrow(metric)) for seen, metric in columns),
        ],
        [
            [
                naming.method({"learner": learner, "inputs": inputs[0], "mitigation": mitigation})
                + naming.mark({"mitigation": mitigation})
            ]
            + [
                _cell(cells[mitigation, learner, *column])
                + (DEGENERATE if (mitigation, learner, column[0]) in degenerate else "")
                for column in columns
            ]
            for mitigation in mitigations
            for learner in learners
        ],
        about=[
            {"learner": learner, "mitigation": mitigation}
            for mitigation in mitigations
            for learner in learners
        ],
    )


def ftest_table(
    tests: list[Record], alphas: list[float], naming: Naming, splits: int
) -> PaperTable:
    """Of the paper's own models it shows those that the paper does; of any others, all.

    The tests have their critical values at these `alphas`.
    """
    tests = [test for test in tests if not is_own(test["metric"])]
    title = "F-test of var(fairness) ÷ var(accuracy)" + which_split(tests, splits)
    caption = f"{TICK} marks a ratio above the critical value beside it."
    if {test["learner"] for test in tests} == {"logreg", "logreg_l2"} and (
        chosen := where(tests, learner="logreg_l2", inputs="aware")
    ):
        tests, caption = (
            chosen,
            f"{caption} Regularised models with the sensitive columns; ftest.csv has all.",
        )
        naming = replace(naming, with_inputs=False)
    order = list(dict.fromkeys(test["mitigation"] for test in tests))
    tests = sorted(
        tests,
        key=lambda row: order.index(row["mitigation"]),
    )
    several = len({(test["dataset"], test["attribute"], test["metric"]) for test in tests}) > len(
        {test["dataset"] for test in tests}
    )
    rows = [
        [
            test["dataset"]
            + (f" ({test['attribute']}, {metric_title(test['metric'])})" if several else ""),
            naming.model(test) + naming.mark(test),
        ]
        + [number(test["ratio"], 3, "none"), str(test["withheld"])]
        + [
            (
                ""
                if is_missing(test["ratio"])
                else (
                    f"{TICK if test[f'significant_{alpha}'] else 'no'}"
                    f" {test[f'critical_{alpha}']:.4f}"
                )
            )
            for alpha in alphas
        ]
        for test in tests
    ]
    reasons = dict.fromkeys(test["reason"] for test in tests if test["reason"])
    if reasons:
        caption += f" Where there is no ratio: {'; or '.join(list(reasons)[:3]).removesuffix('.')}."
    header = [
        ("", name)
        for name in (
            "Data set",
            "Model",
            "Ratio",
            "Withheld",
            *(f"α = {alpha:g}" for alpha in alphas),
        )
    ]
    return PaperTable(title, caption, header, rows, text_columns=2, about=tests)
