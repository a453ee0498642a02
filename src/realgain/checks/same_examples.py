"""Did the models answer the same examples, and what became of the outputs that are missing?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from realgain.analysis.family import Family
from realgain.analysis.study import Study
from realgain.analysis.what_if import most_doubtful, retry
from realgain.checks.lines import as_details, first_of, merged, would_be
from realgain.options import several
from realgain.phrases import count, quoted
from realgain.records import Check

CODE = "same-examples"


def check_same_examples(study: Study, family: Family, missing: str | None) -> Check:
    parts = [_matched(study), *identical_outputs(family)]
    if missing == "drop":
        parts += _dropped(study, family)
    elif missing == "worst" and (absent := _absent(study)):
        message = f"{count(absent, 'missing output counts', 'missing outputs count')} as wrong."
        remedy = "If the fault was not the model's, run those examples again."
        parts.append(Check(CODE, "warn", message, remedy, {"counted_wrong": absent}))
    return merged(parts)


def _absent(study: Study) -> int:
    return sum(int(run.failed().sum()) for runs in study.given.models.values() for run in runs)


def _matched(study: Study) -> Check:
    paired, layout = study.paired, study.layout
    rows = len(paired.examples)
    if paired.matched_by == "run":
        message = "Not checked: one score for each run does not show which examples it was for."
        return Check(CODE, "unchecked", message)
    if paired.examples.keyed_by_design:
        noun = "fold" if layout.folds else "data set"
        return Check(CODE, "pass", f"All models have a score for the same {count(rows, noun)}.")
    how = {
        "id": f"matched by {quoted(several(paired.roles.get('id')))}",
        "input": "matched by their inputs",
        "position": "matched by position",
        "row": "with all models' outputs side by side",
    }[paired.matched_by]
    return Check(CODE, "pass", f"{count(rows, 'example')} {how}.", details={"matched": rows})


def identical_outputs(family: Family) -> Iterator[Check]:
    same = [
        each
        for each in family.comparisons
        if each.slice is None
        and (
            each.details.get("identical")
            or each.details.get("only_baseline") == 0 == each.details.get("only_candidate")
        )
    ]
    if same:
        message = f"The two models score the same on every example{first_of(same, family)}."
        yield Check(CODE, "warn", message, "Was one file given twice? Check the sources.")


def _dropped(study: Study, family: Family) -> Iterator[Check]:
    absent, dropped = _absent(study), np.flatnonzero(~study.kept)
    if not absent:
        return
    ids = study.given.examples.ids(dropped[:20])
    message = f"{count(absent, 'missing output was', 'missing outputs were')} left out."
    if len(dropped):
        message = (
            f"{count(len(dropped), 'example was', 'examples were')} dropped for missing outputs, "
            f"such as {quoted(ids[:3])}."
        )
    details = {"dropped": len(dropped), "dropped_ids": ids, "could_overturn": None}
    remedy = "Outputs often fail on the hardest examples. Fill them in before you rely on this."
    if study.layout.kind == "run-scores" or not all(each.has_extremes for each in study.measures):
        message += " Whether they could overturn the verdict cannot be bounded for this metric."
        yield Check(CODE, "warn", message, remedy, details)
        return

    # The bounds: one side's missing outputs all at their best, and the other's at their worst.
    names = {name for each, _ in most_doubtful(family) for name in (each.baseline, each.candidate)}
    restored = study.restored()
    bounds = [
        each
        for name in sorted(names)
        for each in retry(family, replace(restored, best_case=name), study.rules.test)
        if name in (each.before.baseline, each.before.candidate)
    ]
    overturns = any(each.changed for each in bounds)
    details |= {"could_overturn": overturns, "bounds": as_details(bounds)}
    if overturns:
        message += (
            f" They could overturn the result: at their most one-sided, {would_be(bounds, family)}."
        )
    else:
        verdict = "verdict" if len(family.comparisons) == 1 else "closest verdicts"
        message += f" Even as one-sided as any values seen, they would not change the {verdict}."
    yield Check(CODE, "warn", message, remedy, details)
