"""Tests thousands of pairs of models at once for a difference in accuracy (McNemar's test).

The p-values are exact. The confidence intervals are approximated, for speed.
"""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from scipy.special import betainc, ndtri

from realgain.arrays import Floats
from realgain.stats.inference import Inference, Interval
from realgain.stats.mcnemar import McNemarNoise

# From so many of each kind of row, the ends are within a thousandth of the interval's width.
LEAST_COUNT = 150


def mcnemar_many(losses: Floats, gains: Floats, rows: Floats) -> Iterator[tuple[int, Inference]]:
    """Test many pairs of models at once for a difference in accuracy, by McNemar's test.

    For each pair, `losses` counts the rows where the baseline is right and the candidate wrong, and
    `gains` the reverse. Yield (index of the pair, result), skipping pairs with fewer than
    `LEAST_COUNT` losses, gains or agreements.
    """
    enough = np.minimum(np.minimum(gains, losses), rows - gains - losses) >= LEAST_COUNT
    gains, losses, rows = gains[enough], losses[enough], rows[enough]
    p_values = np.minimum(
        2 * betainc(np.maximum(gains, losses), np.minimum(gains, losses) + 1, 0.5), 1
    )

    @cache
    def ends(level: float) -> list[list[float]]:
        low, high = _lower_end(gains, losses, rows, level), -_lower_end(losses, gains, rows, level)
        # The exact p-value says on which side of zero an end lies.
        significant, near = p_values < level, 1e-9 * (high - low)
        low = np.where(significant & (gains > losses), np.maximum(low, near), np.minimum(low, 0))
        high = np.where(
            significant & (gains < losses), np.minimum(high, -near), np.maximum(high, 0)
        )
        return np.array([low, high]).T.tolist()

    def interval(number: int, level: float) -> Interval:
        low, high = ends(level)[number]
        return low, high

    found = np.array([np.flatnonzero(enough), gains, losses, rows, p_values]).T.tolist()
    for number, (place, gain, loss, size, p) in enumerate(found):
        result = Inference(
            test="mcnemar",
            estimate=(gain - loss) / size,
            p_value=p,
            interval=partial(interval, number),
            noise=McNemarNoise((gain + loss) / size, size),
        )
        yield int(place), result


def _lower_end(gains: Floats, losses: Floats, rows: Floats, level: float) -> Floats:
    """Return the lower end of the confidence interval for each pair of models' accuracy gain.

    `gains` and `losses` count the rows that only the candidate, or only the baseline, got right.
    """
    # As in `mcnemar`, one formula holds for an end above zero, and another for an end below.
    differing, z = gains + losses, float(ndtri(level / 2))
    lean = _beta_moments(gains, losses + 1)
    lean = [2 * lean[0] - 1, *(2**order * each for order, each in enumerate(lean[1:], start=2))]
    above = _quantile(_beta_moments(differing, rows - differing + 1), lean, z)
    below = _quantile(_beta_moments(differing + 1, rows - differing), lean, z)
    return np.where(above > 0, above, below)


def _beta_moments(a: Floats, b: Floats) -> list[Floats]:
    """Describe an uncertain success rate, after `a` successes and `b` failures.

    Return its mean m, then the averages of (rate − m)², (rate − m)³ and (rate − m)⁴.
    """
    # The rate follows the distribution Beta(a, b).
    n = a + b
    variance = a * b / (n**2 * (n + 1))
    third = 2 * (b - a) * variance / (n * (n + 2))
    fourth = 3 * variance * (a * b * (n - 6) + 2 * n**2) / (n**2 * (n + 2) * (n + 3))
    return [a / n, variance, third, fourth]


def _quantile(first: list[Floats], second: list[Floats], z: float) -> Floats:
    """Approximate a percentile of the product of two independent, uncertain numbers.

    `first` and `second` describe one each, in the form that `_beta_moments` returns.
    `z` picks the percentile, as on a bell curve: −1.96 for the 2.5th, 0 for the median.
    """
    (x, x2, x3, x4), (y, y2, y3, y4) = first, second
    # This is a Cornish-Fisher expansion from the moments, where `mcnemar` searches instead.
    # The product less its mean is y·dx + (x + dx)·dy.
    square = x * x + x2
    cube = x**3 + 3 * x * x2 + x3
    variance = y * y * x2 + square * y2
    third = y**3 * x3 + 3 * y * y2 * (2 * x * x2 + x3) + cube * y3
    fourth = (
        y**4 * x4
        + 6 * y * y * y2 * (x * x * x2 + 2 * x * x3 + x4)
        + 4 * y * y3 * (3 * x * x * x2 + 3 * x * x3 + x4)
        + y4 * (x**4 + 6 * x * x * x2 + 4 * x * x3 + x4)
    )
    skew, excess = third / variance**1.5, fourth / variance**2 - 3
    shift = z + skew * (z * z - 1) / 6 + excess * (z**3 - 3 * z) / 24
    return x * y + np.sqrt(variance) * (shift - skew**2 * (2 * z**3 - 5 * z) / 36)
