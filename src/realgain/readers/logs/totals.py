"""Check a log's rows against the totals that its own tool reports."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from statistics import fmean

import polars as pl

from realgain.findings import Doubt, Finding
from realgain.options import Options
from realgain.phrases import count, quoted
from realgain.readers.logs.log_table import LogTable
from realgain.readers.readings import ChangedTables
from realgain.readers.table import ScoreKind, Table
from realgain.records import Check

_HARMLESS_GAP = 0.01
"""The relative gap from a tool's total that only warns, when its effect cannot be computed."""


def mean_by_example(values: Iterable[tuple[Hashable, float]]) -> float:
    """Average each example's values, then average those means. Takes (example, value) pairs."""
    by_example = defaultdict(list)
    for example, value in values:
        by_example[example].append(value)
    return fmean(map(fmean, by_example.values()))


def is_same_total(computed: float, reported: float, tolerance: float = 1e-6) -> bool:
    """Whether two totals agree, allowing for a tool that reports in percent."""
    return any(
        math.isclose(computed, reported / unit, rel_tol=1e-5, abs_tol=tolerance)
        for unit in (1, 100)
    )


def with_totals_checked(table: Table, options: Options) -> Table:
    """Return the table, flagged if its rows do not give the totals that the log reports.

    The flag is a `Doubt` (a suspected mistake that can hold back the verdict) or, for some small
    mismatches, just a warning.
    """
    if not isinstance(table, LogTable) or not table.differing_totals:
        return table
    notes = (*table.facts.notes, _finding(table, options))
    return replace(table, facts=replace(table.facts, notes=notes))


def _finding(table: LogTable, options: Options) -> Finding:
    first = max(table.differing_totals, key=lambda each: abs(each.gap))
    others = len(table.differing_totals) - 1
    more = f"; likewise {count(others, 'more total')}" if others else ""
    message = (
        f"{first.place}: {quoted([first.score])} comes to {first.computed:.6g}, but the tool "
        f"itself reports {first.reported:.6g}{more}."
    )
    headline = "a log does not add up to its own total"
    doubt = Doubt(headline=headline, message=message, remedy=first.remedy)
    # These need the rows as they are: right or wrong, or summed in their own way.
    needs_rows = options.metric or options.test or options.missing == "worst" or table.facts.metrics
    is_mean = table.facts.scores.get(first.score, ScoreKind()).pooling == "mean"
    if is_mean and not needs_rows and math.isfinite(first.gap):
        return replace(doubt, reading=ChangedTables("by the tools' own totals", _shifted))
    if abs(first.gap) <= _HARMLESS_GAP * abs(first.reported):
        return Check("outputs", "warn", message, first.remedy)
    return doubt


def _shifted(table: Table) -> Table:
    """Return the table with each score column offset so that its mean is what the log reports.

    It is used to check whether a mismatch between a log's rows and totals affects the verdict.
    """
    frame = table.frame
    for each in table.differing_totals if isinstance(table, LogTable) else ():
        if each.score in frame:
            frame = frame.with_columns(pl.col(each.score) + each.gap)
    return replace(table, frame=frame)
