"""Rows in time order: declared, and found by the `time-order` check."""

import base64
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from analysis.made import ends, only
from pytest import approx
from scipy import signal, stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import TimeSeriesSplit

import realgain as rg
from calibration.time_series import persistent
from realgain.stats.time_series import cosine_test

pytestmark = pytest.mark.usefixtures("flags")
# A baseline of zeros makes the differences plain to see, and would be taken for a broken model.
MODELS = {"models": ["old", "new"], "accept": "outputs"}


def series(gaps, **columns):
    return pl.DataFrame({"old": np.zeros(len(gaps)), "new": gaps, **columns})


def days(count):
    return np.datetime64("2023-11-20") + np.arange(count)


def drifting(count=400, seed=3):
    """Differences that look clear as rows, and are not in time."""
    gaps = persistent(np.random.default_rng(seed), (count,), 0.9)
    return gaps - gaps.mean() + 0.2


def check(result, code="time-order"):
    return next(each for each in result.checks if each.code == code)


def test_the_worked_example_in_any_order_of_rows():
    gaps = 0.5 + np.convolve(np.random.default_rng(0).normal(size=102), [1, 0.6, 0.3], "valid")
    written = pd.DatetimeIndex(days(100)).strftime("%d/%m/%Y").tolist()
    table = series(gaps, day=written).sample(fraction=1, shuffle=True, seed=0)
    result = rg.compare(table, time="day", **MODELS)
    found = result.difference, result.ci_low, result.ci_high, result.p_value
    assert found == approx((0.671333, 0.199427, 1.14324, 0.0111886), rel=1e-5)
    assert (result.design.kind, result.design.effective_rows) == ("time", 43)
    assert (check(result).status, check(result, "assumptions").status) == ("pass", "warn")
    assert "simulation only" in result.methods_paragraph()
    mirrored = only(table, time="day", **MODELS | {"models": ["new", "old"]})
    assert (mirrored.p_value, -mirrored.ci_low) == approx((result.p_value, result.ci_high))


def test_electricity_prices(reference_data):
    path = reference_data / "fields/electricity.csv.gz"
    options = {"label": "Real price", "models": ["DNN 3", "DNN Ensemble"]}
    found = only(path, **options)
    expected = -0.0290112, 0.178345, -0.0715522, 0.0135298
    assert (found.difference, found.p_value, *ends(found)) == approx(expected, rel=1e-5)


def test_a_panel_is_its_mean_at_each_time():
    gaps = 0.2 + persistent(np.random.default_rng(0), (3, 60), 0.5)
    table = series(gaps.ravel(), t=np.tile(np.arange(60), 3), store=np.repeat(list("abc"), 60))
    found = only(table, time="t", id="store", **MODELS)
    assert found.p_value == approx(cosine_test(gaps.mean(axis=0)).p_value)


def test_a_panel_with_gaps_keeps_the_metric_over_all_rows():
    rng = np.random.default_rng(0)
    gaps = rng.normal(size=300)
    found = only(series(gaps, t=rng.integers(50, size=300)), time="t", **MODELS)
    assert found.difference == approx(gaps.mean())


@pytest.mark.parametrize(("time", "times"), [("ds", 42), ("cutoff", 40)])
def test_rolling_origins(time, times):
    rng = np.random.default_rng(0)
    keys = [(name, cut, cut + step) for name in "ab" for cut in days(40) for step in (1, 2, 3)]
    frame = pd.DataFrame(keys, columns=["unique_id", "cutoff", "ds"])
    frame["y"], frame["Naive"], frame["AutoETS"] = rng.normal(size=(3, len(frame)))
    found = only(frame, time=time)
    errors = frame[["Naive", "AutoETS"]].sub(frame.y, axis=0).abs().mean()
    assert (found.details["times"], found.difference) == (times, approx(errors.diff().iloc[1]))


