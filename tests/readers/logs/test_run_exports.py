import csv

import pandas as pd
import pytest
from pytest import approx
from readers.logs.outcomes import values, warnings, withheld
from scipy import stats

import realgain as rg

SCORES = {"small": [-0.71, -0.74, -0.69, -0.73], "large": [-0.69, -0.73, -0.66, -0.70]}
PAIRED = stats.ttest_rel(*SCORES.values()).pvalue
UNPAIRED = stats.ttest_ind(*SCORES.values(), equal_var=False).pvalue


def mlflow_command(number, model, seed, score, finished):
    return {
        "run_id": f"r{number}",
        "experiment_id": 1,
        "status": "FINISHED" if finished else "FAILED",
        "start_time": pd.Timestamp("2024-05-01", tz="UTC"),
        "metrics.reward": score,
        "metrics.steps": 100,
        "params.arch": model,
        "params.seed": seed,
    }


def mlflow_page(number, model, seed, score, finished):
    return {
        "Start Time": "2024-05-01 10:00:00",
        "Duration": "2.1s",
        "Run ID": f"r{number}",
        "Name": "run",
        "Status": "FINISHED" if finished else "KILLED",
        "arch": model,
        "seed": seed,
        "reward": f"'{score}",
        "steps": 100,
    }


def wandb(number, model, seed, score, finished):
    return {
        "Name": "same-name",
        "State": "finished" if finished else "crashed",
        "Notes": "-",
        "Runtime": 12,
        "arch": model,
        "seed": seed,
        "reward": score,
        "steps": 100,
    }


every_export = pytest.mark.parametrize("export", [mlflow_command, mlflow_page, wandb])


def runs(export, *extra):
    rows = [(m, seed, s, True) for m, scores in SCORES.items() for seed, s in enumerate(scores)]
    frame = pd.DataFrame(export(number, *row) for number, row in enumerate([*rows, *extra]))
    return frame.sample(frac=1, random_state=0)


@pytest.fixture
def compare(tmp_path):
    def compare(frame, **options):
        frame.to_csv(tmp_path / "runs.csv", index=False, quoting=csv.QUOTE_ALL)
        defaults = {"model_column": "arch", "score": "reward", "baseline": "small"}
        return rg.compare(tmp_path / "runs.csv", **defaults | options)

    return compare


@every_export
def test_runs_pair_by_seed(export, compare):
    result = compare(runs(export))
    assert values(result) == approx({"small": -0.7175, "large": -0.695})
    assert result.comparisons[0].p_value == approx(PAIRED)


@every_export
def test_runs_without_seeds_never_pair(export, compare):
    frame = runs(export).drop(columns=["seed", "params.seed"], errors="ignore")
    assert compare(frame).comparisons[0].p_value == approx(UNPAIRED)


@every_export
def test_an_unfinished_run_is_missing_even_with_a_score(export, compare):
    frame = runs(export, ("large", 1, -0.1, False))
    with pytest.raises(rg.InputError, match=r"1 of 9 runs did not finish.*--missing drop"):
        compare(frame)
    result = compare(frame, missing="drop")
    assert result.comparisons[0].p_value == approx(PAIRED)
    assert "1 of 9 runs" in warnings(result)


@every_export
def test_the_model_and_the_score_are_not_guessed(export, compare):
    with pytest.raises(rg.InputError, match=r"--model-column.*arch"):
        compare(runs(export), model_column=None)
    with pytest.raises(rg.InputError, match=r"reward.*steps.*--score"):
        compare(runs(export), score=None)


def test_another_models_failure_is_no_obstacle(compare):
    result = compare(runs(wandb, ("huge", 0, "-", False)), models=["small", "large"])
    assert result.comparisons[0].p_value == approx(PAIRED)


def test_the_frame_from_search_runs_needs_no_file():
    frame = runs(mlflow_command).rename(columns={"params.arch": "params.model"})
    result = rg.compare(frame.drop(columns="metrics.steps"), baseline="small")
    assert result.comparisons[0].p_value == approx(PAIRED)


def test_a_sweep_does_not_pass_for_retraining(compare):
    frame = runs(mlflow_command)
    frame["params.lr"] = 0.1 ** frame["params.seed"]
    for options in ({}, {"run": "run_id"}):
        with pytest.raises(rg.InputError, match=r"--ignore params\.lr"):
            compare(frame, **options)
    assert compare(frame, ignore="params.lr").comparisons[0].p_value == approx(PAIRED)
    frame = frame.drop(columns="params.lr").assign(**{"params.seed": 42})
    with pytest.raises(rg.InputError, match=r"several runs with .*seed 42"):
        compare(frame)
    assert compare(frame, run="run_id").comparisons[0].p_value == approx(UNPAIRED)


def test_what_may_differ_between_sound_runs_is_no_sweep(compare):
    frame = runs(mlflow_command)
    seeds = frame["params.seed"]
    own = {"params.output_dir": "out/" + seeds.astype(str), "params.stopped_epoch": seeds + 9}
    own["params.start_time"] = 1_700_000_000 + seeds
    assert compare(frame.assign(**own)).comparisons[0].p_value == approx(PAIRED)
    tuned = frame.assign(**{"params.C": seeds}).rename(columns={"params.seed": "params.fold"})
    assert compare(tuned).comparisons[0].test == "corrected-t"
    frame = runs(wandb).assign(**{"train/learning_rate": seeds / 1e6})
    assert compare(frame).comparisons[0].p_value == approx(PAIRED)
    with pytest.raises(rg.InputError, match=r"--ignore optim\.lr"):
        compare(frame.assign(**{"optim.lr": 0.1**seeds}))


