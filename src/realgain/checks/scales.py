"""Flags a median over a benchmark's tasks if their scales differ, such as 0-1 and 0-1000."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from realgain.analysis.analysis import Analysis
from realgain.analysis.pairs import Scope
from realgain.analysis.readings import OtherScopes
from realgain.arrays import Floats
from realgain.designs.estimands.suite import LARGEST_PERCENTAGE, SCALE_RATIO, SuiteMean, sizes_of
from realgain.designs.noise.base import NoiseModel
from realgain.designs.noise.summaries import SummarisedDatasets
from realgain.findings import Doubt
from realgain.flags import flag
from realgain.metrics.answers import ModelAnswers
from realgain.phrases import number


def doubt_scales(analysis: Analysis) -> Iterator[Doubt]:
    """Flag a median over tasks with very different score scales, as a suspected mistake.

    Such a median reflects only the tasks whose scale happens to lie in the middle. The same goes
    for an interquartile mean (the mean of the middle half), and for data sets in place of tasks.
    """
    for answers in analysis.answers:
        metric = answers.metric
        if not metric.is_trimmed or metric.relative_to is not None:
            continue
        scopes = [each for each in analysis.scopes if each.design.metric.name == metric.name]
        sizes = _sizes(scopes[0].design.noise) if scopes else None
        # Among shares, a hard task is near zero on the very same scale.
        if sizes is None or sizes.max() <= 1:
            continue
        ordered, quarter = np.sort(sizes), (len(sizes) - 1) // 4
        low, high = ordered[quarter], ordered[-1 - quarter]
        if not high > SCALE_RATIO * low:
            continue
        noun = "data set" if analysis.structure.has("dataset") else "task"
        yield Doubt(
            headline=f"the {noun}s' scores may not share a scale",
            message=f"Even the middle half of the {noun}s score from about {number(low)} to "
            f"{number(high)}, so their scales choose which of them the {metric.summary} follows.",
            remedy=f"Normalise the scores or, if all are above zero, add "
            f"{flag('relative_to', analysis.pairs.models[0])}.",
            reading=OtherScopes(
                f"with every {noun} on one scale", partial(_on_one_scale, analysis, answers, scopes)
            ),
            metric=metric.name,
            quiet=True,
            # Percentages, and scores relative to a person's, differ that much on one scale.
            only_reversal=high <= LARGEST_PERCENTAGE,
        )


def _sizes(noise: NoiseModel) -> Floats | None:
    """Return the typical size of the scores in each task or data set.

    Returns None if the metric is computed over all rows at once, not per task or data set.
    """
    if isinstance(noise, SummarisedDatasets):
        return np.abs([*noise.estimand.scores.scores.values()]).mean(axis=0)
    return sizes_of(noise.estimand.cells) if isinstance(noise.estimand, SuiteMean) else None


def _on_one_scale(analysis: Analysis, answers: ModelAnswers, scopes: list[Scope]) -> list[Scope]:
    """Return the comparisons in `scopes`, set up again with every task's scores on one scale.

    That way no task or data set dominates just because its scores are larger numbers.
    """
    structure = replace(analysis.structure, on_one_scale=True)
    rows = [None if each.slice is None else analysis.slices[each.slice] for each in scopes]
    return [
        replace(scope, design=analysis.design(answers, keep, structure))
        for scope, keep in zip(scopes, rows, strict=True)
    ]
