"""Fill a template, with the opening that every page has."""

import base64
import io
from functools import partial
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from fairboot.core.records import Record
from fairboot.report.figures import price
from fairboot.report.figures.portraits import portraits
from fairboot.report.figures.rates import Portrait, stacked
from fairboot.report.figures.saving import saved
from fairboot.report.pages.chooser import marks
from fairboot.report.pages.layout import laid_out
from fairboot.report.pages.terms import Terms
from fairboot.report.report import Report
from fairboot.report.words.answer import Answer

PIXELS_AN_INCH = 100


class Embedded(NamedTuple):
    """`width` sets the text of every figure in about one size. `about` names its data or model."""

    title: str
    caption: str
    alt: str
    width: int
    data: str
    about: Record


def embedded(png: bytes, title: str, caption: str, alt: str, about: Record) -> Embedded:
    image = Image.open(io.BytesIO(png))
    width = round(PIXELS_AN_INCH * image.width / image.info["dpi"][0])
    return Embedded(title, caption, alt, width, base64.b64encode(png).decode(), about)


def _picture(report: Report, answer: Answer) -> Embedded | None:
    if not (shown := portraits(report, answer.claims)):
        return None
    marks = [mark for own in shown if isinstance(own, Portrait) for mark in own.marks]
    caption = f"Lines are {report.level} intervals, each for one group by itself."
    if any(mark.rest is not None for mark in marks):
        caption = (
            "A ring marks those that it is compared with, and a line is the interval of the gap"
            " to them."
        )
    elif any(mark.is_named for mark in marks):
        caption += " A diamond marks the group that a sentence is about."
    if any(isinstance(own, Portrait) and own.tolerance is not None for own in shown):
        caption = f"Lines are {report.level} intervals, and the grey band is the tolerance."
    if not answer.claims:
        caption = f"A smaller gap could have been missed in a subgroup of so many {report.nouns}."
    if isinstance(shown[0], price.Price):
        caption = price.CAPTION
    words = [word for own in shown for word in own.words]
    png = saved(partial(stacked, shown), words, ["png"])["png"]
    return embedded(png, "", caption, " ".join(own.description for own in shown), {})


def rendered(template: str, report: Report, answer: Answer, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("fairboot.report.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["count"] = "{:,}".format
    environment.globals["laid_out"] = laid_out
    environment.globals["terms"] = Terms(report)
    environment.globals["marks"] = partial(marks, values.get("menus", []))
    values["title"] = report.config.get("title") or values["title"]
    values.setdefault("facts", report.config.get("about") or {})
    return environment.get_template(template).render(
        sentences=answer.sentences, portrait=_picture(report, answer), **values
    )
