import fcntl
import json
import os
import random
import re
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from fairboot.pipeline.runner import run_job
from fairboot.storage import atomically
from fairboot.stored.stamps import Stamps
from tests.support import SMALL_STUDY, Folder, rules

SHARDS = "models/sgc/logreg/aware/none/bootstrap"
PICKY = """
from sklearn.linear_model import LogisticRegression

class Picky(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        assert {}, "the licence has expired"
        return super().fit(X, y, sample_weight)
"""


def test_a_bad_config_fails_before_any_job_with_one_line(study):
    before = study.stamps()
    done = study.configure(SMALL_STUDY | {"bootstrap": {"resample": 9}}).run(check=False)
    assert (
        done.returncode == 2
        and "Did you mean 'resamples'" in done.stderr
        and "Traceback" not in done.stderr
    )
    assert study.stamps() == before


def test_damaged_missing_and_foreign_shards_are_recomputed(study, finished):
    damaged, missing = sorted((study.results / SHARDS).iterdir())
    foreign = study.results / SHARDS.replace("sgc", "compas") / damaged.name
    shutil.copy2(missing, foreign)
    times = damaged.stat()
    damaged.write_bytes(damaged.read_bytes()[:-1] + b"?")
    os.utime(damaged, ns=(times.st_atime_ns, times.st_mtime_ns))
    missing.unlink()
    said = study.run("tables").stderr
    assert said.count("will be recomputed") == 3 and damaged.name in said
    assert all(
        each.read_bytes() == (finished.path / each.relative_to(study.path)).read_bytes()
        for each in (damaged, missing, foreign)
    )
    assert study.tables() == finished.tables()


def test_a_shard_damaged_during_a_run_is_named_and_not_aggregated(study, monkeypatch, capfd):
    monkeypatch.chdir(study.path)
    shard = next((study.results / SHARDS).iterdir())
    shard.write_bytes(b"")
    (settings,) = Path("results/settings/sgc").glob("aggregate_model.logreg.aware.none/*")
    words = [
        "--settings",
        settings,
        "--threads",
        1,
        "--log",
        "log",
        "--in-counts",
        shard.relative_to(study.path),
    ]
    assert run_job("aggregate_model", *map(str, words)) == 2
    assert f"{shard.name} is damaged" in capfd.readouterr().err


def test_results_of_a_later_format_are_left_alone(study):
    stamp = study.results / ".stamps/report.html.stamp"
    stamp.write_text(json.dumps(json.loads(stamp.read_text()) | {"format": 99}))
    assert "format 99" in study.run(check=False).stderr and (study.results / "report.html").exists()


@pytest.mark.slow
def test_a_failing_learner_is_named_and_the_rest_is_kept(study):
    (study.path / "mine.py").write_text(PICKY.format(False))
    slow = {
        "name": "hasty",
        "estimator": "logreg",
        "params": {"max_iter": 1, "C": "1e3", "class_weight": {0: 1, 1: 2}},
    }
    study.configure(
        SMALL_STUDY | {"learners": ["logreg", "mine.Picky", slow], "mitigations": ["none"]}
    )
    done = study.run("--keep-going", check=False)
    assert done.returncode and "Traceback" not in done.stderr
    assert (
        "sgc / Picky / aware: fitting failed (AssertionError: the licence has expired)"
        in done.stderr[-3000:]
    )
    assert "sgc / hasty / aware: did not converge" in done.stderr
    assert (study.results / "models/sgc/hasty/aware/none/summary.csv").exists()
    assert (study.results / "OUTDATED.txt").exists() and "OUTDATED.txt" in done.stderr

    (study.path / "mine.py").write_text(PICKY.format(True))
    before = {path: at for path, at in study.stamps().items() if "/hasty/" in path}
    study.run()
    assert before and before.items() <= study.stamps().items()
    # Once the study is whole, nothing from the earlier config is left to be taken for this one's.
    assert not (study.results / "models/sgc/logreg/aware/equal_opportunity/summary.csv").exists()
    assert not (study.results / "OUTDATED.txt").exists()
    assert set(study.table("ftest").learner) == {"logreg", "Picky", "hasty"}
    assert "did not converge" in " ".join(study.table("warnings").warning)


def test_a_second_run_in_one_folder_is_turned_away(study):
    with (study.results / ".lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = study.configure(SMALL_STUDY | {"seed": 1}).run(check=False)
    assert (
        done.returncode == 2
        and "Another run" in done.stderr
        and (study.results / "report.html").exists()
    )


def test_a_failed_write_leaves_the_old_file_and_no_scrap(tmp_path):
    (tmp_path / "file").write_text("old")
    with suppress(OSError), atomically(tmp_path / "file") as scratch:
        scratch.write_text("half")
        raise OSError
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"file": "old"}


