"""The options that shape a verdict, validated before any work is done."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from realgain.errors import InputError
from realgain.methods.corrections import CORRECTIONS
from realgain.methods.resampling import Resampling
from realgain.options import Options
from realgain.phrases import quoted

TESTS = (
    *("mcnemar", "mcnemar-score", "mcnemar-midp", "paired-t", "wilcoxon", "sign", "jackknife"),
    *("delong", "bootstrap", "permutation", "wild-cluster", "two-way-t", "welch", "corrected-t"),
    "5x2cv",
)
LEAST_RESAMPLES = 100
MOST_RESAMPLES = 10_000_000


@dataclass(frozen=True, kw_only=True)
class Rules:
    alpha: float
    test: str | None
    correction: str | None
    min_effect: float | dict[str, float] | None
    tried: int | None
    test_fraction: float | None
    resamples: int | None
    seed: int

    @classmethod
    def of(cls, options: Options) -> "Rules":
        one_of("missing", options.get("missing"), ("drop", "worst"))
        one_of("near-duplicates", options.get("near_duplicates"), ("warn", "group", "off"))
        return cls(
            alpha=between("alpha", options.get("alpha"), 0, 0.5, "0.05 for 95% intervals") or 0.05,
            test=one_of("test", options.get("test"), TESTS),
            correction=one_of("correction", options.get("correction"), CORRECTIONS),
            min_effect=_min_effect(options.get("min_effect")),
            tried=whole("tried", options.get("tried"), 1, 10**9),
            test_fraction=between("test-fraction", options.get("test_fraction"), 0, 1, "0.1"),
            resamples=whole("resamples", options.get("resamples"), LEAST_RESAMPLES, MOST_RESAMPLES),
            seed=whole("rng", options.get("rng"), 0, 2**64) or 0,
        )

    def min_effect_for(self, metric: str) -> float | None:
        return self.min_effect.get(metric) if isinstance(self.min_effect, dict) else self.min_effect

    def resampling(self, family_size: int) -> Resampling:
        """By default, enough draws that twenty fall beyond the strictest level."""
        needed = 20 * (1 if self.correction == "none" else family_size) / self.alpha
        return Resampling(
            self.resamples or min(max(10_000, round(needed)), MOST_RESAMPLES), self.seed
        )


def one_of(option: str, value: Any, choices: Iterable[str]) -> str | None:
    if value is not None and value not in tuple(choices):
        raise InputError(
            f"--{option} cannot be {quoted([value])}. Choose from {', '.join(choices)}."
        )
    return value


def between(option: str, value: Any, low: float, high: float, example: str) -> float | None:
    if value is None:
        return None
    if not isinstance(value, Real) or not low < float(value) < high:
        limits = f"above {low:g}" + (f" and below {high:g}" if math.isfinite(high) else "")
        raise InputError(f"--{option} must be a number {limits}, such as {example}; not {value!r}.")
    return float(value)


def whole(option: str, value: Any, least: int, most: int) -> int | None:
    if value is None:
        return None
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(
            f"--{option} must be a whole number from {least:,} to {most:,}; not {value!r}."
        )
    return int(value)


def _min_effect(value: Any) -> float | dict[str, float] | None:
    def size(number: Any) -> float:
        if isinstance(number, Real) and float(number) == 0:
            return 0.0
        return between("min-effect", number, 0, math.inf, "0.01 for one point of accuracy") or 0.0

    if isinstance(value, Mapping):
        return {str(metric): size(number) for metric, number in value.items()}
    return None if value is None else size(value)
