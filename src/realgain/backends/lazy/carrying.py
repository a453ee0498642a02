"""Estimate how a fix or check that was run only on a sample would change the full results."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from scipy.special import ndtr, ndtri

from realgain.analysis.pairs import Pair, PairTest, Scope
from realgain.arrays import Floats
from realgain.designs.base import Design
from realgain.designs.noise.base import Shortcuts
from realgain.stats.inference import Inference, no_verdict

# With fewer units, the interval is wider than the standard error alone would make it.
_MANY_UNITS = 200


@dataclass(frozen=True)
class _Adjusted:
    """Wraps a test setup (`Design`), replacing the models' scores with ones supplied to it.

    `value` gives a model's score, and `standard_error` the uncertainty of the difference between
    two models' scores.
    """

    # This lets an effect measured on a sample of the rows be applied to all of them.

    design: Design
    value: Callable[[str], float]
    standard_error: Callable[[Pair], float]
    shortcuts = Shortcuts()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.design, name)

    def infer(self, test: object, baseline: str, candidate: str) -> Inference:
        name = self.design.noise.default_test(baseline, candidate).name
        gap = self.value(candidate) - self.value(baseline)
        error = self.standard_error((baseline, candidate))
        if not math.isfinite(gap + error):
            return no_verdict(name, gap, "the sample has too few rows to tell")

        def interval(level: float) -> tuple[float, float]:
            half = -float(ndtri(level / 2)) * error
            return gap - half, gap + half

        p = 2 * float(ndtr(-abs(gap) / error)) if error else float(gap == 0)
        own = self.design.infer(None, baseline, candidate)
        return replace(own, estimate=gap, p_value=p, interval=interval, noise=None, leaning=None)


def standard_error(scope: Scope, pair: Pair) -> float:
    """Return the standard error of the score difference between the two models in `pair`.

    `scope` holds the data for one metric. Returns NaN if the difference cannot be tested.
    """
    result = PairTest.run(scope, None, *pair).inference
    if result.p_value is None:
        return math.nan
    if result.noise is not None and scope.design.units >= _MANY_UNITS and not scope.others:
        return result.noise.standard_error
    low, high = result.interval(0.05) or (0, 0 if result.estimate == 0 else math.nan)
    return (high - low) / (2 * float(ndtri(0.975)))


def widened(scope: Scope, inflation: Callable[[Pair], float]) -> Design:
    """Return a more cautious version of the test in `scope`, for rows that are not independent.

    `inflation(pair)` is the factor by which to multiply the variance of two models' score
    difference.
    """
    plain = Scope(scope.design, scope.slice)

    def error(pair: Pair) -> float:
        return standard_error(plain, pair) * math.sqrt(inflation(pair))

    return cast(Design, _Adjusted(scope.design, scope.design.value, error))


def carried(
    full: list[Scope], before: list[Scope], after: list[Scope], examples: int | None
) -> list[Scope]:
    """Estimate the results on all rows (`full`) after an input fix that was tried on a sample.

    If renumbering the classes took the sample's accuracy from 0.5 (`before`) to 0.8 (`after`),
    the accuracy in `full` goes up by 0.3.
    """
    own, given, changed = (
        {(each.design.metric.name, each.slice): each for each in scopes}
        for scopes in (full, before, after)
    )
    first, moved = full[0].design.metric.name, []
    for metric in dict.fromkeys(metric for metric, _ in changed):
        # A reading may bring a metric of its own, which then stands in for the first.
        for (name, part), scope in own.items():
            if name != (metric if (metric, None) in own else first):
                continue
            if (metric, part) in changed and (name, part) in given:
                # `examples` is the sample's size, or None if its two versions' rows do not match.
                moved.append(_moved(scope, given[name, part], changed[metric, part], examples))
            elif (name, part) not in given and name == metric:
                moved.append(scope)
    return moved


def _moved(full: Scope, before: Scope, after: Scope, examples: int | None) -> Scope:
    def value(model: str) -> float:
        return full.design.value(model) + after.design.value(model) - before.design.value(model)

    def error(pair: Pair) -> float:
        return math.hypot(
            standard_error(full, pair), _error_of_change(before, after, pair, examples)
        )

    return Scope(cast(Design, _Adjusted(after.design, value, error)), full.slice)


def _error_of_change(before: Scope, after: Scope, pair: Pair, examples: int | None) -> float:
    """Return how uncertain the measured effect of correcting the input is, as a standard error.

    The effect is the change in the two models' score difference from `before` to `after`, which
    hold the same sample of rows without and with the correction.
    """
    # If the two cannot be matched example by example, their standard errors are added up.
    errors = [standard_error(scope, pair) for scope in (before, after)]
    old, new = (_influence(scope, pair, examples) for scope in (before, after))
    if old is None or new is None or not np.isfinite(errors).all():
        return sum(errors)
    # Rows that are related inflate the change as they do the difference itself.
    related = [
        e / size for e, each in zip(errors, (old, new), strict=True) if (size := _norm(each))
    ]
    return _norm(new - old) * max([1.0, *related])


def _influence(scope: Scope, pair: Pair, examples: int | None) -> Floats | None:
    """Return how much each example adds to the candidate's score minus the baseline's.

    Returns None if the number of `examples` is not given, or the metric cannot be split by example.
    """
    baseline, candidate = map(scope.design.row_influence, pair)
    if baseline is None or candidate is None or scope.examples is None or examples is None:
        return None
    if len(baseline) != len(scope.examples):
        return None
    return np.bincount(scope.examples, candidate - baseline, minlength=examples).astype(float)


def _norm(values: Floats) -> float:
    return float(np.linalg.norm(values))
