"""Test a score difference when rows come in a few groups, such as several rows per patient.

It simulates chance differences by randomly flipping and scaling what each group contributes.
"""

# This is the null-imposed wild cluster bootstrap-t (Cameron, Gelbach and Miller 2008). It runs on
# leave-one-group-out values (MacKinnon, Nielsen and Webb 2023), so it serves any metric.

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.special import stdtr

from realgain.arrays import Floats
from realgain.stats.inference import UNBOUNDED, Inference, Interval, invert, less_certain
from realgain.stats.influence import Influence
from realgain.stats.resampling import Resampling, share_as_extreme
from realgain.stats.student import jackknife

# The fewest groups, and degrees of freedom if they are unequal, that allow a test.
LEAST_GROUPS = 5
LEAST_DF = 3
# With fewer degrees of freedom, the interval is rough.
SOUND_DF = 10
# From here on, Student's t is as good as the bootstrap, and far quicker.
STUDENT_DF = 100

# Webb's (2023) six weights, which give few groups more distinct resamples than signs do.
_WEBB = np.sqrt([1.5, 1, 0.5, 0.5, 1, 1.5]) * [-1, -1, -1, 1, 1, 1]
# The numbers of groups between which a large family shares resamples of random signs.
_LEAST_FOR_SIGNS, _MOST_FOR_SIGNS = 10, 1_000
_PAIRS_AT_ONCE = 64
# Up to this many random weights are kept in memory for the next pair.
_KEPT_WEIGHTS = 5_000_000
# Batches stay in the processor's cache, and too small for BLAS to start its threads.
_BATCH, _BATCH_WEIGHTS = 8192, 60_000


def wild_cluster(
    influence: Influence, spread: float, resampling: Resampling, bounds: Interval = UNBOUNDED
) -> Inference:
    """Test whether a difference is more than luck, when rows come in groups such as patients.

    `influence` holds the difference, and how it changes when each group is left out. `spread` is
    a rough guess (above 0) at how far luck moves it, and `bounds` are its possible extremes.
    """
    # `spread` guides the search for the confidence interval, which stays within `bounds`.
    # Groups that agree exactly would otherwise divide by zero. The row-level floor decides then.
    least = 1e-9 * spread
    result = jackknife(influence, "wild-cluster") if influence.variance > least**2 else None
    result = result and result.with_details(resamples=0)
    groups = len(influence.drops)
    least_p = 6.0 ** (1 - groups)
    if result and resampling.shared and groups < _LEAST_FOR_SIGNS:
        floor = Inference(test=result.test, estimate=result.estimate, p_value=least_p)
        return replace(less_certain(result, floor), least_p=least_p)
    # In a large family the resamples go to the correction: see `smallest_p_values`.
    if result and (influence.df >= STUDENT_DF or resampling.shared):
        return result

    resampling = resampling.for_one()
    enumerated = groups <= math.log(resampling.resamples, 6)
    draws = 6**groups if enumerated else resampling.resamples
    observed = max(float((influence.residuals**2).sum()), least**2)

    def threshold(delta: float) -> float:
        return (influence.value - delta) ** 2 / observed * (1 - 1e-9)

    def p(curves: Floats, delta: float) -> float:
        extreme = _count_extreme(curves, influence.value - delta, threshold(delta))
        return share_as_extreme(extreme, draws, enumerated=enumerated)

    def interval(level: float) -> Interval | None:
        # Worked out again, not kept: a leaderboard would hold every pair's draws at once.
        curves = _curves(influence, resampling, enumerated)
        peaks = _peaks(curves)

        def p_quickly(delta: float) -> float:
            return p(curves.compress(peaks >= threshold(delta), axis=1), delta)

        return invert(p_quickly, influence.value, spread, bounds, precision=1e-3)(level)

    return replace(
        result or Inference(test="wild-cluster", estimate=influence.value, p_value=None),
        p_value=p(_curves(influence, resampling, enumerated), 0.0),
        interval=interval,
        least_p=max(least_p, 1 / (draws + 1)),
    ).with_details(resamples=draws, enumerated=enumerated)


