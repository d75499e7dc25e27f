"""A monitor of one attribute, as a dataset's spec asks for it."""

from fairboot.core.analysis import Analysis
from fairboot.core.records import Record
from fairboot.core.sample import Outputs
from fairboot.core.standard import Standard
from fairboot.core.summary import Attribute
from fairboot.spec.table import TableSpec
from fairboot.stats.cell_sizes import cell_sizes
from fairboot.stats.watch.over_time import over_time
from fairboot.stats.watch.watched_metrics import watched_metrics


def monitored(
    outputs: Outputs, period: Attribute | None, spec: TableSpec, standard: Standard, attributes: int
) -> Analysis:
    """`attributes` is how many are monitored."""
    assert spec.monitor is not None and period is not None
    division = spec.sensitive[outputs.outcomes.attribute.name]
    has_reference = division.reference is not None or division.protected is not None
    metrics = watched_metrics(outputs, spec.monitor.metric, standard.assistive)
    return Analysis(over_time(outputs, period, metrics, standard, has_reference, attributes))


def monitored_sizes(outputs: Outputs, period: Attribute | None, spec: TableSpec) -> Analysis:
    """The people behind those contrasts."""
    assert spec.monitor is not None
    metrics = watched_metrics(outputs, spec.monitor.metric, spec.assistive)
    # In some period, another attribute's groups may be these but for a few people.
    subtractable: list[Record] = [{}] if len(spec.sensitive) > 1 else []
    return Analysis(tables=cell_sizes(outputs, period, metrics) | {"subtractable": subtractable})
