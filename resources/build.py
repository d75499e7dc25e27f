"""Rebuild the two bundled tables from their sources, which README.md here describes.

python resources/build.py compas-scores-two-years.csv german_credit.rds
"""

import argparse
import hashlib
from pathlib import Path

import pandas as pd
import rdata

HERE = Path(__file__).parent
COMPAS_SHA256 = "c451db85908b2f7fef1d83203bedf6b71ecda0d5af468d82ae62178f91d0cc7d"
# The source names real people: only these columns may leave it.
COMPAS_COLUMNS = [
    "age",
    "sex",
    "race",
    "priors_count",
    "juv_fel_count",
    "juv_misd_count",
    "juv_other_count",
    "c_charge_degree",
    "decile_score",
    "two_year_recid",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compas", type=Path)
    parser.add_argument("credit", type=Path)
    sources = parser.parse_args()
    if hashlib.sha256(sources.compas.read_bytes()).hexdigest() != COMPAS_SHA256:
        parser.error(f"{sources.compas} is not ProPublica's file (SHA-256 {COMPAS_SHA256})")
    tables = {
        "compas.csv": pd.read_csv(sources.compas)[COMPAS_COLUMNS],
        "south_german_credit.csv": rdata.read_rds(sources.credit),
    }
    for name, table in tables.items():
        table.to_csv(HERE / name, index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
