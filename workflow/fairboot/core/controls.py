"""The legitimate factors by which like is compared with like."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fairboot.core.summary import Attribute


class Control(NamedTuple):
    """A number, NaN where it is missing; or else codes that index `levels`."""

    name: str
    values: np.ndarray
    levels: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Strata(Attribute):
    """The strata that are shown, with the controls behind them. A row that lacks one is in none.

    Attributes
    ----------
    finer
        By row: the strata within which people are compared, if not those that are shown.
    is_modelled
        Whether too few people are alike in every control, so that a regression compares them.
    """

    controls: tuple[Control, ...] = ()
    finer: np.ndarray | None = None
    is_modelled: bool = False

    def take(self, rows: np.ndarray) -> "Strata":
        return replace(
            self,
            codes=self.codes[rows],
            controls=tuple(x._replace(values=x.values[rows]) for x in self.controls),
            finer=None if self.finer is None else self.finer[rows],
        )

    def only(self, name: str) -> "Strata":
        """With the rows of every other stratum in none."""
        is_inside = self.codes == self.groups.index(name)
        finer = None if self.finer is None else np.where(is_inside, self.finer, -1)
        return replace(self, codes=np.where(is_inside, self.codes, -1), finer=finer)


def are_alike(strata: Attribute) -> bool:
    """Whether the people of each of these strata are alike in every control."""
    return not isinstance(strata, Strata) or (strata.finer is None and not strata.is_modelled)


def compared_within(strata: Attribute) -> Attribute:
    """The strata themselves, or the finer ones; or with their controls, if those are modelled."""
    if not isinstance(strata, Strata) or are_alike(strata):
        return Attribute(strata.name, strata.groups, strata.codes)
    if strata.finer is None:
        return strata
    return Attribute(strata.name, ("",) * (strata.finer.max(initial=0) + 1), strata.finer)
