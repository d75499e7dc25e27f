"""The terms that a page uses, each explained below the first passage or table that has it."""

import re
from html import unescape

from fairboot.report.report import Report


def _verdicts(report: Report) -> dict[str, str]:
    risk = f"{100 * report.alpha:g}%"
    scope = (
        "all that is judged" if report.config["joint"] else "one metric and attribute of one model"
    )
    real = f"The interval rules out equality. The {risk} risk of a false finding is for {scope}."
    if report.tables["reach"] and not report.tables["people"]:
        real = (
            f"The interval excludes 0. The {risk} risk of a false finding is for the whole search."
        )
    return {
        "interval": (
            f"The range that holds the true value with {report.level} confidence, given that"
            " these data are a sample. Tables put it in square brackets."
        ),
        "points": "Percentage points: 30% and 40% are 10 points apart.",
        "real": real,
        "tolerance": "The largest gap that was set as acceptable.",
        "limit": (
            "A gap is held to the tolerance and, where a ratio means something, to a limit on that."
        ),
        "floor": (
            "The smallest ratio of two groups' rates that was set as acceptable. The four-fifths"
            " rule of thumb puts it at 0.8."
        ),
        "verdict": (
            "Exceeds, if an interval lies wholly beyond its limit; within, if each lies wholly"
            " inside; and otherwise inconclusive."
        ),
        "alarm": (
            "It rings when the gap is shown to have been beyond a limit since some period."
            f" The chance of ever having a false one is at most {risk}, for {scope}."
        ),
    }


_PLAIN = {
    "selection rate": "The share of a group that gets the positive decision.",
    "denial rate": "The share of a group that does not get the favorable decision.",
    "rate of adverse decisions": "The share of a group that is denied, flagged or the like.",
    "base rate": "The share of a group whose outcome was positive.",
    "observed ÷ expected": "The positive outcomes, divided by as many as the scores foretold.",
    "scoring rate": "The share of a group that scores above the median of everyone.",
    "true positive rate": (
        "Of those whose outcome was positive, the share that got the positive decision."
    ),
    "false positive rate": (
        "Of those whose outcome was negative, the share that got the positive decision."
    ),
    "false negative rate": (
        "Of those whose outcome was positive, the share that got the negative decision."
    ),
    "true negative rate": (
        "Of those whose outcome was negative, the share that got the negative decision."
    ),
    "accuracy": "The share of decisions that match the outcome.",
    "balanced accuracy": "The mean of the accuracies on positive and on negative outcomes.",
    "precision": "Of those who got the positive decision, the share whose outcome was positive.",
    "negative predictive value": (
        "Of those who got the negative decision, the share whose outcome was negative."
    ),
    "F1 score": "The harmonic mean of precision and the true positive rate.",
    "ROC AUC": "The chance that someone with a positive outcome outscores someone without.",
    "Brier score": "The mean squared difference of score and outcome. Lower is better.",
    "calibration bias": "The mean score less the share of positive outcomes. It should be 0.",
    "calibration slope": "How steeply outcomes follow the scores, in log odds. It should be 1.",
    "need at equal score": "A group's mean label, if it had the same scores as everyone.",
    "net benefit": "True positives, less false positives counted at the threshold's odds.",
    "geometric mean": "A typical value, from the mean of logarithms. Its gaps are in percent.",
    "logit": "The log odds of a share p, ln(p ÷ (1 − p)); or a regression of those of a decision.",
    "odds ratio": "The factor on the odds of a positive decision, for a category or a unit more.",
    "mean error": "The mean of the value less the true one.",
    "mean absolute error": "The mean distance of the value from the true one.",
    "root mean squared error": "A typical size of error, in which the large ones count for more.",
    "impact ratio": "How often a group gets the favorable decision ÷ how often the highest does.",
    "shortfall": "How many more would have got the favorable decision at the other group's rate.",
    "gap": (
        "A sentence gives its size. A table gives the group's figure less the other's, so a minus"
        " there means that the group's is the lower."
    ),
    "p-value": "How often chance alone would give a difference this large.",
    "reference": "The group that the others are compared with.",
    "like with like": "Among people who are alike in every control.",
    "controls": "Factors that were named as legitimate reasons for a difference.",
    "stratum": "Those who are alike in every control. Several are strata.",
    "cut-off": "The score at or above which the decision is positive.",
    "mitigation": "A change to a model that is meant to narrow its gaps.",
    "post-processing": "Changing some of a trained model's decisions, by group.",
    "baseline": "The model that another is compared with.",
    "sensitive columns": "Those that say which group a person is in.",
    "EqOpp": "Post-processed for equal opportunity. EqOdds is for equalized odds.",
    "LogReg": "Logistic regression. L2 is a penalty on large coefficients.",
    "degree of fairness": "1 less the widest gap in true positive rate. It is 100% at best.",
    "equal opportunity difference": "The widest gap in true positive rate.",
    "demographic parity difference": "The widest gap in selection rate.",
    "equalized odds difference": "The widest gap in true or false positive rate.",
    "predictive parity difference": "The widest gap in precision.",
    "disparate impact": "The lowest selection rate ÷ the highest.",
    "consistency": "How often people who are most alike get the same decision.",
    "flip rate": "The share of decisions that change if only the person's group does.",
    "generalized entropy index": "How unevenly the errors fall on individuals. It is 0 at best.",
    "resample": "A table of the same size, drawn at random from the tested rows with repeats.",
    "standard deviation": "How far values typically lie from their mean. Variance is its square.",
    "F-test": "The paper's test of whether one variance is larger than another.",
}


class Terms:
    """Call it with each part's HTML in turn, for the terms that are new in it."""

    def __init__(self, report: Report) -> None:
        self._left = _PLAIN | _verdicts(report)
        if not report.table("periods"):  # so it is a false alarm, in the everyday sense
            del self._left["alarm"]

    def __call__(self, html: str, is_seen: bool) -> list[tuple[str, str]]:
        """A part that is folded away may never be seen, so its terms stay new."""
        text = unescape(re.sub(r"<[^>]*>", " ", html)).lower()
        # A plain search is many times quicker than a pattern's, and rules out most terms.
        present = [term for term in self._left if term.lower() in text]
        found = {
            term: match.start()
            for term in present
            if (match := re.search(rf"\b{term.lower()}(s|d)?\b", text))
        }
        meaning = self._left.pop if is_seen else self._left.__getitem__
        return [(term, meaning(term)) for term in sorted(found, key=found.__getitem__)]
