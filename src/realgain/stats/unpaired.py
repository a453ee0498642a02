"""Tests for two models that were scored on different, or only partly shared, examples."""

import math
from collections.abc import Sequence

import numpy as np

from realgain.arrays import Floats
from realgain.phrases import SMALLEST_P
from realgain.stats.binomial import wilson
from realgain.stats.inference import Inference, Interval
from realgain.stats.influence import effective_df
from realgain.stats.roots import crossing
from realgain.stats.split_rule import Part
from realgain.stats.stratified import satterthwaite


def variance_of_sets(sets: Sequence[tuple[Floats, Floats]]) -> Part:
    """Return the variance of a score difference that was measured on separate test sets.

    Each set is (how far each row or group pulls the difference up or down, the size of each).
    The returned `Part` also says how much data the variance was estimated from.
    """
    # One set of shared rows gives the paired t-test, and two separate sets give Welch's.
    parts = [_variance_of_set(*each) for each in sets if len(each[0])]
    variances, dfs = np.array(parts).T
    df = satterthwaite(variances, dfs) if variances.any() else dfs.sum()
    return Part(float(variances.sum()), float(df))


def _variance_of_set(influences: Floats, sizes: Floats) -> Part:
    if len(sizes) == 1:
        return Part(float(influences[0] ** 2), 1)
    shares = sizes / sizes.sum()
    centred = influences - shares * influences.sum()
    variance = float((centred**2 / (1 - shares)).sum())
    return Part(variance, max(effective_df(shares, np.ones(len(shares))), 1))


def unseen_variance(first: Floats, second: Floats) -> float:
    """Return a safety margin to add to the variance of a score difference between two test sets.

    It allows for rare outliers that the larger set shows and the smaller one may have missed.
    """
    # `first` and `second` hold each example's influence on its model's score.
    # None is needed if the smaller set has at least 25 × skew² examples (Cochran 1977), going by
    # the larger set's skew. Otherwise the variance is raised to what the pooled spread gives.
    small, large = sorted((each - each.mean() for each in (first, second)), key=len)
    few, many = len(small), len(large)
    if not large.any() or few >= 25 * many * np.sum((large / np.linalg.norm(large)) ** 3) ** 2:
        return 0.0
    own = np.array([small @ small, large @ large])
    pooled = own @ np.square([few, many]) / (few * many)
    return max(float(pooled - own.sum()), 0.0)


def newcombe(test: str, baseline: Floats, candidate: Floats) -> Inference:
    """Test whether two accuracies differ, when the models may have seen different examples.

    Each array has a 0 or 1 for every example that its model was scored on, and NaN for the others.
    The confidence interval is Newcombe's (1998) score interval.
    """
    has = ~np.isnan([baseline, candidate])
    (first, second), rows = np.nanmean([baseline, candidate], axis=1), has.sum(axis=1)
    old, new = baseline[has.all(axis=0)], candidate[has.all(axis=0)]
    product = float((old - old.mean()) @ (new - new.mean())) if len(old) else 0.0
    # Newcombe's continuity correction, which keeps a few agreeing rows from narrowing it too far.
    product = max(product - 0.5, 0) if product > 0 else product
    spread = math.sqrt(rows.prod() * first * (1 - first) * second * (1 - second))
    correlation, estimate = product / spread if spread else 0.0, float(second - first)
    limits = wilson(first, rows[0]).interval, wilson(second, rows[1]).interval

    def reach(x: float, y: float) -> float:
        return math.sqrt(max(x * x + y * y - 2 * correlation * x * y, 0))

    def interval(level: float) -> Interval:
        of_old, of_new = (each(level) or (0, 1) for each in limits)
        below = reach(second - of_new[0], of_old[1] - first)
        return estimate - below, estimate + reach(of_new[1] - second, first - of_old[0])

    def clearance(log_level: float) -> float:
        low, high = interval(math.exp(log_level))
        return max(low, -high)

    least = math.log(SMALLEST_P)
    if not estimate or clearance(least) > 0:
        p_value = SMALLEST_P if estimate else 1.0
    else:
        p_value = math.exp(crossing(clearance, least, 0.0, 1e-10))
    return Inference(test=test, estimate=estimate, p_value=p_value, interval=interval)
