"""Builds a paper's table: models across, data sets or tasks down, and the overall result last."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import median

from realgain import phrases
from realgain.records import Cell, Comparison, MetricInfo, Verdicts
from realgain.report import wording
from realgain.report.view import BETTER, FAILED, IN_DOUBT, WORSE, Grid, GridCell, GridRow, View
from realgain.report.views import common

_MARKS = {"better": BETTER, "worse": WORSE}
_SUMMARIES = {"mean": "Mean", "median": "Median", "iqm": "IQM", "geomean": "Geometric mean"}
_NO_SCORE = GridCell("–")
_USUAL_DIGITS, _MOST_DIGITS = 4, 6  # significant digits


def _is_placed_by_rank(result: Verdicts, metric: MetricInfo) -> bool:
    """Whether the models are compared by their ranks across data sets, and not by a mean."""
    is_plain = metric.summary == "mean" and metric.relative_to is None
    return result.design.kind == "datasets" and is_plain


def without_raw_means(result: Verdicts) -> Verdicts:
    """Return the result with overall means blanked where the data sets' scales are unrelated.

    A mean of errors in dollars and in metres, for example, would mislead.
    """
    by_rank = {each.name: each for each in result.metrics if _is_placed_by_rank(result, each)}
    # Gains between 0 and 1, such as accuracies and AUCs, do share a scale.
    unrelated = {
        cell.metric
        for cell in result.cells
        if cell.metric in by_rank
        and not (by_rank[cell.metric].higher_is_better and 0 <= (cell.value or 0) <= 1)
    }
    if not unrelated:
        return result
    single = {cell.dataset for cell in result.cells}
    return replace(
        result,
        models=[
            replace(each, value=None, ci_low=None, ci_high=None)
            if each.metric in unrelated and each.slice not in single
            else each
            for each in result.models
        ],
        comparisons=[
            replace(each, details=each.details | {"mean_difference": None})
            if each.metric in unrelated and each.particulars.mean_difference is not None
            else each
            for each in result.comparisons
        ],
    )


def with_grids(view: View, result: Verdicts) -> View:
    """Return `view` with a table of scores by model and data set added for each metric.

    Its other tables lose any columns that have no values.
    """
    if not result.cells:
        return view
    grids = [
        _grid(result, metric, cells)
        for metric in result.metrics
        if (cells := [cell for cell in result.cells if cell.metric == metric.name])
    ]
    return replace(view, grids=grids, tables=[t.without_absent_columns() for t in view.tables])


def by_dataset(cells: Iterable[Cell]) -> dict[str, list[Cell]]:
    rows = defaultdict(list)
    for cell in cells:
        rows[cell.dataset].append(cell)
    return rows


def _grid(result: Verdicts, metric: MetricInfo, cells: list[Cell]) -> Grid:
    rows, models = by_dataset(cells), list(dict.fromkeys(cell.model for cell in cells))
    noun = "data set" if result.design.datasets else "task"
    name = (
        metric.name + " (%)" * metric.percent + ", lower is better" * (not metric.higher_is_better)
    )
    better = wording.directed("better", result, metric.name)
    sizes = [max(abs(cell.value or 0) for cell in own) for own in rows.values()]
    # Rows within a factor of three of each other share their number of decimals.
    has_one_scale = metric.percent or max(sizes) < 3 * min(sizes)
    shared = _decimals_of(cells, metric) if has_one_scale else None
    overall = _overall(result, metric, rows, shared or 0)
    has_bold = any(c.contender for c in cells) or any(c.bold for c in overall.cells)
    return Grid(
        title=f"{name}, by {noun}",
        corner=noun.capitalize(),
        models=models,
        rows=[
            _row(name, own, metric, _decimals_of(own, metric) if shared is None else shared)
            for name, own in rows.items()
        ],
        overall=overall,
        bold_means=f"no model is shown to be {better} in that row." if has_bold else None,
        legend=_legend(result, metric, cells, overall),
        notes=_notes(result, metric, cells),
    )


def _decimals_of(cells: Sequence[Cell], metric: MetricInfo) -> int:
    unit = 100 if metric.percent else 1
    values = [unit * c.value for c in cells if c.value is not None]
    errors = [unit * c.sd / math.sqrt(c.runs) for c in cells if c.sd and c.runs]
    return _decimals(values, errors, percent=metric.percent)


def _row(name: str, cells: Sequence[Cell], metric: MetricInfo, decimals: int) -> GridRow:
    unit = 100 if metric.percent else 1
    return GridRow(
        name,
        [
            _NO_SCORE
            if cell.value is None
            else GridCell(
                _number(unit * cell.value, decimals),
                "" if cell.sd is None else _spread(unit * cell.sd, decimals),
                bool(cell.contender),
                _MARKS.get(str(cell.verdict), "")
                + IN_DOUBT * bool(cell.doubt)
                + FAILED * bool(cell.failed_runs),
            )
            for cell in cells
        ],
    )


def _decimals(values: Sequence[float], errors: Sequence[float], *, percent: bool) -> int:
    """Return how many decimals to show for `values`, so as to leave off digits that are noise.

    `errors` says how uncertain each value is. Values like 0.8 ± 0.03 get 2 decimals.
    """
    leading = _first_decimal(max(map(abs, values), default=0) or 1)
    if not errors:
        return 1 if percent else max(leading + _USUAL_DIGITS - 1, 0)
    return max(min(max(_first_decimal(median(errors)), leading + 1), leading + _MOST_DIGITS - 1), 0)


def _first_decimal(size: float) -> int:
    """Return the decimal place of a number's first digit: 2 for 0.03, and -1 for 30."""
    return -math.floor(math.log10(size))


