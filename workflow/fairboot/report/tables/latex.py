"""Set a table as LaTeX that is legible on a page of two columns, keeping users' text as text."""

import textwrap
from itertools import groupby

from fairboot.report.naming import HIGHER, LOWER, NEEDS_GROUP
from fairboot.report.tables.paper import DEGENERATE, TICK, PaperTable

# In characters and lines of small type. A table with more is continued in another float.
PAGE_WIDTH, PAGE_LINES = 118, 48
NAMES_WIDTH, HEADING_WIDTH, PADDING = 24, 18, 2  # the first two are the least to wrap to
EM = 0.5  # a character's width
MOST_WAITING = 16  # LaTeX fails if too many floats wait for a page
_WITHOUT_BOOKTABS = (
    r"\ifdefined\toprule\else\let\toprule\hline\let\midrule\hline\let\bottomrule\hline"
    r"\def\cmidrule(#1){\cline}\fi"
)
# A table wider than the text is scaled down, if the document has loaded graphicx.
_TO_FIT = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
    r"\usebox0"
)
_ESCAPES = {char: f"\\{char}" for char in "&%$#_{}"} | {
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
    "∞": r"$\infty$",
    DEGENERATE: r"$^\dagger$",
    NEEDS_GROUP: r"$^\ddagger$",
    TICK: r"$\surd$",
    HIGHER: r"$\uparrow$",
    LOWER: r"$\downarrow$",
}


def _text(text: str) -> str:
    return "".join(_ESCAPES.get(char, char) for char in text)


def _heading(title: str, width: int) -> list[str]:
    return textwrap.wrap(title, max(width, HEADING_WIDTH), break_long_words=False)


def _widths(table: PaperTable) -> list[int]:
    widths = []
    for at, (_, title) in enumerate(table.header):
        width = max((len(row[at]) for row in table.rows if len(row) > 1), default=0)
        widths.append(max([width, *map(len, _heading(title, width))]))
    return widths


def _column_sets(table: PaperTable) -> list[dict[int, int]]:
    """The columns of each float, with their widths. All begin with the names, which may wrap."""
    widths, names = _widths(table), range(table.text_columns)
    room = PAGE_WIDTH - sum(min(widths[at], NAMES_WIDTH) + PADDING for at in names)
    numbers = range(table.text_columns, len(widths))
    most = max(room // (max(widths[at] for at in numbers) + PADDING), 1)
    if sum(widths[at] + PADDING for at in numbers) <= room:
        most = len(numbers)
    each = -(-len(numbers) // -(-len(numbers) // most))  # the floats share them evenly
    sets = []
    for start in range(0, len(numbers), each):
        columns = {at: widths[at] for at in numbers[start : start + each]}
        spare = room - sum(width + PADDING for width in columns.values())
        limit = NAMES_WIDTH + max(spare - PADDING, 0) // len(names)
        sets.append({at: min(widths[at], limit) for at in names} | columns)
    return sets


def _row_sets(table: PaperTable, columns: dict[int, int]) -> list[list[list[str]]]:
    """The rows of each float. One that goes on under a heading repeats it."""
    sets: list[list[list[str]]] = [[]]
    lines, heading = 0, list[list[str]]()
    for row in table.rows:
        height = 1 if len(row) == 1 else max(-(-len(row[at]) // columns[at]) for at in columns)
        follows = row[0].startswith(" ") or (sets[-1] and len(sets[-1][-1]) == 1)
        if lines + height > PAGE_LINES and not follows:
            sets.append([] if len(row) == 1 else [*heading])
            lines = 0
        heading = [row] if len(row) == 1 else heading
        sets[-1].append(row)
        lines += height
    return sets


def _header(table: PaperTable, columns: dict[int, int]) -> list[str]:
    titles = []
    for at, width in columns.items():
        lines = list(map(_text, _heading(table.header[at][1], width)))
        stacked = r"\begin{tabular}[b]{@{}r@{}}" + r"\\".join(lines) + r"\end{tabular}"
        titles.append(stacked if len(lines) > 1 else "".join(lines))
    spans, rules, first = [], "", 1
    for span, run in groupby(table.header[at][0] for at in columns):
        count = len(list(run))
        spans.append(rf"\multicolumn{{{count}}}{{c}}{{{_text(span)}}}")
        rules += rf"\cmidrule(lr){{{first}-{first + count - 1}}}" if span else ""
        first += count
    own = " & ".join(titles) + r" \\"
    return [" & ".join(spans) + r" \\", rules, own] if rules else [own]


def _tabular(table: PaperTable, columns: dict[int, int], rows: list[list[str]]) -> list[str]:
    widths = _widths(table)
    kinds = {at: "l" if at < table.text_columns else "r" for at in columns}
    wrapped = {at: f"p{{{EM * width:g}em}}" for at, width in columns.items() if width < widths[at]}

    def cell(row: list[str], at: int) -> str:
        text = (r"\quad" if row[at].startswith(" ") else "") + _text(row[at])
        return r"\raggedright " + text.replace(" = ", "~=~") if at in wrapped else text

    lines = [rf"\begin{{tabular}}{{{''.join((kinds | wrapped).values())}}}", r"\toprule"]
    lines += _header(table, columns)
    for at, row in enumerate(rows):
        if at == 0 or len(row) == 1:
            lines.append(r"\midrule")
        if len(row) > 1:
            lines.append(" & ".join(cell(row, column) for column in columns) + r" \\")
            continue
        for line in textwrap.wrap(row[0], PAGE_WIDTH * 3 // 4):
            lines.append(rf"\multicolumn{{{len(columns)}}}{{l}}{{\bfseries {_text(line)}}} \\")
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def latex(table: PaperTable, name: str) -> str:
    """Floats that span the page and need no package, under the label `tab:NAME`."""
    parts = [(own, rows) for own in _column_sets(table) for rows in _row_sets(table, own)]
    lines = []
    for at, (columns, rows) in enumerate(parts):
        caption = rf"\caption{{{_text(table.caption)}}}\label{{tab:{name}}}"
        if at:
            caption = rf"\tablename~\ref{{tab:{name}}}, continued.\par"
        if at and at % MOST_WAITING == 0:
            lines.append(r"\clearpage")
        lines += [
            r"\begin{table*}",
            r"\centering",
            caption,
            r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}",
            _WITHOUT_BOOKTABS,
            r"\sbox0{%",
            *_tabular(table, columns, rows),
        ]
        lines[-1] += "}"
        lines += [_TO_FIT, r"\end{table*}"]
    return "\n".join(lines) + "\n"
