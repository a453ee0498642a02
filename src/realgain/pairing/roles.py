"""Which of a table's columns plays which role."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from realgain.errors import InputError
from realgain.options import InputOptions, several
from realgain.pairing import fitting
from realgain.pairing.naming import chosen_models, flag
from realgain.phrases import quoted
from realgain.readers.column import class_name
from realgain.readers.headers import ROLE_NAMES, is_unnamed, plain, role_of
from realgain.readers.table import Roles, Table

OUTPUTS = ("prediction", "probability", "score")
DESCRIPTIVE = ("label", "group", "input", "slice")
"""Roles that describe the example, so that one source can supply them for all."""

_REPEATABLE = ("id", "score", "input", "slice")
_DESIGN = ("run", "draw", "fold", "repeat", "dataset")
_ALL = ("id", *DESCRIPTIVE, *OUTPUTS, "preference", "model_column", *_DESIGN)
_OVERRIDE_A_LOG = ("id", "group", "slice", "input", "dataset", "run")


@dataclass(frozen=True)
class Layout:
    roles: Roles
    models: Mapping[str, str | Mapping[str, str]] = field(default_factory=dict)
    """In a wide table, each model's column, or its columns of class probabilities."""
    roleless: tuple[str, ...] = ()


def assign_roles(
    table: Table, options: InputOptions, *, alone: bool = True, all_pairs: bool = False
) -> Layout:
    """The roles and the models' columns. Only a table that comes `alone` can be wide."""
    if table.model_columns is not None:
        names = chosen_models(list(table.model_columns), options) if table.model_columns else []
        return Layout(table.roles or Roles(), {name: table.model_columns[name] for name in names})
    draft = _Draft(table, options)
    if table.roles is not None:
        return draft.override(table.roles)
    draft.take_options(_ALL, optional=() if alone else DESCRIPTIVE)
    if "preference" in draft.roles:
        draft.guess_examples(paired=True)
        return draft.layout()
    models = draft.take_named_models() if alone else []
    if not models:
        draft.guess("model_column")
    # What only one table shows is never paired, so it needs less care in the choice of its id.
    is_wide = alone and "model_column" not in draft.roles
    draft.guess_examples(paired=is_wide)
    if not models and not draft.has_outputs():
        draft.guess_outputs()
    if is_wide and not draft.has_outputs():
        models = draft.guess_models(models, all_pairs)
    elif not draft.has_outputs():
        draft.guess_only_score()
    return draft.layout(models)


def assign_example_roles(table: Table, options: InputOptions, *, training: bool) -> Layout:
    """The roles in a table that need hold no model's outputs."""
    if table.model_columns is not None:
        return Layout(table.roles or Roles())
    draft = _Draft(table, options)
    if table.roles is not None:
        return draft.override(table.roles)
    if training:
        draft.take_options(("id", *DESCRIPTIVE), optional=("id", "label", "group", "slice"))
    else:
        draft.take_options(_ALL, optional=())
    draft.guess_id(paired=True)
    draft.guess("label")
    draft.guess("input")
    return draft.layout()


def find_column(table: Table, name: str) -> str | None:
    """The column of that name, ignoring case and spacing if that leaves no doubt."""
    if name in table.frame:
        return name
    alike = [column for column in table.frame.columns if plain(column) == plain(name)]
    return alike[0] if len(alike) == 1 else None


def no_such_column(table: Table, name: str, role: str) -> InputError:
    return InputError(
        f"{table.origin} has no column {quoted([name])} for {flag(role)}. Its columns are "
        f"{quoted(table.frame.columns, 30)}."
    )


