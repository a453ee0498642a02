"""Find the test examples that leak from the training data."""

from dataclasses import replace

import numpy as np

from realgain.arrays import Bools
from realgain.auditing.chance import equal_rows
from realgain.auditing.excerpts import sample_pairs
from realgain.auditing.features import (
    are_coincidences,
    describe_a_group,
    labels_conflict,
    without_serials,
)
from realgain.auditing.findings import Findings, Leaks, NearSearch, Skipped
from realgain.auditing.inputs import Inputs, first_alike
from realgain.auditing.links import Links
from realgain.auditing.returning import find_returning, in_both
from realgain.auditing.training import read_training
from realgain.data.dataset import Examples
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.readers.column import Column


def switched_off() -> Skipped:
    """Return the reason to report when the user turned off the search for near duplicates."""
    return Skipped(f"{flag('near_duplicates', 'off')} was given")


def with_leaks(findings: Findings, examples: Examples, options: Options) -> Findings:
    """Return `findings` with the leaks added: test examples that overlap the training data.

    An example leaks if it copies a training row, or shares a group, such as a patient, with one.
    """
    # Empty inputs and the names of templates are on both sides, and give nothing away.
    is_named = bool(examples.inputs) and findings.duplicates is not None
    training, examples = read_training(
        examples if is_named else examples.with_role("input"), options
    )

    shared = [] if is_named else [column.name for column in examples.inputs]
    exact = near = same_group = None
    search: NearSearch | Skipped = Skipped("there are no inputs")
    pairs, unreadable, by_chance = findings.pairs, [], 0
    if examples.inputs:
        inputs, trained = Inputs(training, examples), len(training)
        if inputs.empty[:trained].all():
            raise InputError(
                f"Every input in {flag('train')} is blank, so no leak could be found. Check the "
                "step that made it."
            )
        exact = inputs.first[trained:] < trained
        if is_named or not inputs.are_features():
            copies, search = _copies(inputs, trained, options)
            if isinstance(search, NearSearch):
                near = ~exact & np.isin(np.arange(len(examples)), copies.later)
        else:
            search = Skipped("the inputs are features, not text or images")
            told = equal_rows(inputs.values).beyond_chance(
                np.append(np.zeros(trained, bool), exact)
            )
            exact, by_chance = told[trained:], int(exact.sum() - told.sum())
            own = np.arange(len(examples))
            copies = Links(inputs.first[trained:], own, np.ones(len(own))).take(exact)
        rest = None if is_named else without_serials(list(examples.inputs))
        if rest and len((hidden := _copies_in(rest, training, examples, ~exact)).later):
            exact[hidden.later], shared = True, [column.name for column in rest]
            near = None if near is None else near & ~exact
            copies = hidden
        pairs = pairs + sample_pairs("leak", copies, training, examples)
        unreadable = inputs.unreadable
    if examples.group is not None and training.group is not None:
        same_group = in_both(examples.group, training.group)

    causes = [cause for cause in (exact, near, same_group) if cause is not None]
    leaks = Leaks(
        training_rows=len(training),
        exact=exact,
        near=near,
        same_group=same_group,
        returning=find_returning(examples, training),
        near_search=search,
        unreadable=unreadable,
        shared=shared,
        by_chance=by_chance,
    )
    return replace(findings, leaked=np.logical_or.reduce(causes), leaks=leaks, pairs=pairs)


def _copies_in(columns: list[Column], training: Examples, test: Examples, sought: Bools) -> Links:
    """Pair test examples with the training rows that they copy, judging by `columns` alone.

    Only examples where `sought` is True count, and matches that look innocent are left out.
    """
    theirs = [b for a, b in zip(test.inputs, training.inputs, strict=True) if a in columns]
    inputs = Inputs(training.with_role("input", *theirs), test.with_role("input", *columns))
    trained, own = len(training), np.arange(len(test))
    links = Links(inputs.first[trained:], own, np.ones(len(own)))
    is_copy = sought & (links.earlier < trained)
    if is_copy.any():
        everywhere = np.append(np.zeros(trained, bool), is_copy)
        is_copy = equal_rows(inputs.values).beyond_chance(everywhere)[trained:]
    first, _ = first_alike([column.values for column in columns])
    # Columns that only describe a patient or a shop match across rows that are not copies.
    if (first != own).any() and describe_a_group(test, first):
        is_copy[:] = False
    if is_copy.any() and test.label is not None and training.label is not None:
        originals = training.label.take(links.earlier[is_copy])
        is_copy &= not labels_conflict(test.label.take(is_copy), originals)
    # Rows that were found already show that there is a leak, which makes one more believable.
    if are_coincidences(is_copy | ~sought, [*test.inputs], columns):
        is_copy[:] = False
    return links.take(is_copy)


def _copies(inputs: Inputs, trained: int, options: Options) -> tuple[Links, NearSearch | Skipped]:
    """Link each test example that copies a training row, exactly or nearly, to that row.

    The first `trained` rows of `inputs` are the training data. Also returns how near copies were
    searched for, or why they were not.
    """
    source = np.arange(len(inputs.first))
    similarity = (source < trained).astype(float)
    search: NearSearch | Skipped = switched_off()
    if options.near_duplicates != "off":
        found = inputs.similar(options.similarity, known=trained)
        if isinstance(found, Skipped):
            search = found
        else:
            search, links = found[0], found[1].closest()
            source[links.later], similarity[links.later] = links.earlier, links.similarity
    first = inputs.first[trained:]
    copies = Links(source[first], np.arange(len(first)), similarity[first])
    return copies.take(copies.earlier < trained), search
