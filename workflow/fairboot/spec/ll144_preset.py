"""What the preset `ll144` adds to a table's spec, for New York City's bias audit."""

from typing import Any

from fairboot.spec.columns import MEDIAN, Decision, by_name, decisions_by_name

MOST_EXCLUDED = 0.02  # of the people, in a category that the rule lets go without a ratio


def for_ll144(table: dict[str, Any]) -> dict[str, Any]:
    """Sex, race and their intersection; selection is favorable; a score is cut at its median."""
    sensitive = dict(by_name(table.get("sensitive")))
    parts = list(dict.fromkeys(part for name in sensitive for part in str(name).split("+")))
    if len(parts) == 3:  # ethnicity and race, which make one attribute
        parts = [name for name in map(str, sensitive) if name.count("+") < 2]
        parts = parts if sum(name.count("+") + 1 for name in parts) == 3 else []
    if len(parts) != 2:
        raise ValueError(
            "the preset ll144 takes two attributes, sex and race or ethnicity. Name both, as in"
            " --group sex --group race, or --group sex --group ethnicity+race."
        )
    joined = {name: how for name, how in sensitive.items() if name not in parts}
    sensitive = {part: sensitive.get(part) for part in parts} | (joined or {"+".join(parts): None})
    decisions = dict(decisions_by_name(table.get("decisions")))
    if not decisions:
        raise ValueError("the preset ll144 audits existing decisions or scores. Name them.")
    for name, model in decisions.items():
        if (parsed := Decision.model_validate(model)).value:
            raise ValueError("the preset ll144 takes decisions or scores, and no `value`.")
        if parsed.column is None and table.get("favorable") is False:
            raise ValueError("the preset ll144 takes a high score to be good. Reverse the scores.")
        if not parsed.decides:
            decisions[name] = parsed.model_dump() | {"threshold": MEDIAN}
    favorable = table.get("favorable") is not False
    return table | {"sensitive": sensitive, "decisions": decisions, "favorable": favorable}
