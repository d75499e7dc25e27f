"""Memory and time to ask a scheduler for. Both follow the data's size, and double on a retry."""

from pathlib import Path

from fairboot.pipeline.graph import Graph, Node

_PACKED_RATIO = 8  # how much larger a compressed table is as text
_PACKED_MAGIC = (b"PAR1", b"PK\x03\x04", b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
# Megabytes of memory, and seconds a split, for each megabyte of the table as text.
_APPETITE = {
    "prepare_data": (20, 2),
    "train_model": (30, 20),
    "crossfit_model": (30, 100),
    "train_mitigated": (40, 1000),
    "find_neighbours": (30, 200),
    "bootstrap_rows": (10, 30),
}
_USUAL_APPETITE = (10, 2)
_BASE_MEGABYTES, _BASE_MINUTES = 500, 1


def _table_megabytes(graph: Graph, dataset: str | None) -> float:
    if dataset is None:
        return 0
    inputs = graph.nodes[f"prepare_data/{dataset}"].inputs
    file = Path((inputs.get("source") or inputs["download"])[0])
    if not file.exists():  # not downloaded yet; Snakemake asks again once it is
        return 0
    with file.open("rb") as opened:
        packed = opened.read(6).startswith(_PACKED_MAGIC)
    return file.stat().st_size / 2**20 * (_PACKED_RATIO if packed else 1)


class Appetite:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._sizes = graph, dict[str | None, float]()

    def _scale(self, node: Node) -> tuple[float, int, float]:
        """The table's megabytes, the node's splits, and how many thousand resamples or inputs."""
        if not self._sizes.get(node.dataset):
            self._sizes[node.dataset] = _table_megabytes(self._graph, node.dataset)
        splits = len(range(*node.settings.get("splits", (1,))))
        resamples = len(range(*node.settings.get("shard", (0,))))
        return (
            self._sizes[node.dataset],
            splits,
            splits * resamples / 10_000 + len(node.upstream) / 10,
        )

    def megabytes(self, node: Node, attempt: int) -> int:
        table, splits, bulk = self._scale(node)
        held = _APPETITE.get(node.rule, _USUAL_APPETITE)[0] + splits
        return round(_BASE_MEGABYTES + table * held + 20 * bulk) * 2 ** (attempt - 1)

    def minutes(self, node: Node, attempt: int) -> int:
        table, splits, bulk = self._scale(node)
        seconds = splits * (1 + table * _APPETITE.get(node.rule, _USUAL_APPETITE)[1]) + bulk
        return round(_BASE_MINUTES + seconds / 30) * 2 ** (attempt - 1)
