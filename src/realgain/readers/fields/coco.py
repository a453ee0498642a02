"""Read COCO annotations, and detections: a list of `{image_id, category_id, bbox, score}`."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from realgain.errors import InputError
from realgain.findings import Doubt, Finding, note
from realgain.flags import flag
from realgain.phrases import count, quoted
from realgain.readers.cells import from_objects, valid_text
from realgain.readers.column import natural_order
from realgain.readers.files import read_text
from realgain.readers.readings import ChangedTables
from realgain.readers.table import Facts, Table
from realgain.records import Check
from realgain.roles import Roles

TRUTH, OUTPUT = "COCO annotations", "COCO detections"

_SECTION = re.compile(r'"(images|annotations|categories|licenses)"\s*:\s*\[\s*\{')
# With fewer boxes than this, a pattern in their numbers may be chance.
_ENOUGH_BOXES = 30
_LVIS_FIELDS = {"neg_category_ids", "not_exhaustive_category_ids"}


def is_truth(head: str) -> bool:
    """Whether a file that starts with `head` holds COCO annotations."""
    is_one_object = head.lstrip().startswith("{") and not re.match(r"[^\n]*\}\r?\n\{", head)
    return is_one_object and bool(_SECTION.search(head))


def is_output(head: str) -> bool:
    """Whether a file that starts with `head` holds COCO detections."""
    keys = ("image_id", "category_id", "bbox", "score")
    return head.lstrip().startswith("[") and all(f'"{key}"' in head for key in keys)


def read(path: Path, reference: Path) -> Table:
    """Build a table with a row for each image: its true objects and the model's detections."""
    truth = _json(reference)
    try:
        images = sorted(truth["images"], key=lambda image: image["id"])
        objects = _boxes(truth["annotations"], reference, "iscrowd")
        listed = [str(_id(each["id"])) for each in truth.get("categories", ())]
    except (KeyError, TypeError):
        raise InputError(
            f'{reference} is not COCO annotations, which have "images" and "categories", each '
            'with an "id", and "annotations".'
        ) from None
    if any(_LVIS_FIELDS & image.keys() for image in images):
        raise InputError(
            f"{reference} holds LVIS annotations, which leave most categories unchecked in each "
            "image, so COCO's AP would be wrong. Score each run with the LVIS API, and compare "
            "the runs' scores."
        )
    annotated = set(objects["category_id"])
    if listed:  # pycocotools scores no other category.
        objects = objects.filter(pl.col("category_id").is_in(listed))
    results = _json(path)
    results = results.get("annotations") if isinstance(results, dict) else results
    if not isinstance(results, list):
        raise InputError(f"{path} is not COCO results, which are a list of detections.")
    detections = _boxes(results, path, "score")

    frame = _images(images, reference)
    unknown = detections["image"].filter(~detections["image"].is_in(frame["key"].implode()))
    if len(unknown):
        raise InputError(
            f"{path} has {count(len(unknown), 'detection')} for images that are not in "
            f"{reference}: {quoted(unknown.unique(maintain_order=True), 3)}, where it has "
            f"{quoted(frame['key'], 3)}. Give the annotations of these images, with the same ids."
        )
    _require_coco_boxes(detections["bbox"], objects["bbox"], path)
    for name, boxes in (("objects", objects), ("detections", detections)):
        by_image = boxes.group_by(key="image").agg(pl.struct(pl.exclude("image")).alias(name))
        frame = frame.join(by_image, on="key", how="left", maintain_order="left")
    notes = [*_unknown_categories(detections, annotated, listed, path), *_notes(frame, path)]
    for field, what in (("segmentation", "masks"), ("keypoints", "keypoints")):
        if results and field in results[0]:
            notes.append(note(f"The boxes were scored, and not the {what}."))
    # Labelling tools write a constant score into true annotations.
    if len({str(each.get("score")) for each in truth["annotations"]}) > 2:
        doubt = Doubt(
            headline="the reference may be a model's output",
            message=f"The annotations in {reference} have scores, as a model's detections do.",
            remedy=f"Check that {flag('reference')} names the true annotations.",
        )
        notes.append(doubt)
    return Table(
        frame=frame.drop("key").with_columns(pl.col("objects", "detections").fill_null([])),
        origin=str(path),
        roles=Roles(id=("image",), label="objects", prediction="detections"),
        facts=Facts(metrics=("coco-ap",), notes=tuple(notes)),
    )


def _json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}. Write it again.") from None


def _images(images: list[dict[str, Any]], path: Path) -> pl.DataFrame:
    """Convert COCO's `images` list to a frame with a row per image: its id and other fields."""
    fields = {key for image in images for key, value in image.items() if _is_plain(value)}
    columns = {
        valid_text(key): [
            valid_text(str(image[key])) if _is_plain(image.get(key)) else None for image in images
        ]
        for key in sorted(fields - {"id", "key", "image", "objects", "detections"})
    }
    ids = from_objects("image", [_id(image["id"]) for image in images])
    if ids.is_empty() or ids.dtype.is_nested() or ids.null_count():
        raise InputError(f'{path} does not list its "images", each with an id. Add them.')
    if len(repeated := ids.filter(ids.is_duplicated())):
        raise InputError(
            f"{path} has two images with the id {quoted(repeated, 1)}. Number each once."
        )
    return pl.DataFrame({"image": ids, "key": ids.cast(pl.String)} | columns)


