import json

import pytest
from pytest import approx
from readers.logs.outcomes import values, warnings

import realgain as rg


@pytest.fixture
def path(logs):
    return logs / "promptfoo/repeats.json"


def save(source, target, change):
    log = json.loads(source.read_text())
    log["results"]["results"] = change(log["results"]["results"])
    target.write_text(json.dumps(log))
    return target


def test_repeats_are_draws_and_only_provider_errors_are_missing(path):
    with pytest.raises(rg.InputError, match="--missing"):
        rg.compare(path, baseline="old")
    result = rg.compare(path, baseline="old", missing="drop")
    assert result.design.rows == 5
    assert values(result) == approx({"old": 0.6, "new": 1})


def test_vars_serve_as_groups(path):
    assert rg.compare(path, baseline="old", missing="drop", group="kind").design.groups == 2


def test_files_pair_on_vars_whatever_their_order(path, tmp_path):
    def only(label, sign):
        return lambda rows: [
            row | {"promptIdx": 0, "testIdx": 100 + sign * row["testIdx"]}
            for row in rows
            if row["provider"]["label"] == label
        ]

    old = save(path, tmp_path / "a.json", only("old", 1))
    new = save(path, tmp_path / "b.json", only("new", -1))
    assert values(rg.compare(old, new, missing="drop")) == approx({"old": 0.6, "new": 1})


def test_graded_and_named_scores_must_be_chosen(path):
    save(path, path, lambda rows: [r | {"namedScores": {"tone": r["score"] / 2}} for r in rows])
    with pytest.raises(rg.InputError, match='"tone", "success", "score"'):
        rg.compare(path, baseline="old")
    options = {"baseline": "old", "missing": "drop"}
    assert values(rg.compare(path, score="tone", **options)) == approx({"old": 0.3, "new": 0.5})
    assert not rg.compare(path, score="latencyMs", **options).comparisons[0].higher_is_better


def test_stripped_vars_hide_the_repeats_and_say_so(path):
    save(path, path, lambda rows: [row | {"vars": {}, "testCase": {}} for row in rows])
    assert "repeats pass for new tests" in warnings(
        rg.compare(path, baseline="old", missing="drop")
    )


def test_one_provider_listed_twice_is_two_models(path):
    save(path, path, lambda rows: [row | {"provider": {"id": "echo"}} for row in rows])
    assert values(rg.rank(path, missing="drop")) == approx({"echo #1": 0.6, "echo #2": 1})
