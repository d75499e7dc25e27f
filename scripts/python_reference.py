"""Write docs/python.md from the docstrings: python scripts/python_reference.py"""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import fairboot
from fairboot.api.result import Result
from fairboot.spec.audit_options import AuditSettings

PAGE = Path(__file__).parents[1] / "docs" / "python.md"
OPENING = """# Python

Look up any public function or result here, or with `help()`. The
[guide to audits](audit.md#from-python-or-a-notebook) shows them in use.
"""
SHARED = "An `Audit`, a `Scan`, a `Monitor` and a `Certificate` all have these."
# Those keywords of `audit` that the config's page describes, by the section that has them.
AS_IN_A_CONFIG = {
    "[a config](configuration.md#top-level)": [
        name for name in AuditSettings.model_fields if name not in ("metric", "resamples")
    ],
    "[a dataset](configuration.md#a-dataset)": [
        *("probability", "known_at_random", "control", "categorical", "weight", "count", "cluster"),
        *("preset", "min_share", "log", "sd_tolerance", "multiclass", "rest_negative", "assistive"),
        *("missing", "read", "member"),
    ],
    "[a model](configuration.md#a-model-under-decisions)": [
        *("score", "threshold", "top", "value", "selected", "stage")
    ],
}
MOST_IN_PROSE = 2  # parameters; more make a table
# The heading of the first column, for each section of a docstring that lists names.
LISTS = {"Parameters": "parameter", "Attributes": "attribute"}


def prose(text: str) -> str:
    """One line, in which any page of the manual is a link."""
    return re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", " ".join(text.split()))


def entries(body: str) -> list[tuple[str, str]]:
    """Each unindented line of a section, with the indented text below it."""
    return [(name, prose(text)) for name, text in re.findall(r"(?m)^(\S.*)((?:\n .*)*)", body)]


def default_of(owner: object, name: str) -> str:
    parameter = inspect.signature(owner).parameters.get(name)
    if parameter is None or parameter.default in (None, parameter.empty, (), [], {}):
        return ""
    return f"={parameter.default!r}"


def section(owner: object, title: str, body: str) -> str:
    if title == "Examples":
        return f"```pycon\n{body}\n```"
    if title in ("Returns", "Raises"):
        return "\n".join(f"{title} `{kind}`. {text}".strip() for kind, text in entries(body))
    if title not in LISTS:
        return f"**{title}.** {prose(body)}"
    named = entries(body)
    if owner is fairboot.audit:
        elsewhere = {name for names in AS_IN_A_CONFIG.values() for name in names}
        named = [(names, text) for names, text in named if names not in elsewhere]
        named += [
            (", ".join(names), f"As the keys of {where}.")
            for where, names in AS_IN_A_CONFIG.items()
        ]
    has_defaults, rows = title == "Parameters", []
    for names, text in named:
        each = [f"`{x}{default_of(owner, x) if has_defaults else ''}`" for x in names.split(", ")]
        rows.append((", ".join(each), text.replace("|", r"\|")))
    if len(rows) <= MOST_IN_PROSE:
        return "\n".join(f"- {names}: {text}" for names, text in rows)
    lines = (f"| {names} | {text} |" for names, text in rows)
    return "\n".join([f"| {LISTS[title]} | meaning |", "|---|---|", *lines])


def described(owner: object) -> Iterator[str]:
    """The paragraphs of a docstring in NumPy's style."""
    summary, *rest = re.split(r"(?m)^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(owner) or "")
    yield from map(prose, summary.strip().split("\n\n"))
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        yield section(owner, title, body.strip())


def call(name: str, function: object) -> str:
    """How it is called. A long list of keywords is left to the table."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    parameters = [p.replace(annotation=p.empty) for p in parameters]
    words = [str(p) for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD]
    keywords = [str(p) for p in parameters if p.kind == p.KEYWORD_ONLY]
    words += ["*", *(keywords if len(keywords) < 7 else ["…"])] if keywords else []
    words += [f"**{p.name}" for p in parameters if p.kind == p.VAR_KEYWORD]
    return f"`{name}({', '.join(words)})`"


def members(kind: type) -> dict[str, object]:
    """The public methods and properties that fairboot gives a class, if they have a docstring."""
    found = {}
    for parent in reversed(kind.__mro__):
        if parent.__module__.startswith("fairboot."):
            for name, member in vars(parent).items():
                is_member = isinstance(member, property | cached_property)
                is_public = not name.startswith("_") and (is_member or inspect.isfunction(member))
                if is_public and member.__doc__:
                    found.setdefault(name, member)
    return found


def listed(own: dict[str, object]) -> Iterator[str]:
    """The properties as one table, and then each method."""
    methods = {name: member for name, member in own.items() if inspect.isfunction(member)}
    rows = [f"| `{name}` | {prose(own[name].__doc__)} |" for name in own if name not in methods]
    if rows:
        yield "\n".join(["| property | meaning |", "|---|---|", *rows])
    for name, method in methods.items():
        yield f"### {call(f'.{name}', method)}"
        yield from described(method)


def page() -> str:
    public = {f"fairboot.{name}": getattr(fairboot, name) for name in fairboot.__all__}
    for function in list(filter(inspect.isfunction, public.values())):
        returned = inspect.signature(function).return_annotation
        if returned.__module__.startswith("fairboot.") and returned not in public.values():
            public[returned.__name__] = returned
    shared = members(Result)
    parts = [OPENING.strip()]
    for name, function in public.items():
        if inspect.isfunction(function):
            parts += [f"## `{name}`", call(name, function), *described(function)]
    parts += ["## What the results share", SHARED, *listed(shared)]
    for name, kind in public.items():
        if inspect.isclass(kind):
            inherited = shared if issubclass(kind, Result) else {}
            own = {key: member for key, member in members(kind).items() if key not in inherited}
            if kind is fairboot.Certificate:  # whose `model` is the one that it chose
                own["model"] = kind.model
            parts += [f"## Class `{name}`", *described(kind), *listed(own)]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
