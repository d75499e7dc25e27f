from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairboot.data.splitting import folds, hold_out
from fairboot.data.study_rows import load_file
from fairboot.errors import InputError
from fairboot.spec.table import TableSpec
from tests.support import people


def dataset(frame, **spec):
    spec = TableSpec.model_validate(
        {"label": "label", "sensitive": "group", "exclude": "decision"} | spec
    )
    with TemporaryDirectory() as folder:
        frame.to_csv(file := Path(folder, "t.csv"), index=False)
        return load_file(file, spec)


def test_kinds_are_inferred_and_can_be_overridden():
    frame = people().assign(code=np.arange(300) % 3, text="1.5")
    assert dataset(frame).features.dtypes.map(str).tolist() == [
        "category",
        "float64",
        "category",
        "float64",
        "float64",
    ]
    assert dataset(frame, categorical="code").features.code.dtype == "category"
    with pytest.raises(InputError, match="column 'town', row 2"):
        dataset(frame, numeric="town")


def test_ids_giveaways_and_gaps_are_warned_of():
    frame = people()
    assert not [each for each in dataset(frame).warnings if "Feature" in each]
    frame = frame.assign(
        case=range(300),
        name=[f"n{at}" for at in range(300)],
        after=frame.label * 9 + frame.skill,
        skill=frame.skill.mask(frame.index < 4),
    )
    said = " ".join(dataset(frame).warnings)
    for words in (
        "'case' looks like an id",
        "'name' looks like an id",
        "'after' gives away",
        "'skill' lacks 4",
    ):
        assert words in said


def test_the_label_cannot_be_a_feature():
    with pytest.raises(InputError, match="cannot be a feature"):
        dataset(people(), features=["skill", "label"])


@given(st.integers(20, 200), st.integers(0, 99))
def test_a_split_is_exact_and_stratified(size, seed):
    label = np.arange(300) < 90
    held = hold_out(label, None, size, np.random.default_rng(seed))
    assert held.sum() == size and abs(label[held].sum() - 0.3 * size) <= 0.5


@given(st.integers(0, 99))
def test_splits_and_folds_keep_clusters_whole(seed):
    rng = np.random.default_rng(seed)
    label, cluster = rng.random(300) < 0.4, rng.integers(70, size=300)
    held = hold_out(label, cluster, 0.3, rng)
    assert abs(held.sum() - 90) <= np.bincount(cluster).max()
    for inside, outside in [(~held, held), *folds(label, cluster, 5, rng)]:
        assert not set(cluster[inside]) & set(cluster[outside])


def test_an_impossible_split_is_refused():
    with pytest.raises(InputError, match="test_size 400"):
        hold_out(np.arange(300) < 90, None, 400, np.random.default_rng(0))
