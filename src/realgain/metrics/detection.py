"""Compute COCO's average precision (AP) for object detection, using pycocotools."""

import contextlib
import io
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from realgain.arrays import Array, Floats
from realgain.data.dataset import Dataset
from realgain.errors import InputError, import_extra
from realgain.findings import Doubt, Finding
from realgain.metrics.box_precision import BOX, BoxPrecision
from realgain.metrics.definition import (
    SHARE,
    Decoded,
    InputKind,
    MetricDefinition,
    RunOutputs,
)
from realgain.metrics.lists import Lists, as_lists, first_cell
from realgain.metrics.parameters import share
from realgain.metrics.shapes import Shape
from realgain.options import Options
from realgain.progress import track
from realgain.readers.column import Column

# For each image and category, as in COCO's own evaluation.
_MOST_DETECTIONS = 100
# The size of one batch for pycocotools, and of one step of the progress bar.
_IMAGES_AT_ONCE = 250
# The boxes' format is doubted only with this many detections, and at an IoU up to the next.
_ENOUGH_BOXES = 30
_USUAL_IOU = 0.75


def _decode(metric: MetricDefinition, dataset: Dataset, options: Options, ious: Floats) -> Decoded:
    """Return each image's true boxes, and which of each model's detected boxes match them.

    `ious` lists how much two boxes must overlap to match, such as 0.5 and 0.75.
    """
    label = _require_boxes(metric.label_of(dataset), ("category_id", "bbox"))
    categories = field_of(label, "category_id").classes().names

    runs = []
    notes: list[Finding] = []
    for model, run in dataset.runs_by_model():
        output = _require_boxes(metric.column_of(run), ("category_id", "bbox", "score"))
        images = _matched(label.take(run.example), output, categories, ious)
        runs.append(RunOutputs(images, lambda objects: objects, output.column.missing()))
        if ious[0] <= _USUAL_IOU:
            notes += _doubts_of_boxes(model, output.column, np.frombuffer(b"".join(images), BOX))
    return Decoded(_matched(label, None, categories, ious), runs, notes=notes)


def _doubts_of_boxes(model: str, column: Column, boxes: Array) -> Iterator[Doubt]:
    """Flag a model's box format as a suspected mistake if its surest detections nearly all miss.

    That is, if under a tenth of them match a true object.
    """
    is_object = np.isnan(boxes["score"])
    detections = boxes[~is_object & (boxes["ignored"] & 1 == 0)]
    surest = detections[np.argsort(-detections["score"], kind="stable")[: is_object.sum()]]
    hits = int((surest["hit"] & 1).sum())
    if len(surest) >= _ENOUGH_BOXES and hits < len(surest) / 10:
        yield Doubt(
            headline=f"the boxes of {model} may be in another format",
            message=f"Only {hits:,} of the {len(surest):,} surest detections in {column.place()} "
            "find an object.",
            remedy="Check that each box is [left, top, width, height], not a centre, in the pixels "
            "of the original image, and that the categories have the annotations' ids.",
            models=(model,),
        )


def _require_boxes(column: Column, fields: tuple[str, ...]) -> Lists:
    lists = as_lists(column)
    if lists is not None and not any(field_of(lists, name).missing().any() for name in fields):
        return lists
    raise InputError(
        f"{column.place()} holds {first_cell(column)}, and coco-ap needs a list of boxes for each "
        f"image, each with {', '.join(fields)}. COCO's own files can be given as they are."
    )


def field_of(boxes: Lists, name: str) -> Column:
    """Return one field of every box, blank where the boxes lack it."""
    items = boxes.items
    present = isinstance(items.values.dtype, pl.Struct) and name in items.values.struct.fields
    values = items.values.struct.field(name) if present else pl.Series(name, [None] * len(items))
    return replace(items, values=values)


def _records(boxes: Lists, categories: list[str]) -> pl.DataFrame:
    """Return the boxes as a table for pycocotools, leaving out any not in `categories`."""
    found, corners = field_of(boxes, "category_id").classes(), as_lists(field_of(boxes, "bbox"))
    if len(boxes.row) and (corners is None or (corners.lengths != 4).any()):
        raise InputError(
            f"In {boxes.column.place()}, each bbox must be [left, top, width, height]."
        )
    number = {name: place for place, name in enumerate(categories)}
    return pl.DataFrame(
        {
            # pycocotools takes a match with the id 0 for no match.
            "id": np.arange(1, len(boxes.row) + 1),
            "image_id": boxes.row,
            "category_id": np.array([*(number.get(n, -1) for n in found.names), -1])[found.codes],
            "bbox": (np.zeros(0) if corners is None else corners.items.numbers()).reshape(-1, 4),
            "score": np.nan_to_num(field_of(boxes, "score").numbers()),
            "iscrowd": np.nan_to_num(field_of(boxes, "iscrowd").numbers()).astype(np.int64),
        }
    ).filter(pl.col("category_id") >= 0)


