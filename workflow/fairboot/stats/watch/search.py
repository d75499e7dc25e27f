"""Search the subgroups for those that fare worse than the rest, and list each cause once.

A quick screen ranks them all. One is listed only if its own interval, at Bonferroni's share of the
error rate, excludes 0. So the screen can cost a finding, and can never make a false one.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fairboot.core.analysis import Analysis
from fairboot.core.cells import cell_of
from fairboot.core.contrast import REST, Against, Contrast, Reason, Side
from fairboot.core.interval import Interval
from fairboot.core.metrics import RATES, divide
from fairboot.core.quantities import CALIBRATION, group_metric
from fairboot.core.records import PUBLIC, Record
from fairboot.core.sample import Outputs
from fairboot.core.scopes import Search, Subgroup
from fairboot.core.standard import Standard
from fairboot.core.summary import Attribute
from fairboot.core.verdicts import EXCEEDS, Gaps, Limits
from fairboot.limits import MOST_LISTED
from fairboot.spec.watch import ScanSpec
from fairboot.stats.contrasts.judging import Judging
from fairboot.stats.estimators.quantities import of_metric
from fairboot.stats.planning import power
from fairboot.stats.watch.subgroup_sums import (
    Conditions,
    Lattice,
    Terms,
    gaps_and_errors,
    log_ratios_and_errors,
)
from fairboot.stats.watch.watched_metrics import watched_metrics

MOST_TRIED = 30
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
    cell = cell_of(outcomes.label, outcomes.decision)
    residual, scale = np.zeros(len(cell)), np.zeros(len(cell))
    for share in RATES[metric].shares:  # several count equally, however many rows each has
        if (among := np.isin(cell, share.among)).any():
            hit, total = np.isin(cell[among], share.hits), sample.total[among]
            residual[among] = hit - np.average(hit, weights=total)
            scale[among] = 1 if len(RATES[metric].shares) == 1 else 1 / total.sum()
    return Terms(
        every.rows, every.count, every.total * scale, every.square * scale**2, residual
    ).take(scale > 0)


class _Finding(NamedTuple):
    contrast: Contrast
    evidence: float  # the screen's

    @property
    def name(self) -> str:
        return self.contrast.group.name


def _is_overlap(finding: _Finding, names: Iterable[str]) -> bool:
    """Whether a part of one finding is merely where another crosses it."""
    assert isinstance(finding.contrast.scope, Subgroup)
    if (wider := finding.contrast.scope.within) is None:
        return False
    further = set(finding.name.split(" & ")) - set(wider.split(" & "))
    return any(set(name.split(" & ")) == further for name in names)


@dataclass(frozen=True)
class _Search:
    """For one metric, whose subgroups share its error rate."""

    outputs: Outputs
    lattice: Lattice
    judging: Judging
    min_rows: int
    min_clusters: int

    @property
    def metric(self) -> str:
        return self.judging.metric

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
        return self.judging.alpha / max(self.searched.sum(), 1)

    @property
    def _critical(self) -> float:
        return float(-ndtri(self._alpha_of_one / 2))

    @cached_property
    def _worse(self) -> int:
        """The sign of a gap that harms; 0 if either may."""
        described = group_metric(self.metric)
        return {"higher": 1, "lower": -1, None: 0}[
            described.harmed("higher", "lower", self.judging.favorable)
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
        evidence = self._evidence(self._sums)
        if self._relative is None:
            return evidence
        harm, error = self._relative
        return np.fmax(evidence, harm / error * self.searched)

    @cached_property
    def _relative(self) -> tuple[np.ndarray, np.ndarray] | None:
        """For a calibration bias: the harm in the logarithm of observed ÷ expected, and its error.

        That ratio hangs on a subgroup's own scores, so no gap in points can stand for it.
        """
        if self.metric != CALIBRATION or not self.judging.limits.ratio:
            return None
        outputs = self.outputs
        label = outputs.known(outputs.outcomes.label)
        expected = replace(self._terms, residual=outputs.known(outputs.score)).sums(self.lattice)
        observed = replace(self._terms, residual=label).sums(self.lattice)
        gap, error = log_ratios_and_errors(observed, expected[3])
        return self._harm(-gap), error * np.sqrt(self._effects)

    def _beyond_ratio(self) -> np.ndarray:
        """By how many standard errors a calibration's ratio lies beyond its limit."""
        if self._relative is None or self.judging.limits.ratio is None:
            return np.full(len(self.searched), -np.inf)
        harm, error = self._relative
        return (harm - np.log(self.judging.limits.ratio[1])) / error

    def _confirmed(self, number: int) -> _Finding | None:
        """If its own interval shows that it is worse off."""
        outcomes = self.outputs.outcomes
        # A few clusters, or skewed values, make limits this far out too hopeful by themselves.
        is_exact = self.metric in RATES and outcomes.cluster is None
        if self._at_first[number] < self._critical * (SCREEN if is_exact else 1):
            return None
        conditions = self.lattice.conditions(number)
        name = self.lattice.name(conditions)
        sides = Attribute("", (REST, name), self.lattice.rows(conditions).astype(np.int8))
        outputs = self.outputs.by(sides)
        estimated = of_metric(self.metric, outputs)
        if any(estimated.doubts):
            return None
        judging = self.judging
        if judging.deviations:
            in_deviations = replace(judging.standard, value_tolerance=None)
            own = Judging.of(self.metric, outputs, in_deviations)
            judging = replace(judging, deviations=own.deviations, surplus=own.surplus)
        gaps = judging.gaps(estimated, np.array([1]), np.array([0]), self._alpha_of_one).item(0)
        people, everyone = self._sums[0, [number, -1]].astype(int).tolist()
        group, rest = (
            estimated.side(at)._replace(rows=rows, is_small=False)
            for at, rows in ((1, people), (0, everyone - people))
        )
        family = judging.family(Against.REST, int(self.searched.sum()))
        contrast = judging.contrast(
            Subgroup(), family, (group, rest), gaps, judging.limits_of(1, 0)
        )
        is_worse = contrast.real and self._harm(np.array(1 if contrast.is_above else -1)) > 0
        return (
            _Finding(replace(contrast, is_judged=True), self._at_first[number])
            if is_worse
            else None
        )

    def _simplest(self, number: int, finding: _Finding) -> tuple[Conditions, _Finding]:
        """Drop each condition whose subgroup is no worse off than the others of the wider one."""
        conditions = self.lattice.conditions(number)
        wider = [conditions[:at] + conditions[at + 1 :] for at in range(len(conditions))]
        parents = map(self.lattice.number, filter(None, wider))
        for parent in sorted(parents, key=lambda at: -self._at_first[at]):
            variance = self._terms.variance * self._effects[number]
            gap, error = gaps_and_errors(self._sums[:, number], self._sums[:, parent], variance)
            if not self._harm(gap) >= self._critical * error and (
                simpler := self._confirmed(parent)
            ):
                return self._simplest(parent, simpler)
        return conditions, finding

    def _next(self, evidence: np.ndarray, least: float) -> tuple[int, _Finding] | None:
        for number in np.argsort(-evidence, kind="stable")[:MOST_TRIED].tolist():
            if evidence[number] >= least and (finding := self._confirmed(number)):
                return number, finding
        return None

    @cached_property
    def _limits(self) -> Limits:
        """With everyone's standard deviation, where that sets the tolerance."""
        limits = self.judging.limits_of(0, 0)._replace(deviations=None)
        return limits._replace(ratio=None) if self.metric == CALIBRATION else limits

    @cached_property
    def _level(self) -> float:
        """Everyone's metric."""
        return float(of_metric(self.metric, self.outputs).estimates.values[0])

    def _allowed(self, sums: np.ndarray, gap: np.ndarray) -> np.ndarray:
        """For each subgroup: the largest gap to the rest, of the harmful sign, in every limit."""
        rest = self._level + (sums[3, -1] - sums[3, :-1]) / (sums[1, -1] - sums[1, :-1]).clip(
            1e-300
        )
        is_above = (self._worse or np.sign(gap)) > 0
        room = [
            np.where(is_above, (slope - 1) * rest + height, rest - (rest - height) / slope)
            for slope, height in self._limits.lines.values()
        ]
        return np.min(room, axis=0)

    def _breach(self, sums: np.ndarray, has_one: bool) -> _Finding | None:
        """The surest gap beyond a limit, which surer but smaller gaps must not crowd out."""
        gap, error = self._gaps(sums)
        beyond = np.nan_to_num(divide(self._harm(gap) - self._allowed(sums, gap), error))
        if not has_one:
            beyond = np.fmax(beyond, self._beyond_ratio())
        beyond *= self.searched
        for number in np.argsort(-beyond, kind="stable")[:MOST_TRIED].tolist():
            if beyond[number] >= self._critical * (1 if has_one else 0.5):
                finding = self._confirmed(number)
                if finding and finding.contrast.verdict == EXCEEDS:
                    return finding
        return None

    def findings(self) -> list[_Finding]:
        """Each is taken out before the next is sought, which folds all that it explains into it."""
        if not self.searched.any():
            return []
        by_name: dict[str, _Finding] = {}
        left = self._terms
        sums = unexplained = self._sums  # the second is without the findings beyond a limit
        while len(by_name) < MOST_LISTED:
            best = self._next(self._evidence(sums), self._critical if by_name else 0)
            if best is None:
                break
            conditions, finding = self._simplest(*best)
            by_name[finding.name] = finding
            is_inside = self.lattice.rows(conditions)[left.rows]
            inside = left.take(is_inside).sums(self.lattice)
            left = left.take(~is_inside)
            sums = sums - inside
            unexplained = unexplained - inside * (finding.contrast.verdict == EXCEEDS)
            of_parts = self._evidence(inside) * self.lattice.narrowing(conditions)
            if worst := self._next(of_parts, self._critical):
                part = worst[1]
                within = replace(part.contrast, scope=Subgroup(finding.name))
                by_name.setdefault(part.name, part._replace(contrast=within))
        listed = [finding for finding in by_name.values() if not _is_overlap(finding, by_name)]
        breach = self._breach(unexplained, any(x.contrast.verdict == EXCEEDS for x in listed))
        if breach and all(breach.name != finding.name for finding in listed):
            listed.append(breach)
        return listed

    def _detectable(self, people: np.ndarray, wanted: float) -> np.ndarray:
        everyone, total, square = self._sums[:3, -1]
        effect = np.median(self._effects[self.searched]) * square * everyone / total**2
        size, rest, variance = people / effect, (everyone - people) / effect, self._terms.variance
        if self.metric not in RATES:
            return (self._critical + ndtri(wanted)) * np.sqrt(variance * (1 / size + 1 / rest))
        rate = np.full(len(size), 0.5 - np.sqrt(max(0.25 - variance, 0)))
        return power.detectable_gap(size, power.Group(rate, rest), self._alpha_of_one, wanted)

    @cached_property
    def _scope(self) -> Search:
        """To show that every subgroup is within the limits takes no adjustment for their number."""
        if not self.searched.any():
            return Search(0, 0)
        critical = -ndtri(self.judging.alone_alpha / 2)
        gap, error = self._gaps(self._sums)
        if self.metric in RATES:  # a small subgroup's rate may vary more than everyone's does
            error = error + divide(critical * self._effects, 2 * self._sums[0, :-1])
        allowed = self._allowed(self._sums, gap)
        is_within = self._harm(gap) + critical * error <= allowed
        is_within &= self._beyond_ratio() <= -critical
        return Search(int(self.searched.sum()), int((self.searched & ~is_within).sum()))

    def of_all(self) -> Contrast:
        """Whether every subgroup is shown to be within the limits."""
        contrast = self.judging.contrast(
            self._scope,
            self.judging.family(Against.REST),
            (Side(""), Side(REST)),
            Gaps(Interval(0.0, 0.0, 0.0) if self._scope.searched else Interval()),
            Limits(self._limits.tolerance),
            Reason("unsettled") if self._scope.unsettled else None,
        )
        return replace(contrast, is_judged=True)

    def reach(self, wanted: float) -> list[Record]:
        record = {"metric": self.metric, "tolerance": self._limits.tolerance} | asdict(self._scope)
        if not self.searched.any():
            return [record | {"n": self.min_rows, "detectable_gap": np.nan}]
        people = self._sums[0, :-1][self.searched]
        steps = np.array([step * 10**digits for digits in range(1, 12) for step in (1, 3)])
        sizes = np.r_[
            people.min(),
            steps[(people.min() < steps) & (steps <= min(people.max(), self._sums[0, -1] / 2))],
        ]
        gaps = self._detectable(sizes, wanted)
        return [
            record | {"n": int(n), "detectable_gap": float(own)}
            for n, own in zip(sizes, gaps, strict=True)
        ]

    def deviation(self) -> Record:
        """How far people differ in it."""
        return {"metric": self.metric, "deviation": float(np.sqrt(self._terms.variance))}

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
) -> Analysis:
    """All the metrics share the error rate. Every row counts, whatever its other groups."""
    min_rows = max(spec.min_rows, min_cell)
    everyone = Attribute.of_everyone(len(conditions[0].codes))
    outputs = replace(outputs.by(everyone), stratum=None)
    metrics = watched_metrics(outputs, spec.metric, standard.assistive)
    lattice = Lattice(conditions, spec.depth)
    judgings = (Judging.of(metric, outputs, standard, len(metrics)) for metric in metrics)
    searches = [_Search(outputs, lattice, judging, min_rows, min_cell) for judging in judgings]
    findings = [finding for search in searches for finding in search.findings()]
    findings.sort(key=lambda finding: -finding.evidence)
    return Analysis(
        [finding.contrast for finding in findings] + [search.of_all() for search in searches],
        {
            "reach": [row for search in searches for row in search.reach(standard.power)],
            "scan_points": [search.points() for search in searches],
            "deviations": [search.deviation() for search in searches if search.metric not in RATES],
        },
    )


def public_scan(
    outputs: Outputs, conditions: list[Attribute], spec: ScanSpec, standard: Standard
) -> Analysis:
    """The scan again without the subgroups of too few people, if it can have searched any."""
    has_clusters = outputs.outcomes.cluster is not None
    if standard.min_cell <= (1 if has_clusters else spec.min_rows):
        return Analysis()
    again = scan(outputs, conditions, spec, standard, standard.min_cell)
    return Analysis(
        [], {PUBLIC + name: rows for name, rows in again.tables.items()}, again.contrasts
    )
