"""Scores on another scale or piled up, beside sound ones that look alike."""

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax

import realgain as rg


def compare_runs(old, new):
    models = ["old"] * len(old) + ["new"] * len(new)
    table = {"model": models, "seed": [*range(len(old)), *range(len(new))], "score": [*old, *new]}
    return rg.compare(pl.DataFrame(table), baseline="old", require="better")


def of_outputs(result):
    return next(each for each in result.checks if each.code == "outputs")


@pytest.mark.parametrize("in_percent", [1, 12])
def test_every_run_in_percent_is_converted_at_once(in_percent):
    old, new = np.random.default_rng(0).normal([[0.8], [0.7]], 0.02, (2, 12))
    result = compare_runs(old, np.r_[new[in_percent:], 100 * new[:in_percent]])
    assert result.p_value is None
    reading = of_outputs(result).details["other_readings"][0]["comparisons"][0]
    assert reading["values"] == pytest.approx([old.mean(), new.mean()])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([-0.4, 0.3, 0.02, -0.2, 0.01], [1.2, 0.8, 1.5, 0.9, 1.1]),
        ([0.0, 0.03, 0.02, 0.01, 0.04], [0.9, 0.6, 1.3, 0.8, 1.0]),
        ([0.0, 0.01, 0.02, 0.01, 0.12], [1.2, 0.9, 1.5, 1.4, 1.1]),
    ],
)
def test_runs_that_score_near_zero_are_no_sign_of_percent(old, new):
    result = compare_runs(old, new)
    assert result.passed
    assert of_outputs(result).status == "pass"


@pytest.mark.parametrize("is_sound", [True, False])
def test_certainty_on_most_rows_is_sound_if_they_are_the_easy_ones(is_sound):
    rng = np.random.default_rng(0)
    label = rng.integers(3, size=1000)
    old = softmax(np.eye(3)[label] + rng.normal(size=(1000, 3)), axis=1)
    ease = old.max(axis=1) * is_sound + rng.normal(0, 0.2, 1000)
    new = np.where((ease > np.quantile(ease, 0.2))[:, None], np.eye(3)[label], old)
    result = rg.compare({"old": old, "new": new}, label=label, metric="brier")
    assert (result.p_value is not None) == is_sound
