"""`fairboot scan`."""

import argparse

from fairboot.api.watching import SCAN_OPTIONS, scan
from fairboot.cli.answering import add_shared, answer, check_outputs
from fairboot.cli.flags import add_flags, flag_values
from fairboot.spec.audit_options import AuditOptions
from fairboot.spec.reading import Reading
from fairboot.spec.watch import ScanSpec

_TABLES = ("subgroups", "reach")


def configure(parser: argparse.ArgumentParser) -> None:
    sections = add_shared(parser, _TABLES, _TABLES[0])
    add_flags(sections, ScanSpec)
    add_flags(sections, AuditOptions, SCAN_OPTIONS)


def main(arguments: argparse.Namespace) -> int:
    check_outputs(arguments)
    columns = arguments.over or []
    options = flag_values(arguments, ScanSpec, []) | flag_values(
        arguments, AuditOptions, columns, SCAN_OPTIONS
    )
    result = scan(arguments.file, read=flag_values(arguments, Reading, []) or None, **options)
    return answer(result, arguments, _TABLES, _TABLES[0])