class _Draft:
    """The roles given out so far, and the columns still free."""

    def __init__(self, table: Table, options: InputOptions) -> None:
        self.table = table
        self.options: Mapping[str, Any] = options
        self.roles: dict[str, Any] = {}
        self.ignored = {find_column(table, name) for name in self._named("ignore")}
        self.free = [name for name in table.frame.columns if name not in self.ignored]

    def _named(self, role: str) -> tuple[str, ...]:
        names = several(self.options.get(role))
        if not all(isinstance(name, str) for name in names) or (
            len(names) > 1 and role not in (*_REPEATABLE, "ignore")
        ):
            raise InputError(
                f"With a table, {role}= takes the name of a column. Add the values to the table "
                "as a column, or give the models as a dict of arrays."
            )
        return names

    def _give(self, role: str, names: list[str]) -> None:
        if names:
            self.roles[role] = tuple(dict.fromkeys(names)) if role in _REPEATABLE else names[0]
            self._use(names)

    def _use(self, names: list[str]) -> None:
        self.free = [name for name in self.free if name not in names]

    def _called(self, role: str) -> list[str]:
        """The free columns whose names suggest the role, unless an option has settled it."""
        if several(self.options.get(role)):
            return []
        return [name for name in self.free if role_of(name) == role]

    def _varies(self, name: str) -> bool:
        return self.table.column(name).values.n_unique() > 1

    def _only(self, role: str, names: list[str]) -> list[str]:
        if len(names) > 1:
            raise InputError(
                f"{self.table.origin}: each of the columns {quoted(names)} could be the "
                f"{role.replace('_', ' ')}. Choose with {flag(role)}, as in {flag(role)} {names[0]}."
            )
        return names

    def take_options(self, roles: tuple[str, ...], optional: tuple[str, ...]) -> None:
        for role in roles:
            found = []
            for name in self._named(role):
                if (column := find_column(self.table, name)) is not None:
                    found.append(column)
                elif role == "probability" and self._take_class_probabilities(name, checked=False):
                    continue
                elif role not in optional:
                    raise no_such_column(self.table, name, role)
            self._give(role, found)

    def override(self, fixed: Roles) -> Layout:
        """A log's own roles, but for those that the user names or hides."""
        self.take_options(_OVERRIDE_A_LOG, optional=())
        reassigned = {self.roles.get("run"), self.roles.get("dataset")}
        for role in _ALL:
            if role not in self.roles:
                names = [name for name in several(getattr(fixed, role)) if name not in self.ignored]
                is_design = role in _DESIGN or role == "id"
                self._give(role, [n for n in names if not (is_design and n in reassigned)])
        weights = [kind.weight for kind in self.table.facts.scores.values() if kind.weight]
        self._use([*weights, *self.table.facts.scores, *fixed.class_probabilities.values()])
        self._use([*self.table.must_match, *self.table.should_match])
        self.roles["class_probabilities"] = fixed.class_probabilities
        layout = self.layout()
        # A log's task is part of the id, and may also be a group that nobody declared.
        parts_of_id = layout.roles.id[:-1]
        declared = (layout.roles.group, layout.roles.dataset)
        return replace(
            layout, roleless=(*(n for n in parts_of_id if n not in declared), *layout.roleless)
        )

    def guess(self, role: str) -> None:
        names = self._called(role)
        if role in ("run", "model_column") and len(names) > 1:
            names = [name for name in names if self._varies(name)] or names[:1]
        self._give(role, names if role in _REPEATABLE else self._only(role, names))

    def guess_id(self, *, paired: bool) -> None:
        names = self._called("id")
        if len(names) > 1:
            self._use([name for name in names if plain(name) == "index"])
            names = [name for name in names if plain(name) != "index"] or names
        if len(names) > 1 and paired:
            names = [max(names, key=lambda name: self.table.column(name).values.n_unique())]
        self._give("id", self._only("id", names))

    def guess_examples(self, *, paired: bool) -> None:
        self.guess_id(paired=paired)
        for role in ("label", "input", "run"):
            self.guess(role)
        for role in ("draw", "fold", "repeat"):
            names = self._only(role, self._called(role))
            self._use(names)
            self._give(role, [name for name in names if self._varies(name)])
        for name in self._only("dataset", self._called("dataset")):
            key = [self.roles.get(role) for role in ("model_column", "repeat", "fold")]
            rows = self.table.frame[[name, *filter(None, key)]]
            if self._varies(name) and rows.n_unique() == rows.height:
                self._give("dataset", [name])

    def has_outputs(self) -> bool:
        return any(role in self.roles for role in (*OUTPUTS, "class_probabilities"))

    def guess_outputs(self) -> None:
        self.guess("prediction")
        self.guess("probability")
        if "probability" not in self.roles:
            self._take_class_probabilities("prob", checked=True)
        for name in ROLE_NAMES["score"]:
            if "score" not in self.roles and (name == "correct" or "label" not in self.roles):
                self._give("score", [column for column in self.free if plain(column) == name][:1])

    def _take_class_probabilities(self, prefix: str, *, checked: bool) -> bool:
        """`prob_<class>` columns. Unchecked, `prob_old` and `prob_new` would pass for classes."""
        form = re.compile(re.escape(prefix.rstrip("_")) + r"[_ ](.+)", re.IGNORECASE)
        found = {class_name(m[1]): name for name in self.free if (m := form.fullmatch(name))}
        if len(found) > 1 and "label" in self.roles:
            classes = self.table.column(self.roles["label"]).classes().names
            spelling = {plain(name): name for name in classes} | {name: name for name in classes}
            found = {spelling.get(k) or spelling.get(plain(k), k): v for k, v in found.items()}
            if checked and not found.keys() & set(classes):
                return False
        if len(found) > 1:
            self.roles["class_probabilities"] = found
            self._use(list(found.values()))
        return len(found) > 1

    def guess_only_score(self) -> None:
        numeric = fitting.measurements(self.table, self.free)
        if len(numeric) == 1 and "label" not in self.roles:
            self._give("score", numeric)
            return
        if "label" in self.roles and numeric:
            name = next((name for name in numeric if plain(name) == "score"), numeric[0])
            raise InputError(
                f"{self.table.origin}: beside a label, {quoted([name])} could be a grade or a "
                f"model's output. Add --score {name} if it is already graded, --probability {name} "
                f"if it scores the positive class, or --prediction {name}. The columns are "
                f"{quoted(self.table.frame.columns, 30)}."
            )
        raise InputError(
            f"{self.table.origin}: it is not clear which column holds the model's results. Choose "
            f"among {quoted(numeric or self.table.frame.columns, 30)} with --score, or with "
            "--prediction or --probability and --label."
        )

    def take_named_models(self) -> list[str]:
        """The columns that --models or --baseline name, which make the table wide."""
        if "model_column" in self.roles or self.has_outputs():
            return []
        wanted = self.options.get("models") or self.options.get("baseline")
        if wanted is None:
            return []
        if self.options.get("models"):
            columns = self.table.frame.columns
            try:
                names = chosen_models(columns, self.options, where=f"{self.table.origin}'s columns")
            except InputError:
                if self._called("model_column"):
                    return []
                raise
        else:
            names = list(filter(None, [find_column(self.table, str(wanted))]))
        if taken := [name for name in names if name not in self.free]:
            raise InputError(
                f"{self.table.origin}: {quoted(taken)} cannot be a model and also have another "
                "role. Name it in one option only."
            )
        self._use(names)
        return names

    def guess_models(self, named: list[str], all_pairs: bool) -> list[str]:
        if self.options.get("models"):
            return named
        found = fitting.model_columns(
            self.table, self.free, self.roles.get("label"), self.options, named
        )
        models = named + found
        if len(models) < 2:
            raise InputError(
                f"{self.table.origin}: a comparison needs two models, but "
                f"{'only ' + quoted(models) if models else 'no column'} looks like one. Name their "
                f"columns with --models, or the column of their names with --model-column, or give "
                f"a file for each. The columns are {quoted(self.table.frame.columns, 30)}."
            )
        if len(models) > 2 and not (all_pairs or self.options.get("baseline")):
            raise InputError(
                f"{self.table.origin}: {len(models)} columns could be models: {quoted(models, 12)}. "
                f"Choose with --models, as in --models {models[0]},{models[1]}, or compare all the "
                "others with a --baseline, or use rank."
            )
        self._use(found)
        return models

    def layout(self, models: list[str] | None = None) -> Layout:
        roleless = [name for name in self.free if not is_unnamed(name)]
        return Layout(Roles(**self.roles), {name: name for name in models or ()}, tuple(roleless))
