"""Writes the report's text on how one candidate compares with the baseline on one metric."""

from dataclasses import replace

from realgain import phrases
from realgain.records import Comparison, MetricInfo, Verdicts
from realgain.report import wording
from realgain.report.text import sentence
from realgain.report.view import Interval, Tone, View
from realgain.report.views import common


def view(result: Verdicts) -> View:
    (comparison,) = result.comparisons
    metric = wording.metric_named(result, comparison.metric)
    return View(
        headline=headline(result, comparison) + wording.whose_verdict(result),
        tone=tone(comparison) if metric.direction_known else "neutral",
        evidence=evidence(result, comparison),
        interval=_interval(comparison) if metric.direction_known else None,
        scores=common.score_lines(result, [comparison]),
        score_interval_name=f"{wording.level(result.settings.alpha)} CI",
        notes=_meaning(result, comparison),
        further_notes=_further_notes(result, comparison, metric),
        signature=result.signature,
    )


def headline(result: Verdicts, comparison: Comparison, where: str = "") -> str:
    """Return the verdict as a sentence. `where`, such as ` overall`, follows the models' names."""
    candidate, baseline = comparison.candidate, comparison.baseline + where
    answer, margin = wording.answer(comparison), wording.margin(result, comparison.metric)
    if answer == "no verdict":
        return f"No verdict on {candidate} against {baseline}"
    if answer == "keep going":
        return f"Keep going: no verdict yet on {candidate} against {baseline}{more([comparison])}"
    if comparison.particulars.claim == "needs-rows":
        return f"These two scores alone do not show that {candidate} differs from {baseline}"
    better, worse = (wording.directed(w, result, comparison.metric) for w in ("better", "worse"))
    if answer == "cannot tell":
        text = f"Cannot tell whether {candidate} is {better} or {worse} than {baseline}"
        if not (beyond := result.design.may_not_carry_over):
            return text
        if _is_held(result, comparison):
            return f"Hold: the gain of {candidate} over {baseline} may not carry over to {beyond}"
        return f"{text}: the loss may not carry over to {beyond}"
    if answer == "equivalent":
        return f"{candidate} is equivalent to {baseline}, to within {margin}"
    ending = {
        None: "",
        "matters": ", by enough to matter",
        "negligible": f", but by too little to matter (under {margin})",
        "unclear": ", though perhaps by too little to matter",
    }[comparison.practical]
    return f"{candidate} is {better if answer == 'better' else worse} than {baseline}{ending}"


def _is_held(result: Verdicts, comparison: Comparison) -> bool:
    """Whether an undecided comparison should be headlined "Hold" instead of "Cannot tell".

    True if the candidate is ahead on this data, but its lead may not carry over to other data.
    """
    return bool(result.design.may_not_carry_over) and is_ahead(comparison)


def is_ahead(comparison: Comparison) -> bool:
    return (comparison.difference or 0) * (1 if comparison.higher_is_better else -1) > 0


def is_adjusted(result: Verdicts) -> bool:
    """Whether the p-values allow for there being many comparisons, and so more chances of a fluke.

    Comparisons recorded earlier on the same test set count too.
    """
    return wording.is_corrected(result.settings) or result.history is not None


def more(comparisons: list[Comparison]) -> str:
    """Return text such as "; it may take about 200 more examples", for an unfinished evaluation.

    Returns "" if there is no such estimate.
    """
    guesses = [each.particulars.keep_going for each in comparisons]
    counts = [guess for guess in guesses if guess and guess is not True]
    if not counts:
        return ""
    if all(each.particulars.likely_to_end_undecided for each in comparisons):
        # The count is then only what is left of the plan.
        return f"; the plan has {phrases.count(max(counts), 'more example')}"
    return f"; it may take about {phrases.count(max(counts), 'more example')}"


def tone(comparison: Comparison) -> Tone:
    if comparison.verdict is None:
        return "caution"
    if not wording.differs(comparison) or comparison.practical == "negligible":
        return "neutral"
    return "good" if comparison.verdict == "better" else "bad"


