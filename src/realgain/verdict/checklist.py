"""Runs every check on a result, and merges the findings into one checklist line per check."""

from collections.abc import Iterator
from dataclasses import replace

from realgain.analysis.family import Family
from realgain.backends.base import Backend
from realgain.checks.assumptions import check_assumptions
from realgain.checks.baseline import doubt_baseline
from realgain.checks.effect_size import check_effect_size, doubt_margin
from realgain.checks.multiple_comparisons import check_multiple_comparisons
from realgain.checks.paired_test import check_paired_test
from realgain.checks.sample_size import check_sample_size
from realgain.checks.unused_options import check_options
from realgain.checks.wording import merged, where
from realgain.findings import Doubt, Finding
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import capitalised, quoted
from realgain.records import CHECK_CODES, Cell, Check
from realgain.verdict.doubts import settle
from realgain.verdict.grid import settled_grid
from realgain.verdict.standard import Standard

# One slip often shows in several ways, and the reader needs only the gravest.
_MOST_DOUBTS_SHOWN = 3


def checked(
    family: Family, backend: Backend, standard: Standard
) -> tuple[Family, list[Check], list[Cell]]:
    """Run all the checks, and change any verdict that they put in doubt to "inconclusive".

    Returns the updated comparisons (`family`), the checklist, and each model's score on each data
    set.
    """
    options = standard.options
    findings = [_multiplicity(family, standard), *_findings(family, backend, options)]
    doubts = [each for each in findings if isinstance(each, Doubt)]
    # Outputs that look broken are the cause of whatever else is odd, so they are named first.
    doubts.sort(key=lambda each: each.reading is not None)
    family, settled = settle(family, doubts, backend, standard)
    found = [each for each in findings if isinstance(each, Check)] + _gravest(settled)
    found += _size_checks(family, standard)
    checks = [
        merged(
            [f for f in found if f.code == code] or [Check(code, "unchecked", backend.unchecked)]
        )
        for code in CHECK_CODES
    ]
    if standard.choice:  # A grid would be about all the candidates, and the result is about one.
        return family, checks, []
    at_level = replace(options, alpha=options.alpha * standard.share)
    return family, checks, settled_grid(family, doubts, backend, at_level)


def _size_checks(family: Family, standard: Standard) -> list[Check]:
    """Check whether the differences are large enough to matter, and the test set large enough.

    Return the two checklist lines. Comparisons whose input is in doubt are left out.
    """
    options, tried = standard.options, standard.choice.tried if standard.choice else None
    ignores_slices = family.parts and options.require_slices == "none"
    if (standing := family.undoubted(slices=not ignores_slices)) is None:
        message = "Not checked: there is no verdict."
        return [Check(code, "unchecked", message) for code in ("effect-size", "sample-size")]
    checks = [check_effect_size(standing, options), check_sample_size(standing, options, tried)]
    if len(standing.comparisons) > 1 or not any(c.is_withheld for c in family.comparisons):
        return checks
    # They are worded as for a sole comparison, and so must say which of several is left.
    which = capitalised(where(replace(standing.comparisons[0], slice=None), family).strip())
    return [replace(c, message=f"{which}: {c.message}") for c in checks] if which else checks


def undirected(family: Family) -> list[str]:
    """Return the names of the metrics for which it is unknown whether higher is better."""
    metrics = {each.design.metric.name: each.design.metric for each in family.tests}
    return [name for name, metric in metrics.items() if metric.direction_assumed]


def _findings(family: Family, backend: Backend, options: Options) -> Iterator[Finding]:
    preference = "preference" in backend.roles
    if not backend.pairs.all_pairs:
        yield from doubt_baseline(backend.pairs.models, options)
    yield from backend.checks(family)
    for scope in (each for each in family.scopes if each.slice is None):
        own = [each for each in family.comparisons if each.metric == scope.design.metric.name]
        yield from scope.design.findings(own)
    yield from doubt_margin(family, options)
    yield from check_paired_test(family, options.test, preference=preference)
    yield check_assumptions(family, backend.stray_classes)
    yield from check_options(options, backend.roles, family)
    is_gated = options.require or options.anchor is not None
    if options.require_slices != "all" and not (is_gated and any(s.slice for s in family.scopes)):
        why = "there are no slices" if is_gated else "nothing is required"
        message = f"{flag('require_slices')} had no effect: {why}."
        yield Check("multiple-comparisons", "unchecked", message, shown=True)
    if names := undirected(family):
        message = f"Nothing says whether a higher {quoted(names)} is better."
        remedy = f"Add {flag('higher_is_better', names)} or {flag('lower_is_better', names)}."
        yield Check("outputs", "warn", message, remedy)


def _multiplicity(family: Family, standard: Standard) -> Check:
    """Return the checklist's line on how we allowed for lucky wins among many comparisons.

    It also covers picking the best of several candidates, and earlier uses of the same test set.
    """
    check, options = check_multiple_comparisons(family, standard.options), standard.options
    methods = []
    if (choice := (standard.overall or standard).choice) and choice.tried > 1:
        halves = ", and estimated its score on new data from 200 random splits into halves"
        methods.append(
            f"We chose {choice.name} as the best of {choice.tried:,} candidates on these rows"
            + (", corrected on the favourable side only" if choice.is_one_test else "")
            + ("" if choice.expected_value is None else halves)
        )
    if options.history is not None:
        level = f"{options.alpha * standard.share:.2g}"
        message = f"{check.message} " if family.size > 1 else ""
        check = replace(check, message=f"{message}The history leaves an alpha of {level}.")
        methods.append(
            f"To allow for repeated use of the test set, we spent {level} of the overall alpha on "
            "this comparison, and adjusted its p-values and intervals to match"
        )
    return replace(check, method=". ".join(methods) or None)


def _gravest(doubts: list[Check]) -> list[Check]:
    """Return each check's few most serious findings, and an "And N more" entry for the rest."""
    kept = []
    for code in CHECK_CODES:
        # Those that withhold a verdict have a headline, and come first.
        own = sorted((c for c in doubts if c.code == code), key=lambda c: c.headline is None)
        distinct = list({check.message: check for check in own}.values())
        kept += distinct[:_MOST_DOUBTS_SHOWN]
        if more := distinct[_MOST_DOUBTS_SHOWN:]:
            kept.append(
                replace(more[0], message=f"And {len(more):,} more.", remedy=None, details={})
            )
    return kept
