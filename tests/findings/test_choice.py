"""The claims that a result opens with, as data."""

import pandas as pd

import fairboot
from fairboot.findings.choice import Choice
from fairboot.findings.claims import Severity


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
