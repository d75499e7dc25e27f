"""Sizes beyond which input is refused, because it is more likely a mistake than a study."""

MAX_FILE_BYTES = 20 * 2**30
MAX_GROUPS = 1_000
MAX_RESAMPLES = 1_000_000
MAX_SPLITS = 1_000
