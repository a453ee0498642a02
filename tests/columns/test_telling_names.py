"""Names and values that speak against the usual reading, and sound tables that look alike."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.special import expit

import realgain as rg

pytestmark = pytest.mark.usefixtures("flags")

ROWS = 400


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def table(**columns):
    return pl.DataFrame({"id": range(ROWS), **columns})


def wide(names, *values, **more):
    return table(**more, **dict(zip(names.split(), values, strict=True)))


def outcomes(rng, *shares):
    return [(rng.random(ROWS) < share).astype(int) for share in shares]


@pytest.mark.parametrize("grade", ["correct", "is_correct", "acc", "score"])
def test_right_and_wrong_beside_a_label_are_not_predictions(rng, grade):
    label, old, new = outcomes(rng, 0.15, 0.9, 0.7)
    frame = wide(f"old_{grade} new_{grade}", old, new, label=label)
    with pytest.raises(rg.InputError, match="--ignore label if they are already graded"):
        rg.compare(frame)
    result = rg.compare(frame, ignore="label")
    assert [each.value for each in result.models] == approx([old.mean(), new.mean()])
    assert result.verdict == "worse"
    if grade == "score":
        assert not rg.compare(frame, label="label", require="better")


@pytest.mark.parametrize("option", ["label", "reference"])
def test_naming_the_label_does_not_make_predictions_of_grades(rng, option):
    label, old, new = outcomes(rng, 0.15, 0.9, 0.7)

    def compare(old, new):
        frame = wide("old_correct new_correct", old, new, id=range(ROWS), label=label)
        if option == "label":
            return rg.compare(frame, label="label")
        return rg.compare(frame.drop("label"), reference=frame["id", "label"])

    with pytest.raises(rg.InputError, match=f"leave out --{option}"):
        compare(old, new)
    # Two judges of whether an answer is correct.
    assert compare(label ^ (1 - new), label ^ (1 - old)).verdict == "better"


@pytest.mark.parametrize("metric", [None, "f1", "mae"])
def test_grades_under_any_name_get_no_verdict_as_predictions(rng, metric):
    label, old, new = outcomes(rng, 0.15, 0.9, 0.7)
    for source, truth in (({"a": old, "b": new}, label), (wide("a b", old, new, y=label), "y")):
        result = rg.compare(source, label=truth, metric=metric)
        (check,) = (each for each in result.checks if each.code == "outputs")
        assert result.p_value is None and "As grades" in check.message
        if metric is None:
            assert f"a scores {old.mean():.2%} and b {new.mean():.2%}" in check.message
    with pytest.raises(rg.InputError, match="leave out --label if"):
        rg.compare({"old_correct": old, "new_correct": new}, label=label)


def test_lenient_judges_are_not_taken_for_grades(rng):
    label, good, old, new = outcomes(rng, 0.5, 0.97, 0.75, 0.5)
    models = {"old": np.where(label, good, old), "new": np.where(label, good, new)}
    assert rg.compare(models, label=label, require="better")


@pytest.mark.parametrize(
    ("names", "label", "classes"),
    [("old_pred new_pred", "y", [0, 1]), ("a b", "human", [0, 1]), ("a b", "y", ["no", "yes"])],
)
def test_names_tell_lopsided_predictions_from_grades(rng, names, label, classes):
    truth, good, old, new = outcomes(rng, 0.5, 0.99, 0.93, 0.75)
    columns = (np.array(classes)[np.where(truth, good, each)] for each in (old, new))
    table = wide(names, *columns, **{label: np.array(classes)[truth]})
    assert rg.compare(table, label=label, require="better")


@pytest.mark.parametrize("grade", ["abs_err", "loss", "residual"])
def test_errors_beside_a_label_are_not_predictions(rng, grade):
    old, new = abs(rng.normal(size=(2, ROWS)))
    frame = wide(f"old_{grade} new_{grade}", old, 2 * new, y_true=rng.normal(3, 1, ROWS))
    with pytest.raises(rg.InputError, match="--ignore y_true"):
        rg.compare(frame, models=frame.columns[2:])


@pytest.mark.parametrize("names", ["old_score new_score", "focal_loss dice_loss"])
def test_probabilities_may_be_named_like_grades(rng, names):
    (label,) = outcomes(rng, 0.5)
    old, new = (expit(a * (label - 0.5) + rng.normal(size=ROWS)) for a in (1.5, 3))
    result = rg.compare(wide(names, old, new, label=label), require="better")
    assert result and result.metrics[0].name == "roc-auc"


def test_a_gate_passes_no_model_that_only_guesses(rng):
    label, noise = rng.normal(size=(2, ROWS))
    models = {"old": 3 * noise, "new": rng.normal(0, 0.1, ROWS)}
    result = rg.compare(models, label=label, require="better")
    assert result.verdict == "better" and not result
    assert rg.compare(models, label=label, require="better", accept="outputs")


@pytest.mark.parametrize(
    "names",
    [
        *("candidate baseline", "new old", "pred_new pred_old", "xgb baseline", "ours bert"),
        *("a random", "v2 v1", "bertV1.10 bertV1.9", "ckpt-1000 ckpt-500"),
        "gpt-2024-08-06 gpt-2024-05-13",
    ],
)
def test_names_that_contradict_the_order_pass_no_gate(rng, names):
    (label,), (first, second) = outcomes(rng, 0.5), names.split()
    worse, better = (np.where(right, label, 1 - label) for right in outcomes(rng, 0.7, 0.9))
    frame = wide(names, worse, better, label=label)
    with pytest.raises(rg.InputError, match=f"Add --baseline {second},"):
        rg.compare(frame, require="better")
    assert rg.compare(frame, baseline=second).verdict == "worse"
    assert rg.compare(frame, models=[first, second], require="better")

    apart = {name: table(label=label, prediction=frame[name]) for name in (first, second)}
    result = rg.compare(apart, require="better")
    assert not result and "may have changed places" in " ".join(str(result).split())
    assert rg.compare(apart, baseline=first, require="better")
    assert rg.compare(apart).comparisons[0].doubted_by is None


@pytest.mark.parametrize(
    "names",
    [
        "dummy baseline",
        "greedy majority_vote",
        "cosine constant_lr",
        "v1 v2_random_crop",
        "new newer",
        "old_baseline new_baseline",
        "baseline baseline_tuned",
        "model_a model_b",
        "old_model new_model",
        "qwen_7b qwen_14b",
        "claude_haiku claude_opus",
        "llama_chat mistral_chat",
        "prompt_v1 prompt_v2",
        "v9 v10",
        "resnet50 resnet18",
        "bert_v3 llama_v1",
        "v1_512 v1_256",
        "conv5 conv3",
        "CV10 CV5",
        "old_acc new_acc",
    ],
)
def test_ordinary_names_of_models_pass_a_gate(rng, names):
    assert rg.compare(wide(names, *outcomes(rng, 0.6, 0.8)), require="better")


@pytest.mark.parametrize(
    "names",
    ["old_num_turns new_num_turns", "exit_code_a exit_code_b", "x_rank y_rank", "p_calls q_calls"],
)
def test_a_wide_tables_measure_has_no_more_direction_than_in_two_files(rng, names):
    frame = wide(names, *rng.poisson((4, 6), (ROWS, 2)).T)
    with pytest.raises(rg.InputError, match="--lower-is-better score"):
        rg.compare(frame, require="better")
    assert rg.compare(frame, lower_is_better="score").verdict == "worse"


def test_counts_are_also_compared_by_their_distance(rng):
    label = rng.poisson(3, ROWS)
    old, new = (
        np.where(right, label, label + off)
        for right, off in zip(outcomes(rng, 0.45, 0.65), (1, rng.integers(3, 6, ROWS)), strict=True)
    )
    models = {"old": old, "new": np.minimum(new, label.max())}
    result = rg.compare(models, label=label)
    assert result.p_value is None
    assert "by mean absolute error, new is worse" in " ".join(str(result).split())
    assert rg.compare(models, label=label, metric="accuracy").verdict == "better"


def test_the_distance_between_numbered_classes_is_no_reason_for_doubt(rng):
    label = rng.integers(10, size=ROWS)
    old, new = (
        np.where(right, label, wrong)
        for right, wrong in zip(
            outcomes(rng, 0.5, 0.65), (label ^ 2, (label + 5) % 10), strict=True
        )
    )
    models = {"old": np.minimum(old, 9), "new": new}
    assert rg.compare(models, label=label, metric="mae").verdict == "worse"
    assert rg.compare(models, label=label).verdict == "better"


def test_the_lowest_signed_error_is_not_the_best(rng):
    old = rng.normal(size=ROWS)
    models = {"old": table(error=old), "new": table(error=old - rng.random(ROWS))}
    with pytest.raises(rg.InputError, match=r"signed errors.*absolute values"):
        rg.compare(models)
    result = rg.compare(models, lower_is_better="error", require="better")
    assert not result and "by absolute values, new is worse" in " ".join(str(result).split())
    # A log-likelihood goes below 0 too.
    losses = {name: each.rename({"error": "nll"}) for name, each in models.items()}
    assert rg.compare(losses, lower_is_better="nll", require="better")


def results(rng, column="model", **more):
    """Scores on 8 data sets with 3 seeds, of which b's are the higher."""
    rows = [(model, f"d{d}", seed) for model in "ab" for d in range(8) for seed in range(3)]
    frame = pl.DataFrame(rows, schema=[column, "dataset", "seed"], orient="row")
    score = np.repeat([0.7, 0.8], 24) + rng.normal(0, 0.01, 48)
    return frame.with_columns(score=score, **more)


