"""Computes F1 over whole named entities in tagged text, as conlleval and seqeval do."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from realgain.arrays import Array, Bools, Floats, Ints, sum_by
from realgain.data.dataset import Dataset
from realgain.errors import InputError
from realgain.findings import Doubt, Finding, OtherOptions
from realgain.flags import flag
from realgain.metrics.definition import (
    SHARE,
    Decoded,
    InputKind,
    MetricDefinition,
    RunOutputs,
)
from realgain.metrics.lists import TAG, Lists, as_words, require_same_lengths
from realgain.metrics.parameters import refusal
from realgain.metrics.shapes import Shape
from realgain.metrics.summed import of_sums, quotient
from realgain.options import Options
from realgain.phrases import cited
from realgain.readers.column import Column

# From this many entities on, a model without any error is suspected of being the labels.
_MANY_ENTITIES = 100


@dataclass(frozen=True)
class _Scheme:
    """An entity tag format, such as IOB2: its prefixes, and which may start or end an entity."""

    name: str
    prefixes: str
    first: str
    last: str


_LENIENT = _Scheme("any scheme", "BIESLU", "BIESLU", "BIESLU")
_STRICT = (
    _Scheme("IOB2", "BI", "B", "BI"),
    _Scheme("IOE2", "IE", "IE", "E"),
    _Scheme("IOBES", "BIES", "BS", "ES"),
    _Scheme("BILOU", "BILU", "BU", "LU"),
)


def doubt_tags(
    metric: MetricDefinition, counted: str, options: Options, *, can_rescore: bool = True
) -> Doubt:
    """Return a `Doubt` (a suspected mistake): entity tags such as B-PER have the wrong metric.

    `counted` is what `metric` scores in place of whole entities, such as "tokens". With
    `can_rescore`, the models are compared again by entity F1, to see whether the verdict holds.
    """
    return Doubt(
        headline=f"this scores {counted}, not entities",
        message=f"The labels mark entities, and {metric.name} scores {counted}, which can favour "
        "another model than the entities do.",
        remedy=f"To score the entities, choose {flag('metric', 'entity-f1')}.",
        reading=OtherOptions("by entity-f1", {"metric": "entity-f1"}) if can_rescore else None,
        metric=metric.name,
        withholds=not options.metric,
    )


@dataclass(frozen=True)
class _Entities:
    """Holds the position, length and type of each named entity in a sequence of tags like B-PER."""

    starts: Bools
    length: Ints
    kind: Array

    @classmethod
    def of(cls, tags: Column, sentence: Ints, scheme: _Scheme = _LENIENT) -> "_Entities":
        """Find the entities in `tags` as conlleval does, keeping those that are valid in `scheme`.

        `sentence` numbers each tag's sentence. An I- tag that continues no entity starts one. An E-
        or L- tag ends an entity, and an S- or U- tag is an entity of one token.
        """
        found = tags.classes()
        if odd := [code for code, name in enumerate(found.names) if not TAG.fullmatch(name)]:
            raise InputError(
                f"{tags.place(int(np.argmax(found.codes == odd[0])))}: "
                f"{cited([found.names[odd[0]]])} is not a tag such as O, B-PER or I-PER. Give the "
                "tags by their names, one for each word, without padding."
            )
        if odd := [c for c, name in enumerate(found.names) if name[0] not in scheme.prefixes + "O"]:
            raise InputError(
                f"{tags.place(int(np.argmax(found.codes == odd[0])))}: "
                f"{cited([found.names[odd[0]]])} is not a tag of {scheme.name}, which the labels "
                f"use. Convert the tags, or choose {flag('metric', 'entity-f1')}."
            )
        names = [*found.names, "O"]
        inside, opens, closes, may_begin, may_end = (
            np.array([name[0] in prefixes for name in names])[found.codes]
            for prefixes in ("BIESLU", "BSU", "ESLU", scheme.first, scheme.last)
        )
        kinds, kind = np.unique([name[2:] for name in names], return_inverse=True)
        kind = kind[found.codes]
        goes_on = inside[:-1] & ~closes[:-1] & inside[1:] & ~opens[1:]
        goes_on &= (kind[:-1] == kind[1:]) & (sentence[:-1] == sentence[1:])
        starts, ends = inside & np.append(True, ~goes_on), inside & np.append(~goes_on, True)
        length = np.zeros(len(starts), dtype=np.int64)
        first, last = np.flatnonzero(starts), np.flatnonzero(ends)
        length[first] = (last - first + 1) * (may_begin[first] & may_end[last])
        return cls(length > 0, length, kinds.astype(object)[kind])

    def among(self, truth: "_Entities") -> Bools:
        right = self.starts & (self.length == truth.length)
        right[right] = self.kind[right] == truth.kind[right]
        return right


def _scheme_of(tags: Column, sentence: Ints) -> _Scheme:
    """Detect which tagging format, such as IOB2, the true `tags` use. Raise if none fits."""
    entities = _Entities.of(tags, sentence).starts.sum()
    prefixes = {name[0] for name in tags.classes().names} - {"O"}
    for scheme in _STRICT:
        # Real labels have a few slips, which strict scoring leaves out as it does a model's.
        if (
            prefixes <= set(scheme.prefixes)
            and 2 * _Entities.of(tags, sentence, scheme).starts.sum() >= entities
        ):
            return scheme
    raise InputError(
        f"Strict scoring needs labels in {', '.join(each.name for each in _STRICT)}, and those of "
        f"{tags.place()} are in none of these. Choose {flag('metric', 'entity-f1')}."
    )


def _decode(
    metric: MetricDefinition, dataset: Dataset, options: Options, strict: bool = False
) -> Decoded:
    """Count the entities in each row: the true ones, and each run's correct and predicted ones."""
    label = as_words(metric.label_of(dataset))
    if label.lengths.max() == 1:
        return _decode_tokens(metric, dataset, strict)
    scheme = _scheme_of(label.items, label.row) if strict else _LENIENT
    runs = []
    notes: list[Finding] = []
    for model, run in dataset.runs_by_model():
        output, own = as_words(metric.outputs_of(run)), label.take(run.example)
        require_same_lengths(own, output, "tags", "Give one tag for each word, and no padding.")
        missing = output.column.missing()
        answered = np.flatnonzero(~missing) if missing.any() else None
        counts = np.zeros((len(missing), 2))
        given = own.take(answered), output.take(answered)
        truth, found = (_Entities.of(each.items, each.row, scheme) for each in given)
        right = found.among(truth)
        for place, counted in enumerate((right, found.starts)):
            counts[~missing, place] = sum_by(given[0].row, counted, len(given[0].lengths))
        notes += _doubts_of_shift(model, truth, found, right)
        runs.append(RunOutputs(counts, _none_found, missing))
        notes += _doubts_of_no_error(model, own, output, counts)
    entities = _Entities.of(label.items, label.row, scheme).starts
    return Decoded(sum_by(label.row, entities, len(label.lengths)), runs, notes=notes)


