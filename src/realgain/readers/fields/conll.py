"""Read CoNLL files: a token and its tag on each line, and a blank line between sentences."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from realgain.errors import InputError
from realgain.findings import Doubt
from realgain.flags import flag
from realgain.phrases import cited, count, shorten
from realgain.readers.files import read_text
from realgain.readers.readings import ChangedTables
from realgain.readers.table import Facts, Table
from realgain.roles import Roles

TRUTH, OUTPUT = "true CoNLL tags", "CoNLL tags"

_TAG = r"O|[BIESLU](-\S+)?"
_NEW_DOCUMENT = "-DOCSTART-"
_HEAD_CHARACTERS = 1 << 16


def is_truth(head: str) -> bool:
    """Whether a file that starts with `head` looks like CoNLL, and so could hold the true tags."""
    return _has_sentences(head) and _are_tagged_tokens(head)


is_output = is_truth


def _are_tagged_tokens(head: str) -> bool:
    # Every file is asked this, and few have a line that ends with the tag O.
    if not re.search(r"\sO\s*$", head, re.MULTILINE):
        return False
    lines = _fields(head)
    tagged = [fields[-1] for fields in lines if len(fields) > 1 and re.fullmatch(_TAG, fields[-1])]
    # A whole sentence's tags on each line are line-aligned text.
    sentences = sum(len(f) > 2 and all(re.fullmatch(_TAG, tag) for tag in f) for f in lines)
    return len(tagged) > 0.9 * len(lines) and "O" in tagged and 2 * sentences < len(lines)


def refuse_unbroken(path: Path, head: str) -> None:
    """Raise InputError for CoNLL tags with no blank line to mark the sentences."""
    if _has_sentences(head) or not _are_tagged_tokens(head):
        return
    lines = _fields(head)
    has_header = not re.fullmatch(_TAG, lines[0][-1])
    if not has_header and any(re.match("[BI]-", fields[-1]) for fields in lines):
        raise InputError(
            f"{path} holds {OUTPUT} with no blank line, so its sentences are not known. Put a "
            "blank line after each sentence."
        )


def holds_its_truth(head: str) -> bool:
    """Whether a file that starts with `head` has both the true and the predicted tag on each line.

    They must be the last two columns, in that order, as the conlleval script expects.
    """
    if not is_truth(head):
        return False
    lines = _fields(head)
    if any(len(fields) < 3 for fields in lines[:-1]):
        return False
    # In CoNLL-2003 the last column but one holds tags too, but those of phrases.
    true, predicted = ({fields[at][2:] for fields in lines[:-1]} - {""} for at in (-2, -1))
    return bool(true & predicted) and all(re.fullmatch(_TAG, each[-2]) for each in lines[:-1])


def _fields(head: str) -> list[list[str]]:
    lines = (line for line in head.split("\n") if not line.startswith(("#", _NEW_DOCUMENT)))
    return [fields for line in lines if (fields := line.split())]


def _has_sentences(head: str) -> bool:
    return bool(re.search(r"\n[ \t\r]*\n", head))


def read(path: Path, reference: Path | None) -> Table:
    """Read a CoNLL file into a table with a row for each sentence: its true and predicted tags.

    The true tags come from the file `reference`, or else from the second-to-last column of `path`.
    """
    text = read_text(path)
    output = _tokens(path, text, -1)
    if reference is None:
        truth, notes = _tokens(path, text, -2), []
    else:
        text = read_text(reference)
        truth, notes = _tokens(reference, text, -1), [*_doubts_of_reference(reference, text)]
    _require_same_sentences(output, truth, path, reference or path)
    frame = (
        truth.with_columns(predicted=output["tag"])
        .group_by("sentence", maintain_order=True)
        .agg(pl.col("document", "line").first(), "token", tags="tag", predicted="predicted")
        .with_columns(pl.col("token").list.join(" "))
        .rename({"token": "text"})
    )
    return Table(
        frame=frame.drop("line"),
        rows=frame["line"].to_numpy().astype("int64") if reference is None else None,
        origin=str(path),
        roles=Roles(id=("sentence",), label="tags", prediction="predicted"),
        facts=Facts(metrics=("entity-f1",), notes=tuple(notes)),
    )


def _doubts_of_reference(reference: Path, text: str) -> Iterator[Doubt]:
    if holds_its_truth(text[:_HEAD_CHARACTERS]):
        yield Doubt(
            headline="the reference may be a model's output",
            message=f"{reference} has two columns of tags, and the last was taken for the truth. "
            "In a file for conlleval, that is a model's.",
            remedy=f"If the sources are such files too, leave out {flag('reference')}.",
            reading=ChangedTables(
                "with the other column as the truth", partial(_by_truth_of, reference)
            ),
        )


def _by_truth_of(reference: Path, table: Table) -> Table:
    return replace(table, frame=table.frame.with_columns(read(reference, None).frame["tags"]))


def _tokens(path: Path, content: str, tag_at: int) -> pl.DataFrame:
    """Parse CoNLL text into a row for each token, with its tag, line, sentence and document.

    `tag_at` is the tag's index among a line's words, such as −1 for the last. On a line of one
    word, that word serves as both token and tag.
    """
    text = pl.Series("text", [content.replace("\t", " ")]).str.split("\n").explode()
    words = pl.col("text").str.strip_chars(" \r").str.split(" ").list.filter(pl.element() != "")
    token, tag = pl.col("token"), pl.col("tag")
    is_tag = tag.str.contains(f"^({_TAG})$")
    is_break = token.is_null() | (token == _NEW_DOCUMENT)
    tokens = (
        text.to_frame()
        .select(words=words)
        .with_row_index("line", offset=1)
        .select(
            "line",
            token=pl.col("words").list.first(),
            tag=pl.col("words").list.get(tag_at, null_on_oob=True),
            bare=pl.col("words").list.len() == 1,
        )
        .filter(token.is_null() | ~token.str.starts_with("#") | is_tag)
        .with_columns(
            sentence=is_break.cum_sum(), document=token.eq_missing(_NEW_DOCUMENT).cum_sum()
        )
        .filter(~is_break)
        .with_columns(pl.col("sentence").rle_id() + 1)
    )
    if tokens.is_empty():
        raise InputError(f"There are no tokens in {path}. Check the step that made it.")
    if len(odd := tokens.filter(~is_tag.fill_null(False))):
        raise InputError(
            f"{path}, line {odd['line'][0]:,}: {cited([odd['tag'][0] or ''])} is not a tag such "
            "as O, B-PER or I-PER. Each line of a CoNLL file ends with its tag."
        )
    return tokens


def _require_same_sentences(
    output: pl.DataFrame, truth: pl.DataFrame, path: Path, reference: Path
) -> None:
    shared = min(len(output), len(truth))
    ours, theirs = output.head(shared), truth.head(shared)
    differs = ours["sentence"] != theirs["sentence"]
    differs |= (ours["token"] != theirs["token"]) & ~ours["bare"] & ~theirs["bare"]
    remedy = "Tag the reference's own tokens, all of them, in its order and its sentences."
    if differs.any():
        at = int(differs.arg_max() or 0)
        one, other = (
            f'"{shorten(each["token"][at], 40)}" in sentence {each["sentence"][at]:,}'
            for each in (ours, theirs)
        )
        raise InputError(
            f"{path}, line {ours['line'][at]:,} has {one}, where {reference}, line "
            f"{theirs['line'][at]:,} has {other}. {remedy}"
        )
    if len(output) != len(truth):
        sizes = [
            f"{count(len(each), 'token')} in {count(each['sentence'][-1], 'sentence')}"
            for each in (output, truth)
        ]
        raise InputError(f"{path} has {sizes[0]}, and {reference} has {sizes[1]}. {remedy}")