@pytest.mark.parametrize("told", [{}, {"higher_is_better": "score"}])
def test_no_direction_suits_gains_and_losses_together(rng, told):
    is_gain, options = pl.col("dataset") < "d4", {"dataset": "dataset", "baseline": "a"}

    def named(other):
        return pl.when(is_gain).then(pl.lit("accuracy")).otherwise(pl.lit(other))

    frame = results(rng, metric=named("rmse"))
    with pytest.raises(rg.InputError, match=r'mixes "accuracy".* call it "neg_rmse"'):
        rg.compare(frame, **options, **told)
    negated = pl.when(is_gain).then("score").otherwise(-pl.col("score"))
    mended = frame.with_columns(score=negated, metric=named("neg_rmse"))
    assert rg.compare(mended, **options, **told).verdict == "inconclusive"
    gains = frame.with_columns(metric=named("f1"))
    assert rg.compare(gains, **options, **told).verdict == "better"


@pytest.mark.parametrize(("column", "score"), [("method", "accuracy"), ("algo", "score")])
def test_a_papers_table_names_its_models_in_a_column_of_methods(rng, column, score):
    frame = results(rng, column).rename({"score": score})
    found = rg.compare(frame, baseline="a")
    assert found.comparisons == rg.compare(frame, baseline="a", model_column=column).comparisons
    assert found.settings.roles["model_column"] == column


def test_a_method_that_describes_the_example_is_no_model(rng):
    method, (old, new) = rng.choice(["get", "post"], ROWS), outcomes(rng, 0.6, 0.8)
    assert rg.compare(table(method=method, old=old, new=new)).verdict == "better"
    with pytest.raises(rg.InputError, match="needs two models"):
        rg.rank(table(method=method, correct=old))


def test_weak_models_may_be_named_after_their_loss(rng):
    label, old, new = rng.integers(10, size=(3, ROWS))
    frame = wide("focal_loss hinge_loss", old, new, label=label)
    assert rg.compare(frame, label="label").models[0].value == approx(np.mean(old == label))
