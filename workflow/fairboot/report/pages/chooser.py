"""The one choice of dataset, model and group that a page's rows and figures follow."""

from typing import NamedTuple

from fairboot.core.records import MODEL_KEYS, Record
from fairboot.report.report import Report

FEWEST_GROUPS = 5  # fewer are taken in at a glance
_OF_A_MODEL = MODEL_KEYS[1:]


class Menu(NamedTuple):
    """Each option is its title, and the fields of the records that are about it.

    A record may have those fields under `other_keys` too, as what it is compared with.
    """

    name: str
    options: list[tuple[str, Record]]
    other_keys: dict[str, str]

    def chosen_by(self, record: Record) -> list[int] | None:
        """The options that show a record; None if it is about none of them in particular."""
        own = {key: record[key] for key in self.options[0][1] if record.get(key) is not None}
        if not own:
            return None
        other = {key: record[name] for key, name in self.other_keys.items() if name in record}
        return [
            at
            for at, (_, fields) in enumerate(self.options)
            if own.items() <= fields.items() or other == fields
        ]


def menus(report: Report) -> list[Menu]:
    """Those that offer a choice."""
    datasets = sorted(report.datasets)
    keys = dict.fromkeys(key[1:] for name in datasets for key in report.models_of(name))
    models = [dict(zip(_OF_A_MODEL, key, strict=True)) for key in keys]
    groups = dict.fromkeys(
        row["group"] for row in report.tables["people"] + report.table("periods")
    )
    offered = [
        Menu("dataset", [(name, {"dataset": name}) for name in datasets], {}),
        Menu(
            "model",
            [(report.naming.model(model), model) for model in models],
            {key: f"baseline_{key}" for key in _OF_A_MODEL},
        ),
    ]
    if len(groups) >= FEWEST_GROUPS:
        options = [(name, {"group": name}) for name in groups]
        offered.append(Menu("group", options, {"group": "reference"}))
    return [menu for menu in offered if len(menu.options) > 1]


def marks(offered: list[Menu], record: Record) -> dict[str, str]:
    """The attributes by which a page's script knows when to show a record."""
    return {
        f"data-{menu.name}": " ".join(map(str, chosen))
        for menu in offered
        if (chosen := menu.chosen_by(record)) is not None
    }