def _id(value: Any) -> Any:
    """Normalise an id as pycocotools matches it, so that 1.0 becomes 1."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return valid_text(value) if isinstance(value, str) else value


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int | float)


def _boxes(entries: list[Any], path: Path, number: str) -> pl.DataFrame:
    """Convert COCO detections or annotations to a frame with a row for each bounding box.

    `number` names the numeric field to keep beside the box: "score" or "iscrowd".
    """
    rows = []
    for place, entry in enumerate(entries, start=1):
        try:
            x, y, width, height = entry["bbox"]
            value = entry["score"] if number == "score" else entry.get(number) or 0
            if not math.isfinite(x + y + width + height + value):
                raise ValueError
            ids = str(_id(entry["image_id"])), str(_id(entry["category_id"]))
            rows.append((*ids, *map(float, (x, y, width, height, value))))
        except (KeyError, TypeError, ValueError, OverflowError):
            kind, also = ("detection", ", a score") if number == "score" else ("annotation", "")
            raise InputError(
                f"{path}, {kind} {place:,} lacks an image_id, a category_id{also} or a bbox of "
                "four numbers. Only boxes are scored, not masks or keypoints."
            ) from None
        if number == "iscrowd" and value not in (0, 1):
            raise InputError(f"{path}, annotation {place:,}: iscrowd is {value:g}. Write 0 or 1.")
    sides = ["x", "y", "width", "height"]
    schema = {"image": str, "category_id": str} | dict.fromkeys([*sides, number], float)
    boxes = pl.DataFrame(rows, schema, orient="row")
    return boxes.with_columns(bbox=pl.concat_list(sides)).drop(sides)


def _require_coco_boxes(boxes: pl.Series, objects: pl.Series, path: Path) -> None:
    """Raise InputError if the boxes look like corners or fractions, not COCO's x, y, w, h.

    Such boxes would match nothing, and look like a poor model.
    """

    def as_corners(each: pl.Series) -> pl.Series:
        x, y, third, fourth = (each.list.get(at) for at in range(4))
        return (third >= x) & (fourth >= y)

    def as_shares(each: pl.Series) -> pl.Series:
        return each.list.max() <= 1.5

    if min(len(boxes), len(objects)) < _ENOUGH_BOXES:
        return
    for fits, what in ((as_shares, "shares of the image"), (as_corners, "two corners")):
        if fits(boxes).all() and fits(objects).sum() < 0.7 * len(objects):
            raise InputError(
                f"The boxes in {path} look like {what}, such as {boxes[0].to_list()}. Write them "
                "as COCO does: [left, top, width, height], in pixels."
            )


def _unknown_categories(
    detections: pl.DataFrame, annotated: set[str], listed: list[str], path: Path
) -> Iterator[Finding]:
    """Report any detected object categories that the annotations lack.

    Yield a `Doubt` (a suspected mistake that can hold back the verdict) if the model seems to have
    numbered the categories its own way, and otherwise a plain warning.
    """
    # The model may have numbered the `listed` categories 0, 1, 2... instead of using their ids. The
    # doubt then asks for the comparison to be retried with those numbers mapped to the ids.
    found = set(detections["category_id"].unique())
    if not (strays := sorted(found - annotated.union(listed))):
        return
    message = (
        f"{path} has categories that the annotations lack ({quoted(strays, 3)}), and their "
        "detections are not scored."
    )
    remedy = "If these are the model's own class numbers, map them to the annotations' ids."
    places = enumerate(sorted(listed, key=natural_order), start=0 if "0" in found else 1)
    ids = {str(place): category for place, category in places}
    if not found <= ids.keys():
        yield Check("outputs", "warn", message, remedy)
        return
    yield Doubt(
        headline="some detections have unknown categories",
        message=message,
        remedy=remedy,
        reading=ChangedTables("with the categories renumbered", partial(_renumbered, ids)),
    )


def _renumbered(ids: dict[str, str], table: Table) -> Table:
    """Return the table with each detection's category number replaced by its COCO id from `ids`.

    A table whose categories are all valid ids already is returned unchanged.
    """
    # For a model that may have written positions in the list of categories, not COCO's ids.
    found = set(table.frame["detections"].explode().struct.field("category_id").drop_nulls())
    if found <= set(ids.values()):
        return table
    detection = pl.element().struct.with_fields(pl.field("category_id").replace(ids))
    return replace(table, frame=table.frame.with_columns(pl.col("detections").list.eval(detection)))


def _notes(frame: pl.DataFrame, path: Path) -> Iterator[Check]:
    if empty := frame["detections"].null_count():
        message = (
            f"{path} has no detection in {empty:,} of the {count(len(frame), 'image')}; "
            "their objects count as missed."
        )
        missed = (frame["detections"].is_null() & frame["objects"].is_not_null()).sum()
        if missed > len(frame) / 4:
            remedy = "If the model did not see them, remove them from the annotations."
            yield Check("same-examples", "warn", message, remedy)
        else:
            yield Check("same-examples", "pass", message)
