"""Auditing a large Parquet file, beside reading its columns with pandas.

python -m benchmarks.large_audit
"""

import sys
from functools import partial

import pandas as pd

import fairboot
from benchmarks.timing import decisions, in_turn, process, scratch

COLUMNS = ["label", "decision", "group"]


def main() -> None:
    for rows in (1_000_000, 10_000_000):
        with scratch() as folder:
            decisions(rows, 6).to_parquet(file := folder / "decisions.parquet")
            read = [
                sys.executable,
                "-c",
                f"import pandas; pandas.read_parquet({str(file)!r}, columns={COLUMNS})",
            ]
            audit = [
                sys.executable,
                "-m",
                "fairboot",
                "audit",
                file,
                *(f"--{each}={each}" for each in COLUMNS),
            ]
            reading, auditing = in_turn(9, partial(process, *read), partial(process, *audit))
            megabytes = process(*audit)[1]
            print(
                f"{rows:,} rows, as commands: pandas {reading:.2f} s, audit {auditing:.2f} s"
                f" ({auditing / reading:.2f}×), {megabytes:.0f} MB"
            )
            reading, auditing = in_turn(
                9,
                partial(pd.read_parquet, file, columns=COLUMNS),
                lambda file=file: fairboot.audit(file, *COLUMNS).gaps,
            )
            print(
                f"  once imported: pandas {reading:.2f} s, audit {auditing:.2f} s"
                f" ({auditing / reading:.2f}×)"
            )


if __name__ == "__main__":
    main()
