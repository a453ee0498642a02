"""Choose how to test whether models differ, to suit the data: one test set, many seeds, etc."""

from dataclasses import dataclass

import numpy as np

from realgain.arrays import Bools
from realgain.designs import datasets, folds, summarising
from realgain.designs.base import Design
from realgain.designs.estimands.base import Given
from realgain.designs.estimands.judged import HumanGrades, Judged
from realgain.designs.estimands.pooled import Pooled
from realgain.designs.estimands.summaries import RowSummary
from realgain.designs.estimands.task_mean import TaskMean
from realgain.designs.judge import Judge
from realgain.designs.noise.base import NoiseModel
from realgain.designs.noise.crossed import Crossed
from realgain.designs.noise.groups import Groups
from realgain.designs.noise.independent import PPI, Independent
from realgain.designs.noise.rows import Rows
from realgain.designs.noise.run_scores import RunScores
from realgain.designs.noise.runs import Runs
from realgain.designs.noise.strata import Strata
from realgain.designs.noise.time import Time
from realgain.designs.noise.unpaired import Unpaired
from realgain.designs.sample import Sample
from realgain.designs.sequential import Sequential
from realgain.designs.structure import Structure
from realgain.designs.support import refuse_unsupported, refuse_unsupported_summary
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.answers import ModelAnswers
from realgain.metrics.scorer import Answers, Units
from realgain.metrics.summed import Mean
from realgain.stats.resampling import Resampling


@dataclass(frozen=True)
class Recipe:
    """Builds `Design` objects, each of which tests whether the models differ on one metric."""

    why_no_groups: str | None
    """Why the test cannot count groups, if it cannot."""

    def of(self, answers: ModelAnswers, structure: Structure, resampling: Resampling) -> Design:
        """Return a `Design`: an object to test whether the models' `answers` differ on a metric.

        `structure` says how the rows are related, such as by patient. `resampling` has the settings
        for tests that draw rows at random.
        """
        noise = _noise(answers, structure, resampling)
        if structure.has("time"):
            noise = Time.of(noise, structure)
        if structure.has("planned"):
            noise = Sequential(noise, structure)
        return Design(noise, has_draws=structure.has("draw"), why_no_groups=self.why_no_groups)


def choose_design(structure: Structure) -> Recipe:
    """Return a factory for the statistical tests that suit the data's layout, `structure`.

    Raise InputError if realgain has no test for that layout.
    """
    refuse_unsupported(structure)
    if structure.has("dataset"):
        return Recipe("scores of whole data sets do not show groups")
    if structure.has("fold") and structure.has("group"):
        return Recipe("each group lies within one fold, and the folds are the units")
    if structure.has("fold"):
        return Recipe("rows of one patient, user or document must share a fold")
    return Recipe("scores of whole runs do not show groups" if structure.has_run_scores else None)


def _noise(answers: ModelAnswers, structure: Structure, resampling: Resampling) -> NoiseModel:
    """Return an object that tests whether the models differ by more than chance.

    Which kind depends on `structure`: whether the data have groups, training runs, folds or tasks.
    """
    # The caller adds any allowance for time order, or for checking an unfinished evaluation.
    if answers.metric.is_summarised:
        refuse_unsupported_summary(answers.metric, structure)
        if structure.has("dataset"):
            return summarising.of_datasets(answers, structure, resampling)
        if not structure.has_run_scores:
            answers = summarising.of_rows(answers)
    if structure.has("dataset"):
        alone = _of_one_dataset(answers, structure, resampling)
        return alone or datasets.Datasets.of(answers, structure, resampling)
    if structure.has("fold"):
        return folds.Folds.of(answers, structure, resampling)
    if structure.has_run_scores and answers.metric.scorer is Mean and structure.has("task"):
        return summarising.of_suite(answers, structure, resampling)
    if structure.dataset.matched_by == "run":
        return _of_run_scores(answers, structure, resampling)
    if structure.has("unpaired"):
        return _unpaired(answers, structure, resampling)
    if structure.has("human") and (people := HumanGrades.of(answers.metric, structure)):
        return _judged(answers, structure, resampling, people)
    return _over_tasks(answers, structure, resampling)


def _over_examples(
    answers: ModelAnswers,
    structure: Structure,
    resampling: Resampling,
    people: HumanGrades | None = None,
) -> NoiseModel:
    """Return an object that tests whether models differ on a metric computed over all examples.

    It allows for any groups of related examples, repeated training runs or human grades (`people`).
    """
    estimand = (RowSummary if answers.metric.is_trimmed else Pooled).of(
        answers, structure, resampling
    )
    grouping = structure.groups and estimand.grouping(structure.groups.take(structure.keep))
    if people:
        return Independent(Judged(estimand, people, structure), grouping or None, PPI)
    if structure.has("run"):
        return Runs(estimand, grouping or None, structure.seeds)
    if not grouping:
        return Rows(estimand)
    groups = Groups(estimand, grouping)
    return Crossed(groups, structure.crossed.take(structure.keep)) if structure.crossed else groups


