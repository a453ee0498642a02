"""Defines `Inference`, the result of every statistical test, and helpers that work on it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from scipy.special import ndtri

from realgain.phrases import SMALLEST_P
from realgain.stats.roots import crossing

Interval = tuple[float, float]
UNBOUNDED: Interval = (-math.inf, math.inf)


class Noise(Protocol):
    """An interface for predicting how likely a test is to detect a difference despite the noise."""

    @property
    def standard_error(self) -> float: ...

    def power(self, difference: float, level: float, scale: float = 1.0) -> float:
        """Return the chance of detecting a true `difference` with `scale` times the test data.

        Detecting it means getting a p-value of at most `level`, such as 0.05.
        """


@dataclass(frozen=True)
class Weakest:
    """Predicts the chance of detecting a difference when several tests must all be significant.

    It uses the chance of whichever test is least likely to detect it.
    """

    noises: list[Noise]

    @property
    def standard_error(self) -> float:
        return max(noise.standard_error for noise in self.noises)

    def power(self, difference: float, level: float, scale: float = 1.0) -> float:
        return min(noise.power(difference, level, scale) for noise in self.noises)


def no_interval(level: float) -> None:
    return None


@dataclass(frozen=True, kw_only=True)
class Look:
    """How strongly the results so far, part-way through an evaluation, suggest that models differ.

    `z` is their score difference divided by its uncertainty (standard error).
    """

    test: str
    # Not corrected for checking again and again, which raises the chance of a false alarm.
    z: float
    z_at_gate: float | None = None
    """The evidence against the difference that a gate asks for, if that is not zero."""
    score_range: float | None = None
    """From the lowest score so far to the highest, unless they are right or wrong."""


@dataclass(frozen=True, kw_only=True)
class Inference:
    """A statistical test's result: the estimate, its p-value and its confidence interval.

    Code reads the typed fields; `details` is only for the JSON output.
    """

    test: str
    estimate: float
    p_value: float | None
    interval: Callable[[float], Interval | None] = no_interval
    least_p: float = 0.0
    """The smallest p-value that any outcome could have given with so many units."""
    noise: Noise | None = None
    leaning: float | None = None
    """Its sign is the side that the test favours, where that need not be the estimate's."""
    look: Look | None = None

    no_verdict: str | None = None
    """Why there is no p-value."""
    least_resamples: int | None = None
    """How many resamples a verdict would take, if there were too few."""
    stopped_after: int | None = None
    """How many resamples were drawn, if that settled the result before all were."""
    identical: bool | None = None
    """For a tie without noise, whether the outputs are the same. Otherwise None."""
    standard_error: float | None = None
    df: float | None = None
    outcomes: dict[str, int] | None = None
    """For right/wrong rows, how many each model got right: `only_baseline` and so on."""
    effect_size: "EffectSize | None" = None
    mean_difference: float | None = None
    """Given where the estimate is something else, such as a median."""
    effective_rows: int | None = None
    effective_times: float | None = None
    seed_share: float | None = None
    win_share: float | None = None
    undefined_share: float | None = None
    """Of the resamples, the share on which the metric was undefined."""
    p_value_from: str | None = None
    """The test whose p-value is reported, if that is a stand-in or a more cautious one."""
    is_split: bool = False
    """The interval comes from the split rule."""
    is_skew_corrected: bool = False
    few_rows_decide: bool = False
    """The differences have so long a tail that a few rows make up most of their variance."""
    extras: dict[str, Any] = field(default_factory=dict)
    """More for the JSON, which no code reads."""
    extras_at: Callable[[float], dict[str, float]] = lambda level: {}
    """More that has an interval of its own, given the level that the family's correction sets."""

    @property
    def details(self) -> dict[str, Any]:
        """The test's extra figures, such as its share of wins, for `details` in the JSON output."""
        found = self.extras | (self.outcomes or {})
        found |= {name: value for name in _DETAILS if (value := getattr(self, name)) is not None}
        found |= {key: True for name, key in _FLAGS.items() if getattr(self, name)}
        if self.effect_size:
            found["effect_size"], found["effect_size_name"] = self.effect_size
        if look := self.look:
            given = {"z": look.z, "z_at_gate": look.z_at_gate, "range": look.score_range}
            found |= {key: value for key, value in given.items() if value is not None}
            found["at_one_look"] = look.test
        return found

    def changed(self, **fields: Any) -> "Inference":
        """Return a copy with `fields` changed, as `dataclasses.replace` does, but faster."""
        other = object.__new__(Inference)
        vars(other).update(vars(self), **fields)
        return other

    def with_details(self, **details: Any) -> "Inference":
        """Return a copy with the keyword arguments added to its `details`, for the JSON output."""
        return replace(self, extras=self.extras | details)

    def reported_as(self, test: str) -> "Inference":
        """Return a copy that reports `test` as the name of the statistical test used.

        The name of the test that really computed the p-value is kept in `p_value_from`.
        """
        return replace(self, test=test, p_value_from=self.p_value_from or self.test)


class EffectSize(NamedTuple):
    value: float | None
    name: str


