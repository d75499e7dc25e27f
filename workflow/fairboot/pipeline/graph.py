"""A graph of nodes, each with a recipe that changes exactly when its result could."""

from dataclasses import dataclass
from typing import Any

from fairboot.pipeline.layout import NODE_NAMES, OUTPUTS
from fairboot.pipeline.recipes import code_digest, digest


@dataclass(frozen=True)
class Node:
    name: str
    rule: str
    settings: dict[str, Any]  # its slice of the config
    inputs: dict[str, list[str]]
    outputs: dict[str, str]
    upstream: dict[str, str]  # the node that makes each input
    recipe: str
    dataset: str | None


# One output of a node.
Product = tuple[Node, str]


class Graph:
    """Nodes by name, each after those that it reads."""

    def __init__(self, environment: object) -> None:
        self.nodes: dict[str, Node] = {}
        self._environment = digest(environment)

    def add(
        self,
        rule: str,
        place: dict[str, str],
        settings: dict[str, Any],
        source: str | None = None,
        **inputs: list[Product],
    ) -> Node:
        """Add a node, once. A `source` file counts by its checksum in `settings`, not its path."""
        name = NODE_NAMES[rule].format_map(place)
        if name not in self.nodes:
            paths = {
                key: [node.outputs[output] for node, output in each] for key, each in inputs.items()
            }
            upstream = {
                node.outputs[output]: node for each in inputs.values() for node, output in each
            }
            recipes = [node.recipe for node in upstream.values()]
            self.nodes[name] = Node(
                name,
                rule,
                settings,
                paths | ({"source": [source]} if source else {}),
                {key: pattern.format_map(place) for key, pattern in OUTPUTS[rule].items()},
                {path: node.name for path, node in upstream.items()},
                digest(
                    [code_digest(f"fairboot.steps.{rule}"), self._environment, settings, recipes]
                ),
                place.get("dataset"),
            )
        return self.nodes[name]


def products(nodes: list[Node], output: str) -> list[Product]:
    return [(node, output) for node in nodes]
