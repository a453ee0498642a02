"""Tests whether a difference is real when it has several sources of noise, like seeds and rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from scipy.special import stdtr, stdtridf, stdtrit

from realgain.phrases import SMALLEST_P
from realgain.stats.inference import Inference, Interval, less_certain, with_wider_interval
from realgain.stats.roots import crossing
from realgain.stats.student import student


class Part(NamedTuple):
    """The amount of noise from one source, such as training seeds or test rows.

    `df` (degrees of freedom) says how much data it was measured on: 4 for five seeds.
    """

    variance: float
    df: float


def half_width(parts: Sequence[Part], level: float) -> float:
    """Return the "±" of a confidence interval for the noise in `parts`; `level` 0.05 means 95%."""
    # This is √Σ t²·V, for each source's variance V and the t quantile of its degrees of freedom.
    # Keeping the degrees of freedom apart is Banerjee's 1961 "split rule". Unlike pooling them as
    # Satterthwaite does, it stays valid when one variance looks small by luck.
    return math.hypot(*(stdtrit(df, level / 2) * math.sqrt(v) for v, df in parts if v > 0))


def equivalent_df(parts: Sequence[Part], level: float = 0.05) -> float:
    """Return a t-test's degrees of freedom (its sample size minus 1) when noise has several causes.

    For 5 seeds and 1,000 rows, it is near 4 if seeds cause most noise, and up to 999 if rows do.
    """
    dfs = [df for variance, df in parts if variance > 0] or [df for _, df in parts]
    if min(dfs) == max(dfs):
        return dfs[0]
    # A plain t-test with this `df` has an interval as wide as `split_t`'s at `level`.
    critical = half_width(parts, level) / math.sqrt(sum(part.variance for part in parts))
    return min(max(float(stdtridf(level / 2, -critical)), min(dfs)), max(dfs))


def split_t(test: str, estimate: float, parts: Sequence[Part]) -> Inference:
    """Test whether `estimate` is too far from zero to be noise, and name the result `test`.

    `parts` has the noise from each source, such as training seeds and test rows.
    """
    parts = [part for part in parts if part.variance > 0]
    error = math.sqrt(sum(part.variance for part in parts))
    result = student(test, estimate, error, equivalent_df(parts))
    dfs = sorted({part.df for part in parts})
    if len(dfs) == 1:  # As with a single source, this is Student's t-test.
        return result

    def interval(level: float) -> Interval:
        reach = half_width(parts, level)
        return estimate - reach, estimate + reach

    def excess(log_level: float) -> float:
        return abs(estimate) / max(half_width(parts, math.exp(log_level)), 1e-300) - 1

    # The p-value lies between those of Student's t on the most and the fewest degrees of freedom.
    low, high = (
        math.log(max(2 * stdtr(df, -abs(estimate) / error), SMALLEST_P)) for df in (dfs[-1], dfs[0])
    )
    p_value = math.exp(crossing(excess, low, high, 1e-10))
    return replace(result, p_value=p_value, interval=interval, is_split=True)


def with_parts_added(result: Inference, parts: Sequence[Part]) -> Inference:
    """Return the test result with a wider interval and larger p-value, to cover extra variance.

    `parts` has the variance from each extra source, such as training seeds.
    """
    if result.interval(0.5) is None:
        return less_certain(result, split_t("t", result.estimate, parts))

    def interval(level: float) -> Interval | None:
        # The search for p starts at a level near 1, where a rank test has no interval.
        if (ends := result.interval(level) or result.interval(min(level, 0.5))) is None:
            return None
        centre, added = result.estimate, half_width(parts, level)
        below, above = (math.hypot(end - centre, added) for end in ends)
        return centre - below, centre + above

    return with_wider_interval(result, interval)
