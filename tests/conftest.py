import shutil

import pytest
from hypothesis import settings

from fairboot.cli.main import main
from tests.support import SMALL_STUDY, Folder, people

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture
def cli(capsys):
    """Run the command line in this process; give its status, stdout and stderr."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A small study that has been run. Tests that change it take `study`, which is a copy."""
    folder = Folder(tmp_path_factory.mktemp("finished"))
    for seed, name in enumerate(SMALL_STUDY["datasets"]):
        people(400, seed).drop(columns="decision").to_csv(folder.path / f"{name}.csv", index=False)
    folder.configure(SMALL_STUDY)
    folder.run()
    return folder


@pytest.fixture
def study(finished, tmp_path):
    return Folder(shutil.copytree(finished.path, tmp_path / "a stüdy", symlinks=True))


@pytest.fixture(scope="session")
def paper(tmp_path_factory):
    """The paper's study, run with the checkout's own config."""
    folder = Folder(tmp_path_factory.mktemp("paper"))
    folder.output = folder.run(configured=False).stdout
    return folder
