"""Detects text outputs that were cut off, replaced by error messages or padded with extra text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from realgain.arrays import Array
from realgain.checks.outputs.inspection import Inspection, Outputs
from realgain.checks.outputs.text import as_series
from realgain.checks.outputs.unequal.spelling import other_characters
from realgain.checks.outputs.unequal.step import Step, failures, is_far_more
from realgain.metrics.definition import Decoded
from realgain.phrases import count

# How many texts of each run are read.
_LINES_SEEN = 2000
# About how many of their words are aligned with the references, which is slow.
_WORDS_ALIGNED = 3000
_WORD_WITH_A_DIGIT = r"[!-~]*[0-9][!-~]*"
_SENTENCE_END = r"[^.][.!?。]['\"”)]?\s*$"


def in_texts(seen: Inspection) -> Iterator[Step]:
    """Flag each model whose texts have a flaw that another model's do not, which skews the scores.

    They may be cut off, padded, replaced by error messages, or use curly quotes for straight ones.
    """
    for run in seen.runs:
        if (peer := seen.peer(run)) is not None:
            yield from _stand_ins(seen, run, peer)
            texts = _heads(run, peer)
            for find in (_cut_off, _surrounded, other_characters):
                yield from find(seen, run, peer.name, texts)


def _first_references(truth: Array) -> Array:
    return truth.reshape(len(truth), -1)[:, 0]


def _heads(run: Outputs, peer: Outputs) -> list[pl.Series]:
    """Return the first 2,000 of: one model's outputs, another model's, and the correct answers."""
    every = (run.values, peer.values, _first_references(run.truth))
    return [as_series(each[:_LINES_SEEN]) for each in every]


def _unit(references: pl.Series) -> tuple[str, str]:
    """Return how to measure these texts' length, as (what to count, the string to split on).

    That is ("word", " ") if any reference has a space, and otherwise ("character", "").
    """
    return ("word", " ") if references.str.contains(" ").sum() else ("character", "")


def _forms(lines: Array) -> pl.Series:
    """Return the texts with ids and numbers masked: "error req42" becomes "error 0".

    Error messages that differ only in a request's id then match.
    """
    # A text with no other words stays as it is, since it may be a numeric answer.
    texts = as_series(lines)
    forms = texts.str.replace_all(_WORD_WITH_A_DIGIT, "0")
    return forms.zip_with(forms.str.contains(r"\pL").fill_null(False), texts)


def _stand_ins(seen: Inspection, run: Outputs, peer: Outputs) -> Iterator[Step]:
    """Flag a model if a few repeated texts, such as error messages, replace many of its answers.

    `run` holds its outputs. `peer` holds another model's, to show how much repetition is normal.
    """
    own = _forms(run.values)
    repeated = Counter(own).most_common(10)
    if not is_far_more(repeated[0][1], 0):
        return
    others, found = (_forms(peer.values), _forms(run.truth)), []
    references = _first_references(run.truth)

    def is_unexplained(form: str, times: int) -> bool:
        if not is_far_more(times, max(int((each == form).sum()) for each in others)):
            return False
        # A call can fail on any example, but a model repeats its own mistake on one reference.
        return _sameness(references[(own == form).to_numpy()]) <= (1 + _sameness(references)) / 2

    for place, (form, times) in enumerate(each for each in repeated if is_unexplained(*each)):
        # A weak model has several favourite short answers.
        if place and len(form.split()) in (1, 2):
            continue
        rows = (own == form).to_numpy()
        # Answers that follow a template of their own still fit their references.
        fit, of_peer = (each.gain_over_chance[rows].mean() for each in (run, peer))
        is_unrelated = len(set(run.values[rows])) == 1 or fit < of_peer / 4
        if is_unrelated and len(set(peer.values[rows])) >= times / 2:
            found.append(form)
    if not found:
        return
    answers = _forms(seen.all_values(run)).is_in(found).fill_null(False).to_numpy()
    left_out = seen.examples_where(run, answers)
    what = "a repeated text" if "".join(found).strip() else "an empty text"
    yield failures(
        run.model,
        run.name,
        f"{run.name} has {what} for {count(int(left_out.sum()), 'example')}, unlike {peer.name}.",
        seen.without(f"without the rows where {run.name} has {what}", left_out),
    )


def _sameness(lines: Array) -> float:
    """Return the chance that two of these texts, taken at random, are the same."""
    return sum(n * (n - 1) for n in Counter(lines).values()) / (len(lines) * (len(lines) - 1))


def _cut_off(seen: Inspection, run: Outputs, peer: str, texts: list[pl.Series]) -> Iterator[Step]:
    """Flag a model whose outputs (`run`) seem cut off by a length limit.

    `texts` is [its outputs, those of another model named `peer`, the correct answers].
    """
    unit, gap = _unit(texts[2])
    own, other, true = (each.str.split(gap).list.len().to_numpy() for each in texts)
    # A limit in tokens is not one length in words, so it is taken from the longest examples.
    is_long = np.minimum(other, true) > own.max()
    if is_long.sum() < max(5, len(own) / 50):
        return
    # A terse model finishes its sentences.
    if texts[0].str.contains(_SENTENCE_END).to_numpy()[is_long].mean() >= 0.9:
        return
    limit = int(np.median(own[is_long]))

    def cut(lines: Array) -> Array:
        return as_series(lines).str.split(gap).list.head(limit).list.join(gap).to_numpy()

    yield Step(
        model=run.model,
        headline=f"{run.name} may be cut off",
        evidence=f"No output of {run.name} is longer than {count(int(own.max()), unit)}, unlike "
        f"{is_long.mean():.0%} of the references and of those of {peer}.",
        reading=seen.changing(f"with every output cut at {count(limit, unit)}", seen.runs, cut),
        remedy="Give every model the same limit on length.",
    )


def _surrounded(
    seen: Inspection, run: Outputs, peer: str, texts: list[pl.Series]
) -> Iterator[Step]:
    """Flag a model whose outputs (`run`) often have extra text, like the prompt, around the answer.

    `texts` is [its outputs, those of another model named `peer`, the correct answers].
    """
    # The extra text is found by aligning each output with its reference, so it may say anything.
    texts = [each.fill_null("") for each in texts]
    _, gap = _unit(texts[2])
    lengths = [each.str.split(gap).list.len().to_numpy() for each in texts]
    if len(texts[0]) < 20 or not _often_more(lengths[0] - lengths[2], lengths[1] - lengths[2]):
        return
    rows = max(20, int(_WORDS_ALIGNED / lengths[2].mean()))
    own, other, true = ([_split(line, gap) for line in each[:rows]] for each in texts)

    def extra(outputs: list[list[str]], way: int) -> Array:
        """Count, for each of `outputs`, the extra words that follow the expected answer.

        If `way` is -1, count the extra words that come before the answer instead.
        """
        found = np.array(
            [_answer_ends(a[::way], b[::way]) for a, b in zip(outputs, true, strict=False)]
        )
        # A wordy summary is shortened too, but what is left of it is not the reference.
        is_the_answer = found[:, 1] <= 0.6 * lengths[2][:rows]
        return np.asarray((np.array([*map(len, outputs)]) - found[:, 0]) * is_the_answer)

    ways = {"before": -1, "after": 1}
    sides = [side for side, way in ways.items() if _often_more(extra(own, way), extra(other, way))]
    if not sides:
        return

    def answer(line: str | None, reference: str | None) -> str | None:
        if line is None or reference is None:
            return line
        words, expected = _split(line, gap), _split(reference, gap)
        for way in map(ways.__getitem__, sides):
            words = words[::way][: _answer_ends(words[::way], expected[::way])[0]][::way]
        return gap.join(words)

    def answers_alone() -> Decoded:
        references, runs = _first_references(np.asarray(seen.decoded.truth)), []
        for each, given in zip(seen.decoded.runs, seen.dataset.runs(), strict=True):
            expected = references if given.example is None else references[given.example]
            values = np.array([*map(answer, each.values, expected)], dtype=object)
            runs.append(replace(each, values=values))
        return replace(seen.decoded, runs=runs)

    where = f"text {' and '.join(sides)} the answer"
    yield Step(
        model=run.model,
        headline=f"{run.name} may have other {where}",
        evidence=f"Many outputs of {run.name} have {where}, unlike those of {peer}.",
        reading=seen.decoding(f"without any model's {where}", answers_alone),
        remedy="Save the answers alone, in the same way for every model.",
    )


def _split(line: str, gap: str) -> list[str]:
    return line.split() if gap else list(line)


def _often_more(own: Array, other: Array) -> bool:
    """Whether one model adds extra words around its answer far more often than another does.

    `own` and `other` hold each model's number of extra words in each row.
    """
    return any(np.mean(own >= n) > 0.6 / n + 3 * np.mean(other >= n) for n in (1, 3))


def _answer_ends(words: list[str], reference: list[str]) -> tuple[int, int]:
    """Find the prefix of `words` that is closest to `reference` by edit distance.

    Returns (the number of words in that prefix, the edit distance).
    """
    given, places = np.array(words, dtype=object), np.arange(len(words) + 1)
    edits = places
    for word in reference:
        step = edits + 1
        step[1:] = np.minimum(step[1:], edits[:-1] + (given != word))
        edits = np.minimum.accumulate(step - places) + places
    return len(words) - int(edits[::-1].argmin()), int(edits.min())
