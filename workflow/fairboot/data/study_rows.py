"""Read a study's dataset: a row for each of its files', with features and any fixed test set."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fairboot.data.columns.features import read_features, warn_of_misleading
from fairboot.data.dataset import Dataset
from fairboot.data.files.pieces import read_table, stacked
from fairboot.data.fixed_test import with_checked_test
from fairboot.data.loading import named_columns, sifted
from fairboot.data.other_columns import with_other_columns
from fairboot.data.table import ROWS_A_FILE, Request, Table, fold
from fairboot.spec.dataset import FixedTest
from fairboot.spec.table import TableSpec


def _file_names(table: Table) -> list[Path]:
    return table.files or [Path(table.source)]


def _followed_by(table: Table, test: Table, spec: TableSpec) -> Table:
    """The two as one table. A column that is not used may be in only one of them."""
    table, test = table.without_copies(), test.without_copies()
    if test.frame.empty:
        raise test.error("there are no rows below the header. Check the file.")
    named, excluded = Request("", named_columns(spec), spec.read), set(map(fold, spec.exclude))
    renamed = {
        test.find(name): name
        for name in table.frame.columns
        if test.has(name) or named.names(name) or not (spec.features or fold(name) in excluded)
    }
    frame = test.frame[list(renamed)].rename(columns=renamed)
    frame.index += len(_file_names(table)) * ROWS_A_FILE
    files = _file_names(table) + _file_names(test)
    # Another member of the same archive was read under the archive's name.
    notations = {_file_names(test)[0]: test.notation} | table.notations
    return replace(table, frame=stacked([table.frame, frame]), files=files, notations=notations)


def _with_features(table: Table, spec: TableSpec, dataset: Dataset) -> Dataset:
    assert spec.label is not None and dataset.label is not None
    if dataset.label.all() or not dataset.label.any():
        raise table.error(
            "every row has the same label, so there is nothing to learn. Check `positive` and"
            " `keep`.",
            spec.label.column,
        )
    sensitive = [column for columns in dataset.sources.values() for column in columns]
    features = read_features(table, spec, sensitive)
    warn_of_misleading(table, features, dataset.label)
    return replace(dataset, features=features)


def load_file(
    path: Path,
    spec: TableSpec,
    member: str | None = None,
    source: str | None = None,
    test: FixedTest | None = None,
) -> Dataset:
    """`source` is what messages call the file, if not its path."""
    where = test.where if test else {}
    wanted = [*named_columns(spec), *where]
    request = Request(source or str(path), wanted, spec.read, not spec.decisions, member)
    table = read_table(path, request)
    if not test or where:
        table = with_other_columns(table, path, request, spec)
    training_files = len(_file_names(table))
    if test and not where:
        reading = spec.read.model_copy(
            update=test.model_dump(include={"sheet", "skip"}, exclude_none=True)
        )
        name = test.path or request.source
        own_member = test.member or (None if test.path else member)
        own = replace(request, source=name, reading=reading, member=own_member)
        found = read_table(Path(test.path or path), own)
        if not test.path:
            found = replace(found, source=f"{name} ({test.member or test.sheet})")
        table = _followed_by(table, found, spec)
    dataset, kept_rows = sifted(table, spec, where)
    kept, numbers = kept_rows(), table.frame.index.to_numpy()
    file = kept.frame.index.to_numpy() // ROWS_A_FILE
    dataset = replace(
        dataset,
        file=file,
        row=np.searchsorted(numbers, kept.frame.index)
        - np.searchsorted(numbers, file * ROWS_A_FILE),
        files=list(map(str, _file_names(table))),
        test=file >= training_files if test and not where else dataset.test,
    )
    if spec.decisions:
        return dataset
    if not spec.features:  # a column that chooses the test set is a feature only if it is named
        spec = spec.model_copy(update={"exclude": [*spec.exclude, *where]})
    dataset = _with_features(kept, spec, dataset)
    return dataset if dataset.test is None else with_checked_test(table, spec, dataset)
