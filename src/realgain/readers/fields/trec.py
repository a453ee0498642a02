"""Read search results (a "run") and their relevance labels ("qrels") from TREC-format files.

A run's lines are `query Q0 doc rank score tag`. The labels' lines are `query 0 doc relevance`.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from realgain.errors import InputError
from realgain.findings import Doubt, Finding, note
from realgain.phrases import count, quoted
from realgain.readers.files import read_text
from realgain.readers.readings import ChangedTables
from realgain.readers.table import Facts, Table
from realgain.records import Check
from realgain.roles import Roles

TRUTH, OUTPUT = "relevance judgments (qrels)", "a TREC run"

_RUN = ("query", "q0", "doc", "rank", "score", "tag")
_QRELS = ("query", "0", "doc", "relevance")
_NUMBERS = ("rank", "score", "relevance")
# How many of a run's first lines are examined for scores that contradict the ranks.
_LINES_FOR_ORDER = 50_000
# How many of each query's first documents are examined for ties.
_TOP = 10
_RUN_LINE = re.compile(r"\s*\S+\s+(Q0|q0|0)\s+\S+\s+\d+\s+[-+.\deE]+\s+\S.*\s*")
_QRELS_LINE = re.compile(r"\s*\S+\s+(Q?0|\d\.?\d?)\s+(\S+)\s+-?\d+(\.0)?\s*")
_BEIR_HEADER = re.compile(r"query-id\s+corpus-id\s+score\s")


@dataclass(frozen=True, kw_only=True)
class _DoubtedRun(Table):
    """The table of a TREC run whose scores and ranks put the documents in different orders.

    It keeps the file's lines, so that the comparison can be repeated in the order of the ranks.
    """

    lines: pl.DataFrame


def is_truth(head: str) -> bool:
    """Whether a file that starts with `head` holds TREC or BEIR relevance labels (qrels)."""
    lines = [_QRELS_LINE.fullmatch(line) for line in _first_lines(head)]
    # Transcripts of spoken digits can look the same, but for the zeros or the documents' names.
    found = [line for line in lines if line and (line[1] in ("0", "Q0") or len(line[2]) > 3)]
    return bool(_BEIR_HEADER.match(head)) or len(found) > 0.8 * len(lines)


def is_output(head: str) -> bool:
    """Whether a file that starts with `head` holds search results in TREC's "run" format."""
    lines = _first_lines(head)
    return bool(lines) and all(_RUN_LINE.fullmatch(line) and "Q0" in line for line in lines)


def _first_lines(head: str) -> list[str]:
    return [line for line in head.split("\n", 20)[:20] if line.strip() and line[0] != "#"]


def read(path: Path, reference: Path) -> Table:
    """Read TREC search results into a table of each query's ranked documents and relevance labels.

    The labels come from the file `reference`. Queries that have none are left out.
    """
    judged, lines = _judgments(reference), _lines(path, read_text(path), _RUN, "score")
    ranked = _rankings(path, lines, with_scores=_ties_matter(lines, judged))
    frame = judged.join(ranked, on="query", how="left", maintain_order="left")
    unanswered = frame.filter(pl.col("ranking").is_null())["query"]
    if len(unanswered) == len(frame):
        raise InputError(
            f"None of the queries in {path} ({quoted(ranked['query'], 3)}) is judged in "
            f"{reference} ({quoted(judged['query'], 3)}). Give the qrels of these queries."
        )
    notes: list[Finding] = list(_doubts_of_order(path, lines))
    make_table: Callable[..., Table] = partial(_DoubtedRun, lines=lines) if notes else Table
    if len(unanswered):
        message = (
            f"{path} has nothing for {len(unanswered):,} of the "
            f"{count(len(frame), 'judged query', 'judged queries')} ({quoted(unanswered, 3)}), "
            "which score 0."
        )
        remedy = "If they were never run, remove them from the qrels."
        notes.append(Check("same-examples", "warn", message, remedy))
    if unjudged := len(ranked) - len(frame) + len(unanswered):
        message = f"{path}: left out {count(unjudged, 'query', 'queries')} without judgments."
        notes.append(note(message, "same-examples"))
    return make_table(
        frame=frame.with_columns(pl.col("ranking").fill_null([])),
        origin=str(path),
        roles=Roles(id=("query",), label="judgments", prediction="ranking"),
        facts=Facts(metrics=("ndcg@10",), notes=tuple(notes)),
    )


def _judgments(path: Path) -> pl.DataFrame:
    text = read_text(path)
    if _BEIR_HEADER.match(text):
        lines = _lines(path, text[text.index("\n") :], ("query", "doc", "relevance"), "relevance")
    else:
        lines = _lines(path, text, _QRELS, "relevance")
    lines = lines.unique(["query", "doc", "relevance"], keep="first", maintain_order=True)
    _refuse_repeats(path, lines, "judges")
    return lines.group_by("query", maintain_order=True).agg(judgments=pl.struct("doc", "relevance"))


def _ties_matter(lines: pl.DataFrame, judged: pl.DataFrame) -> bool:
    """Whether, for any query, the top relevant document ties on score with some other document.

    `lines` holds the retrieved documents and their scores, and `judged` says which are relevant.
    """
    # Retrieval metrics break such ties in different ways, so the table must then hold each
    # document's score as well as the ranking.
    relevant = judged.explode("judgments").unnest("judgments").filter(pl.col("relevance") > 0)
    best = _matching(lines, relevant, "doc").group_by("query").agg(pl.max("score"))
    return len(_matching(lines, best, "score")) > len(best)


