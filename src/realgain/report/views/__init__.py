"""Turns a result into a `View`: the words and tables to show. One module per kind of result."""

from dataclasses import replace

from realgain import records
from realgain.report.text import visible
from realgain.report.view import View, map_text
from realgain.report.views import (
    allowances,
    audit,
    checklist,
    claims,
    common,
    family,
    gate,
    grid,
    history,
    leaderboard,
    pair,
    plan,
)


def view_of(result: records.Record) -> View:
    """Build a result's report content (headline, tables, checks), ready for any output format.

    Control characters in the user's text are escaped.
    """
    if isinstance(result, records.Plan):
        return map_text(plan.view(result), visible)
    if isinstance(result, records.History):
        return map_text(history.view(result), visible)
    if isinstance(result, records.Verdicts):
        result = grid.without_raw_means(result)
    assert isinstance(result, records.Verdicts | records.Audit)
    view = audit.view(result) if isinstance(result, records.Audit) else _verdicts(result)
    view = replace(view, checks=checklist.lines(result.checks, result.requirements))
    return map_text(gate.with_decision(view, result), visible)


def _verdicts(result: records.Verdicts) -> View:
    if result.requirements and all(each.met for each in result.requirements):
        # More examples are needless once everything in `--require` is met.
        result = replace(result, comparisons=[_settled(each) for each in result.comparisons])
    if result.command == "claim" and result.cells:
        return claims.view(result)
    if result.command == "rank":
        view = leaderboard.view(result)
    else:
        view = pair.view(result) if len(result.comparisons) == 1 else family.view(result)
    view = replace(
        view,
        notes=[
            *allowances.notes(result),
            *view.notes,
            *common.interaction_notes(result),
            *result.design.notes,
        ],
        basis=common.basis(result),
        closing=common.closing(result),
    )
    view = grid.with_grids(view, result)
    return checklist.with_doubts(view, result)


def _settled(comparison: records.Comparison) -> records.Comparison:
    """Return the comparison without its advice to collect more examples."""
    if not comparison.particulars.keep_going:
        return comparison
    return replace(comparison, details=comparison.details | {"keep_going": None})
