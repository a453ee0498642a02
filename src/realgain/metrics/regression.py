"""Defines the regression metrics, such as RMSE and R²."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from realgain.arrays import Floats
from realgain.data.dataset import Dataset
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.definition import (
    NOT_NEGATIVE,
    Decoded,
    InputKind,
    MetricDefinition,
    RunOutputs,
)
from realgain.metrics.parameters import share
from realgain.metrics.scorer import ratio
from realgain.metrics.shapes import SINGLE_VALUES
from realgain.metrics.spearman import Spearman, correlation
from realgain.metrics.summed import of_sums, quotient, typical_values
from realgain.options import Options

# Smaller labels are refused: their squared errors could underflow to zero.
_SQUARES_TO_ZERO = 1e-150


def _decode(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
    truth = metric.label_of(dataset).numbers()
    if 0 < np.abs(truth).max() < _SQUARES_TO_ZERO:
        raise InputError(
            f"The labels are under {_SQUARES_TO_ZERO:g}, too small to test. Multiply them and the "
            "predictions by a constant."
        )
    runs = dataset.runs()
    outputs = [metric.numbers_in(metric.column_of(run)) for run in runs]

    def worst(labels: Floats) -> Floats:
        if metric.terms is _smape:
            return np.where(labels == 0, 1, -labels)
        errors = [
            values - (truth if run.example is None else truth[run.example])
            for run, values in zip(runs, outputs, strict=True)
        ]
        largest = np.nanmax(np.abs(np.concatenate(errors)))
        # Towards the other end of the scale, which is what harms a correlation.
        return labels + np.where(labels < np.median(truth), largest, -largest)

    return Decoded(truth, [RunOutputs(values, worst) for values in outputs])


def _decode_divisors(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
    label = metric.label_of(dataset)
    if (zero := label.numbers() == 0).any():
        raise InputError(
            f"{label.place(int(zero.argmax()))} is 0, and {metric.name} divides by the label. "
            f"Choose {flag('metric', 'smape')} or {flag('metric', 'mae')}."
        )
    return _decode(metric, dataset, options)


def _smape(truth: Floats, output: Floats) -> Floats:
    return 2 * np.abs(truth - output) / np.maximum(np.abs(truth) + np.abs(output), 1e-300)


def _pearson_terms(truth: Floats, output: Floats) -> tuple[Any, ...]:
    labels, outputs = typical_values(truth), typical_values(output)
    x, y = (
        (values - typical.mean()) / (typical.std() or 1.0)
        for values, typical in ((truth, labels), (output, labels if outputs is None else outputs))
    )
    return 1, x, y, x * x, y * y, x * y


def _r2_terms(truth: Floats, output: Floats) -> tuple[Any, ...]:
    # R² ignores the labels' origin and scale, and standard ones keep the sums' digits.
    typical = typical_values(truth)
    scale = typical.std() or 1.0
    standard = (truth - typical.mean()) / scale
    return ((truth - output) / scale) ** 2, standard**2, standard, 1


def _r2(sums: Floats) -> Floats:
    errors, squares, total, rows = sums
    return 1 - ratio(errors, squares - ratio(total**2, rows))


def _rmse(sums: Floats) -> Floats:
    return np.sqrt(np.maximum(quotient(sums), 0))


NUMBERS = InputKind(
    output_type="number",
    decode=_decode,
    shapes=SINGLE_VALUES,
    needs="one predicted number in each row",
    merit=lambda y, p: -np.abs(y - p),
)

_error = partial(MetricDefinition, takes=NUMBERS, higher_is_better=False, bounds=NOT_NEGATIVE)
_correlation = partial(MetricDefinition, bounds=(-1, 1))


def _pinball(value: str) -> MetricDefinition:
    level = share("pinball", value, "the quantile that was predicted", 0.9)
    return _error(
        name=f"pinball@{level:g}",
        terms=lambda y, p: np.maximum(level * (y - p), (1 - level) * (p - y)),
        with_value=_pinball,
    )


METRICS = (
    _error(name="mae", terms=lambda y, p: np.abs(y - p)),
    _error(name="mse", terms=lambda y, p: (y - p) ** 2),
    _error(name="rmse", terms=lambda y, p: ((y - p) ** 2, 1), scorer=of_sums(_rmse)),
    MetricDefinition(
        name="r2", takes=NUMBERS, terms=_r2_terms, scorer=of_sums(_r2), bounds=(-math.inf, 1.0)
    ),
    _error(
        name="mape",
        takes=replace(NUMBERS, decode=_decode_divisors),
        terms=lambda y, p: np.abs(y - p) / np.abs(y),
        percent=True,
    ),
    _error(name="smape", terms=_smape, bounds=(0, 2), percent=True),
    _pinball("0.9"),
    _correlation(name="pearson", takes=NUMBERS, terms=_pearson_terms, scorer=of_sums(correlation)),
    _correlation(name="spearman", takes=replace(NUMBERS, ranked=True, merit=None), scorer=Spearman),
)
