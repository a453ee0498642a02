"""Describe a processing step, such as rounding, that only one model's outputs went through."""

from dataclasses import dataclass

from realgain.findings import Doubt, Reading
from realgain.flags import flag


@dataclass(frozen=True, kw_only=True)
class Step:
    """A processing step, such as rounding or clipping, that only one model's outputs had."""

    model: str
    headline: str
    evidence: str
    reading: Reading
    """The reading that treats all models alike. Those with the same words are tested once."""
    remedy: str = "Produce and save every model's outputs in the same way."
    is_common: bool = True
    """Sound evaluations often show it, so it is mentioned only if it changes an answer."""
    scores_as_worst: bool = False
    """Whether the step only gave failures the worst score, as `missing="worst"` would."""

    def as_doubt(self, metric: str) -> Doubt:
        return Doubt(
            headline=self.headline,
            message=self.evidence,
            remedy=self.remedy,
            reading=self.reading,
            models=(self.model,),
            metric=metric,
            quiet=self.is_common,
        )


def is_far_more(own: int, other: int) -> bool:
    """Whether the count `own` is too far above `other` to be chance."""
    return own >= 3 + 3 * other


def failures(
    model: str, name: str, evidence: str, without_them: Reading, *, as_worst: bool = True
) -> Step:
    """Return a warning that a model's failures, like error messages, were scored as answers.

    `name` is what the warning calls the model. `without_them` says how to rerun the comparison
    without those examples. `as_worst` is whether they already got the worst possible score.
    """
    return Step(
        model=model,
        headline=f"failures of {name} may have been scored as answers",
        evidence=evidence,
        reading=without_them,
        remedy="If the fault was not the model's, run or parse those examples again. If it was, "
        f"{'' if as_worst else 'blank them and '}add {flag('missing', 'worst')}.",
        scores_as_worst=as_worst,
    )