def _doubts_of_no_error(model: str, label: Lists, output: Lists, counts: Floats) -> Iterator[Doubt]:
    right, predicted = counts.sum(axis=0)
    if right == predicted >= _MANY_ENTITIES and label.items.values.equals(output.items.values):
        yield Doubt(
            headline=f"{model} may be the labels themselves",
            message=f"The tags in {output.column.place()} equal the true ones, without one error.",
            remedy="Check that they are a model's. In a CoNLL file, the predicted tag comes last.",
            models=(model,),
        )


def _doubts_of_shift(
    model: str, truth: _Entities, found: _Entities, right: Bools
) -> Iterator[Doubt]:
    """Flag it as a suspected mistake if a model's entity tags seem to be shifted by one token."""
    # Ordinary mistakes change an entity's length or type, and go both ways.
    wrong = np.flatnonzero(found.starts & ~right)
    length, kind = found.length[wrong], found.kind[wrong]
    late, early = (
        int(np.sum((length == truth.length[at]) & (kind == truth.kind[at])))
        for at in (wrong - 1, (wrong + 1) % max(len(found.starts), 1))
    )
    # Enough to matter (20, and a twentieth of all), and five times as many as go the other way.
    if (most := max(late, early)) > max(20, found.starts.sum() / 20, 5 * min(late, early)):
        yield Doubt(
            headline=f"the tags of {model} may be out of line with the words",
            message=f"{most:,} of the {found.starts.sum():,} entities of {model} would be right "
            f"one token {'earlier' if late > early else 'later'}.",
            remedy="Give one tag for each word, and none for sub-words or special tokens.",
            models=(model,),
        )


