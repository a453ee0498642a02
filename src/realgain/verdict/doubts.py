"""Withholds a verdict that would change under another likely interpretation of the input.

An example is that one model's classes are numbered differently from the labels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from realgain import phrases
from realgain.analysis.family import Family, conclude
from realgain.analysis.pairs import PairTest, Scope
from realgain.analysis.readings import OtherScopes
from realgain.backends.base import Backend
from realgain.checks.wording import where
from realgain.errors import InputError
from realgain.findings import Doubt, OtherOptions, Reading
from realgain.records import Check, Comparison
from realgain.verdict.gate import demands_met
from realgain.verdict.standard import Standard

_DIFFERENT = ("better", "worse")
_MOST_IN_DETAILS = 10
_KEPT_IN_DETAILS = "baseline candidate metric slice test difference ci_low ci_high p_value verdict"


@dataclass(frozen=True)
class Rerun:
    """Holds a comparison's result before and after reinterpreting the input.

    An example of reinterpreting is to renumber a model's classes.
    """

    place: int
    """Its index among the family's comparisons."""
    before: Comparison
    after: Comparison
    tested: PairTest
    """The test under the other reading."""
    met_before: list[bool]
    met_after: list[bool]
    """Whether it meets each requirement that applies to it."""

    @property
    def changes_gate(self) -> bool:
        return self.met_before != self.met_after

    @property
    def reverses(self) -> bool:
        """Whether fixing a suspected input mistake flips the verdict, e.g. "better" to "worse"."""
        # Any change to "worse" also counts, if it changes whether a requirement is met.
        verdicts = {self.before.verdict, self.after.verdict}
        return verdicts == set(_DIFFERENT) or (self.changes_gate and self.after.verdict == "worse")

    @property
    def changes_verdict(self) -> bool:
        verdicts = self.before.verdict, self.after.verdict
        return verdicts[0] != verdicts[1] and any(each in _DIFFERENT for each in verdicts)


def settle(
    family: Family, doubts: Sequence[Doubt], backend: Backend, standard: Standard
) -> tuple[Family, list[Check]]:
    """Withhold each verdict that would change if a suspected mistake in the input were real.

    Each of `doubts` is one such suspicion, such as misnumbered classes. Return the updated
    comparisons, and the checklist's lines for the doubts.
    """
    options, comparisons, checks = standard.options, list(family.comparisons), []
    gate_in_doubt: set[int] = set()
    for doubt in doubts:
        places = [i for i, each in enumerate(family.comparisons) if _is_about(doubt, each)]
        reruns: list[Rerun] = []
        if not places:
            if (found := _about_unchosen(doubt, backend, standard)) is None:
                continue
            check, places = found, list(range(len(comparisons))) if found.headline else []
        elif doubt.reading is None:
            check = Check(doubt.code, "fail", doubt.message, doubt.remedy, headline=doubt.headline)
        else:
            try:
                reruns = list(_rerun(doubt, doubt.reading, family, places, backend, standard))
            except InputError as error:
                if doubt.quiet or doubt.only_reversal:
                    continue  # Nothing but its own result spoke for that reading.
                # The evidence stands, and nothing shows that the verdict survives it.
                message = f"{doubt.message} It could not be tested {doubt.reading.words}: {error}"
                check = Check(doubt.code, "fail", message, doubt.remedy, headline=doubt.headline)
            else:
                changed = [each for each in reruns if _changes(each, doubt)]
                places = [each.place for each in changed]
                check = _as_check(doubt, doubt.reading, reruns, changed, family)
        if places or not (doubt.quiet or doubt.only_reversal):
            checks.append(check)
        if doubt.code in options.accept:
            continue
        for place in places:
            comparisons[place] = _doubted(comparisons[place], doubt)
        gate_in_doubt |= (
            {each.place for each in reruns if each.changes_gate} if reruns else {*places}
        )
        for each in () if doubt.only_reversal else reruns:
            if each.before.practical not in (None, "unclear", each.after.practical):
                own = comparisons[each.place]
                details = {"size_doubt": doubt.headline} | own.details
                comparisons[each.place] = replace(own, practical="unclear", details=details)
    for place in {*range(len(comparisons))} - gate_in_doubt:
        given, own = family.comparisons[place], comparisons[place]
        is_guarded = own.doubted_by and own.is_only_guarded(options.require_slices)
        if is_guarded and all(demands_met(given, given.metric, options)):
            comparisons[place] = replace(own, details=own.details | {"gate_holds": True})
    return replace(family, comparisons=comparisons), checks


