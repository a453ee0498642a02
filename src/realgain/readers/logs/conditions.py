"""Check in evaluation logs that the models were run and graded alike, e.g. at one temperature."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

import polars as pl

from realgain.findings import Doubt, Finding, Reading
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import count, quoted, shorten
from realgain.readers.logs.log_table import Conditions, LogTable
from realgain.readers.logs.scores import named_models
from realgain.readers.readings import ChangedTables
from realgain.readers.table import Table
from realgain.records import Check

_AT_LIMIT = "reached a limit, or came near it"
_STANDARD_ERRORS = 2
"""By how many standard errors one model's failures must exceed the other's to raise a doubt."""
# The comparison is repeated without the doubtful answers only if this many examples remain.
_FEWEST_ROWS_LEFT = 5
# The most characters of a setting's value that a message shows.
_LONGEST_VALUE = 40


_Key = tuple[object, ...]
"""An answer's id, and then its draw."""
_Settings = Mapping[str, str | Mapping[str, str]]


@dataclass(frozen=True)
class _Model:
    """The rows of a log table that belong to one model."""

    name: str
    table: LogTable
    rows: Mapping[_Key, int]

    def at(self, key: _Key) -> Conditions:
        return self.table.conditions[self.rows[key]]

    def shared(self, other: "_Model") -> list[_Key]:
        return [key for key in self.rows if key in other.rows]


def with_differences(tables: Sequence[Table], options: Options) -> Iterator[Table]:
    """Yield the tables, with warnings attached if the models were run or graded differently."""
    # This needs every model's log, so it cannot be done while each is being read.
    logs = [table for table in tables if isinstance(table, LogTable) and table.conditions]
    models = [model for table in logs for model in _models(table, options)]
    uses = Counter(model.name for model in models)
    models = [m if uses[m.name] == 1 else replace(m, name=m.table.origin) for m in models]
    findings: dict[int, list[Finding]] = {}
    if len(models) > 1:
        soundest, usual = min(models, key=_failure_rate), _most_usual(models)
        for model in models:
            # With different limits, even the model with the fewest failures may be held back.
            rival = soundest if model is not soundest else models[model is models[0]]
            found = findings.setdefault(id(model.table), [])
            found += _unequal_failures(model, rival, models)
            found += _unequal_setup(model, usual) if model is not usual else ()
    for table in tables:
        notes = (*table.facts.notes, *findings.get(id(table), ()))
        yield replace(table, facts=replace(table.facts, notes=notes))


def _keys(table: Table) -> list[_Key]:
    assert table.roles is not None
    return table.frame.select(*table.roles.id, *table.roles.names("draw")).rows()


def _models(table: LogTable, options: Options) -> list[_Model]:
    assert table.roles is not None
    column = table.roles.model_column
    names = (
        table.frame[column].to_list()
        if column
        else [table.model or table.origin] * len(table.frame)
    )
    rows: dict[str, dict[_Key, int]] = {}
    for row, (name, key) in enumerate(zip(names, _keys(table), strict=True)):
        rows.setdefault(name, {})[key] = row
    named = set(named_models(options)) if options.models else set()
    chosen = named if len(named) > 1 and named <= rows.keys() else rows.keys()
    return [_Model(str(name), table, rows[name]) for name in rows if name in chosen]


def _failure_rate(model: _Model) -> float:
    return fmean(model.at(key).failure is not None for key in model.rows)


def _most_usual(models: list[_Model]) -> _Model:
    """Return the first model whose grader settings are the most common among `models`.

    It serves as the standard when checking that all the models were run and graded alike.
    """
    graders = [str(model.at(min(model.rows, key=str)).grader) for model in models]
    return models[graders.index(Counter(graders).most_common(1)[0][0])]


def _unequal_failures(model: _Model, rival: _Model, models: list[_Model]) -> Iterator[Doubt]:
    """Flag a suspected mistake if `model` has far more unparsable or cut-off outputs than `rival`.

    Such failures can make a model look worse than it is.
    """
    keys = model.shared(rival)
    own, theirs = _failures(model, rival, keys), _failures(rival, model, keys)
    only_own = own.keys() - theirs.keys()
    discordant = len(own.keys() ^ theirs.keys())
    if len(own) - len(theirs) <= _STANDARD_ERRORS * math.sqrt(discordant):
        return
    if not _scores_far_less(model, rival, only_own):
        return
    what = " or ".join(reason for reason, _ in Counter(own.values()).most_common())
    message = (
        f"{len(own):,} of the {count(len(keys), 'answer')} of {model.name} {what}, against "
        f"{len(theirs):,} of {rival.name}."
    )
    reading: Reading | None
    if other := _other_filter(model, own, models):
        remedy = f"Compare with {flag('score', other)}, or fix the format of the answers."
        reading = ChangedTables(f"under the filter of {quoted([other])}", partial(_under, other))
    else:
        remedy = "Fix the format or raise the limit, and run those examples again."
        reading = _without("without those answers", own.keys() | theirs.keys(), keys, model)
    yield Doubt(
        headline=f"far more of one model's answers {what}",
        message=message,
        remedy=f"{remedy} If such failures are meant to count, add {flag('accept', 'outputs')}.",
        reading=reading,
    )


