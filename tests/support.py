"""Data and helpers that tests share."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from fairboot.core.outcomes import Outcomes
from fairboot.core.summary import Attribute
from tests import forked

ROOT = Path(__file__).parents[1]
COMPAS = ROOT / "resources" / "compas.csv"
HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x_1$", "50% & \"more\" 'é'", "汉族", "{a}\\b|#~^"]
# The columns that follow the rules of the day, and not the data alone.
REJUDGED = r"sentence|note|^impact_|verdict|real|harmed|more_|rival|adjusted_for|detectable"
SMALL_STUDY = {
    "datasets": {
        name: {
            "path": f"{name}.csv",
            "label": {"column": "label", "favorable": name == "sgc"},
            "sensitive": {"group": {"protected": "b"}},
            "test_size": 150,
        }
        for name in ("compas", "sgc")
    },
    "learners": ["logreg"],
    "inputs": ["aware"],
    "mitigations": ["none", "equal_opportunity"],
}


def papers_datasets():
    """As the checkout's config gives them, for a config in another folder."""
    datasets = yaml.safe_load((ROOT / "config.yaml").read_bytes())["datasets"]
    for dataset in datasets.values():
        dataset["path"] = str(ROOT / dataset["path"])
    return datasets


def people(rows=300, seed=0, groups=("a", "b")):
    """A table with a planted gap: the second group's `skill` is recorded too low."""
    rng = np.random.default_rng(seed)
    group, talent = rng.choice(list(groups), rows), rng.normal(size=rows)
    skill = talent - 1.0 * (group == groups[1])
    return pd.DataFrame(
        {
            "group": group,
            "skill": skill.round(2),
            "town": rng.choice(["Zürich", "Köln", "Le Mans"], rows),
            "label": (talent - 0.4 * (group == groups[1]) + rng.normal(0, 0.7, rows) > 0) * 1,
            "decision": (skill > -0.3) * 1,
        }
    )


def outcomes(group, label, decision, **more):
    names, codes = np.unique(group, return_inverse=True)
    attribute = Attribute("g", tuple(map(str, names)), codes, 0)
    return Outcomes(attribute, np.asarray(decision, bool), np.asarray(label, bool), **more)


def sample(rows=600, seed=0, groups=("a", "b"), **more):
    table = people(rows, seed, groups)
    return outcomes(table.group, table.label, table.decision, **more)


class Folder:
    """A working directory in which the workflow is run."""

    def __init__(self, path):
        self.path, self.results = Path(path), Path(path, "results")
        self.snakefile = ROOT / "Snakefile"

    def configure(self, config):
        text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
        (self.path / "study.yaml").write_text(text, "utf-8")
        return self

    def link_inputs(self, other):
        """Take the config and the data of another folder, and none of its results."""
        self.path.mkdir(exist_ok=True)
        for file in other.path.glob("*.csv"):
            (self.path / file.name).symlink_to(file)
        shutil.copy(other.path / "study.yaml", self.path)
        return self

    def command(self, *options, cores=4, configured=True, short=False):
        """Plain Snakemake's, or with `short` that of `make run`."""
        config = ["--configfile", "study.yaml"] * configured
        module = "fairboot.pipeline.start" if short else "snakemake"
        start = [sys.executable, "-m", module, *config, "--snakefile", str(self.snakefile)]
        return [*start, "--cores", str(cores), *map(str, options)]

    def run(self, *options, check=True, **how):
        command = self.command(*options, **how)
        if command[2] == "snakemake":
            done = forked.snakemake(command[3:], self.path)
        else:
            done = subprocess.run(command, cwd=self.path, capture_output=True)
        # Decoded here, since `text=True` would hide carriage returns.
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert not check or done.returncode == 0, done.stderr[-4000:]
        return done

    def planned(self, *options):
        """The nodes that a run would compute, as "rule/wildcards"."""
        done = self.run("--dry-run", *options)
        return set(re.findall(r"log: results/logs/(\w+/\S+)\.log", done.stdout + done.stderr))

    def tables(self):
        return {path.name: path.read_bytes() for path in self.results.glob("tables/*")}

    def table(self, name):
        return pd.read_csv(
            self.results / "tables" / f"{name}.csv", keep_default_na=False, na_values=""
        )

    def stamps(self):
        """When each file of a finished job was finished, by its path under results/.

        A job stamps its files one by one. If it is killed in between, it has to make all again.
        """
        folder = self.results / ".stamps"
        stamps = {file: json.loads(file.read_bytes()) for file in folder.rglob("*.stamp")}
        cut_short = {(file.parent, x["rule"]) for file, x in stamps.items() if not x["recipe"]}
        return {
            str(file.relative_to(folder).with_suffix("")): file.stat().st_mtime_ns
            for file, stamp in stamps.items()
            if (file.parent, stamp["rule"]) not in cut_short
        }

    def published(self):
        files = [
            *self.results.glob("tables/*"),
            *self.results.glob("figures/*"),
            *self.results.glob("*.*"),
        ]
        return {
            str(path.relative_to(self.results)): path.read_bytes()
            for path in files
            if path.is_file() and path.name != ".lock"
        }


def rules(nodes):
    return {node.partition("/")[0] for node in nodes}


def column(page, table, key):
    """The value and the text of each cell in a column of a page's table."""
    at = page.locator(f"#{table} th[data-key={key}]").first.evaluate("th => th.cellIndex")
    return page.locator(f"#{table} td:nth-child({at + 1})").evaluate_all(
        "cells => cells.map(c => [c.dataset.value, c.textContent])"
    )
