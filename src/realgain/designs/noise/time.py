"""Compares models on rows in time order, where nearby rows are correlated and may share a time."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from realgain.arrays import Floats, sum_by
from realgain.designs import estimate as kinds
from realgain.designs.description import Caveat, Description, PlanUnit
from realgain.designs.estimands.pooled import Pooled
from realgain.designs.estimands.task_mean import TaskMean
from realgain.designs.estimate import FRAGILE, Estimate
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import NoiseModel
from realgain.designs.noise.wrapper import Wrapper
from realgain.designs.structure import Partition, Structure
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.scorer import Units
from realgain.page_records import ChartData
from realgain.phrases import count
from realgain.readers.dates import Times, read_times
from realgain.stats import half_samples, time_series
from realgain.stats.inference import Inference, less_certain, no_verdict
from realgain.stats.influence import effective_df
from realgain.stats.round_off import ROUND_OFF

# The shortest series that the cosine test is run on.
_LEAST_TIMES = 20
# In a series of up to _SHORT times, noise can hide a slow drift. Under _LONG times, a drift that
# does show may still be underrated.
_SHORT = 200
_LONG = 300
# If the times are worth fewer independent or equally large ones, the test is unreliable.
_LEAST_EFFECTIVE_TIMES = 10
# Taking out a pattern that was fitted to fewer seasons takes too much of the noise with it.
_LEAST_SEASONS = 5
# For the chart of the difference over time.
_MOST_POINTS = 400

_Method = Callable[[Floats, float], Inference]


def _needs_time(_: str) -> str:
    return f"rows in time order ({flag('time')})"


COSINE: HypothesisTest = HypothesisTest(
    name="cosine",
    run=lambda noise, *pair: noise.test(time_series.cosine_test, COSINE, *pair),
    reason="Cosine test: neighbouring times are related, so the noise is read from slow changes.",
    citation="realgain's own variant of the equal-weighted cosine test for time series, which "
    "averages over how persistent the differences may be and is supported by simulation only",
    needs=_needs_time,
)
DIEBOLD_MARIANO: HypothesisTest = HypothesisTest(
    name="diebold-mariano",
    run=lambda noise, *pair: noise.test(time_series.diebold_mariano, DIEBOLD_MARIANO, *pair),
    reason="Diebold-Mariano test: it allows for related errors at nearby times.",
    citation="the Diebold-Mariano test (Diebold and Mariano 1995), corrected for small samples "
    "(Harvey et al. 1997), with autocovariances up to the cube root of the number of times",
    needs=_needs_time,
)


class _Series(NamedTuple):
    values: Floats
    """A value for each time, without its season's pattern. Their mean is the estimate."""
    hidden: Estimate
    """The variance that the series does not show: of groups, runs and an unfinished season."""


