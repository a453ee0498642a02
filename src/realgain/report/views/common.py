"""Sentences and score lines that the views of `compare` and `rank` share."""

from contextlib import suppress

from realgain import phrases
from realgain.errors import InputError
from realgain.metrics.names import built_in
from realgain.records import Comparison, DesignInfo, Settings, Verdicts
from realgain.report import wording
from realgain.report.text import sentence
from realgain.report.view import ScoreLine
from realgain.roles import ColumnUse

# How many of each the notes spell out.
_MOST_INTERACTIONS = 4
_MOST_REASONS = 3


def score_lines(result: Verdicts, comparisons: list[Comparison]) -> list[ScoreLine]:
    """Return the report's lines with the baseline's score and each candidate's."""
    # The comparisons must all be on the same metric and slice.
    first = comparisons[0]
    metric = wording.metric_named(result, first.metric)
    models = {
        m.name: m for m in result.models if (m.metric, m.slice) == (first.metric, first.slice)
    }
    names = [first.baseline, *(each.candidate for each in comparisons)]
    if all(models[name].value is None for name in names):
        return []
    return [
        ScoreLine(
            "candidate" if place else "baseline",
            name,
            wording.measure(metric),
            wording.score(models[name].value, metric),
            wording.score_interval(models[name], metric),
        )
        for place, name in enumerate(names)
    ]


def interaction_notes(result: Verdicts) -> list[str]:
    """Return sentences on whether a candidate gains more on some subsets of rows than on others.

    Only the few with the smallest p-values are kept.
    """
    ordered = sorted(
        result.interactions, key=lambda each: 1 if each.p_value is None else each.p_value
    )
    notes = [each.message for each in ordered]
    if len(notes) > _MOST_INTERACTIONS:
        notes[_MOST_INTERACTIONS:] = ["The JSON says the same for every candidate and metric."]
    return notes


def has_examples(design: DesignInfo) -> bool:
    """Whether the rows are examples, and not the scores of whole runs, folds or data sets."""
    return design.rows not in (1, design.runs, design.folds, design.datasets)


def counted(result: Verdicts, otherwise: str) -> str:
    """Return the number of rows with their noun, such as `100 queries`.

    `otherwise` is the noun to use, such as "row", if the result has no more specific one.
    """
    noun = _row_noun(result) or otherwise
    return phrases.count(result.design.rows, noun, plural(noun))


def unit(result: Verdicts) -> str:
    """Return what one row is called: an example, or a query, sentence, image and so on."""
    return _row_noun(result) or "example"


def plural(noun: str) -> str:
    return "queries" if noun == "query" else f"{noun}s"


def _row_noun(result: Verdicts) -> str | None:
    roles = result.settings.roles
    if "battle" in roles:
        return "battle"
    # A graded score may only be named like a metric, and a group may be a sentence of token rows.
    if "score" in roles or "group" in roles:
        return None
    with suppress(InputError):  # A custom metric may be named like ours, with any value.
        metric = built_in(result.metrics[0].name)
        # A classifier's precision@10 is a percentage of rows, and a ranking's is a plain mean.
        if metric and metric.takes.noun == "query" and result.metrics[0].percent:
            return None
        if metric and metric.takes.output_type in ("nested", "text"):
            return metric.takes.noun
    return None


def basis(result: Verdicts) -> str:
    """Return the row count and the tests used, as text such as `500 rows; test: mcnemar`."""
    tests = dict.fromkeys(c.test for c in result.comparisons if c.p_value is not None)
    parts = [counted(result, "row")] if has_examples(result.design) else []
    if tests:
        parts.append(f"{'test' if parts else 'Test'}: {', '.join(tests)}")
    return "; ".join(parts)


def roles_line(roles: dict[str, str | list[str]]) -> list[str]:
    parts = [
        f"{role.replace('_', ' ')} {phrases.quoted([held] if isinstance(held, str) else held)}"
        for role, held in roles.items()
    ]
    return [f"Columns: {'; '.join(parts)}."] if parts else []


