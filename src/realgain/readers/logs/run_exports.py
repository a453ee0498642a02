"""Turn an experiment tracker's list of runs into a table of scores by model and run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from realgain.errors import InputError
from realgain.findings import note
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import count, quoted
from realgain.readers.logs.scores import MOST_LISTED, choose_scores
from realgain.readers.table import Facts, Table
from realgain.records import Check
from realgain.roles import Roles
from realgain.vocabulary import ENVIRONMENT, FOLD, OF_ONE_RUN, is_tuned, possible_role_of

_PREFIX = re.compile(r"^(params|metrics|tags)\.")
_BLANKS = ["", "-", "nan", "NaN"]
# The states of a run that has neither finished nor failed.
_UNDER_WAY = ["running", "scheduled", "pending"]
_DESIGN_ROLES = ("model_column", "run", "fold", "repeat", "dataset")


@dataclass(frozen=True)
class RunExport:
    """An experiment tracker's table of runs, with the names of its important columns."""

    frame: pl.DataFrame
    run_id: str
    state: str
    settings: list[str]
    """The columns that may say how a run was set up."""
    scores: list[str]
    """The columns that may hold its results. Some exports do not tell the two apart."""
    parent: str | None = None
    """The column with the id of the run that a run is nested in."""


def runs_table(export: RunExport, origin: str, options: Options) -> Table:
    """Build a table with a row for each finished run: its model, seed or fold, and scores."""
    frame = export.frame.select(_as_text(column) for column in export.frame)
    design = {
        role: column
        for role in _DESIGN_ROLES
        if (column := _column_for(role, frame, export, origin, options))
    }
    if "model_column" not in design:
        varying = [name for name in export.settings if 1 < frame[name].n_unique() < len(frame)]
        raise InputError(
            f"{origin} lists runs, but not which model each belongs to. "
            f"Give {flag('model_column')} one "
            f"of {quoted(varying or export.settings or frame.columns, MOST_LISTED)}."
        )
    model = design["model_column"]
    named = options.named("score")
    numeric = [
        name
        for name in export.scores
        if name not in design.values()
        and (name in named or _short(name) in named or _is_numeric(frame[name]))
    ]
    if not numeric:
        raise InputError(f"{origin} has no column of results. Export it with the metrics shown.")
    scores = choose_scores(numeric, options, origin, lambda name: [_short(name)])
    frame = _of_chosen_models(frame, model, options)
    needed = [model, *scores.values()]
    frame, notes = _without_parents(frame, export, needed, origin)
    key = list(dict.fromkeys(design.values()))
    frame, lost = _finished(frame, export, key, list(scores.values()), origin, options)
    notes += [*lost, *_notes_on_nesting(frame, design, export, origin)]
    taken = {*design.values(), *scores.values(), *options.ignore}
    free = [name for name in export.settings if not {name, _short(name)} & taken]
    _refuse_possible_folds(frame, design, free, origin)
    _refuse_sweep(frame, design, free, origin)
    _refuse_repeats(frame, design, export, origin)

    # Each column goes by the user's own spelling, which other options may repeat.
    names = {role: str(options.columns.get(role) or column) for role, column in design.items()}
    columns = {names[role]: frame[column] for role, column in design.items()}
    columns |= {name: frame[column] for name, column in scores.items()}
    if design.keys() == {"model_column"} or design.get("run") == export.run_id:
        # Without seeds no run is the partner of another, even if two have the same name.
        names["run"] = names.get("run", export.run_id)
        runs = enumerate(frame[export.run_id], start=1)
        columns[names["run"]] = pl.Series([f"{run} (run {n} of {origin})" for n, run in runs])
    roles: dict[str, Any] = names
    return Table(
        frame=pl.DataFrame(columns),
        origin=origin,
        roles=Roles(score=tuple(scores), **roles),
        facts=Facts(notes=tuple(notes)),
    )


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration, pl.Binary):
        return pl.Series(column.name, [str(cell) for cell in column.to_list()], pl.String)
    return column.cast(pl.String).str.strip_chars().replace(_BLANKS, [None] * len(_BLANKS))


