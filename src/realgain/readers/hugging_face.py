"""Read objects of Hugging Face's `datasets` and `transformers`, without importing either."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from realgain.errors import InputError
from realgain.options import Options
from realgain.phrases import quoted

# The label that the Trainer's loss skips (PyTorch's default `ignore_index`).
_NO_LABEL = -100


def _is_from_datasets(value: object, name: str) -> bool:
    return any(
        each.__name__ == name and each.__module__.partition(".")[0] == "datasets"
        for each in type(value).__mro__
    )


def is_dataset(value: object) -> bool:
    """Whether the value is a `datasets.Dataset`."""
    return _is_from_datasets(value, "Dataset")


def is_column(value: object) -> bool:
    """Whether the value is a column of a `datasets.Dataset`, as `dataset["name"]` returns."""
    return _is_from_datasets(value, "Column")


def frame_of(dataset: Any) -> pl.DataFrame:
    """Convert a `datasets.Dataset` to a frame, in its current order. Media are not decoded."""
    return pl.DataFrame(dataset.with_format("arrow")[:])


def refuse_unreadable_object(source: Any) -> None:
    """Raise InputError for a `DatasetDict`, or for a single output of `Trainer.predict`.

    The splits of a `DatasetDict` would otherwise be taken for models.
    """
    if _is_from_datasets(source, "DatasetDict"):
        raise InputError(
            f'A DatasetDict holds the splits {quoted(source)}. Give one, as in data["test"].'
        )
    if _is_prediction(source):
        raise InputError(
            "The output of Trainer.predict is one model's. Pass them together, by name: "
            '{"old": old_output, "new": new_output}.'
        )


def _is_prediction(value: object) -> bool:
    return hasattr(value, "predictions") and hasattr(value, "label_ids")


def unpack_predictions(
    models: Mapping[Any, Any], options: Options
) -> tuple[Mapping[Any, Any], Options]:
    """Return `models` with each `Trainer.predict` output replaced by its array, and `options`.

    If the user gave no true labels, those in the outputs are added to the returned options.
    """
    for name, value in models.items():
        if isinstance(value, list | tuple) and value and _is_prediction(value[0]):
            raise InputError(
                f"{quoted([name])} is a list of outputs of Trainer.predict. For several runs, pass "
                "a list of tables, each with the columns id, label and prediction."
            )
    outputs = {name: value for name, value in models.items() if _is_prediction(value)}
    if not outputs:
        return models, options
    arrays = {name: _outputs(name, output) for name, output in outputs.items()}
    labels = {n: np.asarray(o.label_ids) for n, o in outputs.items() if o.label_ids is not None}
    first = next(iter(labels), None)
    for name in labels:
        if not np.array_equal(labels[name], labels[first], equal_nan=True):
            raise InputError(
                f"{quoted([first])} and {quoted([name])} have different label_ids, so their rows "
                "are not the same examples. Predict on one data set, in one order, with the "
                "classes numbered alike."
            )
    if options.reference is None and "label" not in options.columns:
        if first is None:
            raise InputError(
                "The outputs of Trainer.predict have no label_ids. Give the true values as label=."
            )
        if (labels[first] == _NO_LABEL).any() and not options.ignore_label:
            raise InputError(
                f"Some label_ids are {_NO_LABEL}, which the Trainer's loss skips. Leave those "
                f"examples out with ignore_label={_NO_LABEL}."
            )
        options = replace(options, columns={**options.columns, "label": labels[first]})
    return {name: arrays.get(name, value) for name, value in models.items()}, options


def _outputs(name: object, output: Any) -> NDArray[Any]:
    """Return the array in an output of `Trainer.predict`: a number or logits for each example."""
    # After the logits, a model may return its hidden states or attentions.
    is_several = isinstance(output.predictions, tuple)
    values = np.asarray(output.predictions[0] if is_several else output.predictions)
    if isinstance(output.label_ids, tuple):
        raise InputError(
            f"{quoted([name])} has several arrays of labels, as in question answering. Turn the "
            "logits into answers, and pass those with label=."
        )
    is_token_ids = values.ndim == 2 and values.dtype.kind in "iu" and values.max(initial=0) > 1
    if values.ndim > 2 or (is_token_ids and values.shape[1] > 1):
        raise InputError(
            f"{quoted([name])} has an output for each token or pixel, of shape {values.shape}. "
            "Decode them into tags or text and pass those with label=, or pass a score for each "
            "example."
        )
    return values


def usual_metrics(models: Mapping[Any, Any]) -> tuple[str, ...]:
    """Return ("accuracy",) if the models are `Trainer.predict` outputs of class logits, else ().

    The result is used when the user names no metric.
    """
    for name, value in models.items():
        if _is_prediction(value) and np.ndim(value.label_ids) <= 1:
            shape = _outputs(name, value).shape
            return ("accuracy",) if len(shape) == 2 and shape[1] > 1 else ()
    return ()
