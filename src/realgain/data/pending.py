"""Handle an evaluation that is still running, by keeping only the examples all models reached."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from realgain import vocabulary
from realgain.arrays import Bools, Floats
from realgain.data.dataset import Dataset, Run
from realgain.errors import InputError
from realgain.findings import Doubt, OtherOptions
from realgain.flags import flag
from realgain.phrases import count, quoted
from realgain.records import Check

# A model may have skipped this many examples, or a tenth of its results, without a warning: they
# may still be running.
_UNDER_WAY = 5


def without_pending(dataset: Dataset, *, wide: bool) -> Dataset:
    """Return the data set without the examples that a running evaluation has not reached yet.

    An example is dropped if any model has not tried it. One that was tried and failed is kept.
    """
    names = [name for name, runs in dataset.models.items() for _ in runs]
    rows = np.array([_first_rows(run, len(dataset.examples), wide) for run in dataset.runs()])
    has_row = np.isfinite(rows)
    if not (reached := has_row.all(axis=0)).any():
        raise InputError("No example has been reached by every model yet. Try again later.")
    last, first = np.argsort(has_row.sum(axis=1), kind="stable")[[0, -1]]
    if not reached.all():
        # The model that is furthest behind decides which examples are in. The others' files may
        # be complete, and in any order.
        dataset = replace(dataset, examples=replace(dataset.examples, arrival=rows[last]))
        if (skipped := _skipped(rows[first], rows[last], reached)) > max(
            _UNDER_WAY, reached.sum() / 10
        ):
            message = (
                f"{quoted([names[last]])} has no result for {count(skipped, 'example')} that "
                "came before others which it has finished. They are left out as pending, which "
                "flatters it if they are the slow or the failed ones."
            )
            remedy = "Wait for them, or give each failure a row with a blank score."
            dataset = dataset.with_note(Check("same-examples", "warn", message, remedy))
    return replace(dataset.take(reached), pending=int((~reached).sum()), reached=int(reached.sum()))


def _first_rows(run: Run, examples: int, wide: bool) -> Floats:
    """Return, for each example, the row of the run's file in which it was first answered.

    It is infinity for an example that the run has not reached. In a `wide` table, with a column for
    each model, a blank cell means not reached.
    """
    rows = run.columns()[0].rows
    absent = run.blank()
    if not wide:
        absent &= rows is not None and rows == 0
    answers = np.arange(len(absent))
    example = answers if run.example is None else run.example
    found = np.full(examples, np.inf)
    np.minimum.at(found, example[~absent], (answers if rows is None else rows)[~absent])
    return found


def _skipped(ahead: Floats, behind: Floats, reached: Bools) -> int:
    """Count the examples that the slower model skipped in an evaluation that is still running.

    `ahead` and `behind` give each example's row in the faster and the slower model's file. Returns
    0 if the two took the examples in different orders, since skips cannot be seen then.
    """
    if reached.sum() < 2 or np.corrcoef(ahead[reached], behind[reached])[0, 1] < 0.9:
        return 0
    return int((np.isinf(behind) & (ahead < ahead[reached].max())).sum())


def doubt_early_stop(dataset: Dataset, roleless: Iterable[str]) -> Dataset:
    """Return the data set, flagged with a suspected mistake if it looks like a log of `race`.

    `race` stops evaluating once one model clearly leads, so an ordinary test of its log is too
    confident. Such a log is recognised by `roleless`, the names of the table's unused columns.
    """
    if not set(vocabulary.RACE_LOG) <= set(roleless):
        return dataset
    doubt = Doubt(
        code="assumptions",
        headline="a race's log needs its plan",
        message="This looks like the log of a race, which stops when its result looks clear. A "
        "test for a single look is too sure of it.",
        remedy=f"Give {flag('planned')} the number of examples that the race was given.",
        reading=OtherOptions("allowing for an early stop", {"planned": "open", "test": None}),
    )
    return dataset.with_note(doubt)
