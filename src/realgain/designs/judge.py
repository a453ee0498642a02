"""Compares models graded by an automatic judge, correcting it by some human grades (`--human`)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from realgain.arrays import Bools, Floats
from realgain.designs.base import Design
from realgain.designs.description import Description, PlanUnit
from realgain.designs.estimands.base import Estimand
from realgain.designs.estimands.judged import HumanGrades, Judged, scale_of
from realgain.designs.estimands.task_mean import TaskMean
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import NoiseModel
from realgain.designs.noise.independent import PPI
from realgain.designs.noise.wrapper import Wrapper
from realgain.designs.structure import Grouping
from realgain.errors import InputError
from realgain.findings import Doubt, Finding
from realgain.flags import flag
from realgain.phrases import count, gap, p_value, quoted
from realgain.records import Check, Comparison
from realgain.stats.inference import Inference
from realgain.stats.prediction_powered import unlike_the_rest

# A correlation this many standard errors below zero is not chance.
_REVERSED = 2.5


class _WithJudgesRows(Estimand):
    """Takes a model's overall score from people, and its row scores from an automatic judge.

    Checks of single rows need a grade on every row, and people may have graded only some.
    """

    def __init__(self, people: Estimand, judge: Estimand) -> None:
        self.people, self.judge, self.metric = people, judge, people.metric
        self.rows, self.by_row, self.is_weighted = judge.rows, judge.by_row, judge.is_weighted

    def value(self, model: str) -> float:
        return self.people.value(model)

    def why_undefined(self, model: str) -> str | None:
        return self.people.why_undefined(model)

    def row_influence(self, model: str) -> Floats | None:
        return self.judge.row_influence(model)

    def findings(self, comparisons: Sequence[Comparison]) -> Iterator[Finding]:
        yield from self.judge.findings(comparisons)


class Judge(Wrapper):
    """Compares models by their mean human grade, when people may have graded only some rows.

    It uses an automatic judge, which graded every row, to narrow the confidence interval. The judge
    is ignored if people graded all the rows, or all but one.
    """

    remedy = "Have people label more examples, chosen at random."

    def __init__(
        self,
        inner: NoiseModel,
        judge_alone: NoiseModel,
        rows: Judged,
        people: HumanGrades,
        grouping: Grouping | None,
    ) -> None:
        """Set up a comparison of models that were graded by people and by an automatic judge."""
        # `inner` tests for a difference in the mean human grade, `judge_alone` in the judge's.
        # `rows` holds both kinds of grade, and `people` only the human ones.
        # `grouping` says which examples belong together, if any do.
        super().__init__(inner)
        self.judge_alone, self.rows, self.people, self.grouping = (
            judge_alone,
            rows,
            people,
            grouping,
        )
        self.estimand = _WithJudgesRows(inner.estimand, judge_alone.estimand)
        self.is_corrected = PPI in inner.tests
        if self.is_corrected:
            self.flaw = "would ignore the human labels"
        else:
            self.tests = (*inner.tests, PPI)

    def without_groups(self) -> "Judge":
        plain = self.inner.without_groups(), self.judge_alone.without_groups()
        return Judge(*plain, self.rows, self.people, None)

    def infer(self, baseline: str, candidate: str) -> Inference:
        result = self.inner.infer(baseline, candidate)
        if not self.is_corrected:
            return result
        by_judge = self.judge_alone.estimand.difference(candidate, baseline)
        return result.with_details(
            human_labels=self.rows.labels,
            effective_labels=self._worth(baseline, candidate),
            judge_weight=self.rows.corrected(*self.rows.gaps(candidate, baseline), None).slope,
            judge_difference=by_judge,
            judge_lean=by_judge - result.estimate,
        )

    def run(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        if test is PPI:
            return self.infer(baseline, candidate)
        if self.is_corrected:
            return NoiseModel.run(self, test, baseline, candidate)
        return self.inner.run(test, baseline, candidate)

    def _worth(self, baseline: str, candidate: str) -> int:
        """Return how many human grades it would take to be this precise with no automatic judge."""
        rows, (judge, human) = self.rows, self.rows.gaps(candidate, baseline)
        variance, alone = (
            rows.corrected(x, human, self.grouping).variance for x in (judge, 0 * judge)
        )
        return min(round(rows.labels * (alone / variance if variance > 0 else 1)), rows.rows)

    def findings(self, comparisons: Sequence[Comparison]) -> Iterator[Finding]:
        if half := self.people.half_labelled:
            message = (
                f"{count(half, 'example has', 'examples have')} a human grade for only some of "
                "the models. Those grades are not used."
            )
            yield Check("same-examples", "warn", message, "Grade every model on the same examples.")
        if not self.is_corrected:
            yield from self._filled_blanks()
        elif not self.obstacle():
            yield from self._doubts_about_labels(comparisons[0].baseline, comparisons[0].candidate)

    def _doubts_about_labels(self, baseline: str, candidate: str) -> Iterator[Doubt]:
        rows, metric = self.rows, self.estimand.metric.name
        judge, human = rows.gaps(candidate, baseline)
        units = self.grouping.units.of_example if self.grouping else np.arange(rows.rows)
        if unlike_the_rest(*self._within_tasks(judge, rows.labelled), units):
            yield Doubt(
                code="assumptions",
                headline="the labelled examples may not be a random sample",
                message="The labelled examples do not look like a random sample: the judge grades "
                "them differently from the rest.",
                remedy="Choose the examples to label at random.",
                metric=metric,
            )
        seen = judge[rows.labelled], human[rows.labelled]
        if min(map(np.ptp, seen)) > 0 and np.corrcoef(*seen)[0, 1] < -_REVERSED / math.sqrt(
            rows.labels
        ):
            yield Doubt(
                headline="the human labels may be reversed",
                message="The judge and the people mostly disagree about which model did better.",
                remedy="Check that both columns run the same way, and name the same candidate.",
                metric=metric,
            )

    def _within_tasks(self, judge: Floats, labelled: Bools) -> tuple[Floats, Floats]:
        """Return two arrays for checking whether people graded a random sample of the rows.

        The first is the automatic judge's grades (`judge`). The second says whether people graded
        each row (1 or 0), with the average for the row's task subtracted.
        """
        # Subtracting the share stops a false alarm when people graded more of one task than of
        # another.
        estimand = self.judge_alone.estimand
        tasks = estimand.task_of_example if isinstance(estimand, TaskMean) else None
        codes = np.zeros(len(judge), dtype=int) if tasks is None else tasks.of_example
        return judge, labelled - (np.bincount(codes, labelled) / np.bincount(codes))[codes]

    def _filled_blanks(self) -> Iterator[Doubt]:
        """Flag a suspected mistake if the lowest human grade, such as 0, may mean "ungraded"."""
        lowest = float(self.people.distinct[0])
        people, judge = (
            (np.array(list(grades.values())) == lowest).all(axis=0).mean()
            for grades in (self.rows.human, self.rows.scores)
        )
        if lowest <= 0 and people > max(0.5, judge + 0.25):
            yield Doubt(
                headline=f"a human grade of {lowest:g} may mean none",
                message=f"People gave every model {lowest:g} on most examples, which the judge "
                "seldom did. It may stand for no grade.",
                remedy="Leave ungraded cells blank.",
                metric=self.estimand.metric.name,
            )

    def notes(self, comparisons: Sequence[Comparison]) -> list[str]:
        first, rows, metric = comparisons[0], self.rows, self.estimand.metric
        by_judge = Design(self.judge_alone).infer(None, first.baseline, first.candidate)
        size = gap(by_judge.estimate, percent=rows.judge.metric.percent)
        pair = f" for {first.candidate} against {first.baseline}" if len(rows.human) > 2 else ""
        p = "" if by_judge.p_value is None else f" ({p_value(by_judge.p_value)})"
        note = f"The judge alone says {size}{p}{pair}"
        notes = [f"{note}.", f"People graded {rows.labels:,} of the {rows.rows:,} examples."]
        is_one_scale = scale_of(np.array([*rows.scores.values()])) == scale_of(self.people.distinct)
        if first.difference is not None and is_one_scale and not self.obstacle():
            notes[0] += self._lean(first, by_judge.estimate - first.difference)
        if rows.labels:
            judge, human = (
                np.sign(gaps[rows.labelled]) for gaps in rows.gaps(first.candidate, first.baseline)
            )
            notes[0] += (
                f" It agrees with people on the winner, or on a tie, in "
                f"{(judge == human).sum():,} of {count(rows.labels, 'graded example')}."
            )
        if self.is_corrected and not self.obstacle():
            notes[1] = (
                f"With the judge, the {rows.labels:,} human labels are worth about "
                f"{self._worth(first.baseline, first.candidate):,}. They must be a random sample."
            )
        if any(each.metric != metric.name for each in comparisons):
            notes.append(f"People's grades correct only {quoted([metric.score])}.")
        return notes

    def _lean(self, pair: Comparison, lean: float) -> str:
        """Return a sentence on how much more the judge favours one model than people do.

        `lean` is the judge's difference between the models minus people's. The sentence gives a 95%
        interval, and is empty if none can be computed.
        """
        judge, human = self.rows.gaps(pair.candidate, pair.baseline)
        found, metric = self.rows.corrected(judge, judge - human, self.grouping), self.rows.metric
        # The variance is of pooled rows, and so does not suit a mean over tasks.
        if isinstance(self.judge_alone.estimand, TaskMean) or not found.variance > 0:
            return ""
        reach = float(stdtrit(found.df, 0.975)) * math.sqrt(found.variance)
        favoured = pair.candidate if lean * metric.sign > 0 else pair.baseline
        size = gap(abs(lean), percent=metric.percent, signed=False)
        low, high = (
            gap(abs(lean) + side, percent=metric.percent, unit=False) for side in (-reach, reach)
        )
        if abs(lean) > reach:
            return f" It leans {size} towards {favoured} (95% CI {low} to {high})."
        return f" It is not shown to lean: {size} towards {favoured} (95% CI {low} to {high})."

    def plan_unit(self) -> PlanUnit:
        raise InputError(
            f"A plan cannot tell human labels from a judge's grades. Leave out {flag('human')}, "
            "and give the labelled examples alone: that many labels are enough with a judge too."
        )

    def more_data(self) -> str:
        return "More human labels, on examples chosen at random, would narrow the interval most."

    def describe(self, first: Inference) -> Description:
        return replace(
            self.judge_alone.describe(first),
            kind="judge",
            included="how people would grade these models on new examples like these, if the "
            "examples that they labelled are a random sample",
            excluded=(),
            effective_rows=None,
        )
