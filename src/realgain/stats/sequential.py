"""Lets one check a running evaluation after every result, without being fooled by luck.

Each check is another chance of a lucky win, so stopping takes stronger evidence than usual.
Evidence is measured as a z-score: roughly, the models' score difference divided by its noise.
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
    """How clear a model's lead must be to stop a running evaluation and declare a winner."""

    def p_value(self, z: float) -> float: ...

    def critical(self, level: float) -> float:
        """Return the lead needed to stop, as a multiple of its noise (a z-score).

        `level` is the accepted risk of a false win, such as 0.05.
        """

    def scaled(self, factor: float) -> "Boundary":
        """Return this rule for stopping as it will be with `factor` times as many results."""


@dataclass(frozen=True)
class Planned:
    """How clear a model's lead must be to stop an evaluation of planned size early.

    The bar starts high and falls as results come in (O'Brien and Fleming 1979).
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
    """How clear a model's lead must be to stop an evaluation of no planned size (Robbins 1970)."""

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
    """Estimate how many results in all will show a winner, if the lead stays as it is; or None.

    `z` is the lead divided by its noise, after the `results` so far. `boundary` is the rule for
    stopping, and `level` the accepted risk of a false win.
    """

    def excess(total: int) -> float:
        factor = total / results
        return z * math.sqrt(factor) - boundary.scaled(factor).critical(level)

    return smallest_size(excess, 0.0, results + 1)


def _z(p_value: float) -> float:
    return abs(float(ndtri(max(p_value, SMALLEST_P) / 2)))
