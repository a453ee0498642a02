"""Estimate the mean human grade from an automatic judge's grades plus a few human ones.

This is PPI++ (Angelopoulos, Duchi and Zrnic 2023), written as a regression. Its uncertainty is
found by leaving out one row or group at a time (a jackknife).
"""

import math
from dataclasses import dataclass

import numpy as np

from realgain.arrays import Floats, Ints, sum_by
from realgain.stats.weights import weighted_df

# A z-score that a random sample reaches once in a thousand.
_NOT_CHANCE = 3.3


@dataclass(frozen=True)
class Corrected:
    estimate: float
    slope: float
    """How far the judge is trusted: 0 leaves the human labels alone."""
    variance: float
    df: float


def corrected_mean(
    judge: Floats, human: Floats, groups: Ints | None, pad: float, weights: Floats | None = None
) -> Corrected:
    """Estimate the mean grade that people would give all rows, when they graded only some.

    `judge` has an automatic judge's grade for every row, and `human` has people's grades or NaN.
    `pad` raises the estimate's variance, in case the few human grades missed the judge's rare
    errors.
    """
    labelled = ~np.isnan(human)
    rows, labels = len(judge), int(labelled.sum())
    centre = float(human[labelled].mean())
    # Centred and scaled, sums of squares keep their digits and round-off has one size.
    scale = float(np.ptp(judge)) or 1.0
    x = (judge - judge[labelled].mean()) / scale
    y = np.where(labelled, human - centre, 0.0)
    terms = np.array([np.ones(rows), x, labelled, x * labelled, y, x * x * labelled, x * y])
    terms *= 1 if weights is None else weights
    totals = terms.sum(axis=1)
    estimate, slope = _regression(totals)

    units, variance = terms, 0.0
    if groups is not None:
        codes = np.unique(groups, return_inverse=True)[1]
        units = np.array([sum_by(codes, term) for term in terms])
    elif weights is None:
        units, rest = terms[:, labelled], x[~labelled]
        variance = slope**2 * len(rest) * rest.var(ddof=1) / rows**2 if len(rest) > 1 else 0.0
    sizes = units[2][units[2] > 0]
    df: float = len(sizes) - 2
    worth = float(labels)
    if weights is not None:
        df = min(df, weighted_df(sizes / sizes.sum(), np.ones(len(sizes))))
        worth = totals[2] ** 2 / (terms[2] ** 2).sum()
    if df < 1:
        variance = math.nan
    else:
        without_one = _regression(totals[:, None] - units)[0]
        variance += (len(without_one) - 1) * without_one.var()
        variance += pad * ((rows - labels) / (rows * worth)) ** 2
    return Corrected(centre + float(estimate), float(slope) / scale, float(variance), df)


def _regression(sums: Floats) -> tuple[Floats, Floats]:
    """Fit a line that predicts human grades (y) from an automatic judge's grades (x).

    Return the predicted mean human grade over all rows, and the line's slope. `sums` has the count
    and Σx of all rows, then the count, Σx, Σy, Σx² and Σxy of the rows that people graded.
    """
    rows, all_x, labels, x, y, xx, xy = sums
    spread = xx - x * x / labels
    varies = spread > 1e-12 * labels
    slope = np.where(varies, np.maximum(xy - x * y / labels, 0) / np.where(varies, spread, 1), 0)
    return y / labels + slope * (all_x / rows - x / labels), slope


def unlike_the_rest(judge: Floats, chosen: Floats, units: Ints) -> bool:
    """Whether the rows that people labelled seem not to be a random sample of all the rows.

    It checks whether an automatic judge's grades (`judge`) differ between them and the rest.
    """
    # `chosen` is 1 for a labelled row and 0 for another, minus the fraction that is labelled.
    for values in (judge, np.abs(judge)):
        centred = values - values.mean()
        products = chosen * centred
        # The second bound holds where whole units were labelled, and their rows move together.
        variance = max(
            chosen.var() * centred @ centred, sum_by(units, products).var() * units.max()
        )
        if products.sum() ** 2 > _NOT_CHANCE**2 * variance and np.ptp(values) > 1e-9:
            return True
    return False
