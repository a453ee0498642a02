"""Metrics of a ranked list of documents for each query, as trec_eval defines them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from realgain.arrays import Floats, Ints, sum_by
from realgain.data.dataset import Dataset, Run
from realgain.errors import InputError
from realgain.findings import Doubt, Finding, note
from realgain.flags import flag
from realgain.metrics.definition import (
    SHARE,
    Decoded,
    InputKind,
    MetricDefinition,
    RunOutputs,
)
from realgain.metrics.lists import Lists, as_words, first_cell, require_same_lengths
from realgain.metrics.parameters import whole_number
from realgain.metrics.probability import among_top_rows
from realgain.metrics.scorer import ratio
from realgain.metrics.shapes import Shape, shapes_of
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers.cells import as_text


@dataclass(frozen=True)
class _Ranking:
    """The rank and relevance of each relevant document that a model retrieved, by query."""

    query: Ints
    rank: Ints
    """From 1."""
    relevance: Floats
    queries: int

    def top(self, depth: int | None) -> "_Ranking":
        keep = self.rank <= (depth or np.inf)
        return _Ranking(self.query[keep], self.rank[keep], self.relevance[keep], self.queries)

    def total(self, amounts: Floats | float = 1.0) -> Floats:
        return sum_by(self.query, amounts * np.ones(len(self.query)), self.queries)

    def found(self) -> Ints:
        """Number each query's relevant documents 1, 2, 3 and so on, in order of rank."""
        return np.arange(len(self.query)) - np.searchsorted(self.query, self.query) + 1

    def gain(self) -> Floats:
        return self.total(self.relevance / np.log2(self.rank + 1))


@dataclass(frozen=True)
class _Score:
    """A retrieval metric's formula for one query, as a numerator and a denominator."""

    of: Callable[[_Ranking], Floats]
    """The numerator, from the top of each query's ranking."""
    out_of: Callable[[_Ranking, int | None], Any]
    """The denominator, from the ideal ranking and the depth."""
    shares_ties: bool = False
    """Candidates with equal scores share their relevance. Otherwise the least relevant leads."""
    needs_all_relevant: bool = True
    """Whether a relevant document that was not retrieved changes the score."""
    ties_ascend: bool = False
    """Documents with equal scores go by id upwards. trec_eval takes them downwards."""


_SHAPES = frozenset(
    {Shape.JUDGMENTS, Shape.LISTS, Shape.SCORED_LISTS, Shape.ONE_IN_A_LIST, Shape.TEXTS}
)
_SCORES = {
    "ndcg": _Score(_Ranking.gain, lambda ideal, depth: ideal.top(depth).gain(), shares_ties=True),
    "map": _Score(lambda top: top.total(top.found() / top.rank), lambda ideal, _: ideal.total()),
    "mrr": _Score(
        lambda top: top.total((top.found() == 1) / top.rank), lambda *_: 1, needs_all_relevant=False
    ),
    "precision": _Score(_Ranking.total, lambda _, depth: depth, needs_all_relevant=False),
    "recall": _Score(_Ranking.total, lambda ideal, _: ideal.total()),
}


def _decode(
    metric: MetricDefinition, dataset: Dataset, options: Options, score: _Score, depth: int | None
) -> Decoded:
    """Score each run's ranking for each query, down to rank `depth`.

    The result's `truth` holds the score that a perfect ranking would get on each query.
    """
    label, runs = as_words(metric.label_of(dataset)), dataset.runs()
    outputs = [as_words(metric.outputs_of(run)) for run in runs]
    has_queries = "query" in dataset.roles
    by_place = _are_matched_by_place(dataset, label, outputs)
    if by_place and not has_queries:
        for run, output in zip(runs, outputs, strict=True):
            _require_scores(label.take(run.example), output)

    judgments = _judgments(label, by_place)
    ideal = _ranking(judgments.sort("example", -pl.col("relevance")), "example", len(label.lengths))
    ideal = replace(ideal, rank=ideal.found())
    most = score.out_of(ideal, depth) * np.ones(ideal.queries)

    def scores(run: Run, output: Lists) -> RunOutputs:
        example = np.arange(len(label.lengths)) if run.example is None else run.example
        if by_place:
            found = _by_score(label.take(run.example), output, score.shares_ties)
        else:
            found = _found(output, example, judgments, depth, score.ties_ascend)
        values = ratio(score.of(found.top(depth)), most[example], 0.0)
        return RunOutputs(values, np.zeros_like, output.column.missing())

    notes: list[Finding] = []
    if by_place and not has_queries:
        remark = "Each row was read as one query, with a relevance and a score for each place."
        notes = [note(remark)]
    elif has_queries and score.needs_all_relevant and not options.reference:
        notes = _doubt_unlisted(metric, label, outputs)
    best = ratio(score.of(ideal.top(depth)), most, 0.0)
    return Decoded(best, list(map(scores, runs, outputs)), notes=notes)


