"""Read scikit-learn's `cv_results_`: a row for each candidate, a column for each split's score."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import count, quoted
from realgain.readers.logs.scores import choose_scores
from realgain.readers.table import Facts, ScoreKind, Table
from realgain.records import Check
from realgain.roles import Roles
from realgain.vocabulary import direction

FoldScores = dict[str, list[float]]
"""For each scorer, a score for each split. A failed fit is NaN."""

_SPLIT = re.compile(r"split(?P<split>\d+)_test_(?P<scorer>.+)")
# The usual advice for these checks is about columns of examples, which folds' scores do not have.
_UNSEEN = (
    Check("duplicates", "unchecked", "Not checked: only compare_estimators sees the rows of X."),
    Check("leakage", "unchecked", "Not checked: every fitted step must be inside the estimator."),
)


def is_cv_results(names: Collection[Any]) -> bool:
    """Whether these keys or column names are those of a `cv_results_`."""
    return any(str(name).startswith("split0_test_") for name in names) and any(
        str(name).startswith(("param", "mean_test_")) for name in names
    )


def recognises(frame: pl.DataFrame) -> bool:
    return is_cv_results(frame.columns)


def read(table: Table, options: Options) -> Table:
    """Reshape scikit-learn's saved `cv_results_` into a row for each parameter setting and fold."""
    columns = table.frame.to_dict(as_series=False)
    return search_table(candidates(columns, table.origin, options), table.origin, options)


def candidates(columns: Mapping[str, Any], origin: str, options: Options) -> dict[str, FoldScores]:
    """Return {candidate: {scorer: its score on each split}} from the columns of `cv_results_`.

    A candidate is one setting of the parameters, named like `C=1 kernel=rbf`. One whose fits all
    failed gets NaN scores.
    """
    if "n_resources" in columns:
        raise InputError(
            f"{origin} is a halving search, whose rounds use different data, so its scores do not "
            "pair. Pass the finalists to realgain.compare_estimators."
        )
    splits: dict[str, dict[int, list[float]]] = {}
    for name, cells in columns.items():
        if match := _SPLIT.fullmatch(name):
            scores = [_score(cell, origin, name, row) for row, cell in enumerate(cells, start=1)]
            splits.setdefault(match["scorer"], {})[int(match["split"])] = scores
    rows = len(scores)
    for row, seconds in enumerate(columns.get("mean_score_time", ())):
        cells = [each for by_split in splits.values() for each in by_split.values()]
        if len({each[row] for each in cells}) == 1 and is_error_score(scores[row], seconds):
            for each in cells:
                each[row] = math.nan
    if not rows or len({frozenset(by_split) for by_split in splits.values()}) > 1:
        raise InputError(f"{origin} lacks some splits' scores. Save the whole of cv_results_.")
    return {
        name: {
            scorer: [by_split[split][row] for split in sorted(by_split)]
            for scorer, by_split in splits.items()
        }
        for row, name in enumerate(_names(columns, rows, origin, options))
    }


def is_error_score(score: float, seconds: Any) -> bool:
    """Whether `score` is scikit-learn's placeholder for a failed fit, and not a real score.

    `seconds` is the time that scoring took, which is 0 after a failed fit.
    """
    # A coarse clock can show 0 too, so the score must also be a whole number other than 1, such as
    # 0 or −999.
    return seconds in (0, "0", "0.0") and score.is_integer() and score != 1


def search_table(
    models: dict[str, FoldScores], origin: str, options: Options, folds: int | None = None
) -> Table:
    """Build a table of a hyperparameter search's scores, with a row for each candidate and split.

    Candidates whose fits all failed are left out, with a warning.
    """
    failed = [
        name
        for name, scores in models.items()
        if all(math.isnan(score) for splits in scores.values() for score in splits)
    ]
    if len(failed) == len(models):
        raise InputError(f"{origin}: every fit failed. Fit with error_score='raise' to see why.")
    fitted = {name: scores for name, scores in models.items() if name not in failed}
    table = fold_table(fitted, origin, options, folds)
    baseline = options.baseline
    notes = [*table.facts.notes]
    if failed:
        message = f"Left out {count(len(failed), 'candidate')} that never fitted: {quoted(failed)}."
        remedy = "Fit with error_score='raise' to see why."
        notes.append(Check("same-examples", "warn", message, remedy))
    if _picked_by_score(baseline, fitted, next(iter(table.facts.scores))):
        message = f'The baseline "{baseline}" is the best or the worst of the search.'
        remedy = "If you picked it for that, use rank, which corrects for every pair."
        notes.append(Check("multiple-comparisons", "warn", message, remedy))
    tried = len(fitted) - (baseline is None or baseline in fitted)
    return replace(table, facts=replace(table.facts, tried=tried or None, notes=tuple(notes)))


def _picked_by_score(baseline: str | None, models: dict[str, FoldScores], scorer: str) -> bool:
    totals = [sum(scores[scorer]) for scores in models.values()]
    totals = [total for total in totals if not math.isnan(total)]
    if baseline is None or baseline not in models or len(totals) <= 2:
        return False
    return any(math.isclose(sum(models[baseline][scorer]), end(totals)) for end in (min, max))


