"""Detects numeric outputs that were rounded, clipped or filled in, unlike another model's."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from realgain import vocabulary
from realgain.arrays import Bools, Floats, is_binary
from realgain.checks.outputs.agreement import standard_ranks
from realgain.checks.outputs.inspection import Inspection, Outputs
from realgain.checks.outputs.unequal.step import Step, failures
from realgain.findings import Reading
from realgain.flags import flag
from realgain.phrases import count
from realgain.stats.ranks import midranks

# Runs with fewer rows are not screened.
_LEAST_ROWS = 20
# How many rows give a first, quick look at a run's precision.
_FIRST_ROWS = 200
# Outputs with more decimals do not count as rounded.
_MOST_DECIMALS = 4
# With fewer distinct values, such as a tree's leaves or ratings, every value is repeated.
_CONTINUOUS = 20


def in_values(seen: Inspection) -> Iterator[Step]:
    """Flag each model whose outputs seem rounded, clipped or filled in, unlike another's."""
    if seen.kind == "score" and all(is_binary(run.values) for run in seen.runs):
        return  # Right and wrong cannot be rounded or clipped.
    finest = sorted(seen.runs, key=lambda run: -len(np.unique(run.values[:_FIRST_ROWS])))
    for run in seen.runs:
        if len(run.values) < _LEAST_ROWS or (peer := seen.peer(run, finest)) is None:
            continue
        found = _rounded(seen, run, peer) or _certain(seen, run, peer)
        steps = [*filter(None, [found]), *_piled_up(seen, run, peer), *_carried(seen, run, peer)]
        if steps and not run.is_trivial_baseline:
            yield from steps


def _rounded(seen: Inspection, run: Outputs, peer: Outputs) -> Step | None:
    """Flag `run` if its outputs seem rounded, unlike those of another model (`peer`).

    That includes probabilities that were reduced to two values, such as 0 and 1.
    """
    own, other = run.values, peer.values
    if run.kind == "probability" and _has_two_values(own) and len(np.unique(other)) > 2:
        return Step(
            model=run.model,
            headline=f"{run.name} may give classes instead of scores",
            evidence=f"{run.name} gives only two values, unlike {peer.name}.",
            reading=_alike(seen, run, "cut into classes", np.round),
            remedy=f"Give its scores before any threshold, or choose {flag('metric', 'accuracy')}.",
            is_common=False,
        )
    if (decimals := _decimals(own)) is None:
        return None
    # Whole numbers that only rank, such as a tumour's stage, are a scale of their own.
    if seen.metric.takes.ranked and run.kind != "number" and not decimals:
        return None
    # Votes of five neighbours, and grades in fives, are a scale of their own too.
    if (units := _units(own, decimals)) > 1 and (run.kind != "number" or _has_two_values(own)):
        return None
    scale = 10**decimals / units
    # So is the mean of four or more neighbours' whole numbers.
    if units > 1 and scale >= 4 and _on_grid(run.truth, 0).all():
        return None
    if _on_grid(other * scale, 0).mean() > 0.8 or 1 / scale < 0.05 * np.median(abs(own - other)):
        return None
    # `astype(int)` cuts the fraction off, and a pass may need full marks.
    cuts: list[Callable[[Floats], Floats]] = [np.round, np.trunc]
    cut = min(cuts, key=lambda f: abs(np.mean(f(other * scale) / scale - own)))
    to = count(decimals, "decimal") if decimals else "whole numbers"
    to = f"multiples of {1 / scale:g}" if units > 1 else to
    how = f"{'rounded' if cut is np.round else 'rounded down'} to {to}"
    return Step(
        model=run.model,
        headline=f"{run.name} may have been rounded",
        evidence=f"{run.name} is given in {to}, unlike {peer.name}.",
        reading=_alike(seen, run, how, lambda v: cut(np.round(v * scale, 6)) / scale),
    )


def _has_two_values(values: Floats) -> bool:
    low, high = values.min(), values.max()
    return bool(low < high and ((values == low) | (values == high)).all())


def _on_grid(values: Floats, decimals: int) -> Bools:
    with np.errstate(invalid="ignore"):
        # Single precision leaves an error in the eighth digit.
        return np.asarray(abs(values - values.round(decimals)) <= 2e-7 * abs(values))


def _decimals(values: Floats) -> int | None:
    """Return how many decimals the values were rounded to, if they were."""
    if not _on_grid(values[:_FIRST_ROWS], _MOST_DECIMALS).all() or abs(values).max() > 1e9:
        return None
    fitting = (each for each in range(_MOST_DECIMALS + 1) if _on_grid(values, each).all())
    return next(fitting, None) if np.ptp(values) else None


