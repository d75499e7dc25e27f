"""The README and the manual: their code runs, and prints what they quote.

A page's blocks are taken in order. An `sh` command must exit with 0, or as its comment says. A
`text` block quotes the output of the block before it, and `…` stands for what it leaves out. A
`yaml` block that begins with a file's name is saved as that file, or is an excerpt of it.
"""

import doctest
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator

import pytest
import yaml

import fairboot
from fairboot.config.study_file import load_study
from tests.support import ROOT

PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in [ROOT / "README.md", ROOT / "resources/README.md", *sorted(ROOT.glob("docs/*.md"))]
}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# These run in one fresh checkout. The last of them installs a copy of the package there.
WITH_STUDIES = [
    f"docs/{name}.md"
    for name in ("paper", "beyond-the-paper", "research", "running", "models", "own-data")
]
# How a command begins, and the test that runs it or its like, so that it is not run here too.
TESTED_BY = {
    "make run": "test_docs.py::checkout",
    "fairboot run demo/config.yaml": "workflow/test_elsewhere.py::test_an_installed_package",
    "fairboot run examples/hiring.yaml": "test_docs.py::test_the_hiring_audit_as_a_workflow",
    "snakemake --profile profiles/slurm": "workflow/test_elsewhere.py::test_a_cancelled_slurm_job",
    "scripts/with-slurm snakemake": "workflow/test_elsewhere.py::test_a_cancelled_slurm_job",
    "snakemake --cores 8 --software-deployment-method conda": (
        "workflow/test_elsewhere.py::test_conda_gives_the_local_tables_within_rounding"
    ),
}
# Blocks of Snakemake's rules are parts of a host's workflow, which this test writes out in full.
AS_A_MODULE = (
    "workflow/test_as_module.py"
    "::test_as_a_module_with_a_prefix_an_overridden_input_and_a_downstream_rule"
)
NOT_RUN = {
    "make test": "It is what runs these tests.",
    "python -m benchmarks.": "They take from minutes to hours.",
}
ONLY_PLANNED = ("examples/extended.yaml", "examples/certified.yaml")  # which take minutes
REBUILDS_DATA = "resources/README.md"  # its commands download other people's packages


def commands(block: str) -> list[str]:
    return block.replace("\\\n", "").splitlines()


def is_run(command: str) -> bool:
    return not command.startswith((*TESTED_BY, *NOT_RUN))


def has_work(page: str) -> bool:
    blocks = BLOCK.findall(PAGES[page])
    return any(kind != "sh" or any(map(is_run, commands(block))) for kind, block in blocks)


def squeezed(text: str) -> str:
    return " ".join(text.split())


def check_config(block: str, folder) -> None:
    config, named = yaml.safe_load(block), re.match(r"# (\S+\.yaml)\n", block)
    if named and (file := folder / named[1]).exists():
        assert block.removeprefix(named[0]) in file.read_text("utf-8")
    elif named:
        file.write_text(block, "utf-8")
    else:
        study, _ = load_study(ROOT, [], config)
        assert all(len(getattr(study, key)) == len(items) for key, items in config.items())


def follow(page: str, folder, shell: Callable, python: Callable) -> str:
    """Do what a page says, and give all that was printed."""
    printed = []
    for kind, block in BLOCK.findall(PAGES[page]):
        if kind == "sh":
            printed.append("")
            for command in filter(is_run, commands(block)):
                status, output = shell(command + " --dry-run" * command.endswith(ONLY_PLANNED))
                expected = re.search(r"# exits with (\d+)|$", command)[1] or 0
                assert status == int(expected), f"{command}\n{output[-4000:]}"
                printed[-1] += output
                for name in re.findall(r"--(?:report|excel) (\S+)", command):
                    assert (folder / name).stat().st_size
        elif kind == "python":
            printed.append(python(block))
        elif kind == "text":
            pieces = (re.escape(squeezed(piece)) for piece in block.split("…"))
            assert re.search(".*".join(pieces), squeezed(printed[-1])), f"{block}\n{printed[-1]}"
        elif kind == "yaml":
            check_config(block, folder)
        elif kind == "pycon":
            example = doctest.DocTestParser().get_doctest(block, public_names(), page, page, 0)
            assert doctest.DocTestRunner().run(example).failed == 0
        else:
            assert kind == "snakemake", f"Nothing checks a block of the kind {kind!r}."
    return "".join(printed)


