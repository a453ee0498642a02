"""Compares models by a summary other than the plain mean, such as a median or geometric mean."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from realgain.arrays import Floats
from realgain.designs import sample_tests
from realgain.designs.datasets import Datasets
from realgain.designs.description import PlanUnit, chart_of_parts
from realgain.designs.estimands.summaries import GeometricMean, too_few_beyond
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import NoiseModel
from realgain.designs.noise.wrapper import Wrapper
from realgain.designs.parts import MeanOfParts
from realgain.designs.sample import Sample
from realgain.designs.sample_tests import BOOTSTRAP, PAIRED_T, PERMUTATION
from realgain.designs.structure import Partition
from realgain.metrics.answers import ModelAnswers
from realgain.metrics.summaries import percentile_of, with_summary_as_scorer
from realgain.page_records import ChartData
from realgain.stats import ranks
from realgain.stats.inference import Inference, Interval, Noise, agreeing, less_certain

# The exponential of more than about 709 is too large for a float.
_LARGEST_LOGARITHM = 600

_Test = Callable[[NoiseModel], Inference]


class _SummaryOfParts(MeanOfParts):
    summary: Sample

    def value(self, model: str) -> float:
        return self.summary.value(model)


class SummarisedDatasets(Datasets):
    """Compares models across data sets by a summary of the scores, such as their median.

    It also serves for the mean of scores that were turned into logarithms or ratios.
    """

    tests: tuple[HypothesisTest, ...]  # type: ignore[assignment]

    def __init__(
        self, plain: Datasets, answers: ModelAnswers, parts: Partition, scores: Mapping[str, Floats]
    ) -> None:
        super().__init__(answers, parts, dict(scores), plain.sample.resampling)
        self.folds, self.runs, metric, rows = plain.folds, plain.runs, answers.metric, self.sample
        self.seeds, self.by_run = plain.seeds, {}
        for name, own in scores.items():
            # Each run's distance from its data set's score, on the new scale.
            given = plain.sample.scores[name]
            slope = (1 if metric.summary == "geomean" else own) / np.where(
                given == 0, np.inf, given
            )
            self.by_run[name] = own + (plain.by_run[name] - given) * slope
        if metric.summary == "geomean":
            self.tests, self.flaw = (PAIRED_T, PERMUTATION), "is not a test of the geometric mean"
        elif metric.is_trimmed:
            self.tests, self.flaw = (BOOTSTRAP,), f"is not a test of the {metric.summary}"
            summary = with_summary_as_scorer(rows.metric)
            self.sample = Sample(summary, rows.answers, rows.units, rows.resampling)
            self.estimand = estimand = _SummaryOfParts(metric, rows, parts, self.unit)
            estimand.summary = self.sample

    def run(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        result, metric = super().run(test, baseline, candidate), self.estimand.metric
        if percentile_of(metric.summary) != 0.5 or metric.relative_to not in (baseline, candidate):
            return result
        # The reference's ratios are all 1, so this is one median, whose exact test is by signs.
        gaps = sample_tests.differences(self.estimand.scores, baseline, candidate)
        return less_certain(result, ranks.sign(gaps))

    def obstacle(self) -> str | None:
        if self.estimand.metric.is_trimmed:
            return too_few_beyond(self.sample, self.sample.units, self.unit)
        return super().obstacle()

    def chart(self, baseline: str, candidate: str) -> ChartData:
        scores = self.estimand.scores.scores
        return chart_of_parts(self.unit, self.estimand.sizes, scores[candidate] - scores[baseline])


class _Rescaled(Wrapper):
    """A base class for comparing models on transformed scores, such as their logarithms.

    It converts the test's result back to the scale that the report shows.
    """

    def __init__(self, inner: NoiseModel) -> None:
        super().__init__(inner)
        self.remedy = inner.remedy

    @abstractmethod
    def _adjusted(self, test: _Test, baseline: str, candidate: str) -> Inference:
        """Run `test` on the transformed scores, and return its result on the reported scale."""

    def infer(self, baseline: str, candidate: str) -> Inference:
        return self._adjusted(lambda noise: noise.infer(baseline, candidate), baseline, candidate)

    def run(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        pair = baseline, candidate
        return self._adjusted(lambda noise: noise.run(test, *pair), *pair)

    def plan_unit(self) -> PlanUnit:
        return self.inner.plan_unit()

    def tested_units(self, test: HypothesisTest, candidate: str) -> tuple[int, str]:
        return self.inner.tested_units(test, candidate)

    def explain(self, test: HypothesisTest, result: Inference, *pair: str) -> str:
        return self.inner.explain(test, result, *pair)


@dataclass(frozen=True)
class _RatioNoise:
    """Estimates how precisely a difference between two models' geometric means is measured."""

    logarithm: Noise  # The same estimate, for the scores' logarithms.
    value: float  # The baseline's score.

    @property
    def standard_error(self) -> float:
        return self.value * self.logarithm.standard_error

    def power(self, difference: float, level: float, scale: float = 1.0) -> float:
        return self.logarithm.power(math.log1p(abs(difference) / self.value), level, scale)


