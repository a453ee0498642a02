"""Decides whether the user's requirements, such as "not worse", are met, for the exit status."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.options.demands import ON_THE_DIFFERENCE, Demand
from realgain.phrases import quoted
from realgain.records import Check, Comparison, Requirement
from realgain.verdict.requests import fitting, metric_meant, validate_requirements

STRICT_CODES = ("outputs", "same-examples", "duplicates", "groups", "leakage", "time-order")
"""The checks on the data, as against those on the test. A strict gate wants no warning of them."""

# An interval that rests on a few extreme rows may be far too narrow. It passes `not-worse` only if
# the margin is this many of its widths away, as when a model was just saved at a lower precision.
_WIDTHS_TO_SPARE = 30


def is_not_worse(comparison: Comparison, margin: float, options: Options) -> bool:
    """Whether the candidate is shown to be no more than `margin` worse than the baseline."""
    # A rank test judges the typical unit, and would overlook a collapse on a few.
    mean = comparison.particulars.mean_difference or 0
    if (mean if comparison.higher_is_better else -mean) < -margin:
        return False
    is_rough = comparison.few_rows_decide and not comparison.is_shown("better")
    is_rough &= "assumptions" not in options.accept
    if gains := comparison.gains(alone=True):
        spare = _WIDTHS_TO_SPARE * (gains[1] - gains[0]) if is_rough else 0
        return gains[0] - spare >= -margin
    return comparison.is_shown("better") or bool(comparison.particulars.identical)


def meets_floor(demand: Demand, low: float | None, high: float | None) -> bool:
    """Whether a score's whole error bar, `low` to `high`, meets a bound such as `recall>=0.7`."""
    if demand.bound is None or low is None or high is None:
        return False
    return low >= demand.bound if demand.what == ">=" else high <= demand.bound


def _meets(comparison: Comparison, demand: Demand, metric: str, options: Options) -> bool:
    """Whether a comparison of two models passes a user's rule, such as "not-worse"."""
    margin, known = options.min_effect_for(metric) or 0, comparison.particulars
    if comparison.is_only_guarded(options.require_slices):
        is_worse = comparison.is_shown("worse")
        return not is_worse or (margin > 0 and is_not_worse(comparison, margin, options))
    if demand.is_floor:
        return meets_floor(demand, known.own_low, known.own_high)
    if demand.what == "not-worse":
        return is_not_worse(comparison, margin, options)
    gains = comparison.gains()
    is_enough = demand.what == "better" or bool(gains and gains[0] > margin)
    return comparison.verdict == "better" and is_enough


def _is_judged(comparison: Comparison, options: Options) -> bool:
    return comparison.slice is None or options.require_slices != "none"


def with_accepted(checks: Sequence[Check], options: Options) -> list[Check]:
    """Return the checks, marking those whose warnings the user chose to accept (`--accept`).

    An accepted check is no longer mentioned in the report's headline.
    """
    codes = [check.code for check in checks]
    if unknown := [code for code in options.accept if code not in codes]:
        raise InputError(
            f"{flag('accept')} cannot be {quoted(unknown)}. Choose from {', '.join(codes)}."
        )
    return [
        replace(check, accepted=True, headline=None) if check.code in options.accept else check
        for check in checks
    ]


def judge_gate(
    options: Options,
    checks: Sequence[Check],
    comparisons: Sequence[Comparison] = (),
    undirected: Collection[str] = (),
) -> list[Requirement]:
    """Return each requirement that the user set, such as "the candidate is better", as met or not.

    `options.strict` adds one more: that no check on the data warns or fails. `undirected` names the
    metrics for which it is unknown whether higher is better.
    """
    passed = {each.code: each.status == "pass" or each.code in options.accept for each in checks}
    validate_requirements(options.require, [*(ON_THE_DIFFERENCE if comparisons else ()), *passed])

    def judged(name: str) -> Requirement:
        demand = Demand.of(name)
        covered = _covered(name, comparisons, options, undirected)
        doubted = {
            i: c for i, c in covered.items() if c.doubted_by and not c.particulars.gate_holds
        }
        doubting = {each.doubted_by for each in doubted.values()}
        if blocking := [check for check in checks if check.code in doubting]:
            return replace(_blocked(name, blocking), comparison=next(iter(doubted)))
        if name in passed:
            return Requirement(name, passed[name])
        short = [i for i, c in covered.items() if not _meets(c, demand, c.metric, options)]
        short.sort(key=lambda i: (covered[i].verdict != "worse", covered[i].slice is not None))
        return Requirement(name, not short, comparison=next(iter(short or covered)))

    requirements = [judged(name) for name in dict.fromkeys(options.require)]
    if options.strict:
        doubting = {each.doubted_by for each in comparisons}
        warning = [
            check
            for check in checks
            if check.code in (*STRICT_CODES, *doubting)
            and check.status in ("warn", "fail")
            and check.code not in options.accept
        ]
        requirements.append(_blocked("strict", warning) if warning else Requirement("strict", True))
    return requirements


def demands_met(comparison: Comparison, metric: str, options: Options) -> list[bool]:
    """Return pass or fail for each of the user's rules on `metric`, such as "recall>=0.7"."""
    demands = map(Demand.of, options.require) if _is_judged(comparison, options) else ()
    return [
        _meets(comparison, each, metric, options)
        for each in demands
        if each.is_on_scores and (not each.metric or fitting(each.metric, [metric]))
    ]


def _blocked(name: str, checks: Sequence[Check]) -> Requirement:
    """Mark the user's rule `name`, such as "not-worse", as failed due to problems in the data.

    `checks` are the checks on the data that warned or failed.
    """
    clauses = [
        f"the {check.code} check {'failed' if check.status == 'fail' else 'warned'}"
        for check in checks
    ]
    return Requirement(name, False, " and ".join(clauses), [check.code for check in checks])


def _covered(
    name: str, comparisons: Sequence[Comparison], options: Options, undirected: Collection[str]
) -> dict[int, Comparison]:
    """Return {index: comparison} for those that a rule (`name`) such as "not-worse" applies to.

    Raises InputError if the rule needs an option that the user did not give.
    """
    demand, metrics = Demand.of(name), list(dict.fromkeys(each.metric for each in comparisons))
    if demand.metric:
        metrics = [metric_meant(demand, metrics)]
    for metric in metrics if demand.what in ON_THE_DIFFERENCE else ():
        if metric in undirected:
            raise InputError(
                f"{flag('require', name)} needs to know whether a higher {quoted([metric])} is "
                f"better. Add {flag('higher_is_better', metric)} or "
                f"{flag('lower_is_better', metric)}."
            )
        if demand.what != "better" and options.min_effect_for(metric) is None:
            raise InputError(
                f"{flag('require', name)} needs the smallest difference in {metric} "
                f"that matters. Add {flag('min_effect')}."
            )
    return {
        place: each
        for place, each in enumerate(comparisons)
        if each.metric in metrics and _is_judged(each, options)
    }
