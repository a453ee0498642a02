"""Defines `Sample`, which holds the models' outputs and computes what statistical tests need."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np
import polars as pl

from realgain.arrays import Bools, Floats, Ints, is_binary, sum_by
from realgain.metrics.answers import ModelAnswers
from realgain.metrics.definition import MetricDefinition
from realgain.metrics.graded import GRADED
from realgain.metrics.scorer import Answers, Scorer, Units, pooled
from realgain.metrics.summaries import TrimmedMean
from realgain.metrics.summed import Mean
from realgain.stats.bootstrap import is_settled, percentile, widened
from realgain.stats.inference import Inference
from realgain.stats.influence import Influence, effective_df
from realgain.stats.mcnemar import Disagreement
from realgain.stats.resampling import Resampling, with_replacement
from realgain.stats.round_off import ROUND_OFF, resolution

# Resampling a count of identical rows costs as much as resampling this many single rows.
_ROWS_PER_PATTERN = 8
# On fewer units, a percentile interval is too narrow.
SOUND_UNITS = 100


def influence_of(scorer: Scorer, units: Units) -> Influence:
    return Influence(scorer.value, scorer.drops(units), units.counts, units.shares)


def values_by_part(models: ModelAnswers, codes: Ints) -> dict[str, Floats]:
    """Return each model's score on each subset of the examples, averaged over the model's runs.

    `codes` numbers each example's subset, such as its fold or task. Empty subsets are left out.
    """
    return {name: own.mean(axis=0) for name, own in run_values_by_part(models, codes).items()}


def run_values_by_part(models: ModelAnswers, codes: Ints) -> dict[str, Floats]:
    """Return a matrix of scores for each model: a row per run, a column per subset of examples.

    `codes` numbers each example's subset, such as its fold or task.
    """
    if models.metric.scorer is Mean:
        parts = Units.groups(codes).of_example

        def means(run: Answers) -> Floats:
            part = parts[run.example]
            return sum_by(part, run.output * run.weight) / sum_by(part, run.weight)

        return {name: np.array(list(map(means, runs))) for name, runs in models.runs.items()}
    within, scorer = (
        [models.take(codes == code).runs for code in np.unique(codes)],
        models.metric.scorer,
    )
    return {
        name: np.array([[scorer(run).value for run in part[name]] for part in within]).T
        for name in models.runs
    }


class Sample:
    """Holds every model's outputs on the same test data, and computes what tests need from them.

    The data are divided into independent "units": rows, groups, folds or runs.
    """

    is_summary = False
    """Whether the units are stand-ins, with only the real rows' sums and spread."""

    def __init__(
        self,
        metric: MetricDefinition,
        answers: Mapping[str, Answers],
        units: Units,
        resampling: Resampling,
        scorers: Mapping[str, Scorer] | None = None,
    ) -> None:
        self.metric, self.answers, self.units, self.resampling = metric, answers, units, resampling
        self.scorers = scorers or {name: metric.scorer(each) for name, each in answers.items()}
        self._influences: dict[str, Influence] = {}

    @classmethod
    def of_rows(cls, models: ModelAnswers, resampling: Resampling) -> "Sample":
        """Build a `Sample` that treats each example as independent. Each model has one run."""
        answers = models.first_runs()
        units = Units.rows(int(next(iter(answers.values())).example[-1]) + 1)
        return cls(models.metric, answers, units, resampling)

    @classmethod
    def of_scores(
        cls, metric: MetricDefinition, scores: Mapping[str, Floats], resampling: Resampling
    ) -> "Sample":
        """Build a `Sample` from each model's `scores`, treating each fold or run as one example."""
        units = Units.rows(len(next(iter(scores.values()))))
        answers = {
            name: Answers(output=own, example=units.of_example, weight=units.counts)
            for name, own in scores.items()
        }
        mean = replace(
            metric,
            takes=GRADED,
            scorer=Mean,
            terms=None,
            smooth=True,
            is_custom=False,
            is_auc=False,
        )
        return cls(mean, answers, units, resampling)

    def regrouped(self, units: Units) -> "Sample":
        """Return a copy with the same outputs, but the examples grouped as `units` says."""
        return Sample(self.metric, self.answers, units, self.resampling, self.scorers)

    def only(self, models: Iterable[str], resamples: int) -> "Sample":
        """Return a copy with only `models`, whose bootstrap will use `resamples` resamples."""
        answers = {name: self.answers[name] for name in models}
        scorers = {name: self.scorers[name] for name in answers}
        return Sample(
            self.metric, answers, self.units, replace(self.resampling, resamples=resamples), scorers
        )

    def value(self, model: str) -> float:
        return self.scorers[model].value

    def influence(self, model: str) -> Influence:
        if model not in self._influences:
            self._influences[model] = influence_of(self.scorers[model], self.units)
        return self._influences[model]

    def gap(self, baseline: str, candidate: str) -> Influence:
        """Return the candidate's metric minus the baseline's, and its sensitivity to the data.

        The result holds how much the difference falls when each example or group is left out.
        """
        return self.influence(candidate) - self.influence(baseline)

    @cached_property
    def scores(self) -> Mapping[str, Floats]:
        """Each model's score on each example or group. Empty unless the metric is a mean."""
        return {
            name: scorer.scores(self.units)
            for name, scorer in self.scorers.items()
            if isinstance(scorer, Mean)
        }

    def score_table(self, models: Sequence[str]) -> Floats | None:
        """Return the scores with a row for each example or group, and a column for each model.

        None unless the metric is a mean of per-example scores.
        """
        return np.array([self.scores[name] for name in models]).T if self.scores else None

    @cached_property
    def right_or_wrong(self) -> bool:
        single = bool(self.scores) and bool((self.units.sizes == 1).all())
        return single and all(is_binary(scores) for scores in self.scores.values())

    def disagreement(self, baseline: str, candidate: str) -> Disagreement:
        counts, first, second = self.units.counts, self.scores[baseline], self.scores[candidate]
        only_first, only_second = (
            float(counts.sum(where=only)) for only in (first > second, second > first)
        )
        return Disagreement(only_first, only_second, self.units.examples)

    def tolerances(self, baseline: str, candidate: str) -> Floats:
        """Return how far the models' scores may differ by round-off alone, per example or group."""
        return resolution(self.scores[baseline], self.scores[candidate])

    def tolerance(self, baseline: str, candidate: str) -> float:
        """Return how far the two models' overall metrics may differ by round-off alone."""
        typical = float(np.median(self.tolerances(baseline, candidate))) if self.scores else 0.0
        return typical + ROUND_OFF * max(abs(self.value(baseline)), abs(self.value(candidate)))

    def differing(self, baseline: str, candidate: str) -> Bools:
        """Return a mask of the examples or groups on which the models' scores or outputs differ."""
        if self.scores:
            gaps = np.abs(self.scores[candidate] - self.scores[baseline])
            return gaps > self.tolerances(baseline, candidate)
        first, second = self.answers[baseline], self.answers[candidate]
        if not np.array_equal(first.example, second.example):
            return np.ones(len(self.units), dtype=bool)
        unequal = (first.output != second.output).reshape(len(first.example), -1).any(axis=1)
        return np.bincount(self.units.of_example[first.example], unequal, len(self.units)) > 0

    def has_each_difference(self, baseline: str, candidate: str) -> bool:
        """Whether per-example differences are available, and not only totals from a database."""
        return not self.is_summary

    def count_differing(self, baseline: str, candidate: str) -> int | None:
        if self.is_summary:
            return None
        return round(self.units.counts.sum(where=self.differing(baseline, candidate)))

    @cached_property
    def resampled(self) -> Mapping[str, Floats]:
        """Each model's metric on every bootstrap resample. All models share the same resamples."""
        sample, counts = self._patterns(self.answers)
        units = replace(sample.units, drawn=float(counts.sum()))
        resamplers = [scorer.resampler(units) for scorer in sample.scorers.values()]
        values = self.resampling.run(
            with_replacement(counts),
            lambda weights: np.array([each(weights) for each in resamplers]).T,
            len(counts),
            slow=self.metric.is_custom,
            is_enough=self._settles_every_pair if self.metric.is_custom else None,
        )
        return dict(zip(sample.scorers, values.T, strict=True))

    def _settles_every_pair(self, values: Floats) -> bool:
        """Whether the bootstrap can stop early, as more resamples would change no conclusion.

        `values` has the metric so far, with a row for each resample and a column for each model.
        """
        stop = self.resampling.early_stop
        assert stop is not None
        resampled = dict(zip(self.scorers, values.T, strict=True))
        for pair in combinations(resampled, 2):
            margins = [*stop.margins, *(s * self.value(n) for s in stop.shares for n in pair)]
            bars = [0.0, *margins, *(-each for each in margins)]
            gaps = resampled[pair[1]] - resampled[pair[0]]
            result = self.percentile(0.0, gaps, self.tolerance(*pair))
            if self.differing(*pair).any() and not is_settled(result, len(gaps), stop, bars):
                return False
        return True

    def percentile(self, estimate: float, resampled: Floats, tolerance: float) -> Inference:
        """Return a p-value and confidence interval for `estimate`, by the percentile bootstrap.

        `resampled` holds the same quantity, recomputed on each random resample of the data.
        """
        # For a custom metric or a summary such as p95, the interval is widened if there are
        # effectively under 100 independent examples or groups.
        df = effective_df(self.units.shares, self.units.counts)
        result = percentile(estimate, resampled, tolerance, df)
        if len(resampled) < self.resampling.resamples:
            result = replace(result, stopped_after=len(resampled))
        tails = [each for each in self.scorers.values() if isinstance(each, TrimmedMean)]
        if tails and len(self.units) < len(self.units.of_example):
            # A few groups may hold the whole tail. Each of a pair's two models has its own.
            holding = min(each.units_beyond(self.units) for each in tails)
            df = min(df, 2 * max(holding - 1, 1))
        is_narrow = (self.metric.is_custom or self.metric.is_trimmed) and 0 < df < SOUND_UNITS - 1
        return widened(result, resampled, df) if is_narrow else result

    def exchanged(
        self, baseline: str, candidate: str
    ) -> tuple[Callable[[Floats], Floats], Floats, Bools]:
        """Return what `paired_permutation` needs to test two models by swapping their outputs.

        That is: a function that gives their score gap after a swap, how many copies there are of
        each distinct example, and a mask of the examples on which the models differ.
        """
        # The function's argument says how many copies of each distinct example to swap.
        sample, counts = self._patterns([baseline, candidate])
        pair = [sample.answers[baseline], sample.answers[candidate]]
        if self.metric.takes.ranked:
            # Two models' scores need not share a scale, but their ranks do.
            copies = counts[sample.units.of_example]
            pair = [replace(each, output=_ranks(each, copies)) for each in pair]
        units = sample.units
        both = Units(
            np.concatenate([units.of_example, units.of_example + len(units)]),
            np.tile(units.sizes, 2),
            np.tile(units.counts, 2),
            drawn=float(counts.sum()),
        )
        value = self.metric.scorer(pooled(pair, len(units.of_example))).resampler(both)

        def difference(moved: Floats) -> Floats:
            stayed = counts - moved
            return value(np.hstack([moved, stayed])) - value(np.hstack([stayed, moved]))

        return difference, counts, sample.differing(baseline, candidate)

    def _patterns(self, models: Iterable[str]) -> tuple["Sample", Floats]:
        """Merge identical rows to speed up resampling. Return (the smaller `Sample`, row counts).

        If merging is not possible or would save little, return `self` and its own counts.
        """
        answers = {name: self.answers[name] for name in models}
        rows = len(self.units)
        whole = self, self.units.counts
        is_weighted = np.ptp(self.units.sizes) > 0
        has_draws = any(len(each.example) != rows for each in answers.values())
        if self.metric.is_custom or is_weighted or has_draws:
            return whole
        truth = None if self.metric.terms else next(iter(answers.values())).truth
        columns = [] if truth is None else [truth]
        columns += [
            column for each in answers.values() for column in each.output.reshape(rows, -1).T
        ]
        frame = pl.DataFrame({str(number): column for number, column in enumerate(columns)})
        patterns = (
            frame.with_row_index("first")
            .group_by(frame.columns, maintain_order=True)
            .agg(pl.col("first").first(), pl.len())
        )
        if len(patterns) * _ROWS_PER_PATTERN > rows:
            return whole
        first = patterns["first"].to_numpy().astype(np.int64)
        keep = np.bincount(first, minlength=rows) > 0
        kept = {name: each.take(keep) for name, each in answers.items()}
        sample = Sample(self.metric, kept, Units.rows(len(first)), self.resampling)
        return sample, patterns["len"].to_numpy().astype(float)


def _ranks(answers: Answers, copies: Floats) -> Floats:
    def shares_below(scores: Floats) -> Floats:
        level = np.unique(scores, return_inverse=True)[1]
        mass = np.bincount(level, answers.weight * copies[answers.example])
        return (np.cumsum(mass) - mass / 2)[level].round(6)

    return np.apply_along_axis(shares_below, 0, answers.output)
