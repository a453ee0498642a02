"""A slip in the input is handled as in memory, or refused."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from backends import tables
from backends.tables import MODELS, ROWS, agree, check

import realgain as rg
from realgain.backends.lazy import limits

pytestmark = pytest.mark.usefixtures("flags")

PAIR = MODELS[:2]
ID, LABEL, NEW = pl.col("id"), pl.col("label"), pl.col("new")
CLASSES, CHANCES, QUANTITIES = (
    each.drop("newer", "shop")
    for each in (tables.classes((0, 1, 2)), tables.probabilities(), tables.quantities())
)
GRADED = CLASSES.with_columns((pl.col(PAIR) == LABEL).cast(int)).drop("label")


def files(wide, column, **more):
    """A table for each model."""
    return {
        name: wide.select(pl.exclude(PAIR), pl.col(name).alias(column)).with_columns(**more)
        for name in PAIR
    }


def respelled(*words):
    return CLASSES.with_columns(pl.col("label", *PAIR).replace_strict(dict(enumerate(words))))


def held(lazy, source):
    return {n: lazy(t) for n, t in source.items()} if isinstance(source, dict) else lazy(source)


CHANCE = pl.col("probability")
LOGITS = CHANCES.with_columns(pl.concat_list(-pl.col(name), name).alias(name) for name in PAIR)
CONFIDENCES = files(
    CHANCES,
    "probability",
    prediction=CHANCE > 0.5,
    probability=pl.max_horizontal(CHANCE, 1 - CHANCE),
)
ORGANS = files(CHANCES.drop("label"), "large", small=pl.when(ID < 500).then("large"))
PROMPTS = {
    name: table.select("correct", question=pl.format("q{}", ID), prompt=pl.lit(name) + ID.cast(str))
    for name, table in files(GRADED, "correct").items()
}
ROUNDED = files(GRADED.with_columns(ID * 10**12 + 10**18 + 7), "correct")
ROUNDED["new"] = ROUNDED["new"].with_columns(ID.cast(float).round_sig_figs(6))
TEXTS = respelled("the cat sat", "a dog ran off", "no eel swam").drop("region")
ONE_WORD = pl.when(ID == 7).then(pl.lit("about 1400")).otherwise(LABEL.cast(str))
ORDERED = rg.Metric(lambda y, p: np.mean(np.diff(y) * np.diff(p)), higher_is_better=True)

REFUSED = {
    "a constant counter as the score": (files(GRADED, "tries", tries=0), {}, "score"),
    "0 and 1 as a preference": (GRADED.drop("old"), {"preference": "new"}, "for --preference"),
    "logits": (LOGITS, {}, "for the nested column"),
    "the predicted class's probability": (CONFIDENCES, {"metric": "roc-auc"}, "was predicted"),
    "scores with rows of their own": (
        ORGANS,
        {"score": ["large", "small"], "missing": "drop"},
        "blank on different examples",
    ),
    "prompts that differ": (PROMPTS, {}, "without a common id"),
    "a rate of failures": (files(GRADED, "refusal_rate"), {"score": "refusal_rate"}, "--lower-is"),
    "a custom metric": (QUANTITIES, {"metric": ORDERED}, "for the metric"),
    "a custom metric on draws": (CLASSES, {"metric": ORDERED, "draw": "region"}, "for --draw"),
    "BLEU": (TEXTS, {"metric": "bleu"}, "for the metric bleu"),
    "WER": (TEXTS, {"metric": "wer"}, "for the metric wer"),
    "rounded ids": (ROUNDED, {}, "lost digits"),
    "a word among numbers": (QUANTITIES.with_columns(label=ONE_WORD), {}, '"about 1400" is not'),
    "tasks as data sets": (GRADED, {"dataset": "region"}, "for --dataset"),
    "the truth beside the forecasts": (
        QUANTITIES.select(*PAIR, real_price=LABEL),
        {},
        "--label real_price",
    ),
    "lists of labels": (
        respelled('["a"]', '["a", "b"]', '["b", "c"]'),
        {"metric": "macro-f1"},
        "for the metric macro-f1",
    ),
}
SAMPLED = {
    "predictions without labels": (files(GRADED.with_columns(new=1), "churned"), {}),
    "padding among the labels": (
        CLASSES.with_columns(label=pl.when(ID % 5 < 2).then(-100).otherwise(LABEL)),
        {},
    ),
    "padding left out": (
        CLASSES.with_columns(label=pl.when(ID % 5 < 2).then(-100).otherwise(LABEL)),
        {"ignore_label": -100},
    ),
    "renumbered classes": (CLASSES.with_columns(new=2 - NEW), {}),
    "folds under another name": (CHANCES.with_columns(kfold=ID % 5), {"models": PAIR}),
    "an overall loss and a slice that gains": (
        GRADED.with_columns(new=pl.when(region="isle").then(1).otherwise(NEW * (ID % 4 > 0))),
        {"slice": "region"},
    ),
    "tasks that count equally": (GRADED, {"task": "region"}),
    "an option without effect": (CLASSES, {"ignore_label": 9}),
    "columns that are no models": (CLASSES.with_columns(sample_weight=1, params_leaf=ID % 3), {}),
}
WARNED = {
    "a score of unknown direction": (files(GRADED, "wibble"), {"score": "wibble"}, "outputs"),
    "three positives": (
        CHANCES.with_columns(label=NEW.top_k(3).min() <= NEW),
        {"metric": "roc-auc"},
        "assumptions",
    ),
    "a tag in each row": (respelled("O", "B-PER", "I-PER"), {"metric": "macro-f1"}, "outputs"),
}


@pytest.mark.parametrize("slip", REFUSED)
def test_refused(lazy, slip):
    source, options, message = REFUSED[slip]
    with pytest.raises(rg.InputError, match=message):
        rg.compare(held(lazy, source), **options)


@pytest.mark.parametrize("slip", SAMPLED)
def test_the_sample_finds_what_memory_does(lazy, slip):
    source, options = SAMPLED[slip]
    found, expected = agree(lazy, source, **options)
    assert check(found, "outputs").status == check(expected, "outputs").status


@pytest.mark.parametrize("slip", WARNED)
def test_the_same_warning(lazy, slip):
    source, options, code = WARNED[slip]
    found, expected = (check(each, code) for each in agree(lazy, source, **options))
    assert found.status == expected.status
    assert found.status in ("warn", "fail")
    assert found.remedy in expected.remedy


def test_a_gate_on_rows_that_fit_gets_the_whole_checklist(lazy, monkeypatch):
    monkeypatch.setattr(limits, "COLLECTED_ROWS", ROWS)
    source = CLASSES.with_columns(old=2 - NEW, new=pl.col("old"))
    found, expected = (rg.compare(each, require="better") for each in (lazy(source), source))
    assert (found.verdict, found.passed) == ("inconclusive", False)
    assert found.checks == expected.checks


@pytest.mark.parametrize(("crashes", "status"), [(NEW == 0, "fail"), (ID % 200 == 0, "pass")])
@pytest.mark.parametrize("group", [None, "shop"])
def test_a_model_that_crashes_when_it_is_wrong(lazy, crashes, status, group):
    source = GRADED.with_columns(new=NEW * (ID % 4 > 0)) if status == "fail" else GRADED
    source = source.with_columns(new=pl.when(~crashes).then(NEW), shop=ID % 30)
    gate = partial(agree, missing="drop", min_effect=0.01, require="not-worse", models=PAIR)
    found, expected = gate(lazy, source, group=group)
    assert (found.verdict == "better") == found.passed == (status != "fail")
    ours, theirs = check(found, "outputs"), check(expected, "outputs")
    assert ours.status == theirs.status == status
    assert ours.headline == theirs.headline


@pytest.mark.parametrize(
    ("model", "gap", "passes"),
    [("new", ID < 20, False), ("new", ID < 10, True), ("old", ID < 20, True)],
)
@pytest.mark.parametrize("task", [None, "half"])
def test_a_slice_that_the_candidate_left_unanswered_fails_the_gate(lazy, model, gap, passes, task):
    source = GRADED.select(
        "id",
        *(pl.when(~gap).then(name) if name == model else name for name in reversed(PAIR)),
        language=pl.when(ID < 20).then(pl.lit("rare")).otherwise(pl.format("usual{}", ID % 3)),
        **({task: ID % 2} if task else {}),
    )
    options = {"slice": "language", "require_slices": "no-loss", "baseline": "old", "task": task}
    found, expected = agree(
        lazy, source, missing="drop", min_effect=0.05, require="not-worse", **options
    )
    assert found.passed == expected.passed == passes
    assert ('nothing of the slice "rare"' in " ".join(str(found).split())) != passes
