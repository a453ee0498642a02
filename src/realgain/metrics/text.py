"""Computes the text metrics BLEU, chrF, and word and character error rate (WER and CER)."""

import ast
import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from realgain.arrays import Array, Floats
from realgain.data.dataset import Dataset
from realgain.errors import InputError, import_extra
from realgain.findings import Doubt, note
from realgain.flags import flag
from realgain.metrics.definition import (
    NOT_NEGATIVE,
    Decoded,
    InputKind,
    MetricDefinition,
    RunOutputs,
)
from realgain.metrics.entities import doubt_tags
from realgain.metrics.lists import are_tags
from realgain.metrics.parameters import refusal
from realgain.metrics.scorer import ratio
from realgain.metrics.shapes import Shape
from realgain.metrics.summed import of_sums, quotient
from realgain.options import Options
from realgain.progress import track
from realgain.readers.column import Column
from realgain.records import Check

# The size of one batch for sacreBLEU, and of one step of the progress bar.
_SEGMENTS_AT_ONCE = 500
# How many references are looked at to see whether they are entity tags.
_LINES_FOR_TAGS = 2000
# sacreBLEU's own. The two of FLORES fetch a model the first time.
_TOKENIZERS = (
    "13a",
    "intl",
    "zh",
    "char",
    "none",
    "ja-mecab",
    "ko-mecab",
    "flores101",
    "flores200",
)
_UNSPACED = r"[\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"


