"""A report warns only of what needs action, says it once, and calls things by their names."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import realgain as rg
from realgain.checks.wording import merged
from realgain.records import Check
from realgain.report.changes_section import section
from realgain.report.views import changes

LABEL = np.random.default_rng(0).integers(4, size=400)
OLD, CLOSE, STRONG = (
    np.where(np.random.default_rng(seed).random(400) < right, LABEL, LABEL ^ 1)
    for seed, right in enumerate((0.7, 0.71, 0.9), 1)
)


def prose(result, format="text"):
    return " ".join(result.render(format).split())


def close(**options):
    return rg.compare({"old": OLD, "new": CLOSE}, label=LABEL, **options)


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_an_open_question_is_a_sentence_and_no_warning(format):
    text = prose(close(), format)
    assert text.count("This test set could detect a difference of") == 1
    assert not any(mark in text for mark in ("! Sample", "! warn", "Warning (", 'class="rg-warn"'))


def test_a_passed_gate_asks_for_no_more_data():
    result = rg.compare(
        {"old": CLOSE, "new": OLD}, label=LABEL, require="not-worse", min_effect=0.07
    )
    assert result.passed
    assert "may or may not exceed" in prose(result)
    assert not any(words in prose(result) for words in ("!", "Add test data", "More data"))


@pytest.mark.parametrize("code", ["sample-size", "effect-size"])
def test_an_open_question_that_is_required_to_be_settled_fails_the_gate_and_warns(code):
    result = close(require=code, min_effect=0.02)
    assert not result.passed
    assert f"! {code.replace('-', ' ').capitalize()}" in prose(result)


def test_a_test_that_could_not_have_succeeded_still_warns():
    result = rg.compare({"old": [1, 2, 3, 4], "new": [2, 4, 6.5, 9]}, test="permutation")
    assert "! Sample size" in prose(result)


@pytest.mark.parametrize("gate", [{}, {"require": "better"}])
def test_a_withheld_verdict_names_its_doubt_once_and_both_ways_out(gate):
    text = prose(rg.compare({"old": OLD, "new": (STRONG + 1) % 4}, label=LABEL, **gate))
    assert "Hold" in text
    assert text.count("may number the classes another way") == 1
    assert "As given, new is worse; with the classes of new renumbered, new is better" in text
    assert "Give the predictions in the labels' own numbers" in text
    assert text.count('accept="outputs"') == 1


def test_an_accuracy_over_a_few_data_sets_stays_under_100_percent():
    scores = [1.0, 0.99, 0.8, 1.0, 0.98, 0.97, 1.0]
    rows = [
        (model, f"set {place}", score - loss * (place + 1))
        for model, loss in (("old", 0.01), ("new", 0))
        for place, score in enumerate(scores)
    ]
    table = pl.DataFrame(rows, ["model", "dataset", "accuracy"], orient="row")
    result = rg.compare(table, baseline="old")
    assert max(model.ci_high for model in result.models) == 1


@pytest.mark.parametrize(("direction", "is_cut"), [("higher", True), ("lower", False)])
def test_an_interval_of_shares_ends_at_one_unless_they_are_losses(direction, is_cut):
    runs = pl.DataFrame({"seed": [1, 2, 3], "old": [0.7, 0.8, 0.75], "new": [0.9, 1.0, 0.99]})
    new = rg.compare(runs, **{f"{direction}_is_better": True}).models[1]
    low, high = stats.ttest_1samp(runs["new"], 0).confidence_interval()
    assert high > 1
    assert (new.ci_low, new.ci_high) == pytest.approx((low, 1 if is_cut else high))


def test_a_bold_size_claims_no_win_but_a_bold_score_without_a_spread_does():
    table = """
    | Method | Params (M) ↓ | Cora ↑ | Pubmed ↑ |
    |---|---|---|---|
    | GCN | 25.1 | 81.5 ± 0.5 | 79.0 |
    | Ours | **20.3** | **85.3 ± 0.4** | **80.2** |
    """
    result = rg.claim(table, spread="sd", runs=5)
    assert [cell.claim for cell in result.cells if cell.bold] == [None, "holds", "needs-rows"]
    assert 'Not checked, as not scores: "Params (M) ↓".' in prose(result)


def test_the_one_verdict_that_is_not_withheld_is_named():
    shuffled = np.random.default_rng(0).permutation(STRONG)
    result = rg.compare({"old": OLD, "odd": shuffled, "new": CLOSE}, label=LABEL)
    assert [each.is_withheld for each in result.comparisons] == [True, False]
    assert "For new against old: This test set could detect" in prose(result)


def test_groups_need_more_groups_and_not_more_rows():
    assert "More groups would narrow" in prose(close(group=np.arange(400) % 20))


def test_an_anchor_that_fails_for_want_of_data_says_so():
    def against(anchor):
        models = {"old": LABEL ^ (np.arange(400) % 2), "new": CLOSE, "release": anchor}
        return rg.compare(models, label=LABEL, anchor="release", min_effect=0.01)

    close_by, far_ahead = against(OLD), against(STRONG)
    assert not close_by.passed
    assert "More data would narrow" in prose(close_by)
    assert not far_ahead.passed
    assert "More data" not in prose(far_ahead)


def test_a_gate_and_the_scores_name_the_summary_that_they_show():
    times = np.random.default_rng(0).exponential(size=400)
    old = pl.DataFrame({"id": range(400), "latency": times})
    models = {"old": old, "new": old.with_columns(latency=times / 2)}
    text = prose(rg.compare(models, summary="p95", lower_is_better=True, require="better"))
    assert "Gate passed: p95 of latency fell" in text
    assert "Model p95 of latency" in text


def test_a_margin_on_one_metric_is_not_said_of_all():
    result = close(metric=["accuracy", "macro-f1"], min_effect={"accuracy": 0.01})
    assert "On accuracy, differences that matter: 0" in prose(result)


def test_findings_that_start_alike_say_it_once():
    parts = [Check("outputs", "warn", f"They are opposed. {end}") for end in ("With a.", "With b.")]
    assert merged(parts).message == "They are opposed. With a. With b."
    apart = [f'In "Cal. Housing", {name} failed.' for name in "ab"]
    assert merged(Check("outputs", "warn", each) for each in apart).message == " ".join(apart)


@pytest.mark.parametrize(("require", "featured"), [((), "strong"), ("better", "close")])
def test_the_closer_look_is_at_the_comparison_that_the_report_opens_with(require, featured):
    models = {"old": OLD, "fair": np.where(np.arange(400) < 150, LABEL, OLD)}
    models |= {"close": CLOSE, "strong": STRONG}
    result = rg.compare(models, label=LABEL, require=require, accept="time-order")
    assert featured in prose(result).split("CI")[0]
    closer = prose(result, "html").split("A closer look")[1]
    assert f"One comparison only: {featured} against old" in closer
    drawn = result._page_details().charts().bootstrap
    gain = (models[featured] == LABEL).mean() - (OLD == LABEL).mean()
    middles = (np.array(drawn.edges[1:]) + drawn.edges[:-1]) / 2
    assert np.average(middles, weights=drawn.counts) == pytest.approx(gain, abs=0.005)


def test_a_leaderboards_title_has_one_colon():
    models = {"old": OLD, "close": CLOSE}
    text = rg.rank(models, label=LABEL, metric=["accuracy", "macro-f1"]).render("markdown")
    assert "#### No clear winner on macro-f1: either model could be the best" in text


def test_the_least_move_is_in_the_unit_of_the_gains():
    def first_change(models, **options):
        every = changes.by_score(rg.compare(models, accept="time-order", **options))
        listed = section(every, "example", 1, examples=None).candidates[0]
        return listed.summary.split("(broken). ")[1], dict(listed.examples[0].cells)["gain"]

    tags = {"old": [["O", "O"], ["B-X", "B-X"], ["B-X", "O"]] * 20, "new": [["B-X", "O"]] * 60}
    assert first_change(tags, label=tags["new"], metric="entity-f1") == (
        "Moves under 1 point are not counted.",
        "+100.00 points",
    )
    scores = {"old": np.linspace(1, 0, 100), "new": np.linspace(0, 1, 100)}
    least, gain = first_change(scores, label=np.arange(100) >= 50, metric="roc-auc")
    assert (least, gain) == (
        "Moves under 2% of the ranking are not counted.",
        "+99.00% of the ranking",
    )
    prices = {"old": np.tile([0.0, 2e8], 50), "new": np.zeros(100)}
    assert first_change(prices, label=np.zeros(100), metric="mae") == (
        "Moves under 2,000,000 are not counted.",
        "+200,000,000",
    )


def test_a_leaderboard_names_a_model_that_may_be_shuffled():
    def outputs(**third):
        result = rg.rank({"old": OLD, "strong": STRONG, **third}, label=LABEL)
        return next(check for check in result.checks if check.code == "outputs"), prose(result)

    shuffled = CLOSE[::-1]
    check, text = outputs(mixed=shuffled)
    assert check.status == "pass"
    assert 'Not shown to beat guessing: "mixed".' in text
    assert "No sign of a slip" not in check.message
    weak = np.where(np.arange(400) % 4, shuffled, LABEL)
    for third in ({"weak": weak}, {"random": shuffled}):
        assert outputs(**third)[0].message.startswith("No sign of a slip")
