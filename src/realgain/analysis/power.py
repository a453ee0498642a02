"""Works out how much data it takes to detect a difference between two models, for `plan`.

Also the reverse: the smallest difference that a given amount of data can detect.
"""

import math
from dataclasses import dataclass, field

from realgain.analysis.pairs import PairTest
from realgain.designs import TESTS
from realgain.designs.description import PlanUnit
from realgain.errors import InputError
from realgain.flags import flag
from realgain.phrases import count
from realgain.records import PlanSize
from realgain.stats.inference import Noise
from realgain.stats.mcnemar import McNemarNoise
from realgain.stats.planning import smallest_difference, smallest_size
from realgain.stats.student import StudentNoise
from realgain.stats.two_way import TwoWayNoise


@dataclass(frozen=True, kw_only=True)
class PowerModel:
    """Predicts the chance that a test detects a true difference (its power), for any data size.

    It extrapolates from `noise`, how much results vary by chance with `size` rows, groups or runs.
    """

    noise: Noise
    size: int
    test: str
    unit: PlanUnit = field(default_factory=PlanUnit)
    widest: float = math.inf
    """No difference in the metric is larger."""
    runs: int | None = None
    """With runs crossed with examples, the runs behind `noise`."""
    notes: list[str] = field(default_factory=list)

    def power(self, difference: float, level: float, size: int) -> float:
        by_signs = TESTS[self.test].by_signs
        if size < self.unit.least or (by_signs and 2.0 ** (1 - size) >= level):
            return 0.0
        return self.noise.power(difference, level, size / self.size)

    def size_for(self, difference: float, level: float, target: float) -> int | None:
        """Return the fewest rows, groups or runs that detect `difference` with chance `target`.

        `level` is the accepted risk of a false alarm, such as 0.05.
        """
        return smallest_size(
            lambda size: self.power(difference, level, size), target, self.unit.least
        )

    def runs_for(self, difference: float, level: float, target: float, size: int) -> int | None:
        """Return the fewest runs (seeds) that detect `difference` with chance `target`.

        Each run is scored on `size` examples or groups. `level` is the risk of a false alarm.
        """
        noise, runs = self.noise, self.runs
        assert isinstance(noise, TwoWayNoise) and runs is not None

        def power(number: int) -> float:
            return noise.scaled(runs=number / runs).power(difference, level, size / self.size)

        return smallest_size(power, target, 2)

    def detectable(self, level: float, target: float, size: int) -> float | None:
        guess = 3 * self.noise.standard_error * math.sqrt(self.size / size)
        return smallest_difference(
            lambda gap: self.power(gap, level, size), target, guess, self.widest
        )

    def ladder(
        self, around: int, difference: float | None, level: float, target: float
    ) -> list[PlanSize]:
        """Return the smallest detectable difference at ¼, ½, 1, 2 and 4 times the size `around`.

        Detectable means found with chance `target`, at a risk `level` of a false alarm. Each entry
        also has the chance of finding `difference`.
        """
        sizes = {
            max(self.unit.least, int(float(f"{around * step:.2g}"))) for step in (0.25, 0.5, 2, 4)
        }
        return [
            PlanSize(
                size=size,
                detectable_difference=self.detectable(level, target, size),
                power=None if difference is None else self.power(difference, level, size),
            )
            for size in sorted(sizes | {around})
        ]


def stated_power(discordance: float | None, sd: float | None) -> PowerModel:
    """Return a calculator of the chance of detecting a difference, from one figure the user gives.

    Give either `discordance`, the share of rows that only one model gets right, or `sd`, the
    standard deviation of the two models' difference on a row. Rows are taken to be independent.
    """
    if discordance is not None and sd is None:
        note = f"Assumes independent rows, of which the models disagree on {100 * discordance:g}%."
        return PowerModel(
            noise=McNemarNoise(discordance, 1),
            size=1,
            test="mcnemar",
            widest=discordance,
            notes=[note],
        )
    if sd is not None and discordance is None:
        note = (
            f"Assumes independent rows, and that {sd:g} is the standard deviation of the two "
            "models' difference on a row, not of one model's score."
        )
        return PowerModel(noise=StudentNoise(sd, 0), size=1, test="paired-t", notes=[note])
    if sd is not None:
        raise InputError(
            f"Give {flag('discordance')} for right/wrong outcomes or {flag('sd')} for scores, "
            "not both."
        )
    raise InputError(
        "A plan needs to know how much the two models differ from row to row. Give a pilot's "
        f"predictions, or one of {flag('discordance')} (the share of rows that only one model gets "
        f"right) and {flag('sd')} (the standard deviation of the difference on a row)."
    )


def pilot_power(tested: PairTest) -> PowerModel:
    """Return a calculator of the chance of detecting a difference, based on a small trial run.

    `tested` is the trial's comparison of two models. More data is assumed to be just as noisy.
    """
    design, inference = tested.design, tested.inference
    unit = design.noise.plan_unit()
    noise = inference.noise
    if noise is None or noise == McNemarNoise(0, design.rows):
        reason = inference.no_verdict or "the models' difference does not vary in it"
        raise InputError(
            f"This pilot cannot show the noise: {reason}. Use a larger pilot, or state the noise "
            f"with {flag('discordance')} or {flag('sd')}."
        )
    notes = [
        f"The noise is that of {tested.candidate} against {tested.baseline} in a pilot of "
        f"{count(design.units, design.unit)}. It is an estimate, so leave a margin."
    ]
    if unit.name == "groups":
        notes.append(f"New groups are taken to be like these: {unit.rows:,.1f} rows on average.")
    if unit.note:
        notes.append(unit.note)
    if tested.test is not design.noise.default_test(*tested.models):
        notes.append(f"The power of {inference.test} is approximated by that of a related test.")
    return PowerModel(
        noise=noise,
        # A panel is tested by its times, and planned in rows.
        size=design.rows if unit.name == "rows" else design.units,
        test=inference.test,
        unit=unit,
        widest=design.metric.widest_difference,
        runs=int(noise.runs.min()) if isinstance(noise, TwoWayNoise) and len(noise.runs) else None,
        notes=notes,
    )
