"""Computes Elo-style ratings from head-to-head battles of models (Bradley and Terry 1952)."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from realgain.arrays import Bools, Floats, Ints, sum_by
from realgain.stats.inference import Inference
from realgain.stats.student import student

ELO = 400 / math.log(10)
"""Elo points in one unit of log-odds."""


@dataclass(frozen=True)
class Battles:
    """Holds head-to-head battles: which two models answered which prompt, and which one won.

    Models and prompts are numbered from 0.
    """

    first: Ints
    second: Ints
    outcome: Floats
    """The first model's score: 1 for a win, ½ for a tie, 0 for a loss."""
    prompt: Ints
    models: int

    def take(self, keep: Bools | Ints) -> "Battles":
        first, second = self.first[keep], self.second[keep]
        return Battles(first, second, self.outcome[keep], self.prompt[keep], self.models)

    def among(self, members: Bools) -> "Battles":
        """Keep only head-to-head votes between models in the mask `members`, renumbered from 0."""
        if members.all():
            return self
        kept, number = self.take(members[self.first] & members[self.second]), members.cumsum() - 1
        first, second = number[kept.first], number[kept.second]
        return Battles(first, second, kept.outcome, kept.prompt, int(members.sum()))

    @cached_property
    def pairings(self) -> "Pairings":
        key = self.first * self.models + self.second
        counts = np.bincount(key, minlength=self.models**2)
        met = np.flatnonzero(counts)
        of_battle = (np.cumsum(counts > 0) - 1)[key]
        first, second = np.divmod(met, self.models)
        battles, wins = counts[met].astype(float), sum_by(of_battle, self.outcome)
        return Pairings(first, second, battles, wins, of_battle)

    @cached_property
    def fought(self) -> Floats:
        """How many head-to-head votes each model took part in."""
        met, size = self.pairings, self.models
        return sum_by(met.first, met.battles, size) + sum_by(met.second, met.battles, size)

    @cached_property
    def prompts(self) -> int:
        return int(np.count_nonzero(np.bincount(self.prompt)))

    @cached_property
    def df(self) -> Floats:
        """For each model, roughly the number of different prompts it was judged on, minus 1.

        These are its rating's degrees of freedom: the fewer, the wider its confidence interval.
        """
        # They are lower if a few prompts have most of the model's battles.
        if self.prompts == len(self.prompt):
            return self.fought - 1
        sides = np.concatenate([self.first, self.second])
        counts = _sparse(np.ones(len(sides)), np.tile(self.prompt, 2), sides)
        squares = sum_by(counts.indices, counts.data**2, self.models)
        return self.fought**2 / np.maximum(squares, 1) - 1

    def components(self) -> Ints:
        """Return each model's group number. If A met B, and B met C, all three share a group."""
        return self._linked(self.pairings.first, self.pairings.second, "weak")

    def tiers(self) -> tuple[Ints, Bools]:
        """Group the models into tiers: if A beat B, B beat C and C beat A, they share a tier.

        A model that won all its head-to-head votes, or lost them all, is alone in its tier.
        Returns (each model's tier number, whether its tier never lost to or tied with another).
        """
        # Ratings can be estimated only within a tier.
        # Models share a tier if each has beaten or tied the other, directly or through others.
        met = self.pairings
        won, lost = met.wins > 0, met.wins < met.battles
        winner = np.concatenate([met.first[won], met.second[lost]])
        loser = np.concatenate([met.second[won], met.first[lost]])
        tier = self._linked(winner, loser, "strong")
        return tier, ~np.isin(tier, tier[loser][tier[winner] != tier[loser]])

    def _linked(self, start: Ints, end: Ints, connection: str) -> Ints:
        from scipy.sparse.csgraph import connected_components

        graph = _sparse(np.ones(len(start)), start, end, (self.models, self.models))
        return connected_components(graph, connection=connection)[1]


@dataclass(frozen=True)
class Pairings:
    """Counts, for each (first, second) pair of models, its head-to-head votes and first's wins."""

    first: Ints
    second: Ints
    battles: Floats
    wins: Floats
    of_battle: Ints


