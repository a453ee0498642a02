"""Test whether two models' accuracies differ on the same rows, by McNemar's tests."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import betainc, betaincinv, betaln, ndtr, ndtri, xlog1py, xlogy

from realgain.arrays import Floats
from realgain.stats.binomial import binomial_cdf
from realgain.stats.inference import Inference, invert

Tail = Callable[[float, float, float, float], float]


@dataclass(frozen=True)
class Disagreement:
    """Counts the rows that only the baseline got right, and those that only the candidate did."""

    # The counts are fractions after `deflated`.

    only_baseline: float
    only_candidate: float
    rows: float

    @property
    def spread(self) -> float:
        """The standard deviation, over rows, of the two models' score difference (1, 0 or −1)."""
        gains, losses, rows = self.only_candidate, self.only_baseline, self.rows
        squares = max((gains + losses) * rows - (gains - losses) ** 2, 0)
        return math.sqrt(squares / rows / max(rows - 1, 1))

    def table(self, both_ones: float, ones_are_right: bool) -> dict[str, int]:
        """Count rows by who was right: only the baseline, only the candidate, both or neither.

        `both_ones` is the number of rows on which both models scored 1. `ones_are_right` is False
        if a score of 1 means a wrong answer.
        """
        only = [round(self.only_baseline), round(self.only_candidate)]
        both = [round(both_ones), round(self.rows - both_ones) - sum(only)]
        counts = only + both if ones_are_right else only[::-1] + both[::-1]
        names = ("only_baseline", "only_candidate", "both_right", "both_wrong")
        return dict(zip(names, counts, strict=True))

    def deflated(self, factor: float) -> "Disagreement":
        """Return a copy with every count divided by `factor`.

        This keeps a test from being overconfident when rows are related, such as one patient's.
        """
        return Disagreement(
            self.only_baseline / factor, self.only_candidate / factor, self.rows / factor
        )


def mcnemar(counts: Disagreement, test: str = "mcnemar") -> Inference:
    """Test whether two models' accuracies differ, from the rows that only one of them got right.

    `test` names the variant of McNemar's test: exact, mid-p or score.
    """
    gains, losses, rows = counts.only_candidate, counts.only_baseline, counts.rows
    estimate = (gains - losses) / rows
    tail = _TAILS[test]

    def p(delta: float) -> float:
        if delta == estimate:
            return 1.0
        if delta < estimate:
            return min(1.0, 2 * tail(gains, losses, rows, delta))
        return min(1.0, 2 * tail(losses, gains, rows, -delta))

    return Inference(
        test=test,
        estimate=estimate,
        p_value=p(0.0),
        interval=invert(p, estimate, math.sqrt(gains + losses + 1) / rows, (-1.0, 1.0)),
        least_p=min(1.0, 2 * tail(rows, 0.0, rows, 0.0)),
        noise=McNemarNoise((gains + losses) / rows, rows),
    )


def _melded_tail(gains: float, losses: float, rows: float, delta: float) -> float:
    """Return the exact p-value for "the candidate is more accurate by more than `delta`".

    `gains` counts the rows that only the candidate got right; `losses`, only the baseline.
    """
    # The formula (Fay and Lumbard 2021) is P[T·(2B − 1) ≤ delta], for beta variables T, the rate of
    # disagreement, and B, the share of gains. At a `delta` of 0 it is the binomial tail.
    differing = gains + losses
    lean = (gains, losses + 1)
    if delta == 0:
        return float(_beta_cdf(*lean, 0.5))
    rest = max(rows - differing, 0.0)
    rate = (differing, rest + 1) if delta > 0 else (differing + 1, rest)
    if rate[0] == 0:
        return 1.0
    # Integrating over the variable that moves the product less leaves a smooth integrand.
    smooth = min(*lean, *rate) >= 30
    mean_rate = rate[0] / sum(rate)
    if abs(delta) * _beta_sd(*rate) < 2 * mean_rate**2 * _beta_sd(*lean):
        nodes, weights = _beta_nodes(*rate, smooth)
        return float(weights @ _beta_cdf(*lean, (1 + delta / np.maximum(nodes, 1e-300)) / 2))
    nodes, weights = _beta_nodes(*lean, smooth)
    toward = np.maximum(math.copysign(1, delta) * (2 * nodes - 1), 1e-300)
    within = _beta_cdf(*rate, abs(delta) / toward)
    return float(weights @ (within if delta > 0 else 1 - within))


