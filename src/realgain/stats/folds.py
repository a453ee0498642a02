"""Tests for cross-validation, whose folds share training rows and so are not independent."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from realgain.arrays import Floats, Ints, sum_by
from realgain.stats.inference import Inference
from realgain.stats.influence import effective_df
from realgain.stats.split_rule import Part
from realgain.stats.student import student

# Repeats reuse the same rows, so they add few degrees of freedom (Bouckaert 2003).
MOST_DF = 9


def corrected_t(differences: Floats, test_fraction: float, most_df: int = MOST_DF) -> Inference:
    """Test whether two models differ, given their score difference on each cross-validation fold.

    This is Nadeau and Bengio's (2003) t-test, which allows for the folds' shared training rows.
    `test_fraction` is the share of the rows that each fold tests on: 0.2 for 5 folds.
    """
    folds = len(differences)
    variance = differences.var(ddof=1) * (1 / folds + test_fraction / (1 - test_fraction))
    mean = float(differences.mean())
    return student("corrected-t", mean, math.sqrt(variance), min(folds - 1, most_df))


def five_by_two(differences: Floats) -> Inference:
    """Test whether two models differ, from 5 repeats of 2-fold cross-validation.

    `differences` is the 5 × 2 table of their score differences. This is Dietterich's (1998) test,
    which reports the first fold's difference as its estimate.
    """
    variance = float(np.var(differences, axis=1, ddof=1).mean())
    result = student("5x2cv", float(differences[0, 0]), math.sqrt(variance), 5)
    result = replace(result, mean_difference=float(differences.mean()))
    return result.with_details(interval_of="the first fold's difference")


def out_of_fold_variance(gaps: Floats, repeat: Ints, unit: Ints, weights: Floats) -> Part:
    """Return the variance of the mean score difference between two cross-validated models.

    The arrays have an entry for each tested row: its score difference (`gaps`), which repeat of the
    cross-validation it is from, its row or group number (`unit`), and its weight. The variance is
    NaN if a repeat tests only one row or group.
    """
    tables, seen = [], []
    for own in (repeat == each for each in np.unique(repeat)):
        codes, place = np.unique(unit[own], return_inverse=True)
        if len(codes) < 2:
            return Part(math.nan, 0)
        of_rows = weights[own] / weights[own].sum()
        mean, shares = of_rows @ gaps[own], sum_by(place, of_rows)
        leverage = np.sqrt((1 - 1 / len(codes)) / (1 - shares))
        tables.append(mean + len(codes) * leverage * sum_by(place, of_rows * (gaps[own] - mean)))
        seen.append(codes)
    df = effective_df(shares, np.ones(len(shares)))
    if all(np.array_equal(seen[0], each) for each in seen):
        return Part(_inflated_variance(np.array(tables)), df)
    return Part(float(np.mean([_inflated_variance(each[None]) for each in tables])), df)


def _inflated_variance(differences: Floats) -> float:
    """Cautiously estimate the variance of two cross-validated models' mean score difference.

    It is inflated to allow for luck in the training data. `differences` has a row for each repeat
    of the cross-validation, and a column for each example or group.
    """
    # Changes between repeats show that training is unstable, so they count for more. The factors
    # were tuned by simulation, and have no proof.
    repeats, rows = differences.shape
    of_means = float(differences.mean(axis=0).var(ddof=1))
    if repeats == 1:
        return 2.5 * of_means / rows
    within = float(differences.var(axis=0, ddof=1).mean())
    between = max(of_means - within / repeats, 0)
    return min(1.5 * between + 4 * within, 2.5 * (between + within)) / rows


def posterior(gain: float, standard_error: float, df: float, margin: float) -> dict[str, float]:
    """Return the probabilities that the candidate model is worse, equivalent or better.

    `gain` is its measured lead over the baseline, give or take `standard_error`. "Equivalent"
    means that the true lead is within `margin` of zero.
    """
    # Corani and Benavoli (2015): the true lead follows Student's t with `df` degrees of freedom.
    worse = float(stdtr(df, (-margin - gain) / standard_error))
    better = float(stdtr(df, (gain - margin) / standard_error))
    within = {"probability_equivalent": max(0.0, 1 - worse - better)} if margin else {}
    return {"probability_worse": worse, **within, "probability_better": better}
