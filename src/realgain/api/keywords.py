"""Each call's options, for type checkers. `make keywords` writes this file from `options/`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

from numpy.random import Generator

from realgain.metrics.custom import Metric

Names = str | Sequence[str]
"""One name, or several."""
NameOrValues = Any
"""A column's name when the source is a table; the values themselves when it is a dict."""
Pair = str | Sequence[str | float]
"""Two numbers, the baseline's first: `(65, 35)` or `"65,35"`."""
TestName = Literal[
    "5x2cv",
    "bootstrap",
    "bradley-terry",
    "corrected-t",
    "cosine",
    "crossed-t",
    "delong",
    "diebold-mariano",
    "jackknife",
    "mcnemar",
    "mcnemar-midp",
    "mcnemar-score",
    "paired-t",
    "permutation",
    "ppi",
    "sequential",
    "sign",
    "stratified-t",
    "two-way-t",
    "unpaired",
    "weighted-t",
    "welch",
    "wilcoxon",
    "wild-cluster",
]


class CompareKeywords(TypedDict, total=False):
    id: NameOrValues
    label: NameOrValues
    prediction: NameOrValues
    probability: NameOrValues
    score: NameOrValues
    preference: NameOrValues
    model_column: NameOrValues
    group: NameOrValues
    run: NameOrValues
    step: NameOrValues
    draw: NameOrValues
    fold: NameOrValues
    repeat: NameOrValues
    dataset: NameOrValues
    input: NameOrValues
    slice: NameOrValues
    weight: NameOrValues
    time: NameOrValues
    task: NameOrValues
    query: NameOrValues
    event: NameOrValues
    human: NameOrValues
    battle: NameOrValues
    ignore: Names | None
    ignore_label: object
    models: Names | None
    baseline: str | None
    reference: Any
    missing: Literal["drop", "worst"] | None
    test_fraction: float | None
    period: int | None
    unpaired: bool | None
    at: float | Literal["last", "mean"] | None
    planned: int | Literal["open"] | None
    metric: str | Metric | Sequence[str | Metric] | None
    summary: Names | Mapping[str, str] | None
    relative_to: str | None
    positive: object
    threshold: float | Mapping[str, float] | None
    lower_is_better: Names | bool | None
    higher_is_better: Names | bool | None
    min_effect: float | str | Mapping[str, float | str] | None
    tried: int | None
    best: bool | None
    alpha: float | None
    test: TestName | None
    correction: Literal["max-t", "bonferroni", "holm", "bh", "none"] | None
    resamples: int | None
    rng: int | Generator | None
    train: Any
    embeddings: Any
    similarity: float | None
    near_duplicates: Literal["warn", "group", "off"] | None
    gate: str | None
    require: Names | None
    require_slices: Literal["all", "no-loss", "none"] | None
    anchor: Any
    history: str | PathLike[str] | None
    strict: bool | None
    accept: Names | None


class RankKeywords(TypedDict, total=False):
    id: NameOrValues
    label: NameOrValues
    prediction: NameOrValues
    probability: NameOrValues
    score: NameOrValues
    preference: NameOrValues
    model_column: NameOrValues
    group: NameOrValues
    run: NameOrValues
    step: NameOrValues
    draw: NameOrValues
    fold: NameOrValues
    repeat: NameOrValues
    dataset: NameOrValues
    input: NameOrValues
    slice: NameOrValues
    weight: NameOrValues
    time: NameOrValues
    task: NameOrValues
    query: NameOrValues
    event: NameOrValues
    human: NameOrValues
    battle: NameOrValues
    ignore: Names | None
    ignore_label: object
    models: Names | None
    baseline: str | None
    reference: Any
    missing: Literal["drop", "worst"] | None
    test_fraction: float | None
    period: int | None
    unpaired: bool | None
    at: float | Literal["last", "mean"] | None
    planned: int | Literal["open"] | None
    metric: str | Metric | Sequence[str | Metric] | None
    summary: Names | Mapping[str, str] | None
    relative_to: str | None
    positive: object
    threshold: float | Mapping[str, float] | None
    lower_is_better: Names | bool | None
    higher_is_better: Names | bool | None
    min_effect: float | str | Mapping[str, float | str] | None
    tried: int | None
    alpha: float | None
    test: TestName | None
    correction: Literal["max-t", "bonferroni", "holm", "bh", "none"] | None
    resamples: int | None
    rng: int | Generator | None
    train: Any
    embeddings: Any
    similarity: float | None
    near_duplicates: Literal["warn", "group", "off"] | None
    gate: str | None
    require: Names | None
    require_slices: Literal["all", "no-loss", "none"] | None
    strict: bool | None
    accept: Names | None


