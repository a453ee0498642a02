"""The anchor, floors, relative margins, the rule for slices, and named gates."""

import numpy as np
import polars as pl
import pytest
from gates.made import changed, command, outcomes, prose
from scipy import stats

import realgain as rg
from realgain.cli.output import Output
from realgain.options.declaring import declared_in
from realgain.options.named_gates import OUTPUT_KEYS

OLD = outcomes()
GATE = {"require": "not-worse", "min_effect": 0.01}


def write(path, right):
    pl.DataFrame({"id": range(len(right)), "correct": right}).write_csv(path)
    return path


def test_fifteen_small_losses_are_stopped():
    release = outcomes(10_000, 0.902)
    drifting = anchored = release
    for step in range(15):
        new = changed(drifting, 10, 40, step)
        assert rg.compare({"old": drifting, "new": new}, **GATE)
        drifting, new = new, changed(anchored, 10, 40, step)
        if rg.compare({"old": anchored, "new": new}, anchor=release, **GATE):
            anchored = new
    assert drifting.mean() == pytest.approx(0.857)
    assert anchored.mean() == pytest.approx(0.896)


def test_an_anchor_is_a_file_a_column_or_the_baseline_itself(tmp_path):
    models = {"release": changed(OLD, 40, 0), "old": OLD, "new": changed(OLD, 2, 2)}
    release, old, new = (write(tmp_path / f"{name}.csv", own) for name, own in models.items())
    alone = rg.compare(release, new, **GATE)
    for result in (
        rg.compare(old, new, anchor=release, **GATE),
        rg.compare(pl.DataFrame(models), baseline="old", anchor="release", **GATE),
    ):
        assert [(each.name, each.met) for each in result.requirements] == [
            ("not-worse", True),
            ("anchor", False),
        ]
        assert (len(result.comparisons), result.anchor.ci_low) == (1, alone.ci_low)
        assert prose(result).startswith("Gate failed: against release")
    result.save(tmp_path / "result.json")
    assert str(rg.load(tmp_path / "result.json")) == str(result)
    assert rg.compare(old, new, anchor=old, **GATE)
    with pytest.raises(rg.InputError, match="is no file, and none of the models"):
        rg.compare(old, new, anchor="relase.csv", **GATE)
    with pytest.raises(rg.InputError, match="overwrite an input"):
        rg.compare(old, new, anchor=release, **GATE).save(release)


def test_an_anchor_beside_lazy_frames_has_them_read():
    frames = {"old": OLD, "new": changed(OLD, 2, 2), "release": changed(OLD, 40, 0)}
    old, new, release = (pl.DataFrame({"id": range(1000), "correct": x}) for x in frames.values())
    result = rg.compare({"old": old.lazy(), "new": new.lazy()}, anchor=release, **GATE)
    assert result.anchor.difference == pytest.approx(-0.04)


def test_a_doubt_about_the_anchor_fails_the_gate():
    label = np.random.default_rng(0).integers(3, size=300)
    fair = np.where(np.arange(300) % 3, label, (label + 1) % 3)
    options = {"label": label, "anchor": (label + 1) % 3, "min_effect": 0.05}
    result = rg.compare({"old": fair, "new": fair}, **options)
    assert not result.passed
    assert "but anchor may number the classes another way" in prose(result)
    assert rg.compare({"old": fair, "new": fair}, accept="outputs", **options).passed


@pytest.mark.parametrize("tried", [1, 20])
def test_a_floor_goes_by_the_candidates_own_interval(tried):
    models = {"old": OLD, "new": changed(OLD, 30, 10)}
    low, high = stats.binomtest(820, 1000).proportion_ci(1 - 0.05 / tried, "wilson")
    floors = [
        f"score>={low - 1e-4}",
        f"score>={low + 1e-4}",
        f"score<={high + 1e-4}",
        f"score<={100 * high - 0.01}%",
    ]
    result = rg.compare(models, require=floors, tried=tried)
    assert [each.met for each in result.requirements] == [True, False, True, False]
    assert f"could be as low as {low:.2%}" in prose(result)


