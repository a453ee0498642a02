"""Flags unfair comparisons: the models had different judges, or one's calls failed far more.

The evidence is a table's extra columns, such as `judge` or `status`. For the log files of
evaluation tools, see `readers.logs.conditions`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.arrays import Bools, Floats, Ints
from realgain.columns.contents import differing_cells, has_fractions, sample
from realgain.data.dataset import Examples
from realgain.data.pairing import Pairing
from realgain.data.parts import TablePart
from realgain.findings import Doubt, Reading
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import cited, count, quoted
from realgain.readers.column import Column

# A model's failures raise a doubt only if they exceed another's by this factor, and by this many
# standard errors. Where both often fail, as code does at a time limit, the failures are their own.
_TIMES_AS_MANY = 3
_STANDARD_ERRORS = 2
# The fewest tokens that are taken for a limit. Shorter answers, such as a letter or a fixed phrase,
# pile up at one length by their nature.
_LEAST_LIMIT = 32


@dataclass(frozen=True)
class WithoutExamples(Reading):
    """A request to repeat the comparison without some examples, to see if the verdict holds."""

    positions: Ints
    """Their `Examples.position`."""


@dataclass(frozen=True)
class _SideColumn:
    """An unused column with details of one model's answers, such as `status` or `judge`."""

    part: TablePart
    model: str
    name: str
    subject: str
    """The name without the model's: `status` for a wide table's `old_status`."""
    examples: Ints | None
    """Each row's example. None if row i is example i."""

    @property
    def cells(self) -> Column:
        return self.part.column(self.name)

    @property
    def answers(self) -> Column | None:
        """The column of this model's predictions or scores, from the same table; None if absent."""
        roles, schema = self.part.roles, self.part.schema
        names = (roles.prediction, roles.probability, schema.output, *roles.score)
        name = self.model if self.model in schema.models else next(filter(None, names), None)
        return None if name is None else self.part.column(name)


@dataclass(frozen=True)
class _Marks:
    """Which rows a column marks as failed calls to the model, and which as sound ones."""

    broken: Bools
    """Marked with a word such as `timeout`, which can only be about the call."""
    unclear: Bools
    """Marked with a word such as `failed`, which may also mean a wrong answer."""
    fine: Bools
    """Marked as having gone well. Only a column with unclear marks needs to say."""


def doubt_conditions(
    parts: list[TablePart], pairing: Pairing, examples: Examples, options: Options
) -> Iterator[Doubt]:
    """Flag it as a suspected mistake if the models were not evaluated under the same conditions.

    That is, they had different judges, or the calls to one model failed far more often.
    """
    models = list(dict.fromkeys(model for part in parts for model in part.models))
    if len(models) < 2 or options.unpaired or any(part.is_log for part in parts):
        return
    is_wide = any(len(part.models) > 1 for part in parts)
    subjects: dict[str, list[_SideColumn]] = defaultdict(list)
    for number, part in enumerate(parts):
        rows = None if pairing.examples is None else pairing.examples[number]
        for model, name, subject in _owners(part):
            subjects[subject].append(_SideColumn(part, model, name, subject, rows))
    # `missing="worst"` says that failures count.
    may_fail = pairing.by != "run" and options.missing != "worst" and not options.named("query")
    for subject, columns in subjects.items():
        if examples.label is None and subject in vocabulary.GRADED_BY:
            yield from _other_graders(columns)
        elif may_fail:
            # A model may lack a column of errors for having none.
            is_unknown = is_wide and _may_have_unseen_failures(columns)
            compared = [each.model for each in columns] if is_unknown else models
            yield from _unequal_failures(columns, compared, examples)


def _owners(part: TablePart) -> Iterator[tuple[str, str, str]]:
    """Yield (model, column, topic) for each unused column that is about one model only.

    With models `old` and `new`, the column `old_status` gives ("old", "old_status", "status").
    """
    if len(part.models) == 1:
        yield from ((part.models[0], name, name) for name in part.schema.roleless)
        return
    words = {model: {*vocabulary.snake_case(model).split("_")} for model in part.models}
    common = set.intersection(*words.values())
    for name in part.schema.roleless:
        own = vocabulary.snake_case(name).split("_")
        fitting = [model for model, its in words.items() if its - common <= {*own}]
        if model := max(fitting, key=lambda each: len(words[each]), default=None):
            yield model, name, "_".join(word for word in own if word not in words[model])


def _may_have_unseen_failures(columns: list[_SideColumn]) -> bool:
    """Whether a model with no column such as `error` might still have had failed calls.

    `columns` are the other models' columns of that kind.
    """
    kinds = (vocabulary.STATUS, vocabulary.BREAKDOWN)
    rest = {*columns[0].part.schema.roleless} - {each.name for each in columns}
    is_about_calls = any(columns[0].subject in names for names in kinds)
    return not is_about_calls or any(name in names for name in rest for names in kinds)


def _other_graders(columns: list[_SideColumn]) -> Iterator[Doubt]:
    """Flag it as a suspected mistake if the models seem to have had different graders.

    An example is a `judge` column that names one LLM for one model, and another for the next.
    """
    values: dict[str, set[str]] = defaultdict(set)
    for column in columns:
        if not (cells := column.cells).is_nested() and not cells.is_numeric():
            values[column.model].update(cells.levels().names)
    own = {model: next(iter(each)) for model, each in values.items() if len(each) == 1}
    # Models that are named after their judges are a comparison of the judges.
    plain = {model: vocabulary.plain(value) for model, value in own.items()}
    if len(set(plain.values())) < 2 or all(plain[m] in vocabulary.plain(m) for m in own):
        return
    first = next(iter(own))
    others = tuple(model for model in own if plain[model] != plain[first])
    yield Doubt(
        headline="the models may not have been graded alike",
        message=f"{quoted([columns[0].subject])} is {cited([own[first]])} for {first}, and "
        f"{cited([own[others[0]]])} for {others[0]}.",
        remedy="Grade every model in the same way, on the same examples. If that is what you "
        f"compare, add {_ignoring(columns)}.",
        models=others,
    )


