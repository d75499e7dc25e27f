"""Every table of one model and attribute in a study: for each split, and then across them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fairboot.core.measures import INDIVIDUAL, is_own
from fairboot.core.sample import Outputs
from fairboot.core.tables import Record, Tables
from fairboot.stats import bootstrapped
from fairboot.stats.across import Splits
from fairboot.stats.analysis import Resampled, describe_resamples, infer
from fairboot.stats.examination import Examination
from fairboot.stats.normal import student
from fairboot.stats.pooling import Pool
from fairboot.stats.quantity_tables import Estimated


class ModelAnalysis:
    """`of_every_row` is how the model is examined, on all the dataset's rows with any decisions.

    `worded` adds their sentences to tables.
    """

    def __init__(self, of_every_row: Examination, worded: Callable[[Tables], Tables]) -> None:
        self._worded = worded
        self._like, self._standard = of_every_row, of_every_row.standard
        self._measures, self._splits = of_every_row.measures, Splits()
        self._pool, self._latest = Pool(of_every_row.outputs.outcomes), Tables()
        self._quantities: dict[str, list[Estimated]] = defaultdict(list)
        self._individual: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def _joined(self, *parts: Tables) -> Tables:
        tables: Tables = defaultdict(list)
        for part in parts:
            for name, records in self._worded(part).items():
                tables[name] += records
        return tables

    def of_split(
        self, held: np.ndarray, outputs: Outputs, resampled: Resampled, with_scores: bool
    ) -> Tables:
        """The long tables are for the first split only."""
        quantities = bootstrapped.by_group(outputs.outcomes, resampled.rowwise)
        own = [found for found in quantities if is_own(found.quantity.name)]
        examination = replace(self._like, outputs=outputs, own=own)
        is_first = self._pool.splits == 0
        self._latest = tables = self._joined(
            examination.tables,
            describe_resamples(examination.inference, resampled, self._measures),
            examination.details(with_scores) if is_first else {},
            examination.for_withholding() if is_first else {},
        )
        self._splits.add(tables)
        self._pool.add(held, outputs.outcomes.decision)
        for found in quantities:
            self._quantities[found.quantity.name].append(found)
        for row in tables["summary"]:
            if row["metric"] in INDIVIDUAL.keys() & self._measures:
                self._individual[row["metric"]].append((row["estimate"], row["variance"]))
        return tables

    def _individual_means(self) -> list[Record]:
        records, critical = [], student(1 - self._standard.confidence, np.inf)
        for metric, splits in self._individual.items():
            mean, variance = np.mean(splits, axis=0).tolist()
            margin = float(critical * np.sqrt(variance * self._pool.overlap))
            limits = {"low": max(mean - margin, 0.0), "high": mean + margin}
            records.append({"metric": metric, "estimate": mean} | limits)
        return records

    def across_splits(self) -> list[Record]:
        if self._pool.splits == 1:
            return self._splits.beside(self._latest)
        summary, overlap = self._pool.summary(), self._pool.overlap
        inference = replace(self._like.inference, summary=summary, without_small=None)
        quantities = [bootstrapped.averaged(own, overlap) for own in self._quantities.values()]
        means = {"fairness": self._individual_means()}
        pooled = infer(inference, self._measures), means, self._like.judge(quantities)
        return self._splits.beside(self._joined(*pooled))