@pytest.mark.parametrize("missed", [0, 1])
def test_a_floor_on_recall_near_100_percent_is_judged_by_the_positives(missed):
    label = outcomes(500, 0.06)
    models = {"old": changed(label, 9, 9), "new": changed(label, 9, missed)}
    result = rg.compare(models, label=label, metric="recall", require="recall>=0.85")
    wilson = stats.binomtest(30 - missed, 30).proportion_ci(method="wilson")
    assert (result.models[1].ci_low, result.passed) == (pytest.approx(wilson.low), not missed)


def test_a_floor_counts_undeclared_groups_and_failures():
    rng, user = np.random.default_rng(0), np.arange(1000) // 50
    right = (rng.random(1000) < np.linspace(0.5, 1, 20)[rng.permutation(20)][user]) * 1
    table = pl.DataFrame(
        {"id": range(1000), "user_id": user, "old": right, "new": changed(right, 9, 9)}
    )
    options = {"models": ["old", "new"], "require": "score>=0.7"}
    assert not rg.compare(table, **options)
    assert rg.compare(table, accept=["groups", "time-order"], **options)

    failing = {
        "old": OLD * 1.0,
        "new": np.where(rng.random(1000) < 0.15, np.nan, changed(OLD, 9, 9)),
    }
    result = rg.compare(failing, missing="drop", require="score>=0.75")
    assert result.models[1].ci_low > 0.75 and result.requirements[0].blocked_by


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (rg.compare, {"require": "score<=70"}, "outside the range"),
        (rg.compare, {"require": "score>0.7"}, "recall>=0.7"),
        (rg.compare, {"require": "recall>=0.7"}, "not compared here"),
        (rg.compare, {"require": "score>=0.7", "planned": 2000}, "unfinished"),
        (rg.rank, {"require": "score>=0.7"}, "leaderboard"),
        (rg.compare, {"min_effect": "10%"}, "could mean two things"),
        (rg.compare, {"min_effect": "-1%"}, "must be a number"),
        (rg.plan, {"min_effect": "10%"}, "cannot be a percentage here"),
        (rg.compare, {"anchor": OLD}, "largest loss to allow"),
    ],
)
def test_what_cannot_be_judged_is_refused(call, options, message):
    with pytest.raises(rg.InputError, match=message):
        call({"old": OLD, "new": changed(OLD, 30, 10)}, **options)


