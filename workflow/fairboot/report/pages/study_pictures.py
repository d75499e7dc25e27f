"""The pictures that a study's own jobs drew, described for the page."""

from dataclasses import dataclass

from fairboot.core.records import is_missing, where
from fairboot.report.formats import span
from fairboot.report.naming import axis_title
from fairboot.report.pages.rendering import Embedded, embedded
from fairboot.report.report import Report

_CAPTIONS = {
    "histograms": (
        "Histograms across the resamples, with one panel a model. A wider histogram is a less"
        " steady figure."
    ),
    "scatter": (
        "Each resample's {metric} against its accuracy, on equal scales, with one panel a model."
        " Its shape shows which group is worst off in it."
    ),
    "frontier": "Each model's {metric} against its accuracy, with intervals.",
    "sweep": "The {metric} against accuracy at each value of a swept parameter, with intervals.",
}


@dataclass(frozen=True)
class Picture:
    view: dict[str, str]
    kind: str
    page: int
    png: bytes


def _described(picture: Picture, report: Report) -> Embedded:
    view, metric = picture.view, axis_title(picture.view["metric"], picture.kind)
    title = f"{view['dataset']}, by {view['attribute']}: {metric}"
    if picture.page > 1:
        title += f", page {picture.page}"
    deviations = {
        name: [
            100 * row["variance"] ** 0.5
            for row in where(report.tables["summary"], **view | {"metric": key})
            if not is_missing(row["variance"])
        ]
        for name, key in ((metric, view["metric"]), ("accuracy", "accuracy"))
    }
    facts = [
        f"The standard deviation of {name} is {span(values)} points."
        for name, values in deviations.items()
        if values
    ]
    caption = _CAPTIONS[picture.kind].format(metric=metric)
    alt = " ".join([f"{title}.", caption, *facts])
    return embedded(picture.png, title, caption, alt, view)


def study_pictures(report: Report, pictures: list[Picture]) -> dict[str, list[Embedded]]:
    return {
        kind: [_described(picture, report) for picture in pictures if picture.kind == kind]
        for kind in _CAPTIONS
    }
