"""Removes verdicts from the models × data sets table if a suspected input mistake affects them."""

from collections.abc import Sequence
from dataclasses import replace

from realgain.analysis.family import Family
from realgain.analysis.grid import grid_of
from realgain.analysis.pairs import Scope
from realgain.backends.base import Backend
from realgain.errors import InputError
from realgain.findings import Doubt
from realgain.options import Options
from realgain.records import Cell


def settled_grid(
    family: Family, doubts: Sequence[Doubt], backend: Backend, options: Options
) -> list[Cell]:
    """Return the cells of the models × data sets table, with doubtful verdicts removed.

    A verdict is doubtful if correcting a suspected input mistake in `doubts` would change it.
    """
    # `family` must have been through `settle` already, which marks the withheld comparisons.
    grids = {
        scope.design.metric.name: grid_of(scope, backend.pairs, options)
        for scope in _whole(backend.scopes)
    }
    withholding = {each.doubted_by for each in family.comparisons if each.is_withheld}
    for doubt in doubts:
        metrics = [
            name
            for name, cells in grids.items()
            if doubt.metric in (None, name) and any(c.contender is not None for c in cells)
        ]
        if not metrics or not doubt.withholds or doubt.code in options.accept:
            continue
        try:
            others = _whole(backend.scopes_under(doubt.reading)) if doubt.reading else []
        except InputError:
            others = []
        by_name = {scope.design.metric.name: scope for scope in others}
        for name in metrics:
            # A metric may go by another name under the other reading.
            scope = by_name.get(name) or next(iter(others), None)
            if other := scope and grid_of(scope, backend.pairs, options):
                places = {(cell.dataset, cell.model): cell for cell in other}
                grids[name] = [
                    _agreed(cell, places.get((cell.dataset, cell.model)), doubt, withholding)
                    for cell in grids[name]
                ]
            elif doubt.reading is None or doubt.code in withholding:
                grids[name] = [_withheld(cell, doubt) for cell in grids[name]]
    return [cell for cells in grids.values() for cell in cells]


def _whole(scopes: list[Scope]) -> list[Scope]:
    return [scope for scope in scopes if scope.slice is None]


def _agreed(cell: Cell, other: Cell | None, doubt: Doubt, withholding: set[str | None]) -> Cell:
    """Return `cell`, one model's result on one data set, without the claims that `other` disputes.

    `other` is the same result, recomputed with a suspected input mistake (`doubt`) corrected.
    """
    # `withholding` has the codes of the doubts that withhold an overall verdict.
    verdicts = {cell.verdict, other and other.verdict}
    if doubt.only_reversal:
        # Where the overall result reverses, a cell that cannot be tested again may too.
        may_reverse = doubt.code in withholding and (other is None or other.contender is None)
        return _withheld(cell, doubt) if may_reverse or verdicts == {"better", "worse"} else cell
    return _without(
        cell,
        doubt,
        contender=cell.contender != (other and other.contender),
        verdict=len(verdicts) > 1 and not verdicts <= {None, "inconclusive"},
    )


def _withheld(cell: Cell, doubt: Doubt) -> Cell:
    """Return one model's result on one data set, without the claims that bad input could affect.

    `doubt` is the suspected mistake in the input, such as misnumbered classes.
    """
    # Any model's mistake can change who may be the best, but only its own or its baseline's can
    # change its verdict.
    is_about = not doubt.models or not {cell.model, cell.baseline}.isdisjoint(doubt.models)
    return _without(cell, doubt, contender=True, verdict=is_about)


def _without(cell: Cell, doubt: Doubt, *, contender: bool, verdict: bool) -> Cell:
    if contender and cell.contender is not None:
        cell = replace(cell, contender=None, doubt=doubt.headline)
    if verdict and cell.p_adjusted is not None:
        cell = replace(cell, verdict="inconclusive", p_adjusted=None, doubt=doubt.headline)
    return cell