def _number(value: float, decimals: int) -> str:
    is_everyday = decimals <= 9 and abs(value) < 1e12
    return f"{value:z.{decimals}f}" if is_everyday else phrases.number(value)


def _spread(sd: float, decimals: int) -> str:
    """Format a standard deviation to `decimals` places, or one more if it would show as zero."""
    return _number(sd, decimals + (0 < sd < 0.5 * 10**-decimals))


def _overall(
    result: Verdicts, metric: MetricInfo, rows: dict[str, list[Cell]], least_decimals: int
) -> GridRow:
    """Build the table's bottom row: each model's overall score, or its mean rank over data sets."""
    models = [cell.model for cell in next(iter(rows.values()))]
    scores = {m.name: m for m in result.models if (m.metric, m.slice) == (metric.name, None)}
    pairs = [c for c in result.comparisons if (c.metric, c.slice) == (metric.name, None)]
    if _is_placed_by_rank(result, metric):
        name, values, decimals = "Mean rank", _mean_ranks(rows), 2
    else:
        unit = 100 if metric.percent else 1
        values = {n: unit * m.value for n, m in scores.items() if m.value is not None}
        # An interval is about four standard errors wide.
        errors = [unit * ((m.ci_high or 0) - (m.ci_low or 0)) / 4 for m in scores.values()]
        name = _SUMMARIES.get(metric.summary, metric.summary) + " ratio" * bool(metric.relative_to)
        decimals = _decimals([*values.values()], [*filter(None, errors)], percent=metric.percent)
        decimals = max(decimals, least_decimals)
    # `compare` does not test the candidates against each other.
    has_all_pairs = len(pairs) == math.comb(len(models), 2)
    cells = []
    for model in models:
        own = [c for c in pairs if model in (c.baseline, c.candidate)]
        is_beaten = any(_verdict_on(model, c) == "worse" for c in own)
        in_doubt = not is_beaten and any(c.is_withheld for c in own)
        is_tested = has_all_pairs and any(c.p_value is not None for c in own)
        against = [c for c in own if model != models[0] and models[0] in (c.baseline, c.candidate)]
        mark = "".join(_MARKS.get(_verdict_on(model, c), "") for c in against)
        cells.append(
            GridCell(
                _number(values[model], decimals),
                bold=is_tested and not is_beaten and not in_doubt,
                mark=mark + IN_DOUBT * (in_doubt or any(c.is_withheld for c in against)),
            )
            if model in values
            else GridCell("")
        )
    return GridRow(name, cells)


def _verdict_on(model: str, comparison: Comparison) -> str:
    verdict = str(comparison.verdict)
    reverse = {"better": "worse", "worse": "better"}
    return verdict if model == comparison.candidate else reverse.get(verdict, verdict)


def _mean_ranks(rows: dict[str, list[Cell]]) -> dict[str, float]:
    ranks = defaultdict(list)
    for cell in (cell for row in rows.values() for cell in row):
        if cell.rank is not None:
            ranks[cell.model].append(cell.rank)
    return {model: sum(own) / len(own) for model, own in ranks.items()}


def _legend(result: Verdicts, metric: MetricInfo, cells: list[Cell], overall: GridRow) -> list[str]:
    """Return the sentences that say what the grid's numbers and marks mean."""
    better, worse = (wording.directed(word, result, metric.name) for word in ("better", "worse"))
    legend = [f"{BETTER} {WORSE}: shown to be {better} or {worse} than {cells[0].baseline}."]
    doubts = dict.fromkeys(cell.doubt for cell in cells if cell.doubt)
    if doubts or any(IN_DOUBT in cell.mark for cell in overall.cells):
        legend.append(f"{IN_DOUBT}: withheld, as {'; '.join(doubts) or 'a check has a doubt'}.")
    if any(cell.failed_runs and cell.value is not None for cell in cells):
        legend.append(f"{FAILED}: a run failed, and this is the mean of the others.")
    if any(cell.value is None for cell in cells):
        legend.append(f"{_NO_SCORE.value}: no score.")
    if counts := [cell.runs for cell in cells if cell.sd is not None and cell.runs]:
        some = "" if min(counts) == max(counts) else f"{min(counts)} to "
        over = phrases.count(max(counts), "fold" if result.design.folds else "run")
        legend.append(f"Mean ± standard deviation over {some}{over}.")
    return legend


def _notes(result: Verdicts, metric: MetricInfo, cells: list[Cell]) -> list[str]:
    """Return footnotes for the table of models by data sets, on how its rows were tested."""
    settings = result.settings
    ratio = f", as a ratio to {metric.relative_to}" if metric.relative_to else ""
    last = f"The last row is the overall result{ratio}{common.over_units(result)}"
    untested = [c.contender is None and not c.doubt for c in cells if c.value is not None]
    if all(untested):
        return [f"{last}; no other is tested."]
    is_uncorrected = settings.correction == "none" and settings.family_size > 1
    has_pairs = len({cell.model for cell in cells}) > 2 and not is_uncorrected
    pairs = ", allowing for its pairs of models" * has_pairs
    return [
        f"Each row is tested on its own at {settings.alpha:g}{pairs}.",
        *["A cell with too few runs or rows, or with a failed run, is not tested."] * any(untested),
        f"{last}.",
    ]
