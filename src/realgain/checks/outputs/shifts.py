"""Detect outputs that are one row out of line with their labels, and rankings in reverse."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.arrays import Floats
from realgain.checks.outputs.agreement import sums_to_end
from realgain.checks.outputs.chance import IN_ORDER, perfect_ranking
from realgain.checks.outputs.inspection import Inspection, Outputs, warning
from realgain.checks.outputs.items import Items, Listed
from realgain.checks.outputs.unequal.boxes import overlaps
from realgain.findings import Doubt, Finding

# A shift is sought only in a stretch of at least this many rows.
_LEAST_ROWS = 15
# In standard errors. The shift may start anywhere, so this is higher than for one test.
_CLEAR = 4.5
# How many earlier labels a naive forecast, such as a moving average, may be made of.
_PAST_ROWS = 8
_REPAIRED = 0.75
"""The share of another model's agreement with the labels that a shift must restore."""
_REMEDY = "Look for a header or a line that was lost or added, and write the ids with the outputs."


def shifted(seen: Inspection, run: Outputs) -> Doubt | None:
    """Detect a model's outputs (`run`) that are off by one row, as after a lost line in a file.

    Returns a `Doubt` that describes the suspected mistake, or None.
    """
    if len(run.values) < 2 * _LEAST_ROWS or not (_fades(run) or _is_sorted_by_class(run)):
        return None
    for lag in (1, -1):
        moved, own = run.agreement(lag), run.gain_over_chance
        start = int(sums_to_end(moved - own).argmax())
        moved, own = moved[start:], own[start:]
        if len(moved) < _LEAST_ROWS:
            continue
        if _is_sorted_by_class(run):
            # Within a class the gains and losses cancel, and only its ends can tell.
            ends = np.count_nonzero(np.diff(run.truth[start:])) + 1
            is_shifted = (moved - own).sum() > _CLEAR * math.sqrt(ends) * abs(moved - own).max()
        else:
            is_shifted = moved.sum() > max(_CLEAR * math.sqrt(len(moved)), 2 * own.sum())
            # Two lucky hits on a rare class are many standard errors, but no pattern.
            is_shifted = is_shifted and _z(moved) > 3.3 and not run.labels_follow_each_other
        if is_shifted:
            return _doubt(seen, run, lag, 0 if start < len(run.values) / 10 else start)
    return None


def _fades(run: Outputs) -> bool:
    """Whether the outputs do little better than guessing from some row to the end of the file.

    That happens when a skipped row puts all later outputs out of line with their labels.
    """
    sums = sums_to_end(run.gain_over_chance)[:-_LEAST_ROWS]
    return bool((sums < 3 * np.sqrt(len(run.values) - np.arange(len(sums)))).any())


def _is_sorted_by_class(run: Outputs) -> bool:
    is_in_blocks = run.kind == "class" and np.mean(run.truth[1:] == run.truth[:-1]) > 0.8
    return bool(is_in_blocks) and run.labels_follow_each_other


def _z(gains: Floats) -> float:
    return float(gains.sum() / (math.sqrt(gains @ gains) or 1))


def _doubt(seen: Inspection, run: Outputs, lag: int, start: int) -> Doubt:
    source = np.arange(len(seen.order))
    late = seen.from_row(run, start)[seen.order]
    source[seen.order[late]] = np.roll(seen.order, -lag)[late]
    since = f", from about row {seen.row_number(run, start):,} on" if start else ""
    words = f"with the outputs of {run.name} moved one row"
    return seen.doubt(
        run,
        headline=f"the outputs of {run.name} may be one row out of line",
        message=f"{_finding(run.name, lag)}{since}.",
        remedy=_REMEDY,
        reading=None if run.has_draws else seen.changing(words, [run], lambda v: v[source]),
    )


def _finding(name: str, lag: int) -> str:
    side = "up" if lag > 0 else "down"
    return f"The outputs of {name} fit the label one row {side} better than their own"


def shifted_lists(seen: Inspection) -> Iterator[Doubt]:
    """Yield a suspected mistake for each model whose lists, such as search results, look wrong.

    They may be off by one row, sorted worst first, or too perfect to be real.
    """
    if seen.kind not in ("ranking", "sets", "boxes") or not (items := Items(seen)).are_listed:
        return
    for run in items.runs:
        hits = {}
        for lag in (0,) if seen.kind == "boxes" else (0, 1, -1):
            label_of = np.empty_like(seen.order)
            label_of[seen.order] = np.roll(seen.order, lag)
            moved = run.items.with_columns(row=pl.lit(pl.Series(label_of)).gather(pl.col("row")))
            hits[lag] = len(moved.join(items.relevant, on=["row", "key"], how="semi"))
        lag = max(hits, key=hits.__getitem__)
        if hits[lag] > 1.5 * hits[0] + _CLEAR * math.sqrt(hits[lag]):
            yield Doubt(
                headline=f"the outputs of {run.name} may be one row out of line",
                message=f"{_finding(run.name, lag)}.",
                remedy=_REMEDY,
                models=(run.model,),
                metric=seen.metric.name,
            )
        elif seen.kind != "sets" and _is_upside_down(items, run):
            item = "box" if seen.kind == "boxes" else "document"
            yield Doubt(
                headline=f"the rankings of {run.name} may be upside down",
                message=f"{run.name} ranks a right {item} lower than a random order would.",
                remedy=f"Give the best {item} the highest score, or without scores list it first.",
                models=(run.model,),
                metric=seen.metric.name,
            )
        elif seen.kind == "ranking":
            yield from filter(None, [perfect_ranking(items, run)])


