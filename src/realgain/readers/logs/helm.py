"""Read HELM's run folders, pooling each model's scenarios into one table."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.readers.logs import fields
from realgain.readers.logs.json_log import Entry, JsonLog, LogSummary
from realgain.readers.logs.json_stream import first_keys, open_json
from realgain.readers.logs.log_table import (
    CUT_OFF,
    PROMPT_CUT,
    Conditions,
)
from realgain.readers.logs.scores import mean_over_tasks
from realgain.readers.table import Table
from realgain.vocabulary import direction

_COST = re.compile(r"num_(prompt|completion|output)_tokens|inference_\w*runtime")
_BOOKKEEPING = re.compile(r"(num|finish_reason|training)_\w+|batch_size|prompt_truncated")
_FAILURES = {"prompt_truncated": PROMPT_CUT, "finish_reason_length": CUT_OFF}
_SETTINGS = ("method", "max_train_instances", "temperature", "stop_sequences", "instructions")
_TOKENS_OF_A_CHOICE = 5
"""Up to this `max_tokens`, a cut-off answer is no failure: only a choice's letter is wanted."""


@dataclass(frozen=True)
class _RunSpec:
    model: str | None = None
    scenario: str = "unnamed"
    """The scenario's name with its arguments, such as `mmlu:subject=anatomy`."""
    max_tokens: int | None = None
    settings: dict[str, str] = field(default_factory=dict)


def _entries(instance: dict[str, Any]) -> Iterator[Entry]:
    """Yield the scores and costs of one example in a HELM log, which HELM calls an instance."""
    # HELM's main results leave out perturbed copies of an example, such as those with typos added.
    stats = [s for s in instance["stats"] if not s["name"].get("perturbation")]
    if instance.get("perturbation") or not stats:
        return
    means = {stat["name"]["name"]: stat.get("mean") for stat in stats}
    costs = {name: mean for name, mean in means.items() if _COST.fullmatch(name)}
    scores = {n: m for n, m in means.items() if n not in costs and not _BOOKKEEPING.fullmatch(n)}
    yield Entry(
        {"instance_id": instance["instance_id"]},
        # The likeliest choice leads the list that the user is shown.
        dict(sorted(scores.items(), key=lambda score: direction(score[0]) != "gain")),
        costs,
        higher_is_better={name: direction(name) == "gain" or None for name in scores},
        details={"split": None} | {k: v for k, v in stats[0]["name"].items() if k != "name"},
        draw=int(instance["train_trial_index"]),
        conditions=Conditions(
            failure=next((_FAILURES[n] for n in _FAILURES if means.get(n)), None)
        ),
    )


_LOG = JsonLog(
    tool="HELM",
    keys={"instance_id", "train_trial_index", "stats"},
    entries=_entries,
    draw="train_trial_index",
)


def recognises(head: bytes, path: Path) -> bool:
    return _LOG.recognises(head, path) or (
        _is_totals(path) and {"name", "count", "sum_squared"} <= first_keys(head, path)
    )


def _is_totals(path: Path) -> bool:
    return path.name.removesuffix(".gz") == "stats.json"


def _instances_file(path: Path) -> Path:
    """Return the per-instance file to read: `path` itself, or the one beside a `stats.json`."""
    if found := _beside(path, "per_instance_stats.json") if _is_totals(path) else path:
        return found
    raise InputError(
        f"{path} has only totals, and no per_instance_stats.json lies beside it. Copy the run's "
        "whole folder."
    )


def read(paths: list[Path], options: Options) -> list[Table]:
    """Read HELM's logs into a table for each model, with the examples of all its benchmarks."""
    models: dict[str | Path, dict[str, Path]] = {}
    for path in dict.fromkeys(map(_instances_file, paths)):
        spec = _run_spec(path)
        model, scenario = spec.model, spec.scenario
        if (first := models.setdefault(model or path, {}).setdefault(scenario, path)) != path:
            raise InputError(
                f'{first.parent} and {path.parent} both hold "{model}" on "{scenario}". Give the '
                "run folders that you mean, as NAME=FOLDER."
            )
    return [
        _table(runs, model if isinstance(model, str) else None, options)
        for model, runs in models.items()
    ]


