"""Compares models across unrelated data sets, giving each equal weight (Demšar 2006)."""

import math
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from scipy.special import chdtrc

from realgain.arrays import Floats
from realgain.designs import sample_tests
from realgain.designs.description import Description, PlanUnit
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import Shortcuts
from realgain.designs.noise.run_scores import Seeds, by_source
from realgain.designs.parts import ByPart
from realgain.designs.sample import run_values_by_part
from realgain.designs.sample_tests import PERMUTATION, SIGN, WILCOXON
from realgain.designs.structure import Structure
from realgain.metrics.answers import ModelAnswers
from realgain.phrases import SMALLEST_P, count
from realgain.stats.inference import Inference
from realgain.stats.ranks import friedman_with_gaps
from realgain.stats.resampling import Resampling
from realgain.stats.split_rule import Part, with_parts_added

# The level at which a run's luck is taken to carry over between data sets. It is lenient, because a
# false alarm costs little: the runs' luck then averages out.
_CARRY_OVER_LEVEL = 0.1


def _with_several_scores(table: Floats) -> Floats:
    """Return a table of runs × data sets without the runs that have under two scores."""
    table = table[(~np.isnan(table)).sum(axis=1) > 1]
    return table[:, ~np.isnan(table).all(axis=0)]


def _luck_carries_over(tables: Iterable[Floats]) -> bool:
    """Whether a training run that scores high on one data set tends to score high on the others.

    `tables` has one table of scores for each model: runs × data sets, with NaN where there is none.
    """
    # Each table gets a Friedman test, and Fisher's method combines the p-values.
    usable = [each for each in map(_with_several_scores, tables) if len(each) > 1]
    evidence = -2 * sum(math.log(max(friedman_with_gaps(each.T), SMALLEST_P)) for each in usable)
    return bool(usable and chdtrc(2 * len(usable), evidence) < _CARRY_OVER_LEVEL)


def _luck_of_runs(table: Floats) -> Part | None:
    """Return the variance of a model's overall score from one training run to the next.

    `table` has scores as runs × data sets. None if fewer than two runs cover several data sets.
    """
    # Only luck that a run has on all the data sets at once counts.
    if len(table := _with_several_scores(table)) < 2:
        return None
    luck, present = np.nanmedian(table - np.nanmean(table, axis=0), axis=1), ~np.isnan(table)
    shares = (present / present.sum(axis=0)).mean(axis=1)
    return Part(float(luck.var(ddof=1) * (shares @ shares)), len(table) - 1)


class Datasets(ByPart, Shortcuts):
    """Compares models across unrelated data sets, testing whether one tends to beat the other.

    The default test uses only ranks, since the data sets' scores may be on different scales.
    """

    tests = (WILCOXON, SIGN, PERMUTATION)
    flaw = "takes scores from different data sets to be on one scale"
    unit = "data set"
    folds: int | None
    runs: int | None
    by_run: dict[str, Floats]
    """Each model's runs × data sets of scores, with NaN where a run has none."""
    seeds: Seeds

    @classmethod
    def of(cls, answers: ModelAnswers, structure: Structure, resampling: Resampling) -> Self:
        """Build the comparison from one score per model and data set, averaging folds or runs."""
        datasets = structure.partition("dataset").take(structure.keep)
        folds = structure.partition("dataset", "repeat", "fold").take(structure.keep)
        first_rows = np.unique(folds.codes, return_index=True)[1]
        of_fold = np.unique(datasets.codes[first_rows], return_inverse=True)[1]
        by_run = {
            name: np.array([np.bincount(of_fold, run) / np.bincount(of_fold) for run in runs])
            for name, runs in run_values_by_part(answers, folds.codes).items()
        }
        scores = {name: own.mean(axis=0) for name, own in by_run.items()}
        noise = cls(answers, datasets, scores, resampling)
        noise.by_run, noise.seeds = by_run, (seeds := structure.seeds)
        for name, run in structure.merged_runs(answers).items():
            (merged,), names = answers.runs[name], structure.dataset.models[name][0].merged_seeds
            kept, row = np.unique(run, return_inverse=True)
            seeds[name] = [names[each] for each in kept]
            by_run[name] = np.full((len(kept), len(datasets)), np.nan)
            column = np.searchsorted(datasets.present(), datasets.codes[merged.example])
            by_run[name][row, column] = merged.output
        noise.folds = len(folds) if structure.has("fold") else None
        noise.runs = structure.most_runs if structure.has("run") else None
        return noise

    def infer(self, baseline: str, candidate: str) -> Inference:
        """Test whether one model tends to beat the other across data sets (Wilcoxon's test).

        The p-value is raised if a lucky training run tends to score high on all the data sets at
        once.
        """
        result = super().infer(baseline, candidate)
        if not _luck_carries_over(self.by_run[name] for name in (baseline, candidate)):
            return result
        old, new = (~np.isnan(self.by_run[name]) for name in (baseline, candidate))
        # Luck that two models share cancels only on the data sets where both have the run.
        is_paired = old.shape == new.shape and (2 * (old & new).sum(1) > (old | new).sum(1)).all()
        seeds = self.seeds if is_paired else {baseline: [None], candidate: [None]}
        tables = by_source(self.by_run, seeds, candidate, baseline).values()
        parts = [part for table in tables if (part := _luck_of_runs(table))]
        if result.p_value in (None, 1) or not any(part.variance for part in parts):
            return result
        return with_parts_added(result, parts).with_details(shared_runs=True)

    def _run_general(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        if test is not WILCOXON:
            return super()._run_general(test, baseline, candidate)
        settled = sample_tests.without_spread(self.sample, test, baseline, candidate)
        return settled or sample_tests.wilcoxon(self.sample, baseline, candidate, split_zeros=True)

    def own_estimate(self, model: str) -> Inference | None:
        return sample_tests.own_estimate(self.sample, model)

    def score_table(self, models: Sequence[str]) -> Floats | None:
        return self.sample.score_table(models)

    def plan_unit(self) -> PlanUnit:
        return PlanUnit("datasets", None)

    def describe(self, first: Inference) -> Description:
        averaged = ["folds averaged"] if self.folds else ["runs averaged"] if self.runs else []
        return Description(
            kind="datasets",
            included="these methods on new data sets like these",
            excluded=("any one data set",),
            words=(count(self.units, "data set"), *averaged),
            datasets=self.units,
            folds=self.folds,
            runs=self.runs,
        )