def kill_when(folder, due, pause=0, **how):
    """Start a run, and kill all its processes a pause after `due` says so. Give its status.

    `due` is given the number of jobs that are left, or None until the first has finished.
    """
    log = folder.path / "killed.log"
    with (
        log.open("w") as said,
        subprocess.Popen(
            folder.command(**how), cwd=folder.path, process_group=0, stdout=said, stderr=said
        ) as run,
    ):
        while run.poll() is None and not due(jobs_left(log)):
            time.sleep(0.02)
        time.sleep(pause)
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
    assert run.returncode in (0, -signal.SIGKILL), log.read_text()[-4000:]
    with (folder.results / ".lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # free once the last of its threads has gone
    return run.returncode


def jobs_left(log):
    if progress := re.findall(rb"(\d+) of (\d+) steps", log.read_bytes()):
        done, total = progress[-1]
        return int(total) - int(done)
    return None


@contextmanager
def keeping_finished_work(folder):
    before = folder.stamps()
    logs = {
        log: log.stat().st_mtime_ns
        for log in folder.results.glob("logs/*/*.log")
        if "done: " in log.read_text()
    }
    yield
    stamps = (folder.results / ".stamps" / f"{name}.stamp" for name in before)
    assert all(json.loads(stamp.read_bytes())["recipe"] for stamp in stamps)
    assert logs == {log: log.stat().st_mtime_ns for log in logs}  # no finished job ran again


def assert_resumes(folder, clean, **how):
    with keeping_finished_work(folder):
        folder.run(**how)
    assert folder.tables() == clean.tables() and not list(folder.results.rglob("*.partial"))


@pytest.mark.slow
def test_a_job_that_was_killed_between_two_stamps_runs_again(study, finished):
    model = study.results / "models/compas/logreg/aware/none"
    Stamps(study.results).claim(str(model / "overview.json"), "aggregate_model")
    assert "models/compas/logreg/aware/none/summary.csv" not in study.stamps()
    assert "aggregate_model/compas.logreg.aware.none" in study.planned()
    study.run("tables")
    assert study.tables() == finished.tables()


@pytest.mark.slow
def test_a_killed_run_resumes(study, finished):
    shutil.rmtree(study.results)
    kill_when(study, lambda _: len(list(study.results.rglob("*.stamp"))) >= 20)
    assert "write_report" in rules(study.planned())
    assert_resumes(study, finished)


@pytest.mark.slow
def test_the_papers_study_resumes_after_ten_kills_at_random_moments(tmp_path, paper):
    """Each run resumes the one before. Moments go by progress, which no busy machine shifts."""
    folder, chance = Folder(tmp_path), random.Random(0)
    jobs = len(list(paper.results.glob("logs/*/*.log")))
    last_jobs = 16  # these take longest, and write the figures, the tables and the report
    moments = [*chance.sample(range(last_jobs, jobs), 6), *chance.sample(range(1, last_jobs), 2)]

    # Two kills come before any job has finished.
    for name in ("settings", "logs"):
        with keeping_finished_work(folder):
            status = kill_when(
                folder, lambda _, name=name: (folder.results / name).exists(), configured=False
            )
        assert status == -signal.SIGKILL
    for moment in sorted(moments, reverse=True):
        with keeping_finished_work(folder):
            kill_when(
                folder,
                lambda left, moment=moment: left is not None and left <= moment,
                pause=chance.uniform(0, 0.2),
                configured=False,
            )
    assert_resumes(folder, paper, configured=False)


@pytest.mark.slow
def test_two_runs_at_once_leave_the_clean_tables(tmp_path, finished):
    folder = Folder(tmp_path).link_inputs(finished)
    runs = [
        subprocess.Popen(folder.command(), cwd=tmp_path, stderr=subprocess.DEVNULL)
        for _ in range(2)
    ]
    assert sorted(each.wait() for each in runs) == [0, 2] and folder.tables() == finished.tables()


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.1, 0.5])
def test_a_run_resumes_after_the_disk_was_full(tmp_path, finished, share):
    """The disk has room for that share of the results."""
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("making a small disk needs root")
    files = [path for path in finished.results.rglob("*") if path.is_file()]
    size = int(share * sum(512 * file.stat().st_blocks for file in files))
    (tmp_path / "small").mkdir()
    Folder(tmp_path / "inputs").link_inputs(finished)
    folder = Folder(tmp_path / "roomy")
    script = (
        f"mount -t tmpfs -o size={size} tmpfs small && cd small && cp -a ../inputs/. ."
        ' && ! "$@" && cp -a . ../roomy'
    )
    full = subprocess.run(
        ["unshare", "--mount", "bash", "-c", script, "-", *folder.command()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert full.returncode == 0 and (
        "disk is full" in full.stderr or "No space left" in full.stderr
    )
    assert_resumes(folder, finished)
