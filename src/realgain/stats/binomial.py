"""The binomial distribution, and confidence intervals for a proportion such as accuracy."""

import math

import numpy as np
from scipy.special import betainc, stdtrit

from realgain.arrays import Floats
from realgain.stats.inference import Inference, Interval


def binomial_cdf(k: Floats | float, n: Floats | float, chance: float) -> Floats:
    """Return the chance of at most `k` successes in `n` trials. `k` and `n` may be fractional."""
    inside = betainc(np.maximum(n - k, 1), np.maximum(k + 1, 1), 1 - chance)
    return np.where(np.less(k, 0), 0.0, np.where(np.greater_equal(k, n), 1.0, inside))


def wilson(share: float, rows: float, df: float = math.inf) -> Inference:
    """Return a confidence interval for a proportion, such as an accuracy on `rows` examples.

    This is Wilson's interval. Pass a finite `df` (degrees of freedom) to widen it when `rows` is
    only an estimate, as with grouped examples (Korn and Graubard 1998).
    """

    def interval(level: float) -> Interval:
        pull = float(stdtrit(df, level / 2)) ** 2 / rows
        reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
        return min(low, share), max(high, share)

    return Inference(test="wilson", estimate=share, p_value=0.0, interval=interval)


def unseen_rate(test: str, difference: float, rows: float) -> Inference:
    """Test whether two models' rates, such as accuracies, differ when they are near 0% or 100%.

    Returns a p-value and a confidence interval for `difference`, measured on `rows` examples.
    """
    # The interval is `difference` plus or minus the highest rate that an event could plausibly have
    # and still never occur in `rows` examples (Clopper and Pearson's bound).

    def interval(level: float) -> Interval:
        reach = 1 - (level / 2) ** (1 / rows)
        return max(difference - reach, -1), min(difference + reach, 1)

    p_value = min(1.0, 2 * max(1 - abs(difference), 0) ** rows)
    return Inference(test=test, estimate=difference, p_value=p_value, interval=interval)
