"""Makes tests stricter when there are many comparisons, since some would win by luck alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from realgain.arrays import Floats, Ints

# With more pairs than the first, max-T saves time with fewer draws, in single precision.
_MANY_PAIRS, _PAIRS_AT_ONCE = 2_000, 64


@dataclass(frozen=True)
class Corrected:
    p_adjusted: Floats
    level: float
    """The level of the intervals. Holm and BH have none that match, so theirs is alpha."""


def correct(correction: str, p_values: Floats, hidden: int, alpha: float) -> Corrected:
    """Return the p-values, increased to allow for the lucky wins that many comparisons bring.

    `correction` names the method, such as "holm". `hidden` counts comparisons not in `p_values`.
    """
    # Hidden comparisons count as p = 1.
    family = max(len(p_values) + hidden, 1)
    if correction == "none":
        return Corrected(p_values, alpha)
    if correction == "bonferroni":
        return Corrected(np.minimum(p_values * family, 1), alpha / family)
    order = np.argsort(p_values)
    ordered, place = p_values[order], np.arange(len(order))
    if correction == "holm":
        stepped = np.maximum.accumulate(ordered * (family - place))
    else:
        stepped = np.minimum.accumulate((ordered * family / (place + 1))[::-1])[::-1]
    return Corrected(np.minimum(stepped, 1)[np.argsort(order)], alpha)


def _chances(alpha: float) -> Floats:
    """Return a sorted grid of probabilities from 0.002 to 1, including `alpha` if in range."""
    # Below these the draws are too few to beat Bonferroni's bound, which is tight there.
    return np.unique(np.append(np.geomspace(0.002, 1, 200), max(alpha, 0.002)))


def max_t(
    p_values: Floats, covariance: Floats, pairs: Ints, hidden: int, alpha: float, seed: int
) -> Corrected:
    """Return the p-values, increased to allow for the lucky wins that many comparisons bring.

    How much luck can do is measured by simulating models that are all equally good.
    `hidden` counts comparisons that were made but are not in `p_values`.
    """
    # This is the max-T method, which raises p-values less if the comparisons are correlated.
    smallest = _smallest_p_values(covariance, pairs, seed)
    chances = _chances(alpha)
    levels = np.clip(np.quantile(smallest, chances), chances / len(pairs), chances)
    levels = np.concatenate([[0, 0.001 / len(pairs)], levels[:-1], [1]])
    chances = np.concatenate([[0, 0.001], chances]) + hidden * levels
    return Corrected(
        np.minimum(np.interp(p_values, levels, chances), 1),
        float(np.interp(alpha, chances, levels)),
    )


def resampled_max_t(
    p_values: Floats, smallest: Sequence[Floats], others: int, hidden: int, alpha: float
) -> Corrected:
    """Return the p-values, increased to allow for the lucky wins that many comparisons bring.

    `smallest` shows what luck can do: the lowest p-value in each random redraw of the data.
    `others` counts the comparisons that were not redrawn, and `hidden` those not in `p_values`.
    """
    # `smallest` has an array for each set of comparisons that were redrawn together.
    # This max-T method also mends p-values that are a little off.
    chances = _chances(alpha)
    # Below the resamples' reach, the chance falls in proportion to the level.
    curves = [np.append(0, np.minimum(np.quantile(own, chances), chances)) for own in smallest]
    levels = np.unique(np.concatenate([*curves, [1]]))
    flukes = sum(np.interp(levels, curve, np.append(0, chances)) for curve in curves)
    # Comparisons that are not shown are taken to be like those that are.
    flukes = (flukes + others * levels) * (1 + hidden / len(p_values))
    return Corrected(
        np.minimum(np.interp(p_values, levels, flukes), 1), float(np.interp(alpha, flukes, levels))
    )


def _smallest_p_values(covariance: Floats, pairs: Ints, seed: int) -> Floats:
    """Simulate equally good models many times, and return each simulation's smallest p-value."""
    # Each row of `pairs` is one comparison: the indexes, in `covariance`, of its two scores.
    first, second = pairs.T
    own = covariance[first, first] + covariance[second, second]
    variance = own - 2 * covariance[first, second]
    varying = variance > 1e-12 * own
    if not varying.any():
        return np.zeros(1)
    first, second, spread = first[varying], second[varying], np.sqrt(variance[varying])

    # Correlations put metrics of any size on one scale. They may be singular, so no Cholesky.
    scale = np.sqrt(np.diag(covariance))
    safe = np.where(scale > 0, scale, 1)
    values, vectors = np.linalg.eigh(covariance / np.outer(safe, safe))
    root = scale[:, None] * (vectors * np.sqrt(np.where(values > 1e-12, values, 0))) @ vectors.T

    rng = np.random.default_rng(seed)
    batches = 10 if len(first) > _MANY_PAIRS else int(np.clip(2000 // len(first), 20, 100))
    draws = [root @ rng.standard_normal((len(root), 1000)) for _ in range(batches)]
    if len(first) > _MANY_PAIRS:
        # Single precision halves the work, and is far finer than the draws' own noise.
        unit = spread.max()
        draws = [(each / unit).astype(np.float32) for each in draws]
        spread = (spread / unit).astype(np.float32)
    largest = [_largest_gap(each, first, second, spread) for each in draws]
    return 2 * ndtr(-np.concatenate(largest).astype(float))


def _largest_gap(values: Floats, first: Ints, second: Ints, spread: Floats) -> Floats:
    """Return each simulation's largest gap between two scores, as a multiple of its usual noise."""
    # `values` has a row for each score and a column for each simulation. `first` and `second` hold
    # each pair's row indexes, and `spread` the standard error of its difference.
    # Pairs are taken in blocks that fit the CPU cache.
    largest = np.zeros(values.shape[1], dtype=values.dtype)
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        gaps = values[second[part]]
        gaps -= values[first[part]]
        gaps *= 1 / spread[part, None]
        np.maximum(largest, np.abs(gaps, out=gaps).max(axis=0), out=largest)
    return largest
