"""A checked dataset and its splits, on disk."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fairboot.core.controls import Control, Strata
from fairboot.core.likely import Likely
from fairboot.core.summary import Attribute
from fairboot.data.dataset import BY_ROW, Dataset
from fairboot.stored import parquet

_ABOUT = ("sources", "files", "rows_read", "dropped", "unknown")


def write_dataset(
    dataset: Dataset,
    sha256: str,
    rows_path: str,
    features_path: str | None,
    test_sha256: str | None = None,
) -> None:
    columns = {
        name: getattr(dataset, name) for name in BY_ROW if getattr(dataset, name) is not None
    }
    columns |= {f"group:{attribute.name}": attribute.codes for attribute in dataset.attributes}
    columns |= {f"decision:{name}": values for name, values in dataset.decisions.items()}
    columns |= {f"score:{name}": values.astype(float) for name, values in dataset.scores.items()}
    columns |= {f"value:{name}": values for name, values in dataset.values.items()}
    keys = {"stratum": dataset.stratum, "period": dataset.period}
    keys |= {f"condition:{at}": column for at, column in enumerate(dataset.conditions)}
    keys |= {f"stage:{at}": stage for at, stage in enumerate(dataset.stages)}
    keys |= {f"class:{at}": side for at, side in enumerate(dataset.classes)}
    columns |= {name: key.codes for name, key in keys.items() if key}
    if dataset.count is not None:
        columns["count"] = dataset.count
    attributes = [[a.name, a.groups, a.reference, a.protected] for a in dataset.attributes]
    about = {name: getattr(dataset, name) for name in _ABOUT} | {"test_sha256": test_sha256}
    about["thresholds"] = dataset.thresholds
    about["keys"] = {name: [key.name, key.groups] for name, key in keys.items() if key}
    if isinstance(likely := dataset.attributes[0], Likely):
        columns |= {f"chance:{at}": chance for at, chance in enumerate(likely.chances.T)}
        columns["is_known"] = likely.is_known
        about["are_at_random"] = likely.are_at_random
    if isinstance(strata := dataset.stratum, Strata):
        columns |= {f"control:{control.name}": control.values for control in strata.controls}
        columns |= {} if strata.finer is None else {"finer": strata.finer}
        about["controls"] = [[control.name, control.levels] for control in strata.controls]
        about["is_modelled"] = strata.is_modelled
    parquet.write_table(
        rows_path, columns, attributes=attributes, rows=dataset.people, sha256=sha256, **about
    )
    if features_path is None:
        return
    features = dataset.features
    parquet.write_table(
        features_path,
        {} if features is None else pa.Table.from_pandas(features, preserve_index=False),
    )


def read_dataset(rows_path: str, features_path: str | None = None) -> Dataset:
    about, columns = parquet.read_about(rows_path), parquet.read_columns(rows_path)

    def named(prefix: str) -> dict[str, np.ndarray]:
        return {
            name.removeprefix(prefix): values
            for name, values in columns.items()
            if name.startswith(prefix)
        }

    keys = {
        role: Attribute(name, tuple(groups), columns[role])
        for role, (name, groups) in about["keys"].items()
    }
    if "controls" in about:
        controls = tuple(
            Control(name, columns[f"control:{name}"], levels and tuple(levels))
            for name, levels in about["controls"]
        )
        keys["stratum"] = Strata(
            **vars(keys["stratum"]),
            controls=controls,
            finer=columns.get("finer"),
            is_modelled=about["is_modelled"],
        )
    by_row: dict[str, Any] = {name: columns.get(name) for name in BY_ROW}
    attributes = [
        Attribute(name, tuple(groups), columns[f"group:{name}"], *roles)
        for name, groups, *roles in about["attributes"]
    ]
    if chances := list(named("chance:").values()):
        known = {"is_known": columns["is_known"], "are_at_random": about["are_at_random"]}
        attributes = [Likely(**vars(attributes[0]), chances=np.column_stack(chances), **known)]
    dataset = Dataset(
        attributes,
        decisions=named("decision:"),
        scores=named("score:"),
        values=named("value:"),
        stratum=keys.pop("stratum", None),
        period=keys.pop("period", None),
        conditions=[key for role, key in keys.items() if role.startswith("condition:")],
        stages=tuple(key for role, key in keys.items() if role.startswith("stage:")),
        classes=tuple(key for role, key in keys.items() if role.startswith("class:")),
        thresholds=about.get("thresholds"),
        count=columns.get("count"),
        **{name: about[name] for name in _ABOUT} | by_row,
    )
    if features_path is not None:
        return replace(dataset, features=parquet.read_table(features_path).to_pandas())
    return dataset


class Fold(NamedTuple):
    """Rows that are held out together. Its number is None unless the split is cross-fitted."""

    split: int
    number: int | None
    held: np.ndarray


def read_splits(path: str) -> dict[int, list[Fold]]:
    """Each split's folds."""
    splits = defaultdict(list)
    for record in parquet.read_records(path):
        splits[record["split"]].append(Fold(record["split"], record["fold"], record["held"]))
    return splits