def _units(values: Floats, decimals: int) -> int:
    """Return the step size to which `values` were rounded, in units of their last decimal place.

    For example, [0.5, 1.0, 2.5] with `decimals=1` gives 5.
    """
    return int(np.gcd.reduce(np.round(values * 10**decimals).astype(np.int64).ravel()))


def _alike(seen: Inspection, run: Outputs, how: str, change: Callable[[Floats], Floats]) -> Reading:
    """Return a rerun of the comparison with `change`, such as rounding, applied to every model.

    If only one model's outputs (`run`) were rounded, this shows whether that decided the result.
    `how` names the change in the report, such as "clipped at 1".
    """
    # If the metric uses only the scores' order, as ROC AUC does, every model's scores are instead
    # made as coarse as those of `run`.
    if not seen.metric.takes.ranked:
        return seen.changing(f"with every model's outputs {how}", seen.runs, change)

    def tied(values: Floats, model: Floats) -> Floats:
        if values.ndim > 1:
            return np.column_stack([tied(*each) for each in zip(values.T, model.T, strict=True)])
        levels, given, result = np.sort(model[~np.isnan(model)]), ~np.isnan(values), values.copy()
        places = (midranks(values[given]) - 0.5) / given.sum()
        result[given] = levels[(places * len(levels)).astype(int)]
        return result

    words = f"with every model's scores tied as those of {run.name} are"
    return seen.changing(words, seen.runs, lambda values: tied(values, seen.all_values(run)))


def _certain(seen: Inspection, run: Outputs, peer: Outputs) -> Step | None:
    """Flag `run` if it gives the true class a probability of exactly 0 far more often than `peer`.

    `peer` is another model. This applies only when the metric is log loss, which such rows distort.
    """
    # Such a row's loss would be infinite, so the score depends on the small number that replaces
    # the 0 more than on the model.
    if seen.metric.name != "log-loss":
        return None
    # A tree's leaves and a forest's votes are 0 and 1 by their nature.
    if _on_grid(run.values, 2).all() or len(np.unique(run.values)) < _CONTINUOUS:
        return None
    own, other = (int((_of_true_class(each) == 0).sum()) for each in (run, peer))
    if own <= 2 * other:
        return None
    inner = run.values[(run.values > 0) & (run.values < 1)]
    least = min(max(inner.min(initial=1), (1 - inner).min(initial=1), 1e-7), 0.01)
    return Step(
        model=run.model,
        headline=f"the probabilities of {run.name} may have saturated",
        evidence=f"{run.name} gives the true class a probability of exactly 0 in "
        f"{count(own, 'row')}, and {peer.name} in {other:,}.",
        reading=_alike(
            seen, run, f"kept {least:.1g} from 0 and 1", lambda v: v.clip(least, 1 - least)
        ),
        remedy="Save the probabilities in full, clip every model's alike, or choose "
        f"{flag('metric', 'brier')}.",
    )


def _of_true_class(run: Outputs) -> Floats:
    if run.values.ndim > 1:
        return run.values[np.arange(len(run.truth)), run.truth]
    return np.where(run.truth, run.values, 1 - run.values)


def _piled_up(seen: Inspection, run: Outputs, peer: Outputs) -> Iterator[Step]:
    """Flag values that `run` outputs suspiciously often, unlike another model (`peer`).

    Such a value may be a limit at which the outputs were clipped, or a default for failed calls.
    """
    # A value is taken for a limit if it is the run's lowest or highest, and `peer` is also low or
    # high on those rows. It is taken for a default if `peer` finds them ordinary.
    own, other = _levels(run.values), _levels(peer.values)
    limits = {}
    for value in _piles(own, is_graded=run.kind == "score"):
        if run.kind == "score" and value == 0 and _is_zero_a_grade(seen, run, peer):
            continue
        rows = own == value
        # The other model has the value too, or the rows are copies of each other.
        if (other == value).sum() > rows.sum() / 5 or _is_one_value(other[rows], other):
            continue
        side = int(value == own.max()) - int(value == own.min())
        ranks = standard_ranks(other)[rows]
        # The more of the rows a pile holds, the nearer to 0 their mean rank must be.
        if side * ranks.mean() > max(0.25 * (1 - rows.mean()), 2 / math.sqrt(len(ranks))):
            limits[side] = value
        elif side or ranks.std() > 0.75:
            left_out = seen.examples_where(run, _levels(seen.all_values(run)) == value)
            yield failures(
                run.model,
                run.name,
                f"{run.name} has exactly {value:.4g} for {count(int(left_out.sum()), 'example')}, "
                f"unlike {peer.name}.",
                seen.without(f"without the rows where {run.name} has {value:.4g}", left_out),
                as_worst=run.kind == "score" and side == -seen.metric.sign,
            )
    low, high = limits.get(-1, -np.inf), limits.get(1, np.inf)
    goes_beyond = seen.metric.takes.ranked or ((other < low) | (other > high)).any()
    if limits and goes_beyond and run.values.ndim == 1:
        at = " and ".join(f"{value:.4g}" for value in sorted(limits.values()))
        yield Step(
            model=run.model,
            headline=f"{run.name} may have been clipped",
            evidence=f"The outputs of {run.name} pile up at {at}, unlike those of {peer.name}.",
            reading=_alike(seen, run, f"clipped at {at}", lambda v: v.clip(low, high)),
        )


