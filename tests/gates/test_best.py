"""`best`: the choice, its test, and what it should score on new data."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from gates.made import changed, outcomes, prose
from scipy import stats
from sklearn.metrics import f1_score

import realgain as rg
from realgain.stats.best_of import JointNoise, expected_score, halves
from realgain.verdict import best

GAPS = np.array([[3, 1, 4, 2, 5, 3], [2, 1, 4, 3, 3, 3]], dtype=float)


def equal(candidates, rows=500, seed=0):
    right = np.random.default_rng(seed).random((candidates + 1, rows)) < 0.7
    return {f"p{number}": own * 1 for number, own in enumerate(right)}


def luck_of(residuals, hidden):
    baseline = np.zeros(residuals.shape[1])
    return JointNoise(iter([baseline, *residuals]), len(residuals), 0).luck_in_gain(hidden)


def test_the_worked_example(monkeypatch):
    monkeypatch.setattr(best, "LEAST_UNITS", 6)
    scores = {"old": np.full(6, 0.5), "a": 0.5 + GAPS[0], "b": 0.5 + GAPS[1]}
    result = rg.compare(scores, best=True, higher_is_better=True, accept="outputs", test="paired-t")
    (found,) = result.comparisons
    assert (found.candidate, found.difference, found.details["chosen_from"]) == ("a", 3, 2)
    assert found.ci_high == pytest.approx(4.484126, abs=1e-6)
    # The draws and the halves are random, where the example integrates and enumerates.
    assert found.ci_low == pytest.approx(1.249547, abs=0.02)
    assert found.p_adjusted == pytest.approx(0.006374, rel=0.1)
    assert found.details["expected_difference"] == pytest.approx(2.783333, abs=0.02)


def test_all_twenty_halves_of_the_worked_example():
    weights = np.array([np.isin(range(6), half) for half in combinations(range(6), 3)])
    assert expected_score(GAPS.mean(axis=1), GAPS @ weights.T / 3) == pytest.approx(2.783333)


def test_the_critical_value_is_that_of_the_bivariate_normal():
    luck = luck_of(GAPS - GAPS.mean(axis=1, keepdims=True), 0)
    critical = stats.norm.isf(luck.level(0.05) / 2)
    both = stats.multivariate_normal(cov=np.corrcoef(GAPS)).cdf([critical, critical])
    assert (critical, both) == (pytest.approx(2.183226, abs=0.015), pytest.approx(0.975, abs=0.001))


@pytest.mark.parametrize("copies", [0, 30])
def test_many_candidates_get_the_critical_values_of_their_correlation(copies):
    own = np.random.default_rng(0).normal(size=(201, 5000))
    residuals = [*own, *own[1 : 1 + copies]]
    noise = JointNoise(iter(residuals), len(residuals) - 1, 0)
    gain, score = (
        stats.norm.isf(luck.level(0.05) / 2)
        for luck in (noise.luck_in_gain(0), noise.luck_in_score(0))
    )
    # The scores are independent. The gains share a baseline, and so correlate by a half (Dunnett).
    assert stats.norm.cdf(score) ** 200 == pytest.approx(0.975, abs=0.005)
    all_below = stats.norm.expect(lambda shared: stats.norm.cdf(gain * 2**0.5 + shared) ** 200)
    assert all_below == pytest.approx(0.975, abs=0.005)


@pytest.mark.parametrize("units", [4, 7, 1000])
def test_halves_are_halves_and_hold_each_unit_alike(units):
    first = halves(units, 0)
    assert set(first.sum(axis=1)) == {units // 2}
    assert stats.chisquare(first.sum(axis=0)).pvalue > 0.01


@pytest.mark.parametrize("group", [None, np.arange(300) ** 2 // 3000])
@pytest.mark.parametrize("is_binary", [True, False])
def test_the_expected_score_is_that_of_choosing_on_each_half(group, is_binary):
    scores = np.random.default_rng(0).random((6, 300))
    scores = (scores < 0.7) * 1.0 if is_binary else scores
    # With ids, the rows stay in this order.
    columns = {"id": np.arange(300), "group": group, "higher_is_better": True}
    result = rg.compare(dict(zip("oabcde", scores, strict=True)), best=True, **columns)
    unit = np.arange(300) if group is None else group
    first = halves(unit.max() + 1, 0)[:, unit]
    masks = np.concatenate([first, ~first[::-1]])
    on_halves = np.array([[own[mask].mean() for mask in masks] for own in scores[1:]])
    expected = expected_score(scores[1:].mean(axis=1), on_halves)
    assert result.comparisons[0].details["expected_value"] == pytest.approx(expected, abs=1e-9)


def test_copies_and_constants_cost_nothing_and_unshown_candidates_count_in_full():
    terms = np.random.default_rng(0).normal(size=100)
    same = np.array([terms] * 9 + [terms * 0])
    assert luck_of(same, 0).level(0.05) == pytest.approx(0.05, rel=0.05)
    assert luck_of(same, 4).level(0.05) == pytest.approx(0.01, rel=0.05)


def test_the_best_of_equal_candidates_is_expected_to_score_what_they_all_do():
    results = [rg.compare(equal(20, seed=seed), best=True) for seed in range(10)]
    scored = np.mean([each.models[1].value for each in results])
    expected = np.mean([each.comparisons[0].details["expected_value"] for each in results])
    assert scored > 0.73
    assert expected == pytest.approx(0.7, abs=0.01)
    assert sum(each.verdict == "better" for each in results) <= 1
    assert sum(each.models[1].ci_low <= 0.7 <= each.models[1].ci_high for each in results) >= 9


@pytest.mark.parametrize(("tried", "is_estimated"), [(3, True), (4, False)])
def test_no_score_is_expected_unless_every_candidate_is_shown(tried, is_estimated):
    result = rg.compare(equal(3), best=True, tried=tried)
    assert (result.comparisons[0].details["expected_value"] is not None) == is_estimated
    assert ("How much cannot be estimated" in prose(result)) != is_estimated


def test_copies_of_the_baseline_are_expected_to_gain_exactly_nothing():
    scores = np.random.default_rng(0).random(300)
    result = rg.compare(dict.fromkeys(["old", "a", "b"], scores), best=True, higher_is_better=True)
    assert "e-1" not in prose(result)
    assert result.comparisons[0].details["expected_difference"] == 0


def test_the_advice_on_more_data_can_be_followed():
    assert "Give it tried=7 in place of best=True" in prose(
        rg.compare(equal(3), best=True, tried=7)
    )
    assert rg.plan(equal(3), tried=7, difference=0.05).family_size == 7


def test_with_tried_the_shown_models_own_interval_allows_for_the_others():
    models = equal(1)
    own = rg.compare(models, tried=20).models[1]
    wilson = stats.binomtest(int(models["p1"].sum()), 500).proportion_ci(1 - 0.05 / 20, "wilson")
    assert (own.ci_low, own.ci_high) == pytest.approx(wilson)


@pytest.mark.parametrize("metric", ["accuracy", "f1", "macro-f1", "roc-auc", "log-loss", f1_score])
@pytest.mark.parametrize("group", [None, np.arange(400) // 10])
def test_a_clear_winner_keeps_its_score_on_any_metric(metric, group):
    rng = np.random.default_rng(1)
    label = rng.integers(2, size=400)
    skills = {"old": 0.3, "a": 0.3, "b": 2.0, "c": 0.4}
    odds = {name: (2 * label - 1) * own + rng.normal(size=400) for name, own in skills.items()}
    is_soft = metric in ("roc-auc", "log-loss")
    models = {name: stats.norm.cdf(x) if is_soft else (x > 0) * 1 for name, x in odds.items()}
    result = rg.compare(models, label=label, metric=metric, group=group, best=True)
    (found,) = result.comparisons
    assert (found.candidate, found.verdict) == ("b", "better")
    assert found.details["expected_value"] == pytest.approx(result.models[1].value, abs=1e-6)
    assert "Best of 3: b scored" in prose(result)


@pytest.mark.parametrize("role", ["task", "time", "group", "fold"])
def test_the_luck_is_taken_out_in_other_designs_too(role):
    column = np.arange(1000) // {"task": 250, "time": 1}.get(role, 100)
    result = rg.compare(equal(30, rows=1000), best=True, **{role: column})
    assert result.models[1].value > 0.72
    assert result.comparisons[0].details["expected_value"] == pytest.approx(0.7, abs=0.015)


def test_a_tie_goes_to_the_first_as_people_count():
    old = outcomes()
    new = changed(old, 60, 10)
    result = rg.compare({"old": old, "step-100": new, "step-20": new}, best=True)
    assert result.comparisons[0].candidate == "step-20"


def test_the_best_is_worse_only_if_every_candidate_is():
    old = outcomes()
    losers = {"old": old, "a": changed(old, 0, 12), "b": changed(old, 10, 60)}
    assert rg.compare(losers, best=True).verdict == "worse"
    noisy = rg.compare(losers | {"c": changed(old, 150, 165)}, best=True)
    assert (noisy.comparisons[0].candidate, noisy.verdict) == ("a", "inconclusive")
    assert noisy.ci_high > 0


def test_undeclared_groups_are_counted():
    rng, patient = np.random.default_rng(3), np.arange(1000) // 40
    lean = {"old": 0, **{name: rng.normal(0.05, 0.2, 25)[patient] for name in "abc"}}
    table = {name: (rng.random(1000) < 0.5 + own) * 1 for name, own in lean.items()}
    table = pl.DataFrame({"id": range(1000), "patient_id": patient} | table)
    options = {"models": list(lean), "best": True}
    declared = rg.compare(table, group="patient_id", **options).comparisons[0]
    assert rg.compare(table, **options).comparisons[0].p_adjusted >= declared.p_adjusted > 0.05
    assert rg.compare(table, accept=["groups", "time-order"], **options).verdict == "better"


def test_a_doubt_under_which_another_candidate_would_win_withholds_the_verdict():
    rng = np.random.default_rng(0)
    label = rng.integers(3, size=600)
    old, fair, good = (
        np.where(rng.random(600) < p, label, (label + 1) % 3) for p in (0.6, 0.75, 0.95)
    )
    models = {"old": old, "fair": fair, "good": (good + 1) % 3}
    result = rg.compare(models, label=label, best=True, require="better")
    assert (result.passed, result.comparisons[0].p_value) == (False, None)
    assert "As given, fair is best" in prose(result)
    assert rg.compare(models, label=label, best=True, require="better", accept="outputs").passed


def test_slices_and_a_floor_allow_for_every_candidate():
    result = rg.compare(equal(5), best=True, slice=np.arange(500) % 2, require="score>=0.6")
    plain = rg.compare(equal(5), models=["p0", result.comparisons[0].candidate], tried=5)
    assert result.settings.family_size == 15
    assert result.comparisons[0].details["own_low"] == pytest.approx(plain.models[1].ci_low)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (19, {}, "at least 20 rows"),
        (99, {"planned": 500}, "one whole test set"),
        (99, {"correction": "none"}, "makes its own correction"),
    ],
)
def test_what_it_cannot_honour_is_refused(rows, options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.compare(equal(3, rows), best=True, **options)


def test_the_order_of_the_candidates_changes_nothing():
    models = equal(8) | {"p9": changed(equal(8)["p0"], 50, 25)}
    backwards = {"p0": models["p0"]} | dict(reversed(models.items()))
    first, second = (rg.compare(each, best=True).comparisons[0] for each in (models, backwards))
    assert (first.p_adjusted, first.ci_low) == (second.p_adjusted, second.ci_low)


@pytest.mark.parametrize("outlier", [0, 1e7, 1e10])
def test_a_wild_baseline_leaves_the_candidates_their_own_luck(outlier):
    residuals = np.random.default_rng(1).normal(size=(3, 101))
    residuals[0, 0] = outlier
    noise = JointNoise(iter(residuals - residuals.mean(axis=1, keepdims=True)), 2, 0)
    assert noise.luck_in_score(0).level(0.05) == pytest.approx(0.025, rel=0.05)
