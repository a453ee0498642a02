"""Tests whether a difference is real by how much it varies over resamples of the data."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.special import bdtr, ndtri, stdtrit

from realgain.arrays import Floats
from realgain.stats.inference import Inference, Interval, no_verdict, with_wider_interval
from realgain.stats.resampling import EarlyStop
from realgain.stats.student import StudentNoise

# The chance that more resamples would move an end of the interval across a bar, after a stop.
_RISK = 1e-4


def percentile(estimate: float, resampled: Floats, tolerance: float, df: float) -> Inference:
    """Test whether `estimate` differs from zero, and return a p-value and confidence interval.

    `resampled` has the estimate recomputed on each random resample of the data (a bootstrap).
    Values within `tolerance` of zero count as zero. If most are NaN, the result has no p-value.
    `df` is the number of independent examples or groups, minus 1.
    """
    defined = np.sort(resampled[np.isfinite(resampled)])
    defined[np.abs(defined) <= tolerance] = 0
    draws = len(defined)
    undefined_share = 1 - draws / len(resampled)
    if undefined_share > 0.5:
        reason = f"the metric is undefined on {undefined_share:.0%} of the resamples"
        return no_verdict("bootstrap", estimate, reason)

    def p(beyond: int) -> float:
        return min(1.0, 2 * (beyond + 1) / (draws + 1))

    def interval(level: float) -> Interval | None:
        near = max(0, math.floor(level * (draws + 1) / 2) - 2)
        beyond = next(k for k in range(near, draws + 1) if p(k) >= level)
        return (float(defined[beyond - 1]), float(defined[-beyond])) if beyond else None

    above, below = int((defined > 0).sum()), int((defined < 0).sum())
    spread = float(defined.std())
    return Inference(
        test="bootstrap",
        estimate=estimate,
        p_value=p(draws - max(above, below)),
        interval=interval,
        standard_error=spread,
        undefined_share=undefined_share,
        least_p=p(0),
        noise=StudentNoise(spread, df) if spread else None,
        leaning=above - below,
    )


def widened(result: Inference, resampled: Floats, df: float) -> Inference:
    """Return `result` with a wider confidence interval, to make up for having little data.

    `df` is the number of independent examples or groups, minus 1. The fewer, the more it widens.
    """
    # The bootstrap's interval is too narrow by about t/z·√(n/(n−1)), for n = df + 1.
    if result.p_value is None:
        return result
    centre = float(np.median(resampled[np.isfinite(resampled)]))

    def interval(level: float) -> Interval | None:
        if (ends := result.interval(level)) is None:
            return None
        near = level / 2
        factor = float(stdtrit(df, near) / ndtri(near)) * math.sqrt((df + 1) / df)
        return centre + factor * (ends[0] - centre), centre + factor * (ends[1] - centre)

    return with_wider_interval(result, interval).with_details(widened=True)


def is_settled(result: Inference, draws: int, stop: EarlyStop, bars: Iterable[float]) -> bool:
    """Whether the bootstrap can stop early, as more resamples are unlikely to change the verdict.

    `draws` is the number of resamples so far. True if both ends of the confidence interval are
    safely clear of `bars`, the thresholds that decide the verdict, such as zero.
    """
    # Each end is known only within a range, which must hold no bar at any significance level that
    # `stop` allows for.
    counts = np.arange(draws + 1)
    fewest = int(np.searchsorted(bdtr(counts, draws, stop.strictest / 2), _RISK))
    most = int(np.searchsorted(bdtr(counts, draws, stop.alpha / 2), 1 - _RISK)) + 1
    if not fewest or 2 * most >= draws or result.undefined_share:
        return False
    outer, inner = (result.interval((2 * rank + 1) / (draws + 1)) for rank in (fewest, most))
    if outer is None or inner is None:
        return False
    return not any(outer[0] <= bar <= inner[0] or inner[1] <= bar <= outer[1] for bar in bars)
