"""Detect rankings, boxes, label sets or tags that were cut off, filtered, renamed or empty."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from realgain.checks.outputs.inspection import Inspection
from realgain.checks.outputs.items import LEAST, Items, Listed
from realgain.checks.outputs.unequal import boxes, rankings, tags
from realgain.checks.outputs.unequal.step import Step, failures
from realgain.phrases import cited, count

# About how many items are matched with the labels, to see what each class stands for.
_ITEMS_FOR_NAMES = 20_000


def in_lists(seen: Inspection) -> Iterator[Step]:
    """Flag runs whose predicted rankings, boxes or labels look cut off, filtered or misnamed."""
    if seen.kind == "tags":
        yield from tags.ill_formed(seen)
    items = Items(seen)
    if not items.are_listed:
        return
    for run in items.runs:
        yield from filter(None, (find(items, run) for find in _AGAINST_LABELS[seen.kind]))
        for peer in [each for each in items.runs if each.model != run.model][:2]:
            yield from filter(None, (find(items, run, peer) for find in _AGAINST_PEER[seen.kind]))


def _empty(items: Items, run: Listed, peer: Listed) -> Step | None:
    """Flag `run` if it often returns an empty list where another model (`peer`) returns something.

    It is flagged only if ordinary misses cannot explain so many, which suggests failed calls.
    """
    is_answered = ~run.missing & ~peer.missing
    own, other = run.sizes[is_answered], peer.sizes[is_answered]
    lost, both = int(((own == 0) & (other > 0)).sum()), (own > 0) & (other > 0)
    # Where the run finds one of the peer's items, this is the share that it finds of the rest.
    found = (np.minimum(own, other)[both] - 1).sum() / max((other[both] - 1).sum(), 1)
    expected = ((1 - found) ** other[other > 0]).sum()
    # Where the rankings are otherwise full, even one that is empty is no chance.
    least = 1 if items.seen.kind == "ranking" and found == 1 else LEAST
    if lost < least + 2 * max(expected, ((other == 0) & (own > 0)).sum()):
        return None
    noun = items.seen.metric.takes.noun
    return failures(
        run.model,
        run.name,
        f"{run.name} has nothing for {count(lost, 'example')} for which {peer.name} has something.",
        items.seen.without(
            f"without each {noun} for which {run.name} has nothing", (run.sizes == 0) & ~run.missing
        ),
    )


def _unused_kinds(items: Items, run: Listed, peer: Listed) -> Step | None:
    """Flag `run` if it never predicts a class that another model (`peer`) often predicts."""
    counts = peer.items.group_by("key").len()
    is_given = pl.col("key").is_in(run.items["key"].unique().implode())
    # A weak model may well never give one that is far rarer than those it does give.
    rarest = counts.filter(is_given)["len"].to_numpy().min(initial=10**9)
    least = max(4 * LEAST, rarest / (5 if items.seen.kind == "tags" else 2))
    is_unused = pl.col("len") >= least
    if items.seen.kind == "sets":
        is_unused |= pl.col("key") >= len(np.asarray(items.seen.decoded.truth).T) - _strays(items)
    unused = counts.filter(~is_given & is_unused)
    if unused["len"].sum() < max(4 * LEAST, len(peer.items) / 20):
        return None
    return Step(
        model=run.model,
        headline=f"{run.name} may have been limited to fewer classes",
        evidence=f"{run.name} never gives {count(len(unused), 'class', 'classes')} that "
        f"{peer.name} gives {unused['len'].sum():,} times.",
        reading=items.keeping(
            f"without the classes that {run.name} never gives",
            ~pl.col("key").is_in(unused["key"].implode()),
        ),
    )


def _strays(items: Items) -> int:
    return len(items.seen.decoded.stray_classes)


def _capped(items: Items, run: Listed, peer: Listed) -> Step | None:
    """Flag `run` if its number of boxes or labels per example seems capped at some maximum.

    The sign is that another model (`peer`) often gives more.
    """
    most = int(run.sizes.max())
    beyond = peer.sizes > most
    if not most or beyond.sum() < max(LEAST, len(beyond) / 20):
        return None
    if np.mean(run.sizes[beyond] == most) < 0.7:
        return None
    if items.seen.kind == "boxes":
        what = count(most, "detection")
        reading = items.keeping(f"with at most {what} in each image", pl.col("place") <= most)
    else:
        # A set has no order to cut it by.
        what, larger = count(most, "label"), np.asarray(items.seen.decoded.truth).sum(1) > most
        reading = items.seen.without(f"on the rows that have at most {what}", larger)
    return Step(
        model=run.model,
        headline=f"{run.name} may be limited to {what}",
        evidence=f"{run.name} never gives more than {what}, and {peer.name} does for "
        f"{beyond.mean():.0%} of the examples.",
        reading=reading,
    )


def _true_names(items: Items, table: pl.DataFrame) -> dict[str | int, str | int]:
    """Return {predicted class: the true class it consistently stands for}, for misnamed classes."""
    step = len(table) // _ITEMS_FOR_NAMES + 1
    table = table.filter(pl.col("row") % step == 0).drop_nulls("key")
    if items.seen.kind == "boxes":
        pairs = boxes.overlaps(boxes.surest(table), items.relevant, ["row"])
        pairs = pairs.filter(pl.col("iou") > 0.5)
    else:
        pairs = table.join(items.relevant, ["row", "place"] if "place" in table else "row")
    key, true, size, excess = map(pl.col, ("key", "key_right", "len", "excess"))
    # `excess` is how many more examples have this pair of classes than chance would give.
    counts = (
        pairs.group_by(key, true)
        .agg(len=pl.col("row").n_unique().cast(pl.Float64))
        .with_columns(excess=size - size.sum().over(key) * size.sum().over(true) / size.sum())
    )
    # A weak model confuses classes too, but each of its names still fits its own class best.
    as_named = pl.when(key == true).then(excess).otherwise(0)
    clear = counts.filter(
        excess == excess.max().over(key),
        excess == excess.max().over(true),
        excess > 3 * pl.max_horizontal(as_named.max().over(key), as_named.max().over(true)),
        excess > 3 * (size - excess + 4).sqrt(),
    )
    return dict(clear.sort("len", key, descending=True).select(key, true).iter_rows())


def _renamed(items: Items, run: Listed) -> Step | None:
    """Flag `run` if its class names, numbers or order differ from those of the true labels."""
    if not (names := _true_names(items, run.items)):
        return None
    own, true = next(iter(names.items()))
    evidence = f"Where {run.name} says {cited([own])}, the label is mostly {cited([true])}."
    if items.seen.kind == "sets":
        evidence = f"The labels that {run.name} gives fit far better under other names or places."
    return Step(
        model=run.model,
        headline=f"{run.name} may name or number the classes another way",
        evidence=evidence,
        reading=items.changing(
            "with the classes matched to the labels'",
            lambda table: table.with_columns(pl.col("key").replace(_true_names(items, table))),
        ),
        remedy="Give the predictions in the labels' own names, numbers and order.",
    )


_AGAINST_LABELS: dict[str, tuple[Callable[[Items, Listed], Step | None], ...]] = {
    "ranking": (rankings.respelled,),
    "boxes": (_renamed, boxes.displaced),
    "sets": (_renamed,),
    "tags": (_renamed,),
}
_AGAINST_PEER: dict[str, tuple[Callable[[Items, Listed, Listed], Step | None], ...]] = {
    "ranking": (*rankings.FINDERS, _empty),
    "boxes": (*boxes.FINDERS, _capped, _unused_kinds, _empty),
    "sets": (_capped, _unused_kinds, _empty),
    "tags": (*tags.FINDERS, _unused_kinds, _empty),
}