def _matching(lines: pl.DataFrame, others: pl.DataFrame, column: str) -> pl.DataFrame:
    """Return the lines whose query and `column` match those of some row of `others`."""
    # Looking up one column first is much quicker than joining every line on two.
    likely = lines.filter(pl.col(column).is_in(others[column].implode()))
    return likely.join(others, ["query", column], "semi")


def _rankings(path: Path, lines: pl.DataFrame, *, with_scores: bool = False) -> pl.DataFrame:
    """Return a row for each query, with its documents listed from the highest score to the lowest.

    Ties go in descending order of document name, as in trec_eval 10.
    """
    item = pl.struct("doc", "score") if with_scores else pl.col("doc")
    in_order = item.sort_by("score", "doc", descending=True)
    ranked = lines.group_by("query", maintain_order=True).agg(
        ranking=in_order, repeats=pl.col("doc").n_unique() < pl.len()
    )
    if ranked["repeats"].any():
        _refuse_repeats(path, lines, "ranks")
    return ranked.drop("repeats")


def _doubts_of_order(path: Path, lines: pl.DataFrame) -> Iterator[Doubt]:
    """Flag it as a suspected mistake if a TREC results file's scores do not follow its ranks.

    That is, worse-ranked documents score higher, or many scores tie. The verdict is withheld if
    ordering the documents by rank would change it.
    """
    steps = pl.col("score").sort_by("rank").diff()
    queries = (
        lines.head(_LINES_FOR_ORDER)
        .with_columns(pl.col("rank").cast(pl.Float64, strict=False))
        .drop_nulls("rank")
        .filter(pl.col("rank").n_unique().over("query") > 2)
        .group_by("query")
        .agg(
            rising=pl.corr("rank", "score", method="spearman").fill_nan(0) > 0.9,
            flat=pl.col("score").n_unique() == 1,
            # Over a fifth of the top documents tie. Ranks that ever go against the scores may be
            # just the lines' numbers, so that query does not count.
            tied=(steps <= 0).all() & ((steps.head(_TOP) == 0).mean() > 0.2),
        )
    )
    by_rank = ChangedTables("in the order of the ranks", _in_order_of_ranks)
    if queries["rising"].sum() > 0.9 * len(queries):
        yield Doubt(
            headline=f"{path.name} may have been read upside down",
            message=f"In {path} the document of rank 1 has the lowest score. As in trec_eval, the "
            "ranks are ignored and the highest score comes first.",
            remedy="If the scores are distances or ranks, change their sign.",
            reading=by_rank,
        )
    elif queries["tied"].sum() > 0.2 * len(queries):
        yield Doubt(
            headline=f"the order of {path.name} was lost",
            message=f"In {path} a query's top documents often all have one score. As in "
            "trec_eval, the ranks are ignored, so those documents were ordered by name.",
            remedy="Write scores that fall with the rank, such as 1/rank.",
            reading=by_rank,
            quiet=queries["flat"].sum() <= 0.9 * len(queries),
        )


def _in_order_of_ranks(table: Table) -> Table:
    if not isinstance(table, _DoubtedRun):
        return table
    by_rank = table.lines.with_columns(score=-pl.col("rank").cast(pl.Float64, strict=False))
    ranked = _rankings(Path(table.origin), by_rank)
    frame = table.frame.drop("ranking").join(ranked, "query", "left", maintain_order="left")
    return replace(table, frame=frame.with_columns(pl.col("ranking").fill_null([])))


def _lines(path: Path, text: str, names: tuple[str, ...], number: str) -> pl.DataFrame:
    """Parse a TREC file of search results or relevance labels into a frame, without its comments.

    `names` are a line's fields, and `number` is the one that must be numeric.
    """
    content = text.encode().replace(b"\t", b" ")
    while b"  " in content:
        content = content.replace(b"  ", b" ")
    header = " ".join((*names, "surplus\n")).encode()
    lines = pl.read_csv(
        header + content.removeprefix(b" ").replace(b"\n ", b"\n"),
        separator=" ",
        quote_char=None,
        infer_schema=False,
        truncate_ragged_lines=True,
        row_index_name="line",
        row_index_offset=1,
    ).filter(~pl.col("query").str.starts_with("#"))
    if lines.is_empty():
        raise InputError(f"There are no lines in {path}. Check the step that made it.")
    lines = lines.with_columns(pl.col(number).cast(pl.Float64, strict=False).fill_nan(None))
    is_odd = pl.col(number).is_null() | pl.col(names[-1]).is_null()
    # trec_eval ignores whatever follows a run's tag.
    if names is not _RUN:
        is_odd |= pl.col("surplus").is_not_null()
    if len(odd := lines.filter(is_odd)):
        raise InputError(
            f'{path}, line {odd["line"][0]:,} is not of the form "{" ".join(names)}", with a '
            f"number as the {number}. Correct or remove it."
        )
    return lines.select("line", "query", "doc", *(name for name in names if name in _NUMBERS))


def _refuse_repeats(path: Path, lines: pl.DataFrame, verb: str) -> None:
    if len(again := lines.filter(~pl.struct("query", "doc").is_first_distinct())):
        line, query, doc, *_ = again.row(0)
        raise InputError(
            f"{path}, line {line:,} {verb} the document {quoted([doc])} a second time for the "
            f"query {quoted([query])}. Keep one of the two lines, and one run in each file."
        )