def smallest_p_values(
    pairs: Sequence[tuple[Influence, Influence]], resampling: Resampling
) -> Floats | None:
    """Show how big a win luck alone can give when many `pairs` of models are compared.

    Simulate many experiments with equally good models, and return each experiment's smallest
    p-value among the pairs. Return None if the data do not suit this simulation.
    """
    # This is the max-T correction. All pairs share the resamples, which keeps their correlation.
    shares, df = pairs[0][0].shares, pairs[0][0].df
    # A dominant group fools the signs. With many groups the t-tests are sound, and signs costly.
    if df < SOUND_DF or (df >= STUDENT_DF and len(shares) > _MOST_FOR_SIGNS):
        return None
    inflation = 1 / (1 - shares)
    models = {id(each): each for pair in pairs for each in pair}
    place = {key: number for number, key in enumerate(models)}
    first, second = np.array([(place[id(one)], place[id(other)]) for one, other in pairs]).T
    # Inflated for leverage: a large group pulls the estimate toward itself, and hides its error.
    terms = np.array([each.residuals for each in models.values()]) * inflation
    terms /= np.abs(terms).max() or 1
    weighted = (terms * inflation) @ terms.T
    own = weighted[first, first] + weighted[second, second]
    squares = own - 2 * weighted[first, second]
    varying = squares > 1e-12 * own
    if not varying.any():
        return None
    first, second, squares = first[varying], second[varying], squares[varying]
    leverage = float(shares**2 @ inflation)

    def largest(signs: Floats) -> Floats:
        sums, crossed = (
            np.einsum("mg,rg->mr", each, signs) for each in (terms, terms * shares * inflation)
        )
        most = np.zeros(len(signs))
        for start in range(0, len(first), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            gap = sums[second[part]] - sums[first[part]]
            cross = crossed[second[part]] - crossed[first[part]]
            variance = squares[part, None] - gap * (2 * cross - gap * leverage)
            most = np.maximum(most, (gap * gap / np.maximum(variance, 1e-300)).max(axis=0))
        return most

    statistics = resampling.run(
        lambda rng, size: rng.choice([-1.0, 1.0], (size, len(shares))), largest, len(shares)
    )
    return 2 * stdtr(df, -np.sqrt(statistics))


def _curves(influence: Influence, resampling: Resampling, enumerated: bool) -> Floats:
    """Simulate the experiment many times, and return each outcome as a formula to evaluate later.

    The formula turns a supposed true gap between the models into how far from it that simulation
    lands, relative to its noise. The array has a column of five coefficients per simulation.
    """
    # `_count_extreme` evaluates them, so trying another gap needs no new simulation.
    # Each column gives one resample's t statistic as a function of the true difference.
    # The rows are a, b, c₀, c₁ and c₂ in t² = (a + b·d)² / (c₀ + c₁·d + c₂·d²), at a distance d
    # from the estimate. They come from expanding (Σv·s)² / Σ(v·s − w·Σv·s)², where s = e + w·d, for
    # the groups' residuals e, fractions of the rows w and random weights v.
    e, w = influence.residuals, influence.shares
    plain, squared = np.array([e, w, e * w, w * w]), np.array([e * e, e * w, w * w])
    ww = (w**2).sum()

    def of(weights: Floats) -> Floats:
        a, b, sum_ew, sum_ww = plain @ weights
        square_ee, square_ew, square_ww = squared @ weights**2
        constant = square_ee - a * (2 * sum_ew - a * ww)
        linear = 2 * (square_ew - a * sum_ww - b * (sum_ew - a * ww))
        return np.array([a, b, constant, linear, square_ww - b * (2 * sum_ww - b * ww)])

    if len(e) * resampling.resamples <= _KEPT_WEIGHTS:
        return np.hstack([of(batch) for batch in _kept_weights(len(e), resampling, enumerated)])
    return resampling.run(
        lambda rng, size: _WEBB.take(rng.integers(6, size=(size, len(e)), dtype=np.uint8)),
        lambda weights: of(weights.T).T,
        len(e),
    ).T


def _count_extreme(curves: Floats, d: float, threshold: float) -> int:
    extreme = 0
    for start in range(0, curves.shape[1], _BATCH):
        a, b, constant, linear, quadratic = curves[:, start : start + _BATCH]
        beyond = (a + d * b) ** 2 >= threshold * (constant + d * (linear + d * quadratic))
        extreme += int(np.count_nonzero(beyond))
    return extreme


def _peaks(curves: Floats) -> Floats:
    """Return, for each formula made by `_curves`, a number that its value never exceeds."""
    # The bound is on t², and holds whatever the true difference. A resample whose bound is below
    # the observed statistic can be skipped when counting extremes.
    a, b, constant, linear, quadratic = curves
    determinant = constant * quadratic - linear**2 / 4
    sound = determinant > 1e-6 * np.abs(constant * quadratic) + 1e-300
    peaks = (a * (a * quadratic - b * linear) + b * b * constant) / np.where(sound, determinant, 1)
    return np.where(sound & (constant > 0), 1.001 * peaks, np.inf)


@lru_cache(maxsize=1)
def _kept_weights(groups: int, resampling: Resampling, enumerated: bool) -> list[Floats]:
    """Return cached batches of random multipliers, a row per group and a column per simulation.

    `groups` is how many groups of examples there are. If `enumerated`, every possible combination
    of multipliers is listed instead of a random sample.
    """
    # Cached, since every pair of models uses the same ones.
    if enumerated:
        weights = np.array(list(itertools.product(_WEBB, repeat=groups))).T
    else:
        weights = np.random.default_rng(resampling.seed).choice(
            _WEBB, (groups, resampling.resamples)
        )
    batch = min(_BATCH, _BATCH_WEIGHTS // groups)
    return [weights[:, start : start + batch].copy() for start in range(0, weights.shape[1], batch)]