def _exp(logarithm: float) -> float:
    return math.exp(min(logarithm, _LARGEST_LOGARITHM))


class Ratios(_Rescaled):
    """Tests whether two models' geometric mean scores differ, by testing the scores' logarithms."""

    def __init__(self, inner: NoiseModel, estimand: GeometricMean) -> None:
        super().__init__(inner)
        self.estimand = estimand

    def _adjusted(self, test: _Test, baseline: str, candidate: str) -> Inference:
        """Test whether two models' geometric mean scores differ, and return the result.

        `test` is applied to the scores' logarithms, and the result is converted back.
        """
        logs, value = test(self.inner), self.estimand.value(baseline)

        def gap(logarithm: float) -> float:
            return value * (_exp(logarithm) - 1)

        def ratios(level: float) -> dict[str, float]:
            found = logs.estimate, *(logs.interval(level) or ())
            names = "ratio", "ratio_low", "ratio_high"
            return logs.extras_at(level) | dict(zip(names, map(_exp, found), strict=False))

        result = replace(
            logs,
            extras_at=ratios,
            estimate=gap(logs.estimate),
            interval=lambda level: (ends := logs.interval(level)) and (gap(ends[0]), gap(ends[1])),
            noise=logs.noise and _RatioNoise(logs.noise, value),
            standard_error=logs.standard_error and logs.standard_error * value,
            mean_difference=None,
        )
        return result.with_details(interval_of="the ratio, scaled to the baseline's value")

    def own_estimate(self, model: str) -> Inference | None:
        if (logs := self.inner.own_estimate(model)) is None:
            return None

        def interval(level: float) -> Interval | None:
            return (ends := logs.interval(level)) and (_exp(ends[0]), _exp(ends[1]))

        return replace(logs, estimate=self.estimand.value(model), interval=interval)

    def explain(self, test: HypothesisTest, result: Inference, *pair: str) -> str:
        return f"{super().explain(test, result, *pair)} It is run on the logarithms."


class Relative(_Rescaled):
    """Compares models on scores divided by a reference model's scores, such as speed-ups."""

    # Dividing by noisy scores makes equal models look higher (Fleming and Wallace 1986), so
    # comparisons with the reference are stricter.

    # A verdict on the reference must also hold when both models' scores are divided by their
    # average, which favours neither. Where the reference's runs show its noise, the interval also
    # spans that of the ratios with the bias taken out.

    def __init__(
        self,
        inner: NoiseModel,
        reference: str,
        evenly: Callable[[str, str], NoiseModel],
        unbiased: Callable[[str], NoiseModel | None],
    ) -> None:
        super().__init__(inner)
        self.reference, self.evenly, self.unbiased = reference, evenly, unbiased

    def _adjusted(self, test: _Test, baseline: str, candidate: str) -> Inference:
        result = test(self.inner)
        if self.reference not in (baseline, candidate) or result.p_value is None:
            return result
        if unbiased := self.unbiased(candidate if baseline == self.reference else baseline):
            result = less_certain(result, test(unbiased))
        even = test(self.evenly(baseline, candidate))
        agrees = (result.leaning or result.estimate) * (even.leaning or even.estimate) > 0
        p_value = max(
            result.p_value or 0, even.p_value if agrees and even.p_value is not None else 1
        )
        both = agreeing(less_certain(result, even).interval, p_value)
        return replace(
            result,
            p_value=p_value,
            interval=lambda level: result.interval(level) if p_value < level else both(level),
        )

    def chart(self, baseline: str, candidate: str) -> ChartData:
        return self.inner.chart(baseline, candidate)
