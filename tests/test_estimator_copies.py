"""Copies in X, and other ways in which the splits or the scorer could crown the wrong estimator."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy import sparse
from sklearn import model_selection as selection
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, mean_squared_error
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import realgain as rg
from realgain.auditing.matrices import copies_in_matrix

RNG = np.random.default_rng(0)
X = RNG.normal(size=(100, 4))
TARGET = X[:, 0] + RNG.normal(size=100)
y = (TARGET > 0).astype(int)
THRICE = np.tile(np.arange(100), 3)
MODELS = {"bayes": GaussianNB(), "tree": DecisionTreeClassifier(random_state=0)}
SHUFFLED = selection.KFold(5, shuffle=True, random_state=0)


def line(result, code="duplicates"):
    return next(check for check in result.checks if check.code == code)


def means(models, features, labels, cv):
    scores = (selection.cross_val_score(each, features, labels, cv=cv) for each in models.values())
    return approx([each.mean() for each in scores])


@pytest.mark.parametrize("cv", [5, None])
def test_tripled_rows_give_the_result_of_the_rows_themselves(cv, monkeypatch):
    monkeypatch.setattr("realgain.api.splitting._REPEATS", 2)
    once = rg.compare_estimators(MODELS, X, y, cv=cv)
    result = rg.compare_estimators(MODELS, X[THRICE], y[THRICE], cv=cv, require="better")
    assert not result
    assert result.comparisons[0].difference == approx(once.comparisons[0].difference)
    assert result.comparisons[0].p_value == approx(once.comparisons[0].p_value)
    assert "200 copies" in line(result).message
    assert "kept in one fold" in line(result).message
    assert (line(once).status, line(once).message[:7]) == ("pass", "No rows")


@pytest.mark.parametrize("own", [{"cv": SHUFFLED}, {"cv": 5, "groups": np.arange(300) % 23}])
def test_own_splits_that_divide_copies_withhold_a_memorisers_win(own):
    result = rg.compare_estimators(MODELS, X[THRICE], y[THRICE], require="better", **own)
    assert not result
    assert (result.verdict, result.comparisons[0].doubted_by) == ("inconclusive", "duplicates")


def test_a_win_that_holds_without_the_copies_stands():
    models = {"guess": DummyClassifier(), "bayes": GaussianNB()}
    rows = np.r_[:100, :20]
    result = rg.compare_estimators(models, (X + y[:, None])[rows], y[rows], cv=SHUFFLED)
    assert (result.verdict, line(result).status) == ("better", "warn")


def test_accepted_copies_give_scikit_learns_numbers():
    result = rg.compare_estimators(MODELS, X[THRICE], y[THRICE], cv=5, accept="duplicates")
    assert [model.value for model in result.models] == means(MODELS, X[THRICE], y[THRICE], 5)
    assert result.verdict == "better"


def test_the_equal_pair_in_iris_changes_nothing():
    iris = load_iris(return_X_y=True)
    result = rg.compare_estimators(MODELS, *iris, cv=SHUFFLED)
    assert [model.value for model in result.models] == means(MODELS, *iris, SHUFFLED)
    assert line(result).status == "pass"


FORMS = {
    "array": lambda X: X,
    "blanks": lambda X: np.where(X > 1.5, np.nan, X),
    "lists": lambda X: X.tolist(),
    "images": lambda X: X.reshape(-1, 2, 2),
    "wide": lambda X: np.tile(X, 300),
    "infinite": lambda X: np.tile(np.c_[X, np.full(len(X), -np.inf)], 300),
    "sparse": sparse.coo_matrix,
    "pandas": lambda X: pd.DataFrame(X).assign(
        town=pd.Categorical(np.where(X[:, 0] > 0, "a", None))
    ),
    "serial": lambda X: pd.DataFrame(X).assign(order=np.arange(len(X))),
    "polars": pl.DataFrame,
    "dicts": lambda X: [dict(zip("abcd", row, strict=True)) for row in X],
    "texts": lambda X: [f"word {row[0]}" for row in X],
    "tokens": lambda X: [str(row[0]).split("1") for row in X],
}


@pytest.mark.parametrize("form", FORMS)
def test_copies_are_found_in_every_form_of_x(form):
    rows = np.r_[:100, :30]
    assert copies_in_matrix(FORMS[form](X[rows]), y[rows]).tolist() == rows.tolist()
    assert copies_in_matrix(FORMS[form](X), y).tolist() == [*range(100)]


@pytest.mark.parametrize(("columns", "levels"), [(3, 2), (8, 2), (6, 4), (2, 50), (1, 300)])
def test_coarse_rows_are_copies_only_once_they_are_multiplied(columns, levels):
    rng = np.random.default_rng(1)
    coarse = rng.integers(levels, size=(400, columns))
    noisy = coarse[:, 0] / levels + rng.normal(size=400)
    for labels in (noisy, noisy > 0.5, coarse[:, 0] > levels // 3):
        found = copies_in_matrix(coarse, labels)
        assert found is None or found.tolist() == [*range(400)]
    tripled = copies_in_matrix(np.tile(coarse, (3, 1)), np.tile(noisy > 0.5, 3))
    assert np.bincount(tripled)[tripled].min() == 3


def test_a_class_that_was_drawn_again_is_found_among_coarse_rows():
    rng = np.random.default_rng(2)
    coarse, labels = rng.integers(4, size=(400, 6)), np.arange(400) < 60
    rows = np.r_[:400, rng.integers(60, size=280)]
    first = copies_in_matrix(coarse[rows], labels[rows])
    assert (first == first[rows]).all()


def test_a_split_that_trains_on_its_test_rows_is_refused():
    cv = [(np.arange(100), test) for _, test in SHUFFLED.split(X)]
    with pytest.raises(rg.InputError, match="trains on 20 of its 20 test rows"):
        rg.compare_estimators(MODELS, X, y, cv=cv)
    with pytest.raises(rg.InputError, match="trains on 20 of its 20 test rows"):
        rg.rank(selection.GridSearchCV(MODELS["tree"], {"max_depth": [1, 9]}, cv=cv).fit(X, y))


def test_groups_of_another_length_are_refused():
    with pytest.raises(rg.InputError, match="inconsistent numbers"):
        rg.compare_estimators(MODELS, X, y, cv=list(SHUFFLED.split(X)), groups=range(50))


def test_a_time_series_split_has_no_repeats():
    dated = pd.DataFrame(X, index=pd.date_range("2024", periods=100))
    result = rg.compare_estimators(MODELS, dated, y, cv=selection.TimeSeriesSplit(4))
    assert "over 4 folds" in " ".join(str(result).split())
    assert "Not checked" not in line(result, "time-order").message


def test_a_loss_is_a_loss_under_any_key():
    scoring = {"mine": make_scorer(mean_squared_error)}
    models = {"mean": DummyRegressor(), "ridge": Ridge()}
    search = selection.GridSearchCV(Ridge(), {"alpha": [1, 1e6]}, scoring=scoring, refit="mine")
    plain = selection.cross_validate(models["mean"], X, TARGET, scoring=scoring)
    for result in (
        rg.compare_estimators(models, X, TARGET, cv=5, scoring=scoring),
        rg.compare(search.fit(X, TARGET), baseline="alpha=1000000.0"),
        rg.compare({"mean": plain, "ridge": search}),
    ):
        assert not result.comparisons[0].higher_is_better
        assert result.comparisons[0].difference < -0.1
        assert "train=" not in line(result, "leakage").message


def test_ignoring_a_rare_class_wins_only_on_an_accuracy_that_was_asked_for():
    rng = np.random.default_rng(3)
    rare = rng.random(400) < 0.1
    features = rng.normal(size=(400, 2)) + rare[:, None]
    models = {"bayes": GaussianNB(priors=[0.5, 0.5]), "never": DummyClassifier()}
    result = rg.compare_estimators(models, features, rare, cv=5, require="better")
    assert not result
    scores = selection.cross_val_score(models["bayes"], features, rare, scoring="balanced_accuracy")
    assert f"bayes scores {scores.mean():.2%}" in line(result, "outputs").message
    assert rg.compare_estimators(models, features, rare, cv=5, require="better", scoring="accuracy")
    sound = {"never": DummyClassifier(), "bayes": GaussianNB()}
    assert rg.compare_estimators(sound, features + 2 * rare[:, None], rare, cv=5, require="better")
