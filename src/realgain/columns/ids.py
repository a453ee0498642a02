"""Guesses which columns identify an example, when no id was given or the given one repeats."""

from collections.abc import Sequence
from typing import TypeVar

from realgain import vocabulary
from realgain.arrays import EXACT_IN_A_FLOAT
from realgain.columns import contents
from realgain.columns.lookup import find_column, its_columns
from realgain.columns.rows import MOST_FOLDS, ROW_NUMBER, which_rows
from realgain.columns.schema import ResolvedTable, suggested_roles
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers.cells import as_text
from realgain.readers.column import Column
from realgain.vocabulary import possible_role_of

Part = TypeVar("Part", bound=ResolvedTable)


def with_full_ids(parts: list[Part], options: Options) -> list[Part]:
    """Return the models' tables, each with id columns chosen to identify its examples.

    A missing id is guessed. If an id repeats, more columns are added to it, such as the task.
    """
    if not all(part.roles.id for part in parts):
        parts = _with_found_key(parts, options)
    for names in _qualifiers(parts) if all(part.roles.id for part in parts) else ():
        pairs = list(zip(parts, names, strict=True))
        is_new = all(name not in part.roles.id for part, name in pairs)
        if is_new and not all(part.is_key(*part.roles.id) for part in parts):
            parts = [part.paired_by("id", _qualified(part, name)) for part, name in pairs]
    if not options.unpaired and _need_groups(parts):
        return [p.paired_by("id", tuple(dict.fromkeys(p.roles.id + p.roles.group))) for p in parts]
    return parts


def _need_groups(parts: Sequence[ResolvedTable]) -> bool:
    """Whether the group columns, such as rater and document, are needed to identify each row."""
    groups = {len(part.roles.group) for part in parts}
    if len(groups) > 1 or groups == {0} or all(len(part) == 1 for part in parts):
        return False
    if any(part.roles.id for part in parts):
        # Under one grouping, a repeated id is more likely a slip than another example.
        lacks_key = groups != {1} and not all(part.is_key(*part.roles.id) for part in parts)
    else:
        first, keys = parts[0], (parts[0].roles.input, parts[0].roles.names("fold"))
        is_paired = len(parts) == 1 or (groups == {1} and can_pair_by_position(parts))
        lacks_key = not is_paired and not any(first.is_key(*names) for names in keys)
    return lacks_key and all(part.is_key(*part.roles.group) for part in parts)


def _qualifiers(parts: Sequence[ResolvedTable]) -> list[list[str]]:
    """Return the columns, such as a task or time, that may tell apart rows with the same id.

    Each column is given as a list of its names, one for each table in `parts`.
    """
    found = [[getattr(part.roles, role) for part in parts] for role in ("task", "time", "query")]
    found += [[find_column(p.table, name) for p in parts] for name in vocabulary.FORECAST_KEYS]
    return [names for names in found if all(names)]


def _qualified(part: ResolvedTable, name: str) -> tuple[str, ...]:
    return (name, *part.roles.id) if name == part.roles.task else (*part.roles.id, name)


def _with_found_key(parts: list[Part], options: Options) -> list[Part]:
    """Return the tables with a guessed id or input column by which to match their rows.

    They are unchanged if they can be matched already, or if no column fits.
    """
    first = parts[0]
    has_draws = "draws" in options.output_types or any(part.roles.draw for part in parts)
    if (len(parts) == 1 and not has_draws) or all(len(part) == 1 for part in parts):
        return parts
    if any(part.roles.id for part in parts):
        return parts
    has_inputs = all(part.roles.input for part in parts)
    if not has_draws and has_inputs and first.is_key(*first.roles.input):
        return parts
    if (first.roles.fold or first.roles.dataset) and first.is_key(*first.roles.names("fold")):
        return parts
    by_position = not has_draws and can_pair_by_position(parts)
    qualifiers = [each[0] for each in _qualifiers(parts)]
    for role, name in _possible_keys(first):
        names = [find_column(part.table, name) or "" for part in parts]
        if not all(names):
            continue
        is_named = possible_role_of(name) == role
        if not is_named and not _pairs(parts, names):
            continue
        if by_position:
            cells = [as_text(p.column(n).values) for p, n in zip(parts, names, strict=True)]
            # Such a column may only number each file's rows, and then adds nothing to their order.
            is_weak = role == "input" or contents.counts_rows(first.column(name))
            if not first.is_key(name, *qualifiers) or (
                is_weak and all(map(cells[0].equals, cells))
            ):
                continue
        return [part.paired_by(role, (n,)) for part, n in zip(parts, names, strict=True)]
    if all(_task_and_time(part) and part.is_key(*_task_and_time(part)) for part in parts):
        return [part.paired_by("id", _task_and_time(part)) for part in parts]
    return parts