def _about_unchosen(doubt: Doubt, backend: Backend, standard: Standard) -> Check | None:
    """Check whether a suspected input mistake changed which candidate model was picked as best.

    Return a checklist line: a failure if it did, and otherwise a warning. Return None if no
    candidate was picked, the mistake concerns no candidate, or the fixed input cannot be scored.
    """
    if (choice := standard.choice) is None or not set(doubt.models) & set(choice.candidates):
        return None
    warning = Check(doubt.code, "warn", doubt.message, doubt.remedy)
    if doubt.reading is None or doubt.metric not in (None, choice.design.metric.name):
        return warning
    try:
        best = choice.best_in(backend.scopes_under(doubt.reading)[0].design)
    except InputError:
        return None
    if best == choice.name or best not in doubt.models or doubt.only_reversal:
        return warning
    answers = f"As given, {choice.name} is best; {doubt.reading.words}, {best} is"
    return replace(warning, status="fail", headline=f"{doubt.headline}. {answers}")


def _is_about(doubt: Doubt, comparison: Comparison) -> bool:
    if comparison.slice in doubt.spared:
        return False
    has_model = comparison.baseline in doubt.models or comparison.candidate in doubt.models
    return (has_model or not doubt.models) and doubt.metric in (None, comparison.metric)


def _changes(rerun: Rerun, doubt: Doubt) -> bool:
    """Whether fixing a suspected input mistake changes the verdict, or whether `--require` passes.

    With `doubt.only_reversal`, only a reversal counts, such as "better" becoming "worse".
    """
    return rerun.reverses if doubt.only_reversal else rerun.changes_verdict or rerun.changes_gate


def _rerun(
    doubt: Doubt,
    reading: Reading,
    family: Family,
    places: list[int],
    backend: Backend,
    standard: Standard,
) -> Iterator[Rerun]:
    """Repeat some comparisons with a suspected input mistake, such as misnumbered classes, fixed.

    `places` are their indexes in `family.results`. Yield each one's result before and after.
    """
    other = options = standard.options
    if isinstance(reading, OtherOptions | OtherScopes):
        other = options.changed(**reading.options)
    scopes = backend.scopes_under(reading)
    counterparts = _counterparts(backend.scopes, scopes, doubt.metric)
    for place in places:
        tested, before = family.results[place]
        scope = counterparts.get(tested.scope)
        if scope is None:
            # The reading leaves this slice without rows, so nothing is known of it.
            again = tested.without_verdict("no row is left")
        else:
            try:
                again = PairTest.run(scope, other.test, *tested.models)
            except InputError:  # The test that was named need not suit the other reading.
                again = PairTest.run(scope, None, *tested.models)
        p, own = again.inference.p_value, family.judging(before.slice)
        is_significant = p is not None and own.would_pass(before, p)
        margin = other.min_effect_for(before.metric)
        after = conclude(again, own.level, is_significant, margin)
        after = standard.completed(again, after, own, other) if scope else after
        met = demands_met(before, before.metric, options), demands_met(after, before.metric, other)
        yield Rerun(place, before, after, again, *met)


def _counterparts(
    given: list[Scope], others: list[Scope], metric: str | None
) -> dict[Scope, Scope]:
    """Return {scope as given: the same scope after a suspected input mistake is fixed}.

    A scope is a metric on some rows, such as accuracy on French. `others` has the fixed ones.
    """
    # The fix can rename a metric, which is then matched by position.
    own, theirs = (
        list(dict.fromkeys(each.design.metric.name for each in scopes))
        for scopes in (given, others)
    )
    by_name = {(each.design.metric.name, each.slice): each for each in others}
    matched = {}
    for scope in given if theirs else ():
        name = scope.design.metric.name
        if name not in theirs:
            name = theirs[own.index(name) if metric is None and len(own) == len(theirs) else 0]
        if (name, scope.slice) in by_name:
            matched[scope] = by_name[name, scope.slice]
    return matched


