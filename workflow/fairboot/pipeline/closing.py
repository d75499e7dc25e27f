"""What a run prints when it ends."""

import sys
from pathlib import Path

from fairboot.pipeline import terminal
from fairboot.pipeline.causes import is_gate, logged_cause
from fairboot.stored.stamps import Stamps
from fairboot.stored.upkeep import NOTICE

MOST_TABLES, MOST_LINES = 4, 15
MOST_TABLE_LINES, MOST_NOTES = 40, 5  # after the short display
_CONTENTS = {
    "report.html": "the findings, in one page",
    "tables/": "CSV, Markdown and LaTeX",
    "figures/": "PNG and PDF",
    "models/": "each model's own files",
}


def _some(lines: list[str], most: int, rest: Path) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[:most], f"… and {len(lines) - most} more, in {rest}"]


class Closing:
    """The ending of a run that wanted these files. It is `short` after the short display.

    Only a study `of_paper`'s data prints the paper's tables, which its reader came to compare.
    """

    def __init__(self, stamps: Stamps, wanted: set[str], short: bool, of_paper: bool) -> None:
        self._stamps, self._results = stamps, stamps.results
        self._wanted, self._short = wanted, short
        self._papers_tables = MOST_TABLES if of_paper else 0

    def print_success(self) -> None:
        self._print_notes(sorted(self._wanted))
        terminal.write([*self._tables(), *self._findings(), *self._files()], sys.stdout)

    def print_failure(self, since: float) -> None:
        logs = sorted(self._results.glob("logs/*/*.log"))
        causes = [cause for log in logs if (cause := logged_cause(log, since))]
        if causes and is_gate(causes[0]):
            self._print_notes(sorted(self._wanted))
            terminal.write([*self._findings(), *self._files(), ""], sys.stdout)
            terminal.say(causes[0])
            return
        made = (path for path in map(Path, sorted(self._wanted)) if path.exists())
        self._print_notes([str(path) for path in made if path.stat().st_mtime >= since])
        if not self._short:  # Snakemake's log has scrolled them away, and a cluster's showed none
            for line in _some(causes, MOST_LINES, self._results / "logs"):
                terminal.say(line)
        terminal.say(
            "The study is not finished. The same command resumes it; finished work is kept."
        )

    def _print_notes(self, made: list[str]) -> None:
        stamps = filter(None, map(self._stamps.read, made))
        warnings = (warning for stamp in stamps for warning in stamp.warnings)
        notes = list(dict.fromkeys(f"note: {place}: {text}" for place, text, _ in warnings))
        most = MOST_NOTES if self._short else MOST_LINES
        for line in _some(notes, most, self._results / "tables/warnings.csv"):
            terminal.say(line)
        if (notice := self._results / NOTICE).exists():
            terminal.say(f"note: some results are still an earlier run's; see {notice}.")

    def _lines_of(self, name: str) -> list[str]:
        """Nothing of a file that this run did not ask for, which may be an earlier run's."""
        file = self._results / name
        if str(file) not in self._wanted or not file.exists():
            return []
        return file.read_text("utf-8").strip("\n").split("\n")

    def _tables(self) -> list[str]:
        names = [*(f"table{number + 1}" for number in range(self._papers_tables)), "across_splits"]
        tables = filter(None, (self._lines_of(f"terminal/{name}.md") for name in names))
        lines = [line for table in tables for line in ["", *table]]
        widest = max((len(line) for line in lines if line.startswith("|")), default=0)
        fits = len(lines) <= MOST_TABLE_LINES and widest <= (terminal.columns(sys.stdout) or widest)
        return lines if fits or not self._short else []

    def _findings(self) -> list[str]:
        sentences = filter(None, self._lines_of("findings.txt"))
        lines = [line for text in sentences for line in terminal.wrapped(f"- {text}", sys.stdout)]
        return ["", "Findings", *lines] if lines else []

    def _files(self) -> list[str]:
        listed = [
            (f"  {self._results}/{name:<12}", what)
            for name, what in _CONTENTS.items()
            if any(path.startswith(f"{self._results}/{name}") for path in self._wanted)
        ]
        lines = [f"{path} {what}" for path, what in listed]
        if (width := terminal.columns(sys.stdout)) and any(len(line) > width for line in lines):
            lines = [path.rstrip() for path, _ in listed]
        pages = sorted(f"  {path}" for path in self._wanted if path.endswith("/ll144.html"))
        if self._short:
            pages = _some(pages, MOST_NOTES, self._results / "models")
        return ["", f"Results are in {self._results.resolve()}", *lines, *pages]
