"""Sizes beyond which input is refused, because it is more likely a mistake than a study."""

from fairboot.errors import InputError

MAX_FILE_BYTES = 20 * 2**30
MAX_LAYERS = 3  # of archives and compression around a file
MAX_DISTINCT_ROWS = 5_000_000  # that an engine hands back, without clusters
MAX_CONFIG_DEPTH, MAX_CONFIG_VALUES = 30, 200_000  # with its aliases written out
MAX_GROUPS = 1_000
MAX_CLASSES = 100
MAX_STRATA = 200_000
MAX_MODELLED_LEVELS = 500  # of all the categorical controls; with more, people are matched exactly
MAX_REGRESSION_CELLS = 30_000_000  # rows × terms
MAX_REGRESSION_TERMS = 1_000
MAX_SUBGROUPS, MAX_COLUMN_SETS = 2_000_000, 5_000  # in one scan
MOST_LISTED = 10  # of a scan's findings in one metric
MAX_PERIODS = 2_000
MAX_RESAMPLES = 1_000_000
MAX_SPLITS = 1_000
MAX_SPLIT_RESAMPLES = 50_000_000  # splits × resamples
MAX_FOLDS = 20
MAX_SWEPT_VALUES = 100
MAX_ROWS_RESAMPLED = 10**9  # rows × resamples, for a metric of the user's own
MAX_SHARDS = 2_500  # for one model
MAX_PEOPLE = 10**12  # in a table of counts
MAX_WEIGHT = 1e50  # and its inverse; beyond them, products of sums overflow
MAX_STUDIED_PEOPLE = 50_000_000  # the same in a study, which gives each a row
MAX_RESAMPLED_GROUPS = 10_000_000  # groups × resamples, which one job holds in memory

NO_STORAGE_PROVIDER = (
    "--default-storage-provider is not supported, because results are checked where they lie. Use"
    " a folder that every job can reach, and copy it afterwards."
)


def too_large(source: str) -> InputError:
    return InputError(
        f"{source} holds more than {MAX_FILE_BYTES // 2**30} GiB, which is the limit for one file."
        " Save it as several, or as Parquet, which an audit takes at any size."
    )


def check_resampling(groups: int, resamples: int) -> None:
    if groups * resamples > MAX_RESAMPLED_GROUPS:
        raise InputError(
            f"{groups:,} groups × {resamples:,} resamples is above the limit of "
            f"{MAX_RESAMPLED_GROUPS:,}. Lower `resamples` to {MAX_RESAMPLED_GROUPS // groups:,}."
        )


def check_expansion(people: int) -> None:
    if people > MAX_STUDIED_PEOPLE:
        raise InputError(
            f"the counts add up to {people:,} people, and a study's limit is"
            f" {MAX_STUDIED_PEOPLE:,}. Use `fairboot audit --count`, which takes more."
        )


def check_own_metric(rows: int, resamples: int) -> None:
    if rows * resamples > MAX_ROWS_RESAMPLED:
        raise InputError(
            f"Your own metric is called on every resample, and {rows:,} rows × {resamples:,}"
            f" resamples is above the limit of {MAX_ROWS_RESAMPLED:,}. Use fewer of either."
        )