def _doubt_unlisted(metric: MetricDefinition, label: Lists, outputs: list[Lists]) -> list[Finding]:
    """Flag, as a suspected mistake, labels that cover only the items that some model retrieved.

    Relevant items that no model found would go uncounted, inflating every score. For recall, this
    raises InputError instead.
    """
    # The sign is that each model lacks a relevant item that another has.
    is_relevant = label.items.numbers() > 0
    for output in outputs:
        if not (is_relevant[~output.column.missing()[label.row]] & output.items.missing()).any():
            return []
    message = (
        f"{metric.name} needs all the relevant items of each query, and these lists show only "
        "those that some model chose."
    )
    remedy = (
        f"Give a table of every query's relevant items as {flag('reference')}, or choose "
        f"{flag('metric', 'precision@10')} or mrr."
    )
    if metric.name.startswith("recall"):
        raise InputError(f"{message} {remedy}")
    headline = f"{metric.name} may be too high for every model"
    doubt = Doubt(headline=headline, message=message, remedy=remedy, metric=metric.name)
    return [replace(doubt, withholds=False)]


def _are_matched_by_place(dataset: Dataset, label: Lists, outputs: list[Lists]) -> bool:
    """Whether labels and outputs refer to documents by list position, rather than by id."""
    return "query" in dataset.roles or any(_are_scores(each, label) for each in outputs)


def top_documents(
    metric: MetricDefinition, dataset: Dataset, run: Run, rows: Ints, most: int
) -> pl.DataFrame:
    """Return a table of the run's `most` top-ranked documents for each query in `rows`.

    Its columns are `query` (an index in `rows`), `doc`, and whether that is `relevant`.
    """
    label, output = as_words(metric.label_of(dataset)), as_words(metric.outputs_of(run))
    by_place = _are_matched_by_place(dataset, label, [output])
    label, output = label.take(rows), output.take(rows)
    doc, scores = (output.rank, output.items.numbers()) if by_place else _documents(output)
    ranked = pl.DataFrame({"example": output.row, "doc": doc})
    ranked = ranked.with_columns(score=-output.rank if scores is None else scores).fill_nan(None)
    judgments = _judgments(label, by_place)
    ranked = ranked.join(judgments, ["example", "doc"], "left").drop_nulls("score")
    # Ties go as they do in scoring.
    tie = "relevance" if by_place else "doc"
    ranked = ranked.sort("example", "score", tie, descending=[False, True, not by_place])
    ranked = ranked.filter(pl.int_range(pl.len()).over("example") < most)
    name = pl.format("no. {}", pl.col("doc") + 1) if by_place else pl.col("doc")
    if (items := dataset.examples.column("item")) is not None:
        name = pl.lit(items.take(rows).values.gather(ranked["example"]).list.get(ranked["doc"]))
    return ranked.select(query="example", doc=name, relevant=pl.col("relevance").fill_null(0) > 0)


def _are_scores(output: Lists, label: Lists) -> bool:
    """Whether the `output` lists hold a score for each candidate document, rather than ranked ids.

    If so, the `label` lists hold each candidate's relevance. This is a guess from the values.
    """
    # They do if the outputs have fractions and the labels have none, or if the labels look like
    # grades: they repeat within most lists, or have no more distinct values than the shortest list
    # has items.
    labels, outputs = (
        Lists(each.column.take(np.arange(min(len(each.lengths), 200)))) for each in (label, output)
    )
    if not all(len(each.row) and each.items.is_numeric() for each in (labels, outputs)):
        return False
    relevances, scores = labels.items.numbers(), outputs.items.numbers()
    if (scores % 1 > 0).any() and not (relevances % 1 > 0).any():
        return True
    # If each list held every id that there is, no ranking could be wrong.
    has_every_value = len(np.unique(relevances)) <= labels.lengths.min() > 1
    return bool(labels.repeats().mean() > 0.5 or has_every_value)


def _require_scores(label: Lists, output: Lists) -> None:
    """Raise if the output lists hold predicted labels, ranks or positions instead of scores."""
    if output.is_indicator():
        raise InputError(
            f"{output.column.place()} holds only 0s and 1s, which do not rank the candidates. "
            f"Give a score for each, or for sets of labels choose {flag('metric', 'micro-f1')}."
        )
    if not len(output.row) or not np.array_equal(label.lengths, output.lengths):
        return
    scores, relevance = output.items.numbers(), label.items.numbers()
    places = scores - scores.min()
    if not np.array_equal(places[np.lexsort((places, output.row))], output.rank):
        return
    centred = (
        relevance
        - (sum_by(label.row, relevance) / np.maximum(np.bincount(label.row), 1))[label.row]
    )
    listed = np.arange(len(places)) - output.rank + places.astype(int)
    as_scores, as_order = (centred * places).sum(), -(centred[listed] * output.rank).sum()
    if as_scores < max(0, as_order):
        raise InputError(
            f"{output.column.place()} holds {first_cell(output.column)}, which looks like ranks or "
            "like the candidates' places in order, and the labels hold a relevance for each "
            "candidate. Give a score for each candidate, the highest for the best."
        )


