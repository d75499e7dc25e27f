"""The mean F1 of the classes that a group has as a label or a decision, as in scikit-learn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairboot.core.interval import Interval
from fairboot.core.metrics import RATES, divide
from fairboot.core.quantities import Quantity
from fairboot.core.sample import Outputs
from fairboot.stats.estimators.estimated import Estimated, Estimates
from fairboot.stats.estimators.influence import Errors, MoverEstimates
from fairboot.stats.estimators.means import FEWEST_UNITS
from fairboot.stats.estimators.normal import student
from fairboot.stats.estimators.rates import Design, SampledRate


@dataclass(frozen=True)
class _MacroF1:
    """Each class's own limits are joined by MOVER, so a rare or faultless class keeps its doubt."""

    outputs: Outputs

    @cached_property
    def _by_class(self) -> list[Estimates]:
        codes = range(len(self.outputs.classes[0].groups))
        designs = (Design(self.outputs.against_rest(code).summary) for code in codes)
        return [SampledRate(design, RATES["f1"]).by_group.estimates for design in designs]

    @cached_property
    def _f1(self) -> np.ndarray:
        """Groups × classes, with NaN for a class that the group lacks."""
        return np.column_stack([estimates.values for estimates in self._by_class])

    @cached_property
    def has_class(self) -> np.ndarray:
        return np.isfinite(self._f1)

    @cached_property
    def classes(self) -> np.ndarray:
        return self.has_class.sum(axis=1)

    @cached_property
    def values(self) -> np.ndarray:
        return divide(np.nansum(self._f1, axis=1), self.classes)

    @cached_property
    def _cell(self) -> tuple[np.ndarray, ...]:
        """Each row's group, label and decision."""
        return self.outputs.sample.group, *(
            self.outputs.known(x.codes) for x in self.outputs.classes
        )

    def _confusion(self, amounts: np.ndarray) -> np.ndarray:
        shape = (*self._f1.shape, self._f1.shape[1])
        return np.bincount(
            np.ravel_multi_index(self._cell, shape), amounts, np.prod(shape)
        ).reshape(shape)

    @cached_property
    def _correlation(self) -> np.ndarray:
        """Groups × classes × classes. Each error lowers the F1 of two classes."""
        squares = self._confusion(self.outputs.sample.square)
        jaccard = np.nan_to_num(self._f1 / (2 - self._f1))
        is_same = np.eye(squares.shape[1], dtype=bool)
        errors = (squares + squares.transpose(0, 2, 1)) * ~is_same
        variance = squares[:, is_same] * (1 - jaccard) ** 2 + errors.sum(axis=2) * jaccard**2
        scaled = np.nan_to_num(divide(jaccard, np.sqrt(variance)))
        return errors * scaled[:, :, None] * scaled[:, None, :] + is_same

    @cached_property
    def errors(self) -> Errors:
        sample = self.outputs.sample
        group, label, decision = self._cell
        totals = self._confusion(sample.total)
        sizes = totals.sum(axis=1) + totals.sum(axis=2)
        pulls = (
            ((label == decision) - self._f1[group, side]) / sizes[group, side]
            for side in (label, decision)
        )
        return Errors.of(sample, np.add(*pulls) / self.classes[group])

    def limits(self, alpha: float) -> Interval:
        _, lows, highs = np.stack([x.limits(alpha) for x in self._by_class], axis=-1)
        # The classes of one cluster may err together more than those of one row.
        least = student(alpha, self.errors.units - 1) * np.sqrt(self.errors.variance)
        margins = []
        for ends in (lows, highs):
            own = np.nan_to_num(np.abs(ends - self._f1))
            joined = np.sqrt(np.einsum("gk,gkl,gl->g", own, self._correlation, own))
            margins.append(np.fmax(divide(joined, self.classes), least))
        below, above = margins
        return Interval(
            self.values, (self.values - below).clip(0), (self.values + above).clip(max=1)
        )


def macro_f1_by_group(quantity: Quantity, outputs: Outputs) -> Estimated:
    macro = _MacroF1(outputs)
    sample = outputs.sample
    estimates = MoverEstimates(macro.values, macro.limits, macro.errors.correlation)
    # With a few people in each class, F1 runs low, and more so in a smaller group.
    is_few = macro.errors.units < FEWEST_UNITS * macro.classes.clip(1)
    # One stray decision adds a class whose F1 is 0, which is no gap between the groups.
    is_unlike = (macro.has_class != macro.has_class[sample.attribute.reference]).any(axis=1)
    doubts = [
        "few_units" if few else "other_classes" if unlike else None
        for few, unlike in zip(is_few, is_unlike, strict=True)
    ]
    return Estimated(quantity, sample.attribute, estimates, sample.by_group(sample.count), doubts)
