"""Detect object-detection outputs that were post-processed differently between models.

The boxes may have been cut at another confidence, left with duplicates, or rescaled.
"""

import numpy as np
import polars as pl

from realgain.checks.outputs.items import LEAST, Items, Listed
from realgain.checks.outputs.unequal.step import Step

# Only this many of each image's most confident detections are compared, as the work is quadratic.
_SUREST = 20
# The columns of a box's start and size, along each axis.
_AXES = (("x", "width"), ("y", "height"))


def overlaps(boxes: pl.DataFrame, others: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """Join two tables of boxes on the columns `on`, and add each pair's overlap as `iou`.

    That is their intersection over union. The columns of `others` get the suffix `_right`.
    """
    shared = pl.lit(1.0)
    for start, size in _AXES:
        low, other = pl.col(start), pl.col(f"{start}_right")
        high = pl.min_horizontal(low + pl.col(size), other + pl.col(f"{size}_right"))
        shared *= (high - pl.max_horizontal(low, other)).clip(0)
    areas = pl.col("width") * pl.col("height") + pl.col("width_right") * pl.col("height_right")
    return boxes.join(others, on).with_columns(iou=(shared / (areas - shared)).fill_nan(0))


def surest(boxes: pl.DataFrame) -> pl.DataFrame:
    """Return the 20 most confident detections of each image."""
    return boxes.filter(pl.col("place") <= _SUREST)


def _repeats(boxes: pl.DataFrame) -> pl.DataFrame:
    """Return `boxes` with a column `iou` that shows how nearly each box duplicates another.

    It is the box's largest overlap (intersection over union) with a more confident box of the same
    image and category.
    """
    pairs = overlaps(boxes, surest(boxes), ["row", "key"])
    most = pairs.filter(pl.col("place") > pl.col("place_right")).group_by("row", "place")
    joined = boxes.join(most.agg(pl.max("iou")), ["row", "place"], "left", maintain_order="left")
    return joined.with_columns(pl.col("iou").fill_null(0))


def _unsuppressed(items: Items, run: Listed, peer: Listed) -> Step | None:
    """Flag `run` if many of its boxes overlap each other, unlike another model's (`peer`).

    It may have been saved without non-maximum suppression, which removes duplicate detections.
    """
    own, other = (_repeats(surest(each.items))["iou"].to_numpy() for each in (run, peer))
    if not len(other):
        return None
    # The peer's limit on overlap: what nearly all its boxes stay under, rounded up to twentieths.
    most = max(0.5, np.ceil(np.quantile(other, 0.995) * 20) / 20)
    if (repeated := (own > most).sum()) < max(4 * LEAST, len(own) / 20):
        return None
    return Step(
        model=run.model,
        headline=f"{run.name} may have been saved with less non-maximum suppression",
        evidence=f"{repeated / len(own):.0%} of the detections of {run.name} overlap a surer one "
        f"by an IoU above {most:g}, and hardly any of those of {peer.name}.",
        reading=items.changing(
            f"without the detections that overlap a surer one by over {most:g}",
            lambda boxes: _repeats(boxes).filter(pl.col("iou") <= most),
        ),
    )


def _way_back(boxes: pl.DataFrame, objects: pl.DataFrame) -> list[pl.Expr]:
    """Return expressions that rescale and shift the predicted `boxes` onto the true `objects`.

    The list is empty if that would not clearly improve the fit.
    """
    # Only the centres are fitted, since boxes that are too large are a model's own error.
    pairs = overlaps(surest(boxes), objects, ["row", "key"]).filter(pl.col("iou") > 0.1)
    pairs = pairs.sort("iou", "row", "place").unique(["row", "x_right", "y_right"], keep="last")
    moves = []
    for start, size in _AXES if len(pairs) >= 6 * LEAST else ():
        given, true = (
            (pairs[start + side] + pairs[size + side] / 2).to_numpy() for side in ("", "_right")
        )
        left = error = given - true
        for _ in range(3):  # Fitted without the worst matches, which are with other objects.
            near = abs(left) <= np.quantile(abs(left), 0.8)
            (spread, along), (_, noise) = np.cov(true[near], error[near])
            # The noise keeps the stretch at 0 where the objects hardly move, as for a fixed camera.
            stretch = along / (spread + noise + 1e-12)
            shift = np.mean(error[near] - stretch * true[near])
            left = error - stretch * true - shift
        # The move must remove a fifth of the error, and more than it could by luck.
        if np.median(abs(left)) < (0.8 - 2 / np.sqrt(len(left))) * np.median(abs(error)):
            moves += [(pl.col(start) - shift) / (1 + stretch), pl.col(size) / (1 + stretch)]
    return moves


def displaced(items: Items, run: Listed) -> Step | None:
    """Flag `run` if its boxes fit the true ones far better when all are scaled or shifted alike.

    They may be in the coordinates of a resized or padded image.
    """
    if not _way_back(run.items, items.relevant):
        return None
    return Step(
        model=run.model,
        headline=f"the boxes of {run.name} may be those of a resized or padded image",
        evidence=f"The boxes of {run.name} fit far better once all are stretched or shifted alike.",
        reading=items.changing(
            "with the boxes moved back",
            lambda boxes: boxes.with_columns(_way_back(boxes, items.relevant)),
        ),
        remedy="Give each box in the pixels of the original image.",
    )


def _confident_only(items: Items, run: Listed, peer: Listed) -> Step | None:
    """Flag `run` if it seems to use a higher confidence threshold than another model (`peer`)."""
    if run.items.is_empty() or len(peer.items) < 1.05 * len(run.items):
        return None
    least = float(run.items["score"].to_numpy().min())
    if (below := (peer.items["score"] < least).sum()) < max(4 * LEAST, len(peer.items) / 20):
        return None
    return Step(
        model=run.model,
        headline=f"{run.name} may have been saved from a higher confidence on",
        evidence=f"No detection of {run.name} scores under {least:.2g}, and "
        f"{below / len(peer.items):.0%} of those of {peer.name} do.",
        reading=items.keeping(
            f"with only the detections from {least:.2g} up", pl.col("score") >= least
        ),
        remedy="Save every model's detections from the same low confidence on, such as 0.001.",
    )


def _unscored(items: Items, run: Listed, peer: Listed) -> Step | None:
    """Flag an object detector (`run`) that gives all its detections the same confidence.

    It is flagged only if the confidences of another detector (`peer`) do vary.
    """
    own, other = (each.items["score"].n_unique() for each in (run, peer))
    if own > 1 or other < LEAST or len(run.items) < 4 * LEAST:
        return None
    return Step(
        model=run.model,
        headline=f"the confidences of {run.name} may have been lost",
        evidence=f"Every detection of {run.name} has the same score, unlike those of {peer.name}.",
        reading=items.changing(
            "with one score for every detection", lambda t: t.with_columns(score=1.0)
        ),
    )


FINDERS = (_confident_only, _unsuppressed, _unscored)
