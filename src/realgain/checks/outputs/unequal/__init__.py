"""Detects processing, such as rounding or truncation, applied to only some models' outputs.

Each finding is a `Doubt` (a suspected mistake). It holds back a verdict that would change if every
model's outputs were processed alike.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from realgain.checks.outputs.inspection import Inspection
from realgain.checks.outputs.unequal import answers, lists, texts, values
from realgain.checks.outputs.unequal.step import Step
from realgain.findings import Doubt

_FINDERS: dict[str, Callable[[Inspection], Iterator[Step]]] = {
    "class": answers.in_classes,
    "text": texts.in_texts,
    **dict.fromkeys(("probability", "number", "risk", "score"), values.in_values),
    **dict.fromkeys(("ranking", "boxes", "sets", "tags"), lists.in_lists),
}
# Each reading repeats the analysis, and a large leaderboard could offer hundreds.
_MOST_READINGS = 10


def unequal_terms(seen: Inspection, broken: Collection[str]) -> Iterator[Doubt]:
    """Flag processing, such as rounding, that was applied to only some models' outputs.

    Yields a `Doubt` (a suspected mistake that can hold back the verdict) for each case. `broken`
    names the models to skip, because a serious mistake was already found in their outputs.
    """
    if seen.kind not in _FINDERS or seen.dataset.preference:
        return
    doubts: dict[str, Doubt] = {}
    failures_count = seen.analysis.options.missing == "worst"
    for step in _FINDERS[seen.kind](seen):
        if step.model in broken or (step.scores_as_worst and failures_count):
            continue
        if doubt := doubts.get(step.reading.words):
            doubts[step.reading.words] = replace(doubt, models=(*doubt.models, step.model))
        elif len(doubts) < _MOST_READINGS:
            doubts[step.reading.words] = step.as_doubt(seen.metric.name)
    yield from doubts.values()
