"""Keep track of what each of a table's columns is used for, such as the id or label, and why."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

from realgain import findings
from realgain.columns.contents import holds_dates
from realgain.columns.lookup import MOST_NAMES, find_column, no_such_column
from realgain.columns.schema import Schema, suggested_roles
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import count, quoted
from realgain.readers.column import class_name
from realgain.readers.table import JoinedReference, Table
from realgain.records import Check
from realgain.roles import OUTPUT_ROLES, ROLES, SHARED_ROLES, ColumnUse, Roles
from realgain.vocabulary import is_unnamed, plain, possible_role_of, role_of

BY_OPTION = "an option names it"
BY_NAME = "by its name"
BY_VALUES = "by its values"
BY_SOURCE = "the source says so"


class Assignment:
    """Tracks what each column of a table is used for, such as the label, and which are unused."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.options = table, options
        self.roles: dict[str, Any] = {}
        self.models: list[str] = []
        self.notes: list[Check] = []
        self.free = list(table.frame.columns)
        self.joined = table.reference or JoinedReference(columns={})
        self._uses: dict[str, tuple[str | None, str]] = {}
        self._possible_models: set[str] = set()

        self.ignored = self._existing(options.ignore)
        self.take(self.ignored, None, "an option hides it")
        self.take(self._existing(options.extra_columns), None, "a custom metric reads it")
        self.give("id", self.joined.id, "it joins the rows to the reference")
        if self.joined.label:
            own = [name for name in self.called("label") if name != self.joined.output]
            self.take(own, None, "the reference has the true answers")
            self.give("label", [self.joined.label], "the reference holds it")

    def _existing(self, names: Iterable[str]) -> list[str]:
        return [column for name in names if (column := find_column(self.table, name))]

    @property
    def own(self) -> list[str]:
        """The names of the columns with no role yet, except those joined from the answer file."""
        return [name for name in self.free if name not in self.joined.columns]

    def has_outputs(self) -> bool:
        return any(role in self.roles for role in (*OUTPUT_ROLES, "class_probabilities"))

    def varies(self, name: str) -> bool:
        return self.table.column(name).values.n_unique() > 1

    def take(self, names: Iterable[str], role: str | None, reason: str) -> None:
        """Mark the columns `names` as used, and record their `role`, such as "label", and why."""
        taken = dict.fromkeys(names, (role, reason))
        self._uses |= taken
        self.free = [name for name in self.free if name not in taken]

    def give(self, role: str, names: Sequence[str], reason: str) -> None:
        """Assign a `role` such as "label" to the columns `names`, and record why."""
        if names:
            self.roles[role] = tuple(dict.fromkeys(names)) if ROLES[role].repeatable else names[0]
            self.take(names, role, reason)

    def add_models(self, names: Sequence[str], reason: str) -> None:
        self.models += names
        self.take(names, "model", reason)

    def pass_over(self, name: str, reason: str, *, could_be_model: bool = False) -> None:
        """Record why a column is not used as a model or a score. It may still get another role."""
        self._uses.setdefault(name, (None, reason))
        if could_be_model:
            self._possible_models.add(name)

    def named(self, role: str) -> tuple[str, ...]:
        """Return the columns that the user named for `role`, such as "label".

        Returns () if that role has been assigned already.
        """
        given = () if role in self.roles else self.options.named(role)
        names = tuple(os.fspath(n) if isinstance(n, os.PathLike) else n for n in given)
        if not all(isinstance(name, str) for name in names) or (
            len(names) > 1 and not ROLES[role].repeatable
        ):
            raise InputError(
                f"With a table, {role}= takes the name of a column. Add the values to the table "
                "as a column, or give the models as a dict of arrays."
            )
        return names

    def take_options(self, roles: Iterable[str], optional: tuple[str, ...] = ()) -> None:
        """Assign each of `roles`, such as "label", to the columns that the user named for it.

        Raise InputError if a named column is missing, unless its role is in `optional`.
        """
        for role in roles:
            found = []
            for name in self.named(role):
                if (column := find_column(self.table, name)) is not None:
                    is_truth = column == self.joined.output and role in SHARED_ROLES
                    found.append(self.joined.label or column if is_truth else column)
                elif role == "probability" and self.take_class_probabilities(name, BY_OPTION):
                    continue
                elif role not in optional:
                    raise no_such_column(self.table, name, role)
            free = self.free
            self.give(role, found, BY_OPTION)
            if role in ("slice", "group", "task"):
                # Slicing by class must not take the labels away.
                self.free = [n for n in free if n not in found or role_of(n) == "label"]

    def called(self, role: str, *, less_certain: bool = False) -> list[str]:
        """Return the unassigned columns whose names suggest a `role`, as `y_true` does "label".

        With `less_certain`, return instead those whose names are only a weak hint of the role.
        """
        if self.options.named(role) or role in self.roles:
            return []
        if less_certain:
            return [name for name in self.own if possible_role_of(name) == role != role_of(name)]
        names = self.free if ROLES[role].describes == "example" else self.own
        return [name for name in names if role_of(name) == role and name != self.joined.output]

    def only(self, role: str, names: list[str]) -> list[str]:
        """Return the column `names`, but raise if several compete for a `role` such as "id"."""
        if len(names) > 1:
            raise InputError(
                f"{self.table.origin}: each of the columns {quoted(names)} could be the "
                f"{role.replace('_', ' ')}. Choose one, as in {flag(role, names[0])}."
            )
        return names

    def guess(self, role: str, *, less_certain: bool = False) -> None:
        """Find and assign the column for a `role` by its name, such as `y_true` for "label"."""
        names = self.called(role, less_certain=less_certain)
        if role in ("run", "model_column") and len(names) > 1:
            names = [name for name in names if self.varies(name)] or names[:1]
        takes_several = role in ("input", "score")
        self.give(role, names if takes_several else self.only(role, names), BY_NAME)
        if names and less_certain and role == "label":
            self.note_label()

    def note_label(self) -> None:
        label = quoted([self.roles["label"]])
        self.notes.append(findings.note(f"{label} was taken for the true answers."))

    def take_class_probabilities(self, prefix: str, reason: str) -> bool:
        """Record columns such as `prob_cat` and `prob_dog` as the probabilities of the classes.

        In that example `prefix` is "prob". Returns whether such columns were found and recorded.
        """
        # Unless the user gave the prefix, the endings must be class names, since `prob_old` and
        # `prob_new` would be two models.
        start = re.escape(prefix.rstrip("_")) + "[_ ]" if prefix else ""
        form = re.compile(start + "(.+)", re.IGNORECASE)
        found = {class_name(m[1]): name for name in self.own if (m := form.fullmatch(name))}
        if len(found) > 1 and "label" in self.roles:
            classes = self.table.column(self.roles["label"]).classes().names
            spelling = {plain(name): name for name in classes} | {name: name for name in classes}
            found = {spelling.get(k) or spelling.get(plain(k), k): v for k, v in found.items()}
            fits = found.keys() & set(classes) and (prefix or found.keys() >= set(classes))
            if reason != BY_OPTION and not fits:
                return False
        if len(found) > 1:
            self.roles["class_probabilities"] = found
            self.take(found.values(), "probability", reason)
        return len(found) > 1

    def schema(self, graded_in_order: Sequence[str] = ()) -> Schema:
        """Return the finished `Schema`, which says what each column of the table is for.

        If the table has columns of human grades, `graded_in_order` names the model that each
        grades.
        """
        human = self.roles.get("human", ())
        if human and len(human) != max(len(graded_in_order), 1):
            each = f" for each of {quoted(graded_in_order, MOST_NAMES)}, in that order"
            raise InputError(
                f"{flag('human')} names {count(len(human), 'column')} of {self.table.origin}. "
                f"Give it once{each if graded_in_order else ''}."
            )
        return Schema(
            Roles(**self.roles),
            tuple(self.models),
            human=dict(zip(graded_in_order, human, strict=False)),
            roleless=tuple(
                name
                for name in self.free
                if not is_unnamed(name) or holds_dates(self.table.column(name))
            ),
            uses={name: self._use(name) for name in self.table.frame.columns},
            notes=tuple(self.notes),
        )

    def _use(self, name: str) -> ColumnUse:
        unused = "it is an index" if is_unnamed(name) else "no option or name points to it"
        role, reason = self._uses.get(name, (None, unused))
        others = ["model"] * (name in self._possible_models) + suggested_roles(name)
        if name in self.ignored:
            others = []
        others = [other for other in others if other != role]
        return ColumnUse(name=name, role=role, reason=reason, other_roles=others)
