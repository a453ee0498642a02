"""Tells real differences from floating-point round-off."""

from functools import reduce

import numpy as np

from realgain.arrays import Floats

# Relative errors that a few arithmetic steps can leave, in double and in single precision.
ROUND_OFF = 1e-13
_SINGLE_ROUND_OFF = 2.5e-7


def resolution(*scores: Floats) -> Floats:
    """Return, for each example or group, how far its `scores` may differ by round-off alone."""
    some = np.concatenate([values[:: 1 + len(values) // 100] for values in scores])
    # Fractions with many binary digits that all fit single precision were stored in it.
    single = np.abs(some).max() < 1e30 and (some == some.astype(np.float32)).all()
    relative = _SINGLE_ROUND_OFF if single and (some * 1024 % 1).any() else ROUND_OFF
    # A score near zero may be what is left of ordinary ones, and carry their round-off.
    return relative * reduce(np.maximum, map(np.abs, scores), np.median(np.abs(some)))


def is_constant(values: Floats, tolerances: Floats) -> bool:
    return bool((values - tolerances).max() <= (values + tolerances).min())


def snapped(values: Floats, tolerances: Floats) -> Floats:
    """Return `values` with floating-point round-off removed, so that ties and zeros are exact.

    For example, [1e-17, 0.3, -0.30000000000000004] becomes [0, 0.3, -0.3].
    """
    sizes = np.where(np.abs(values) > tolerances, np.abs(values), 0.0)
    order = np.argsort(sizes)
    sizes, slack = sizes[order], tolerances[order]
    starts = np.diff(sizes, prepend=0.0) > np.minimum(slack, np.roll(slack, 1))
    result = np.empty_like(values)
    result[order] = np.maximum.accumulate(np.where(starts, sizes, 0.0))
    return np.sign(values) * result
