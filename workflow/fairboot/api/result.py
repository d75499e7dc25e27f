"""What the results of an audit, a scan and a monitor share: their findings, gate and files."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from fairboot.core.analysis import Analysis, joined
from fairboot.core.contrast import Contrast
from fairboot.core.records import Record, Subject
from fairboot.core.standard import Standard
from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE
from fairboot.data.dataset import UNSAID_FAVORABLE, Dataset
from fairboot.data.files.sources import fingerprint, is_in_parts
from fairboot.errors import InputError, suggest
from fairboot.findings.choice import Choice
from fairboot.findings.evidence import unknown_shares
from fairboot.findings.focus import judged_metrics
from fairboot.findings.gate import failures
from fairboot.output_files import check_replaceable, save, sealed
from fairboot.report.definitions import TABLES
from fairboot.report.documented import judgement
from fairboot.report.formats import csv_text, json_records, left_out_notes, quoted
from fairboot.report.report import Report
from fairboot.report.sentences import gate_sentences
from fairboot.report.tables.grids import as_it_is
from fairboot.report.terminal.audit import limits_in_words
from fairboot.report.words.answer import answer
from fairboot.spec.audit_options import AuditSettings
from fairboot.spec.table import TableSpec

if TYPE_CHECKING:
    from matplotlib.axes import Axes


RULES = 1  # raised when a release would judge a pickled result otherwise
REJUDGED = (
    "An earlier release pickled this result. Its verdicts and findings follow today's rules,"
    " which may differ."
)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The findings on one model."""

    dataset: Dataset
    spec: TableSpec
    settings: AuditSettings
    source: str
    call: str  # how it was asked for, in Python
    _TABLES: ClassVar[tuple[str, ...]]

    @property
    def _analysis(self) -> Analysis:
        """All that a gate needs."""
        raise NotImplementedError

    def _for_opening(self) -> Analysis:
        return self._analysis

    def _for_page(self) -> Analysis:
        return self._analysis

    def _for_workbook(self) -> tuple[Analysis, list[str]]:
        """With every table, and why any is left out."""
        return self._analysis, []

    @property
    def _for_withholding(self) -> Analysis:
        """The people behind its figures, and what takes the place of some."""
        raise NotImplementedError

    def records(self, name: str) -> list[Record]:
        """A table's rows as dicts of strict JSON, with None for NaN or infinity. See `table`."""
        return json_records(self._records(name))

    def csv(self, name: str) -> str:
        """A table as the text of a CSV file. See `table`."""
        records = self._records(name)
        return csv_text(records, () if records else self._columns(name))

    def _records(self, name: str) -> list[Record]:
        if name not in self._TABLES:
            raise InputError(f"There is no table {name!r}. {suggest(name, self._TABLES)}")
        return self._published(name, self._whole.table(name))

    def _subject(self, attribute: str) -> Subject:
        return Subject(Path(self.source).name, self._name, attribute=attribute)

    def _columns(self, name: str) -> list[str]:
        leading = [] if self.spec.scan else ["attribute"]
        if name in ("comparisons", "alternatives"):
            leading.append("baseline")
        return [*leading, *TABLES[name].types]

    def _published(self, name: str, rows: list[Record]) -> list[Record]:
        """Without the keys that tell a study's models apart."""
        columns = self._columns(name)
        return [{key: row.get(key) for key in columns} for row in rows]

    @cached_property
    def _whole(self) -> Report:
        return self._report(self._analysis)

    @property
    def _judged(self) -> list[Contrast]:
        return Choice(self._whole).at_gate

    def _in_words(self, contrasts: list[Contrast]) -> list[str]:
        return gate_sentences(contrasts, self._analysis.contrasts, self.standard.gate_on)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """What an earlier release had worked out is worked out again, by today's rules."""
        if state.get("_rules") != RULES:
            stale = {"standard", "lead_rates", "measures", "_analysis", "_strata", *TABLES}
            state = {name: value for name, value in state.items() if name not in stale}
            state["dataset"] = replace(
                state["dataset"], warnings=[*state["dataset"].warnings, REJUDGED]
            )
        vars(self).update(state)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_whole"} | {
            "_rules": RULES
        }

    def judgements(self) -> list[Record]:
        """Every verdict that a gate looks at, the worst first."""
        contrasts = self._judged
        sentences = self._in_words(contrasts)
        pairs = zip(contrasts, sentences, strict=True)
        return json_records([judgement(gap) | {"sentence": sentence} for gap, sentence in pairs])

    @property
    def lead_rates(self) -> list[str]:
        """The rates that are followed by stratum and by cut-off."""
        return []

    @property
    def _name(self) -> str:
        return next(iter(self.spec.decisions))

    @property
    def model(self) -> Any:
        """The name of the decisions, score or value that was examined."""
        return self._name

    @property
    def rows(self) -> int:
        """How many rows were used, each as often as its `count` says."""
        return self.dataset.people

    @property
    def dropped(self) -> dict[str, int]:
        """The rows that were left out, by reason."""
        return self.dataset.dropped

    @property
    def unknown(self) -> dict[str, int]:
        """For each attribute, the rows that have no value for it, which its tables omit."""
        return {
            attribute.name: self.dataset.unknown[attribute.name]
            for attribute in self.dataset.attributes
            if attribute.name
        }

    @property
    def warnings(self) -> list[str]:
        """Whatever is in doubt about the input, in words."""
        return self.dataset.warnings + (
            [UNSAID_FAVORABLE] if self.dataset.favorable is None else []
        )

    @cached_property
    def standard(self) -> Standard:
        """What the gaps are held to."""
        spec = self.spec
        judged = judged_metrics(
            self.settings.metric, spec.is_favorable, spec.assistive, spec.preset, spec.multiclass
        )
        return Standard(**self.settings.standard(), **spec.standard(), judged=judged)

    def table(self, name: str) -> pd.DataFrame:
        """One of the tables that docs/tables.md describes.

        Parameters
        ----------
        name
            Such as "gaps" or "impact". `summary`, `ftest` and `direction` are resampled on first
            use.

        Returns
        -------
        pandas.DataFrame
            Its first column is `attribute`, unless it is a scan's.
        """
        records = self._records(name)
        return pd.DataFrame(records or {key: [] for key in self._columns(name)})

    def failures(self, fail_on: str = EXCEEDS) -> list[str]:
        """Why a gate fails, if it does.

        Parameters
        ----------
        fail_on
            "exceeds" fails on shown harm. "inconclusive" passes only what is shown to be within.

        Returns
        -------
        list of str
            One sentence for each failing verdict, the most serious first; none if it passes.
        """
        if fail_on not in (EXCEEDS, INCONCLUSIVE):
            raise InputError(f"{fail_on!r} is no gate. {suggest(fail_on, [EXCEEDS, INCONCLUSIVE])}")
        if not (at_gate := self._judged):
            raise InputError(
                "The gate has nothing to judge. Add `threshold` (--threshold), or else `label`"
                " (--label) and a metric of scores, such as roc_auc."
            )
        failing = failures(at_gate, fail_on)
        sentences = self._in_words(failing)
        return [
            ": ".join(filter(None, [contrast.subject.attribute, sentence]))
            for contrast, sentence in zip(failing, sentences, strict=True)
        ]

    @property
    def _title(self) -> str:
        return self.settings.title or f"Fairness {type(self).__name__.lower()} of {self._name}"

    @property
    def _scope(self) -> str:
        spec, cluster = self.spec, self.dataset.cluster
        if cluster is not None and len(spec.clusters) > 1:
            kinds = " and of ".join(map(quoted, spec.clusters))
            return f"{self.rows:,} rows, taken as a sample of {kinds}."
        if cluster is not None:
            return (
                f"{self.rows:,} rows, from {len(np.unique(cluster)):,} people or other units (the"
                f" different values of “{spec.cluster}”)."
            )
        counted = f"the sum of the column “{spec.count}”" if spec.count else "one to a row"
        return f"{self.rows:,} people ({counted})."

    def _heading(self, intervals: str) -> str:
        """`intervals` says what they allow for."""
        left_out = f", {sum(self.dropped.values()):,} left out" if self.dropped else ""
        data = self.dataset
        kind = (
            "decisions" if self._name in data.decisions else "values" if data.values else "scores"
        )
        kind = "decisions" if data.classes else kind if data.target is None else "values"
        limits = limits_in_words(self.standard, kind)
        level = f"[{100 * self.standard.confidence:g}% intervals{intervals}]"
        return f"{self._name} on {self.rows:,} rows{left_out}. {limits}\n{level}"

    @property
    def _config(self) -> Record:
        return self.settings.model_dump() | self.spec.model_dump(exclude_defaults=True)

    def _report(self, analysis: Analysis) -> Report:
        data = {"unknown": self.unknown, "rows_read": self.dataset.rows_read}
        unknown = unknown_shares([data])
        return Report(analysis.contrasts, analysis.tables, self._config, unknown)

    def _public(self, analysis: Analysis) -> Report:
        """As it may be handed on."""
        from fairboot.report.withholding.public import public

        whole = joined([analysis, self._for_withholding])
        return public(self._report(whole), whole.public)

    @property
    def _public_warnings(self) -> list[str]:
        from fairboot.report.withholding.public import public_note

        return [public_note(note, self.settings.min_cell, [self.source]) for note in self.warnings]

    @property
    def findings(self) -> list[str]:
        """The answer in at most five findings, the most serious first, as the report opens."""
        return answer(self._report(self._for_opening())).lines

    def plot(
        self, metric: str | None = None, attribute: str | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw each group's rate with its interval, for the most serious finding.

        Like a page, it leaves out what rests on fewer than `min_cell` people.

        Parameters
        ----------
        metric, attribute
            Draw this one instead.
        ax
            The axes to draw on; by default those of a new pyplot figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from fairboot.report.figures.portraits import portrait_of
        from fairboot.report.figures.rates import plotted

        return plotted(portrait_of(self._public(self._for_opening()), metric, attribute), ax)

    def _repr_html_(self) -> str:
        from fairboot.report.pages.page import notebook_summary

        report = self._public(self._for_opening())
        notes = left_out_notes(self.dropped) + self._public_warnings
        return notebook_summary(self._title, self._scope, report, answer(report), notes)

    @property
    def _files(self) -> Path | None:
        """The file, folder or pattern that was read."""
        source = Path(self.source)
        is_there = self.source != "DataFrame" and (source.is_file() or is_in_parts(source))
        return source if is_there else None

    @cached_property
    def _sha256(self) -> str | None:
        return fingerprint(self._files) if self._files else None

    def _manifest(self, command: str | None) -> Record:
        from fairboot.report.provenance import data_record, short_name, versions

        record = data_record(
            self.source, self._sha256, self.dataset.rows_read, self.rows, self.dropped, self.unknown
        )
        return {
            "command": command
            or self.call.replace(repr(self.source), repr(short_name(self.source))),
            "config": self._config,
            "data": {Path(self.source).name: record},
            "versions": versions(),
        }

    def _page(self, manifest: Record) -> str:
        from fairboot.report.pages.page import render

        report = self._public(self._for_page())
        (name,) = manifest["data"]
        warnings = [[name, warning] for warning in self._public_warnings]
        return render(self._title, self._scope, report, answer(report), manifest, warnings)

    def report(self, path: str | os.PathLike, command: str | None = None) -> None:
        """Write the findings as one HTML page.

        Parameters
        ----------
        path
            The file to write. It replaces only an empty file, or an unedited one of fairboot's.
        command
            What the page gives as the way to repeat the audit; by default the Python call.
        """
        check_replaceable(Path(path), ".html", self.source)
        save(Path(path), sealed(self._page(self._manifest(command)).encode()))

    def _workbook(self, command: str | None) -> bytes:
        from fairboot.report.tables.excel import about_sheet, workbook

        analysis, left_out = self._for_workbook()
        report = self._public(analysis)
        notes = [f"{name}: {text}" for name, text in self.settings.about.items()]
        notes += self._public_warnings + left_out
        notes += report.withheld.notes if report.withheld else []
        findings = answer(self._public(self._for_opening())).lines
        about = about_sheet(self._title, self._scope, findings, notes, self._manifest(command))
        grids = [as_it_is(name, self._columns(name), report.table(name)) for name in TABLES]
        return workbook(about, list(filter(None, grids)))

    def to_excel(self, path: str | os.PathLike, command: str | None = None) -> None:
        """Save the findings and every table as one Excel workbook, with a sheet for each.

        Text stays text: no name can run as a formula.

        Parameters
        ----------
        path
            The file to write, as for `report`. Its name ends in `.xlsx`.
        command
            As for `report`.
        """
        check_replaceable(Path(path), ".xlsx", self.source)
        save(Path(path), self._workbook(command))
