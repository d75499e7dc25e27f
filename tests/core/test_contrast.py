"""A contrast's verdict, from its intervals and its limits alone."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairboot.core.contrast import Against, Contrast, Family, Reason, Side
from fairboot.core.interval import Interval
from fairboot.core.scopes import Raw
from fairboot.core.verdicts import Gaps, Limits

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


@pytest.mark.parametrize(
    ("difference", "ratio", "verdict", "deciding"),
    [
        ((-0.04, -0.02), (0.4, 0.6), "exceeds", ["ratio"]),
        ((-0.14, -0.12), (0.82, 0.9), "exceeds", ["difference"]),
        ((-0.04, -0.02), (0.7, 0.9), "inconclusive", ["ratio"]),
        ((-0.04, -0.02), (np.nan, np.nan), "inconclusive", ["ratio"]),
        ((-0.04, -0.02), (0.8, 0.9), "within", []),
    ],
)
def test_either_limit_can_be_broken_and_both_must_hold(difference, ratio, verdict, deciding):
    gaps = Gaps(*(Interval(np.mean(ends), *ends) for ends in (difference, ratio)))
    gap = replace(GAP.with_gaps(gaps), limits=Limits(0.1, ratio=(0.8, 1.25)))
    assert (gap.verdict, gap.deciding) == (verdict, deciding)
    assert gap.with_gaps(gaps.turned()).verdict == verdict


def test_a_standardized_gap_takes_the_place_of_the_gap():
    small = replace(GAP, difference=Interval(-0.03, -0.04, -0.02))
    unsure = replace(small, limits=Limits(0.1, 0.2), standardized=Interval(-0.1, -0.3, -0.01))
    assert (small.verdict, unsure.verdict) == ("within", "inconclusive")


@given(st.lists(st.floats(-1, 1), min_size=3, max_size=3), st.booleans())
def test_swapping_the_sides_changes_no_verdict_and_harms_the_same_group(ends, favorable):
    low, estimate, high = sorted(ends)
    gap = replace(GAP, difference=Interval(estimate, low, high), favorable=favorable)
    swapped = replace(gap, group=gap.other, other=gap.group, difference=gap.difference.negated())
    assert (swapped.verdict, swapped.real, swapped.harmed) == (gap.verdict, gap.real, gap.harmed)