def _documents(lists: Lists) -> tuple[pl.Series, Floats | None]:
    """Return (ids, numbers) for the documents in `lists`, with the ids as text.

    The numbers, such as scores, are None unless the items are (id, number) pairs.
    """
    ids, numbers = lists.items.values, None
    if isinstance(ids.dtype, pl.Struct) and len(ids.dtype.fields) == 2:
        ids, beside = ids.struct.unnest()
        numbers = replace(lists.items, values=beside).numbers()
    elif ids.dtype.is_nested():
        raise InputError(
            f"{lists.column.place()} must hold lists of ids, or of (id, number) records."
        )
    return as_text(ids), numbers


def _judgments(label: Lists, by_place: bool) -> pl.DataFrame:
    doc, relevance = (label.rank, label.items.numbers()) if by_place else _documents(label)
    judgments = pl.DataFrame({"example": label.row, "doc": doc, "rank": label.rank})
    relevance = np.ones(len(doc)) if relevance is None else relevance
    return judgments.with_columns(relevance=relevance).unique(["example", "doc"], keep="first")


def _by_score(label: Lists, output: Lists, shares_ties: bool) -> _Ranking:
    """Rank each query's candidates by their scores in `output`; `label` has their relevance.

    With `shares_ties`, tied candidates each get their mean relevance. Otherwise the least relevant
    comes first. List order never breaks a tie, since the relevant ones are often listed first.
    """
    remedy = "Give a relevance and a score for each candidate, or ids in order."
    require_same_lengths(label, output, "scores", remedy)
    relevance = label.items.numbers()[~output.column.missing()[label.row]].clip(0)
    ranked = (
        pl.DataFrame({"query": output.row, "score": output.items.numbers(), "relevance": relevance})
        # A candidate without a score is not retrieved.
        .with_columns(
            pl.col("score").fill_nan(-np.inf), pl.col("relevance") * pl.col("score").is_not_nan()
        )
        .sort("query", -pl.col("score"), "relevance")
        .with_columns(rank=output.rank + 1)
    )
    if shares_ties:
        ranked = ranked.with_columns(pl.col("relevance").mean().over("query", "score"))
    return _ranking(ranked, "query", len(output.lengths))


def _found(
    output: Lists, example: Ints, judgments: pl.DataFrame, depth: int | None, ties_ascend: bool
) -> _Ranking:
    whole = output
    if depth and not output.column.values.dtype.inner.is_nested():  # type: ignore[attr-defined]
        output = Lists(replace(output.column, values=output.column.values.list.head(depth)))
    doc, scores = _documents(output)
    ranked = pl.DataFrame({"query": output.row, "doc": doc})
    if scores is not None:
        ranked = ranked.sort(
            "query", pl.Series(scores), "doc", descending=[False, True, not ties_ascend]
        )
    found = ranked.with_columns(rank=output.rank + 1, example=example[output.row]).join(
        judgments.drop("rank"), on=["example", "doc"], maintain_order="left"
    )
    if len(again := found.filter(pl.struct("query", "doc").is_duplicated())):
        raise InputError(
            f"{output.column.place(again['query'][0])} lists {quoted(again['doc'][:1])} twice, "
            "which would count it twice. List each document once."
        )
    finds_nothing = found.is_empty() and len(ranked)
    if finds_nothing and not _documents(whole)[0].is_in(judgments["doc"].implode()).any():
        raise InputError(
            f"{output.column.place()} and the judgments share no document: "
            f"{quoted(ranked['doc'][:3])} against {quoted(judgments['doc'][:3])}. "
            "Spell the ids alike."
        )
    return _ranking(found, "query", len(output.lengths))


def _ranking(documents: pl.DataFrame, by: str, queries: int) -> _Ranking:
    relevant = documents.filter(pl.col("relevance") > 0)
    query, rank, relevance = (relevant[name].to_numpy() for name in (by, "rank", "relevance"))
    return _Ranking(query, rank, relevance, queries)


def _metric(stem: str, value: str | None = None) -> MetricDefinition:
    depth = None if value is None else whole_number(stem, value, "the number of top results", 10)
    # ir_measures takes mrr at a depth from MS MARCO's script, which breaks ties its own way.
    score = replace(_SCORES[stem], ties_ascend=stem == "mrr" and depth is not None)

    def for_classifiers(metric: MetricDefinition, dataset: Dataset, _: Options) -> MetricDefinition:
        is_classifier = shapes_of(dataset)[0] in (Shape.CLASSES, Shape.SCORES, Shape.CLASS_SCORES)
        return among_top_rows(stem, depth) if is_classifier and depth else metric

    return MetricDefinition(
        name=stem if depth is None else f"{stem}@{depth}",
        takes=InputKind(
            output_type="nested",
            decode=partial(_decode, score=score, depth=depth),
            shapes=_SHAPES,
            needs="a ranked list in each row",
            noun="query",
        ),
        bounds=SHARE,
        with_value=partial(_metric, stem),
        adapt=for_classifiers if stem in ("precision", "recall") else None,
    )


METRICS = (
    _metric("ndcg"),
    _metric("ndcg", "10"),
    _metric("map"),
    _metric("mrr"),
    _metric("precision", "10"),
    _metric("recall", "100"),
)
