"""Cross-validate scikit-learn estimators on the same splits, and compare their scores."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, Unpack

import numpy as np

from realgain import pipeline
from realgain.api.fitting import Split, cross_validate, out_of_fold
from realgain.api.keywords import CompareKeywords
from realgain.api.signatures import with_options_of
from realgain.errors import InputError, import_extra
from realgain.findings import Doubt, Finding
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers.forks import refuse_broken_fork
from realgain.readers.logs.cv_results import fold_table
from realgain.readers.splits import of_indices
from realgain.records import Check
from realgain.results import Result

_FOLDS = 10
_REPEATS = 10
_ROLES_OF_ROWS = ("group", "input", "label", "slice", "task", "time", "weight")


@with_options_of("compare")
def compare_estimators(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    groups: Any = None,
    scoring: Any = None,
    n_jobs: int | None = None,
    **options: Unpack[CompareKeywords],
) -> Result:
    """Cross-validate scikit-learn estimators, and test whether each is better than the first.

    Args:
        estimators: Unfitted scikit-learn estimators, by name.
        X: The features.
        y: The true answers.
        cv: A splitter or a number of folds, as in scikit-learn. The default is 10 repeats of 10
            folds: by group if there are groups, else stratified for classifiers.
        groups: Each row's group. No group is split between training and test.
        scoring: As in scikit-learn. The default is accuracy, or r2 for regressors.
        n_jobs: How many fits to run at once.
        rng: The seed of the folds' shuffle and of any resamples. By default, 0.

    Returns:
        A `Result`, from a test that allows for the overlap between training sets. With a scorer
        that is a mean over rows, such as accuracy or r2, it allows for unstable learners too.

    Example:
        >>> import realgain as rg
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.dummy import DummyClassifier
        >>> from sklearn.naive_bayes import GaussianNB
        >>> estimators = {"guess": DummyClassifier(), "bayes": GaussianNB()}
        >>> result = rg.compare_estimators(estimators, *load_iris(return_X_y=True), cv=10)
        >>> result.comparisons[0].verdict
        'better'
    """
    refuse_broken_fork()
    import_extra("sklearn", extra="sklearn", needed_for="compare_estimators")
    checked = Options.with_gate("compare", options)
    _check_arguments(estimators, checked)
    kind = _shared_kind(estimators)
    scoring = scoring or {"classifier": "accuracy", "regressor": "r2"}.get(kind or "")
    splits = _splits(cv, X, y, groups, stratified=kind == "classifier", seed=checked.seed)
    scores, by_row = cross_validate(estimators, X, y, splits, scoring, n_jobs)

    known = of_indices(splits)
    scorers = checked.named("score") or list(next(iter(scores.values())))
    table = fold_table(scores, "the estimators", Options.of(score=scorers), known.folds)
    facts = replace(table.facts, test_fraction=known.test_fraction, flattened_folds=False)
    if known.folds:
        facts = replace(facts, out_of_fold=out_of_fold(by_row, splits, known.folds, groups))
    facts = replace(facts, notes=(*facts.notes, *_time_order(X, y, splits)))
    return pipeline.compare([replace(table, facts=facts)], checked, all_pairs=False)


def _time_order(X: Any, y: Any, splits: list[Split]) -> Iterator[Finding]:
    """Check that no fold trains on rows later than its test rows, if X or y has a time index.

    Yields a passed `Check`, or a `Doubt` (a suspected mistake) if some fold does. Yields nothing if
    there is no time index.
    """
    indexes = (getattr(each, "index", None) for each in (X, y))
    levels = (
        index.get_level_values(level)
        for index in indexes
        for level in range(getattr(index, "nlevels", 0))
        if index is not None
    )
    # Of pandas' indexes, those of dates and of periods have a calendar.
    if (dates := next((each for each in levels if hasattr(each, "day_of_year")), None)) is None:
        return
    times = dates.factorize(sort=True)[0]
    if all(times[train].max() <= times[test].min() for train, test in splits):
        yield Check("time-order", "pass", "Every fold is tested on later times than it trains on.")
        return
    yield Doubt(
        code="time-order",
        headline="the folds shuffle rows that are in time order",
        message="The rows have a time index, and the folds shuffle them, so the estimators train "
        "on rows from after those that they are tested on. The winner at that may not forecast "
        "best.",
        remedy="Sort the rows by time, and give cv=TimeSeriesSplit(). Better still, compare the "
        "estimators' forecasts with realgain.compare and time=.",
        withholds=False,
    )


def _check_arguments(estimators: Mapping[str, Any], options: Options) -> None:
    """Raise on bad arguments now, rather than after hours of fitting the estimators."""
    if not isinstance(estimators, Mapping) or len(estimators) < 2:
        raise InputError('Give at least two estimators, by name: {"old": old, "new": new}.')
    misplaced = [role for role in _ROLES_OF_ROWS if role in options.columns]
    if misplaced := misplaced + (["metric"] if options.metric else []):
        raise InputError(
            f"compare_estimators compares whole folds, so {quoted(misplaced)} does not "
            "apply. Give the metric as scoring=, and the groups as groups=."
        )
    if options.baseline not in (None, *map(str, estimators)):
        raise InputError(f"baseline= must be one of {quoted(estimators)}.")


def _shared_kind(estimators: Mapping[str, Any]) -> str | None:
    from sklearn.utils import get_tags

    kinds = set()
    for name, estimator in estimators.items():
        if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
            raise InputError(
                f'"{name}" is not an estimator. Pass an instance, such as LogisticRegression(); '
                "to compare predictions, use realgain.compare."
            )
        kinds.add(get_tags(estimator).estimator_type)
    if kinds >= {"classifier", "regressor"}:
        raise InputError("Classifiers and regressors have no score in common. Compare each kind.")
    return next(iter(kinds & {"classifier", "regressor"}), None)


def _splits(cv: Any, X: Any, y: Any, groups: Any, *, stratified: bool, seed: int) -> list[Split]:
    """Return the (train, test) splits, drawn once so that every estimator gets the same."""
    from sklearn.model_selection import GroupKFold, check_cv

    try:
        if cv is None:
            splits = _default_splits(X, y, groups, stratified=stratified, seed=seed)
        elif isinstance(cv, Integral) and groups is not None:
            # scikit-learn would ignore the groups.
            splits = list(GroupKFold(cv).split(X, y, groups))
        else:
            splits = list(check_cv(cv, y, classifier=stratified).split(X, y, groups))
    except (TypeError, ValueError) as error:
        raise InputError(f"X and y cannot be split: {error} Check them, cv= and groups=.") from None
    if len(splits) < 2:
        raise InputError("One split cannot show how scores vary. Give cv= at least two.")
    if groups is not None:
        codes = np.unique(np.asarray(groups), return_inverse=True)[1]
        if any(np.isin(codes[test], codes[train]).any() for train, test in splits):
            raise InputError(
                "cv= puts rows of one group in both training and test. "
                "Leave cv= out, or give a splitter that keeps groups whole, such as GroupKFold."
            )
    return splits


def _default_splits(X: Any, y: Any, groups: Any, *, stratified: bool, seed: int) -> list[Split]:
    from sklearn import model_selection as selection
    from sklearn.utils.multiclass import type_of_target

    if groups is None:
        stratified = stratified and type_of_target(y) in ("binary", "multiclass")
        splitter = selection.RepeatedStratifiedKFold if stratified else selection.RepeatedKFold
        state = seed % 2**32  # scikit-learn takes no larger seed
        return list(splitter(n_splits=_FOLDS, n_repeats=_REPEATS, random_state=state).split(X, y))
    if len(np.unique(np.asarray(groups))) <= _FOLDS:
        # Every repeat would be the same, and would only pretend to be more evidence.
        return list(selection.LeaveOneGroupOut().split(X, y, groups))
    # For that reason too, not StratifiedGroupKFold: it shuffles only groups with like classes.
    seeds = np.random.default_rng(seed).integers(2**31, size=_REPEATS)
    repeats = (selection.GroupKFold(_FOLDS, shuffle=True, random_state=int(s)) for s in seeds)
    return [split for repeat in repeats for split in repeat.split(X, y, groups)]
