"""Finds long tails: a few extreme rows that decide a difference."""

from dataclasses import dataclass

from realgain.designs.estimands.base import Estimand
from realgain.designs.estimands.pooled import Pooled
from realgain.stats.skew import SMALL_SAMPLE, few_rows_carry, moment, too_skewed


@dataclass(frozen=True)
class LongTail:
    carrying: int | None
    """About how many rows carry the variance. None if the sample is only too small for its skew."""


def long_tail(estimand: Estimand, baseline: str, candidate: str) -> LongTail | None:
    """Detect whether a few extreme rows dominate the score difference between two models.

    Returns a `LongTail` if they do, or if the test set is small and either model's scores are very
    skewed. Otherwise returns None.
    """
    metric, rows, counts = estimand.metric, estimand.rows, None
    if not metric.takes.has_outliers or metric.is_custom or metric.is_trimmed:
        return None
    first, second = map(estimand.row_influence, (baseline, candidate))
    sample = estimand.by_row
    if isinstance(estimand, Pooled) and sample and sample.has_each_difference(baseline, candidate):
        # An engine hands over each distinct row once, with its count.
        first, second = (sample.influence(name).residuals for name in (baseline, candidate))
        counts = sample.units.counts
    if first is None or second is None:
        return None
    if few_rows_carry(kurtosis := moment(second - first, 4, counts), rows):
        return LongTail(max(round(rows / kurtosis), 1))
    # A small sample from a long tail mostly lacks the rows that would show in the differences.
    if rows >= SMALL_SAMPLE or metric.percent:
        return None
    is_skewed = any(too_skewed(moment(each, 3, counts), rows) for each in (first, second))
    return LongTail(None) if is_skewed else None