def evidence(result: Verdicts, comparison: Comparison) -> str:
    """Return the line of numbers under the headline: the difference, its interval and p-value."""
    if comparison.slice is None and (size := result.settings.overall_family_size):
        result = replace(result, settings=replace(result.settings, family_size=size))
    settings, metric = result.settings, wording.metric_named(result, comparison.metric)
    text = wording.metric_label(metric)
    known = comparison.particulars
    if comparison.difference is None:
        text += ": the difference is undefined"
    elif known.mean_difference is not None:
        # The test estimates something else, which need not match the two scores shown.
        text += f" {wording.gap(known.mean_difference, metric)} on average; "
        text += f"{known.interval_of} is {wording.gap(comparison.difference, metric)}"
    else:
        text += f" {wording.gap(comparison.difference, metric)}"
    if wording.interval(comparison, metric) != wording.ABSENT:
        name = "adjusted " if result.history and settings.family_size == 1 else ""
        text += f" ({name}{wording.interval_name(settings)} {wording.interval(comparison, metric)})"
    if comparison.p_adjusted is not None:
        adjusted = "adjusted " if is_adjusted(result) else ""
        text += f", {adjusted}{phrases.p_value(comparison.p_adjusted, settings.alpha)}"
    if known.p_best not in (None, comparison.p_value):
        text += " at most"
    return text + common.over_units(result)


def _interval(comparison: Comparison) -> Interval | None:
    low, estimate, high = comparison.ci_low, comparison.difference, comparison.ci_high
    if low is None or estimate is None or high is None or comparison.verdict is None:
        return None
    return Interval(low, estimate, high, comparison.higher_is_better)


def _meaning(result: Verdicts, comparison: Comparison) -> list[str]:
    """Return the sentences that explain the headline, to be shown under it.

    They say, for example, why there is no verdict, or that "cannot tell" does not mean equal.
    """
    settings, known, notes = result.settings, comparison.particulars, []
    if not comparison.is_withheld and (reason := known.no_verdict):
        notes.append(sentence(f"Why there is no verdict: {reason}"))
    if message := known.claim_message:
        notes.append(message)
    elif wording.answer(comparison) == "cannot tell" and not _is_held(result, comparison):
        notes.append('"Cannot tell" does not mean that the models are equally good.')
    if comparison.p_value is not None and wording.lost_to_correction(comparison, settings.alpha):
        raw = phrases.p_value(comparison.p_value, settings.alpha)
        notes.append(f"It is significant only before correction ({raw}).")
    if settings.family_size > 1 and not wording.is_simultaneous(settings):
        notes.append(common.correction_note(settings))
    if known.interval_of and known.mean_difference is None and _interval(comparison):
        notes.append(f"The interval is of {known.interval_of}.")
    if wording.is_preference(result) and known.both_wrong is not None:
        notes.append(
            _record(comparison, known.only_candidate, known.both_wrong, known.only_baseline)
        )
    return notes


def _record(comparison: Comparison, *counts: float | None) -> str:
    wins, ties, losses = (each or 0 for each in counts)
    return f"{comparison.candidate} wins {wins:,.0f}, ties {ties:,.0f} and loses {losses:,.0f}."


def _further_notes(result: Verdicts, comparison: Comparison, metric: MetricInfo) -> list[str]:
    """Return the notes for a full report, such as the counts of wins and losses."""
    known, candidate, notes = comparison.particulars, comparison.candidate, []
    if wording.is_simultaneous(result.settings):
        notes.append(common.correction_note(result.settings))
    if known.wins is not None:
        notes.append(_record(comparison, known.wins, known.ties, known.losses))
    elif known.only_candidate is not None and not wording.is_preference(result):
        examples = phrases.count(round(known.only_candidate), "example")
        notes.append(
            f"Only {candidate} is right on {examples}, "
            f"and only {comparison.baseline} on {known.only_baseline:,.0f}."
        )
    if known.win_share is not None:
        notes.append(
            f"{candidate} wins {wording.share(known.win_share)} of the resamples. "
            "That is not the chance that it is better: go by the interval."
        )
    return notes + _bayesian(result, comparison, metric)


def _bayesian(result: Verdicts, comparison: Comparison, metric: MetricInfo) -> list[str]:
    known = comparison.particulars
    worse, better = known.probability_worse, known.probability_better
    within = known.probability_equivalent
    if worse is None or better is None:
        return []
    chance, candidate = wording.share(better), comparison.candidate
    text = f"A rough Bayesian reading gives a chance of {chance} that {candidate} is better"
    if within is None or not result.settings.min_effect_for(metric.name):
        return [f"{text} and {wording.share(worse)} that it is worse."]
    return [
        f"{text} by over {wording.margin(result, metric.name)}, {wording.share(worse)} that it is "
        f"worse by as much, and {wording.share(within)} that it is in between."
    ]
