"""A leaderboard's charts: each model's possible ranks, who beats whom, and mean ranks."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from realgain.report import wording
from realgain.report.charts import canvas
from realgain.report.charts.canvas import Chart
from realgain.report.views.leaderboard import Leaderboard

# From dark to light, so that the matrix also reads in grey. The faint ones let a dark page through.
_CELLS = {
    "row is better": "#12735f",
    "row is worse": "#d9825fcc",
    "equivalent": "#5f8fdb80",
    "cannot tell": "#8892a038",
    "no verdict": "#ffffff00",
}
_SIGNS = dict(zip(_CELLS, "▲▼=?×", strict=True))
_MOST_SIGNED = 16  # With more models, the matrix's cells are too small to hold a sign.
_MOST_NAMED = 60  # The chart of places shows this many models.


def _place_ticks(total: int, most: int) -> list[int]:
    ticks = MaxNLocator(most, integer=True, steps=[1, 2, 5, 10]).tick_values(1, max(total, 2))
    return [1, *(int(tick) for tick in ticks if 1 < tick <= total)]


def intervals(board: Leaderboard) -> Chart:
    """Return a chart of each model's rank, with error bars such as "from 2nd to 5th"."""
    total, models = len(board.models), board.models[:_MOST_NAMED]
    rows = canvas.RowLabels([model.name for model in models])
    axis = f"place by {board.name}, with its rank interval"
    styles: dict[bool, dict[str, Any]] = {
        True: {"marker": "D", "color": canvas.GOOD, "label": "could be the best"},
        False: {"marker": "o", "color": canvas.MUTED, "label": "beaten"},
    }
    last = max((model.rank_high or total for model in models), default=total)

    def draw(ax: Axes, width: float) -> None:
        canvas.frame(ax, width, axis)
        for y, model in zip(rows.place(ax, width), models, strict=True):
            style = styles[model.name in board.ranking.contenders]
            if model.rank_low is not None and model.rank_high is not None:
                ends = [model.rank_low, model.rank_high]
                ax.plot(ends, [y, y], "|-", color=style["color"], linewidth=1.6, markersize=5)
            if model.rank is not None:
                ax.plot(
                    [model.rank], [y], markersize=5, marker=style["marker"], color=style["color"]
                )
        ax.set_xticks(_place_ticks(last, 4 if canvas.is_narrow(width) else 8))
        ax.set_xlim(1 - 0.04 * last, 1.04 * last)
        ax.grid(color=canvas.RULE, linewidth=0.5)
        present = {model.name in board.ranking.contenders for model in models}
        keys = [
            Line2D([], [], linestyle="", markersize=5, **styles[kind])
            for kind in styles
            if kind in present
        ]
        canvas.legend(ax, width, keys)

    return Chart(
        f"Possible places by {board.name}"
        + (f": the first {len(models)}" if total > len(models) else ""),
        "The marker is the place measured here; the line spans every place that the model could "
        "truly hold. Two models whose lines overlap may still differ from each other.",
        lambda width: rows.height(width) + canvas.surround(axis, width),
        draw,
    )


