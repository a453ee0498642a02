"""The table of which options, such as `group` and `fold`, work together, and why others do not."""

from itertools import combinations

from realgain.designs.structure import Structure
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.definition import MetricDefinition
from realgain.metrics.summed import Mean

FEATURES = (
    *("group", "draw", "weight", "task", "run", "time", "human", "planned"),
    *("fold", "dataset", "unpaired", "crossed"),
)
"""Each is a role or an option, but for `crossed`: a second column of groups."""

COMBINES = {
    "group": "draw weight task run time human planned fold unpaired crossed",
    "draw": "weight task run time human planned dataset unpaired crossed",
    "weight": "task run time human planned fold",
    "task": "run time human planned",
    "run": "time dataset",
    "human": "planned",
    "fold": "dataset",
}
"""For each feature, the later ones that it runs with. Each pair has settings in `calibration/`."""

SUMMARY_COMBINES = {
    "rows": "group draw weight time unpaired",
    "tasks × runs": "task run",
    "data sets": "dataset run fold draw",
}
"""What `--summary` can be taken over, and the features that it runs with there."""

_UNTESTED = "no test for both has been calibrated"
_REASONS = {
    ("run", "planned"): "more examples do not shrink the seeds' noise, as the boundary assumes",
    ("time", "planned"): "an early verdict needs the examples in random order",
    ("planned", "fold"): "the folds are all scored at once",
    ("planned", "crossed"): "more ratings do not shrink the raters' noise, as the boundary assumes",
    ("time", "fold"): "folds that shuffle a series train on its future",
    ("task", "dataset"): "tasks are fixed, and data sets stand for others like them",
    ("run", "fold"): "each fold is a retraining already",
    ("time", "human"): "the correction takes the labelled examples to be independent",
}
_NEEDS = {"repeat": ("fold",), "test_fraction": ("fold", "dataset"), "period": ("time",)}


def why_not(first: str, second: str) -> str | None:
    """Return why two options, such as "fold" and "time", cannot be combined; None if they can."""
    first, second = sorted((first, second), key=FEATURES.index)
    if second in COMBINES.get(first, "").split():
        return None
    return _REASONS.get((first, second), _UNTESTED)


def refuse_unsupported(structure: Structure) -> None:
    """Raise InputError if two options in use conflict, or one needs another that is not set."""
    for name, needed in _NEEDS.items():
        if structure.has(name) and not any(map(structure.has, needed)):
            raise InputError(f"{flag(name)} needs {flag(needed[0])}. Add that too.")
    for first, second in combinations(filter(structure.has, FEATURES), 2):
        if reason := why_not(first, second):
            remedy = _remedy(structure, first, second)
            raise InputError(
                f"{_spelled(first)} cannot be combined with {_spelled(second)}: {reason}. {remedy}"
            )


def refuse_unsupported_summary(metric: MetricDefinition, structure: Structure) -> None:
    """Raise InputError if the way the user asked to combine scores is unsupported for these data.

    Such requests are a `summary` other than the mean, such as the median, and `relative_to`, which
    divides the scores by those of a reference model.
    """
    is_suite = structure.has_run_scores and structure.has("task") and metric.scorer is Mean
    over = "data sets" if structure.has("dataset") else "tasks × runs" if is_suite else "rows"
    option = flag("summary", metric.summary)
    if metric.relative_to is not None and over == "rows":
        raise InputError(
            f"{flag('relative_to')} divides the scores of whole data sets or tasks. Name those "
            f"with {flag('dataset')}, or with {flag('task')} and {flag('run')} if each run has "
            "one score for each task."
        )
    if over == "rows" and structure.has_run_scores:
        raise InputError(
            f"{option} has not been calibrated on one score for each run. Leave it out, or name "
            f"the tasks with {flag('task')}."
        )
    if over == "data sets" and metric.is_trimmed and not structure.dataset.examples.keyed_by_design:
        raise InputError(
            f"{option} could be of the data sets or of their rows. Give one score for each data "
            f"set, or use {flag('slice')} in place of {flag('dataset')} to summarise the rows."
        )
    for feature in filter(structure.has, FEATURES):
        if feature not in SUMMARY_COMBINES[over].split():
            option = option if metric.summary != "mean" else flag("relative_to")
            raise InputError(
                f"{option} over {over} cannot be combined with {_spelled(feature)}: {_UNTESTED}. "
                + _remedy(structure, feature)
            )


def _spelled(feature: str) -> str:
    return f"a second {flag('group')}" if feature == "crossed" else flag(feature)


def _remedy(structure: Structure, *pair: str) -> str:
    roles, remedy = structure.dataset.roles, "Leave one of them out"
    found = [
        roles[each] for each in pair if each in roles and each not in structure.options.columns
    ]
    if found:
        remedy += f"; a column that was found by its name is hidden by {flag('ignore', found[0])}"
    if pair == ("run", "fold") and "run" in roles:
        remedy += f". If each seed made new folds, add {flag('repeat', roles['run'])}"
    return f"{remedy}."