def _short(name: str) -> str:
    return _PREFIX.sub("", name)


def _is_numeric(column: pl.Series) -> bool:
    digits = column.drop_nulls().str.contains(r"^[-+]?(\d*[.,]?\d+([eE][-+]?\d+)?%?|(?i:inf\w*))$")
    return len(digits) > 0 and digits.all()


def _column_for(
    role: str, frame: pl.DataFrame, export: RunExport, origin: str, options: Options
) -> str | None:
    if (wanted := options.columns.get(role)) is not None:
        exact = [name for name in frame.columns if name == str(wanted)]
        found = exact or [name for name in export.settings if _short(name) == str(wanted)]
        if not found:
            raise InputError(
                f'{origin} has no column "{wanted}". '
                f"Give {flag(role)} one of {quoted(export.settings, MOST_LISTED)}."
            )
    else:
        ignored = options.ignore
        taken = [str(options.columns.get(other)) for other in _DESIGN_ROLES]
        found = [
            name
            for name in export.settings
            if possible_role_of(_short(name)) == role
            and not {name, _short(name)} & {*ignored, *taken}
            # One seed for all is kept: it shows that the runs are not retrainings.
            and frame[name].drop_nulls().n_unique() > (role != "run")
        ]
        if role == "run" and any(frame[name].n_unique() > 1 for name in found):
            found = [name for name in found if frame[name].n_unique() > 1]
    if len(found) > 1:
        raise InputError(f"{origin} has {quoted(found)}. Say which one counts with {flag(role)}.")
    return next(iter(found), None)


def _of_chosen_models(frame: pl.DataFrame, model: str, options: Options) -> pl.DataFrame:
    """Keep only the runs of the models that the user chose, or all runs if none were chosen."""
    # A failed run of a model that is not being compared must not cause an error.
    chosen = [name.strip() for names in options.models for name in names.split(",")]
    if not chosen or not set(chosen) <= set(frame[model]):
        return frame
    return frame.filter(pl.col(model).is_in([*chosen, options.baseline or chosen[0]]))


def _without_parents(
    frame: pl.DataFrame, export: RunExport, needed: list[str], origin: str
) -> tuple[pl.DataFrame, list[Check]]:
    """Return the runs without the parents of nested runs, and a note if any were dropped.

    A parent usually just logs the mean of its children.
    """
    if export.parent is None:
        return frame, []
    parents = frame.drop_nulls(needed)[export.parent].drop_nulls()
    is_parent = frame[export.run_id].is_in(parents.implode()).fill_null(False)
    if not is_parent.any():
        return frame, []
    message = f"{origin}: left out {count(int(is_parent.sum()), 'parent')} of nested runs."
    return frame.filter(~is_parent), [note(message)]


def _notes_on_nesting(
    frame: pl.DataFrame, design: dict[str, str], export: RunExport, origin: str
) -> Iterator[Check]:
    if export.parent is None or design.keys() & {"fold", "dataset"}:
        return
    nested = frame.drop_nulls(export.parent).partition_by(design["model_column"])
    if any(1 < runs[export.parent].n_unique() < len(runs) for runs in nested):
        yield Check(
            "assumptions",
            "warn",
            f"{origin}: a model's runs have several parents, and runs with one parent may share "
            "more than the model, such as a seed.",
            "If the parents are the independent retrainings, export only them.",
        )


