"""What each rule does, in a user's words."""

import re
from collections.abc import Iterable

# In the order of a study. A module's rules may have been given a prefix.
_STAGES = {
    "Downloading data": "download_data",
    "Reading data": "prepare_data|count_part|join_parts",
    "Splitting data": "split_rows|find_neighbours",
    "Training models": "train_model|crossfit_model|train_mitigated|certify_model",
    "Making decisions": "postprocess_model|adopt_decisions",
    "Resampling": "bootstrap_shard|bootstrap_rows",
    "Measuring gaps": "aggregate_model|examine_numbers|scan_model|monitor_model",
    "Comparing models": "compare_models|ftest_models",
    "Saving models": r"export_\w+|save_model",
    "Drawing figures": "draw_figure",
    "Writing results": r"write_\w+|check_gate|^all",
}
OTHER = "Working"
LONGEST = max(map(len, _STAGES))


def earliest_stage(rules: Iterable[str]) -> str:
    names = "\n".join(set(rules))
    found = (stage for stage, own in _STAGES.items() if re.search(rf"(?:{own})\b", names))
    return next(found, OTHER)
