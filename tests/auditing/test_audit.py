"""`audit` and its checks, from tables."""

import json

import numpy as np
import polars as pl
import pytest

from realgain.api.auditing import audit
from realgain.auditing import find_copies
from realgain.checks.duplicates import check_duplicates
from realgain.data import align, read_examples
from realgain.errors import InputError
from realgain.options import Options
from realgain.readers import read

pytestmark = pytest.mark.usefixtures("flags")

FOX = "the quick brown fox jumps over the lazy dog near the river bank"
CAT = FOX.replace("fox", "cat")
OTHER = "a completely different sentence about prices of wheat in the autumn market"


def frame(texts, **columns):
    ids = [f"r{row:03}" for row in range(len(texts))]
    return pl.DataFrame({"id": ids, "text": pl.Series(texts, dtype=pl.String), **columns})


def check(result, code):
    return next(check for check in result.checks if check.code == code)


def test_twenty_inputs_four_times_each():
    result = audit(frame([f"q{row % 20}" for row in range(80)]), require="duplicates")
    assert sorted(result.duplicates) == [[f"r{r:03}" for r in range(q, 80, 20)] for q in range(20)]
    assert result.near_duplicates == []
    assert check(result, "duplicates").message.startswith("80 rows, 20 distinct")
    assert not result.requirements[0].met


def test_duplicates_warn_even_when_grouped():
    examples, _ = read_examples(frame(["a", "b", "a"]), Options())
    findings = find_copies(examples, Options())
    assert findings.duplicates.tolist() == [0, 1, 0]
    assert check_duplicates(findings, examples, grouped=True, near_grouped=False).status == "warn"


def test_unicode_case_and_spaces_do_not_count():
    texts = ["Café  Straße", " cafe\u0301\u00a0STRASSE\n", "ｃａｆé straße", "cafe strasse"]
    assert audit(frame(texts)).duplicates == [["r000", "r001", "r002"]]


def test_empty_inputs_are_not_copies_or_leaks():
    result = audit(frame(["", None, " ", "", "a", "b"]), train=frame(["", None, "c"]))
    assert (result.duplicates, result.near_duplicates, result.leaked) == ([], [], [])
    assert check(result, "duplicates").status == "pass"
    assert check(audit(frame(["", " ", None])), "duplicates").status == "unchecked"


def test_numbers_that_only_look_equal_stay_apart():
    assert audit(frame(["007", "7", "07"])).duplicates == []
    assert audit(frame([str(10**20), str(10**20 + 1)])).duplicates == []


def test_a_templates_name_is_not_a_pile_of_duplicates():
    source = frame(["zero-shot", "few-shot", "chain"] * 40)
    with pytest.raises(InputError, match="no inputs that tell its rows apart"):
        audit(source, train=source)
    result = audit(source)
    assert result.duplicates == []
    assert {check.status for check in result.checks} == {"unchecked"}
    assert "3 distinct values" in check(result, "duplicates").message


def test_feature_columns_equal_brute_force():
    rng = np.random.default_rng(0)
    rows = [(rng.integers(6) / 2, int(rng.integers(6)), rng.choice(["x", "y"])) for _ in range(90)]
    source = pl.DataFrame(rows, schema=["a", "b", "c"], orient="row").with_row_index("id")
    result = audit(source, input=["a", "b", "c"])
    sets = {frozenset(str(i) for i, other in enumerate(rows) if other == row) for row in rows}
    assert set(map(frozenset, result.duplicates)) == {ids for ids in sets if len(ids) > 1}
    assert "Near copies were not checked" in check(result, "duplicates").message


def test_conflicting_labels_are_reported_without_the_text():
    result = audit(frame([FOX, FOX, OTHER, OTHER], label=["spam", "ham", "ham", "ham"]))
    details = check(result, "duplicates").details
    assert details["conflicts"] == [{"ids": ["r000", "r001"], "labels": ["spam", "ham"]}]
    assert "quick" not in json.dumps(result.to_dict(), allow_nan=False)


def test_near_clusters_contain_their_exact_copies():
    source = frame([FOX, OTHER, CAT, CAT.upper()])
    result = audit(source)
    assert result.duplicates == [["r002", "r003"]]
    assert result.near_duplicates == [["r000", "r002", "r003"]]
    assert [(p.kind, p.inputs) for p in result._copies][1] == ("near", (FOX, CAT))
    assert audit(source, similarity=0.95).near_duplicates == []
    examples, _ = read_examples(source, Options())
    assert find_copies(examples, Options.of(near_duplicates="off")).near_duplicates is None


def test_text_recall_and_precision_on_planted_copies():
    rng = np.random.default_rng(1)
    chances = 1 / np.arange(1, 2001)
    words = rng.choice([f"w{n}" for n in range(2000)], (600, 14), p=chances / chances.sum())
    changed = words[:100].copy()
    changed[np.arange(100), rng.integers(14, size=100)] = "new"
    halves = np.hstack([words[:300, :7], words[300:, 7:]])
    texts = [*map(" ".join, [*words, *changed]), *map(", ".join, words[100:200])]
    result = audit(frame([*texts, *map(" ".join, halves)]))
    planted = {(f"r{row:03}", f"r{row + 600}") for row in range(200)}
    found = set(map(tuple, result.near_duplicates))
    assert len(found & planted) >= 0.95 * max(len(found), len(planted))


def test_row_order_changes_nothing():
    words = [f"w{number}" for number in range(120)]
    source = frame([" ".join(words[start : start + 14]) for start in range(100)])
    shuffled = source.sample(fraction=1, shuffle=True, seed=0)
    assert audit(source).near_duplicates == audit(shuffled).near_duplicates != []


