"""Compares models that were each trained several times, from one overall score for each run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from realgain.arrays import Floats
from realgain.designs import sample_tests
from realgain.designs.description import Caveat, Description, PlanUnit, chart_of_parts
from realgain.designs.estimands.base import Estimand
from realgain.designs.estimate import BASELINE_RUN, RUN, Estimate, error_terms
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import NoiseModel, Shortcuts
from realgain.designs.sample import Sample
from realgain.designs.sample_tests import JACKKNIFE, PAIRED_T, PERMUTATION, SIGN, WELCH, WILCOXON
from realgain.errors import InputError
from realgain.flags import flag
from realgain.page_records import ChartData
from realgain.phrases import count
from realgain.stats import ranks
from realgain.stats.inference import Inference, no_verdict
from realgain.stats.permutation import unpaired_permutation
from realgain.stats.resampling import Resampling
from realgain.stats.round_off import is_constant, resolution, snapped
from realgain.stats.stratified import satterthwaite
from realgain.stats.welch import welch

Seeds = Mapping[str, Sequence[str | None]]
"""The name of each model's runs. None for a run that cannot be matched with another model's."""

OF_RUN_SCORES = Description(
    kind="run-scores",
    included="retraining with new seeds, on this very test set",
    excluded=("new examples, whose noise is left out",),
)
_UNPAIRED = {
    WELCH: "Welch's t-test",
    WILCOXON: "Wilcoxon's rank-sum test",
    PERMUTATION: "Permutation test",
}


def runs_in_words(counts: Sequence[int]) -> str:
    return ("" if min(counts) == max(counts) else f"{min(counts)} to ") + count(max(counts), "run")


def _are_matched(seeds: Seeds, baseline: str, candidate: str) -> bool:
    return seeds[baseline] == seeds[candidate] and None not in seeds[baseline]


def by_source(
    values: Mapping[str, Floats], seeds: Seeds, model: str, baseline: str | None
) -> dict[int, Floats]:
    """Return the scores to compare two models on, with one number for each training run.

    If both used the same seeds: {RUN: the model's scores minus the baseline's}.
    If not: {RUN: the model's scores, BASELINE_RUN: the baseline's scores times -1}.
    """
    if baseline is None:
        return {RUN: values[model]}
    if _are_matched(seeds, baseline, model):
        return {RUN: values[model] - values[baseline]}
    return {RUN: values[model], BASELINE_RUN: -values[baseline]}


class RunScores(NoiseModel, Shortcuts):
    """Compares models from one score for each training run, pairing the runs if their seeds match.

    It counts the variation between runs, but not the luck of which examples are in the test set.
    """

    tests = (PAIRED_T, WELCH, WILCOXON, SIGN, PERMUTATION, JACKKNIFE)
    flaw = "is too sure of itself on a few runs"
    unit = "run"
    spans_slices = True
    """A run is one trained model in every slice, as it is not in slices that are data sets."""

    def __init__(
        self, estimand: Estimand, scores: Mapping[str, Floats], seeds: Seeds, resampling: Resampling
    ) -> None:
        self.estimand, self.scores, self.seeds, self.resampling = (
            estimand,
            scores,
            seeds,
            resampling,
        )
        self.units = max(map(len, scores.values()))

    def matched(self, baseline: str, candidate: str) -> bool:
        return _are_matched(self.seeds, baseline, candidate)

    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        value, sources = (
            self.estimand.difference(model, baseline),
            by_source(self.scores, self.seeds, model, baseline),
        )
        terms = {kind: error_terms(own) for kind, own in sources.items() if len(own) > 1}
        if not terms:
            return Estimate(value, math.nan, 0)
        variances, dfs = np.array([(own @ own, len(own) - 1) for _, own in terms.values()]).T
        df = satterthwaite(variances, dfs) if variances.any() else dfs.min()
        return Estimate(value, float(variances.sum()), df, terms if self.spans_slices else {})

    def own_estimate(self, model: str) -> Inference | None:
        scores = self.scores[model]
        return None if is_constant(scores, resolution(scores)) else super().own_estimate(model)

    def default_test(self, baseline: str, candidate: str) -> HypothesisTest:
        return PAIRED_T if self.matched(baseline, candidate) else WELCH

    def _run_general(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        first, second = self.scores[baseline], self.scores[candidate]
        if len(first) == len(second) == 1:
            estimate = self.estimand.difference(candidate, baseline)
            return no_verdict(test.name, estimate, "each of the two has only one run")
        if self.matched(baseline, candidate) and test is not WELCH:
            pair = {baseline: first, candidate: second}
            sample = Sample.of_scores(self.estimand.metric, pair, self.resampling)
            return sample_tests.run_test(sample, test, baseline, candidate)
        if test not in _UNPAIRED:
            raise InputError(
                f"{flag('test', test.name)} cannot compare the runs of {baseline} and {candidate}, "
                f"whose seeds are not the same. Leave out {flag('test')}, or choose welch, "
                "wilcoxon or permutation."
            )
        return self._unmatched(test, first, second).with_details(paired=False)

    def _unmatched(self, test: HypothesisTest, first: Floats, second: Floats) -> Inference:
        both = np.concatenate([first, second])
        tolerance = float(np.median(resolution(both)))
        both = snapped(both, resolution(both))
        if np.ptp(both) == 0:
            return sample_tests.tie(test, identical=True)
        if all(is_constant(side, resolution(side)) for side in (first, second)):
            return unpaired_permutation(first, second, tolerance, self.resampling)
        by_welch = welch(first, second)
        if test is WILCOXON:
            result = ranks.rank_sum(both[: len(first)], both[len(first) :])
            return replace(result, noise=by_welch.noise)
        if test is PERMUTATION:
            result = unpaired_permutation(first, second, tolerance, self.resampling)
            return sample_tests.with_interval_of(result, by_welch)
        return by_welch

    def score_table(self, models: Sequence[str]) -> Floats | None:
        if not all(self.matched(models[0], name) for name in models):
            return None
        return np.array([self.scores[name] for name in models]).T

    def caveat(self, test: HypothesisTest, baseline: str, candidate: str) -> Caveat | None:
        runs, name = min((len(self.scores[name]), name) for name in (baseline, candidate))
        if runs > 1:
            return None
        message = f"{name} has a single run, so the noise of retraining it is left out"
        return Caveat(message, "Train it with more seeds.")

    def chart(self, baseline: str, candidate: str, rows: int = 1) -> ChartData:
        if not self.matched(baseline, candidate):
            return ChartData()
        sizes = dict.fromkeys(map(str, self.seeds[baseline]), rows)
        return chart_of_parts("run", sizes, self.scores[candidate] - self.scores[baseline])

    def plan_unit(self) -> PlanUnit:
        return PlanUnit("runs", None)

    def tested_units(self, test: HypothesisTest, candidate: str) -> tuple[int, str]:
        return len(self.scores[candidate]), "run"

    def explain(self, test: HypothesisTest, result: Inference, *pair: str) -> str:
        if test not in _UNPAIRED or self.matched(*pair):
            return super().explain(test, result, *pair)
        return f"{_UNPAIRED[test]}: the seeds do not match, so the runs are not paired."

    def describe(self, first: Inference) -> Description:
        words = runs_in_words([len(own) for own in self.scores.values()])
        return replace(OF_RUN_SCORES, words=(words,), runs=self.units)
