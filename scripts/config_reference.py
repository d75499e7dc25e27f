"""Write docs/configuration.md from the config's schema: python scripts/config_reference.py"""

import json
from pathlib import Path

from fairboot.config import methods, study
from fairboot.spec import columns as column_specs
from fairboot.spec import dataset as dataset_spec
from fairboot.spec import reading
from fairboot.spec import watch as watch_spec

PAGE = Path(__file__).parents[1] / "docs" / "configuration.md"
OPENING = """# Configuration

Look up any key of [a study's config](own-data.md) here. Your config is laid over the paper's
[config.yaml](../config.yaml), so any key that it omits keeps its default. An unknown key or an
impossible value stops the run before any job starts.

One item may stand for a list, and the value of a mapping's first key for the mapping, so
`label: repaid` means `label: {column: repaid}`.

**Trust a config as you would trust code.** `estimator` imports and calls whatever it names, even in
a dry run.
"""
SECTIONS = {
    "Top level": study.Study,
    "`bootstrap`": study.Bootstrap,
    "`ftest`": study.FTest,
    "A dataset": dataset_spec.DatasetSpec,
    "A dataset's `test`": dataset_spec.FixedTest,
    "A dataset's `label`": column_specs.Label,
    "An attribute under `sensitive`": column_specs.Sensitive,
    "A column under `control`": column_specs.Control,
    "A dataset's `scan`": watch_spec.ScanSpec,
    "A dataset's `monitor`": watch_spec.MonitorSpec,
    "A model under `decisions`": column_specs.Decision,
    "A dataset's `read`": reading.Reading,
    "An item of `learners`": methods.LearnerSpec,
    "An item of `mitigations`": methods.MitigationSpec,
    "A `model` or `baseline` under `comparisons`": study.ModelChoice,
}


def page() -> str:
    lines = [OPENING]
    for title, section in SECTIONS.items():
        lines += [f"## {title}\n", "| key | default | meaning |", "|---|---|---|"]
        for key, field in section.model_fields.items():
            default = "required" if field.is_required() else ""
            if not (default or field.default_factory or field.default in (None, [], {})):
                default = "`" + json.dumps(field.default).replace('"', "") + "`"
            lines.append(f"| `{key}` | {default} | {field.description} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
