"""Reduce each training run's learning curve to one score, so that runs can be compared.

The points along one curve are not independent, so they cannot be tested as separate results.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from realgain.arrays import Floats, Ints
from realgain.data.curve_points import (
    Curve,
    curves_in,
    rows_of_each_curve,
    with_blank_ends_diverged,
)
from realgain.data.parts import TablePart
from realgain.errors import InputError
from realgain.findings import Doubt, Finding, OtherOptions, note
from realgain.flags import flag
from realgain.options import Options
from realgain.page_records import LearningCurves
from realgain.phrases import count
from realgain.records import Check

# A run that stops within this share of the longest one is not worth a warning.
_NEARLY_AS_LONG = 0.9


@dataclass(frozen=True)
class Curves:
    """What the report shows about learning curves: the step compared at, notes and charts."""

    words: str = ""
    """For the headline: `at step 400,000`."""
    notes: list[Finding] = field(default_factory=list)
    charts: list[LearningCurves] = field(default_factory=list)


@dataclass(frozen=True)
class WithoutShortRuns(OtherOptions):
    """A request to drop the training runs that stopped early, and compare the models again."""


def with_one_score_a_run(
    parts: list[TablePart], options: Options, *, short_runs: bool = True
) -> tuple[list[TablePart], Curves]:
    """Reduce each run's learning curve to one row: its score at the step that the options ask for.

    Returns the reduced tables, and notes and charts for the report. If `short_runs` is False, runs
    that end early get no score, and do not affect which step is used.
    """
    if not options.named("step"):
        if options.at is not None:
            raise InputError(f"{flag('at')} needs {flag('step')}. Name the column of steps.")
        return parts, Curves()
    step, rows = str(parts[0].roles.step), [rows_of_each_curve(part) for part in parts]
    alike: dict[tuple[str, str], list[Curve]] = defaultdict(list)
    found: list[dict[str, list[Curve]]] = [defaultdict(list) for _ in parts]
    for part, own, by_column in zip(parts, rows, found, strict=True):
        for column in _scores_of(part):
            score = "score" if part.schema.models else column
            for place, curve in zip(own, curves_in(part, column, own), strict=True):
                alike[score, place].append(curve)
                by_column[column].append(curve)

    scores, notes, charts = dict[Curve, float](), list[Finding](), list[LearningCurves]()
    laters, is_cut = set[float](), False
    for (score, place), given in alike.items():
        curves = with_blank_ends_diverged(given)
        if not (logged := [each for each in curves if len(each.steps)]):
            values = [np.nan] * len(curves)
        elif options.at in (None, "last") and all(len(each.steps) == 1 for each in logged):
            # A test score is logged once, whenever its run ended.
            values = [each.values[0] if len(each.steps) else np.nan for each in curves]
        else:
            later = _end_of_long_runs(logged)
            logged = [each for each in logged if short_runs or each.steps[-1] >= later]
            grid = _grid(logged, step, options)
            values = [each.mean_at(grid) for each in curves]
            notes += _remarks(logged, grid, step, options)
            charts.append(_chart(logged, grid, step, score, place))
            laters.add(later)
            is_cut |= grid[-1] < later and not isinstance(options.at, float)
        scores |= zip(given, values, strict=True)
    reduced = [
        _with_scores(part, own, {name: [scores[c] for c in each] for name, each in curves.items()})
        for part, own, curves in zip(parts, rows, found, strict=True)
    ]
    # One remark of each kind speaks for all the tasks.
    notes = list({(type(n), getattr(n, "status", "")): n for n in reversed(notes)}.values())
    notes = list(_with_way_out(notes, laters, step, options)) if is_cut else notes
    return reduced, Curves(_in_words(charts, step, options), notes, charts)


def _scores_of(part: TablePart) -> tuple[str, ...]:
    roles = part.roles
    scores = part.schema.models or roles.score
    if roles.step is None or not scores or (roles.label and not roles.score) or part.is_log:
        raise InputError(
            f"{flag('step')} takes a table with a score at each step of each run, and "
            f"{part.table.origin} is not one. Name its scores with {flag('score')}, or keep the "
            "rows of one step."
        )
    return scores


def _grid(curves: Sequence[Curve], step: str, options: Options) -> Floats:
    """Return the training steps at which to compare the learning curves.

    By default there is one: the last step that all the curves reach. The user's `options.at` may
    name another step, or be "mean" for every step in the range that the curves share.
    """
    start, end = max(c.steps[0] for c in curves), min(c.steps[-1] for c in curves)
    is_given = isinstance(options.at, float)
    grid = np.array([options.at if is_given else end])
    if options.at == "mean" and start <= end:
        steps = np.unique(np.concatenate([each.steps for each in curves]))
        return steps[(start <= steps) & (steps <= end)]
    short = [each for each in curves if not each.covers(grid)]
    may_drop = is_given and len(short) < len(curves)
    if short and not (may_drop and options.missing):
        remedy = f"Choose {flag('at')} from {_shown(start)} to {_shown(end)}"
        if start > end:
            remedy = "The runs have no step in common. If one resumes another, join their rows"
        drop = f", or leave such runs out with {flag('missing', 'drop')}" * may_drop
        raise InputError(
            f"{short[0].title} runs from {step} {_shown(short[0].steps[0])} to "
            f"{_shown(short[0].steps[-1])}, so it has no score at {_shown(grid[0])}. "
            f"{remedy}{drop}."
        )
    return grid


def _remarks(curves: Sequence[Curve], grid: Floats, step: str, options: Options) -> Iterator[Check]:
    """Yield notes and warnings if training runs differ in length, or had to be interpolated.

    `grid` has the steps at which they are compared, and `step` names that column.
    """
    shortest, longest = min(curves, key=lambda c: c.steps[-1]), max(c.steps[-1] for c in curves)
    sentences = []
    if between := sum(c.covers(grid) and not np.isin(grid, c.steps).all() for c in curves):
        are = count(between, "run is", "runs are")
        sentences.append(f"{are} read between two logged steps, by linear interpolation.")
    if isinstance(options.at, float) or shortest.steps[-1] == longest:
        yield from map(note, sentences)
        return
    cut = (
        f"The runs differ in length, and are compared {'up to' if len(grid) > 1 else 'at'} {step} "
        f"{_shown(grid[-1])}, where {shortest.title} ends; the longest reaches {_shown(longest)}."
    )
    message = " ".join([cut, *sentences])
    if grid[-1] >= _NEARLY_AS_LONG * longest:
        yield note(message)
        return
    yield Check("outputs", "warn", message, "Finish the short runs, if they were cut off.")


def _with_way_out(
    notes: Sequence[Finding], laters: set[float], step: str, options: Options
) -> Iterator[Finding]:
    """Yield `notes`, adding to each warning how to leave out the training runs that ended early.

    May also yield a request to check that the same model wins without those runs. `laters` has the
    training steps at which the longer runs could be compared.
    """
    how = f"remove their rows and add {flag('missing', 'drop')}"
    if len(laters) == 1 and options.at != "mean":
        (later,) = laters
        at = flag("at", int(later) if later.is_integer() else later)
        how = f"add {at}, with {flag('missing')} set to drop"
    for each in notes:
        if isinstance(each, Check) and each.status == "warn":
            yield replace(each, remedy=f"{each.remedy} To leave them out, {how}.")
        else:
            yield each
    if options.at != "last":
        yield Doubt(
            headline="the result turns on runs that stopped early",
            message=f"The order of the models changes after the {step} where the short runs end.",
            remedy=f"If they were meant to stop there, choose that step with {flag('at')}.",
            reading=WithoutShortRuns("later, without the shorter runs", {"missing": "drop"}),
            quiet=True,
            only_reversal=True,
        )


def _end_of_long_runs(curves: Sequence[Curve]) -> float:
    """Return the last training step of the shortest run, ignoring runs far shorter than the rest.

    If each model's runs end at steps 200, 980 and 1000, that is 980.
    """
    # A run stopped early if it ends well before the step that two runs of every model reach.
    # For a model with a single run, that run is enough.
    ends = defaultdict(list)
    for each in curves:
        ends[each.model].append(float(each.steps[-1]))
    reached = min(sorted(own)[-2:][0] for own in ends.values())
    least = min(_NEARLY_AS_LONG * reached, reached)
    return min(end for own in ends.values() for end in own if end >= least)


def _chart(curves: Sequence[Curve], grid: Floats, step: str, *names: str) -> LearningCurves:
    runs = defaultdict(list)
    for each in curves:
        runs[each.model].append(np.array([each.steps, each.values]))
    span = float(grid[0]), float(grid[-1])
    return LearningCurves(step=step, score=names[0], part=names[1], compared=span, runs=dict(runs))


def _in_words(charts: Sequence[LearningCurves], step: str, options: Options) -> str:
    spans = {chart.compared for chart in charts}
    if len(spans) != 1:
        shared = f"at the last {step} that all reached" if spans else "at their only logged step"
        return (
            f"averaged up to the last {step} that all reached" if options.at == "mean" else shared
        )
    start, end = map(_shown, spans.pop())
    return f"at {step} {end}" if start == end else f"averaged from {step} {start} to {end}"


def _shown(step: float) -> str:
    return f"{step:,.12g}"


def _with_scores(
    part: TablePart, rows: dict[str, Ints], scores: dict[str, list[float]]
) -> TablePart:
    """Return the table reduced to one row for each learning curve, with `scores` filled in.

    `rows` gives each curve's rows, of which the last is kept.
    """
    last = np.array([own[-1] for own in rows.values()])
    last, table = last if part.rows is None else part.rows[last], part.table
    columns = (pl.Series(name, own, pl.Float64).fill_nan(None) for name, own in scores.items())
    numbers = table.row_numbers()[last]
    table = replace(table, frame=table.frame[last].with_columns(columns), rows=numbers)
    roles = replace(part.roles, id=(), draw=None, input=())
    schema = replace(part.schema, roles=roles, roleless=(), score_is_guessed=False)
    return replace(part, table=table, schema=schema, rows=np.arange(len(last)))
