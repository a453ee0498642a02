"""The examples of one table, with no model's outputs: a test set to audit, or training data."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, cast

from realgain import readers
from realgain.errors import InputError
from realgain.options import InputOptions, several
from realgain.pairing.assembly import describing_columns, role_columns
from realgain.pairing.examples import describe
from realgain.pairing.matching import Matching, match
from realgain.pairing.order import content_order
from realgain.pairing.paired import Examples
from realgain.pairing.parts import Part, refuse_unknown_columns, split
from realgain.pairing.roles import DESCRIPTIVE, assign_example_roles
from realgain.readers.frames import is_frame, read_frame
from realgain.readers.in_memory import read_arrays, role_arrays
from realgain.readers.table import Roles, Table

_DESCRIBING = ("id", *DESCRIPTIVE)


def examples_of(
    source: object, options: InputOptions, *, training: bool = False
) -> tuple[Examples, dict[str, str | list[str]]]:
    """The examples, and each role's columns. Training data keeps its order and may repeat ids."""
    table, options = _table_of(source, options, training)
    if not training:
        refuse_unknown_columns([table], options)
    layout = assign_example_roles(table, options, training=training)
    roles = layout.roles
    kept = Roles(**{role: getattr(roles, role) for role in (*_DESCRIBING, "dataset", "draw")})
    if not (training or table.model_columns is not None):
        kept = replace(kept, fold=roles.fold, repeat=roles.repeat)
    parts = [Part(table, replace(layout, roles=kept), ("",))]
    if training:
        part = parts[0]
        examples = describe_training(part)
        return examples, role_columns([replace(kept, dataset=None, draw=None)])
    # A long table or a log lists each example once for every model and run.
    for role in ("model_column", "run"):
        if name := getattr(roles, role):
            parts = [
                replace(part, rows=rows, seed=value)
                for part in parts
                for value, rows in split(part, name, role)
            ]
    matching = match(parts, graded=False)
    examples, _ = describe(parts, matching, needs_label=False, verbatim=False)
    if matching.examples is None:
        label = [] if examples.label is None else [examples.label]
        examples = examples.take(content_order(len(examples), label, describing_columns(examples)))
    unused = {} if examples.label is not None else {"label": None}
    return examples, role_columns([replace(kept, **cast(Any, unused))])


def describe_training(part: Part) -> Examples:
    """Training rows as they are: a blank id, label or group only makes a row match nothing."""
    roles = part.roles
    bare = replace(part, layout=replace(part.layout, roles=Roles(input=roles.input)))
    examples, _ = describe([bare], Matching("row", len(part)), needs_label=False, verbatim=False)
    return replace(
        examples,
        id=tuple(map(part.column, roles.id)),
        label=part.column(roles.label) if roles.label else None,
        group=part.column(roles.group) if roles.group else None,
        slices=tuple(map(part.column, roles.slice)),
    )


def _table_of(source: Any, options: InputOptions, training: bool) -> tuple[Table, InputOptions]:
    given: Mapping[str, Any] = options
    if training:
        # The test set's arrays say nothing of the training data, except what its inputs are called.
        inputs = given.get("input")
        named = {role: given.get(role) for role in _DESCRIBING if _names(given.get(role), source)}
        if is_frame(inputs):
            named["input"] = read_frame(inputs, "input=", keep_index=False).columns
        elif isinstance(inputs, Mapping):
            named["input"] = list(map(str, inputs))
        elif len(getattr(inputs, "shape", ())) > 1 and is_frame(source):
            return read_arrays({}, {"input": source}), {}
        given = named | {"ignore": given.get("ignore")}
    options = cast(InputOptions, given)
    if source is None:
        table = read_arrays({}, options)
    elif isinstance(source, Mapping) and source and set(source) <= set(_DESCRIBING):
        table = read_arrays({}, cast(InputOptions, {**role_arrays_only(given, source), **source}))
    elif isinstance(source, Mapping) and not role_arrays(given):
        table = Table(frame=readers.in_memory.read_columns(source), origin="the table")
    elif isinstance(source, str | PathLike | Mapping) or is_frame(source) or _is_records(source):
        tables = [table for found in readers.read([source], options) for table in found.tables]
        if len(tables) > 1:
            raise InputError(f"{source} holds {len(tables)} tables. Name the one file to use.")
        table = tables[0]
    else:
        table = read_arrays(
            {}, cast(InputOptions, {**({} if training else given), "input": source})
        )
    if table.frame.is_empty():
        raise InputError(f"There are no rows in {table.origin}. Give a table, or the inputs.")
    return table, options


def role_arrays_only(given: Mapping[str, Any], source: Any) -> dict[str, Any]:
    return {role: value for role, value in role_arrays(given).items() if not _names(value, source)}


def _is_records(source: object) -> bool:
    return isinstance(source, list) and bool(source) and isinstance(source[0], dict)


def _names(value: object, source: Any) -> bool:
    """Whether an option names columns. A list of texts does not, unless the source has them."""
    if isinstance(value, str):
        return True
    names = several(value)
    if not names or not all(isinstance(name, str) for name in names):
        return False
    if isinstance(source, str | PathLike):
        return len(set(names)) == len(names) <= 10_000
    held = source.columns if is_frame(source) else source if isinstance(source, Mapping) else ()
    return all(name in held for name in names)
