"""Choose a cut-off or a model whose true gaps are within the limits."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairboot.api.options import (
    READING_OPTIONS,
    as_asked,
    attribute_names,
    checked_options,
    described,
    refuse_unknown,
    settings_of,
    table_spec,
)
from fairboot.api.result import Result
from fairboot.core.analysis import Analysis
from fairboot.core.records import Record
from fairboot.core.verdicts import EXCEEDS
from fairboot.data.columns.categories import categories, key, truth
from fairboot.data.columns.groups import divide_rows
from fairboot.data.dataset import Dataset
from fairboot.data.intake import take_in
from fairboot.data.loading import load
from fairboot.data.sieve import NO_VALUE
from fairboot.errors import InputError, suggest
from fairboot.findings.focus import certified_metrics, rates_among
from fairboot.report.definitions import CERTIFICATE_TABLES
from fairboot.report.formats import capital
from fairboot.report.tables import certificate
from fairboot.report.terminal.audit import in_short
from fairboot.report.terminal.plain import as_text, blocks
from fairboot.report.words.answer import answer
from fairboot.spec.certifying import NOT_CERTIFIABLE, CertifySpec
from fairboot.spec.columns import MEDIAN
from fairboot.spec.section import as_list, validate
from fairboot.stats.cell_sizes import cell_sizes
from fairboot.stats.certifying.certificate import Certifying
from fairboot.stats.certifying.rules import Demand
from fairboot.stats.certifying.tables import tables_of

# Those of an audit's options that it takes, besides its own.
CERTIFY_OPTIONS = [*READING_OPTIONS, "group"]


@dataclass(frozen=True, eq=False, repr=False)
class Certificate(Result):
    """What `certify` found. Its tables are `certificate`, `rule` and `trade_off`."""

    by_group: bool = False
    candidates: list[str] = field(default_factory=list)
    _TABLES = tuple(CERTIFICATE_TABLES)

    @cached_property
    def _demand(self) -> Demand:
        return Demand.of(rates_among(self.standard.judged), self.standard, self.dataset.favorable)

    @cached_property
    def _analysis(self) -> Analysis:
        data = self.dataset
        (attribute,) = data.attributes
        if self.candidates:
            every = [data.outcomes(attribute, decision) for decision in data.decisions.values()]
            search = Certifying.of_candidates(every, self._demand)
        else:
            outputs = data.outputs(attribute, self._name)
            search = Certifying.of_scores(outputs, self._demand, self.by_group)
        tables = tables_of(search, attribute.groups, self.candidates)
        return Analysis(tables=tables).about(self._subject(attribute.name))

    @cached_property
    def _for_withholding(self) -> Analysis:
        (attribute,) = self.dataset.attributes
        sizes = cell_sizes(self.dataset.outputs(attribute, self._name), None, [])
        return Analysis(tables=sizes).about(self._subject(attribute.name))

    @property
    def _config(self) -> Record:
        return super()._config | {"by_group": self.by_group, "candidate": self.candidates}

    @property
    def _title(self) -> str:
        what = "model" if self.candidates else f"cut-off for {self._name}"
        return self.settings.title or f"{'A' if self.certified else 'No'} certified {what}"

    @property
    def warnings(self) -> list[str]:
        return self.dataset.warnings

    @property
    def certified(self) -> bool:
        """Whether any rule is."""
        return self._analysis.tables["certificate"][0]["certified"]

    @property
    def model(self) -> str | None:
        """The name of the certified candidate; otherwise None."""
        return self._analysis.tables["certificate"][0]["model"]

    @property
    def thresholds(self) -> dict[str, float]:
        """By group: a score at or above it is a positive decision. Empty if there are none."""
        rows = self._analysis.tables["rule"] if self.certified and not self.candidates else []
        return {row["group"]: row["threshold"] for row in rows}

    @property
    def needs_group(self) -> bool:
        """Whether the rule needs a person's group when it decides."""
        return self.by_group

    def failures(self, fail_on: str = EXCEEDS) -> list[str]:
        """Why nothing is certified, if so."""
        return [] if self.certified else self.findings[:1]

    def _cut_offs(self, groups: Any) -> Any:
        if not self.by_group:
            return next(iter(self.thresholds.values()))
        if groups is None:
            raise InputError("This rule has a cut-off for each group. Give `groups` too.")
        if isinstance(groups, pd.DataFrame):
            (name,) = self.unknown
            table = take_in(groups, self.spec, None)
            read = divide_rows(table, self.spec, name)
        else:
            table = take_in({"groups": groups}, self.spec, None)
            read = categories(table, "groups")
        known = {name.casefold(): cut_off for name, cut_off in self.thresholds.items()}
        cut_offs = np.array([*(known.get(x.casefold(), np.nan) for x in read.names), np.nan])
        if (unknown := np.isnan(cut_offs[read.codes])).any():
            code = read.codes[unknown.argmax()]
            name = read.names[code] if code >= 0 else ""
            raise InputError(
                f"Row {unknown.argmax() + 1} is of the group {name!r}, for which no cut-off is"
                f" certified. {suggest(name, self.thresholds)}"
            )
        return cut_offs[read.codes]

    @property
    def _negative_decision(self) -> int:
        """A candidate's decisions are coded as the label is, unless they have their own coding."""
        assert self.spec.label is not None
        positive = self.spec.decisions[self._name].positive or self.spec.label.positive or [1]
        return int(truth(key(positive[0])) is False)

    def predict(self, scores: Any, groups: Any = None) -> np.ndarray:
        """Decide on new people by the certified cut-offs.

        Parameters
        ----------
        scores
            One for each person. For a candidate, they are its scores or its decisions as 0 and 1.
        groups
            With `by_group`: each person's group, or a DataFrame with the attribute's columns.

        Returns
        -------
        numpy.ndarray
            1 for a positive decision, and 0 for a negative one.
        """
        if not self.certified:
            raise InputError("No rule is certified, so there is none to decide by. See `findings`.")
        values = np.asarray(scores)
        if values.ndim != 1 or values.dtype.kind not in "biuf" or np.isnan(values).any():
            raise InputError("Give `scores` as one number for each person, with none missing.")
        if self.candidates:
            threshold = self.spec.decisions[self._name].threshold
            if threshold is None and not np.isin(values, (0, 1)).all():
                raise InputError(f"Give the decisions of {self.model!r}, as 0 and 1.")
            if threshold is None:
                return (values != self._negative_decision).astype(int)
            cut_offs: Any = threshold
        else:
            cut_offs = self._cut_offs(groups)
        if np.ndim(cut_offs) and len(cut_offs) != len(values):
            raise InputError("`scores` and `groups` differ in length. Give one of each a person.")
        precision = values.dtype if values.dtype.kind == "f" else float
        return (values >= np.asarray(cut_offs, precision)).astype(int)

    def __repr__(self) -> str:
        report = self._whole
        tables = certificate.candidates(report), certificate.rule(report)
        return blocks(self._scope, *map(as_text, tables), in_short(answer(report)))


