"""Combine the user's tables into one `Dataset`, matching the models' rows example by example."""

from dataclasses import replace

import numpy as np

from realgain import findings
from realgain.arrays import Ints
from realgain.columns.contents import finite
from realgain.columns.doubts import PairedColumns, doubt_roles
from realgain.columns.lookup import compares_text
from realgain.data.conditions import doubt_conditions
from realgain.data.curves import with_one_score_a_run
from realgain.data.dataset import Dataset, Examples
from realgain.data.description import described
from realgain.data.examples import extra_columns, merge_examples
from realgain.data.labels import refuse_text_among_numbers, without_ignored_labels
from realgain.data.missing import (
    refuse_missing,
    with_failed_runs_blank,
    with_unscored_noted,
    without_failed_runs,
)
from realgain.data.models import split_by_model
from realgain.data.order import sorted_by_content
from realgain.data.outputs import aligned_runs, shared_outputs
from realgain.data.own_rows import with_own_rows, with_uneven_runs_pooled
from realgain.data.pairing import pair_rows
from realgain.data.parts import TablePart
from realgain.data.pending import doubt_early_stop, without_pending
from realgain.data.pieces import with_pieces_joined
from realgain.data.preferences import doubt_zeros
from realgain.data.probabilities import with_matrices_by_class
from realgain.data.queries import by_query
from realgain.data.reference import join_reference, refuse_unused_reference
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import count, quoted
from realgain.readers import Source
from realgain.readers.in_memory import refuse_differing_indexes
from realgain.readers.numerals import MARKERS
from realgain.records import Check
from realgain.roles import SHARED_ROLES, SPLIT_ROLES


def align(
    sources: list[Source], options: Options, *, all_pairs: bool, short_runs: bool = True
) -> Dataset:
    """Return a `Dataset` of every model's outputs in `sources`, matched example by example.

    With `all_pairs`, every pair of models will be compared, so no baseline needs to be named. If
    `short_runs` is False, training runs that stopped early count as failed.
    """
    sources, notes = join_reference(with_pieces_joined(sources, options), options)
    parts = split_by_model(sources, options, all_pairs=all_pairs)
    parts, curves = with_one_score_a_run(parts, options, short_runs=short_runs)
    notes += curves.notes
    _refuse_uneven_splits(parts)
    shared = shared_outputs(parts, options)
    pairing = pair_rows(parts, options, graded=not shared.needs_label)
    if pairing.by == "run":
        examples = _the_whole_test_set(parts)
    else:
        examples, warnings = merge_examples(parts, pairing, options, needs_label=shared.needs_label)
        notes += warnings
    notes += doubt_conditions(parts, pairing, examples, options)
    if pairing.by == "position" and not options.unpaired:
        notes += _doubt_positions(sources)
    for part in parts if shared.preference else ():
        judged = (*part.roles.preference, *part.roles.human)
        for name in judged if part.models != parts[0].models[:1] else ():
            cells = part.table.column(name) if len(part.models) > 1 else part.column(name)
            notes += doubt_zeros(cells.blanking(MARKERS), options.alpha)
    models = aligned_runs(
        parts,
        pairing,
        shared,
        examples.label,
        verbatim=compares_text(options),
        extras=extra_columns(parts, pairing, options),
        notes=notes,
    )
    dataset = described(sources, parts, shared, pairing, examples, models, notes)
    dataset = replace(dataset, curves=curves)
    dataset = with_failed_runs_blank(dataset) if pairing.by in ("run", "design") else dataset
    refuse_unused_reference(dataset, parts[0].table)
    if pairing.by == "run":
        dataset = without_ignored_labels(dataset, options)
        if options.missing is None:
            refuse_missing(dataset)
        return dataset if options.missing == "worst" else without_failed_runs(dataset)
    if options.unpaired:
        dataset = sorted_by_content(dataset) if pairing.examples is None else dataset
        dataset = with_own_rows(dataset, wide=len(parts[0].models) > 1)
    elif pairing.by == "design" and dataset.examples.fold is None:
        dataset = with_uneven_runs_pooled(dataset, options)
    dataset = _with_doubts(_usable_examples(dataset, parts[0], options), parts[0], options)
    is_sorted = pairing.examples is not None or options.unpaired
    return dataset if is_sorted else sorted_by_content(dataset)


def _with_doubts(dataset: Dataset, first: TablePart, options: Options) -> Dataset:
    """Return the data set with a warning added for each column that may have been misread.

    For example, an ignored column may hold the true labels. `first` is the first input table.
    """
    examples, runs = dataset.examples, [runs[0] for runs in dataset.models.values()]
    if examples.keyed_by_design or dataset.unpaired:
        return dataset
    is_graded = examples.label is None and not dataset.preference
    grades = [
        cells
        for run in runs
        if is_graded and len(run.scores) == 1
        # With draws, each example's first.
        for cells in (run if run.example is None else run.take(_firsts(run.example))).columns()[:1]
        if len(cells) == len(examples)
    ]
    paired = PairedColumns(
        first=first,
        rows=len(examples),
        by_role=examples.by_role,
        roleless=examples.roleless,
        grades=grades,
    )
    for doubt in doubt_roles(paired, options):
        dataset = dataset.with_note(doubt)
    return dataset


