"""Ethnicity and race in two columns, as one category of the EEO-1 report."""

import re

import numpy as np

from fairboot.data.columns.categories import Categories
from fairboot.data.table import Table

HISPANIC = "Hispanic or Latino"
_YES = re.compile(r"(hisp|latin).*|y|yes|true|1")
_NO = re.compile(r"(not|non)\W*(hisp|latin).*|n|no|false|0")


def _is_ethnicity(part: Categories) -> bool:
    return any(re.search("hisp|latin", name.casefold()) for name in part.names)


def as_one(table: Table, columns: list[str], parts: list[Categories]) -> Categories:
    """Hispanic or Latino people are one category, whatever their race."""
    at = int(_is_ethnicity(parts[1]) and not _is_ethnicity(parts[0]))
    ethnicity = parts[at]
    race = parts[1 - at]
    names = list(dict.fromkeys([*race.names, HISPANIC]))
    codes = np.full(len(race.codes), -1, np.int16)
    for code, name in enumerate(ethnicity.names):
        rows = ethnicity.codes == code
        if _YES.fullmatch(name.casefold()):
            codes[rows] = names.index(HISPANIC)
        elif _NO.fullmatch(name.casefold()):
            codes[rows] = race.codes[rows]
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
