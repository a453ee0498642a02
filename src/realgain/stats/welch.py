"""Test whether two separate lists of scores differ in mean (Welch's t-test, 1947)."""

import math
from dataclasses import replace

import numpy as np

from realgain.arrays import Floats
from realgain.stats.inference import EffectSize, Inference
from realgain.stats.split_rule import Part, split_t
from realgain.stats.stratified import satterthwaite
from realgain.stats.student import FEW_RUNS


def welch(baseline: Floats, candidate: Floats) -> Inference:
    """Test whether two models' mean scores differ, given each one's scores (Welch's t-test).

    If a model has only one score, that score is treated as exact.
    """
    sides = [side for side in (baseline, candidate) if len(side) > 1]
    variances = np.array([side.var(ddof=1) for side in sides])
    runs = np.array([len(side) for side in sides], dtype=float)
    return welch_of_summaries(float(candidate.mean() - baseline.mean()), variances, runs)


def welch_of_summaries(estimate: float, variances: Floats, runs: Floats) -> Inference:
    """Test whether two models' mean scores differ, by Welch's t-test on summary figures.

    `estimate` is the difference of the means. `variances` and `runs` have each model's variance
    between runs and its number of runs.
    """
    # If the run counts are unequal and one is under `FEW_RUNS`, each model keeps its own degrees of
    # freedom, since pooling them (Satterthwaite) would be overconfident.
    of_means = variances / runs
    parts = [Part(float(of_means.sum()), satterthwaite(of_means, runs - 1))]
    if runs.min() < min(FEW_RUNS, runs.max()):
        parts = list(map(Part, of_means.tolist(), (runs - 1).tolist()))
    size = EffectSize(estimate / math.sqrt(variances.mean()), "Cohen's d")
    return replace(split_t("welch", estimate, parts), effect_size=size)
