"""Prepares the HTML report's "What changed" section: the examples a candidate fixed or broke."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from realgain import phrases
from realgain.page_records import Changes, Outline
from realgain.report.view import ReportTable
from realgain.report.views import changes as counted
from realgain.report.views import common

MOST_CANDIDATES = 40
# When not all changes fit, so many fixed and so many broken examples of each class come first.
_OF_EACH_LISTED_CLASS = 3


@dataclass(frozen=True)
class ListedExample:
    change: str
    label: int | None
    """Its index in the section's `labels`."""
    input: str | None
    cells: list[tuple[str, str]]
    """Titles and values, such as the id and each model's output."""
    outlines: list[tuple[str, Outline]]
    """Titles and structured answers, which take the place of the label's and outputs' cells."""


@dataclass(frozen=True)
class CandidateChanges:
    name: str
    summary: str
    tables: list[ReportTable]
    examples: list[ListedExample]
    selection: str
    """A sentence on how the examples were chosen. Empty if all are listed in no special order."""
    totals: dict[str, list[int]]
    """The numbers fixed and broken, listed or not: by a label's index, and in all under ""."""


@dataclass(frozen=True)
class ChangesSection:
    candidates: list[CandidateChanges]
    left_out: int
    """How many further candidates there are."""
    nouns: str
    """What the rows are, such as "examples" or "queries"."""
    labels: list[str]
    """The choices of the filter."""
    legend: str
    is_partial: bool

    @property
    def has_examples(self) -> bool:
        return any(each.examples for each in self.candidates)


def section(every: list[Changes], noun: str, most: int, *, examples: bool | None) -> ChangesSection:
    """Build the HTML page's "What changed" section: what each candidate fixed and broke.

    It lists at most `most` examples per candidate. `noun` says what a row is, such as "query".
    """
    shown = every[:MOST_CANDIDATES]
    rows = [_rows(changes, most, examples) for changes in shown]
    present = {row.get("label") for own in rows for row in own}
    by_class = next((counts for counts in shown[0].counts if counts.column is None), None)
    labels = [name for name in by_class.names if name in present] if by_class else []
    places = {name: place for place, name in enumerate(labels)}
    candidates = [
        CandidateChanges(
            changes.candidate,
            counted.summary(changes, noun),
            counted.tables(changes, examples=examples),
            [_listed(row, places, changes, quoting=bool(examples)) for row in own],
            _selection(changes, len(own)),
            _totals(changes, places),
        )
        for changes, own in zip(shown, rows, strict=True)
    ]
    return ChangesSection(
        candidates,
        len(every) - len(shown),
        common.plural(noun),
        labels,
        max(changes.legend for changes in shown),
        is_partial=sum(map(len, rows)) < sum(len(changes.examples) for changes in every),
    )


def _rows(changes: Changes, most: int, examples: bool | None) -> list[dict[str, Any]]:
    """Return up to `most` examples that a candidate fixed or broke, as dicts for the HTML page.

    `examples` sets how much is shown: True includes their free text, None omits that text, and
    False gives an empty list.
    """
    if examples is False:
        return []
    by_class = next((counts for counts in changes.counts if counts.column is None), None)
    classes = [by_class.names[i] for i in counted.listed(by_class)] if by_class else []
    rows = _sample(changes, most, classes).to_dicts()
    has_classes = by_class is not None and counted.are_classes(by_class)
    return rows if examples else [_without_text(row, has_classes) for row in rows]


def _sample(changes: Changes, most: int, classes: list[str]) -> pl.DataFrame:
    """Choose at most `most` of the examples that a candidate fixed or broke, to list on the page.

    For numeric scores these are the largest gains and losses. Otherwise they are a random sample,
    with a few fixed and a few broken of each of `classes`, so that a rare class is not crowded out.
    """
    examples = changes.examples
    if changes.outlines:
        examples = examples.filter(pl.col("row").is_in(list(changes.outlines)))
    if changes.least is not None:
        ordered = examples.sort(pl.col("gain").abs(), descending=True, maintain_order=True)
        is_first = pl.int_range(pl.len()).over(pl.col("gain") > 0).rank("ordinal") <= most
        return ordered.filter(is_first)
    chosen = np.random.default_rng(0).permutation(len(examples))
    if len(examples) > most and classes:
        early = pl.int_range(pl.len()).over("label", "gain") < _OF_EACH_LISTED_CLASS
        shuffled = examples.select("label", "gain")[chosen]
        needed = shuffled.select(early & pl.col("label").is_in(classes)).to_series()
        first = np.argsort(~needed.fill_null(False).to_numpy(), kind="stable")
        chosen = chosen[np.sort(first[:most])]
    return examples[chosen[:most]]


