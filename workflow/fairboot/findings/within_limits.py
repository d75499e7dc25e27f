"""Which of a study's models are shown to be within the limits, when any of them may be chosen."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from fairboot.core.analysis import Analysis
from fairboot.core.contrast import Against, Contrast, against, by, within
from fairboot.core.interval import Interval
from fairboot.core.metrics import RATES
from fairboot.core.records import Record, Subject, grouped, subject, where
from fairboot.core.scopes import Raw
from fairboot.core.standard import Standard
from fairboot.core.verdicts import Limits
from fairboot.findings.gate import standing
from fairboot.stats.certifying.rules import gaps_between


def _levels(rows: list[Record], metric: str) -> Interval:
    """By group."""
    rows = [row for row in where(rows, metric=metric) if row["group"] is not None]
    return Interval(*(np.array([row[end] for row in rows], float) for end in Interval._fields))


def _is_within(levels: Interval, limits: Limits, stretch: float) -> bool:
    rate, low, high = levels
    wide = Interval(rate, *((rate + stretch * (end - rate)).clip(0, 1) for end in (low, high)))
    one, other = np.triu_indices(len(rate), 1)
    return bool(np.all(limits.all_held(gaps_between(wide.at(one), wide.at(other)))))


def _of_place(
    gaps: dict[Subject, list[Contrast]], analysis: Analysis, alpha: float, lead: list[str]
) -> Iterator[Record]:
    """Each model is tried on one side of each limit, at its share of the risk."""
    stretch = float(ndtri(alpha / len(gaps)) / ndtri(alpha / 2))
    levels = grouped(analysis.tables["across_splits"], *Subject._fields)
    degenerate = set(map(subject, where(analysis.tables["fairness"], degenerate=True)))
    for model, own in gaps.items():
        limits = {gap.metric: gap.limits for gap in own}
        first = min(limits, key=lambda name: lead.index(name) if name in lead else len(lead))
        (accuracy,) = where(levels[model], metric="accuracy", group=None)
        is_within = all(_is_within(_levels(levels[model], x), limits[x], stretch) for x in limits)
        yield model._asdict() | {
            "split": None,
            "within": is_within and model not in degenerate,
            "most_accurate": False,
            "accuracy": accuracy["estimate"],
            "gap": float(np.ptp(_levels(levels[model], first).estimate)),
            "metric": f"{first}_difference",
        }


def within_limits(
    analysis: Analysis, standard: Standard, leads: dict[str, list[str]]
) -> list[Record]:
    """That table. `leads` are the judged metrics in order, for each dataset that is searched."""
    gaps = [
        gap
        for gap in against(within(standing(analysis.contrasts), Raw), Against.REFERENCE)
        if gap.is_judged and gap.metric in RATES and gap.subject.dataset in leads
    ]
    records = []
    for (dataset, _), of_place in by(
        gaps, lambda x: (x.subject.dataset, x.subject.attribute)
    ).items():
        by_model = by(of_place, lambda gap: gap.subject)
        rows = list(_of_place(by_model, analysis, 1 - standard.confidence, leads[dataset]))
        rows.sort(key=lambda row: (not row["within"], -row["accuracy"]))
        rows[0]["most_accurate"] = rows[0]["within"]
        records += rows
    return records
