"""Detect a model that retried each question until it was right, which inflates its score."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from realgain.analysis.analysis import Analysis
from realgain.analysis.readings import OtherAnalysis
from realgain.arrays import is_binary, sum_by
from realgain.data.dataset import Run
from realgain.findings import Doubt

# With fewer examples that were tried again, the pattern may be chance.
_LEAST_RETRIED = 10


def doubt_retries(analysis: Analysis) -> Iterator[Doubt]:
    """Flag a model that seems to have retried each question until it got the answer right.

    Yields a `Doubt` (a suspected mistake that can hold back the verdict) for each such model.
    """
    for model, runs in analysis.dataset.models.items():
        if any(map(_stops_when_right, runs)):
            given, dataset = (
                each.with_runs(_first_answers) for each in (analysis.given, analysis.dataset)
            )
            first = replace(analysis, given=given, dataset=dataset)
            yield Doubt(
                headline="answers were sampled until one was right",
                message=f"{model} answered again only after a wrong answer, which overstates its "
                "share of right ones.",
                remedy="Keep only each example's first answer, or sample a fixed number.",
                reading=OtherAnalysis("on the first answers alone", first),
                models=(model,),
            )


def _stops_when_right(run: Run) -> bool:
    """Whether the run seems to have retried each question until it got a right answer.

    The signs: no question was answered correctly twice, and nearly every question with fewer than
    the maximum number of attempts was answered correctly.
    """
    if run.example is None or not run.scores:
        return False
    right = np.nan_to_num(next(iter(run.scores.values())).readable())
    if not is_binary(right):
        return False
    draws, passes = np.bincount(run.example), sum_by(run.example, right)
    ended_early = (draws > 0) & (draws < draws.max())
    is_telling = min(ended_early.sum(), (draws > 1).sum()) >= _LEAST_RETRIED
    return bool(is_telling and passes.max() == 1 and passes[ended_early].mean() > 0.9)


def _first_answers(run: Run) -> Run:
    return run if run.example is None else run.take(np.unique(run.example, return_index=True)[1])
