"""Summaries of scores other than their mean: percentiles, and interquartile and geometric means."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from realgain.arrays import Floats, sum_by
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.definition import MetricDefinition
from realgain.metrics.scorer import Answers, Units, ratio
from realgain.metrics.summed import Mean, Summed, quotient
from realgain.options import Options
from realgain.phrases import quoted

_PERCENTILE = re.compile(r"p([0-9]{1,2}(\.[0-9]{1,6})?)")
# Resamples are scored in blocks of about this many numbers, which fit the processor's cache.
_BLOCK = 200_000


def summarised(metrics: Sequence[MetricDefinition], options: Options) -> list[MetricDefinition]:
    """Return the metrics, set to aggregate scores as the user asked, such as by median or p95.

    `options.summary` names the aggregate. `options.relative_to` names a model to divide scores by.
    """
    names, asked = [metric.name for metric in metrics], dict[str, str]()
    for text in options.summary:
        name, _, summary = text.rpartition("=")
        if name and name not in names:
            raise InputError(
                f"{flag('summary', text)} names no score that is compared. Choose from "
                f"{quoted(names)}, or add {flag('score', name)}."
            )
        if asked.setdefault(name, summary := _known(summary)) != summary:
            raise InputError(
                f"{flag('summary')} is given twice{f' for {quoted([name])}' if name else ''}. "
                f"Give each score one, as in {flag('summary', f'{name or names[-1]}={summary}')}."
            )
    usual = asked.get("", "mean")
    return [
        replace(each, summary=asked.get(each.name, usual), relative_to=options.relative_to)
        for each in metrics
    ]


def _known(summary: str) -> str:
    name = summary.strip().lower()
    if name in ("mean", "iqm", "geomean") or (percentile_of(name) or 0) >= 0.01:
        return name
    raise InputError(
        f"{flag('summary')} cannot be {quoted([summary])}. Choose mean, median, iqm (the "
        "interquartile mean), geomean, or a percentile from p1 up, such as p95 or p99.9."
    )


def percentile_of(summary: str) -> float | None:
    """Parse a name such as "p95" or "median" into a fraction, 0.95 or 0.5. None for others."""
    found = _PERCENTILE.fullmatch("p50" if summary == "median" else summary)
    return float(found[1]) / 100 if found else None


def with_summary_as_scorer(metric: MetricDefinition) -> MetricDefinition:
    """Return `metric`, set to combine row scores by its `summary`, such as p95, not the mean."""
    if metric.summary == "geomean":
        return replace(metric, scorer=_geometric_mean)
    scorer = partial(TrimmedMean, percentile=percentile_of(metric.summary))
    return replace(metric, scorer=scorer, smooth=False)


def _geometric_mean(answers: Answers) -> Summed:
    terms = np.column_stack([np.log(answers.output), np.ones(len(answers.output))])
    return Summed(replace(answers, output=terms), lambda sums: np.exp(quotient(sums)))


class TrimmedMean:
    """Computes a percentile of the scores, or the mean of their middle half (interquartile mean).

    With equal weights, these match NumPy's `quantile` and SciPy's `trim_mean(scores, 0.25)`. Both
    are computed by averaging a stretch of the sorted scores, one score wide for a percentile.
    """

    def __init__(self, answers: Answers, percentile: float | None = None) -> None:
        self.answers, self.percentile = answers, percentile
        self.order = np.argsort(answers.output, kind="stable")
        self.sorted = answers.output[self.order]
        self.reached = np.cumsum(answers.weight[self.order])

    def _window(self, total: Floats) -> tuple[Floats, Floats]:
        """Return the (start, end) positions, among the sorted scores, of those to be averaged.

        For the mean of the middle half of 100 scores, that is (25, 75). Each score takes up as many
        positions as its weight, and `total` is the sum of the weights.
        """
        if self.percentile is None:
            cut = np.floor(total / 4 + 1e-9)
            return cut, total - cut
        start = self.percentile * (total - 1)
        return start, start + 1

    def _values(self, scores: Floats, edges: Floats, total: Floats) -> Floats:
        """Compute this metric, such as the median, on each of several samples of `scores`."""
        # `scores` is sorted. Each row of `edges` is one sample's running total of weights:
        # [0, 2, 2, 3] if it drew three scores twice, never and once. `total` is its whole weight.
        inside = np.diff(np.clip(edges, *self._window(total[:, None])), axis=1)
        return ratio(np.einsum("ru,u->r", inside, scores), inside.sum(axis=1))

    @cached_property
    def value(self) -> float:
        edges = np.concatenate([[0], self.reached])
        return float(self._values(self.sorted, edges[None], edges[-1:])[0])

    def linearised(self) -> Floats:
        """Return stand-in scores whose plain average has the same margin of error as this metric.

        The simple formula for an average then works for, say, a median.
        """
        # Clip (winsorise) the scores at the quartiles or, for a percentile, two standard errors to
        # each side of it, as in Woodruff's (1952) interval.
        low, high, total = 0.25, 0.75, self.reached[-1]
        if (share := self.percentile) is not None:
            reach = 2 * math.sqrt(share * (1 - share) / total)
            low, high = max(share - reach, 0), min(share + reach, 1)
        ends = np.searchsorted(self.reached[:-1], [low * total - 1e-9, high * total + 1e-9])
        return np.clip(self.answers.output, *self.sorted[ends]) / (high - low)

    def units_beyond(self, units: Units) -> int:
        """Count the rows or groups with a score in the tail: above p95, say, or below p5."""
        share = self.percentile or 0.5
        is_above = self.reached >= share * self.reached[-1]
        tail = self.order[is_above if share >= 0.5 else ~is_above]
        return len(np.unique(units.locate(self.answers)[0][tail]))

    def drops(self, units: Units) -> Floats:
        # Leaving out one unit moves a percentile by a whole gap or not at all, so this is smoothed.
        return Mean(replace(self.answers, output=self.linearised())).drops(units)

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        unit, weight = units.locate(self.answers)
        unit, weight = unit[self.order], weight[self.order]
        sizes = sum_by(unit, weight, len(units))
        # A resample's window seldom moves far, so at first only the scores near it are looked at.
        (low, high), slack = self._window(self.reached[-1]), 3 * math.sqrt(self.reached[-1])
        near = slice(*np.searchsorted(self.reached, [low - slack, high + slack]))
        below = sum_by(unit[: near.start], weight[: near.start], len(units))

        def edges_of(draws: Floats, part: slice, start: Floats) -> Floats:
            return np.cumsum(np.column_stack([start, draws[:, unit[part]] * weight[part]]), axis=1)

        def of_block(draws: Floats) -> Floats:
            total = np.einsum("ru,u->r", draws, sizes)
            edges = edges_of(draws, near, np.einsum("ru,u->r", draws, below))
            values, (start, end) = (
                self._values(self.sorted[near], edges, total),
                self._window(total),
            )
            if (far := (start < edges[:, 0]) | (end > edges[:, -1])).any():
                edges = edges_of(draws[far], slice(None), np.zeros(far.sum()))
                values[far] = self._values(self.sorted, edges, total[far])
            return values

        step = max(_BLOCK // len(unit), 1)
        return lambda draws: np.concatenate(
            [of_block(draws[first : first + step]) for first in range(0, len(draws), step)]
        )
