"""The history: its arithmetic, and a file that survives merges, kills and other writers."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from gates.made import changed, command, outcomes, prose
from scipy import stats

import realgain as rg

OLD = outcomes()
NEW = changed(OLD, 60, 30)
STORED = Path(__file__).with_name("history-1.jsonl")


@pytest.fixture
def history(tmp_path):
    rg.history(tmp_path / "history.jsonl", start=True)
    return tmp_path / "history.jsonl"


def tried(history, new=NEW, old=OLD, **options):
    return rg.compare({"old": old, "new": new}, history=history, **options)


def idle(history, times, start=1):
    return [tried(history, changed(OLD, 20, 20, seed)) for seed in range(start, start + times)]


@pytest.mark.parametrize(("earlier", "adjusted"), [(0, 0.043266), (9, 0.089622)])
def test_the_worked_example(history, earlier, adjusted):
    idle(history, earlier)
    result = tried(history)
    assert result.p_value == pytest.approx(stats.binomtest(30, 90).pvalue)
    assert result.comparisons[0].p_adjusted == pytest.approx(adjusted, abs=1e-6)
    assert (result.verdict == "better") == (result.ci_low > 0) == (adjusted < 0.05)


def test_a_repeat_costs_nothing_under_any_name_or_order_of_rows(history):
    table = pl.DataFrame({"id": range(1000), "old": OLD, "new": NEW})
    first = rg.compare(table, history=history)
    rg.compare(table.with_columns(new=changed(OLD, 5, 5)), history=history)
    before = history.read_bytes()
    again = rg.compare(
        table.sample(fraction=1, shuffle=True, seed=0).rename({"new": "b"}), history=history
    )
    assert again.comparisons[0].p_adjusted == first.comparisons[0].p_adjusted
    assert (again.history.number, again.history.new_tries) == (1, 0)
    assert history.read_bytes() == before


def test_only_an_accepted_gain_that_becomes_the_baseline_renews_the_count(history):
    level, refused, accepted = (changed(OLD, n, 20, n) for n in (20, 90, 100))
    tried(history, level)
    assert not tried(history, refused, require="matters", min_effect=0.2)
    assert tried(history, accepted, require="better")
    baselines = (OLD, level, refused, changed(OLD, 1, 1), accepted)
    assert [tried(history, old=each).history.number for each in baselines] == [4, 5, 6, 7, 1]


def test_a_rollback_check_leaves_the_old_baseline_its_count(history):
    idle(history, 3)
    new = changed(OLD, 90, 10)
    assert tried(history, new, require="better")
    assert tried(history, OLD, new).history.number == 1
    assert idle(history, 1, start=9)[0].history.number == 5


def test_another_metric_or_seed_is_another_try_and_another_test_set_starts_afresh(history):
    label = outcomes(right=0.5, seed=5)
    old, new = (np.where(each, label, 1 - label) for each in (OLD, NEW))
    changes = ({}, {"metric": "f1"}, {"rng": 1})
    assert [tried(history, new, old, label=label, **c).history.number for c in changes] == [1, 2, 3]
    other = tried(history, new[1:], old[1:], label=label[1:])
    assert other.history.number == 1
    assert "another test set, which starts its own count" in prose(other)


def test_the_winner_of_many_gains_nothing_by_being_tried_alone(history):
    many = {"old": OLD, "new": NEW} | {f"c{n}": changed(OLD, 40, 40, n) for n in range(1, 40)}
    chosen = rg.compare(many, best=True, history=history)
    alone = tried(history)
    assert (chosen.history.new_tries, alone.history.new_tries) == (40, 0)
    assert alone.comparisons[0].p_adjusted >= chosen.comparisons[0].p_adjusted > 0.05


def test_losses_and_floors_that_the_baseline_meets_are_judged_as_without_a_history(history):
    idle(history, 3)
    gate = {"require": ["not-worse", "score>=0.77"], "min_effect": 0.01}
    result = tried(history, changed(OLD, 8, 8), **gate)
    assert result.passed and result.ci_low < -0.01
    assert not tried(history, changed(OLD, 8, 14), **gate).passed


def test_a_floor_above_the_baseline_allows_for_every_try(history):
    floor = {"require": "score>=0.8"}
    assert rg.compare({"old": OLD, "new": NEW}, **floor)
    result = tried(history, **floor)
    wilson = stats.binomtest(830, 1000).proportion_ci(1 - 0.05 / 21, "wilson")
    assert not result and result.models[1].ci_low == pytest.approx(wilson.low)
    assert tried(history, changed(OLD, 60, 0), **floor)


def test_a_late_try_on_groups_gets_the_resamples_that_its_level_needs(history):
    many = {"old": OLD} | {f"c{n}": changed(OLD, 9, 9, n) for n in range(90)}
    rg.compare(many, history=history, best=True)
    result = tried(history, changed(OLD, 190, 0), group=np.arange(1000) // 25)
    assert (result.history.number, result.verdict) == (91, "better")


def test_a_withheld_verdict_is_recorded_and_renews_nothing(history):
    label = np.random.default_rng(0).integers(3, size=300)
    good = np.where(np.arange(300) % 9, label, (label + 1) % 3)
    fair = np.where(np.arange(300) % 3, label, (label + 1) % 3)
    assert tried(history, fair, (good + 1) % 3, label=label).p_value is None
    assert tried(history, good, fair, label=label).history.number == 2


def test_it_holds_no_examples_content(history):
    ids, words = [f"secret-{n}" for n in range(1000)], np.array(["secret no", "secret yes"])
    label = outcomes(right=0.5, seed=5)
    answers = {n: words[np.where(own, label, 1 - label)] for n, own in {"a": OLD, "b": NEW}.items()}
    rg.compare(answers, label=words[label], id=ids, history=history)
    assert len(rg.history(history).tries) == 1
    assert "secret" not in history.read_text()


def test_a_file_of_version_1_still_knows_its_tries(tmp_path):
    """The hashes are part of the format: these outcomes are the file's first and third tries."""
    history = Path(shutil.copy(STORED, tmp_path))
    rows = np.arange(1000)
    label = np.array(["cat", "dog"])[rows * 7 % 11 % 2]
    wrong = np.where(label == "cat", "dog", "cat")
    old, new = (np.where(rows * rows % 97 % n, label, wrong) for n in (4, 8))
    for number, metric in ((1, "accuracy"), (3, "macro-f1")):
        result = tried(history, new, old, label=label, id=rows, metric=metric)
        assert (result.history.number, result.history.new_tries) == (number, 0)
    assert history.read_bytes() == STORED.read_bytes()
    assert [each.verdict for each in rg.history(history).tries] == [
        "better",
        "inconclusive",
        "better",
    ]


