import json
import shutil
import zipfile

import pytest
from pytest import approx
from readers.logs.outcomes import check, values, warnings, withheld
from scipy import stats

import realgain as rg
from realgain.options import Options
from realgain.readers.logs import read_log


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
    assert str(folder) not in warnings(result, "outputs")


def test_values_convert_as_in_inspect_and_others_are_refused(log, against_old):
    for sample, value in zip(
        log["samples"], ["C", "P", "I", "N", "Yes", "false", "0.25", True], strict=True
    ):
        sample["scores"]["match"]["value"] = value
    result = against_old(log)
    assert values(result)["mine"] == approx(3.75 / 8)
    assert "0.875" in warnings(result, "outputs")
    for value in ("excellent", [1, 0]):
        log["samples"][0]["scores"]["match"]["value"] = value
        with pytest.raises(rg.InputError, match=r"sample 1.*neither a number nor a grade"):
            against_old(log)


def test_an_unfinished_log_warns_unless_it_is_running_as_planned(log, against_old):
    log["status"] = "cancelled"
    assert "cancelled" in warnings(against_old(log))
    assert "cancelled" in warnings(against_old(log, planned=8))
    log["status"] = "started"
    del log["samples"][6:]
    result = against_old(log, planned=8)
    assert (result.design.rows, warnings(result)) == (6, "")


def test_under_planned_the_samples_keep_their_order_of_arrival(log, tmp_path):
    for sample in log["samples"]:
        sample["completed_at"] = f"2025-01-01T00:00:0{9 - sample['id']}"
    (tmp_path / "log.json").write_text(json.dumps(log))
    [table] = read_log(tmp_path / "log.json", Options.of(planned=8))
    assert list(table.frame["id"]) == list("87654321")


@pytest.fixture
def with_epochs(log, tmp_path):
    """Two logs of four epochs. Each sample is right in as many as its digit says."""

    def save(reducers, rights=("01234012", "44440000")):
        log["eval"]["config"]["epochs_reducer"] = reducers
        log["results"]["scores"] = []
        for name, right in zip("ab", rights, strict=True):
            samples = [
                sample | {"epoch": epoch, "scores": {"match": {"value": "CI"[epoch > int(n)]}}}
                for epoch in range(1, 5)
                for sample, n in zip(log["samples"], right, strict=True)
            ]
            (tmp_path / f"{name}.json").write_text(json.dumps(log | {"samples": samples}))
        return f"a={tmp_path}/a.json", f"b={tmp_path}/b.json"

    return save


@pytest.mark.parametrize(
    ("reducer", "metric", "expected"),
    [
        ("pass_at_4", "pass@4", 6 / 8),
        ("pass_k_2", "pass^2", (2 * 1 + 3 + 6) / 6 / 8),
        ("max", "match/max", 6 / 8),
        ("median", "match/median", 3 / 8),
        ("mode", "match/mode", 4 / 8),
        ("at_least_3", "match/at_least_3", 2 / 8),
    ],
)
def test_the_first_reducer_is_the_headline(with_epochs, reducer, metric, expected):
    pair = with_epochs([reducer, "mean"])
    result = rg.compare(*pair)
    assert (result.comparisons[0].metric, values(result)["a"]) == (metric, approx(expected))
    assert "--score match/mean" in check(result, "outputs").message
    assert values(rg.compare(*pair, score="match/mean"))["a"] == approx(13 / 32)


def test_a_reducer_applies_to_the_scorer_and_not_to_the_costs_beside_it(with_epochs):
    result = rg.compare(*with_epochs(["pass_at_4"]), score=["match", "total_tokens"])
    assert [c.difference for c in result.comparisons] == approx([-0.25, 0])


def test_an_unknown_reducer_gets_no_verdict_until_the_mean_is_named(with_epochs):
    assert "does not average" in withheld(rg.compare(*with_epochs(["my_own"])))
    assert not withheld(rg.compare(*with_epochs(["my_own"]), score="match/mean"))


def test_a_mean_over_groups_points_to_the_task(log, against_old):
    params = {"group_key": "task", "all": "groups"}
    metrics = {"easy": 1, "hard": 0, "all": 0.5}
    log["results"]["scores"][0]["metrics"] = {
        name: {"value": value, "params": params} for name, value in metrics.items()
    }
    for sample in log["samples"]:
        sample["metadata"]["task"] = "hard" if sample["id"] > 6 else "easy"
    log["samples"][6]["scores"]["match"]["value"] = "I"
    finding = check(against_old(log), "outputs")
    assert "--task metadata.task" in finding.message
    assert "comes to" not in finding.message


def test_a_sample_scored_despite_its_error_counts(log, against_old):
    log["samples"][0]["error"] = {"message": "the sandbox died"}
    result = against_old(log)
    assert values(result)["mine"] == 7 / 8
    assert "after an error" in check(result, "outputs").message


def test_tokens_and_time_are_scores_without_the_graders_share(log, against_old):
    for sample in log["samples"]:
        usage = {"input_tokens": 3, "input_tokens_cache_read": 4, "total_tokens": 9}
        sample["model_usage"] = {"mine": usage, "grader": {"total_tokens": 100}}
    assert values(against_old(log, score="total_tokens")) == {"mockllm/old": 2, "mine": 9}
    assert values(against_old(log, score="input_tokens"))["mine"] == 7
    assert not against_old(log, score="working_time").comparisons[0].higher_is_better


def test_one_task_under_two_sets_of_arguments_is_two_tasks(log, tmp_path):
    (folder := tmp_path / "set").mkdir()
    for model in "ab":
        for level in "xy":
            log["eval"] |= {"model": model, "task_args": {"level": level, "shots": 0}}
            samples = [sample | {"input": level + sample["input"]} for sample in log["samples"]]
            (folder / f"{model}{level}.json").write_text(json.dumps(log | {"samples": samples}))
    result = rg.compare(folder, baseline="a", slice="task")
    assert result.design.rows == 16
    assert "sums(level=x)" in str(result.comparisons[1].slice)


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


def test_another_version_of_the_task_gets_no_verdict(log, against_old):
    log["eval"]["task_version"] = 2
    result = against_old(log)
    assert "graded alike" in withheld(result)
    assert any("task_version 0 and 2" in each.message for each in result.checks)
    log["eval"]["task_version"] = "0-B"
    assert against_old(log).p_value is not None


def test_other_arguments_of_the_task_are_named_but_no_secret(log, against_old):
    log["eval"]["task_args"] |= {"fewshot": 5, "api_key": "hush", "judges": [{"key": "hush"}]}
    result = against_old(log)
    assert "the task's fewshot default and 5" in warnings(result)
    assert result.p_value is not None and "hush" not in warnings(result)
