"""Reports how many comparisons were made, and whether the p-values were adjusted for that."""

from realgain.analysis.family import Family
from realgain.checks.wording import first_of
from realgain.flags import flag
from realgain.options import Options
from realgain.records import Check

CODE = "multiple-comparisons"

_METHODS = {
    "max-t": "corrected by max-T",
    "bonferroni": "corrected by Bonferroni",
    "holm": "corrected by Holm; the intervals are not adjusted",
    "bh": "corrected by Benjamini-Hochberg, which limits the share of false findings, not the "
    "chance of one; the intervals are not adjusted",
}


def check_multiple_comparisons(family: Family, options: Options) -> Check:
    """Return the checklist's line on whether p-values were adjusted for making many comparisons.

    Without that, the more comparisons are made, the likelier one is significant by luck.
    """
    lost = [
        each
        for each in family.comparisons
        if each.verdict == "inconclusive"
        and each.p_value is not None
        and each.p_value < options.alpha
    ]
    details = {
        "family_size": family.size,
        "not_shown": family.hidden,
        "significant_only_before": len(lost),
    }
    if all(each.verdict is None for each in family.comparisons):
        return Check(CODE, "unchecked", "Not checked: no test could be run.", details=details)
    if family.size == 1:
        message = "One comparison" + (" has a verdict" if len(family.comparisons) > 1 else "")
        message += f". If you tried more variants, say so with {flag('tried')}."
        return Check(CODE, "pass", message, details=details)

    message = f"{family.size:,} comparisons"
    message += f" ({family.hidden:,} of them not shown)" if family.hidden else ""
    if family.correction == "none":
        chance = 1 - (1 - options.alpha) ** family.size
        message += (
            f", not corrected: if independent, they give a false finding {chance:.0%} of the time."
        )
        return Check(CODE, "warn", message, f"Leave out {flag('correction', 'none')}.", details)
    message += f", {_METHODS[family.correction]}."
    if family.parts:
        message += " The overall result is judged as without the slices."
    if options.correction not in (None, family.correction):
        message += " Max-T is used only for sums over independent rows."
    if lost:
        message += f" The result{first_of(lost, family)} was significant only before correction."
    return Check(CODE, "pass", message, details=details)
