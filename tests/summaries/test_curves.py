"""Learning curves, with the run as the unit."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats

import realgain as rg
from realgain.report.charts.curves import mean_and_reach

STEPS = np.arange(0, 1100, 100)
REWARDS = np.random.default_rng(0).normal([[[1]], [[2]]], 0.5, (2, 4, len(STEPS))).cumsum(axis=2)


def curves(rewards=REWARDS):
    model, seed, step = np.indices(rewards.shape).reshape(3, -1)
    columns = {"model": np.array(["old", "new"])[model], "seed": seed, "step": STEPS[step]}
    return pl.DataFrame(columns | {"reward": rewards.ravel()})


def cut(table, step):
    return table.filter(
        (pl.col("model") == "old") | (pl.col("seed") > 0) | (pl.col("step") <= step)
    )


def compared(*sources, **options):
    return rg.compare(*sources, **({"step": "step", "baseline": "old"} | options))


def assert_tested(result, old, new, test=stats.ttest_rel):
    assert [model.value for model in result.models] == approx([old.mean(), new.mean()])
    assert result.comparisons[0].p_value == approx(test(new, old).pvalue)


def outputs(result):
    return next(check for check in result.checks if check.code == "outputs")


@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.parametrize(
    ("at", "scores", "words"),
    [
        (None, REWARDS[..., -1], "at step 1,000"),
        ("mean", REWARDS.mean(axis=2), "averaged from step 0 to 1,000"),
        (300, REWARDS[..., 3], "at step 300"),
        ("350", REWARDS[..., 3:5].mean(axis=2), "at step 350"),
    ],
)
def test_each_run_becomes_one_score(at, scores, words, is_wide):
    table = curves().sample(fraction=1, shuffle=True, seed=0)
    result = compared(table.pivot("model", values="reward") if is_wide else table, at=at)
    assert_tested(result, *scores)
    assert result.design.units == f"4 runs, {words}"


@pytest.mark.parametrize("at", ["last", "mean"])
def test_unequal_runs_are_compared_as_far_as_all_reached(at):
    result = compared(cut(curves(), 600), at=at)
    assert_tested(result, *(REWARDS[..., 6] if at == "last" else REWARDS[..., :7].mean(axis=2)))
    assert result.design.units.endswith(" 600")
    assert outputs(result).status == "warn"
    assert "the longest reaches 1,000" in outputs(result).message


def test_a_run_that_stops_before_the_chosen_step_can_be_left_out():
    with pytest.raises(rg.InputError, match=r"no score at 1,000.*from 0 to 600"):
        compared(cut(curves(), 600), at=1000)
    result = compared(cut(curves(), 600), at=1000, missing="drop")
    assert result.models[1].value == approx(REWARDS[1, 1:, -1].mean())


def test_a_win_that_only_a_crashed_run_allows_is_withheld():
    rewards = REWARDS.copy()
    rewards[1, :, 7:] -= 40
    table = cut(curves(rewards), 600)
    assert compared(table).comparisons[0].is_withheld
    assert compared(table, at=600).comparisons[0].verdict == "better"


def crossing(crashed, lengths=(1, 1)):
    """Two games in which new leads at step 600 and trails later. Its `crashed` runs end there."""
    rewards = REWARDS + 50
    rewards[1, :, 7:] -= 40
    games = [
        curves(rewards + k * REWARDS[:, ::-1] / 9)
        .filter((pl.col("model") == "old") | (pl.col("seed") != seed) | (pl.col("step") <= 600))
        .with_columns(step=pl.col("step") * length, game=pl.lit(f"g{k}"))
        for k, (seed, length) in enumerate(zip(crashed, lengths, strict=True))
    ]
    return pl.concat(games)


@pytest.mark.parametrize(("crashed", "lengths"), [((0, 0), (1, 1)), ((0, 1), (1, 7))])
def test_a_win_that_crashes_allow_in_several_tasks_is_withheld(crashed, lengths):
    table = crossing(crashed, lengths)
    assert compared(table, task="game", at="last").verdict == "better"
    result = compared(table, task="game")
    assert result.comparisons[0].is_withheld
    assert not any(cell.verdict == "better" for cell in result.cells)
    advice = "at=1000" if lengths == (1, 1) else "remove their rows"
    assert advice in outputs(result).remedy


def test_a_crash_that_reverses_nothing_keeps_the_verdict():
    games = [cut(curves(REWARDS * k), 600).with_columns(game=k) for k in (1, 2)]
    assert compared(pl.concat(games), task="game").verdict == "better"


@pytest.mark.parametrize("crashed", [(0, 0), (0, 1), (0, 9)])
@pytest.mark.parametrize("is_removed", [False, True])
def test_dropping_a_short_run_keeps_its_task(crashed, is_removed):
    table = crossing(crashed)
    if is_removed:
        table = table.filter(pl.col("step").max().over("model", "seed", "game") == 1000)
    result = compared(table, task="game", at=1000, missing="drop")
    last = table.filter(step=1000, model="new").group_by("game").agg(pl.mean("reward"))
    assert (result.design.tasks, result.verdict) == (2, "worse")
    assert result.models[1].value == approx(last["reward"].mean())


def test_runs_left_out_of_some_tasks_still_share_their_luck():
    luck = np.array([[-1.0, 0.2, 0.1, -0.6], [0.9, -0.4, 0.8, 0.6]])[:, :, None] + 0 * STEPS
    games = [curves(70 + luck + REWARDS * k / 1e4).with_columns(game=k) for k in range(12)]
    table = pl.concat([cut(games[0], 600), *games[1:]])
    (found,) = compared(table, task="game", at=1000, missing="drop").comparisons
    # With so few runs, each side is held to its own three degrees of freedom.
    assert found.p_value == approx(2 * stats.t.sf(welch(*luck[::-1, :, 0]).statistic, 3), abs=0.03)


def test_one_run_of_each_gets_no_verdict():
    for table in (one := curves(REWARDS[:, :1]).drop("seed"), one.pivot("model", values="reward")):
        (found,) = compared(table).comparisons
        assert found.verdict is None
        assert found.difference == approx(REWARDS[1, 0, -1] - REWARDS[0, 0, -1])


def test_curves_within_tasks_make_a_suite():
    tables = [curves(REWARDS * k).with_columns(game=pl.lit(f"g{k}")) for k in (1, 2)]
    result = compared(pl.concat(tables), task="game")
    assert_tested(result, *(1.5 * REWARDS[..., -1]))


def test_two_scores_at_one_step_stop():
    with pytest.raises(rg.InputError, match="two values"):
        compared(curves().rename({"seed": "machine"}), score="reward")


def test_at_needs_a_step():
    with pytest.raises(rg.InputError, match="needs step"):
        rg.compare({"a": [1, 2.5], "b": [2, 3.5]}, at="mean")


@pytest.fixture
def lightning(tmp_path):
    """As `CSVLogger` writes them: a row for each call of `log`, blank in the other columns."""
    for model, runs in zip(("old", "new"), REWARDS, strict=True):
        for version, rewards in enumerate(runs):
            lines = ["epoch,step,test_score,train_loss,val_reward"]
            for epoch, reward in enumerate(rewards):
                lines += [f"{epoch},{100 * epoch + n},,{1 / n},\r" for n in (49, 99)]
                lines += [f"{epoch},{100 * epoch + 99},,,{reward}\r"]
            lines += [f"11,{1100 + version},{rewards[-1] / 2},,"]
            folder = tmp_path / model / "lightning_logs" / f"version_{version}"
            folder.mkdir(parents=True)
            (folder / "metrics.csv").write_text("\n".join(lines))
            (folder / "hparams.yaml").write_text(f"lr: 0.1\nseed: {version}\n")
    return tmp_path


def welch(new, old):
    return stats.ttest_ind(new, old, equal_var=False)


@pytest.mark.parametrize("step", ["step", "epoch"])
@pytest.mark.parametrize("inside", ["", "{}", "{}/lightning_logs"])
def test_lightnings_versions_are_a_models_runs(lightning, inside, step):
    sources = dict.fromkeys(lightning / inside.format(model) for model in ("old", "new"))
    result = compared(*sources, step=step, score="val_reward")
    assert_tested(result, *REWARDS[..., -1], welch)
    assert outputs(result).status == "pass"


def test_a_score_that_is_logged_once_is_taken_at_any_step(lightning):
    assert_tested(compared(lightning, score="test_score"), *REWARDS[..., -1] / 2, welch)


def test_lightnings_files_are_pointed_to_the_step(lightning, flags):
    with pytest.raises(rg.InputError, match="Add --step step"):
        compared(lightning, step=None, score="val_reward")
    with pytest.raises(rg.InputError, match="Use --step step"):
        compared(lightning, step="epoch", score="train_loss")


def test_versions_with_other_settings_get_no_verdict(lightning):
    (lightning / "new/lightning_logs/version_2/hparams.yaml").write_text("lr: 0.5\nseed: 2\n")
    result = compared(lightning, score="val_reward")
    assert 'differ in "lr"' in outputs(result).message and result.p_value is None


def test_a_run_that_diverged_is_a_failure_and_not_a_short_run(lightning):
    with (lightning / "new/lightning_logs/version_1/metrics.csv").open("r+") as file:
        text = file.read().replace(str(REWARDS[1, 1, -1]), "nan")
        file.seek(0), file.truncate(), file.write(text)
    with pytest.raises(rg.InputError, match=r"version_1.*has no score"):
        compared(lightning, score="val_reward")


def ending_in(cell, table, after=800):
    is_lost = (pl.col("model") == "new") & (pl.col("seed") < 2) & (pl.col("step") > after)
    return table.with_columns(reward=pl.when(is_lost).then(pl.lit(cell)).otherwise("reward"))


@pytest.mark.parametrize("cell", [None, float("nan"), -float("inf"), "OOM"])
@pytest.mark.parametrize("every", [100, 200])
def test_a_run_diverged_however_that_was_saved(cell, every):
    sparse = curves().with_columns(reward=pl.when(pl.col("step") % every == 0).then("reward"))
    table = ending_in(cell, sparse)
    with pytest.raises(rg.InputError, match=r'"new", run "0", has no score'):
        compared(table)
    assert_tested(compared(table, at=800), *REWARDS[..., 8])
    new = np.where(np.arange(4) < 2, REWARDS[0, :, -1].min(), REWARDS[1, :, -1])
    assert_tested(compared(table, missing="worst"), REWARDS[0, :, -1], new)


def test_blank_ends_that_are_no_failure(lightning):
    # Stopped between two evaluations.
    sparse = curves().with_columns(reward=pl.when(pl.col("step") % 200 == 0).then("reward"))
    assert_tested(compared(cut(sparse, 900)), *REWARDS[..., 8])
    # Every run closes with a row that has no score.
    short = cut(curves(), 900)
    is_last = pl.col("step") == pl.col("step").max().over("model", "seed")
    closed = short.with_columns(reward=pl.when(~is_last).then("reward"))
    assert_tested(compared(closed), *REWARDS[..., 8])
    # A model's column is padded to the other's length.
    assert_tested(compared(short.pivot("model", values="reward")), *REWARDS[..., 9])
    # Stopped early, and then tested at an epoch where the others validate.
    file = lightning / "new/lightning_logs/version_1/metrics.csv"
    lines = file.read_text().splitlines()
    file.write_text("\n".join([*lines[:-4], "10,1000,0.5,,"]))
    assert_tested(compared(lightning, step="epoch", score="val_reward"), *REWARDS[..., 9], welch)


def test_the_page_plots_each_models_mean_with_its_t_interval():
    result = compared(curves())
    (shown,) = result._page_details().charts().curves
    steps, mean, reach = mean_and_reach(shown.runs["new"], 0.05)
    assert steps == approx(STEPS)
    assert mean + reach == approx(stats.ttest_1samp(REWARDS[1], 0).confidence_interval().high)
    assert "Learning curves" in result.render("html")
