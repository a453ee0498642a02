"""Draw learning curves: each model's mean score during training, with a confidence band."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, PercentFormatter
from scipy.special import stdtrit

from realgain.arrays import Floats
from realgain.page_records import LearningCurves
from realgain.phrases import shorten
from realgain.records import Verdicts
from realgain.report import wording
from realgain.report.charts import canvas
from realgain.report.charts.canvas import Chart

_MOST_CHARTS = 6
_MOST_POINTS = 400  # On one curve. More would only make the file larger.
_COLOURS = (canvas.MUTED, canvas.ACCENT, canvas.GOOD, canvas.BAD, canvas.INK)
# Each model also has a line of its own kind, so that no chart depends on colour.
_LINES = ("--", "-", "-.", ":")


def charts(result: Verdicts, every: Sequence[LearningCurves]) -> list[Chart]:
    """Return a chart of the scores during training for each set of learning curves in `every`.

    Only the first few sets are charted.
    """
    more = f" These are the first {_MOST_CHARTS} of {len(every):,}." * (len(every) > _MOST_CHARTS)
    shares = {metric.name for metric in result.metrics if metric.percent}
    return [
        _chart(each, result.settings.alpha, more, percent=each.score in shares)
        for each in every[:_MOST_CHARTS]
    ]


def mean_and_reach(runs: Sequence[Floats], alpha: float) -> tuple[Floats, Floats, Floats]:
    """Average several runs' learning curves over the training steps that all of them cover.

    Returns (steps, means, margins). Mean ± margin is a confidence interval: 95% if `alpha` is 0.05.
    """
    steps = np.unique(np.concatenate([run[0] for run in runs]))
    steps = steps[
        (steps >= max(run[0, 0] for run in runs)) & (steps <= min(r[0, -1] for r in runs))
    ]
    steps = steps[np.linspace(0, len(steps) - 1, min(len(steps), _MOST_POINTS)).round().astype(int)]
    values = np.array([np.interp(steps, *run) for run in runs])
    if len(runs) == 1:
        return steps, values[0], np.zeros(len(steps))
    error = values.std(axis=0, ddof=1) / np.sqrt(len(runs))
    return steps, values.mean(axis=0), -stdtrit(len(runs) - 1, alpha / 2) * error


def _chart(curves: LearningCurves, alpha: float, more: str, *, percent: bool) -> Chart:
    start, end = curves.compared

    def draw(ax: Axes, width: float) -> None:
        canvas.frame(ax, width, curves.step, rows=False)
        handles: list[Artist] = []
        means = []
        for (model, runs), colour, line in zip(curves.runs.items(), cycle(_COLOURS), cycle(_LINES)):
            steps, mean, reach = mean_and_reach(runs, alpha)
            # Matplotlib leaves a label out of the legend if it starts with an underscore.
            label = f" {canvas.wrapped(model, 1.2)}"
            handles += ax.plot(steps, mean, line, color=colour, linewidth=1.6, label=label)
            ax.fill_between(steps, mean - reach, mean + reach, color=colour, alpha=0.16, lw=0)
            means.append(mean[np.isfinite(mean)])
        for step in {start, end}:
            ax.axvline(step, color=canvas.INK, linewidth=0.9)
        # On two or three runs a few points have huge intervals, which would flatten the curves.
        if len(shown := np.concatenate(means)) and (margin := np.ptp(shown) / 2):
            low, high = ax.get_ylim()
            ax.set_ylim(max(low, shown.min() - margin), min(high, shown.max() + margin))
        if end >= 10_000:
            ax.xaxis.set_major_formatter(EngFormatter(sep=""))
        if percent:
            ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.set_ylabel(canvas.wrapped(curves.score, 2), fontsize=canvas.SMALL, **canvas.LITERAL)
        ax.grid(color=canvas.RULE, linewidth=0.5)
        canvas.legend(ax, width, handles)

    bands = (
        f"Lines are means over runs, and bands their {wording.level(alpha)} intervals at each "
        "step alone, so a gap between bands is no verdict."
    )
    if all(len(runs) == 1 for runs in curves.runs.values()):
        bands = "Each line is a single run, so it has no interval."
    where = "at the vertical line" if start == end else "between the vertical lines"
    return Chart(
        f"Learning curves{f' on {shorten(curves.part, 60)}' if curves.part else ''}",
        f"{bands} The models are compared {where}.{more}",
        lambda width: 2.9 + 0.2 * (len(curves.runs) // (2 if canvas.is_narrow(width) else 4)),
        draw,
    )
