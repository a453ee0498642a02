"""Repeated cross-validation saved without ids, and sound tables that look like it."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binomtest

import realgain as rg

ROWS, REPEATS = 200, 5


def predictions(rng, label, share=0.75):
    return np.where(rng.random(len(label)) < share, label, 1 - label)


@pytest.fixture
def repeats():
    """Five shuffled rounds over the same examples, indexed by example."""
    rng = np.random.default_rng(2)
    label = rng.integers(2, size=ROWS)
    old, new = predictions(rng, label), predictions(rng, label, 0.82)
    rounds = [
        pd.DataFrame({"label": label, "old": predictions(rng, old, 0.97), "new": new, "rep": rep})
        .sample(frac=1, random_state=rep)
        .assign(fold=np.arange(ROWS) // 40)
        for rep in range(REPEATS)
    ]
    return pd.concat(rounds)


def doubt(result):
    return next((c for c in result.checks if "repeated cross-validation" in c.message), None)


@pytest.mark.parametrize("sign", ["index", "saved index", "column", "order"])
def test_a_verdict_must_hold_on_one_repeat(repeats, sign, tmp_path):
    source = bare = repeats[["label", "old", "new"]]
    if sign == "saved index":
        bare.to_csv(source := tmp_path / "oof.csv")
    elif sign == "column":
        source = repeats.drop(columns="fold").reset_index(drop=True)
    elif sign == "order":
        source = bare.iloc[np.lexsort((bare.index, repeats["rep"]))].reset_index(drop=True)
    assert rg.compare(source, require="better", accept="duplicates")
    result = rg.compare(source, require="better")
    assert not result and result.p_value is None
    first = bare[:ROWS].query("old != new")
    expected = binomtest(int((first["new"] == first["label"]).sum()), len(first)).pvalue
    (other,) = doubt(result).details["other_readings"][0]["comparisons"]
    assert other["p_value"] == approx(expected, rel=0.3)


def test_the_index_of_series_counts_after_missing_outputs_are_dropped(repeats):
    models = {"old": repeats["old"].mask(repeats.index == 3), "new": repeats["new"]}
    assert doubt(rg.compare(models, label=repeats["label"], missing="drop"))


def test_folds_that_start_again_are_repeats(repeats):
    frame = repeats.reset_index(drop=True)
    assert doubt(rg.compare(frame.drop(columns="rep")))
    assert not doubt(rg.compare(frame, repeat="rep"))
    assert not doubt(rg.compare(frame.drop(columns="rep")[:ROWS].sort_values(["label", "fold"])))


def test_measured_labels_that_recur_are_repeats_but_set_levels_are_not():
    rng = np.random.default_rng(0)
    for values, is_repeated in ((rng.normal(size=60), True), (np.arange(60) / 10, False)):
        label = rng.permutation(np.tile(values, 3))
        old, new = label + rng.normal(0, 0.3, (2, len(label)))
        result = rg.compare({"old": old, "new": new}, label=label, metric="mae")
        assert bool(doubt(result)) == is_repeated


def test_stratified_folds_that_each_count_from_0_are_not_repeats():
    rng = np.random.default_rng(0)
    label = np.tile(np.repeat([0, 1], 40), 5)
    columns = {"label": label, "old": predictions(rng, label), "new": predictions(rng, label, 0.9)}
    assert not doubt(rg.compare(pd.DataFrame(columns, index=np.tile(np.arange(80), 5))))


@pytest.mark.parametrize("index", [None, np.tile(np.arange(48), 20)])
def test_hours_that_are_hard_for_both_models_are_not_repeats(index):
    rng = np.random.default_rng(0)
    old, new = np.tile(rng.normal(size=48), 20) + rng.normal(0, 0.5, (2, 960))
    assert not doubt(rg.compare(pd.DataFrame({"old": old, "new": new}, index=index)))


def test_rare_errors_that_line_up_are_not_repeats():
    old, new = np.ones((2, ROWS), int)
    old[[7, 57, 121]] = new[[7, 57]] = 0
    assert not doubt(rg.compare({"old": old, "new": new}))


def test_a_benchmark_in_balanced_rounds_has_no_repeats():
    rng, label = np.random.default_rng(0), np.arange(600) % 2
    columns = {"label": label, "old": predictions(rng, label), "new": predictions(rng, label, 0.9)}
    table = pd.DataFrame(columns).assign(round=np.arange(600) // 200)
    assert not doubt(rg.compare(table, models=["old", "new"]))


def test_a_table_given_twice_is_found_with_few_differences():
    new = np.random.default_rng(0).integers(2, size=100)
    old = new.copy()
    old[np.flatnonzero(new)[::15]] = 0
    assert rg.compare({"old": np.tile(old, 2), "new": np.tile(new, 2)}).p_value is None


def test_a_slice_that_holds_each_example_once_keeps_its_verdict():
    rng = np.random.default_rng(0)
    old, new = np.tile(rng.random((2, ROWS)) < [[0.6], [0.8]], 2)
    result = rg.compare({"old": old, "new": new}, slice=np.repeat(["en", "fr"], ROWS))
    assert doubt(result) and [each.verdict for each in result.comparisons] == ["better"] * 3
