"""Rejects invalid `--require` values (a valid one is `recall>=0.7`) and conflicting options."""

from collections.abc import Sequence

from realgain.errors import InputError
from realgain.flags import either, flag
from realgain.metrics.definition import MetricDefinition
from realgain.metrics.names import built_in
from realgain.options import Options
from realgain.options.demands import ON_THE_DIFFERENCE, Demand, demands_scores
from realgain.phrases import quoted
from realgain.records import CHECK_CODES


def validate_requirements(
    names: Sequence[str], choices: Sequence[str] = (*ON_THE_DIFFERENCE, *CHECK_CODES)
) -> None:
    """Raise InputError if one of the user's `--require` values, `names`, is not valid.

    A valid one is in `choices`, or names a metric, as `f1=better` and `recall>=0.7` do.
    """
    # Those that name a metric are allowed only if `choices` include requirements on scores.
    has_scores = ON_THE_DIFFERENCE[0] in choices
    for name in names:
        demand = Demand.of(name)
        if not (has_scores and demand.is_on_scores if demand.metric else name in choices):
            floor = either("'recall>=0.7' with its quotes", "recall>=0.7")
            for_one = f" For one metric, write it as f1=better, or {floor}." if has_scores else ""
            raise InputError(
                f"{flag('require')} cannot be {quoted([name])}. "
                f"Choose from {', '.join(choices)}.{for_one}"
            )


def refuse_conflicts(options: Options) -> None:
    """Raise InputError if `options` combines settings that cannot work together.

    For example, picking the top-scoring model (`--best`) needs all models scored on the same test
    set, so it cannot go with separate test sets (`--unpaired`).
    """
    given = options.given()
    has_gate = demands_scores(options.require) or options.anchor is not None
    if options.require_slices == "no-loss" and not has_gate:
        raise InputError(
            f"{flag('require_slices', 'no-loss')} guards the slices only beside a requirement on "
            f"the scores. Add one, such as {flag('require', 'better')}."
        )
    if isinstance(options.anchor, str) and not options.anchor:
        raise InputError(f"{flag('anchor')} is empty. Give a source, or a model's name.")
    for name in (each for each in ("best", "history") if each in given):
        for other in (each for each in ("planned", "unpaired") if each in given):
            raise InputError(
                f"{flag(name)} needs every model's results on one whole test set, so it cannot be "
                f"combined with {flag(other)}. Count the tries with {flag('tried')} instead."
            )
        if options.correction in ("holm", "bh", "none"):
            raise InputError(
                f"{flag(name)} makes its own correction. Leave out "
                f"{flag('correction', options.correction)}."
            )


def validate_floors(
    options: Options, metrics: Sequence[MetricDefinition], *, is_possible: bool
) -> None:
    """Raise InputError for an impossible limit on a score, such as `--require recall>=70`.

    If `is_possible` is false, this kind of comparison cannot check limits, so any limit raises.
    """
    by_name = {each.name: each for each in metrics}
    for name in options.require:
        if (bound := (demand := Demand.of(name)).bound) is None:
            continue
        given = flag("require", name)
        if not is_possible or options.planned:
            raise InputError(
                f"{given} needs a candidate's own interval, on a whole test set in memory. A "
                "leaderboard, an unfinished evaluation, reported numbers and an engine's sums "
                "have none to judge it by. Leave it out."
            )
        metric = by_name[metric_meant(demand, list(by_name))]
        low, high = metric.bounds
        if demand.in_percent and not (metric.percent or (low, high) == (0, 1)):
            raise InputError(f"{given}: {metric.name} is no percentage. Give a plain number.")
        if not low <= bound <= high:
            meant = flag("require", f"{demand.metric}{demand.what}{bound / 100:g}")
            raise InputError(
                f"{given} is outside the range of {metric.name}, {low:g} to {high:g}. For "
                f"{bound:g} in a hundred, write {meant}."
            )


def fitting(asked: str, names: list[str]) -> list[str]:
    """Return the metrics in `names` that a user may mean by `asked`.

    For example, `ROC_AUC` matches `roc-auc`, and `bleu` matches `bleu@zh`.
    """
    spelled = asked if asked in names or (known := built_in(asked)) is None else known.name
    exact = [name for name in names if name == spelled]
    return exact or [name for name in names if name.partition("@")[0] == spelled]


def metric_meant(demand: Demand, names: list[str]) -> str:
    """Return the metric in `names` that a requirement such as `f1=better` refers to.

    Raises InputError unless exactly one matches.
    """
    if len(found := fitting(demand.metric, names)) == 1:
        return found[0]
    start = f"{flag('require')} names {quoted([demand.metric])}, which is not compared here."
    as_score = (
        "If it is a column of scores, name each score to compare, as in "
        f"{flag('score', demand.metric)}."
    )
    if demand.is_floor:
        raise InputError(f"{start} Use {flag('metric', [*names, demand.metric])}. {as_score}")
    raise InputError(
        f"{start} Choose from {quoted(names)}, as in "
        f"{flag('require', f'{names[0]}={demand.what}')}. {as_score}"
    )
