"""Detect mistakes in per-example scores, such as −1 for a failure, or percent for fractions."""

import math
from collections.abc import Callable
from itertools import compress

import numpy as np

from realgain import vocabulary
from realgain.arrays import Floats, is_binary
from realgain.checks.outputs.agreement import standard_ranks
from realgain.checks.outputs.inspection import Inspection, Outputs, warning
from realgain.checks.outputs.numbers import code_for_none, doubt_code
from realgain.checks.outputs.sorting import is_sorted_by_result
from realgain.findings import Doubt, Finding
from realgain.metrics.directions import are_signed

# Most of these screens skip a run with fewer rows.
_LEAST_ROWS = 20

Conversion = tuple[str, Callable[[Floats], Floats]]


def failure_code(seen: Inspection, run: Outputs) -> Doubt | None:
    """Flag as a suspected mistake a score, such as −1 or 9999, that seems to be an error code."""
    values = run.values
    if values.min() >= 0 and values.max() < 999:
        return None
    code = code_for_none(values)
    if code is None and values.min() == -1 and not ((values < 0) & (values != -1)).any():
        # −1, 0 and 1 make a scale of their own, unless the other models never go below 0.
        others = seen.others(run)
        is_alone = bool(others) and all(each.values.min() >= 0 for each in others)
        code = -1 if is_alone and (values == -1).sum() > 2 else None
    return None if code is None else doubt_code(seen, run, code)


def signed(seen: Inspection) -> Doubt | None:
    """Flag prediction errors that were saved with their sign, and not as absolute values.

    As lower is better, a model that predicts far too low would look best.
    """
    if seen.kind != "score" or seen.metric.higher_is_better:
        return None
    if not are_signed(seen.metric, seen.dataset):
        return None
    return seen.doubt(
        headline="the errors look signed, and the lowest is then not the best",
        message="The errors lie on both sides of 0, so their mean shows a bias and not their size.",
        remedy="Save their absolute values, or give the predictions and the true values.",
        reading=seen.changing("by absolute values", seen.runs, np.abs),
    )


def all_alike(seen: Inspection, run: Outputs) -> Finding | None:
    """Flag a model that scores 0 on every example, where another often does not."""
    if len(run.values) < _LEAST_ROWS or run.values.any() or seen.dataset.preference:
        return None
    if seen.is_leaderboard or run.is_trivial_baseline or seen.metric.name in vocabulary.EXPENSE:
        return None
    if (peer := seen.peer(run)) is None or (scored := np.count_nonzero(peer.values)) < 10:
        return None
    # People test their own differences against a baseline of zeros.
    if run.model == next(iter(seen.dataset.models)) and not is_binary(peer.values):
        return None
    if not np.ptp(peer.values) or is_sorted_by_result(seen):
        return None
    message = f"{run.name} scores 0 on every example, unlike {peer.name}."
    remedy = "Check that its run finished, and that its answers were graded as the others were."
    # A weak model may well solve none of a hard set, and a good one never fail on an easy set.
    if scored < max(_LEAST_ROWS, len(run.values) / 4):
        return warning(message, remedy)
    return seen.doubt(
        run,
        headline=f"{run.name} scores 0 on every example",
        message=message,
        remedy=remedy,
        withholds=bool(scored >= 5 * _LEAST_ROWS),
    )


def other_scale(seen: Inspection, run: Outputs) -> Doubt | None:
    """Flag as a suspected mistake a model whose scores seem on a different scale from another's.

    Examples are percent against fractions, or marks out of 10 against marks out of 5.
    """
    # A model's runs are judged together, when called with its first run: each may be a single
    # score, and all may need converting.
    runs = seen.runs_by_model[run.model]
    if run is not runs[0] or seen.dataset.preference or (peer := seen.peer(run)) is None:
        return None
    other = _pooled(seen.runs_by_model[peer.model])
    sizes = [abs(each.values.mean()) for each in runs]
    # Only some of its runs may be on the other scale.
    odd = list(compress(runs, 10 * np.array(sizes) >= max(sizes)))
    if not (found := _other_unit(_pooled(odd), other, seen.metric.name in vocabulary.EXPENSE)):
        odd = [each for each in runs if _other_ratings(each.values, other)]
        if not (found := _other_ratings(odd[0].values, other) if odd else None):
            return None
    (how, convert), own = found, _pooled(odd)
    some = f"{run.model} ({len(odd)} runs)" if odd[1:] else odd[0].name
    name = run.model if odd == runs else some
    return seen.doubt(
        run,
        headline=f"{name} may be scored on another scale",
        message=f"The scores of {name} run from {own.min():.3g} to {own.max():.3g}, and those of "
        f"{peer.model} from {other.min():.3g} to {other.max():.3g}.",
        remedy="Give every model's scores on one scale.",
        reading=seen.changing(f"with {name} {how}", odd, convert),
    )


