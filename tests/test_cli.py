import csv
import io
import json
import os
import shlex
import signal
import stat
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from pytest import approx

import realgain as rg
from realgain.cli import main
from realgain.cli.commands import app
from realgain.flags import command_line


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """The new model is better by 0.03, from 0.00945 to 0.05078."""
    monkeypatch.chdir(tmp_path)
    order = np.random.default_rng(0).permutation(1000)
    counts = [800, 35, 65, 100]  # Both right, only the old one, only the new one, neither.
    old, new = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], counts, axis=1)[:, order]
    label = np.arange(1000) // 2 % 2
    for name, right in {"old": old, "new": new}.items():
        columns = {"id": range(1000), "label": label, "prediction": label ^ (1 - right)}
        pl.DataFrame(columns).write_csv(f"{name}.csv")
    pl.DataFrame({"id": range(1000), "old": old, "new": new}).write_csv("wide.csv")


@pytest.fixture
def run(monkeypatch, capsys):
    def command(arguments):
        monkeypatch.setattr(sys, "argv", ["realgain", *shlex.split(arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert "Traceback" not in out + err
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return command


def test_the_answer_comes_first_and_fits_eighty_columns(run):
    done = run("compare old.csv new.csv")
    assert (done.status, done.err) == (0, "")
    assert done.out.startswith("new is better than old")
    assert "\x1b" not in done.out
    assert max(map(len, done.out.splitlines())) <= 80


@pytest.mark.parametrize(
    ("arguments", "call"),
    [
        ("compare old.csv new.csv", lambda: rg.compare("old.csv", "new.csv")),
        (
            "compare wide.csv --models new,old",
            lambda: rg.compare("wide.csv", models=["new", "old"]),
        ),
        ("rank wide.csv --alpha 0.01", lambda: rg.rank("wide.csv", alpha=0.01)),
        ("compare wide.csv --min-effect 0", lambda: rg.compare("wide.csv", min_effect=0)),
        (
            "compare wide.csv --test bootstrap --rng 5 --resamples 500 --tried 3",
            lambda: rg.compare("wide.csv", test="bootstrap", rng=5, resamples=500, tried=3),
        ),
        (
            "compare old.csv new.csv --metric f1 --metric mae --min-effect f1=0.01",
            lambda: rg.compare("old.csv", "new.csv", metric=["f1", "mae"], min_effect={"f1": 0.01}),
        ),
        ("plan wide.csv --difference 0.01", lambda: rg.plan("wide.csv", difference=0.01)),
        ("claim 91.2% 92.5% --rows 1000", lambda: rg.claim("91.2%", "92.5%", rows=1000)),
        (
            "claim 80.0 81.2 --sd 0.4,0.9 --runs 8,4 --min-effect 0.5",
            lambda: rg.claim("80.0", "81.2", sd=(0.4, 0.9), runs=(8, 4), min_effect=0.5),
        ),
        ("audit old.csv", lambda: rg.audit("old.csv")),
    ],
)
def test_the_json_equals_the_python_result(run, arguments, call):
    with command_line():  # Messages name options as flags, or as keywords.
        expected = call().to_dict()
    assert json.loads(run(f"{arguments} --format json").out) == expected


def test_the_json_has_the_promised_fields(run):
    found = json.loads(run("compare wide.csv --format json --require better").out)
    promised = {
        "settings": "alpha correction family_size min_effect roles",
        "design": "rows effective_rows groups runs folds datasets",
        "models": "name metric slice value ci_low ci_high",
        "comparisons": "baseline candidate metric slice higher_is_better test difference ci_low "
        "ci_high p_value p_adjusted verdict practical details",
        "checks": "code status message remedy details",
        "requirements": "name met",
    }
    assert found["schema"] == 1
    assert rg.__version__ in found["signature"]
    for key, fields in promised.items():
        record = found[key][0] if isinstance(found[key], list) else found[key]
        assert set(fields.split()) <= record.keys()


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--baseline new", 0),
        ("--require better", 0),
        ("--require better --baseline new", 1),
        ("--require matters --min-effect 0.009", 0),
        ("--require matters --min-effect accuracy=0.01", 1),
        ("--require not-worse --min-effect 0.06 --baseline new", 0),
        ("--require not-worse --min-effect 0.05 --baseline new", 1),
        ("--require better --require leakage", 1),
    ],
)
def test_the_exit_status_says_whether_every_requirement_was_met(run, options, status):
    done = run(f"compare old.csv new.csv {options}")
    assert done.status == status
    assert "accuracy" in done.out


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("compare", "SOURCE"),
        ("compare old.csv absent.csv", "absent.csv"),
        ("compare old.csv", "two models"),
        ("compare wide.csv --group patient", "patient"),
        ("compare wide.csv --alpha five", "--alpha"),
        ("compare wide.csv --alpha nan", "--alpha"),
        ("compare wide.csv --format yaml", "--format"),
        ("compare wide.csv --examples --no-examples", "not both"),
        ("compare wide.csv --frobnicate", "--frobnicate"),
        ("compare wide.csv --min-effect 1%", "--min-effect"),
        ("compare wide.csv --min-effect 0.1 --min-effect 0.2", "--min-effect"),
        ("compare wide.csv --min-effect accuracy=0.1 --min-effect accuracy=0.2", "--min-effect"),
        ("compare old.csv new.csv --threshold 0.38 --threshold 0.558", "--threshold"),
        ("compare wide.csv --require matters", "--min-effect"),
        ("compare wide.csv --report absent/page.html", "absent"),
        ("compare wide.csv --plot chart.bmp", "--plot"),
        ("compare old.csv new.csv --metric no_such_module:metric", "no_such_module"),
        ("plan --difference 0.01", "--discordance"),
        ("audit old.csv --require better", "--require"),
    ],
)
def test_bad_input_exits_with_two_and_names_the_cause(run, arguments, named):
    done = run(arguments)
    assert (done.status, done.out) == (2, "")
    assert named in done.err


