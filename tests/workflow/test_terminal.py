"""What a run prints, on a terminal and in a log."""

import logging
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

import pytest
from snakemake_interface_logger_plugins.common import LogEvent

from fairboot.pipeline import meters, stage_names
from fairboot.pipeline.closing import Closing
from fairboot.pipeline.display import MOST_OF_A_KIND, Display
from fairboot.stored.stamps import Stamps
from tests.support import ROOT, SMALL_STUDY, Folder

CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")
LEARNERS = """
import os, time
from pathlib import Path
from sklearn.linear_model import LogisticRegression

class Picky(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        print("chatter", end="")
        raise ValueError("\\x1b[31mexpired")

class Doomed(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        os.kill(os.getpid(), 9)

class Sleepy(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        Path("fitting").touch()
        time.sleep(120)
"""


def with_learners(study, *names):
    (study.path / "mine.py").write_text(LEARNERS)
    datasets = {"sgc": SMALL_STUDY["datasets"]["sgc"]}
    learners = [f"mine.{name}" for name in names]
    return study.configure(
        SMALL_STUDY | {"datasets": datasets, "learners": learners, "mitigations": "none"}
    )


def piped(folder, *options, **how):
    """The status, and both streams of a run with the short display."""
    command = folder.command(*options, short=True, **how)
    done = subprocess.run(
        command, cwd=folder.path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return done.returncode, done.stdout.decode()


def open_terminal(columns):
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, columns))
    return screen, device


def read_all(screen):
    shown = b""
    with suppress(OSError):  # which is how Linux says that the other end has closed
        while more := os.read(screen, 2**16):
            shown += more
    os.close(screen)
    return shown.decode()


def left_on_screen(shown):
    """The lines, once each carriage return has had its effect."""
    lines = []
    for line in shown.split("\n"):
        lines.append("")
        for part in line.split("\r"):
            lines[-1] = part + lines[-1][len(part) :]
    return [line.rstrip() for line in lines]


def test_the_default_study_ends_within_80_plain_lines_even_with_nothing_to_do(paper, tmp_path):
    folder = Folder(shutil.copytree(paper.path, tmp_path / "copy", symlinks=True))
    status, said = piped(folder, configured=False)
    lines, most_progress_lines = said.splitlines(), 12
    assert status == 0 and len(lines) + most_progress_lines <= 80 and not CONTROLS.search(said)
    assert said.index("Nothing to be done") < said.index("Table 3") < said.index("report.html")
    log = Path(lines[-1].removeprefix("Full log: "))
    assert "Building DAG" in log.read_text() and "Building DAG" not in said


def test_a_whole_default_run_prints_at_most_80_plain_lines(paper):
    said = paper.messages + paper.output
    assert len(said.splitlines()) <= 80 and not CONTROLS.search(said)
    assert re.search(r"Ran \d+ jobs", said) and "results/report.html" in said


@pytest.mark.slow
@pytest.mark.parametrize("warm", ["1", "0"])
def test_a_terminal_shows_one_bar_and_each_failure_once(study, warm):
    with_learners(study, "Picky", "Doomed")
    screen, device = open_terminal(80)
    command = [sys.executable, "-m", "fairboot", "run", "study.yaml", "train", "--keep-going"]
    environment = os.environ | {"TERM": "xterm", "FAIRBOOT_WARM": warm}
    with subprocess.Popen(
        command, cwd=study.path, stdout=device, stderr=device, env=environment
    ) as run:
        os.close(device)
        shown = read_all(screen)
    left = " ".join(line.strip() for line in left_on_screen(shown))
    assert run.returncode == 2 and re.search(r"\rTraining models +\|.*\| \d/3 jobs", shown)
    assert "|" not in left and "\x1b" not in shown
    assert left.count(r"\x1b[31mexpired") == left.count("was killed") == 1
    assert not re.search("Traceback|chatter|localrule|Error in rule|RuleException", left)
    (log,) = study.results.glob("logs/train_model/sgc.Picky.*")
    assert log.read_text().startswith("chatter\nTraceback")


@pytest.mark.slow
def test_an_interrupt_is_no_failure_and_has_no_traceback(study):
    command = with_learners(study, "Sleepy").command("train", short=True)
    with subprocess.Popen(
        command, cwd=study.path, stderr=subprocess.PIPE, text=True, process_group=0
    ) as run:
        while run.poll() is None and not (study.path / "fitting").exists():
            time.sleep(0.05)
        os.killpg(run.pid, signal.SIGINT)
        said = run.communicate()[1]
    assert run.returncode and "The same command resumes it" in said
    assert "Traceback" not in said and "failed" not in said


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    ["-n", "--rulegraph", "--summary", "--list-rules", "--lint", "--quiet", "-p", "--full-log"],
)
def test_snakemakes_own_output_is_there_when_asked_for(study, options):
    def lines(done):
        said = re.sub(r"(Date|Workflow ID|Command): .*", "", done.stdout + done.stderr)
        return done.returncode, sorted(said.splitlines())

    command = study.command(*{options} - {"--full-log"})
    usual = subprocess.run(command, cwd=study.path, capture_output=True, text=True)
    assert lines(study.run(options, check=False, short=True)) == lines(usual)


