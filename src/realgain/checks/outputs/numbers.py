"""Detect predicted numbers that are on the wrong scale, failure codes or copies of the label."""

import math
from collections.abc import Callable

import numpy as np

from realgain.arrays import Floats
from realgain.checks.outputs.inspection import Inspection, Outputs, warning
from realgain.findings import Doubt, Finding
from realgain.flags import flag
from realgain.phrases import count

_CODES_FOR_NONE = (-1, -99, -100, -999, -9999, -99999, 999, 9999, 99999)
_UNITS = {
    "Fahrenheit": ("Celsius", 1 / 1.8, -32 / 1.8),
    "kelvin": ("Celsius", 1, -273.15),
    "pounds": ("kilograms", 0.45359, 0),
    "feet": ("metres", 0.3048, 0),
    "inches": ("centimetres", 2.54, 0),
    "minutes": ("seconds", 60, 0),
}
"""Each unit's other unit, and the factor and offset that convert to it."""


def code_for_none(values: Floats) -> float | None:
    """Return a placeholder such as −999 that stands well apart from the other values, or None."""
    is_code = values == -1
    if is_code.sum() > max(10, len(values) / 100) and (values[~is_code] % 1 > 0).mean() > 0.9:
        return -1.0
    for code in (values.min(), values.max()):
        rest = values[values != code] if code in _CODES_FOR_NONE else values[:0]
        if len(rest) < 10 or np.ptp(rest) == 0:
            continue
        is_continuous = len(np.unique(rest[:200])) > min(len(rest), 200) / 2
        is_alone_below_zero = code < 0 <= rest.min() and (is_continuous or rest.min() > 0)
        is_repeated = len(values) - len(rest) > 1
        if (is_alone_below_zero and is_repeated) or abs(rest - code).min() > 3 * np.ptp(rest):
            return float(code)
    return None


def failure_code(seen: Inspection, run: Outputs) -> Doubt | None:
    """Return a `Doubt` (a suspected mistake) if an output such as −999 seems to mean a failure."""
    if run.values.ndim > 1 or (code := code_for_none(run.values)) is None:
        return None
    return None if np.any(run.truth == code) else doubt_code(seen, run, code)


def doubt_code(seen: Inspection, run: Outputs, code: float) -> Doubt:
    """Return a warning that the number `code`, such as −999, in `run` may mean "no output"."""
    rows = seen.examples_where(run, seen.all_values(run) == code)
    of_any = np.any([seen.examples_where(r, seen.all_values(r) == code) for r in seen.runs], axis=0)
    return seen.doubt(
        run,
        headline=f"{code:g} may mean that there is no value",
        message=f"{run.name} has {code:g} for {count(int(rows.sum()), 'example')}, apart from all "
        "its other values.",
        remedy=f"If it marks a failure or a blank, empty those cells and add "
        f"{flag('missing', 'drop')}.",
        # The models are later compared again without these rows, to see if the verdict holds.
        reading=seen.without(f"without the rows where a model has {code:g}", of_any),
    )


def other_scale(seen: Inspection, run: Outputs) -> Finding | None:
    """Flag predictions that fit the labels far better after a usual conversion of units."""
    truth, values = run.truth, run.values
    if len(values) < 10 or -3 < run.z < 2.5:
        return None

    def error(outputs: Floats) -> float:
        return float(np.abs(outputs - truth).mean())

    if run.z > 0 and (error(values) < 1.5 * error(np.median(truth)) or _ignores_scale(seen)):
        return None
    conversions = _conversions(truth, values) if run.z > 0 else {"negated": np.negative}
    with np.errstate(over="ignore"):
        errors = {how: error(convert(values)) for how, convert in conversions.items()}
    how = min(errors, key=errors.__getitem__)
    message = (
        f"The outputs of {run.name} are typically {np.median(values):.3g}, and the labels "
        f"{np.median(truth):.3g}."
    )
    remedy = "Give the predictions in the labels' own unit."
    if _is_a_fair_quantile(seen, truth, values):
        return None
    fits = errors[how] <= min(0.6 * error(values), 1.5 * error(np.median(truth)))
    if fits or _ignores_scale(seen):
        return seen.doubt(
            run,
            headline=f"{run.name} may be on another scale than the labels",
            message=f"{message} They fit far better {how}.",
            remedy=remedy,
            reading=seen.changing(f"with the outputs of {run.name} {how}", [run], conversions[how]),
        )
    # No usual conversion fits a model that is merely biased, and its verdict is sound.
    is_biased = run.z > 0 and _is_off_centre(truth, values)
    return warning(message, remedy) if is_biased and "pinball" not in seen.metric.name else None


def _is_off_centre(truth: Floats, values: Floats) -> bool:
    """Whether the predictions (`values`) are nearly all above `truth`, or nearly all below it."""
    return bool(abs(np.sign(values - truth).mean()) > 0.8)


def _is_a_fair_quantile(seen: Inspection, truth: Floats, values: Floats) -> bool:
    """Whether `values` are sensible forecasts of a quantile, such as the 90th percentile.

    Such forecasts can rightly lie far from the typical label. Always False unless the metric is
    pinball loss, which scores quantile forecasts.
    """
    name, _, level = seen.metric.name.partition("@")
    if name != "pinball" or not level:
        return False
    quantile = float(level)

    def loss(outputs: Floats | float) -> float:
        errors = truth - outputs
        return float(np.maximum(quantile * errors, (quantile - 1) * errors).mean())

    return loss(values) < 1.5 * loss(float(np.quantile(truth, quantile)))


def _ignores_scale(seen: Inspection) -> bool:
    return seen.metric.bounds == (-1, 1)


def _conversions(truth: Floats, values: Floats) -> dict[str, Callable[[Floats], Floats]]:
    found: dict[str, Callable[[Floats], Floats]] = {"exponentiated": np.expm1}
    ratio = np.abs(truth).mean() / np.abs(values).mean()
    if power := round(math.log10(ratio)):
        found[f"times {10.0**power:g}"] = lambda outputs: outputs * 10.0**power
    if abs(values.mean()) < 0.5 and values.std() < 1.5:
        found["unstandardised"] = lambda outputs: truth.mean() + truth.std() * outputs
    for unit, (other, factor, offset) in _UNITS.items():
        found[f"as {unit} turned into {other}"] = np.poly1d([factor, offset])
        found[f"as {other} turned into {unit}"] = np.poly1d([1 / factor, -offset / factor])
    return found


def copied_labels(seen: Inspection, run: Outputs) -> Doubt | None:
    """Flag it as a suspected mistake if a model's predicted numbers seem copied from the labels.

    The sign is that many equal their label exactly. Common label values do not count, since a model
    can hit those honestly.
    """

    def copies(each: Outputs) -> int:
        hits = each.truth[each.values == each.truth]
        if len(hits) < 5:
            return 0
        distinct, counts = np.unique(each.truth, return_counts=True)
        return int(np.isin(hits, distinct[counts <= max(1, len(each.truth) / 200)]).sum())

    if (own := copies(run)) < max(5, 0.05 * len(run.values)):
        return None
    if max(map(copies, seen.others(run)), default=own) > own / 10:
        return None
    if run.has_draws or run.is_trivial_baseline:
        return None
    rows = seen.all_values(run) == seen.decoded.truth
    return seen.doubt(
        run,
        headline=f"some outputs of {run.name} may be copies of the label",
        message=f"{run.name} has the label's exact value in {count(int(rows.sum()), 'row')}.",
        remedy="Check that its gaps were not filled from the labels, and that it was not trained "
        "on these rows.",
        reading=seen.without("without those rows", rows),
    )