def _ignoring(columns: list[_SideColumn]) -> str:
    """Return the `--ignore` option that would leave out these columns, as text for a message."""
    names = list(dict.fromkeys(each.name for each in columns))
    return flag("ignore", names if names[1:] else names[0])


def _unequal_failures(
    columns: list[_SideColumn], models: list[str], examples: Examples
) -> Iterator[Doubt]:
    """Flag it as a suspected mistake if one model fails far more often than another.

    A failure is a call that broke, or an answer that is cut off or empty.
    """
    marks = [(each, own) for each in columns if (own := _failures(each)) is not None]
    if not marks:
        return
    are_calls = any(own.unclear.any() for _, own in marks) and _are_not_grades(marks, examples)
    by_model = {model: np.zeros(len(examples), dtype=bool) for model in models}
    for column, own in marks:
        failed = own.broken | (own.unclear & are_calls)
        rows = failed if column.examples is None else column.examples[failed]
        by_model[column.model][rows] = True
    totals = {model: int(failed.sum()) for model, failed in by_model.items()}
    least = totals[soundest := min(totals, key=totals.__getitem__)]
    failing = [
        model
        for model, total in totals.items()
        if total > _TIMES_AS_MANY * least
        and total - least > _STANDARD_ERRORS * math.sqrt(total + least)
    ]
    left_out = np.any([by_model[model] for model in (soundest, *failing)], axis=0)
    if not failing or left_out.all():
        return
    name = next(each.name for each in columns if each.model == failing[0])
    yield Doubt(
        headline=f"failures of {failing[0]} may have been scored as answers",
        message=f"{quoted([name])} shows that {failing[0]} failed or was cut off on "
        f"{count(totals[failing[0]], 'example')}, and {soundest} on {least:,}.",
        remedy="If the fault was not the model's, run those examples again. If it was, add "
        f"{_ignoring(columns)}.",
        reading=WithoutExamples("without those examples", examples.position[left_out]),
        models=tuple(failing),
        quiet=True,
    )


def _failures(column: _SideColumn) -> _Marks | None:
    """Return which model calls failed and which went well, according to a column such as `status`.

    None if the column says nothing about failed calls.
    """
    subject, none = column.subject, np.zeros(len(column.part), dtype=bool)
    if subject in vocabulary.RESPONSE:
        return _Marks(column.cells.missing(), none, none)
    kinds = (vocabulary.STATUS, vocabulary.OUTPUT_TOKENS, vocabulary.BREAKDOWN)
    if not any(subject in names for names in (*kinds, vocabulary.FAILED, vocabulary.WENT_WELL)):
        return None
    if (cells := column.cells).is_nested() or has_fractions(sample(cells)):
        return None  # An `error` may be a score.
    if subject in vocabulary.OUTPUT_TOKENS:
        tokens = cells.readable()  # An answer from a cache may cost none.
        return _Marks(_at_a_limit(tokens), tokens == 0, tokens > 0)
    if subject in vocabulary.STATUS:
        text = cells.values.cast(pl.String)
        values = text.drop_nulls().unique()

        def among(names: vocabulary.Names) -> Bools:
            found = [each for each in values if each in names]
            return text.is_in(found).fill_null(False).to_numpy()

        fine = among(vocabulary.WENT_WELL) | cells.missing()
        unclear = among(vocabulary.FAILED) if subject in vocabulary.CALL_STATUS else none
        return _Marks(among(vocabulary.BREAKDOWN), unclear, fine)
    yes, no = cells.readable() == 1, cells.readable() == 0
    if not (yes | no | cells.missing()).all():
        return None
    if subject in vocabulary.BREAKDOWN:
        return _Marks(yes, none, none)
    return _Marks(none, yes, no) if subject in vocabulary.FAILED else _Marks(none, no, yes)


def _at_a_limit(tokens: Floats) -> Bools:
    """Return a mask of the answers that seem cut off by a token limit, given their token counts."""
    # A limit shows as more answers at the largest count than within 5% below it.
    most = np.nanmax(tokens, initial=0)
    at_most, near = tokens == most, (0.95 * most < tokens) & (tokens < most)
    return np.asarray(at_most & (most >= _LEAST_LIMIT and near.sum() < at_most.sum() < len(tokens)))


def _are_not_grades(marks: list[tuple[_SideColumn, _Marks]], examples: Examples) -> bool:
    """Whether a column such as `failed` marks model calls that broke, rather than wrong answers."""
    # Broken calls mostly hold the same placeholder answer, such as 0, while some rows that are not
    # flagged are just as wrong.
    fillers, fine = [], []
    for column, own in marks:
        if (answers := column.answers) is None or answers.is_nested():
            return False
        rows = own.fine
        if (label := examples.label) is not None:
            label = label if column.examples is None else label.take(column.examples)
            rows = rows & differing_cells(answers, label)
        fillers += answers.take(own.unclear).texts()
        fine += answers.take(rows).texts()
    filler, times = Counter(fillers).most_common(1)[0]
    as_bad = fine.count(filler) if examples.label is None else len(fine)
    return times >= 0.8 * len(fillers) and as_bad >= max(3, times / 10)
