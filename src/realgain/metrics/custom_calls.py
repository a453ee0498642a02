"""Call the user's metric on any selection of rows, and name it in the error if it fails."""

import inspect
import math
import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from realgain.arrays import Array, Floats, Ints
from realgain.errors import InputError
from realgain.metrics.scorer import Answers, Units
from realgain.progress import track

# How often an answer may be repeated to give examples with unequal draws the same weight.
_MOST_COPIES = 60

OUTPUT = " output "
"""The field for the model's output, where extra columns are packed with it. No column's name."""


def call(function: Any, labels: Array | None, rows: Array, index: Ints, **more: Any) -> Any:
    """Call the user's function on the rows at `index`, with any extra columns as keywords."""
    output = rows[index]
    if rows.dtype.names:
        more |= {name: np.ascontiguousarray(output[name]) for name in rows.dtype.names}
        output = more.pop(OUTPUT)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return function(*([] if labels is None else [labels[index]]), output, **more)


@contextmanager
def blaming(name: str, *, summed: bool = False) -> Iterator[None]:
    """Turn any exception from the user's metric into an InputError that names the metric.

    Set `summed` if the metric was made by `Metric.of_sums`, so that the error's advice fits it.
    """
    try:
        yield
    except Exception as error:
        duty = (
            "Its terms must give a rows × k array, and its value one number for each k sums on "
            "the last axis, as in sums[..., 0] / sums[..., 1]."
            if summed
            else "It must take the labels and one model's outputs, and return one number."
        )
        raise InputError(
            f'The metric "{name}" failed on these outputs: {type(error).__name__}: {error}. {duty}'
        ) from error


def value_of_sums(value: Any, name: str, sums: Floats) -> Floats:
    """Compute a user's metric from totals over the rows, such as total errors and total words.

    `value` is the user's function of those totals. Infinite results become NaN.
    """
    # `sums` may hold many sets of totals, such as one per resample.
    with blaming(name, summed=True), np.errstate(divide="ignore", invalid="ignore"):
        values = np.asarray(value(np.moveaxis(sums, 0, -1)), dtype=float)
        if values.shape != sums.shape[1:]:
            raise ValueError(f"sums of shape {sums.T.shape} gave values of shape {values.shape}")
    return np.where(np.isfinite(values), values, np.nan)


class CustomScorer:
    """Computes a user's metric by calling their function on each resample or subset of rows."""

    def __init__(self, answers: Answers, function: Callable[..., Any], name: str) -> None:
        self.answers, self.function, self.name = answers, function, name
        draws = np.bincount(answers.example)[answers.example]
        self.is_weighted = bool(np.ptp(answers.weight * draws) > 1e-9)
        if self.is_weighted and "sample_weight" not in _parameters(function):
            raise InputError(
                f'The metric "{name}" takes no sample weights. Give its function a parameter '
                "sample_weight=None, or write it with realgain.Metric.of_sums."
            )
        # Without weights, unequal draws are evened out by repeating answers.
        common = math.lcm(*np.unique(draws).tolist())
        if common > _MOST_COPIES * draws.min() and not self.is_weighted:
            raise InputError(
                f'The metric "{name}" cannot weigh such unequal numbers of draws. '
                "Give every example the same number of draws, or use a built-in metric."
            )
        self.copies = np.ones_like(draws) if self.is_weighted else common // draws
        with blaming(name):
            self.value = self._repeated(self.copies)

    def _repeated(self, copies: Ints) -> float:
        index, answers = np.repeat(np.arange(len(copies)), copies), self.answers
        weights = {"sample_weight": answers.weight[index]} if self.is_weighted else {}
        value = float(call(self.function, answers.truth, answers.output, index, **weights))
        return value if math.isfinite(value) else math.nan

    def _or_undefined(self, copies: Ints) -> float:
        with blaming(self.name):
            try:
                return self._repeated(self.copies * copies)
            except (ValueError, ArithmeticError, LookupError):
                return math.nan

    def drops(self, units: Units) -> Floats:
        answers, (unit, _) = self.answers, units.locate(self.answers)
        given = [answers.truth, answers.output, answers.weight, self.copies]
        # Units with the same content, such as a label and a predicted class, need one call.
        known: dict[bytes, float] = {}
        without = []
        for left_out in track(range(len(units)), "Leaving out each unit", len(units)):
            rows = np.flatnonzero(unit == left_out)
            content = pickle.dumps([each[rows] for each in given if each is not None])
            if content not in known:
                known[content] = self._or_undefined(unit != left_out)
            without.append(known[content])
        return self.value - np.array(without)

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        unit, _ = units.locate(self.answers)
        return lambda weights: np.array(
            [self._or_undefined(row[unit].astype(int)) for row in weights]
        )


def _parameters(function: Callable[..., Any]) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return []
