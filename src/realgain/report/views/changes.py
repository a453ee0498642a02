"""Tables of how many examples a new model does better on (fixed) or worse on (broke)."""

from realgain import phrases
from realgain.page_records import ChangeCounts, Changes
from realgain.records import Record, Verdicts, featured
from realgain.report.text import visible
from realgain.report.view import ReportTable, TableColumn, map_text
from realgain.report.views import common

MOST_ROWS = 20
_LEAST_ROWS_PER_CLASS = 3  # On average. Labels that repeat less are answers, not classes.


def summary(changes: Changes, noun: str) -> str:
    """Return a sentence on how many examples the candidate improved (fixed) and worsened (broke).

    `noun` is the word to use for an example, such as "query".
    """
    fixed = int((changes.examples["gain"] > 0).sum())
    text = (
        f"{changes.candidate} does better than {changes.baseline} on "
        f"{phrases.count(fixed, noun, common.plural(noun))} (fixed) and worse on "
        f"{len(changes.examples) - fixed:,} (broken)."
    )
    if changes.least:
        least = changes.least * (100 if changes.unit else 1)
        unit = changes.unit.removesuffix("s") if least == 1 else changes.unit
        text += f" Moves under {least:,.10g}{unit} are not counted."
    return text


def gain(value: float, changes: Changes) -> str:
    """Format the change in one example's score as text, such as `+12.50 points` or `-0.675`."""
    return phrases.gap(value, percent=bool(changes.unit), unit=False) + changes.unit


def listed(counts: ChangeCounts) -> list[int]:
    """Return the indexes of the table rows to show, from where the new model lost most to least.

    If there are too many, only those at the two ends are kept.
    """
    order = sorted(range(len(counts.names)), key=lambda i: counts.fixed[i] - counts.broken[i])
    half = MOST_ROWS // 2
    return order if len(order) <= MOST_ROWS else order[:half] + order[-half:]


def by_score(result: Record) -> list[Changes]:
    """Return, for each new model, which examples it does better or worse on than the old model.

    The models are sorted by score, best first.
    """
    if not isinstance(result, Verdicts):
        return []
    ordered = featured.by_score(result.comparisons)
    places = {each.candidate: place for place, each in enumerate(ordered)}
    every = [find() for find in result._page_details().changes]
    return sorted(every, key=lambda changes: places.get(changes.candidate, 0))


def of(result: Record, examples: bool | None) -> list[ReportTable]:
    """Return tables counting the examples where the best new model beats or trails the old one."""
    best = by_score(result)[:1]
    return [map_text(table, visible) for each in best for table in tables(each, examples=examples)]


def are_classes(counts: ChangeCounts) -> bool:
    """Whether labels are classes, not answers in free text: they repeat, and all are short."""
    repeat = sum(counts.rows) >= _LEAST_ROWS_PER_CLASS * len(counts.names)
    return repeat and not any(map(phrases.is_free_text, counts.names))


def tables(changes: Changes, *, examples: bool | None) -> list[ReportTable]:
    """Return tables of how many examples a new model did better or worse on, such as per class."""
    # Labels in free text could be private, so they get a table only if `examples` is true.

    def is_shown(counts: ChangeCounts) -> bool:
        if examples or counts.column:
            return True
        return are_classes(counts) and (examples is None or len(counts.names) <= MOST_ROWS)

    return [_table(counts, changes.candidate) for counts in changes.counts if is_shown(counts)]


def _table(counts: ChangeCounts, candidate: str) -> ReportTable:
    columns = [
        TableColumn(counts.column or "Class", "name"),
        *map(TableColumn, ("Rows", "Fixed", "Broken", "Net")),
    ]
    rows = [
        [
            phrases.shorten(counts.names[i], 80),
            *(f"{each[i]:,}" for each in (counts.rows, counts.fixed, counts.broken)),
            f"{net:+,}" if (net := counts.fixed[i] - counts.broken[i]) else "0",
        ]
        for i in listed(counts)
    ]
    note = "Descriptive: these counts are not tested, and some will be negative by chance."
    if len(rows) < len(counts.names):
        note += f" Shown are the {len(rows) // 2} worst and best of {len(counts.names):,}."
    return ReportTable(
        columns, rows, f"What {candidate} changed, by {counts.column or 'class'}", [note]
    )