def fold_table(
    models: dict[str, FoldScores], origin: str, options: Options, folds: int | None = None
) -> Table:
    """Build a table of cross-validation scores, with a row for each model and split.

    For repeated cross-validation, `folds` is the number of splits in each repeat.
    """
    chosen = shared_scorers(list(models.values()), origin, options)
    splits = range(len(next(iter(models.values()))[chosen[0]]))
    folds = folds or len(splits)
    design = {
        "model": [name for name in models for _ in splits],
        "repeat": [split // folds + 1 for _ in models for split in splits],
        "fold": [split % folds + 1 for _ in models for split in splits],
    }
    scores = {s: [score for model in models.values() for score in model[s]] for s in chosen}
    repeated = folds < len(splits)
    frame = pl.DataFrame(design | scores).fill_nan(None)
    return Table(
        frame=frame if repeated else frame.drop("repeat"),
        origin=origin,
        roles=Roles(
            model_column="model",
            fold="fold",
            repeat="repeat" if repeated else None,
            score=tuple(chosen),
        ),
        facts=Facts(
            scores={name: ScoreKind(higher_is_better(name, scores[name])) for name in chosen},
            flattened_folds=True,
            notes=_UNSEEN,
        ),
    )


def higher_is_better(scorer: str, scores: Sequence[float]) -> bool:
    """Whether higher is better for a scikit-learn scorer.

    It is, except for a loss that is not negated, as from `make_scorer(mean_squared_error)`.
    """
    is_positive = any(score > 0 for score in scores) and not any(score < 0 for score in scores)
    return not (is_positive and direction(scorer) == "loss")


def unnegated_loss(scorer: Any) -> str | None:
    """Return the loss function's name if the scorer wrongly maximises a loss, and else None."""
    name = getattr(getattr(scorer, "_score_func", None), "__name__", "")
    return name if direction(name) == "loss" and getattr(scorer, "_sign", -1) > 0 else None


def unnegated_losses(scorers: Any) -> list[str]:
    """Return the keys of the scorers that wrongly maximise a loss, if `scorers` is a dict."""
    named = scorers.items() if isinstance(scorers, Mapping) else ()
    return [name for name, scorer in named if unnegated_loss(scorer)]


def with_losses(table: Table, losses: Collection[str]) -> Table:
    """Return the table with the score columns named in `losses` marked as lower-is-better."""
    kinds = {n: ScoreKind(False) if n in losses else k for n, k in table.facts.scores.items()}
    return replace(table, facts=replace(table.facts, scores=kinds))


def shared_scorers(models: Sequence[FoldScores], origin: str, options: Options) -> list[str]:
    """Return the names of the scorers to compare on, chosen from those that every model has.

    They are the ones that the user named, or else the only one. Raises InputError if the models
    share none, or if the choice is unclear.
    """
    shared = [scorer for scorer in models[0] if all(scorer in model for model in models)]
    if not shared:
        found = dict.fromkeys(scorer for model in models for scorer in model)
        raise InputError(
            f"{origin}: the models share none of their scorers, {quoted(found)}. "
            "Give each the same scoring."
        )
    return list(choose_scores(shared, options, origin))


def _score(cell: Any, origin: str, column: str, row: int) -> float:
    try:
        return math.nan if cell is None or cell == "" else float(cell)
    except (TypeError, ValueError):
        raise InputError(
            f'{origin}, column "{column}", row {row}: "{cell}" is not a number. '
            "Save cv_results_ as pandas writes it."
        ) from None


def _names(columns: Mapping[str, Any], rows: int, origin: str, options: Options) -> list[str]:
    """Return a name for each parameter setting that a search tried, such as `C=1 kernel=rbf`.

    Only the parameters that vary are included.
    """
    if (column := options.columns.get("model_column")) is not None:
        if column not in columns:
            raise InputError(
                f'{origin} has no column "{column}". Leave {flag("model_column")} out, and the '
                "candidates are named by their parameters."
            )
        names = [str(cell) for cell in columns[column]]
    else:
        settings = _settings(columns, rows)
        varying = [
            key
            for key in dict.fromkeys(key for setting in settings for key in setting)
            if rows == 1 or len({setting.get(key) for setting in settings}) > 1
        ]
        names = [" ".join(f"{k}={s[k]}" for k in varying if k in s) or "default" for s in settings]
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} #{row}" for row, name in enumerate(names)]


def _settings(columns: Mapping[str, Any], rows: int) -> list[dict[str, str]]:
    given = list(columns.get("params", ()))
    if not given or not all(isinstance(params, dict) for params in given):
        # Saved as a table, "params" is text, and a parameter that does not apply is blank.
        parameters = {k[6:]: list(v) for k, v in columns.items() if k.startswith("param_")}
        if not parameters and given:
            parameters = {"params": given}
        given = [
            {key: cells[row] for key, cells in parameters.items() if cells[row] not in (None, "")}
            for row in range(rows)
        ]
    return [{key: re.sub(r",?\s+|,", " ", str(value)) for key, value in p.items()} for p in given]
