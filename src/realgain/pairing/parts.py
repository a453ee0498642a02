"""Cut the tables into parts: the rows of one run of one model, or of all a wide table's models."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from realgain.arrays import Ints
from realgain.errors import InputError
from realgain.options import InputOptions, several
from realgain.pairing.naming import chosen_models, distinct_names, flag, listed_models, stem
from realgain.pairing.roles import DESCRIPTIVE, Layout, assign_roles, find_column, no_such_column
from realgain.phrases import count, quoted
from realgain.readers import Source, limits
from realgain.readers.column import Column, natural_order
from realgain.readers.numerals import MARKERS
from realgain.readers.table import Roles, Table


@dataclass(frozen=True, eq=False)
class Part:
    table: Table
    layout: Layout
    models: tuple[str, ...]
    seed: str | None = None
    rows: Ints | None = None
    """Which of the table's rows, if not all."""

    def __len__(self) -> int:
        return self.table.frame.height if self.rows is None else len(self.rows)

    @property
    def roles(self) -> Roles:
        return self.layout.roles

    @property
    def is_log(self) -> bool:
        return self.table.roles is not None and self.table.model_columns is None

    @property
    def title(self) -> str:
        """What to call the part in a message."""
        if self.rows is None:
            return self.table.origin
        which = [f"model {quoted(self.models)}"] if self.roles.model_column else []
        which += [] if self.seed is None else [f"run {quoted([self.seed])}"]
        return f"{self.table.origin} ({', '.join(which)})" if which else self.table.origin

    def column(self, name: str, *, verbatim: bool = False) -> Column:
        cells = self.table.column(name, verbatim=verbatim)
        return cells if self.rows is None else cells.take(self.rows)

    def required(self, name: str, role: str) -> Column:
        """A column that may have no blank cell."""
        return refuse_blanks(without_markers(self.column(name)), role)


def without_markers(cells: Column) -> Column:
    """Among numbers, NA stands for a missing value. Among words it is a word."""
    blanked = cells.blanking(MARKERS)
    if blanked is cells or blanked.values.null_count() == len(cells):
        return cells
    is_worded = blanked.values.str.contains(r"(?i)^(true|false)$|\d").not_().any()
    return cells if is_worded or not blanked.is_numeric() else blanked


def refuse_blanks(cells: Column, role: str) -> Column:
    if blanks := cells.values.null_count():
        others = f", as it is in {count(blanks - 1, 'other row')}" if blanks > 1 else ""
        raise InputError(
            f"{cells.place(int(cells.missing().argmax()))}: the {role.replace('_', ' ')} is "
            f"blank or not available{others}. Fill it in, or delete the row."
        )
    return cells


def parts_of(sources: list[Source], options: InputOptions, *, all_pairs: bool) -> list[Part]:
    """The parts of the chosen models, the baseline's first and each model's in order of seed."""
    tables = [(source, table) for source in sources for table in source.tables]
    alone = len(tables) == 1
    refuse_unknown_columns([table for _, table in tables], options)
    if not alone and any(table.model_columns is not None for _, table in tables):
        raise InputError("A dict of arrays comes alone. Put all the models in one dict.")
    if not alone and options.get("preference") is not None:
        raise InputError("--preference takes one table, with a row for each judgement.")
    layouts = [
        assign_roles(table, options, alone=alone, all_pairs=all_pairs) for _, table in tables
    ]
    if layouts[0].roles.preference:
        return _split_runs([Part(tables[0][1], layouts[0], _contestants(options))], options)
    if layouts[0].models or tables[0][1].model_columns is not None:
        if options.get("baseline") is not None:
            chosen_models(list(layouts[0].models), options)
        _refuse_model_count(list(layouts[0].models))
        return _split_runs([Part(tables[0][1], layouts[0], tuple(layouts[0].models))], options)

    by_model = _named_parts(tables, layouts)
    first_tables = set(map(id, sources[0].tables))
    first = [name for name, parts in by_model.items() if id(parts[0].table) in first_tables]
    is_unordered = sources[0].path is not None or len(sources[0].tables) == 1
    is_told = options.get("baseline") is not None or options.get("models") is not None
    if len(first) > 1 and is_unordered and not (all_pairs or is_told):
        names = list(by_model)
        raise InputError(
            f"{sources[0].path or tables[0][1].origin} holds {len(first)} models: "
            f"{quoted(names, 12)}. Say which is the baseline, as in --baseline {names[0]}, or "
            "choose some with --models, or use rank."
        )
    names = chosen_models(list(by_model), options)
    _refuse_model_count(names)
    return [part for name in names for part in _split_runs(by_model[name], options)]


