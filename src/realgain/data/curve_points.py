"""Read each run's learning curve from its rows, and tell a diverged run from a blank cell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.arrays import Bools, Floats, Ints
from realgain.data.failures import marks_failure, with_failures_blank
from realgain.data.parts import TablePart, refuse_blanks, without_markers
from realgain.errors import InputError
from realgain.flags import flag
from realgain.phrases import quoted
from realgain.readers.joined_column import two_rows

# A score that is on this share of a run's rows is taken to be logged at every step.
_NEARLY_EVERY_ROW = 0.8


@dataclass(frozen=True, eq=False)
class Curve:
    """One run's learning curve of one score, on one task, data set or fold."""

    title: str
    model: str
    steps: Floats
    values: Floats
    """NaN from where the run diverged."""
    overdue: Floats
    """The steps after its last score whose rows should have had one, but are blank."""

    def covers(self, grid: Floats) -> bool:
        return len(self.steps) > 0 and self.steps[0] <= grid[0] and grid[-1] <= self.steps[-1]

    def mean_at(self, grid: Floats) -> float:
        """Return the curve's mean score over the training steps in `grid`, interpolating linearly.

        NaN if some of those steps are outside the curve's range.
        """
        return np.interp(grid, self.steps, self.values).mean() if self.covers(grid) else np.nan


def rows_of_each_curve(part: TablePart) -> dict[str, Ints]:
    """Split one run's rows into learning curves: one for each data set, task or fold.

    Returns each curve's row numbers, by its name.
    """
    roles = ("dataset", "task", "repeat", "fold")
    keys = [part.required(name, role).levels() for role in roles for name in part.roles.names(role)]
    if not keys:
        return {"": np.arange(len(part))}
    distinct, curve = np.unique([key.codes for key in keys], axis=1, return_inverse=True)
    names = (" / ".join(k.names[c] for k, c in zip(keys, own, strict=True)) for own in distinct.T)
    order, ends = np.argsort(curve.ravel(), kind="stable"), np.cumsum(np.bincount(curve.ravel()))
    return dict(zip(names, np.split(order, ends[:-1]), strict=True))


def curves_in(part: TablePart, column: str, rows: dict[str, Ints]) -> Iterator[Curve]:
    """Yield one run's learning curves: its scores in `column`, by training step, without blanks.

    `part` is the run's table. `rows` maps each data set, task or fold to its row numbers there.
    """
    cells, step = part.column(column), without_markers(part.column(str(part.roles.step)))
    values, steps = with_failures_blank(cells).numbers(), step.numbers()
    is_scored = ~np.isnan(values)
    refuse_blanks(step.take(is_scored), "step")
    raw = part.table.frame[column]
    raw = raw if part.rows is None else raw.gather(part.rows)
    is_nan = raw.cast(pl.String).str.to_lowercase().eq_missing("nan").to_numpy()
    is_failure = marks_failure(cells)
    # Where each model has a column, blanks only pad the one that trained for less long.
    is_for_score = is_scored if part.schema.models else _rows_meant_for(part, is_scored)
    for place, every in rows.items():
        every = every[~np.isnan(steps[every])]
        every = every[np.argsort(steps[every], kind="stable")]
        own = every[is_scored[every]]
        last = steps[own[-1]] if len(own) else -np.inf
        later = every[steps[every] > last]
        # NaN from some step to the end is a run that diverged. Also between numbers, it is a blank.
        is_lost = is_failure[later] | (is_nan[later] & ~is_nan[every[steps[every] <= last]].any())
        overdue = _overdue(np.unique(steps[own]), np.unique(steps[every[is_for_score[every]]]))
        own = np.concatenate([own, later[is_lost]])
        is_new = np.diff(steps[own], prepend=-np.inf) > 0
        if (repeated := ~is_new[1:] & (np.abs(np.diff(values[own])) > 0)).any():
            raise _two_scores(part, column, *own[repeated.argmax() :][:2])
        title = part.title + (f" on {quoted([place])}" if place else "")
        model = column if part.schema.models else part.models[0]
        yield Curve(title, model, steps[own[is_new]], values[own[is_new]], overdue)


def _rows_meant_for(part: TablePart, is_scored: Bools) -> Bools:
    """Return a mask of the rows of a training log that are the same kind as those with a score.

    `is_scored` marks the rows with a score. For a validation score, say, the mask keeps the
    validation rows and leaves out the training rows.
    """
    # A row is of another kind if it fills a column that is blank in every scored row.
    filled = part.table.frame.select(pl.all().is_not_null())
    cells = (filled if part.rows is None else filled[part.rows]).to_numpy()
    return np.count_nonzero(cells[:, ~cells[is_scored].any(axis=0)], axis=1) == 0


def _overdue(scored: Floats, logged: Floats) -> Floats:
    """Return the training steps at the end of a run that should have a score, but have none.

    `scored` has the steps with a score, and `logged` all the steps in the run's log.
    """
    # A score was due at once if nearly every row has one, and otherwise after the usual interval
    # between scores.
    if not len(scored) or not len(later := logged[logged > scored[-1]]):
        return scored[:0]
    if len(scored) >= _NEARLY_EVERY_ROW * (len(logged) - len(later)):
        return later
    gaps = np.diff(scored)[-3:]
    is_due = len(gaps) and np.allclose(gaps, gaps[0]) and np.isclose(later - scored[-1], gaps[0])
    return later[np.maximum.accumulate(is_due)] if np.any(is_due) else scored[:0]


def with_blank_ends_diverged(curves: Sequence[Curve]) -> list[Curve]:
    """Return the learning curves, marking as diverged (NaN) the runs whose last scores are blank.

    A run is not marked if no other run has a score that late in training, or if all runs end with
    the same number of blanks.
    """
    # Many programs save NaN as a blank.
    if len({len(each.overdue) for each in curves}) == 1:
        return list(curves)
    latest = max(each.steps[~np.isnan(each.values)].max(initial=-np.inf) for each in curves)

    def diverged(curve: Curve) -> Curve:
        if not len(curve.overdue) or curve.overdue[0] > latest:
            return curve
        lost = curve.overdue[curve.overdue > curve.steps[-1]]
        values = np.append(curve.values, np.full(len(lost), np.nan))
        return replace(curve, steps=np.append(curve.steps, lost), values=values)

    return list(map(diverged, curves))


def _two_scores(part: TablePart, column: str, first: int, second: int) -> InputError:
    """Return the error for two rows that give one run different scores at one step."""
    step = part.column(str(part.roles.step))
    others = (*part.schema.roleless, *part.roles.id, *part.roles.names("draw"))
    differing = [n for n in others if part.column(n).values[[first, second]].n_unique() > 1]
    remedy = (
        f"Name the column that tells them apart with {flag('run')}, {flag('task')} or "
        f"{flag('dataset')}. If training was restarted, remove the earlier rows."
    )
    if finer := [name for name in differing if name in vocabulary.STEP]:
        remedy = f"Use {flag('step', finer[0])}, which tells them apart."
    return InputError(
        f"{part.title} has two values of {quoted([column])} at {step.name} {step.cell(first)}, in "
        f"{two_rows(step, first, second)}. {remedy}"
    )