def test_a_metric_that_is_no_mean_follows_its_linear_part():
    errors = persistent(np.random.default_rng(0), (2, 2000), 0.7) * [[1], [0.9]]
    outputs = {"old": errors[0], "new": errors[1]}
    options = {"label": np.zeros(2000), "time": np.arange(2000)}
    rmse = np.sqrt((errors**2).mean(axis=1, keepdims=True))
    linear = np.diff(rmse / 2 + errors**2 / (2 * rmse), axis=0)[0]
    expected = cosine_test(linear).interval(0.05)
    assert ends(only(outputs, metric="rmse", **options)) == approx(expected, rel=0.01)
    custom = rg.Metric(lambda y, p: np.sqrt(np.mean((y - p) ** 2)), higher_is_better=False)
    assert ends(only(outputs, metric=custom, **options)) == approx(expected, abs=0.015)


def test_a_season_is_taken_out():
    noise = np.random.default_rng(0).normal(0.3, size=168)
    seasonal = noise + 3 * np.sin(np.arange(168) * np.pi / 12)
    table = series(seasonal, t=np.arange(168))
    flat = noise.reshape(7, 24) - noise.reshape(7, 24).mean(axis=0) + noise.mean()
    assert only(table, time="t", period=24, **MODELS).p_value == approx(
        cosine_test(flat.ravel()).p_value
    )
    assert only(table, time="t", **MODELS).verdict == "inconclusive"


def test_series_as_groups_and_seeds_add_their_own_noise():
    rng = np.random.default_rng(0)
    gaps = 0.3 + rng.normal(size=(6, 1)) + 0.1 * rng.normal(size=(6, 80))
    keys = {"t": np.tile(np.arange(80), 6), "part": np.repeat(np.arange(6), 80)}
    table = series(gaps.ravel(), **keys)
    runs = table.unpivot(
        ["old", "new"], index=["t", "part"], variable_name="model", value_name="score"
    )
    expected = stats.ttest_1samp(gaps.mean(axis=1), 0).pvalue
    assert only(table, time="t", **MODELS).p_value < 1e-6
    assert only(table, time="t", group="part", **MODELS).p_value == approx(expected, rel=0.05)
    assert only(runs, time="t", id="t", run="part", **MODELS).p_value == approx(expected, rel=0.05)


def test_tasks_in_time_count_equally():
    rng = np.random.default_rng(0)
    gaps = rng.normal(0.1, size=(4, 50))
    table = series(gaps.ravel(), t=np.tile(np.arange(50), 4), task=np.repeat(list("abbb"), 50))
    expected = cosine_test((gaps[0] + gaps[1:].mean(axis=0)) / 2)
    found = only(table, time="t", task="task", **MODELS)
    assert (found.difference, *ends(found)) == approx(
        (expected.estimate, *expected.interval(0.05)), abs=0.005
    )


def test_tasks_that_each_cover_a_short_stretch_do_not_hide_the_drift():
    table = series(drifting(), t=np.arange(400), task=np.arange(400) // 10)
    in_time = only(table, time="t", **MODELS)
    assert only(table, time="t", task="task", **MODELS).p_value == approx(in_time.p_value, rel=0.05)


def test_weights_in_time():
    rng = np.random.default_rng(0)
    gaps, weights = rng.normal(0.1, size=(2, 50)), np.repeat([1, 3], 50)
    table = series(gaps.ravel(), t=np.tile(np.arange(50), 2), w=weights)
    expected = cosine_test(np.average(gaps, axis=0, weights=[1, 3])).p_value
    assert only(table, time="t", weight="w", **MODELS).p_value == approx(expected, rel=0.02)


def test_tests_by_name():
    table = series(drifting(), t=np.arange(400))
    by_name = rg.compare(table, time="t", test="diebold-mariano", **MODELS)
    assert by_name.comparisons[0].details["horizon"] == 8
    assert "too sure" in check(by_name, "assumptions").message
    assert "Harvey, D." in by_name.methods_paragraph()
    assert (
        check(rg.compare(table, time="t", test="paired-t", **MODELS), "paired-test").status
        == "fail"
    )


def test_too_few_times_and_differences_that_never_change():
    assert only(series(drifting(19), t=np.arange(19)), time="t", **MODELS).verdict is None
    assert only(series(np.zeros(40), t=np.arange(40)), time="t", **MODELS).p_value == 1
    assert only(series(np.full(40, 0.1), t=np.arange(40)), time="t", **MODELS).verdict == "better"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"period": 7}, "--period needs --time"),
        ({"test": "diebold-mariano"}, "needs rows in time order"),
        ({"time": "t", "period": 24}, "at least 5 whole seasons"),
        ({"time": "t", "fold": "part"}, "cannot be combined"),
        ({"time": "t", "label": "t", "metric": "mae"}, "names the true answers"),
        ({"time": "unclear"}, "may come before or after"),
    ],
)
def test_refusals(options, message):
    unclear = [f"{1 + n % 10:02}/{1 + n // 10:02}/2024" for n in range(40)]
    table = series(drifting(40), t=np.arange(40), part=np.arange(40) % 5, unclear=unclear)
    with pytest.raises(rg.InputError, match=message):
        rg.compare(table, **MODELS, **options)


