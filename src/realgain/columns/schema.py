"""Records what each column of a table is used for, such as the label or the id, and why."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import polars as pl

from realgain import vocabulary
from realgain.arrays import Ints
from realgain.options import several
from realgain.readers.column import Column
from realgain.readers.table import Table
from realgain.records import Check
from realgain.roles import ROLES, ColumnUse, Roles

_SUGGESTED_BY_NAME = {
    "fold": vocabulary.FOLD,
    "run": vocabulary.RUN,
    "draw": vocabulary.DRAW,
    "group": vocabulary.GROUP,
    "slice": vocabulary.CATEGORY,
    "weight": vocabulary.WEIGHT,
    "model_column": vocabulary.MODEL_NAMES,
}


def suggested_roles(name: str) -> list[str]:
    """Guess from a column's name what it holds, such as "label" or "id", the likeliest first."""
    hinted = [role for role, names in _SUGGESTED_BY_NAME.items() if name in names]
    return list(dict.fromkeys(filter(None, [vocabulary.possible_role_of(name), *hinted])))


@dataclass(frozen=True)
class Schema:
    """What each column of a table is for."""

    roles: Roles
    models: tuple[str, ...] = ()
    """In a wide table, the columns that are models."""
    output: str | None = None
    """A column of answers beside a label. The metric decides whether they are classes or scores."""
    human: Mapping[str, str] = field(default_factory=dict)
    """In a wide table, each model's column of people's grades."""
    roleless: tuple[str, ...] = ()
    """The columns that have no role, and that were not hidden."""
    score_is_guessed: bool = False
    """No option or name pointed to the score: it is the table's only column of numbers."""
    uses: Mapping[str, ColumnUse] = field(default_factory=dict)
    notes: tuple[Check, ...] = ()


@dataclass(frozen=True, eq=False)
class ResolvedTable:
    """Holds a table, or some of its rows, and what each column is for, such as label or id."""

    table: Table
    schema: Schema
    rows: Ints | None = field(default=None, kw_only=True)
    """Which of the table's rows, if not all."""

    def __len__(self) -> int:
        return self.table.frame.height if self.rows is None else len(self.rows)

    @property
    def roles(self) -> Roles:
        return self.schema.roles

    @property
    def is_log(self) -> bool:
        return self.table.roles is not None and self.table.model_columns is None

    def column(self, name: str, *, verbatim: bool = False, nested: bool = False) -> Column:
        cells = self.table.column(name, verbatim=verbatim, nested=nested)
        return cells if self.rows is None else cells.take(self.rows)

    def is_key(self, *names: str) -> bool:
        """Whether the columns `names` identify each row, so that no two rows share their values.

        Duplicates are allowed if they come from different data sets or cross-validation repeats, or
        are separately sampled answers to one question.
        """
        within = filter(None, (self.roles.dataset, self.roles.repeat, self.roles.draw))
        if not (columns := dict.fromkeys([*names, *within])):
            return len(self) == 1
        frame = pl.DataFrame({name: self.column(name).values for name in columns})
        return frame.n_unique() == frame.height

    def paired_by(self, role: str, names: tuple[str, ...]) -> Self:
        """Return a copy that uses the columns `names` to match its rows with another table's.

        `role` says what those columns hold: "id", or "input" for the model's input, such as a
        prompt.
        """
        schema = self.schema
        found = {
            name: ColumnUse(name=name, role=role, reason="it tells the rows apart")
            for name in names
            if schema.uses[name].role is None
        }
        schema = replace(
            schema,
            roles=replace(self.roles, **{role: names}),  # type: ignore[arg-type]
            roleless=tuple(name for name in schema.roleless if name not in names),
            uses={**schema.uses, **found},
        )
        return replace(self, schema=schema)


def role_columns(every: list[Roles]) -> dict[str, str | list[str]]:
    """Return {role: column name} over all the tables, such as {"label": "y_true"}, for the report.

    The value is a list if the role can have several columns, or if the tables' names for it differ.
    """
    played: dict[str, str | list[str]] = {}
    for role in (each.name for each in fields(Roles)):
        held: list[Any] = [getattr(roles, role) for roles in every]
        if role == "class_probabilities":
            role, held = "probability", [tuple(columns.values()) for columns in held]
        names = list(dict.fromkeys(name for each in held for name in several(each)))
        if names:
            is_list = isinstance(held[0], tuple) and not ROLES[role].usually_one
            played[role] = names if len(names) > 1 or is_list else names[0]
    return played
