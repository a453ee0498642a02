"""Reports which statistical test compared the models, why, and whether it suits the data."""

from collections.abc import Iterator

from realgain.analysis.family import Family
from realgain.analysis.pairs import PairTest
from realgain.analysis.readings import OtherScopes
from realgain.designs import TESTS
from realgain.designs.sample_tests import MCNEMAR
from realgain.findings import Doubt, Finding
from realgain.flags import flag
from realgain.records import Check

CODE = "paired-test"


def check_paired_test(
    family: Family, asked: str | None, *, preference: bool = False
) -> Iterator[Finding]:
    """Yield the checklist's line on which statistical tests ran, and why.

    If the user `asked` for a test other than the default, also yield a `Doubt` (a suspected
    mistake), so that the result is checked against the default test's.
    """
    tests: dict[str, PairTest] = {}
    for tested in family.tests:
        if tested.inference.p_value is not None:
            tests.setdefault(tested.inference.test, tested)
    if not tests:
        yield Check(CODE, "unchecked", "Not checked: no test could be run.")
        return
    reasons = " ".join(_reason(tested, asked, preference) for tested in tests.values())
    yield Check(CODE, "pass", reasons, details={"tests": list(tests)})
    if asked is None or all(
        t.test is t.design.noise.default_test(*t.models) for t in tests.values()
    ):
        return
    suits = TESTS[asked] in family.design.sound
    option = flag("test", asked)
    yield Doubt(
        code=CODE,
        headline=f"the answer depends on {option}",
        message=f"{option} is not the default."
        if suits
        else f"{option} does not suit this design: it {family.design.flaw}.",
        remedy=f"Leave out {flag('test')}, and never choose a test by its result.",
        reading=OtherScopes("with the default test", lambda: family.scopes, {"test": None}),
        quiet=suits,
        withholds=False,
    )


def _reason(tested: PairTest, asked: str | None, preference: bool) -> str:
    design, test = tested.design, tested.test
    if test.name != (asked or design.noise.default_test(*tested.models).name):
        return (
            f"{test.name.capitalize()} test: the difference does not vary, so it has no interval."
        )
    if test is MCNEMAR and preference:
        return "Exact McNemar on the judge's wins and losses; ties favour neither."
    return design.noise.explain(test, tested.inference, *tested.models)
