"""Reads each task's overall score and its uncertainty from two lm-eval results files."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from realgain import vocabulary
from realgain.claims.evidence import Contest, Evidence, Score
from realgain.claims.files import text_of
from realgain.errors import InputError
from realgain.flags import flag
from realgain.phrases import count, quoted
from realgain.stats.welch import welch_of_summaries

# Enough examples for the t distribution to be the normal one.
_MANY = 10**9
_CONDITIONS = {"versions": "version", "n-shot": "number of shots", "n-samples": "number of samples"}


@dataclass(frozen=True)
class _Total:
    task: str
    value: float
    error: float | None
    examples: float

    @property
    def score(self) -> Score:
        error = f" ± {self.error:.4f}" if self.error is not None else ""
        return Score(self.value, f"{self.value:.4f}{error}")


@dataclass(frozen=True)
class Totals:
    score: str
    contests: dict[str, Contest]
    higher_is_better: bool | None
    notes: list[str]


def read(paths: list[Path], score: str | None) -> Totals:
    """Read two lm-eval results files, and test the difference in `score` on each shared task."""
    logs, names = [_log(path) for path in paths], _model_names(paths)
    score = _chosen(logs, score)
    old, new = (_totals(log, score) for log in logs)
    if not (shared := sorted(old.keys() & new.keys())):
        raise InputError(f'{paths[0]} and {paths[1]} have no task with "{score}" in common.')
    contests = {name: _contest(names, old[name], new[name], logs) for name in shared}
    notes = [
        "The totals do not pair the answers, so only a large gap shows. Run lm-eval with "
        "--log_samples, and compare its samples."
    ]
    if lone := sorted(old.keys() ^ new.keys()):
        notes.append(f"Left out, as only one file has them: {quoted(lone)}.")
    metric = score.partition(",")[0]
    said = {
        _of_task(logs[0], "higher_is_better", old[name].task, {}).get(metric) for name in shared
    }
    by_name = {"gain": True, "loss": False}.get(vocabulary.direction(metric))
    direction = said.pop() if len(said) == 1 and None not in said else by_name
    return Totals(score, contests, direction, notes)


def _log(path: Path) -> dict[str, Any]:
    try:
        log = json.loads(text_of(path))
    except (json.JSONDecodeError, RecursionError):
        log = None
    results = log.get("results") if isinstance(log, dict) else None
    if not isinstance(results, dict) or not all(isinstance(r, dict) for r in results.values()):
        raise InputError(
            f"{path} is not a results file of lm-eval. claim takes two of those, two scores or "
            "one table. For predictions, use compare."
        )
    return dict(log)


def _model_names(paths: list[Path]) -> list[str]:
    """Return names for the two models, taken from their result files' names or folders.

    If neither tells the two apart, they are "baseline" and "candidate".
    """
    stems, folders = [p.stem for p in paths], [p.resolve().parent.name for p in paths]
    choices = [folders, stems] if stems[0].startswith("results") else [stems, folders]
    return next((each for each in choices if len(set(each)) == 2), ["baseline", "candidate"])


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _chosen(logs: list[dict[str, Any]], score: str | None) -> str:
    keys = {
        key
        for log in logs
        for totals in log["results"].values()
        for key, value in totals.items()
        if _is_number(value) and "_stderr" not in key
    }
    metrics = sorted({key.partition(",")[0] for key in keys})
    if score is None and len(metrics) == 1:
        return metrics[0]
    if score is None or score not in (*keys, *metrics):
        problem = f"no {quoted([score])}" if score else count(len(metrics), "score")
        example = flag("score", next(iter(metrics), "acc"))
        raise InputError(
            f"These files have {problem}. Choose from {quoted(metrics, 20)}: {example}."
        )
    return score


def _of_task(log: dict[str, Any], field: str, task: str, otherwise: Any = None) -> Any:
    by_task = log.get(field)
    found = by_task.get(task) if isinstance(by_task, dict) else None
    return found if otherwise is None or isinstance(found, type(otherwise)) else otherwise


def _totals(log: dict[str, Any], score: str) -> dict[str, _Total]:
    """Return each task's overall `score` and its standard error, from an lm-eval results file.

    A task that was scored with several of lm-eval's answer filters has an entry for each.
    """
    found = {}
    for task, totals in log["results"].items():
        for key, value in totals.items():
            metric, comma, kind = key.partition(",")
            if score not in (key, metric) or not _is_number(value):
                continue
            error = totals.get(f"{metric}_stderr{comma}{kind}")
            error = error if _is_number(error) else None
            examples = _of_task(log, "n-samples", task, {}).get("effective")
            if not _is_number(examples):
                # The standard error of a share gives away its number of examples.
                examples = value * (1 - value) / error**2 + 1 if error and 0 < value < 1 else _MANY
            name = task if kind in ("", "none") else f"{task}, {kind}"
            found[name] = _Total(task, value, error, max(round(examples), 2))
    return found


def _contest(names: list[str], old: _Total, new: _Total, logs: list[dict[str, Any]]) -> Contest:
    scores = {names[0]: old.score, names[1]: new.score}
    for field, words in _CONDITIONS.items():
        first, second = (_of_task(log, field, old.task) for log in logs)
        if None not in (first, second) and first != second:
            return Contest(scores=scores, untested=f"the task's {words} differs between the files")
    if not (old.error and new.error):
        return Contest(scores=scores, untested="there is no standard error above zero")
    examples = np.full(2, float(min(old.examples, new.examples)))
    variances = np.array([old.error, new.error]) ** 2 * examples
    gap = new.value - old.value
    inference = welch_of_summaries(gap, variances, examples)
    # Pairing the answers could show any gap that is not zero.
    evidence = Evidence(inference, inference.p_value or 0, 0 if gap else 1)
    return Contest(scores=scores, pairs={(names[0], names[1]): evidence})
