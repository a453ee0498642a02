"""Turns the test of each pair of models into a verdict: better, worse or inconclusive."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from realgain.analysis.multiplicity import correct
from realgain.analysis.pairs import ModelPairs, PairTest, Scope
from realgain.designs.base import Design
from realgain.options import Options
from realgain.phrases import SMALLEST_P, count
from realgain.progress import track
from realgain.records import Comparison, Practical, Verdict
from realgain.stats import corrections
from realgain.stats.inference import no_verdict
from realgain.stats.planning import detectable

_STEPWISE = ("holm", "bh")


@dataclass(frozen=True, kw_only=True)
class Family:
    """A set of model comparisons that are judged together.

    The more there are, the more evidence each needs, since one of many may win by luck.
    """

    tests: list[PairTest]
    comparisons: list[Comparison]
    correction: str
    size: int
    hidden: int
    """Comparisons that were made, and are not shown."""
    level: float
    """The level of the intervals."""
    threshold: float
    """The raw p-value that it took to be significant."""
    alpha: float
    detectable: dict[PairTest, float | None] = field(default_factory=dict)
    """For each inconclusive test, the difference that it would detect four times in five."""
    parts: "tuple[Family, Family] | None" = None
    """The overall results' family and the slices', if they were corrected apart; else None."""

    def with_overall(self, overall: "Family") -> "Family":
        """Return a copy with its whole-test-set comparisons replaced by those in `overall`.

        The comparisons on slices of the test set stay as they are.
        """
        theirs = iter(overall.results)
        results = [next(theirs) if each[1].slice is None else each for each in self.results]
        return replace(
            self,
            tests=[tested for tested, _ in results],
            comparisons=[comparison for _, comparison in results],
            level=overall.level,
            threshold=overall.threshold,
            detectable=self.detectable | overall.detectable,
            parts=(overall, self),
        )

    def judging(self, slice_name: str | None) -> "Family":
        """Return the set of comparisons that includes those on `slice_name`, a subset of the rows.

        Pass None for the set that includes those on all rows. The two may be the same set.
        """
        # The whole test set may be corrected for multiple comparisons apart from its slices.
        return self.parts[slice_name is not None] if self.parts else self

    @property
    def design(self) -> Design:
        """The data and statistical test setup of the first comparison in the list."""
        return self.tests[0].design

    @cached_property
    def results(self) -> list[tuple[PairTest, Comparison]]:
        return list(zip(self.tests, self.comparisons, strict=True))

    @property
    def scopes(self) -> list[Scope]:
        return list(dict.fromkeys(each.scope for each in self.tests))

    def undoubted(self, *, slices: bool = True) -> "Family | None":
        """Return a copy without the comparisons whose verdict was withheld; None if none remain.

        If `slices` is false, the comparisons on slices are dropped too.
        """
        kept = [
            (t, c) for t, c in self.results if not c.is_withheld and (slices or c.slice is None)
        ]
        if not kept:
            return None
        return replace(self, tests=[t for t, _ in kept], comparisons=[c for _, c in kept])

    def would_pass(self, comparison: Comparison, p_value: float) -> bool:
        """Whether `comparison` would count as a real difference if its p-value were `p_value`."""
        if self.correction not in _STEPWISE:
            return p_value < self.threshold
        others = [each.p_value for each in self.comparisons if each is not comparison]
        p_values = np.array([p_value, *(p for p in others if p is not None)])
        corrected = corrections.correct(self.correction, p_values, self.hidden, self.alpha)
        return bool(corrected.p_adjusted[0] < self.alpha)


def test_family(pairs: ModelPairs, scopes: list[Scope], options: Options) -> Family:
    tests = _run_tests(pairs, scopes, options.test)
    hidden = pairs.family_size(len(scopes)) - len(tests)
    counted = [each for each in tests if each.inference.p_value is not None]
    size, alpha = max(len(counted) + hidden, 1), options.alpha
    p_values = np.maximum([each.inference.p_value or 0.0 for each in counted], SMALLEST_P)
    correction, corrected = correct(counted, p_values, hidden, options)

    adjusted = dict(zip(counted, corrected.p_adjusted.tolist(), strict=True))
    stepwise = correction in _STEPWISE
    threshold = corrected.level
    if stepwise:
        passed = p_values[corrected.p_adjusted < alpha]
        threshold = max(alpha / size, math.nextafter(passed.max(initial=0), 1))
    resamples = pairs.resampling(len(scopes), options).resamples
    tests = [_unless_out_of_reach(each, threshold, resamples) for each in tests]

    comparisons, detectable_at = [], {}
    for tested in track(tests, "Finding intervals", len(tests)):
        p, p_adjusted = tested.inference.p_value, adjusted.get(tested)
        significant = p_adjusted is not None and p_adjusted < alpha
        level = corrected.level
        if p is not None and not stepwise and significant != (p < level):
            # Round-off at the boundary must not set the interval against the verdict.
            level = math.nextafter(p, 1) if significant else p
        min_effect = options.min_effect_for(tested.design.metric.name)
        comparison = conclude(tested, level, significant, min_effect, p_adjusted)
        if not pairs.all_pairs and comparison.verdict == "inconclusive":
            detectable_at[tested] = _detectable(tested, threshold)
            comparison.details["detectable_difference"] = detectable_at[tested]
        comparisons.append(comparison)
    return Family(
        tests=tests,
        comparisons=comparisons,
        correction=correction,
        size=size,
        hidden=hidden,
        level=corrected.level,
        threshold=threshold,
        alpha=alpha,
        detectable=detectable_at,
    )


def _run_tests(pairs: ModelPairs, scopes: list[Scope], test: str | None) -> list[PairTest]:
    wanted = []
    for scope in scopes:
        within = pairs.within(scope)
        ready = {} if test else scope.infer_many(within)
        wanted += [(scope, pair, ready.get(pair)) for pair in within]
    return [
        PairTest(scope, *pair, result) if result else PairTest.run(scope, test, *pair)
        for scope, pair, result in track(wanted, "Comparing", len(wanted))
    ]


def _unless_out_of_reach(tested: PairTest, threshold: float, resamples: int) -> PairTest:
    """Return `tested`, with no verdict if its p-value could never get below `threshold`.

    That is when `resamples` is too low: 99 shuffles of the data cannot give a p-value below 0.01.
    """
    result = tested.inference
    # A p-value from resamples is at least one, or two, in their number.
    least_count = round(result.least_p * (resamples + 1), 6)
    if result.least_p < threshold or not tested.test.resamples or least_count not in (1, 2):
        return tested
    needed = math.floor(least_count / threshold)
    reason = (
        f"{count(resamples, 'resample')} cannot give a p-value below {threshold:.2g}, which takes "
        f"at least {needed:,}"
    )
    refused = no_verdict(result.test, result.estimate, reason)
    return replace(tested, inference=replace(refused, least_resamples=needed))


def conclude(
    tested: PairTest,
    level: float,
    significant: bool,
    min_effect: float | None,
    p_adjusted: float | None = None,
) -> Comparison:
    """Turn a pair's test into the `Comparison` that users see: verdict, p-value and interval.

    A `level` of 0.05 gives a 95% confidence interval. `significant` says whether the difference
    still counts as real after the correction for multiple comparisons.
    """
    inference, metric = tested.inference, tested.design.metric
    p = None if inference.p_value is None else max(float(inference.p_value), SMALLEST_P)
    low, high = (p is not None and inference.interval(level)) or (None, None)
    if low is not None and high is not None:
        widest = metric.widest_difference
        low, high = float(max(low, -widest)), float(min(high, widest))
    verdict: Verdict | None = None if p is None else "inconclusive"
    if significant:
        gain = (inference.leaning or inference.estimate) > 0
        verdict = "better" if gain == metric.higher_is_better else "worse"

    details: dict[str, Any] = inference.details | {"rows": tested.design.rows}
    details |= tested.design.noise.details_at(inference, level) | inference.extras_at(level)
    if tested.test.posterior:
        details |= tested.test.posterior(inference, metric.sign, min_effect or 0)
    return Comparison(
        baseline=tested.baseline,
        candidate=tested.candidate,
        metric=metric.name,
        slice=tested.scope.slice,
        higher_is_better=metric.higher_is_better,
        test=inference.test,
        difference=finite(inference.estimate),
        ci_low=low,
        ci_high=high,
        p_value=p,
        p_adjusted=p if p_adjusted is None else p_adjusted,
        verdict=verdict,
        practical=_practical(low, high, min_effect, significant),
        few_rows_decide=inference.few_rows_decide,
        details={
            key: finite(value) if isinstance(value, float) else value
            for key, value in details.items()
        },
    )


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _practical(
    low: float | None, high: float | None, margin: float | None, significant: bool
) -> Practical | None:
    if margin is None:
        return None
    if low is None or high is None:
        return "unclear"
    if low > margin or high < -margin:
        # Holm's and BH's intervals are not adjusted, and must not outrun their verdict.
        return "matters" if significant else "unclear"
    return "negligible" if -margin <= low and high <= margin else "unclear"


def _detectable(tested: PairTest, level: float) -> float | None:
    inference = tested.inference
    if inference.noise is None or inference.least_p >= level:
        return None
    return detectable(inference.noise, level, tested.design.metric.widest_difference)
