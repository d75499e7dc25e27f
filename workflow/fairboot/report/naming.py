"""What models and metrics are called in tables, figures and sentences."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from fairboot.core.measures import is_own, measure
from fairboot.core.metrics import RATES
from fairboot.core.quantities import QUANTITIES, quantity
from fairboot.core.records import GIVEN, MODEL_KEYS, Record

INPUTS = {"unaware": "without sensitive columns", "aware": "with sensitive columns"}
_INPUTS_IN_WORDS = {"unaware": "sensitive columns left out", "aware": "sensitive columns included"}
NEEDS_GROUP, HIGHER, LOWER = "‡", "↑", "↓"
_PAPER_LEARNERS = {"LogReg", "LogReg + L2"}


@dataclass(frozen=True)
class Naming:
    """`titles` are those of `Design.titles`. Whatever has none goes by its name."""

    titles: dict[str, dict[str, str]] = field(default_factory=dict)
    with_inputs: bool = True  # in `model`; false where a title says it for all

    def _title(self, record: Record, key: str, form: str = "") -> str:
        known = {} if record.get("inputs") == GIVEN else self.titles.get(key + form, {})
        return str(known.get(record[key], record[key]))

    def _short(self, record: Record) -> str:
        learner = self._title(record, "learner")
        if record["mitigation"] == "none":
            return learner
        mitigation = self._title(record, "mitigation")
        if _PAPER_LEARNERS.issuperset([learner, *self.titles.get("learner", {}).values()]):
            return learner.replace("LogReg", mitigation)
        return f"{learner}, {mitigation}"

    @cached_property
    def _ambiguous(self) -> set[str]:
        """Short names that two models would share, as a learner "A, b" and "A" with "b" do."""
        pairs = product(self.titles.get("learner", ()), self.titles.get("mitigation", ()))
        uses = Counter(self._short({"learner": own, "mitigation": method}) for own, method in pairs)
        return {name for name, count in uses.items() if count > 1}

    def method(self, record: Record) -> str:
        """The paper's row name, such as "EqOpp + L2", or its like for other learners."""
        name = self._short(record)
        if name in self._ambiguous and record.get("inputs") != GIVEN:
            return f"{name} [{record['learner']} / {record['mitigation']}]"
        return name

    def model(self, record: Record) -> str:
        """For a table, such as "EqOpp + L2, with sensitive columns"."""
        inputs = INPUTS.get(record["inputs"])
        return (
            f"{self.method(record)}, {inputs}"
            if inputs and self.with_inputs
            else self.method(record)
        )

    def mark(self, record: Record) -> str:
        """For after a name in a table, if its method needs a person's group to decide."""
        return NEEDS_GROUP if record["mitigation"] in self.titles.get("needing_group", ()) else ""

    def baseline(self, record: Record) -> str:
        return self.model({key: record[f"baseline_{key}"] for key in MODEL_KEYS[1:]})

    def learner(self, record: Record) -> str:
        """For the middle of a sentence, such as "logistic regression with L2"."""
        return self._title(record, "learner", "_in_words")

    def mitigation(self, record: Record) -> str:
        """For the middle of a sentence, such as "equal-opportunity post-processing"."""
        if record["mitigation"] == "none":
            return "no mitigation"
        return self._title(record, "mitigation", "_in_words")

    def in_words(self, record: Record) -> str:
        """A whole model for the middle of a sentence, with none of the paper's abbreviations."""
        parts = [self.learner(record)]
        if record["inputs"] in _INPUTS_IN_WORDS:
            parts.append(_INPUTS_IN_WORDS[record["inputs"]])
        if record["mitigation"] != "none":
            parts.append(f"after {self.mitigation(record)}")
        return ", ".join(parts)


def which_split(records: list[Record], splits: int) -> str:
    """A title's ending, where it shows trained models on one of several splits."""
    trained = any(record["inputs"] != GIVEN for record in records)
    return f", on the first of {splits:,} splits" if splits > 1 and trained else ""


def metric_title(name: str) -> str:
    if name.endswith("_gap") and not is_own(name):
        return f"{metric_title(name.removesuffix('_gap'))} gap"
    return (RATES.get(name) or QUANTITIES.get(name) or measure(name)).title


def metric_name(name: str) -> str:
    """Of a group's own metric, for which a user's is not yet a spread."""
    return quantity(name).title if is_own(name) else metric_title(name)


def is_better_higher(name: str) -> bool:
    return name == "accuracy" or measure(name).ideal == 1


def with_arrow(name: str) -> str:
    """A table's heading for a metric, which points the way that is better."""
    return f"{metric_title(name)} {HIGHER if is_better_higher(name) else LOWER}"


def axis_title(name: str, kind: str) -> str:
    """The paper's figures have the fair end at 1, near accuracy. The rest agree with the tables."""
    is_turned = kind in ("histograms", "scatter") and not is_better_higher(name)
    return f"1 − {metric_title(name)}" if is_turned else metric_title(name)
