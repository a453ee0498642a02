"""Read Inspect AI's logs into one table per model. Each epoch is another attempt at an example."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from realgain import vocabulary
from realgain.errors import InputError
from realgain.findings import Doubt, Finding, OtherOptions, note
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import count, quoted
from realgain.readers.logs import fields
from realgain.readers.logs.inspect_ai import values
from realgain.readers.logs.inspect_ai.files import ZIP_MAGIC, InspectLog, read_file
from realgain.readers.logs.inspect_ai.reducers import metric_of, reducer_named
from realgain.readers.logs.log_table import Conditions, LogTable
from realgain.readers.logs.scores import choose_scores, mean_over_tasks, tasks_left_out
from realgain.readers.table import Facts, ScoreKind, Table
from realgain.records import Check
from realgain.roles import Roles

_JSON_START = re.compile(rb'\s*\{(\s*"(version|status)":\s*[\w"]+,)+\s*"eval":\s*\{')
_FIRST_MEMBER = re.compile(rb"_journal/|samples/[^/]+_epoch_|(header|summaries|reductions)\.json")
# In a zip archive, the first member's name follows a header of 30 bytes.
_FIRST_MEMBER_OFFSET = 30


def recognises(head: bytes, path: Path) -> bool:
    if head.startswith(ZIP_MAGIC):
        return bool(_FIRST_MEMBER.match(head, _FIRST_MEMBER_OFFSET)) or path.suffix == ".eval"
    return bool(_JSON_START.match(head))


def read(paths: list[Path], options: Options) -> list[Table]:
    """Read Inspect's logs into a table per model and folder, with a row for each answer."""
    models: dict[tuple[Path, str], list[InspectLog]] = {}
    for log in (read_file(path, options) for path in paths):
        _refuse_empty(log)
        models.setdefault((log.path.parent, log.header.model), []).append(log)
    return [_table(_with_distinct_tasks(logs), options) for logs in models.values()]


def _refuse_empty(log: InspectLog) -> None:
    if not log.samples:
        raise InputError(
            f'{log.path} has no samples (its status is "{log.header.status}"). '
            "Run the evaluation to its end, without --no-log-samples."
        )
    if not any(sample.scores for sample in log.samples):
        raise InputError(
            f"{log.path} has no scores: its {count(len(log.samples), 'sample')} failed or were "
            "never scored. Score them with `inspect score`, or run the evaluation again."
        )


def _with_distinct_tasks(logs: list[InspectLog]) -> list[InspectLog]:
    """Return the logs with each task name made unique.

    Logs of the same task are named after the arguments that differ, as in `task(shots=5)`.
    """
    named: dict[str, InspectLog] = {}
    for log in logs:
        header = log.header
        twins = [other.header.arguments for other in logs if other.header.task == header.task]
        differing = sorted({k for a in twins for k in a if any(b.get(k) != a[k] for b in twins)})
        arguments = ", ".join(f"{key}={header.arguments.get(key)}" for key in differing)
        task = f"{header.task}({arguments})" if arguments else header.task
        if task in named:
            raise InputError(
                f'{named[task].path} and {log.path} both hold "{header.model}" on "{task}". Give '
                "the files that you mean, as NAME=FILE: one name for runs of one model, two for "
                "two models."
            )
        named[task] = replace(log, header=replace(header, task=task))
    return list(named.values())


