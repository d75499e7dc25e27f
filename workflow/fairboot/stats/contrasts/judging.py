"""From an estimator's intervals to a contrast that is held to a tolerance."""

from dataclasses import dataclass

from fairboot.core.contrast import Contrast, Family, Reason, Side
from fairboot.core.interval import Interval
from fairboot.core.scopes import Scope
from fairboot.stats.estimators.estimated import Tolerance


@dataclass(frozen=True)
class Judging:
    """What one family's contrasts share. `alpha` is the error rate of each."""

    metric: str
    family: Family
    tolerance: Tolerance
    favorable: bool | None
    alpha: float

    def contrast(
        self,
        scope: Scope,
        sides: tuple[Side, Side],
        difference: Interval,
        ratio: Interval,
        declined: Reason | None = None,
    ) -> Contrast:
        """One that is `declined` loses its confidence limits."""
        if declined:
            difference = Interval(difference.estimate)
            ratio = Interval(ratio.estimate)
        return Contrast(
            self.metric,
            scope,
            self.family,
            *sides,
            self.tolerance.limits,
            self.favorable,
            difference,
            ratio,
            self.tolerance.standardized(difference, self.alpha),
            declined,
        )