def _failures(model: _Model, rival: _Model, keys: list[_Key]) -> dict[_Key, str]:
    found = {}
    for key in keys:
        own = model.at(key)
        if own.failure:
            found[key] = own.failure
        elif own.at_limit and _differing(own.limits, rival.at(key).limits):
            found[key] = _AT_LIMIT
    return found


def _scores_far_less(model: _Model, rival: _Model, keys: Collection[_Key]) -> bool:
    """Whether `model` scores at most half of what `rival` does on the rows identified by `keys`.

    Any one higher-is-better score is enough. Also True if the log has no scores.
    """
    # This shows whether unparsed or cut-off answers really lost points: they may still be right.
    assert model.table.roles is not None
    kinds = model.table.facts.scores
    losses = {name for name, kind in kinds.items() if kind.higher_is_better is False}
    gains = [n for n in model.table.roles.score if n in rival.table.frame and n not in losses]

    def total(each: _Model, name: str) -> float:
        return float(each.table.frame[name][[each.rows[key] for key in keys]].sum())

    is_ungraded = not model.table.roles.score
    return is_ungraded or any(2 * total(model, name) <= total(rival, name) for name in gains)


def _other_filter(model: _Model, failed: Collection[_Key], models: list[_Model]) -> str | None:
    """Find another lm-eval filter (a rule to extract answers) that can parse most failed outputs.

    `failed` identifies the rows that `model` failed on. Returns the filter's name, or None if no
    filter that is in every model's log parses over half of them.
    """
    parsed = Counter(name for key in failed for name in model.at(key).parsed_by)
    for name, answers in parsed.most_common():
        is_everywhere = all(name in c.other_filters for m in models for c in m.table.conditions)
        if is_everywhere and 2 * answers > len(failed):
            return name
    return None


def _under(other_filter: str, table: Table) -> Table:
    """Return the table with the scores that lm-eval logged for another way of extracting answers.

    `other_filter` is lm-eval's name for that way, such as "flexible-extract".
    """
    if not isinstance(table, LogTable) or table.roles is None:
        return table
    scores = [each.other_filters.get(other_filter) for each in table.conditions]
    column = pl.Series(table.roles.score[0], scores, pl.Float64)
    return replace(table, frame=table.frame.with_columns(column))


def _without(
    words: str, left_out: Collection[_Key], keys: Collection[_Key], model: _Model
) -> Reading | None:
    """Return a recipe for rerunning the comparison without the rows `left_out`, for every model.

    `keys` identifies all the rows compared, and `words` describes the rerun in messages. Returns
    None if fewer than 5 examples would remain.
    """
    assert model.table.roles is not None
    examples = {key[: len(model.table.roles.id)] for key in keys if key not in left_out}
    if len(examples) < _FEWEST_ROWS_LEFT:
        return None

    def change(table: Table) -> Table:
        if not isinstance(table, LogTable):
            return table
        kept = [row for row, key in enumerate(_keys(table)) if key not in left_out]
        return replace(table, frame=table.frame[kept], conditions=())

    return ChangedTables(words, change)


def _unequal_setup(model: _Model, usual: _Model) -> Iterator[Finding]:
    """Report how `model` was graded or run differently from another model, `usual`.

    Different grading yields a `Doubt` (a suspected mistake that can hold back the verdict).
    Different settings, such as the temperature, yield only a warning.
    """
    # A different grader can withhold the verdict. Different settings cannot, because they may be
    # what the user is comparing.
    keys = model.shared(usual)
    graders: dict[_Key, dict[str, str]] = {}
    settings: dict[str, str] = {}
    for key in keys:
        own, theirs = model.at(key), usual.at(key)
        if differing := _differing(theirs.grader, own.grader):
            graders[key] = differing
        settings = settings or (
            _differing(theirs.limits, own.limits) | _differing(theirs.settings, own.settings)
        )
    both = f"{usual.name} and {model.name}"
    if graders:
        yield Doubt(
            headline="the models may not have been graded alike",
            message=f"{both} may have been graded differently on {len(graders):,} of "
            f"{count(len(keys), 'answer')}: {'; '.join(next(iter(graders.values())).values())}.",
            remedy="Grade both in the same way. If the difference cannot matter, add "
            f"{flag('accept', 'outputs')}.",
            reading=_without("on the answers that were graded alike", graders, keys, model),
        )
    if settings:
        message = f"{both} were run with different settings: {'; '.join(settings.values())}."
        remedy = "Unless the settings are what you compare, run both with the same."
        yield Check("same-examples", "warn", message, remedy)


def _differing(first: _Settings, second: _Settings) -> dict[str, str]:
    """Describe the settings that differ, as in {"temperature": "temperature 0 and 0.7"}."""
    if first == second:
        return {}
    found: dict[str, str] = {}
    for key, value in first.items():
        # A top-level setting that only one side has is skipped.
        other = second.get(key, value)
        if not isinstance(value, str) and not isinstance(other, str):
            # A nested one counts as `default` on the side that lacks it.
            unset = dict.fromkeys([*value, *other], "default")
            options = _differing({**unset, **value}, {**unset, **other})
            found |= {f"{key}'s {name}": f"{key}'s {words}" for name, words in options.items()}
        elif value != other:
            both = (shorten(str(each), _LONGEST_VALUE) for each in (value, other))
            found[key] = f"{key} {' and '.join(both)}"
    return found
