"""`rg.claim`: test a difference from published numbers alone."""

from pathlib import Path
from typing import Any, Unpack

from realgain import claims
from realgain.api.keywords import ClaimKeywords
from realgain.api.signatures import split_options, with_options_of
from realgain.options.plan_and_claim import ClaimOptions
from realgain.results import Result


@with_options_of("claim")
def claim(
    baseline: Any = None,
    candidate: str | float | Path | None = None,
    **keywords: Unpack[ClaimKeywords],
) -> Result:
    """Test whether the numbers in a paper or a vendor's table show a real difference.

    Pass two models' scores, two lm-eval results files, or one table of scores.

    Args:
        baseline: The accuracy, or mean score over seeds, of the model to beat. Write "80.0%" as
            text so that its rounding is allowed for, or "400/500" for an exact count.
            It can also be the path of that model's lm-eval results file.
            To check a whole table, pass it here and leave out `candidate`: as Markdown, LaTeX or
            CSV text, a path or a data frame.
        candidate: The score or results file of the model that is claimed to be better.

    Returns:
        A `Result`. In each comparison, `details["claim"]` is "holds", "cannot-hold" or
        "needs-rows" (it takes the results for each example to tell). For a table, each bold
        number in `cells` has that answer as its `claim`.

        Two accuracies do not say which examples each model got right. So `p_value` assumes the
        worst case for the claim, and `details["p_best"]` the best. Smaller is stronger evidence.

    Example:
        >>> import realgain as rg
        >>> rg.claim("91.2%", "92.5%", rows=1000).comparisons[0].details["claim"]
        'needs-rows'
    """
    own, options = split_options(keywords, ClaimOptions)
    return claims.claim((baseline, candidate), options, **own)
