"""Defines `Plan` and `PlanSize`, which hold how much data `plan` says a comparison needs."""

from dataclasses import dataclass
from typing import Literal

from realgain.records.common import MetricInfo, Record


@dataclass(frozen=True, kw_only=True)
class PlanSize:
    """Holds one sample size, the smallest difference it can detect, and its statistical power.

    Power is the chance of detecting the difference that the plan is for.
    """

    size: int
    detectable_difference: float | None
    power: float | None


@dataclass(frozen=True, kw_only=True)
class Plan(Record):
    """The result of `plan`: how much data it takes to tell two models apart.

    Or, for a given amount of data, the smallest difference in score that it can detect.
    """

    metric: MetricInfo | None
    test: str
    alpha: float
    """The level of each comparison, after the family's correction."""
    family_size: int
    unit: Literal["rows", "groups", "runs", "datasets"]
    difference: float | None
    rows_needed: int | None
    groups_needed: int | None
    runs_needed: int | None
    datasets_needed: int | None = None
    rows: int | None
    """The size at which `detectable_difference` holds."""
    detectable_difference: float | None
    target_power: float
    power: float
    """The chance of detecting `difference` with `rows` if both were given; else the target."""
    requirement: str | None = None
    """The gate that is planned for, if any. `difference` is then the true one that is assumed."""
    margin: float | None = None
    ladder: list[PlanSize]
    notes: list[str]