def test_a_plan_in_time_asks_for_more_than_rows_would():
    table = series(drifting(4000), t=np.arange(4000))
    in_time = rg.plan(table, difference=0.1, time="t", **MODELS)
    as_rows = rg.plan(table, difference=0.1, **MODELS | {"accept": "time-order"})
    # An AR(1) series with ρ = 0.9 takes (1 + ρ)/(1 − ρ) times as many.
    assert in_time.rows_needed / as_rows.rows_needed == approx(19, rel=0.45)
    with pytest.raises(rg.InputError, match="pilot of over 200 times"):
        rg.plan(table.head(100), difference=0.1, time="t", **MODELS)


def test_a_panels_plan_is_its_means_plan_in_rows():
    gaps = persistent(np.random.default_rng(0), (8, 300), 0.5)
    panel = series(gaps.ravel(), t=np.tile(np.arange(300), 8))
    means = series(gaps.mean(axis=0), t=np.arange(300))
    of_panel, of_means = (rg.plan(t, difference=0.05, time="t", **MODELS) for t in (panel, means))
    assert of_panel.rows_needed == approx(8 * of_means.rows_needed, abs=8)
    assert (of_panel.rows, of_means.rows) == (2400, 300)
    assert "new times, about 8 at each" in str(of_panel.notes)


def test_a_plan_counts_time_that_was_not_declared():
    table = series(drifting(), day=days(400))
    found, declared = (rg.plan(table, difference=0.1, time=t, **MODELS) for t in (None, "day"))
    assert found.rows_needed == declared.rows_needed
    assert "allows for that" in found.notes[0]


def test_a_time_with_many_rows_does_not_hide_its_own_error():
    sizes = np.where(np.arange(60) == 20, 15, 1)
    means = np.random.default_rng(0).normal(0.3, 1, 60) + 2 * (sizes > 1)
    table = series(np.repeat(means, sizes), t=np.repeat(np.arange(60), sizes))
    shares = sizes / sizes.sum()
    errors = shares * (means - shares @ means) * np.sqrt((1 - 1 / 60) / (1 - shares))
    expected = cosine_test(shares @ means + 60 * (errors - errors.mean())).standard_error
    assert only(table, time="t", **MODELS).details["standard_error"] == approx(expected)


@pytest.mark.parametrize("feature", ["run", "task"])
def test_a_bootstrap_metric_gets_an_answer_with_undeclared_time(feature):
    rng, tables = np.random.default_rng(0), []
    for model, seed in np.ndindex(2, 5 if feature == "run" else 1):
        errors = np.exp(drifting(200, model) - model * 3) * rng.normal(1, 0.1, 200)
        columns = {"id": range(200), "day": days(200), "label": 0.0, "prediction": errors}
        columns[feature] = seed if feature == "run" else np.arange(200) % 2
        tables.append(pl.DataFrame(columns).with_columns(model=pl.lit(["old", "new"][model])))
    median = rg.Metric(lambda y, p: np.median(np.abs(y - p)), higher_is_better=False)
    options = {feature: feature, "metric": median, "resamples": 100}
    result = rg.compare(pl.concat(tables), **options, **MODELS)
    assert result.design.kind == "time"
    assert result.ci_low < result.difference < min(result.ci_high, 0)


