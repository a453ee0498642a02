"""Find the columns and the models that the options name."""

import difflib
import os
import re
from collections.abc import Sequence

from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers.column import class_name
from realgain.readers.table import Table
from realgain.vocabulary import is_unnamed, plain

MOST_NAMES = 8
"""How many names of columns or models a message lists."""

_MODELS = "the models"


def find_column(table: Table, name: str) -> str | None:
    """Return the column of this name, or the only one that matches ignoring case and spacing."""
    if name in table.frame:
        return name
    alike = [column for column in table.frame.columns if plain(column) == plain(name)]
    if not alike and plain(name) in ("", "index"):
        alike = [column for column in table.frame.columns if is_unnamed(column)]
    return alike[0] if len(alike) == 1 else None


def named_columns(table: Table, options: Options, *roles: str) -> list[str]:
    """Return the table's columns that the user named for these `roles`, such as "id" or "label"."""
    names = [name for role in roles for name in options.named(role) if isinstance(name, str)]
    return [column for name in names if (column := find_column(table, name))]


def no_such_column(table: Table, name: str, option: str) -> InputError:
    """Return the error for an option that names a column which the table lacks."""
    if os.path.isfile(name):  # noqa: PTH113
        remedy = f"If it holds the true answers, use {flag('reference', name)} instead."
        if option != "label":
            remedy = f"Make it a column of the sources, or of the {flag('reference')} table."
        return InputError(f"{flag(option)} names a column, and {name} is a file. {remedy}")
    return InputError(
        f"{table.origin} has no column {quoted([name])} for {flag(option)}. "
        f"{near_miss(name, table.frame.columns, option)}{its_columns(table)}"
    )


def not_honoured(option: str, why: str, metric: str | None = None) -> InputError:
    """Return the error for an option that would have no effect, though the user expects one."""
    other = f", or choose {metric}" if metric else ""
    return InputError(f"{flag(option)} would have no effect: {why}. Leave it out{other}.")


def near_miss(name: str, available: Sequence[str], option: str | None = None) -> str:
    """Return "Did you mean ...?" with the most similar name, or "" if none is close."""
    spelled = {plain(each): each for each in available}
    close = [spelled[each] for each in difflib.get_close_matches(plain(name), spelled, 1, 0.7)]
    return f"Did you mean {flag(option, close[0]) if option else quoted(close)}? " if close else ""


def its_columns(table: Table) -> str:
    """Return a sentence that lists the table's columns, for an error message."""
    joined = ", with the reference's," if table.reference else ""
    return f"Its columns{joined} are {quoted(table.frame.columns, MOST_NAMES)}."


def chosen_models(available: Sequence[str], options: Options, where: str = _MODELS) -> list[str]:
    """Return the names of the models to compare, with the user's baseline first if there is one.

    They are those listed in `options.models`, or else all that are `available`.
    """

    def find(name: str, option: str) -> str:
        alike = [name] if name in available else [m for m in available if plain(m) == plain(name)]
        if not alike and where == _MODELS:
            # A log's name for its model can be a whole path.
            alike = [m for m in available if name.lower() in re.split(r"[/\\]", m.lower())]
        if len(alike) != 1:
            raise InputError(
                f"{flag(option)} names {quoted([name])}, which is not among {where}: "
                f"{quoted(available, MOST_NAMES)}. {near_miss(name, available)}".rstrip()
            )
        return alike[0]

    names = [find(name, "models") for name in listed_models(options, available)]
    if len(set(names)) < len(names):
        raise InputError(
            f"{flag('models')} names a model twice: {quoted(names, MOST_NAMES)}. Name each once."
        )
    names = names or list(available)
    if options.baseline is None:
        return names
    baseline = find(str(options.baseline), "baseline")
    return [baseline, *(name for name in names if name != baseline)]


def listed_models(options: Options, available: Sequence[str] = ()) -> list[str]:
    """Return the names in the `models` option, split at commas that are not part of a name."""
    names = []
    for entry in options.models:
        pieces = str(entry).split(",")
        while pieces:
            ends = range(len(pieces), 1, -1)
            end = next((n for n in ends if ",".join(pieces[:n]).strip() in available), 1)
            names.append(",".join(pieces[:end]).strip())
            pieces = pieces[end:]
    return [name for name in names if name]


def compares_text(options: Options) -> bool:
    """Whether any metric that the user asked for scores generated text, as BLEU does."""
    return "text" in options.output_types


def ignored_classes(options: Options) -> set[str]:
    """Return the class names that the `ignore_label` option lists. None and NaN become ""."""
    return {"" if v is None or v != v else class_name(v) for v in options.ignore_label}