def refuse_unknown_columns(tables: list[Table], options: Mapping[str, Any]) -> None:
    """These options may name a column that only some tables have, but not one that none has."""
    if tables[0].model_columns is not None:
        return
    for option in (*DESCRIPTIVE, "ignore"):
        for name in several(options.get(option)):
            if isinstance(name, str) and not any(find_column(table, name) for table in tables):
                raise no_such_column(tables[0], name, option)


def _contestants(options: InputOptions) -> tuple[str, ...]:
    names = listed_models(options) or [str(options.get("baseline") or "baseline"), "candidate"]
    if len(set(names)) != 2:
        raise InputError("With --preference, --models names two models: baseline, then candidate.")
    return tuple(chosen_models(names, options))


def _refuse_model_count(names: list[str]) -> None:
    if len(names) < 2:
        raise InputError(
            f"A comparison needs two models, but there is {'only ' + quoted(names) if names else 'none'}"
            ". Give a source for each model, or name at least two with --models."
        )
    if len(names) > limits.MAX_MODELS:
        raise InputError(
            f"There are {len(names):,} models, and the limit is {limits.MAX_MODELS:,}. Check the "
            "column that names them, or choose some with --models."
        )


def _named_parts(
    tables: list[tuple[Source, Table]], layouts: list[Layout]
) -> dict[str, list[Part]]:
    found: list[tuple[Source, Part]] = []
    for number, ((source, table), layout) in enumerate(zip(tables, layouts, strict=True), start=1):
        path = table.path or source.path
        whole = Part(table, layout, (table.model or (stem(path) if path else f"model {number}"),))
        if layout.roles.model_column is None:
            found.append((source, whole))
        else:
            pieces = split(whole, layout.roles.model_column, "model")
            found += [(source, replace(whole, models=(name,), rows=rows)) for name, rows in pieces]

    named = [(source.name, part) for source, part in found if source.name is not None]
    for source in {id(source): source for source, _ in found if source.name is not None}.values():
        stated = {
            part.models[0]
            for owner, part in found
            if owner is source and (part.roles.model_column or part.table.model)
        }
        if len(stated) > 1:
            raise InputError(
                f"{source.name}= names one model, but {source.tables[0].origin} holds several: "
                f"{quoted(sorted(stated))}. Leave the name out, and choose with --models."
            )
    unnamed = [(source, part) for source, part in found if source.name is None]
    given = list(dict.fromkeys(name for name, _ in named))
    guessed = distinct_names(
        [*given, *(part.models[0] for _, part in unnamed)],
        [*(None for _ in given), *(_naming_path(source, part) for source, part in unnamed)],
    )
    names = iter(guessed[len(given) :])
    by_model = defaultdict(list)
    for source, part in found:
        name = next(names) if source.name is None else source.name
        by_model[name].append(replace(part, models=(name,)))
    return by_model


def _naming_path(source: Source, part: Part) -> Path | None:
    """A file that holds several models cannot lend its name to one of them."""
    return (part.table.path or source.path) if part.rows is None else None


def split(part: Part, name: str, role: str) -> Iterator[tuple[str, Ints | None]]:
    """The rows for each value of a column."""
    levels = part.required(name, role).levels()
    if len(levels.names) == 1:
        yield levels.names[0], part.rows
        return
    order = np.argsort(levels.codes, kind="stable")
    rows = order if part.rows is None else part.rows[order]
    ends = np.cumsum(np.bincount(levels.codes))[:-1]
    yield from zip(levels.names, np.split(rows, ends), strict=True)


def _split_runs(parts: list[Part], options: InputOptions) -> list[Part]:
    """One model's runs."""
    runs = []
    for part in sorted(parts, key=lambda part: natural_order(part.table.origin)):
        name = part.roles.run
        if name is None or part.column(name).values.null_count() == len(part):
            runs.append(part)
        else:
            runs += [replace(part, seed=seed, rows=rows) for seed, rows in split(part, name, "run")]
    origins = [part.table.origin for part in parts]
    if len(set(origins)) < len(origins):
        raise InputError(
            f"{max(origins, key=origins.count)} is given twice as a run of {quoted(parts[0].models)}"
            ". Give each run once."
        )
    seeds = [run.seed for run in runs]
    if len(runs) == len(parts) and (len(set(seeds)) == 1 or None in seeds):
        return [replace(run, seed=None) for run in runs]
    if len(set(seeds)) < len(seeds) or None in seeds:
        raise InputError(
            f"The files of {quoted(parts[0].models)} do not give each run a name of its own: "
            f"{quoted(seeds, 12)}. Make them distinct, or name another column with {flag('run')}."
        )
    return sorted(runs, key=lambda run: natural_order(run.seed or ""))