def test_one_text_repeated_50000_times():
    result = audit(frame([FOX] * 50_000 + [CAT] + [f"q{number}" for number in range(100)]))
    assert [len(ids) for ids in result.duplicates + result.near_duplicates] == [50_000, 50_001]


def test_embeddings_follow_the_sources_rows(tmp_path):
    np.save(tmp_path / "e.npy", [[1, 0], [1, 0.01], [0, 1]])
    result = audit(pl.DataFrame({"id": ["c", "a", "b"]}), embeddings=tmp_path / "e.npy")
    assert result.near_duplicates == [["a", "c"]]
    assert result.signature.endswith("|audit|similarity:0.95")


@pytest.mark.parametrize("columns", [["id", "text"], ["text"]])
def test_appearances_in_repeats_are_not_duplicates(columns):
    def checked(texts):
        repeats = [
            frame(texts).select(*columns, repeat=repeat, fold=pl.int_range(pl.len()) % 2)
            for repeat in range(3)
        ]
        examples, _ = read_examples(pl.concat(repeats), Options.of(fold="fold", repeat="repeat"))
        return check_duplicates(
            find_copies(examples, Options()), examples, grouped=False, near_grouped=False
        )

    assert checked(["a", "b", "c", "d"]).status == "pass"
    assert checked(["a", "a", "c", "d"]).message.startswith(
        "4 rows, 3 distinct: 1 input in more than one fold"
    )


def test_leaks_by_copy_near_copy_and_group(tmp_path):
    test = frame([OTHER.upper(), CAT, "new", "fresh", CAT], patient=[1, 2, 3, 4, 5])
    frame([FOX, OTHER, "old"], patient=[7, 8, 3]).write_csv(tmp_path / "train.csv")
    result = audit(test, train=tmp_path / "train.csv", group="patient", require="leakage")
    assert result.leaked == ["r000", "r001", "r002", "r004"]
    leakage = check(result, "leakage")
    assert [leakage.details[cause] for cause in ("exact", "near", "same_group")] == [1, 2, 1]
    assert leakage.status == "fail"
    assert not result.requirements[0].met
    assert [p.ids for p in result._copies if p.kind == "leak"] == [
        ("r000", "r001"),
        ("r001", "r000"),
    ]


def test_copies_within_one_side_are_not_leaks():
    result = audit(frame([FOX, FOX, CAT]), train=frame([OTHER, OTHER, OTHER + " again"]))
    assert (result.leaked, check(result, "leakage").status) == ([], "pass")


def test_features_leak_whatever_their_spelling(tmp_path):
    (tmp_path / "train.csv").write_text("b,a\n2.0,1.50\n4,9\n")
    test = pl.DataFrame({"id": ["x", "y"], "a": [1.5, 3.0], "b": [2, 4]})
    assert audit(test, input=["a", "b"], train=tmp_path / "train.csv").leaked == ["x"]


@pytest.mark.parametrize(
    ("inputs", "train"),
    [
        (["a", "b", "c"], ["z", "B"]),
        (np.array([[1, 2], [3, 4], [5, 6]]), np.array([[1.0, 4], [3, 4]])),
        ([[1, 2], [3, 4], [5, 6]], [[1, 4], [3, 4]]),
    ],
)
def test_training_inputs_as_an_array(inputs, train):
    options = Options.of(input=inputs, train=train)
    sources = read([{"old": [0, 1, 1], "new": [1, 1, 1]}], options)
    examples = align(sources, options, all_pairs=False).examples
    leaked = find_copies(examples, options).leaked
    assert examples.position[leaked].tolist() == [1]


def test_training_data_that_cannot_be_matched_stop_the_run():
    test = pl.DataFrame({"a": [1, 2], "b": [3, 4], "site": ["x", "y"]})
    with pytest.raises(InputError, match='"b"'):
        audit(test, input=["a", "b"], train=test.select("a"))
    with pytest.raises(InputError, match=r'Nothing in --train .* none of "site"'):
        audit(test, group="site", train=test.select("a"))


@pytest.mark.parametrize(
    ("name", "flagged"),
    [("patient_id", True), ("userID", True), ("Speaker", True), ("user_age", False)],
)
def test_columns_named_like_ids(name, flagged):
    source = frame([f"q{row}" for row in range(60)], **{name: np.arange(60) // 2})
    assert check(audit(source), "groups").status == ("warn" if flagged else "unchecked")
    declared = check(audit(source, group=name), "groups")
    assert (declared.status, declared.details["groups"]) == ("pass", 30)


def test_few_groups_warn():
    source = frame([f"q{row}" for row in range(60)], site=np.arange(60) % 3)
    assert check(audit(source, group="site"), "groups").status == "warn"


def test_nothing_to_look_at_is_unchecked():
    result = audit(pl.DataFrame({"id": [1, 2], "label": [0, 1]}), require="duplicates")
    assert {check.status for check in result.checks} == {"unchecked"}
    assert not result.requirements[0].met


@pytest.mark.parametrize("similarity", [0, 0.2, 80, float("nan"), "high"])
def test_similarity_out_of_range(similarity):
    with pytest.raises(InputError, match="--similarity"):
        audit(frame(["a", "b"]), similarity=similarity)


def test_training_inputs_that_are_all_blank_pass_no_gate():
    test = pl.DataFrame({"text": ["The parcel came late", "Works as described"]})
    with pytest.raises(InputError, match="blank"):
        audit(test, train=pl.DataFrame({"text": [None, " "]}), require="leakage")
    assert audit(test, train=pl.DataFrame({"text": [None, "Fine"]}), require="leakage").passed
