import fcntl
import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from fairboot.cli.main import main
from tests.support import SMALL_STUDY, Folder, people

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

# For the processes that tests start: idle threads sleep, and leave the cores to other tests.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_collection_finish():
    """The libraries are loaded, and need not be searched for garbage again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process; give its status, stdout and stderr."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run


def shared_folder(factory):
    """.ci/run names one, so that its runs of pytest share their studies too."""
    if "FAIRBOOT_TEST_STUDIES" in os.environ:
        return Path(os.environ["FAIRBOOT_TEST_STUDIES"])
    base = factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


def made_once(factory, name, make):
    """A folder that all of pytest's processes share, which the first to ask for it makes."""
    path = shared_folder(factory) / name
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (printed := path.with_suffix(".out")).exists():
            path.mkdir(exist_ok=True)
            done = make(Folder(path))
            path.with_suffix(".err").write_text(done.stderr, "utf-8")
            printed.write_text(done.stdout, "utf-8")
    folder = Folder(path)
    folder.output = printed.read_bytes().decode()
    folder.messages = path.with_suffix(".err").read_bytes().decode()
    return folder


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A small study that has been run. Tests that change it take `study`, which is a copy."""

    def make(folder):
        for seed, name in enumerate(SMALL_STUDY["datasets"]):
            table = people(400, seed).drop(columns="decision")
            table.to_csv(folder.path / f"{name}.csv", index=False)
        return folder.configure(SMALL_STUDY).run()

    return made_once(tmp_path_factory, "finished", make)


@pytest.fixture
def study(finished, tmp_path):
    return Folder(shutil.copytree(finished.path, tmp_path / "a stüdy", symlinks=True))


@pytest.fixture(scope="session")
def paper(tmp_path_factory):
    """The paper's study, run as `make run` does with the checkout's own config."""

    def make(folder):
        return folder.run(configured=False, short=True)

    return made_once(tmp_path_factory, "paper", make)
