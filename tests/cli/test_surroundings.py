"""The command among signals, narrow encodings, other systems and old libraries."""

import gzip
import io
import os
import signal
import subprocess
import sys
import time
import tomllib

import pytest
from packaging.requirements import Requirement

from fairboot.cli.main import main
from fairboot.pipeline import terminal
from tests.support import ROOT, Folder, people

AUDIT = ["--group", "group", "--decision", "decision", "--favorable"]


def wait_for(condition):
    deadline = time.monotonic() + 300  # reached only by a failure, however busy the machine
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert condition()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_no_rows_behind(tmp_path, number):
    """SIGKILL is how a study's jobs may end."""
    with subprocess.Popen(
        [sys.executable, "-m", "fairboot", "audit", "/dev/stdin", *AUDIT],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as audit:
        wait_for(lambda: list(tmp_path.glob("*/table")))
        audit.send_signal(number)
        assert audit.stderr.read() == b""
    assert not list(tmp_path.iterdir())
    assert audit.returncode == (-number if number == signal.SIGKILL else 128 + number)


@pytest.mark.slow
@pytest.mark.parametrize("warm", ["0", "1"])
def test_a_stopped_study_leaves_no_rows_behind(tmp_path, warm):
    header, rows = people().to_csv(index=False).encode().split(b"\n", 1)
    packed = gzip.compress(header + b"\n") + gzip.compress(rows * 1000) * 20
    (tmp_path / "t.gz").write_bytes(packed)
    spec = {"path": "t.gz", "sensitive": "group", "decisions": "decision"}
    Folder(tmp_path).configure({"datasets": {"large": spec}})
    (scratch := tmp_path / "tmp").mkdir()
    with subprocess.Popen(
        [sys.executable, "-m", "fairboot", "run", "study.yaml"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch), "FAIRBOOT_WARM": warm},
    ) as run:
        wait_for(lambda: list(scratch.glob("*/table")))
        run.terminate()
    wait_for(lambda: not list(scratch.glob("*/table")))


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_our_signs_are_legible_in_any_encoding(tmp_path, monkeypatch, encoding):
    people(groups=("a", "汉")).to_csv(tmp_path / "t.csv", index=False)
    for name in ("stdout", "stderr"):
        stream = io.TextIOWrapper(io.BytesIO(), encoding, "backslashreplace", write_through=True)
        monkeypatch.setattr(sys, name, stream)
    assert main(["audit", str(tmp_path / "t.csv"), *AUDIT, "--label", "label"]) == 0
    for command in ("audit", "scan", "monitor", "plan"):
        with pytest.raises(SystemExit):
            main([command, "--help"])
    assert main(["audit", "−≥.csv", *AUDIT]) == 2
    terminal.say("a run ends at −1")
    printed, said = (each.buffer.getvalue().decode(encoding) for each in (sys.stdout, sys.stderr))
    assert "\\u6c49" in printed and "\\" not in printed.replace("\\u6c49", "")
    assert "->=.csv" in said and "ends at -1" in said


WITHOUT_UNIX = """
import sys
sys.modules.update(dict.fromkeys(["fcntl", "resource", "termios"]))
from fairboot.cli import audit, monitor, plan, scan
from fairboot.cli.main import main
assert main(["audit", *sys.argv[1:]]) == 0
assert "xopen" not in sys.modules, "a plain file waited for a slow import"
sys.exit(main(["run", "study.yaml"]))
"""


def test_only_a_study_needs_unix(tmp_path):
    people().to_csv(tmp_path / "t.csv", index=False)
    command = [sys.executable, "-c", WITHOUT_UNIX, "t.csv", *AUDIT]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and "WSL" in done.stderr.splitlines()[-1], done.stderr


@pytest.mark.parametrize(("name", "faulty"), [("tabulate", "0.9.0"), ("pyreadstat", "1.3.5")])
def test_a_faulty_release_is_not_allowed(name, faulty):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    allowed = {each.name: each.specifier for each in map(Requirement, project["dependencies"])}
    assert faulty not in allowed[name]