def _is_upside_down(items: Items, run: Listed) -> bool:
    """Whether the run puts relevant documents clearly lower than a random order would."""
    # Documents with equal scores are in no order.
    place = pl.coalesce(-pl.col("score"), "place").rank().over("row")
    depths = run.items.with_columns(depth=(place - 0.5) / pl.len().over("row") - 0.5)
    found = depths.join(items.relevant, on=["row", "key"], how="semi")
    if items.seen.kind == "boxes":
        # Each of an image's first objects counts once: its further detections are rightly unsure.
        objects = items.relevant.with_row_index("object").group_by("row").head(20)
        found = overlaps(found, objects, ["row", "key"]).filter(pl.col("iou") > 0.5)
        found = found.group_by("object").agg(pl.min("depth"))
    return _z(found["depth"].to_numpy()) > _CLEAR


def shifted_series(seen: Inspection, run: Outputs) -> Finding | None:
    """Detect forecasts that fit the previous or next row's true value better than their own.

    Returns a `Doubt` if they seem saved in the wrong rows, a warning if they may just lag, or None.
    """
    # Forecasts that run ahead of the labels must be misaligned. A poor forecast trails the labels
    # by itself, so that only warns, unless moving it by a row makes its errors those of another
    # model.
    if (
        run.kind != "number"
        or len(run.values) < 4 * _LEAST_ROWS
        or (peer := seen.peer(run)) is None
    ):
        return None
    for lag in (1, -1):
        gains, of_peer = (each.agreement(lag) - each.gain_over_chance for each in (run, peer))
        ends = np.linspace(0, 0.8 * len(gains), 9).astype(int)
        start = max(ends, key=lambda start: _z(gains[start:]))
        if _z(gains[start:]) < 3.5 or _z(of_peer[start:]) > -2:
            continue
        if run.model in vocabulary.MEANT_TO_LAG or _is_made_of_past_labels(run, lag):
            return None
        if lag < 0 and run.agreement(lag).mean() < _REPAIRED * peer.gain_over_chance.mean():
            # No forecast runs ahead of its labels, and moving this one by a row repairs little.
            headline = f"the outputs of {run.name} may be in another order than the labels"
            message = f"{_finding(run.name, lag)}, and neither as well as those of {peer.name}."
            return seen.doubt(run, headline=headline, message=message, remedy=IN_ORDER)
        if lag < 0 or _errs_alike_when_moved(run, peer, int(start)):
            return _doubt(seen, run, lag, int(start))
        return warning(
            f"{_finding(run.name, lag)}, unlike those of {peer.name}.",
            "Check that each forecast stands in the row of the time that it is for.",
        )
    return None


def _errs_alike_when_moved(run: Outputs, peer: Outputs, start: int) -> bool:
    """Whether the forecasts in `run` seem saved one row too low, from row `start` on.

    The sign is that, once moved up, they miss on the same rows as `peer`, another model.
    """
    # Two forecasts of the same row miss the same surprises. One that only lags, once moved, has
    # already seen its label, and misses none.
    truth = run.truth[start:-1] - run.truth[start:-1].mean()
    outputs = np.array([peer.values[start:-1], run.values[start:-1], run.values[start + 1 :]])
    errors = outputs - np.outer(outputs @ truth / (truth @ truth or 1), truth)
    if not errors.std(axis=1).all():
        return False
    _, as_given, moved = np.corrcoef(errors)[0]
    return bool(moved > max(as_given + 0.1, 0.3))


def _is_made_of_past_labels(run: Outputs, lag: int) -> bool:
    past = [np.roll(run.truth, lag * back) for back in range(1, _PAST_ROWS + 1)]
    table = np.column_stack([np.ones(len(run.truth)), *past])[_PAST_ROWS:-_PAST_ROWS]
    values = run.values[_PAST_ROWS:-_PAST_ROWS]
    residuals = values - table @ np.linalg.lstsq(table, values, rcond=None)[0]
    return bool(residuals.var() < 0.03 * values.var())