def test_a_number_declared_as_the_time_is_checked_against_the_dates():
    shuffled = np.random.default_rng(0).permutation(400)
    table = series(drifting(), day=days(400), ticket=shuffled, number=np.arange(400))
    result = rg.compare(table, time="ticket", **MODELS)
    assert (result.verdict, check(result).status) == ("inconclusive", "fail")
    assert "--time day" in check(result).remedy
    assert check(rg.compare(table, time="number", **MODELS)).status == "pass"


def test_the_check_finds_a_date_column_among_shuffled_rows():
    table = series(drifting(), day=days(400)).sample(fraction=1, shuffle=True, seed=0)
    result = rg.compare(table, require="better", **MODELS)
    assert result.p_value == approx(only(table, time="day", **MODELS).p_value)
    assert (result.verdict, result.passed) == ("inconclusive", False)


def test_the_check_finds_a_pandas_index():
    frame = series(drifting()).to_pandas().set_index(pd.DatetimeIndex(days(400)))
    frame = frame.sample(frac=1, random_state=0)
    assert only(frame, **MODELS).p_value == approx(cosine_test(drifting()).p_value)


def test_the_check_finds_series_that_move_together_though_they_are_groups():
    noise = np.random.default_rng(0).normal(size=(12, 100))
    keys = {"day": np.tile(days(100), 12), "store": np.repeat(np.arange(12), 100)}
    table = series((drifting(100) + noise).ravel(), **keys)
    assert rg.compare(table, group="store", **MODELS).design.kind == "time"


@pytest.mark.parametrize(
    "columns", [{}, {"number": np.arange(400)}, {"year": np.arange(400) // 100}]
)
def test_the_check_finds_the_order_of_the_rows(columns):
    table = series(drifting(), **columns)
    assert rg.compare(table, **MODELS).design.kind == "time"
    shuffled = table.sample(fraction=1, shuffle=True, seed=0)
    assert check(rg.compare(shuffled, **MODELS)).status == "unchecked"


def classified():
    """A gain that depends strongly on the class, the task and the length."""
    rng = np.random.default_rng(0)
    label, task, length = rng.integers(4, size=2000), rng.integers(6, size=2000), rng.random(2000)
    chance = 0.05 + 0.1 * label + 0.06 * task + 0.3 * length
    old, new = (np.where(rng.random(2000) < p, label, (label + 1) % 4) for p in (0.5, chance))
    columns = {"label": label, "task": [f"task {n}" for n in task], "length": length}
    return pl.DataFrame(columns | {"old": old, "new": new})


@pytest.mark.parametrize(
    "keys", [["label"], ["task"], ["task", "label"], ["length"], ["task", "length"], ["new"]]
)
def test_a_sorted_file_is_no_time_series(keys):
    found = check(rg.compare(classified().sort(keys, maintain_order=True), **MODELS))
    assert found.status == "unchecked"
    assert "sorted by" in found.message or len(keys) == 1


@pytest.mark.parametrize("key", [pl.col("old"), -pl.col("new"), pl.col("new") - pl.col("old")])
def test_a_file_sorted_by_score_is_no_time_series(key):
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(500, 2)), ["old", "new"])
    assert check(rg.compare(table.sort(key), **MODELS)).status == "unchecked"


def test_rows_from_easy_to_hard_are_no_time_series():
    rng = np.random.default_rng(0)
    old, new = 1 * (rng.random((2, 3000)) < np.linspace(1, 0, 3000))
    assert check(rg.compare({"old": old, "new": new})).status == "unchecked"