def _pooled(runs: list[Outputs]) -> Floats:
    return np.concatenate([each.values for each in runs])


def _other_unit(own: Floats, other: Floats, is_expense: bool) -> Conversion | None:
    """Detect that one model's scores (`own`) are in another unit than a second's (`other`).

    Returns a description and a function that converts `own`, such as from percent, or None.
    `is_expense` says that the scores are costs, such as time or money.
    """
    if not own.mean() > 30 * other.mean() > 0 or min(own.min(), other.min()) < 0:
        return None
    # The mean of a few scores near zero may be tiny by chance.
    if len(other) < _LEAST_ROWS and own.max() < 30 * other.max():
        return None
    power = math.log10(own.mean() / other.mean())
    # An expense is never a percentage, and one model may well cost a hundredth of another.
    if other.max() <= 1 < own.mean() and own.max() <= 100 and power < 2.7 and not is_expense:
        return "read as percent", lambda values: values / 100
    # One model's loss may be any multiple of another's, so it must be near a power of ten.
    if len(own) < _LEAST_ROWS or abs(power - round(power)) > 0.3 or round(power) < 2 + is_expense:
        return None
    factor = 10 ** round(power)
    return f"divided by {factor:,}", lambda values: values / factor


def _other_ratings(own: Floats, other: Floats) -> Conversion | None:
    """Detect that one model's ratings (`own`) are on another scale than a second's (`other`).

    They may be out of 10 and not 5, or start from 0 and not 1. Returns a description and a function
    that converts `own`, or None.
    """
    if len(own) < _LEAST_ROWS or not all(1 < each.max() <= 10 for each in (own, other)):
        return None
    if any((each != each.round()).any() for each in (own, other)):
        return None
    # A scale's top is a common rating. A weak model's best rating is a rare one.
    if (other == other.max()).sum() < max(3, len(other) / 20):
        return None
    if other.max() == 5 and own.max() > 7 and (own > 5).mean() > 0.3:
        return "halved", lambda values: values / 2
    if own.min() == 0 < other.min() and (own.max(), other.max()) in ((4, 5), (9, 10)):
        return "counted from 1", lambda values: values + 1
    return None


def opposed(seen: Inspection, run: Outputs) -> Doubt | None:
    """Flag a model that scores high on the very examples where another scores low.

    That is unusual, and suggests that 1 means "correct" for one model and "wrong" for the other.
    """
    peer = seen.peer(run)
    if peer is None or seen.dataset.preference or len(run.values) < _LEAST_ROWS:
        return None
    own, other = run.values, peer.values
    if (own - own.mean()) @ (other - other.mean()) >= 0:
        return None
    # Wins against each other are opposite by their nature.
    if not (own * other).any() or not np.ptp(own + other):
        return None
    ranks = standard_ranks(own), standard_ranks(other)
    # Two series that drift correlate by chance as far fewer rows would (Bartlett 1935).
    drift = max(math.prod(np.mean(each[1:] * each[:-1]) for each in ranks), 0)
    rows = max(len(own) * (1 - drift) / (1 + drift), 1)
    if np.mean(ranks[0] * ranks[1]) > -max(3 / math.sqrt(rows), 0.1) or is_sorted_by_result(seen):
        return None
    ends = min(own.min(), other.min()) + max(own.max(), other.max())
    ends = 0 if own.max() <= 0 <= other.min() or other.max() <= 0 <= own.min() else ends
    # Two specialists are opposed too, but then neither's mean is the other's mirror image.
    if abs(ends - own.mean() - other.mean()) > abs(own.mean() - other.mean()):
        return None
    first, second = sorted((run.name, peer.name))
    return seen.doubt(
        run,
        headline="one model's scores may be errors and the other's successes",
        message=f"Where {first} scores high, {second} tends to score low, though models mostly "
        "find the same examples hard.",
        remedy="Check that a high score means the same for both.",
        reading=seen.changing(f"with the scores of {run.name} reversed", [run], lambda v: ends - v),
    )
