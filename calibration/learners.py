"""Cross-validation with real learners, each written to fit all its folds at once.

The two models are one learner on two independent sets of features, so they are equally good
until `shift` makes the second set more telling.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl

from calibration.worlds import Case

FEATURES = 4


def nearest_centroid(x, y, train):
    """Folds × rows of predictions, from folds × rows of `train`."""
    low, high = ((train & side) @ x / (train & side).sum(axis=1)[:, None] for side in (~y, y))
    return (high - low) @ x.T > ((high**2).sum(axis=1) - (low**2).sum(axis=1))[:, None] / 2


def least_squares(x, y, train):
    x = np.column_stack([x, np.ones(len(x))])
    seen = x.T * train[:, None, :]
    return np.linalg.solve(seen @ x, (seen @ (2.0 * y - 1))[..., None])[..., 0] @ x.T > 0


def nearest_neighbour(x, y, train):
    nearest = ((x[:, None] - x) ** 2).sum(axis=2).argsort(axis=1)[:, 1:31]
    return y[nearest[np.arange(len(x)), train[:, nearest].argmax(axis=2)]]


def stump(x, y, train):
    order = x.argsort(axis=0).T
    balance = np.cumsum((train * (2 * y - 1))[:, order], axis=2)
    gains = (balance[..., -1:] - 2 * balance).reshape(len(train), -1)
    best = np.abs(gains).argmax(axis=1)
    feature, place = np.divmod(best, len(x))
    above = x.T[feature] > x[order[feature, place], feature][:, None]
    return above == (gains[np.arange(len(train)), best] > 0)[:, None]


@dataclass(frozen=True, kw_only=True)
class CrossValidation:
    learner: Callable
    rows: int = 200
    folds: int = 10
    repeats: int = 10

    def _scores(self, rng, shift):
        y = rng.random(self.rows) < 0.5
        fold = np.array([rng.permutation(self.rows) % self.folds for _ in range(self.repeats)])
        test = (fold[:, None] == np.arange(self.folds)[:, None]).reshape(-1, self.rows)
        scores = []
        for signal in (0.6, 0.6 + shift):
            x = rng.normal(size=(self.rows, FEATURES)) + signal * y[:, None]
            scores.append(((self.learner(x, y, ~test) == y) & test).sum(axis=1) / test.sum(axis=1))
        return scores

    def simulate(self, rng, shift):
        first, second = self._scores(rng, shift)
        repeat, fold = np.divmod(np.arange(len(first)), self.folds)
        table = pl.DataFrame({"repeat": repeat, "fold": fold, "m0": first, "m1": second})
        return Case(table, differences=second - first)

    @cache  # noqa: B019
    def truth(self, shift):
        """The gain in accuracy to expect from a training set of a fold's size."""
        once = replace(self, repeats=1)
        means = [
            np.mean([once._scores(np.random.default_rng(seed), each)[1] for seed in range(1000)])
            for each in (shift, 0)
        ]
        return float(means[0] - means[1])
