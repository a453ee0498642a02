"""Defaults that allow for long tails, few units and unstable learners; and plans for a gate."""

import numpy as np
import polars as pl
import pytest
from analysis.made import ends, only
from pytest import approx
from scipy import optimize, stats

import realgain as rg


def scored(gaps, **options):
    base = np.random.default_rng(1).normal(10, 3, len(gaps))
    return rg.compare({"a": base, "b": base + gaps}, id=range(len(gaps)), **options)


def test_a_long_tail_stretches_the_interval_towards_it_and_fails_not_worse():
    gaps = np.random.default_rng(0).normal(size=200)
    assert ends(scored(gaps)) == approx(stats.ttest_1samp(gaps, 0).confidence_interval())
    assert scored(gaps, min_effect=3, require="not-worse").passed
    gaps[[5, 90]] = -40, -25
    result, plain = scored(gaps, min_effect=3, require="not-worse"), stats.ttest_1samp(gaps, 0)
    low, high = plain.confidence_interval()
    assert -3 < result.ci_low < low - 0.1 and result.ci_high == approx(high)
    assert not result.passed
    assert "Hall, P." in result.methods_paragraph()
    assert scored(gaps, test="paired-t").p_value == approx(plain.pvalue)


@pytest.mark.parametrize("group", [None, np.arange(400) // 2])
def test_a_floor_allows_for_a_long_tail_in_the_candidates_errors(group):
    def judged(errors, floor):
        label = np.arange(400) % 37 / 7
        models = {"old": label + 1.2 * errors, "new": label + errors}
        result = rg.compare(models, label=label, group=group, metric="mse", require=f"mse<={floor}")
        return result.passed, result.models[1].ci_high

    errors = np.random.default_rng(0).normal(size=400)
    plain = stats.ttest_1samp(errors**2, 0).confidence_interval().high
    assert judged(errors, 1.02 * plain) == (True, approx(plain, rel=0.02))

    errors[[5, 90, 170, 230, 310, 380]] = 9, -10, 11, 8, -12, 7
    losses = errors**2
    plain = stats.ttest_1samp(losses, 0).confidence_interval().high
    skew, bar = stats.skew(losses) / 400**0.5, stats.t.ppf(0.025, 399)
    t = optimize.brentq(lambda t: t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6 - bar, -9, 0)
    halls = losses.mean() - t * stats.sem(losses)
    assert judged(errors, 1.1 * plain) == (False, approx(halls, rel=0.02))


def test_a_floor_on_right_answers_with_few_misses_keeps_wilsons_interval():
    right = 1 * (np.random.default_rng(0).permutation(400) >= 4)
    result = rg.compare({"old": np.roll(right, 1), "new": right}, require="score>=0.97")
    wilson = stats.binomtest(396, 400).proportion_ci(method="wilson")
    assert result.passed and result.models[1].ci_low == approx(wilson.low)


def test_a_custom_metric_on_few_rows_is_as_wide_as_students_t():
    a, b = np.random.default_rng(0).normal(size=(2, 12))
    mean = rg.Metric(lambda y, p: np.sum(p) / len(p), higher_is_better=True)
    found = only({"a": a, "b": b}, label=np.arange(12) / 7, metric=mean, resamples=4000)
    low, high = stats.ttest_rel(b, a).confidence_interval()
    assert found.ci_high - found.ci_low == approx(high - low, rel=0.04)


def test_repeating_a_run_gives_a_median_about_the_noise_that_the_bootstrap_finds():
    median = rg.Metric(lambda y, p: np.median(np.abs(y - p)), higher_is_better=False)
    ratios = []
    for seed in range(6):
        errors, options = np.random.default_rng(seed).normal(size=(2, 1, 200)), {"metric": median}
        model, run, row = np.indices((2, 5, 200)).reshape(3, -1)
        columns = {"model": model, "seed": run, "id": row, "label": row / 7}
        table = pl.DataFrame(columns | {"prediction": row / 7 + errors[model, 0, row]})
        runs, once = (
            only(each, **options, baseline="0", resamples=300).details["standard_error"]
            for each in (table, table.filter(seed=0).drop("seed"))
        )
        ratios.append(runs / once)
    assert min(ratios) > 0.7


@pytest.mark.parametrize("repeats", [1, 3])
def test_out_of_fold_rows_guard_folds_that_agree_too_well(repeats):
    rng = np.random.default_rng(0)
    gaps = rng.normal(size=(repeats, 5, 40)) + 2 * rng.normal(size=(5, 40))
    gaps += 0.3 + 0.01 * rng.normal(size=(repeats, 5, 1)) - gaps.mean(axis=2, keepdims=True)
    repeat, fold, row = np.indices(gaps.shape).reshape(3, -1)
    base = rng.normal(10, 5, gaps.size)
    columns = {"repeat": repeat, "fold": fold, "id": 40 * fold + row}
    table = pl.DataFrame(columns | {"a": base, "b": base + gaps.ravel()})
    rows = gaps.reshape(repeats, 200)
    variance = 2.5 * rows.var(ddof=1) / 200
    if repeats > 1:
        w = rows.var(axis=0, ddof=1).mean()
        b = rows.mean(axis=0).var(ddof=1) - w / repeats
        variance = min(1.5 * b + 4 * w, 2.5 * (b + w)) / 200
    expected = 2 * stats.t.sf(gaps.mean() / variance**0.5, 199)
    assert only(table, models=["a", "b"]).p_value == approx(expected)
    assert only(table, models=["a", "b"], test="corrected-t").p_value < expected / 100


def test_folds_weigh_their_rows():
    rng = np.random.default_rng(0)
    a, b, weight = rng.random((3, 5, 20))
    table = pl.DataFrame({"a": a.ravel(), "b": b.ravel(), "w": weight.ravel()})
    table = table.with_columns(id=np.arange(100), fold=np.arange(100) // 20)
    expected = np.average(b - a, axis=1, weights=weight).mean()
    assert only(table, models=["a", "b"], weight="w").difference == approx(expected)


@pytest.mark.parametrize(
    ("gate", "difference", "room"),
    [("not-worse", None, 0.2), ("not-worse", -0.05, 0.15), ("matters", 0.5, 0.3)],
)
def test_a_plan_for_a_gate_is_for_the_distance_from_its_bar(gate, difference, room):
    plan = rg.plan(sd=1, require=gate, min_effect=0.2, difference=difference)
    assert plan.rows_needed == rg.plan(sd=1, difference=room).rows_needed
    assert "to show that" in str(plan) and "no effect" not in str(plan)


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "min_effect"), ({"min_effect": 0.1, "difference": -0.1}, "No test set")],
)
def test_a_gate_that_cannot_be_planned_is_refused(options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.plan(sd=1, require="not-worse", **options)


def test_the_best_on_groups_gets_korn_and_graubards_lower_limit():
    right = np.random.default_rng(0).binomial(10, np.linspace(0.6, 1, 20))
    group, place = np.indices((20, 10)).reshape(2, -1)
    models = {"a": place % 2, "b": 1 * (place < right[group])}
    own = rg.compare(models, group=group, best=True).models[1]
    share, variance = right.mean() / 10, stats.sem(right / 10) ** 2
    # At Wilson's limit, the distance is t standard errors of a share on the effective rows.
    rows = share * (1 - share) / variance
    distance = (share - own.ci_low) / np.sqrt(own.ci_low * (1 - own.ci_low) / rows)
    assert distance == approx(stats.t.isf(0.025, 19))
