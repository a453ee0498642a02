"""The report of `plan`: how much test data is needed, or how small a gain it can detect."""

from realgain import phrases
from realgain.records import Plan
from realgain.report import wording
from realgain.report.view import ReportTable, TableColumn, View

NOUNS = {"rows": "row", "groups": "group", "runs": "run", "datasets": "data set"}


def view(result: Plan) -> View:
    unreachable = result.difference is not None and needed(result) is None
    return View(
        headline=headline(result),
        tone="caution" if unreachable else "neutral",
        evidence=_evidence(result),
        tables=[_ladder(result)] if result.ladder else [],
        notes=_at_given_size(result) + result.notes,
        signature=result.signature,
    )


def needed(result: Plan) -> int | None:
    """Return how many rows, groups, runs or data sets it takes to detect the hoped-for gain.

    None if no number will do.
    """
    by_unit = {
        "groups": result.groups_needed,
        "runs": result.runs_needed,
        "datasets": result.datasets_needed,
    }
    return by_unit.get(result.unit, result.rows_needed)


def headline(result: Plan, opening: str = "You need") -> str:
    noun = NOUNS[result.unit]
    if result.difference is not None:
        goal = f"detect a difference of {wording.size(result.difference, result.metric)}"
        if result.requirement is not None:
            claim = (
                "any loss is within" if result.requirement == "not-worse" else "the gain is over"
            )
            goal = f"show that {claim} {wording.size(result.margin or 0, result.metric)}"
        if (size := needed(result)) is None:
            return f"No number of {noun}s is enough to {goal}"
        amount = phrases.count(size, noun)
        if result.unit == "groups" and result.rows_needed is not None:
            amount += f" (about {phrases.count(result.rows_needed, 'row')})"
        elif result.unit == "runs":
            amount += " of each model"
        return f"{opening} {amount} to {goal}"
    if result.detectable_difference is None:
        return f"{_given(result)} cannot reliably detect a difference of any size"
    detectable = wording.size(result.detectable_difference, result.metric)
    return f"{_given(result)} can detect a difference of {detectable} or more"


def _given(result: Plan) -> str:
    if result.rows is None:
        return "This test set"
    return phrases.count(result.rows, "row" if result.unit == "groups" else NOUNS[result.unit])


def _evidence(result: Plan) -> str:
    subject = f"in {result.metric.name}, " if result.metric else ""
    text = (
        f"{subject}{wording.stated(result.target_power)} of the time (power), "
        f"with {result.test} at alpha {result.alpha:.3g}"
    )
    if result.family_size > 1:
        text += f" for each of {phrases.count(result.family_size, 'comparison')}"
    if result.requirement is not None and result.difference:
        size = wording.size(abs(result.difference), result.metric)
        text += f", if the true difference is {'+' if result.difference > 0 else '-'}{size}"
    elif result.requirement is not None:
        text += ", if the models are in truth equal"
    return text


def _at_given_size(result: Plan) -> list[str]:
    if result.difference is None or result.rows in (None, result.rows_needed):
        return []
    notes = []
    if result.detectable_difference is not None:
        detectable = wording.size(result.detectable_difference, result.metric)
        notes.append(f"{_given(result)} can detect a difference of {detectable} or more.")
    # Unless a size was asked for, `power` only repeats the target.
    if result.power != result.target_power:
        chance = wording.share(result.power)
        notes.append(f"With {_given(result)}, the chance of {_succeeding(result)} is {chance}.")
    return notes


def _succeeding(result: Plan) -> str:
    if result.requirement is not None:
        return "passing"
    return f"detecting {wording.size(result.difference or 0, result.metric)}"


def _ladder(result: Plan) -> ReportTable:
    columns = [
        TableColumn(f"{NOUNS[result.unit].capitalize()}s"),
        TableColumn("Can detect"),
        TableColumn(f"Chance of {_succeeding(result)}"),
    ]
    rows = [
        [
            f"{step.size:,}",
            wording.ABSENT
            if step.detectable_difference is None
            else wording.size(step.detectable_difference, result.metric),
            "" if step.power is None else wording.share(step.power),
        ]
        for step in result.ladder
    ]
    return ReportTable(columns, rows).without_empty_columns()
