"""Draw charts for `plan` (what each sample size can detect) and `audit` (duplicates and leaks)."""

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from realgain.records import Audit, Plan
from realgain.report import wording
from realgain.report.charts import canvas
from realgain.report.charts.canvas import Chart
from realgain.report.views import audit, plan


def ladder(result: Plan) -> Chart:
    """Return a chart of sample size against the smallest score difference that it can detect.

    If the plan is for a given difference, it shows the chance of detecting that instead.
    """
    by_power = any(step.power is not None for step in result.ladder)
    scale = 1 if by_power else canvas.scale(result.metric)
    points = {
        step.size: value * scale
        for step in result.ladder
        if (value := step.power if by_power else step.detectable_difference) is not None
    }
    target, noun = wording.stated(result.target_power), plan.NOUNS[result.unit]

    def draw(ax: Axes, width: float) -> None:
        canvas.frame(ax, width, f"{noun}s", rows=False)
        ax.plot(list(points), list(points.values()), "o-", color=canvas.ACCENT, linewidth=2)
        ax.grid(color=canvas.RULE, linewidth=0.5)
        if points:
            ax.set_xscale("log")
            ax.minorticks_off()
            slant = 45 if canvas.is_narrow(width) else 0
            ax.set_xticks(list(points), [f"{size:,}" for size in points], rotation=slant)
        if by_power:
            label = f"chance of detecting {wording.size(result.difference or 0, result.metric)}"
            line = ax.axhline(result.target_power, color=canvas.INK, linestyle="--", linewidth=1)
            line.set_label(f"target, {target}")
            canvas.legend(ax, width, [line])
            ax.yaxis.set_major_formatter(PercentFormatter(1))
        else:
            label = f"detectable {canvas.axis_name(result.metric)}"
        ax.set_ylim(0, 1.03 if by_power else None)
        ax.set_ylabel(canvas.wrapped(label, 2), fontsize=canvas.SMALL, **canvas.LITERAL)

    caption = (
        "The chance of a clear verdict at each size, if the true difference is the one planned for."
        if by_power
        else f"The smallest true difference that each size detects with a chance of {target}."
    )
    return Chart(f"What more {noun}s would give", caption, lambda width: 2.9, draw)


def findings(result: Audit) -> Chart:
    """Return the bar chart of duplicate and leaked rows, beside all the rows."""
    # Nothing found may mean nothing checked, so a count of zero gets no bar.
    counts = {"all rows": result.rows} | {
        f"{noun}s": count for noun, count in audit.findings(result).items() if count
    }
    rows = canvas.RowLabels(list(counts))

    def draw(ax: Axes, width: float) -> None:
        canvas.frame(ax, width, "rows")
        colours = [canvas.RULE, *[canvas.BAD] * (len(counts) - 1)]
        bars = ax.barh(rows.place(ax, width), list(counts.values()), 0.2, color=colours)
        ax.bar_label(bars, [f"{n:,}" for n in counts.values()], padding=4, fontsize=canvas.SMALL)
        ax.margins(x=0.15)

    return Chart(
        "Rows concerned",
        "Duplicates count the copies beyond the first. A row can be in more than one bar.",
        lambda width: rows.height(width) + 0.8,
        draw,
    )
