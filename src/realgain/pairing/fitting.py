"""Which of the columns without a role could hold a model's results."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from realgain.options import several
from realgain.readers.column import Column
from realgain.readers.headers import is_unnamed, plain, role_of
from realgain.readers.numerals import MARKERS
from realgain.readers.table import Table

_TEXT_METRICS = {"bleu", "chrf", "wer"}
_REGRESSION_METRICS = {"mae", "mse", "rmse", "r2"}
_SAMPLE = 2_000
_DESCRIBES_THE_EXAMPLE = re.compile(
    r"(?i:(.*[\W_])?(id|idx)|#|no\.?|row|age|year|sex|gender|patient|subject|user|speaker|site"
    r"|group|cluster|step|epoch|timestamp)|.*[a-z](Id|ID)"
)
_CONFIDENCE = re.compile(r"(.+)conf(idence)?")


def metric_names(options: Mapping[str, Any]) -> set[str]:
    return {metric.lower() for metric in several(options.get("metric")) if isinstance(metric, str)}


def compares_text(options: Mapping[str, Any]) -> bool:
    return bool(metric_names(options) & _TEXT_METRICS)


def measurements(table: Table, names: list[str]) -> list[str]:
    """The columns of numbers. A few bad cells do not hide one: they get an error later."""
    return [name for name in _plausible(table, names) if _holds_numbers(_sample(table, name))]


def model_columns(
    table: Table, free: list[str], label: str | None, options: Mapping[str, Any], named: list[str]
) -> list[str]:
    """The free columns that fit beside the label, and beside the models already named."""
    samples = {name: _sample(table, name) for name in named + _plausible(table, free)}
    numeric = [name for name, cells in samples.items() if _holds_numbers(cells)]
    if label is None:
        found = _without_counts(numeric, samples)
    elif compares_text(options):
        found = [name for name in samples if name not in numeric]
    else:
        found = _fitting_label(table.column(label), numeric, samples, options)
    return [name for name in found if name not in named]


def _fitting_label(
    label: Column, numeric: list[str], samples: dict[str, Column], options: Mapping[str, Any]
) -> list[str]:
    if metric_names(options) & _REGRESSION_METRICS or _has_fractions(label):
        return numeric
    classes = set(label.classes().names)
    predictions = [name for name, cells in samples.items() if _comes_from(cells, classes)]
    if len(classes - set(MARKERS)) == 2:
        scores = _without_counts(numeric, samples, predictions)
        return [name for name in samples if name in predictions or name in scores]
    if len(predictions) < 2 and label.is_numeric():
        return numeric
    return predictions


def _plausible(table: Table, names: list[str]) -> list[str]:
    everything = set(map(plain, table.frame.columns))
    return [
        name
        for name in names
        if not is_unnamed(name)
        and role_of(name) not in ("id", "dataset")
        and not _DESCRIBES_THE_EXAMPLE.fullmatch(name)
        and not ((of := _CONFIDENCE.fullmatch(plain(name))) and of[1] in everything)
    ]


def _sample(table: Table, name: str) -> Column:
    cells = table.column(name)
    present = np.flatnonzero(~cells.missing())
    return cells.take(present[:: len(present) // _SAMPLE + 1])


def _holds_numbers(cells: Column) -> bool:
    if 2 * cells.unreadable().sum() < len(cells):
        return True
    # Numbers that are ambiguous, such as 1,234, are still numbers.
    return 2 * sum(
        bool(re.fullmatch(r"[-+\d.,%]*\d%?", t or "")) for t in cells.texts()[:20]
    ) > min(len(cells), 20) and any("," in (text or "") for text in cells.texts()[:20])


def _readable(cells: Column) -> np.ndarray:
    numbers = cells.take(~cells.unreadable()).numbers()
    return numbers[~np.isnan(numbers)]


def _has_fractions(cells: Column) -> bool:
    return _holds_numbers(cells) and bool((_readable(cells) % 1).any())


def _comes_from(cells: Column, classes: set[str]) -> bool:
    """Among numbers a few matches can be chance; among words they cannot."""
    if not len(cells) or _has_fractions(cells):
        return False
    found = cells.classes()
    share = np.array([name in classes for name in found.names])[found.codes].mean()
    return bool(share >= 0.5 if _holds_numbers(cells) else share > 0)


def _without_counts(
    numeric: list[str], samples: dict[str, Column], predictions: list[str] | None = None
) -> list[str]:
    """Beside two columns of shares or outcomes, larger whole numbers count something else."""
    values = {name: _readable(samples[name]) for name in numeric}
    shares = {
        name for name, v in values.items() if not len(v) or np.mean((v >= 0) & (v <= 1)) > 0.9
    }
    shares |= set(predictions or ())
    if len(shares) < 2:
        return numeric
    return [name for name, v in values.items() if name in shares or (v % 1).any() or not len(v)]
