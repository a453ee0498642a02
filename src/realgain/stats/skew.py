"""Detects data with a few extreme values, and tests such data more cautiously."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import stdtr, stdtrit

from realgain.arrays import Bools, Floats
from realgain.stats.inference import Inference, Interval
from realgain.stats.influence import Influence
from realgain.stats.student import jackknife

# A tail is long if fewer rows than this carry the variance, or if a small sample has fewer rows
# than 12 times its squared skewness, which must exceed what chance gives. Simulations set these
# numbers: beyond them, intervals were off.
_LEAST_CARRYING = 10
_ROWS_PER_SQUARED_SKEW = 12
_CHANCE_SKEW = 1.5
SMALL_SAMPLE = 100


def moment(values: Floats, order: int, counts: Floats | None = None) -> float:
    """Measure how lopsided the values are (`order=3`), or how prone to outliers (`order=4`).

    `counts` says how often each value occurs. The result is 0 if the values are all the same.
    """
    # These are the skewness and the kurtosis. Values that are not finite also give 0.
    centred = values - np.average(values, weights=counts)
    if not np.isfinite(centred).all() or not centred.any():
        return 0.0
    scaled = centred / np.abs(centred).max()
    squares = scaled * scaled
    top = np.average(squares * (scaled if order == 3 else squares), weights=counts)
    return float(top / np.average(squares, weights=counts) ** (order / 2))


def few_rows_carry(kurtosis: Floats | float, rows: float) -> Bools:
    """Whether a few extreme rows cause most of the variation in data with this many `rows`.

    `kurtosis` measures how prone the data are to outliers.
    """
    # About `rows / kurtosis` rows account for the variance.
    return np.less(rows / np.maximum(kurtosis, 1), min(_LEAST_CARRYING, rows / 6))


def too_skewed(skew: float, rows: float) -> bool:
    """Whether a sample of this many `rows` is too small to trust, given how lopsided it is.

    `skew` is 0 for symmetric data, and far from 0 if rare, extreme values lie on one side.
    """
    return abs(skew) > _CHANCE_SKEW and rows < min(SMALL_SAMPLE, _ROWS_PER_SQUARED_SKEW * skew**2)


def skew_guarded(influence: Influence, test: str) -> Inference:
    """Test whether an estimate differs from zero, more cautiously if the data are lopsided.

    `influence` holds the estimate and how much each example moves it. `test` names the result.
    """
    # This takes the more cautious of the plain t-test and Hall's (1992) correction of it for skew.
    estimate, error, df = influence.value, math.sqrt(influence.variance), influence.df
    parts = influence.residuals / (1 - influence.shares) ** 0.5 / error
    # The skewness of the estimate: that of one unit, over the root of their number.
    skew = float((influence.counts * parts**3 * (1 - influence.shares) ** 1.5).sum())

    def transformed(t: float) -> float:
        return t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6

    def restored(g: float) -> float:
        root = float(np.cbrt(1 + skew * (g - skew / 6)))
        return 3 * (g - skew / 6) / (root**2 + root + 1)

    def interval(level: float) -> Interval:
        reach = float(-stdtrit(df, level / 2))
        above, below = max(reach, restored(reach)), min(-reach, restored(-reach))
        return estimate - above * error, estimate - below * error

    t = estimate / error
    g = transformed(t)
    p_value = float(2 * stdtr(df, -min(abs(t), abs(g)))) if t * g > 0 else 1.0
    return replace(jackknife(influence, test), p_value=p_value, interval=interval)
