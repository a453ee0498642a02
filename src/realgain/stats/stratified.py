"""Helps work out how uncertain a score is when it is averaged over a benchmark's tasks."""

from realgain.arrays import Floats


def equal_spread_df(sizes: Floats) -> float:
    """Return the effective sample size of an average over equally noisy tasks of `sizes` rows.

    Small tasks drag it down: two tasks of 100 rows give 198, but tasks of 10 and 190 give about 10.
    """
    # The result is in degrees of freedom. A size may count groups instead of rows.
    return satterthwaite(1 / sizes, sizes - 1)


def satterthwaite(variances: Floats, dfs: Floats) -> float:
    """Combine the sample sizes (`dfs`) of several noisy measurements into one for their sum.

    The noisiest measurements, those with the largest `variances`, count the most.
    """
    # Sizes are in degrees of freedom: 9 for a variance measured on 10 rows.
    # Satterthwaite's formula (1946).
    shares = variances / variances.sum()
    return float(1 / (shares**2 / dfs).sum())


def cautious_df(variances: Floats, sizes: Floats) -> float:
    """Return the effective sample size of an average over tasks, erring on the low side.

    It is below the total of the tasks' `sizes`, far below if a small task has most of the noise.
    `variances` says how noisy each task's score is.
    """
    # Without the cap, a small task whose variance is low by luck would raise the count.
    cap = equal_spread_df(sizes)
    return min(cap, satterthwaite(variances, sizes - 1)) if variances.any() else cap


def unseen_variance(sizes: Floats) -> float:
    """Return a safety margin to add to the variance of an accuracy difference averaged over tasks.

    In a small task, two models may agree on every row by luck. The margin is what one more
    disagreement would add. `sizes` has each task's number of rows.
    """
    return float((sizes**-3.0).sum() / (1 / sizes).sum()) / len(sizes) ** 2
