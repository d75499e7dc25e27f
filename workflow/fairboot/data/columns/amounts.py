"""Tell a number's digits from what is written around them: a currency, a percent sign, a minus.

A column has many numbers but few ways of writing them, so each way is worked out once.
So is each value that several rows have.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairboot.data.table import tidy
from fairboot.data.text_type import TEXT

PERCENT = "%"
# ISO 4217, without the codes that are everyday words, such as ALL and TOP.
_CODE = (
    "aed|afn|amd|ang|aoa|ars|aud|awg|azn|bam|bbd|bdt|bgn|bhd|bif|bmd|bnd|bob|brl|bsd|btn|bwp|byn"
    "|bzd|cad|cdf|chf|clp|cny|cop|crc|cve|czk|djf|dkk|dop|dzd|egp|ern|etb|eur|fjd|fkp|gbp|gel|ghs"
    "|gip|gmd|gnf|gtq|gyd|hkd|hnl|hrk|htg|huf|idr|ils|inr|iqd|irr|isk|jmd|jod|jpy|kes|kgs|khr|kmf"
    "|kpw|krw|kwd|kyd|kzt|lak|lbp|lkr|lrd|lsl|lyd|mad|mdl|mga|mkd|mmk|mnt|mop|mru|mur|mvr|mwk|mxn"
    "|myr|mzn|nad|ngn|nio|nok|npr|nzd|omr|pab|pen|pgk|php|pkr|pln|pyg|qar|ron|rsd|rub|rwf|sar|sbd"
    "|scr|sdg|sek|sgd|shp|sle|sos|srd|ssp|stn|syp|szl|thb|tjs|tmt|tnd|try|ttd|twd|tzs|uah|ugx|usd"
    "|uyu|uzs|ves|vnd|vuv|wst|xaf|xcd|xof|xpf|yer|zar|zmw|zwg"
)
_SIGN = "[a-z]{0,3}[$¥]|[¢£֏৳฿\u20a0-\u20c0円元원]"
_ABBREVIATION = r"euros?|rmb|(?:kr|rp|sfr|руб|грн|лв)\.?|(?:fr|rs)\.|zł|kč|lei|ft|tl"
_UNIT = re.compile(f"{PERCENT}|{_SIGN}|{_ABBREVIATION}|{_CODE}")
# $, ¥ and kr are not here, because each is the sign of several currencies.
_SAME_UNIT = {"€": "eur", "euro": "eur", "euros": "eur", "£": "gbp", "us$": "usd", "₹": "inr"}

EXPONENT = "(?:e[+-]?[0-9]+)?"
_BARE = f"(?:[+-]?[0-9.,]*[0-9][.,]?{EXPONENT})?"
_SPACER = "[ '’]"  # between thousands
_PARTS = (
    r"^(?P<before>[^0-9]*\pL\.|[^0-9]*?)"  # the point of kr.50 is no decimal mark
    rf"(?P<digits>[.,]?[0-9](?:(?:[0-9.,]|{_SPACER})*[0-9])?(?:[.,]-*)?{EXPONENT})"
    r"(?P<after>[^0-9]*)$"
)


@dataclass(frozen=True)
class Form:
    """A way of writing a number. `is_readable` is false for text that is none."""

    unit: str = ""  # as it is written
    minus: str = ""  # "before", "after" or "brackets"
    is_dash: bool = False
    is_readable: bool = True

    @property
    def common_unit(self) -> str:
        return _SAME_UNIT.get(self.unit, self.unit)

    @property
    def is_money(self) -> bool:
        return self.unit not in ("", PERCENT)


def _form(shape: str) -> Form:
    """Of a value in which 0 stands for the digits, such as "($0)"."""
    units = [unit.rstrip(".") for unit in _UNIT.findall(shape)]
    codes = [unit for unit in units if re.fullmatch(_CODE, unit)]
    if len(units) == 2 and len(codes) == 1 and PERCENT not in units:  # as in "$5 USD"
        units = codes
    rest = _UNIT.sub("", shape).replace(" ", "")
    minuses = {"0": "", "+0": "", "-": "", "-0": "before", "0-": "after", "(0)": "brackets"}
    if len(units) > 1 or rest not in minuses:
        return Form(is_readable=False)
    return Form("".join(units), minuses[rest], is_dash=rest == "-")


@dataclass(frozen=True)
class Amounts:
    """Each different value's digits, which are empty if it has none, and its index into `forms`.

    `places` says which of those values each row has.
    """

    digits: pd.Series
    codes: np.ndarray
    forms: list[Form]
    places: np.ndarray

    def by_row(self, of_digits: pd.Series) -> np.ndarray:
        return of_digits.to_numpy(bool)[self.places]

    def where(self, test: Callable[[Form], object]) -> np.ndarray:
        chosen = np.array([bool(test(form)) for form in self.forms])
        return chosen[self.codes][self.places] if chosen.any() else np.zeros(len(self.places), bool)

    def take(self, rows: slice) -> "Amounts":
        if len(self.places[rows]) == len(self.places):
            return self
        places, kept = pd.factorize(self.places[rows])
        return Amounts(self.digits.iloc[kept], self.codes[kept], self.forms, places)


def _without_spacers(digits: pd.Series) -> pd.Series:
    is_spaced = digits.str.fullmatch(f"[0-9]{{1,3}}(?:{_SPACER}[0-9]{{3}})+(?:[.,][0-9]*)?")
    return digits.mask(is_spaced, digits[is_spaced].str.replace(_SPACER, "", regex=True))


def _taken_apart(values: list[str], missing: Collection[str]) -> Amounts:
    text = pd.Series([tidy(value) for value in values], dtype=TEXT)
    text = text.mask(text.isin(missing), "").str.replace("[−–—‐‑‒―]", "-", regex=True)
    text = text.mask(text.isin(missing), "")
    matches = pc.extract_regex(pa.array(text), _PARTS)
    before, digits, after = (part.to_pandas() for part in matches.flatten())
    shapes = (before + "0" + after).fillna(text).replace("", "0")
    codes, distinct = pd.factorize(shapes)
    # The dash of "1.200,-" stands for no cents, and is no minus.
    digits = digits.fillna("").str.replace("-+$", "00", regex=True)
    forms = [_form(shape) for shape in distinct]
    return Amounts(_without_spacers(digits), codes, forms, np.arange(len(values)))


def amounts(column: pd.Series, missing: Collection[str]) -> Amounts:
    """`missing` are the words, in lower case, that mean no value."""
    rows, values = pd.factorize(column.astype(TEXT).fillna(""))
    text = pd.Series(values, dtype=TEXT).str.strip().str.lower()
    text = text.mask(text.isin(missing), "")
    codes = np.zeros(len(text), np.int32)
    is_dressed = ~text.str.fullmatch(_BARE).to_numpy(bool)
    if not is_dressed.any():
        return Amounts(text, codes, [Form()], rows)
    places, distinct = pd.factorize(text[is_dressed])
    dressed = _taken_apart(distinct.tolist(), missing)
    text[is_dressed] = dressed.digits.array.take(places)
    codes[is_dressed] = dressed.codes[places] + 1
    return Amounts(text, codes, [Form(), *dressed.forms], rows)
