"""Tests whether two models differ, from their cross-validation scores on one data set.

The tests allow for the folds sharing training rows.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from realgain.arrays import Floats, Ints
from realgain.designs import sample_tests
from realgain.designs.description import Caveat, Description, PlanUnit
from realgain.designs.estimands.pooled import with_weights
from realgain.designs.estimate import Estimate
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.parts import ByPart
from realgain.designs.sample import Sample, values_by_part
from realgain.designs.structure import Partition, Structure
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.answers import ModelAnswers
from realgain.phrases import count, quoted
from realgain.stats import folds
from realgain.stats.inference import EffectSize, Inference, less_certain
from realgain.stats.resampling import Resampling
from realgain.stats.student import student

# With a smaller share of the rows in each, the folds' numbers more likely run across repeats.
_LEAST_TEST_FRACTION = 0.04


def _test_folds(
    noise: "Folds", baseline: str, candidate: str, *, five_by_two: bool = False
) -> Inference:
    """Test whether two models' cross-validation scores differ by more than chance.

    `five_by_two` selects the test made for five repeats of two-fold cross-validation.
    """
    sample, test = noise.sample, FIVE_BY_TWO if five_by_two else CORRECTED_T
    if five_by_two and (noise.repeats, noise.units) != (5, 10):
        raise InputError(
            f"{flag('test', test.name)} needs {test.needs('')}, and these are {noise.units} "
            f"folds in {noise.repeats}. Leave out {flag('test')} to get corrected-t."
        )
    if settled := sample_tests.without_spread(sample, test, baseline, candidate):
        # Repeats reuse the rows, so they are worth no more here than in the degrees of freedom.
        least_p = 2.0 ** -min(noise.units - 1, folds.MOST_DF)
        return replace(settled, p_value=max(settled.p_value or 0, least_p))
    gaps = sample.scores[candidate] - sample.scores[baseline]
    tolerance = sample.tolerance(baseline, candidate)
    if five_by_two and np.ptp(gaps.reshape(5, 2), axis=1).max() > tolerance:
        result = folds.five_by_two(gaps.reshape(5, 2))
    else:
        result = folds.corrected_t(gaps, noise.test_fraction)
    return replace(
        result, effect_size=EffectSize(float(gaps.mean() / gaps.std(ddof=1)), "Cohen's dz")
    )


def _posterior(result: Inference, sign: int, margin: float) -> dict[str, float]:
    if result.standard_error is None or result.df is None:
        return {}
    return folds.posterior(sign * result.estimate, result.standard_error, result.df, margin)


CORRECTED_T = HypothesisTest(
    name="corrected-t",
    run=_test_folds,
    reason="Corrected t-test: folds share training rows, so their spread is widened. "
    "It is approximate.",
    citation="the corrected resampled t-test (Nadeau and Bengio 2003), which is approximate, "
    "with at most 9 degrees of freedom",
    needs=lambda _: f"cross-validation folds ({flag('fold')}) of one data set",
    posterior=_posterior,
)
FIVE_BY_TWO = HypothesisTest(
    name="5x2cv",
    run=partial(_test_folds, five_by_two=True),
    reason="5x2cv t-test: five repeats of two folds. It is approximate.",
    citation="the 5x2cv paired t-test (Dietterich 1998)",
    needs=lambda _: f"five repeats ({flag('repeat')}) of two folds ({flag('fold')})",
)


class _Rows(NamedTuple):
    scores: Mapping[str, Floats]
    repeat: Ints
    unit: Ints
    weights: Floats


class Folds(ByPart):
    """Compares models by their cross-validation scores, allowing for shared training rows."""

    tests = (CORRECTED_T, FIVE_BY_TWO)
    flaw = "takes the folds to be independent, but they share training rows"
    unit = "fold"

    def __init__(
        self,
        answers: ModelAnswers,
        structure: Structure,
        resampling: Resampling,
        repeats: int,
        test_fraction: float,
    ) -> None:
        parts = structure.partition("dataset", "repeat", "fold").take(structure.keep)
        answers, rows = with_weights(answers, structure)
        super().__init__(answers, parts, values_by_part(answers, parts.codes), resampling)
        self.structure, self.repeats, self.test_fraction = structure, repeats, test_fraction
        self.estimand.is_weighted = structure.has("weight")
        self._rows = Sample(answers.metric, answers.first_runs(), rows, resampling)

    @classmethod
    def of(cls, answers: ModelAnswers, structure: Structure, resampling: Resampling) -> Self:
        """Set up a comparison of models over the data's cross-validation folds.

        Raise InputError if the folds' size is unknown, or if rows that belong together, such as one
        patient's, lie in different folds.
        """
        every, facts = structure.partition("repeat", "fold"), structure.dataset.facts
        repeats = len(structure.partition("repeat")) if structure.has("repeat") else 1
        fraction = structure.options.test_fraction or facts.test_fraction
        if fraction is None and (facts.flattened_folds or len(every) < 2 * repeats):
            raise InputError(
                "The corrected t-test needs to know how large the test folds were, and these "
                f"splits do not say. Add {flag('test_fraction')}, such as 0.1 for ten folds, "
                "or call cross_validate with return_indices=True."
            )
        if (group := structure.dataset.examples.group) is not None:
            groups = structure.partition("repeat", "group")
            if (extra := len(groups.crossed_with(every)) - len(groups)) > 0:
                raise InputError(
                    f"Rows with the same {quoted([group.name])} lie in different folds "
                    f"({count(extra, 'time')}), so the models were tested on groups that they were "
                    "trained on. Split by group, as scikit-learn's GroupKFold does; or, for a "
                    f"result about these same groups, leave out {flag('group')}."
                )
        return cls(answers, structure, resampling, repeats, fraction or repeats / len(every))

    @classmethod
    def of_one_dataset(
        cls, answers: ModelAnswers, structure: Structure, resampling: Resampling
    ) -> Self | None:
        """Set up a comparison over one data set's cross-validation folds; None if too few."""
        number = len(structure.partition("repeat", "fold").take(structure.keep))
        repeats = len(np.unique(_repeats(structure)))
        fraction = structure.options.test_fraction or repeats / number
        return (
            cls(answers, structure, resampling, repeats, fraction)
            if number >= 2 * repeats
            else None
        )

    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        """Return the score of `model` (minus `baseline`'s, if given), and how uncertain it is."""
        plain, overlap = (
            super().estimate(model, baseline),
            self.test_fraction / (1 - self.test_fraction),
        )
        # The folds share training rows, so the variance is raised, as in the corrected t-test.
        return plain.scaled(1 + self.units * overlap, min(plain.df, folds.MOST_DF))

    def infer(self, baseline: str, candidate: str) -> Inference:
        """Test whether two models' cross-validation scores differ by more than chance."""
        # Nadeau and Bengio's corrected t-test is backed by a second test, on rows that have scores.
        # That one allows for a learner whose predictions change with its training set.
        result = super().infer(baseline, candidate)
        if not result.standard_error or (rows := self._out_of_fold) is None:
            return result
        gaps = rows.scores[candidate] - rows.scores[baseline]
        variance, df = folds.out_of_fold_variance(gaps, rows.repeat, rows.unit, rows.weights)
        if not variance > 0:
            return result
        guard = student("out-of-fold", result.estimate, math.sqrt(variance), df)
        if (guard.p_value or 0) > (result.p_value or 0):
            result = replace(result, standard_error=guard.standard_error, df=df, noise=guard.noise)
        return less_certain(result, guard)

    @cached_property
    def _out_of_fold(self) -> _Rows | None:
        """The scores of the held-out rows of every fold, or None if single rows have no scores."""
        structure, rows = self.structure, self._rows
        known, examples = structure.dataset.facts.out_of_fold, structure.dataset.examples
        if known and (scores := known.scores.get(rows.metric.score or "")):
            return _Rows(scores, known.repeat, known.unit, np.ones(len(known.unit)))
        if len(rows.units) <= self.units or not rows.scores:
            return None
        unit = np.arange(len(rows.units))
        if keys := examples.columns("group") or (examples.id if self.repeats > 1 else ()):
            unit = structure.kept(Partition.of(*keys).codes)
        return _Rows(rows.scores, _repeats(structure), unit, rows.units.sizes)

    @property
    def may_hide_repeats(self) -> bool:
        """Whether repeated cross-validation seems to have been given as one long list of folds.

        For example, 50 fold scores are more likely 5 repeats of 10 folds than one 50-fold split.
        """
        structure = self.structure
        is_known = structure.options.test_fraction or structure.dataset.facts.test_fraction
        is_bare = len(self._rows.units) <= self.units
        return is_bare and not is_known and self.test_fraction < _LEAST_TEST_FRACTION

    def caveat(self, test: HypothesisTest, baseline: str, candidate: str) -> Caveat | None:
        if self.test_fraction < _LEAST_TEST_FRACTION:
            return Caveat(
                f"Each fold is taken to hold {self.test_fraction:.1%} of the rows",
                f"If repeats were numbered as folds, add {flag('repeat')} or "
                f"{flag('test_fraction')}.",
            )
        if self._out_of_fold and self.structure.options.test is None:
            return None
        # The scores cannot show whether a learner is one of these, so the warning is always given.
        return Caveat(
            "Unstable learners, such as single trees, can fool any test on folds",
            "Confirm a close result on held-out data.",
        )

    def plan_unit(self) -> PlanUnit:
        raise InputError(
            "More folds add no new examples, so folds cannot be planned. Plan from the out-of-fold "
            f"predictions as rows, with {flag('ignore')} for the fold column, or state the noise "
            f"with {flag('sd')}."
        )

    def more_data(self) -> str:
        return "More examples would narrow the interval; more folds or repeats hardly will."

    def describe(self, first: Inference) -> Description:
        words = count(self.units, "fold")
        if self.repeats > 1:
            words = f"{self.repeats} repeats of {self.units / self.repeats:g} folds"
        if (group := self.structure.dataset.examples.group) is not None:
            words += f" split by {quoted([group.name])}"
        return Description(
            kind="folds",
            included="these methods, retrained and tested on new data like these, approximately",
            excluded=("any one trained model", "another domain"),
            words=(words,),
            folds=self.units,
        )


def _repeats(structure: Structure) -> Ints:
    """Return, for each example, which repeat of the cross-validation it is from; 0 if only one."""
    if not structure.has("repeat"):
        return np.zeros(structure.size, dtype=np.int64)
    return structure.kept(structure.partition("repeat").codes)
