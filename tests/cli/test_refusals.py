"""What would take all the memory, or end in a traceback, gets one message under a 2 GB cap."""

import gzip
import os
import resource
import subprocess
import sys
import zipfile

import pytest
import yaml

from tests.support import SMALL_STUDY, people

AUDIT = ["--decision", "decision", "--group", "group", "--favorable"]


def refusal(folder, *words, stdout=subprocess.DEVNULL):
    done = subprocess.run(
        [sys.executable, "-m", "fairboot", *words],
        cwd=folder,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31)),
    )
    assert done.returncode in (1, 2) and "Traceback" not in done.stderr, done.stderr
    return done.stderr


@pytest.fixture
def table(tmp_path):
    for name in ("compas", "sgc"):
        people().to_csv(tmp_path / f"{name}.csv", index=False)
    return tmp_path / "sgc.csv"


def test_a_file_that_unpacks_past_the_limit(tmp_path):
    (tmp_path / "big.gz").write_bytes(gzip.compress(b"a,1\n" * 2**22) * 1400)
    assert "20 GiB" in refusal(tmp_path, "audit", "big.gz", *AUDIT)


def test_zips_nested_past_the_limit(table, cli):
    for layer in range(4):
        with zipfile.ZipFile(outer := table.with_name(f"{layer}.zip"), "w") as archive:
            archive.write(table, table.name)
        table = outer
    status, _, said = cli("audit", table, *AUDIT)
    assert status == 2 and "the limit is 3 layers" in said


def test_an_encrypted_zip(table, cli):
    with zipfile.ZipFile(path := table.with_suffix(".zip"), "w") as archive:
        archive.write(table, table.name)
        archive.filelist[0].flag_bits |= 1
    status, _, said = cli("audit", path, *AUDIT)
    assert status == 2 and "is encrypted" in said


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("config", "said"),
    [
        (LAUGHS, "200,000 values"),
        ("seed: &a [*a]", "30 levels"),
        ("seed: " + "[" * 5000 + "]" * 5000, "30 levels"),
        ("seed: 2024-02-30", "no possible date"),
    ],
    ids=["aliases", "a loop", "brackets", "a date"],
)
def test_yaml_that_cannot_be_meant(tmp_path, cli, config, said):
    (path := tmp_path / "study.yaml").write_text(config)
    status, _, message = cli("run", path)
    assert status == 2 and said in message and "study.yaml" in message


@pytest.mark.parametrize(
    ("more", "options", "said"),
    [
        ({"splits": 1000, "bootstrap": {"resamples": 10**6}}, [], "limit of 50,000,000"),
        ({}, ["--default-storage-provider", "s3"], "--default-storage-provider is not supported"),
    ],
)
def test_a_study_that_cannot_be_run(table, more, options, said):
    table.with_name("study.yaml").write_text(yaml.safe_dump(SMALL_STUDY | more))
    assert said in refusal(table.parent, "run", "study.yaml", *options)


def test_a_read_only_folder(table, cli, monkeypatch):
    table.with_name("study.yaml").write_text(yaml.safe_dump(SMALL_STUDY))
    monkeypatch.chdir(table.parent)
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not bind root
    status, _, said = cli("run", "study.yaml")
    assert status == 2 and "read-only" in said


def test_a_folder_as_the_report(table, cli):
    status, _, said = cli("audit", table, *AUDIT, "--report", ".")
    assert status == 2 and "is a folder" in said


def test_output_to_a_full_disk(table):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        assert "No space left" in refusal(table.parent, "audit", table, *AUDIT, stdout=full)
