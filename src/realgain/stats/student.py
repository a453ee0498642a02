"""Tests whether a difference between models is more than chance, by the t-test and its variants."""

import math
from dataclasses import dataclass

from scipy.special import nctdtr, ndtr, stdtr, stdtrit

from realgain.arrays import Bools
from realgain.stats.inference import Inference, Interval
from realgain.stats.influence import Influence

FEW_RUNS = 5
"""Fewer runs than this can agree by chance, and then look far steadier than they are."""


@dataclass(frozen=True)
class StudentNoise:
    standard_error: float
    df: float

    def power(self, difference: float, level: float, scale: float = 1.0) -> float:
        shift = abs(difference) / self.standard_error * math.sqrt(scale)
        return t_power(shift, (self.df + 1) * scale - 1, level)


def t_power(shift: float, df: float, level: float) -> float:
    """Return the chance that a t-test detects a real difference, `shift` times the noise in size.

    Detecting it means a p-value below `level`, such as 0.05. `df` is about the sample size less 1.
    """
    if df < 1:
        return 0.0
    critical = -stdtrit(df, level / 2)
    power = 1 - nctdtr(df, shift, critical) if df < 1e5 else math.nan
    # SciPy gives NaN far in the tails, where the normal curve is as good.
    return float(ndtr(shift - critical) if math.isnan(power) else power)


def student(test: str, estimate: float, standard_error: float, df: float) -> Inference:
    """Test whether `estimate`, such as a score difference, is further from 0 than chance explains.

    This is Student's t-test, reported under the name `test`. `standard_error` is how much the
    estimate typically varies by chance, and `df` is usually the sample size less 1.
    """

    def interval(level: float) -> Interval:
        reach = float(-stdtrit(df, level / 2)) * standard_error
        return estimate - reach, estimate + reach

    statistic = estimate / standard_error
    return Inference(
        test=test,
        estimate=estimate,
        p_value=float(2 * stdtr(df, -abs(statistic))),
        interval=interval,
        standard_error=standard_error,
        df=df,
        extras={"statistic": statistic},
        noise=StudentNoise(standard_error, df),
    )


def jackknife(influence: Influence, test: str = "jackknife") -> Inference:
    """Test whether an estimate, such as two models' score difference, is nonzero beyond chance.

    `influence` holds the estimate, and its variance as found by leaving out each row or group in
    turn (the jackknife). For a difference in means, this is the paired t-test.
    """
    return student(test, influence.value, math.sqrt(influence.variance), influence.df)


def delong(influence: Influence, positive: Bools) -> Inference:
    """Test whether two models' ROC AUCs differ by more than chance.

    `influence` holds the difference, and how it changes when each row is left out. `positive` marks
    the rows of the positive class.
    """
    # The method of DeLong et al. (1988), which is a jackknife within each class.
    variance = 0.0
    for side in (positive, ~positive):
        counts = influence.counts[side]
        variance += (counts * influence.drops[side] ** 2).sum() * (1 - 1 / counts.sum())
    return student("delong", influence.value, math.sqrt(variance), math.inf)
