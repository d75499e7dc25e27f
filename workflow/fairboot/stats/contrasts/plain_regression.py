"""The tables `regression` and `explained`, which stand beside the adjusted gaps."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairboot.core.controls import Strata, compared_within
from fairboot.core.interval import Interval
from fairboot.core.metrics import SELECTION
from fairboot.core.records import NAN, Record
from fairboot.core.sample import Outputs, Sample
from fairboot.core.standard import Standard
from fairboot.limits import MAX_REGRESSION_CELLS, MAX_REGRESSION_TERMS
from fairboot.stats.estimators import regression
from fairboot.stats.estimators.linear_terms import LinearTerms, Term
from fairboot.stats.estimators.means import FEWEST_UNITS
from fairboot.stats.estimators.normal import student
from fairboot.stats.estimators.regression import Fitted, key_of
from fairboot.stats.estimators.sandwich import by_unit


def _rows(outputs: Outputs) -> tuple[Sample, np.ndarray]:
    """Those that have every control, with their outcomes. Decisions that are alike are one row."""
    sample = outputs.sample
    assert isinstance(sample.stratum, Strata)
    outcome = outputs.known(outputs.outcomes.decision if outputs.decides else outputs.value) * 1.0
    is_known = sample.stratum.codes >= 0
    if not is_known.all():
        sample, outcome = sample.take(is_known), outcome[is_known]
    assert isinstance(sample.stratum, Strata)
    if not outputs.decides or sample.stratum.is_modelled or not len(outcome):
        return sample, outcome
    sample, kind = sample.merged(compared_within(sample.stratum).codes * np.int64(2) + outcome)
    return sample, kind % 2


@dataclass(frozen=True)
class PlainRegression:
    """Of the decisions or the values, on the group and the controls."""

    terms: LinearTerms
    outcome: np.ndarray
    decides: bool
    standard: Standard
    some_rows: bool

    @classmethod
    def of(cls, outputs: Outputs, standard: Standard) -> "PlainRegression":
        sample, outcome = _rows(outputs)
        some_rows = bool(sample.count.sum() < outputs.sample.count.sum())
        return cls(LinearTerms(sample), outcome, outputs.decides, standard, some_rows)

    @property
    def _alpha(self) -> float:
        return 1 - self.standard.confidence

    @property
    def _shared(self) -> Record:
        attribute = self.terms.sample.attribute
        return {
            "metric": SELECTION.name if self.decides else "mean",
            "reference": attribute.groups[attribute.reference],
            "logged": self.standard.log,
        }

    @cached_property
    def _obstacle(self) -> str | None:
        sample = self.terms.sample
        if not (sample.group == sample.attribute.reference).any():
            return "no_reference"
        terms = len(self.terms.every)
        is_large = terms > MAX_REGRESSION_TERMS or terms * len(self.outcome) > MAX_REGRESSION_CELLS
        return "too_large" if is_large else None

    @cached_property
    def _linear(self) -> Fitted:
        return regression.least_squares(self.terms, self.outcome)

    def _logit(self) -> Fitted | None:
        sample = self.terms.sample
        kept = regression.with_both_decisions(sample, self.outcome)
        if not (sample.group[kept] == sample.attribute.reference).any():
            return None
        terms = self.terms if kept.all() else LinearTerms(sample.take(kept))
        return regression.logit(terms, self.outcome[kept])

    def _row(self, term: Term) -> Record:
        is_group = any(term is own for own in self.terms.of_groups)
        group = self.terms.sample.attribute.groups[term.code or 0] if is_group else None
        names = {"term": term.name, "base": term.base, "group": group}
        return self._shared | names | {"n": self.terms.people(term)}

    def _is_of_few(self, term: Term) -> bool:
        """A robust error comes from a category's own residuals, and those of a few are near 0."""
        sample = self.terms.sample
        people = sample.count.sum() if term.code is None else sample.count @ term.values(0)
        if self._row(term)["group"] is not None:
            people = min(people, sample.by_group(sample.count)[sample.attribute.reference])
        return bool(people < FEWEST_UNITS)

    def _without_fit(self, why: str) -> list[Record]:
        return [self._row(term) | {"declined": why} for term in self.terms.of_groups]

    def coefficients(self) -> list[Record]:
        """The groups' come first."""
        if self._obstacle:
            return self._without_fit(self._obstacle)
        if (fitted := self._logit() if self.decides else self._linear) is None:
            return self._without_fit("separated")
        places = {key_of(term): at for at, term in enumerate(fitted.terms.design.terms)}
        fitted_terms = set(map(key_of, fitted.terms.every))
        rows = []
        for term in self.terms.every:
            row = self._row(term)
            if (at := places.get(key_of(term))) is None:
                row["declined"] = "collinear" if key_of(term) in fitted_terms else "one_decision"
            else:
                row |= fitted.columns(at, self._alpha)
                if self._is_of_few(term):
                    row |= dict.fromkeys(("low", "high", "std_error", "p_value"), NAN)
                if self.decides or self.standard.log:
                    slope = Interval(row["estimate"], row["low"], row["high"])
                    row |= slope.exponentiated().item().columns("ratio")
                if row["group"] is not None:
                    row["gap"] = fitted.gap(at)
            rows.append(row)
        return sorted(rows, key=lambda row: row["group"] is None)

    def _interval(self, estimate: float, influence: np.ndarray) -> Interval:
        parts = self._by_unit @ influence
        error = np.sqrt(parts @ parts * self._linear.correction)
        margin = float(student(self._alpha, self._linear.freedom) * error)
        return Interval(estimate, estimate - margin, estimate + margin)

    @cached_property
    def _by_unit(self) -> np.ndarray:
        return by_unit(self.terms.sample)

    def _explained(self, step: int) -> Iterator[Record]:
        """Gelbach's decomposition of one group's gap: each control's slopes × its own gaps."""
        fitted, sample, matrix = self._linear, self.terms.sample, self.terms.design.matrix
        sides = matrix[:, step] > 0, sample.group == sample.attribute.reference
        shares = [side / (sample.total @ side) for side in sides]
        means = [(sample.total * share) @ matrix for share in shares]
        raw = float((sample.total * (shares[0] - shares[1])) @ self.outcome)
        unexplained = self._interval(
            float(fitted.slopes[step]), matrix @ fitted.bread[step] * fitted.residuals
        )
        row = (
            self._shared
            | {"raw": raw, "some_rows": self.some_rows}
            | unexplained.columns("unexplained")
        )
        row["group"] = sample.attribute.groups[self.terms.design.terms[step].code or 0]
        gaps = means[0] - means[1]
        controls = {name: self.terms.places(own) for name, own in self.terms.of_controls.items()}
        pulls = np.array([fitted.bread[:, places] @ gaps[places] for places in controls.values()])
        for (control, places), influence in zip(controls.items(), pulls @ matrix.T, strict=True):
            slopes = fitted.slopes[places]
            part = np.dot(matrix[:, places], slopes)
            influence *= fitted.residuals
            influence += shares[0] * (part - means[0][places] @ slopes)
            influence -= shares[1] * (part - means[1][places] @ slopes)
            explained = self._interval(float(gaps[places] @ slopes), influence)
            yield row | {"control": control} | explained.columns()

    def explained(self) -> list[Record]:
        """By least squares, for decisions too, since only then do the parts add up."""
        steps = [] if self._obstacle else self.terms.places(self.terms.of_groups)
        if len(steps) < len(self.terms.of_groups):  # a gap would then be to several groups at once
            return []
        steps = [step for step in steps if not self._is_of_few(self.terms.design.terms[step])]
        return [row for step in steps for row in self._explained(step)]
