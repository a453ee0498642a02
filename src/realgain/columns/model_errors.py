"""Raise errors, with advice, when it is unclear which of a table's columns hold the models."""

from realgain import vocabulary
from realgain.columns import contents
from realgain.columns.assignment import Assignment
from realgain.columns.candidates import possible_scores, sample_of
from realgain.columns.lookup import MOST_NAMES, its_columns
from realgain.columns.rows import MOST_FOLDS
from realgain.errors import InputError
from realgain.flags import flag
from realgain.phrases import quoted
from realgain.readers.column import Column
from realgain.vocabulary.models import model_and_kind, named_baseline, shared_part
from realgain.vocabulary.scores import direction, is_only_a_grade


def refuse_unclear_models(
    columns: Assignment, samples: dict[str, Column], *, wants_all: bool
) -> None:
    """Raise, with advice, if it is unclear which of a table's columns are the models to compare.

    There must be two, or with `wants_all` at least two. `samples` has a few cells of each column.
    """
    table, models, label = columns.table, columns.models, columns.roles.get("label")
    _refuse_twins(columns, wants_all=wants_all)
    if len(models) > 1 and label is None and _are_measures(models):
        raise InputError(
            f"{table.origin}: {quoted(models)} are named like measures of one model. "
            + _ways_to_name_models(columns, samples)
        )
    if len(models) > 1 and label is None and (name := _long_tables_column(columns, samples)):
        raise InputError(
            f"{table.origin}: {quoted([name])} may hold the models' names, so that "
            f"{quoted(models)} are not models. " + _ways_to_name_models(columns, samples)
        )
    if len(models) < 2:
        found = f"only {quoted(models)}" if models else "no column"
        found += " looks like one"
        if label is not None and len(models + possible_scores(columns)) > 1:
            found += f" (beside the label {quoted([label])}; if they are scores, add "
            found += f"{flag('ignore', label)})"
        elif label is None and (truth := _true_classes(samples)):
            found += f" (if {quoted([truth])} holds the true answers, add {flag('label', truth)})"
        raise InputError(
            f"{table.origin}: a comparison needs two models, but {found}. "
            + _ways_to_name_models(columns, samples)
        )
    if len(models) > 2 and not wants_all:
        truth = "" if label else f" If one holds the true answers, name it with {flag('label')}."
        raise InputError(
            f"{table.origin}: {len(models)} columns could be models: {quoted(models, MOST_NAMES)}. "
            f"Choose two, as in {flag('models', models[:2])}, or compare all the others with one, "
            f"as in {flag('baseline', models[0])}, or use rank.{truth}"
        )
    if not wants_all and (other := named_baseline(models)):
        raise InputError(
            f"{table.origin}: the first model's column is the baseline, but the names "
            f"{quoted(models)} suggest the reverse. Add {flag('baseline', other)}, or "
            f"{flag('baseline', models[0])} if this order is meant."
        )


def refuse_grades_as_outputs(columns: Assignment) -> None:
    """Raise if the models' columns look like ready-made scores, but the table also has a label.

    They would otherwise be mistaken for predictions, and checked against that label.
    """
    table, label = columns.table, columns.roles.get("label")
    if label is None:
        return
    shared = shared_part(columns.models)
    if shared in vocabulary.ANSWER or not (
        is_only_a_grade(shared) or vocabulary.is_a_score(shared)
    ):
        return
    samples = [sample_of(columns, name) for name in columns.models]
    if not all(map(contents.holds_numbers, samples)):
        return
    outputs, truth = list(map(table.column, columns.models)), table.column(label)
    is_apart = columns.joined.label or table.model_columns is not None
    is_named = is_apart or columns.options.named("label")
    is_unrelated = table.frame.height >= contents.LEAST_ROWS and not any(
        contents.follows(each, truth) or contents.predicts(each, truth) for each in outputs
    )
    are_old_and_new = named_baseline(columns.models) or named_baseline(columns.models[::-1])
    is_measure = direction(shared) != "loss" or are_old_and_new
    if is_only_a_grade(shared) and is_measure and is_unrelated:
        source = flag("reference" if columns.joined.label else "label")
        steps = [f"leave out {source}"] if is_named else []
        steps += [] if is_apart else [f"add {flag('ignore', label)}"]
        raise InputError(
            f"{table.origin}: {quoted(columns.models, 3)} could be grades, as they do not follow "
            f"the label {quoted([label])}. Rename them if they predict it, or "
            f"{' and '.join(steps)} if they are already graded."
        )
    if is_named:
        return  # A judge's `correct` is a prediction of a person's.
    if is_only_a_grade(shared):
        # `focal_loss` and `dice_loss` may say how two models were trained.
        are_outputs = all(contents.predicts(each, truth) for each in outputs)
    else:
        # Beside a label, `old_score` is usually a probability, and `old_rating` a prediction.
        are_outputs = not all(map(contents.are_outcomes, samples)) or (
            table.frame.height < contents.LEAST_ROWS
            or any(contents.follows(each, truth) for each in outputs)
        )
    if not are_outputs:
        raise InputError(
            f"{table.origin}: beside the label {quoted([label])}, {quoted(columns.models, 3)} "
            f"could be grades or the models' outputs. Add {flag('ignore', label)} if they are "
            f"already graded, or {flag('label', label)} if they predict it."
        )