def pair_matrix(board: Leaderboard) -> Chart:
    """Return the chart with a coloured cell for the verdict on each pair of models."""
    index = {model.name: i for i, model in enumerate(board.models)}
    total, kinds = len(index), list(_CELLS)
    numbers = [str(model.rank or "") for model in board.models]  # tied models share a number
    cells = np.full((total, total), np.nan)
    for pair in board.pairs:
        answer: str = wording.answer(pair)
        row, column = index[pair.candidate], index[pair.baseline]
        if wording.differs(pair):
            cells[row, column] = answer == "worse"
            cells[column, row] = answer == "better"
        else:
            cells[row, column] = cells[column, row] = kinds.index(
                answer.replace("keep going", "cannot tell")
            )

    def named(width: float) -> bool:
        return total <= (8 if canvas.is_narrow(width) else 40)

    def draw(ax: Axes, width: float) -> None:
        colours = ListedColormap(list(_CELLS.values()))
        box = (0.5, total + 0.5, total + 0.5, 0.5)
        ax.imshow(
            cells,
            cmap=colours,
            vmin=-0.5,
            vmax=len(kinds) - 0.5,
            extent=box,
            interpolation="none",
            aspect="auto" if named(width) and total > 8 else "equal",
        )
        canvas.frame(ax, width, "place on the leaderboard")
        ax.spines[:].set_visible(False)
        ax.tick_params(which="both", length=0)
        ticks = range(1, total + 1) if total <= _MOST_SIGNED else _place_ticks(total, 8)
        ax.set_xticks(ticks, [numbers[tick - 1] for tick in ticks])
        ax.set_yticks(ticks, [numbers[tick - 1] for tick in ticks])
        if total <= 50:
            for edge in np.arange(1.5, total):
                ax.axhline(edge, color="white", linewidth=0.8)
                ax.axvline(edge, color="white", linewidth=0.8)
        labels = [
            canvas.wrapped(f"{name} ({numbers[i]})", 0.55 * width) for name, i in index.items()
        ]
        if named(width) and not any("\n" in label for label in labels):
            size = canvas.SMALL if total <= _MOST_SIGNED else 7
            ax.set_yticks(range(1, total + 1), labels, size=size, **canvas.LITERAL)
        if total <= _MOST_SIGNED:
            for row, column in np.argwhere(~np.isnan(cells)):
                kind = int(cells[row, column])
                ink = canvas.INK if kind else "#fefefe"
                sign = _SIGNS[kinds[kind]]
                ax.text(column + 1, row + 1, sign, ha="center", va="center", size=8, color=ink)
        keys = [
            Patch(facecolor=colour, edgecolor=canvas.MUTED, linewidth=0.4, label=kind)
            for number, (kind, colour) in enumerate(_CELLS.items())
            if (cells == number).any()
        ]
        canvas.legend(ax, width, keys)

    return Chart(
        f"Every pair, by {board.name}",
        "Each cell is the verdict on the row's model against the column's, in the leaderboard's "
        "order. If A cannot be told from B, nor B from C, A may still be better than C.",
        lambda width: min((0.6 if named(width) else 0.8) * width, 0.36 * total + 0.3) + 0.9,
        draw,
    )


def cliques(board: Leaderboard) -> list[list[str]]:
    """Return the groups of models that are too close to tell apart, each as a list of names."""
    # In a group, no pair differs significantly, and mean ranks are less than `limit` apart.
    ranks, limit = board.ranking.mean_ranks or {}, board.ranking.critical_difference or 0
    order = sorted(ranks, key=ranks.__getitem__)
    apart = {frozenset((p.baseline, p.candidate)) for p in board.pairs if wording.differs(p)}
    found: list[list[str]] = []
    for start, first in enumerate(order):
        run = [first]
        for name in order[start + 1 :]:
            if ranks[name] - ranks[first] >= limit or any(
                frozenset((name, other)) in apart for other in run
            ):
                break
            run.append(name)
        if len(run) > 1 and not (found and run[-1] in found[-1]):
            found.append(run)
    return found


def critical_difference(board: Leaderboard) -> Chart | None:
    """Return a chart of the models' mean ranks, with bars joining those too close to tell apart.

    This is Demšar's critical-difference diagram. Returns None if there are no mean ranks.
    """
    ranks, limit = board.ranking.mean_ranks, board.ranking.critical_difference
    if not ranks or limit is None:
        return None
    order = sorted(ranks, key=ranks.__getitem__)
    rows, bars, step = canvas.RowLabels(order), cliques(board), 0.13
    below = step * (len(bars) + 1) + 0.35

    def draw(ax: Axes, width: float) -> None:
        canvas.frame(ax, width, "mean rank across data sets (1 is best)")
        top, positions = rows.height(width), rows.place(ax, width, below)
        for y, name in zip(positions, order, strict=True):
            ax.plot(
                [ranks[name]] * 2,
                [y, top + step * len(bars)],
                ":",
                color=canvas.MUTED,
                linewidth=0.7,
            )
            ax.plot([ranks[name]], [y], "o", color=canvas.INK, markersize=5)
        for line, bar in enumerate(bars, 1):
            ends = [ranks[bar[0]], ranks[bar[-1]]]
            ax.plot(ends, [top + step * line] * 2, color=canvas.ACCENT, linewidth=3.5)
        ruler = top + below - 0.1
        ax.plot([1, 1 + limit], [ruler] * 2, "|-", color=canvas.INK, linewidth=1)
        ax.text(1, ruler - 0.07, f"critical difference, {limit:.2f}", size=canvas.SMALL)
        ax.set_xlim(0.9, max(len(order), 1 + limit) + 0.1)
        ax.grid(axis="y", color=canvas.RULE, linewidth=0.5)

    return Chart(
        f"Mean ranks by {board.name}",
        "A thick bar joins models whose mean ranks are closer than the Nemenyi critical "
        "difference, unless the pairwise tests tell two of them apart. Joined does not mean "
        "equally good, and models without a common bar need not differ. This is a second "
        "opinion: the places above come from pairwise tests.",
        lambda width: rows.height(width) + below + 0.7,
        draw,
    )