@pytest.mark.slow
def test_snakemakes_own_error_is_shown(study):
    status, said = piped(study, "nonesuch")
    assert status == 1 and said.count("No rule to produce nonesuch") == 1


def record(event=None, message="", level=logging.INFO, **fields):
    return logging.makeLogRecord({"event": event, "msg": message, "levelno": level, **fields})


def test_a_clusters_failures_are_read_from_the_logs_and_only_the_first_few(tmp_path, capsys):
    display = Display([])
    for number in range(50):
        log = tmp_path / f"{number}.log"
        if number:
            log.write_text(f"failed: model {number} is wrong\n")
            os.utime(log, (time.time() + 1,) * 2)
        job = {"jobid": number, "rule_name": "train_model", "rule_msg": None, "indent": True}
        job["log"] = [str(log)]
        display.show(record(LogEvent.JOB_INFO, **job))
        display.show(record(LogEvent.GROUP_ERROR, job_error_info=[job], aux_logs=["slurm.log"]))
        display.show(record(LogEvent.JOB_ERROR, **job))
    first, second, *_, last = lines = capsys.readouterr().err.splitlines()
    assert "cancelled" in first and "slurm.log" in first and "model 1 is wrong" in second
    assert len(lines) == MOST_OF_A_KIND + 1 and "Further failures" in last


def test_a_job_that_hears_an_interrupt_before_snakemake_does_has_not_failed(capsys):
    display, job = Display([]), {"jobid": 1, "rule_name": "train_model", "indent": False, "log": []}
    error = subprocess.CalledProcessError(-signal.SIGINT, "a step")
    display.show(record(LogEvent.JOB_INFO, **job))
    display.show(record(LogEvent.ERROR, str(error), logging.ERROR))
    display.show(record(LogEvent.JOB_ERROR, **job))
    display.show(record(message="Terminating processes on user request"))
    assert capsys.readouterr().err == "Stopping the jobs.\n"


@pytest.mark.parametrize(("jobs", "seconds", "most"), [(100_000, 300, 10), (3, 86_400, 16)])
def test_a_logs_progress_lines_are_few_however_many_jobs_or_hours(capsys, jobs, seconds, most):
    meter = meters.Lines(jobs)
    for moment in range(seconds):
        meter.show("Resampling", jobs * moment // seconds, moment)
    assert 5 <= len(capsys.readouterr().err.splitlines()) <= most


def test_every_rule_with_work_to_do_has_a_stage_even_with_a_modules_prefix():
    files = set((ROOT / "workflow/rules").glob("*.smk")) - {ROOT / "workflow/rules/stages.smk"}
    rules = re.findall(r"^rule (\w+):", "".join(file.read_text() for file in files), re.MULTILINE)
    stages = {rule: stage_names.earliest_stage([f"audit_{rule}"]) for rule in rules}
    assert len(stages) > 20 and stage_names.OTHER not in stages.values()


@pytest.fixture
def closing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "report.html": "",
        "findings.txt": "Group \x1b[2Jb is chosen less often" + ", by far" * 12 + ".\nSecond.\n",
        "terminal/table1.md": "Table 1.\n\n|" + "-" * 70 + "|\n",
        "logs/check_gate/study.log": "failed: check_gate: `fail_on: exceeds` fails.\n",
    }
    results = Folder(".").results
    for name, text in files.items():
        (results / name).parent.mkdir(parents=True, exist_ok=True)
        (results / name).write_text(text)
    return Closing(Stamps(results), {str(results / name) for name in files}, True, of_paper=True)


@pytest.mark.parametrize("columns", [40, 80])
def test_the_ending_fits_the_terminal_with_the_findings_last(closing, monkeypatch, columns):
    screen, device = open_terminal(columns)
    with os.fdopen(device, "w") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        closing.print_success()
    shown = read_all(screen)
    lines = [line for line in left_on_screen(shown) if not line.startswith("Results are in")]
    assert max(map(len, lines)) <= columns and ("Table 1." in lines) == (columns == 80)
    assert re.search(r"Findings\s+- Group \\x1b\[2Jb.*- Second\..*report\.html", shown, re.DOTALL)


def test_a_failed_gate_still_gives_the_findings(closing, capsys):
    closing.print_failure(since=0)
    out, err = capsys.readouterr()
    assert "- Second." in out and "report.html" in out and "Table 1" not in out
    assert err.count("`fail_on: exceeds` fails") == 1 and "not finished" not in err