def _finished(
    frame: pl.DataFrame,
    export: RunExport,
    key: list[str],
    scores: list[str],
    origin: str,
    options: Options,
) -> tuple[pl.DataFrame, list[Check]]:
    """Return the experiment runs to compare, and a warning about any that are left out.

    Raises InputError if some runs are unfinished or lack a score, unless the user's `missing`
    option says how to treat them and at least one run is usable.
    """
    # A failed run stays, with blank scores. A run is left out if it is still running, was run
    # again, or has a blank in `key`: the model's column, and those of seeds and splits.
    needed, state = [key[0], *scores], pl.col(export.state).str.to_lowercase()
    usable = pl.all_horizontal(state.eq_missing("finished"), pl.col(needed).is_not_null())

    def described(runs: pl.DataFrame) -> str:
        return (
            f"{origin}: {len(runs):,} of {count(len(frame), 'run')} did not finish or lack "
            f"{' or '.join(needed)}: {quoted(runs[export.run_id])}."
        )

    if len(lost := frame.filter(~usable)) == len(frame):
        raise InputError(f"{described(lost)} Export it again once they have finished.")
    if len(lost) and options.missing is None:
        raise InputError(
            f"{described(lost)} Run them again, or add {flag('missing', 'drop')} to leave them "
            f"out, or {flag('missing', 'worst')} to count each failure as the worst run."
        )
    failed = ~usable & ~state.is_in(_UNDER_WAY).fill_null(False) & usable.any().over(key[0])
    failed &= pl.all_horizontal(pl.col(key).is_not_null())
    if len(key) > 1:
        failed &= ~usable.any().over(key) & pl.struct(key).is_last_distinct()
    kept = frame.filter(usable | failed).with_columns(pl.when(usable).then(pl.col(scores)))
    if (rest := frame.filter(~(usable | failed))).is_empty():
        return kept, []
    remedy = "Run them again: leaving out a model's failures can flatter it."
    return kept, [Check("same-examples", "warn", f"{described(rest)} They are left out.", remedy)]


def _refuse_repeats(
    frame: pl.DataFrame, design: dict[str, str], export: RunExport, origin: str
) -> None:
    if len(design) == 1 or design.get("run") == export.run_id:
        return
    key = list(dict.fromkeys(design.values()))
    repeated = frame.filter(frame.select(key).is_duplicated())
    if not repeated.is_empty():
        shared = ", ".join(f"{name} {repeated[name][0] or 'blank'}" for name in key)
        raise InputError(
            f"{origin} has several runs with {shared}. If they differ in a setting, export one "
            f"setting for each model; if in the data, name that column with {flag('fold')} or "
            f"{flag('dataset')}. If they are independent retrainings, add "
            f"{flag('run', export.run_id)}."
        )


def _refuse_sweep(
    frame: pl.DataFrame, design: dict[str, str], free: list[str], origin: str
) -> None:
    """Raise InputError if a setting, such as the learning rate, varies among one model's runs.

    `free` names the columns to check, and `design` those that identify a run.
    """
    # Each data set may have its own settings, and so may each fold of a nested cross-validation.
    alike = frame.partition_by(list({name for role, name in design.items() if role != "run"}))
    # A parameter that is new for each run, such as a folder's name, says nothing. A download does
    # not tell parameters from results, so there only the name can.
    varying = [
        name
        for name in free
        if _short(name) not in OF_ONE_RUN
        and (name.startswith("params.") or is_tuned(name) or name in ENVIRONMENT)
        and any(runs[name].drop_nulls().n_unique() > 1 for runs in alike)
        and (frame[name].n_unique() < len(frame) or _is_numeric(frame[name]))
    ]
    if varying:
        raise swept(origin, varying)


def swept(origin: str, settings: list[str]) -> InputError:
    """Return an InputError saying that one model's runs differ in settings, not only by chance.

    `settings` names those that differ, such as the learning rate.
    """
    ignoring = flag("ignore", settings if settings[1:] else settings[0])
    return InputError(
        f"{origin}: runs of one model differ in {quoted(settings)}, not only by chance. "
        f"Keep one setting for each model. If it cannot matter, add {ignoring}."
    )


def _refuse_possible_folds(
    frame: pl.DataFrame, design: dict[str, str], free: list[str], origin: str
) -> None:
    """Raise InputError if a column such as `kfold` seems to number cross-validation folds.

    It checks the columns named in `free`, unless `design` already says which is the fold column.
    """
    # Folds would otherwise be mistaken for independent runs.
    if "fold" in design:
        return
    for name in free:
        if name.rpartition(".")[2] in FOLD:
            by_model = frame.partition_by(design["model_column"])
            if all(runs[name].drop_nulls().n_unique() > 1 for runs in by_model):
                raise InputError(
                    f"{origin}: {quoted([name])} may number folds, which are not independent "
                    f"runs. If so, add {flag('fold', name)}. If not, add {flag('ignore', name)}."
                )
