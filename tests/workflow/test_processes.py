"""How a run starts and stops its processes, and what it reads of Snakemake."""

import fcntl
import os
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

from fairboot.pipeline import launch, warm, warm_server
from tests import forked
from tests.support import SMALL_STUDY

SLEEPY = """
import time
from pathlib import Path
from sklearn.linear_model import LogisticRegression

class Sleepy(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        Path("fitting").touch()
        time.sleep(480)
"""
ASKING = """
from fairboot.pipeline.host import Host
host = Host(workflow)

def ask(_):
    facts = "is_module in_conda decides runs_a_group executes touches reports".split()
    true = [fact for fact in facts if getattr(host, fact)]
    if host.executes:
        host.lift_rate_limit()
        true += ["limited"] * bool(workflow.scheduling_settings.max_jobs_per_timespan)
    print("host:", *true, host.located("x"), *(file.name for file in host.config_files))
    return []

rule ask:
    input: ask
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "warm"),
    [
        (signal.SIGINT, "1"),
        (signal.SIGKILL, "0"),
        (signal.SIGTERM, "0"),
        (signal.SIGKILL, "1"),
    ],
)
def test_a_signal_to_fairboot_run_alone_stops_the_whole_run(study, number, warm):
    (study.path / "mine.py").write_text(SLEEPY)
    study.configure(SMALL_STUDY | {"learners": "mine.Sleepy"})
    command = [
        sys.executable,
        "-m",
        "fairboot",
        "run",
        "study.yaml",
        "train",
        "--cores",
        "1",
        "--keep-going",
    ]
    with subprocess.Popen(command, cwd=study.path, env=os.environ | {"FAIRBOOT_WARM": warm}) as run:
        while run.poll() is None and not (study.path / "fitting").exists():
            time.sleep(0.05)
        processes = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(number)
    assert run.returncode == (-number if number == signal.SIGKILL else 128 + number)
    deadline = time.time() + 120  # a quarter of the sleep, which no job would otherwise outlast
    while (alive := list(filter(is_alive, processes))) and time.time() < deadline:
        time.sleep(0.05)
    assert len(processes) >= 2 and not alive
    with (study.results / ".lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # free once the last of their threads has gone


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_warm_process_has_one_thread_when_it_forks():
    """Python 3.12 and later warn of a fork from a process with more."""
    code = (
        "import psutil, sys; from fairboot.pipeline.warm_server import _Workers;"
        " list(map(_Workers().load, sys.argv[1:])); print(psutil.Process().num_threads())"
    )
    command = [sys.executable, "-c", code, *warm_server._LATE_IMPORTS]
    assert subprocess.check_output(command, env=os.environ | warm._NO_THREADS) == b"1\n"


def test_a_worker_is_used_again_only_for_short_jobs_that_run_no_users_code(monkeypatch, tmp_path):
    code = (
        "import os, sys; from fairboot.pipeline import warm_server, warm_worker;"
        " warm_worker.run_job = lambda rule, status, *_, since: print(os.getpid()) or int(status);"
        " warm_server._Workers.load = lambda self, rule: self._loaded.add(rule);"
        " warm_server.serve(int(sys.argv[1]))"
    )
    (tmp_path / "private").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(launch.socket_variable("train_model"), "private/socket")

    def worker_of(rule, status=0):
        command = [sys.executable, "-S", launch.__file__, rule, str(status), "--threads", "1"]
        done = subprocess.run(command, capture_output=True, timeout=120)  # reads to the end
        assert done.returncode == status
        time.sleep(0.05)  # it says that it is free only after it has answered
        return int(done.stdout)

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("private/socket")
        listener.listen()
        command = [sys.executable, "-c", code, str(listener.fileno())]
        with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()]):
            shards = {worker_of("bootstrap_shard") for _ in range(8)}
            assert len(shards) <= 4
            assert len({worker_of("train_model") for _ in range(2)} - shards) == 2
            assert worker_of("bootstrap_shard", status=2) != worker_of("bootstrap_shard")


def test_light_steps_leave_heavy_libraries_alone():
    code = (
        "import sys, pyarrow; from fairboot.pipeline import runner;"
        " from fairboot.steps import aggregate_model, bootstrap_shard, export_predictions;"
        " runner._spare_pandas(); column = pyarrow.array([1]); column.to_numpy();"
        " print({'pandas', 'sklearn', 'scipy.linalg'} & set(sys.modules), column.to_pandas().sum())"
    )
    assert subprocess.check_output([sys.executable, "-c", code]) == b"set() 1\n"


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ("-s asking.smk --cores 1 --configfile c.yaml", "decides executes x c.yaml"),
        ("-s asking.smk --cores 1 --max-jobs-per-timespan 9/1s", "decides executes limited x"),
        ("-s asking.smk --cores 1 --touch", "decides executes touches x"),
        ("-s importing.smk --dry-run ask", "is_module decides inner/x c.yaml"),
    ],
)
def test_what_is_read_of_snakemake_still_means_what_it_did(tmp_path, options, facts):
    (tmp_path / "asking.smk").write_text(ASKING)
    (tmp_path / "c.yaml").write_text("a: 1")
    (tmp_path / "importing.smk").write_text(
        'configfile: "c.yaml"\nmodule m:\n    snakefile: "asking.smk"\n'
        '    prefix: "inner"\nuse rule * from m\n'
    )
    said = forked.snakemake(options.split(), tmp_path).stdout.decode()
    assert f"host: {facts}\n" in said
