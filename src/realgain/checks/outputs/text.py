"""Detect generated text with a garbled encoding, stray tokens or a style unlike its references."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from realgain.arrays import Array
from realgain.checks.outputs.inspection import Inspection, Outputs, warning
from realgain.findings import Doubt, Finding, Reading
from realgain.flags import flag
from realgain.metrics.definition import Decoded
from realgain.metrics.text import without_style

# Lengths are compared only with this many lines. The screens read the first `_LINES_SEEN`.
_LEAST_LINES = 20
_LINES_SEEN = 1000
_LEFTOVERS = (
    ("a tokenizer's marks", r"</?s>|<(pad|eos|bos)>|\[(CLS|SEP|PAD)\]|<\|[^|]*\|>|@@ | ##", ""),
    ("a tokenizer's marks", "[▁Ġ]", " "),
    ("reasoning before the answer", r"(?s)^.*</think(ing)?>", ""),
    ("a preamble", r"^[^:\n]{3,80}:\s+", ""),
    ("lines after the first", r"(?s)\n\s*\S.*", ""),
    ("HTML escapes", r"&(apos|quot|#39|#x27);", "'"),
    ("quotes or markup around the answer", r"""^["'`*\[]+|["'`*\]]+$""", ""),
)
"""What generation leaves in a text: its name, its pattern, and what should stand in its place."""
_STYLES = {
    "capitals": r"\p{Lu}",
    "punctuation": r"[\pP--['’-]]",
    "spaces before punctuation": r" [.,]( |$)",
}


def as_series(lines: Array) -> pl.Series:
    """Return an array of texts as one flat Polars series."""
    return pl.Series(lines.ravel().tolist(), dtype=pl.String)


def rewriting(seen: Inspection, words: str, change: Callable[[pl.Series], pl.Series]) -> Reading:
    """Return instructions to rerun the comparison with `change` applied to every text.

    `words` describes the change to the user.
    """

    def changed(lines: Array) -> Array:
        return change(as_series(lines)).to_numpy().reshape(lines.shape)

    def decoded() -> Decoded:
        runs = [replace(each, values=changed(each.values)) for each in seen.decoded.runs]
        return replace(seen.decoded, truth=changed(np.asarray(seen.decoded.truth)), runs=runs)

    return seen.decoding(words, decoded)


def _share(lines: pl.Series, pattern: str) -> float:
    return float(np.mean(lines.drop_nulls().str.contains(pattern).to_numpy()))


def _heads(run: Outputs) -> tuple[pl.Series, pl.Series]:
    return as_series(run.values[:_LINES_SEEN]), as_series(run.truth[:_LINES_SEEN])


def leftovers(seen: Inspection, run: Outputs) -> Doubt | None:
    """Flag a suspected mistake if outputs hold extra text, such as special tokens or a preamble."""
    own, references = _heads(run)
    found = [
        (name, pattern, instead)
        for name, pattern, instead in _LEFTOVERS
        if _share(own, pattern) > 0.05 + 5 * _share(references, pattern)
    ]
    if not found:
        return None

    def cleaned(lines: Array) -> Array:
        texts = as_series(lines)
        for _, pattern, instead in found:
            texts = texts.str.replace_all(pattern, instead).str.strip_chars()
        return texts.to_numpy()

    what = " and ".join(dict.fromkeys(name for name, *_ in found))
    return seen.doubt(
        run,
        headline=f"{run.name} has {what} in its text",
        message=f"Outputs of {run.name} have {what}, unlike the references.",
        remedy="Save the answers alone, in the same way for every model.",
        reading=seen.changing(f"without {what}", seen.runs, cleaned),
    )


def garbled(seen: Inspection, run: Outputs) -> Doubt | None:
    """Flag a suspected mistake if outputs look like UTF-8 misread as Latin-1 or Windows-1252."""

    def repaired(line: str | None) -> str | None:
        for encoding in ("cp1252", "latin-1") if line else ():
            with suppress(UnicodeError):
                return str(line).encode(encoding).decode()
        return line

    own, references = (sum(line != repaired(line) for line in each) for each in _heads(run))
    if own < 3 + 5 * references:
        return None
    return seen.doubt(
        run,
        headline=f"the text of {run.name} may be in the wrong encoding",
        message=f"Outputs of {run.name} look like UTF-8 that was read in another encoding.",
        remedy="Read and write them as UTF-8.",
        reading=seen.changing("with the encoding repaired", [run], np.frompyfunc(repaired, 1, 1)),
    )


def other_style(seen: Inspection, run: Outputs) -> Doubt | None:
    """Flag a suspected mistake if outputs differ from the references in case or punctuation."""
    if seen.metric.name.endswith("@normalised"):
        return None
    own, references = _heads(run)
    gaps = {name: _share(own, p) - _share(references, p) for name, p in _STYLES.items()}
    if not (differing := [name for name, gap in gaps.items() if abs(gap) > 0.4]):
        return None
    who = [f"the outputs of {run.name}", "the references"][:: 1 if gaps[differing[0]] > 0 else -1]
    remedy = "If they should not count, write the outputs and references alike."
    if seen.metric.name in ("wer", "cer"):
        remedy = (
            f"If they should not count, use {flag('metric', f'{seen.metric.name}@normalised')}."
        )
    return seen.doubt(
        headline="case and punctuation count as errors",
        message=f"Far more of {who[0]} than of {who[1]} have {' and '.join(differing)}.",
        remedy=remedy,
        reading=rewriting(seen, "without case and punctuation", without_style),
    )


def extra_text(seen: Inspection, run: Outputs) -> Finding | None:
    """Return a warning if this model's texts are far longer than the reference texts.

    Its outputs may include the prompt, say. There is no warning unless another model's texts are
    about as long as the references.
    """
    if len(run.values) < _LEAST_LINES or (peer := seen.peer(run)) is None:
        return None
    own, other = (_length(each.values) / (_length(run.truth) or 1) for each in (run, peer))
    if own < 1.5 or not 0.85 < other < 1.15:
        return None
    return warning(
        f"The outputs of {run.name} are {own:.0%} as long as the references, and those of "
        f"{peer.name} {other:.0%}.",
        "Check that its outputs hold the answer alone.",
    )


def _length(lines: Array) -> float:
    return float(as_series(lines[:_LINES_SEEN]).drop_nulls().str.len_chars().to_numpy().mean())
