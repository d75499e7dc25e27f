"""A monitor's table for all the attributes of a dataset. The workflow and the API share it."""

from collections import defaultdict

from fairboot.core.sample import Outputs
from fairboot.core.summary import Attribute
from fairboot.core.table_spec import TableSpec
from fairboot.core.tables import TABLES, Record, Tables
from fairboot.stats.cell_sizes import cell_sizes
from fairboot.stats.over_time import over_time
from fairboot.stats.verdicts import Standard
from fairboot.stats.watched_metrics import watched_metrics


def monitored(
    by_attribute: list[Outputs], period: Attribute | None, spec: TableSpec, standard: Standard
) -> list[Record]:
    assert spec.monitor is not None and period is not None
    records = []
    for outputs in by_attribute:
        name = outputs.outcomes.attribute.name
        how, metrics = spec.sensitive[name], watched_metrics(outputs, spec.monitor.metric)
        has_reference = how.reference is not None or how.protected is not None
        found = over_time(outputs, period, metrics, standard, has_reference, len(by_attribute))
        records += [{"attribute": name} | record for record in found]
    return TABLES["periods"].conform(records)


def monitored_sizes(
    by_attribute: list[Outputs], period: Attribute | None, spec: TableSpec
) -> Tables:
    """The `cell_sizes` of that table."""
    assert spec.monitor is not None
    tables: Tables = defaultdict(list)
    for outputs in by_attribute:
        attribute = {"attribute": outputs.outcomes.attribute.name}
        metrics = watched_metrics(outputs, spec.monitor.metric)
        for name, records in cell_sizes(outputs, period, metrics).items():
            tables[name] += [attribute | record for record in records]
    return tables
