"""One model and attribute of a study: for each split, and then across them."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from fairboot.core.analysis import Analysis, joined
from fairboot.core.contrast import Against, Contrast
from fairboot.core.measures import INDIVIDUAL, is_own
from fairboot.core.records import NAN, Record
from fairboot.core.sample import Outputs
from fairboot.core.scopes import Raw
from fairboot.stats.contrasts.pooling import Pool
from fairboot.stats.estimators.calibration import logged_by_group, relative_of
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.normal import student
from fairboot.stats.examination import Examination
from fairboot.stats.resampling import bootstrapped
from fairboot.stats.resampling.variances import Resampled, describe_resamples

_Key = tuple[str, str | None]  # a metric and a group, named as in the table `summary`


def _gaps(analysis: Analysis) -> dict[_Key, Contrast]:
    return {
        (f"{gap.metric}_gap", gap.group.name): gap
        for gap in analysis.contrasts
        if isinstance(gap.scope, Raw) and gap.against == Against.REFERENCE
    }


def _estimates(analysis: Analysis) -> dict[_Key, Record]:
    rows = analysis.tables["fairness"] + analysis.tables["groups"]
    estimates = {(row["metric"], row.get("group")): row for row in rows}
    for key, gap in _gaps(analysis).items():
        estimates[key] = gap.difference.columns()
    return estimates


class Splits:
    """`of_every_row` is how the model is examined, on all the dataset's rows with any decisions."""

    def __init__(self, of_every_row: Examination) -> None:
        self._like = of_every_row
        self._pool = Pool(of_every_row.outputs.outcomes)
        self._latest = Analysis()
        self._estimates: dict[_Key, list[float]] = defaultdict(list)
        self._quantities: dict[str, list[Estimated]] = defaultdict(list)
        self._individual: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def add(
        self, held: np.ndarray, outputs: Outputs, resampled: Resampled, with_scores: bool
    ) -> Analysis:
        """The next split's analysis. Only the first has the parts that can be long."""
        measures = self._like.measures
        quantities = bootstrapped.by_group(outputs.outcomes, resampled.rowwise)
        own = [estimated for estimated in quantities if is_own(estimated.quantity.name)]
        others = [attribute.take(held) for attribute in self._like.others]
        examination = replace(self._like, outputs=outputs, own=own, others=others)
        of_resamples = describe_resamples(examination.decisions, resampled, measures)
        parts = [examination.analysis(), Analysis(tables=of_resamples)]
        if self._pool.splits == 0:
            parts += [examination.strata(), examination.regression(), examination.for_withholding()]
            parts += [examination.along_scores()] if with_scores else []
        self._latest = joined(parts)
        self._pool.add(held, outputs.outcomes.decision)
        for key, row in _estimates(self._latest).items():
            self._estimates[key].append(row["estimate"])
        for estimated in quantities:
            name = estimated.quantity.name
            if (relative := relative_of(name, outputs)) is not None:
                estimated = replace(estimated, logged=logged_by_group(outputs.sample, relative))
            self._quantities[name].append(estimated)
        for row in of_resamples["summary"]:
            if row["metric"] in INDIVIDUAL and row["metric"] in measures:
                self._individual[row["metric"]].append((row["estimate"], row["variance"]))
        return self._latest

    def _individual_means(self) -> list[Record]:
        critical = student(1 - self._like.standard.confidence, np.inf)
        records = []
        for metric, splits in self._individual.items():
            mean, variance = np.mean(splits, axis=0).tolist()
            margin = float(critical * np.sqrt(variance * self._pool.overlap))
            limits = {"low": max(mean - margin, 0.0), "high": mean + margin}
            records.append({"metric": metric, "estimate": mean} | limits)
        return records

    def _pooled(self) -> Analysis:
        stratum = self._like.outputs.stratum
        outputs = Outputs(self._pool.outcomes(), stratum=stratum and stratum.take(self._pool.rows))
        averaged = [bootstrapped.averaged(x, self._pool.overlap) for x in self._quantities.values()]
        analysis = replace(self._like, outputs=outputs, named=(), own=averaged).analysis()
        return joined([analysis, Analysis(tables={"fairness": self._individual_means()})])

    def across(self) -> Analysis:
        """The table `across_splits` and, with several splits, the contrasts over them all."""
        is_single = self._pool.splits == 1
        pooled = self._latest if is_single else self._pooled()
        records = []
        for key, row in _estimates(pooled).items():
            by_split = np.array(self._estimates[key])
            by_split = by_split[~np.isnan(by_split)]
            records.append(
                {"metric": key[0], "group": key[1], "splits": len(by_split)}
                | {name: row[name] for name in ("estimate", "low", "high")}
                | {"verdict": row.get("verdict")}
                | {"mean": float(by_split.mean()) if len(by_split) else NAN}
                | {"deviation": float(by_split.std(ddof=1)) if len(by_split) > 1 else NAN}
            )
        return Analysis([] if is_single else pooled.contrasts, {"across_splits": records})
