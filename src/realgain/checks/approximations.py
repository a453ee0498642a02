"""Checks for signs that an approximate p-value is unreliable, such as too few rows."""

from collections.abc import Callable

from realgain.analysis.pairs import PairTest
from realgain.arrays import sum_by
from realgain.designs.description import Caveat
from realgain.designs.long_tails import long_tail
from realgain.designs.sample import SOUND_UNITS
from realgain.designs.sample_tests import BOOTSTRAP
from realgain.flags import flag
from realgain.phrases import count
from realgain.records import Comparison
from realgain.stats.student import StudentNoise

# The checklist warns below these: rows of the rarest class, positive rows, and units on which the
# two models differ. The calibration suite set the thresholds.
_LEAST_IN_CLASS = 10
_LEAST_POSITIVES = 20
_LEAST_DIFFERING = 10


def is_exact(tested: PairTest, comparison: Comparison) -> bool:
    """Whether the comparison's p-value was computed exactly, rather than approximated."""
    # The sign test that replaces the usual test when every row shows the same difference does not
    # count as exact.
    if not tested.test.exact:
        return False
    stands_in = tested.test is not tested.design.noise.default_test(*tested.models)
    return not (stands_in and comparison.ci_low is None and comparison.p_value != 1)


def _rare_class(tested: PairTest, comparison: Comparison) -> Caveat | None:
    design = tested.design
    answers = design.answers(tested.baseline)
    if answers is None or answers.truth is None:
        return None
    if is_exact(tested, comparison) or not design.metric.takes.has_classes:
        return None
    is_binary = answers.truth.dtype == bool
    sizes = sum_by(answers.truth, answers.weight, 2 * is_binary)
    remedy = "Add examples of the rare class; until then the interval is rough."
    if is_binary and sizes[1] < _LEAST_POSITIVES:
        return Caveat(f"There are only {count(round(sizes[1]), 'positive example')}", remedy)
    if design.metric.weighs_classes_equally and (least := sizes[sizes > 0].min()) < _LEAST_IN_CLASS:
        return Caveat(f"The rarest class has only {count(round(least), 'row')}", remedy)
    return None


def _is_approximate(tested: PairTest, comparison: Comparison) -> bool:
    # On grouped right/wrong outcomes, the default is never more certain than the exact test.
    is_default = tested.test is tested.design.noise.default_test(*tested.models)
    has_exact_floor = is_default and tested.inference.outcomes is not None
    return not (is_exact(tested, comparison) or has_exact_floor or comparison.p_value == 1)


def _few_differ(tested: PairTest, comparison: Comparison) -> Caveat | None:
    design = tested.design
    number = design.noise.differing_units(*tested.models)
    if number is None or number >= min(_LEAST_DIFFERING, design.units / 2):
        return None
    if not _is_approximate(tested, comparison):
        return None
    message = f"The models differ on only {count(number, design.unit)}"
    return Caveat(message, f"Add {design.unit}s; until then the interval is rough.")


def _long_tail(tested: PairTest, comparison: Comparison) -> Caveat | None:
    design = tested.design
    if not (
        _is_approximate(tested, comparison) and (tail := long_tail(design.estimand, *tested.models))
    ):
        return None
    message = f"The scores have a long tail for just {count(design.rows, 'row')}"
    if tail.carrying:
        message = (
            f"About {count(tail.carrying, 'row')} of {design.rows:,} can decide the difference"
        )
    return Caveat(
        message, "Look at the most extreme rows. Until there are more, the interval is rough."
    )


def _too_few_rows(tested: PairTest, comparison: Comparison) -> Caveat | None:
    design = tested.design
    if design.rows >= design.metric.takes.least_rows:
        return None
    if not _is_approximate(tested, comparison):
        return None
    message = f"{count(design.rows, design.metric.takes.noun)} are few for {design.metric.name}"
    return Caveat(message, f"Add {design.metric.takes.noun}s; until then the interval is rough.")


def _rough_bootstrap(tested: PairTest, comparison: Comparison) -> Caveat | None:
    design = tested.design
    if share := tested.inference.undefined_share:
        percent = f"{share:.0%}" if share >= 0.01 else "under 1%"
        message = f"The metric was undefined on {percent} of the resamples"
        return Caveat(message, "Add examples of the rare class.")
    noise = tested.inference.noise
    df = noise.df if isinstance(noise, StudentNoise) else design.units - 1
    is_widened = design.metric.is_custom or design.metric.is_trimmed
    if tested.test is BOOTSTRAP and df + 1 < SOUND_UNITS and not is_widened:
        unit = design.noise.tested_units(tested.test, tested.candidate)[1]
        message = f"On so few {unit}s the bootstrap's interval is too narrow"
        return Caveat(message, f"Confirm with {flag('test', 'permutation')}.")
    return None


def _of_design(tested: PairTest, comparison: Comparison) -> Caveat | None:
    return tested.design.noise.caveat(tested.test, *tested.models)


def _not_smooth(tested: PairTest, comparison: Comparison) -> Caveat | None:
    if not tested.test.leaves_one_out or tested.design.metric.smooth:
        return None
    if tested.design.metric.is_thresholded:
        message = "Many scores tie, so the value jumps with the threshold, which this test misses"
        return Caveat(message, f"Do not rely on this interval. Fix a {flag('threshold')} instead.")
    message = "The test leaves out one unit at a time, which fails for medians and quantiles"
    return Caveat(message, "If the metric is one of those, do not rely on this interval.")


def _mean_disagrees(tested: PairTest, comparison: Comparison) -> Caveat | None:
    mean = tested.inference.mean_difference or 0
    remedy = "Look at the largest differences, and decide which matters to you."
    if comparison.verdict in ("better", "worse") and mean * (comparison.difference or 0) < 0:
        message = "The mean difference points the other way from the verdict"
        return Caveat(message, remedy)
    low, high = comparison.ci_low or 0, comparison.ci_high or 0
    if comparison.practical == "negligible" and mean and abs(mean) > 2 * max(-low, high):
        return Caveat(
            "The typical difference is small, but the mean difference is far larger", remedy
        )
    return None


CAVEATS: tuple[Callable[[PairTest, Comparison], Caveat | None], ...] = (
    _rare_class,
    _few_differ,
    _long_tail,
    _too_few_rows,
    _rough_bootstrap,
    _of_design,
    _not_smooth,
    _mean_disagrees,
)
