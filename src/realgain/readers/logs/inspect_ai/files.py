"""Parse one Inspect log, `.eval` or `.json`, skipping its transcripts."""

import re
import string
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from realgain import vocabulary
from realgain.errors import InputError
from realgain.files_read import note_read
from realgain.options import Options, several
from realgain.progress import track
from realgain.readers import limits
from realgain.readers.files import open_bytes
from realgain.readers.logs import fields
from realgain.readers.logs.json_stream import JsonStream, open_json, stream_json
from realgain.readers.logs.log_table import (
    CUT_OFF,
    EMPTY,
    UNGRADED,
    UNPARSED,
)

ZIP_MAGIC = b"PK\x03\x04"
_MAKER = "Inspect"
_HEADER_FIELDS = {"status", "eval", "plan", "results"}
_SAMPLE_FIELDS = {
    *("id", "epoch", "input", "choices", "files", "target", "scores", "metadata"),
    *("error", "invalidation", "model_usage", "total_time", "working_time", "completed_at"),
    *("output", "limit", "model_fallbacks"),
}
_FAILURES = {
    "invalid_response_format": UNPARSED,
    "no_response": EMPTY,
    "grader_failed": UNGRADED,
    "scoring_failed": UNGRADED,
}
"""The kind of failure, by a score's `reason`."""
_OLDER_FAILURES = {"Scoring pattern not matched": UNPARSED, "Grade not found": UNGRADED}
"""The same by the start of a score's `explanation`, for older logs that have no `reason`."""
_LIMITS = (
    "message_limit",
    "turn_limit",
    "token_limit",
    "time_limit",
    "working_limit",
    "cost_limit",
)
_SETTINGS = ("temperature", "top_p", "reasoning_effort", "reasoning_tokens", "system_message")
# Metrics that give a total's uncertainty, and are not a total themselves.
_SPREAD = re.compile(r"(.*[_/])?(std|stderr|var|ci|lower|upper)\d*(_.*)?")
_CACHED_TOKENS = ("input_tokens_cache_read", "input_tokens_cache_write")


@dataclass(frozen=True)
class LoggedSample:
    """One attempt (epoch) at one example in an Inspect log, with its scores and costs."""

    id: str
    epoch: int
    content: str
    target: str
    scores: dict[str, Any]
    """By scorer, or by `scorer.key` where its value is a dict."""
    costs: dict[str, float]
    errored: bool
    finished: str
    """When the sample finished, in ISO form. Empty in older logs."""
    details: dict[str, str | None]
    failures: dict[str, str]
    """By scorer: why its score may not reflect the answer."""
    at_limit: bool
    fell_back: bool
    """Whether another model answered in place of the one under test."""


@dataclass(frozen=True)
class HeaderTotal:
    """The overall value, such as the accuracy, that an Inspect log reports for one scorer."""

    value: float
    reducer: str
    over: str | None
    """The key of the metadata, if the total is the mean over its groups."""
    own: dict[str, float]
    """The task's own metrics, if it reports no accuracy or mean. `value` is then the first."""


@dataclass(frozen=True)
class LogHeader:
    """What an Inspect log says about the evaluation as a whole."""

    model: str
    task: str
    version: str
    arguments: dict[str, str]
    status: str
    planned: int | None
    """Samples times epochs."""
    reducer: str
    totals: dict[str, HeaderTotal]
    cluster: str | None
    """The key of the metadata by which the task clusters its standard error."""
    limits: dict[str, str]
    settings: dict[str, str]
    graders: dict[str, dict[str, str]]
    """Each scorer's options."""


@dataclass(frozen=True)
class InspectLog:
    path: Path
    header: LogHeader
    samples: list[LoggedSample]


def read_file(path: Path, options: Options) -> InspectLog:
    """Parse an Inspect log, whether it is a zip archive (`.eval`) or JSON."""
    with open_bytes(path) as content:
        zipped = content.read(len(ZIP_MAGIC)) == ZIP_MAGIC
    return _read_zip(path, options) if zipped else _read_json(path, options)


def _read_json(path: Path, options: Options) -> InspectLog:
    header: dict[str, Any] = {}
    samples = []
    with open_json(path, _MAKER) as stream:
        for key in stream.keys():  # noqa: SIM118
            if key == "samples":
                entries = track(stream.entries("[]"), f"Reading {path.name}")
                samples = [_sample(stream, header["eval"]["model"], options) for _ in entries]
            elif key in _HEADER_FIELDS:
                header[key] = stream.value()
            else:
                stream.skip()
        return InspectLog(path, _header(header), samples)