def test_the_hashes_of_a_design_and_of_a_baseline_with_gaps_are_those_of_version_1(history):
    """Stored histories hold these. If one changed, a repeated try would count as a new one."""
    rows = np.arange(1000)
    old, new = (np.where(rows * rows % 97 % n, 1.0, 0.0) for n in (4, 8))
    old[::111] = np.nan
    design = {"group": [f"g{n * n % 41}" for n in rows], "weight": 1 + rows % 3}
    tried(history, new, old, id=rows, missing="drop", **design)
    (line,) = rg.history(history).tries
    hashes = "168f5becb45426a3", "8632088777d46175", "cf3189318457ef1a"
    assert (line.test_set, line.answered, line.key) == hashes


@pytest.mark.parametrize("attributes", ["", "history.jsonl merge=union\n"])
def test_two_branches_tries_all_count_after_a_merge(history, attributes):
    def git(*words):
        user = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *user, *words], cwd=history.parent, capture_output=True)

    history.with_name(".gitattributes").write_text(attributes)
    git("init", "-b", "main"), git("add", "."), git("commit", "-m", "start"), git("branch", "other")
    for branch, seed in (("other", 1), ("main", 3)):
        git("checkout", branch), idle(history, 2, seed), git("commit", "-am", branch)
    assert git("merge", "other", "--no-edit").returncode == (not attributes)
    assert tried(history).history.number == 5


def test_a_write_cut_at_any_byte_loses_no_earlier_try(history):
    idle(history, 1)
    whole = history.read_bytes()
    line = whole.splitlines()[-1]
    for cut in range(1, len(line), 7):
        history.write_bytes(whole + line[:cut])
        assert len(rg.history(history).tries) == 1
    assert tried(history).history.number == 2
    assert history.read_bytes().startswith(whole + line[:cut] + b"\n")
    assert len(rg.history(history).tries) == 2


