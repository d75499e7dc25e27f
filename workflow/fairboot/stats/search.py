"""Search the subgroups for those that fare worse than the rest, and list each cause once.

A quick screen ranks them all. One is listed only if its own interval, at Bonferroni's share of the
error rate, excludes 0. So the screen can cost a finding, and can never make a false one.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from fairboot.core.metrics import RATES, divide
from fairboot.core.quantities import group_metric
from fairboot.core.sample import Outputs
from fairboot.core.summary import Attribute
from fairboot.core.tables import PUBLIC, Record, Tables
from fairboot.core.watch_spec import ScanSpec
from fairboot.stats import power
from fairboot.stats.inference import columns
from fairboot.stats.means import Means, tolerance_of
from fairboot.stats.quantity_tables import Tolerance, judged
from fairboot.stats.sampling import Design, SampledRate
from fairboot.stats.subgroup_sums import Lattice, Subgroup, Terms, gaps_and_errors
from fairboot.stats.verdicts import EXCEEDS, Standard
from fairboot.stats.watched_metrics import watched_metrics

MOST_LISTED, MOST_TRIED = 10, 30
SCREEN = 0.8  # of the critical value: a rate's exact limits may show what the screen nearly does
POINTS_DRAWN = 3_000


def _terms(outputs: Outputs, metric: str) -> Terms:
    sample, outcomes = outputs.sample, outputs.outcomes
    every = Terms(
        np.arange(len(sample.count)), sample.count, sample.total, sample.square, sample.count
    )
    if metric not in RATES:
        values = outputs.by_row(metric)
        return replace(every, residual=values - np.average(values, weights=sample.total))
    cell = outcomes.decision + (0 if outcomes.label is None else 2 * outcomes.label)
    residual, scale = np.zeros(len(cell)), np.zeros(len(cell))
    for share in RATES[metric].shares:  # several count equally, however many rows each has
        if (among := np.isin(cell, share.among)).any():
            hit, total = np.isin(cell[among], share.hits), sample.total[among]
            residual[among] = hit - np.average(hit, weights=total)
            scale[among] = 1 if len(RATES[metric].shares) == 1 else 1 / total.sum()
    return Terms(
        every.rows, every.count, every.total * scale, every.square * scale**2, residual
    ).take(scale > 0)


def _is_overlap(record: Record, found: dict[str, Record]) -> bool:
    """Whether a part of one finding is merely where another crosses it."""
    if record["within"] is None:
        return False
    own, wider = (set(record[key].split(" & ")) for key in ("subgroup", "within"))
    return any(set(name.split(" & ")) == own - wider for name in found)


@dataclass(frozen=True)
class _Search:
    """For one metric. `alpha` is for all its subgroups together."""

    outputs: Outputs
    lattice: Lattice
    metric: str
    min_rows: int
    tolerance: Tolerance
    alpha: float
    min_clusters: int

    @cached_property
    def _terms(self) -> Terms:
        return _terms(self.outputs, self.metric)

    @cached_property
    def _sums(self) -> np.ndarray:
        return self._terms.sums(self.lattice)

    @cached_property
    def _effects(self) -> np.ndarray:
        if (cluster := self.outputs.outcomes.cluster) is None:
            return np.ones(self._sums.shape[1] - 1)
        return self._terms.design_effects(self.lattice, cluster)

    @cached_property
    def searched(self) -> np.ndarray:
        """By size alone, so that the choice tells nothing of their outcomes."""
        people = self._sums[0, :-1]
        is_large = np.minimum(people, self._sums[0, -1] - people) >= self.min_rows
        cluster = self.outputs.outcomes.cluster
        if cluster is not None and self.min_clusters > 1:
            is_large &= self._terms.fewest_clusters(self.lattice, cluster) >= self.min_clusters
        return is_large

    @property
    def _alpha_of_one(self) -> float:
        return self.alpha / max(self.searched.sum(), 1)

    @property
    def _critical(self) -> float:
        return float(-ndtri(self._alpha_of_one / 2))

    @cached_property
    def _worse(self) -> int:
        """The sign of a gap that harms; 0 if either may."""
        described = group_metric(self.metric)
        return {"higher": 1, "lower": -1, None: 0}[
            described.harmed("higher", "lower", self.outputs.outcomes.favorable)
        ]

    def _harm(self, gap: np.ndarray) -> np.ndarray:
        return gap * self._worse if self._worse else np.abs(gap)

    def _gaps(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return gaps_and_errors(sums[:, :-1], sums[:, -1:], self._terms.variance * self._effects)

    def _evidence(self, sums: np.ndarray) -> np.ndarray:
        gap, error = self._gaps(sums)
        return np.where(self.searched, np.nan_to_num(divide(self._harm(gap), error)), 0).round(9)

    @cached_property
    def _at_first(self) -> np.ndarray:
        return self._evidence(self._sums)

    def _confirmed(self, number: int) -> Record | None:
        """Its record, if its own interval shows that it is worse off."""
        subgroup, alpha, outputs = self.lattice.subgroup(number), self._alpha_of_one, self.outputs
        sides = Attribute("", ("rest", "own"), self.lattice.rows(subgroup).astype(np.int8))
        # A few clusters, or skewed values, make limits this far out too hopeful by themselves.
        is_exact = self.metric in RATES and outputs.outcomes.cluster is None
        if self._at_first[number] < self._critical * (SCREEN if is_exact else 1):
            return None
        if self.metric in RATES:
            sampled = SampledRate(
                Design(replace(outputs.outcomes, attribute=sides).summary), RATES[self.metric]
            )
            values, gap = (
                sampled.values,
                sampled.contrasts(np.array([1]), np.array([0]), alpha)[0].at(0),
            )
        else:
            means = Means.of(
                replace(outputs.sample, attribute=sides),
                outputs.by_row(self.metric),
                self.metric != "mean",
            )
            if any(means.doubts()):
                return None
            values, gap = (
                means.values,
                means.estimates().contrasts(np.array([1]), np.array([0]), alpha)[0].at(0),
            )
        described = group_metric(self.metric)
        found = judged(
            columns(gap) | {"group": "", "reference": ""}, described, self.tolerance, None, alpha
        )
        if not found["real"] or not self._harm(np.array(found["estimate"])) > 0:
            return None
        record = {
            "subgroup": self.lattice.name(subgroup),
            "metric": self.metric,
            "n": int(self._sums[0, number]),
        }
        record |= {"rate": float(values[1]), "rest": float(values[0]), "within": None}
        kept = ("estimate", "low", "high", "real", "verdict", "tolerance")
        return record | {key: found[key] for key in kept} | {"evidence": self._at_first[number]}

    def _simplest(self, number: int, record: Record) -> tuple[Subgroup, Record]:
        """Drop each condition whose subgroup is no worse off than the others of the wider one."""
        subgroup = self.lattice.subgroup(number)
        wider = [subgroup[:at] + subgroup[at + 1 :] for at in range(len(subgroup))]
        for parent in sorted(
            map(self.lattice.number, filter(None, wider)), key=lambda at: -self._at_first[at]
        ):
            variance = self._terms.variance * self._effects[number]
            gap, error = gaps_and_errors(self._sums[:, number], self._sums[:, parent], variance)
            if not self._harm(gap) >= self._critical * error and (found := self._confirmed(parent)):
                return self._simplest(parent, found)
        return subgroup, record

    def _next(self, evidence: np.ndarray, least: float) -> tuple[int, Record] | None:
        for number in np.argsort(-evidence, kind="stable")[:MOST_TRIED].tolist():
            if evidence[number] >= least and (record := self._confirmed(number)):
                return number, record
        return None

    def _breach(self, sums: np.ndarray, has_one: bool) -> Record | None:
        """The surest gap beyond the tolerance, which surer but smaller gaps must not crowd out."""
        gap, error = self._gaps(sums)
        beyond = (
            np.nan_to_num(divide(self._harm(gap) - self.tolerance.in_units, error)) * self.searched
        )
        for number in np.argsort(-beyond, kind="stable")[:MOST_TRIED].tolist():
            is_worth_trying = beyond[number] >= self._critical * (1 if has_one else 0.5)
            if (
                is_worth_trying
                and (record := self._confirmed(number))
                and record["verdict"] == EXCEEDS
            ):
                return record
        return None

    def findings(self) -> list[Record]:
        """Each is taken out before the next is sought, which folds all that it explains into it."""
        if not self.searched.any():
            return []
        found, left, sums = dict[str, Record](), self._terms, self._sums
        unexplained = sums  # without the findings that are beyond the tolerance
        while len(found) < MOST_LISTED:
            best = self._next(self._evidence(sums), self._critical if found else 0)
            if best is None:
                break
            subgroup, record = self._simplest(*best)
            inside = self.lattice.rows(subgroup)[left.rows]
            own, left = left.take(inside).sums(self.lattice), left.take(~inside)
            found[record["subgroup"]], sums = record, sums - own
            unexplained = unexplained - own * (record["verdict"] == EXCEEDS)
            if part := self._next(
                self._evidence(own) * self.lattice.narrowing(subgroup), self._critical
            ):
                found.setdefault(part[1]["subgroup"], part[1] | {"within": record["subgroup"]})
        listed = [record for record in found.values() if not _is_overlap(record, found)]
        breach = self._breach(unexplained, any(record["verdict"] == EXCEEDS for record in listed))
        return (
            [*listed, breach]
            if breach and all(breach["subgroup"] != own["subgroup"] for own in listed)
            else listed
        )

    def _detectable(self, people: np.ndarray, wanted: float) -> np.ndarray:
        everyone, total, square = self._sums[:3, -1]
        effect = np.median(self._effects[self.searched]) * square * everyone / total**2
        size, rest, variance = people / effect, (everyone - people) / effect, self._terms.variance
        if self.metric not in RATES:
            return (self._critical + ndtri(wanted)) * np.sqrt(variance * (1 / size + 1 / rest))
        rate = np.full(len(size), 0.5 - np.sqrt(max(0.25 - variance, 0)))
        return power.detectable_gap(size, power.Group(rate, rest), self._alpha_of_one, wanted)

    def reach(self, wanted: float) -> list[Record]:
        record = {
            "metric": self.metric,
            "searched": int(self.searched.sum()),
            "tolerance": self.tolerance.in_units,
        }
        if not self.searched.any():
            return [record | {"n": self.min_rows, "detectable_gap": np.nan, "unsettled": 0}]
        people = self._sums[0, :-1][self.searched]
        steps = np.array([step * 10**digits for digits in range(1, 12) for step in (1, 3)])
        sizes = np.r_[
            people.min(),
            steps[(people.min() < steps) & (steps <= min(people.max(), self._sums[0, -1] / 2))],
        ]
        gap, error = (own[self.searched] for own in self._gaps(self._sums))
        if self.metric in RATES:  # a small subgroup's rate may vary more than everyone's does
            error = error + self._critical * self._effects[self.searched] / (2 * people)
        record["unsettled"] = int(
            (self._harm(gap) + self._critical * error > self.tolerance.in_units).sum()
        )
        gaps = self._detectable(sizes, wanted)
        return [
            record | {"n": int(n), "detectable_gap": float(own)}
            for n, own in zip(sizes, gaps, strict=True)
        ]

    def points(self) -> Record:
        """Subgroups to draw, evenly from the least evidence to the most, and the bar to clear."""
        numbers = np.flatnonzero(self.searched)
        numbers = numbers[np.argsort(self._at_first[numbers], kind="stable")]
        numbers = numbers[
            np.unique(np.linspace(0, len(numbers) - 1, min(len(numbers), POINTS_DRAWN)).astype(int))
        ]
        gap, error = (
            (own[numbers] for own in self._gaps(self._sums)) if len(numbers) else (numbers, numbers)
        )
        return {
            "metric": self.metric,
            "worse": self._worse,
            "n": self._sums[0, numbers],
            "gap": gap,
            "bar": self._critical * error,
        }


def scan(
    outputs: Outputs,
    conditions: list[Attribute],
    spec: ScanSpec,
    standard: Standard,
    min_cell: int = 1,
) -> Tables:
    """All the metrics share the error rate. Every row counts, whatever its other groups."""
    min_rows = max(spec.min_rows, min_cell)
    everyone = Attribute.of_everyone(len(conditions[0].codes))
    outputs = replace(outputs, outcomes=replace(outputs.outcomes, attribute=everyone), stratum=None)
    metrics, lattice = watched_metrics(outputs, spec.metric), Lattice(conditions, spec.depth)
    alpha, tolerance = (1 - standard.confidence) / len(metrics), tolerance_of(outputs, standard)
    tables: Tables = {"subgroups": [], "reach": [], "scan_points": []}
    for metric in metrics:
        search = _Search(outputs, lattice, metric, min_rows, tolerance, alpha, min_cell)
        tables["subgroups"] += search.findings()
        tables["reach"] += search.reach(standard.power)
        tables["scan_points"].append(search.points())
    tables["subgroups"].sort(key=lambda record: -record.pop("evidence"))
    return tables


def public_scan(
    outputs: Outputs, conditions: list[Attribute], spec: ScanSpec, standard: Standard
) -> Tables:
    """The scan again without the subgroups of too few people, if it can have searched any."""
    has_clusters = outputs.outcomes.cluster is not None
    if standard.min_cell <= (1 if has_clusters else spec.min_rows):
        return {}
    tables = scan(outputs, conditions, spec, standard, standard.min_cell)
    return {PUBLIC + name: records for name, records in tables.items()}
