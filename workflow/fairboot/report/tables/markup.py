"""Set a table as Markdown or LaTeX, keeping users' text as text."""

import re
from itertools import groupby

from tabulate import tabulate

from fairboot.report.tables.paper import DEGENERATE, TICK, PaperTable

LONG_TABLE = 35  # rows that fit a page
# A table wider than the text is scaled down, if the document has loaded graphicx.
_TO_FIT = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
    r"\usebox0"
)
_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\n": " ",
    "α": r"$\alpha$",
    "÷": r"$\div$",
    "²": r"$^2$",
    "−": "$-$",
    DEGENERATE: r"$^\dagger$",
    TICK: r"$\surd$",
}


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def markdown(table: PaperTable, number: int | None = None) -> str:
    header = table.titles
    align = ["left"] * table.text_columns + ["right"] * (len(header) - table.text_columns)
    rows = [list(map(_markdown_text, row)) for row in table.rows]
    rows = [[f"**{row[0]}**"] if len(row) < len(header) else row for row in rows]
    body = tabulate(rows, header, "pipe", disable_numparse=True, colalign=align if rows else None)
    opening = "" if number is None else f"Table {number}. "
    return f"{opening}{_markdown_text(table.caption)}\n\n{body}\n"


def _latex_text(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in text)


def _latex_row(row: list[str], width: int) -> str:
    if len(row) < width:  # a heading
        return rf"\multicolumn{{{width}}}{{l}}{{\bfseries {_latex_text(row[0])}}} \\"
    return " & ".join(map(_latex_text, row)) + r" \\"


def latex(table: PaperTable) -> str:
    """A float that needs no package; a table longer than a page needs `longtable`."""
    width = len(table.header)
    lines = [_latex_row(row, width) for row in [[own for _, own in table.header], *table.rows]]
    lines.insert(1, r"\hline")
    if any(span for span, _ in table.header):
        spans = groupby(span for span, _ in table.header)
        lines.insert(
            0,
            " & ".join(
                rf"\multicolumn{{{len(list(run))}}}{{c}}{{{_latex_text(span)}}}"
                for span, run in spans
            )
            + r" \\",
        )
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    caption, body = rf"\caption{{{_latex_text(table.caption)}}}", [r"\hline", *lines, r"\hline"]
    if len(table.rows) > LONG_TABLE:
        parts = [
            rf"{{\footnotesize\setlength{{\tabcolsep}}{{4pt}}\begin{{longtable}}{{{columns}}}",
            rf"{caption} \\",
            *body,
            r"\end{longtable}}",
        ]
    else:
        opening = [
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            caption,
            rf"\sbox0{{\begin{{tabular}}{{{columns}}}",
        ]
        parts = [*opening, *body, r"\end{tabular}}", _TO_FIT, r"\end{table}"]
    return "\n".join(parts) + "\n"
