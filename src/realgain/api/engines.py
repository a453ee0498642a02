"""Comparisons whose rows stay in an engine, and the checklist for them."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from realgain.analysis.family import Family
from realgain.analysis.rules import Rules
from realgain.analysis.study import Study
from realgain.analysis.trials import Groups
from realgain.api.verdicts import Inquiry
from realgain.auditing import id_like_columns
from realgain.auditing.findings import Findings
from realgain.checks.groups import check_declared
from realgain.checks.same_examples import identical_outputs
from realgain.design import Layout
from realgain.engines import faults, limits
from realgain.engines.joining import Joined, join
from realgain.engines.limits import NotCovered
from realgain.engines.preview import Preview, count_rows, preview
from realgain.engines.queries import collected
from realgain.engines.reduction import Reduction
from realgain.engines.sources import Given
from realgain.engines.survey import stand_in, survey
from realgain.errors import InputError
from realgain.options import Options, several
from realgain.pairing.assembly import role_columns
from realgain.pairing.outputs import Shared, shared_outputs
from realgain.pairing.paired import Examples
from realgain.phrases import count, quoted
from realgain.records import Check
from realgain.results import Result

# Leaving out a group to first order errs by about the group's share of the rows.
_LARGE_GROUP = 0.02


def in_engine(
    given: Sequence[Given], options: Options, rules: Rules, *, all_pairs: bool
) -> Result | None:
    """The result, or None if the rows are few enough to be read and are better read."""
    if not any(each.is_lazy for each in given) and count_rows(given) <= limits.COLLECTED_ROWS:
        return None
    try:
        seen = preview(given, options, all_pairs=all_pairs)
        if seen is None:
            return None
        has_inputs = any(part.roles.input for part in seen.parts)
        if has_inputs and count_rows(given) <= limits.COLLECTED_ROWS:
            return None
        return _verdicts(seen, options, rules, all_pairs)
    except NotCovered as gap:
        if (rows := count_rows(given)) <= limits.COLLECTED_ROWS:
            return None
        raise InputError(
            f"The sources have {rows:,} rows. Over {limits.COLLECTED_ROWS:,} they are not read "
            f"into memory, and their counts and sums cannot serve for {gap}. {gap.remedy} Or "
            "compare on a random sample of the examples."
        ) from None


def with_parts_read(sources: Sequence[Any], given: Sequence[Given]) -> Sequence[Any]:
    """The sources for the ordinary readers, which would take each part file for a model."""
    if not any(each.in_parts for each in given):
        return sources
    read = []
    for each in given:
        source, name = each.source, each.name
        if each.in_parts:
            source = collected(each.tables[0].native)
            name = name or (each.source.absolute().name if given[1:] else None)
        read.append(source if name is None else {name: source})
    return read


def _verdicts(seen: Preview, options: Options, rules: Rules, all_pairs: bool) -> Result:
    policy, require = options.get("missing"), several(options.get("require"))
    shared = shared_outputs(seen.parts)
    joined = join(seen, shared)
    found = survey(joined)
    faults.refuse_faults(joined, found)
    one_in = faults.verify_ids(joined, found.rows, thorough="same-examples" in require)
    faults.refuse_blank_groups(joined)
    missing = faults.count_missing(joined, found, policy)

    study = Study.of(
        stand_in(joined, found.values), Findings(), options, rules, all_pairs=all_pairs
    )
    reduction = Reduction(study, joined, found, dropping=policy == "drop" and bool(missing.outputs))
    scopes = reduction.scopes()
    layout = Layout(kind="rows")
    if joined.group and isinstance(scopes[0].trial, Groups):
        layout = Layout(kind="groups", grouped_by=(quoted([joined.group.seen.name]),))
    inquiry = Inquiry(scopes, study.lineup, layout, rules)
    family, unread = inquiry.family, "Not checked: only counts and sums were read."
    checks = [
        *_same_examples(joined, family, one_in, missing, policy),
        Check("duplicates", "unchecked", unread),
        _groups(seen, joined, layout, family),
        Check("leakage", "unchecked", unread),
        *_approximations(reduction, family),
    ]
    has_all_values = joined.label is not None and found.values[joined.label].complete
    return inquiry.result(
        roles=_roles(seen, shared, joined),
        data_checks=checks,
        require=require,
        stray_classes=study.readings[0].stray_classes if has_all_values else (),
    )


def _roles(seen: Preview, shared: Shared, joined: Joined) -> dict[str, str | list[str]]:
    unused = {
        "input": True,
        "run": True,
        "label": joined.label is None,
        "prediction": not shared.prediction,
        "probability": not shared.probability,
        "score": not shared.scores,
    }
    played = role_columns([part.roles for part in seen.parts])
    played = {role: names for role, names in played.items() if not unused.get(role)}
    scores = {"score": list(shared.scores)} if shared.scores else {}
    return {**played, **scores, "models": list(joined.outputs)}


def _same_examples(
    joined: Joined, family: Family, one_in: int, missing: faults.Missing, policy: str | None
) -> Iterator[Check]:
    code, rows = "same-examples", family.contests[0].trial.rows
    ids = quoted(each.seen.name for each in joined.ids)
    how = f"matched by {ids}" if joined.ids else "with all models' outputs side by side"
    matched = Check(code, "pass", f"{count(rows, 'example')} {how}.", details={"matched": rows})
    if one_in > 1:
        matched = replace(
            matched,
            status="unchecked",
            message=f"{count(rows, 'example')} side by side. Only one id in {one_in:,} was "
            "checked for repeats, and none of those is repeated.",
            remedy="To check them all, in several passes, add --require same-examples.",
        )
    yield matched
    yield from identical_outputs(family)
    if missing.outputs and policy == "worst":
        wrong = count(missing.outputs, "missing output counts", "missing outputs count")
        remedy = "If the fault was not the model's, run those examples again."
        yield Check(code, "warn", f"{wrong} as wrong.", remedy, {"counted_wrong": missing.outputs})
    elif missing.outputs:
        such_as = f", such as {quoted(missing.ids)}" if missing.ids else ""
        yield Check(
            code,
            "warn",
            f"{count(missing.examples, 'example was', 'examples were')} dropped for missing "
            f"outputs{such_as}. Whether they could overturn the verdict was not checked.",
            "Outputs often fail on the hardest examples. Fill them in before you rely on this.",
            {"dropped": missing.examples, "dropped_ids": missing.ids, "could_overturn": None},
        )


def _groups(seen: Preview, joined: Joined, layout: Layout, family: Family) -> Check:
    if layout.grouped_by:
        return check_declared(family, layout.grouped_by)
    if joined.group:
        return Check("groups", "pass", f"Each {quoted([joined.group.seen.name])} has just one row.")
    for part in seen.parts:
        # Past the first rows, the preview may hold a row twice.
        rows = np.arange(len(part)) if part.rows is None else part.rows
        first = np.flatnonzero(rows < limits.PREVIEW_ROWS)
        roleless = tuple(part.column(name).take(first) for name in part.layout.roleless)
        if named := id_like_columns(Examples(position=first, roleless=roleless)):
            name = named[0].name
            return Check(
                "groups",
                "warn",
                f"{quoted([name])} repeats, and is named like a group.",
                f"If the result should hold for new values of it, add --group {shlex.quote(name)}.",
                {"column": name},
            )
    message = "Not checked. If rows share a patient, user or document, name it with --group."
    return Check("groups", "unchecked", message)


def _approximations(reduction: Reduction, family: Family) -> Iterator[Check]:
    code = "assumptions"
    judged = zip(family.contests, family.comparisons, strict=True)
    aucs = [each for each in judged if each[0].trial.metric.takes == "ranking"]
    if error := reduction.binning_error():
        message = (
            f"Scores were counted in bins, which moves no AUC by more than {error:.2g}, and no "
            f"difference by more than {2 * error:.2g}."
        )
        details = {"auc_error_bound": error}
        ends = [end for _, each in aucs for end in (each.ci_low, each.ci_high) if end is not None]
        if any(abs(end) <= 2 * error for end in ends) or any(c.p_value == 1 for _, c in aucs):
            remedy = "Confirm it on a sample of a million rows, whose scores are not binned."
            yield Check(code, "warn", f"{message} That could change a verdict.", remedy, details)
        else:
            yield Check(code, "unchecked", message, details=details)
    grouped = [contest.trial for contest, _ in aucs if isinstance(contest.trial, Groups)]
    largest = max((trial.sample.units.shares.max() for trial in grouped), default=0)
    if reduction.first_order and largest > _LARGE_GROUP:
        message = f"One group has {largest:.0%} of the rows, so the interval of the AUC is rough."
        yield Check(code, "warn", message, "Confirm it on a sample that fits in memory.")