def test_ids_that_start_with_their_task_are_no_time_series():
    table = classified().sort("task", maintain_order=True).with_row_index()
    ids = pl.format("{}-{}", pl.col("task"), pl.col("index"))
    table = table.select("label", "old", "new", id=ids)
    assert check(rg.compare(table, **MODELS)).status == "unchecked"


def test_rows_of_one_question_are_related_unless_they_are_grouped():
    rng = np.random.default_rng(0)
    question = np.repeat(np.arange(150), 6)
    table = series(rng.normal(size=150)[question] + rng.normal(size=900))
    assert rg.compare(table, **MODELS).design.kind == "time"
    grouped = rg.compare(table.with_columns(question=question), group="question", **MODELS)
    assert check(grouped).status == "unchecked"


def test_a_logs_own_order_matters_only_before_its_end(tmp_path):
    rng = np.random.default_rng(0)
    topics = np.repeat([0.9, 0.1, 0.9, 0.3], 50)
    logs = [tmp_path / f"{name}_results.jsonl" for name in ("old", "new")]
    for log, chance in zip(logs, (1 - topics, topics), strict=True):
        passed = rng.random(200) < chance
        ids = [f"HumanEval/{number}" for number in range(200)]
        records = {"task_id": ids, "completion": "", "result": "", "passed": passed}
        pl.DataFrame(records).write_ndjson(log)
    assert check(rg.compare(*logs)).status == "unchecked"
    assert check(rg.compare(*logs, planned=400)).status == "warn"


def test_the_page_plots_the_cumulative_difference(tmp_path):
    gaps = drifting(100)
    result = rg.compare(series(gaps, day=days(100)), time="day", **MODELS)
    names, sums = zip(*result._page_details().charts().cumulative, strict=True)
    assert (names[0], sums) == ("2023-11-20", approx(np.cumsum(gaps) / 100))
    result.save(tmp_path / "page.html")
    images = re.findall(r'svg\+xml;base64,([^"]+)', (tmp_path / "page.html").read_text("utf-8"))
    assert any(b"2023-11-20" in base64.b64decode(each) for each in images)


@pytest.mark.parametrize(("cv", "status"), [(3, "fail"), (TimeSeriesSplit(3), "pass")])
def test_estimators_on_a_time_index(cv, status):
    X = pd.DataFrame({"x": drifting(60)}, index=pd.DatetimeIndex(days(60)))
    estimators = {"mean": DummyRegressor(), "line": LinearRegression()}
    y = X.x + np.random.default_rng(0).normal(size=60)
    assert check(rg.compare_estimators(estimators, X, y, cv=cv)).status == status
    assert (
        check(rg.compare_estimators(estimators, X.to_numpy(), list(y), cv=cv)).status == "unchecked"
    )


def test_two_drifting_series_that_happen_to_be_opposed_keep_their_verdict():
    series = signal.lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=(100, 2, 500)))
    old, new = next(pair for pair in series if -0.25 < np.corrcoef(pair)[0, 1] < -0.18)
    result = rg.compare({"old": old, "new": new + 3}, time=range(500))
    assert result.verdict == "better"


@pytest.mark.parametrize("is_outage", [False, True])
@pytest.mark.parametrize("items", [1, 3])
def test_absent_rows_are_related_only_if_they_lay_together(is_outage, items):
    rng, place = np.random.default_rng(0), np.arange(300).repeat(items)
    rows = pl.DataFrame({"id": range(len(place)), "label": np.arange(len(place)) % 3 // 2})
    old, new = (
        rows.with_columns(prediction=rng.random(len(place)) + rows["label"] * g) for g in (0.4, 0.8)
    )
    lost = (place // 50 == 2) if is_outage else (rng.random(300) < 0.15)[place]
    options = {"metric": "mae"}
    if items > 1:
        old, new = (each.with_columns(query=place) for each in (old, new))
        options = {"metric": "mrr", "query": "query"}
    result = rg.compare({"old": old.filter(~lost), "new": new}, missing="worst", **options)
    assert check(result).status == ("pass" if is_outage else "unchecked")
