"""`rg.compare` and `rg.rank`."""

from collections.abc import Sequence
from typing import Any, Literal, Unpack

from realgain.analysis.exhibits import Exhibitor
from realgain.analysis.rules import Rules
from realgain.analysis.study import Study
from realgain.api.verdicts import Inquiry, reject_unknown
from realgain.auditing import examine
from realgain.checks.copies import check_copies, check_leaks
from realgain.checks.groups import check_groups
from realgain.checks.requirements import validate_requirements
from realgain.checks.same_examples import check_same_examples
from realgain.engines.sources import find, needs_engine
from realgain.options import Options, several
from realgain.pairing import pair
from realgain.results import Result


def compare(*sources: Any, **options: Unpack[Options]) -> Result:
    """Is each candidate really better than the baseline?

    A source is a file, a folder, a data frame, a dict of arrays or a fitted scikit-learn search.
    The baseline is `baseline`, or else the first model. Options have the names of the command
    line's, such as `label`, `metric`, `group`, `min_effect` and `tried`. With a table, `label`,
    `group` and the other roles name columns; with a dict they are arrays.

    Raises InputError if the input or the options cannot be used.
    """
    return _verdicts("compare", sources, options)


def rank(*sources: Any, **options: Unpack[Options]) -> Result:
    """Which places on this leaderboard are real? Like `compare`, for all pairs."""
    return _verdicts("rank", sources, options)


def _verdicts(
    command: Literal["compare", "rank"], sources: Sequence[Any], options: Options
) -> Result:
    reject_unknown(command, options)
    rules = Rules.of(options)
    validate_requirements(several(options.get("require")))

    if needs_engine(given := find(sources)):
        # Narwhals is slow to import, and ordinary sources do without it.
        from realgain.api.engines import in_engine, with_parts_read

        if (result := in_engine(given, options, rules, all_pairs=command == "rank")) is not None:
            return result
        sources = with_parts_read(sources, given)

    paired = pair(sources, options, all_pairs=command == "rank")
    findings = examine(paired.examples, options)
    study = Study.of(paired, findings, options, rules, all_pairs=command == "rank")
    inquiry = Inquiry(study.scopes, study.lineup, study.layout, rules)
    family = inquiry.family
    checks = [
        check_same_examples(study, family, options.get("missing")),
        check_copies(
            study, family, findings, near_grouped=options.get("near_duplicates") == "group"
        ),
        check_groups(study, family),
        check_leaks(study, family, findings),
        *paired.facts.notes,
    ]
    return inquiry.result(
        roles=paired.roles,
        data_checks=checks,
        require=several(options.get("require")),
        preference=paired.preference,
        stray_classes=sorted({name for each in study.readings for name in each.stray_classes}),
        exhibits=Exhibitor(study, family),
        copies=findings.pairs,
    )
