"""Keeps a p-value valid however often one checks an evaluation that is still running.

A "boundary" is the z-score that an ordinary test on the rows so far must reach. It allows for a
check after every result, so no record of earlier checks is needed.
"""

import math
from dataclasses import dataclass, replace
from typing import Protocol

from scipy.special import ndtr, ndtri

from realgain.phrases import SMALLEST_P
from realgain.stats.inference import Inference, Interval, Look, Noise
from realgain.stats.planning import smallest_size
from realgain.stats.roots import crossing

# The open-ended boundary is tightest at some eight times this many units.
_MIXTURE_UNITS = 50


class Boundary(Protocol):
    """The z-score that an unfinished evaluation must reach, allowing for repeated checks of it."""

    def p_value(self, z: float) -> float: ...

    def critical(self, level: float) -> float:
        """Return the z-score that is needed to be significant at `level`."""

    def scaled(self, factor: float) -> "Boundary":
        """Return this z-score threshold as it will be with `factor` times as many results."""


@dataclass(frozen=True)
class Planned:
    """The z-score needed to stop an evaluation of planned size early (O'Brien and Fleming 1979).

    It starts high and falls as results come in, so one may check after every result.
    """

    share: float
    """How much of the plan is done."""

    def p_value(self, z: float) -> float:
        return min(1.0, 4 * float(ndtr(-z * math.sqrt(self.share))))

    def critical(self, level: float) -> float:
        return float(-ndtri(level / 4)) / math.sqrt(self.share)

    def scaled(self, factor: float) -> "Planned":
        return Planned(self.share * factor)


@dataclass(frozen=True)
class OpenEnded:
    """The z-score needed to stop an evaluation that has no planned size (Robbins 1970).

    It is high enough that one may check after every result.
    """

    units: float

    def p_value(self, z: float) -> float:
        growth = 1 + self.units / _MIXTURE_UNITS
        return min(1.0, math.sqrt(growth) * math.exp(-(z**2) * (1 - 1 / growth) / 2))

    def critical(self, level: float) -> float:
        growth = 1 + self.units / _MIXTURE_UNITS
        return math.sqrt(2 * math.log(math.sqrt(growth) / level) / (1 - 1 / growth))

    def scaled(self, factor: float) -> "OpenEnded":
        return OpenEnded(self.units * factor)


@dataclass(frozen=True)
class _NoiseAtBoundary:
    fixed: Noise
    boundary: Boundary

    @property
    def standard_error(self) -> float:
        return self.fixed.standard_error

    def power(self, difference: float, level: float, scale: float = 1.0) -> float:
        shift = abs(difference) / self.standard_error * math.sqrt(scale)
        return float(ndtr(shift - self.boundary.scaled(scale).critical(level)))


def at_any_look(fixed: Inference, boundary: Boundary, test: str) -> Inference:
    """Return the test result `fixed`, corrected for checking repeatedly as results come in.

    `boundary` sets how much the p-value rises and the confidence interval widens.
    """
    assert fixed.p_value is not None
    z = _z(fixed.p_value)

    def interval(level: float) -> Interval | None:
        stricter = 2 * float(ndtr(-boundary.critical(level)))
        return fixed.interval(stricter) if stricter > SMALLEST_P else None

    return replace(
        fixed,
        test=test,
        p_value=boundary.p_value(z),
        interval=interval,
        look=Look(test=fixed.test, z=z),
        least_p=boundary.p_value(_z(fixed.least_p)),
        noise=fixed.noise and _NoiseAtBoundary(fixed.noise, boundary),
    )


def z_against(fixed: Inference, difference: float) -> float:
    """Return a z-score for how far `difference` is from the models' measured score difference.

    `fixed` is the result of an ordinary test of the two models. A higher z-score is stronger
    evidence that `difference` is not the true value.
    """

    def overshoot(z: float) -> float:
        low, high = fixed.interval(2 * float(ndtr(-z))) or (-math.inf, math.inf)
        return min(high - difference, difference - low)

    least, most = 0.01, 8.0
    if overshoot(least) >= 0:
        return 0.0
    return most if overshoot(most) <= 0 else crossing(overshoot, least, most, 1e-3)


def results_needed(z: float, results: int, boundary: Boundary, level: float) -> int | None:
    """Estimate the total number of results at which a running evaluation becomes significant.

    `z` is the z-score after the `results` so far. It assumes that the models' score difference
    stays as it is now. Returns None if no number is enough.
    """

    def excess(total: int) -> float:
        factor = total / results
        return z * math.sqrt(factor) - boundary.scaled(factor).critical(level)

    return smallest_size(excess, 0.0, results + 1)


def _z(p_value: float) -> float:
    return abs(float(ndtri(max(p_value, SMALLEST_P) / 2)))
