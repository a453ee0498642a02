"""Inspects scikit-learn's metrics: whether higher is better, and whether realgain has the same.

scikit-learn is never imported. Its objects are known by their module and their attributes.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from realgain.metrics.custom import Metric, Reads
from realgain.metrics.definition import InputKind, MetricDefinition
from realgain.metrics.names import built_in
from realgain.metrics.probability import CLASS_SCORES, PROBABILITIES
from realgain.readers.column import class_name

# Each function's built-in name. Braces take a keyword's value.
_BUILT_IN = {
    "accuracy_score": "accuracy",
    "balanced_accuracy_score": "balanced-accuracy",
    "precision_score": "precision",
    "recall_score": "recall",
    "f1_score": "f1",
    "fbeta_score": "f-beta@{beta}",
    "matthews_corrcoef": "mcc",
    "cohen_kappa_score": "kappa",
    "roc_auc_score": "roc-auc",
    "average_precision_score": "average-precision",
    "log_loss": "log-loss",
    "brier_score_loss": "brier",
    "top_k_accuracy_score": "accuracy@{k}",
    "mean_absolute_error": "mae",
    "mean_squared_error": "mse",
    "root_mean_squared_error": "rmse",
    "r2_score": "r2",
    "mean_absolute_percentage_error": "mape",
    "mean_pinball_loss": "pinball@{alpha}",
}
# scikit-learn's defaults for the keywords in those braces.
_DEFAULTS = {"k": 2, "alpha": 0.5}
# The functions that take scores or probabilities, and not predicted classes.
_OF_SCORES = {
    "roc_auc_score": CLASS_SCORES,
    "average_precision_score": CLASS_SCORES,
    "top_k_accuracy_score": CLASS_SCORES,
    "log_loss": PROBABILITIES,
    "d2_log_loss_score": PROBABILITIES,
    "brier_score_loss": PROBABILITIES,
    "d2_brier_score": PROBABILITIES,
}
# A keyword's value that makes the function another built-in metric, or leaves it the same one.
_VARIANTS = {
    **{("f1", "average", each): f"{each}-f1" for each in ("micro", "macro", "weighted")},
    **{(each, "average", "binary"): each for each in ("precision", "recall", "f1")},
    ("recall", "average", "macro"): "balanced-accuracy",
    ("kappa", "weights", "quadratic"): "quadratic-kappa",
    ("roc-auc", "multi_class", "ovr"): "roc-auc",
    ("roc-auc", "average", "macro"): "roc-auc",
}


class _ScorersFunction(partial[Any]):
    """A `partial` of the metric function and keyword arguments taken from a scikit-learn scorer."""


def as_metric(given: Any) -> Metric | None:
    """Convert a scikit-learn scorer or metric function to a `Metric`. None for anything else.

    A scorer such as `neg_mean_squared_error` becomes the plain error, where lower is better.
    """
    function = _function_of(given)
    inner, _ = _unwrapped(function)
    name = getattr(inner, "__name__", "custom").strip("<>")
    higher = _is_higher_better(name) if _is_scikit_learns(inner) else None
    if function is given:
        return None if higher is None else Metric(function, higher_is_better=higher, name=name)
    reads: Reads = "prediction" if given._response_method == "predict" else "probability"
    # `make_scorer(mean_squared_error)` says that higher is better only by default.
    higher = given._sign > 0 and higher is not False
    return Metric(function, higher_is_better=higher, name=name, reads=reads)


def _function_of(given: Any) -> Any:
    """Return the metric function inside a scikit-learn scorer, with its keyword arguments bound.

    If `given` is not such a scorer, return it unchanged.
    """
    is_scorer = _is_scikit_learns(type(given)) and hasattr(given, "_score_func")
    return _ScorersFunction(given._score_func, **given._kwargs) if is_scorer else given


def keywords_in_words(given: Any) -> str:
    """Return the keywords of a scorer or `partial` as an ending for its name, such as `_macro`."""
    return "".join(
        f"_{value}" if name == "average" else f"_{name}_{value}"
        for name, value in _unwrapped(_function_of(given))[1].items()
        if isinstance(value, str | int | float) and (name, value) != ("average", "binary")
    )


def is_from_scorer(metric: Metric) -> bool:
    """Whether the metric was given as a scorer, such as `get_scorer("f1")`."""
    return isinstance(metric.function, _ScorersFunction)


def keyword(metric: Metric, name: str) -> Any:
    """Return the value that a scorer or `partial` fixes for this keyword, or None."""
    return _unwrapped(metric.function)[1].get(name)


def default(metric: Metric, name: str) -> Any:
    """Return the default value of this keyword of scikit-learn's function, or None."""
    function, _ = _unwrapped(metric.function)
    found = inspect.signature(function).parameters.get(name) if _family(metric) else None
    return found and found.default


