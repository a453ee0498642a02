"""Makes rankings, tag sequences and boxes readable, for the examples in the HTML report."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from realgain import phrases
from realgain.arrays import Floats, Ints
from realgain.data.dataset import Dataset
from realgain.designs.sample import Sample
from realgain.metrics.box_precision import BOX
from realgain.metrics.entities import marked_entities
from realgain.metrics.lists import Lists, as_words
from realgain.metrics.retrieval import top_documents
from realgain.metrics.shapes import Shape
from realgain.page_records import Item, Outline, OutlinedExample

_TOP_DOCUMENTS = 10
_CLOSE_MATCH = 1 << 5  # The bit of IoU 0.75, the sixth of COCO's ten thresholds.
# The most characters of a sentence that the page shows.
_LONGEST_WORDS = 600


def outlined(
    dataset: Dataset, pair: Sample, rows: Ints, scores: Sequence[Floats]
) -> tuple[list[OutlinedExample], str]:
    """Describe two models' rankings, tags or boxes on the examples `rows`, for the HTML page.

    Returns (a description of each example, a legend), both empty for any other kind of output.
    `scores` has each model's score on every example.
    """
    shapes = pair.metric.takes.shapes
    has_draws = any(dataset.models[name][0].example is not None for name in pair.answers)
    if has_draws or not len(rows) or pair.metric.takes.output_type != "nested":
        return [], ""
    if Shape.BOXES in shapes:
        legend = "A mark says whether all the objects of a category were found."
        return _images(dataset, pair, rows), legend
    if Shape.JUDGMENTS in shapes:
        found = _queries(dataset, pair, rows)
        legend = f"Each model's first {_TOP_DOCUMENTS} documents, in order: ✓ relevant, ✗ not."
    elif Shape.TAGS in shapes and (found := _sentences(dataset, pair, rows)):
        legend = "Each model's entities: ✓ right, ✗ wrong."
    else:
        return [], ""

    def with_score(outline: Outline, value: float) -> Outline:
        score = phrases.score(value, percent=pair.metric.percent)
        return replace(outline, summary=f"{pair.metric.name} {score}")

    before, after = (each[rows] for each in scores)
    return [
        replace(
            e,
            baseline=with_score(e.baseline, old),
            candidate=with_score(e.candidate, new),
        )
        for e, old, new in zip(found, before, after, strict=True)
    ], legend


def _queries(dataset: Dataset, pair: Sample, rows: Ints) -> list[OutlinedExample]:
    def rankings(model: str) -> list[Outline]:
        outlines = [Outline("", []) for _ in rows]
        top = top_documents(pair.metric, dataset, dataset.models[model][0], rows, _TOP_DOCUMENTS)
        for query, doc, is_relevant in top.with_columns(pl.col("doc").fill_null("")).iter_rows():
            name = "(text)" if phrases.is_free_text(doc) else doc
            outlines[query].items.append(Item(name, is_relevant, phrases.shorten(doc, 80)))
        return outlines

    before, after = map(rankings, pair.answers)
    return [OutlinedExample(baseline=a, candidate=b) for a, b in zip(before, after, strict=True)]


def _sentences(dataset: Dataset, pair: Sample, rows: Ints) -> list[OutlinedExample]:
    label = as_words(pair.metric.label_of(dataset))
    if label.lengths.max() == 1:  # Each row is a single token, whose tag reads well as it is.
        return []
    words = _words(dataset, label, rows)

    def entities(tags: Lists) -> list[Outline]:
        outlines = [Outline("", []) for _ in rows]
        found = marked_entities(pair.metric, label, tags, rows)
        for sentence, start, length, kind, is_right in found.iter_rows():
            where = f"word {start + 1}" if length == 1 else f"words {start + 1}-{start + length}"
            text = " ".join(words[sentence][start : start + length])
            quoted = f"{kind} “{phrases.shorten(text, 80)}”" if text else None
            mark = None if tags is label else is_right
            outlines[sentence].items.append(Item(f"{kind} {where}", mark, quoted))
        return outlines

    outputs = (as_words(pair.metric.outputs_of(dataset.models[name][0])) for name in pair.answers)
    return [
        OutlinedExample(
            truth=truth,
            baseline=before,
            candidate=after,
            words=phrases.shorten(" ".join(own), _LONGEST_WORDS) or None,
        )
        for own, truth, before, after in zip(words, *map(entities, [label, *outputs]), strict=True)
    ]


def _words(dataset: Dataset, label: Lists, rows: Ints) -> list[list[str]]:
    """Return the words of each sentence in `rows`, to show beside its tags in `label`.

    They come from the first text column with exactly one word per tag. Without one, each is [].
    """
    for column in (*dataset.examples.inputs, *dataset.examples.roleless):
        if column.values.dtype in (pl.String, pl.List(pl.String)):
            cells = column.take(rows).values
            cells = cells.str.extract_all(r"\S+") if cells.dtype == pl.String else cells
            if np.array_equal(cells.list.len().fill_null(0), label.lengths[rows]):
                return [[word or "" for word in cell or ()] for cell in cells.to_list()]
    return [[] for _ in rows]


def _images(dataset: Dataset, pair: Sample, rows: Ints) -> list[OutlinedExample]:
    labels = as_words(pair.metric.label_of(dataset)).take(rows).column.values.to_list()
    has_thresholds = "@" not in pair.metric.name
    examples = []
    for row, objects in zip(rows, labels, strict=True):
        names = [str(each["category_id"]) for each in objects or () if not each.get("iscrowd")]
        before, after = (
            _detections(np.frombuffer(each.output[row], BOX), names, has_thresholds)
            for each in pair.answers.values()
        )
        examples.append(OutlinedExample(baseline=before, candidate=after))
    return examples


def _detections(boxes: np.ndarray, names: list[str], has_thresholds: bool) -> Outline:
    """Summarise a detector's boxes on one image for display, as in "finds 2 of 3 objects".

    `boxes` holds both true and predicted boxes. `names` has the category of each true object.
    """
    is_object = np.isnan(boxes["score"])
    objects, found = boxes["category"][is_object], boxes[~is_object & (boxes["ignored"] & 1 == 0)]
    hits = found[found["hit"] & 1 > 0]
    summary = f"finds {len(hits):,} of {phrases.count(len(objects), 'object')}"
    if has_thresholds and len(hits):
        summary += f", {(hits['hit'] & _CLOSE_MATCH > 0).sum():,} closely (IoU 0.75)"
    summary += f"; {phrases.count(len(found) - len(hits), 'false box', 'false boxes')}"
    items = []
    for category, name in dict(zip(objects.tolist(), names, strict=True)).items():
        matched, present = (hits["category"] == category).sum(), (objects == category).sum()
        items.append(Item(f"category {name}: {matched} of {present}", bool(matched == present)))
    return Outline(summary, items)
