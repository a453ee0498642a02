"""Chooses a result's charts, and draws them as SVG, PNG or PDF, or on Matplotlib axes."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine

from realgain import records
from realgain.page_records import ChartData
from realgain.report.charts import canvas, cost, curves, details, differences, history, ranks, sizes
from realgain.report.charts.canvas import DARK, INK, Chart
from realgain.report.views import checklist, leaderboard, view_of

PAPER_WIDTH = 6.5  # inches: the text width of a one-column paper

# Fixed ids and no dates, so that the same result gives the same file.
_SAVING = {
    "svg.hashsalt": "realgain",
    "pdf.fonttype": 42,
    "savefig.bbox": "standard",
    "figure.autolayout": False,
}
_METADATA = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}, "png": {}}


def main_charts(result: records.Record, shown: ChartData) -> list[Chart]:
    """Return a result's main charts, such as the gap between two models on each metric.

    `shown` has the data for optional ones, such as learning curves.
    """
    if isinstance(result, records.Audit):
        return [sizes.findings(result)]
    if isinstance(result, records.History):
        return [history.scores(result)]
    if isinstance(result, records.Plan):
        return [sizes.ladder(result)]
    assert isinstance(result, records.Verdicts)
    learning = curves.charts(result, shown.curves)
    if result.command != "rank":
        forests = [differences.forest(result, metric) for metric in result.metrics]
        over_time = [details.cumulative(result, shown)] if shown.cumulative else []
        return forests + over_time + learning
    boards = leaderboard.overall(leaderboard.leaderboards(result))
    both = leaderboard.quality_and_cost(boards)
    with_cost = [cost.against_quality(*both)] if both else []
    return [*with_cost, *map(ranks.intervals, boards), *learning]


def further_charts(result: records.Record, shown: ChartData) -> list[Chart]:
    """Return the secondary charts, which the HTML report shows under "A closer look"."""
    if not isinstance(result, records.Verdicts):
        return []
    if result.command != "rank":
        return details.charts(result, shown)
    boards = leaderboard.overall(leaderboard.leaderboards(result))
    diagrams = [ranks.critical_difference(board) for board in boards]
    return [chart for chart in diagrams if chart] + [ranks.pair_matrix(board) for board in boards]


def plot(result: records.Record, ax: Axes | None) -> Axes:
    """Draw the first main chart on `ax`, or on a new pyplot figure, and return the axes."""
    chart = main_charts(result, ChartData())[0]
    if ax is None:
        from matplotlib import pyplot

        size = (PAPER_WIDTH, chart.height(PAPER_WIDTH))
        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    # The axes may be one panel of several; by default a fifth of a panel is margin.
    chart.draw(ax, ax.bbox.width / ax.figure.dpi / 0.8)
    return ax


def picture(result: records.Record, format: str) -> bytes:
    """Return the main charts as the bytes of a PNG, SVG or PDF file."""
    view = view_of(result)
    is_doubted = isinstance(result, records.Verdicts) and checklist.doubts(result.checks)
    # The file may be shared by itself, so its title says whether a requirement such as `better`
    # was met, or that a problem affects the verdict.
    said = view.answer[:-1] if view.verdict or is_doubted else []
    title = "\n".join(canvas.wrapped(line, 0.85 * PAPER_WIDTH) for line in said)
    return _saved(main_charts(result, ChartData()), PAPER_WIDTH, format, {}, title)


def page_svg(chart: Chart, width: float, *, dark_too: bool) -> bytes:
    """Return a chart as SVG, `width` inches wide. `dark_too` adds colours for dark mode."""
    # The browser sets the text, in any script, so glyphs missing from Matplotlib's font are moot.
    with warnings.catch_warnings(), matplotlib.style.context("default"):
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        svg = _saved([chart], width, "svg", {"svg.fonttype": "none"})
    return svg.replace(b"</style>", _dark_scheme().encode() + b"</style>", 1) if dark_too else svg


def _dark_scheme() -> str:
    """Return CSS rules that swap each colour when the reader prefers a dark page."""
    rules = [
        f'[style*="{paint}: {light}"]{{{paint}:{dark}!important}}'
        for light, dark in DARK.items()
        for paint in ("fill", "stroke")
    ]
    return (
        f"@media screen and (prefers-color-scheme:dark){{text{{fill:{DARK[INK]}}}{''.join(rules)}}}"
    )


def _saved(
    charts: Sequence[Chart], width: float, format: str, style: dict[str, str], title: str = ""
) -> bytes:
    """Return the charts, one above the other, as the bytes of an image file."""
    heights = [chart.height(width) for chart in charts]
    buffer = io.BytesIO()
    # LaTeX is off whatever the user's settings: it would run their models' names as code.
    with matplotlib.style.context([_SAVING, style, {"text.usetex": False}]):
        figure = Figure(figsize=(width, sum(heights) + 0.17 * len(title.splitlines())))
        if title:
            figure.suptitle(title, x=0.01, ha="left", fontsize=9.5, **canvas.LITERAL)
        if len(charts) == 1:
            panels: Any = [figure]
        else:
            panels = figure.subfigures(len(charts), height_ratios=heights)
        for chart, panel in zip(charts, panels, strict=True):
            chart.draw(panel.add_subplot(), width)
        # Laid out here, because savefig would draw everything twice to do it. The tight layout
        # takes half the time, and cannot arrange several panels.
        is_single = len(charts) == 1 and not title
        (TightLayoutEngine(pad=0.4) if is_single else ConstrainedLayoutEngine()).execute(figure)
        figure.savefig(buffer, format=format, dpi=200, metadata=_METADATA[format])
    return buffer.getvalue()
