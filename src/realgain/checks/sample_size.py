"""Checks whether there were enough examples, groups or runs to tell the models apart."""

import math
from collections.abc import Iterator

from realgain.analysis.family import Family
from realgain.checks.wording import first_of, merged, size_of, where
from realgain.designs.noise.base import see_plan
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import count
from realgain.records import Check

CODE = "sample-size"


def check_sample_size(family: Family, options: Options, tried: int | None) -> Check:
    """Return the checklist's line on whether there was enough data to tell the models apart.

    `tried` is the number of candidate models, if only the highest-scoring one was tested. It
    affects only the advice on collecting more data.
    """
    advice = _more_data(family, options, tried)
    if concerns := [*_no_verdict(family), *_out_of_reach(family), *_undetected(family, advice)]:
        return merged(concerns)
    design = family.design
    units = count(design.units, "example" if design.unit == "row" else design.unit)
    unsettled = sum(
        each.verdict == "inconclusive" and each.practical != "negligible"
        for each in family.comparisons
    )
    if unsettled:
        total = len(family.comparisons)
        pairs = "the two models" if total == 1 else f"{unsettled:,} of {total:,} pairs"
        message = f"{units} cannot separate {pairs}."
        return Check(CODE, "warn", message, advice, remark=True)
    return Check(CODE, "pass", f"{units} were enough for an answer.")


def _more_data(family: Family, options: Options, tried: int | None) -> str:
    """Return advice on collecting more data, and on using `realgain plan` to learn how much."""
    hints = [see_plan()]
    if options.gate is not None:
        hints.append("It reads no gate: give it the gate's metric, design and margin.")
    if tried:
        hints.append(f"Give it {flag('tried', tried)} in place of {flag('best', True)}.")
    if options.history is not None:
        hints.append("With a history, a first try needs about twice as much to show a gain.")
    return family.design.noise.more_data().replace(see_plan(), " ".join(hints))


def _no_verdict(family: Family) -> Iterator[Check]:
    """Yield a check that says why some comparison could not be tested, if any could not."""
    if without := [each for each in family.comparisons if each.verdict is None]:
        results = [tested.inference for tested, each in family.results if each.verdict is None]
        message = f"No verdict{first_of(without, family)}: {results[0].no_verdict}."
        if least := max(each.least_resamples or 0 for each in results):
            yield Check(CODE, "fail", message, f"Add {flag('resamples', least)}.")
        elif all(each.slice is not None for each in without):
            yield Check(CODE, "warn", message, "Merge the small slices, or add examples to them.")
        elif (design := family.design).obstacle() or design.noise.remedy:
            yield Check(
                CODE, "fail", message, design.noise.remedy or f"Test on more {design.unit}s."
            )
        else:
            yield Check(CODE, "fail", message, "Add test data, or choose another metric.")


def _out_of_reach(family: Family) -> Iterator[Check]:
    """Yield a warning if the test could never have found a significant difference, however large.

    That happens with very few examples or groups, or too few random resamples of the data.
    """
    for tested, comparison in family.results:
        least, design = tested.inference.least_p, tested.design
        threshold = family.judging(comparison.slice).threshold
        if comparison.verdict != "inconclusive" or least < threshold:
            continue
        units, noun = design.noise.tested_units(tested.test, tested.candidate)
        # A sign test on n units cannot go below p = 2 / 2**n.
        needed = math.floor(1 - math.log2(threshold)) + 1
        if units >= needed and tested.test.resamples:
            cause, remedy = "So few resamples", f"Raise {flag('resamples')}."
        else:
            cause, remedy = f"With this test, {count(units, noun)}", f"Add {noun}s."
        message = (
            f"{cause} cannot go below p = {least:.3g}{where(comparison, family)}, so no outcome "
            f"could have reached {threshold:.2g}."
        )
        yield Check(CODE, "warn", message, remedy, {"least_p": least})
        return


def _undetected(family: Family, advice: str) -> Iterator[Check]:
    """Yield a note on the smallest difference that an inconclusive comparison could have found.

    That is the size of a true difference that it would detect four times in five (80% power).
    """
    for tested, each in family.results:
        if (size := family.detectable.get(tested)) and each.practical != "negligible":
            data = "These runs" if family.design.unit == "run" else "This test set"
            message = (
                f"{data} could detect a difference of {size_of(size, each, family)}"
                f"{where(each, family)} four times in five; a smaller one may be real and missed."
            )
            yield Check(CODE, "warn", message, advice, {"detectable_difference": size}, remark=True)
            return
