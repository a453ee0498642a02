"""Checks that `min_effect`, the smallest score difference that matters, is in the right units."""

import math
from collections.abc import Sequence

from realgain.designs.base import Design
from realgain.errors import InputError
from realgain.flags import flag
from realgain.phrases import quoted


def validate_min_effect(
    min_effect: float | dict[str, float] | None, designs: Sequence[Design], models: Sequence[str]
) -> None:
    """Raise InputError if `min_effect` names an unknown metric or seems to be in the wrong units.

    `min_effect` is the smallest score difference that the user cares about.
    """
    names = [design.metric.name for design in designs]
    if min_effect is None:
        return
    ranges = [_range(design, models) for design in designs]
    if isinstance(min_effect, dict):
        if unknown := min_effect.keys() - set(names):
            raise InputError(
                f"{flag('min_effect')} names {quoted(unknown)}; the metrics are {quoted(names)}."
            )
    elif min_effect and len(designs) > 1 and not max(ranges) <= 2 * min(ranges) < math.inf:
        raise InputError(
            f"{quoted(names)} are in different units, so one {flag('min_effect')} cannot serve "
            f"them all. Give each its own, as in {flag('min_effect', {names[0]: min_effect})}."
        )
    for name, width in zip(names, ranges, strict=True):
        margin = min_effect.get(name, 0) if isinstance(min_effect, dict) else min_effect
        if margin >= width:
            raise InputError(
                f"{flag('min_effect', margin)} is as large as the whole range of {name}. It is in "
                f"the metric's own units: for {margin:g} in a hundred, write {margin / 100:g}."
            )


def _range(design: Design, models: Sequence[str]) -> float:
    if design.metric.is_graded and all(0 < design.value(model) <= 1 for model in models):
        return 1
    return design.metric.widest_difference
