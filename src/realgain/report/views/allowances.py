"""Writes the report's notes on what else shaped the verdict, such as reusing the test set."""

from realgain import phrases
from realgain.options.demands import Demand
from realgain.records import HistoryUse, Verdicts
from realgain.report import wording


def notes(result: Verdicts) -> list[str]:
    """Return sentences that tell the report's reader what else shaped the verdict.

    They say, where it applies, that the candidate was picked as the best of many, that earlier
    comparisons on the test set were allowed for, and that options came from a settings file.
    """
    found = _choice(result) + (_history(result, result.history) if result.history else [])
    if (gate := result.settings.gate) is not None:
        found.append(
            f"Options from the gate {phrases.quoted([gate])} in {result.settings.gate_file}."
        )
    return found


def _choice(result: Verdicts) -> list[str]:
    first = result.comparisons[0]
    known, metric = first.particulars, wording.metric_named(result, first.metric)
    if (known.chosen_from or 1) == 1:
        return []
    value = next(each.value for each in result.models if each.name == first.candidate)
    text = f"Best of {known.chosen_from:,}: {first.candidate} scored {wording.score(value, metric)}"
    if known.expected_value is None:
        return [f"{text}, in part by luck. How much cannot be estimated here: go by its interval."]
    return [
        f"{text}; expect about {wording.score(known.expected_value, metric)} on new data "
        f"({wording.gap(known.expected_difference, metric)})."
    ]


def _history(result: Verdicts, use: HistoryUse) -> list[str]:
    if use.new_tries > 1:
        text = f"Tries {use.number - use.new_tries + 1:,} to {use.number:,} in {use.file}."
    else:
        again = "" if use.new_tries else ", repeated at no cost"
        text = f"Try {use.number:,} in {use.file}{again}."
    if use.is_other_test_set:
        text += " Its ids or labels make this another test set, which starts its own count."
    found = [f"{text} The verdict allows for every try, and assumes no tuning on these rows."]
    first = result.comparisons[0]
    low, high = first.particulars.plain_low, first.particulars.plain_high
    if any(r.name.endswith("not-worse") for r in result.requirements) and low is not None:
        metric = wording.metric_named(result, first.metric)
        ends = " to ".join(wording.gap(end, metric, unit=False) for end in (low, high))
        found.append(f"A loss is judged on this try alone: {ends}.")
    if any(Demand.of(each.name).is_floor for each in result.requirements):
        found.append(f"A floor allows for every try, unless {first.baseline} meets it already.")
    return found
