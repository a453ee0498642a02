"""Looks for mistakes in the models' outputs, such as shifted rows or inverted scores.

Each detector ("screen") looks for one mistake ("slip") in one run of a model, and returns:

- None, if it finds none;
- a `Doubt`: a suspected mistake that can hold back the verdict. It says how to undo the mistake
  for a rerun, unless the outputs look broken beyond repair;
- a warning, which changes no verdict, if a sound model could look the same.
"""

from collections.abc import Callable, Iterator

from realgain.analysis.analysis import Analysis
from realgain.checks.outputs import (
    chance,
    classes,
    grades,
    labels,
    numbers,
    probabilities,
    rows,
    shifts,
    text,
)
from realgain.checks.outputs.inspection import Inspection, Outputs
from realgain.checks.outputs.retries import doubt_retries
from realgain.checks.outputs.training_rows import doubt_training_rows
from realgain.checks.outputs.unequal import unequal_terms
from realgain.checks.wording import NO_SLIP
from realgain.findings import Doubt, Finding

# The screens that look at the labels, or at all the runs together.
_OF_ALL_RUNS = (
    classes.graded,
    labels.joined,
    labels.unpredicted,
    labels.unknown_code,
    labels.imbalanced,
    labels.counted,
    grades.signed,
)
_AGAINST_LABELS = (
    shifts.shifted,
    rows.sorted_alone,
    shifts.shifted_series,
    rows.repeated_batch,
    chance.constant,
    chance.guessing,
    rows.constant_stretch,
    rows.guessing_at_end,
    chance.perfect,
)
_SCREENS: dict[str, tuple[Callable[[Inspection, Outputs], Finding | None], ...]] = {
    "class": (classes.respelled, classes.renumbered, *_AGAINST_LABELS),
    "probability": (
        probabilities.inverted,
        probabilities.reordered,
        probabilities.squashed_twice,
        numbers.failure_code,
        *_AGAINST_LABELS,
    ),
    "number": (numbers.failure_code, numbers.other_scale, *_AGAINST_LABELS, numbers.copied_labels),
    "risk": (
        numbers.failure_code,
        shifts.shifted,
        chance.guessing,
        rows.constant_stretch,
        probabilities.opposed_risks,
    ),
    "text": (text.garbled, text.leftovers, text.other_style, *_AGAINST_LABELS, text.extra_text),
    "score": (
        grades.failure_code,
        grades.all_alike,
        grades.other_scale,
        grades.opposed,
        rows.constant_stretch,
    ),
}
"""The screens for each kind of output, in order. A run's first doubt is the one reported."""


def check_outputs(analysis: Analysis) -> Iterator[Finding]:
    """Search the labels and outputs for mistakes, such as shifted rows, and yield the findings."""
    # The report drops `NO_SLIP`, the all-clear, if anything else was found.
    yield from doubt_training_rows(analysis)
    yield from doubt_retries(analysis)
    for metric in analysis.metrics:
        if seen := Inspection.of(analysis, metric):
            found = list(_slips(seen) if seen.kind in _SCREENS else shifts.shifted_lists(seen))
            yield from found
            # A doubt with a reading may repair only a part, and then leaves the verdict standing.
            final = [each for each in found if isinstance(each, Doubt) and each.reading is None]
            yield from unequal_terms(seen, {name for each in final for name in each.models})
            explained = {name for each in found if isinstance(each, Doubt) for name in each.models}
            yield chance.guessing_on_leaderboard(seen, but=explained) or NO_SLIP


def _slips(seen: Inspection) -> Iterator[Finding]:
    """Search one metric's labels and outputs for mistakes, such as shifted rows, and yield each.

    At most one is reported for each run of a model.
    """
    # That is the run's first `Doubt`, or else its first plain warning.
    yield from filter(None, (screen(seen) for screen in _OF_ALL_RUNS))
    for run in seen.runs:
        warning = None
        for found in filter(None, (screen(seen, run) for screen in _SCREENS[seen.kind])):
            if isinstance(found, Doubt):
                yield found
                break
            warning = warning or found
        else:
            yield from filter(None, [warning])
