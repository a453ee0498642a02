"""Split the tables by model and run, and name the models."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from realgain.columns import resolve
from realgain.columns.ids import with_full_ids
from realgain.columns.lookup import (
    MOST_NAMES,
    chosen_models,
    find_column,
    listed_models,
    no_such_column,
)
from realgain.columns.rows import refuse_learning_curves
from realgain.data.names import distinct_names, stem
from realgain.data.parts import TablePart, split
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options, several
from realgain.phrases import quoted
from realgain.readers import Source, limits
from realgain.readers.cells import as_text
from realgain.readers.column import natural_order
from realgain.readers.logs.run_exports import swept
from realgain.readers.numerals import MARKERS
from realgain.readers.table import Table
from realgain.roles import SHARED_ROLES
from realgain.vocabulary import is_tuned


def split_by_model(sources: list[Source], options: Options, *, all_pairs: bool) -> list[TablePart]:
    """Split the sources' tables into the rows of each run of each model to be compared.

    The baseline's runs come first, and each model's runs are in order of seed.
    """
    parts = _split(sources, options, all_pairs)
    if options.named("step"):
        return parts
    parts = with_full_ids(parts, options)
    refuse_learning_curves(parts)
    _refuse_sweeps(parts)
    return parts


def _refuse_sweeps(parts: list[TablePart]) -> None:
    """Raise if a model's runs, with one score each, differ in a setting such as `lr`."""
    seen: dict[tuple[object, ...], str] = {}
    for part in parts:
        roles = part.roles
        if not (roles.run and roles.score) or roles.id or roles.input or roles.label:
            continue
        # Each data set or fold may have been tuned by itself.
        own = [name for role in ("dataset", "task", "repeat", "fold") for name in roles.names(role)]
        for name in filter(is_tuned, part.schema.roleless):
            texts = [as_text(part.column(each).values) for each in (name, *own)]
            for value, *place in zip(*texts, strict=True):
                if value and seen.setdefault((part.models, name, *place), value) != value:
                    raise swept(part.table.origin, [name])


def _split(sources: list[Source], options: Options, all_pairs: bool) -> list[TablePart]:
    tables = [table for source in sources for table in source.tables]
    alone = len(tables) == 1
    if not alone and any(table.model_columns is not None for table in tables):
        raise InputError("A dict of arrays comes alone. Put all the models in one dict.")
    if not alone and (contest := next((t for t in tables if t.contestants), None)):
        raise InputError(
            f"{contest.origin} holds a judge's choices between two models, so it comes alone. To "
            "use several such files together, give their folder."
        )
    refuse_unknown_columns(tables, options)

    def whole(table: Table) -> TablePart:
        found = resolve(table, options, alone=alone, all_pairs=all_pairs)
        return TablePart(found.table, found.schema, found.schema.models)

    wholes = [[whole(table) for table in source.tables] for source in sources]
    first = wholes[0][0]
    if (judged := first.roles.preference) and alone and not first.roles.model_column:
        models = first.table.contestants or _contestants(judged, options)
        return _runs([replace(first, models=models)])
    if first.models or first.table.model_columns is not None:
        _choose(list(first.models), Options(baseline=options.baseline))
        return _runs([first])

    pieces = [_by_model(source, parts) for source, parts in zip(sources, wholes, strict=True)]
    by_model = _named(sources, pieces)
    held = len(pieces[0]) if sources[0].name is None else 1
    is_told = options.baseline is not None or listed_models(options)
    if held > 1 and not (all_pairs or is_told or sources[0].ordered):
        names = list(by_model)[:held]
        raise InputError(
            f"{sources[0].path or first.table.origin} holds {held} models: "
            f"{quoted(names, MOST_NAMES)}. "
            f"Say which is the baseline, as in {flag('baseline', names[0])}, or choose some "
            f"with {flag('models')}, or use rank. If they are runs of one model, write NAME=FOLDER."
        )
    parts = [part for name in _choose(list(by_model), options) for part in _runs(by_model[name])]
    for name in parts[0].roles.preference:
        if not parts[0].column(name).blanking(MARKERS).missing().all():
            raise InputError(
                f"{parts[0].title} is the baseline, but has preferences in {quoted([name])}. They "
                f"belong in the candidates' rows. Name the model that they are against with "
                f"{flag('baseline')}, and leave its own cells blank."
            )
    return parts


def refuse_unknown_columns(tables: list[Table], options: Options) -> None:
    """Raise if an option such as `label` or `group` names a column that no table has."""
    if tables[0].model_columns is not None:
        return
    # A log's reader may itself have dropped what --ignore names.
    hidden = ("ignore",) if all(table.roles is None for table in tables) else ()
    for option in (*SHARED_ROLES, "preference", *hidden):
        for name in options.ignore if option == "ignore" else options.named(option):
            if isinstance(name, str) and not any(find_column(t, name) for t in tables):
                raise no_such_column(tables[0], name, option)


