"""Computes COCO's average precision, from detections already matched to the true boxes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from realgain.arrays import Bools, Floats, Ints, sum_by
from realgain.metrics.pairs import running_sums
from realgain.metrics.ranked import AveragePrecision
from realgain.metrics.scorer import Answers, Units, ratio

BOX = np.dtype([("category", "i4"), ("score", "f8"), ("hit", "u2"), ("ignored", "u2")])
"""A detection, with a bit for each IoU threshold; or a true object, whose score is NaN.

An answer's output is the bytes of one image's boxes, so that images can be taken, joined and
compared like any other answers.
"""
_RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class _Category:
    objects: Ints
    """The answer that each true object is in."""
    curves: list[tuple[Ints, Bools]]
    """For each threshold, the detections' answers from the surest down, and which are hits."""


class BoxPrecision:
    """Computes COCO's average precision (AP), the standard score for object detection.

    Precision is averaged over 101 recall values, the box-overlap (IoU) thresholds and the object
    categories that occur.
    """

    def __init__(self, answers: Answers, thresholds: int) -> None:
        self.answers = answers
        self.categories = list(_categories(answers, thresholds))

    @cached_property
    def value(self) -> float:
        return float(self._weighted(self.answers.weight[None])[0])

    def _weighted(self, weights: Floats) -> Floats:
        total, present = np.zeros((2, len(weights)))
        for category in self.categories:
            objects = weights.take(category.objects, axis=1).sum(axis=1, keepdims=True)
            for answer, hit in category.curves:
                own = weights.take(answer, axis=1)
                found = np.cumsum(own[:, hit], axis=1)
                precision = found / np.maximum(np.cumsum(own, axis=1)[:, hit], 1e-300)
                best = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
                reached = np.searchsorted(_RECALLS, ratio(found, objects, 0.0), "right")
                area = (best * np.diff(reached, axis=1, prepend=0)).sum(axis=1) / len(_RECALLS)
                total += area / len(category.curves)
            present += objects[:, 0] > 0
        return ratio(total, present)

    def drops(self, units: Units) -> Floats:
        """Estimate how much average precision falls when each image or group is left out."""
        # This uses a smoothed AP, which averages the precision at every correct detection. COCO's
        # own reads it at 101 steps of recall, so leaving one image out moves it by a jump or not at
        # all.
        unit, weight = units.locate(self.answers)
        total, total_left = 0.0, np.zeros(len(units))
        present_left = np.zeros(len(units))
        for category in self.categories:
            objects = self.answers.weight[category.objects].sum()
            left = objects - sum_by(unit[category.objects], weight[category.objects], len(units))
            sums = sum(self._precision_sums(*curve, units) for curve in category.curves)
            sums = np.asarray(sums) / len(category.curves)
            total += sums[-1] / objects
            total_left += ratio(sums[:-1], left, 0.0)
            present_left += left > 1e-9
        return ratio(total, len(self.categories)) - ratio(total_left, present_left)

    def _precision_sums(self, answer: Ints, hit: Bools, units: Units) -> Floats:
        """Add up the precision at each correct detection, as a step towards average precision.

        `hit` marks the correct detections. The array returned has one sum for each image or group
        in `units`, computed without that image or group, and then the sum with nothing left out.
        """
        if not hit.any():
            return np.zeros(len(units) + 1)
        touched, unit = np.unique(
            units.of_example[self.answers.example[answer]], return_inverse=True
        )
        # Misses between two hits are as good as tied with the second, which saves most of the work.
        hits_before = running_sums(hit.astype(float))[:-1]
        curve = Answers(
            output=-hits_before,
            truth=hit,
            example=np.arange(len(hit)),
            weight=self.answers.weight[answer],
        )
        own = Units(unit, units.sizes[touched], units.counts[touched])
        scorer = AveragePrecision(curve)
        hits_left = scorer.positives - sum_by(unit, own.locate(curve)[1] * hit)
        sums = np.full(len(units) + 1, scorer.value * scorer.positives)
        sums[touched] = np.nan_to_num(scorer.value - scorer.drops(own)) * hits_left
        return sums

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        unit, weight = units.locate(self.answers)
        return lambda weights: self._weighted(weights.take(unit, axis=1) * weight)


def _categories(answers: Answers, thresholds: int) -> Iterator[_Category]:
    boxes = np.frombuffer(b"".join(answers.output), BOX)
    lengths = [len(image) // BOX.itemsize for image in answers.output]
    answer = np.repeat(np.arange(len(lengths)), lengths)
    # As in pycocotools, equal scores stay in the order of their images.
    order = np.lexsort((-boxes["score"], boxes["category"]))
    for same in np.split(order, np.flatnonzero(np.diff(boxes["category"][order])) + 1):
        is_object = np.isnan(boxes["score"][same])
        if not is_object.any():
            continue
        detections, curves = same[~is_object], []
        for bit in range(thresholds):
            counted = detections[boxes["ignored"][detections] >> bit & 1 == 0]
            hit = boxes["hit"][counted] >> bit & 1 == 1
            # Misses after the last hit change nothing.
            stop = len(np.trim_zeros(hit, "b"))
            curves.append((answer[counted[:stop]], hit[:stop]))
        yield _Category(answer[same[is_object]], curves)
