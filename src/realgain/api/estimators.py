"""Cross-validate scikit-learn estimators on the same splits, and compare their scores."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, Unpack

from realgain import pipeline
from realgain.api.fitting import RowScores, Split, cross_validate, out_of_fold
from realgain.api.keywords import CompareKeywords
from realgain.api.lopsided import doubt_accuracy
from realgain.api.signatures import with_options_of
from realgain.api.splitting import copies_finding, draw_splits, is_divided, splits_of_distinct
from realgain.auditing.matrices import copies_in_matrix
from realgain.errors import InputError, import_extra
from realgain.findings import Doubt, Finding
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers.forks import refuse_broken_fork
from realgain.readers.logs.cv_results import fold_table, unnegated_losses, with_losses
from realgain.readers.splits import of_indices
from realgain.readers.table import Table
from realgain.records import Check
from realgain.results import Result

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
            folds: by group if there are groups, else stratified for classifiers. Without
            groups or a splitter, copies of a row stay in one fold.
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
    is_unchosen = kind == "classifier" and not scoring and not checked.named("score")
    scoring = scoring or {"classifier": "accuracy", "regressor": "r2"}.get(kind or "")
    stratified, is_accepted = kind == "classifier", "duplicates" in checked.accept
    splits = draw_splits(cv, X, y, groups, stratified=stratified, seed=checked.seed)
    of_indices(splits)  # It refuses bad splits, which should not wait for the fits.
    first, units = copies_in_matrix(X, y), groups
    if groups is None and first is not None and not is_accepted:
        units = first
        if isinstance(cv, Integral | None) and is_divided(first, splits):
            splits = splits_of_distinct(cv, first, y, stratified=stratified, seed=checked.seed)

    def fitted(splits: list[Split]) -> tuple[Table, RowScores]:
        scores, by_row = cross_validate(estimators, X, y, splits, scoring, n_jobs)
        known = of_indices(splits)
        scorers = checked.named("score") or list(next(iter(scores.values())))
        table = fold_table(scores, "the estimators", Options.of(score=scorers), known.folds)
        table = with_losses(table, unnegated_losses(scoring))
        facts = replace(table.facts, test_fraction=known.test_fraction, flattened_folds=False)
        if known.folds:
            facts = replace(facts, out_of_fold=out_of_fold(by_row, splits, known.folds, units))
        return replace(table, facts=facts), by_row

    table, by_row = fitted(splits)
    notes = [
        *(note for note in table.facts.notes if note.code != "duplicates"),
        copies_finding(first, splits, None if is_accepted else lambda other: fitted(other)[0]),
        *_time_order(X, y, splits),
        *(doubt_accuracy(table, by_row["accuracy"], y, splits) if is_unchosen else ()),
    ]
    facts = replace(table.facts, notes=tuple(notes))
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