def _contestants(judged: tuple[str, ...], options: Options) -> tuple[str, ...]:
    """Return the models' names, baseline first, for a table of votes on whose answer is better.

    `judged` names the vote columns: one for each model that was compared with the baseline.
    """
    candidates = judged if len(judged) > 1 else ("candidate",)
    names = listed_models(options) or [options.baseline or "baseline", *candidates]
    if len(set(names)) != len(judged) + 1:
        raise InputError(
            f"With {flag('preference')}, {flag('models')} names {len(judged) + 1} models: the "
            f"baseline, then {'each' if len(judged) > 1 else 'the'} candidate."
        )
    if len(judged) > 1 and options.baseline not in (None, names[0]):
        raise InputError(f"The baseline comes first in {flag('models')}, before the candidates.")
    return tuple(chosen_models(names, options))


def _choose(available: list[str], options: Options) -> list[str]:
    names = chosen_models(available, options)
    if len(names) < 2:
        found = f"only {quoted(names)}" if names else "none"
        raise InputError(
            f"A comparison needs two models, but there is {found}. Give a source for each model, "
            f"or name at least two with {flag('models')}."
        )
    if len(names) > limits.MAX_MODELS:
        raise InputError(
            f"There are {len(names):,} models, and the limit is {limits.MAX_MODELS:,}. Check the "
            f"column that names them, or choose some with {flag('models')}."
        )
    return names


def _by_model(source: Source, wholes: list[TablePart]) -> list[TablePart]:
    """Split a source's tables into each model's rows, by the column of model names.

    A table without such a column stays whole, under the model name that it states, if any.
    """
    pieces = []
    for whole in wholes:
        if whole.roles.model_column is None:
            pieces.append(replace(whole, models=several(whole.table.model)))
            continue
        found = list(split(whole, whole.roles.model_column, "model"))
        if source.ordered:
            found.sort(key=lambda piece: 0 if piece[1] is None else piece[1][0])
        pieces += [replace(whole, models=(name,), rows=rows) for name, rows in found]
    stated = sorted({name for piece in pieces for name in piece.models})
    if source.name is not None and len(stated) > 1:
        raise InputError(
            f"{source.name}= names one model, but {source.path or wholes[0].table.origin} holds "
            f"several: {quoted(stated)}. Leave the name out, and choose with {flag('models')}."
        )
    return pieces


def _named(sources: list[Source], pieces: list[list[TablePart]]) -> dict[str, list[TablePart]]:
    """Name the models, and return each one's table rows by that name.

    The name is the user's, else the one in the table, else the file's. Sources that the user gave
    the same name are runs of one model.
    """
    given = list(dict.fromkeys(source.name for source in sources if source.name is not None))
    names: list[str] = list(given)
    paths: list[Path | None] = [None] * len(given)
    uses = Counter(name for parts in pieces for part in parts for name in part.models)
    for number, (source, parts) in enumerate(zip(sources, pieces, strict=True), start=1):
        for part in parts if source.name is None else ():
            path = part.table.path or source.path
            place = stem(path) if path else f"model {number}"
            name = part.models[0] if part.models else place
            # A file that holds several models cannot lend its whole name to one of them.
            shares_file = part.rows is not None
            names.append(f"{place}/{name}" if shares_file and uses[name] > 1 else name)
            paths.append(None if shares_file else path)
    guessed = iter(distinct_names(names, paths)[len(given) :])
    by_model = defaultdict(list)
    for source, parts in zip(sources, pieces, strict=True):
        for part in parts:
            name = next(guessed) if source.name is None else source.name
            by_model[name].append(replace(part, models=(name,)))
    return by_model


def _runs(parts: list[TablePart]) -> list[TablePart]:
    """Split one model's rows into training runs, sorted by seed or else by file name."""
    origins = [part.table.origin for part in parts]
    if len(set(origins)) < len(origins):
        raise InputError(
            f"{max(origins, key=origins.count)} is given twice as a run of "
            f"{quoted(parts[0].models)}. Give each run once."
        )
    runs = []
    for part in sorted(parts, key=lambda part: natural_order(part.table.origin)):
        name = part.roles.run
        if name is None or part.column(name).values.null_count() == len(part):
            runs.append(part)
        else:
            runs += [replace(part, seed=seed, rows=rows) for seed, rows in split(part, name, "run")]
    seeds = [run.seed for run in runs]
    if len(runs) == len(parts) and (len(set(seeds)) == 1 or None in seeds):
        return [replace(run, seed=None) for run in runs]
    if len(set(seeds)) < len(seeds) or None in seeds:
        raise InputError(
            f"The files of {quoted(parts[0].models)} do not give each run a name of its own: "
            f"{quoted(seeds)}. Make them distinct, or name another column with {flag('run')}."
        )
    return sorted(runs, key=lambda run: natural_order(run.seed or ""))
