"""`fairboot monitor`."""

import argparse

from fairboot.api.watching import MONITOR_OPTIONS, monitor
from fairboot.cli.answering import add_shared, answer, check_outputs
from fairboot.cli.flags import add_flags, flag_values
from fairboot.spec.audit_options import AuditOptions
from fairboot.spec.reading import Reading
from fairboot.spec.watch import MonitorSpec

_TABLES = ("periods",)


def configure(parser: argparse.ArgumentParser) -> None:
    sections = add_shared(parser, _TABLES, _TABLES[0])
    add_flags(sections, MonitorSpec)
    add_flags(sections, AuditOptions, MONITOR_OPTIONS)


def main(arguments: argparse.Namespace) -> int:
    check_outputs(arguments)
    columns = [part for name in arguments.group or [] for part in (name, *name.split("+"))]
    options = flag_values(arguments, MonitorSpec, []) | flag_values(
        arguments, AuditOptions, columns, MONITOR_OPTIONS
    )
    result = monitor(arguments.file, read=flag_values(arguments, Reading, []) or None, **options)
    return answer(result, arguments, _TABLES, _TABLES[0])
