"""Work out what each column of a table holds: ids, labels, a model's outputs and so on.

The user's options decide first, then the columns' names, then their values.
"""

from dataclasses import replace

from realgain import vocabulary
from realgain.columns import contents, outputs
from realgain.columns.assignment import BY_NAME, BY_OPTION, BY_SOURCE, Assignment
from realgain.columns.candidates import sample_of
from realgain.columns.lookup import chosen_models, find_column, listed_models
from realgain.columns.model_errors import refuse_grades_as_outputs
from realgain.columns.models import guess_models
from realgain.columns.rows import MOST_FOLDS, with_row_numbers
from realgain.columns.schema import ResolvedTable, Schema
from realgain.columns.truth import guess_label
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers.table import Table
from realgain.roles import OUTPUT_ROLES, ROLES, SHARED_ROLES, Roles
from realgain.vocabulary import possible_role_of

_FIXED_BY_A_LOG = ("label", *OUTPUT_ROLES, "model_column")
# The roles that together say what a row's score is for, apart from the model.
_KEYS = ("id", "input", "dataset", "task", "run", "fold", "repeat", "draw", "step", "time")


def resolve(
    table: Table, options: Options, *, alone: bool = True, all_pairs: bool = False
) -> ResolvedTable:
    """Work out each column's role (id, label, score...), and return the table with those roles.

    `alone` says that this is the only input table, and so may have a column for each model.
    """
    table = with_row_numbers(table, options, alone=alone)
    columns = Assignment(table, options)
    if table.model_columns is not None:
        return ResolvedTable(table, _of_dict(columns, list(table.model_columns)))
    if table.roles is not None:
        return ResolvedTable(table, _of_log(columns, table.roles))
    long = Assignment(table, options)
    names = long.called("model_column", less_certain=True) if alone else []
    may_be_long = any(map(long.varies, names)) and not long.called("model_column")
    try:
        schema = _of_table(columns, alone=alone, all_pairs=all_pairs)
        if not alone or schema.models or schema.roles.preference:
            return ResolvedTable(table, schema)
        if not may_be_long:
            if schema.roles.model_column is None:
                schema = _of_methods(table, options) or schema
            return ResolvedTable(table, schema)
    except InputError:
        if not may_be_long:
            if alone and (of_methods := _of_methods(table, options)):
                return ResolvedTable(table, of_methods)
            raise
    # The table shows no two models without a column such as `model_name`.
    long.guess("model_column", less_certain=True)
    return ResolvedTable(table, _of_table(long, alone=alone, all_pairs=all_pairs))


def _of_methods(table: Table, options: Options) -> Schema | None:
    """Return the columns' roles if a column such as `method` names each row's model, or None."""
    # Such a column might describe the examples instead. So it must be the only one, and must be
    # what tells apart the rows of one example, data set, run or fold.
    columns = Assignment(table, options)
    # Rows that are all numbered 0 are an engine's first ones, which need not show every model.
    if options.named("model_column") or (table.rows is not None and not table.rows.any()):
        return None
    try:
        columns.take_options(ROLES)
        names = [n for n in columns.own if n in vocabulary.MODEL_NAMES and columns.varies(n)]
        if len(names) != 1 or contents.holds_numbers(sample_of(columns, names[0])):
            return None
        columns.give("model_column", names, BY_NAME)
        schema = _of_table(columns, alone=True, all_pairs=False)
    except InputError:
        return None
    keys = list(dict.fromkeys(name for role in _KEYS for name in schema.roles.names(role)))
    # With a row for each model, most keys come more than once.
    keys_recur = bool(keys) and table.frame[keys].n_unique() <= 0.75 * table.frame.height
    return schema if keys_recur and _are_unique(columns, *keys) else None


def resolve_examples(table: Table, options: Options, *, training: bool = False) -> Schema:
    """Find the id, label, input and other such columns of a test set or of training data.

    Unlike `resolve`, it does not look for models' outputs.
    """
    columns = Assignment(table, options)
    if table.model_columns is not None:
        _take_fixed(columns, table.roles or Roles())
        return replace(columns.schema(), roleless=())
    if table.roles is not None:
        return _of_log(columns, table.roles)
    columns.take_options(ROLES)
    _guess_id(columns, lenient=True)
    columns.guess("label")
    columns.guess("input")
    columns.guess("input", less_certain=True)
    if not training and "id" in columns.roles and not _are_unique(columns, *columns.roles["id"]):
        for role in ("model_column", "run", "draw", "repeat"):
            columns.guess(role)
    return columns.schema()


def _take_fixed(columns: Assignment, fixed: Roles) -> None:
    for role in (role for role in ROLES if role not in columns.roles):
        columns.give(role, fixed.names(role), BY_OPTION)