@pytest.mark.parametrize("fault", [ZeroDivisionError, ValueError, BaseException])
def test_an_internal_error_exits_with_three(run, monkeypatch, fault):
    def broken(*sources, **options):
        raise fault("broken")

    monkeypatch.delenv("REALGAIN_TRACEBACK", raising=False)
    monkeypatch.setattr(rg, "compare", broken)
    done = run("compare wide.csv")
    assert (done.status, done.out) == (3, "")
    assert "broken" in done.err


@pytest.mark.parametrize(
    "arguments",
    [
        "old.csv new.csv --report new.csv",
        "a=old.csv b=new.csv --report ./new.csv",
        "old.csv new.csv --report link.html",
        "wide.csv --train new.csv --report new.csv",
        ". --baseline old --report new.csv",
    ],
)
def test_an_input_is_never_overwritten(run, arguments):
    Path("link.html").symlink_to("new.csv")
    before = Path("new.csv").read_bytes()
    done = run(f"compare {arguments}")
    assert (done.status, Path("new.csv").read_bytes()) == (2, before)
    assert "overwrite" in done.err


def test_the_page_is_written_even_when_a_requirement_is_not_met(run):
    assert run("compare wide.csv --baseline new --require better --report page.html").status == 1
    assert "<html" in Path("page.html").read_text(encoding="utf-8")


def test_a_dash_reads_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("wide.csv").read_bytes())))
    (comparison,) = json.loads(run("compare - --format json").out)["comparisons"]
    assert comparison["p_value"] == approx(0.003518, abs=1e-6)


def test_one_name_on_several_files_makes_them_runs(run):
    found = json.loads(run("compare a=old.csv a=new.csv b=new.csv --format json").out)
    assert (found["design"]["runs"], found["comparisons"][0]["test"]) == (2, "two-way-t")


def test_a_custom_metric_is_found_in_the_working_directory(run):
    Path("my_own_metrics.py").write_text(
        "import realgain\n"
        "misses = realgain.Metric(lambda y, p: (y != p).sum(), higher_is_better=False)\n"
    )
    done = run(
        "compare old.csv new.csv --metric my_own_metrics:misses --resamples 200 --format json"
    )
    (comparison,) = json.loads(done.out)["comparisons"]
    assert (comparison["difference"], comparison["verdict"]) == (-30, "better")


@pytest.mark.parametrize(("format", "mark"), [("markdown", "|"), ("latex", r"\toprule")])
def test_other_formats_are_printed(run, format, mark):
    assert mark in run(f"compare wide.csv --format {format}").out


def test_plan_prints_the_rows_needed(run):
    assert "4,876" in run("plan --difference 0.01 --discordance 0.06").out


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("", "compare rank claim audit plan demo"),
        ("compare", "--group --min-effect --require --tried"),
        ("rank", "--correction"),
        ("audit", "--train"),
        ("plan", "--discordance"),
    ],
)
def test_help_lists_the_options(run, command, shown):
    done = run(f"{command} --help" + "-all" * bool(command))
    assert done.status == 0
    assert [word for word in shown.split() if word not in done.out] == []
    assert not set("<{") & set(done.out), "Python's types mean nothing to a user"