@pytest.mark.parametrize("option", [{"best": True}, {"anchor": "a"}, {"history": "h.jsonl"}])
def test_battles_refuse_what_needs_the_rows(option, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rg.history("h.jsonl", start=True)
    battles = pl.DataFrame({"model_a": "a", "model_b": "b", "winner": ["model_a", "model_b"] * 20})
    with pytest.raises(rg.InputError, match="cannot be used with battles"):
        rg.compare(battles, **option)


def test_battles_take_a_floor_and_the_rule_for_slices():
    winner = np.where(OLD, "model_b", "model_a")
    winner[::10] = "tie"
    battles = pl.DataFrame({"model_a": "a", "model_b": "b", "winner": winner})
    battles = battles.with_columns(topic=pl.Series(["rare"] * 3 + ["usual"] * 997))
    options = {"slice": "topic", "require": ["better", "rating>=50"]}
    assert not rg.compare(battles, **options)
    assert rg.compare(battles, require_slices="no-loss", **options)


def test_a_relative_margin_is_a_share_of_the_baselines_value():
    label, errors = np.arange(500.0) % 37, np.random.default_rng(0).normal(size=500)
    models = {"old": label + errors, "new": label + 1.05 * errors}
    options = {"label": label, "metric": ["mae", "rmse"], "require": "not-worse"}
    result = rg.compare(models, min_effect="10%", **options)
    margins = {"mae": 0.1 * np.abs(errors).mean(), "rmse": 0.1 * np.mean(errors**2) ** 0.5}
    assert result.passed and result.settings.min_effect == pytest.approx(margins, rel=1e-3)
    assert not rg.compare(models, min_effect={"mae": "4%", "rmse": 1}, **options)


@pytest.mark.parametrize(
    ("broken", "passing"),
    [(20, ["no-loss", "none"]), (60, ["none"]), (0, ["all", "no-loss", "none"])],
)
def test_what_each_slice_must_show(broken, passing):
    new = np.concatenate([changed(OLD, 150, 0), changed(OLD, 20, broken)])
    options = {"slice": np.repeat(["a", "b"], 1000), "require": "better"}
    models, rules = {"old": np.tile(OLD, 2), "new": new}, ("all", "no-loss", "none")
    assert [r for r in rules if rg.compare(models, require_slices=r, **options)] == passing


@pytest.mark.parametrize("require", ["better", "not-worse"])
@pytest.mark.parametrize(("margin", "passes"), [(0.04, True), (0.02, False)])
def test_a_guarded_slice_may_lose_what_is_shown_not_to_matter(require, margin, passes):
    new = np.concatenate([changed(OLD, 150, 0), changed(OLD, 0, 20)])
    options = {"slice": np.repeat(["a", "b"], 1000), "require": require, "min_effect": margin}
    result = rg.compare({"old": np.tile(OLD, 2), "new": new}, require_slices="no-loss", **options)
    assert (result.comparisons[2].verdict, result.passed) == ("worse", passes)
    assert ("the loss may exceed the 2 points allowed" in prose(result)) != passes


@pytest.mark.parametrize("rule", ["none", "no-loss"])
@pytest.mark.parametrize("options", [{}, {"best": True}, {"correction": "holm"}, {"tried": 3}])
def test_slices_that_need_not_meet_the_gate_leave_the_overall_result_alone(rule, options):
    models = {"old": OLD, "a": changed(OLD, 62, 30), "b": changed(OLD, 63, 30, 1)}
    gate = {"require": ["better", "score>=0.78"], **options}
    parts = {"slice": np.arange(1000) % 4}
    plain, every = (rg.compare(models, **gate, **each) for each in ({}, parts))
    result = rg.compare(models, **gate, **parts, require_slices=rule)
    count = len(plain.comparisons)
    assert result.passed and result.comparisons[:count] == plain.comparisons
    assert result.comparisons[count:] == every.comparisons[count:]
    assert result.comparisons[0].p_adjusted < every.comparisons[0].p_adjusted
    assert "judged as without" in " ".join(result.render(verbose=True).split())


def test_slices_that_are_only_reported_fail_no_required_check():
    options = {"slice": np.arange(1000) // 333, "require_slices": "none", "min_effect": 0.03}
    models, checks = {"old": OLD, "new": changed(OLD, 60, 5)}, ["effect-size", "sample-size"]
    result = rg.compare(models, require=["better", *checks], **options)
    assert result.passed and "points (95% CI" in prose(result)


def test_a_hold_is_not_explained_as_cannot_tell():
    rng, patient = np.random.default_rng(3), np.arange(1000) // 40
    lean = {"old": 0, "new": np.linspace(-0.35, 0.5, 25)[rng.permutation(25)][patient]}
    table = {name: (rng.random(1000) < 0.5 + own) * 1 for name, own in lean.items()}
    table = pl.DataFrame({"id": range(1000), "patient_id": patient} | table)
    text = prose(rg.compare(table, models=list(lean)))
    assert text.startswith("Hold: the gain") and "Cannot tell" not in text


def test_nothing_reassures_about_an_anchor_that_failed():
    result = rg.compare({"old": OLD, "new": changed(OLD, 2, 2)}, anchor=changed(OLD, 90, 0), **GATE)
    text = prose(result)
    assert "Against old, the whole interval is within" in text and "Choose by cost" not in text
    assert "Anchor Against anchor: score -9.00 points" in text


def test_a_gate_says_when_a_few_rows_decide():
    rng = np.random.default_rng(0)
    old = rng.normal(size=300)
    new = old + rng.normal(0, 0.01, 300) + np.where(np.arange(300) % 150 == 7, 20, 0)
    result = rg.compare(
        {"old": old, "new": new}, higher_is_better=True, require="not-worse", min_effect=1
    )
    assert not result and "a few extreme rows decide" in prose(result)
    gate = {"higher_is_better": True, "require": "not-worse", "accept": "assumptions"}
    assert rg.compare({"old": old, "new": new}, min_effect=1, **gate)
    assert not rg.compare({"old": new, "new": old}, min_effect=0.1, **gate)
    rounded = {"old": old, "new": old + (new - old) / 1000}
    result = rg.compare(rounded, higher_is_better=True, require="not-worse", min_effect=1)
    assert result and result.comparisons[0].few_rows_decide


def test_a_headline_names_the_candidate_whose_verdict_is_held():
    label = np.random.default_rng(0).integers(3, size=300)
    old = np.where(np.arange(300) % 3, label, (label + 1) % 3)
    models = {"old": old, "a": np.roll(old - label, 1) + label, "b": 2 - label, "c": old}
    models["a"] %= 3
    text = prose(rg.compare(models, label=label))
    assert text.startswith("Hold b: b may number the classes another way. As given, ")
    assert ". Of the others: Neither" in text
    assert text.count("another way") == 1


# Named gates


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A project's folder, seen from a folder inside it that has a pyproject.toml of its own."""
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner" / "pyproject.toml").write_text("[project]\nname = 'inner'")
    monkeypatch.chdir(tmp_path / "inner")
    write(tmp_path / "release.csv", changed(OLD, 40, 0))
    write("old.csv", OLD), write("new.csv", changed(OLD, 2, 2))
    return tmp_path


def test_a_gates_anchor_may_have_a_slash_in_its_name(project):
    (project / "realgain.toml").write_text('[gates.release]\nanchor = "org/first=release.csv"')
    result = rg.compare("old.csv", "new.csv", gate="release", **GATE)
    assert result.anchor.comparisons[0].baseline == "org/first"


@pytest.mark.parametrize(
    ("file", "table"), [("pyproject", "tool.realgain.gates"), ("realgain", "gates")]
)
def test_a_named_gate_serves_the_command_and_python(project, file, table, capsys):
    (project / f"{file}.toml").write_text(
        f"[{table}.release]\nmin-effect = 0.01\nrequire = ['not-worse']\nstrict = true\n"
        "anchor = 'release.csv'\nhistory = 'h.jsonl'\nreport = 'page.txt'"
    )
    rg.history(project / "h.jsonl", start=True)
    assert command("compare", "old.csv", "new.csv", "--gate", "release") == 1
    assert f'gate "release" in ../{file}.toml' in " ".join(
        (project / "page.txt").read_text().split()
    )
    assert command("compare", "old.csv", "new.csv", "--gate", "release", "--min-effect", 0.1) == 0
    result = rg.compare("old.csv", "new.csv", gate="release")
    assert [each.name for each in result.requirements] == ["not-worse", "strict", "anchor"]
    assert (result.passed, result.history.new_tries) == (False, 0)
    assert rg.compare("old.csv", "new.csv").requirements == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[gates.a]\nmin-efect = 1", r'realgain\.toml, gate "a": "min-efect" .* Use min-effect'),
        ("[gates.a]\nstrict = 'false'", "strict takes true or false"),
        ("[gates.a]\nalpha = 5", 'gate "a": alpha= must be'),
        ("[gates.a]\nlabel = {x = 1}", "label takes text"),
        ("[gates.b]", 'no gate "a" in .*Use "b"'),
        ("[gate.a]", 'no setting "gate"'),
        ("[gates]\nstrict = true", "is in no gate"),
        ("[gates.a", "not valid TOML"),
    ],
)
def test_a_mistake_in_a_gate_stops_the_run(project, text, message):
    (project / "realgain.toml").write_text(text)
    with pytest.raises(rg.InputError, match=message):
        rg.compare("old.csv", "new.csv", gate="a")


