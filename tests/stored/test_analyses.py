"""An analysis comes back from disk as it was."""

import pytest

import fairboot
from fairboot.core.analysis import Analysis
from fairboot.report.definitions import TABLES
from fairboot.stored.analyses import read_analysis, read_tables, write_analysis
from tests.support import people


def test_contrasts_of_every_scope_are_kept_exactly(tmp_path):
    frame = people(900, groups="abc").assign(wave=lambda rows: rows.index // 300)
    decided = {"decision": "decision", "favorable": True}
    analyses = [
        fairboot.audit(
            frame, group="group", control="town", score="skill", threshold=0
        )._for_page(),
        fairboot.audit(frame, group="group", value="skill")._for_page(),
        fairboot.scan(frame, over=["group", "town"], **decided)._for_page(),
        fairboot.monitor(frame, group="group", time="wave", **decided)._for_page(),
        fairboot.monitor(frame[:150], group="group", time="wave", **decided)._for_page(),
    ]
    contrasts = [contrast for analysis in analyses for contrast in analysis.contrasts]
    assert len({type(contrast.scope) for contrast in contrasts}) == 8
    write_analysis(path := str(tmp_path / "a.json"), Analysis(contrasts))
    assert list(map(repr, read_analysis([path]).contrasts)) == list(map(repr, contrasts))


def test_columns_are_kept_by_name_whatever_the_order_of_a_records_keys(tmp_path):
    records = [{"low": 1.0, "high": 2.0}, {"high": 4.0, "low": 3.0}]
    write_analysis(path := str(tmp_path / "t.json"), Analysis(tables={"t": records}))
    assert read_tables([path])["t"] == records
    warning = {"warning": "w", "where": "here"}
    assert list(TABLES["warnings"].conform([warning])[0]) == ["where", "warning"]
    with pytest.raises(KeyError, match="stray"):
        TABLES["warnings"].conform([warning | {"stray": 1}])
