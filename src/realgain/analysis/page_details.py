"""Gathers the chart data and changed examples for a result's page, computed only if needed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
from scipy.special import ndtri

from realgain.analysis.analysis import Analysis
from realgain.analysis.changes import find_changes, scores_each_example
from realgain.analysis.family import Family
from realgain.analysis.pairs import PairTest
from realgain.designs.sample_tests import BOOTSTRAP, run_test
from realgain.metrics.shapes import Shape
from realgain.page_records import BootstrapHistogram, Changes, ChartData, PageDetails
from realgain.stats.inference import Noise
from realgain.stats.planning import detectable

T = TypeVar("T")

# A test set this small is kept until a page asks for it. A larger one is cut down at once.
_MOST_ROWS_KEPT = 50_000
_MOST_RESAMPLED_VALUES = 50_000_000  # Rows times resamples: about a second for the histogram.


class Deferred(Generic[T]):
    """A value that is computed when first called for or pickled, and then frees its inputs."""

    def __init__(self, compute: Callable[[], T], *, now: bool = False) -> None:
        self._compute = compute
        if now:
            self()

    def __call__(self) -> T:
        value = self._compute()
        self._compute = partial(_same, value)
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (_same, self())


def _same(value: T) -> T:
    return value


def page_details(analysis: Analysis, family: Family, featured: int) -> Callable[[], PageDetails]:
    """Return a function that builds the details for a result's HTML page.

    They are the data for the charts of the comparison at index `featured`, and the examples on
    which each candidate did better or worse.
    """
    curves = analysis.dataset.curves.charts
    if analysis.pairs.all_pairs:
        return partial(PageDetails, charts=partial(ChartData, curves=curves))
    shown = family.tests[featured]
    is_large = len(analysis.dataset.examples) > _MOST_ROWS_KEPT
    from_rows = Deferred(partial(_from_rows, shown, is_large), now=is_large)
    threshold = family.judging(shown.scope.slice).threshold
    noise = shown.inference.noise if shown.inference.least_p < threshold else None
    curve = partial(power_curve, noise, threshold, shown.design.metric.widest_difference)
    overall = [each for each in family.tests if each.scope is family.tests[0].scope]
    return partial(
        PageDetails,
        charts=Deferred(lambda: replace(from_rows(), power_curve=curve(), curves=curves)),
        changes=[found for each in overall if (found := _changes(analysis, each, is_large))],
    )


def _changes(analysis: Analysis, tested: PairTest, is_large: bool) -> Deferred[Changes] | None:
    rows = tested.design.by_row
    if rows is None or not scores_each_example(rows):
        return None
    dataset = analysis.dataset
    if Shape.TAGS not in rows.metric.takes.shapes:  # Only a sentence's words are shown from these.
        dataset = replace(dataset, examples=replace(dataset.examples, roleless=()))
    pair = rows.only(tested.models, rows.resampling.resamples)
    find = partial(find_changes, dataset, analysis.options, pair)
    # Where most outputs differ, keeping the changed examples is keeping them all, so that can wait.
    before, after = (answers.output for answers in pair.answers.values())
    few_differ = is_large and (before.shape != after.shape or (before != after).mean() < 0.5)
    return Deferred(find, now=bool(few_differ))


def _from_rows(tested: PairTest, is_large: bool) -> ChartData:
    design = tested.design
    # On many rows, resampling would take longer than the verdict did.
    resamples = tested.test is BOOTSTRAP or not (is_large or design.metric.is_custom)
    chart = design.noise.chart(*tested.models)
    return replace(chart, bootstrap=_histogram(tested) if resamples else None)


def _histogram(tested: PairTest) -> BootstrapHistogram | None:
    design, pair = tested.design, tested.models
    if design.by_row is None or design.noise.sample is None or tested.inference.p_value is None:
        return None
    if BOOTSTRAP not in design.sound:
        return None
    resamples = min(10_000, _MOST_RESAMPLED_VALUES // design.rows)
    sample = (
        design.noise.sample
        if tested.test is BOOTSTRAP
        else design.noise.sample.only(pair, resamples)
    )
    result = run_test(sample, BOOTSTRAP, *pair)
    if result.p_value is None or result.win_share is None:
        return None
    gaps = sample.resampled[pair[1]] - sample.resampled[pair[0]]
    gaps = gaps[np.isfinite(gaps)]
    counts, edges = np.histogram(gaps, _bins(np.unique(gaps.round(12))))
    return BootstrapHistogram(
        edges=edges.tolist(),
        counts=counts.tolist(),
        win_share=result.win_share,
        p_value=result.p_value,
    )


def _bins(values: np.ndarray) -> np.ndarray | int:
    """Return histogram bin edges for the sorted, distinct `values`, or just a bin count of 40.

    The edges line up with evenly spaced values, such as counts, so the histogram is not jagged.
    """
    step = np.diff(values).min(initial=np.inf)
    points = (values[-1] - values[0]) / step
    if not 0 < points < 2000:
        return 40
    width = step * np.ceil((points + 1) / 45)
    return np.arange(values[0] - step / 2, values[-1] + width, width)


def power_curve(noise: Noise | None, level: float, widest: float) -> list[tuple[float, float]]:
    """Return chart points of (a true difference between models, the chance of detecting it).

    Detecting means a p-value below `level`. The differences run from 0 to at most `widest`.
    """
    if noise is None:
        return []
    # Exact power is slow on many rows, and there the normal curve says where it levels off.
    reach = min(noise.standard_error * float(ndtri(0.995) - ndtri(level / 2)), widest)
    if not (reach > 0 and noise.power(reach, level) > 0.99):
        reach = detectable(noise, level, widest, target=0.995) or 0
    return [(gap, noise.power(gap, level)) for gap in np.linspace(0, reach, 19).tolist() if reach]
