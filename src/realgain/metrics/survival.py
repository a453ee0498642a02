"""Computes the c-index: how well a model orders examples by time until an event, such as death."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.arrays import Floats, Ints, is_binary
from realgain.data.dataset import Dataset
from realgain.errors import InputError
from realgain.findings import Doubt, Finding, OtherOptions, note
from realgain.flags import flag
from realgain.metrics.concordance import Concordance, outcomes
from realgain.metrics.definition import (
    SHARE,
    Decoded,
    InputKind,
    MetricDefinition,
    RunOutputs,
)
from realgain.metrics.pairs import levels
from realgain.metrics.scorer import Answers
from realgain.metrics.shapes import SINGLE_VALUES
from realgain.options import Options
from realgain.phrases import cited, count, quoted
from realgain.records import Check

# With fewer observed events, the checklist warns.
_LEAST_EVENTS = 30
# How many columns of 0 and 1 are tried as the event. Each try repeats the analysis.
_MOST_EVENT_COLUMNS = 3
# How many rows are sampled to tell risks from predicted times.
_ROWS_FOR_DIRECTION = 5000


def refuse_time_as_order(dataset: Dataset, options: Options) -> None:
    """Raise if survival times were given in the `time` option, which is only for ordering rows.

    They belong in the `label` option.
    """
    time = dataset.examples.column("time")
    if options.named("event") and time is not None and dataset.examples.label is None:
        raise InputError(
            f"With {flag('event')}, the survival time is the label, and {flag('time')} is only for "
            f"the order of a series. Use {flag('label', time.name)} instead."
        )


def _decode(metric: MetricDefinition, dataset: Dataset, options: Options, sign: int = 1) -> Decoded:
    def outputs(values: Floats) -> RunOutputs:
        def worst(truth: Ints) -> Floats:
            place = levels(truth) / max(levels(truth).max(), 1)
            return np.where(place < 0.5, np.nanmax(values) + 2, np.nanmin(values) - 1) - place

        return RunOutputs(values, worst)

    event, notes = _events(dataset), list(_doubts_of_events(dataset))
    if event.sum() < _LEAST_EVENTS:
        message = f"There are only {count(event.sum(), 'event')}."
        notes.append(Check("assumptions", "warn", message, "Until there are more, it is rough."))
    runs = [outputs(sign * metric.numbers_in(metric.column_of(run))) for run in dataset.runs()]
    times = metric.label_of(dataset).numbers()
    for run, own in zip(dataset.runs(), runs, strict=True) if event.all() else ():
        if _is_signed(times if run.example is None else times[run.example], own.values):
            message = "The scores put the negative times with the longest, and not the shortest."
            remedy = f"Give the times without signs, and a column of 1 and 0 as {flag('event')}."
            notes.append(Doubt(headline="times may be censored", message=message, remedy=remedy))
            break
    return Decoded(outcomes(times, event), runs, notes=notes)


def _is_signed(times: Floats, scores: Floats) -> bool:
    """Whether negative survival times seem to be a code for "event not observed" (censored).

    They do if the model scores those rows as it scores the longest survivors.
    """
    rows = pl.DataFrame({"time": times, "score": scores}).drop_nans()
    pairs = (rows.filter(pl.col("time") > 0), rows.with_columns(pl.col("time").sign()))
    z = pl.corr("time", "score", method="spearman").fill_nan(0).fill_null(0) * pl.len().sqrt()
    low, high = sorted(each.select(z).item() for each in pairs) if (times < 0).any() else (0, 0)
    return bool(low < -2 and high > 2)


def _doubts_of_events(dataset: Dataset) -> Iterator[Finding]:
    """Warn if survival-time data leave it unclear who died and who was just no longer observed."""
    # That is so if the user named no `event` column, or one with a name like "censored", where a 1
    # may mean "no event".
    if (column := dataset.examples.column("event")) is None:
        message = "Every time was taken as an observed event."
        remedy = f"If some were censored, name the column that says so with {flag('event')}."
        yield note(f"{message} {remedy}")
        flags = (each.name for each in dataset.examples.roleless if is_binary(each.readable()))
        for name in islice(flags, _MOST_EVENT_COLUMNS):
            yield Doubt(
                headline=f"{quoted([name])} may say which times were censored",
                message=message,
                remedy=remedy,
                reading=OtherOptions(f"with {flag('event', name)}", {"event": name}),
                only_reversal=True,
            )
    elif column.name in vocabulary.CENSORED and not _events(dataset).all():
        # Well-known data sets use these names both ways, so the column is never turned round.
        yield Doubt(
            headline=f"{quoted([column.name])} may mark the censored times",
            message=f"A 1 in {quoted([column.name])} was read as an observed event.",
            remedy="If it marks the censored times, exchange its 1s and 0s. If not, rename it.",
        )


def _events(dataset: Dataset) -> Floats:
    if (column := dataset.examples.column("event")) is None:
        return np.ones(len(dataset.examples))
    event = column.readable()
    if (odd := (event != 0) & (event != 1)).any():
        row = int(odd.argmax())
        raise InputError(
            f"{column.place(row)} is {cited([column.values[row]])}. The column of {flag('event')} "
            "must be 1 or true where the event was observed, and 0 or false where it was censored."
        )
    label = dataset.examples.label
    if label is not None and 0 < event.mean() < 1 and ((label.readable() < 0) != event).all():
        raise InputError(
            f"{label.place()} is negative just where the time was censored, as XGBoost takes it. "
            "Give the times without their signs."
        )
    if not event.any():
        raise InputError(f"{column.place()} has no event, so no two times can be compared.")
    return event


def _as_times_or_risks(
    metric: MetricDefinition, dataset: Dataset, options: Options
) -> MetricDefinition:
    """Return the c-index metric, set up for whether a high output means a late or an early event.

    The data decide: models may predict survival times (high is late) or risks (high is early).
    """
    spaced = np.arange(len(dataset.examples)) % (len(dataset.examples) // _ROWS_FOR_DIRECTION + 1)
    some = dataset.take(spaced == 0)
    decoded = _decode(metric, some if _events(dataset)[spaced == 0].any() else dataset, options)
    assert decoded.truth is not None
    names = [name for name, runs in dataset.models.items() for _ in runs]
    leads = []
    for run, outputs in zip(some.runs(), decoded.runs, strict=True):
        truth = decoded.truth if run.example is None else decoded.truth[run.example]
        leads.append(lead_over_chance(truth[~outputs.absent()], outputs.values[~outputs.absent()]))
    low, high = min(leads), max(leads)
    if low < -3 < 3 < high:
        raise InputError(
            f"A higher score of {quoted([names[leads.index(low)]])} means an earlier event, as for "
            f"a risk, and one of {quoted([names[leads.index(high)]])} a later one, as for a time. "
            "Change the sign of one, so that they point the same way."
        )
    if sum(leads) < 0 and (high < 0 or low < -3):
        remark = note("The scores were read as risks: a higher one means an earlier event.")
        return replace(metric, takes=RISKS, notes=(remark,))
    message = "A higher score was taken to mean a later event."
    return replace(metric, notes=(Check("outputs", "pass", message),))


def lead_over_chance(truth: Ints, scores: Floats) -> float:
    """Return how clearly `scores` beat random guessing at ordering the survival times in `truth`.

    0 is no better than guessing, and above about 2 is unlikely to be luck (a rough z-score).
    """
    if not (events := int((truth % 2 == 0).sum())):
        return 0.0
    rows = np.arange(len(truth))
    answers = Answers(output=scores, truth=truth, example=rows, weight=np.ones(len(rows)))
    return float(np.nan_to_num(Concordance(answers).value - 0.5)) * math.sqrt(9 * events)


TIMES = InputKind(
    output_type="number",
    decode=_decode,
    shapes=SINGLE_VALUES,
    needs="a time and one risk or predicted time in each row",
    ranked=True,
    noun="patient",
)
RISKS = replace(TIMES, decode=partial(_decode, sign=-1))

METRICS = (
    MetricDefinition(
        name="c-index", takes=TIMES, scorer=Concordance, bounds=SHARE, adapt=_as_times_or_risks
    ),
)
