"""The null-imposed wild cluster bootstrap-t (Cameron, Gelbach and Miller 2008).

It runs on leave-one-group-out values (MacKinnon, Nielsen and Webb 2023), so it serves any metric.
"""

import itertools
import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from realgain.arrays import Floats
from realgain.methods.inference import UNBOUNDED, Inference, Interval, invert
from realgain.methods.influence import Influence
from realgain.methods.resampling import Resampling, share_as_extreme
from realgain.methods.student import jackknife

LEAST_GROUPS = 5
LEAST_DF = 3
SOUND_DF = 10
STUDENT_DF = 100

_WEBB = np.sqrt([1.5, 1, 0.5, 0.5, 1, 1.5]) * [-1, -1, -1, 1, 1, 1]
_KEPT_WEIGHTS = 5_000_000


def wild_cluster(
    influence: Influence, spread: float, resampling: Resampling, bounds: Interval = UNBOUNDED
) -> Inference:
    """`spread` is a positive scale for the search, since the groups' own variance can be zero."""
    # Groups that agree exactly would otherwise divide by zero. The row-level floor decides then.
    least = 1e-9 * spread
    result = jackknife(influence, "wild-cluster") if influence.variance > least**2 else None
    if result and influence.df >= STUDENT_DF:
        return result

    e, w = influence.residuals, influence.shares
    enumerated = len(e) <= math.log(resampling.draws, 6)
    sum_e, sum_w, sum_ew, sum_ww, square_ee, square_ew, square_ww = _weighted_sums(
        e, w, resampling, enumerated
    )
    # With s = e + w·d, a draw's squared denominator Σ(v·s − w·Σv·s)² is a quadratic in d.
    ww = (w**2).sum()
    constant = square_ee - sum_e * (2 * sum_ew - sum_e * ww)
    linear = 2 * (square_ew - sum_e * sum_ww - sum_w * (sum_ew - sum_e * ww))
    quadratic = square_ww - sum_w * (2 * sum_ww - sum_w * ww)
    observed = max(float((e**2).sum()), least**2)

    def p(delta: float) -> float:
        d = influence.value - delta
        threshold = d**2 / observed * (1 - 1e-9)
        extreme = (sum_e + d * sum_w) ** 2 >= threshold * (constant + d * (linear + d * quadratic))
        return share_as_extreme(int(np.count_nonzero(extreme)), len(sum_e), enumerated=enumerated)

    return replace(
        result or Inference(test="wild-cluster", estimate=influence.value, p_value=None),
        p_value=p(0.0),
        interval=invert(p, influence.value, spread, bounds, precision=1e-4),
        least_p=max(6.0 ** (1 - len(e)), 1 / (len(sum_e) + 1)),
    )


def _weighted_sums(e: Floats, w: Floats, resampling: Resampling, enumerated: bool) -> Floats:
    plain, squared = np.array([e, w, e * w, w * w]), np.array([e * e, e * w, w * w])
    groups = len(e)
    if groups * resampling.draws <= _KEPT_WEIGHTS:
        weights, squares = _kept_weights(groups, resampling, enumerated)
        return np.concatenate([plain @ weights, squared @ squares])
    sums = resampling.run(
        lambda rng, size: _WEBB.take(rng.integers(6, size=(size, groups), dtype=np.uint8)),
        lambda weights: np.hstack([weights @ plain.T, weights**2 @ squared.T]),
        groups,
    )
    return np.ascontiguousarray(sums.T)


@lru_cache(maxsize=1)
def _kept_weights(groups: int, resampling: Resampling, enumerated: bool) -> tuple[Floats, Floats]:
    """Every pair on a leaderboard uses the same weights, so they are drawn once."""
    if enumerated:
        weights = np.array(list(itertools.product(_WEBB, repeat=groups))).T
    else:
        weights = np.random.default_rng(resampling.seed).choice(_WEBB, (groups, resampling.draws))
    return weights, weights**2
