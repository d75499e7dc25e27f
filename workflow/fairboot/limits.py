"""Sizes beyond which input is refused, because it is more likely a mistake than a study."""

from fairboot.errors import InputError

MAX_FILE_BYTES = 20 * 2**30
MAX_GROUPS = 1_000
MAX_RESAMPLES = 1_000_000
MAX_SPLITS = 1_000
MAX_SHARDS = 2_500  # for one model
MAX_RESAMPLED_GROUPS = 10_000_000  # groups × resamples, which one job holds in memory


def check_resampling(groups: int, resamples: int) -> None:
    if groups * resamples > MAX_RESAMPLED_GROUPS:
        raise InputError(
            f"{groups:,} groups × {resamples:,} resamples is above the limit of "
            f"{MAX_RESAMPLED_GROUPS:,}. Lower `resamples` to {MAX_RESAMPLED_GROUPS // groups:,}."
        )
