"""Differences that are equal but for round-off are equal."""

import numpy as np

from realgain.arrays import Floats


def resolution(*scores: Floats) -> float:
    """The largest gap between two differences of these scores that round-off can explain."""
    largest = max(float(np.abs(values).max()) for values in scores)
    # Fractions with many binary digits that all fit single precision were stored in it.
    single = largest < 1e30 and all(
        np.array_equal(values[:1000], values[:1000].astype(np.float32)) for values in scores
    )
    if single and any((values[:1000] * 1024 % 1).any() for values in scores):
        return largest * 2.5e-7
    return largest * 1e-13


def snapped(values: Floats, tolerance: float) -> Floats:
    """The values, with sizes within `tolerance` of each other, or of zero, made the same."""
    sizes, index = np.unique(np.abs(values), return_inverse=True)
    starts = np.diff(sizes, prepend=0.0) > tolerance
    return np.sign(values) * np.maximum.accumulate(np.where(starts, sizes, 0.0))[index]