def test_version(run):
    assert run("--version").out == f"realgain {rg.__version__}\n"


def test_the_demos_saved_files_give_the_demos_difference(run):
    demo = json.loads(run("demo --save copy --format json").out)["comparisons"][0]
    again = rg.compare("copy/logistic.csv", "copy/svm.csv").comparisons[0]
    assert (again.p_value, again.difference) == (demo["p_value"], demo["difference"])


def test_the_demo_runs_in_its_own_process_on_an_ascii_terminal():
    done = subprocess.run(
        [sys.executable, "-m", "realgain", "demo"],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"accuracy" in done.stdout


def test_a_clean_gate_takes_at_most_fourteen_lines_and_verbose_gives_the_rest(run):
    run("demo --save .")
    command = "compare logistic.csv svm.csv --min-effect 0.005 --require matters"
    brief, whole = run(command).out, run(f"{command} --verbose").out
    assert len(brief.splitlines()) <= 14
    assert "Exact McNemar" in whole
    assert "Exact McNemar" not in brief
    assert "What svm changed, by class" in whole


@pytest.mark.parametrize("command", ["compare", "rank", "plan"])
def test_help_is_short_and_points_to_the_rest(run, command):
    short, whole = run(f"{command} --help").out, run(f"{command} --help-all").out
    assert len(short.splitlines()) <= 45
    assert ("--label" in short, "--help-all" in short, "--period" in short) == (True, True, False)
    assert all(word in whole for word in ("--period", "macro-f1", "wilcoxon"))


def test_help_loads_no_large_library():
    arguments = ["-X", "importtime", "-m", "realgain", "compare", "--help"]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert loaded & {"click", "numpy", "polars", "scipy"} == {"click"}


def test_a_repeated_single_option_stops_every_command(run):
    tried = set()
    for name, command in app.commands.items():
        for each in command.params:
            if each.param_type_name == "option" and not (each.multiple or each.is_flag):
                words = [f"{each.opts[0]}=1", each.opts[0], "2"]
                with pytest.raises(rg.InputError, match="given 2 times"):
                    command.make_context(name, words)
                tried.add((name, each.name))
    assert {("claim", "runs"), ("demo", "save"), ("plan", "sd"), ("audit", "train")} <= tried
    done = run("compare wide.csv --alpha 0.1 --alpha=0.01")
    assert (done.status, done.out, "--alpha" in done.err) == (2, "", True)
    assert run("compare old.csv new.csv --metric f1 --metric mcc --verbose --verbose").status == 0


@pytest.mark.parametrize("rest", ["--report --require=better", "--changes --strict"])
def test_a_missing_value_does_not_swallow_the_gate(run, rest):
    done = run(f"compare new.csv old.csv {rest}")
    assert (done.status, "has no value" in done.err) == (2, True)


def test_claim_tells_a_misspelt_flag_from_a_negative_score(run):
    done = run("claim --row 1000 91% 92%")
    assert (done.status, "--rows" in done.err.splitlines()[-1]) == (2, True)
    done = run("claim -105.2 -.5 --sd 3,4 --runs 5 --format json")
    assert json.loads(done.out)["comparisons"][0]["difference"] == approx(104.7)


def test_an_empty_source_is_not_the_working_directory(run, monkeypatch):
    Path("here").mkdir()
    Path("old.csv").rename("here/old.csv")
    monkeypatch.chdir("here")
    assert run("compare '' ../new.csv --require better").status == 2
    assert "is empty" in run("audit ../new.csv --train '' --require leakage").err
    assert run("compare . ../new.csv --require better").status == 0


def test_a_closed_standard_input_is_bad_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    assert run("compare old.csv -").status == run("claim -").status == 2


def test_a_report_without_a_name_replaces_no_predictions(run):
    before = Path("wide.csv").read_bytes()
    assert run("rank --report wide.csv old.csv new.csv").status == 2
    assert Path("wide.csv").read_bytes() == before


def test_a_tilde_after_an_equals_sign_is_the_home_folder(run, monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert run("compare wide.csv --report=~/out.md").status == 0
    assert Path("out.md").exists()


@pytest.mark.parametrize(
    ("error", "status"), [(KeyboardInterrupt, 130), (EOFError, 3), (SystemExit, 3)]
)
def test_a_run_that_is_cut_short_neither_passes_nor_fails_the_gate(run, monkeypatch, error, status):
    def stop(*_, **__):
        raise error

    monkeypatch.setattr(rg, "compare", stop)
    assert run("compare wide.csv --require better").status == status


def test_a_metric_from_a_script_that_exits_passes_no_gate(run):
    Path("exits.py").write_text("import sys\nsys.exit(0)\n")
    done = run("compare new.csv old.csv --metric exits:score --require better")
    assert (done.status, "cannot be loaded" in done.err) == (2, True)


def test_the_help_that_an_unknown_metric_points_to_lists_the_metrics(run):
    pointed = run("compare old.csv new.csv --metric nope").err.partition(" lists them all")[0]
    assert "macro-f1" in run(f"compare {pointed.split()[-1]}").out


def test_a_report_is_what_its_name_says(run):
    assert run("compare wide.csv --report out.json --report out.md --report out.html").err == ""
    assert (Path("out.md").read_text()[:3], Path("out.html").read_text()[:2]) == ("###", "<!")
    assert "one file" in run("compare wide.csv --report out.md --report ./out.md").err
    assert rg.load("out.json").verdict == "better"
    done = run("compare wide.csv --report out.pdf")
    assert (done.status, "--plot out.pdf" in done.err) == (2, True)


def test_changes_lists_every_example_that_was_fixed_or_broken(run):
    assert run("compare old.csv new.csv --changes changes.csv").status == 0
    kinds = [row["change"] for row in csv.DictReader(io.StringIO(Path("changes.csv").read_text()))]
    assert (kinds.count("fixed"), kinds.count("broken")) == (65, 35)
    assert "overwrite" in run("compare old.csv new.csv --changes new.csv").err


@pytest.mark.parametrize(
    ("option", "suffix"), [("changes", "csv"), ("report", "json"), ("report", "txt")]
)
def test_an_output_replaces_only_its_own_kind_of_file(run, option, suffix):
    for name in ("old", "new"):
        Path(f"{name}.csv").rename(f"{name}.txt")
    Path(f"third.{suffix}").write_text("[1, 0]\n")
    done = run(f"compare --{option} third.{suffix} old.txt new.txt")
    assert (done.status, Path(f"third.{suffix}").read_text()) == (2, "[1, 0]\n")
    Path(f"out.{suffix}").touch()
    for more in ("--verbose", "", ""):
        assert run(f"compare --{option} out.{suffix} old.txt new.txt {more}").status == 0


@pytest.mark.parametrize("option", ["report", "changes"])
def test_a_dash_is_no_name_for_an_output(run, option):
    assert (run(f"compare wide.csv --{option} -").status, Path("-").exists()) == (2, False)


posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes and signals")


@posix
@pytest.mark.parametrize(("options", "status"), [("--format json", 0), ("--baseline new", 1)])
def test_a_closed_pipe_keeps_the_files_and_the_status(options, status):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = f"-m realgain compare wide.csv --require better --report out.md {options}".split()
    done = subprocess.run([sys.executable, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, b"Error" in done.stderr) == (status, False)
    assert "Gate" in Path("out.md").read_text("utf-8")


@posix
@pytest.mark.parametrize(
    ("line", "stream", "status"),
    [("--help", "stdout", 0), ("rank --help", "stdout", 0), ("rank --nope", "stderr", 2)],
)
def test_a_closed_pipe_keeps_the_status_of_help_and_usage(run, monkeypatch, line, stream, status):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed, monkeypatch.context() as patch:
        patch.setattr(sys, stream, closed)
        assert run(line).status == status


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_no_fault_in_realgain_and_costs_no_verdict(run, monkeypatch):
    done = run("compare wide.csv --changes /dev/full")
    assert (done.status, "No space left" in done.err) == (2, True)
    assert done.out.startswith("new is better")
    with Path("/dev/full").open("w") as full:
        monkeypatch.setattr(sys, "stdout", full)
        done = run("compare wide.csv")
    assert (done.status, "Cannot write the output: No space left" in done.err) == (2, True)


@posix
def test_special_files_and_permissions_are_left_as_they_are(run):
    os.mkfifo("pipe.md")
    reader = os.open("pipe.md", os.O_RDONLY | os.O_NONBLOCK)
    run("compare wide.csv --report pipe.md")
    assert Path("pipe.md").is_fifo()
    assert b"new is better" in os.read(reader, 100)
    os.close(reader)
    Path("private.md").touch(0o600)
    run("compare wide.csv --report private.md")
    assert stat.S_IMODE(Path("private.md").stat().st_mode) == 0o600
    assert "new is better" in Path("private.md").read_text("utf-8")


@posix
def test_ctrl_c_while_the_libraries_load_prints_no_traceback():
    script = f"""
import runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
def interrupt(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        signal.raise_signal({int(signal.SIGINT)})
sys.addaudithook(interrupt)
runpy.run_module("realgain", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", script, "demo"], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")
