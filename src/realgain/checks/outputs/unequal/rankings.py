"""Detects search results that make a comparison unfair, as when one model's are cut short."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.checks.outputs.items import LEAST, Items, Listed
from realgain.checks.outputs.unequal.step import Step
from realgain.phrases import cited
from realgain.readers.cells import as_text

# How deep each ranking is searched for documents that can never be relevant.
_TOP = 10


def _shallow(items: Items, run: Listed, peer: Listed) -> Step | None:
    """Flag `run` if it lists fewer documents than `peer` does, within the top k that is scored."""
    depth = float(items.seen.metric.name.partition("@")[2] or "inf")
    own, other = (np.minimum(each.sizes, depth) for each in (run, peer))
    shorter, longer = ((a > 0) & (a < b) for a, b in ((own, other), (other, own)))
    if shorter.sum() < max(LEAST, len(own) / 10, 3 * longer.sum()):
        return None
    limits = pl.lit(pl.Series(np.where(run.sizes > 0, run.sizes, np.inf))).gather(pl.col("row"))
    return Step(
        model=run.model,
        headline=f"the rankings of {run.name} may be cut off",
        evidence=f"{run.name} lists {np.median(run.sizes[shorter]):,.0f} documents where "
        f"{peer.name} lists {np.median(peer.sizes[shorter]):,.0f}.",
        reading=items.keeping(
            f"with every ranking cut where {run.name}'s ends", pl.col("place") <= limits
        ),
        remedy="Retrieve to the same depth, or choose a metric that looks no deeper than the "
        "shorter lists.",
    )


def _extra_documents(items: Items, run: Listed, peer: Listed) -> Step | None:
    """Flag `run` if it retrieves documents that can never count, such as the query itself.

    It is flagged only if another model (`peer`) hardly does, as if only that one was filtered.
    """
    for what, is_extra, least in _never_relevant(items):
        own, other = (
            each.items.filter(pl.col("place") <= _TOP).filter(is_extra)["row"].n_unique()
            for each in (run, peer)
        )
        if own >= max(LEAST, least * len(items.rows)) and other <= own / 20:
            return Step(
                model=run.model,
                headline=f"only {run.name} lists {what}",
                evidence=f"{run.name} lists {what} for {own / len(items.rows):.0%} of the "
                f"queries, and {peer.name} for {other / len(items.rows):.0%}.",
                reading=items.keeping(f"without {what}", ~is_extra),
                remedy="Filter every model's rankings in the same way.",
            )
    return None


def _never_relevant(items: Items) -> Iterator[tuple[str, pl.Expr, float]]:
    """Yield filters for retrieved documents that can never earn credit, such as a duplicate.

    Each is (description, filter expression, threshold). A model is flagged only if at least that
    share of its queries have such a document.
    """
    judged = items.judged
    pair = pl.struct("row", "key")

    def among(table: pl.DataFrame) -> pl.Expr:
        spelled = pl.format("{} {}", "row", "key")
        return spelled.is_in(table.select(spelled).to_series().implode())

    if len(ids := items.seen.dataset.examples.id) == 1:
        is_own = pl.col("key") == pl.lit(as_text(ids[0].values)).gather(pl.col("row"))
        yield "the query's own id", is_own & ~among(items.relevant.filter(is_own)), 0.02
    yield "a document twice", ~pair.is_first_distinct(), 0.02
    # Where only the relevant documents are judged, listing no others is just being right.
    if (judged["score"] <= 0).sum() > len(judged) / 10:
        yield "unjudged documents", ~among(judged), 0.5


def respelled(items: Items, run: Listed) -> Step | None:
    """Flag `run` if its document ids differ from the true ids only in case or a suffix like #2."""
    key = pl.col("key")
    plain = key.str.strip_chars().str.to_lowercase()
    relevant = items.relevant.select("row", plain=plain, true=key).unique(
        ["row", "plain"], keep="none"
    )

    def matched(table: pl.DataFrame) -> pl.DataFrame:
        table = table.with_columns(plain=plain.str.replace(r"#\d+$", ""))
        return table.join(relevant, ["row", "plain"], "left", maintain_order="left")

    def as_judged(table: pl.DataFrame) -> pl.DataFrame:
        table = matched(table).with_columns(key=pl.coalesce("true", key)).sort("row", "place")
        return table.filter(pl.struct("row", "key").is_first_distinct())

    found = matched(run.items).drop_nulls("true")
    # Ids that are judged as they stand are other documents.
    odd = found.filter(~key.is_in(items.judged["key"].implode()))
    if len(odd) < max(LEAST, len(found) / 50):
        return None
    return Step(
        model=run.model,
        headline=f"{run.name} may spell the documents' ids its own way",
        evidence=f"{run.name} writes {cited(odd['key'][:1])} where the judgments have "
        f"{cited(odd['true'][:1])}, and that counts as a miss.",
        reading=items.changing("with the ids spelled alike", as_judged),
        remedy="Spell the ids as the judgments do.",
        is_common=False,
    )


def _sorted_by_id(items: Items, run: Listed, peer: Listed) -> Step | None:
    """Flag `run` if its documents are sorted by id, as if their ranking was lost on saving.

    It is not flagged if another model (`peer`) lists them in that order too.
    """
    key, place, size = pl.col("key"), pl.col("place"), pl.len().over("row")
    lists = [each.items.filter(size > 2) for each in (run, peer)]
    if run.model in vocabulary.MEANT_TO_GUESS or lists[0]["row"].n_unique() < 4 * LEAST:
        return None

    def explains_only_the_run(by: pl.Expr) -> bool:
        rises = (by > by.shift().over("row", order_by=place)).mean().fill_null(0)
        own, other = (each.select(rises).item() for each in lists)
        return bool(own == 1 and other < 0.9)

    as_text_or_numbers = key, key.cast(pl.Int64, strict=False)
    if (by := next(filter(explains_only_the_run, as_text_or_numbers), None)) is None:
        return None
    # Ids may be numbered by popularity or by a first ranking, and then their order is a sound one:
    # the relevant documents stand higher than chance would put them, by three standard errors.
    depths = lists[0].with_columns(depth=(place - 0.5) / size - 0.5)
    found = depths.join(items.relevant, ["row", "key"], "semi")["depth"].to_numpy()
    if found.sum() < -3 * np.sqrt(len(found) / 12):
        return None
    return Step(
        model=run.model,
        headline=f"the order of the rankings of {run.name} may have been lost",
        evidence=f"{run.name} lists its documents in the order of their ids.",
        reading=items.changing(
            "with every ranking in the order of the ids",
            lambda t: t.filter(place <= run.sizes.max()).sort(by, key).with_columns(score=None),
        ),
        remedy="List the best document first.",
    )


FINDERS = (_extra_documents, _shallow, _sorted_by_id)