def _table(all_logs: list[InspectLog], options: Options) -> Table:
    origin = str(all_logs[0].path.parent if len(all_logs) > 1 else all_logs[0].path)
    chosen = _choose_scores(all_logs, origin, options)
    scorers = [key for key, _ in chosen.values() if any(key in _offered(log) for log in all_logs)]
    logs = [log for log in all_logs if not scorers or set(scorers) & set(_offered(log))]
    samples = [sample for log in logs for sample in log.samples]
    columns: dict[str, list[Any]] = {
        "task": [log.header.task for log in logs for _ in log.samples],
        "id": [sample.id for sample in samples],
        "epoch": [str(sample.epoch) for sample in samples],
        "input": [sample.content for sample in samples],
        "target": [sample.target for sample in samples],
    }
    notes: list[Finding] = [each for log in logs for each in _notes(log, options)]
    if left_out := [log.header.task for log in all_logs if log not in logs]:
        notes.append(tasks_left_out(left_out))

    scores, kinds, metrics, keys, reducers = {}, {}, [], {}, []
    for name, (key, reducer) in chosen.items():
        name = f"scores.{key}" if name in columns else name
        if reducer is None and key in scorers and not options.metric:
            reducer = _headline_reducer(logs, key, notes)
            if len(chosen) == 1 and (metric := metric_of(reducer)):
                metrics.append(metric)
            elif reducer != "mean":
                # Under its own name, so that it never meets another log's mean.
                name = f"{name}/{reducer}"
        applied = "mean" if metrics or reducer is None else reducer
        cells = [value for log in logs for value in values.numbers(log, key, applied)]
        keys[name] = key
        # The best of eight answers beats the best of two, so such a reducer needs equal epochs.
        # The mean and pass@k do not.
        if applied != "mean" and not metric_of(applied):
            reducers.append(applied)
        # To Inspect, only a full mark is a pass.
        scores[name] = [v and float(v >= 1) for v in cells] if metrics else cells
        if key not in scorers or any(values.is_grade(s.scores.get(key)) for s in samples):
            kinds[name] = ScoreKind(higher_is_better=key in scorers)

    details = [sample.details for sample in samples]
    frame = fields.frame_of(columns | scores, details, "metadata.", scores)
    conditions = [each for log in logs for each in _conditions(log, scorers, reducers)]
    if options.planned is not None and all(sample.finished for sample in samples):
        order = sorted(range(len(samples)), key=lambda row: samples[row].finished)
        frame, conditions = frame[order], [conditions[row] for row in order]
    differing = [
        values.differing_total(log, key, name, len(log.samples) / len(samples))
        for log in logs
        for name, key in keys.items()
    ]
    detail_names = fields.detail_names(columns | scores, details, "metadata.")
    notes += _mean_over_groups(logs, scorers, frame, detail_names, options)
    notes += _on_clusters(logs, detail_names, options)
    return LogTable(
        frame=frame,
        origin=origin,
        path=Path(origin),
        model=logs[0].header.model,
        roles=Roles(id=("task", "id"), draw="epoch", input=("input",), score=tuple(scores)),
        should_match=("target",),
        facts=Facts(scores=kinds, metrics=tuple(metrics), notes=tuple(notes)),
        conditions=conditions,
        differing_totals=list(filter(None, differing)),
    )


def _conditions(log: InspectLog, keys: list[str], reducers: list[str]) -> Iterator[Conditions]:
    """Yield how each answer was produced: settings such as temperature, its scorer, any failure."""
    # `keys` names the scores being compared. `reducers` names any rules, such as "max", that
    # combine an example's attempts. Their result depends on the number of attempts.
    header, epochs = log.header, Counter(sample.id for sample in log.samples)

    def is_chosen(scorer: str) -> bool:
        return any(key == scorer or key.startswith(f"{scorer}.") for key in keys)

    chosen = {name: options for name, options in header.graders.items() if is_chosen(name)}
    arguments = {k: v for k, v in header.arguments.items() if k not in vocabulary.SECRET}
    settings: dict[str, str | dict[str, str]] = {**header.settings, "the task": arguments}
    if any("model_graded" in name and chosen[name]["model"] == "default" for name in chosen):
        settings["the grader is the model itself,"] = header.model
    for sample in log.samples:
        failure = next((why for name, why in sample.failures.items() if is_chosen(name)), None)
        reduced = {f'epochs under "{name}",': str(epochs[sample.id]) for name in reducers}
        yield Conditions(
            failure=failure,
            at_limit=sample.at_limit,
            limits=header.limits,
            settings=settings,
            grader={**chosen, **reduced, "task_version": header.version},
        )


def _on_clusters(
    logs: list[InspectLog], columns: dict[str, str], options: Options
) -> Iterator[Doubt]:
    """Flag a suspected mistake if the log marks groups of related examples but `group` is unset.

    Treating related examples as independent can make a difference look more certain than it is.
    """
    key = next((log.header.cluster for log in logs if log.header.cluster in columns), None)
    if key is not None and not options.named("group"):
        yield Doubt(
            code="groups",
            headline="the task's own clusters were not counted",
            message=f'Inspect clusters this task\'s standard error by "{key}".',
            remedy=f"Add {flag('group', columns[key])}.",
            reading=OtherOptions("with those clusters as groups", {"group": columns[key]}),
        )


