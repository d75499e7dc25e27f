"""What a run prints when it ends."""

import sys
from pathlib import Path

from fairboot.pipeline.graph import Graph
from fairboot.pipeline.job import FAILED
from fairboot.pipeline.layout import RESULTS, log_of
from fairboot.pipeline.stamps import read_stamp

MOST_TABLES, MOST_LINES = 4, 15


def _print_some(lines: list[str], rest: str) -> None:
    more = [f"… and {len(lines) - MOST_LINES} more, in {rest}"] * (len(lines) > MOST_LINES)
    for line in lines[:MOST_LINES] + more:
        print(line, file=sys.stderr)


def _print_warnings(graph: Graph) -> None:
    stamps = {name: read_stamp(name) for name in graph.nodes}
    current = [
        stamp
        for name, stamp in stamps.items()
        if stamp and stamp.recipe == graph.nodes[name].recipe
    ]
    warnings = dict.fromkeys(
        f"note: {place}: {text}" for stamp in current for place, text in stamp.warnings
    )
    _print_some(list(warnings), f"{RESULTS}/tables/warnings.csv")


def print_success(graph: Graph) -> None:
    _print_warnings(graph)
    tables = [
        Path(node.outputs["md"])
        for node in graph.nodes.values()
        if node.rule == "write_paper_table"
    ]
    for table in [each for each in tables if each.exists()][:MOST_TABLES]:
        print(f"\n{table.read_text('utf-8')}", end="")
    print(f"\nResults are in {Path(RESULTS).resolve()}")
    contents = {
        "report.html": "the findings, in one page",
        "tables/": "CSV, Markdown and LaTeX",
        "figures/": "PNG and PDF",
        "models/": "each model's own files",
    }
    for name, what in contents.items():
        if any(path.is_file() for path in [Path(RESULTS, name), *Path(RESULTS, name).rglob("*.*")]):
            print(f"  {RESULTS}/{name:<12} {what}")
    sys.stdout.flush()


def print_failure(graph: Graph, since: float) -> None:
    """Repeat the causes, which a long run has scrolled away and a cluster never showed."""
    _print_warnings(graph)
    causes = []
    for log in (Path(log_of(name)) for name in graph.nodes):
        if log.exists() and log.stat().st_mtime >= since:
            last = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
            causes += [f"fairboot: {last} ({log})"] * last.startswith(FAILED)
    _print_some(causes, f"{RESULTS}/logs/")
    print(
        "The study is not finished. The same command resumes it; finished work is kept.",
        file=sys.stderr,
    )