def _of_dict(columns: Assignment, keys: list[str]) -> Schema:
    """Return each column's role (model, label...) for a dict of {model name: array of outputs}."""
    _take_fixed(columns, columns.table.roles or Roles())
    columns.take(keys, None, "other models were chosen")
    columns.take_options([role for role in ROLES if role in columns.options.columns])
    columns.guess("input")
    columns.add_models(chosen_models(keys, columns.options) if keys else [], BY_SOURCE)
    if "label" not in columns.roles:
        for name in (n for n in columns.models if columns.table.frame[n].dtype.is_nested()):
            raise InputError(
                f"{quoted([name])} has several values in a row, but there is no label=. Give "
                "one score for each example, or the labels that these answer."
            )
    refuse_grades_as_outputs(columns)
    return columns.schema(graded_in_order=keys)


def _of_log(columns: Assignment, fixed: Roles) -> Schema:
    """Return the columns' roles (id, score...) for an evaluation tool's log file.

    `fixed` has the roles that the log's format defines. The user's options may override some of
    them, but not the label or the prediction.
    """
    table = columns.table
    for role in ("label", "prediction", "probability", "preference"):
        if columns.named(role) not in ((), fixed.names(role)):
            raise InputError(
                f"The format of {table.origin} settles which values are compared. "
                f"Leave out {flag(role)}."
            )
    columns.roles.pop("id", None)
    weights = [kind.weight for kind in table.facts.scores.values() if kind.weight]
    columns.take(table.facts.scores, None, "another score is compared")
    columns.take(weights, None, "it weighs a score")
    columns.take([*table.must_match, *table.should_match], None, "it only checks the pairing")
    columns.take_options([role for role in ROLES if role not in _FIXED_BY_A_LOG])
    reassigned = {columns.roles.get("run"), columns.roles.get("dataset")}
    for role, known in ROLES.items():
        if role not in columns.roles:
            names = [name for name in fixed.names(role) if name not in columns.ignored]
            is_key = known.pairs_rows or role in ("run", "draw")
            columns.give(role, [n for n in names if not (is_key and n in reassigned)], BY_SOURCE)
    columns.take(fixed.class_probabilities.values(), "probability", BY_SOURCE)
    columns.roles["class_probabilities"] = fixed.class_probabilities
    schema = columns.schema()
    # A log's task is part of the id, and may also be a group that nobody declared.
    declared = (*schema.roles.names("group"), schema.roles.dataset)
    tasks = [name for name in schema.roles.id[:-1] if name not in declared]
    return replace(schema, roleless=(*tasks, *schema.roleless))


def _of_table(columns: Assignment, *, alone: bool, all_pairs: bool) -> Schema:
    # The baseline's own file has no preferences.
    columns.take_options(ROLES, optional=() if alone else (*SHARED_ROLES, "preference"))
    if columns.options.named("preference"):
        return _of_preferences(columns, alone=alone)
    if alone:
        _take_named_models(columns)
    if not columns.models and (not alone or _names_models(columns)):
        columns.guess("model_column")
    is_wide = alone and "model_column" not in columns.roles
    _guess_examples(columns, lenient=is_wide)
    if not columns.models and not columns.has_outputs():
        outputs.guess_by_name(columns)
    if is_wide and not columns.has_outputs():
        return _of_wide_table(columns, all_pairs=all_pairs)
    return outputs.one_model_schema(columns)


def _names_models(columns: Assignment) -> bool:
    """Whether a column called `model`, or the like, lists several models' names.

    It does not if it is constant, or if it holds one model's scores.
    """
    names = columns.called("model_column")
    return any(columns.varies(name) and not _holds_results(columns, name) for name in names)


def _holds_results(columns: Assignment, name: str) -> bool:
    """Whether a column named like `model` or `run` holds scores, and not names or seeds."""
    cells, ids = sample_of(columns, name), columns.roles.get("id") or columns.called("id")
    if (
        contents.has_fractions(cells)
        and 2 * cells.values.n_unique() > len(cells) >= contents.LEAST_ROWS
    ):
        return True
    if columns.options.unpaired or not ids or "model_column" in columns.roles:
        return False
    return (
        contents.holds_numbers(cells)
        and contents.are_outcomes(cells)
        and _are_unique(columns, *ids)
    )


def _of_preferences(columns: Assignment, *, alone: bool) -> Schema:
    """Return the columns' roles for a table of a judge's preferences between models.

    A cell says whether a candidate won, tied or lost against the baseline. Each candidate has its
    own column, or else its own rows or file. `alone` says that the user gave no other table.
    """
    options = columns.options
    named = {options.baseline, *listed_models(options)}
    for name in columns.called("model_column"):
        if columns.varies(name) and named & set(columns.table.column(name).levels().names):
            columns.give("model_column", [name], BY_NAME)
    has_one_model = not alone or "model_column" in columns.roles
    _guess_examples(columns, lenient=not has_one_model)
    judged = columns.roles.get("preference", ())
    if has_one_model and len(judged) > 1:
        raise InputError(
            f"Each row of {columns.table.origin} is of one model, so {flag('preference')} names "
            "one column: that model against the baseline."
        )
    return columns.schema(graded_in_order=judged if len(judged) > 1 else ())


