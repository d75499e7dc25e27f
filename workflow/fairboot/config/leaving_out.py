"""Turn the mitigation `leave_out` into one for each feature."""

from pathlib import Path

from fairboot.config.methods import MitigationSpec
from fairboot.config.study import Study
from fairboot.errors import InputError, suggest
from fairboot.limits import MAX_SWEPT_VALUES
from fairboot.spec.dataset import DatasetSpec


def features_of(name: str, spec: DatasetSpec, file: Path | None) -> list[str]:
    """Besides the sensitive columns, which `inputs` leaves out. Only the file's start is read."""
    from fairboot.data.columns.features import feature_names
    from fairboot.data.columns.groups import source_columns
    from fairboot.data.files.pieces import read_pieces
    from fairboot.data.loading import named_columns
    from fairboot.data.table import Request

    if file is None or not (file.exists() or (file.parent.exists() and "*" in str(file))):
        if spec.features is None:
            raise InputError(
                f"datasets.{name}: `leave_out` must know the features before the file is there."
                " List them as `features`."
            )
        sensitive = {
            how.column or part for x, how in spec.sensitive.items() for part in x.split("+")
        }
        return [x for x in spec.features if x not in {*sensitive, *spec.exclude}]
    request = Request(str(file), named_columns(spec), spec.read, True, spec.member)
    table = next(read_pieces(file, request))
    others = {column for x in spec.sensitive for column in source_columns(table, spec, x)}
    if spec.test and not spec.features:
        others |= set(map(table.find, spec.test.where))
    wanted = feature_names(table, spec) - others
    return [column for column in table.frame.columns if column in wanted]


def with_each_left_out(study: Study, features: dict[str, list[str]]) -> Study:
    """`features` are by dataset."""
    every = list(dict.fromkeys(name for names in features.values() for name in names))
    methods = []
    for method in study.mitigations:
        is_for_each = method.kind == "leave_out" and not method.feature and not method.sweep
        if is_for_each and len(every) > MAX_SWEPT_VALUES:
            raise InputError(
                f"`leave_out` would make {len(every):,} models of each learner, and the limit is"
                f" {MAX_SWEPT_VALUES}. List it once for each `feature` that matters."
            )
        for_each = (
            MitigationSpec.model_validate({"method": "leave_out", "feature": name})
            for name in every
        )
        methods += list(for_each) if is_for_each else [method]
    study = study.model_copy(update={"mitigations": list({x.name: x for x in methods}.values())})
    for method in study.every_mitigation:
        if method.feature and method.feature not in every:
            raise InputError(
                f"mitigations: no dataset has the feature {method.feature!r} to leave out."
                f" {suggest(method.feature, every)}"
            )
    return study