def _read_zip(path: Path, options: Options) -> InspectLog:
    # The members are packed with Zstandard, which older standard libraries cannot unpack.
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        note_read(path)
        with zipfile.ZipFile(path) as archive:
            # A sample that was run again is written again, and the last one counts.
            members = {member.filename: member for member in archive.infolist()}
            if sum(member.file_size for member in members.values()) > limits.MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path} unpacks to more than the limit of "
                    f"{limits.MAX_UNPACKED_BYTES / 1024**3:g} GB. Save its scores as a table."
                )
            # An unfinished run has no header yet. The summaries would be quicker to read than
            # the samples, but they shorten the inputs and the metadata.
            first = "header.json" if "header.json" in members else "_journal/start.json"
            with archive.open(first) as raw, stream_json(raw, f"{path}, {first}", _MAKER) as stream:
                header = _header(stream.fields(_HEADER_FIELDS))
            samples = []
            names = [n for n in members if n.startswith("samples/") and n.endswith(".json")]
            for name in track(names, f"Reading {path.name}", len(names)):
                with (
                    archive.open(name) as raw,
                    stream_json(raw, f"{path}, {name}", _MAKER) as stream,
                ):
                    samples.append(_sample(stream, header.model, options))
    except InputError:
        raise
    except (
        *(zipfile.BadZipFile, ZstdError, zlib.error, EOFError, OSError),
        *(KeyError, ValueError, RuntimeError),
    ) as error:
        raise InputError(f"{path} is cut short or corrupt ({error}). Copy it again.") from None
    return InspectLog(path, header, samples)


def _header(header: dict[str, Any]) -> LogHeader:
    run, results = header["eval"], header.get("results") or {}
    totals: dict[str, HeaderTotal] = {}
    for score in results.get("scores") or []:
        scorer, name = score.get("scorer", score["name"]), score["name"]
        if total := _total(score):
            totals.setdefault(name if name == scorer else f"{scorer}.{name}", total)
    planned = results.get("total_samples")
    config = run.get("config") or {}
    generation = (run.get("model_generate_config") or {}) | (
        (header.get("plan") or {}).get("config") or {}
    )
    limits = {key: config.get(key) for key in _LIMITS} | {
        "max_tokens": generation.get("max_tokens")
    }
    metrics = [
        m for score in results.get("scores") or [] for m in (score.get("metrics") or {}).values()
    ]
    clusters = (fields.text(c) for m in metrics if (c := (m.get("params") or {}).get("cluster")))
    return LogHeader(
        model=fields.text(run["model"]),
        task=fields.text(run["task"]),
        # A new version marks a breaking change. In 2-A, the letter is only about the interface.
        version=fields.text(run.get("task_version", 0)).partition("-")[0],
        arguments={
            key: fields.brief(_without_secrets(value))
            for key, value in (run.get("task_args") or {}).items()
        },
        status=header.get("status", "started"),
        planned=None if planned is None else int(planned),
        reducer=fields.text((config.get("epochs_reducer") or ["mean"])[0]),
        totals=totals,
        cluster=next(clusters, None),
        limits={key: fields.setting(value) for key, value in limits.items()},
        settings={key: fields.setting(generation.get(key)) for key in _SETTINGS},
        graders={fields.text(s["name"]): _grader(s, run) for s in run.get("scorers") or []},
    )


def _without_secrets(value: Any) -> Any:
    """Return `value` without any dict entries named like secrets (API keys, URLs), at any depth."""
    if isinstance(value, dict):
        return {k: _without_secrets(v) for k, v in value.items() if k not in vocabulary.SECRET}
    return list(map(_without_secrets, value)) if isinstance(value, list) else value


def _grader(scorer: dict[str, Any], run: dict[str, Any]) -> dict[str, str]:
    """Return a scorer's options as text, with the name of its grading model under "model".

    The name is "default" if the scorer uses no model, or if the model under test grades itself.
    """
    options = dict(scorer.get("options") or {})
    model = options.pop("model", None)
    if model is None and "model_graded" in scorer["name"]:
        model = (run.get("model_roles") or {}).get(options.get("model_role") or "grader")
    name = model.get("model") if isinstance(model, dict) else model
    return {key: fields.setting(value) for key, value in (options | {"model": name}).items()}


