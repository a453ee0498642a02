"""Names for the arrays that pass between the layers."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def sum_by(index: Ints, amounts: Floats | Bools, size: int = 0) -> Floats:
    """The sum of the amounts at each index."""
    return np.bincount(index, amounts, size).astype(float, copy=False)
