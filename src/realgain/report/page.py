"""Writes a result as a self-contained HTML page, or as a fragment for a notebook."""

import base64
import hashlib
import html
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import jinja2
from markupsafe import Markup

from realgain import records
from realgain.flags import either
from realgain.page_records import Changes, ChartData
from realgain.report import charts, methods
from realgain.report.changes_section import MOST_CANDIDATES, section
from realgain.report.charts.canvas import Chart
from realgain.report.text import contrasted, excerpt, visible
from realgain.report.view import SYMBOLS
from realgain.report.views import (
    audit,
    changes,
    common,
    details,
    glossary,
    grid,
    pair_lookup,
    view_of,
)

_MOST_COPIES = 5  # Pairs of each kind: near, leaked and exact.
_LONGEST_TEXT = 600  # Characters of an input or output.
_MOST_BYTES = 2_000_000  # A page this size can be mailed, and opens at once on a phone.
_MOST_ROWS = _MOST_BYTES // 200  # No listed example is shorter than 200 bytes.
_PROBE_ROWS = 200  # Enough to tell how many bytes a listed example takes.
_LEAST_ROWS = 20  # For each candidate, whatever the page's size.
# Each chart is drawn twice: shrunk to a phone's width, the wide one's text would be unreadable.
_WIDE, _NARROW = 7.4, 3.5  # inches


@dataclass(frozen=True)
class _Picture:
    title: str
    caption: str
    wide: str
    narrow: str | None


def as_page(result: records.Record, *, examples: bool | None) -> str:
    """Return the result as one HTML file that loads nothing else."""
    if isinstance(result, records.Verdicts):
        result = grid.without_raw_means(result)
    shown = result._page_details().charts()
    shown = shown if examples else _without_group_names(shown)
    every = changes.by_score(result)
    is_rank = isinstance(result, records.Verdicts) and result.command == "rank"
    script = ""
    if is_rank or every:
        script = _environment().get_template("pairs.js" if is_rank else "examples.js").render()
    copies = audit.some_copies(result, ("near", "leak", "exact"), _MOST_COPIES) if examples else []
    render = partial(
        _environment().get_template("page.html").render,
        command=result.command,
        view=view_of(result),
        pictures=[_picture(chart) for chart in _main_charts(result, shown)],
        pairs=is_rank and isinstance(result, records.Verdicts) and pair_lookup.table(result),
        by_judge=isinstance(result, records.Verdicts) and "human" in result.settings.roles,
        details=None if _is_checked_table(result) else details.of_featured_comparison(result),
        further=[_picture(chart) for chart in charts.further_charts(result, shown)],
        glossary=glossary.entries(result),
        methods=methods.paragraph(result).split("\n"),
        examples=examples,
        copies=[(audit.describe(p), contrasted(p.inputs, _LONGEST_TEXT)) for p in copies],
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    if not (every and isinstance(result, records.Verdicts)):
        return render(changes=None)
    return _with_most_examples(render, every, common.unit(result), examples)


def _with_most_examples(
    render: Callable[..., str], every: list[Changes], noun: str, examples: bool | None
) -> str:
    """Render the HTML page, listing as many changed examples as its size limit allows.

    A changed example is one on which the new model did better or worse than the baseline.
    """

    def page_with(rows: int) -> str:
        return render(changes=section(every, noun, rows, examples=examples))

    sizes = [len(each.examples) for each in every[:MOST_CANDIDATES]]
    most = min(max(sizes), _MOST_ROWS)
    while sum(min(size, most) for size in sizes) > _MOST_ROWS:
        most = most * 9 // 10
    if _PROBE_ROWS < most < max(sizes):
        # Measuring a short list first saves writing a long one twice.
        bare, short = (len(page_with(rows).encode()) for rows in (0, _PROBE_ROWS))
        fitting = (_MOST_BYTES - bare) * _PROBE_ROWS / max(short - bare, 1)
        most = min(most, max(int(0.97 * fitting), _LEAST_ROWS))
    while True:
        page = page_with(most)
        if (size := len(page.encode())) < _MOST_BYTES or most <= _LEAST_ROWS:
            return page
        most = max(int(0.95 * most * _MOST_BYTES / size), _LEAST_ROWS)


def as_fragment(result: records.Record) -> str:
    """Return the HTML that a notebook shows. It lists no examples, since notebooks get shared."""
    pictures = [_picture(chart, in_page=False) for chart in _main_charts(result, ChartData())]
    template = _environment().get_template("fragment.html")
    return template.render(view=view_of(result), pictures=pictures)


def _main_charts(result: records.Record, shown: ChartData) -> list[Chart]:
    return [] if _is_checked_table(result) else charts.main_charts(result, shown)


def _is_checked_table(result: records.Record) -> bool:
    """Whether the result is from `claim` on a table of published scores, by model and data set.

    Such a result gets no chart, as its data sets share no scale.
    """
    return isinstance(result, records.Verdicts) and result.command == "claim" and bool(result.cells)


def _with_options(text: str) -> Markup:
    """Return the text as HTML, keeping each `--option` or number like 2e-06 on one line."""
    text = re.sub(r"(?<!\S)--[a-z][a-z-]{1,20}\b", r"<code>\g<0></code>", html.escape(text))
    return Markup(re.sub(r"\de-\d+", r'<span class="rg-whole">\g<0></span>', text))


def _without_group_names(shown: ChartData) -> ChartData:
    if shown.part_name == "group":
        # A group's name can be a patient's, or the duplicated text itself.
        parts = [replace(part, name=f"group {n}") for n, part in enumerate(shown.parts, 1)]
        return replace(shown, parts=parts)
    return shown


def _picture(chart: Chart, *, in_page: bool = True) -> _Picture:
    def address(width: float) -> str:
        svg = base64.b64encode(charts.page_svg(chart, width, dark_too=in_page)).decode()
        return f"data:image/svg+xml;base64,{svg}"

    return _Picture(
        chart.title, chart.caption, address(_WIDE), address(_NARROW) if in_page else None
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("realgain.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: visible(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(symbols=SYMBOLS, either=either)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["excerpt"] = lambda text, length=_LONGEST_TEXT: excerpt(text, length)
    environment.filters["with_options"] = _with_options
    return environment
