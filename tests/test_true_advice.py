"""What a message says is true of the input, and its advice leads to the comparison meant."""

import numpy as np
import polars as pl
import pytest

import realgain as rg

pytestmark = pytest.mark.usefixtures("flags")

ROWS = 400
rng = np.random.default_rng(0)
LABEL = rng.integers(2, size=ROWS)
OLD, NEW = (np.where(rng.random(ROWS) < right, LABEL, 1 - LABEL) for right in (0.65, 0.84))
P_OLD, P_NEW = ((classes + rng.random(ROWS)) / 2 for classes in (OLD, NEW))
PAIR = {"old": OLD, "new": NEW}


def refusal(call, *sources, **options):
    with pytest.raises(rg.InputError) as caught:
        call(*sources, **options)
    return str(caught.value)


@pytest.mark.parametrize("gate", ["accuracy>=0.7", "f1=matters"])
@pytest.mark.parametrize("beside", [[], ["better"]])
def test_a_plan_refuses_a_requirement_that_it_is_not_enough_for(gate, beside):
    options = {"metric": ["accuracy", "f1"], "min_effect": 0.02, "require": [gate, *beside]}
    assert gate in refusal(rg.plan, PAIR, label=LABEL, **options)


def test_a_plan_names_a_required_check_that_it_skips_beside_a_gate():
    plan = rg.plan(discordance=0.1, min_effect=0.02, require=["acc=not-worse", "leakage"])
    assert plan.requirement == "not-worse"
    assert "--require leakage had no effect: a plan checks nothing." in plan.notes


def size_check(*sources, **options):
    return next(c for c in rg.compare(*sources, **options).checks if c.code == "effect-size")


@pytest.mark.parametrize("more", [{}, {"other": np.where(P_OLD < 0.1, OLD, NEW)}])
def test_a_size_that_a_doubt_leaves_open_is_not_blamed_on_the_data(more):
    check = size_check(PAIR | more, label=LABEL, min_effect=0.3)
    assert "hundred times too large" in check.message
    assert check.remedy is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"min_effect": 0.01}, "beyond the minimum effect of 1 point."),
        ({"min_effect": 0.25}, "may or may not exceed the minimum effect of 25 points."),
        ({"min_effect": 0.3, "accept": "outputs"}, "within ±30 points"),
    ],
)
def test_the_margin_is_given_as_it_was_chosen(options, words):
    assert words in size_check(PAIR, label=LABEL, **options).message


def test_accuracy_is_suggested_for_short_answers():
    def advice(words, metric):
        label = np.array([f"{words} {row}" for row in range(ROWS)])
        answers = {name: np.where(own == LABEL, label, "no idea") for name, own in PAIR.items()}
        return refusal(rg.compare, answers, label=label, metric=metric)

    assert "suit accuracy" in advice("route no", "zzz")
    assert "suit bleu" in advice("a sentence of many words", "zzz")
    assert "mean --metric accuracy?" in advice("a sentence of many words", "exact_match")


def wide(names, *values, **more):
    return pl.DataFrame({"id": range(ROWS), **more} | dict(zip(names.split(), values, strict=True)))


@pytest.mark.parametrize("call", [rg.compare, rg.rank])
@pytest.mark.parametrize(
    ("names", "more"),
    [
        ("LR_pred LR_proba RF_pred RF_proba", {"label": LABEL}),
        ("y_pred_lr y_score_lr y_pred_rf y_score_rf", {"label": LABEL}),
        ("lr lr_score rf rf_score", {"label": LABEL}),
        ("old_correct old_latency_s new_correct new_latency_s", {}),
    ],
)
def test_a_model_is_not_compared_with_itself(call, names, more):
    frame, models = wide(names, OLD, P_OLD, NEW, P_NEW, **more), names.split()[::2]
    assert f"as in --models {','.join(models)}" in refusal(call, frame)
    assert [each.name for each in rg.compare(frame, models=models).models] == models


@pytest.mark.parametrize(
    ("names", "more"),
    [
        ("bert bert_confidence_tuned", {"label": LABEL}),
        ("bert_pred_old bert_pred_new", {"label": LABEL}),
        ("lr_pred rf_proba", {"label": LABEL}),
        ("rf_proba rf_class_weight_proba", {"label": LABEL}),
        ("bert_prob bert_label_smoothing_prob", {"label": LABEL}),
        ("unet_dice unet_mse", {}),
    ],
)
def test_models_with_like_names_are_still_compared(names, more):
    assert len(rg.compare(wide(names, P_OLD, P_NEW, **more)).models) == 2


@pytest.mark.parametrize(
    ("name", "values", "are_rounds"),
    [
        ("features", ["all", "top10"], False),
        ("features", [10, 20], False),
        ("max_depth", [1, 2], False),
        ("shuffle", ["Rep1", "Rep2"], True),
        ("round", [1, 2], True),
        ("repetition", [7, 42], True),
    ],
)
def test_only_rounds_are_offered_as_repeats_of_a_fold(name, values, are_rounds):
    keys = [(model, value, fold) for model in "ab" for value in values for fold in range(5)]
    frame = pl.DataFrame(keys, ["model", name, "fold"], orient="row")
    frame = frame.with_columns(accuracy=P_OLD[:20])
    message = refusal(rg.compare, frame, baseline="a", score="accuracy")
    assert ("--repeat" in message, "--id" in message) == (are_rounds, False)
    assert are_rounds or f'If "{name}" is a setting' in message
