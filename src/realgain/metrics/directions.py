"""Decides whether higher or lower is better for each metric. If in doubt, the user must say."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from realgain.arrays import Floats
from realgain.data.dataset import Dataset
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.definition import MetricDefinition
from realgain.options import Options
from realgain.phrases import quoted
from realgain.vocabulary import ANSWER, Direction, direction, is_negated_loss
from realgain.vocabulary.models import measure_in
from realgain.vocabulary.scores import MAY_BE_SIGNED


def told_direction(names: Iterable[str | None], options: Options) -> bool | None:
    """Return True if the user said higher is better for this metric, False if lower, else None.

    `names` are the names by which `options` may refer to the metric.
    """
    known = {*names, True}
    higher, lower = (
        not known.isdisjoint(told) for told in (options.higher_is_better, options.lower_is_better)
    )
    if higher and lower:
        name = quoted(sorted(known - {True, None}, key=str), 1)
        raise InputError(f"{name} is both {_both_options()}. Pick one.")
    return higher if higher or lower else None


def directed(
    metrics: Sequence[MetricDefinition], dataset: Dataset, options: Options
) -> list[MetricDefinition]:
    """Return the metrics with `higher_is_better` set from the options, or else from their names."""
    known = {name for metric in metrics for name in (metric.name, metric.score)}
    told = [*options.higher_is_better, *options.lower_is_better]
    if unknown := [n for n in told if n not in known and not (n is True and len(metrics) == 1)]:
        graded = [metric.name for metric in metrics if metric.is_graded]
        raise InputError(
            f"{_both_options()} take a score's name, and there is no {quoted(unknown)}. "
            + (f"Choose from {quoted(graded)}." if graded else "Built-in metrics need neither.")
        )
    return [_directed(metric, dataset, options) for metric in metrics]


def _both_options() -> str:
    return f"{flag('lower_is_better')} and {flag('higher_is_better')}"


def _directed(metric: MetricDefinition, dataset: Dataset, options: Options) -> MetricDefinition:
    if metric.direction_assumed:
        _refuse_mixed(metric, dataset)
    higher = told_direction({metric.name, metric.score}, options)
    if higher is None:
        return _directed_by_name(metric, dataset) if metric.direction_assumed else metric
    if metric.is_graded:
        return replace(metric, higher_is_better=higher, direction_assumed=False)
    if higher != metric.higher_is_better:
        raise InputError(
            f"{metric.name} has a direction of its own. Leave it out of {_both_options()}, which "
            "are for already graded scores."
        )
    return metric


def _refuse_mixed(metric: MetricDefinition, dataset: Dataset) -> None:
    """Raise if a table's `metric` column mixes higher-is-better and lower-is-better metrics."""
    if metric.name != "score" and direction(metric.name) != "unknown":
        return  # The column's own name says what it holds.
    gains, losses = (_metric_names(dataset, kind) for kind in ("gain", "loss"))
    if gains and losses:
        raise InputError(
            f"{quoted([metric.name])} mixes {quoted(gains, 3)}, where higher is better, with "
            f"{quoted(losses, 3)}, where lower is. {_unmix(losses[0])}"
        )


def _metric_names(dataset: Dataset, kind: Direction) -> list[str]:
    """Return the higher-is-better or the lower-is-better names in the data's `metric` column.

    `kind` is "gain" for the former, and "loss" for the latter.
    """
    return [name for name in dataset.score_remarks if direction(name) == kind]


def _unmix(loss: str) -> str:
    """Return advice on fixing a table that mixes higher-is-better and lower-is-better metrics.

    `loss` is the name of one of the lower-is-better metrics.
    """
    return (
        f"Negate the values of {quoted([loss])} and call it {quoted([f'neg_{loss}'])}, or compare "
        "each kind in a table of its own."
    )


