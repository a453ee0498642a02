"""Corrects the p-value and the score of a model for having been picked as the best of many."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from realgain.arrays import Bools, Floats

Singles = NDArray[np.float32]

# Each draw is used twice, the second time with its signs reversed.
_LEAST_DRAWS, _MOST_DRAWS = 5_000, 200_000
# Few candidates get more draws, up to so many values in all.
_DRAWN_VALUES = 1_000_000
# Below this two-sided chance, the draws are too few to improve on Bonferroni's bound.
_LEAST_CHANCE = 0.004
# The random splits of the test set from which the winner's luck is estimated.
_HALVINGS = 200
# Beside a baseline that is so many times noisier, a candidate's own noise is lost in round-off.
_MOST_NOISIER = 100


@dataclass(frozen=True)
class Luck:
    """Corrects the p-value of the best of many candidates, as the best may just have been lucky.

    The corrected value is the chance that luck alone would make some candidate look this good.
    """

    p_values: Floats
    chances: Floats

    @classmethod
    def of_count(cls, candidates: int) -> "Luck":
        """Return a correction for picking the best of `candidates` models, from their number alone.

        It multiplies the winner's p-value by that number (Bonferroni's method).
        """
        return cls(np.array([0.0, 1.0]), np.array([0.0, candidates]))

    @classmethod
    def of_draws(cls, draws: Singles, hidden: int) -> "Luck":
        """Return a correction for the fact that the best of many models may have won by luck.

        `draws` holds simulated random errors in the scores, one row per model. `hidden` is the
        number of models that were also tried, but have no row.
        """
        # The more alike the models are, the milder the correction.
        # The draws are z-scores, and only of the candidates whose score can vary.
        # This is the max-T method. Each hidden candidate counts in full, as in Bonferroni's.
        if (count := len(draws)) < 2:
            return cls.of_count(1 + hidden)
        largest = np.concatenate([draws.max(axis=0), -draws.min(axis=0)]).astype(float)
        chances = np.geomspace(_LEAST_CHANCE, 1, 200)
        levels = np.clip(2 * ndtr(-np.quantile(largest, 1 - chances / 2)), chances / count, chances)
        levels = np.concatenate([[0, _LEAST_CHANCE / 2 / count], levels, [1]])
        chances = np.concatenate([[0, _LEAST_CHANCE / 2], chances, [1]])
        return cls(levels, chances + hidden * levels)

    def adjusted(self, p_value: float) -> float:
        return min(float(np.interp(p_value, self.p_values, self.chances)), 1.0)

    def level(self, alpha: float) -> float:
        """Return the largest uncorrected p-value at which the best candidate is significant.

        `alpha`, such as 0.05, is the cut-off after correcting for having picked the best of many.
        """
        return float(np.interp(alpha, self.chances, self.p_values))


class JointNoise:
    """Simulates how many models' scores would vary together from one test set to another.

    This shows how much of the best candidate's lead could be luck.
    """

    def __init__(self, residuals: Iterator[Floats], candidates: int, seed: int) -> None:
        """Simulate how the models' scores would vary by chance from one test set to another.

        `residuals` yields an array per model, the baseline's first: how far each example or group
        pulls that model's score up or down.
        """
        # The dot product of two models' residuals is the covariance of their scores.
        draws = int(np.clip(_DRAWN_VALUES // (candidates + 1), _LEAST_DRAWS, _MOST_DRAWS))
        with ThreadPoolExecutor(1) as other_core:
            draw = np.random.default_rng(seed).standard_normal
            normal = other_core.submit(draw, (candidates + 1, draws), np.float32)
            baseline = next(residuals)
            # Single precision halves the work, and is far finer than the draws' own noise. Any
            # metric fits in it, once scaled to a length of 1. The last row is the baseline's.
            scaled = np.empty((candidates + 1, len(baseline)), dtype=np.float32)
            self._baseline_error = _length(baseline)
            scaled[-1] = baseline / (self._baseline_error or 1)
            self.own_errors, self.gain_errors = np.empty(candidates), np.empty(candidates)
            for index, own in enumerate(residuals):
                gain = own - baseline
                self.own_errors[index], self.gain_errors[index] = _length(own), _length(gain)
                scaled[index] = gain * (1 / (self.gain_errors[index] or 1))
        self.is_defined = bool(np.isfinite(self.gain_errors).all() and self.own_errors.any())
        if self.is_defined:
            self._draws = _square_root(scaled @ scaled.T) @ normal.result()

    def luck_in_gain(self, hidden: int) -> Luck:
        """Return a correction for the p-value of the best candidate's gain over the baseline.

        It allows for the luck in picking the best of many. `hidden` counts further candidates that
        the user tried, but whose results are not in the data.
        """
        return Luck.of_draws(self._draws[:-1][self.gain_errors > 0], hidden)

    def luck_in_score(self, hidden: int) -> Luck:
        """Return a correction that widens the error bars on the winner's score, to allow for luck.

        `hidden` counts further candidates that were tried, but whose results are not in the data.
        """
        varies = self.own_errors > 0
        if (self._baseline_error > _MOST_NOISIER * self.own_errors[varies]).any():
            return Luck.of_count(int(varies.sum()) + hidden)
        draws, scale = self._draws[:-1][varies], 1 / self.own_errors[varies, None]
        draws *= (self.gain_errors[varies, None] * scale).astype(np.float32)
        draws += (self._baseline_error * scale).astype(np.float32) * self._draws[-1]
        return Luck.of_draws(draws, hidden)


def _length(vector: Floats) -> float:
    # Not BLAS, whose threads take longer to start than the sum does.
    return math.sqrt(np.einsum("u,u", vector, vector))


def _square_root(correlations: Singles) -> Singles:
    """Return a matrix `root` such that `root @ root.T` equals `correlations`."""
    try:
        return np.asarray(np.linalg.cholesky(correlations))
    except np.linalg.LinAlgError:  # Copies of a candidate need a method ten times as slow.
        values, vectors = np.linalg.eigh(correlations)
        return np.asarray(vectors * np.sqrt(values.clip(0)))


def halves(units: int, seed: int) -> Bools:
    """Return random ways to split `units` examples or groups in half. Each row marks one half."""
    # Cutting random keys at their median is several times as fast as shuffling.
    keys = np.random.default_rng(seed).integers(2**32, size=(_HALVINGS, units), dtype=np.uint32)
    return np.asarray(keys < np.partition(keys, units // 2, axis=1)[:, [units // 2]])


def expected_score(scores: Floats, on_halves: Floats) -> float:
    """Estimate what the top candidate would score on new data, without the luck that made it win.

    `scores` has each candidate's score on all the data, and `on_halves` on random halves of it.
    Returns NaN if no estimate is possible.
    """
    # The first and last columns of `on_halves` are the two halves of one split, and so on inwards.
    # The winner on each half is scored on the other half, and those scores are averaged. Some
    # metrics are biased on fewer rows, so each candidate's scores on the halves are first shifted
    # to average to its full score.
    defined = np.isfinite(on_halves.sum(axis=0))
    on_halves = on_halves[:, defined & defined[::-1]]
    if not on_halves.size:
        return float("nan")
    held_out = on_halves[:, ::-1] + (scores - on_halves.mean(axis=1))[:, None]
    is_best = np.isclose(on_halves, on_halves.max(axis=0), rtol=1e-12, atol=0)
    return float(np.mean((held_out * is_best).sum(axis=0) / is_best.sum(axis=0)))
