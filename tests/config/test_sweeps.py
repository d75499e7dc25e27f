"""A sweep's name under `comparisons`."""

from pathlib import Path

import pytest

from fairboot.config.design import Design
from fairboot.config.study import Study
from tests.support import SMALL_STUDY

SWEPT = SMALL_STUDY | {
    "learners": ["random_forest", {"name": "logreg", "sweep": {"C": [1, 2]}}],
    "mitigations": [
        "none",
        "reweighing",
        {"name": "cr", "method": "correlation_remover", "sweep": {"alpha": [0.5, 1]}},
    ],
}


@pytest.mark.parametrize(
    ("model", "baseline", "expected"),
    [
        (
            ("random_forest", "cr"),
            ("random_forest", "reweighing"),
            [(f"random_forest/cr alpha={x}", "random_forest/reweighing") for x in (0.5, 1)],
        ),
        (
            ("logreg", "none"),
            ("random_forest", "none"),
            [(f"logreg C={x}/none", "random_forest/none") for x in (1, 2)],
        ),
        (
            ("logreg", "cr alpha=1"),
            ("logreg", "none"),
            [(f"logreg C={x}/cr alpha=1", f"logreg C={x}/none") for x in (1, 2)],
        ),
    ],
)
def test_it_stands_for_each_of_its_values(model, baseline, expected):
    sides = {"model": model, "baseline": baseline}
    pair = {side: {"learner": own[0], "mitigation": own[1]} for side, own in sides.items()}
    design = Design(Study(**SWEPT, comparisons=[pair]), Path())
    models, pairs = design.comparisons({"dataset": "sgc"})
    names = ["{learner}/{mitigation}".format_map(design.names(own)) for own in models]
    assert [(names[one], names[other]) for one, other in pairs] == expected
