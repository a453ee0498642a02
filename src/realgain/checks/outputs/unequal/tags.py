"""Detect entity tags, such as B-PER, that were cut off or follow another tagging scheme."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from realgain.checks.outputs.inspection import Inspection
from realgain.checks.outputs.items import LEAST, Items, Listed
from realgain.checks.outputs.unequal.step import Step
from realgain.errors import InputError
from realgain.findings import OtherOptions
from realgain.flags import flag
from realgain.metrics import METRICS

# How many sentences are checked against the tagging scheme.
_ROWS_FOR_SCHEME = 3000


def _one_prefix(items: Items, run: Listed, peer: Listed) -> Step | None:
    """Flag `run` if its entity tags all have one prefix, such as I-, unlike another model's.

    Without both B- and I-, tags cannot show where an entity begins. `peer` is the other model.
    """
    own, other = (each.items["prefix"].unique() for each in (run, peer))
    # Only B, with no two tokens in a row, is a model that finds no long entity.
    follows = (pl.col("place").diff() == 1) & (pl.col("key") == pl.col("key").shift())
    if len(own) != 1 or len(other) < 2 or len(run.items.filter(follows)) < 4 * LEAST:
        return None
    lenient = Items(replace(items.seen, metric=METRICS["entity-f1"]))
    return Step(
        model=run.model,
        headline=f"the tags of {run.name} may be in another scheme",
        evidence=f"Every entity tag of {run.name} starts with {own[0]}, unlike those of "
        f"{peer.name}, so they do not say where an entity begins.",
        reading=lenient.changing(
            "with every model's tags in IO", lambda tags: tags.with_columns(prefix=pl.lit("I"))
        ),
        remedy="Write every model's tags in the labels' scheme.",
    )


def _truncated(items: Items, run: Listed, peer: Listed) -> Step | None:
    """Flag `run` if it seems to have stopped tagging long sentences after some number of tokens.

    The sign is that it finds no entities past that point, while another model (`peer`) does.
    """
    if run.items.is_empty():
        return None
    last = int(run.items["place"].to_numpy().max())
    beyond = peer.items.filter("starts", pl.col("place") > last)
    if beyond["row"].n_unique() < LEAST or len(beyond) < 3 * LEAST:
        return None
    # A limit in sub-words falls on another token in each sentence, so the cut goes where the run
    # begins to fall behind.
    own, other = (
        np.bincount(each.items["place"], minlength=last + 1)[: last + 1].cumsum()
        for each in (run, peer)
    )
    # It then finds under 85% of what its rate on the first half of the tokens promises.
    lead = own - 0.85 * other * own[last // 2] / max(other[last // 2], 1)
    cut = last - int(lead[::-1].argmax())
    return Step(
        model=run.model,
        headline=f"{run.name} may have tagged only the start of long sentences",
        evidence=f"{run.name} finds no entity after token {last:,}, where {peer.name} finds "
        f"{len(beyond):,}.",
        reading=items.keeping(f"with no entity after token {cut:,}", pl.col("place") <= cut),
        remedy="Give every model the same limit on length.",
    )


def ill_formed(seen: Inspection) -> Iterator[Step]:
    """Flag each run that has more malformed entity tags than the cleanest run has.

    An example is an entity whose first tag is I- rather than B-.
    """
    lenient, strict = METRICS["entity-f1"], METRICS["entity-f1@strict"]
    examples = seen.dataset.examples
    some = seen.dataset.take(
        examples.position <= examples.position[seen.order[:_ROWS_FOR_SCHEME][-1]]
    )
    try:
        decoded = [m.takes.decode(m, some, seen.analysis.options).runs for m in (lenient, strict)]
    except InputError:
        return  # The labels, or a model's tags, are in no strict scheme.
    found, valid = (np.array([run.values[:, 1].sum() for run in runs]) for runs in decoded)
    shares, names = 1 - valid / np.maximum(found, 1), list(seen.named_runs())
    is_strict = seen.metric.name == strict.name
    other, words = (lenient, "scored leniently") if is_strict else (strict, "scored strictly")
    # Whoever asks for strict scoring means to count such slips, but not a whole other scheme.
    for index in np.flatnonzero(shares - shares.min() > (0.9 if is_strict else 0.02)):
        (model, name, _), (_, peer, _) = names[index], names[int(shares.argmin())]
        yield Step(
            model=model,
            headline=f"the tags of {name} break the labels' scheme",
            evidence=f"{shares[index]:.0%} of the entities of {name} are ill-formed, as when one "
            f"starts with I-, and {shares.min():.0%} of those of {peer}.",
            reading=OtherOptions(words, {"metric": other.name}),
            remedy=f"Repair every model's tags alike, or choose {flag('metric', other.name)}.",
        )


FINDERS = (_one_prefix, _truncated)
