"""A methods paragraph for a paper, with its references."""

from realgain import phrases, records
from realgain.report import wording
from realgain.report.references import REFERENCES
from realgain.report.text import sentence, visible
from realgain.report.views import common, plan

_TESTS = {
    "mcnemar": "the exact McNemar test (McNemar 1947) with its matching melded interval "
    "(Fay and Lumbard 2021)",
    "mcnemar-score": "McNemar's score test (McNemar 1947) with its matching interval (Tango 1998)",
    "mcnemar-midp": "the mid-p McNemar test (Fagerland et al. 2013)",
    "paired-t": "the paired t-test (Student 1908)",
    "welch": "Welch's t-test (Welch 1947)",
    "wilcoxon": "the Wilcoxon signed-rank test (Wilcoxon 1945)",
    "sign": "the exact sign test (Dixon and Mood 1946)",
    "jackknife": "a t-test on the paired delete-one jackknife variance (Efron and Tibshirani 1993)",
    "delong": "DeLong's test for correlated ROC curves (DeLong et al. 1988)",
    "bootstrap": "the paired percentile bootstrap (Efron and Tibshirani 1993)",
    "permutation": "a paired permutation test (Good 2005)",
    "wild-cluster": "a null-imposed wild cluster bootstrap-t (Cameron et al. 2008) on "
    "leave-one-group-out values with six-point weights (Webb 2023), replaced by its t "
    "approximation when groups are many, and never more certain than the test on rows",
    "two-way-t": "a t-test whose variance adds that of retraining to that of the test set, with "
    "approximate degrees of freedom (Satterthwaite 1946)",
    "corrected-t": "the corrected resampled t-test (Nadeau and Bengio 2003), which is approximate, "
    "with at most 9 degrees of freedom",
    "5x2cv": "the 5x2cv paired t-test (Dietterich 1998)",
}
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
    if isinstance(result, records.Verdicts):
        sentences = _comparison(result) + _family(result) + _rankings(result)
        sentences += [result.design.covers, *_warnings(result.checks)]
    elif isinstance(result, records.Audit):
        sentences = _audit(result)
    else:
        assert isinstance(result, records.Plan)
        sentences = _plan(result)
    sentences.append(f"Software: {result.signature.replace('|', ', ')}")
    text = visible(" ".join(map(sentence, sentences)))
    cited = [reference for citation, reference in REFERENCES.items() if f"({citation})" in text]
    return "\n".join([text, "", "References", *sorted(cited)]) if cited else text


def _test(name: str) -> str:
    return _TESTS.get(name, f"the test {name}")


def _comparison(result: records.Verdicts) -> list[str]:
    settings, design, comparisons = result.settings, result.design, result.comparisons
    if result.command == "rank":
        who = f"all pairs of {len({model.name for model in result.models}):,} models"
    else:
        candidates = list(dict.fromkeys(c.candidate for c in comparisons))
        who = f"{wording.listed(candidates)} with the baseline {comparisons[0].baseline}"
    metrics = wording.listed([wording.metric_label(metric) for metric in result.metrics])
    slices = {c.slice for c in comparisons} - {None}
    where = f", overall and in {phrases.count(len(slices), 'slice')}" if slices else ""
    rows = phrases.count(design.rows, "example")
    units = design.units or f"{rows}, taken as independent"
    if design.units and design.kind in ("groups", "runs"):
        units += f" ({rows})"
    sentences = [f"We compared {who} on {metrics}{where}, over {units}"]
    tests = dict.fromkeys(c.test for c in comparisons if c.verdict is not None)
    for test in tests:
        used = list(dict.fromkeys(c.metric for c in comparisons if c.test == test))
        subject = f"differences in {wording.listed(used)}" if len(tests) > 1 else "differences"
        sentences.append(f"We tested {subject} with {_test(test)}")
    if tests:
        sentences.append(f"Tests were two-sided, at alpha = {settings.alpha:g}")
    sentences += common.interval_notes(comparisons)
    if margins := common.min_effects(result):
        sentences.append(f"The smallest difference of interest was {margins}")
    return sentences + common.reasons_for_no_verdict(comparisons)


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
    doubts = [check for check in checks if check.status in ("warn", "fail")]
    return [f"Caveat ({common.title(check).lower()}): {check.message}" for check in doubts]


def _audit(result: records.Audit) -> list[str]:
    findings = [f"{common.title(check)}: {check.message}" for check in result.checks]
    return [f"We audited the {phrases.count(result.rows, 'row')} of the test set", *findings]


def _plan(result: records.Plan) -> list[str]:
    family = phrases.count(result.family_size, "comparison")
    power = wording.stated(result.target_power)
    return [
        f"We planned for a power of {power} with {_test(result.test)}",
        f"Tests are two-sided, at alpha = {result.alpha:.3g}"
        + (f" for each of {family}" if result.family_size > 1 else ""),
        plan.view(result).headline.replace("You need", "It takes", 1),
        *result.notes,
    ]
