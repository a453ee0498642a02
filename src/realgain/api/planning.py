"""`rg.plan`: work out how much test data a comparison needs."""

from typing import Any, Unpack

from realgain import planning
from realgain.api.keywords import PlanKeywords
from realgain.api.signatures import split_options, with_options_of
from realgain.options.plan_and_claim import PlanOptions
from realgain.results import PlanResult


@with_options_of("plan")
def plan(*sources: Any, **keywords: Unpack[PlanKeywords]) -> PlanResult:
    """Work out how much test data a comparison needs, or what a given amount can detect.

    Args:
        *sources: Predictions from a small trial run (a pilot), as for `compare`. They show how
            noisy the comparison is.

    Returns:
        A `PlanResult`, with `rows_needed` and `detectable_difference`.

    Example:
        To detect a gain of 0.01 in accuracy, if on 6% of rows only one model is right:

        >>> import realgain as rg
        >>> rg.plan(difference=0.01, discordance=0.06).rows_needed
        4876
    """
    own, options = split_options(keywords, PlanOptions)
    return planning.plan(sources, options, **own)
