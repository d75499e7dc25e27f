"""Ethnicity and race in two columns, as one category of the EEO-1 report."""

import re

import numpy as np

from fairboot.data.columns.categories import Categories
from fairboot.data.table import Table

HISPANIC = "Hispanic or Latino"
_HISPANIC = "(hisp|latin).*"
_YES = re.compile(rf"{_HISPANIC}|y|yes|true|1")
_NO = re.compile(rf"(not|non)\W*{_HISPANIC}|n|no|false|0")


def _answers(part: Categories) -> float:
    """The share of its values that say yes or no."""
    names = [name.casefold() for name in part.names]
    return sum(bool(_YES.fullmatch(x) or _NO.fullmatch(x)) for x in names) / max(len(names), 1)


def as_one(table: Table, columns: list[str], parts: list[Categories]) -> Categories:
    """Hispanic or Latino people are one category, whatever their race."""
    at = int(_answers(parts[1]) > _answers(parts[0]))
    ethnicity = parts[at]
    race = parts[1 - at]
    races = [HISPANIC if re.match(_HISPANIC, name.casefold()) else name for name in race.names]
    names = list(dict.fromkeys([*races, HISPANIC]))
    by_race = np.array([*map(names.index, races), -1])[race.codes]
    codes = np.full(len(race.codes), -1, np.int16)
    for code, name in enumerate(ethnicity.names):
        rows = ethnicity.codes == code
        if _YES.fullmatch(name.casefold()):
            codes[rows] = names.index(HISPANIC)
        elif _NO.fullmatch(name.casefold()):
            codes[rows] = by_race[rows]
        else:
            raise table.error(
                f"{name!r} does not say whether a person is Hispanic or Latino. If it means"
                " unknown, name it in `missing_values` (--missing-value).",
                columns[at],
                rows,
            )
    used = np.unique(codes[codes >= 0])
    return Categories(
        np.where(codes < 0, -1, np.searchsorted(used, codes)), [names[code] for code in used]
    )
