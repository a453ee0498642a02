"""Writes the methods paragraph for a paper, with its references."""

from realgain import phrases, records
from realgain.report import wording
from realgain.report.how_tested import HowTested, citation, tests_used, was_resampled
from realgain.report.references import REFERENCES
from realgain.report.text import sentence, visible
from realgain.report.views import checklist, common, plan

_CORRECTIONS = {
    "max-t": "the single-step max-T method (Hothorn et al. 2008)",
    "bonferroni": "the Bonferroni method (Dunn 1961)",
    "holm": "Holm's step-down method (Holm 1979)",
    "bh": "false discovery rate control (Benjamini and Hochberg 1995)",
}
_OMNIBUS = {
    "cochran-q": "Cochran's Q (Cochran 1950)",
    "friedman": "Friedman's test (Friedman 1937)",
}


def paragraph(result: records.Record) -> str:
    """Return a methods paragraph for a paper on how the models were tested, and its references."""
    if isinstance(result, records.Verdicts) and result.command == "claim" and result.cells:
        sentences = _published_table(result)
    elif isinstance(result, records.Verdicts):
        sentences = (
            _comparison(result) + _family(result) + _interactions(result) + _rankings(result)
        )
        sentences += [*_grid(result), *_notes(result), *_coverage(result.design)]
        sentences += _warnings(result.checks)
    elif isinstance(result, records.Audit):
        sentences = _audit(result)
    elif isinstance(result, records.History):
        sentences = [
            "We limited false gains on the reused test set by alpha spending: the k-th distinct "
            "try since the last accepted gain was tested at 20/((k+19)(k+20)) of alpha"
        ]
    else:
        assert isinstance(result, records.Plan)
        sentences = _plan(result)
    text = visible(" ".join(map(sentence, [*sentences, _software(result)])))
    cited = [reference for work, reference in REFERENCES.items() if work in text]
    return "\n".join([text, "", "References", *sorted(cited)]) if cited else text


def _published_table(result: records.Verdicts) -> list[str]:
    tests = wording.listed([*dict.fromkeys(citation(each.test) for each in result.comparisons)])
    settings, datasets = result.settings, phrases.count(result.design.datasets or 0, "data set")
    how = _CORRECTIONS.get(settings.correction)
    return [
        f"We tested every pair of methods in {datasets}, from {result.design.units}, with {tests}",
        f"Tests were two-sided, at alpha = {settings.alpha:g}, and allowed for rounding",
        *([f"We corrected within each data set by {how}"] if how else []),
        *_coverage(result.design),
    ]


def _grid(result: records.Verdicts) -> list[str]:
    if all(cell.contender is None for cell in result.cells):
        return []
    noun = "data set" if result.design.datasets else "task"
    return [f"We also tested every pair of models within each {noun}, correcting only within it"]


def _comparison(result: records.Verdicts) -> list[str]:
    settings, design, comparisons = result.settings, result.design, result.comparisons
    if result.command == "rank":
        who = f"all pairs of {len({model.name for model in result.models}):,} models"
    else:
        candidates = list(dict.fromkeys(c.candidate for c in comparisons))
        names = ["the candidate"] if candidates == ["candidate"] else candidates
        baseline = f"the baseline {comparisons[0].baseline}".replace(
            "baseline baseline", "baseline"
        )
        who = f"{wording.listed(names)} with {baseline}"
    metrics = wording.listed([wording.metric_label(metric) for metric in result.metrics])
    slices = {c.slice for c in comparisons} - {None}
    where = f", overall and in {phrases.count(len(slices), 'slice')}" if slices else ""
    judge = wording.whose_verdict(result)
    sentences = [f"We compared {who} on {metrics}{judge}{where}, over {_units(result)}"]
    if result.command == "claim":
        sentences.append("We used only the reported numbers, not the models' outputs")
    sentences += [check.method for check in result.checks if check.method]
    how = [HowTested.of(each) for each in comparisons]
    sentences += tests_used(how, design)
    if any(c.verdict is not None for c in comparisons):
        sentences.append(f"Tests were two-sided, at alpha = {settings.alpha:g}")
    sentences += common.interval_notes(
        [c for c, h in zip(comparisons, how, strict=True) if not h.interval_by]
    )
    borrowed = dict.fromkeys(each.interval_by for each in how if each.interval_by)
    sentences += [f"The interval is of the difference, by {citation(name)}" for name in borrowed]
    if margins := common.min_effects(result):
        sentences.append(f"The smallest difference of interest was {margins}")
    reasons = dict.fromkeys(filter(None, (each.no_verdict for each in how)))
    some = " for some comparisons" if any(c.verdict is not None for c in comparisons) else ""
    return sentences + [f"No test was possible{some}: {reason}" for reason in list(reasons)[:3]]