WRITER = """
import os, signal, sys
import numpy as np, realgain as rg
from realgain.tries import file

def killed_halfway(path, tries):
    with open(path, "ab", buffering=0) as out:
        out.write(file._line(file.plain(tries[0]))[:100])
    os.kill(os.getpid(), signal.SIGKILL)

path, seed = sys.argv[1], int(sys.argv[2])
rng, old = np.random.default_rng(seed), np.random.default_rng(0).integers(2, size=100)
print(flush=True), sys.stdin.read()
for number in range(11):
    if number == 10:
        file.append = killed_halfway
    rg.compare({"old": old, "new": rng.integers(2, size=100)}, history=path)
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
def test_two_writers_that_are_both_killed_in_mid_write(history):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, history, n], **pipes) for n in "12"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [-signal.SIGKILL] * 2
    assert sorted(each.number for each in rg.history(history).tries) == list(range(1, 21))
    assert tried(history).history.new_tries == 1  # The dead hold no lock.


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: None, "no history at"),
        (lambda text: "", "is not a history"),
        (lambda text: '{"id": 1, "score": 0}\n', "is not a history"),
        (lambda text: text + "oops\n", "line 3 is damaged"),
        (lambda text: text.replace('"key"', '"kay"'), "line 2 is damaged"),
        (lambda text: text + '{"version": 2}\n', "Upgrade realgain"),
        (lambda text: text.replace('"alpha": 0.05', '"alpha": 0.01'), "cannot change afterwards"),
    ],
)
def test_a_file_that_cannot_be_trusted_stops_the_run_and_is_left_alone(history, spoil, message):
    idle(history, 1)
    text = spoil(history.read_text())
    history.unlink() if text is None else history.write_text(text)
    with pytest.raises(rg.InputError, match=message):
        tried(history)
    assert (history.read_text() if history.exists() else None) == text


def test_the_command_shows_what_is_used_up_and_overwrites_nothing(history, capsys):
    rg.compare(
        {"old": OLD} | {f"c{n}": changed(OLD, 9, 9, n) for n in range(199)},
        best=True,
        history=history,
    )
    before, page, saved = (
        history.read_bytes(),
        history.with_suffix(".html"),
        history.with_suffix(".json"),
    )
    assert command("history", history, "--start", "--report", page, "--report", saved) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert text.startswith("Get fresh examples: 199 tries") and "3.3 times the rows" in text
    assert "The score over time" in page.read_text()
    assert rg.load(saved).to_dict() == json.loads(saved.read_text())
    assert len(rg.load(saved).to_frame()) == 199
    assert command("history", history, "--report", history) == 2
    assert history.read_bytes() == before


def test_another_column_in_the_same_role_is_another_try(history):
    rows = np.arange(1000)
    designs = [{"weight": rows % n + 1} for n in (2, 3)]
    designs += [{"group": rows % 50}, {"group": rows // 20}]
    designs += [{"slice": np.where(each, "a", "b")} for each in (rows % 2, rows < 500)]
    numbers = [tried(history, **each).history.number for each in [*designs, *designs[::2]]]
    assert numbers == [1, 2, 3, 4, 5, 6, 1, 3, 5]


def test_the_examples_that_a_candidate_lacks_or_adds_do_not_restart_the_count(history):
    def table(right, *lacking):
        rows = pl.DataFrame({"id": range(len(right)), "correct": right})
        return rows.filter(~pl.col("id").is_in(lacking))

    old = table(OLD, 1, 2)
    news = table(NEW, 3), table(NEW, 1), table(NEW, 2, 4), table(np.r_[changed(OLD, 5, 5), 1])
    assert [tried(history, new, old, missing="drop").history.number for new in news] == [1, 2, 3, 4]
    grown = tried(history, table(np.r_[NEW, 1]), table(np.r_[OLD, 1])).history
    assert (grown.number, grown.is_other_test_set) == (1, True)


@pytest.mark.parametrize(("whole", "spoilt"), [("}\n{", "}{"), ('"new"', '"new')])
def test_a_damaged_try_is_not_taken_for_a_write_cut_short(history, whole, spoilt):
    idle(history, 2)
    heading, lines = history.read_text().split("\n", 1)
    history.write_text(f"{heading}\n{lines.replace(whole, spoilt, 1)}")
    with pytest.raises(rg.InputError, match="line 2 is damaged"):
        rg.history(history)
    history.write_text(f'{heading}\n{lines}{{"version": 1, "candidate": "{{name}}')
    assert len(rg.history(history).tries) == 2


def test_a_higher_score_of_unknown_direction_is_no_accepted_gain(history):
    values = np.random.default_rng(0).normal([[5], [6], [6]], size=(3, 200))
    old, new, newer = (pl.DataFrame({"id": range(200), "turns": each}) for each in values)
    tried(history, new, old, score="turns")
    assert " higher " in prose(rg.history(history))
    assert tried(history, newer, new, score="turns").history.number == 2


def test_a_difference_without_an_interval_is_judged_as_without_a_history(history):
    old = np.arange(9.0)
    gate = {"require": "not-worse", "min_effect": 0.1, "higher_is_better": True}
    result = tried(history, old + 1, old, **gate)
    assert result and result.verdict == "inconclusive"
    assert not tried(history, old - 1, old, **gate)
