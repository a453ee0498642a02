"""Read a table of examples that has no model's outputs: a test set to audit, or training data."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from realgain import readers
from realgain.columns import resolve_examples
from realgain.columns.lookup import find_column, no_such_column
from realgain.columns.schema import role_columns
from realgain.data.dataset import Examples
from realgain.data.examples import merge_examples
from realgain.data.models import refuse_unknown_columns
from realgain.data.order import content_order, describing_columns
from realgain.data.pairing import pair_rows
from realgain.data.parts import TablePart, split
from realgain.errors import InputError
from realgain.options import Options, several
from realgain.readers.frames import is_frame
from realgain.readers.in_memory import read_arrays, read_columns, role_arrays
from realgain.readers.table import Table
from realgain.roles import SHARED_ROLES, Roles

_OF_EXAMPLES = ("id", *SHARED_ROLES)


def read_examples(
    source: object, options: Options, *, training: bool = False
) -> tuple[Examples, dict[str, str | list[str]]]:
    """Read a test set, or `training` data, that has no model's outputs.

    Returns the examples, and the names of the columns used, by role, as {"label": "y"}. Training
    data keeps its order and may repeat ids.
    """
    examples, roles = _training(source, options) if training else _test_set(source, options)
    kept = {role: getattr(roles, role) for role in _OF_EXAMPLES}
    if examples.label is None:
        del kept["label"]
    return examples, role_columns([Roles(**kept)])


def _test_set(source: object, options: Options) -> tuple[Examples, Roles]:
    arrays = {r: v for r, v in role_arrays(options).items() if not isinstance(v, str)}
    table = _table_of(source, arrays, options)
    refuse_unknown_columns([table], options)
    schema = resolve_examples(table, options)
    parts = [TablePart(table, schema, ("",))]
    # A long table or a log lists each example once for every model and run.
    if name := schema.roles.model_column:
        found = split(parts[0], name, "model")
        parts = [replace(parts[0], models=(model,), rows=rows) for model, rows in found]
    if name := schema.roles.run:
        parts = [replace(p, seed=s, rows=rows) for p in parts for s, rows in split(p, name, "run")]
    pairing = pair_rows(parts, options, graded=False)
    examples, _ = merge_examples(parts, pairing, options, needs_label=False)
    if pairing.examples is None:
        label = [] if examples.label is None else [examples.label]
        examples = examples.take(content_order(len(examples), label, describing_columns(examples)))
    return examples, schema.roles


def _training(source: Any, options: Options) -> tuple[Examples, Roles]:
    """Read the training data. Return its examples, and which columns are the input, label, etc."""
    inputs: Any = options.columns.get("input")
    if is_frame(inputs) or isinstance(inputs, Mapping):
        inputs = [str(name) for name in (inputs.columns if is_frame(inputs) else inputs)]
    is_matrix = len(getattr(inputs, "shape", ())) > 1
    table = _table_of(
        {"input": source} if is_matrix and is_frame(source) else source, {}, Options()
    )

    def held(value: object) -> list[str]:
        return [n for n in several(value) if isinstance(n, str) and find_column(table, n)]

    # A column that the user named for the test set, such as the id, is used here too if it exists.
    named = {role: held(options.columns.get(role)) for role in _OF_EXAMPLES}
    named["ignore"] = held(options.ignore)
    named["input"] = list(several(inputs)) if held(inputs) else []
    roles = resolve_examples(table, Options.of(**named), training=True).roles
    if not roles.input and (wanted := several(inputs)) and isinstance(wanted[0], str):
        raise no_such_column(table, wanted[0], "input")
    return Examples(
        position=np.arange(table.frame.height),
        by_role={role: tuple(map(table.column, roles.names(role))) for role in _OF_EXAMPLES},
        folder=table.path.parent if table.path else None,
    ), roles


def _table_of(source: Any, arrays: Mapping[str, Any], options: Options) -> Table:
    """Read a file, a data frame, a dict of columns or a list of inputs as one table.

    `arrays` holds columns that the user passed separately, such as {"label": [0, 1]}.
    """
    is_records = isinstance(source, list) and source and isinstance(source[0], dict)
    if isinstance(source, str | PathLike) or is_frame(source) or is_records:
        tables = [table for found in readers.read([source], options) for table in found.tables]
        if len(tables) > 1:
            raise InputError(f"{source} holds {len(tables)} tables. Name the one file to use.")
        return tables[0]
    if isinstance(source, Mapping) and not set(source) <= set(_OF_EXAMPLES):
        table = Table(frame=read_columns(source), origin="the table")
    else:
        own = source if isinstance(source, Mapping) else {} if source is None else {"input": source}
        table = read_arrays({}, Options.of(**{**arrays, **own}))
    if table.frame.is_empty():
        raise InputError(f"There are no rows in {table.origin}. Give a table, or the inputs.")
    return table
