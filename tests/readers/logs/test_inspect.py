import json
import shutil
import zipfile

import pytest
from pytest import approx
from readers.logs.outcomes import values, warnings
from scipy import stats

import realgain as rg


@pytest.fixture
def folder(logs):
    return logs / "inspect"


@pytest.fixture
def log(folder):
    """A complete log with one scorer, to change and save."""
    log = json.loads((folder / "flaky.json").read_text())
    log["eval"]["model"] = "mine"
    log["results"]["scores"] = log["results"]["scores"][:1]
    log["results"]["scores"][0]["metrics"]["accuracy"]["value"] = 7 / 8
    for sample in log["samples"]:
        sample.pop("error", None)
        sample["scores"] = {"match": {"value": "I" if sample["id"] == 8 else "C"}}
    return log


@pytest.fixture
def against_old(folder):
    def compare(log, **options):
        (folder / "mine.json").write_text(json.dumps(log))
        return rg.compare(folder / "old.eval", folder / "mine.json", **options)

    return compare


def test_epochs_are_draws_of_the_same_samples(folder):
    result = rg.compare(folder / "old.eval", folder / "new.eval")
    assert values(result) == approx({"mockllm/old": 3.5 / 8, "mockllm/new": 7 / 8})
    assert result.design.rows == 8
    expected = stats.ttest_1samp([0, 0, 0, 0.5, 1, 1, 1, 0], 0).pvalue
    assert result.comparisons[0].p_value == approx(expected)
    assert not warnings(result)


def test_metadata_serves_for_groups_and_slices(folder):
    pair = folder / "old.eval", folder / "new.eval"
    assert rg.compare(*pair, group="parity").design.groups == 2
    differences = [c.difference for c in rg.compare(*pair, slice="parity").comparisons]
    assert sorted(differences) == approx([1.5 / 4, 3.5 / 8, 2 / 4])


@pytest.mark.parametrize("name", ["flaky.eval", "flaky.json"])
def test_an_errored_sample_is_a_missing_output(folder, name):
    pair = folder / "old.eval", folder / name
    with pytest.raises(rg.InputError, match="--missing"):
        rg.compare(*pair, score="match")
    assert values(rg.compare(*pair, score="match", missing="drop"))["mockllm/flaky"] == approx(
        6 / 7
    )
    assert values(rg.compare(*pair, score="match", missing="worst"))["mockllm/flaky"] == approx(
        6 / 8
    )


@pytest.mark.parametrize(
    ("score", "rows", "mean"),
    [("judge", 6, 5 / 6), ("parts.right", 7, 6 / 7), ("digits", 7, 11 / 7)],
)
def test_scorers_and_the_keys_of_their_dicts_are_chosen_by_name(folder, score, rows, mean):
    pair = folder / "flaky.eval", folder / "flaky.json"
    with pytest.raises(rg.InputError, match=r'"match", "judge", "parts.right", "parts.digits"'):
        rg.compare(*pair)
    result = rg.compare(*pair, score=score, missing="drop")
    assert result.design.rows == rows
    assert list(values(result).values()) == approx([mean, mean])
    assert "header" not in warnings(result)


def test_values_convert_as_in_inspect_and_others_are_refused(log, against_old):
    for sample, value in zip(
        log["samples"], ["C", "P", "I", "N", "Yes", "false", "0.25", True], strict=True
    ):
        sample["scores"]["match"]["value"] = value
    result = against_old(log)
    assert values(result)["mine"] == approx(3.75 / 8)
    assert "header says 0.875" in warnings(result)
    for value in ("excellent", [1, 0]):
        log["samples"][0]["scores"]["match"]["value"] = value
        with pytest.raises(rg.InputError, match=r"sample 1.*neither a number nor a grade"):
            against_old(log)


def test_a_cancelled_log_and_another_reducer_warn(log, against_old):
    log["status"] = "cancelled"
    log["eval"]["config"]["epochs_reducer"] = ["pass_at_2"]
    result = against_old(log)
    assert "cancelled" in warnings(result)
    assert "pass_at_2" in warnings(result, "assumptions")


def test_a_system_prompt_may_change_but_a_question_may_not(log, against_old):
    for sample in log["samples"]:
        sample["input"] = [
            {"id": "x", "role": "system", "content": "Think first."},
            {"id": "y", "role": "user", "content": [{"type": "text", "text": sample["input"]}]},
        ]
    assert against_old(log).design.rows == 8
    log["samples"][0]["input"] = "Something else"
    with pytest.raises(rg.InputError, match="input"):
        against_old(log)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_unfinished_deflate_archive_whose_last_member_counts(folder, log):
    with zipfile.ZipFile(folder / "mine.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps({"version": 2, "eval": log["eval"]}))
        retried = log["samples"][7] | {"scores": {"match": {"value": "C"}}}
        for sample in [*log["samples"], retried]:
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
    result = rg.compare(folder / "old.eval", folder / "mine.eval")
    assert values(result)["mine"] == 1
    assert "did not finish" in warnings(result)


def test_a_folder_pools_each_models_tasks_and_refuses_a_rerun(log, tmp_path):
    folder = tmp_path / "set"
    folder.mkdir()
    (folder / "logs.json").write_text("{}")
    for model in "ab":
        for task in "xy":
            log["eval"] |= {"model": model, "task": task}
            samples = [sample | {"input": task + sample["input"]} for sample in log["samples"]]
            (folder / f"{model}{task}.json").write_text(json.dumps(log | {"samples": samples}))
    assert rg.compare(folder, baseline="a").design.rows == 16
    shutil.copy(folder / "ax.json", folder / "again.json")
    with pytest.raises(rg.InputError, match="NAME=FILE"):
        rg.compare(folder, baseline="a")


def test_shuffled_choices_warn_and_another_answer_key_stops(log, tmp_path):
    def save(name, choices, target):
        samples = [sample | {"choices": choices, "target": target} for sample in log["samples"]]
        (tmp_path / name).write_text(json.dumps(log | {"samples": samples}))
        return tmp_path / name

    first = save("a.json", ["yes", "no"], "A")
    assert "target" in warnings(rg.compare(first, save("b.json", ["no", "yes"], "B")))
    with pytest.raises(rg.InputError, match="disagree"):
        rg.compare(first, save("b.json", ["no", "yes"], "A"))
