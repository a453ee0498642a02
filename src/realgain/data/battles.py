"""Read tables of battles, in which each row names two models and says which one won."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from realgain.arrays import Floats, Ints
from realgain.columns.lookup import find_column, no_such_column
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import cited, quoted
from realgain.readers import Source
from realgain.readers.cells import as_text
from realgain.readers.column import Column
from realgain.readers.table import Table
from realgain.roles import OUTPUT_ROLES
from realgain.vocabulary import (
    BATTLE,
    BATTLE_SIDES,
    GROUP,
    ONE_HOT_WINNER,
    plain,
    possible_role_of,
    role_of,
    snake_case,
)

_OUTCOMES = {
    **dict.fromkeys(("modela", "a", "left", "first", "a>b", "a>>b"), 1.0),
    **dict.fromkeys(("modelb", "b", "right", "second", "b>a", "b>>a"), 0.0),
    **dict.fromkeys(("tie", "draw", "tie(bothbad)", "bothbad", "bothgood", "a=b"), 0.5),
    "tie(inconsistent)": 0.5,
}
# Arena-Hard counts a clear win as three battles.
_WEIGHTS = {"a>>b": 3, "b>>a": 3}
# Two tables with up to this many battles may be equal without being copies.
_MOST_ALIKE_BY_CHANCE = 20


@dataclass(frozen=True, kw_only=True)
class BattleTable:
    """Head-to-head matches between models: for each row, the two models and which one won."""

    models: list[str]
    first: Ints
    second: Ints
    outcome: Floats
    """The first model's score. NaN where the winner is blank."""
    weight: Ints
    """How many battles each row counts as."""
    winners: list[Column]
    """Each source's column of winners, as it was written."""
    columns: dict[str, list[Column]]
    """The columns of the roles `id`, `group`, `input` and `slice`."""
    related: list[Column]
    """The columns that may link battles, such as a prompt or a user. Empty if a group is given."""
    roles: dict[str, str | list[str]]


def holds_battles(columns: Iterable[str], options: Options) -> bool:
    """Whether a table with these columns holds battles: rows that name two models and a winner.

    True if the `battle` option is given. Otherwise False if the table has true labels, since a
    column such as `model_a` then holds predictions.
    """
    if options.named("battle"):
        return True
    names = {plain(name) for name in columns}
    if any(options.named(role) for role in ("label", *OUTPUT_ROLES)):
        return False
    if "label" in map(role_of, names):
        return False
    names -= {plain(str(name)) for name in options.ignore}
    layouts = (BATTLE, (*BATTLE[:2], *ONE_HOT_WINNER), BATTLE_SIDES)
    return any(names >= set(map(plain, layout)) for layout in layouts)


def _usual_names(table: Table) -> tuple[str, ...]:
    return (
        BATTLE_SIDES
        if find_column(table, BATTLE_SIDES[0]) and not find_column(table, BATTLE[0])
        else BATTLE
    )


def are_battles(sources: Sequence[Source], options: Options) -> bool:
    """Whether any source holds battles: rows that each name two models and which one won."""

    def names_models(table: Table) -> bool:
        first = find_column(table, _usual_names(table)[0])
        return first is None or not table.column(first).is_numeric()

    return bool(options.named("battle")) or any(
        (table.roles is not None and bool(table.roles.battle))
        or (holds_battles(table.frame.columns, options) and names_models(table))
        for source in sources
        for table in source.tables
    )


def read_battles(tables: Sequence[Table], options: Options) -> BattleTable:
    """Read head-to-head matches between models from these tables into one `BattleTable`.

    Raise if it is unclear who won a match.
    """
    for one, other in combinations(tables, 2):
        if len(one.frame) > _MOST_ALIKE_BY_CHANCE and one.frame.equals(other.frame):
            raise InputError(
                f"{one.origin} and {other.origin} hold the same battles, which would count twice. "
                "Give only one of them."
            )
    sides = [_battle_columns(table, options) for table in tables]
    for column in (column for own in sides for column in own[:2]):
        _refuse_blanks(column, "Each battle needs both models' names.")
    models = _joined([own[side] for side in (0, 1) for own in sides]).levels()
    first, second = models.codes.reshape(2, -1)
    columns = {
        role: _role_columns(tables, role, options, used=[column.name for column in sides[0]])
        for role in ("id", "group", "input", "slice")
    }
    roles: dict[str, str | list[str]] = {"battle": [column.name for column in sides[0]]}
    for role, found in columns.items():
        if found:
            roles[role] = found[0].name if role == "group" else [each.name for each in found]
    return BattleTable(
        models=models.names,
        first=first,
        second=second,
        outcome=np.concatenate([_outcomes(*own) for own in sides]),
        weight=np.concatenate([_weights(own[2]) for own in sides]),
        winners=[own[2] for own in sides],
        columns=columns,
        related=_related(tables, options),
        roles=roles,
    )


