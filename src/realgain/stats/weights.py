"""The t-test for rows with sample weights, where a few heavy rows make a result less sure."""

import math

from realgain.arrays import Floats
from realgain.stats.inference import Inference
from realgain.stats.influence import Influence
from realgain.stats.student import student

# With fewer degrees of freedom there is no verdict, and under SOUND_DF there is a warning.
LEAST_DF = 3
SOUND_DF = 20


def effective_rows(shares: Floats, counts: Floats) -> float:
    """Return how many equally weighted rows the weighted rows are worth (effective sample size).

    `shares` has rows' fractions of the total weight, and `counts` how many rows have each. The
    formula is from Kish (1965).
    """
    return 1 / float((counts * shares**2).sum())


def weighted_df(shares: Floats, counts: Floats) -> float:
    """Return roughly how many rows back up a weighted mean's error bar (its degrees of freedom).

    It is small if a few rows have most of the weight. The arguments describe the weights:
    `counts[i]` rows each have the fraction `shares[i]` of the total.
    """
    # Satterthwaite's formula.
    squares = shares**2
    return min(float(counts.sum()) - 1, float((counts @ squares) ** 2 / (counts @ squares**2)))


def weighted_t(influence: Influence, *, right_or_wrong: bool) -> Inference:
    """Test whether two models' scores differ, by a t-test for rows that have sample weights.

    `influence` holds the difference in score, and how much each row moves it. Set `right_or_wrong`
    if every score is 0 or 1, which makes the test a little more cautious.
    """
    # With 0/1 scores the models may agree on all the heavily weighted rows by luck, so the variance
    # is raised as if they disagreed on one more row.
    shares, counts = influence.shares, influence.counts
    variance = influence.variance + right_or_wrong / effective_rows(shares, counts) ** 2
    return student("weighted-t", influence.value, math.sqrt(variance), weighted_df(shares, counts))
