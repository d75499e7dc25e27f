"""Readable titles for a study's learners and mitigations. A name that the user chose is kept."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from fairboot.config.methods import LearnerSpec, MitigationSpec
from fairboot.config.study import Study
from fairboot.models.own_mitigation import asks_for_group
from fairboot.models.presets import PRESETS

_OPTION_WORDS = {"eps": "slack", "alpha": "strength", "max_iter": "rounds"}


class _Title(NamedTuple):
    short: str  # for a table
    in_words: str  # for a figure or the middle of a sentence

    def followed_by(self, ending: str) -> "_Title":
        return _Title(self.short + ending, self.in_words + ending)


def _with_settings(title: _Title, params: dict[str, Any], varied: list[str]) -> _Title:
    settings = [f"{name} = {value}" for name, value in params.items()]
    settings += [f"{name} varied" for name in varied]
    return title.followed_by(f" ({', '.join(settings)})") if settings else title


def _named_by_user(listed: LearnerSpec | MitigationSpec, spec: Any) -> _Title:
    """Only the swept parameter is added, since the name stands for the rest."""
    title, swept = _Title(listed.name, listed.name), list(listed.sweep)
    if spec is listed:
        return _with_settings(title, {}, swept)
    values = spec.model_dump() | spec.params
    return _with_settings(title, {name: values[name] for name in swept}, [])


def _learner(listed: LearnerSpec, spec: LearnerSpec) -> _Title:
    if listed.name not in PRESETS or listed.estimator not in (None, listed.name):
        return _named_by_user(listed, spec)
    preset = PRESETS[listed.name]
    return _with_settings(_Title(preset.title, preset.in_words), spec.params, list(spec.sweep))


def _mitigation(listed: MitigationSpec, spec: MitigationSpec) -> _Title:
    made_up = MitigationSpec.expand({"method": listed.kind} | listed.choices)["name"]
    if listed.estimator or listed.name not in (listed.kind, made_up):
        return _named_by_user(listed, spec)
    title = _Title(spec.traits.title, spec.traits.in_words or spec.traits.title)
    if "constraint" in spec.options and "constraint" not in spec.sweep:
        title = title.followed_by(f" for {spec.options['constraint'].replace('_', ' ')}")
    if spec.fit_on:
        title = title.followed_by(f" on {spec.fit_on}")
    if spec.feature:
        title = title.followed_by(f" {spec.feature}")
    if spec.by_group is False:
        title = title.followed_by(" for everyone")
    settings = spec.params | spec.model_dump(include={"tolerance"}, exclude_none=True)
    params = {_OPTION_WORDS.get(name, name): value for name, value in settings.items()}
    return _with_settings(title, params, [_OPTION_WORDS.get(name, name) for name in spec.sweep])


def _distinct(titles: dict[str, str]) -> dict[str, str]:
    """Those that would share a title go by their names, which always differ."""
    while True:
        uses = Counter(title.casefold() for title in titles.values())
        shared = [
            name for name, title in titles.items() if uses[title.casefold()] > 1 and title != name
        ]
        if not shared:
            return titles
        titles = titles | {name: name for name in shared}


def needs_group_to_decide(method: MitigationSpec) -> bool:
    asks = asks_for_group(method.estimator) if method.estimator else method.traits.needs_group
    return asks and method.by_group is not False


def titles_of(study: Study) -> dict[str, dict[str, str]]:
    """What `Naming` takes. Each value of a sweep has a title, and so has the sweep as a whole."""
    kinds: dict[str, tuple[list[Any], Callable[[Any, Any], _Title]]] = {
        "learner": (study.learners, _learner),
        "mitigation": (study.mitigations, _mitigation),
    }
    found = {}
    for key, (specs, title_of) in kinds.items():
        titles = {
            spec.name: title_of(listed, spec)
            for listed in specs
            for spec in (listed, *listed.variants())
        }
        found[key] = _distinct({name: title.short for name, title in titles.items()})
        found[f"{key}_in_words"] = _distinct({name: own.in_words for name, own in titles.items()})
    needing = [method.name for method in study.every_mitigation if needs_group_to_decide(method)]
    found["needing_group"] = {name: found["mitigation"][name] for name in needing}
    return found