def _battle_columns(table: Table, options: Options) -> tuple[Column, Column, Column]:
    given = [str(name) for name in options.named("battle")]
    names = given[0].split(",") if len(given) == 1 else given
    names = names or list((table.roles and table.roles.battle) or _usual_names(table))
    if len({plain(name) for name in names}) != 3 or len(names) != 3:
        raise InputError(
            f"{flag('battle')} names three columns: the first model, the second and the winner. "
            f"It was given {quoted(names)}."
        )
    first, second = (_column(table, name, "battle") for name in names[:2])
    if not given and not find_column(table, names[2]) and find_column(table, ONE_HOT_WINNER[0]):
        marks = np.array([_column(table, name, "battle").numbers() == 1 for name in ONE_HOT_WINNER])
        words = pl.Series("winner", ["model_a", "model_b", "tie", None])
        won = words.gather(np.where(marks.sum(axis=0) == 1, marks.argmax(axis=0), 3))
        return first, second, Column(won, table.origin, table.rows)
    return first, second, _column(table, names[2], "battle")


def _column(table: Table, name: str, option: str) -> Column:
    if (found := find_column(table, name.strip())) is None:
        raise no_such_column(table, name, option)
    return table.column(found)


def _outcomes(first: Column, second: Column, winner: Column) -> Floats:
    """Return the result of each head-to-head match: 1 if `first` won, 0 if `second`, 0.5 if tied.

    It is NaN where `winner` is blank. That column may hold a model's name, its column's name, a
    side such as "A", or "tie".
    """
    # "A" is the model in `model_a`, even if that column was named second.
    sides = [{_OUTCOMES.get(w) for w in snake_case(c.name).split("_")} for c in (first, second)]
    is_swapped = [each - {None} for each in sides] == [{0.0}, {1.0}]
    words = {word: 1 - won if is_swapped else won for word, won in _OUTCOMES.items()}
    words |= {plain(first.name): 1.0, plain(second.name): 0.0}
    cells = winner.levels()
    by_word = np.array([*(words.get(plain(name), np.nan) for name in cells.names), np.nan])
    outcome = by_word[cells.codes]
    if not set(cells.names).isdisjoint(
        as_text(first.values.unique()).append(as_text(second.values.unique()))
    ):
        codes = _joined([first, second, winner]).levels().codes.reshape(3, -1)
        by_name = np.select([codes[2] == codes[0], codes[2] == codes[1]], [1.0, 0.0], np.nan)
        # Models may be called "a" and "b". Names are meant if they fit every such cell.
        is_name = np.isin(codes[2], codes[:2])
        if np.isnan(outcome[is_name]).any() or not np.isnan(by_name[is_name]).any():
            outcome = np.where(is_name, by_name, outcome)
    if (unknown := np.isnan(outcome) & (cells.codes >= 0)).any():
        row = int(unknown.argmax())
        raise InputError(
            f"{winner.place(row)}: {cited([winner.values[row]])} does not say who won. Write "
            "model_a, model_b, tie or the winning model's name, or nothing if the judge failed."
        )
    return outcome


def _weights(winner: Column) -> Ints:
    cells = winner.levels()
    return np.array([*(_WEIGHTS.get(plain(name), 1) for name in cells.names), 1])[cells.codes]


def _role_columns(
    tables: Sequence[Table], role: str, options: Options, used: Sequence[str]
) -> list[Column]:
    fixed = tables[0].roles.names(role) if tables[0].roles else ()
    hidden = {plain(str(name)) for name in (*options.ignore, *used)}
    found = [n for n in tables[0].frame.columns if role_of(n) == role and plain(n) not in hidden]
    names = options.named(role) or fixed or found
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"With battles, {flag(role)} names a column of their table.")
    columns = [[_column(table, name, role) for table in tables] for name in names]
    if role in ("group", "slice"):
        for column in (column for own in columns for column in own):
            _refuse_blanks(column, f"Fill it in, or leave out {flag(role)}.")
    return [_joined(own) for own in columns]


def _related(tables: Sequence[Table], options: Options) -> list[Column]:
    """Return the columns, such as the prompt, whose names suggest that they group related rows."""
    if options.named("group") or "groups" in options.accept:
        return []
    hidden = {plain(str(name)) for name in options.ignore}
    found = {
        name: _joined([table.column(name) for table in tables])
        for name in tables[0].frame.columns
        if (name in GROUP or _names_a_prompt(name)) and plain(name) not in hidden
        if all(name in t.frame and not t.frame[name].dtype.is_nested() for t in tables)
    }
    # Prompts come first: votes on the same prompt are not independent.
    order = sorted(found, key=lambda n: (not _names_a_prompt(n), -found[n].values.n_unique()))
    return [found[name] for name in order]


def _names_a_prompt(name: str) -> bool:
    stem = snake_case(name).removesuffix("_id")
    return possible_role_of(name) == "id" or possible_role_of(stem) == "input"


def _joined(columns: Sequence[Column]) -> Column:
    if len(columns) == 1:
        return columns[0]
    values = [
        each.values if each.values.dtype == pl.String else as_text(each.values) for each in columns
    ]
    return Column(pl.concat(values).alias(columns[0].name))


def _refuse_blanks(column: Column, remedy: str) -> None:
    if (blank := column.missing()).any():
        raise InputError(f"{column.place(int(blank.argmax()))} is blank. {remedy}")