_DETAILS = (
    *("no_verdict", "least_resamples", "identical", "df", "standard_error", "mean_difference"),
    *("effective_rows", "effective_times", "seed_share", "win_share", "undefined_share"),
    *("p_value_from", "stopped_after"),
)
_FLAGS = {
    "is_split": "split_rule",
    "is_skew_corrected": "skew_corrected",
    "few_rows_decide": "few_rows_decide",
}


def no_verdict(test: str, estimate: float, reason: str) -> Inference:
    """Return a test result with an estimated difference but no p-value; `reason` says why not."""
    return Inference(test=test, estimate=estimate, p_value=None, no_verdict=reason)


def less_certain(main: Inference, floor: Inference) -> Inference:
    """Combine two tests of one difference, keeping the more cautious conclusion.

    Return `main` with the larger of its and `floor`'s p-values, and a confidence interval that
    covers both of theirs.
    """
    if main.p_value is None or floor.p_value is None:
        return main

    def interval(level: float) -> Interval | None:
        first, second = main.interval(level), floor.interval(level)
        if first is None or second is None:
            return first and _agreeing(first, p_value, level)
        return min(first[0], second[0]), max(first[1], second[1])

    p_value = max(main.p_value, floor.p_value)
    if floor.p_value > main.p_value and floor.test != main.test:
        main = main.changed(p_value_from=floor.test)
    return main.changed(p_value=p_value, interval=interval)


def with_wider_interval(
    result: Inference, interval: Callable[[float], Interval | None]
) -> Inference:
    """Return `result` with a wider confidence interval, and its p-value made as cautious.

    `interval(0.05)` gives the new 95% interval. If that includes zero, p will be at least 0.05.
    """
    assert result.p_value is not None

    def excludes_zero(log_level: float) -> float:
        low, high = interval(math.exp(log_level)) or (0, 0)
        return 1 if low > 0 or high < 0 else -1

    # The new p-value is the significance level at which the interval just touches zero.
    # The search stops just short of a level of 1, where every quantile is zero.
    p_value, least, most = 1.0, math.log(max(result.p_value, SMALLEST_P)) - 1e-9, math.log(0.999)
    if excludes_zero(most) > 0:
        is_tight = excludes_zero(least) > 0
        p_value = (
            result.p_value if is_tight else math.exp(crossing(excludes_zero, least, most, 1e-12))
        )
    return replace(result, p_value=p_value, interval=interval)


def agreeing(
    interval: Callable[[float], Interval | None], p_value: float
) -> Callable[[float], Interval | None]:
    """Wrap `interval` so that its confidence intervals never contradict `p_value`.

    `interval` maps a significance level, such as 0.05, to (low, high). If `p_value` is not
    significant, the wrapper extends the interval to include zero. If it is significant but the
    interval includes zero, the wrapper returns None.
    """
    return lambda level: (ends := interval(level)) and _agreeing(ends, p_value, level)


def _agreeing(ends: Interval, p_value: float, level: float) -> Interval | None:
    low, high = ends
    if p_value >= level:
        return min(low, 0.0), max(high, 0.0)
    return None if low <= 0 <= high else ends


def invert(
    p: Callable[[float], float],
    centre: float,
    spread: float,
    bounds: Interval = UNBOUNDED,
    precision: float = 1e-7,
) -> Callable[[float], Interval | None]:
    """Return a function that gives the confidence interval at a level, such as 0.05 for 95%.

    The interval is the range of values x around the estimate `centre` for which `p(x) >= level`.
    `p(x)` is a p-value: it is small if the data rule out x as the models' true difference.
    """

    # Built from `p`, the interval always agrees with the p-value. `spread` is a rough standard
    # error.
    def interval(level: float) -> Interval | None:
        low, high = (_end(p, level, centre, spread, bound, precision) for bound in bounds)
        return (low, high) if math.isfinite(low) and math.isfinite(high) else None

    return interval


def _end(
    p: Callable[[float], float],
    level: float,
    centre: float,
    spread: float,
    bound: float,
    precision: float,
) -> float:
    """Return one end of a confidence interval, by searching from `centre` towards `bound`.

    `p(x)` is a p-value: it is small if the data rule out x as the true difference. The end is the
    x at which it drops to `level`, such as 0.05.
    """
    known: dict[float, float] = {}

    def excess(delta: float) -> float:
        # On the normal scale p(δ) is nearly a straight line, so the search takes a few steps.
        if delta not in known:
            chance = p(delta)
            gap = abs(float(ndtri(max(chance, SMALLEST_P) / 2) - ndtri(level / 2)))
            known[delta] = math.copysign(max(gap, 1e-300), -1 if chance >= level else 1)
        return known[delta]

    side = math.copysign(1, bound - centre)
    if centre == bound or excess(centre) > 0:
        return centre
    inside, limit = centre, bound
    # Settling which side zero is on first keeps the search's tolerance out of the verdict.
    if side * centre < 0 < side * bound:
        inside, limit = (0.0, bound) if excess(0.0) < 0 else (centre, 0.0)
    step = 1.25 * abs(float(ndtri(level / 2))) * spread
    for doubling in range(30):
        outside = centre + side * min(step * 2**doubling, abs(limit - centre))
        if side * outside > side * inside and excess(outside) > 0:
            return crossing(excess, inside, outside, precision * spread)
        inside = side * max(side * inside, side * outside)
    return bound