def test_python_knows_every_key_that_only_the_command_takes():
    assert set(OUTPUT_KEYS) == set(declared_in(Output))


LANGUAGE = np.where(np.arange(1000) % 10 == 0, "fr", "en")


def in_languages(values, name="correct"):
    return pl.DataFrame({"id": range(1000), name: values, "language": LANGUAGE})


@pytest.mark.parametrize(("broken", "passes"), [(3, True), (8, False)])
@pytest.mark.parametrize("options", [{"tried": 50}, {"best": True, "tried": 50}])
def test_more_candidates_do_not_hide_a_loss_on_a_guarded_slice(options, broken, passes):
    new = np.where(LANGUAGE == "en", changed(OLD, 150, 10), OLD)
    new[np.flatnonzero(OLD * (LANGUAGE == "fr"))[:broken]] = 0
    models = {"old": in_languages(OLD), "new": in_languages(new)}
    gate = {"slice": "language", "require": "better", "require_slices": "no-loss"}
    assert bool(rg.compare(models, **gate, **options)) == passes


def test_a_guard_without_a_requirement_is_refused():
    with pytest.raises(rg.InputError, match="only beside a requirement"):
        rg.compare({"old": OLD, "new": OLD}, slice=LANGUAGE, require_slices="no-loss")


@pytest.mark.parametrize(
    ("rule", "lacking", "passes"),
    [("all", 1, False), ("no-loss", 1, False), ("none", 1, True), ("all", 2, True)],
)
def test_a_slice_that_only_the_candidate_lacks_fails_the_gate(rule, lacking, passes):
    right = {"new": changed(OLD, 190, 0), "old": OLD}
    for name in list(right)[:lacking]:
        right[name] = np.where(LANGUAGE == "fr", np.nan, right[name])
    models = {name: in_languages(right[name]) for name in ("old", "new")}
    result = rg.compare(models, slice="language", missing="drop", require_slices=rule, **GATE)
    assert bool(result) == passes


