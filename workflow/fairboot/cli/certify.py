"""`fairboot certify`."""

import argparse

from fairboot.api.certifying import CERTIFY_OPTIONS, certify
from fairboot.cli.answering import add_shared, answer, check_outputs
from fairboot.cli.flags import add_flags, flag_values
from fairboot.report.definitions import CERTIFICATE_TABLES
from fairboot.spec.audit_options import AuditOptions
from fairboot.spec.certifying import CertifySpec
from fairboot.spec.reading import Reading

_TABLES = tuple(CERTIFICATE_TABLES)


def configure(parser: argparse.ArgumentParser) -> None:
    sections = add_shared(parser, _TABLES, "rule", has_gate=False)
    add_flags(sections, CertifySpec)
    add_flags(sections, AuditOptions, CERTIFY_OPTIONS)


def main(arguments: argparse.Namespace) -> int:
    check_outputs(arguments)
    columns = [part for name in arguments.group or [] for part in (name, *name.split("+"))]
    options = flag_values(arguments, CertifySpec, [])
    options |= flag_values(arguments, AuditOptions, columns, CERTIFY_OPTIONS)
    result = certify(arguments.file, read=flag_values(arguments, Reading, []) or None, **options)
    answer(result, arguments, _TABLES, "rule")
    return 0 if result.certified else 1
