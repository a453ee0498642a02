"""Turn the user's own function, scikit-learn scorer or plug-in into a `Metric`."""

import importlib
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from realgain.data.dataset import Dataset
from realgain.errors import InputError
from realgain.files_read import note_read
from realgain.flags import flag
from realgain.metrics import scikit_learn
from realgain.metrics.answers import encode
from realgain.metrics.custom import Metric
from realgain.metrics.definition import MetricDefinition
from realgain.metrics.directions import told_direction
from realgain.options import Options
from realgain.phrases import quoted
from realgain.plugins import find_plugins


def users_own(given: Any, options: Options) -> Metric | None:
    """Convert the user's own metric to a `Metric`. None for a name that matches no such metric.

    `given` is a function, a scikit-learn scorer, a "module:name" string or a plug-in's name.
    """
    if isinstance(given, str):
        given = _imported(given) if ":" in given else _plugged_in(given)
        if given is None:
            return None
    _refuse_reversed_arguments(given.function if isinstance(given, Metric) else given)
    if not isinstance(given, Metric):
        given = scikit_learn.as_metric(given) or _with_told_direction(given, options)
    return replace(given, reads=scikit_learn.what_it_reads(given))


def equals_built_in(
    own: MetricDefinition, known: MetricDefinition, dataset: Dataset, options: Options
) -> bool:
    """Whether the built-in metric `known` can replace the user's metric `own`.

    It can if the two give the same value for every run. It also can if `own` fails on these
    outputs: `known` then converts them, or says what is wrong.
    """
    complete = dataset.without_missing() if dataset.incomplete().any() else dataset

    def values(metric: MetricDefinition) -> list[float]:
        runs = encode(metric, complete, options).runs.values()
        return [metric.scorer(run).value for model in runs for run in model]

    try:
        expected = values(own)
    except InputError:
        return True
    return np.allclose(values(known), expected, rtol=1e-9, atol=1e-12)


def _refuse_reversed_arguments(function: Any) -> None:
    """Raise if `function` is a metric from the torchmetrics or evaluate library.

    Those take (outputs, labels), while realgain calls a metric with (labels, outputs).
    """
    module = str(getattr(getattr(function, "func", function), "__module__", ""))
    if (library := module.partition(".")[0]) in ("torchmetrics", "evaluate", "evaluate_modules"):
        call = (
            "function(torch.as_tensor(output), torch.as_tensor(label)).item()"
            if library == "torchmetrics"
            else 'metric.compute(predictions=output, references=label)["name"]'
        )
        raise InputError(
            "This library's metrics take their arguments another way. Wrap it, as in "
            f"realgain.Metric(lambda label, output: {call}, higher_is_better=True)."
        )


def _with_told_direction(function: Any, options: Options) -> Metric:
    if not callable(function):
        raise InputError(f"A metric is a name or a realgain.Metric, not {quoted([function])}.")
    name = getattr(function, "__name__", "custom")
    if (higher := told_direction({name}, options)) is None:
        raise InputError(
            f"A custom metric must say which way is better. Add {flag('higher_is_better', name)} "
            f"or {flag('lower_is_better', name)}, or wrap it as "
            "realgain.Metric(function, higher_is_better=True)."
        )
    return Metric(function, higher_is_better=higher, name=name)


def _plugged_in(name: str) -> Metric | None:
    plugins = find_plugins("realgain.metrics")
    if name not in plugins:
        return None
    metric = plugins[name].load()
    if not isinstance(metric, Metric):
        raise InputError(plugins[name].failure(TypeError("it is not a realgain.Metric")))
    return replace(metric, name=name)


def _imported(reference: str) -> Any:
    module, _, name = reference.partition(":")
    # An installed command does not look in the working directory, where the user's module is.
    sys.path.insert(0, folder := str(Path.cwd()))
    try:
        imported = importlib.import_module(module)
        note_read(*filter(None, [getattr(imported, "__file__", None)]))
        return getattr(imported, name)
    except (Exception, SystemExit) as error:  # A script may exit when it is imported.
        raise InputError(
            f"{flag('metric', reference)} cannot be loaded: {type(error).__name__}: {error}. "
            "It must name a realgain.Metric in a module that Python can import from here."
        ) from error
    finally:
        sys.path.remove(folder)
