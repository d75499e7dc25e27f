"""The plain regression that examiners ask for: a logit for decisions, least squares for values."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, stdtr

from fairboot.core.controls import Control
from fairboot.core.interval import Interval
from fairboot.core.metrics import divide
from fairboot.core.records import Record
from fairboot.core.sample import Sample
from fairboot.stats.estimators.linear_terms import LinearTerms, Term
from fairboot.stats.estimators.normal import student
from fairboot.stats.estimators.sandwich import sandwich

MOST_ROUNDS = 25
ROUNDING = 1e-10  # of the largest outcome
FEWEST_SPARE = 2  # degrees of freedom


@dataclass(frozen=True)
class Fitted:
    """`slopes` are those of the terms' matrix, and `bread` the inverse of their information."""

    terms: LinearTerms
    slopes: np.ndarray
    bread: np.ndarray
    residuals: np.ndarray
    is_logit: bool = False

    @cached_property
    def _clusters(self) -> int | None:
        cluster = self.terms.sample.cluster
        return None if cluster is None else len(np.unique(cluster))

    @cached_property
    def _spare(self) -> float:
        return float(self.terms.sample.count.sum() - len(self.slopes))

    @property
    def has_errors(self) -> bool:
        return min(self._spare, self.freedom) >= FEWEST_SPARE

    @property
    def freedom(self) -> float:
        if self._clusters is not None:
            return self._clusters - 1
        return np.inf if self.is_logit else self._spare

    @cached_property
    def correction(self) -> float:
        """Statsmodels': HC0 for a logit, HC1 for least squares, and the usual one for clusters."""
        people = self.terms.sample.count.sum()
        if not self.has_errors:
            return np.nan
        if self._clusters is not None:
            return self._clusters / (self._clusters - 1) * (people - 1) / self._spare
        return 1 if self.is_logit else people / self._spare

    @cached_property
    def _variances(self) -> np.ndarray:
        terms = self.terms
        covariance = sandwich(
            terms.sample, terms.design.matrix, self.residuals, terms.design.unscale @ self.bread
        )
        return np.diag(covariance).clip(0) * self.correction

    def gap(self, at: int) -> float:
        """That a group's term implies. A logit's is averaged over people between the two groups."""
        if not self.is_logit:
            return float(self.slopes[at])
        sample, matrix = self.terms.sample, self.terms.design.matrix
        without = matrix @ self.slopes - matrix[:, at] * self.slopes[at]
        gaps = expit(without + self.slopes[at]) - expit(without)
        sides = [matrix[:, at], sample.group == sample.attribute.reference]
        totals = [sample.total @ side for side in sides]
        means = [(sample.total * side) @ gaps for side in sides] / np.array(totals)
        return float(np.average(means, weights=totals[::-1]))

    def columns(self, at: int, alpha: float) -> Record:
        estimate = float(self.terms.design.unscale[at] @ self.slopes)
        error = float(np.sqrt(self._variances[at]))
        margin = float(student(alpha, self.freedom)) * error
        p_value = float(2 * stdtr(self.freedom, -divide(abs(estimate), error)))
        interval = Interval(estimate, estimate - margin, estimate + margin)
        return interval.columns() | {"std_error": error, "p_value": p_value}


def least_squares(terms: LinearTerms, outcome: np.ndarray) -> Fitted:
    bread = np.linalg.inv(terms.design.gram)
    slopes = bread @ ((terms.sample.total * outcome) @ terms.design.matrix)
    residuals = outcome - terms.design.matrix @ slopes
    rounding = ROUNDING * np.abs(outcome).max()
    if np.abs(residuals).max() <= rounding:  # as where pay follows a fixed scale
        slopes[np.abs(slopes) <= rounding] = residuals[:] = 0
    return Fitted(terms, slopes, bread, residuals)


def logit(terms: LinearTerms, outcome: np.ndarray) -> Fitted | None:
    """None if the terms predict some of the decisions perfectly, so that no slopes are best."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    weights = terms.sample.total
    scale = weights.mean()
    with warnings.catch_warnings(action="ignore"):  # it warns of what None stands for
        model = GLM(
            outcome, terms.design.matrix, Binomial(), var_weights=weights / scale, hasconst=True
        )
        start = np.zeros(len(terms.design.terms))
        try:
            # For a logit, the expected information is the observed, and is quicker.
            fit = model.fit(start, MOST_ROUNDS, "newton", skip_hessian=True, optim_hessian="eim")
            bread = np.linalg.inv(-scale * model.hessian(fit.params, 1.0, observed=False))
        except np.linalg.LinAlgError:
            return None
    if not fit.mle_retvals["converged"] or not np.isfinite(bread).all():
        return None
    return Fitted(terms, fit.params, bread, outcome - expit(terms.design.matrix @ fit.params), True)


def with_both_decisions(sample: Sample, decision: np.ndarray) -> np.ndarray:
    """The rows whose every category has both. A logit would give the others infinite slopes."""
    controls: tuple[Control, ...] = LinearTerms(sample).controls
    categories = [sample.group, *(x.values for x in controls if x.levels is not None)]
    kept = np.ones(len(decision), bool)
    while True:
        before = kept.sum()
        for codes in categories:
            positives, every = (np.bincount(codes, rows) for rows in (kept * decision, kept))
            kept &= ((positives > 0) & (positives < every))[codes]
        if kept.sum() == before:
            return kept


def key_of(term: Term) -> tuple[str, str | None]:
    """The same for one term on different rows."""
    return term.name, term.source and term.source.name
