"""Detect runs that broke part-way through the file, or whose rows were sorted or repeated."""

import numpy as np

from realgain.arrays import Array, Bools, Floats, Ints
from realgain.checks.outputs.agreement import sums_to_end
from realgain.checks.outputs.chance import IN_ORDER
from realgain.checks.outputs.inspection import Inspection, Outputs, equal_rows, warning
from realgain.checks.outputs.sorting import is_in_order, is_sorted_by_result, starts_a_section
from realgain.findings import Doubt, Finding
from realgain.flags import flag
from realgain.phrases import count

# The screens' least numbers of rows are multiples of this.
_LEAST_ROWS = 30
# How many rows are searched first for a repeated batch, of one of the usual sizes below.
_FIRST_STRETCH = 100
_BATCH_SIZES = (8, 10, 16, 20, 25, 32, 50, 64)
# A stretch of equal values is flagged only if its probability by chance is below this.
_TOO_UNLIKELY = 1e-4


def constant_stretch(seen: Inspection, run: Outputs) -> Finding | None:
    """Flag `run` if many consecutive rows have the same output, as if filled in after a crash."""
    size = len(run.values)
    if size < 2 or seen.dataset.preference or (peer := seen.peer(run)) is None:
        return None
    edges = _marked(~equal_rows(run.values[1:], run.values[:-1]))
    longest = int(np.diff(edges).argmax())
    for start, stop in (edges[-2:], edges[longest : longest + 2]):
        if not _is_filled_in(seen, run, peer, int(start), int(stop)):
            continue
        rows = seen.from_row(run, start)
        if stop < size:
            rows &= ~seen.from_row(run, stop)
        where = f"{count(int(rows.sum()), 'row')} from row {seen.row_number(run, start):,} on"
        where = f"the last {count(int(rows.sum()), 'row')}" if stop == size else f"the {where}"
        message = f"{run.name} has one and the same value in {where}, unlike {peer.name}."
        remedy = (
            f"If its run failed there, finish it, or blank those rows and add "
            f"{flag('missing', 'drop')}."
        )
        if start == 0:  # A run that fails from its first row seldom recovers.
            return warning(message, remedy)
        return seen.doubt(
            run,
            headline=f"{run.name} may have stopped {'early' if stop == size else 'for a while'}",
            message=message,
            remedy=remedy,
            reading=seen.without(f"without {where}", rows),
        )
    return None


def _marked(mask: Bools) -> Ints:
    """Return the indexes of the True values in `[True, *mask, True]`."""
    return np.flatnonzero(np.concatenate([[True], mask, [True]]))


