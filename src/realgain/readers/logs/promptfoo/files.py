"""Parse one file of promptfoo's results, JSON or JSON Lines, without keeping the output text."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from realgain.options import Options
from realgain.progress import track
from realgain.readers.files import head_of
from realgain.readers.logs import fields
from realgain.readers.logs.json_stream import JsonStream, first_keys, open_json
from realgain.readers.logs.log_table import (
    CUT_OFF,
    EMPTY,
)

_START = re.compile(
    rb'\s*\{\s*("evalId":\s*("[^"]*"|null),\s*)?("results":\s*\{\s*)?'
    rb'"version":\s*\d+,\s*"timestamp":\s*"[^"]*",\s*"(prompts|results)":'
)
# promptfoo's `failureReason` for an error, as opposed to a failed assertion.
_PROVIDER_ERROR = 2
_LINE_KEYS = {"promptIdx", "testIdx", "provider", "testCase"}
# The types of assertion that run the user's own code.
_CODE = ("javascript", "python", "ruby", "webhook")
_REDACTED = "[REDACTED]"
_TOKENS = {f"tokenUsage.{kind}": kind for kind in ("total", "prompt", "completion")}


class PromptedModel(NamedTuple):
    """Identifies one pairing of a promptfoo provider and a prompt, which is compared as a model."""

    column: int
    """Its place in promptfoo's own table. Version 2 does not say, and has 0."""
    provider: str
    prompt: str


@dataclass(frozen=True)
class GradedTest:
    """Holds promptfoo's result for one test case, run with one model provider and one prompt."""

    system: PromptedModel
    position: int | None
    """promptfoo's `testIdx`, which is new for each repeat."""
    variables: str
    assertions: str
    content: str
    rendered: str | None
    """A digest of the prompt as it was sent, if some of the vars are redacted."""
    passed: bool
    scores: dict[str, float | None]
    asserted: dict[str, bool]
    """For each named score that an assertion gave, whether higher is surely better."""
    costs: dict[str, float | None]
    details: dict[str, str | None]
    failure: str | None


def recognises(head: bytes, path: Path) -> bool:
    return bool(_START.match(head)) or first_keys(head, path) >= _LINE_KEYS


def is_json_lines(path: Path) -> bool:
    return not _START.match(head_of(path))


def read_file(path: Path, options: Options) -> tuple[list[GradedTest], dict[str, int]]:
    """Return the results, and promptfoo's own counts of successes, failures and errors."""
    stats: dict[str, int] = {}
    with open_json(path, "promptfoo") as stream:
        if not is_json_lines(path):
            results = _results(stream, stats, path, options)
        else:
            lines = stream.records(unfinished=options.planned is not None)
            results = [_result(line, options) for line in track(lines, f"Reading {path.name}")]
    return results, stats


def _results(
    stream: JsonStream, stats: dict[str, int], path: Path, options: Options
) -> list[GradedTest]:
    """Parse the graded tests under "results" or "results.results" of the next JSON object.

    promptfoo's counts of successes, failures and errors are written into `stats`.
    """
    results = []
    for key in stream.keys():  # noqa: SIM118
        if key == "stats":
            counts = stream.fields({"successes", "failures", "errors"})
            stats.update({name: int(number) for name, number in counts.items()})
        elif key != "results":
            stream.skip()
        elif stream.peek() == "{":
            results = _results(stream, stats, path, options)
        else:
            results = [
                _result(row, options) for row in track(stream.items(), f"Reading {path.name}")
            ]
    return results


def _result(row: dict[str, Any], options: Options) -> GradedTest:
    case = row.get("testCase") or {}
    # The row's own vars gain what the run stored in them, which differs between providers.
    given = case.get("vars") or row.get("vars") or {}
    variables = {name: given[name] for name in sorted(given) if not name.startswith("__")}
    if "failureReason" in row:
        errored = row["failureReason"] == _PROVIDER_ERROR
    else:
        # A failed assertion sets "error" too, but it has been graded.
        errored = bool(row.get("error")) and not row.get("gradingResult")
    scores = {
        **(row.get("namedScores") or {}),
        **{name: row[name] for name in ("success", "score") if name in row},
    }
    is_graded = not errored and not _grader_failed(row.get("gradingResult") or {})
    provider = row["provider"]
    return GradedTest(
        system=PromptedModel(
            int(row.get("promptIdx", 0)),
            fields.text(provider.get("label") or provider["id"]),
            fields.brief(row["prompt"].get("label") or row["prompt"].get("display") or ""),
        ),
        position=int(row["testIdx"]) if "testIdx" in row else None,
        variables=fields.brief(variables),
        assertions=fields.digest([case.get("assert") or [], case.get("threshold")]),
        content=fields.document(list(variables.values())),
        rendered=fields.digest(row["prompt"].get("raw"))
        if _REDACTED in fields.text(variables)
        else None,
        passed=bool(row.get("success")),
        scores={fields.text(k): fields.number(v) for k, v in scores.items()} if is_graded else {},
        asserted=_asserted(row.get("gradingResult") or {}),
        costs={} if errored else _costs(row),
        details=fields.details((case.get("metadata") or {}) | variables, options),
        failure=_failure(row.get("response") or {}) if is_graded else None,
    )


def _asserted(grading: dict[str, Any]) -> dict[str, bool]:
    """Return {score name: whether higher is known to be better} for one promptfoo test.

    That is unknown if a custom assertion's score is not simply 1 for a pass and 0 for a fail.
    """
    # A built-in assertion scores 1 for a pass, even if its `metric` has a name such as "latency".
    found: dict[str, bool] = {}
    for part in grading.get("componentResults") or []:
        if name := (assertion := part.get("assertion") or {}).get("metric"):
            is_code = str(assertion.get("type")).removeprefix("not-") in _CODE
            is_grade = not is_code or part.get("score") == part.get("pass")
            found[fields.text(name)] = is_grade and found.get(fields.text(name), True)
    return found


def _failure(response: dict[str, Any]) -> str | None:
    if response.get("finishReason") == "length":
        return CUT_OFF
    return EMPTY if response.get("output") == "" else None


def _grader_failed(grading: dict[str, Any]) -> bool:
    """Whether a call to a grader failed, which promptfoo counts as a failed assertion."""
    parts = grading.get("componentResults") or []
    return bool((grading.get("metadata") or {}).get("graderError")) or any(
        map(_grader_failed, parts)
    )


def _costs(row: dict[str, Any]) -> dict[str, float | None]:
    """Return an answer's latency, cost and token counts; None for those that are unknown.

    promptfoo writes 0 for an unknown cost. For a cached answer, the row's latency is only that of
    the cache lookup, so the one stored with the response is used.
    """
    response = row.get("response") or {}
    usage = row.get("tokenUsage") or response.get("tokenUsage") or {}
    is_cached = response.get("cached")
    costs = {
        "latencyMs": response.get("latencyMs") if is_cached else row.get("latencyMs"),
        "cost": row.get("cost") or (None if is_cached else response.get("cost")),
        **{name: usage.get(kind) or None for name, kind in _TOKENS.items()},
    }
    return {name: fields.number(cost) for name, cost in costs.items()}