def test_rows_that_the_anchor_never_saw_do_not_lower_the_bar():
    models = {"old": in_languages(OLD), "new": in_languages(OLD)}
    anchor = in_languages(np.where(LANGUAGE == "fr", np.nan, changed(OLD, 30, 0)))
    assert rg.compare(models, anchor=anchor, missing="worst", **GATE)
    with pytest.raises(rg.InputError, match="The anchor lacks 100 rows"):
        rg.compare(models, anchor=anchor.drop_nans(), missing="worst", **GATE)


@pytest.mark.parametrize("anchor", ["./seed=*.csv", "release=seed={seed}.csv"])
def test_a_gates_anchor_may_be_a_pattern(project, anchor):
    for seed in range(3):
        write(project / f"seed={seed}.csv", changed(OLD, 40, 0, seed))
    (project / "realgain.toml").write_text(f"[gates.a]\nmin-effect = 0.01\nanchor = '{anchor}'")
    result = rg.compare("old.csv", "new.csv", gate="a")
    assert not result and result.anchor.difference == pytest.approx(-0.04)


@pytest.mark.parametrize(
    ("key", "message"),
    [("anchor = 'old.csv'", "there is no"), ("anchor = ''", "empty"), ("min_effect = 1", "Keep")],
)
def test_a_gate_that_could_be_misread_stops_the_run(project, key, message):
    (project / "realgain.toml").write_text(f"[gates.a]\nmin-effect = 0.01\n{key}")
    with pytest.raises(rg.InputError, match=message):
        rg.compare("old.csv", "new.csv", gate="a")


def test_a_relative_margin_that_a_slice_could_read_two_ways_is_refused():
    noise = np.random.default_rng(0).lognormal(0, 0.05, (2, 1000))
    old = np.where(LANGUAGE == "fr", 10, 200) * noise[0]

    def gate(slower):
        new = old * noise[1] * np.where(LANGUAGE == "fr", slower, 1)
        models = {"old": in_languages(old, "latency"), "new": in_languages(new, "latency")}
        return rg.compare(models, slice="language", require="not-worse", min_effect="10%")

    assert gate(1.05)
    with pytest.raises(rg.InputError, match='in the slice "fr"'):
        gate(2)