def _take_named_models(columns: Assignment) -> None:
    """Mark the columns that the user named as models, or as the baseline, as model outputs."""
    table, options = columns.table, columns.options
    if "model_column" in columns.roles or columns.has_outputs():
        return
    names = []
    if listed_models(options):
        try:
            names = chosen_models(table.frame.columns, options, where=f"{table.origin}'s columns")
        except InputError:
            if not columns.called("model_column"):
                raise
    elif options.baseline is not None:
        names = list(filter(None, [find_column(table, options.baseline)]))
    if taken := [name for name in names if name not in columns.free]:
        raise InputError(
            f"{table.origin}: {quoted(taken)} cannot be a model and also have another "
            "role. Name it in one option only."
        )
    columns.add_models(names, BY_OPTION)


def _guess_examples(columns: Assignment, *, lenient: bool) -> None:
    """Guess from their names which columns hold the id, label, fold etc.; note it in `columns`.

    With `lenient`, settle unclear cases, such as two id-like columns, from their values.
    """
    _guess_id(columns, lenient=lenient)
    columns.guess("label")
    columns.guess("input")
    if not (lenient and any(_holds_results(columns, name) for name in columns.called("run"))):
        columns.guess("run")
    for role in ("draw", "fold", "repeat"):
        names = columns.only(role, columns.called(role))
        columns.take(names, None, "it is the same in every row")
        columns.give(role, list(filter(columns.varies, names)), BY_NAME)
    if _needs_runs(columns):
        columns.guess("run", less_certain=True)
    for name in columns.only("dataset", columns.called("dataset")):
        if columns.varies(name) and _are_unique(
            columns, name, within=("repeat", "fold", "run", "step")
        ):
            columns.give("dataset", [name], BY_NAME)
        else:
            columns.pass_over(name, "its data sets do not have one row each")


def _guess_id(columns: Assignment, *, lenient: bool) -> None:
    """Mark the column that is named like an id as the table's id.

    If there are several, raise; with `lenient`, pick the one with the most distinct values instead.
    """
    # Picking one is safe where the rows are paired already.
    names = columns.called("id")
    if len(names) > 1:
        counters = [name for name in names if name in vocabulary.COUNTER]
        columns.take(counters, None, "another column is the id")
        names = [name for name in names if name not in counters] or names
    if len(names) > 1 and lenient:
        names = [max(names, key=lambda name: columns.table.column(name).values.n_unique())]
    columns.give("id", columns.only("id", names), BY_NAME)


def _needs_runs(columns: Assignment) -> bool:
    """Whether a column such as `random_seed` says which retraining of a model a row is from.

    It does if it has few values and nothing else tells the rows apart, as when the ids repeat.
    """
    # Such a column may also just record the seed with which each answer was sampled.
    seeds = list(filter(columns.varies, columns.called("run", less_certain=True)))
    if not seeds or "draws" in columns.options.output_types:
        return False
    if columns.table.column(seeds[0]).values.n_unique() > MOST_FOLDS:
        return False
    keys = columns.roles.get("id") or columns.roles.get("input")
    keys = keys or [name for name in columns.own if possible_role_of(name) in ("id", "input")]
    within = ("repeat", "fold", "dataset", "draw", "task", "time", "query")
    if keys:
        return not _are_unique(columns, *keys, within=within)
    return not columns.roles.keys() & {"label", "group", *within}


def _are_unique(columns: Assignment, *names: str, within: tuple[str, ...] = ()) -> bool:
    """Whether the columns `names` uniquely identify each of a model's rows.

    With `within=("fold",)`, say, they need only be unique within each fold.
    """
    others = (columns.roles.get(role) for role in ("model_column", *within))
    rows = columns.table.frame[list(dict.fromkeys([*names, *filter(None, others)]))]
    return rows.n_unique() == rows.height


def _of_wide_table(columns: Assignment, *, all_pairs: bool) -> Schema:
    names, options = columns.table.frame.columns, columns.options
    if "label" not in columns.roles:
        guess_label(columns)
    if listed_models(options):
        names = chosen_models(names, replace(options, baseline=None))
        for name in (name for name in columns.own if not vocabulary.is_unnamed(name)):
            columns.pass_over(name, "other columns were chosen as the models")
    else:
        guess_models(columns, all_pairs=all_pairs)
    refuse_grades_as_outputs(columns)
    return columns.schema(graded_in_order=[name for name in names if name in columns.models])