def _choose_scores(
    logs: list[InspectLog], origin: str, options: Options
) -> dict[str, tuple[str, str | None]]:
    """Choose the scores to compare. Return {name to display: (score's key in the log, reducer)}.

    A reducer, such as "max", combines the scores of repeated attempts at one example. It is None
    unless the user wrote `scorer/reducer`.
    """
    offered = dict.fromkeys(name for log in logs for name in _offered(log))
    costs = dict.fromkeys(name for log in logs for s in log.samples for name in s.costs)
    named = {str(name): str(name).rpartition("/") for name in options.named("score")}
    reduced = {
        n: (key, r) for n, (key, _, r) in named.items() if key in offered and reducer_named(r)
    }
    chosen = choose_scores(
        offered,
        options,
        origin,
        lambda name: name.split(".", 1) if name in offered else (),
        on_request=[*costs, *reduced],
    )
    return {name: reduced.get(key, (key, None)) for name, key in chosen.items()}


def _offered(log: InspectLog) -> list[str]:
    names = dict.fromkeys(name for sample in log.samples for name in sample.scores)
    # A scorer of dicts marks an unscored sample with one NaN, under its own name.
    return [name for name in names if not any(other.startswith(f"{name}.") for other in names)]


def _headline_reducer(logs: list[InspectLog], key: str, notes: list[Finding]) -> str:
    """Return the name of the rule, such as "max", that Inspect used to combine repeated attempts.

    Returns "mean" if realgain cannot reproduce that rule. If the rule was not the mean, a message
    for the user is appended to `notes`.
    """
    has_epochs = any(sample.epoch > 1 for log in logs for sample in log.samples)
    reducers = list(dict.fromkeys(log.header.reducer for log in logs))
    if not has_epochs or reducers == ["mean"]:
        return "mean"
    as_mean = flag("score", f"{key}/mean")
    if len(reducers) == 1 and reducer_named(reducers[0]):
        message = f'Epochs are reduced by "{reducers[0]}", as in Inspect; {as_mean} averages them.'
        notes.append(note(message))
        return reducers[0]
    notes.append(
        Doubt(
            headline="Inspect does not average the epochs",
            message=f"Inspect reduced the epochs by {quoted(reducers)}; this compares their mean.",
            remedy=f"Save the reduced scores as a table, or confirm the mean with {as_mean}.",
        )
    )
    return "mean"


def _mean_over_groups(
    logs: list[InspectLog],
    scorers: list[str],
    frame: pl.DataFrame,
    columns: dict[str, str],
    options: Options,
) -> tuple[Finding, ...]:
    totals = [log.header.totals[key] for log in logs for key in scorers if key in log.header.totals]
    if (key := next((t.over for t in totals if t.over in columns), None)) is None:
        return ()
    reason = f'Inspect reports the mean over the values of "{key}", and this pools the samples.'
    # An example's epochs count as one row of its group.
    groups = frame.unique(["task", "id"])[columns[key]]
    return mean_over_tasks(reason, groups, options)


def _notes(log: InspectLog, options: Options) -> Iterator[Check]:
    header = log.header
    if scored := sum(bool(sample.errored and sample.scores) for sample in log.samples):
        yield note(f"{log.path}: as in Inspect, {count(scored, 'score')} after an error count.")
    if others := sum(sample.fell_back for sample in log.samples):
        message = f"{log.path}: a fallback model answered {count(others, 'sample')}."
        yield Check(
            "outputs", "warn", message, "To test the model alone, run it without fallbacks."
        )
    if header.status == "started" and options.planned is not None:
        return
    if header.status != "success":
        yield Check(
            "same-examples",
            "warn",
            f'{log.path} did not finish (its status is "{header.status}"), and the samples that '
            "finish first tend to be the easy ones.",
            "Complete it with `inspect eval-retry`.",
        )
    elif header.planned is not None and len(log.samples) < header.planned:
        yield Check(
            "same-examples",
            "warn",
            f"{log.path} holds {len(log.samples):,} of {count(header.planned, 'sample')}.",
            "Use the log as Inspect wrote it, from a run without early stopping.",
        )