def _possible_keys(part: ResolvedTable) -> list[tuple[str, str]]:
    """List the unused columns by which two tables' rows might be matched, best first.

    Each item is ("id", column name), or ("input", column name) for an input such as a prompt.
    """
    names = part.schema.roleless
    named: list[tuple[str, str]] = [
        (r, name) for r in ("id", "input") for name in names if possible_role_of(name) == r
    ]
    return named + [("id", n) for n in names if n in vocabulary.ID_LIKE and _may_name_examples(n)]


def _may_name_examples(name: str) -> bool:
    return name not in vocabulary.STEP and not {"fold", "run"} & set(suggested_roles(name))


def _pairs(parts: Sequence[ResolvedTable], names: Sequence[str]) -> bool:
    """Whether a column can serve as the id by which to match the tables' rows.

    Its values must be unique in each table, and each table must have over half of the first one's.
    `names` gives the column's name in each table.
    """
    own = list(zip(parts, names, strict=True))
    if not all(name in part.table.frame and part.is_key(name) for part, name in own):
        return False
    first, *others = (as_text(part.column(name).values) for part, name in own)
    if first.null_count():
        return False
    return all(2 * first.is_in(other.implode()).sum() > len(first) for other in others)


def _task_and_time(part: ResolvedTable) -> tuple[str, ...]:
    return part.roles.names("task") + part.roles.names("time")


def can_pair_by_position(parts: Sequence[ResolvedTable]) -> bool:
    """Whether the models' rows may be matched by their order alone, without an id.

    The tables must be equally long, and come from arrays or have labels to check the order by.
    """
    is_checkable = all(part.table.from_arrays for part in parts) or all(
        part.roles.label for part in parts
    )
    return is_checkable and len(set(map(len, parts))) == 1


def _shared_keys(parts: Sequence[ResolvedTable]) -> list[str]:
    """Return the unused columns that could match the tables' rows, those named like an id first."""
    first = parts[0]
    names = [*first.schema.roleless, *filter(None, [find_column(first.table, "")])]
    return [
        name
        for name in sorted(names, key=lambda name: name not in vocabulary.ID_LIKE)
        if _pairs(parts, [name] * len(parts)) and not contents.has_fractions(first.column(name))
    ]


def possible_id(parts: Sequence[ResolvedTable]) -> str | None:
    """Return an unused column that an error message can suggest as the id, or None.

    It is never one that numbers folds, runs or steps.
    """
    return next(filter(_may_name_examples, _shared_keys(parts)), None)


def remedy_without_id(parts: Sequence[ResolvedTable]) -> str:
    """Return the advice for an error about rows that have no id to be paired by."""
    first, example = parts[0], possible_id(parts)
    scores = first.roles.score or first.schema.models
    is_few = scores and not first.roles.label and len(first) <= MOST_FOLDS
    if not (is_few and contents.has_fractions(first.column(scores[0]))):
        remedy = f"Name the column that identifies an example with {flag('id', example)}."
        return remedy if example else f"{remedy} {its_columns(first.table)}"
    keys = [name for name in _shared_keys(parts) if not vocabulary.is_unnamed(name)]
    key = next(iter(keys), ROW_NUMBER)
    if key in vocabulary.FOLD:
        return f"If each row is a fold of cross-validation, add {flag('fold', key)}."
    if key == example and (first.roles.run or not contents.holds_numbers(first.column(key))):
        is_known = suggested_roles(key) or key in vocabulary.ID_LIKE
        return (
            f"Add {flag('dataset', key)} if each row is a whole data set or task, or "
            f"{flag('id', key)} if it is a test example."
        ) + ("" if is_known else f" {_as_a_setting(key)}")
    has_same_folds = len(set(map(len, parts))) == 1
    return which_rows(key if has_same_folds else None, key, example)