def _selection(changes: Changes, listed: int) -> str:
    if listed == (total := len(changes.examples)):
        return "" if changes.least is None else "The largest changes come first."
    which = "a random sample" if changes.least is None else "the largest changes each way"
    return f"This page has room for {listed:,} of the {total:,}: {which}."


def _totals(changes: Changes, places: dict[str, int]) -> dict[str, list[int]]:
    fixed = int((changes.examples["gain"] > 0).sum())
    return {"": [fixed, len(changes.examples) - fixed]} | {
        str(places[name]): [counts.fixed[i], counts.broken[i]]
        for counts in changes.counts
        if counts.column is None
        for i, name in enumerate(counts.names)
        if name in places
    }


def _without_text(row: dict[str, Any], has_classes: bool) -> dict[str, Any]:
    """Return an example's ids, classes and numbers, without its input or any free text."""
    hidden = {"input"}
    # Without a label, the outputs are grades.
    answers = ("label", "baseline", "candidate") if "label" in row else ()
    for name, value in row.items():
        is_answer = name in answers and not has_classes
        if isinstance(value, str) and (is_answer or phrases.is_free_text(value)):
            hidden.add(name)
    return {name: value for name, value in row.items() if name not in hidden}


def _listed(
    row: dict[str, Any], places: dict[str, int], changes: Changes, *, quoting: bool
) -> ListedExample:
    titles = {"baseline": changes.baseline, "candidate": changes.candidate}
    text, outlines, unshown = row.get("input"), [], {"input", "gain", "row"}
    if outlined := changes.outlines.get(row["row"]):
        unshown |= {"label", *titles}
        text = (outlined.words or text) if quoting else None
        parts = outlined.truth, outlined.baseline, outlined.candidate
        outlines = [
            (title, _quoted(outline) if quoting else outline)
            for title, outline in zip(["label", *titles.values()], parts, strict=True)
            if outline
        ]
    graded = {name: row[name] for name in ("label", *titles) if _is_number(row.get(name))}
    rounded = dict(zip(graded, _rounded_alike(list(graded.values())), strict=True))
    cells = [
        (titles.get(name, name), rounded.get(name, "(missing)" if value is None else str(value)))
        for name, value in row.items()
        if name not in unshown
    ]
    if changes.least is not None:
        # Forecasts, texts and rankings do not show by themselves how much better they are.
        cells.append(("gain", counted.gain(row["gain"], changes)))
    change = "fixed" if row["gain"] > 0 else "broken"
    return ListedExample(change, places.get(row.get("label", "")), text, cells, outlines)


def _quoted(outline: Outline) -> Outline:
    items = [replace(item, name=item.quoted or item.name) for item in outline.items]
    return replace(outline, items=items)


def _is_number(value: Any) -> bool:
    return isinstance(value, float) and math.isfinite(value)


def _rounded_alike(values: list[float]) -> list[str]:
    """Format numbers with equal decimals, enough to show four digits of the largest.

    The last two values are the models' outputs. More decimals are added if they would look equal.
    """
    if all(value.is_integer() for value in values):
        return [f"{value:.0f}" for value in values]
    largest = max(map(abs, values))
    if largest < 1e-4:
        return [f"{value:.4g}" for value in values]
    decimals = max(0, 3 - math.floor(math.log10(largest)))
    while len({round(value, decimals) for value in values[-2:]}) < len(set(values[-2:])):
        decimals += 1
    return [f"{value:z.{decimals}f}" for value in values]
