"""Tell whether a query's items are ordered by scores (highest first) or ranks (lowest first)."""

import math
from dataclasses import dataclass, replace

import polars as pl

from realgain import vocabulary
from realgain.arrays import Floats, Ints
from realgain.errors import InputError
from realgain.findings import Doubt, Finding, note
from realgain.readers.column import Column

# How far from a random order, in standard errors, numbers must be to settle which way ranks run,
# and to raise a doubt that scores run backwards.
_CLEAR, _BEYOND_DOUBT = 3, 4


@dataclass(frozen=True, eq=False)
class _Order:
    """Evidence on whether one model's outputs are ranks (1 is best) or scores (high is best)."""

    model: str
    cells: Column
    is_named_rank: bool
    counts_places: bool
    """Whether the numbers run 1, 2, 3... in nearly every query, as ranks and points both may."""
    z: float
    """Standard errors from a random order. Positive if relevant items have the higher numbers."""

    @classmethod
    def of(cls, model: str, cells: Column, query: Ints, relevance: Floats) -> "_Order":
        value, place = pl.col("value"), pl.col("value").rank()
        rows = pl.DataFrame({"query": query, "value": cells.numbers(), "relevance": relevance})
        rows = rows.drop_nans()
        spread, gain = place - place.mean(), pl.col("relevance") - pl.col("relevance").mean()
        queries = (
            rows.group_by("query")
            .agg(
                together=(spread * gain).sum(),
                variance=(spread**2).sum() * (gain**2).sum() / (pl.len() - 1),
                counts=(value.min() <= 1.5)
                & (value.max() <= pl.len())
                & (value.n_unique() >= 0.8 * pl.len()),
                size=pl.len(),
            )
            .filter(pl.col("size") > 1)
        )
        # Ties may share the mean of their places.
        are_whole = len(queries) > 0 and (rows["value"] % 0.5 == 0).all()
        are_whole = are_whole and (rows["value"] >= 0).all()
        counts = (queries["counts"] & (queries["size"] > 2)).sum()
        return cls(
            model,
            cells,
            is_named_rank=are_whole and cells.name in vocabulary.RANK,
            counts_places=are_whole and counts > 0.8 * len(queries),
            z=float(queries["together"].sum()) / math.sqrt(queries["variance"].sum() or 1),
        )


def highest_first(
    outputs: list[tuple[str, Column]], query: Ints, relevance: Floats
) -> tuple[list[Column], list[Finding]]:
    """Return each model's outputs for ranking items, with ranks negated so that higher is better.

    Also return any notes and suspected mistakes. `outputs` has (model, column) pairs. `query` and
    `relevance` give each row's query and its true relevance.
    """
    orders = [_Order.of(*each, query, relevance) for each in outputs]
    places = [each for each in orders if each.is_named_rank or each.counts_places]
    ranks = places if places and _start_at_the_top(places) else []
    scores = [each for each in orders if each not in ranks]
    notes: list[Finding] = [*_doubt_reversed(scores, orders)]
    if ranks:
        models = " and ".join(dict.fromkeys(each.model for each in places))
        notes.append(note(f"The outputs of {models} were read as ranks, the lowest first."))
    return [
        replace(each.cells, values=pl.Series(each.cells.name, -each.cells.numbers()))
        if each in ranks
        else each.cells
        for each in orders
    ], notes


def _start_at_the_top(places: list[_Order]) -> bool:
    """Whether outputs that count 1, 2, 3... are ranks (1 is best), not points (highest is best).

    Raises InputError if that cannot be told.
    """
    # Decide once for all the models, or one that really sorts backwards would look correct.
    low, high = (any(side * each.z > _CLEAR for each in places) for side in (-1, 1))
    are_named = all(each.is_named_rank for each in places)
    if are_named and (low or not high):
        return True
    if low != high and not (high and any(each.is_named_rank for each in places)):
        return low
    raise InputError(
        f"{places[0].cells.place()} numbers each query's items, and it is not clear whether the "
        "lowest or the highest number is the best. Give scores, the highest for the best: "
        "1 / (1 + rank) if the lowest is, and otherwise -1 / (1 + rank)."
    )


def _doubt_reversed(scores: list[_Order], every: list[_Order]) -> list[Doubt]:
    """Return a `Doubt` (a suspected mistake) for each model that seems to rank items backwards.

    Such a model gives relevant items clearly lower scores, as when its outputs are distances. Only
    the models in `scores` are checked. `every` has all the models, for comparison.
    """
    # A weak model can be a little worse than chance, so it must be at least half as far below
    # chance as the furthest model is from chance.
    least = max(_BEYOND_DOUBT, max(abs(each.z) for each in every) / 2)
    return [
        Doubt(
            headline=f"the lowest score of {each.model} may be the best",
            message=f"The items were ranked from the highest score down, but in "
            f"{each.cells.place()} the relevant ones have the lower scores.",
            remedy="If they are distances or ranks, negate them.",
            models=(each.model,),
        )
        for each in scores
        if -each.z > least
    ]
