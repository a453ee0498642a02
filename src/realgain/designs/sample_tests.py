"""Significance tests that compare two models on independent examples, groups, folds or runs."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from realgain.arrays import Floats
from realgain.designs.estimate import FRAGILE as FRAGILE
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.sample import Sample
from realgain.flags import flag
from realgain.stats import ranks, student
from realgain.stats.binomial import wilson
from realgain.stats.inference import EffectSize, Inference, Interval, agreeing, no_verdict
from realgain.stats.mcnemar import mcnemar
from realgain.stats.permutation import paired_permutation
from realgain.stats.round_off import is_constant, snapped
from realgain.stats.welch import welch


def default_test(sample: Sample) -> HypothesisTest:
    if not sample.metric.smooth or sample.metric.is_thresholded:
        return BOOTSTRAP
    return MCNEMAR if sample.right_or_wrong else PAIRED_T if sample.scores else JACKKNIFE


def run_test(sample: Sample, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
    """Test whether two models differ, by `test`. Raise InputError if it is wrong for the metric.

    Another test is substituted where `test` cannot run, as when the models differ by the same
    amount on every example.
    """
    if not test.fits(sample):
        raise test.refusal(sample.metric.name)
    assert test.run is not None
    if test in _MCNEMARS:
        return test.run(sample, baseline, candidate)
    # On right/wrong outcomes the rank tests are McNemar's, and it alone needs no spread.
    if sample.right_or_wrong and (
        test in (SIGN, WILCOXON) or not sample.disagreement(baseline, candidate).spread
    ):
        return _mcnemar(sample, baseline, candidate).reported_as(test.name)
    return without_spread(sample, test, baseline, candidate) or test.run(
        sample, baseline, candidate
    )


def without_spread(
    sample: Sample, test: HypothesisTest, baseline: str, candidate: str
) -> Inference | None:
    """Return a test result if the gap between the models is the same throughout the data.

    The usual tests need a gap that varies. Returns None if `test` can run as usual.
    """
    estimate = sample.value(candidate) - sample.value(baseline)
    if not sample.differing(baseline, candidate).any():
        return tie(test, identical=True)
    if sample.scores:
        gaps = sample.scores[candidate] - sample.scores[baseline]
        constant = is_constant(gaps, sample.tolerances(baseline, candidate))
        return ranks.unanimous(estimate, sample.units.counts.sum()) if constant else None
    if test is PERMUTATION:
        return None
    if test is BOOTSTRAP:
        changes = sample.resampled[candidate] - sample.resampled[baseline]
        changes = changes[np.isfinite(changes)]
    elif (gap := sample.gap(baseline, candidate)).defined:
        changes = gap.drops
    else:
        return no_verdict(test.name, estimate, FRAGILE)
    tolerance = sample.tolerance(baseline, candidate)
    if not len(changes) or np.ptp(changes) > tolerance:
        return None
    if abs(estimate) <= tolerance:
        return tie(test, identical=False)
    return exchanged(sample, baseline, candidate)


def tie(test: HypothesisTest, *, identical: bool) -> Inference:
    """Return the test result for two models that tie: a difference of 0 and a p-value of 1."""
    return Inference(test=test.name, estimate=0.0, p_value=1.0, identical=identical)


def with_effect_size(result: Inference, spread: float) -> Inference:
    """Return `result` with an effect size added: its estimate divided by `spread` (Cohen's dz).

    `spread` is the standard deviation of the models' difference across examples or groups.
    """
    size = EffectSize(result.estimate / spread if spread else None, "Cohen's dz")
    return result.changed(effect_size=size)


def standardised(result: Inference, units: float) -> Inference:
    """Return `result` with an effect size added: the models' difference in standard deviations.

    This is Cohen's dz. `units` is the number of independent examples or groups that were tested.
    """
    return with_effect_size(result, (result.standard_error or 0.0) * math.sqrt(units))


def differences(sample: Sample, baseline: str, candidate: str) -> Floats:
    """Return the candidate's score minus the baseline's on each example or group.

    Round-off is removed, so that zeros and ties are exact.
    """
    raw = sample.scores[candidate] - sample.scores[baseline]
    return snapped(raw, sample.tolerances(baseline, candidate))


def _mcnemar(sample: Sample, baseline: str, candidate: str, name: str = "mcnemar") -> Inference:
    counts = sample.disagreement(baseline, candidate)
    result = mcnemar(counts, name)
    return with_effect_size(result, counts.spread)


def _jackknife(sample: Sample, baseline: str, candidate: str, name: str = "jackknife") -> Inference:
    gap = sample.gap(baseline, candidate)
    return standardised(student.jackknife(gap, name), gap.units)


def _delong(sample: Sample, baseline: str, candidate: str) -> Inference:
    gap, positive = sample.gap(baseline, candidate), sample.answers[baseline].truth
    assert positive is not None
    return standardised(student.delong(gap, positive), gap.units)


def _bootstrap(sample: Sample, baseline: str, candidate: str) -> Inference:
    resampled = sample.resampled[candidate] - sample.resampled[baseline]
    estimate = sample.value(candidate) - sample.value(baseline)
    tolerance = sample.tolerance(baseline, candidate)
    result = sample.percentile(estimate, resampled, tolerance)
    if result.p_value is None:
        return result
    if sample.metric.is_custom:
        result = replace(result, interval=partial(_unless_a_point, result))
    gains = resampled[np.isfinite(resampled)] * sample.metric.sign
    win_share = float((gains > tolerance).mean())
    return replace(standardised(result, len(sample.units)), win_share=win_share)


def _unless_a_point(result: Inference, level: float) -> Interval | None:
    """Return the result's confidence interval, or None if it has none or its ends are equal.

    An interval of zero width would wrongly suggest that the value is certain.
    """
    ends = result.interval(level)
    return ends if ends and ends[0] < ends[1] else None


def exchanged(sample: Sample, baseline: str, candidate: str) -> Inference:
    """Test the difference by swapping the two models' outputs at random (a permutation test).

    The result has a p-value but no confidence interval.
    """
    tolerance = 4 * sample.tolerance(baseline, candidate)
    result = paired_permutation(
        *sample.exchanged(baseline, candidate),
        tolerance,
        sample.resampling,
        slow=sample.metric.is_custom,
    )
    return replace(result, estimate=sample.value(candidate) - sample.value(baseline))


def _permutation(sample: Sample, baseline: str, candidate: str) -> Inference:
    result = exchanged(sample, baseline, candidate)
    return with_interval_of(result, run_test(sample, default_test(sample), baseline, candidate))


def with_interval_of(result: Inference, other: Inference) -> Inference:
    """Return a copy of the test result `result` that borrows the confidence interval of `other`.

    If the two disagree on whether the models differ, the interval is widened or dropped.
    """
    assert result.p_value is not None
    interval = agreeing(other.interval, result.p_value)
    result = replace(result, interval=interval, noise=other.noise, effect_size=other.effect_size)
    return result.with_details(
        interval_of=f"the difference, by {other.test}", interval_by=other.test
    )


def _on_ranks(
    test: Callable[[Floats], Inference],
    efficiency: float,
    sample: Sample,
    baseline: str,
    candidate: str,
) -> Inference:
    """Test whether one model tends to outscore the other, and count its wins, ties and losses.

    `test` uses only the signs or ranks of the score differences, as the sign test does.
    An `efficiency` of 0.5 means that it needs twice as much data as a test of their mean.
    """
    gaps = differences(sample, baseline, candidate)
    error = float(gaps.std(ddof=1)) / math.sqrt(efficiency * len(gaps))
    result = replace(test(gaps), noise=student.StudentNoise(error, len(gaps) - 1))
    gains = gaps * sample.metric.sign
    tally = {"wins": gains > 0, "ties": gains == 0, "losses": gains < 0}
    return result.with_details(**{name: int(units.sum()) for name, units in tally.items()})


def wilcoxon(sample: Sample, baseline: str, candidate: str, split_zeros: bool = False) -> Inference:
    test = partial(ranks.signed_rank, split_zeros=split_zeros)
    return _on_ranks(test, 3 / math.pi, sample, baseline, candidate)


def own_estimate(sample: Sample, model: str) -> Inference | None:
    """Return one model's metric with its confidence interval, or None if none can be computed."""
    value, units = sample.value(model), sample.units
    if sample.right_or_wrong:
        return wilson(value, units.examples)
    if default_test(sample) is BOOTSTRAP:
        return sample.percentile(value, sample.resampled[model], 0.0)
    influence = sample.influence(model)
    if influence.defined and np.ptp(influence.drops) > 1e-15 * abs(value):
        return student.jackknife(influence)
    return None


def _mcnemar_test(name: str, reason: str, citation: str) -> HypothesisTest:
    return HypothesisTest(
        name=name,
        run=partial(_mcnemar, name=name),
        reason=reason,
        citation=citation,
        fits=lambda sample: sample.right_or_wrong,
        needs="one right or wrong answer for each example, which {} here does not have".format,
        exact=True,
        from_sums=True,
    )


def _is_binary_auc(sample: Sample) -> bool:
    shapes = {answers.output.shape for answers in sample.answers.values()}
    return sample.metric.is_auc and shapes == {(len(sample.units),)}


_on_scores = partial(
    HypothesisTest,
    fits=lambda sample: bool(sample.scores),
    needs="a score for each example, and {} is not a mean of such scores".format,
)
_rank_test = partial(_on_scores, exact=True, allows_max_t=False, by_signs=True)

MCNEMAR = _mcnemar_test(
    "mcnemar",
    "Exact McNemar: both models answered the same examples, right or wrong.",
    "the exact McNemar test (McNemar 1947) with its matching melded interval "
    "(Fay and Lumbard 2021)",
)
_MCNEMARS = (
    MCNEMAR,
    _mcnemar_test(
        "mcnemar-score",
        "McNemar's score test, which has more power than the exact one but can overstate on very "
        "few disagreements.",
        "McNemar's score test (McNemar 1947) with its matching interval (Tango 1998)",
    ),
    _mcnemar_test(
        "mcnemar-midp",
        "Mid-p McNemar, which is a little less cautious than the exact test.",
        "the mid-p McNemar test (Fagerland et al. 2013)",
    ),
)
PAIRED_T = _on_scores(
    name="paired-t",
    run=partial(_jackknife, name="paired-t"),
    reason="Paired t-test: each {unit} has a score from both models.",
    citation="the paired t-test (Student 1908)",
    from_sums=True,
)
WILCOXON = _rank_test(
    name="wilcoxon",
    run=wilcoxon,
    reason="Wilcoxon's test: it ranks the differences, so no one {unit} can dominate.",
    citation="the Wilcoxon signed-rank test (Wilcoxon 1945)",
)
SIGN = _rank_test(
    name="sign",
    run=partial(_on_ranks, ranks.sign, 2 / math.pi),
    reason="Exact sign test: it counts which model wins each {unit}.",
    citation="the exact sign test (Dixon and Mood 1946)",
)
WELCH = _on_scores(
    name="welch",
    run=lambda sample, *pair: welch(*(sample.scores[name] for name in pair)),
    reason="Welch's t-test, which makes no use of the pairing.",
    citation="Welch's t-test (Welch 1947)",
    allows_max_t=False,
)
JACKKNIFE = HypothesisTest(
    name="jackknife",
    run=_jackknife,
    reason="Paired jackknife: how the metric moves without each {unit} in turn.",
    citation="a t-test on the paired delete-one jackknife variance (Efron and Tibshirani 1993)",
    from_sums=True,
    leaves_one_out=True,
)
DELONG = HypothesisTest(
    name="delong",
    run=_delong,
    reason="DeLong's test: both models scored the same examples.",
    citation="DeLong's test for correlated ROC curves (DeLong et al. 1988)",
    fits=_is_binary_auc,
    needs=lambda _: f"{flag('metric', 'roc-auc')} on two classes, with one score for each example",
    from_sums=True,
)
BOOTSTRAP = HypothesisTest(
    name="bootstrap",
    run=_bootstrap,
    reason="Paired bootstrap: each {unit} is resampled for both models; it suits any metric.",
    citation="the paired percentile bootstrap (Efron and Tibshirani 1993)",
    resamples=True,
)
PERMUTATION = HypothesisTest(
    name="permutation",
    run=_permutation,
    reason="Permutation test: the models trade places at random, {unit} by {unit}.",
    citation="a paired permutation test (Good 2005)",
    exact=True,
    resamples=True,
    by_signs=True,
)

SAMPLE_TESTS = (
    *_MCNEMARS,
    PAIRED_T,
    WILCOXON,
    SIGN,
    JACKKNIFE,
    DELONG,
    BOOTSTRAP,
    PERMUTATION,
    WELCH,
)
ON_ROWS_ONLY = (*_MCNEMARS, DELONG)
"""These cannot take a fold's or a data set's score for a unit."""
