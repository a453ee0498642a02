"""Checks whether neighbouring rows are correlated, as in a time series."""

from collections.abc import Iterator

import polars as pl

from realgain.analysis.analysis import Analysis, Relation
from realgain.analysis.time_columns import gaps, unused_dates, without_gaps
from realgain.analysis.time_order import Screen
from realgain.checks.groups import as_given
from realgain.checks.related_rows import Related
from realgain.findings import Doubt, Finding, OtherOptions
from realgain.flags import flag
from realgain.phrases import quoted
from realgain.readers.column import Column
from realgain.records import Check

CODE = "time-order"


def related_in_time(analysis: Analysis, found: Screen | None) -> Iterator[Related]:
    """Yield evidence and advice if neighbouring rows are alike, as in an undeclared time series.

    `found` is the outcome of an earlier search for that pattern, or None if none was possible.
    """
    if found is None or found.related is None or analysis.options.planned is not None:
        return
    if (column := found.related.column) is not None:
        given = as_given(column, analysis)
        add = "Give every row its time, and add" if gaps(given).any() else "Add"
        remedy = f"{add} {flag('time', column.name)}."
        if column not in found.dated:  # It was joined from columns such as year and month.
            remedy = f"Put the whole date in one column, and name it with {flag('time')}."
        yield Related(
            relation=Relation(CODE, time=without_gaps(given)),
            evidence=f"The difference carries over from one {quoted([column.name])} to the next",
            beyond="later times",
            remedy=remedy,
        )
        return
    places = analysis.given.examples.in_order().argsort()
    yield Related(
        relation=Relation(CODE, time=Column(pl.Series("row", places + 1))),
        evidence="Neighbouring rows are related, as those of one source or stretch of time are",
        beyond="other stretches of rows",
        remedy=f"Put what they share in a column, and name it: a question or source with "
        f"{flag('group')}, a date or row number with {flag('time')}, or a fixed set of tasks "
        f"with {flag('task')}.",
    )


def check_time_order(analysis: Analysis, found: Screen | None) -> Iterator[Finding]:
    """Yield the report's notes on whether the order of the rows, as in a time series, matters.

    `found` is the outcome of an earlier search for neighbouring rows that are alike.
    """
    # A correlation that the user did not declare is usually left to `related_in_time` to report.
    if (column := analysis.dataset.examples.column("time")) is not None:
        yield from _of_declared(column, analysis)
    elif found is None:
        yield Check(CODE, "unchecked", "Not checked: it takes 30 or more rows, scored as one set.")
    elif found.related is None:
        yield _unsuspected(analysis, found)
    elif analysis.options.planned is not None:
        message = "Neighbouring rows are related, so those so far may be unlike those to come."
        yield Check(CODE, "warn", message, "Run the examples in random order.")


def _unsuspected(analysis: Analysis, found: Screen) -> Check:
    looked = "Neighbouring rows showed no relation, which proves little."
    if not found.dated and (analysis.dataset.facts.from_logs or analysis.dataset.examples.group):
        looked = "No column looks like a time."
    if found.sorted_by:
        looked = f"The rows are sorted by {quoted([found.sorted_by])}, which is no sign of time."
    option = flag("time", found.dated[0].name) if found.dated else flag("time")
    return Check(CODE, "unchecked", f"{looked} If the rows are in time order, add {option}.")


def _of_declared(declared: Column, analysis: Analysis) -> Iterator[Finding]:
    yield Check(CODE, "pass", f"The order of {quoted([declared.name])} is allowed for.")
    for column in unused_dates(analysis.dataset.examples, declared):
        name = quoted([column.name])
        yield Doubt(
            code=CODE,
            headline=f"{name} may be the time",
            message=f"{quoted([declared.name])} was taken for the time, but {name} holds dates.",
            remedy=f"If those are the times, use {flag('time', column.name)} instead.",
            reading=OtherOptions(f"in the order of {name}", {"time": column.name}),
            quiet=True,
        )