def _units(result: records.Verdicts) -> str:
    design, rows = result.design, common.counted(result, "example")
    if not design.units:
        return f"{rows}, taken as independent"
    if not common.has_examples(design) or f"{design.rows:,}" in design.units:
        return design.units
    if design.draws and design.kind in ("rows", "judge", "sequential") and not design.groups:
        return f"{rows}, with {design.units}"
    return f"{design.units} ({rows})"


def _interactions(result: records.Verdicts) -> list[str]:
    tested = dict.fromkeys(each.column for each in result.interactions if each.p_value is not None)
    if not tested:
        return []
    return [
        f"Separately, we tested whether the gain differs between the values of "
        f"{phrases.quoted(tested)}, with an F test of the slices' precision-weighted differences"
    ]


def _notes(result: records.Verdicts) -> list[str]:
    """Return those of the report's notes that belong in a paper's methods paragraph."""
    # Advice to the user, and the progress of a running evaluation, are left out.
    is_advice = result.command == "claim" and result.design.runs
    if result.design.kind == "sequential":
        return []
    return result.design.notes[:1] if is_advice else result.design.notes


def _coverage(design: records.DesignInfo) -> list[str]:
    """Return sentences on what the result generalises to, such as new examples, and what not."""
    # A result saved by an older version has only the one sentence in `covers`.
    if design.included is None:
        return [design.covers]
    others = [f"It does not cover {' or '.join(design.excluded)}"] if design.excluded else []
    return [f"The result covers {design.included}", *others]


def _software(result: records.Record) -> str:
    version, *given = result.signature.split("|")
    settings = dict(field.partition(":")[::2] for field in given)
    text = f"The analysis used {version.strip()}"
    if isinstance(result, records.Verdicts) and {"resamples", "rng"} <= settings.keys():
        if any(map(was_resampled, result.comparisons)):
            text += (
                f", with {int(settings['resamples']):,} resamples from the seed {settings['rng']}"
            )
            stops = [HowTested.of(each).stopped_after for each in result.comparisons]
            if drawn := max(filter(None, stops), default=0):
                text += f", stopping after {drawn:,} wherever more could not change the conclusion"
        elif result.settings.correction == "max-t" and result.settings.family_size > 1:
            text += f", with the seed {settings['rng']}"
    return text


def _family(result: records.Verdicts) -> list[str]:
    settings = result.settings
    intervals = f"intervals are {wording.interval_name(settings, 'confidence intervals')}"
    tested = sum(comparison.p_value is not None for comparison in result.comparisons)
    if not tested:
        return []
    if settings.family_size == 1:
        return [f"We tested one comparison, so no correction applies; {intervals}"]
    family = f"the family of {settings.family_size:,} comparisons"
    if (unreported := settings.family_size - tested) > 0:
        family += f" ({unreported:,} of them without a result here)"
    if not wording.is_corrected(settings):
        return [f"We did not correct for {family}; {intervals}"]
    method = _CORRECTIONS.get(settings.correction, settings.correction)
    if settings.correction == "max-t" and any(c.test == "wild-cluster" for c in result.comparisons):
        method = "the single-step max-T method, with one wild cluster bootstrap for all the pairs"
    if size := settings.overall_family_size:
        return [
            f"We tested the whole test set as a family of {phrases.count(size, 'comparison')}",
            f"On the slices, we adjusted p-values for {family} by {method}; their {intervals}",
        ]
    return [f"We adjusted p-values for {family} by {method}; {intervals}"]


def _rankings(result: records.Verdicts) -> list[str]:
    if not result.rankings:
        return []
    sentences = [
        "A model's rank interval runs from one plus the number of models significantly better "
        "than it to the number of models minus those significantly worse"
    ]
    if tests := dict.fromkeys(_OMNIBUS[r.omnibus] for r in result.rankings if r.omnibus):
        sentences.append(f"The omnibus test was {wording.listed(list(tests))}")
    if any(ranking.critical_difference is not None for ranking in result.rankings):
        sentences.append("Mean ranks come with the Nemenyi critical difference (Demšar 2006)")
    return sentences


def _warnings(checks: list[records.Check]) -> list[str]:
    return [_finding(check) for check in checklist.doubts(checks)]


def _finding(check: records.Check) -> str:
    outcome = {"pass": "passed", "warn": "gave a warning", "fail": "failed"}.get(check.status)
    if outcome is None:
        return f"The {check.code} check could not be run"
    return f"The {check.code} check {outcome}: “{sentence(check.message)}”"


def _audit(result: records.Audit) -> list[str]:
    audited = f"We audited the {phrases.count(result.rows, 'row')} of the test set"
    return [audited, *map(_finding, result.checks)]


def _plan(result: records.Plan) -> list[str]:
    family = phrases.count(result.family_size, "comparison")
    power = wording.stated(result.target_power)
    return [
        f"We planned for a power of {power} with {citation(result.test)}",
        f"Tests are two-sided, at alpha = {result.alpha:.3g}"
        + (f" for each of {family}" if result.family_size > 1 else ""),
        plan.headline(result, "It takes"),
        *result.notes,
    ]
