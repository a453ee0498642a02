"""Defines `rg.audit`, which finds a test set's duplicates and its overlap with training data."""

from itertools import islice
from typing import Any, Unpack

import numpy as np

from realgain.api.keywords import AuditKeywords
from realgain.api.signatures import with_options_of
from realgain.arrays import Ints
from realgain.auditing import find_copies
from realgain.auditing.findings import DEFAULT_SIMILARITY, NearSearch, clusters, near_clusters
from realgain.checks.duplicates import check_duplicates
from realgain.checks.group_sizes import check_group_sizes
from realgain.checks.leakage import check_leakage
from realgain.checks.unused_options import of_search
from realgain.checks.wording import merged
from realgain.data import read_examples
from realgain.data.dataset import Examples
from realgain.options import Options
from realgain.readers.forks import refuse_broken_fork
from realgain.results import AuditResult
from realgain.verdict.gate import judge_gate, with_accepted
from realgain.version import __version__


@with_options_of("audit")
def audit(source: Any, **keywords: Unpack[AuditKeywords]) -> AuditResult:
    """Find a test set's duplicates, near-duplicates, groups and leaks, without any predictions.

    Args:
        source: The test set, as a file or a data frame.
        require: The codes of the checks that must pass, such as "leakage".

    Returns:
        An `AuditResult`, with the ids of the `duplicates`, `near_duplicates` and `leaked` rows.

    Example:
        >>> import polars as pl
        >>> import realgain as rg
        >>> test = pl.DataFrame({"id": ["a", "b", "c"], "text": ["a cat", "a dog", "a cat"]})
        >>> rg.audit(test).duplicates
        [['a', 'c']]
    """
    options = Options.of(**keywords)
    refuse_broken_fork()
    examples, roles = read_examples(source, options)
    findings = find_copies(examples, options)
    duplicates = check_duplicates(findings, examples, grouped=False, near_grouped=False)
    checks = [
        merged([duplicates, *of_search(options, roles)]),
        check_group_sizes(examples),
        check_leakage(findings, examples),
    ]
    rows = np.arange(len(examples)) if findings.rows is None else findings.rows
    similarity = options.similarity
    if isinstance(findings.near_search, NearSearch):
        similarity = findings.near_search.similarity
    return AuditResult(
        command="audit",
        signature=(
            f"realgain {__version__}|audit|similarity:{similarity or DEFAULT_SIMILARITY['text']:g}"
        ),
        rows=len(rows),
        roles=roles,
        checks=with_accepted(checks, options),
        duplicates=_ids_of(clusters(findings.duplicates), examples),
        near_duplicates=_ids_of(near_clusters(findings), examples),
        leaked=[] if findings.leaked is None else examples.ids(rows[findings.leaked[rows]]),
        requirements=judge_gate(options, checks),
        _copies=findings.pairs,
    )


def _ids_of(sets: list[Ints], examples: Examples) -> list[list[str]]:
    if not sets:
        return []
    names = iter(examples.ids(np.concatenate(sets)))
    return [list(islice(names, len(members))) for members in sets]
