"""What a report says on several models, metrics or subsets of rows, against one baseline."""

from collections import Counter
from dataclasses import replace

from realgain import phrases
from realgain.records import Comparison, Verdicts
from realgain.records.featured import by_score
from realgain.report import wording
from realgain.report.view import ReportTable, TableColumn, Tone, View
from realgain.report.views import checklist, common, pair

WHOLE = "overall"
_MARK = "*"
_DIFFERENT = ("better", "worse")
_MOST_SCORES = 3  # Up to this many candidates are each named, and shown with their score.


def view(result: Verdicts) -> View:
    """Build the report's content for several comparisons against one baseline.

    The headline gives the overall result, and any subset of rows with a different verdict.
    """
    overall = [c for c in result.comparisons if c.slice is None] or result.comparisons
    sliced = [c for c in result.comparisons if c.slice is not None]
    leading = [c for c in overall if c.metric == overall[0].metric]
    alone = len(leading) == 1
    headline = _one_candidate(result, overall) if alone else _candidates(result, overall)
    if sliced and len(overall) < len(result.comparisons):
        headline = _with_slices(headline, overall, sliced, alone=alone)
    best = by_score(result.comparisons)[0]
    return View(
        headline=headline + wording.whose_verdict(result),
        tone=_tone(overall, sliced)
        if all(m.direction_known for m in result.metrics)
        else "neutral",
        evidence=pair.evidence(result, best) if alone else _highest(result, best),
        scores=common.score_lines(result, leading if len(leading) <= _MOST_SCORES else [best]),
        score_interval_name=f"{wording.level(result.settings.alpha)} CI",
        tables=[_table(result)],
        further_notes=_further_notes(result),
        signature=result.signature,
    )


def _highest(result: Verdicts, best: Comparison) -> str:
    return f"Best-scoring candidate, {best.candidate}: {pair.evidence(result, best)}"


def _one_candidate(result: Verdicts, overall: list[Comparison]) -> str:
    first = overall[0]
    where = " overall" if len(overall) < len(result.comparisons) else ""
    if len(overall) == 1:
        return pair.headline(result, first, where)
    by_answer: dict[str, list[Comparison]] = {}
    for comparison in overall:
        by_answer.setdefault(_finding(result, comparison), []).append(comparison)
    (_, same), *others = by_answer.items()
    metrics = wording.listed([each.metric for each in same])
    # One size does not hold for several metrics. The table gives each.
    if wording.answer(first) == "equivalent":
        text = f"{first.candidate} is equivalent to {first.baseline} on {metrics}{where}"
    else:
        sized = first if first.practical == "negligible" else replace(first, practical=None)
        text = pair.headline(result, sized, f" on {metrics}{where}").split(" (under ")[0]
    for finding, comparisons in others:
        text += f"; {finding} on {wording.listed([each.metric for each in comparisons])}"
    return text


def _finding(result: Verdicts, comparison: Comparison) -> str:
    slight = wording.differs(comparison) and comparison.practical == "negligible"
    answer = wording.directed(wording.answer(comparison), result, comparison.metric)
    return f"{'negligibly ' if slight else ''}{answer}"


def _candidates(result: Verdicts, overall: list[Comparison]) -> str:
    first, *others = dict.fromkeys(c.metric for c in overall)
    where = f" on {first}" if others else ""
    where += " overall" if len(overall) < len(result.comparisons) else ""
    text = _tally(result, [c for c in overall if c.metric == first], where)
    for metric in others:
        answers = Counter[str](wording.answer(c) for c in overall if c.metric == metric)
        found = [
            f"{answers[a]:,} {_be(answers[a])} {wording.directed(a, result, metric)}"
            for a in _DIFFERENT
            if answers[a]
        ]
        text += f"; on {metric}, {wording.listed(found) or 'none is shown to differ'}"
    return text


def _tally(result: Verdicts, comparisons: list[Comparison], where: str) -> str:
    """Return a headline that counts the candidates that are better and worse."""
    baseline, total = comparisons[0].baseline + where, len(comparisons)
    answers = Counter[str](wording.answer(comparison) for comparison in comparisons)
    if answers["no verdict"] == total:
        return f"No verdict on any of the {total:,} candidates against {baseline}"
    if held := [each.candidate for each in comparisons if each.is_withheld]:
        others = [each for each in comparisons if not each.is_withheld]
        rest = (
            _tally(result, others, where) if others[1:] else pair.headline(result, others[0], where)
        )
        names = wording.listed(held) if len(held) <= _MOST_SCORES else f"{len(held):,} candidates"
        why = f": {doubt}" if (doubt := checklist.first_doubt(result.checks)) else ""
        return f"Hold {names}{why}. {'Of the others: ' if others[1:] else ''}{rest}"
    if answers["equivalent"] == total:
        return f"Every candidate is equivalent to {baseline}, to within the minimum effect"
    found = [answer for answer in _DIFFERENT if answers[answer]]
    if not found and answers["keep going"]:
        return f"Keep going: no candidate differs yet from {baseline}{pair.more(comparisons)}"
    if not found:
        none = "Neither of the" if total == 2 else "None of the"
        return f"{none} {total:,} candidates is shown to differ from {baseline}"
    first, count = found[0], answers[found[0]]
    portion = (
        f"{count:,} of {total:,}" if count < total else "Both" if total == 2 else f"All {total:,}"
    )
    word, worse = (wording.directed(w, result, comparisons[0].metric) for w in (first, "worse"))
    text = f"{portion} candidates {_be(count)} {word} than {baseline}"
    if len(found) == 2:
        text += f", and {answers['worse']:,} {_be(answers['worse'])} {worse}"
    if all(c.practical == "negligible" for c in comparisons if wording.differs(c)):
        text += ", but by too little to matter"
    return text


