"""Turns already computed scores, such as a judge's rating of each example, into a metric."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from realgain import vocabulary
from realgain.arrays import Floats, Ints, is_binary
from realgain.data.dataset import Dataset, Run
from realgain.data.preferences import NET_WINS, WINS
from realgain.errors import InputError
from realgain.metrics.definition import (
    SHARE,
    Decoded,
    InputKind,
    MetricDefinition,
    RunOutputs,
)
from realgain.metrics.scorer import Answers, Scorer
from realgain.metrics.summed import Mean, of_sums, quotient
from realgain.options import Options
from realgain.readers.column import Column
from realgain.readers.table import ScoreKind

# All but the mean take a value and a weight for each row.
_POOLINGS: dict[str, Callable[[Answers], Scorer]] = {
    "mean": Mean,
    "ratio": of_sums(quotient),
    "perplexity": of_sums(lambda sums: np.exp(-quotient(sums))),
    "bits": of_sums(lambda sums: -quotient(sums) / math.log(2)),
}


def graded_metric(score: str, dataset: Dataset) -> MetricDefinition:
    """Return the metric for a column of scores that are graded already: usually their mean."""
    kind = dataset.facts.scores.get(score, ScoreKind())
    is_preference = dataset.preference and score in (WINS, NET_WINS)
    has_only_shares = kind.pooling == "mean" and are_shares(dataset, score)
    return MetricDefinition(
        name=score,
        takes=GRADED,
        higher_is_better=kind.higher_is_better is not False,
        scorer=_POOLINGS[kind.pooling],
        has_only_shares=has_only_shares,
        percent=has_only_shares and score in vocabulary.RATE,
        score=score,
        direction_assumed=kind.higher_is_better is None and not is_preference,
    )


def are_shares(dataset: Dataset, score: str) -> bool:
    """Whether every run's values of this score lie from 0 to 1."""
    values = (run.scores[score].readable() for run in dataset.runs() if score in run.scores)
    return not any(((each < 0) | (each > 1)).any() for each in values)


def decode_scores(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
    """Convert each run's column of already computed scores to a numeric array.

    Each array is paired with a function that gives a worst-case score to use for missing ones.
    """
    runs = dataset.runs()
    columns = [metric.column_of(run) for run in runs]
    values = [column.numbers() for column in columns]
    _refuse_mixed_percentages(columns)
    if metric.is_graded and metric.scorer is not Mean:
        tables = [_with_weights(metric, *each) for each in zip(runs, values, strict=True)]
        return Decoded(
            None, [RunOutputs(t, partial(_worst_pooled, metric, tables, t)) for t in tables]
        )

    def worst(run: Run, _: Any) -> Floats:
        seen = np.concatenate(values)
        seen = seen[~np.isnan(seen)]
        low, high = seen.min(), seen.max()
        # A small loss also lies between 0 and 1, but its scale does not end at 1.
        is_share = low >= 0 and high <= 1 and (metric.higher_is_better or metric.percent)
        ends_at_zero = (is_binary(seen) or is_share) and not metric.is_summarised
        if not ends_at_zero and (parts := _part_of_each_example(dataset)) is not None:
            of_runs = [parts if each.example is None else parts[each.example] for each in runs]
            behind = _last_places(values, of_runs, metric.sign)
            return behind[parts if run.example is None else parts[run.example]]
        # A whole run at the scale's end would swamp the spread of the others, and so any verdict.
        if (is_binary(seen) or is_share) and dataset.matched_by != "run":
            low, high = SHARE
        return np.array(low if metric.higher_is_better else high)

    return Decoded(
        None, [RunOutputs(own, partial(worst, run)) for run, own in zip(runs, values, strict=True)]
    )


def _part_of_each_example(dataset: Dataset) -> Ints | None:
    """Return an integer id for each score, saying which data set or task it belongs to.

    None unless the scores are summaries, such as one accuracy per data set.
    """
    examples = dataset.examples
    column = examples.dataset or examples.column("task")
    return column.levels().codes if column is not None and examples.keyed_by_design else None


def _last_places(scores: Sequence[Floats], parts: Sequence[Ints], sign: int) -> Floats:
    """Return, for each data set, a score worse than any real one, to give to a failed run.

    `scores` has each run's scores, and `parts` the number of each score's data set. `sign` is 1 if
    higher is better, and otherwise −1.
    """
    # Take the worst score on that data set, and worsen it by the widest gap between best and worst
    # on any data set, so that a failure counts as the largest loss (Lachin 1999). If all scores are
    # positive, the gap is a ratio, which suits any scale.
    values, part = np.concatenate(scores), np.concatenate(parts)
    is_positive = bool(np.nanmin(values) > 0)
    merit = sign * (np.log(values) if is_positive else values)
    first, last = np.full((2, part.max() + 1), np.nan)
    np.fmax.at(first, part, merit)
    np.fmin.at(last, part, merit)
    # Where every run failed, they all tie.
    behind = np.nan_to_num(last, nan=np.nanmin(last)) - (np.nanmax(first - last) or 1.0)
    return np.exp(sign * behind) if is_positive else sign * behind


def _worst_pooled(metric: MetricDefinition, tables: list[Floats], own: Floats, _: Any) -> Floats:
    """Return worst-case stand-ins for a run's missing scores, for a ratio such as word error rate.

    Each score is a (numerator, denominator) row, such as (errors, words). `own` has this run's
    rows, and `tables` every run's. Each stand-in has the worst ratio seen in any run.
    """
    seen = np.concatenate(tables)
    seen = seen[~np.isnan(seen[:, 0]) & (seen[:, 1] > 0)]
    ratios = seen[:, 0] / seen[:, 1]

    def merit(ratio: float) -> float:
        row = Answers(output=np.array([[ratio, 1]]), example=np.zeros(1, int), weight=np.ones(1))
        return metric.sign * metric.scorer(row).value

    ratio = min(ratios.min(), ratios.max(), key=merit)
    weights = np.where(np.isnan(own[:, 1]), seen[:, 1].mean(), own[:, 1])
    return np.array([ratio * weights, weights]).T


def _with_weights(metric: MetricDefinition, run: Run, values: Floats) -> Floats:
    weights = run.weights.get(str(metric.score))
    return np.array([values, np.ones(len(values)) if weights is None else weights.numbers()]).T


def _refuse_mixed_percentages(columns: list[Column]) -> None:
    signed = next((each for each in columns if each.percentages().any()), None)
    if signed is None:
        return
    for column in columns:
        if (bare := (column.numbers() > 1) & ~column.percentages()).any():
            raise InputError(
                f"{signed.place(int(signed.percentages().argmax()))} has a percent sign, and "
                f"{column.place(int(bare.argmax()))} has none. Write it in every cell or in none."
            )


GRADED = InputKind(output_type="score", decode=decode_scores)
