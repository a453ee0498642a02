"""Picks the highest-scoring candidate (option `best`), and measures how much luck flatters it."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from realgain.analysis.pairs import ModelPairs, Scope
from realgain.analysis.standings import standings
from realgain.arrays import Bools, Floats
from realgain.designs.base import Design
from realgain.designs.estimands.base import OverExamples
from realgain.designs.estimands.pooled import Pooled
from realgain.designs.estimands.task_mean import TaskMean
from realgain.designs.folds import Folds
from realgain.designs.noise.groups import Groups
from realgain.designs.noise.rows import Rows
from realgain.designs.noise.strata import Strata
from realgain.designs.noise.time import Time
from realgain.designs.sample import influence_of
from realgain.designs.structure import Partition
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.scorer import Units
from realgain.phrases import quoted
from realgain.readers.column import natural_order
from realgain.stats.best_of import JointNoise, Luck, expected_score, halves

# With fewer rows or groups, the correlations between the candidates are too rough for max-T.
LEAST_UNITS = 20
# The fewest folds or groups that can be halved, to choose on one half and score on the other.
_LEAST_PARTS = 4
# A series is halved in so many stretches, since neighbouring times share their luck.
_STRETCHES = 20
# Only so many candidates get a full interval, in the search for the one that reaches highest.
_MOST_RIVALS = 10


class Choice:
    """Picks the highest-scoring candidate model, and estimates how much of its lead is luck.

    The best of many scores tends to be too high. Of several metrics, the first decides the pick.
    """

    def __init__(self, pairs: ModelPairs, scopes: Sequence[Scope], seed: int) -> None:
        self.design = design = scopes[0].design
        self.baseline, *others = pairs.models
        # Sorted, so that the order in which they were given does not change the random draws.
        self.candidates = sorted(others, key=natural_order)
        self.tried, self.seed = pairs.tried or pairs.shown, seed
        _refuse_unsuited(design)
        self.name = self.best_in(design)
        self.is_one_test = len(scopes) == 1
        """One metric and no slices. Otherwise each candidate counts in full, on both sides."""
        self.luck = self.own_luck = Luck.of_count(self.tried)
        """The corrections for its gain over the baseline, and for its own score."""
        self._errors: dict[tuple[str, str | None], float] = {}
        if noise := self._joint_noise():
            hidden = self.tried - len(self.candidates)
            self.luck, self.own_luck = noise.luck_in_gain(hidden), noise.luck_in_score(hidden)
            for name, own, gain in zip(
                self.candidates, noise.own_errors, noise.gain_errors, strict=True
            ):
                self._errors |= {(name, None): own, (name, self.baseline): gain}

    def best_in(self, design: Design) -> str:
        """Return the best-scoring candidate. A tie goes to the first by name, with 2 before 10."""
        places = standings(design, self.candidates)
        return min(places, key=lambda name: (places[name], natural_order(name)))

    @property
    def has_max_t(self) -> bool:
        is_sum = isinstance(self.design.noise, Rows | Groups) and self.design.metric.smooth
        return is_sum and self.is_one_test and self.design.units >= LEAST_UNITS

    def _joint_noise(self) -> JointNoise | None:
        """Return a simulation of how far ahead the best candidate could get by luck alone.

        Returns None where that cannot be done, such as with several metrics or very few examples.
        """
        # This is the max-T method.
        if not self.has_max_t or (sample := self.design.noise.sample) is None:
            return None
        # Not `sample.influence`, which would keep two arrays for each of hundreds of candidates.
        names = self.baseline, *self.candidates
        residuals = (influence_of(sample.scorers[name], sample.units).residuals for name in names)
        noise = JointNoise(residuals, len(self.candidates), self.seed)
        return noise if noise.is_defined else None

    def rivals(self, design: Design, baseline: str | None) -> list[str]:
        """Return the names of the candidates that may truly be best, with the chosen one first.

        At most `_MOST_RIVALS` others are listed: those that could plausibly score the highest.
        """
        # Others are ranked by score, plus two standard errors of it or of its gain over `baseline`.
        known = self._errors if design is self.design else {}

        def reach(name: str) -> float:
            if (error := known.get((name, baseline))) is None:
                error = math.sqrt(design.noise.estimate(name, baseline).variance)
            found = design.metric.sign * design.value(name) + 2 * error
            return found if math.isfinite(found) else -math.inf

        others = [n for n in self.candidates if n != self.name and math.isfinite(design.value(n))]
        if len(others) > _MOST_RIVALS:
            others = sorted(others, key=reach, reverse=True)[:_MOST_RIVALS]
        return [self.name, *others]

    @cached_property
    def expected_value(self) -> float | None:
        """The chosen candidate's expected score on new data, or None if it cannot be estimated.

        It comes from picking the best on half of the test set and scoring it on the other half.
        """
        # This needs every candidate that was tried, since those that the user kept are lucky on
        # both halves.
        if self.tried > len(self.candidates):
            return None
        design, units = self.design, _units_to_halve(self.design)
        names = [name for name in self.candidates if math.isfinite(design.value(name))]
        if units is None or len(names) < min(2, self.tried):
            return None
        with np.errstate(divide="ignore", invalid="ignore"):
            on_halves = _scores_on(halves(len(units), self.seed), units, design, names)
        sign, values = design.metric.sign, np.array([design.value(name) for name in names])
        expected = sign * expected_score(sign * values, sign * on_halves)
        return expected if math.isfinite(expected) else None


def _units_to_halve(design: Design) -> Units | None:
    """Return the rows, groups, folds or time periods by which to split a test set in two.

    Return None if there are too few (`_LEAST_PARTS`) groups or folds, or if the two halves would
    not be independent.
    """
    # The best candidate is picked on one half and scored on the other.
    noise = design.noise
    if isinstance(noise, Folds):
        # Repeated folds share their test rows, so neither half would be new to the other.
        return noise.sample.units if noise.repeats == 1 and noise.units >= _LEAST_PARTS else None
    inner = noise.inner if isinstance(noise, Time) else noise
    if not isinstance(inner.first if isinstance(inner, Strata) else inner, Rows | Groups):
        return None  # A run's or a rater's luck would be in both halves.
    if noise.groups:
        return noise.groups if len(noise.groups) >= _LEAST_PARTS else None
    if isinstance(noise, Time):
        stretches = Partition(noise.by_time.of_example * _STRETCHES // noise.length)
        if isinstance(noise.estimand, Pooled):
            return noise.estimand.grouping(stretches).units
        return Units.groups(stretches.codes)
    return noise.sample.units if noise.sample else Units.rows(design.rows)


def _scores_on(first: Bools, units: Units, design: Design, models: list[str]) -> Floats:
    """Return each model's score on both halves of several random splits, as models × halves.

    `first` has a mask for each split: which of the `units` (rows or groups) are in its first half.
    """
    # The columns are the first halves, then the second halves in reverse: column i pairs with ~i.
    sample = design.noise.sample
    if sample and sample.scores:
        # Right answers are counted exactly in single precision, which halves the work.
        exact: Any = np.float32 if sample.right_or_wrong and len(units) < 2**24 else np.float64
        scores = np.array([sample.scores[name] for name in models], dtype=exact)
        weights = first * (sizes := units.sizes.astype(exact))
        sums, rows = (scores @ weights.T).astype(float), weights.sum(axis=1, dtype=float)
        # The other half is the whole less this one.
        others = ((scores @ sizes)[:, None] - sums) / (units.sizes.sum() - rows)
        return np.hstack([sums / rows, others[:, ::-1]])
    estimand, both = design.estimand, np.concatenate([first, ~first[::-1]]).astype(float)
    assert isinstance(estimand, OverExamples | TaskMean)
    return np.array([estimand.resampler(name, units)(both) for name in models])


def _refuse_unsuited(design: Design) -> None:
    if design.metric.direction_assumed:
        name = design.metric.name
        raise InputError(
            f"{flag('best', True)} needs to know whether a higher {quoted([name])} is better. Add "
            f"{flag('higher_is_better', name)} or {flag('lower_is_better', name)}."
        )
    if design.unit == "row" and design.units < LEAST_UNITS:
        raise InputError(
            f"{flag('best', True)} needs at least {LEAST_UNITS} rows, and there are "
            f"{design.units}. Leave it out, to compare every candidate."
        )
