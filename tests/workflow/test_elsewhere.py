"""The study gives the local tables when installed, on Slurm, and under conda."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from tests.support import COMPAS, ROOT, Folder, papers_datasets

UV = Path(sys.executable).with_name("uv")
SLURM = ["--profile", "slurm", "--slurm-status-command", "squeue"]
FOUR_MODELS = {
    "datasets": papers_datasets(),
    "mitigations": ["equalized_odds"],
    "inputs": "aware",
    "bootstrap": {"shard_size": 800},
}


def output(*command, **how):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **how)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package(tmp_path, paper, source):
    """The wheel goes beside the oldest libraries that it allows."""
    package = f"git+{ROOT.as_uri()}"
    is_lowest = source == "wheel" and sys.version_info < (3, 13)
    if source == "wheel":
        output(UV, "build", "--out-dir", tmp_path / "dist", ROOT)
        (package,) = (tmp_path / "dist").glob("*.whl")
    output(UV, "venv", "--python", sys.executable, tmp_path / "env")
    output(
        UV,
        "pip",
        "install",
        "--python",
        tmp_path / "env",
        "--constraint",
        ROOT / f"envs/requirements{'-lowest' * is_lowest}.txt",
        package,
    )
    command = tmp_path / "env" / "bin" / "fairboot"
    output(command, "init", "demo", cwd=tmp_path)
    output(command, "run", "demo/config.yaml", cwd=tmp_path)
    if is_lowest:
        ours, theirs = (x.table("fairness").estimate for x in (Folder(tmp_path), paper))
        assert ours.tolist() == pytest.approx(theirs.tolist(), abs=0.005)
    else:
        assert Folder(tmp_path).tables() == paper.tables()
    assert "44.85" in output(
        command,
        "audit",
        COMPAS,
        "--label=two_year_recid",
        "--score=decile_score",
        "--threshold=5",
        "--group=race",
    )


def queue(states):
    return output("squeue", "--noheader", "--states", states, "--format", "%i %m").splitlines()


@pytest.mark.cluster
def test_slurm_gives_the_local_bytes_in_a_handful_of_submissions(tmp_path):
    """Snakemake starts afresh for each job there, so this is four of the paper's models."""
    before = len(queue("all"))
    on_slurm, local = Folder(tmp_path / "étude 1"), Folder(tmp_path / "local")
    for folder in (on_slurm, local):
        folder.path.mkdir()
        folder.configure(FOUR_MODELS)
    output(sys.executable, "-m", "fairboot", "run", "study.yaml", *SLURM, cwd=on_slurm.path)
    local.run()
    assert on_slurm.tables() == local.tables() and len(queue("all")) - before <= 6


@pytest.mark.cluster
def test_the_papers_whole_study_is_planned_as_a_handful_of_submissions(tmp_path):
    command = [sys.executable, "-m", "fairboot", "run", ROOT / "config.yaml", *SLURM, "--dry-run"]
    assert 1 <= output(*command, cwd=tmp_path).count("Group job") <= 6


@pytest.mark.cluster
@pytest.mark.parametrize("retries", [0, 1])
def test_a_cancelled_slurm_job(study, finished, retries):
    """With no retry the run fails, and resumes. With one it asks again, for twice the memory."""
    shutil.rmtree(study.results / "models/sgc")
    options = ["--profile", ROOT / "profiles/slurm", *SLURM[2:], "--retries", retries]
    with subprocess.Popen(
        study.command(*options, cores=1), cwd=study.path, stderr=subprocess.DEVNULL
    ) as run:
        while run.poll() is None and not any(
            study.results.glob("models/sgc/*/*/*/bootstrap/*.parquet")
        ):
            time.sleep(0.1)
        job, memory = queue("running")[0].split()
        output("scancel", job)
    assert bool(run.returncode) == (retries == 0)
    if retries:
        asked = dict(map(str.split, queue("all")))
        assert int(asked[str(int(job) + 1)].rstrip("M")) == 2 * int(memory.rstrip("M"))
    before = {
        path: at
        for path, at in study.stamps().items()
        if "bootstrap" in path and (study.results / path).exists()
    }
    study.run(*options, cores=1)
    assert before.items() <= study.stamps().items() and study.tables() == finished.tables()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("conda"), reason="conda is not on the PATH")
def test_conda_gives_the_local_tables_within_rounding(tmp_path):
    """Each job starts cold there, so this is four of the paper's models."""
    (tmp_path / "condarc").write_text("channels: [conda-forge]\nchannel_priority: strict\n")
    in_conda, local = Folder(tmp_path / "conda"), Folder(tmp_path / "local")
    for folder in (in_conda, local):
        folder.path.mkdir()
        folder.configure(
            FOUR_MODELS | {"mitigations": ["none", "equalized_odds"], "learners": "logreg"}
        )
    output(
        *in_conda.command("--sdm", "conda"),
        cwd=in_conda.path,
        env=os.environ | {"CONDARC": str(tmp_path / "condarc")},
    )
    local.run("tables")
    for name in ("counts", "summary", "ftest", "direction", "gaps", "comparisons"):
        pd.testing.assert_frame_equal(in_conda.table(name), local.table(name), rtol=1e-6)
