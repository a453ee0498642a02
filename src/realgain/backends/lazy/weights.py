"""Groups rows of nearly equal sample weight, so that a query engine can return a few totals."""

import narwhals as nw
import numpy as np

from realgain.arrays import Floats
from realgain.backends.lazy.queries import WEIGHT
from realgain.backends.lazy.values import ColumnValues
from realgain.stats.round_off import ROUND_OFF

WEIGHT_BIN = "weight_bin"

# The weights within a bin differ by about 0.5% at most. Weighted sums stay exact.
# A variance is off by less than a bin's width, and usually by far less.
_BINS_PER_DOUBLING = 128
# With at most this many distinct weights, each has a bin of its own.
_FEW_WEIGHTS = 1_000


def weight_columns(values: ColumnValues) -> dict[str, nw.Expr]:
    """Return {column name: expression} for each row's weight, and a rounded version to group by.

    Weights are divided by the largest. The rounded version is equal for nearly equal weights.
    """
    weight = values.numbers() / float(values.cells.numbers().max())
    if values.complete and len(values.raw) <= _FEW_WEIGHTS:
        return {WEIGHT: weight, WEIGHT_BIN: weight}
    return {WEIGHT: weight, WEIGHT_BIN: (weight.log(2) * _BINS_PER_DOUBLING).floor()}


def scaled(weights: Floats, rows: Floats) -> Floats:
    """Return `weights` scaled to a mean of 1, where `weights[i]` applies to `rows[i]` rows.

    Equal weights become exactly 1.
    """
    weights = weights / np.average(weights, weights=rows)
    return np.ones(len(weights)) if np.ptp(weights) <= ROUND_OFF else weights