def _doubted(comparison: Comparison, doubt: Doubt) -> Comparison:
    """Return a copy of `comparison` marked as relying on input that may hold a mistake.

    If `doubt.withholds`, its verdict also becomes "inconclusive".
    """
    # The mark alone can make a requirement fail.
    if comparison.doubted_by is None:
        details = comparison.details | {"doubt": doubt.headline}
        comparison = replace(comparison, doubted_by=doubt.code, details=details)
    if not doubt.withholds or comparison.p_value is None:
        return comparison
    return replace(
        comparison,
        verdict="inconclusive",
        p_value=None,
        p_adjusted=None,
        ci_low=None,
        ci_high=None,
        practical=comparison.practical and "unclear",
        details=comparison.details | {"no_verdict": doubt.headline},
    )


def _as_check(
    doubt: Doubt, reading: Reading, reruns: list[Rerun], changed: list[Rerun], family: Family
) -> Check:
    """Return the checklist's line for a suspected input mistake, with the result if it is fixed.

    The line is a failure if the fix changes any comparison (`changed`), and otherwise a warning.
    """
    shown = min(changed or reruns, key=lambda r: (r.before.slice is not None, not r.reverses))
    message = f"{doubt.message} {phrases.capitalised(reading.words)}, "
    message += f"{_scores(shown)}{_would_be(shown, family)}."
    listed = [_as_details(each) for each in (changed or reruns)[:_MOST_IN_DETAILS]]
    details = {"other_readings": [{"reading": reading.words, "comparisons": listed}]}
    if not changed:
        return Check(doubt.code, "warn", message, doubt.remedy, details)
    before, after = _both_answers(shown, family)
    headline = f"{doubt.headline}. As given, {before}; {reading.words}, {after}"
    if len(changed) > 1:
        headline += f" ({len(changed):,} of {len(family.comparisons):,} comparisons change)"
    return Check(doubt.code, "fail", message, doubt.remedy, details, headline=headline)


def _both_answers(rerun: Rerun, family: Family) -> tuple[str, str]:
    """Return the conclusion in words, before and after a suspected input mistake is fixed.

    For example: ("model B is better", "no difference is shown").
    """
    before, place = rerun.before, where(rerun.before, family, pair=False)
    pair = f" than {before.baseline}" if len(family.comparisons) > 1 else ""
    if not rerun.changes_verdict:
        is_lost = sum(rerun.met_before) > sum(rerun.met_after)
        first, second = ("meets", "misses") if is_lost else ("misses", "meets")
        return f"{before.candidate} {first} the requirement{place}", f"it {second} it"

    def answer(comparison: Comparison) -> str:
        if comparison.verdict in _DIFFERENT:
            return f"{before.candidate} is {comparison.verdict}{pair}"
        between = f" between {before.candidate} and {before.baseline}" if pair else ""
        return f"no difference is shown{between}"

    return answer(before) + place, answer(rerun.after)


def _scores(rerun: Rerun) -> str:
    if rerun.after.difference is None:
        return ""
    design, (baseline, candidate) = rerun.tested.design, rerun.tested.models
    old, new = (
        phrases.score(design.value(name), percent=design.metric.percent)
        for name in (baseline, candidate)
    )
    return f"{baseline} scores {old} and {candidate} {new}, and "


def _would_be(rerun: Rerun, family: Family) -> str:
    after, place = rerun.after, where(rerun.before, family)
    if after.p_value is None:
        return f"there would be no verdict{place}: {rerun.tested.why_no_verdict}"
    own = family.judging(after.slice)
    p = phrases.p_value(after.p_value, own.threshold)
    raw = " before correction" if own.size > 1 else ""
    verb = "stay" if after.verdict == rerun.before.verdict else "be"
    return f'the verdict{place} would {verb} "{after.verdict}" ({p}{raw})'


def _as_details(rerun: Rerun) -> dict[str, Any]:
    details = {name: getattr(rerun.after, name) for name in _KEPT_IN_DETAILS.split()}
    if rerun.after.difference is not None:
        details["values"] = [float(rerun.tested.design.value(n)) for n in rerun.tested.models]
    return details
