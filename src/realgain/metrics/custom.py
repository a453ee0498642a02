"""Users' own metrics. Nothing is known of their form, so every value is a fresh call."""

import math
import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from realgain.arrays import Floats, Ints
from realgain.errors import InputError
from realgain.metrics.scorer import Answers, Definition, Units
from realgain.progress import track

_MOST_COPIES = 60


@dataclass(frozen=True)
class Metric:
    """A metric of your own.

    `function(labels, outputs)` gets two arrays and returns one number. Where there are scores and
    no labels, it is called as `function(scores)`. Where the metric is undefined, it returns NaN or
    raises ValueError, ArithmeticError or LookupError.
    """

    function: Callable[..., Any]
    _: KW_ONLY
    higher_is_better: bool
    name: str | None = None

    __module__ = "realgain"


def define(metric: Metric) -> Definition:
    name = metric.name or getattr(metric.function, "__name__", "custom").strip("<>")
    return Definition(
        name=name,
        higher_is_better=metric.higher_is_better,
        takes="anything",
        scorer=partial(Custom, function=metric.function, name=name),
    )


class Custom:
    def __init__(self, answers: Answers, function: Callable[..., Any], name: str) -> None:
        self.answers, self.function, self.name = answers, function, name
        # A function takes no weights, so unequal draws are evened out by repeating answers.
        draws = np.rint(1 / answers.weight).astype(np.int64)
        common = math.lcm(*np.unique(draws).tolist())
        if common > _MOST_COPIES * draws.min():
            raise InputError(
                f'The metric "{name}" cannot weigh such unequal numbers of draws. '
                "Give every example the same number of draws, or use a built-in metric."
            )
        self.copies = common // draws
        try:
            self.value = self._call(self.copies)
        except Exception as error:
            raise self._failure(error) from error

    def _call(self, copies: Ints) -> float:
        index = np.repeat(np.arange(len(copies)), copies)
        truth, output = self.answers.truth, self.answers.output[index]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            value = float(self.function(*([] if truth is None else [truth[index]]), output))
        return value if math.isfinite(value) else math.nan

    def _or_undefined(self, copies: Ints) -> float:
        try:
            return self._call(self.copies * copies)
        except (ValueError, ArithmeticError, LookupError):
            return math.nan
        except Exception as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> InputError:
        return InputError(
            f'The metric "{self.name}" failed on these outputs: {type(error).__name__}: {error}. '
            "It must take the labels and one model's outputs, and return one number."
        )

    def drops(self, units: Units) -> Floats:
        unit, _ = units.locate(self.answers)
        each = track(range(len(units)), "Leaving out each unit", len(units))
        return self.value - np.array([self._or_undefined(unit != left_out) for left_out in each])

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        unit, _ = units.locate(self.answers)
        return lambda weights: np.array(
            [self._or_undefined(row[unit].astype(int)) for row in weights]
        )
