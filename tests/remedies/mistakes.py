"""A call for each message that suggests an option with its value."""

from dataclasses import dataclass, field

import numpy as np

ODD = 'it\'s "é" $x'
"""A name that needs quoting in a shell and in Python."""


@dataclass
class Mistake:
    says: str
    """A part of the message."""
    files: dict
    """Each file's columns or text. They are the sources, but for those that an option names."""
    options: dict = field(default_factory=dict)
    command: str = "compare"
    replaces: tuple = ()
    """The options that the message says to drop for the suggested one."""
    models_differ: bool = False
    """Otherwise both were drawn alike, and no remedy may find a winner."""


rng = np.random.default_rng(0)
N = 60
ID = np.arange(N)
LABEL, CLASS, PRICE = rng.integers(0, 2, N), rng.integers(0, 3, N), rng.normal(50, 10, N)


def shares(size=N):
    return rng.random(size).round(3)


def guesses(label=LABEL):
    return np.where(shares() < 0.8, label, rng.permutation(label))


def chances():
    return (LABEL + 2 * shares()) / 3


def both(make, **columns):
    """A file for each of two models."""
    return {name: columns | make() for name in ("a.csv", "b.csv")}


def wide(make=shares, suffix="csv", **columns):
    return {f"t.{suffix}": {**columns, "old": make(), "new": make()}}


def graded(**columns):
    return both(lambda: {"correct": guesses()}, **columns)


def with_gap(values):
    return [None, *values[1:].tolist()]


def tags():
    return [["B-PER", "O", "B-LOC" if share < 0.8 else "O"] for share in shares()]


def label_sets():
    return (shares((N, 3)) < 0.5).astype(int).tolist()


def sentences():
    return "".join(f"the {i} cats sat on {'a' if rng.random() < 0.7 else 'my'} mat\n" for i in ID)


