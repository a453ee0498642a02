"""Tell the user about options that had no effect, and raise if ignoring one would mislead.

Options that only matter in some cases, such as how to treat missing values, are not reported.
"""

from collections.abc import Iterator, Mapping, Sequence

from realgain.analysis.family import Family
from realgain.columns.lookup import not_honoured
from realgain.flags import flag
from realgain.metrics.classification import TWO_CLASSES
from realgain.metrics.definition import MetricDefinition
from realgain.metrics.multilabel import LABEL_SETS
from realgain.options import Options
from realgain.options.demands import Demand
from realgain.records import Check

Roles = Mapping[str, object]


def _remark(code: str, option: str, why: str) -> Check:
    """Return a note that `option` had no effect, and `why`. It does not count as a warning."""
    return Check(code, "unchecked", f"{flag(option)} had no effect: {why}.", shown=True)


def _warning(option: str, why: str, metric: str | None = None) -> Check:
    """Return a warning that `option` had no effect, and `why`. It may suggest a `metric` to use."""
    remedy = f"Leave out {flag(option)}" + (f", or choose {metric}." if metric else ".")
    return Check("outputs", "warn", f"{flag(option)} had no effect: {why}.", remedy)


def check_options(options: Options, roles: Roles, family: Family) -> Iterator[Check]:
    """Yield a remark or a warning for each option of a comparison that had no effect."""
    yield from of_reading(options, roles, [each.design.metric for each in family.tests])
    yield from of_search(options, roles)
    if family.size == 1 and options.correction not in (None, "none"):
        yield _remark("multiple-comparisons", "correction", "there is one comparison")
    if family.size == 1 and options.resamples and not family.tests[0].test.resamples:
        why = f"the {family.tests[0].test.name} test draws none"
        yield _remark("paired-test", "resamples", why)


def of_reading(
    options: Options, roles: Roles, metrics: Sequence[MetricDefinition]
) -> Iterator[Check]:
    """Yield a warning for each scoring option, such as `threshold`, that these metrics ignore.

    Raises InputError instead if ignoring the option would give a misleading result.
    """
    yield from _of_columns(options, roles, metrics)
    kinds = [metric.takes for metric in metrics]
    names = " or ".join(dict.fromkeys(metric.name for metric in metrics))
    has_classes = any(kind.output_type == "class" or kind is LABEL_SETS for kind in kinds)
    followed = {option for metric in metrics for option in metric.follows}
    if options.threshold is not None and not (has_classes or "threshold" in followed):
        yield _warning("threshold", f"no class is predicted for {names}")
    scores_one_class = any(
        metric.takes is TWO_CLASSES
        or (metric.takes.output_type == "class" and options.threshold is not None)
        or (metric.takes.output_type == "probability" and not metric.name.startswith("accuracy"))
        for metric in metrics
    )
    if options.positive is not None and not (scores_one_class or "positive" in followed):
        other = flag("metric", "f1") if has_classes else None
        yield _warning("positive", f"no class is positive in {names}", other)
    if options.named("event") and not any(m.name.startswith("c-index") for m in metrics):
        other = flag("metric", "c-index") if "label" in roles else None
        raise not_honoured("event", f"nothing is censored in {names}", other)
    if options.test_fraction is not None and "fold" not in roles:
        raise not_honoured("test_fraction", "there are no folds")


def _of_columns(
    options: Options, roles: Roles, metrics: Sequence[MetricDefinition]
) -> Iterator[Check]:
    outputs = ("prediction", "probability", "score")
    if "preference" in roles:
        for role in (
            r for r in ("label", *outputs) if options.named(r) and (r != "score" or r not in roles)
        ):
            raise not_honoured(role, f"{flag('preference')} is already a judgement")
    else:
        other = f"a {flag('metric')} that reads it"
        # In a log, a score may name a metric of the logged labels and predictions: `f1,none`.
        scored = {str(name).partition(",")[0] for name in options.named("score")}
        used = {*roles, *(["score"] if scored & {each.name for each in metrics} else [])}
        for role in (role for role in outputs if options.named(role) and role not in used):
            if role == "score" or not roles.keys() & {"prediction", "probability"}:
                raise not_honoured(role, f"no metric reads the {role}", other)
            yield _warning(role, f"no metric reads the {role}", other)
        if options.named("label") and all(each.score is not None for each in metrics):
            yield _remark("outputs", "label", "the scores are graded already")
    if options.named("draw") and "draw" not in roles:
        yield _remark("same-examples", "draw", "no example has more than one answer")
    for role in (role for role in ("id", "input") if options.named(role) and role not in roles):
        yield _remark("same-examples", role, "the rows were paired without it")


def of_search(options: Options, roles: Roles) -> Iterator[Check]:
    """Yield a note for each option for finding near-duplicate examples that had no effect.

    That happens if the search for them is turned off, or the table has no inputs to search.
    """
    given = {
        "similarity": options.similarity is not None,
        "embeddings": options.embeddings is not None,
        "near_duplicates": options.near_duplicates == "group",
    }
    if options.near_duplicates == "off":
        why = f"{flag('near_duplicates', 'off')} stops the search"
    elif "input" not in roles and not given["embeddings"]:
        why = "there are no inputs to search"
    else:
        return
    yield from (_remark("duplicates", option, why) for option in given if given[option])


def of_plan(options: Options, *, piloted: bool, has_difference: bool) -> Iterator[str]:
    """Yield a message for each given option that has no effect on the `plan` command."""
    reasons = dict.fromkeys(("strict", "train"), "a plan checks nothing")
    if has_difference:
        reasons["min_effect"] = f"the plan is for the {flag('difference')}"
    if not piloted:
        unread = options.not_taken_by("plan-without-pilot")
        reasons = dict.fromkeys(unread, "there is no pilot") | reasons
    given = {*options.given()} - {"require"}
    for check in (each for each in options.require if not Demand.of(each).is_on_scores):
        yield f"{flag('require', check)} had no effect: a plan checks nothing."
    yield from (
        f"{flag(name)} had no effect: {why}." for name, why in reasons.items() if name in given
    )
