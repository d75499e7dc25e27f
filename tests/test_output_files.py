"""A page or a workbook replaces nothing of the user's."""

import os
import stat
import threading

import openpyxl
import pytest

import fairboot
from tests.support import people

FRAME = people(200).assign(wave=lambda f: f.index % 2)
COMMANDS = {
    "audit": ["--group", "group", "--resamples", "2"],
    "scan": ["--over", "group"],
    "monitor": ["--group", "group", "--time", "wave"],
}
OUTPUTS = {"--report": "out.html", "--excel": "out.xlsx"}


@pytest.fixture
def write(cli, tmp_path):
    (tmp_path / "in").mkdir()
    FRAME.to_csv(tmp_path / "in/t.csv", index=False)

    def run(option, path, command="audit", data=tmp_path / "in"):
        return cli(command, data, "--decision", "decision", *COMMANDS[command], option, path)

    return run


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("option", OUTPUTS)
def test_a_users_file_is_refused_before_the_data_are_read(write, tmp_path, command, option):
    mine = tmp_path / ("mine.xlsx" if option == "--excel" else "mine.csv")
    FRAME.to_excel(mine) if option == "--excel" else FRAME.to_csv(mine)
    before = mine.read_bytes()
    status, _, said = write(option, mine, command, tmp_path / "absent.csv")
    assert status == 2 and f"would overwrite {mine}" in said and mine.read_bytes() == before


def test_python_refuses_it_too(tmp_path):
    (page := tmp_path / "mine.html").write_text("<!doctype html><p>about fairboot 0.1.0</p>")
    with pytest.raises(fairboot.InputError, match=r"mine\.html"):
        fairboot.audit(FRAME, decision="decision", group="group").report(page)


@pytest.mark.parametrize("option", OUTPUTS)
def test_an_earlier_output_is_replaced_with_its_mode_until_it_is_edited(write, tmp_path, option):
    (path := tmp_path / OUTPUTS[option]).touch(0o600)
    for command in ("scan", "audit"):
        assert write(option, path, command)[0] == 0
        assert stat.S_IMODE(path.stat().st_mode) == 0o600 and path.stat().st_size
    if option == "--report":
        path.write_text(path.read_text().replace("</h1>", "</h1><p>Signed on 5 May.</p>"))
    else:
        book = openpyxl.load_workbook(path)
        book["about"]["D1"] = "Signed on 5 May."
        book.save(path)
    before = path.read_bytes()
    assert write(option, path)[0] == 2 and path.read_bytes() == before


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_is_written_through(write, tmp_path, link):
    (target := tmp_path / "published.html").touch()
    link(target, tmp_path / "out.html")
    assert write("--report", tmp_path / "out.html")[0] == 0
    assert target.samefile(tmp_path / "out.html") and "<h1>" in target.read_text()
    target.write_text("mine")
    assert write("--report", tmp_path / "out.html")[0] == 2 and target.read_text() == "mine"


def test_a_pipe_is_written_through(write, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)
    reader.start()
    assert write("--report", pipe)[0] == 0
    reader.join(10)
    assert pipe.is_fifo() and "<h1>" in received[0]


def test_outputs_in_the_input_folder_are_not_read_as_data(write, tmp_path):
    printed = [write(option, tmp_path / "in" / name) for option, name in [*OUTPUTS.items()] * 2]
    assert {(status, text) for status, text, _ in printed} == {(0, printed[0][1])}


def test_a_page_and_a_workbook_cannot_share_a_file(cli, tmp_path):
    words = ["--report", tmp_path / "a.xlsx", "--excel", tmp_path / "a.xlsx"]
    assert "both name" in cli("audit", "t.csv", "--decision", "d", "--group", "g", *words)[2]
