"""Draw a figure in fairboot's style, and give its bytes."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import matplotlib as mpl
import matplotlib.backends.backend_pdf
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from fairboot.report.figures import style

LEAST_DPI, LEAST_PIXELS = 130, 1100  # a narrow figure must stay sharp at a page's width


@contextmanager
def styled(words: Iterable[str]) -> Iterator[None]:
    """Draw within this. `words` are the user's that are shown, which may need further fonts."""
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(style.SETTINGS | {"font.family": style.families("".join(words))})
        yield


def _save_pdf(figure: Figure, file: io.BytesIO) -> None:
    """The title is cut off, and kept as metadata. With no date, a figure is always one file."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine("none")
    (title,) = (
        text
        for part in (figure, *figure.subfigs)
        for text in part.texts
        if text.get_gid() == style.TITLE
    )
    below = Bbox([(0, 0), (figure.get_figwidth(), title.get_window_extent().y0 / figure.dpi)])
    metadata = {"CreationDate": None, "Title": " ".join(title.get_text().split())}
    title.set_visible(False)
    figure.savefig(file, format="pdf", bbox_inches=below, metadata=metadata)
    title.set_visible(True)


def _content(figure: Figure, form: str) -> bytes:
    content = io.BytesIO()
    if form == "png":
        dpi = max(LEAST_DPI, round(LEAST_PIXELS / figure.get_figwidth()))
        figure.set_dpi(dpi)
        (canvas := FigureCanvasAgg(figure)).draw()  # `savefig` would draw once more for the layout
        full = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
        # A palette looks the same at a third of the size, which keeps a report fit to mail.
        picture = full.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
        picture.save(content, form, dpi=(dpi, dpi))
    else:
        _save_pdf(figure, content)
    return content.getvalue()


def saved(draw: Callable[[], Figure], words: Iterable[str], formats: list[str]) -> dict[str, bytes]:
    """The figure as `png` or `pdf`. `words` are as for `styled`."""
    with styled(words):
        figure = draw()
        return {form: _content(figure, form) for form in formats}