@dataclass(frozen=True)
class Ratings:
    """Holds each model's fitted rating, in Elo points that sum to zero, and its uncertainty.

    If the advantage of being shown first to the judge was fitted too, it is the last value.
    """

    values: Floats
    covariance: Floats
    df: Floats

    def gap(self, baseline: int, candidate: int, test: str) -> Inference:
        v = self.covariance
        variance = v[baseline, baseline] + v[candidate, candidate] - 2 * v[baseline, candidate]
        estimate = float(self.values[candidate] - self.values[baseline])
        df = float(min(self.df[baseline], self.df[candidate]))
        return student(test, estimate, math.sqrt(variance), df)

    def own(self, place: int, test: str) -> Inference:
        error = math.sqrt(self.covariance[place, place])
        return student(test, float(self.values[place]), error, float(self.df[place]))


def fit(battles: Battles, *, first_slot: bool = False) -> Ratings:
    """Estimate each model's Elo rating, and its uncertainty, from head-to-head votes.

    With `first_slot`, also estimate the advantage of being shown first to the judge.
    """
    # Every two models must have met, directly or through others.
    met = battles.pairings
    x = _contrasts(battles, first_slot)
    # About one drawn battle for each model keeps an unbeaten one's rating finite.
    draws = met.battles * (1 / battles.fought[met.first] + 1 / battles.fought[met.second]) / 2
    total = met.battles + draws
    # Ratings are known only up to a shift. Adding this to the Hessian settles it at a zero sum.
    is_model = np.arange(x.shape[1]) < battles.models
    shift = np.outer(is_model, is_model) / battles.models

    theta = np.zeros(x.shape[1])
    for _ in range(500):
        p = expit(x @ theta)
        hessian = _gram(x, total * p * (1 - p)) + shift
        step = np.linalg.solve(hessian, x.T @ (met.wins + draws / 2 - total * p))
        theta += step / max(1.0, size := np.abs(step).max())
        if size < 1e-9:
            break

    # Battles on one prompt are not independent, so their errors are summed by prompt.
    prompts, residuals = battles.prompts, battles.outcome - p[met.of_battle]
    if prompts == len(residuals):
        scatter = _gram(x, sum_by(met.of_battle, residuals**2))
    else:
        by_prompt = _sparse(residuals, battles.prompt, met.of_battle) @ x
        scatter = (by_prompt.T @ by_prompt).toarray()
    scatter = scatter * prompts / max(prompts - 1, 1) + _gram(x, draws * (p**2 + (1 - p) ** 2) / 2)
    inverse = np.linalg.inv(hessian) - shift
    df = np.append(battles.df, [prompts - 1.0] * first_slot)
    return Ratings(ELO * theta, ELO**2 * inverse @ scatter @ inverse, df)


def slot_is_separable(battles: Battles) -> bool:
    """Whether a judge's bias for the answer shown first can be told apart from model strength.

    It cannot if, say, two models always appear in the same order.
    """
    x = _contrasts(battles, first_slot=True)
    gram = _gram(x, np.ones(x.shape[0]))
    tolerance = 1e-10 * gram.diagonal().max()
    return int(np.linalg.matrix_rank(gram, tol=tolerance, hermitian=True)) == battles.models


def _contrasts(battles: Battles, first_slot: bool) -> Any:
    """Return a matrix that says which models met, as the input for fitting their ratings.

    Each pair that met has a row, with +1 in the first model's column and −1 in the other's. With
    `first_slot`, a last column of ones stands for the advantage of being shown first.
    """
    met = battles.pairings
    size, used = len(met.first), 2 + first_slot
    columns = np.concatenate([met.first, met.second, np.full(size, battles.models)][:used])
    return _sparse(
        np.repeat([1.0, -1.0, 1.0][:used], size), np.tile(np.arange(size), used), columns
    )


def _gram(x: Any, weights: Floats) -> Floats:
    return (x.T @ (x * weights[:, None])).toarray()


def _sparse(values: Floats, rows: Ints, columns: Ints, shape: tuple[int, int] | None = None) -> Any:
    """Return a sparse matrix, in which values at the same place are added up."""
    from scipy.sparse import csr_array

    return csr_array((values, (rows, columns)), shape)
