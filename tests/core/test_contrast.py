"""A contrast's verdict, from its intervals and its limits alone."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairboot.core.contrast import Against, Contrast, Family, Limits, Reason, Side
from fairboot.core.interval import Interval
from fairboot.core.scopes import Raw

GAP = Contrast(
    "selection_rate", Raw(), Family(Against.REFERENCE), Side("b"), Side("a"), Limits(0.1), True
)
DOUBT = Reason("few_units", "b")


@pytest.mark.parametrize(
    ("limits", "verdict", "if_declined", "harmed"),
    [
        ((-0.3, -0.11), "exceeds", "exceeds", "b"),
        ((0.1, 0.3), "inconclusive", "inconclusive", "a"),
        ((-0.1, 0.1), "within", "inconclusive", None),
        ((0.01, 0.05), "within", "inconclusive", "a"),
        ((np.nan, np.nan), "undefined", "undefined", None),
    ],
)
def test_a_gap_is_held_to_its_tolerance(limits, verdict, if_declined, harmed):
    gap = replace(GAP, difference=Interval(np.mean(limits), *limits))
    assert (gap.verdict, gap.harmed) == (verdict, harmed)
    assert replace(gap, declined=DOUBT).verdict == if_declined
    assert replace(gap, favorable=None).harmed is None


def test_a_ratio_or_a_standardized_gap_takes_the_place_of_the_gap():
    small = replace(GAP, difference=Interval(-0.03, -0.04, -0.02), ratio=Interval(0.5, 0.4, 0.6))
    assert small.verdict == "within"
    assert replace(small, limits=Limits(ratio=(0.8, 1.25))).verdict == "exceeds"
    unsure = replace(small, limits=Limits(0.1, 0.2), standardized=Interval(-0.1, -0.3, -0.01))
    assert unsure.verdict == "inconclusive"


@given(st.lists(st.floats(-1, 1), min_size=3, max_size=3), st.booleans())
def test_swapping_the_sides_changes_no_verdict_and_harms_the_same_group(ends, favorable):
    low, estimate, high = sorted(ends)
    gap = replace(GAP, difference=Interval(estimate, low, high), favorable=favorable)
    swapped = replace(gap, group=gap.other, other=gap.group, difference=gap.difference.negated())
    assert (swapped.verdict, swapped.real, swapped.harmed) == (gap.verdict, gap.real, gap.harmed)