def _matched(label: Lists, output: Lists | None, categories: list[str], ious: Floats) -> Array:
    objects = _records(label, categories)
    whole = objects.filter(iscrowd=0)
    images, parts = [whole["image_id"].to_numpy()], [_boxes(whole["category_id"], np.nan)]
    if output is not None:
        detections = (
            _records(output, categories)
            .sort("image_id", "score", descending=[False, True], maintain_order=True)
            .filter(pl.int_range(pl.len()).over("image_id", "category_id") < _MOST_DETECTIONS)
        )
        boxes = _boxes(detections["category_id"], detections["score"])
        boxes["hit"], boxes["ignored"] = _match(objects, detections, ious)
        images.append(detections["image_id"].to_numpy())
        parts.append(boxes)
    image = np.concatenate(images)
    ordered = np.concatenate(parts)[np.argsort(image, kind="stable")]
    stops = np.cumsum(np.bincount(image, minlength=len(label.lengths)))
    return np.array([each.tobytes() for each in np.split(ordered, stops[:-1])], dtype=object)


def _match(objects: pl.DataFrame, detections: pl.DataFrame, ious: Floats) -> Array:
    """Match detected boxes to true ones with pycocotools, at each overlap threshold in `ious`.

    Returns a 2 × detections array of bit masks, with a bit for each threshold. The first row says
    where the detection matches a true box. The second says where it is ignored, because that box
    marks a crowd.
    """
    coco, cocoeval = (
        import_extra(f"pycocotools.{name}", extra="coco", needed_for="coco-ap")
        for name in ("coco", "cocoeval")
    )
    # Each image and category that has both goes in as an image of its own, since pycocotools
    # would otherwise spend its time on those that have nothing to match.
    keys = ["image_id", "category_id"]
    cells = objects.join(detections, on=keys, how="semi").unique(keys).select(keys)
    cells = cells.with_row_index("cell")
    sides = [
        side.join(cells, on=keys, maintain_order="left").with_columns(
            image_id="cell", category_id=0, area=1
        )
        for side in (objects, detections.with_columns(id=pl.int_range(1, pl.len() + 1)))
    ]

    def indexed(side: pl.DataFrame, images: range) -> Any:
        index = coco.COCO()
        index.dataset = {
            "images": [{"id": each} for each in images],
            "categories": [{"id": 0}],
            "annotations": side.filter(pl.col("cell").is_between(images[0], images[-1])).to_dicts(),
        }
        index.createIndex()
        return index

    flags, bits = np.zeros((2, len(detections) + 1), dtype=np.uint16), 1 << np.arange(len(ious))
    starts = range(0, len(cells), _IMAGES_AT_ONCE)
    for start in track(starts, "Matching boxes", len(starts)):
        images = range(len(cells))[start : start + _IMAGES_AT_ONCE]
        with contextlib.redirect_stdout(io.StringIO()):
            matcher = cocoeval.COCOeval(*(indexed(side, images) for side in sides), "bbox")
            matcher.params.iouThrs, matcher.params.areaRng = ious, [[0, 2]]
            matcher.evaluate()
        for each in matcher.evalImgs:
            flags[:, each["dtIds"]] = bits @ (each["dtMatches"] > 0), bits @ each["dtIgnore"]
    return flags[:, 1:]


def _boxes(category: pl.Series, score: Any) -> Array:
    boxes = np.zeros(len(category), BOX)
    boxes["category"], boxes["score"] = category, score
    return boxes


def _coco_ap(value: str | None = None) -> MetricDefinition:
    name, ious = "coco-ap", np.linspace(0.5, 0.95, 10)
    if value is not None:
        ious = np.array([share(name, value, "the IoU threshold", 0.5)])
        name += f"@{ious[0]:g}"
    return MetricDefinition(
        name=name,
        takes=InputKind(
            output_type="nested",
            decode=partial(_decode, ious=ious),
            shapes=frozenset({Shape.BOXES}),
            needs="a list of boxes for each image, each with a category_id and a bbox",
            noun="image",
        ),
        scorer=partial(BoxPrecision, thresholds=len(ious)),
        bounds=SHARE,
        with_value=_coco_ap,
    )


METRICS = (_coco_ap(), _coco_ap("0.5"))
