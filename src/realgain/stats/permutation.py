"""Tests whether two models differ by more than chance, by shuffling outputs between them."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from realgain.arrays import Bools, Floats
from realgain.stats.inference import Inference
from realgain.stats.resampling import Resampling, Statistic, share_as_extreme


def paired_permutation(
    difference: Statistic,
    counts: Floats,
    differing: Bools,
    tolerance: float,
    resampling: Resampling,
    *,
    slow: bool = False,
) -> Inference:
    """Test whether two models differ, by swapping their outputs on random examples or groups.

    The p-value is small if the swaps rarely give a score difference as large as the real one.
    """
    # Identical examples are stored once, and `counts` says how many copies each has.
    units = len(counts)
    # `difference` takes how many copies of each to swap, and returns the score difference.
    observed = float(difference(np.zeros((1, units)))[0])
    # Exchanging a unit on which the models agree changes nothing.
    movable = round(counts[differing].sum())
    enumerated = movable <= math.log2(resampling.resamples)
    if enumerated:
        owners = np.repeat(np.flatnonzero(differing), counts[differing].astype(int))
        values = _every_exchange(difference, owners, units)
    else:
        values = resampling.run(_coin_flips(counts), difference, units, slow=slow)
    least_p = min(1.0, 2.0 ** (1 - counts.sum()))
    return _tally(observed, values, tolerance, least_p, enumerated=enumerated)


def _every_exchange(difference: Statistic, owners: np.ndarray, units: int) -> Floats:
    values = []
    batch = max(1, (1 << 18) // units)
    for first in range(0, 2 ** len(owners), batch):
        numbers = np.arange(first, min(first + batch, 2 ** len(owners)))
        moved = np.zeros((len(numbers), units))
        for bit, owner in enumerate(owners):
            moved[:, owner] += (numbers >> bit) & 1
        values.append(difference(moved))
    return np.concatenate(values)


def _coin_flips(counts: Floats) -> Callable[[np.random.Generator, int], Floats]:
    units, copies = len(counts), counts.astype(np.int64)
    if copies.max() > 1:
        return lambda rng, size: rng.binomial(copies, 0.5, (size, units)).astype(float)
    return lambda rng, size: rng.integers(2, size=(size, units), dtype=bool).astype(float)


def unpaired_permutation(
    baseline: Floats, candidate: Floats, tolerance: float, resampling: Resampling
) -> Inference:
    """Test whether two models' mean scores differ, by shuffling the scores between the models."""
    pooled = np.concatenate([baseline, candidate])
    pooled = np.sort(pooled) - np.median(pooled)
    # Dealing the smaller side makes the draws the same whichever model is the baseline.
    dealt = min(len(baseline), len(candidate))
    chosen = np.arange(len(pooled)) < dealt

    def gap(sides: Floats) -> Floats:
        return sides @ pooled / dealt - (1 - sides) @ pooled / (len(pooled) - dealt)

    arrangements = math.comb(len(pooled), dealt)
    if enumerated := arrangements <= resampling.resamples:
        picks = np.array(list(itertools.combinations(range(len(pooled)), dealt)))
        sums = pooled[picks].sum(axis=1)
        values = sums / dealt - (pooled.sum() - sums) / (len(pooled) - dealt)
    else:
        values = resampling.run(
            lambda rng, size: rng.permuted(np.tile(chosen * 1.0, (size, 1)), axis=1),
            gap,
            len(pooled),
        )
    least_p = min(1.0, (2 if len(baseline) == len(candidate) else 1) / arrangements)
    observed = float(candidate.mean() - baseline.mean())
    return _tally(observed, values, tolerance, least_p, enumerated=enumerated)


def _tally(
    observed: float, values: Floats, tolerance: float, least_p: float, *, enumerated: bool
) -> Inference:
    """Turn the score differences from shuffling two models' outputs (`values`) into a result.

    Its p-value is the share of them that are at least as far from 0 as the real one, `observed`.
    """
    # An arrangement on which the metric is undefined counts against significance.
    undefined = ~np.isfinite(values)
    extreme = int((undefined | (np.abs(values) >= abs(observed) - tolerance)).sum())
    return Inference(
        test="permutation",
        estimate=observed,
        p_value=share_as_extreme(extreme, len(values), enumerated=enumerated),
        undefined_share=float(undefined.mean()),
        extras={"enumerated": enumerated},
        least_p=least_p if enumerated else max(least_p, 1 / (len(values) + 1)),
    )
