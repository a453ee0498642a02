"""Computes ROC AUC from the number of rows at each score, without sorting the rows.

A positive's placement is the share of negatives that it outscores, and a negative's the share of
positives that outscore it. AUC is the mean of either (DeLong, DeLong and Clarke-Pearson 1988).
"""

from dataclasses import replace

import narwhals as nw
import numpy as np

from realgain.arrays import Floats
from realgain.backends.lazy.queries import ROWS, WEIGHT, Frame, fetch
from realgain.metrics.scorer import Answers, Scorer, ratio
from realgain.metrics.summed import Summed

# Bins per unit of log(1 + distance from the median), with distance in interquartile ranges.
_BINS_PER_UNIT = 2**15
_NEAR_ONE = 1 - 2.0**-53


def binned(scores: nw.Expr, seen: Floats) -> nw.Expr:
    """Return an expression that replaces each of `scores` by the index of its histogram bin.

    The bins are sized from `seen`, a sample of the scores, and are narrowest near its median.
    """
    if seen.min() >= 0 and seen.max() <= 1:
        # Probabilities crowd against 0 and 1, and their logits do not.
        scores, seen = scores.clip(1e-300, _NEAR_ONE), seen.clip(1e-300, _NEAR_ONE)
        scores, seen = (scores / (1 - scores)).log(), np.log(seen / (1 - seen))
    low, middle, high = np.quantile(np.unique(seen), [0.25, 0.5, 0.75]).tolist()
    standard = (scores - middle) / (high - low or 1.0)
    steps = ((standard.abs() + 1).log() * _BINS_PER_UNIT).floor().cast(nw.Float64)
    return nw.when(standard < 0).then(-1 - steps).otherwise(steps)


def _tallies(frame: Frame, truth: str, score: str, level: str, within: str) -> Frame:
    rows = nw.col(ROWS) * nw.col(WEIGHT) if WEIGHT in frame.columns else nw.col(ROWS)
    positive = nw.col(truth)
    sides = frame.select(
        within, level, low=nw.col(score), positives=rows * positive, negatives=rows * (1 - positive)
    )
    return sides.group_by(within, level).agg(
        nw.col("positives", "negatives").sum(),
        nw.col("low").min(),
        nw.col("low").max().alias("high"),
    )


def with_placement(
    target: Frame, source: Frame, truth: str, score: str, level: str, within: str, name: str
) -> Frame:
    """Add a column `name` to `target` that says how well each row is ranked, for ROC AUC.

    A positive row gets the share of the negative rows in `source` that score lower. A negative row
    gets the share of the positive ones that score higher.
    """
    # Ties count half. Rows are ordered by the column `level` (the score or its bin), separately for
    # each value of the column `within`.

    def share_below(side: str) -> nw.Expr:
        own = nw.col(side)
        below = own.cum_sum().over(within, order_by=level) - own / 2
        return below / own.sum().over(within).clip(lower_bound=1e-300)

    places = _tallies(source, truth, score, level, within).select(
        within, level, beaten=share_below("negatives"), beating=1 - share_below("positives")
    )
    placement = nw.when(nw.col(truth) == 1).then(nw.col("beaten")).otherwise(nw.col("beating"))
    placed = target.join(places, on=[within, level]).with_columns(placement.alias(name))
    return placed.drop("beaten", "beating")


def binning_error(frame: Frame, truth: str, score: str, level: str, within: str) -> float:
    """Return the most that AUC can be off because the scores were rounded into bins.

    A positive and a negative in one bin count as a tie, even if their scores differ.
    """
    pairs = nw.col("positives") * nw.col("negatives")
    blurred = nw.when(nw.col("low") < nw.col("high")).then(pairs).otherwise(0.0)
    tallies = _tallies(frame.filter(nw.col(within) >= 0), truth, score, level, within)
    sums = nw.col("positives", "negatives", "blurred").sum()
    found = fetch(tallies.with_columns(blurred=blurred).group_by(within).agg(sums))
    every = (found["positives"] * found["negatives"]).to_numpy()
    return float((found["blurred"].to_numpy() / 2 / np.maximum(every, 1e-300)).max(initial=0))


def placed_auc(answers: Answers) -> Scorer:
    """Return a scorer that computes ROC AUC from sums over the rows, without sorting them.

    `answers.output` must hold, for each positive, the share of negatives that score lower, and for
    each negative, the share of positives that score higher.
    """
    # These shares are DeLong's placements. The AUC without some rows follows by subtraction:
    # exactly for one row, and approximately for a group.
    assert answers.truth is not None
    positive, placement = answers.truth * 1.0, answers.output
    terms = np.array([positive * placement, positive, (1 - positive) * placement, 1 - positive])
    whole = ratio(*(terms[:2] * answers.weight).sum(axis=1))
    return Summed(
        replace(answers, output=terms.T),
        lambda sums: ratio(sums[0], sums[1]) + (ratio(sums[2], sums[3]) - whole),
    )
