"""Every option, under its one name. The command line and the Python calls both end up here."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

Column = Any
"""A column's name when the source is a table; the values themselves when it is a dict."""

Names = str | Sequence[str]


class InputOptions(TypedDict, total=False):
    """Which column holds what, and which models to take."""

    id: Column
    label: Column
    prediction: str | None
    probability: str | None
    score: Names | None
    preference: Column
    model_column: str | None
    group: Column
    run: Column
    draw: Column
    fold: Column
    repeat: Column
    dataset: Column
    input: Column
    slice: Column
    ignore: Names | None
    models: Names | None
    baseline: str | None
    reference: str | PathLike[str] | None
    missing: Literal["drop", "worst"] | None


class AuditOptions(TypedDict, total=False):
    """How to look for copies among the inputs."""

    train: Any
    embeddings: Any
    similarity: float | None


class Options(InputOptions, AuditOptions, total=False):
    """The options of `compare`, `rank` and `plan`."""

    metric: Any
    positive: object
    lower_is_better: Names | Literal[True] | None
    higher_is_better: Names | Literal[True] | None
    test: str | None
    alpha: float | None
    min_effect: float | Mapping[str, float] | None
    correction: str | None
    tried: int | None
    test_fraction: float | None
    near_duplicates: Literal["warn", "group", "off"] | None
    resamples: int | None
    rng: int | None
    require: Names | None


def several(value: Any) -> tuple[Any, ...]:
    """A repeatable option, given never, once or as a list."""
    if value is None:
        return ()
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def metric_name(metric: object) -> str:
    """As the built-in metrics are spelled: `ROC_AUC` is `roc-auc`."""
    return str(metric).lower().replace("_", "-").replace(" ", "-")
