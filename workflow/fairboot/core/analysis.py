"""What the estimators give: contrasts, and the tables of all that compares no two groups."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from fairboot.core.contrast import Contrast
from fairboot.core.records import MODEL_KEYS, Record, Subject, Tables


@dataclass
class Analysis:
    """A table that it lacks is empty.

    Attributes
    ----------
    public
        Contrasts without the groups of too few people, which replace their like when handed on.
    """

    contrasts: list[Contrast] = field(default_factory=list)
    tables: Tables = field(default_factory=dict)
    public: list[Contrast] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.tables = defaultdict(list, self.tables)

    def about(self, subject: Subject, split: int | None = 0) -> "Analysis":
        """With each contrast and record marked as this subject's."""
        keys: Record = dict(zip(MODEL_KEYS, subject.model, strict=True))
        keys |= {"split": split, "attribute": subject.attribute}
        return Analysis(
            [replace(contrast, subject=subject, split=split) for contrast in self.contrasts],
            {name: [keys | row for row in rows] for name, rows in self.tables.items()},
            [replace(contrast, subject=subject, split=split) for contrast in self.public],
        )


def joined(parts: Iterable[Analysis]) -> Analysis:
    whole = Analysis()
    for part in parts:
        whole.contrasts += part.contrasts
        whole.public += part.public
        for name, rows in part.tables.items():
            whole.tables[name] += rows
    return whole