def _directed_by_name(metric: MetricDefinition, dataset: Dataset) -> MetricDefinition:
    """Return `metric` with `higher_is_better` guessed from its name and the data's column names.

    Raise if the names are ambiguous.
    """
    said = {name: _direction(name, metric, dataset) for name in dataset.score_remarks}
    if "unknown" in said.values():
        # One data set's loss says nothing of another's score.
        said = {name: "ambiguous" if each == "loss" else each for name, each in said.items()}
    if metric.name != "score":
        said[metric.name] = _direction(metric.name, metric, dataset)
    elif set(said.values()) <= {"unknown"}:
        # Beside a tidy table's `metric` column, a bare `score` says nothing of its own.
        name = _wide_measure(metric, dataset) or metric.name
        said[name] = "ambiguous" if direction(name) == "loss" else direction(name)
    # A wide table's columns may name the score (old_loss), or how a model was trained (focal_loss).
    models = list(dataset.models)
    if metric.name == "score" and all(direction(m) in ("loss", "ambiguous") for m in models):
        said[models[0]] = "ambiguous"
    found = set(said.values()) - {"unknown"}
    if "ambiguous" in found or len(found) > 1:
        name = next(name for name, each in said.items() if each in ("loss", "ambiguous"))
        raise _which_direction(name, metric, dataset)
    if not found:
        return metric
    return replace(metric, higher_is_better=found == {"gain"}, direction_assumed=False)


def _wide_measure(metric: MetricDefinition, dataset: Dataset) -> str:
    """Return the metric's name from per-model columns: "turns" for `old_turns` and `new_turns`.

    Return "" if the columns are not named that way.
    """
    columns = [metric.column_of(runs[0]).name for runs in dataset.models.values()]
    measure = measure_in(columns) if columns == list(dataset.models) else ""
    # Predictions without a label have a doubt of their own, which asks for the label.
    return "" if measure in ANSWER else measure


def _which_direction(name: str, metric: MetricDefinition, dataset: Dataset) -> InputError:
    """Return an error asking the user whether higher or lower is better for the score `name`."""
    lower, higher = (flag(each, metric.name) for each in ("lower_is_better", "higher_is_better"))
    if are_signed(metric, dataset):
        return InputError(
            f"{quoted([name])} has values on both sides of 0, like signed errors, of which the "
            "lowest is not the best. Save their absolute values, or give the predictions and the "
            f"true values. If lower is better even below 0, add {lower}."
        )
    doubt = f"{quoted([name])} is named like a loss, an error or a cost"
    if name in dataset.score_remarks and (gains := _metric_names(dataset, "gain")):
        return InputError(
            f"{doubt}, and is mixed with {quoted(gains, 3)}, where higher is better. "
            f"{_unmix(name)} If higher is better for all, add {higher}."
        )
    return InputError(
        f"{doubt}, but it is not certain that lower is better. Add {lower} or {higher}."
    )


def are_signed(metric: MetricDefinition, dataset: Dataset) -> bool:
    """Whether the scores look like errors that keep their sign, such as prediction minus label.

    They do if their name suggests it, and they include both positive and negative values.
    """
    name = _wide_measure(metric, dataset) or metric.name
    if name not in MAY_BE_SIGNED:
        return False
    values = _values(metric, dataset)
    # A single negative value, such as −1, is more likely a code for a failure.
    return bool((values > 0).any() and len(np.unique(values[values < 0])) > 1)


def _values(metric: MetricDefinition, dataset: Dataset) -> Floats:
    return np.concatenate([metric.column_of(run).readable() for run in dataset.runs()])


def _direction(name: str, metric: MetricDefinition, dataset: Dataset) -> Direction:
    """Guess from a score's `name` whether higher ("gain") or lower ("loss") is better.

    Return "ambiguous" if its values contradict the name, as when a loss has negative values.
    """
    # A negated loss (`neg_mse`) with positive values is ambiguous too, unless another metric in the
    # same table accounts for them.
    said = direction(name)
    is_negated = is_negated_loss(name) and all(map(is_negated_loss, _metric_names(dataset, "gain")))
    if said != "loss" and not is_negated:
        return said
    values = _values(metric, dataset)
    return "ambiguous" if (values > 0 if is_negated else values < 0).any() else said
