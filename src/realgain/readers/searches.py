"""Read the fold scores in scikit-learn's fitted searches and `cross_validate` results."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from inspect import signature
from numbers import Real
from typing import Any

import numpy as np

from realgain.errors import InputError
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers import splits
from realgain.readers.logs import cv_results
from realgain.readers.logs.cv_results import FoldScores
from realgain.readers.logs.scores import named_models
from realgain.readers.splits import Splits
from realgain.readers.table import Table
from realgain.records import Check

_ORIGIN = "the cross-validation results"
_OWN_SCORES = {"classifier": "accuracy_score", "regressor": "r2_score"}
_SAME_SPLITS = (
    "give every model one splitter with an integer random_state, or use realgain.compare_estimators"
)


@dataclass(frozen=True)
class _CrossValidated:
    """The fold scores and splits of one hyperparameter search, or of one cross-validation."""

    candidates: dict[str, FoldScores]
    splits: Splits
    best: int | None = None
    scoring: str | None = None
    """The one scorer's name, if it is known. "" is the estimator's own."""
    formulas: Mapping[str, str] = field(default_factory=dict)
    """What each scorer computes, where that is known."""
    losses: tuple[str, ...] = ()
    """The named scorers that are known to be losses, and not negated."""

    def best_scores(self, scorer: str) -> FoldScores:
        """Return the fold scores of the hyperparameter setting that `scorer` rates best."""
        candidates = list(self.candidates.values())
        is_gain = cv_results.higher_is_better(scorer, [s for c in candidates for s in c[scorer]])
        sign = 1 if is_gain and scorer not in self.losses else -1
        # The search's own choice is void if it maximised a loss, or chose a fit that failed.
        if self.best is not None and sign > 0 and not np.isnan(candidates[self.best][scorer]).any():
            return candidates[self.best]
        return max(candidates, key=lambda c: np.nan_to_num(sign * np.mean(c[scorer]), nan=-np.inf))


def read_search(source: object, options: Options) -> list[Table] | None:
    """Return the fold scores in a scikit-learn result as a table; None for any other source."""
    if isinstance(source, Table):
        return [source]
    if _is_search(source):
        search = _validated(source, "the search", options)
        name = _scorer_name([search])
        table = cv_results.search_table(
            {model: _renamed(scores, name) for model, scores in search.candidates.items()},
            "the search",
            options,
            search.splits.folds,
        )
        return [_with_splits(cv_results.with_losses(table, search.losses), search.splits)]
    if _is_cross_validation(source):
        raise InputError(
            "A cross_validate result is one model's. "
            'Pass them together, by name: {"old": old_result, "new": new_result}.'
        )
    if isinstance(source, Mapping) and any(map(_is_validated, source.values())):
        return [_named_table(source, options)]
    return None


def _is_search(source: Any) -> bool:
    if isinstance(source, Mapping):
        return "params" in source and cv_results.is_cv_results(source)
    return hasattr(type(source), "_run_search") or "cv_results_" in getattr(source, "__dict__", ())


def _is_cross_validation(source: Any) -> bool:
    return isinstance(source, Mapping) and "fit_time" in source and "score_time" in source


def _is_validated(source: Any) -> bool:
    return _is_search(source) or _is_cross_validation(source)


def _validated(source: Any, origin: str, options: Options) -> _CrossValidated:
    """Extract the fold scores and splits from a search or a `cross_validate` result."""
    if _is_cross_validation(source):
        scores = {
            key.removeprefix("test_"): [
                np.nan if cv_results.is_error_score(float(score), seconds) else float(score)
                for score, seconds in zip(values, source["score_time"], strict=True)
            ]
            for key, values in source.items()
            if key.startswith("test_")
        }
        indices = source.get("indices")
        pairs = list(zip(indices["train"], indices["test"], strict=True)) if indices else []
        return _CrossValidated({"": scores}, splits.of_indices(pairs) if pairs else Splits())
    if not _is_search(source):
        raise InputError(
            f"{origin} is not a fitted search or a cross_validate result, as the other models "
            "are. Pass what cross_validate(..., return_indices=True) returns."
        )
    if isinstance(source, Mapping):
        return _CrossValidated(cv_results.candidates(source, origin, options), Splits())
    if not hasattr(source, "cv_results_"):
        raise InputError(f"{origin} is not fitted. Call its fit(X, y) first.")
    scoring = getattr(source, "scoring", None)
    scorer = getattr(source, "scorer_", None)
    scorers = scorer if isinstance(scorer, dict) else {"score": scorer}
    candidates = cv_results.candidates(source.cv_results_, origin, options)
    return _CrossValidated(
        _without_error_scores(candidates, getattr(source, "error_score", None)),
        splits.of_search(source),
        getattr(source, "best_index_", None),
        ""
        if scoring is None
        else scoring
        if isinstance(scoring, str)
        else cv_results.unnegated_loss(scorer),
        {name: formula for name, each in scorers.items() if (formula := _formula(each, source))},
        tuple(cv_results.unnegated_losses(scorer)),
    )


def _formula(scorer: Any, search: Any) -> str | None:
    """Describe what a scorer computes, as `f1_score(average='macro')`; None if that is unknown.

    Equal scorers get equal text, which shows whether the models were scored alike.
    """
    if (function := getattr(scorer, "_score_func", None)) is not None:
        defaults = {key: repr(p.default) for key, p in signature(function).parameters.items()}
        given = {key: repr(value) for key, value in sorted(scorer._kwargs.items())}
        settings = ", ".join(
            f"{k}={v}" for k, v in given.items() if v not in (defaults.get(k), "None")
        )
        name = getattr(function, "__name__", type(function).__name__)
        return "-" * (scorer._sign < 0) + name + (f"({settings})" if settings else "")
    if getattr(search, "scoring", "") is None:
        return _OWN_SCORES.get(search.__sklearn_tags__().estimator_type)
    return getattr(scorer, "__name__", None)


def _without_error_scores(
    candidates: dict[str, FoldScores], error_score: Any
) -> dict[str, FoldScores]:
    """Return the fold scores, with NaN for failed fits that would otherwise look best.

    scikit-learn gives a failed fit the score `error_score`; a 0, say, looks like a perfect loss.
    """
    # If a real score beats `error_score`, that is taken for a deliberate penalty.
    if not isinstance(error_score, Real):
        return candidates
    for scorer in next(iter(candidates.values())):
        real = [s for each in candidates.values() for s in each[scorer] if s != error_score]
        sign = 1 if cv_results.higher_is_better(scorer, real) else -1
        if real and not any(sign * score > sign * float(error_score) for score in real):
            for each in candidates.values():
                each[scorer] = [np.nan if s == error_score else s for s in each[scorer]]
    return candidates


def _named_table(source: Mapping[Any, Any], options: Options) -> Table:
    """Build a table of fold scores from {model name: fitted search or `cross_validate` result}.

    A search is represented by its best setting of the parameters.
    """
    models = {str(name): _validated(value, f'"{name}"', options) for name, value in source.items()}
    name = _scorer_name(list(models.values()))
    models = {
        model: replace(v, candidates={c: _renamed(s, name) for c, s in v.candidates.items()})
        for model, v in models.items()
    }
    firsts = [next(iter(model.candidates.values())) for model in models.values()]
    scorer = cv_results.shared_scorers(firsts, _ORIGIN, options)[0]
    scores = {name: model.best_scores(scorer) for name, model in models.items()}
    _refuse_differences("numbers of splits", {n: len(s[scorer]) for n, s in scores.items()})
    shared, verified = _shared_splits({name: model.splits for name, model in models.items()})
    table = _with_splits(cv_results.fold_table(scores, _ORIGIN, options, shared.folds), shared)
    table = cv_results.with_losses(table, [each for m in models.values() for each in m.losses])
    note = Check(
        "same-examples",
        "warn",
        "The folds are paired by position: nothing shows that the models had the same splits.",
        "Call cross_validate with return_indices=True, and give searches the same list of splits.",
    )
    notes = (*table.facts.notes, *(() if verified else (note,)))
    facts = replace(table.facts, tried=_tried(models, options), notes=notes)
    return replace(table, facts=facts)


def _scorer_name(models: list[_CrossValidated]) -> str:
    """Return the name of the scorer that all models used. Raise InputError if they differ."""
    names = {model.scoring for model in models}
    stated = {name for name in names if name}
    own_differs = "" in names and not stated <= {"accuracy", "r2"}
    if len(stated) > 1 or own_differs:
        found = [*sorted(stated), *["the estimator's own"] * own_differs]
        raise InputError(
            f"The searches were scored by {quoted(found)}. Give each the same scoring."
        )
    for scorer in models[0].formulas:
        formulas = dict.fromkeys(m.formulas[scorer] for m in models if scorer in m.formulas)
        if len(formulas) > 1:
            raise InputError(
                f"The searches were scored by {quoted(formulas)}. Give each the same scoring."
            )
    # The name of a loss that is not negated is all that says which way is better.
    is_unnegated = any(not cv_results.higher_is_better(name, [1]) for name in stated)
    return stated.pop() if names == stated or is_unnegated else "score"


def _renamed(scores: FoldScores, name: str) -> FoldScores:
    return {name: scores["score"]} if list(scores) == ["score"] else scores


def _shared_splits(models: dict[str, Splits]) -> tuple[Splits, bool]:
    """Return the cross-validation splits that the models share, and whether they surely do.

    The flag is False if too little is known about some model's splits to confirm it. Raises
    InputError if the splits are known to differ.
    """
    rows = {name: model.rows for name, model in models.items() if model.rows}
    splitters = {name: model.splitter for name, model in models.items() if model.splitter}
    _refuse_differences("splits", dict(rows), show=False)
    _refuse_differences("splitters", dict(splitters))
    unseeded = [name for name, model in models.items() if model.unseeded]
    if unseeded and len(models) > 1:
        raise InputError(
            f"{quoted(unseeded)} shuffled the rows without a fixed seed, so the models had "
            f"different splits. To pair them, {_SAME_SPLITS}."
        )
    known = max(models.values(), key=lambda model: (bool(model.rows), bool(model.test_fraction)))
    return known, len(models) in (len(rows), len(splitters))


def _refuse_differences(what: str, values: dict[str, object], *, show: bool = True) -> None:
    names = list(values)
    for name in names[1:]:
        if values[name] != values[names[0]]:
            evidence = f": {values[names[0]]} and {values[name]}" if show else ""
            raise InputError(
                f'"{names[0]}" and "{name}" had different {what}{evidence}. '
                f"To pair them, {_SAME_SPLITS}."
            )


def _tried(models: dict[str, _CrossValidated], options: Options) -> int | None:
    """Return how many comparisons to correct the p-values for, after hyperparameter searches.

    Every setting that a search tried counts, since picking the best of many favours a lucky one.
    Returns None if no model tried more than one setting.
    """
    sizes = {name: len(model.candidates) for name, model in models.items()}
    if set(sizes.values()) == {1}:
        return None
    baseline = next(n for n in (*named_models(options), *sizes) if n in sizes)
    return sum(max(size, sizes[baseline]) for n, size in sizes.items() if n != baseline) or None


def _with_splits(table: Table, known: Splits) -> Table:
    fraction = known.test_fraction
    facts = replace(table.facts, test_fraction=fraction, flattened_folds=fraction is None)
    return replace(table, facts=facts)