class Time(Wrapper):
    """Compares models on a time series, allowing for errors at nearby times being correlated.

    `inner` tests the same rows as if they had no order.
    """

    estimand: Pooled | TaskMean

    def __init__(self, inner: NoiseModel, times: Times, period: int | None = None) -> None:
        super().__init__(inner)
        self.tests, self.flaw = (
            (COSINE, DIEBOLD_MARIANO),
            "takes neighbouring times to be independent",
        )
        self.times, self.period, self.metric = times, period, inner.estimand.metric
        self.by_time = Units.groups(times.codes)
        if isinstance(self.estimand, Pooled):
            self.by_time = self.estimand.grouping(Partition(times.codes)).units
        self.length = len(self.by_time)
        if not self.groups:
            self.unit, self.units = "time", self.length
        self._is_plain = isinstance(self.estimand, Pooled) and self.estimand.by_row is not None
        self._known_errors: dict[str, Floats] = {}

    @classmethod
    def of(cls, inner: NoiseModel, structure: Structure) -> Self:
        column, period = structure.dataset.examples.column("time"), structure.options.period
        assert column is not None
        if (roles := structure.dataset.roles)["time"] == roles.get("label"):
            raise InputError(
                f"{flag('time', column.name)} names the true answers. It takes the column that "
                "says when each row happened: a date, or the row's number in time order."
            )
        if not isinstance(inner.estimand, Pooled | TaskMean):
            raise InputError(f"Scores of whole runs have no times. Leave out {flag('time')}.")
        times, metric = read_times(column), inner.estimand.metric
        if period and len(times) < _LEAST_SEASONS * period:
            raise InputError(
                f"{flag('period', period)} needs at least {_LEAST_SEASONS} whole seasons, and "
                f"there are {count(len(times), 'time')}. Leave it out; the test holds without it."
            )
        if period and not metric.smooth:
            raise InputError(
                f"{metric.name} is measured on blocks of times, which rules out {flag('period')}. "
                "Leave it out; the test holds without it."
            )
        return cls(inner, times.take(structure.keep), period)

    def obstacle(self) -> str | None:
        if self.length < _LEAST_TIMES:
            return (
                f"{count(self.length, 'time is', 'times are')} too few; {_LEAST_TIMES} are needed"
            )
        if self._equal_times < _LEAST_EFFECTIVE_TIMES:
            return f"one time has {self.by_time.shares.max():.0%} of the rows"
        return self.inner.obstacle()

    @cached_property
    def _equal_times(self) -> float:
        return effective_df(self.by_time.shares, self.by_time.counts) + 1

    def _errors(self, model: str) -> Floats:
        if model not in self._known_errors:
            self._known_errors[model] = self._find_errors(model)
        return self._known_errors[model]

    def _find_errors(self, model: str) -> Floats:
        """Return how much each time step's data raises or lowers the overall score of `model`."""
        # For a metric that is not smooth, such as a median, there is one entry per block of times.
        if not self.metric.smooth:
            blocks = Units.groups(half_samples.blocks(self.length)[self.by_time.of_example])
            return half_samples.error_terms(self.estimand.resampler(model, blocks), len(blocks))
        by_row = self._row_errors(model, None)
        if isinstance(self.estimand, TaskMean):
            # A task that covers a short stretch would absorb that stretch's luck into its own
            # level. Where all tasks cover all times, this adds nothing.
            by_row = by_row + self.estimand.between_tasks(model)
        errors = sum_by(self.by_time.of_example, by_row)
        # A time with many rows pulls the value towards itself, which hides part of its error.
        return errors * np.sqrt((1 - 1 / self.length) / np.maximum(1 - self.by_time.shares, 1e-9))

    def _row_errors(self, model: str, baseline: str | None) -> Floats:
        errors = self.estimand.row_influence(model)
        assert errors is not None
        return errors - self._row_errors(baseline, None) if baseline else errors

    def series(self, model: str, baseline: str | None = None) -> Floats:
        """Return the model's score at each time, minus the baseline's if one is given."""
        # For a metric that is not a mean over rows, these are stand-in scores (pseudo-values) that
        # average to the metric's value and give the right variance.
        errors = self._errors(model) - (self._errors(baseline) if baseline else 0)
        return self.estimand.difference(model, baseline) + len(errors) * (errors - errors.mean())

    def _adjusted(self, model: str, baseline: str | None) -> _Series:
        """Return `model`'s score at each time, minus any `baseline`'s, with seasonality removed."""
        # The result also holds any variance that the series hides, such as luck in training.
        # That variance comes from an unfinished season, or from groups or runs that affect all
        # times alike.
        series, added, df = self.series(model, baseline), 0.0, self._equal_times - 1
        if self.period:
            phases = np.unique(self.times.present() % self.period, return_inverse=True)[1]
            if self.length >= _LEAST_SEASONS * (phases.max() + 1):
                series, unfinished = time_series.without_seasons(series, phases)
                added = unfinished**2
        lasting = (
            self.inner.estimate(model, baseline)
            if self.groups or self.estimand.by_row is None
            else None
        )
        if lasting is None or not (self.groups or lasting.shared):
            return _Series(series, Estimate(0, added, df))
        # Groups and runs err at all times alike. The rows' own noise is in the series already.
        if self.metric.smooth:
            added += max(lasting.variance - (self._row_errors(model, baseline) ** 2).sum(), 0)
        elif self.groups:
            added += lasting.variance
        else:
            added += sum(float(terms @ terms) for _, terms in lasting.shared.values())
        return _Series(series, Estimate(0, added, min(df, lasting.df), rough=lasting.rough))

    def _infer(self, method: _Method, model: str, baseline: str | None = None) -> Inference | None:
        """Test whether `model`'s score over time, minus any `baseline`'s, differs from zero.

        `method` is the time-series test to run. Returns None if the series is undefined or
        constant.
        """
        series, hidden = self._adjusted(model, baseline)
        size = sum(abs(self.estimand.value(name)) for name in filter(None, (model, baseline)))
        if not np.ptp(series) > 100 * ROUND_OFF * size:
            return None
        result = method(series, hidden.variance)
        assert result.df is not None and result.standard_error is not None
        if hidden.df >= result.df and not hidden.rough:
            return result
        variance, df = result.standard_error**2, min(hidden.df, result.df)
        floor = Estimate(result.estimate, variance, df, rough=hidden.rough).t_test(result.test)
        return replace(less_certain(result, floor), df=floor.df, is_split=floor.is_split)

    def default_test(self, baseline: str, candidate: str) -> HypothesisTest:
        return COSINE

    def test(
        self, method: _Method, test: HypothesisTest, baseline: str, candidate: str
    ) -> Inference:
        if not np.isfinite(self.series(candidate, baseline)).all():
            return no_verdict(test.name, self.estimand.difference(candidate, baseline), FRAGILE)
        if result := self._infer(method, candidate, baseline):
            return result.with_details(times=self.length)
        # With no change from time to time, there is nothing for the order to add.
        unordered = self.inner.infer(baseline, candidate)
        return unordered.reported_as(test.name) if unordered.noise else unordered

    def _run_general(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        return self.inner.run(test, baseline, candidate)

    def own_estimate(self, model: str) -> Inference | None:
        return self._infer(time_series.cosine_test, model)

    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        result = self._infer(time_series.cosine_test, model, baseline)
        if result is None:
            return self.inner.estimate(model, baseline)
        error, df = (
            result.standard_error or 0,
            max(min(result.df or 1, result.effective_times or 1), 1),
        )
        if not self.metric.smooth:
            return Estimate(result.estimate, error**2, df)
        # Slices share their slow changes, so these are taken over the times of the whole.
        series = np.zeros(len(self.times))
        series[self.times.present()] = self._adjusted(model, baseline).values - result.estimate
        slow = time_series.cosine_transform(series, time_series.cosine_count(len(series)))
        terms = slow * error / max(float(np.linalg.norm(slow)), 1e-300)
        return Estimate(
            result.estimate, error**2, df, {kinds.COSINE: (np.arange(len(slow)), terms)}
        )

    def without_groups(self) -> "Time":
        return Time(self.inner.without_groups(), self.times, self.period)

    def differing_units(self, baseline: str, candidate: str) -> int | None:
        if self.groups or not self._is_plain or self.estimand.by_row is None:
            return self.inner.differing_units(baseline, candidate)
        rows = self.estimand.by_row.differing(baseline, candidate)
        return int(np.count_nonzero(sum_by(self.by_time.of_example, rows)))

    def caveat(self, test: HypothesisTest, baseline: str, candidate: str) -> Caveat | None:
        result = self._infer(time_series.cosine_test, candidate, baseline)
        if result is None or test not in self.tests:
            return None
        longer = "Test over more times."
        if (worth := result.effective_times or 0) < _LEAST_EFFECTIVE_TIMES:
            message = f"The difference drifts so slowly that the times are worth about {worth:.0f}"
            return Caveat(f"{message} independent ones", longer)
        if self.length <= _SHORT:
            return Caveat(
                f"In {self.length} times, noise can hide a slow drift from the test", longer
            )
        is_short = self.metric.smooth and self.length < _LONG
        if is_short and time_series.drifts_under_noise(self._adjusted(candidate, baseline).values):
            return Caveat(
                f"The difference drifts slowly under its noise, and in {self.length} times the "
                "test may underrate that",
                longer,
            )
        if test is DIEBOLD_MARIANO and worth * time_series.horizon(self.length) < 2 * self.length:
            return Caveat(
                "Errors stay related for longer than Diebold-Mariano allows, so it is too sure",
                f"Leave out {flag('test')}.",
            )
        return self.inner.caveat(self.inner.tests[0], baseline, candidate)

    def chart(self, baseline: str, candidate: str) -> ChartData:
        """Return the data for a chart of the models' cumulative difference over time."""
        series = self.series(candidate, baseline)
        points = np.unique(np.linspace(0, len(series) - 1, _MOST_POINTS).round().astype(int))
        last_times = self.times.present()[-(-(points + 1) * self.length // len(series)) - 1]
        sums = np.cumsum(series)[points] / len(series)
        steps = list(zip(map(self.times.name, last_times), sums.tolist(), strict=True))
        return ChartData(cumulative=steps if np.isfinite(sums).all() else [])

    def plan_unit(self) -> PlanUnit:
        if self.groups or not self._is_plain or self.length <= _SHORT:
            raise InputError(
                f"A plan in time needs a pilot of over {_SHORT} times, to see how long errors "
                "last, and without groups, tasks or runs, whose noise more times do not remove. "
                f"Give a longer or plainer pilot; without {flag('time')} a plan asks for too few."
            )
        note, at_each = None, self.estimand.rows / self.length
        if at_each > 1:
            note = (
                f"The rows must be at new times, about {at_each:,.3g} at each as in the pilot. "
                "More series over the same times may not help."
            )
        return PlanUnit(least=math.ceil(_LEAST_TIMES * at_each), note=note)

    def tested_units(self, test: HypothesisTest, candidate: str) -> tuple[int, str]:
        return (self.length, "time") if test in self.tests else (self.estimand.rows, "row")

    def more_data(self) -> str:
        return "A longer stretch of time would narrow the interval; more rows at each time may not."

    def describe(self, first: Inference) -> Description:
        inner, words, rows = (
            self.inner.describe(first),
            count(self.length, "time"),
            self.estimand.rows,
        )
        if worth := first.effective_times:
            words += f", worth about {worth:,.0f} independent ones"
        models = "retraining with new seeds," if inner.runs else "these trained models"
        series = "this series" if rows == self.length else "these series"
        subject = "new groups" if self.groups else series
        return replace(
            inner,
            kind="time",
            included=f"{models} on {subject} at later times like these",
            excluded=("a change in how they behave",),
            words=(words, *[f"seasons of {self.period}"] * bool(self.period), *inner.words),
            effective_rows=round(rows * worth / self.length) if worth else None,
        )