def _is_zero_a_grade(seen: Inspection, run: Outputs, peer: Outputs) -> bool:
    """Whether a model's scores of 0 look like real grades, not stand-ins for failed API calls.

    `run` holds its scores, and `peer` those of another model, for comparison.
    """
    # Dice is 0 for every object that was missed, however well another model outlines it.
    if any(name in vocabulary.OVERLAP for name in (seen.metric.name, run.model)):
        return True
    grades, counts = np.unique(run.values, return_counts=True)
    if len(grades) >= _CONTINUOUS or peer.values.all():
        return False
    # Both models have zeros. Short rubrics start at 0, but one that ends at 5 or 10 may start at 1.
    return bool(max(grades[-1], peer.values.max()) < 5 or counts[0] <= counts[1])


def _carried(seen: Inspection, run: Outputs, peer: Outputs) -> Iterator[Step]:
    """Flag `run` if missing outputs seem to have been filled in from the row above or below.

    `peer` is another model, used to tell such copies from outputs that repeat naturally.
    """
    # Some models, such as decision trees, repeat values anyway. So flag the run only if the repeats
    # agree less with `peer` than the rows that they repeat do.
    own, other = _levels(run.values), _levels(peer.values)
    if run.has_draws or (times := _repeats(own).sum()) < max(5, len(own) / 100):
        return
    counts = np.unique(own, return_counts=True)[1]
    if len(counts) < _CONTINUOUS or times < 3 * (counts @ (counts - 1)) / len(own):
        return
    apart = abs(standard_ranks(own) - standard_ranks(other))
    for way, side in ((1, "above"), (-1, "below")):
        copies = _repeats(own[::way])
        sources = np.roll(copies, -1) & ~copies
        if apart[::way][copies].mean() > 1.5 * apart[::way][sources].mean():
            order, rows = seen.order[::way], np.zeros(len(seen.order), dtype=bool)
            rows[order] = _repeats(_levels(seen.all_values(run))[order])
            yield failures(
                run.model,
                run.name,
                f"{run.name} repeats the value of the row {side} for "
                f"{count(int(rows.sum()), 'example')}, as if gaps were filled from there.",
                seen.without(f"without the rows where {run.name} repeats the row {side}", rows),
                as_worst=False,
            )


def _repeats(values: Floats) -> Bools:
    """Return a mask of the values that equal the one before."""
    return np.concatenate([[False], values[1:] == values[:-1]])


def _levels(values: Floats) -> Floats:
    """Return one number for each row: its only value, or its highest class probability."""
    return values if values.ndim == 1 else values.max(axis=1)


def _is_one_value(some: Floats, every: Floats) -> bool:
    return len(np.unique(some)) == 1 and (every == some[0]).sum() < 2 * len(some)


def _piles(values: Floats, *, is_graded: bool) -> list[float]:
    """Return the values that occur suspiciously often, as a clipping limit or a default does.

    `is_graded` means that they are grades, such as a judge's ratings, and not predictions.
    """
    distinct, counts = np.unique(values, return_counts=True)
    least = max(3 if is_graded else 5, len(values) / 100)
    if len(distinct) < _CONTINUOUS:
        # On a scale of ratings that starts at 1, a judge's failure is often written as 0.
        has_zeros = is_graded and len(distinct) > 2 and distinct[0] == 0 and counts[0] >= least
        return [0.0] if has_zeros else []
    if counts.max() < least:
        return []
    # Both ends and one fallback may be piles, so the fourth commonest value is a usual one.
    return list(distinct[counts >= max(least, 5 * np.sort(counts)[-4])])
