"""Computes expected calibration error: how far predicted probabilities are from actual rates."""

import math

import numpy as np

from realgain.arrays import Array, Floats
from realgain.metrics.scorer import Answers, Units, ratio
from realgain.metrics.summed import Summed

# A bin's gap within this many standard errors of zero may be nothing but noise.
_CLEAR_GAP = 3
_MEAN_ABSOLUTE_NORMAL = math.sqrt(2 / math.pi)
_Z_OF_95_PERCENT = 1.96


def gaps_by_bin(truth: Array, probability: Floats, bins: int) -> Floats:
    """Return a rows × (bins + 1) table whose column sums give the expected calibration error.

    Each row holds its true outcome (0 or 1) minus its predicted probability, in the column of that
    probability's bin, and 0 in the other bins. The last column is all 1s, to count the rows.
    """
    # With several classes, the outcome is whether the top class is right. As in scikit-learn, a
    # probability on an edge belongs to the lower bin.
    if probability.ndim > 1:
        truth, probability = truth == probability.argmax(axis=1), probability.max(axis=1)
    place = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], probability)
    terms = np.zeros((len(place), bins + 1))
    terms[np.arange(len(place)), place], terms[:, -1] = truth - probability, 1
    return terms


def _mean_gap(sums: Floats) -> Floats:
    return ratio(np.abs(sums[:-1]).sum(axis=0), sums[-1])


class CalibrationError(Summed):
    """Computes expected calibration error: how far probabilities are from observed frequencies."""

    def __init__(self, answers: Answers) -> None:
        super().__init__(answers, _mean_gap)

    def drops(self, units: Units) -> Floats:
        """Estimate how much the calibration error falls when each row or group is left out.

        The values are enlarged on purpose, to widen the confidence interval computed from them,
        because measured calibration error tends to be too high.
        """
        # A bin with no true gap still shows an absolute gap of 0.8 standard errors on average, so a
        # model that fills more bins looks worse. The changes in the bins whose gap may be noise are
        # scaled up, until those bins' 95% margin of error has grown by the largest possible bias.
        sums, rows = self.sums(units), self.totals[-1]
        gaps = self.totals[:-1, None] / rows
        changes = ratio(sums[:-1] - gaps * sums[-1], rows - sums[-1])
        errors = np.sqrt((changes**2 * units.counts).sum(axis=1, keepdims=True))
        unclear = np.abs(gaps) < _CLEAR_GAP * errors
        bias, noise = _MEAN_ABSOLUTE_NORMAL * errors[unclear].sum(), math.hypot(*errors[unclear])
        scale = 1 + bias / (_Z_OF_95_PERCENT * noise) if noise else 1
        return (np.where(gaps < 0, -1, 1) * np.where(unclear, scale, 1) * changes).sum(axis=0)
