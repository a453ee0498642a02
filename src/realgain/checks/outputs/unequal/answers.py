"""Detects a model whose answers often match no valid class, as when they failed to parse."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from realgain.arrays import Ints
from realgain.checks.outputs.inspection import Inspection
from realgain.checks.outputs.unequal.step import Step, failures, is_far_more
from realgain.phrases import count


def in_classes(seen: Inspection) -> Iterator[Step]:
    """Flag each model that gives an answer outside the known classes far more often than another.

    Those answers may have failed to parse, which would make the comparison unfair.
    """
    if not seen.decoded.stray_classes or seen.analysis.options.threshold is not None:
        return
    truth = np.asarray(seen.classes.truth)
    answers = [each.values for each in seen.classes.runs]
    errors = [
        max(int((own != (truth if run.example is None else truth[run.example])).sum()), 1)
        for own, run in zip(answers, seen.dataset.runs(), strict=True)
    ]
    for codes in _unparsed(seen, np.concatenate(answers)):
        unparsed = [np.isin(each, codes) for each in answers]
        sizes = np.array([each.sum() for each in unparsed])
        # A weaker model has more of every kind of error.
        shares = sizes / errors
        for run in seen.runs:
            peer = min(seen.others(run), key=lambda each: shares[each.index], default=run)
            own, other = int(sizes[run.index]), int(sizes[peer.index])
            if is_far_more(own, other) and shares[run.index] > 2 * shares[peer.index]:
                rows = seen.examples_where(run, unparsed[run.index])
                yield failures(
                    run.model,
                    run.name,
                    f"{run.name} has {count(own, 'answer')} unlike any label, and {peer.name} "
                    f"{other:,}.",
                    seen.without(f"without the rows where {run.name} has no valid answer", rows),
                )


def _unparsed(seen: Inspection, answers: Ints) -> Iterator[Ints]:
    """Yield guesses at which predicted classes are really answers that failed to parse.

    Each guess is an array of class numbers that never occur as a true label.
    """
    # The first guess is all such classes; the second only the oddly long, non-numeric or frequent.
    labels, strays = seen.metric.label_of(seen.dataset).classes(), seen.classes.stray_classes
    codes, counts = np.unique(answers[answers >= len(labels.names)], return_counts=True)
    # Where some labels occur only once, as answers to sums do, most others are just wrong.
    if np.bincount(labels.codes).min() > 1:
        yield codes
    names, others = (pl.Series(each, dtype=pl.String) for each in (labels.names, strays))
    is_odd = others.str.len_chars().to_numpy() > 2 * names.str.len_chars().to_numpy().max() + 2
    if not names.cast(pl.Float64, strict=False).null_count():
        is_odd |= others.cast(pl.Float64, strict=False).is_null().to_numpy()
    yield codes[is_odd | (counts >= max(10, len(labels.codes) / 30))]
