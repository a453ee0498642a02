"""Helps work out how uncertain a score is when it is averaged over a benchmark's tasks."""

from realgain.arrays import Floats


def equal_spread_df(sizes: Floats) -> float:
    """Return roughly how many data points back the noise estimate of a mean over tasks.

    `sizes` has each task's number of rows or groups. All tasks are taken to be equally noisy.
    """
    return satterthwaite(1 / sizes, sizes - 1)


def satterthwaite(variances: Floats, dfs: Floats) -> float:
    """Return roughly how many data points back a sum of variances: its "degrees of freedom".

    `dfs` has that number for each of `variances`: 9 for one that was measured on 10 rows.
    """
    # Satterthwaite's formula (1946).
    shares = variances / variances.sum()
    return float(1 / (shares**2 / dfs).sum())


def cautious_df(variances: Floats, sizes: Floats) -> float:
    """Return a cautious count of the data points behind the noise estimate of a mean over tasks.

    `variances` and `sizes` have each task's noise and its number of rows or groups.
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
