"""Draws a forest plot: each comparison's score difference and its confidence interval."""

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from realgain import phrases
from realgain.records import Comparison, MetricInfo, Verdicts
from realgain.report import wording
from realgain.report.charts import canvas
from realgain.report.charts.canvas import Chart
from realgain.report.views import family


def forest(result: Verdicts, metric: MetricInfo) -> Chart:
    """Return a chart with a row for each comparison on `metric`: its difference and interval."""
    comparisons = [c for c in family.in_order(result.comparisons) if c.metric == metric.name]
    names = zip(*family.labels(comparisons).values(), strict=True)
    rows = canvas.RowLabels(
        [", ".join(cells) + _size(each) for cells, each in zip(names, comparisons, strict=True)]
    )
    margin = result.settings.min_effect_for(metric.name)
    scale, interval = canvas.scale(metric), wording.interval_name(result.settings)
    if result.settings.overall_family_size and wording.is_simultaneous(result.settings):
        interval = f"{wording.level(result.settings.alpha)} CI, simultaneous for the slices"
    subjects = dict.fromkeys(
        k.interval_of for c in comparisons if (k := c.particulars).mean_difference is not None
    )
    axis = f"{canvas.axis_name(metric)} against {comparisons[0].baseline}"
    axis += "".join(f", as {subject}" for subject in subjects) + f"; {interval}"
    if not metric.higher_is_better:
        axis += "; lower is better"

    def draw(ax: Axes, width: float) -> None:
        canvas.frame(ax, width, axis)
        canvas.zero_line(ax)
        for y, comparison in zip(rows.place(ax, width), comparisons, strict=True):
            _row(ax, y, comparison, scale)
        answers = {wording.answer(comparison) for comparison in comparisons}
        handles: list[Artist] = [
            Line2D([], [], linestyle="", label=answer, **style)
            for answer, style in canvas.MARKERS.items()
            if answer in answers
        ]
        if margin:
            edge, label = margin * scale, "too small to matter"
            handles.append(ax.axvspan(-edge, edge, color=canvas.BAND, zorder=0, label=label))
        # Zero stays off the edge, so that it reads as a line and not as the frame.
        low, high = ax.get_xlim()
        room = 0.12 * (high - low)
        ax.set_xlim(min(low, -room), max(high, room))
        canvas.legend(ax, width, handles)

    caption = (
        "The marker is the measured difference, and the line spans the true differences that fit "
        f"the data ({interval}). {canvas.direction('the candidate', metric)}"
    )
    if margin:
        caption += f" The grey band is within {wording.margin(result, metric.name)} of zero."
    return Chart(
        f"Difference in {wording.measure(metric)}",
        caption,
        lambda width: rows.height(width) + canvas.surround(axis, width),
        draw,
    )


def _size(comparison: Comparison) -> str:
    rows = comparison.particulars.rows
    return f" ({phrases.count(rows, 'row')})" if rows and comparison.slice is not None else ""


def _row(ax: Axes, y: float, comparison: Comparison, scale: int) -> None:
    style = canvas.MARKERS[wording.answer(comparison)]
    low, estimate, high = comparison.ci_low, comparison.difference, comparison.ci_high
    if estimate is not None:
        ax.plot([estimate * scale], [y], markersize=8, markeredgewidth=1.4, zorder=4, **style)
    if low is not None and high is not None:
        ends = [low * scale, high * scale]
        ax.plot(ends, [y, y], "|-", color=style["color"], linewidth=2, markersize=7, zorder=3)
        return
    # A bare marker could be read as a very precise estimate.
    ax.annotate(
        "undefined" if estimate is None else "no interval",
        ((estimate or 0) * scale, y),
        xytext=(-8 if (estimate or 0) > 0 else 8, 0),
        textcoords="offset points",
        ha="right" if (estimate or 0) > 0 else "left",
        va="center",
        fontsize=canvas.SMALL,
        color=canvas.MUTED,
    )