def _over_tasks(
    answers: ModelAnswers,
    structure: Structure,
    resampling: Resampling,
    people: HumanGrades | None = None,
) -> NoiseModel:
    """Return an object that tests whether models differ in their mean score over the tasks.

    Each task counts equally. If there are no tasks, the metric is computed over all the examples.
    """
    if not structure.has("task"):
        return _over_examples(answers, structure, resampling, people)
    if (column := structure.dataset.roles["task"]) == structure.dataset.roles.get("group"):
        raise InputError(
            f"{flag('task', column)} asks about these very tasks, and {flag('group', column)} "
            "about new ones like them. Choose one."
        )
    kept, tasks = structure.partition("task").take(structure.keep), {}
    for code, name in zip(kept.present(), kept.sizes(), strict=True):
        own = kept.codes == code
        tasks[name] = _over_examples(answers.take(own), structure.within(own), resampling, people)
    by_row = None if structure.has("run") else Sample.of_rows(answers, resampling)
    estimand = TaskMean({name: task.estimand for name, task in tasks.items()}, kept.codes, by_row)
    groups = structure.groups and Units.groups(structure.groups.take(structure.keep).codes)
    noise = Strata(estimand, tasks, groups or None)
    # In a slice, or while more results are to come, a small task only holds up the verdict.
    if structure.keep is None and not structure.has("planned"):
        noise.refuse_small_tasks()
    return noise


def _judged(
    answers: ModelAnswers, structure: Structure, resampling: Resampling, people: HumanGrades
) -> Judge:
    """Return an object that tests whether models differ in the mean grade people would give.

    `people` holds human grades for some rows. An automatic judge's grades help estimate the rest.
    """
    rows = Judged(Pooled.of(answers, structure, resampling), people, structure)
    if rows.labels and rows.rows - rows.labels <= 1:
        # The judge would add nothing, so people's grades get the test that they would have alone.
        example, weight = np.arange(rows.labels), np.ones(rows.labels)
        runs = {
            name: [Answers(output=own[rows.labelled], example=example, weight=weight)]
            for name, own in rows.human.items()
        }
        graded = ModelAnswers(people.metric, runs)
        noise = _over_tasks(graded, structure.within(rows.labelled), resampling)
    else:
        noise = _over_tasks(answers, structure, resampling, people)
    grouping = structure.groups and rows.grouping(structure.groups.take(structure.keep))
    return Judge(noise, _over_tasks(answers, structure, resampling), rows, people, grouping or None)


def _unpaired(answers: ModelAnswers, structure: Structure, resampling: Resampling) -> Unpaired:
    def paired(own: ModelAnswers, keep: Bools) -> Rows | Groups:
        noise = _over_examples(own, structure.within(keep), resampling)
        assert isinstance(noise, Rows | Groups)
        return noise

    groups = structure.groups and structure.groups.take(structure.keep)
    return Unpaired(answers, structure.size, groups or None, paired)


def _of_run_scores(
    answers: ModelAnswers, structure: Structure, resampling: Resampling
) -> RunScores:
    """Return an object that tests whether models differ, given one score for each training run."""
    scores, seeds = {}, structure.seeds
    for name, runs in answers.runs.items():
        if len(runs) == 1 and len(runs[0].output) > 1:
            scores[name], seeds[name] = runs[0].output, [None] * len(runs[0].output)
        else:
            scores[name] = np.array([answers.metric.scorer(run).value for run in runs])
    values = {name: float(own.mean()) for name, own in scores.items()}
    estimand = Given(answers.metric, max(map(len, scores.values())), values)
    return RunScores(estimand, scores, seeds, resampling)


def _of_one_dataset(
    answers: ModelAnswers, structure: Structure, resampling: Resampling
) -> NoiseModel | None:
    """Return an object that compares the models on the selected rows (`structure.keep`), or None.

    It is None unless those rows are all from one data set, with cross-validation folds or repeated
    training runs.
    """
    # A test that the user chose is never replaced.
    if structure.keep is None or structure.options.test is not None:
        return None
    if len(structure.partition("dataset").take(structure.keep)) > 1:
        return None
    if structure.has("fold"):
        return folds.Folds.of_one_dataset(answers, structure, resampling)
    if not structure.has("run"):
        return None
    if structure.size > 1:
        return _over_examples(answers, structure, resampling)
    noise = _of_run_scores(answers, structure, resampling)
    noise.spans_slices = False
    return noise
