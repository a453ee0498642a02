"""Finds long tails: a few extreme rows that decide a score or a difference."""

import math
from dataclasses import dataclass

from realgain.arrays import Floats
from realgain.designs.estimands.base import Estimand
from realgain.designs.estimands.pooled import Pooled
from realgain.stats.inference import Interval
from realgain.stats.skew import SMALL_SAMPLE, few_rows_carry, moment, skew_guarded, too_skewed


@dataclass(frozen=True)
class LongTail:
    carrying: int | None
    """About how many rows carry the variance. None if the sample is only too small for its skew."""


def long_tail(estimand: Estimand, baseline: str, candidate: str) -> LongTail | None:
    """Detect whether a few extreme rows dominate the score difference between two models.

    Returns a `LongTail` if they do, or if the test set is small and either model's scores are very
    skewed. Otherwise returns None.
    """
    if not _may_have_tail(estimand):
        return None
    first, second = map(estimand.row_influence, (baseline, candidate))
    sample, counts = estimand.by_row, None
    if isinstance(estimand, Pooled) and sample and sample.has_each_difference(baseline, candidate):
        # An engine hands over each distinct row once, with its count.
        first, second = (sample.influence(name).residuals for name in (baseline, candidate))
        counts = sample.units.counts
    if first is None or second is None:
        return None
    return _tail(estimand, second - first, [first, second], counts)


def long_tail_interval(estimand: Estimand, model: str, level: float) -> Interval | None:
    """Return a confidence interval for one model's score when a few extreme rows dominate it.

    Returns None if no rows do, or if the metric is bounded, as accuracy is. Rows are assumed to be
    independent.
    """
    metric, sample = estimand.metric, estimand.by_row
    if not (isinstance(estimand, Pooled) and sample and _may_have_tail(estimand)):
        return None
    if sample.is_summary or metric.has_only_shares or metric.widest_difference < math.inf:
        return None
    own = sample.influence(model)
    if not (own.variance > 0 and _tail(estimand, own.residuals, [own.residuals], own.counts)):
        return None
    ends = skew_guarded(own, "t").interval(level)
    return ends and (max(ends[0], metric.bounds[0]), min(ends[1], metric.bounds[1]))


def _may_have_tail(estimand: Estimand) -> bool:
    metric = estimand.metric
    return metric.takes.has_outliers and not (metric.is_custom or metric.is_trimmed)


def _tail(
    estimand: Estimand, tested: Floats, models: list[Floats], counts: Floats | None
) -> LongTail | None:
    """Return a `LongTail` if a few extreme rows dominate a score or a difference, or else None.

    `tested` has each row's effect on that number, and `models` its effect on each model's score.
    A small test set is also flagged if a model has outliers on one side, such as a few huge errors.
    """
    rows = estimand.rows
    if few_rows_carry(kurtosis := moment(tested, 4, counts), rows):
        return LongTail(max(round(rows / kurtosis), 1))
    # A small sample from a long tail mostly lacks the rows that would show in the differences.
    if rows >= SMALL_SAMPLE or estimand.metric.percent:
        return None
    is_skewed = any(too_skewed(moment(each, 3, counts), rows) for each in models)
    return LongTail(None) if is_skewed else None
