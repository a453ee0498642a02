"""Estimates the chance that model A beats model B on a task, if each is trained just once."""

from collections.abc import Sequence

import numpy as np

from realgain.arrays import Floats
from realgain.stats.binomial import wilson
from realgain.stats.inference import Interval


def win_shares(ours: Floats, theirs: Floats) -> tuple[Floats, Floats]:
    """Return, for each run's score, the fraction of the other model's runs that it beats.

    The first array is for `ours` and the second for `theirs`. A tie counts as half a win.
    """
    wins = (1 + np.sign(np.subtract.outer(ours, theirs))) / 2
    return wins.mean(axis=1), 1 - wins.mean(axis=0)


def design_effect(scores: Floats) -> float:
    """Measure whether the training runs that do well on one task also do well on the others.

    Returns about 1 if the tasks are unrelated, and up to the number of tasks if their scores rise
    and fall together. `scores` has a row for each task and a column for each run.
    """
    # This is the factor by which the link between tasks multiplies the variance of their mean.
    varying = scores[np.ptp(scores, axis=1) > 0]
    standard = (varying - varying.mean(axis=1, keepdims=True)) / varying.std(axis=1, keepdims=True)
    return float(standard.sum(axis=0).var() / max(len(varying), 1))


def score_interval(
    chance: float, runs: Sequence[tuple[int, int]], inflation: float, level: float
) -> Interval:
    """Return a confidence interval for `chance`, how often one model wins across training runs.

    `runs` has both models' numbers of runs in each task. An `inflation` above 1 widens the
    interval, and a `level` of 0.05 means 95%.
    """
    factor = sum((n + m + 1) / (3 * n * m) for n, m in runs) / len(runs) ** 2
    # Wilson's "score" interval does not shrink to a point when one model always wins.
    return wilson(chance, 1 / (inflation * factor)).interval(level) or (0, 1)
