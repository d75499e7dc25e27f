"""The gaps along a score's cut-offs, at round cut-offs that give away nobody's score.

Two neighbouring cut-offs of the full table differ by one person, whose score and group they show.
"""

import numpy as np

from fairboot.core.metrics import SELECTION
from fairboot.core.records import Record
from fairboot.core.rounding import multiples, round_step
from fairboot.core.sample import Outputs
from fairboot.stats.contrasts.judging import Judging
from fairboot.stats.contrasts.thresholds import Sweep, cut_offs

STEPS_IN_MIDDLE_HALF = 20
ROUNDED_AWAY = 4  # the people that rounded rates may seem to lack between two cut-offs
SLACK = 1e-6  # for sums of fractions, and for single precision


def _round_cut_offs(score: np.ndarray, count: np.ndarray, groups: int) -> np.ndarray:
    """Scores on a round scale, such as deciles, stay as they are."""
    quartiles = np.quantile(score, [0.25, 0.75], method="inverted_cdf", weights=count)
    width = float(np.ptp(quartiles) or np.ptp(score) or 1)
    step = round_step(width / STEPS_IN_MIDDLE_HALF)
    exact = cut_offs(score, count, groups).astype(str).astype(float)
    rounded = multiples(np.floor(exact / step + SLACK), step).astype(score.dtype)
    rounded[0] = min(rounded[0], score.min())
    return np.unique(rounded)


def _people(outputs: Outputs, kind: np.ndarray) -> np.ndarray:
    """By row. A cluster's rows of one kind add up to 1, so no sum overstates the people."""
    sample = outputs.sample
    if sample.cluster is None:
        return sample.count
    keys = sample.cluster.astype(np.int64) * (kind.max() + 1) + kind
    piece = np.unique(keys, return_inverse=True)[1]
    return sample.count / np.bincount(piece, sample.count)[piece]


def _is_few(people: np.ndarray, min_cell: int) -> bool:
    return bool(((people > SLACK) & (people < min_cell - SLACK)).any())


def _spaced(
    above: np.ndarray, selected: np.ndarray, candidates: list[int], min_cell: int
) -> list[int]:
    """Those candidates that have enough of one group between them, and beyond the outermost.

    `above` is cut-offs × labels. `selected` is what the audit's own decisions already show.
    """
    kept = []
    previous = above[0]
    for at in candidates:
        between = previous - above[at]
        if between.sum() < SLACK or above[at].sum() < SLACK:
            continue
        neighbours = np.array([between, above[at], np.abs(above[at] - selected)])
        if not _is_few(neighbours, min_cell):
            kept.append(at)
            previous = above[at]
    return kept


def public_thresholds(outputs: Outputs, judgings: list[Judging], min_cell: int) -> list[Record]:
    """As `Sweep.table`. Each group's cut-offs are among the reference's."""
    sample = outputs.sample
    attribute = sample.attribute
    groups = len(attribute.groups)
    score = outputs.known(outputs.score)
    candidates = _round_cut_offs(score, sample.count, groups)
    is_by_label = any(judging.metric != SELECTION.name for judging in judgings)
    label = outputs.known(outputs.outcomes.label) if is_by_label else 0
    kind = sample.group.astype(np.int64) * 2 + label
    people = _people(outputs, kind)
    band = np.searchsorted(candidates, score, "right") - 1
    in_bands = np.bincount(band * groups * 2 + kind, people, len(candidates) * groups * 2)
    above = in_bands.reshape(-1, groups, 2)[::-1].cumsum(axis=0)[::-1]
    decision = outputs.known(outputs.outcomes.decision)
    selected = np.bincount(kind, people * decision, groups * 2).reshape(groups, 2)

    def spaced(group: int, among: list[int]) -> list[int]:
        return _spaced(above[:, group], selected[group], among, min_cell)

    of_reference = spaced(attribute.reference, list(range(len(candidates))))
    shown = candidates.astype(str).astype(float)
    kept = {
        attribute.groups[group]: set(shown[spaced(group, of_reference)].tolist())
        for group in attribute.compared
    }
    records = Sweep(outputs, candidates[[0, *of_reference]]).table(judgings)
    return [record for record in records if record["threshold"] in kept[record["group"]]]