def column_lines(columns: list[ColumnUse]) -> list[str]:
    """Return report lines that say which role each input column got, or why it got none."""
    alike: dict[tuple[str | None, str, str], list[str]] = {}
    for each in columns:
        others = "" if each.role else " or ".join(each.other_roles)
        alike.setdefault((each.role, each.reason, others), []).append(each.name)
    read, left_out = [], []
    for (role, reason, others), names in alike.items():
        if role is None:
            could = f"; could be: {others.replace('_', ' ')}" if others else ""
            left_out.append(f"{phrases.quoted(names)} ({reason}{could})")
        else:
            read.append(f"{role.replace('_', ' ')} {phrases.quoted(names)} ({reason})")
    lines = {"Columns": read, "Given no role": left_out}
    return [f"{title}: {'; '.join(parts)}." for title, parts in lines.items() if parts]


def closing(result: Verdicts) -> list[str]:
    """Return a full report's last lines: how columns were read, and what the result applies to."""
    roles = result.settings.roles
    lines = column_lines(result.columns) or roles_line(roles)
    # A graded score has no direction of its own, unlike a metric worked out from labels.
    if "score" in roles or not roles.keys() & {"label", "preference", "reference", "battle"}:
        assumed = [
            metric.name
            for metric in result.metrics
            if metric.higher_is_better and metric.direction_known
        ]
        if assumed:
            lines.append(f"Higher {phrases.quoted(assumed)} is taken as better.")
    return [*lines, result.design.covers]


def over_units(result: Verdicts) -> str:
    return f", over {result.design.units}" if result.design.units else ""


def min_effects(result: Verdicts) -> str:
    return wording.listed(
        [
            f"{wording.margin(result, metric.name)} in {metric.name}"
            for metric in result.metrics
            if result.settings.min_effect_for(metric.name) is not None
        ]
    )


def interval_notes(comparisons: list[Comparison]) -> list[str]:
    """Return notes on what a reported gain and its interval measure, where that is unusual.

    They may describe the median per-example difference, say, and not one score minus the other.
    """
    metrics: dict[str, dict[str, None]] = {}
    for comparison in comparisons:
        if subject := comparison.particulars.interval_of:
            metrics.setdefault(subject, {})[comparison.metric] = None
    return [
        f"For {phrases.quoted(names)}, the estimate and its interval are of {subject}."
        for subject, names in metrics.items()
    ]


def correction_note(settings: Settings) -> str:
    """Return a sentence on whether the results allow for lucky wins among many comparisons."""
    family = phrases.count(settings.family_size, "comparison")
    if settings.correction == "none":
        return f"Nothing is corrected for the {family}, so chance alone may produce a verdict."
    subject = "Verdicts"
    if settings.overall_family_size:
        subject = "The overall result is judged as without slices. On slices, verdicts"
    start = f"{subject} and p-values allow for {family} ({settings.correction})"
    if wording.is_simultaneous(settings):
        return f"{start}; the intervals are simultaneous."
    return f"{start}; the intervals are unadjusted, and can disagree with the verdicts."


def reasons_for_no_verdict(comparisons: list[Comparison]) -> list[str]:
    """Return a sentence for each of the first few reasons why a comparison has no verdict."""
    slices: dict[str, dict[str | None, None]] = {}
    for comparison in comparisons:
        is_in_headline = comparison.is_withheld and comparison.slice is None
        if (reason := comparison.particulars.no_verdict) and not is_in_headline:
            slices.setdefault(reason, {})[comparison.slice] = None
    notes = [
        sentence(f"No verdict{'' if None in where else ' on ' + phrases.quoted(where)}: {reason}")
        for reason, where in slices.items()
    ]
    if len(notes) > _MOST_REASONS:
        notes[_MOST_REASONS:] = ["The JSON gives the reason for every other missing verdict."]
    return notes