def _mid_tail(gains: float, losses: float, rows: float, delta: float) -> float:
    """Return a p-value for "the candidate is more accurate by more than `delta`".

    `gains` counts the rows that only the candidate got right; `losses`, only the baseline.
    """
    # The mid-p test, which is less cautious than the exact one in `_melded_tail`.
    # An outcome equal to the observed one counts only half.
    if delta == 0:
        return float(_beta_cdf(gains, losses + 1, 0.5) + _beta_cdf(gains + 1, losses, 0.5)) / 2
    upper = _melded_tail(losses, gains, rows, -delta)
    return (_melded_tail(gains, losses, rows, delta) + 1 - upper) / 2


def _score_tail(gains: float, losses: float, rows: float, delta: float) -> float:
    """Return an approximate p-value for "the candidate is more accurate by more than `delta`".

    `gains` counts the rows that only the candidate got right; `losses`, only the baseline.
    """
    # Tango's score test (1998), a normal approximation. At a `delta` of 0 it is McNemar's.
    linear = (2 * rows - gains + losses) * delta - gains - losses
    root = math.sqrt(max(linear**2 + 8 * rows * losses * delta * (1 - delta), 0.0))
    variance = (root - linear) / 2 + rows * delta * (1 - delta)
    excess = gains - losses - rows * delta
    if variance <= 0:
        return 0.0 if excess > 0 else 0.5
    return float(ndtr(-excess / math.sqrt(variance)))


_TAILS: dict[str, Tail] = {
    "mcnemar": _melded_tail,
    "mcnemar-midp": _mid_tail,
    "mcnemar-score": _score_tail,
}


def _beta_cdf(a: float, b: float, x: Floats | float) -> Floats:
    """Return the probability that a value from the distribution Beta(a, b) is at most `x`.

    The value is taken to be always 0 if `a` is 0, or else always 1 if `b` is 0.
    """
    if a == 0 or b == 0:
        return np.asarray(np.greater_equal(x, 0.0 if a == 0 else 1.0), dtype=float)
    return betainc(a, b, np.minimum(np.maximum(x, 0.0), 1.0))


def _beta_sd(a: float, b: float) -> float:
    return math.sqrt(a * b / (a + b + 1)) / (a + b)


@lru_cache(maxsize=64)
def _beta_nodes(a: float, b: float, smooth: bool) -> tuple[Floats, Floats]:
    """Return points and weights for a numerical average of a function over Beta(a, b).

    A `smooth` function needs fewer points.
    """
    if a == 0 or b == 0:
        return np.array([float(b == 0)]), np.ones(1)
    z = np.linspace(-7, 7, 21 if smooth else 281)
    weights = np.exp(-(z**2) / 2)
    return betaincinv(a, b, ndtr(z)), weights / weights.sum()


@dataclass(frozen=True)
class McNemarNoise:
    discordance: float
    rows: float

    @property
    def standard_error(self) -> float:
        return math.sqrt(max(self.discordance * self.rows, 1)) / self.rows

    def power(self, difference: float, level: float, scale: float = 1.0) -> float:
        """Return the chance that McNemar's exact test detects a true `difference` in accuracy.

        `level` is the significance level, and `scale` multiplies the number of rows.
        """
        gap, rows = abs(difference), round(self.rows * scale)
        if gap > 1 or rows < 1 or max(self.discordance, gap) == 0:
            return float(gap > 1)
        # Models cannot differ by more than they disagree.
        rate = min(max(self.discordance, gap), 1.0)
        reach = 7 * math.sqrt(rows * rate * (1 - rate)) + 7
        first, last = max(0, int(rows * rate - reach)), min(rows, int(rows * rate + reach))
        differing = np.arange(first, last + 1, 1 + (last - first) // 4000 * 2, dtype=float)
        rest = rows - differing
        log_chance = xlogy(differing, rate) + xlog1py(rest, -rate) - betaln(differing + 1, rest + 1)
        chance = np.exp(log_chance - log_chance.max())
        rejecting = binomial_cdf(_most_losses(differing, level), differing, (1 - gap / rate) / 2)
        return float(chance @ rejecting / chance.sum())


def _most_losses(differing: Floats, level: float) -> Floats:
    """Return how many rows a model can lose to another model and still be significantly better.

    `differing` is the number of rows on which one of the two is right and the other wrong. `level`
    is the p-value threshold. Returns −1 if even winning all those rows is not enough.
    """
    losses = np.maximum(np.floor((differing - 1 + ndtri(level / 2) * np.sqrt(differing)) / 2), -1)
    while (too_many := 2 * binomial_cdf(losses, differing, 0.5) >= level).any():
        losses -= too_many
    while (room := 2 * binomial_cdf(losses + 1, differing, 0.5) < level).any():
        losses += room
    return losses
