"""`--min-effect` in the wrong units would call any loss too small to matter."""

import math
from collections.abc import Sequence

from realgain.analysis.trials import Trial
from realgain.errors import InputError
from realgain.phrases import quoted


def validate_min_effect(
    min_effect: float | dict[str, float] | None, trials: Sequence[Trial], models: Sequence[str]
) -> None:
    """`trials` has one for each metric."""
    names = [trial.metric.name for trial in trials]
    if min_effect is None:
        return
    ranges = [_range(trial, models) for trial in trials]
    if isinstance(min_effect, dict):
        if unknown := min_effect.keys() - set(names):
            raise InputError(
                f"--min-effect names {quoted(unknown)}; the metrics are {quoted(names)}."
            )
    elif min_effect and len(trials) > 1 and not max(ranges) <= 2 * min(ranges) < math.inf:
        raise InputError(
            f"{quoted(names)} are in different units, so one --min-effect cannot serve them all. "
            f"Give each its own, as in --min-effect {names[0]}={min_effect:g}."
        )
    for name, width in zip(names, ranges, strict=True):
        margin = min_effect.get(name, 0) if isinstance(min_effect, dict) else min_effect
        if margin >= width:
            raise InputError(
                f"--min-effect {margin:g} is as large as the whole range of {name}. It is in the "
                f"metric's own units: for {margin:g} in a hundred, write {margin / 100:g}."
            )


def _range(trial: Trial, models: Sequence[str]) -> float:
    if trial.metric.takes == "score" and all(0 < trial.value(model) <= 1 for model in models):
        return 1
    return trial.metric.bounds[1] - trial.metric.bounds[0]
