"""Extra charts on one comparison, such as the difference by group or over time."""

import re

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from realgain import phrases
from realgain.page_records import BootstrapHistogram, ChartData
from realgain.records import Comparison, MetricInfo, Verdicts
from realgain.records.featured import featured
from realgain.report import wording
from realgain.report.charts import canvas
from realgain.report.charts.canvas import Chart

_MOST_NAMED_PARTS = 30  # More groups, folds or runs than this are drawn as a histogram.
_LONGEST_TIME = 32  # Characters: a timestamp with its zone. More would leave the line no room.


def charts(result: Verdicts, shown: ChartData) -> list[Chart]:
    """Return extra charts for the report's main comparison, drawn from the numbers in `shown`.

    One, for example, shows the two models' score difference in each training run.
    """
    comparison = result.comparisons[featured(result.comparisons, result.requirements)]
    metric = wording.metric_named(result, comparison.metric)
    found = []
    if shown.parts:
        found.append(_parts(shown, comparison, metric))
    # Where no honest p-value exists, a second opinion would stand in for the missing verdict.
    if shown.bootstrap and comparison.verdict is not None:
        found.append(_bootstrap(shown.bootstrap, comparison, metric, result.settings.alpha))
    if shown.power_curve:
        found.append(_power(shown.power_curve, metric))
    return found


def cumulative(result: Verdicts, shown: ChartData) -> Chart:
    """Return a line chart of the running total of two models' score difference over time."""
    comparison = result.comparisons[featured(result.comparisons, result.requirements)]
    metric = wording.metric_named(result, comparison.metric)
    gaining = "rises" if metric.higher_is_better else "falls"
    times = [time for time, _ in shown.cumulative]
    if len({time[:10] for time in times}) > 30:  # Over so many days, the hour is clutter.
        times = [re.sub(r"^(\d{4}-\d\d-\d\d)[ T].*", r"\1", time) for time in times]
    values = [value * canvas.scale(metric) for _, value in shown.cumulative]

    def draw(ax: Axes, width: float) -> None:
        canvas.frame(ax, width, "time", rows=False)
        ax.plot(values, color=canvas.ACCENT, linewidth=1.6)
        ax.axhline(0, color=canvas.INK, linewidth=0.9)
        steps = 2 if canvas.is_narrow(width) else 4
        ticks = sorted({round(step * (len(times) - 1) / steps) for step in range(steps + 1)})
        names = [canvas.wrapped(phrases.shorten(times[i], _LONGEST_TIME), 0.9) for i in ticks]
        ax.set_xticks(ticks, names, **canvas.LITERAL)
        label = canvas.wrapped(f"cumulative {canvas.axis_name(metric)}", 1.8)
        ax.set_ylabel(label, fontsize=canvas.SMALL, **canvas.LITERAL)
        ax.grid(color=canvas.RULE, linewidth=0.5)

    where = "" if comparison.slice is None else f" in {phrases.quoted([comparison.slice])}"
    return Chart(
        f"Cumulative difference over time{where}",
        f"How the difference built up. Where the line {gaining}, {comparison.candidate} is doing "
        "better. A steady slope is a lasting gain; a few steps or long swings mean that it rests "
        "on a few periods.",
        lambda width: 2.6,
        draw,
    )


def _parts(shown: ChartData, comparison: Comparison, metric: MetricInfo) -> Chart:
    parts = sorted(shown.parts, key=lambda part: part.difference, reverse=metric.higher_is_better)
    noun, scale = shown.part_name or "part", canvas.scale(metric)
    sized = len({part.rows for part in parts}) > 1
    named = len(parts) <= _MOST_NAMED_PARTS
    rows = canvas.RowLabels([f"{p.name} ({p.rows:,})" if sized else p.name for p in parts if named])
    values = [part.difference * scale for part in parts]

    def draw(ax: Axes, width: float) -> None:
        canvas.frame(ax, width, canvas.axis_name(metric), rows=named)
        if named:
            positions = rows.place(ax, width)
            ax.hlines(positions, 0, values, color=canvas.RULE, linewidth=2)
            ax.plot(values, positions, "o", color=canvas.ACCENT, markersize=5)
        else:
            ax.stairs(*np.histogram(values, 25), fill=True, color=canvas.ACCENT, alpha=0.6)
            ax.set_ylabel("how many", fontsize=canvas.SMALL)
        canvas.zero_line(ax)
        if comparison.difference is not None:
            overall = comparison.difference * scale
            line = ax.axvline(
                overall, color=canvas.MUTED, linestyle="--", linewidth=1, label="overall"
            )
            canvas.legend(ax, width, [line])

    caption = f"One difference per {noun}. {canvas.direction(comparison.candidate, metric)} "
    caption += "These show the spread, and none is a verdict of its own."
    if sized and named:
        caption += " Brackets give the number of rows."
    return Chart(
        f"Difference by {noun}",
        caption,
        lambda width: rows.height(width) + 1.1 if named else 2.4,
        draw,
    )


def _bootstrap(
    resampled: BootstrapHistogram, comparison: Comparison, metric: MetricInfo, alpha: float
) -> Chart:
    edges = [edge * canvas.scale(metric) for edge in resampled.edges]

    def draw(ax: Axes, width: float) -> None:
        canvas.frame(ax, width, canvas.axis_name(metric))
        ax.stairs(resampled.counts, edges, fill=True, color=canvas.ACCENT, alpha=0.6)
        ax.set_yticks([])
        canvas.zero_line(ax)

    return Chart(
        "A second opinion: the paired bootstrap",
        "The difference, worked out again on many redraws of the data. "
        f"{canvas.direction(comparison.candidate, metric)} It wins "
        f"{wording.share(resampled.win_share)} of the redraws (uncorrected "
        f"{phrases.p_value(resampled.p_value, alpha)}). That share is not the chance that it is "
        "better, and it does not replace the verdict.",
        lambda width: 2.0,
        draw,
    )


def _power(curve: list[tuple[float, float]], metric: MetricInfo) -> Chart:
    def draw(ax: Axes, width: float) -> None:
        canvas.frame(ax, width, f"true {canvas.axis_name(metric)}", rows=False)
        sizes = [size * canvas.scale(metric) for size, _ in curve]
        ax.plot(sizes, [chance for _, chance in curve], color=canvas.ACCENT, linewidth=2)
        ax.set_ylabel("chance of detecting it", fontsize=canvas.SMALL)
        ax.set(xlim=(0, None), ylim=(0, 1.03), yticks=[0, 0.2, 0.4, 0.6, 0.8, 1])
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.grid(color=canvas.RULE, linewidth=0.5)

    return Chart(
        "What a test like this one can detect",
        "The chance that data of this size and noise reveals a true difference of each size. "
        "Where the curve is low, a real difference usually goes unnoticed.",
        lambda width: 2.3,
        draw,
    )
