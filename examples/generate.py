"""Write the made-up tables of the example configs: python examples/generate.py"""

from pathlib import Path

import numpy as np
import pandas as pd

RACES = {"White": 0.46, "Black": 0.22, "Hispanic": 0.18, "Asian": 0.13, "Pacific Islander": 0.01}


def applicants(rng, rows=3000):
    """The tool scores Black applicants lower, and some do not give their sex or race."""
    sex = rng.choice(["Female", "Male", ""], rows, p=[0.47, 0.49, 0.04])
    race = rng.choice(list(RACES), rows, p=list(RACES.values()))
    score = rng.normal(60 - 7 * (race == "Black"), 15).clip(0, 100).round().astype(int)
    return pd.DataFrame(
        {"sex": sex, "race": np.where(rng.random(rows) < 0.06, "", race), "score": score}
    )


def visits(rng, patients=1000):
    """The new model halves every woman's risk, and the old one is noisy."""
    patient = np.repeat(np.arange(patients), rng.integers(1, 5, patients))
    sex, frailty = rng.choice(["F", "M"], patients)[patient], rng.normal(size=patients)[patient]
    odds = np.exp(frailty + rng.normal(0, 0.5, len(patient)) - 1.3)
    blurred, risk = odds * rng.lognormal(0, 1, len(patient)), odds / (1 + odds)
    return pd.DataFrame(
        {
            "patient": patient,
            "sex": sex,
            "readmitted": (rng.random(len(patient)) < risk).astype(int),
            "risk": (risk / np.where(sex == "F", 2, 1)).round(3),
            "old_risk": (blurred / (1 + blurred)).round(3),
        }
    )


def approvals(rng, rows=1000):
    """After a quiet year, women are approved 20 points less often."""
    months = pd.period_range("2024-01", periods=18, freq="M").astype(str)
    month, sex = np.repeat(months, rows), rng.choice(["F", "M"], len(months) * rows, p=[0.48, 0.52])
    approved = rng.random(len(sex)) < 0.6 - 0.2 * ((sex == "F") & (month >= "2025-01"))
    table = pd.DataFrame({"month": month, "sex": sex, "approved": approved.astype(int)})
    return table.value_counts(sort=False).sort_index().reset_index(name="people")


def salaries(rng, rows=1200):
    """Women are more often in the lower grades, and are paid 7% less in the same job."""
    sex = rng.choice(["F", "M"], rows, p=[0.45, 0.55])
    grade = rng.binomial(3, np.where(sex == "F", 0.35, 0.45))
    unit = rng.integers(4, size=rows)
    years = rng.gamma(2, 3 + grade).round(1)
    pay = 42_000 * np.exp(0.2 * grade + 0.04 * unit + 0.008 * years + rng.normal(0, 0.08, rows))
    return pd.DataFrame(
        {
            "sex": sex,
            "grade": np.array(["junior", "middle", "senior", "lead"])[grade],
            "unit": np.array(["Support", "Sales", "Finance", "Engineering"])[unit],
            "years": years,
            "pay": (pay * np.where(sex == "F", 0.93, 1)).round(-1).astype(int),
        }
    )


def loans(rng, rows=4000):
    """Black applicants have lower credit scores, and are approved less often at the same score."""
    race = rng.choice(["White", "Black"], rows, p=[0.75, 0.25])
    score = rng.normal(np.where(race == "Black", 680, 710), 50).clip(450, 850).round()
    debt = rng.beta(4, 7, rows).round(2)
    purpose = rng.choice(["purchase", "refinance", "repairs"], rows, p=[0.5, 0.3, 0.2])
    odds = (score - 660) / 35 - 5 * (debt - 0.36) - 0.4 * (purpose == "repairs")
    approved = rng.logistic(size=rows) < odds - 0.7 * (race == "Black")
    columns = {"race": race, "credit_score": score.astype(int), "debt_to_income": debt}
    return pd.DataFrame(columns | {"purpose": purpose, "approved": approved.astype(int)})


def estimated(rng, rows=6000):
    """Race is a probability from area and name. It is known for 600 people, drawn at random."""
    area = rng.dirichlet([0.9, 0.25, 0.25], rows)
    race = (rng.random(rows)[:, None] > area.cumsum(axis=1)[:, :-1]).sum(axis=1)
    name = np.where(rng.random(rows) < 0.5, race, rng.integers(3, size=rows))
    chances = area * (0.5 / 3 + 0.5 * np.eye(3)[name])
    chances = (chances / chances.sum(axis=1, keepdims=True)).round(3)
    approved = rng.random(rows) < np.array([0.72, 0.5, 0.7])[race]
    asked = np.where(
        rng.permutation(rows) < 600, np.array(["White", "Black", "Hispanic"])[race], ""
    )
    table = pd.DataFrame(chances, columns=["white", "black", "hispanic"])
    return table.assign(race=asked, approved=approved.astype(int))


def funnel(rng, rows=6000):
    """Only the interview treats women differently. A stage is blank for those who left before."""
    sex = rng.choice(["F", "M"], rows)
    table = pd.DataFrame({"sex": sex})
    is_there = np.ones(rows, bool)
    for stage, women, men in (
        ("screened", 0.6, 0.6),
        ("interviewed", 0.3, 0.5),
        ("offered", 0.5, 0.5),
    ):
        passed = rng.random(rows) < np.where(sex == "F", women, men)
        table[stage] = np.where(is_there, np.where(passed, "yes", "no"), "")
        is_there &= passed
    return table.value_counts(sort=False).sort_index().reset_index(name="people")


def prompts(rng, cvs=60, names=12):
    """Every CV is tried under every name. Names differ, and those of group B fare worse."""
    cv, group, name = np.indices((cvs, 2, names)).reshape(3, -1)
    merit = rng.normal(size=cvs)[cv] + rng.normal(0, 0.15, (2, names))[group, name]
    invited = merit - 0.55 * group + rng.normal(0, 0.4, len(cv)) > 0
    groups = np.array(["A", "B"])[group]
    columns = {"cv": cv, "group": groups, "name": np.char.add(groups, (name + 1).astype(str))}
    return pd.DataFrame(columns | {"invited": invited.astype(int)})


if __name__ == "__main__":
    for make in (applicants, visits, approvals, salaries, loans, estimated, funnel, prompts):
        table = make(np.random.default_rng(0))
        table.to_csv(Path(__file__).with_name(f"{make.__name__}.csv"), index=False)
