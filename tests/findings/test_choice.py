"""The claims that a result opens with, as data."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import fairboot
from fairboot.findings.choice import Choice
from fairboot.findings.claims import Severity
from fairboot.findings.gate import judged


def evidence_of(groups, **options):
    """From each group's rate and rows."""
    rows = [
        (name, decision, round(size * (rate if decision else 1 - rate)))
        for name, (rate, size) in zip("abcdef", groups, strict=False)
        for decision in (True, False)
    ]
    frame = pd.DataFrame(rows, columns=["g", "d", "n"])
    return fairboot.audit(frame, decision="d", group="g", count="n", **options)._whole


def test_the_worst_off_comes_before_a_surer_and_a_tinier_group():
    groups = [(0.6, 9000), (0.45, 8000), (0.3, 400), (0.0, 2)]
    first, second = Choice(evidence_of(groups, favorable=True)).picked[:2]
    assert (first.names, first.severity) == (("c", "a"), Severity.BEYOND)
    assert second.names == ("b", "a")
    assert Choice(evidence_of(groups, favorable=False)).picked[0].worse.name == "a"


@given(
    st.lists(
        st.tuples(st.floats(0.05, 0.95), st.sampled_from([20, 300, 5000])), min_size=2, max_size=5
    ),
    st.booleans(),
    st.sampled_from([None, "demographic_parity", "disparate_impact", "selection_rate"]),
)
def test_the_opening_states_a_breach_if_and_only_if_the_gate_sees_one(groups, favorable, metric):
    evidence = evidence_of(groups, favorable=favorable, metric=metric)
    at_gate = judged(evidence.contrasts, evidence.chosen)
    severities = [claim.severity for claim in Choice(evidence).picked]
    assert (Severity.BEYOND in severities) == any(x.verdict == "exceeds" for x in at_gate)
    assert (np.diff(severities) >= 0).all()
