"""Which nodes must run, and the removal of results that would mislead."""

from pathlib import Path

from fairboot.pipeline.graph import Graph
from fairboot.pipeline.layout import PUBLISHED, RESULTS, STAMPS
from fairboot.pipeline.stamps import Stamp, read_stamp, stamp_path
from fairboot.storage import PARTIAL


def outdated_nodes(graph: Graph) -> tuple[set[str], list[str]]:
    """The nodes that lack proof of being current, and the files found damaged or missing."""
    current: dict[str, Stamp] = {}
    damaged = []
    for node in graph.nodes.values():
        stamp = read_stamp(node.name)
        if stamp is None or stamp.recipe != node.recipe:
            continue
        if all(
            maker in current and current[maker].outputs[path] == stamp.inputs.get(path)
            for path, maker in node.upstream.items()
        ):
            failing = [path for path in node.outputs.values() if not stamp.vouches_for(path)]
            damaged += failing
            if not failing:
                current[node.name] = stamp
    return graph.nodes.keys() - current.keys(), damaged


def withdraw_stale(graph: Graph, outdated: set[str], configs: list[Path]) -> None:
    """Remove the published results that this config would not give, and killed jobs' scraps."""
    for rule in PUBLISHED:
        stamped = {f"{rule}/{path.stem}" for path in Path(STAMPS, rule).glob("*.json")}
        for name in stamped - graph.nodes.keys():
            stamp = read_stamp(name)
            for path in (
                (
                    each
                    for each in stamp.outputs
                    if each.startswith(f"{RESULTS}/") and stamp.vouches_for(each)
                )
                if stamp
                else ()
            ):
                Path(path).unlink()
            stamp_path(name).unlink()
    for node in (graph.nodes[name] for name in outdated if graph.nodes[name].rule in PUBLISHED):
        for path in (*node.outputs.values(), str(stamp_path(node.name))):
            if Path(path).resolve() not in [each.resolve() for each in configs]:
                Path(path).unlink(missing_ok=True)
    for scrap in Path(RESULTS).rglob(f".*{PARTIAL}"):
        scrap.unlink(missing_ok=True)
