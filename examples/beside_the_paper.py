"""Place each of the paper's figures within or outside the range of a finished study's splits.

python examples/beside_the_paper.py [results/tables]

paper_figures.csv holds the paper's Tables 1 to 3, in % and %².
"""

import sys
from pathlib import Path

import pandas as pd
from tabulate import tabulate

MODEL = ["dataset", "learner", "inputs", "mitigation"]


def our_figures(tables: Path) -> pd.DataFrame:
    summary = pd.read_csv(tables / "summary.csv").set_index([*MODEL, "split"])
    tests = pd.read_csv(tables / "ftest.csv").set_index([*MODEL, "split"])
    figures = {}
    for name, metric in (("accuracy", "accuracy"), ("fairness", "degree_of_fairness")):
        own = summary[summary.metric == metric]
        figures |= {name: 100 * own["mean"], f"{name}_variance": 1e4 * own["variance"]}
    return pd.DataFrame(figures | {"f_ratio": tests.ratio[tests.metric == "degree_of_fairness"]})


def main() -> None:
    paper = pd.read_csv(Path(__file__).with_name("paper_figures.csv")).set_index(MODEL)
    ours = our_figures(Path(sys.argv[1] if len(sys.argv) > 1 else "results/tables")).groupby(MODEL)
    low, high = ours.min(), ours.max()
    paper = paper[paper.index.isin(low.index)]
    low, high = low.loc[paper.index], high.loc[paper.index]
    outside = (paper < low) | (paper > high)

    def cell(model: tuple, name: str) -> str:
        value, mark = paper.loc[model, name], "**" * int(outside.loc[model, name])
        reach = f"({low.loc[model, name]:.2f}–{high.loc[model, name]:.2f})"
        return "" if pd.isna(value) else f"{mark}{value:.2f}{mark} {reach}"

    rows = [[" ".join(model), *(cell(model, name) for name in paper)] for model in paper.index]
    print(tabulate(rows, ["model", *(name.replace("_", " ") for name in paper)], "github"))
    print(f"\nOutside our range, in bold: {outside.sum().sum()} of {paper.count().sum()}.")


if __name__ == "__main__":
    main()