def _total(score: dict[str, Any]) -> HeaderTotal | None:
    metrics = score.get("metrics") or {}
    # The metric `grouped` gives a value for each group, and then one for all.
    over_groups = [m for m in metrics.values() if (m.get("params") or {}).get("all") == "groups"]
    metric = (
        over_groups[-1] if over_groups else metrics.get("accuracy") or metrics.get("mean") or {}
    )
    own = {
        fields.text(name): each["value"]
        for name, each in metrics.items()
        if not (metric or _SPREAD.fullmatch(name) or "group_key" in (each.get("params") or {}))
        and isinstance(each.get("value"), int | float)
    }
    if not isinstance(value := next(iter(own.values()), metric.get("value")), int | float):
        return None
    over = fields.text(metric["params"]["group_key"]) if over_groups else None
    return HeaderTotal(value, fields.text(score.get("reducer") or "mean"), over, own)


def _sample(stream: JsonStream, model: str, options: Options) -> LoggedSample:
    sample = stream.fields(_SAMPLE_FIELDS)
    scores: dict[str, Any] = {}
    if not sample.get("invalidation"):
        for scorer, score in (sample.get("scores") or {}).items():
            value = score["value"]
            if isinstance(value, dict):
                scores |= {fields.text(f"{scorer}.{key}"): part for key, part in value.items()}
            else:
                scores[fields.text(scorer)] = value
    return LoggedSample(
        id=fields.text(sample["id"]),
        epoch=int(sample["epoch"]),
        content=fields.document([*_input_parts(sample), *_answers(sample), sample.get("files")]),
        target=fields.brief(sample.get("target")),
        scores=scores,
        # A crash would look cheap.
        costs=_costs(sample, model) if scores else {},
        errored=bool(sample.get("error")),
        finished=fields.text(sample.get("completed_at") or ""),
        details=fields.details(sample.get("metadata") or {}, options),
        failures={
            fields.text(scorer): failure
            for scorer, score in (sample.get("scores") or {}).items()
            if (failure := _failure(score, sample.get("output") or {}))
        },
        at_limit=bool(sample.get("limit")),
        fell_back=bool(sample.get("model_fallbacks")),
    )


def _failure(score: dict[str, Any], output: dict[str, Any]) -> str | None:
    stops = {choice.get("stop_reason") for choice in output.get("choices") or []}
    if stops & {"max_tokens", "model_length"}:
        return CUT_OFF
    explanation = str(score.get("explanation"))
    older = (failure for start, failure in _OLDER_FAILURES.items() if explanation.startswith(start))
    is_blank = score.get("answer") == "" and score["value"] == "I"
    return _FAILURES.get(score.get("reason", "")) or next(older, UNPARSED if is_blank else None)


def _costs(sample: dict[str, Any], model: str) -> dict[str, float]:
    """Return the time, tokens and money that one example took, as {name: amount}.

    Tokens and money are those of `model`, without those of any other model that graded it.
    """
    by_model = sample.get("model_usage") or {}
    usages = [by_model[model]] if model in by_model else list(by_model.values())
    costs = {name: sample.get(name) for name in ("total_time", "working_time")}
    for name in ("total_tokens", "input_tokens", "output_tokens", "reasoning_tokens", "total_cost"):
        if usages and all(usage.get(name) is not None for usage in usages):
            parts = (name, *_CACHED_TOKENS) if name == "input_tokens" else (name,)
            costs[name] = sum(usage.get(part) or 0 for usage in usages for part in parts)
    return {name: float(cost) for name, cost in costs.items() if cost is not None}


def _answers(sample: dict[str, Any]) -> list[str]:
    """Return a question's answer choices and then its correct answers, in one list.

    Both are sorted, so that shuffling the choices does not change the list.
    """
    choices = sample.get("choices") or []
    by_letter = dict(zip(string.ascii_uppercase, choices, strict=False))
    right = [by_letter.get(target, target) for target in several(sample.get("target"))]
    return [*sorted(choices), *sorted(right)]


def _input_parts(sample: dict[str, Any]) -> list[str]:
    """Return the texts of a sample's input messages, without the system prompt."""
    if isinstance(sample["input"], str):
        return [sample["input"]]
    asked = [message for message in sample["input"] if message.get("role") != "system"]
    parts = []
    for content in (message["content"] for message in asked or sample["input"]):
        for part in [{"text": content}] if isinstance(content, str) else content:
            if "text" in part:
                parts.append(part["text"])
            else:
                # A log may hold a picture, a reference to it or nothing, so only the id is sure.
                parts.append(f"[{part['type']} {fields.digest(sample['id'])}]")
    return parts