class PlanKeywords(TypedDict, total=False):
    difference: float | None
    rows: int | None
    power: float | None
    discordance: float | None
    sd: float | None
    id: NameOrValues
    label: NameOrValues
    prediction: NameOrValues
    probability: NameOrValues
    score: NameOrValues
    preference: NameOrValues
    model_column: NameOrValues
    group: NameOrValues
    run: NameOrValues
    step: NameOrValues
    draw: NameOrValues
    fold: NameOrValues
    repeat: NameOrValues
    dataset: NameOrValues
    input: NameOrValues
    slice: NameOrValues
    weight: NameOrValues
    time: NameOrValues
    task: NameOrValues
    query: NameOrValues
    event: NameOrValues
    human: NameOrValues
    battle: NameOrValues
    ignore: Names | None
    ignore_label: object
    models: Names | None
    baseline: str | None
    reference: Any
    missing: Literal["drop", "worst"] | None
    test_fraction: float | None
    period: int | None
    unpaired: bool | None
    at: float | Literal["last", "mean"] | None
    planned: int | Literal["open"] | None
    metric: str | Metric | Sequence[str | Metric] | None
    summary: Names | Mapping[str, str] | None
    relative_to: str | None
    positive: object
    threshold: float | Mapping[str, float] | None
    lower_is_better: Names | bool | None
    higher_is_better: Names | bool | None
    min_effect: float | str | Mapping[str, float | str] | None
    tried: int | None
    alpha: float | None
    test: TestName | None
    correction: Literal["max-t", "bonferroni", "holm", "bh", "none"] | None
    resamples: int | None
    rng: int | Generator | None
    train: Any
    embeddings: Any
    similarity: float | None
    near_duplicates: Literal["warn", "group", "off"] | None
    require: Names | None
    strict: bool | None
    accept: Names | None


class AuditKeywords(TypedDict, total=False):
    id: NameOrValues
    label: NameOrValues
    score: NameOrValues
    group: NameOrValues
    input: NameOrValues
    ignore: Names | None
    train: Any
    embeddings: Any
    similarity: float | None
    require: Names | None
    strict: bool | None
    accept: Names | None


class ClaimKeywords(TypedDict, total=False):
    rows: int | Mapping[str, int] | None
    disagreements: Pair | None
    sd: Pair | None
    se: Pair | None
    runs: int | Pair | None
    spread: Literal["sd", "se"] | None
    methods: Literal["rows", "columns"] | None
    score: str | None
    lower_is_better: bool | None
    higher_is_better: bool | None
    min_effect: float | str | Mapping[str, float | str] | None
    tried: int | None
    alpha: float | None
    require: Names | None


class RaceKeywords(TypedDict, total=False):
    baseline: str | None
    missing: Literal["drop", "worst"] | None
    lower_is_better: Names | bool | None
    higher_is_better: Names | bool | None
    min_effect: float | str | Mapping[str, float | str] | None
    tried: int | None
    alpha: float | None
    rng: int | Generator | None
    require: Names | None
    strict: bool | None
    accept: Names | None


class HistoryKeywords(TypedDict, total=False):
    pass


BY_CALL: dict[str, type] = {
    "compare": CompareKeywords,
    "rank": RankKeywords,
    "plan": PlanKeywords,
    "audit": AuditKeywords,
    "claim": ClaimKeywords,
    "race": RaceKeywords,
    "history": HistoryKeywords,
}
