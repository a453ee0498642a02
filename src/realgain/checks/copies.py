"""What copies and leaks do to the verdict, added to the audit's lines about them."""

from realgain import phrases
from realgain.analysis.family import Family, finite
from realgain.analysis.study import Study
from realgain.analysis.what_if import retry
from realgain.auditing.findings import Findings
from realgain.checks.duplicates import check_duplicates
from realgain.checks.leakage import check_leakage
from realgain.checks.lines import adding, as_details, would_be
from realgain.records import Check

_MODELS_NAMED = 3


def check_copies(study: Study, family: Family, findings: Findings, *, near_grouped: bool) -> Check:
    can_group = study.layout.can_group
    check = check_duplicates(
        findings, study.given.examples, grouped=can_group, near_grouped=can_group and near_grouped
    )
    grouped = study.grouping(findings.near_duplicates, "similar input")
    if grouped.layout is study.layout:
        return check
    retried = retry(family, grouped)
    sentence = f"With the near copies grouped, {would_be(retried, family)}."
    return adding(check, sentence, near_grouped=as_details(retried))


def check_leaks(study: Study, family: Family, findings: Findings) -> Check:
    check = check_leakage(findings, study.given.examples)
    if findings.leaked is None or not (leaked := findings.leaked[study.kept]).any():
        return check
    if leaked.all():
        return adding(check, "No clean row is left to compare on.")

    reading = study.readings[0]
    on_leaked, on_clean = study.trial(reading, leaked), study.trial(reading, ~leaked)
    scores = {
        name: {"leaked": finite(on_leaked.value(name)), "clean": finite(on_clean.value(name))}
        for name in study.lineup.models
    }

    def shown(value: float | None) -> str:
        return (
            "undefined" if value is None else phrases.score(value, percent=reading.metric.percent)
        )

    named = [
        f"{name} {shown(score['leaked'])} and {shown(score['clean'])}"
        for name, score in list(scores.items())[:_MODELS_NAMED]
    ]
    retried = retry(family, study, study.rules.test, keep=~leaked)
    sentence = (
        f"On leaked and on clean rows: {'; '.join(named)}. "
        f"On the clean rows alone, {would_be(retried, family)}."
    )
    return adding(check, sentence, scores=scores, clean=as_details(retried))
