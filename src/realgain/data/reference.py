"""Join the `reference` table, which holds the labels and any groups or weights, to each source."""

from dataclasses import replace

import numpy as np
import polars as pl

from realgain import findings, vocabulary
from realgain.arrays import Ints
from realgain.columns.contents import differing_cells
from realgain.columns.ids import refuse_rounded_ids
from realgain.columns.lookup import find_column, its_columns, named_columns, not_honoured
from realgain.columns.reference_keys import Key, join_keys, query_keys, refuse_other_key
from realgain.columns.reference_labels import (
    answers_named_as,
    as_one_label,
    label_columns,
    withheld,
)
from realgain.data.dataset import Dataset
from realgain.data.order import key_codes
from realgain.data.parts import refuse_blanks
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options, several
from realgain.phrases import count, quoted
from realgain.readers import Source
from realgain.readers.cells import as_text, tidy
from realgain.readers.column import Column
from realgain.readers.reference import is_table, read_references
from realgain.readers.table import JoinedReference, Table
from realgain.records import Check
from realgain.roles import SHARED_ROLES, Roles
from realgain.vocabulary import possible_role_of, role_of


def join_reference(
    sources: list[Source], options: Options
) -> tuple[list[Source], list[findings.Finding]]:
    """Add the columns of the `reference` table, such as the true labels, to each source's tables.

    Returns the new sources, and any notes or suspected mistakes found while matching the rows.
    """
    tables = [table for source in sources for table in source.tables]
    if not options.reference or (
        not is_table(options) and all(table.roles and table.roles.label for table in tables)
    ):
        if options.reference and tables[0].from_arrays:
            raise not_honoured("reference", "the labels were given as an array")
        return sources, []
    joiner = _ReferenceJoiner(read_references(options), options, alone=len(tables) == 1)
    sources = [replace(each, tables=[*map(joiner.join, each.tables)]) for each in sources]
    return sources, joiner.notes()


def refuse_unused_reference(dataset: Dataset, table: Table) -> None:
    """Raise if a `reference` table was given, but nothing in it is used.

    That happens when the outputs are ready-made scores, which need no labels, and the reference
    supplies no other column, such as a group or weight.
    """
    run = dataset.runs()[0]
    if table.reference is None or len(run.columns()) > len(run.scores) + len(run.weights):
        return
    used = {n for role, names in dataset.roles.items() for n in several(names) if role != "label"}
    if used.isdisjoint(table.reference.columns) and not run.extras:
        raise not_honoured("reference", "the scores are graded already")


def _are_zeros_and_ones(cells: Column) -> bool:
    return cells.is_numeric() and set(np.unique(cells.numbers())) == {0, 1}


def _are_probabilities(cells: Column) -> bool:
    return cells.is_numeric() and ((cells.numbers() > 0) & (cells.numbers() < 1)).mean() > 0.9