def _family(metric: Metric) -> str | None:
    """Return the scikit-learn module that defines the metric, such as `_regression`, or None."""
    function, _ = _unwrapped(metric.function)
    return function.__module__.rpartition(".")[2] if _is_scikit_learns(function) else None


def _function_name(metric: Metric) -> str:
    return _unwrapped(metric.function)[0].__name__ if _family(metric) else ""


def kind_of_scores(metric: Metric) -> InputKind | None:
    """Return the kind of model output that a scikit-learn metric such as `roc_auc_score` takes.

    None unless the metric takes scores or probabilities.
    """
    is_plain = metric.reads != "prediction" and not metric.columns
    return _OF_SCORES.get(_function_name(metric)) if is_plain else None


def may_take_classes(metric: Metric) -> bool:
    """Whether the metric reads predictions that may be classes, rather than quantities.

    False for scikit-learn's regression metrics.
    """
    return metric.reads == "prediction" and _family(metric) != "_regression"


def needs_positive(metric: Metric) -> bool:
    """Whether this is a binary scikit-learn metric, such as `f1_score`, with no `pos_label` set."""
    average = keyword(metric, "average") or default(metric, "average")
    return average == "binary" and bool(_family(metric)) and keyword(metric, "pos_label") is None


def what_it_reads(metric: Metric) -> Reads | None:
    """Return which output the metric takes: "prediction", "probability", or None if unknown."""
    if metric.reads:
        return metric.reads
    if (name := _function_name(metric)) in (*_OF_SCORES, "hinge_loss"):
        return "probability"
    return "prediction" if name in _BUILT_IN or _family(metric) == "_classification" else None


def likely_built_in(metric: Metric, positive: object) -> MetricDefinition | None:
    """Return realgain's version of a scikit-learn `metric`, matched by name and keywords, or None.

    `positive` is the class that counts as positive, such as "spam".
    """
    if (name := _BUILT_IN.get(_function_name(metric))) is None or metric.columns:
        return None
    keywords = _unwrapped(metric.function)[1]
    if "{beta}" in name and "beta" not in keywords:
        return None
    for key, value in keywords.items():
        if key == "pos_label":
            expected = class_name(1 if positive is None else positive)
            if value is not None and class_name(value) != expected:
                return None
        elif key != "zero_division" and f"{{{key}}}" not in name:
            if not isinstance(value, str) or (name, key, value) not in _VARIANTS:
                return None
            name = _VARIANTS[name, key, value]
    known = built_in(name.format(**{**_DEFAULTS, **keywords}))
    if known is None or known.higher_is_better != metric.higher_is_better:
        return None
    reads = "probability" if known.takes.output_type == "probability" else "prediction"
    return known if metric.reads in (None, reads) else None


def _is_higher_better(name: str) -> bool | None:
    """Tell from a function's name if higher is better: True for `*_score`, False for `*_loss` etc.

    None if the name follows none of scikit-learn's conventions.
    """
    if name.endswith(("_error", "_loss", "_deviance")):
        return False
    return True if name.endswith("_score") or name in _BUILT_IN else None


def _is_scikit_learns(thing: Any) -> bool:
    return str(getattr(thing, "__module__", "")).startswith("sklearn.metrics.") and hasattr(
        thing, "__name__"
    )


def _unwrapped(function: Callable[..., Any]) -> tuple[Any, Mapping[str, Any]]:
    """Return the function inside a `functools.partial`, and the keywords that were fixed."""
    if isinstance(function, partial) and not function.args:
        return function.func, function.keywords
    return function, {}
