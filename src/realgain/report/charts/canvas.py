"""What all charts share: the `Chart` class, colours, markers, labels and legends."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from realgain.phrases import shorten
from realgain.records import MetricInfo
from realgain.report.text import visible
from realgain.report.wording import Answer, measure

INK, MUTED, RULE = "#1c2430", "#5b6675", "#dfe3e8"
GOOD, BAD, ACCENT, BAND = "#0b6e5a", "#b3361f", "#2a5599", "#e8ebef"
DARK = {
    "#ffffff": "#171c23",
    INK: "#e4e8ee",
    MUTED: "#a0abb9",
    RULE: "#323a46",
    GOOD: "#55c9a8",
    BAD: "#ff8f78",
    ACCENT: "#84aef2",
    BAND: "#2a323d",
}
"""Each colour's counterpart on a dark page."""
SMALL, _LINE = 8.5, 0.135  # points, and the inches that a line of that size takes

# Every answer has a shape of its own, so that no chart depends on colour.
MARKERS: dict[Answer, dict[str, Any]] = {
    "better": {"marker": "^", "color": GOOD},
    "worse": {"marker": "v", "color": BAD},
    "equivalent": {"marker": "s", "color": ACCENT},
    "cannot tell": {"marker": "o", "color": MUTED, "markerfacecolor": "white"},
    "keep going": {"marker": ">", "color": MUTED, "markerfacecolor": "white"},
    "no verdict": {"marker": "x", "color": MUTED},
}

# Names are text, never mathematics or LaTeX.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


@dataclass(frozen=True)
class Chart:
    """Holds a chart's title and caption, and functions that size and draw it at any width."""

    title: str
    caption: str
    height: Callable[[float], float]
    """Inches, given the figure's width in inches."""
    draw: Callable[[Axes, float], None]
    """Draws on the axes, given the figure's width in inches."""


def is_narrow(width: float) -> bool:
    """Whether a figure of this many inches is meant for a phone."""
    return width < 5


def wrapped(text: str, inches: float) -> str:
    """Return the text in lines of about this many inches, broken at spaces or after _ / and -."""
    # About 14.5 characters of the small font fit an inch.
    most, lines = max(8, int(inches * 14.5)), [""]
    for word in re.findall(rf"[^ _/-]{{0,{most - 1}}}.", visible(text)):
        if len(lines[-1] + word.rstrip()) > most:
            lines.append("")
        lines[-1] += word
    return "\n".join(line.strip() for line in lines)


def _axis_label(label: str, width: float) -> str:
    return wrapped(label, (0.55 if is_narrow(width) else 0.65) * width)


def surround(label: str, width: float) -> float:
    """Return the height in inches that the legend, the ticks and the axis label take."""
    return (1.05 if is_narrow(width) else 0.85) + _LINE * len(_axis_label(label, width).split("\n"))


def frame(ax: Axes, width: float, label: str, *, rows: bool = True) -> None:
    """Style a chart's borders and ticks, and put `label` under the x axis.

    `rows` is for a chart with a named row per item, which needs no y axis line or ticks.
    """
    ax.spines[["top", "right", *(["left"] if rows else [])]].set_visible(False)
    ax.spines[["bottom", "left"]].set_color(MUTED)
    ax.tick_params(labelsize=SMALL, color=MUTED, labelcolor=INK, left=not rows)
    ax.xaxis.set_major_locator(MaxNLocator(4 if is_narrow(width) else 7, steps=[1, 2, 5, 10]))
    ax.set_axisbelow(True)
    ax.set_xlabel(_axis_label(label, width), fontsize=SMALL, color=INK, **LITERAL)


class RowLabels:
    """The names down a chart's left side. Long names wrap, and their rows grow to fit."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def _labels(self, width: float) -> list[str]:
        return [wrapped(name, 0.5 * width) for name in self.names]

    def _heights(self, width: float) -> list[float]:
        padding = 0.2 if len(self.names) <= 12 else 0.07
        return [padding + _LINE * (label.count("\n") + 1) for label in self._labels(width)]

    def height(self, width: float) -> float:
        return sum(self._heights(width))

    def place(self, ax: Axes, width: float, below: float = 0) -> list[float]:
        """Write the names on the y axis, and return each row's centre in inches from the top.

        `width` is the figure's width and `below` the room to leave under the last row, in inches.
        """
        positions, top = [], 0.0
        for height in self._heights(width):
            positions.append(top + height / 2)
            top += height
        ax.set_yticks(positions, self._labels(width), linespacing=1.05, **LITERAL)
        ax.set_ylim(top + below + 0.05, -0.05)
        return positions


def scale(metric: MetricInfo | None) -> int:
    """Return the factor from a metric's values to the numbers shown: 100 for a percentage."""
    return 100 if metric and metric.percent else 1


def axis_name(metric: MetricInfo | None) -> str:
    if metric is None:
        return "difference"
    return f"difference in {shorten(measure(metric), 60)}{' (points)' if metric.percent else ''}"


def legend(ax: Axes, width: float, handles: Sequence[Artist]) -> None:
    """Draw a legend above the axes, where it hides no data."""
    drawn = ax.legend(
        handles=handles,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=2 if is_narrow(width) else 4,
        fontsize=SMALL,
        frameon=False,
        handlelength=1.2,
        handletextpad=0.4,
        columnspacing=1.2,
        borderaxespad=0.2,
    )
    for text in drawn.get_texts():
        text.set(**LITERAL)


def zero_line(ax: Axes) -> None:
    ax.axvline(0, color=INK, linewidth=0.9, zorder=2)


def direction(candidate: str, metric: MetricInfo) -> str:
    """Return a chart caption such as "Right of zero means that B is ahead", for score gaps."""
    side = "Right" if metric.higher_is_better else "Left"
    return f"{side} of zero means that {candidate} is ahead."
