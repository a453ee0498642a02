"""Says which statistical test gave each p-value, for the methods paragraph."""

from collections import Counter
from dataclasses import dataclass, fields

from realgain import phrases, records
from realgain.designs import TESTS
from realgain.report import wording

_UNPAIRED = {
    "wilcoxon": "the Wilcoxon rank-sum test (Wilcoxon 1945)",
    "permutation": "an unpaired permutation test (Good 2005)",
}
_STATISTICS = {
    "mcnemar-score": "the score statistic for paired proportions (Tango 1998)",
    "stratified-t": "the stratified t statistic of the unweighted mean over fixed tasks",
    "ppi": "the statistic of prediction-powered inference (PPI++, Angelopoulos et al. 2023)",
    "weighted-t": "the t statistic of the weighted difference",
    "sign": "the statistic of the exact sign test (Dixon and Mood 1946)",
}
_GUARDS = {
    "newcombe": "Newcombe's score interval for a difference of shares (Newcombe 1998)",
    "extremes": "a paired test with the missing answers scored as best and as worst",
    "out-of-fold": "realgain's own t-test on the out-of-fold rows, for unstable learners",
}
_GROUP_T = "a t-test on the leave-one-group-out jackknife variance (Efron and Tibshirani 1993)"
_NO_TEST = "the two models did not differ, so p = 1 without a test"


@dataclass(frozen=True)
class HowTested:
    """Holds the facts on how one comparison was tested, for writing a paper's methods paragraph."""

    comparison: records.Comparison
    no_verdict: str | None = None
    identical: bool | None = None
    p_value_from: str | None = None
    interval_by: str | None = None
    resamples: int | None = None
    stopped_after: int | None = None
    enumerated: bool = False
    paired: bool = True
    split_rule: bool = False
    skew_corrected: bool = False
    widened: bool = False
    shared_runs: bool = False
    at_one_look: str | None = None
    planned: int | str | None = None
    reached: int = 0

    @classmethod
    def of(cls, comparison: records.Comparison) -> "HowTested":
        given = comparison.details
        return cls(comparison, **{f.name: given[f.name] for f in fields(cls) if f.name in given})


def citation(name: str) -> str:
    """Return a test's name in words, with the work that it comes from."""
    return TESTS[name].citation if name in TESTS else _GUARDS.get(name, f"the test {name}")


def was_resampled(comparison: records.Comparison) -> bool:
    """Whether the comparison's test used random resampling, so that it depends on the seed."""
    how, test = HowTested.of(comparison), TESTS.get(comparison.test)
    is_exact = how.resamples == 0 or how.enumerated or how.identical is not None
    return bool(test and test.resamples and not is_exact)


def tests_used(how: list[HowTested], design: records.DesignInfo) -> list[str]:
    """Return sentences for a paper's methods paragraph that name the statistical tests used."""
    metrics: dict[str, dict[str, None]] = {}
    for each in how:
        if each.comparison.verdict is not None and each.identical is None:
            metrics.setdefault(_method(each, design), {})[each.comparison.metric] = None
    sentences, seen = [], set[str]()
    for method, used in metrics.items():
        subject = "some of the differences" if seen & used.keys() else "differences"
        subject += f" in {wording.listed(list(used))}" if len(metrics) > 1 else ""
        sentences.append(f"We tested {subject} with {method}")
        seen.update(used)
    if ties := sum(each.identical is not None for each in how):
        return [*sentences, *_stand_ins(how), _in(ties, len(how), _NO_TEST)]
    return sentences + _stand_ins(how)


def _method(how: HowTested, design: records.DesignInfo) -> str:
    """Return the name of one comparison's statistical test, for a paper's methods paragraph.

    The name is followed by any adjustments to the test, such as a correction for skewed scores.
    """
    test = how.comparison.test
    if test == "wild-cluster" and how.resamples == 0:
        return _GROUP_T
    if test == "sequential" and how.planned:
        return _sequential(how)
    text = (None if how.paired else _UNPAIRED.get(test)) or citation(test)
    additions = {
        " on whole groups": test in ("bootstrap", "permutation") and design.groups,
        ", with the ranks of ties split between the sides": (
            test == "wilcoxon" and design.datasets and not how.p_value_from
        ),
        ", within each task": test == "ppi" and design.tasks,
        ", enumerated in full": how.enumerated,
        ", widened for the small number of units": how.widened,
        ", widened for the luck that a run has on all data sets at once": how.shared_runs,
        ", corrected for skew (Hall 1992) where that is the more cautious": how.skew_corrected,
        ", but with each part of the variance held to its own t quantile (Banerjee 1961)": (
            how.split_rule
        ),
    }
    return text + "".join(words for words, applies in additions.items() if applies)


def _sequential(how: HowTested) -> str:
    source = how.p_value_from or how.at_one_look or ""
    statistic = _STATISTICS.get(source, "a t statistic guarded against skew (Hall 1992)")
    boundary = "a normal mixture boundary (Robbins 1970), with no planned end"
    if isinstance(how.planned, int):
        boundary = (
            f"a continuous boundary (O'Brien and Fleming 1979), after {how.reached:,} of "
            f"{how.planned:,} planned examples"
        )
    return f"a sequential test, which holds {statistic} to {boundary}"


def _stand_ins(how: list[HowTested]) -> list[str]:
    """Return report sentences that say when a fallback statistical test supplied the p-value."""
    sources = Counter(
        (each.p_value_from, each.comparison.test == "wild-cluster")
        for each in how
        if each.p_value_from and each.comparison.test not in (each.p_value_from, "sequential")
    )
    sentences = []
    for (source, on_groups), times in sources.items():
        name = citation(source)
        if on_groups and source != "sign":
            name += " on rows"
            name += ", with counts divided by the design effect" if source == "mcnemar" else ""
        is_floor = on_groups or source in ("sign", "wild-cluster", "extremes", "out-of-fold")
        why = "which was the more cautious" if is_floor else "which takes its place on such data"
        sentences.append(_in(times, len(how), f"the p-value is that of {name}, {why}"))
    return sentences


def _in(times: int, comparisons: int, clause: str) -> str:
    """Return `clause` prefixed with how often it applies (`times`), as in "In 3 comparisons, ...".

    If the total, `comparisons`, is 1, the clause is only capitalised.
    """
    if comparisons == 1:
        return phrases.capitalised(clause)
    return f"In {phrases.count(times, 'comparison')}, {clause}"