def _refuse_twins(columns: Assignment, *, wants_all: bool) -> None:
    """Raise if two "models" seem to be columns of one model, like `LR_pred` and `LR_proba`.

    With `wants_all`, the error suggests comparing all the models, and otherwise just two.
    """
    graded = "label" not in columns.roles
    kinds: dict[str, list[str]] = {}
    own: dict[str, dict[str, str]] = {}
    for name in columns.models:
        model, kind = model_and_kind(name, graded=graded)
        kinds.setdefault(kind, []).append(name)
        own.setdefault(model, {})[kind] = name

    def has_fractions(name: str) -> bool:
        return contents.has_fractions(sample_of(columns, name))

    def are_twins(names: dict[str, str]) -> bool:
        # `unet` and `unet_dice` may be two models, as may `unet_dice` and `unet_mse`.
        if graded:
            return sum(len(kinds[kind]) > 1 for kind in names if kind) > 1
        return "" not in names or len(set(map(has_fractions, names.values()))) > 1

    twins = next((names for names in own.values() if len(names) > 1 and are_twins(names)), None)
    if twins is None:
        return
    sets = [kinds[kind] for kind in twins if len(kinds[kind]) > 1]
    sets = [names for names in sets if columns.options.baseline in names] or sets
    if "probability" in columns.options.output_types:
        sets.sort(key=lambda names: not has_fractions(names[0]))
    choices = " or ".join(flag("models", names if wants_all else names[:2]) for names in sets[:3])
    raise InputError(
        f"{columns.table.origin}: {quoted(list(twins.values()))} are named like columns of one "
        "model. "
        + (
            f"Choose one column for each model, as in {choices}."
            if sets
            else f"Give a file for each model, or name the models' columns with {flag('models')}."
        )
    )


def _are_measures(names: list[str]) -> bool:
    """Whether the names are different metrics (`accuracy`, `f1`) rather than different models."""
    if all(name in vocabulary.OBJECTIVE for name in names):
        return True
    return all(map(vocabulary.is_a_score, names)) and not vocabulary.are_named_alike(names)


def _long_tables_column(columns: Assignment, samples: dict[str, Column]) -> str | None:
    """Return a column such as `method` that may hold the models' names, or None."""
    ids = list(columns.roles.get("id") or columns.roles.get("input", ()))
    frame = columns.table.frame
    are_examples = frame[ids].n_unique() == frame.height if ids else frame.height > MOST_FOLDS
    if are_examples or columns.options.baseline is not None:
        return None
    names = [name for name in samples if name in vocabulary.MODEL_NAMES and name in columns.own]
    return next((n for n in names if 1 < samples[n].values.n_unique() <= frame.height / 2), None)


def _true_classes(samples: dict[str, Column]) -> str | None:
    """Return the name of a text column that may hold the true labels, or None.

    It is the first whose values also occur in two or more later columns, as in models' predictions.
    """
    words = [c for c in samples.values() if not (c.is_nested() or contents.holds_numbers(c))]
    for place, cells in enumerate(words):
        classes = {name.casefold() for name in cells.classes().names}
        if sum(contents.comes_from(other, classes) for other in words[place + 1 :]) > 1:
            return cells.name
    return None


def _ways_to_name_models(columns: Assignment, samples: dict[str, Column]) -> str:
    """Return advice, for an error message, on how to tell realgain where a table's models are.

    It suggests the column most likely to hold the models' names, if there is one.
    """
    names = [
        name
        for name, cells in samples.items()
        if not cells.is_nested()
        and 1 < cells.values.n_unique() <= len(cells) / 2
        and (
            name in vocabulary.MODEL_NAMES or (columns.models and not contents.holds_numbers(cells))
        )
        and not any(
            name in kind for kind in (vocabulary.GROUP, vocabulary.CATEGORY, vocabulary.SPLIT)
        )
    ]
    likeliest = max(names, key=lambda name: name in vocabulary.MODEL_NAMES, default=None)
    return (
        "If a column holds the models' names, name it with "
        f"{flag('model_column', likeliest)}. Otherwise name their columns with {flag('models')}, "
        f"or give a file for each. {its_columns(columns.table)}"
    )
