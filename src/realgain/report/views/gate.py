"""Writes the text that says whether requirements such as `--require better` were met, and why."""

import math
from dataclasses import replace

from realgain import phrases
from realgain.flags import flag
from realgain.options.demands import Demand
from realgain.records import Audit, Comparison, Requirement, Verdicts
from realgain.report import wording
from realgain.report.view import CheckLine, Tone, View
from realgain.report.views import checklist, pair


def with_decision(view: View, result: Verdicts | Audit) -> View:
    """Return `view` with a headline that says whether the user's requirements were met.

    It starts "Gate passed" or "Gate failed", for example. The old headline moves below it.
    """
    if not result.requirements:
        return view
    view = replace(view, checks=view.checks + _anchor_lines(result))
    if unmet := [each for each in result.requirements if not each.met]:
        running = (
            isinstance(result, Verdicts)
            and not any(each.reason for each in unmet)
            and any(wording.answer(each) == "keep going" for each in result.comparisons)
        )
        headline = f"Gate {'not passed yet' if running else 'failed'}: {_why(unmet[0], result)}"
        if len(unmet) > 1:
            headline += f" ({len(unmet):,} requirements are not met)"
        checks = view.checks + [_unmet_line(each, result) for each in unmet]
        return replace(view, headline=headline, tone="bad", verdict=view.headline, checks=checks)
    # The demands on the verdict say the most, so they go first.
    met = sorted(result.requirements, key=lambda r: (not _is_on_scores(r), r.name == "strict"))
    headline = f"Gate passed: {_why(met[0], result)}"
    if (asked := sum(each.name != "strict" for each in met)) > 1:
        headline += f" ({'both' if asked == 2 else f'all {asked:,}'} requirements are met)"
    tone: Tone = "good"
    if isinstance(result, Verdicts) and not _is_on_scores(met[0]):
        # Green would vouch for a model that the gate did not judge.
        headline += "; nothing was required of the scores"
        tone = "caution" if view.tone in ("bad", "caution") else view.tone
    return replace(view, headline=headline, tone=tone, verdict=view.headline)


def _is_on_scores(requirement: Requirement) -> bool:
    return requirement.name == "anchor" or Demand.of(requirement.name).is_on_scores


def _anchor_lines(result: Verdicts | Audit) -> list[CheckLine]:
    """Return report lines on how the new model compares with the `--anchor` model, if any.

    That is a fixed second baseline, such as the last release.
    """
    # Lines after the first list serious problems found only in the comparison with the anchor.
    if not isinstance(result, Verdicts) or (anchor := result.anchor) is None:
        return []
    several = len({each.candidate for each in anchor.comparisons}) > 1
    evidence = " ".join(
        f"Against {each.baseline}{f', with {each.candidate}' if several else ''}: "
        f"{pair.evidence(anchor, each)}{', with no verdict' * (each.verdict is None)}."
        for each in anchor.comparisons
        if each.slice is None
    )
    is_met = all(each.met for each in anchor.requirements)
    shown = {each.message for each in result.checks}
    own = [each for each in checklist.doubts(anchor.checks) if each.message not in shown]
    # The checklist's line on the sample's size is about the baseline, where it may well suffice.
    remedies = {each.code: each.remedy for each in anchor.checks}
    is_open = not is_met and any(each.practical == "unclear" for each in anchor.comparisons)
    advice = (remedies.get("sample-size") or remedies.get("effect-size")) if is_open else None
    return [
        CheckLine(
            "pass" if is_met else "fail", "Anchor", evidence, advice, prominent=True, kind="anchor"
        ),
        *(replace(line, title="Anchor") for line in checklist.lines(own, anchor.requirements)),
    ]


def _unmet_line(requirement: Requirement, result: Verdicts | Audit) -> CheckLine:
    name = requirement.name
    option = flag("strict", True) if name == "strict" else flag("require", name)
    option = flag("anchor") if name == "anchor" else option
    message = f"{option} is not met: {requirement.reason or _why(requirement, result)}."
    # Alone, it would only repeat the headline. The checks in its way say what to do.
    prominent = sum(not each.met for each in result.requirements) > 1
    return CheckLine("fail", "Gate", message, None, prominent=prominent, kind="requirement")


def _why(requirement: Requirement, result: Verdicts | Audit) -> str:
    """Return why a requirement such as `--require better` is met or not, for the headline."""
    if isinstance(result, Verdicts) and requirement.name == "anchor":
        other = result.anchor
        assert other is not None
        own = min(other.requirements, key=lambda each: each.met)
        return f"against {other.comparisons[0].baseline}, {_why(own, other)}"
    if isinstance(result, Verdicts) and _is_on_scores(requirement):
        return _about_the_verdict(requirement, result)
    if requirement.reason:
        return requirement.reason
    if requirement.name == "strict":
        return "no check on the data stands in the way" if requirement.met else "a check warned"
    status = next((c.status for c in result.checks if c.code == requirement.name), "unchecked")
    if requirement.met:
        outcome = "passed" if status == "pass" else "was accepted"
    else:
        outcome = {"warn": "warned", "fail": "failed"}.get(status, "had nothing to look at")
    return f"the {requirement.name} check {outcome}"