def test_an_export_without_states_is_checked_for_sweeps_too(compare):
    frame = runs(wandb)[["arch", "seed", "reward"]]
    with pytest.raises(rg.InputError, match="--ignore lr"):
        compare(frame.assign(lr=0.1 ** frame["seed"]))
    by_model = frame.assign(lr=frame["arch"].map({"small": 0.1, "large": 0.01}))
    assert compare(by_model).comparisons[0].p_value == approx(PAIRED)
    stopped_early = frame.assign(best_n_estimators=100 + frame["seed"])
    assert compare(stopped_early, score="reward").comparisons[0].p_value == approx(PAIRED)
    by_dataset = pd.concat(frame.assign(dataset=f"d{n}", lr=0.1**n) for n in range(6))
    assert compare(by_dataset).design.kind == "datasets"


def test_a_run_for_each_fold_is_cross_validation(compare):
    frame = runs(mlflow_command).rename(columns={"params.seed": "params.fold"})
    for folds in (frame, frame.assign(**{"params.seed": 42})):
        assert compare(folds).comparisons[0].test == "corrected-t"


def test_a_chart_of_training_steps_is_refused(compare):
    columns = ["Step", *(f"{run} - acc{end}" for run in "ab" for end in ("", "__MIN", "__MAX"))]
    with pytest.raises(rg.InputError, match="W&B chart"):
        compare(pd.DataFrame([[1] * 7, [2] * 7], columns=columns))


def test_runs_in_two_exports_do_not_pair_by_their_order():
    frame = runs(wandb).drop(columns="seed")
    exports = [frame[frame["arch"] == model] for model in SCORES]
    result = rg.compare(*exports, model_column="arch", score="reward")
    assert result.comparisons[0].p_value == approx(UNPAIRED)


def test_a_parent_that_logs_its_childrens_mean_is_not_another_run(compare):
    parents = [(model, None, sum(scores) / 4, True) for model, scores in SCORES.items()]
    frame = runs(mlflow_command, *parents)
    parent = frame["params.arch"].map({"small": "r8", "large": "r9"})
    frame["tags.mlflow.parentRunId"] = parent.where(frame["params.seed"].notna())
    assert compare(frame).comparisons[0].p_value == approx(PAIRED)
    assert compare(frame.drop(columns="params.seed")).comparisons[0].p_value == approx(UNPAIRED)


@pytest.mark.parametrize("export", [mlflow_command, wandb])
@pytest.mark.parametrize("seeds", [True, False])
def test_failed_runs_count_as_they_do_in_a_plain_table(export, seeds, compare):
    scores = {"small": [0.79, 0.8, 0.81, 0.8] * 2, "large": [0.83, 0.82, 0.84, 0.83, *[None] * 4]}
    rows = [(m, seed, s, s is not None) for m in scores for seed, s in enumerate(scores[m])]
    frame = pd.DataFrame(export(number, *row) for number, row in enumerate(rows))
    frame = frame if seeds else frame.drop(columns=["seed", "params.seed"], errors="ignore")
    result = compare(frame, missing="drop", require="better")
    assert not result.passed
    assert "the runs that failed" in withheld(result)
    assert values(compare(frame, missing="worst"))["large"] == approx((0.83 + 0.79) / 2)


def test_a_run_that_is_under_way_has_not_failed(compare):
    frame = runs(wandb, ("large", 9, 0.0, False)).replace("crashed", "running")
    assert values(compare(frame, missing="worst"))["large"] == approx(-0.695)


def test_a_setting_that_may_number_folds_is_asked_about(compare):
    frame = runs(mlflow_command).rename(columns={"params.seed": "params.kfold"})
    with pytest.raises(rg.InputError, match=r"--fold params\.kfold.*--ignore params\.kfold"):
        compare(frame)
    assert compare(frame, fold="params.kfold").comparisons[0].test == "corrected-t"
    assert compare(frame, ignore="params.kfold").comparisons[0].p_value == approx(UNPAIRED)
    assert compare(frame.assign(**{"params.kfold": 5})).comparisons[0].p_value == approx(UNPAIRED)


@every_export
@pytest.mark.parametrize(("name", "cells"), [("lr", [0.1, 0.01]), ("env_id", ["Ant", "Hopper"])])
def test_a_sweep_without_seeds_is_asked_about(export, name, cells, compare):
    prefix = "params." * (export is mlflow_command)
    frame = runs(export).sort_index().drop(columns=f"{prefix}seed")
    sweep = frame.assign(**{prefix + name: cells * 4})
    with pytest.raises(rg.InputError, match=f"--ignore {prefix}{name}"):
        compare(sweep)
    assert compare(sweep, ignore=prefix + name).comparisons[0].p_value == approx(UNPAIRED)
    sound = {name: [cells[0]] * 4 + [cells[1]] * 4, "device": [0, 1] * 4, "best_epoch": [3, 4] * 4}
    result = compare(frame.assign(**{prefix + key: each for key, each in sound.items()}))
    assert result.comparisons[0].p_value == approx(UNPAIRED)
