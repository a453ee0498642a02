"""Search the examples for duplicates, and for leaks from the training data."""

from dataclasses import replace
from numbers import Real

import numpy as np

from realgain.arrays import Ints
from realgain.auditing.embeddings import read_embeddings, similar_embeddings
from realgain.auditing.excerpts import sample_pairs
from realgain.auditing.features import (
    are_coincidences,
    copies_by_features,
    feature_columns,
    without_serials,
)
from realgain.auditing.findings import DEFAULT_SIMILARITY, Findings, NearSearch, Skipped
from realgain.auditing.inputs import Inputs
from realgain.auditing.leaks import switched_off, with_leaks
from realgain.auditing.links import Links, links_to_leaders
from realgain.auditing.repeats import first_appearances
from realgain.data.dataset import Examples
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options


def find_copies(examples: Examples, options: Options) -> Findings:
    """Find exact and near duplicates among the examples, and leaks from the training data."""
    _validate(options)
    findings = Findings()
    if examples.inputs or options.embeddings is not None:
        findings = _copies(examples, options)
    if not examples.inputs:
        findings = _with_equal_features(findings, examples)
    if options.train is not None:
        findings = with_leaks(findings, examples, options)
    return findings


def _validate(options: Options) -> None:
    similarity: object = options.similarity
    if similarity is not None and not (
        isinstance(similarity, Real) and 0.5 <= float(similarity) <= 1
    ):
        raise InputError(
            f"{flag('similarity')} is {similarity!r}. Give a number from 0.5 to 1, such as 0.9."
        )


def _with_equal_features(findings: Findings, examples: Examples) -> Findings:
    """Return `findings` with the rows that have identical feature columns marked as duplicates.

    Rows that could be identical by coincidence are not marked.
    """
    if examples.keyed_by_design or not (examples.roleless or examples.slices):
        return findings
    rows = np.flatnonzero(first_appearances(examples))
    once = examples if len(rows) == len(examples) else examples.take(rows)
    described = feature_columns(once)
    tried = filter(None, (described, without_serials(described)))
    own = np.arange(len(rows))
    found = [
        (features, first)
        for features in tried
        if (first := copies_by_features(once, features)) is not None
        and not are_coincidences(first != own, described, features)
    ]
    if not found:
        return findings
    features, first = max(found, key=lambda each: (each[1] != own).sum())  # the most copies
    duplicates = np.arange(len(examples))
    duplicates[rows] = rows[first]
    shown = once.with_role("input", *features)
    links = Links(first, own, np.ones(len(own))).take(first != own)
    names = {column.name for column in features}
    every = (*examples.roleless, *examples.slices, *examples.columns("time"))
    near = findings.near_duplicates
    return replace(
        findings,
        rows=rows,
        duplicates=duplicates,
        near_duplicates=None if near is None else near[duplicates],
        compared=tuple(column for column in every if column.name in names),
        by_features=True,
        pairs=findings.pairs + sample_pairs("exact", links, shown, shown),
    )


def _copies(examples: Examples, options: Options) -> Findings:
    appears_first = first_appearances(examples)
    rows = np.flatnonzero(appears_first)
    own = np.arange(len(rows))

    def for_all_examples(first: Ints) -> Ints:
        everywhere = np.arange(len(examples))
        everywhere[rows] = rows[first]
        return everywhere

    findings, inputs, first, pairs = Findings(rows=rows, compared=examples.inputs), None, own, []
    if examples.inputs:
        read = Inputs(examples if appears_first.all() else examples.take(appears_first))
        findings = replace(findings, empty=int(read.empty.sum()))
        if read.are_categories():
            findings = replace(findings, categories=len(read.distinct))
        elif len(read.distinct):
            inputs, first = read, read.first
            exact = Links(first, own, np.ones(len(own))).take(first != own)
            pairs += sample_pairs("exact", exact.renumbered(rows), examples, examples)
            findings = replace(findings, duplicates=for_all_examples(first))

    near = _near_links(examples, rows, first, inputs, options)
    if isinstance(near, tuple):
        search, links = near
        leader = own.copy()
        leader[links.later] = links.earlier
        pairs += sample_pairs("near", links.renumbered(rows), examples, examples)
        findings = replace(
            findings, near_search=search, near_duplicates=for_all_examples(leader[first])
        )
    else:
        findings = replace(findings, near_search=near)
    return replace(findings, pairs=pairs, unreadable=inputs.unreadable if inputs else [])


def _near_links(
    examples: Examples, rows: Ints, first: Ints, inputs: Inputs | None, options: Options
) -> tuple[NearSearch, Links] | Skipped | None:
    """Find the `rows` that are nearly the same, and return (search settings, links between them).

    Returns `Skipped` if the search is off or impossible, and None if there is nothing to compare.
    """
    if options.near_duplicates == "off":
        return switched_off()
    similarity = options.similarity
    if options.embeddings is not None:
        search = NearSearch("embeddings", similarity or DEFAULT_SIMILARITY["embeddings"])
        vectors = read_embeddings(options.embeddings, examples.position, rows, examples.left_out)
        # `first` gives each row's earliest exact copy, so this keeps one row of each.
        distinct = np.flatnonzero(first == np.arange(len(first)))
        return search, similar_embeddings(vectors[distinct], search.similarity).renumbered(distinct)
    found = inputs.similar(similarity) if inputs else None
    return (found[0], links_to_leaders(found[1])) if isinstance(found, tuple) else found