def battles(winners):
    first = ["a", "b", "c"] * (N // 3)
    return {"t.csv": {"model_a": first, "model_b": [*first[1:], "a"], "winner": winners}}


NAMES = [f"p{i}" for i in ID]
WINNERS = rng.choice(["model_a", "model_b"], N).tolist()
LONG = {"method": ["x", "y"] * 30}
MODELS = {"models": ["old", "new"]}

OF_COLUMNS = [
    Mistake("3 columns could be models", wide(**{ODD: shares()})),
    Mistake(
        "like columns of one model",
        {"t.csv": {"id": ID} | {f"{m}_{s}": ID % 7 / 7 for m in "ab" for s in ("acc", "f1")}},
    ),
    Mistake("3 columns could be models", wide(**{"tree, depth 3": shares()})),
    Mistake(
        "holds 2 models",
        {"t.csv": {"model": [ODD, "z"] * 2, "id": [1, 1, 2, 2], "score": shares(4)}},
    ),
    Mistake("looks like the true answers", wide(lambda: PRICE + shares(), **{"Real price": PRICE})),
    Mistake("if they are scores", wide(guesses, label=np.array([*"xyz"])[CLASS])),
    Mistake("suggest the reverse", {"t.csv": {"id": ID, "new": PRICE, "old": PRICE[::-1]}}),
    Mistake(
        "could be grades",
        {"t.csv": {"label": LABEL, "old_correct": ID % 2, "new_correct": ID // 2 % 2}},
    ),
    Mistake(
        "could be grades or the models' outputs",
        {"t.csv": {"label": LABEL, "old_score": ID % 2, "new_score": ID // 2 % 2}},
    ),
    Mistake("could be the label", wide(guesses, label=LABEL, target=CLASS), MODELS),
    Mistake("could be a grade", both(lambda: {ODD: chances()}, id=ID, label=LABEL)),
    Mistake("is not clear which", both(lambda: {ODD: shares(), "x": shares()}, id=ID)),
    Mistake(
        "each class's probability",
        both(lambda: {f"my class_{k}": shares() for k in range(3)}, id=ID, label=CLASS),
    ),
    Mistake("Did you mean", wide(**{ODD: ID // 3}), MODELS | {"group": ODD[:-1]}),
    Mistake("is repeated", wide(id=ID // 2, **{ODD: ["x", "y"] * 30})),
    Mistake("is repeated", graded(id=ID // 2)),
    Mistake("Nothing shows which", graded(**{ODD: NAMES})),
    Mistake(
        "no example in common",
        {
            "a.csv": {"id": ID, ODD: NAMES, "correct": guesses()},
            "b.csv": {"id": ID + N, ODD: NAMES, "correct": guesses()},
        },
    ),
    Mistake(
        "paired by position",
        {
            "a.csv": {ODD: NAMES, "label": LABEL, "pred": guesses()},
            "b.csv": {ODD: NAMES[::-1], "label": LABEL[::-1], "pred": guesses()[::-1]},
        },
    ),
    Mistake("disagree on the input", both(lambda: {"prompt": shares(), "correct": LABEL}, id=ID)),
    Mistake("the label is blank", wide(guesses, label=with_gap(LABEL))),
    Mistake("has no output for", wide(lambda: with_gap(guesses()), label=LABEL)),
    Mistake("has no score", wide(lambda: with_gap(shares()), seed=ID)),
    Mistake(
        "has none that varies",
        graded(id=ID) | {"b.csv": {"id": ID, "fold": ID % 3, "correct": LABEL}},
    ),
    Mistake("but no folds", wide(id=ID // 3, repeat=ID % 3)),
    Mistake("made new folds", wide(seed=ID // 10, fold=ID % 10)),
    Mistake(
        "read as a tie",
        {"t.csv": {"won": (shares() < 0.2) * 1}},
        {"preference": "won", "require": "better"},
    ),
]

SOLUTION = {"reference": "y.csv"}
ANSWERS = both(lambda: {"pred": guesses()}, id=ID)
OF_REFERENCES = [
    Mistake(
        "is a file",
        ANSWERS | {"y.csv": {"id": ID, "y": LABEL}},
        {"label": "y.csv"},
        replaces=("label",),
    ),
    Mistake("no truth for", ANSWERS | {"y.csv": {"id": ID[1:], "y": LABEL[1:]}}, SOLUTION),
    Mistake(
        "could hold the true", ANSWERS | {"y.csv": {"id": ID, "n": PRICE, ODD: LABEL}}, SOLUTION
    ),
    Mistake(
        "To go by the reference",
        both(lambda: {"label": 1 - LABEL, "pred": guesses()}, id=ID)
        | {"y.csv": {"id": ID, "gold": LABEL}},
        SOLUTION,
    ),
    Mistake(
        "To join by that column",
        both(lambda: {"pred": guesses()}, id=ID, **{ODD: NAMES})
        | {"y.csv": {"id": ID, ODD: NAMES[::-1], "label": LABEL[::-1]}},
        SOLUTION,
    ),
    Mistake(
        "Several references are for text",
        both(lambda: {"pred": sentences().splitlines()}, id=ID)
        | {name: {"id": ID, "gold": sentences().splitlines()} for name in ("y.csv", "z.csv")},
        {"reference": ["y.csv", "z.csv"]},
    ),
    Mistake(
        "takes one reference",
        {name: sentences() for name in ("a.txt", "b.txt", "y.txt", "z.txt")},
        {"reference": ["y.txt", "z.txt"], "metric": "wer"},
    ),
    Mistake(
        "no label to grade them by",
        {name: {"arr_0": shares((N, 3)), "arr_1": CLASS} for name in ("a.npz", "b.npz")},
    ),
]

CLASSES, CHANCES = wide(guesses, label=LABEL), wide(chances, label=LABEL)
WORDS = np.array(["low", "high", "mid"])[CLASS]
TOKENS = np.array(["O", "B-PER", "I-PER"])[CLASS]
OF_METRICS = [
    Mistake("There is no metric", CLASSES, {"metric": "acuracy"}),
    Mistake("must be", CHANCES, {"metric": "sensitivity@90"}),
    Mistake("k must be a whole", graded(id=ID), {"metric": "pass@x"}),
    Mistake("needs at least 9 samples", graded(id=ID // 5), {"metric": "pass@9"}),
    Mistake("different whole numbers", wide(lambda: guesses(ID), label=ID), MODELS),
    Mistake("is for two classes", wide(lambda: guesses(CLASS), label=CLASS), {"metric": "f1"}),
    Mistake("share no class", CHANCES, {"metric": "f1"}),
    Mistake(
        "is a fraction",
        wide(lambda: chances().round(1).clip(0.1, 0.9) // 0.45 / 2, label=LABEL),
        {"metric": "f1"},
    ),
    Mistake(
        "only probabilities",
        both(lambda: {"prob": chances()}, id=ID, label=LABEL),
        {"metric": "f1"},
    ),
    Mistake(
        "needs grades in order",
        wide(lambda: guesses(WORDS), label=WORDS),
        {"metric": "quadratic-kappa"},
    ),
    Mistake("needs probabilities", wide(lambda: 100 * chances(), label=LABEL), {"metric": "brier"}),
    Mistake("divides by the label", wide(label=[0, *PRICE[1:]]), {"metric": "mape"}),
    Mistake("named like a loss", both(lambda: {"my toxicity": shares()}, id=ID)),
    Mistake("no class is positive", CLASSES, {"positive": 0}),
    Mistake(
        "nothing is censored", wide(label=PRICE, died=LABEL), {"event": "died", "metric": "mae"}
    ),
    Mistake(
        "scores single tokens",
        wide(lambda: guesses(TOKENS), label=TOKENS, s=ID // 3),
        {"metric": "macro-f1", "group": "s"},
    ),
    Mistake("sequences of tags", wide(tags, "parquet", label=tags()), {"metric": "macro-f1"}),
    Mistake("mcc needs", wide(label_sets, "parquet", label=label_sets()), {"metric": "mcc"}),
    Mistake(
        "roc-auc needs", wide(label_sets, "parquet", label=label_sets()), {"metric": "roc-auc"}
    ),
    Mistake(
        "a score for each label",
        wide(lambda: shares((N, 3)).tolist(), "parquet", label=label_sets()),
        {"metric": "macro-f1"},
    ),
    Mistake(
        "people's preferences",
        {
            "t.csv": {
                "id": range(200),
                "judge": [1, -1, 1, 1] * 50,
                "human": [1, -1, None, None, 1] * 40,
            }
        },
        models_differ=True,
    ),
]

DAYS = (np.datetime64("2024-01-01") + np.arange(200)).astype(str)
NEAR = [f"{i // 2} " + " ".join(f"w{i // 2}x{k}" for k in range(15)) + " end" * (i % 2) for i in ID]
OF_DESIGNS = [
    Mistake("is named like an id", {"t.csv": {"id": ID, "patient id": ID // 3}}, command="audit"),
    Mistake("may number folds", wide(lambda: shares(10), **{"cv split": range(10)}), MODELS),
    Mistake(
        "carries over", wide(lambda: rng.normal(size=200).cumsum(), **{"the day": DAYS}), MODELS
    ),
    Mistake("near copies", graded(id=ID, text=NEAR)),
    Mistake(
        "takes at most",
        wide(lambda: shares(1100), **{ODD: [f"v{row // 2}" for row in range(1100)]}),
        MODELS | {"slice": ODD},
        replaces=("slice",),
    ),
    Mistake("is too narrow", wide(lambda: shares(12)), {"test": "bootstrap"}),
    Mistake(
        "No verdict",
        wide(lambda: shares() + rng.integers(9)),
        {"test": "permutation", "resamples": 100, "tried": 50},
        models_differ=True,
    ),
    Mistake("different units", wide(label=PRICE), {"metric": ["mae", "mse"], "min_effect": 0.1}),
    Mistake("is not compared here", CLASSES, {"require": "f1=better"}),
    Mistake("Gate failed", graded(id=ID, text=NEAR), {"strict": True}),
    Mistake("A plan must be fixed", CLASSES, {"planned": 20}),
    Mistake("if there is no limit", CLASSES, {"planned": "all"}),
    Mistake("is cut short", {"t.jsonl": '{"old": 1, "new": 0}\n' * 9 + '{"old": 1, "n'}),
    Mistake("no winner", battles([None, *WINNERS[1:]]), command="rank"),
    Mistake("is the baseline", battles(WINNERS)),
    Mistake("were taken for grades", {"t.csv": {"pred_a": shares(), "pred_b": shares()}}),
]

TASK, ROW = np.divmod(np.arange(1000), 50)
COLLAPSE = {"old": 1 * (ROW < 35), "new": 1 * (np.where(TASK < 2, 0, 36 + TASK % 3) > ROW)}
OF_ROWS = [
    Mistake(
        "holds the true answers", {"t.csv": {"kind": WORDS} | wide(lambda: guesses(WORDS))["t.csv"]}
    ),
    Mistake("tasks that count equally", graded(id=ID // 2, subject=["x", "y"] * 30)),
    Mistake("if it names the models", graded(id=ID // 2, **LONG)),
    Mistake(
        "holds the models' names",
        {"t.csv": {"id": ID // 2, "entrant": LONG["method"], "value": PRICE}},
    ),
    Mistake(
        "tasks of one benchmark",
        {"t.csv": {"task": TASK, "id": ROW, **COLLAPSE}},
        {"dataset": "task"},
        replaces=("dataset",),
        models_differ=True,
    ),
]

# Three runs of 20 steps, or with the last of them cut off after five.
CURVES = {"seed": ID // 20, "step": ID % 20}
CUT = both(lambda: {"score": shares(45)}, **{name: each[:45] for name, each in CURVES.items()})
OF_CURVES = [
    Mistake(
        "two values",
        both(lambda: {"score": shares()}, **CURVES, epoch=ID % 20 // 5),
        {"step": "epoch"},
    ),
    Mistake("has no score at", CUT, {"step": "step", "at": 19}),
    Mistake("differ in length", CUT, {"step": "step"}),
]

RIGHT = (ID * 7 % 10 < 7) * 1
OF_CONDITIONS = [
    Mistake(
        "Grade every model in the same way",
        {
            f"{name}.csv": {"id": ID, "correct": RIGHT, "judge": [judge] * N}
            for name, judge in (("a", "strict"), ("b", "lenient"))
        },
    ),
    Mistake(
        "failed or was cut off",
        {
            "a.csv": {"id": ID, "correct": RIGHT, "status": ["ok"] * N},
            "b.csv": {
                "id": ID,
                "correct": RIGHT * (ID % 3 > 0),
                "status": np.where(ID % 3, "ok", "timeout"),
            },
        },
        models_differ=True,
    ),
]

OF_FILES = [
    Mistake(
        "hold different runs of",
        {
            name: {"model": ["old", "new"] * 2, "seed": np.repeat(seeds, 2), "score": scores}
            for name, seeds, scores in [
                ("a.csv", [0, 1], [0.71, 0.74, 0.75, 0.72]),
                ("b.csv", [2, 3], [0.73, 0.70, 0.72, 0.76]),
            ]
        },
        command="rank",
    ),
]

MISTAKES = [
    *OF_FILES,
    *OF_COLUMNS,
    *OF_CONDITIONS,
    *OF_ROWS,
    *OF_REFERENCES,
    *OF_METRICS,
    *OF_DESIGNS,
    *OF_CURVES,
]
