"""Implements `race`, which scores models example by example and stops once the result is clear."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from realgain import pipeline
from realgain.api.keywords import Names, RaceKeywords
from realgain.api.signatures import with_options_of
from realgain.designs.sequential import LEAST_UNITS
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options, several, whole
from realgain.phrases import count, quoted
from realgain.progress import track
from realgain.racing.examples import Entry, shuffled
from realgain.racing.log import RaceLog, open_log
from realgain.racing.schedule import Schedule
from realgain.records import Comparison, Verdicts
from realgain.results import Result
from realgain.vocabulary.models import named_baseline

# The largest `n_jobs` that is accepted.
_MOST_JOBS = 1024


@with_options_of("race")
def race(
    examples: Iterable[Any] | Mapping[Any, Any],
    models: Mapping[str, Callable[[Any], Any]],
    *,
    log: str | PathLike[str] | None = None,
    n_jobs: int = 1,
    id: str | None = None,
    score: Names = "score",
    **keywords: Unpack[RaceKeywords],
) -> Result:
    """Score the models on shuffled examples, and stop as soon as it is clear how they compare.

    Args:
        examples: A list, a dict from id to example, or a data frame, whose rows become dicts.
            They must be independent of each other.
        models: For each model, the baseline first, a function from an example to its score: a
            number, True or False, or a dict of the scores that `score` names. It may be async.
        log: A CSV file that gets each result as it arrives. A second call resumes from it, and
            `compare` reads it. If a model raises, only the exception's type is logged; its text
            goes to standard error. Give a model a new name when you change it.
        n_jobs: How many calls run at once.
        require: A requirement, such as "better". The race then stops once that is clearly met or
            clearly missed.
        min_effect: The smallest difference that matters. A gap shown to be smaller ends the race.
        missing: What a function that raises, or returns None, counts as: the "worst" answer, or an
            example to "drop". By default the race stops, and the next call tries that one again.
            The race always stops once a model has failed 20 times in a row.
        id: The field that names an example. By default a usual name such as "id", or its place.
        score: The names of the scores.
        lower_is_better: Scores that should be small; True serves for a single score.
        rng: The seed of the shuffle, 0 by default. To resume, give the same one.

    Returns:
        The `Result` of `compare` on what was run, with `planned` the number of examples.

    Raises:
        InputError: If the input cannot be used, or a function fails and `missing` is not given.

    Example:
        >>> import realgain as rg
        >>> result = rg.race(range(1000), {"old": lambda x: x % 2 == 0, "new": lambda x: x % 5 > 0})
        >>> result.comparisons[0].verdict, result.design.rows < 300
        ('better', True)
    """
    scores, functions = [str(name) for name in several(score)], _functions(models, scores=score)
    options = Options.of(
        **keywords, models=list(functions), id="id", model_column="model", score=score
    )
    if options.require and options.baseline is None and (old := named_baseline([*functions])):
        first = next(iter(functions))
        raise InputError(
            f"The first model, {quoted([first])}, is the baseline, but the names suggest "
            f"{quoted([old])}. Add {flag('baseline', old)} or {flag('baseline', first)}."
        )
    jobs = whole("n_jobs", n_jobs, 1, _MOST_JOBS) or 1
    entries = shuffled(examples, id, options.seed)
    _rehearse(list(functions), scores, options)
    options = replace(options, planned=len(entries))

    with open_log(None if log is None else Path(log).expanduser(), scores, entries) as record:
        return _run(entries, functions, scores, record, jobs, options)


def _run(
    entries: Sequence[Entry],
    functions: Mapping[str, Callable[[Any], Any]],
    scores: list[str],
    record: RaceLog,
    jobs: int,
    options: Options,
) -> Result:
    stop_at_failure = options.missing is None
    if stop_at_failure:
        record.forget_failures(record.outcomes)
    resumed = sum(model in functions for _, model in record.outcomes)

    def look(done: int) -> Result:
        table = _table(entries[:done], list(functions), scores, record)
        return pipeline.compare([table], options, all_pairs=False)

    def may_stop(done: int) -> bool:
        if done < LEAST_UNITS or not _has_scores(entries[:done], functions, record):
            return False
        return _is_settled(look(done))

    schedule = Schedule(entries, functions, scores, record, jobs, stop_at_failure)
    steps = schedule.run(may_stop)
    try:
        result = look(max(track(steps, "Racing", len(entries))))
    finally:
        steps.close()
    notes = list(result.design.notes)
    if errors := Counter(
        each.error
        for (_, name), each in record.outcomes.items()
        if each.error and name in functions
    ):
        notes.append(
            f"{count(errors.total(), 'call')} failed, such as: {errors.most_common()[0][0]}"
        )
    if resumed:
        read = count(resumed, "result was", "results were")
        notes.append(f"{read} read from {record.path}, and not run again.")
    if record.partly_checked:
        notes.append(
            "The log is from an earlier realgain, which did not record the dates, sets, images and "
            "other objects in an example. Those were taken to be the same as then."
        )
    return replace(result, design=replace(result.design, notes=notes))


def _is_settled(result: Verdicts) -> bool:
    """Whether the results so far are clear enough to stop evaluating."""
    # If the user set requirements, such as `better`, comparisons without one are ignored.
    # Clearly failing a single requirement is also enough to stop.
    gated = [each for each in result.comparisons if each.particulars.gate]
    missed = (each for each in gated if each.particulars.gate == "missed")
    return all(map(_is_firm, gated or result.comparisons)) or any(map(_is_firm, missed))


def _is_firm(comparison: Comparison) -> bool:
    is_open = comparison.particulars.keep_going or comparison.particulars.fragile
    return not is_open and comparison.doubted_by is None


def _functions(models: Any, scores: Names) -> dict[str, Callable[[Any], Any]]:
    if (
        not isinstance(models, Mapping)
        or len(models) < 2
        or not all(map(callable, models.values()))
    ):
        raise InputError(
            'race needs a function for each of two or more models: {"old": old, "new": new}.'
        )
    if taken := {"id", "model", "error", "fingerprint"} & set(several(scores)):
        raise InputError(f"The log has a column {quoted(taken)} of its own. Rename that score.")
    return {" ".join(str(name).split()): function for name, function in models.items()}


def _rehearse(models: list[str], scores: list[str], options: Options) -> None:
    """Do a dry run on made-up scores, so a bad option is refused before any model is called."""
    rows = [
        {"id": str(example), "model": model, **dict.fromkeys(scores, float(example % (2 + n) > 0))}
        for example in range(LEAST_UNITS)
        for n, model in enumerate(models)
    ]
    # How large an effect can be depends on the real scores.
    margin = options.min_effect
    for score in scores:
        options.min_effect_for(score)  # It refuses a relative margin.
    tiny = dict.fromkeys(margin, 0.0) if isinstance(margin, dict) else margin and 0.0
    pipeline.compare([rows], replace(options, planned="open", min_effect=tiny), all_pairs=False)


def _has_scores(entries: Sequence[Entry], models: Iterable[str], record: RaceLog) -> bool:
    return any(not any(record.outcomes[each.id, m].error for m in models) for each in entries)


def _table(
    entries: Sequence[Entry], models: list[str], scores: list[str], record: RaceLog
) -> pl.DataFrame:
    rows = [(e.id, m, *record.outcomes[e.id, m].scores) for e in entries for m in models]
    schema = {"id": pl.String, "model": pl.String, **dict.fromkeys(scores, pl.Float64)}
    return pl.DataFrame(rows, schema, orient="row")
