"""Turns the 10% in "at most 10% worse" into an amount: 0.08 if the baseline scores 0.8."""

import math
from collections.abc import Sequence
from dataclasses import replace

from realgain.analysis.family import Family
from realgain.analysis.pairs import ModelPairs
from realgain.designs.base import Design
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.options.kinds import Share
from realgain.phrases import quoted
from realgain.verdict.gate import demands_met


def with_absolute_margins(
    options: Options, designs: Sequence[Design], pairs: ModelPairs
) -> Options:
    """Return `options`, with a percentage `min_effect` turned into an absolute amount.

    `min_effect` is the smallest difference that matters. If the baseline scores 0.8, 10% is 0.08.
    """
    given, by_name = options.min_effect, {each.metric.name: each for each in designs}
    sizes = dict.fromkeys(by_name, given) if isinstance(given, Share) else given
    if not isinstance(sizes, dict) or not any(isinstance(n, Share) for n in sizes.values()):
        return options
    if pairs.all_pairs:
        raise InputError(
            f"A leaderboard has no baseline for {flag('min_effect')} to be a share of. Give it in "
            "the metric's own units."
        )
    if options.planned is not None:
        raise InputError(
            f"With {flag('planned')} the baseline's score is still moving, and so would a margin "
            f"that is a share of it. Give {flag('min_effect')} in the metric's own units."
        )
    margins = {
        name: _absolute(size, by_name[name], pairs.models[0], is_named=sizes is given)
        if isinstance(size, Share) and name in by_name
        else float(size)
        for name, size in sizes.items()
    }
    return replace(options, min_effect=margins)


def refuse_unclear_margins(given: Options, absolute: Options, family: Family) -> None:
    """Raise InputError if it matters whether "at most 10% worse" means 10% of the overall score.

    For a slice of the rows, the user may have meant 10% of that slice's own score.
    """
    # `given` has the margin as "10%", and `absolute` as an amount, such as 0.08.
    sizes = given.min_effect
    for tested, each in family.results:
        share = sizes.get(each.metric) if isinstance(sizes, dict) else sizes
        if each.slice is None or not isinstance(share, Share):
            continue
        own = float(f"{share * abs(tested.design.value(each.baseline)):.4g}")
        if not 0 < own < math.inf or not all(demands_met(each, each.metric, absolute)):
            continue
        if not all(demands_met(each, each.metric, replace(absolute, min_effect=own))):
            overall = absolute.min_effect_for(each.metric) or 0
            raise InputError(
                f"{share} of the baseline's {each.metric} is {overall:g} overall, and {own:g} in "
                f"the slice {quoted([each.slice])}, which meets the gate only by the first. Say "
                f"which you mean: {flag('min_effect', {each.metric: overall})} or "
                f"{flag('min_effect', {each.metric: own})}."
            )


def _absolute(share: Share, design: Design, baseline: str, *, is_named: bool) -> float:
    name, value = design.metric.name, abs(design.value(baseline))
    margin = float(f"{share * value:.4g}")  # Reports print it with all its digits.

    def written(size: float) -> str:
        return flag("min_effect", {name: size} if is_named else size)

    if design.metric.percent:
        raise InputError(
            f"{name} is itself a percentage, so a margin of {share} could mean two things. For "
            f"{100 * share:g} points, write {written(float(share))}; for {share} of the "
            f"baseline's score, {written(margin)}."
        )
    if not 0 < value < math.inf:
        raise InputError(
            f"The {name} of {baseline} is {value:g}, so {share} of it is no margin. Give "
            f"{flag('min_effect')} in the metric's own units."
        )
    return margin
