"""Drop the examples with an ignored label, a weight of 0, or a score that does not apply."""

from collections.abc import Iterator

import narwhals as nw
import numpy as np
import polars as pl

from realgain.backends.lazy.joining import SCORE, JoinedRows
from realgain.backends.lazy.limits import NeedsRows
from realgain.backends.lazy.queries import any_of, fetch, totals
from realgain.backends.lazy.values import ColumnValues, ValueScan
from realgain.columns.lookup import ignored_classes
from realgain.errors import InputError
from realgain.findings import note
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import count, quoted
from realgain.readers.column import Column
from realgain.records import Check


class Exclusions:
    """Drops the examples with an ignored label, a weight of 0, or no score from any model.

    Afterwards `joined` and `scan` describe the remaining rows, and `notes` says what was dropped.
    """

    def __init__(self, joined: JoinedRows, scan: ValueScan, options: Options) -> None:
        self.joined, self.scan, self.options = joined, scan, options
        self.notes: list[Check] = []
        for rule in (self._ignored_labels, self._zero_weights, self._unscored):
            self.notes += map(note, rule())

    def _leave_out(self, condition: nw.Expr, if_all: InputError) -> int:
        before, condition = self.scan.rows, condition.fill_null(value=False)
        if (rows := self._count(condition)) == before:
            raise if_all
        if rows:
            self.joined = self.joined.without(condition)
            self.scan = self.scan.without(condition, self.joined)
        return rows

    def _count(self, condition: nw.Expr) -> int:
        found = fetch(totals(self.scan.frame, [], met=condition.cast(nw.Float64)))
        return round(found["met"].item() or 0)

    def _ignored_labels(self) -> Iterator[str]:
        if not (ignored := ignored_classes(self.options)):
            return
        option, names, rows = flag("ignore_label"), quoted(sorted(ignored)), 0
        if label := self.joined.label:
            nothing_left = InputError(
                f"{option} leaves none of the examples of {label.seen.place()}. Name only the "
                "labels to leave out."
            )
            rows = self._leave_out(_is_among(self.scan.values[label], ignored), nothing_left)
        if rows:
            yield f"Left out {count(rows, 'example')} labelled {names}."
        else:
            yield f"{option} had no effect: no label is {names}."

    def _zero_weights(self) -> Iterator[str]:
        if (column := self.joined.weight) is None:
            return
        values = self.scan.values[column]
        if (least := values.cells.numbers().min(initial=1)) < 0:
            raise InputError(
                f"{column.seen.place()}: a weight cannot be negative, and one is {least:g}. "
                "Correct it, or write 0 for a row that should not count."
            )
        if least == 0:
            all_zero = f"{column.seen.place()}: every weight is 0. Leave out {flag('weight')}."
            rows = self._leave_out(values.numbers() == 0, InputError(all_zero))
            yield f"Left out {count(rows, 'example')} with a weight of 0."

    def _unscored(self) -> Iterator[str]:
        """Drop the examples whose score is blank for every model, and yield a note about them.

        Such a score is taken not to apply, as when the organ to be outlined is absent from a scan.
        """
        models, policy = list(self.joined.outputs.values()), self.options.missing
        slots = list(models[0])
        only_scores = all(slot.startswith(SCORE) for slot in slots)
        if not only_scores or policy == "worst":
            return
        values = [[self.scan.values[own[slot]] for slot in slots] for own in models]
        if not any(each.blanks for own in values for each in own):
            return
        blanks = [[each.is_blank() for each in own] for own in values]
        uneven = [each != own[0] for own in blanks for each in own[1:]]
        if uneven and self._count(any_of(uneven)):
            raise NeedsRows(
                "scores that are blank on different examples",
                f"Compare one {flag('score')} at a time.",
            )
        names, before = quoted(slot.removeprefix(SCORE) for slot in slots), self.scan.rows
        all_blank = f"{names} is blank for every model and example. Choose another {flag('score')}."
        if rows := self._leave_out(~any_of([~own[0] for own in blanks]), InputError(all_blank)):
            yield (
                f"{names} is blank for every model on {rows:,} of {count(before, 'example')}, and "
                "is compared on the others."
            )


def _is_among(label: ColumnValues, classes: set[str]) -> nw.Expr:
    """Return an expression for whether the label is among `classes`. "" means a blank label."""
    if label.complete:
        found = label.cells.classes()
        among = label.meaning(np.isin(found.names, list(classes))[found.codes]) == 1
    else:
        numbers = Column(pl.Series(sorted(classes))).readable()
        among = label.numbers().is_in(numbers[np.isfinite(numbers)].tolist())
    return any_of([among, label.is_blank()]) if "" in classes else among