def _with_slices(
    headline: str, overall: list[Comparison], sliced: list[Comparison], *, alone: bool
) -> str:
    """Return the headline, adding any subsets of rows whose verdict is not the overall one."""
    verdicts = {(c.candidate, c.metric): c.verdict for c in overall}
    unlike = [
        c
        for c in sliced
        if wording.differs(c) and c.verdict != verdicts.get((c.candidate, c.metric))
    ]
    total, found = len({c.slice for c in sliced}), []
    for answer in reversed(_DIFFERENT):
        if names := list(dict.fromkeys(c.slice for c in unlike if c.verdict == answer)):
            one = f"the slice {phrases.quoted(names)}"
            found.append(
                f"{answer} in {f'{len(names):,} of {total:,} slices' if names[1:] else one}"
            )
    if not found:
        return headline
    return wording.but(headline, f"{'it' if alone else 'a candidate'} is {wording.listed(found)}")


def _be(count: int) -> str:
    return "is" if count == 1 else "are"


def _tone(overall: list[Comparison], sliced: list[Comparison]) -> Tone:
    whole, parts = (
        {c.verdict for c in comparisons if c.practical != "negligible"}
        for comparisons in (overall, sliced)
    )
    if "worse" in whole:
        return "caution" if "better" in whole else "bad"
    if "worse" in parts:
        return "caution"
    return "good" if "better" in whole else "neutral"


def in_order(comparisons: list[Comparison]) -> list[Comparison]:
    """Return the comparisons sorted by candidate, and then by metric."""
    candidates = list(dict.fromkeys(c.candidate for c in comparisons))
    metrics = list(dict.fromkeys(c.metric for c in comparisons))
    return sorted(
        comparisons, key=lambda c: (candidates.index(c.candidate), metrics.index(c.metric))
    )


def labels(comparisons: list[Comparison]) -> dict[str, list[str]]:
    """Return the columns that label each comparison's row in a table, as {title: cells}.

    Of Model, Metric and Slice, only those that vary are kept, or Model if none does.
    """
    columns = {
        "Model": [c.candidate for c in comparisons],
        "Metric": [c.metric for c in comparisons],
        "Slice": [WHOLE if c.slice is None else c.slice for c in comparisons],
    }
    varying = {title: cells for title, cells in columns.items() if len(set(cells)) > 1}
    return varying or {"Model": columns["Model"]}


def _table(result: Verdicts) -> ReportTable:
    settings, comparisons = result.settings, in_order(result.comparisons)
    names = labels(comparisons)
    if "Metric" in names:
        names["Metric"] = [
            wording.measure(wording.metric_named(result, m)) for m in names["Metric"]
        ]
    values = {(m.name, m.metric, m.slice): m.value for m in result.models}
    all_percent = all(metric.percent for metric in result.metrics)
    columns = [
        *(TableColumn(title, "name") for title in names),
        TableColumn("Rows"),
        TableColumn("Baseline"),
        TableColumn("Candidate"),
        TableColumn("Points" if all_percent else "Difference"),
        TableColumn(f"{wording.level(settings.alpha)} CI"),
        TableColumn("Adj. p" if pair.is_adjusted(result) else "p", optional=True),
        TableColumn("Verdict", "words"),
    ]
    rows = []
    for index, c in enumerate(comparisons):
        metric = wording.metric_named(result, c.metric)
        rows.append(
            [
                *(cells[index] for cells in names.values()),
                f"{c.particulars.rows:,}" if "Slice" in names and c.particulars.rows else "",
                wording.score(values.get((c.baseline, c.metric, c.slice)), metric),
                wording.score(values.get((c.candidate, c.metric, c.slice)), metric),
                wording.gap(c.difference, metric, unit=not all_percent),
                wording.interval(c, metric),
                wording.p_cell(c.p_adjusted, settings.alpha),
                _verdict(result, c),
            ]
        )
    return ReportTable(columns, rows, notes=_notes(result)).without_empty_columns()


def _verdict(result: Verdicts, comparison: Comparison) -> str:
    text = wording.directed(wording.answer(comparison), result, comparison.metric)
    alpha = result.settings.alpha
    if wording.differs(comparison) and comparison.practical:
        size = {"matters": "matters", "negligible": "negligible", "unclear": "may matter"}
        text += f", {size[comparison.practical]}"
    return f"{text} {_MARK}" if wording.lost_to_correction(comparison, alpha) else text


def _notes(result: Verdicts) -> list[str]:
    settings, comparisons = result.settings, result.comparisons
    notes = []
    if any(wording.lost_to_correction(c, settings.alpha) for c in comparisons):
        notes.append(f"{_MARK} Significant only before correction.")
    if settings.family_size > 1 and not wording.is_simultaneous(settings):
        notes.append(common.correction_note(settings))
    notes += common.interval_notes(comparisons)
    if any(wording.answer(c) == "cannot tell" for c in comparisons):
        notes.append('"Cannot tell" does not mean equally good.')
    return notes + common.reasons_for_no_verdict(comparisons)


def _further_notes(result: Verdicts) -> list[str]:
    settings = result.settings
    notes = [common.correction_note(settings)] if wording.is_simultaneous(settings) else []
    if margins := common.min_effects(result):
        notes.append(f"The smallest difference that matters is {margins}.")
    return notes