def _table(runs: dict[str, Path], model: str | None, options: Options) -> Table:
    by_scenario = {
        scenario: [
            replace(entry, id={"scenario": scenario, **entry.id}, model=model)
            for entry in _instances(path, options)
        ]
        for scenario, path in runs.items()
    }
    folder = next(iter(runs.values())).parent
    folder = folder if len(runs) == 1 else folder.parent
    entries = [entry for run in by_scenario.values() for entry in run]
    table = _LOG.table(entries, LogSummary(), folder, options)
    sizes = Counter(table.frame["scenario"])
    # The only scenario's sub-splits can be tested as tasks. Among several, totals must do.
    by_sub_split = len(runs) == 1 and "sub_split" in table.frame
    differing = [
        replace(total, share=sizes[name] / sizes.total(), remedy=_remedy(run, total.remedy))
        for name, run in by_scenario.items()
        for total in _LOG.differing_totals(
            run, _totals(runs[name], run, by_sub_split), table.facts.scores, runs[name].parent
        )
    ]
    column = "sub_split" if by_sub_split else "scenario"
    reason = f"HELM gives each {column.replace('_', '-')} the same weight, and this pools them."
    is_uneven = table.frame[column].value_counts()["count"].n_unique() > 1
    notes = (
        *table.facts.notes,
        *(mean_over_tasks(reason, table.frame[column], options) if is_uneven else ()),
    )
    return replace(table, facts=replace(table.facts, notes=notes), differing_totals=differing)


def _remedy(run: list[Entry], otherwise: str) -> str:
    if not any(entry.details.get("sub_split") for entry in run):
        return otherwise
    return (
        "HELM averages the scenario's sub-splits. Compare its run folders alone, with "
        f"{flag('task', 'sub_split')}."
    )


def _instances(path: Path, options: Options) -> list[Entry]:
    """Read a HELM file into one entry per example. If it has a test split, keep only that."""
    # Each family of metrics writes its own record.
    merged: dict[tuple[str, object], Entry] = {}
    for entry in _LOG.parse(path, options)[0]:
        key = entry.id["instance_id"], entry.draw
        known = merged.get(key, entry)
        merged[key] = replace(
            known,
            scores={**known.scores, **entry.scores},
            costs={**known.costs, **entry.costs},
            higher_is_better={**known.higher_is_better, **entry.higher_is_better},
            conditions=entry.conditions if entry.conditions.failure else known.conditions,
        )
    entries = list(merged.values())
    entries = [entry for entry in entries if entry.details["split"] == "test"] or entries
    # If a provider returns no tokens, HELM counts 0 throughout.
    logged = {name for entry in entries for name, cost in entry.costs.items() if cost}
    spec = _run_spec(path)
    return [
        replace(
            entry,
            costs={name: cost for name, cost in entry.costs.items() if name in logged},
            conditions=_conditions(entry.conditions.failure, spec),
        )
        for entry in entries
    ]


def _conditions(failure: str | None, spec: _RunSpec) -> Conditions:
    if spec.max_tokens is None:
        return Conditions(failure=failure, settings=spec.settings)
    is_meant = failure == CUT_OFF and spec.max_tokens <= _TOKENS_OF_A_CHOICE
    return Conditions(
        failure=None if is_meant else failure,
        at_limit=failure == CUT_OFF,
        limits={"max_tokens": str(spec.max_tokens)},
        settings=spec.settings,
    )


def _beside(path: Path, name: str) -> Path | None:
    candidates = (path.with_name(name), path.with_name(f"{name}.gz"))
    return next((each for each in candidates if each.is_file()), None)


def _run_spec(path: Path) -> _RunSpec:
    if (file := _beside(path, "run_spec.json")) is None:
        return _RunSpec()
    with open_json(file, _LOG.tool) as stream:
        spec = stream.value()
        # The run's own name also holds the model and its settings.
        name = spec["scenario_spec"]["class_name"].rpartition(".")[2]
        name = name.removesuffix("Scenario").lower()
        arguments = sorted(spec["scenario_spec"].get("args", {}).items())
        scenario = f"{name}:{','.join(f'{key}={value}' for key, value in arguments)}".rstrip(":")
        adapter = spec["adapter_spec"]
        return _RunSpec(
            fields.text(adapter["model"]),
            fields.text(scenario),
            int(adapter["max_tokens"]) if "max_tokens" in adapter else None,
            {key: fields.setting(adapter[key]) for key in _SETTINGS if key in adapter},
        )


def _totals(path: Path, run: list[Entry], pooled: bool) -> dict[str, float]:
    """Return the mean that HELM reports for each statistic in `stats.json`; {} without that file.

    HELM may give a mean for each part (`sub_split`) of the test split. These are averaged equally
    or, if `pooled`, weighted by each part's number of entries in `run`.
    """
    if (file := _beside(path, "stats.json")) is None:
        return {}
    sizes = Counter(entry.details.get("sub_split") for entry in run)
    means: dict[str, dict[str | None, float]] = {}
    with open_json(file, _LOG.tool) as stream:
        for stat in stream.items():
            name = stat["name"]
            is_plain = name.get("split") == run[0].details["split"] and not name.get("perturbation")
            if is_plain and "mean" in stat and name.get("sub_split") in sizes:
                means.setdefault(name["name"], {})[name.get("sub_split")] = float(stat["mean"])
    return {
        name: fmean(parts.values(), [sizes[part] for part in parts] if pooled else None)
        for name, parts in means.items()
    }
