"""The `plan` command: estimate how many examples a comparison of two models needs.

It works from a small trial evaluation (a pilot), or from the user's figure for how scores vary.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from realgain import readers
from realgain.analysis.pairs import PairTest
from realgain.analysis.power import PowerModel, pilot_power, stated_power
from realgain.backends.memory import MemoryBackend
from realgain.checks.unused_options import of_plan, of_reading, of_search
from realgain.designs.gates import Gate, is_a_gate_on, strictest_gate
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options, between, whole
from realgain.options.demands import Demand
from realgain.phrases import count
from realgain.pipeline import refuse_battles, resolved, signature
from realgain.readers.forks import refuse_broken_fork
from realgain.records import MetricInfo
from realgain.results import PlanResult
from realgain.stats.mcnemar import McNemarNoise
from realgain.stats.planning import LARGEST_SIZE

_EXAMPLE = "0.01 for one point of accuracy"


@dataclass(frozen=True)
class _PlanInputs:
    model: PowerModel
    metric: MetricInfo | None
    family_size: int


def plan(
    sources: tuple[Any, ...],
    options: Options,
    *,
    difference: float | None,
    discordance: float | None,
    sd: float | None,
    rows: int | None,
    power: float | None,
) -> PlanResult:
    """Work out how many examples are needed to detect a `difference` between two models' scores.

    Given a number of `rows`, work out how small a difference that many can detect.
    """
    # `power` is the wanted chance of success. A requirement in `options` may set the goal instead.
    # The scores' variability comes from trial results in `sources`, or else from `sd` or
    # `discordance` (the share of examples that only one of the two models gets right).
    refuse_broken_fork()
    options = resolved(options)
    target = between("power", power, 0.5 - 1e-9, 1, "0.8") or 0.8
    rows = whole("rows", rows, 2, 10**12)
    size = between("difference", _size(difference), -1, math.inf, _EXAMPLE)
    if has_pilot := bool(sources) or options.columns.get("preference") is not None:
        if discordance is not None or sd is not None:
            raise InputError(
                f"Give a pilot, or {flag('discordance')} or {flag('sd')}, but not both."
            )
        inputs = _from_pilot(sources, options)
    else:
        inputs = _stated(discordance, sd, options)
    gap: float | None
    name = inputs.metric.name if inputs.metric else ""
    _refuse_unplanned(options.require, name, has_pilot=has_pilot)
    if (gate := strictest_gate(name, options)) and gate.name != "better":
        gap = _room_at(gate, difference, inputs.metric)
    else:
        gap = (
            between("difference", size, 0, math.inf, _EXAMPLE)
            or options.min_effect_for(name)
            or None
        )
        _refuse_impossible(gap, discordance, inputs.model.widest)
        if gap is None and rows is None and not has_pilot:
            raise InputError(
                f"Say what to plan for: a {flag('difference')} to detect, or "
                f"{flag('rows')} to spend."
            )
    result = _solve(inputs, options, gap, rows, target, piloted=inputs.model.size > 1)
    if gate and gate.name != "better":
        result = replace(
            result, requirement=gate.name, margin=abs(gate.gain), difference=difference or 0.0
        )
    unused = of_plan(
        options,
        piloted=has_pilot,
        has_difference=difference is not None and result.requirement is None,
    )
    return replace(result, notes=[*result.notes, *unused])


def _refuse_unplanned(require: Sequence[str], metric: str, *, has_pilot: bool) -> None:
    """Raise InputError if realgain cannot say how much test data a requirement would need.

    It cannot for a fixed minimum, such as `recall>=0.7`, or for any metric other than `metric`.
    """
    for text in require:
        demand, given = Demand.of(text), flag("require", text)
        if demand.is_floor:
            raise InputError(
                f"A plan is for the difference between two models, so it cannot say how much data "
                f"{given} needs. Leave it out."
            )
        if demand.is_on_scores and not is_a_gate_on(metric, demand):
            remedy = (
                f"Leave it out, or plan for it alone with {flag('metric', demand.metric)}."
                if has_pilot
                else f"Write {flag('require', demand.what)}."
            )
            raise InputError(
                f"A plan is for one metric, here {metric or 'an unnamed one'}, so it cannot say "
                f"how much data {given} needs. {remedy}"
            )


def _room_at(gate: Gate, difference: float | None, metric: MetricInfo | None) -> float:
    """Return how far the expected improvement is above the minimum that the user requires.

    `gate` holds that minimum, and `difference` is the candidate's expected score minus the
    baseline's. Raises InputError if it is not above, since no amount of data would then be enough.
    """
    if not gate.gain:
        raise InputError(
            f"{flag('require', gate.name)} needs the smallest difference that matters, above zero. "
            f"Add {flag('min_effect')}."
        )
    gain = (difference or 0) * (1 if metric is None or metric.higher_is_better else -1)
    if gain <= gate.gain:
        raise InputError(
            f"No test set can show {gate.name} if the true gain is {gain:g}: it must be above "
            f"{gate.gain:g}. Give the true difference that you expect, the candidate's value less "
            f"the baseline's, as {flag('difference')}."
        )
    return gain - gate.gain


def _refuse_impossible(gap: float | None, discordance: float | None, widest: float) -> None:
    if gap and discordance and gap > discordance:
        raise InputError(
            f"Models that disagree on {discordance:g} of the rows cannot differ by {gap:g}. "
            f"Raise {flag('discordance')} or lower {flag('difference')}; both are shares, "
            "such as 0.01."
        )
    if gap and gap > widest:
        raise InputError(
            f"{flag('difference', gap)} is more than the metric can differ by. It is in the "
            f"metric's own units: for {gap:g} in a hundred, write {gap / 100:g}."
        )


def _size(difference: Any) -> Any:
    return abs(difference) if isinstance(difference, int | float) else difference


def _stated(discordance: float | None, sd: float | None, options: Options) -> _PlanInputs:
    discordance = between("discordance", discordance, 0, math.nextafter(1, 2), "0.06")
    model = stated_power(discordance, between("sd", sd, 0, math.inf, "0.3"))
    if options.test not in (None, model.test):
        raise InputError(
            f"Stated noise plans for {model.test} only. Leave out {flag('test')}, or give a pilot."
        )
    metric = (
        MetricInfo(name="accuracy", higher_is_better=True, percent=True) if discordance else None
    )
    return _PlanInputs(model, metric, options.tried or 1)


def _from_pilot(sources: tuple[Any, ...], options: Options) -> _PlanInputs:
    refuse_battles(read := readers.read(sources, options), options)
    backend = MemoryBackend(read, options, all_pairs=False)
    analysis, scope = backend.analysis, backend.scopes[0]
    models = [
        pilot_power(PairTest.run(scope, options.test, *each))
        for each in analysis.pairs.within(scope)
    ]
    noisiest = max(models, key=lambda model: model.noise.standard_error)
    roles = analysis.given.roles
    unused = [*of_reading(options, roles, analysis.metrics), *of_search(options, roles)]
    notes = [*_related_rows(backend), *noisiest.notes, *(each.message for each in unused)]
    noisiest = replace(noisiest, notes=notes)
    if len(analysis.scopes) > 1:
        note = (
            f"It is for {scope.design.metric.name} on the whole; a slice needs as much to itself."
        )
        noisiest = replace(noisiest, notes=[*noisiest.notes, note])
    return _PlanInputs(
        noisiest, scope.design.metric.info, analysis.pairs.family_size(len(analysis.scopes))
    )


def _related_rows(backend: MemoryBackend) -> list[str]:
    counting = backend.counting
    return [f"{counting.found[n].evidence}, so the plan allows for that." for n in counting.counted]


def _solve(
    inputs: _PlanInputs,
    options: Options,
    gap: float | None,
    rows: int | None,
    target: float,
    *,
    piloted: bool,
) -> PlanResult:
    """Work out how much test data it takes to detect a difference of `gap` between two models.

    Given a number of `rows`, also work out the smallest difference that so many can detect.
    `target` is the wanted chance of detection, such as 0.8. `piloted` means that the user gave
    results of a trial evaluation, whose size is then the default for `rows`.
    """
    model, notes = inputs.model, list(inputs.model.notes)
    corrected = inputs.family_size > 1 and options.correction != "none"
    level = options.alpha / inputs.family_size if corrected else options.alpha
    per_unit = model.unit.rows
    at_hand = max(1, round(rows / (per_unit or 1))) if rows else model.size if piloted else None
    needed = None if gap is None else model.size_for(gap, level, target)
    size = at_hand or needed
    runs_needed = needed if model.unit.name == "runs" else None

    if gap is not None and size is not None and model.runs:
        runs_needed = model.runs_for(gap, level, target, size)
        if needed is None:
            notes.append(
                f"With {model.runs} runs no number of examples will do: the seeds' noise dominates."
            )
        else:
            notes.append(f"The {model.unit.name} needed are for {model.runs} runs of each model.")
        held = count(size, model.unit.name[:-1])
        notes.append(
            f"On {held} no number of runs will do: the test set's noise dominates."
            if runs_needed is None
            else f"On {held} it would take {runs_needed:,} runs of each model."
        )
    elif gap is not None and needed is None:
        notes.append(f"It would take more than {LARGEST_SIZE:.0e} {model.unit.name}.")
    if gap and isinstance(model.noise, McNemarNoise) and gap > model.noise.discordance:
        notes.append(
            "The pilot's models disagree on fewer rows than that, so it assumes just enough."
        )

    return PlanResult(
        command="plan",
        signature=signature(
            [model.test], "bonferroni" if corrected else "none", options.alpha, power=target
        ),
        metric=inputs.metric,
        test=model.test,
        alpha=level,
        family_size=inputs.family_size,
        unit=model.unit.name,
        difference=gap,
        rows_needed=math.ceil(round(needed * per_unit, 6)) if needed and per_unit else None,
        groups_needed=needed if model.unit.name == "groups" else None,
        runs_needed=runs_needed,
        datasets_needed=needed if model.unit.name == "datasets" else None,
        rows=size and round(size * (per_unit or 1)),
        detectable_difference=model.detectable(level, target, size) if size else None,
        target_power=target,
        power=model.power(gap, level, size) if gap and rows and size else target,
        ladder=model.ladder(needed or size or model.unit.least, gap, level, target),
        notes=notes,
    )