class _ReferenceJoiner:
    def __init__(self, references: list[Table], options: Options, *, alone: bool) -> None:
        self.reference, self.others = references[0], references[1:]
        self.options, self.alone = options, alone
        self.answered = np.zeros(self.reference.frame.height, dtype=bool)
        self.warnings: dict[str, findings.Finding] = {}
        self.guessed_label: str | None = None
        # Kaggle marks the rows that it does not score.
        usage = find_column(self.reference, vocabulary.KAGGLE_USAGE)
        self.unscored, self.mark = np.zeros_like(self.answered), '"Ignored"'
        if usage and usage not in options.ignore:
            marks = as_text(self.reference.column(usage).values)
            self.unscored = marks.eq_missing("Ignored").to_numpy()

    def join(self, table: Table) -> Table:
        reference = self.reference
        by_item = query_keys(table, reference, self.options)
        own_key, key = by_item or join_keys(table, reference, self.options)
        if by_item and reference.frame.width == len(key) and not self.options.named("label"):
            # It just lists the relevant items.
            reference = replace(reference, frame=reference.frame.with_columns(label=1))
        if by_item and len(labels := label_columns(table, reference, key, self.options)) == 1:
            return self._join_judgments(table, own_key, reference, key, labels[0])
        rows = self._rows(table, own_key, reference, key)
        refuse_other_key(table, reference, rows, self.options)
        self.answered[rows[rows >= 0]] = True
        labels = label_columns(table, reference, key, self.options)
        if len(labels) > 1 and (marked := withheld(reference, labels)).any():
            self.unscored, self.mark = self.unscored | marked, "-1 for every class"
        if not (keep := (rows >= 0) & ~self.unscored[rows]).all():
            table = replace(table, frame=table.frame.filter(keep), rows=table.row_numbers()[keep])
            rows = rows[keep]
            if not len(rows):
                raise InputError(
                    f"{reference.origin} marks every row of {table.origin} {self.mark}, so none is "
                    "scored. Check that they are of one test set."
                )
        if len(labels) > 1:
            table, reference = as_one_label(table, reference, labels, rows)
        label = "label" if len(labels) > 1 else next(iter(labels), None)

        def taken(name: str) -> Column:
            source = reference.origin, reference.rows, reference.decimal, reference.from_text
            return Column(reference.frame[name], *source).take(rows)

        named = self._named(reference, *SHARED_ROLES)
        columns = {
            find_column(table, name) or name: taken(name)
            for name in reference.frame.columns
            if name not in (*key, label) and (name in named or not find_column(table, name))
        }
        joined = JoinedReference(columns=columns, id=own_key)
        if label is not None:
            truth = self._with_other_references(taken(label), table, label)
            name = label if find_column(table, label) is None else f"{label} (reference)"
            output = answers_named_as(
                label, table, self.reference, truth, self.options, alone=self.alone
            )
            if output is not None:
                self._doubt_exchange(table, table.column(output), truth)
            joined = JoinedReference(
                columns=columns | {name: truth}, id=own_key, label=name, output=output
            )
            if not (output or possible_role_of(label) or reference.frame.width == 1):
                self.guessed_label = None if self.options.named("label") else label
        return self._with_joined(table, joined, label)

    def _join_judgments(
        self, table: Table, own_key: Key, reference: Table, key: Key, label: str
    ) -> Table:
        """Add to a `table` of search results how relevant `reference` judges each to be.

        A result that `reference` does not list gets a relevance of 0.
        """
        rows = self._rows(table, own_key, reference, key, may_lack=True)
        (own, queries), size = key_codes([[table.column(own_key[0])], [reference.column(key[0])]])
        self.answered |= np.isin(queries, own)
        row_of_query = np.full(size, -1)
        row_of_query[queries] = np.arange(len(queries))
        message = f"An item that {reference.origin} lacks counts as irrelevant"
        if unjudged := len(np.setdiff1d(own, queries)):
            message += f", so {count(unjudged, 'query', 'queries')} without any there scored 0"
        self.warnings[message] = findings.note(f"{message}.")
        # A group, weight or slice is the whole query's.
        columns = {
            find_column(table, name) or name: reference.column(name).take(row_of_query[own])
            for name in self._named(reference, *SHARED_ROLES)
            if name not in (*key, label)
        }
        judged = refuse_blanks(reference.column(label), "label")
        relevance = pl.Series(label, np.where(rows < 0, 0, judged.numbers()[rows]))
        name = label if find_column(table, label) is None else f"{label} (reference)"
        joined = JoinedReference(
            columns=columns | {name: replace(judged.take(rows), values=tidy(relevance))},
            id=own_key,
            label=name,
            judgments=(*map(reference.column, key), judged),
        )
        return self._with_joined(table, joined, label)

    def _with_joined(self, table: Table, joined: JoinedReference, label: str | None) -> Table:
        """Return `table` with the reference file's columns added, and its own labels dropped."""
        frame = table.frame.with_columns(c.values.alias(n) for n, c in joined.columns.items())
        table = replace(table, frame=frame, reference=joined)
        copies = self._copies_of_label(table, label)
        frame, name = frame.drop(copies), joined.label
        if name and label and name != label and label in copies and self.options.named("label"):
            # The option must still find its column.
            frame = frame.rename({name: label})
            columns = {label if n == name else n: cells for n, cells in joined.columns.items()}
            joined = replace(joined, columns=columns, label=label)
        return replace(table, frame=frame, reference=joined)

    def _named(self, table: Table, *roles: str) -> list[str]:
        return named_columns(table, self.options, *roles)

    def _rows(
        self, table: Table, own_key: Key, reference: Table, key: Key, *, may_lack: bool = False
    ) -> Ints:
        """Return, for each row of `table`, the index of its matching row in `reference`.

        A row with no match gets −1 if `may_lack` is set or the user chose to drop such rows.
        Otherwise it raises InputError.
        """
        if not key:
            return self._rows_by_position(table, reference)
        ours = [refuse_blanks(table.column(name), "id") for name in own_key]
        theirs = [refuse_blanks(reference.column(name), "id") for name in key]
        (own_codes, codes), size = key_codes([ours, theirs])
        row_of = np.full(size, -1)
        row_of[codes] = np.arange(len(codes))
        if (repeated := row_of[codes] != np.arange(len(codes))).any():
            refuse_rounded_ids(theirs)
            first = int(repeated.argmax())
            raise InputError(
                f"{theirs[-1].place(first)}: {theirs[-1].cell(first)} is repeated in row "
                f"{theirs[-1].row(row_of[codes[first]])}, and a reference has one row for each "
                f"example. Name every column of the id with {flag('id')}."
            )
        rows = row_of[own_codes]
        if (unknown := rows < 0).any():
            refuse_rounded_ids(ours + theirs)
        if unknown.all() or (unknown.any() and not may_lack):
            self._unknown_ids(ours[-1], theirs[-1], np.flatnonzero(unknown))
        return rows

    def _unknown_ids(self, ours: Column, theirs: Column, unknown: Ints) -> None:
        if len(unknown) == len(ours):
            raise InputError(
                f"{ours.origin} and {theirs.origin} have no example in common: their ids start "
                f"with {ours.cell(0)} and {theirs.cell(0)}. Use the same test set and spell its "
                f"ids alike, or name another column with {flag('id')}."
            )
        found = f"{count(len(unknown), 'row')} of {ours.origin} with an id that is not in"
        if self.options.missing != "drop":
            raise InputError(
                f"There is no truth for {found} {theirs.origin}, such as "
                f"{ours.cell(unknown[0])} in row {ours.row(unknown[0])}. Check that they are of "
                f"one test set, or add {flag('missing', 'drop')} to leave those rows out."
            )
        self._warn(f"Left out {found} {theirs.origin}.", "Check that they are of one test set.")

    def _rows_by_position(self, table: Table, reference: Table) -> Ints:
        height, expected = table.frame.height, reference.frame.height
        are_arrays = table.from_arrays and (reference.from_arrays or reference.frame.width == 1)
        if height != expected and not (self.options.planned and height < expected):
            remedy = (
                "An array's first axis must have one entry for each example: check that it is of "
                "this test set, and neither transposed nor saved in batches."
                if table.from_arrays
                else "Give both a column that identifies an example, and name it with "
                f"{flag('id')}."
            )
            raise InputError(
                f"{table.origin} has {count(height, 'row')} and {reference.origin} has "
                f"{expected:,}, and they share no id to be joined by. {remedy}"
            )
        if not are_arrays:
            self._warn(
                f"{reference.origin} was joined by position, so rows out of order would go "
                "unnoticed.",
                f"Give every file a column that identifies an example, and name it with "
                f"{flag('id')}.",
            )
        return np.arange(height)

    def _doubt_exchange(self, table: Table, answers: Column, truth: Column) -> None:
        """Record a suspected mistake if the predictions and the true labels seem to be swapped."""
        usage = find_column(table, vocabulary.KAGGLE_USAGE)
        if (
            usage
            and not find_column(self.reference, vocabulary.KAGGLE_USAGE)
            and as_text(table.column(usage).values).is_in(["Public", "Private"]).any()
        ):
            sign = f"{table.origin} has a solution's column {quoted([usage])}"
        elif _are_zeros_and_ones(answers) and _are_probabilities(truth):
            sign = f"{table.origin} has only 0 and 1 where the reference has probabilities"
        else:
            return
        message = f"{self.reference.origin} was taken for the truth, but {sign}."
        remedy = f"Check that {flag('reference')} names the true answers."
        headline = "the reference may be a model's output"
        self.warnings[message] = findings.Doubt(headline=headline, message=message, remedy=remedy)

    def _copies_of_label(self, table: Table, label: str | None) -> list[str]:
        """Return the table's own label columns, to drop. Raise if they contradict the reference."""
        joined = table.reference
        if joined is None or joined.label is None or label is None:
            return []
        own = {name for name in table.frame.columns if role_of(name) == "label"}
        own |= {*filter(None, [find_column(table, label), (table.roles or Roles()).label])}
        truth = table.column(joined.label)
        copies = sorted(own - {joined.output or "", *joined.columns, *self.options.ignore})
        for name in copies:
            if (differing := differing_cells(cells := table.column(name), truth)).any():
                row = int(differing.argmax())
                raise InputError(
                    f"The sources disagree on the label of {count(differing.sum(), 'example')}: "
                    f"{cells.place(row)} has {cells.cell(row)}, but {truth.place(row)} has "
                    f"{truth.cell(row)}. To go by the reference, add {flag('ignore', name)}; if "
                    f"those are the model's answers, {flag('prediction', name)}."
                )
        return [name for name in copies if name not in self._named(table, "slice", "group", "task")]

    def _with_other_references(self, truth: Column, table: Table, label: str) -> Column:
        """Return the label column, with any further reference files' texts added, as for BLEU.

        Each row then holds a list of accepted texts. With one reference, `truth` is unchanged.
        """
        if not self.others:
            return truth
        texts = [as_text(truth.values)]
        for other in self.others:
            if (name := find_column(other, label)) is None:
                raise InputError(
                    f"{other.origin} has no column {quoted([label])}, which the first reference "
                    f"has. Give every reference the same columns. {its_columns(other)}"
                )
            own_key, key = join_keys(table, other, self.options)
            rows = self._rows(table, own_key, other, key)
            texts.append(as_text(other.column(name, verbatim=True).take(rows).values))
        if "text" not in self.options.output_types:
            raise InputError(
                f"Several references are for text. Add {flag('metric', 'bleu')} or another metric "
                f"of text, or give one {flag('reference')} with all the columns."
            )
        lists = pl.select(pl.concat_list(texts).list.drop_nulls()).to_series()
        return replace(truth, values=lists.alias(truth.name))

    def _warn(self, message: str, remedy: str) -> None:
        self.warnings[message] = Check("same-examples", "warn", message, remedy)

    def notes(self) -> list[findings.Finding]:
        origin = self.reference.origin
        unanswered = int((~self.answered & ~self.unscored).sum())
        if unanswered and not self.options.planned:
            self._warn(
                f"No model answers {unanswered:,} of the {len(self.answered):,} examples in "
                f"{origin}, so they were left out.",
                "The scores are for the other examples only. Check that the outputs are complete.",
            )
        notes = list(self.warnings.values())
        if self.guessed_label:
            message = f"{quoted([self.guessed_label])} of {origin} was taken for the true answers."
            notes.append(findings.note(message))
        if unscored := int(self.unscored.sum()):
            message = f"Left out {count(unscored, 'row')} that {origin} marks {self.mark}."
            notes.append(findings.note(message))
        return notes
