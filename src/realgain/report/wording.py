"""Formats verdicts, scores, intervals and p-values for the views and the charts."""

from typing import Literal

from realgain import phrases
from realgain.records import Comparison, MetricInfo, ModelScore, Settings, Verdicts

ABSENT = "n/a"
_SUMMARIES = {"iqm": "interquartile mean", "geomean": "geometric mean"}

Answer = Literal["better", "worse", "equivalent", "cannot tell", "keep going", "no verdict"]


def answer(comparison: Comparison) -> Answer:
    """Return the verdict as reports word it, such as "better", "equivalent" or "cannot tell"."""
    if comparison.verdict in ("better", "worse"):
        return comparison.verdict
    if comparison.is_withheld:
        return "no verdict"
    if comparison.verdict == "inconclusive" and comparison.practical == "negligible":
        return "equivalent"
    if comparison.particulars.keep_going:
        return "keep going"
    return "no verdict" if comparison.verdict is None else "cannot tell"


def directed(word: str, result: Verdicts, metric: str) -> str:
    """Return `word`, made neutral if it is unknown whether more of the metric is good.

    Then "better", "worse" and "best" become "higher", "lower" and "highest".
    """
    if metric_named(result, metric).direction_known:
        return word
    return {"better": "higher", "worse": "lower", "best": "highest"}.get(word, word)


def differs(comparison: Comparison) -> bool:
    return comparison.verdict in ("better", "worse")


def lost_to_correction(comparison: Comparison, alpha: float) -> bool:
    """Whether a difference looks real alone, but may be luck given how many were tested.

    `alpha` is the p-value below which a difference counts as real, such as 0.05.
    """
    raw, adjusted = comparison.p_value, comparison.p_adjusted
    return raw is not None and adjusted is not None and raw < alpha <= adjusted


def metric_named(result: Verdicts, name: str) -> MetricInfo:
    return next(metric for metric in result.metrics if metric.name == name)


def measure(metric: MetricInfo) -> str:
    """Return the metric's display name, such as `accuracy` or `p95 of latency`."""
    label = metric.name
    if metric.summary != "mean":
        label = f"{_SUMMARIES.get(metric.summary, metric.summary)} of {label}"
    if metric.relative_to is not None:
        label += f" relative to {metric.relative_to}"
    return label


def metric_label(metric: MetricInfo) -> str:
    return measure(metric) + " (lower is better)" * (not metric.higher_is_better)


def is_corrected(settings: Settings) -> bool:
    return settings.family_size > 1 and settings.correction != "none"


def is_simultaneous(settings: Settings) -> bool:
    return settings.family_size > 1 and settings.correction in ("max-t", "bonferroni")


def stated(share: float) -> str:
    """Format a proportion that the user chose as an unrounded percentage: 0.975 gives `97.5%`."""
    return f"{100 * share:.10g}%"


def level(alpha: float) -> str:
    return stated(1 - alpha)


def interval_name(settings: Settings, noun: str = "CI") -> str:
    """Return the label for a confidence interval, such as `95% CI`.

    With several comparisons it reads `simultaneous 95% CI` if there is 95% confidence that all the
    intervals are right together, and `unadjusted 95% CI` if that holds only for each alone.
    """
    name = f"{level(settings.alpha)} {noun}"
    if settings.family_size == 1:
        return name
    return f"{'simultaneous' if is_simultaneous(settings) else 'unadjusted'} {name}"


def share(value: float) -> str:
    """Format a proportion as a percentage, without ever rounding it to 0% or 100%."""
    if 0 < value < 0.001:
        return "under 0.1%"
    if 0.999 < value < 1:
        return "over 99.9%"
    return f"{value:.1%}" if 0 < min(value, 1 - value) < 0.01 else f"{value:.0%}"


def score(value: float | None, metric: MetricInfo) -> str:
    return ABSENT if value is None else phrases.score(value, percent=metric.percent)


def score_interval(model: ModelScore, metric: MetricInfo) -> str:
    if model.ci_low is None or model.ci_high is None:
        return ""
    return f"{score(model.ci_low, metric)} to {score(model.ci_high, metric)}"


def gap(value: float | None, metric: MetricInfo, *, unit: bool = True) -> str:
    return ABSENT if value is None else phrases.gap(value, percent=metric.percent, unit=unit)


def size(value: float, metric: MetricInfo | None) -> str:
    """Return the size of a difference without its sign, as `1.14 points`."""
    return phrases.gap(abs(value), percent=bool(metric and metric.percent), signed=False)


def margin(result: Verdicts, metric: str) -> str:
    """Return `min_effect`, the smallest difference that matters, as text: `1 point` or `0.025`.

    If the user set none for `metric`, returns the words "minimum effect".
    """
    value = result.settings.min_effect_for(metric)
    if value is None:
        return "minimum effect"
    return phrases.margin(value, percent=metric_named(result, metric).percent)


def interval(comparison: Comparison, metric: MetricInfo) -> str:
    if comparison.ci_low is None and comparison.ci_high is None:
        return ABSENT
    ends = (gap(end, metric, unit=False) for end in (comparison.ci_low, comparison.ci_high))
    return " to ".join(ends)


def is_preference(result: Verdicts) -> bool:
    """Whether the input is a judge's preferences between two answers."""
    return "preference" in result.settings.roles


def whose_verdict(result: Verdicts) -> str:
    """Return a qualifier to end the headline with, such as ", according to the judge", or ""."""
    judged = is_preference(result) and "human" not in result.settings.roles
    only = f", on {result.design.limited_to} only" if result.design.limited_to else ""
    return only + (", according to the judge" if judged else "")


def p_cell(p: float | None, alpha: float) -> str:
    if p is None:
        return ABSENT
    return phrases.p_value(p, alpha).removeprefix("p ").removeprefix("= ")


def but(statement: str, objection: str) -> str:
    """Join two clauses with ", but", or with "; however," if the first has "but" or "though"."""
    qualified = ", but " in statement or ", though " in statement
    return f"{statement}{'; however,' if qualified else ', but'} {objection}"


def listed(items: list[str]) -> str:
    """Return the items joined as `a, b and c`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