def remedy_for_repeats(part: ResolvedTable, key: Sequence[str], first: int, second: int) -> str:
    """Return the advice for an error about two rows with the same key, safest options first."""
    roles = part.roles
    others = (*part.schema.roleless, *roles.slice, *roles.names("group"))
    differing = [n for n in others if part.column(n).values[[first, second]].n_unique() > 1]
    hint = f"The two rows differ in {quoted(differing)}. " if differing else ""
    # A column such as the answer's text tells any two rows apart, and means nothing.
    telling = [name for name in differing if part.is_key(*key, name) and not part.is_key(name)]
    if not telling:
        rows = [first, second] if part.rows is None else part.rows[[first, second]].tolist()
        is_copy = part.table.frame[rows].n_unique() == 1
        return (
            f"{hint}If they are sampled answers to one example, add {flag('metric', 'pass@1')}. "
            f"Otherwise name the columns that tell them apart with {flag('run')}, {flag('draw')}, "
            f"{flag('repeat')}, {flag('model_column')} or {flag('id')}."
            + " The two rows are the same throughout, so one may have been written twice."
            * is_copy
        )
    name = max(telling, key=lambda name: bool(suggested_roles(name)))
    if name in vocabulary.STEP and name not in vocabulary.DRAW:
        return f"{hint}Keep the rows of one step of training, such as the last."
    if vocabulary.is_tuned(name) or name in vocabulary.SETTING:
        readings = _as_models(part, name)
    else:
        readings = _readings_of_repeats(part, name)
    choices = ", or ".join(readings)
    if choices and (suggested_roles(name) or name in vocabulary.REPEAT):
        return f"{hint}Add {choices}."
    return hint + _as_a_setting(name) + (f" Or add {choices}." if choices else "")


def _as_a_setting(name: str) -> str:
    return (
        f"If {quoted([name])} is a setting, keep the rows of one of its values, or make it part of "
        "each model's name."
    )


def _as_models(part: ResolvedTable, name: str) -> list[str]:
    has_models = part.roles.model_column or part.schema.models
    return [] if has_models else [f"{flag('model_column', name)} if it names the models"]


def _may_number_rounds(cells: Column) -> bool:
    """Whether a column may number repeats of a cross-validation, by its name or its values.

    Such values count up from 0 or 1, as in `Rep1`, `Rep2`, `Rep3`.
    """
    if cells.name in vocabulary.REPEAT or cells.name in vocabulary.RUN:
        return True
    digits = as_text(cells.values).unique().str.extract(r"^\D*(\d{1,9})$")
    numbers = sorted(int(each) for each in digits.drop_nulls())
    return numbers in (list(range(len(digits))), list(range(1, len(digits) + 1)))


def _readings_of_repeats(part: ResolvedTable, name: str) -> list[str]:
    """Return advice for an error about repeated ids, where column `name` tells the rows apart.

    Each item is a flag and when to use it, such as "--run seed for training runs".
    """
    roles, hinted = part.roles, suggested_roles(name)
    key = roles.id or roles.names("fold")
    as_id = f"{flag('id', [*key, name])} for different examples"
    if "model_column" in hinted and (as_models := _as_models(part, name)):
        return as_models
    if "group" in hinted:
        return [as_id]
    if "slice" in hinted and roles.id:
        return [f"{flag('task', name)} for tasks that count equally", as_id]
    readings = {}
    if roles.fold and _may_number_rounds(part.column(name)):
        readings["repeat"] = "for rounds of cross-validation"
    elif roles.fold and not roles.dataset:
        readings["dataset"] = "for data sets"
    elif not (roles.fold or roles.run):
        readings["run"] = "for training runs"
    if roles.id and not (roles.draw or roles.fold or name in vocabulary.SEED):
        readings["draw"] = "for several answers to one example"
    options = [f"{flag(role, name)} {meaning}" for role, meaning in readings.items()]
    options += [] if hinted else _as_models(part, name)
    # Without ids, each row is usually a whole fold's score.
    if not roles.id or (options and {"run", "draw", "fold"} & set(hinted)):
        return options
    return [*options, as_id]


def refuse_rounded_ids(columns: list[Column]) -> None:
    """Raise if long ids have lost digits, as when a spreadsheet stores them as floats."""
    for cells in columns:
        text = as_text(cells.values)
        if cells.values.dtype.is_float():
            is_rounded = cells.values.abs() >= EXACT_IN_A_FLOAT
        else:
            is_rounded = text.str.contains(r"^\d([.,]\d+)?([eE]\+|E)[1-3]\d$")
            long = text.filter(text.str.contains(r"^\d{17,}$"))
            if len(long) > 2 and long.str.contains(r"^\d{15}0+$").all():
                is_rounded = text.is_in(long.implode())
        # A hash in hexadecimal can look so by chance, but not every tenth one.
        if 10 * is_rounded.sum() > len(cells):
            row = int(is_rounded.fill_null(False).arg_true()[0])
            raise InputError(
                f"{cells.place(row)}: the id {cells.cell(row)} has lost digits, as long ids do "
                "when a spreadsheet or a program takes them for numbers. Export the file again "
                "with the ids as text."
            )
