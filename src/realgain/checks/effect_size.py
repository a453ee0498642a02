"""Checks whether the difference between two models is large enough to matter."""

from collections import Counter
from collections.abc import Iterator

from realgain import phrases
from realgain.analysis.family import Family
from realgain.analysis.readings import OtherScopes
from realgain.checks.wording import size_of
from realgain.findings import Doubt
from realgain.flags import flag
from realgain.metrics.definition import MetricDefinition
from realgain.options import Options
from realgain.phrases import capitalised, quoted
from realgain.records import Check

CODE = "effect-size"
# A quarter of the whole range is no margin that anyone means.
_LEAST_ABSURD = 0.25


def doubt_margin(family: Family, options: Options) -> Iterator[Doubt]:
    """Flag `min_effect` as a suspected mistake if it looks like a percentage on a 0-to-1 metric.

    `min_effect` is the smallest difference that matters. Someone who types 0.5 probably means half
    a percentage point, not 50.
    """
    if not options.min_effect:
        return
    metrics = (each.design.metric for each in family.tests)
    for metric in dict.fromkeys(each.name for each in metrics if _is_a_share(each)):
        if (margin := options.min_effect_for(metric) or 0) < _LEAST_ABSURD:
            continue
        meant = round(margin / 100, 10)
        option = {metric: meant} if isinstance(options.min_effect, dict) else meant
        yield Doubt(
            headline=f"{flag('min_effect')} may be a hundred times too large",
            message=f"{flag('min_effect')} is in the metric's own units, so {margin:g} means "
            f"{_margin(family, metric, options)}.",
            remedy=f"For {margin:g} in a hundred, use {flag('min_effect', option)}.",
            reading=OtherScopes(
                f"with a margin of {meant:g}", lambda: family.scopes, {"min_effect": option}
            ),
            metric=metric,
            withholds=False,
        )


def _margin(family: Family, metric: str, options: Options) -> str:
    percent = any(t.design.metric.percent for t in family.tests if t.design.metric.name == metric)
    return phrases.margin(options.min_effect_for(metric) or 0, percent=percent)


def _is_a_share(metric: MetricDefinition) -> bool:
    return metric.percent or (not metric.is_graded and metric.widest_difference == 1)


def check_effect_size(family: Family, options: Options) -> Check:
    """Check whether the gaps between the models' scores are large enough to matter.

    It passes only if each is shown to exceed the user's minimum, `options.min_effect`.
    """
    comparisons, first = family.comparisons, family.comparisons[0]
    tally = Counter(each.practical for each in comparisons if each.practical)
    if not tally:
        what = "a difference"
        if len(comparisons) == 1 and first.difference:
            what = size_of(first.difference, first, family)
        return Check(
            CODE, "unchecked", f"Give {flag('min_effect')} to judge whether {what} matters."
        )

    doubts = [doubt for each in comparisons if (doubt := each.particulars.size_doubt)]
    if len(comparisons) == 1:
        margin = _margin(family, first.metric, options)
        message = {
            "matters": f"The whole interval is beyond the minimum effect of {margin}.",
            "negligible": f"The whole interval is within ±{margin}: too small to matter.",
            "unclear": f"The difference may or may not exceed the minimum effect of {margin}.",
        }[str(first.practical)]
        if doubts:
            message = f"Whether the difference matters is not settled, as {doubts[0]}."
    else:
        message = (
            f"Differences that matter: {tally['matters']:,}; too small to matter: "
            f"{tally['negligible']:,}; not settled: {tally['unclear']:,}"
            + (f" ({len(doubts):,} because {doubts[0]})." if doubts else ".")
        )
    about = ["overall"] if family.parts and all(c.slice is None for c in comparisons) else []
    judged = list(dict.fromkeys(each.metric for each in comparisons if each.practical))
    about += [f"on {', '.join(judged)}"] * any(each.metric not in judged for each in comparisons)
    about += [] if options.anchor is None else [f"against {first.baseline}"]
    if about:
        message = f"{capitalised(' '.join(about))}, {message[0].lower()}{message[1:]}"
    details = {str(kind): number for kind, number in tally.items()}
    if tally["unclear"]:
        # More data would not settle a doubt, which has a remedy on its own line.
        lacks_data = tally["unclear"] > len(doubts)
        remedy = "Add test data before you call it large or small." if lacks_data else None
        return Check(CODE, "warn", message, remedy, details, remark=True)
    if tally["negligible"]:
        remedy = "Choose by cost, speed or simplicity."
        return Check(CODE, "warn", message, remedy, details, remark=True)
    if unjudged := sorted({each.metric for each in comparisons if each.practical is None}):
        message += f" No {flag('min_effect')} for {quoted(unjudged)}."
        return Check(CODE, "unchecked", message, None, details)
    return Check(CODE, "pass", message, details=details)