def public_names() -> dict[str, object]:
    return {name: getattr(fairboot, name) for name in fairboot.__all__}


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page not in (*WITH_STUDIES, REBUILDS_DATA) and has_work(page)],
)
def test_a_page_runs_as_written(page, cli, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("examples", "resources"):
        shutil.copytree(ROOT / name, name)
    names = {}

    def shell(command):
        program, *words = shlex.split(command, comments=True)
        assert program == "fairboot" and words[0] != "run", "Add this page to WITH_STUDIES."
        status, out, err = cli(*words)
        return status, out + err

    def python(block):
        exec(block, names)
        return capsys.readouterr().out

    follow(page, tmp_path, shell, python)


def bash(command: str, folder, *arguments: str) -> tuple[int, str]:
    """Run it as a reader would, once they have activated the folder's environment."""
    own = {"PATH": f"{folder / '.venv/bin'}{os.pathsep}{os.environ['PATH']}"}
    unwanted = ("PYTHONDONTWRITEBYTECODE", "MAKEFLAGS")
    done = subprocess.run(
        ["bash", "-c", command, "bash", *arguments],
        cwd=folder,
        env={key: value for key, value in os.environ.items() if key not in unwanted} | own,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return done.returncode, done.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A fresh copy of the repository, in which `make run` has installed and run the study."""
    folder = tmp_path_factory.mktemp("docs") / "fairboot"
    ignored = [line.strip("/") for line in (ROOT / ".gitignore").read_text().split()]
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", *ignored))
    status, output = bash('PYTHON="$1" make run', folder, sys.executable)
    assert status == 0 and (folder / "results/report.html").exists(), output[-4000:]
    (folder / "results").rename(folder / "first results")
    return folder


@pytest.mark.slow
@pytest.mark.xdist_group("checkout")
@pytest.mark.parametrize("page", WITH_STUDIES)
def test_a_page_with_studies_runs_as_written(page, checkout):
    shutil.rmtree(checkout / "results", ignore_errors=True)
    shutil.copytree(checkout / "first results", checkout / "results")

    def python(block):
        status, output = bash('python -c "$1"', checkout, block)
        assert status == 0, output
        return output

    printed = follow(page, checkout, lambda command: bash(command, checkout), python)
    # The table beside the paper's is output too, though it is quoted as Markdown.
    for line in re.findall(r"^(?:\| (?:compas|sgc) logreg|Outside our range).*", PAGES[page], re.M):
        assert squeezed(line) in squeezed(printed)


@pytest.mark.slow
@pytest.mark.xdist_group("checkout")
def test_the_hiring_audit_as_a_workflow(checkout):
    shutil.rmtree(checkout / "results", ignore_errors=True)
    status, output = bash("fairboot run examples/hiring.yaml", checkout)
    assert status == 0 and list(checkout.glob("results/models/**/ll144.html")), output


def test_what_is_not_run_here_is_still_in_the_docs_and_its_test_exists():
    blocks = [block for text in PAGES.values() for block in BLOCK.findall(text)]
    written = [command for kind, block in blocks if kind == "sh" for command in commands(block)]
    for start in (*TESTED_BY, *NOT_RUN):
        assert any(command.startswith(start) for command in written), start
    for file, name in (test.split("::") for test in (*TESTED_BY.values(), AS_A_MODULE)):
        assert f"def {name}(" in (ROOT / "tests" / file).read_text("utf-8")


@pytest.mark.parametrize("name", ["config", "python", "table"])
def test_a_generated_page_is_current(name):
    script = runpy.run_path(str(ROOT / f"scripts/{name}_reference.py"))
    is_current = script["PAGE"].read_text("utf-8") == script["page"]()
    assert is_current, f"run: python scripts/{name}_reference.py"


def anchors(text: str) -> Iterator[str]:
    """As GitHub makes them from the headings."""
    for heading in re.findall(r"^#+ (.*)", BLOCK.sub("", text), re.MULTILINE):
        yield re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", BLOCK.sub("", text)):
            target = (ROOT / page).parent / path if path else ROOT / page
            assert target.exists(), f"{page} links to {path}"
            assert not anchor or anchor in anchors(target.read_text("utf-8")), (page, anchor)
    assert all(f"]({page})" in PAGES["README.md"] for page in PAGES.keys() - {"README.md"})


def test_the_github_workflow_runs_the_readmes_first_commands():
    workflow = yaml.safe_load((ROOT / ".github/workflows/test.yml").read_bytes())
    steps = [step.get("run") for job in workflow["jobs"].values() for step in job["steps"]]
    first = commands(BLOCK.search(PAGES["README.md"])[2])
    assert {command.partition("#")[0].strip() for command in first} <= set(steps)


def test_the_citation_names_this_version():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_bytes())
    assert citation["version"] == fairboot.__version__
