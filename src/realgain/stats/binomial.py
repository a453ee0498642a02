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
    """Return Wilson's confidence interval for a proportion, such as accuracy on `rows` examples."""
    # A finite `df` (degrees of freedom) widens it, for when `rows` is only an estimate, as with
    # grouped examples (Korn and Graubard 1998).

    def interval(level: float) -> Interval:
        pull = float(stdtrit(df, level / 2)) ** 2 / rows
        reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
        return min(low, share), max(high, share)

    return Inference(test="wilson", estimate=share, p_value=0.0, interval=interval)


def unseen_rate(test: str, difference: float, rows: float) -> Inference:
    """Test a `difference` between two rates near 0% or 100%, such as two models' accuracies.

    It allows for errors too rare to have been seen in `rows` examples. `test` names the result.
    """
    # The interval is `difference` plus or minus the highest rate that an event could plausibly have
    # and still never occur in `rows` examples (Clopper and Pearson's bound).

    def interval(level: float) -> Interval:
        reach = 1 - (level / 2) ** (1 / rows)
        return max(difference - reach, -1), min(difference + reach, 1)

    p_value = min(1.0, 2 * max(1 - abs(difference), 0) ** rows)
    return Inference(test=test, estimate=difference, p_value=p_value, interval=interval)