def _decode(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
    def empty(truth: Array) -> Array:
        return np.full(len(truth), "", object)

    columns = [metric.column_of(run) for run in dataset.runs()]
    runs = [RunOutputs(np.array(c.texts(), dtype=object), empty, c.missing()) for c in columns]
    return Decoded(_references(metric.label_of(dataset)), runs)


def _references(label: Column) -> Array:
    """Return the reference texts in `label` as an array, with one text for each example.

    If some example has several, the array has a row for each example, padded with None.
    """
    cells: list[Any] = label.texts()
    if label.values.dtype.is_nested():
        cells = label.values.to_list()
    elif all(cell[:2] in ('["', "['") for cell in cells):
        with contextlib.suppress(ValueError, SyntaxError):
            cells = [ast.literal_eval(cell) for cell in cells]
    if not all(isinstance(cell, list) for cell in cells):
        return np.array(label.texts(), dtype=object)
    texts = [[str(text) for text in cell if text is not None] or [""] for cell in cells]
    most = max(map(len, texts))
    table = np.array([[*own, *[None] * (most - len(own))] for own in texts], dtype=object)
    return table[:, 0] if most == 1 else table


def _unspaced_tokenizer(metric: MetricDefinition, dataset: Dataset) -> str | None:
    """Return the name of the BLEU tokenizer for text written without spaces, such as Chinese.

    None if the reference texts have spaces between their words.
    """
    references = _references(metric.label_of(dataset)).ravel()
    texts = pl.Series(references[:: len(references) // 2000 + 1].tolist(), dtype=pl.String)
    letters, han, others, spaces = (
        int(texts.str.count_matches(each).sum()) for each in (r"\pL", r"\p{Han}", _UNSPACED, " ")
    )
    if han + others <= letters / 3 or spaces > letters / 6:
        return None
    return "zh" if others < han / 20 else "char"


def _sacrebleu_counts(
    references: Array, outputs: Sequence[str], name: str, **settings: Any
) -> Floats:
    sacrebleu = import_extra("sacrebleu", extra="text", needed_for=name)
    try:
        metric = getattr(sacrebleu, name.upper())(**settings)
    except (ImportError, RuntimeError, OSError) as error:
        raise InputError(
            f"sacreBLEU cannot load its tokenizer: {' '.join(str(error).split())} "
            f"Or choose {flag('metric', 'bleu@char')}."
        ) from None
    counts, streams = [], references.reshape(len(references), -1).T
    starts = range(0, len(outputs), _SEGMENTS_AT_ONCE)
    for start in track(starts, f"Counting for {name}", len(starts)):
        part = slice(start, start + _SEGMENTS_AT_ONCE)
        # sacreBLEU offers its per-segment counts only here; its own significance tests use it.
        counts += metric._extract_corpus_statistics(list(outputs[part]), streams[:, part].tolist())
    return np.array(counts, dtype=float)


def _bleu_of(sums: Floats) -> Floats:
    """Return the BLEU score, from 0 to 100, from text lengths and counts of matching phrases."""
    # An n-gram length with no match is smoothed as in sacreBLEU.
    length, reference_length, matches, totals = sums[0], sums[1], sums[2:6], sums[6:10]
    unmatched = matches < 1e-9
    precisions = ratio(np.where(unmatched, 0.5 ** unmatched.cumsum(axis=0), matches), totals, 0.0)
    brevity = np.exp(np.minimum(0, 1 - ratio(reference_length, length, np.inf)))
    return 100 * brevity * precisions.prod(axis=0) ** 0.25 * ~unmatched.all(axis=0)


def _chrf_of(sums: Floats) -> Floats:
    """Return the chrF score, from 0 to 100, from counts of character n-grams.

    For each n-gram length, `sums` has three counts: in the output, in the reference, and in both.
    """
    output, reference, matches = sums[0::3], sums[1::3], sums[2::3]
    orders = ((output > 1e-9) & (reference > 1e-9)).sum(axis=0)
    precision, recall = (
        ratio(ratio(matches, total, 0.0).sum(axis=0), orders, 0.0) for total in (output, reference)
    )
    return 100 * ratio(5 * precision * recall, 4 * precision + recall, 0.0)


def _edit_counts(references: Array, outputs: Sequence[str], name: str, normalised: bool) -> Floats:
    """Return (edits needed to match the reference, length of the reference) for each output.

    Both count words if `name` is "wer", else characters. `normalised` ignores case and punctuation.
    """
    jiwer = import_extra("jiwer", extra="text", needed_for=name.upper())
    if references.ndim > 1:
        raise InputError(
            f"{name} takes one reference for each example, and there are {references.shape[1]}. "
            f"Give one, or choose {flag('metric', 'bleu')} or {flag('metric', 'chrf')}."
        )
    texts = [
        without_style(pl.Series(list(each), dtype=pl.String)).to_list() if normalised else each
        for each in (references, outputs)
    ]
    align = jiwer.process_words if name == "wer" else jiwer.process_characters
    counts = []
    for pair in track(zip(*texts, strict=True), f"Counting for {name.upper()}", len(outputs)):
        edits = align(*pair)
        missed = edits.substitutions + edits.deletions
        counts.append((missed + edits.insertions, missed + edits.hits))
    return np.array(counts, dtype=float)


def without_style(texts: pl.Series) -> pl.Series:
    """Return the texts in lower case, without punctuation, and with single spaces."""
    return texts.str.to_lowercase().str.replace_all(r"\pP", "").str.replace_all(r"\s+", " ")


TEXTS = InputKind(
    output_type="text",
    decode=_decode,
    shapes=frozenset({Shape.TEXTS, Shape.CLASSES, Shape.ACCEPTED_ANSWERS}),
    needs="a text and its reference in each row",
    noun="segment",
    least_rows=100,
)

_overlap = partial(MetricDefinition, takes=TEXTS, bounds=(0, 100))


def _bleu(tokenizer: str | None = None) -> MetricDefinition:
    if tokenizer is not None and tokenizer not in _TOKENIZERS:
        raise refusal("bleu", tokenizer, f"one of {', '.join(_TOKENIZERS)}", "zh")
    method = f"BLEU was sacreBLEU's, with its {tokenizer or '13a'} tokenizer"
    return _overlap(
        name="bleu" if tokenizer is None else f"bleu@{tokenizer}",
        terms=partial(_sacrebleu_counts, name="BLEU", force=True, tokenize=tokenizer or "13a"),
        scorer=of_sums(_bleu_of),
        with_value=_bleu,
        notes=(Check("outputs", "pass", f"{method}.", method=method),),
        adapt=_bleu_for_script if tokenizer is None else None,
    )


def _bleu_for_script(
    metric: MetricDefinition, dataset: Dataset, options: Options
) -> MetricDefinition:
    if (tokenizer := _unspaced_tokenizer(metric, dataset)) is None:
        return replace(metric, notes=(*_doubts_of_prose(metric, dataset, options), *metric.notes))
    fitting = _bleu(tokenizer)
    remark = note("The references have no spaces between words.")
    return replace(fitting, notes=(remark, *fitting.notes))


def _doubts_of_prose(
    metric: MetricDefinition, dataset: Dataset, options: Options
) -> Iterator[Doubt]:
    """Yield a warning if BLEU is used on single words or tags such as `B-PER`, not sentences."""
    # BLEU is the default for any files of lines, whatever they hold.
    references = _references(metric.label_of(dataset)).ravel()
    texts = pl.Series(references.tolist(), dtype=pl.String).drop_nulls()
    words = texts.head(_LINES_FOR_TAGS).str.extract_all(r"\S+").explode().drop_nulls()
    if are_tags(words.unique().to_list()):
        yield doubt_tags(metric, "runs of tags", options)
    elif texts.str.contains(r"^\s*[-+]?[\w.-]*\s*$").all():
        yield Doubt(
            headline="BLEU cannot score single words",
            message="Each reference is one word, and BLEU counts runs of up to four.",
            remedy=f"Choose {flag('metric', 'accuracy')} for classes, {flag('metric', 'mae')} for "
            f"numbers, or {flag('metric', 'cer')} for spellings.",
            metric=metric.name,
        )


def _chrf(name: str, word_order: int) -> MetricDefinition:
    terms = partial(_sacrebleu_counts, name="chrF", word_order=word_order)
    return _overlap(name=name, terms=terms, scorer=of_sums(_chrf_of))


def _error_rate(stem: str, value: str | None = None) -> MetricDefinition:
    if value not in (None, "normalised", "normalized"):
        raise refusal(stem, str(value), "the word normalised", "normalised")
    return MetricDefinition(
        name=stem if value is None else f"{stem}@normalised",
        takes=TEXTS,
        higher_is_better=False,
        terms=partial(_edit_counts, name=stem, normalised=value is not None),
        scorer=of_sums(quotient),
        more_shapes=frozenset({Shape.NUMBERS} if stem == "cer" else ()),
        bounds=NOT_NEGATIVE,
        percent=True,
        with_value=partial(_error_rate, stem),
        adapt=_wer_for_script if stem == "wer" else None,
    )


def _wer_for_script(metric: MetricDefinition, dataset: Dataset, _: Options) -> MetricDefinition:
    if _unspaced_tokenizer(metric, dataset) is None:
        return metric
    message = "Without spaces there are no words to count, so the errors are characters (CER)."
    by_character = _error_rate("cer", metric.name.partition("@")[2] or None)
    return replace(by_character, notes=(note(message),))


METRICS = (
    _bleu(),
    _chrf("chrf", 0),
    _chrf("chrf++", 2),
    _error_rate("wer"),
    _error_rate("wer", "normalised"),
    _error_rate("cer"),
)