def _is_filled_in(seen: Inspection, run: Outputs, peer: Outputs, start: int, stop: int) -> bool:
    """Whether a constant stretch of outputs, rows `start` to `stop`, looks like filler for a crash.

    It does if it is too long for chance, and neither the labels, the other model (`peer`) nor the
    file's sort order explains it.
    """
    size, value, rows = len(run.values), run.values[start], slice(start, stop)
    if not (5 if stop == size else _LEAST_ROWS / 2) <= stop - start < size:
        return False
    best = np.max if seen.metric.higher_is_better else np.min
    if run.kind == "score" and value == best(run.values) != 0:
        return False
    elsewhere = np.delete(equal_rows(run.values, value), rows)
    # The value's chance in one row, by each account of it.
    shares = [elsewhere.mean(), equal_rows(peer.values[rows], value).mean(), 0.1]
    if run.kind in ("class", "number", "text") and run.truth.ndim == 1:
        shares.append(np.mean(run.truth[rows] == value))
    if run.kind == "score":
        shares.append(_longest_stretch_share(elsewhere))
    if run.kind in ("number", "probability"):
        # A tree repeats itself all through a file that is sorted by one of its features.
        rest = np.delete(run.values, rows, axis=0)
        shares.append(equal_rows(rest[1:], rest[:-1]).sum() / len(rest))
    # A stretch that need not reach the end could have started at any row.
    if max(shares) ** (stop - start) * (1 if stop == size else size) > _TOO_UNLIKELY:
        return False
    # In the middle of a file it may be a class, a quiet spell, or a task that is never solved.
    if stop < size and (run.kind == "score" or run.labels_follow_each_other):
        return False
    is_a_section = starts_a_section(seen, run, start or stop, within=2 + (stop - start) // 5)
    return not is_a_section and not is_sorted_by_result(seen)


def _longest_stretch_share(same: Bools) -> float:
    """Return how likely True must be in each row for luck to explain `same`'s longest streak."""
    # It errs high, so that data with long streaks anyway is not taken for a crash.
    # At this probability, a streak of True that long turns up about one time in ten.
    longest = np.diff(_marked(~same)).max() - 1
    return float((10 * len(same)) ** (-1 / longest)) if longest else 0.0


def guessing_at_end(seen: Inspection, run: Outputs) -> Doubt | None:
    """Warn if a model's outputs (`run`) drop towards random guessing part-way through the file.

    Returns None if another model's results drop there too.
    """
    size = len(run.values)
    if size < 2 * _LEAST_ROWS or (peer := seen.peer(run)) is None:
        return None
    starts = np.linspace(0.2 * size, size - max(0.1 * size, _LEAST_ROWS / 2), 15).astype(int)
    own, other = run.gain_over_chance, peer.gain_over_chance
    (own_before, own_after), (other_before, other_after) = (_means(x, starts) for x in (own, other))
    drop = (own_before - own_after) - (other_before - other_after)
    z = drop / (np.std(own - other) * np.sqrt(1 / starts + 1 / (size - starts)) + 1e-12)
    z[(own_after > 0.4 * own_before) | (other_after < 0.5 * other_before)] = 0
    start = int(starts[z.argmax()])
    if z.max() < 3.2 or is_sorted_by_result(seen):
        return None
    # In a file sorted by its labels or by task, a model may just be bad at the last ones.
    has_classes = run.kind in ("class", "probability")
    if has_classes and run.labels_follow_each_other and len(np.unique(run.truth[start:])) < 10:
        return None
    if run.kind == "number" and is_in_order(run.truth):
        return None
    if starts_a_section(seen, run, start, within=size // 10):
        return None
    # Leaving out the end repairs nothing if the run is near chance as a whole.
    end = seen.from_row(run, start) if run.z > peer.z / 5 else None
    row = f"row {seen.row_number(run, start):,}"
    return seen.doubt(
        run,
        headline=f"{run.name} falls to chance part-way through the file",
        message=f"From about {row} on, {run.name} is little better than guessing, unlike "
        f"{peer.name}.",
        remedy=f"{IN_ORDER} If those rows are of another kind, add {flag('slice')}.",
        reading=None if end is None else seen.without(f"on the rows before {row}", end),
    )


def _means(values: Floats, starts: Array) -> tuple[Floats, Floats]:
    """Return the mean of `values` before each index in `starts`, and the mean from there on."""
    after = sums_to_end(values)[starts]
    return (values.sum() - after) / starts, after / (len(values) - starts)


def sorted_alone(seen: Inspection, run: Outputs) -> Doubt | None:
    """Warn if a model's outputs (`run`) seem to have been sorted without their labels."""
    values, peer = run.values, seen.peer(run)
    if len(values) < 2 * _LEAST_ROWS or values.ndim > 1 or peer is None:
        return None
    # Sorted outputs follow a series that rises, but only a trend rises in even steps.
    steps = np.diff(values) if run.kind == "number" else np.zeros(1)
    is_ragged = steps.std() > 2 * abs(steps.mean()) and len(np.unique(values)) > len(values) / 4
    if peer.z < 4 or run.z > peer.z * (0.75 if is_ragged else 1 / 3) or values[0] == values[-1]:
        return None
    # Made-up rows are often written out from counts, with each model in a few blocks.
    if (values[1:] < values[:-1]).any() or is_sorted_by_result(seen, but=run):
        return None
    found = f"outputs of {run.name} are in sorted order"
    message = f"The {found}, and fit the labels far less than those of {peer.name}."
    return seen.doubt(run, headline=f"the {found}", message=message, remedy=IN_ORDER)


def repeated_batch(seen: Inspection, run: Outputs) -> Doubt | None:
    """Warn if a model's outputs (`run`) look like one batch saved over and over.

    That is, they repeat every n rows, where n is a usual batch size.
    """
    head, peer = run.values[:_FIRST_STRETCH], seen.peer(run)
    if len(head) < 2 * _LEAST_ROWS or peer is None or run.z > 0.6 * peer.z:
        return None
    # Outputs that hardly vary repeat by chance, unless they do so to the end of a long file.
    if equal_rows(head[1:], head[:-1]).mean() > 0.7:
        head = run.values
        if (~equal_rows(head[1:], head[:-1])).sum() < _LEAST_ROWS:
            return None
    if run.is_trivial_baseline:
        return None
    for size in _BATCH_SIZES:
        if size + 20 <= len(head) and equal_rows(head[size:], head[:-size]).all():
            found = f"outputs of {run.name} repeat themselves every {size} rows"
            message = f"The {found}, and fit the labels less than those of {peer.name}."
            return seen.doubt(run, headline=f"the {found}", message=message, remedy=IN_ORDER)
    return None
