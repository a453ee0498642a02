"""Draw a chart of the scores of the models tested so far, as logged in a history file."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from realgain.records import History
from realgain.report.charts import canvas
from realgain.report.charts.canvas import Chart
from realgain.report.views.history import latest_tries
from realgain.report.wording import Answer

_ANSWERS: dict[str | None, Answer] = {
    "better": "better",
    "worse": "worse",
    "inconclusive": "cannot tell",
    None: "no verdict",
}


def scores(result: History) -> Chart:
    """Return a chart of each tested model's score, in the order logged in a history file.

    It covers only the test set and the metric that were used last.
    """
    tries = latest_tries(result) if result.tries else []
    tries = [each for each in tries if each.metric == tries[-1].metric]
    metric = tries[-1].metric_info if tries else None

    def scaled(value: float | None) -> float:
        return float("nan") if value is None else value * canvas.scale(metric)

    def draw(ax: Axes, width: float) -> None:
        days = " to ".join(dict.fromkeys(e.time.partition("T")[0] for e in tries[:1] + tries[-1:]))
        canvas.frame(ax, width, f"tries in order, {days}" if days else "no tries yet", rows=False)
        if metric is None:
            return
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        ax.grid(color=canvas.RULE, linewidth=0.5)
        edges = [place + 0.5 for place in range(len(tries) + 1)]
        baselines = [scaled(each.baseline_value) for each in tries]
        ax.stairs(baselines, edges, baseline=None, color=canvas.ACCENT, label="baseline")
        for verdict, answer in _ANSWERS.items():
            if own := {n: e for n, e in enumerate(tries, 1) if e.verdict == verdict}:
                values = [scaled(each.candidate_value) for each in own.values()]
                ax.plot(
                    [*own],
                    values,
                    linestyle="",
                    label=own[max(own)].answer,
                    **canvas.MARKERS[answer],
                )
        canvas.legend(ax, width, ax.get_legend_handles_labels()[0])
        label = canvas.wrapped(metric.name + (" (%)" if metric.percent else ""), 2)
        ax.set_ylabel(label, fontsize=canvas.SMALL, **canvas.LITERAL)

    caption = "Each mark is a candidate. The line is the baseline that it was tested against."
    return Chart("The score over time", caption, lambda width: 3.1, draw)
