"""Read promptfoo's JSON output.

Each pair of provider and prompt counts as a model. Repeats of a test count as several attempts at
one example.
"""

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers.logs import fields
from realgain.readers.logs.log_table import Conditions, DifferingTotal, LogTable
from realgain.readers.logs.promptfoo.files import (
    GradedTest,
    PromptedModel,
    is_json_lines,
    read_file,
    recognises,
)
from realgain.readers.logs.scores import choose_scores, named_models
from realgain.readers.logs.totals import is_same_total
from realgain.readers.table import Facts, ScoreKind, Table
from realgain.records import Check
from realgain.roles import Roles

__all__ = ["read", "recognises"]

_SHORT_LABEL = re.compile(r"[^{,\n]{1,40}")


def read(paths: list[Path], options: Options) -> list[Table]:
    """Read each promptfoo results file into a table, with a row per answer that a model gave."""
    if options.named("model_column") and all(map(is_json_lines, paths)):
        return []  # JSON Lines are a plain table too, whose columns the user is naming.
    return [_table(path, options) for path in paths]


def _table(path: Path, options: Options) -> Table:
    results, stats = read_file(path, options)
    if not any(result.scores for result in results):
        raise InputError(f"{path} has no graded results. Run promptfoo eval again.")
    # Results are written as they finish.
    results.sort(key=lambda result: (result.position or 0, result.system))
    models = _model_names(sorted({result.system for result in results}))
    anonymous = not any(result.content for result in results)
    tests = _tests_by_position(results, path) if anonymous else _tests_by_content(results)
    turns: Counter[tuple[PromptedModel, str]] = Counter()
    draws = []
    for result, test in zip(results, tests, strict=True):
        turns[result.system, test] += 1
        draws.append(str(turns[result.system, test]))
    chosen = _choose(results, path, options)
    columns: dict[str, list[Any]] = {
        "model": [models[result.system] for result in results],
        "test": tests,
        "repeat": draws,
        "vars": [result.content for result in results],
    }
    directions = {name: _direction(name, results) for name in chosen}
    scores = {
        name: [(r.costs if higher is False else r.scores).get(name) for r in results]
        for name, higher in directions.items()
    }
    for name in (name for name in chosen if directions[name] is False):
        _refuse_unknown_cost(name, scores[name], columns["model"], path, options)
    # Tests that differ only in a redacted var would pass for copies.
    is_redacted = len(set(tests)) > len({(r.variables, r.assertions) for r in results})
    notes = [_no_vars(path)] if anonymous else [_redacted_vars(path)] if is_redacted else []
    return LogTable(
        frame=fields.frame_of(columns | scores, [r.details for r in results], "vars.", scores),
        origin=str(path),
        path=path,
        model=next(iter(models.values())) if len(models) == 1 else None,
        roles=Roles(
            id=("test",),
            draw="repeat",
            model_column="model" if len(models) > 1 else None,
            input=() if anonymous or is_redacted else ("vars",),
            score=tuple(chosen),
        ),
        facts=Facts(
            scores={name: ScoreKind(directions[name]) for name in chosen}, notes=tuple(notes)
        ),
        conditions=[
            Conditions(failure=r.failure, grader={"assertions with the digests": r.assertions})
            for r in results
        ],
        differing_totals=_differing_total(results, stats, path),
    )


def _direction(name: str, results: list[GradedTest]) -> bool | None:
    """Return whether higher is better for the score `name`, or None if that is unknown.

    For example, True for promptfoo's pass/fail score `success`, and False for latency.
    """
    if not any(name in result.scores for result in results):
        return False
    asserted = {result.asserted[name] for result in results if name in result.asserted}
    return True if name in ("success", "score") or asserted == {True} else None


def _tests_by_content(results: list[GradedTest]) -> list[str]:
    """Return a test id for each result, made from the test's input variables (`vars`).

    Different tests can have equal variables: their assertions differ, or promptfoo redacted the
    values that differ. Their ids get the suffixes #2, #3...
    """
    prompts = defaultdict(set)
    for result in results:
        prompts[result.position].add(result.rendered)
    variants: dict[str, dict[object, int]] = {}
    tests = []
    for result in results:
        known = variants.setdefault(result.variables, {})
        sent = result.rendered and frozenset(prompts[result.position])
        variant = known.setdefault((result.assertions, sent), len(known) + 1)
        tests.append(result.variables if variant == 1 else f"{result.variables} #{variant}")
    return tests


def _tests_by_position(results: list[GradedTest], path: Path) -> list[str]:
    if any(result.position is None for result in results):
        raise InputError(
            f"{path} has neither vars nor testIdx to tell its tests apart. "
            "Run it with a newer promptfoo."
        )
    return [str(result.position) for result in results]


def _model_names(systems: list[PromptedModel]) -> dict[PromptedModel, str]:
    """Name each provider-and-prompt pair by what differs: the provider, the prompt or both."""
    prompts = list(dict.fromkeys(system.prompt for system in systems))
    labelled = all(_SHORT_LABEL.fullmatch(prompt) for prompt in prompts)
    one_provider = len({system.provider for system in systems}) == 1
    names = {}
    for system in systems:
        prompt = system.prompt if labelled else f"prompt {prompts.index(system.prompt) + 1}"
        both = prompt if one_provider else f"{system.provider} / {prompt}"
        names[system] = system.provider if len(prompts) == 1 else both
    # One provider may be listed twice, with different settings.
    uses = Counter(names.values())
    return {s: name if uses[name] == 1 else f"{name} #{s.column + 1}" for s, name in names.items()}


def _choose(results: list[GradedTest], path: Path, options: Options) -> list[str]:
    offered = dict.fromkeys(name for result in results for name in result.scores)
    only_pass_or_fail = offered.keys() <= {"success", "score"} and all(
        result.scores.get("score") == result.scores.get("success") for result in results
    )
    default = "success" if only_pass_or_fail else None
    costs = dict.fromkeys(name for result in results for name in result.costs)
    return list(choose_scores(offered, options, str(path), on_request=costs, default=default))


def _refuse_unknown_cost(
    name: str, costs: list[float | None], models: list[str], path: Path, options: Options
) -> None:
    known = {model for model, cost in zip(models, costs, strict=True) if cost is not None}
    compared = (set(named_models(options)) & set(models) if options.models else None) or set(models)
    if unknown := sorted(compared - known):
        raise InputError(
            f'{path}: the provider gave no "{name}" for {quoted(unknown)}, or its answers came '
            "from the cache, so promptfoo wrote 0. Set the provider's prices and run it with "
            f"--no-cache, or choose another {flag('score')}."
        )


def _differing_total(
    results: list[GradedTest], stats: dict[str, int], path: Path
) -> tuple[DifferingTotal, ...]:
    computed = sum(result.passed for result in results) / len(results)
    if not any(stats.values()):
        return ()
    reported = stats.get("successes", 0) / sum(stats.values())
    if is_same_total(computed, reported):
        return ()
    remedy = "Use the file as promptfoo wrote it."
    return (DifferingTotal(str(path), "success", computed, reported, remedy),)


def _no_vars(path: Path) -> Check:
    return Check(
        "same-examples",
        "warn",
        f"{path} has no vars: its tests pair by position, and repeats pass for new tests.",
        "Export it without PROMPTFOO_STRIP_TEST_VARS.",
    )


def _redacted_vars(path: Path) -> Check:
    return Check(
        "same-examples",
        "warn",
        f"promptfoo redacted vars in {path}, so its tests are told apart by their prompts, and "
        "pair with another file's by their order.",
        "Rename any var called token, session, signature or the like.",
    )