def marked_entities(
    metric: MetricDefinition, label: Lists, output: Lists, rows: Ints
) -> pl.DataFrame:
    """Return a table of the entities that a model tagged in the sentences `rows`.

    Its columns are `sentence` (an index in `rows`), `start`, `length`, `kind`, and `is_right`,
    which says whether the label has the same entity.
    """
    scheme = _scheme_of(label.items, label.row) if metric.name.endswith("@strict") else _LENIENT
    answered = np.flatnonzero(~output.column.missing()[rows])
    label, output = label.take(rows[answered]), output.take(rows[answered])
    truth, found = (_Entities.of(each.items, each.row, scheme) for each in (label, output))
    columns = {
        "sentence": answered[output.row],
        "start": output.rank,
        "length": found.length,
        "kind": pl.Series(found.kind.tolist(), dtype=pl.String),
        "is_right": found.among(truth),
    }
    return pl.DataFrame(columns).filter(found.starts)


def _decode_tokens(metric: MetricDefinition, dataset: Dataset, strict: bool) -> Decoded:
    """Count the true, correct and predicted entities in a table with one token in each row.

    An entity is counted in the row of its first token. The `group` column gives the sentences.
    """
    group, runs = dataset.examples.group, dataset.runs()
    if group is None or any(run.example is not None for run in runs):
        raise InputError(
            f"{metric.label_of(dataset).place()} has one tag in each row, so entity-f1 needs to "
            f"know the sentences. Keep the tokens in order, and name the sentence's column with "
            f"{flag('group')}; or give each sentence's tags as a list in one row."
        )
    sentence = group.levels().codes
    order = np.lexsort((dataset.examples.position, sentence))
    back = np.argsort(order)
    tags = metric.label_of(dataset).take(order)
    scheme = _scheme_of(tags, sentence[order]) if strict else _LENIENT
    truth = _Entities.of(tags, sentence[order], scheme)
    outputs = []
    notes: list[Finding] = []
    for model, run in dataset.runs_by_model():
        column = metric.column_of(run)
        found = _Entities.of(column.take(order), sentence[order], scheme)
        right = found.among(truth)
        counts = np.array([right, found.starts], dtype=float).T[back]
        outputs.append(RunOutputs(counts, _none_found, column.missing()))
        notes += _doubts_of_shift(model, truth, found, right)
    return Decoded(truth.starts[back] * 1.0, outputs, notes=notes)


def _none_found(entities: Floats) -> Floats:
    return np.zeros((len(entities), 2))


def _terms(entities: Floats, counts: Floats) -> tuple[Any, Any]:
    return 2 * counts[:, 0], entities + counts[:, 1]


TAG_SEQUENCES = InputKind(
    output_type="nested",
    decode=_decode,
    shapes=frozenset({Shape.TAGS, Shape.TEXTS, Shape.CLASSES}),
    needs="tags such as B-PER, one for each word",
    noun="sentence",
)


def _entity_f1(value: str | None = None) -> MetricDefinition:
    if value not in (None, "strict"):
        raise refusal("entity-f1", str(value), "the word strict", "strict")
    return MetricDefinition(
        name="entity-f1@strict" if value else "entity-f1",
        takes=replace(TAG_SEQUENCES, decode=partial(_decode, strict=bool(value))),
        terms=_terms,
        scorer=of_sums(quotient),
        bounds=SHARE,
        percent=True,
        with_value=_entity_f1,
    )


METRICS = (_entity_f1(), _entity_f1("strict"))
