"""Refuse what the rows of known group disprove: that they are random, or which column is whose."""

import numpy as np

from fairboot.core.likely import Likely
from fairboot.data.dataset import Dataset
from fairboot.data.table import Table

BEYOND_CHANCE = 4.0  # standard errors


def _lead(dataset: Dataset, marked: np.ndarray, values: np.ndarray, among: np.ndarray) -> float:
    """By how many standard errors the marked rows' values lie above the others'."""
    people = among * (1.0 if dataset.count is None else dataset.count)
    mark, value = (x - np.average(x, weights=people) for x in (marked * 1.0, values * 1.0))
    products = mark * value
    # The largest is taken, since each is too small for some rare marks or values.
    variances = [people @ products**2, (people @ mark**2) * (people @ value**2) / people.sum()]
    if dataset.cluster is not None:
        variances.append((np.bincount(dataset.cluster, people * products) ** 2).sum())
    return float(people @ products / np.sqrt(max(*variances, 1e-12)))


def _traits(dataset: Dataset, likely: Likely) -> dict[str, np.ndarray]:
    """Those in which a random sample is like the rest."""
    traits = {
        f"the probability of {name!r}": chance
        for name, chance in zip(likely.groups, likely.chances.T, strict=True)
    }
    traits["how sure the probabilities are"] = likely.chances.max(axis=1)
    traits |= {f"the decision {name!r}": own for name, own in dataset.decisions.items()}
    traits |= {f"the value {name!r}": own > np.median(own) for name, own in dataset.values.items()}
    return traits if dataset.label is None else traits | {"the label": dataset.label}


def check_known_groups(table: Table, dataset: Dataset) -> None:
    likely = dataset.attributes[0]
    if not isinstance(likely, Likely) or not likely.is_known.any():
        return
    everyone = np.ones(len(likely.is_known), bool)
    for trait, values in _traits(dataset, likely).items() if likely.are_at_random else ():
        if abs(_lead(dataset, likely.is_known, values, everyone)) > BEYOND_CHANCE:
            raise table.error(
                f"the rows of known group are no random sample: they differ from the rest in"
                f" {trait}, far beyond chance. Leave out `known_at_random` (--known-at-random).",
                likely.name,
            )
    for group, name in enumerate(likely.groups if likely.is_assumed else ()):
        chance = likely.chances[:, group]
        if _lead(dataset, likely.codes == group, chance, likely.is_known) < -BEYOND_CHANCE:
            raise table.error(
                f"people who are known to be {name!r} have a lower probability of that than the"
                " others. Check which column belongs to each group in `probability`"
                " (--probability).",
                likely.name,
            )