def _models(given: dict[str, Any], own: CertifySpec) -> dict[str, Any]:
    """The audit's options that name them."""
    candidates = list(dict.fromkeys(map(str, as_list(own.candidate))))
    if bool(candidates) == ("score" in given):
        raise InputError("Give either a `score` (--score), or models as `candidate` (--candidate).")
    if not candidates and "threshold" in given:
        raise InputError("The cut-off is what is chosen. Remove `threshold`, or audit that one.")
    if not candidates:
        return {}
    if own.by_group or given.get("threshold") == MEDIAN:
        raise InputError("A `candidate` is a finished rule. Remove `by_group`, or the median.")
    return {
        "score" if "threshold" in given else "decision": candidates[0],
        "versus": candidates[1:],
    }


def _refuse_blanks(dataset: Dataset, candidates: list[str]) -> None:
    """Rows that one candidate lacks would be left out for all, and hide the others' gaps."""
    for name in candidates if len(candidates) > 1 else ():
        if rows := dataset.dropped.get(NO_VALUE.format(name)):
            raise InputError(
                f"The candidate {name!r} has no value in {rows:,} row(s), and all are judged on the"
                " same rows. Fill in what it would decide, or certify it by itself."
            )


def certify(
    frame: Any,
    *,
    label: str | None = None,
    group: Any = None,
    score: str | None = None,
    by_group: bool = False,
    candidate: Any = None,
    metric: Any = None,
    **options: Any,
) -> Certificate:
    """Find the most accurate rule whose true gaps are within the limits, allowing for the search.

    Parameters
    ----------
    frame
        A path or a frame, as for `audit`. None of its rows may have been used to fit the scores.
    label, group
        The true outcomes, and one attribute.
    score, by_group
        Choose one cut-off on this score for everyone or, with `by_group`, one for each group.
    candidate
        In place of that: columns of decisions to choose among, or of scores with a `threshold`.
    metric
        The selection rate, an error rate, or "equalized_odds" for both; or a list of them. By
        default it is the harm that leads an audit.
    **options
        `audit`'s options for meaning and reading, with `count`, the tolerances, `confidence` and
        `min_cell`. It takes no weights or clusters.

    Returns
    -------
    Certificate
        The chance that it certifies a rule truly beyond a limit is at most 1 − `confidence`.

    Examples
    --------
    >>> rows = {"sex": list("FFFFMMMM"), "score": [1, 2, 1, 2, 2, 3, 2, 3], "y": [0, 0, 1, 1] * 2}
    >>> rows["n"] = [8000, 2000, 2000, 8000] * 2
    >>> certify(rows, label="y", group="sex", score="score", count="n", by_group=True).thresholds
    {'F': 2.0, 'M': 3.0}
    """
    given = {"label": label, "group": group, "score": score, "candidate": candidate}
    given |= {"by_group": by_group or None, "metric": metric} | options
    given = {name: value for name, value in given.items() if value is not None}
    refuse_unknown("certificate", given, [*CertifySpec.model_fields, *CERTIFY_OPTIONS])
    for option in ("weight", "cluster"):
        if given.get(option):
            raise InputError(capital(NOT_CERTIFIABLE.format(option)))
    if label is None or len(attribute_names(group)) > 1:
        raise InputError("Name the true outcomes as `label`, and one `group`, which may be `a+b`.")
    source, call = described("certify", frame, given)
    own = validate(CertifySpec, {x: given.pop(x) for x in CertifySpec.model_fields if x in given})
    checked, _ = checked_options(given | _models(given, own) | {"metric": own.metric})
    spec = table_spec(checked, None)
    metrics = own.metric or certified_metrics(None, spec.is_favorable)
    settings = settings_of(checked).model_copy(update={"metric": metrics})
    dataset = as_asked(load(take_in(frame, spec, checked.member), spec), checked, spec)
    if dataset.label is None:
        raise InputError(f"The label {label!r} should hold two values. Name the positive ones.")
    models = spec.decisions.values()
    candidates = [str(x.column or x.score) for x in models] if own.candidate else []
    _refuse_blanks(dataset, candidates)
    return Certificate(dataset, spec, settings, source, call, own.by_group, candidates)