def _firsts(example: Ints) -> Ints:
    return np.unique(example, return_index=True)[1]


def _usable_examples(dataset: Dataset, first: TablePart, options: Options) -> Dataset:
    """Return the data set without the examples that should not count, such as those of weight 0.

    Raise if a model's output is missing, and the user has not said what to do about that.
    """
    if options.named("query"):
        dataset = by_query(without_ignored_labels(dataset, options), options, first.table.reference)
        options = replace(options, ignore_label=())
    if options.planned:
        dataset = without_pending(dataset, wide=len(first.models) > 1)
    else:
        dataset = doubt_early_stop(dataset, first.schema.roleless)
    dataset = _without_zero_weights(without_ignored_labels(dataset, options))
    refuse_text_among_numbers(dataset, options)
    dataset = with_matrices_by_class(dataset, options)
    run = dataset.runs()[0]
    # A log's only score is blank where a model failed, even if they all did.
    may_not_apply = len(run.scores) > 1 or not first.is_log
    may_not_apply &= not (dataset.unpaired or dataset.preference)
    has_own_rows = may_not_apply and len(run.columns()) == len(run.scores) + len(run.weights)
    if has_own_rows and not (options.missing == "worst" and _are_outcomes(dataset)):
        dataset = with_unscored_noted(dataset)
    if options.missing is None:
        for each in map(dataset.for_score, run.scores) if has_own_rows else [dataset]:
            refuse_missing(each)
    return dataset


def _are_outcomes(dataset: Dataset) -> bool:
    """Whether every score in the data set is 0 or 1 (wrong or right), ignoring missing ones."""
    # If so, a question that no model answered can count as wrong.
    scores = (cells for run in dataset.runs() for cells in run.scores.values())
    return all(np.isin(finite(cells), (0, 1)).all() for cells in scores)


def _without_zero_weights(dataset: Dataset) -> Dataset:
    if (weights := dataset.examples.column("weight")) is None:
        return dataset
    values = weights.numbers()
    if (negative := values < 0).any():
        row = int(negative.argmax())
        raise InputError(
            f"{weights.place(row)}: a weight cannot be negative, and this is {weights.cell(row)}. "
            "Correct it, or write 0 for a row that should not count."
        )
    if not values.any():
        raise InputError(f"{weights.place()}: every weight is 0. Leave out {flag('weight')}.")
    if values.all():
        return dataset
    message = f"Left out {count((values == 0).sum(), 'example')} with a weight of 0."
    return dataset.take(values > 0).with_note(findings.note(message))


def _doubt_positions(sources: list[Source]) -> list[Check]:
    refuse_differing_indexes(
        {each.name or f"source {n}": each.index for n, each in enumerate(sources, start=1)}
    )
    tables = [table for source in sources for table in source.tables]
    if all(table.path and table.from_arrays for table in tables):
        message = "Saved arrays have no ids, so their rows were paired by position."
        return [findings.note(message, "same-examples")]
    if any(table.reference for table in tables):
        return []
    message = "Without ids, rows out of order would go unnoticed if their labels agree."
    remedy = f"Add a column that identifies each example, and name it with {flag('id')}."
    return [Check("same-examples", "warn", message, remedy)]


def _refuse_uneven_splits(parts: list[TablePart]) -> None:
    """Raise if only some of the tables have a column for, say, the cross-validation fold.

    Also raise if a column numbers the repeats of a cross-validation, but none numbers its folds.
    """
    for role in SPLIT_ROLES:
        having = {bool(getattr(part.roles, role)): part for part in parts}
        if len(having) > 1:
            name = getattr(having[True].roles, role)
            raise InputError(
                f"{having[True].table.origin} has a {role} in {quoted([name])}, but "
                f"{having[False].table.origin} has none that varies. Add it there, or hide it "
                f"with {flag('ignore', name)}."
            )
    used = {
        role: name for role in SPLIT_ROLES for part in parts if (name := getattr(part.roles, role))
    }
    origin = parts[0].table.origin
    if "repeat" in used and "fold" not in used:
        name = used["repeat"]
        raise InputError(
            f"{origin} has repeats in {quoted([name])}, but no folds. Name the folds with "
            f"{flag('fold')}; or add {flag('run', name)} if they are training runs, or "
            f"{flag('draw', name)} if sampled answers."
        )


def _the_whole_test_set(parts: list[TablePart]) -> Examples:
    for role in (role for role in SHARED_ROLES if role not in ("label", "input")):
        if any(part.roles.names(role) for part in parts):
            raise InputError(
                "With one score per run there are no examples to group, slice, weigh or order. "
                f"Leave out {flag(role)}, or give a score for each example."
            )
    return Examples(position=np.zeros(1, dtype=np.int64))
