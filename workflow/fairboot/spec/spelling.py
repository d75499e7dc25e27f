"""Read YAML so that what the user typed is what counts.

YAML 1.1 reads 010 as 8, 1.10 as 1.1 and ON as true. Such a value stays text here, and the key that
it is given to decides what it means.
"""

import re
from itertools import chain
from typing import Any, Self

import yaml

from fairboot.limits import MAX_CONFIG_DEPTH, MAX_CONFIG_VALUES


class Unquoted(str):
    """A word as it was typed, with what YAML would have made of it."""

    parsed: Any

    @classmethod
    def of(cls, text: str, parsed: Any) -> Self:
        word = cls(text)
        word.parsed = parsed
        return word


class Loader(yaml.SafeLoader):
    """Keeps spellings, and refuses a repeated key, of which YAML would keep the last."""

    def __init__(self, stream: Any) -> None:
        super().__init__(stream)
        self._depth, self._extents = 0, dict[int, tuple[int, int]]()

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Refuse what is too deep or too large once its aliases are written out."""
        mark, is_alias = self.peek_event().start_mark, self.check_event(yaml.AliasEvent)
        self._depth += 1
        node = super().compose_node(parent, index) if self._depth <= MAX_CONFIG_DEPTH else None
        self._depth -= 1
        if node is not None and not is_alias:
            inside = [] if isinstance(node, yaml.ScalarNode) else node.value
            inside = chain(*inside) if isinstance(node, yaml.MappingNode) else inside
            sizes, depths = zip((0, 0), *(self._extents[id(part)] for part in inside), strict=True)
            self._extents[id(node)] = sum(sizes) + 1, max(depths) + 1
        size, depth = self._extents.get(id(node), (0, MAX_CONFIG_DEPTH + 1))
        if size > MAX_CONFIG_VALUES or depth > MAX_CONFIG_DEPTH:
            limit = f"{MAX_CONFIG_DEPTH} levels and {MAX_CONFIG_VALUES:,} values"
            problem = f"brackets or aliases nest beyond the limit of {limit}"
            raise yaml.MarkedYAMLError(None, None, problem, mark)
        return node

    def construct_mapping(self, node: Any, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        None, None, f"{key.value!r} is given twice", key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_as_typed(self, node: Any) -> Any:
        try:
            parsed = yaml.SafeLoader.yaml_constructors[node.tag](self, node)
        except (ValueError, KeyError, AttributeError):
            kind = "date" if node.tag.endswith("timestamp") else "value of its type"
            problem = f"{node.value[:40]!r} is no possible {kind}; if it is text, put it in quotes"
            raise yaml.MarkedYAMLError(None, None, problem, node.start_mark) from None
        faithful = str(parsed).lower() == node.value.lower() and isinstance(parsed, int | float)
        return parsed if faithful else Unquoted.of(node.value, parsed)


for _kind in ("bool", "int", "float", "timestamp"):
    Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", Loader.construct_as_typed)


def _parsed(value: Any) -> Any:
    if isinstance(value, dict):
        return {_parsed(key): _parsed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_parsed(item) for item in value]
    return value.parsed if isinstance(value, Unquoted) else value


def respell(config: Any, sources: list[Any]) -> Any:
    """Snakemake's merge of some files, with the spellings of `sources`, of which the last wins."""
    if not isinstance(config, dict):
        return next((typed for typed in reversed(sources) if _parsed(typed) == config), config)
    restored: dict = {}
    for key, value in config.items():
        entries = [
            (typed, source[typed])
            for source in sources
            if isinstance(source, dict)
            for typed in source
            if _parsed(typed) == key
        ]
        if len({typed for typed, _ in entries}) > 1:  # such as 1.1 and 1.10, which YAML merged
            restored |= dict(entries)
        else:
            restored[entries[0][0] if entries else key] = respell(value, [v for _, v in entries])
    return restored


def as_parameter(value: Any) -> Any:
    """A learner's parameter. YAML leaves 1e-3 and None as text, and --config leaves all so."""
    if isinstance(value, dict):
        return {as_parameter(key): as_parameter(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_parameter(item) for item in value]
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    if isinstance(value, Unquoted):
        return value.parsed if isinstance(value.parsed, int | float) else str(value)
    words = {"None": None, "null": None, "true": True, "True": True, "false": False, "False": False}
    return words.get(value, value)