def _about_the_verdict(requirement: Requirement, result: Verdicts) -> str:
    demand, shown = Demand.of(requirement.name), _shown(requirement, result)
    change = _change(shown, result)
    if requirement.reason:
        return f"{change}, but {shown.particulars.doubt or requirement.reason}"
    if shown.is_only_guarded(rule := result.settings.require_slices):
        if result.settings.min_effect_for(shown.metric):
            return f"{change}; {_shortfall(shown, Demand.of('not-worse'), result)}"
        return f"{change}; no slice may be worse"
    if not requirement.met:
        why = _below_floor if demand.is_floor else _shortfall
        return f"{change}; {why(shown, demand, result)}"
    others = sum(
        each is not shown
        and (not demand.metric or each.metric == shown.metric)
        and (each.slice is None or (rule == "all" and not each.is_only_guarded(rule)))
        for each in result.comparisons
    )
    too = f"; {phrases.count(others, 'other comparison')} passed too" if others else ""
    return f"{change}; {_achievement(shown, demand, result)}{too}"


def _shown(requirement: Requirement, result: Verdicts) -> Comparison:
    """Return the comparison to quote for why a requirement such as `recall>=0.7` is met or not."""
    if requirement.comparison is not None:
        return result.comparisons[requirement.comparison]
    # A result saved by 0.2.0 or earlier does not store the comparison, so choose one.
    metric = Demand.of(requirement.name).metric
    covered = [c for c in result.comparisons if c.metric == metric] or result.comparisons
    return covered[0] if requirement.met else min(covered, key=lambda c: c.gains() or (0, 0))


def _change(comparison: Comparison, result: Verdicts) -> str:
    """Return how the score moved, as `win rate fell from 9.18% to 7.41%`."""
    metric = wording.metric_named(result, comparison.metric)
    values = {
        model.name: model.value
        for model in result.models
        if (model.metric, model.slice) == (comparison.metric, comparison.slice)
    }
    before, after = values.get(comparison.baseline), values.get(comparison.candidate)
    subject = wording.measure(replace(metric, name=metric.name.replace("_", " ")))
    if comparison.slice is not None:
        subject += f" in {phrases.quoted([comparison.slice])}"
    if len({each.candidate for each in result.comparisons}) > 1:
        subject = f"with {comparison.candidate}, {subject}"
    if before is None or after is None:
        if comparison.difference is None:
            return f"{subject} is undefined"
        return f"{subject} changed by {wording.gap(comparison.difference, metric)}"
    old, new = (wording.score(value, metric) for value in (before, after))
    if old == new:
        return f"{subject} stayed at {old}"
    return f"{subject} {'rose' if after > before else 'fell'} from {old} to {new}"


def _achievement(comparison: Comparison, demand: Demand, result: Verdicts) -> str:
    if demand.is_floor:
        return f"it is shown to be {_floor(comparison, demand, result)}"
    margin = wording.margin(result, comparison.metric)
    return {
        "better": "the gain is more than chance",
        "matters": f"the gain exceeds the {margin} required",
        "not-worse": f"any loss is within the {margin} allowed",
    }[demand.what]


def _floor(comparison: Comparison, demand: Demand, result: Verdicts) -> str:
    """Return the limit that a requirement sets on a score, in words, such as `at least 70%`."""
    bound, is_percent = demand.bound or 0, wording.metric_named(result, comparison.metric).percent
    side = "least" if demand.what == ">=" else "most"
    return f"at {side} {wording.stated(bound) if is_percent else f'{bound:,.10g}'}"


def _below_floor(comparison: Comparison, demand: Demand, result: Verdicts) -> str:
    known, metric = comparison.particulars, wording.metric_named(result, comparison.metric)
    text = f"it must be {_floor(comparison, demand, result)}"
    if known.own_low is None:
        return f"{text}, and these examples cannot show how far it may be off"
    end, side = (known.own_low, "low") if demand.what == ">=" else (known.own_high, "high")
    return f"{text}, and could be as {side} as {wording.score(end, metric)}"


def _shortfall(comparison: Comparison, demand: Demand, result: Verdicts) -> str:
    """Return why a comparison fails the user's requirement, such as "the gain may be chance".

    `demand` requires a gain, a gain of some minimum size, or no loss beyond a margin.
    """
    if comparison.verdict is None:
        return "no verdict was possible"
    margin = wording.margin(result, comparison.metric)
    size = result.settings.min_effect_for(comparison.metric) or 0
    mean = comparison.particulars.mean_difference
    gain = (comparison.difference if mean is None else mean) or 0
    gain *= 1 if comparison.higher_is_better else -1
    least, most = comparison.gains(alone=demand.what == "not-worse") or (-math.inf, math.inf)
    if demand.what == "not-worse":
        if comparison.few_rows_decide and min(least, gain) >= -size:
            return (
                f"a few extreme rows decide that, so a loss beyond the {margin} allowed is not "
                "ruled out. Look at those rows. If they are no worry, add "
                + flag("accept", "assumptions")
            )
        if gain >= 0:
            return f"a loss beyond the {margin} allowed is not ruled out"
        return f"the loss {'exceeds' if most < -size else 'may exceed'} the {margin} allowed"
    if gain <= 0:
        return f"a gain {'' if demand.what == 'better' else f'of {margin} '}was required"
    if comparison.verdict == "better":
        return f"the gain {'is' if most <= size else 'may be'} under the {margin} required"
    if beyond := result.design.may_not_carry_over:
        return f"the gain may not carry over to {beyond}"
    is_lost = wording.lost_to_correction(comparison, result.settings.alpha)
    is_tried = result.history or comparison.particulars.chosen_from
    return f"the gain may be chance{', allowing for every try' if is_lost and is_tried else ''}"
