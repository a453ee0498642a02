"""The table of what combines, and what a new noise model gets from the core."""

from pathlib import Path

import numpy as np
import pytest
from analysis.made import PAIRS, example
from pytest import approx
from scipy import stats

import realgain as rg
from realgain.designs.base import Design
from realgain.designs.description import Description
from realgain.designs.estimands.base import Given
from realgain.designs.estimate import Estimate
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import NoiseModel
from realgain.designs.support import FEATURES, why_not
from realgain.metrics import METRICS


def matrix():
    """Return the Markdown table, for the manual, of which options can be used together."""
    rows = [["", *FEATURES[:-1]], ["---"] + [":-:"] * (len(FEATURES) - 1)]
    for place, row in enumerate(FEATURES[1:], start=1):
        cells = ["–" if why_not(row, column) else "✓" for column in FEATURES[:place]]
        rows.append([row, *cells, *[""] * (len(FEATURES) - 1 - place)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def test_the_manuals_matrix_is_the_table():
    assert matrix() in (Path(__file__).parents[2] / "docs/designs.md").read_text("utf-8")


@pytest.mark.parametrize(("design", "reason"), [each for each in PAIRS.items() if each[1]])
def test_what_does_not_combine_is_refused_with_its_reason(design, reason):
    frame, options = example(design)
    with pytest.raises(rg.InputError) as refusal:
        rg.compare(frame, **options)
    # Separate samples have no example that every model has reached, which stops it sooner.
    assert reason in str(refusal.value) or design == "planned+unpaired"


def test_a_new_noise_model_gets_its_test_intervals_and_power_from_its_estimate():
    class Sites(NoiseModel):
        estimand = Given(METRICS["mae"], 100, {"a": 1.0, "b": 1.5})
        tests = (HypothesisTest(name="sites", reason="", citation=""),)
        flaw, unit, units = "", "site", 8

        def estimate(self, model, baseline=None):
            return Estimate(self.estimand.difference(model, baseline), 0.04, 7)

        def describe(self, first):
            return Description(kind="sites", included="new sites", words=("8 sites",))

    design = Design(Sites())
    result = design.infer(None, "a", "b")
    assert result.interval(0.05) == approx(stats.t.interval(0.95, 7, 0.5, 0.2))
    assert design.noise.own_estimate("a").interval(0.05) == approx(
        stats.t.interval(0.95, 7, 1, 0.2)
    )
    assert result.noise.power(0.5, 0.05) == approx(stats.nct.sf(stats.t.isf(0.025, 7), 7, 2.5))
    assert design.describe(result).covers == "Covers new sites."
    assert design.shortcuts.residuals("a") is None


def test_a_grouping_within_another_is_counted_by_the_outer_one():
    frame, options = example("groups", "mae")
    frame = frame.with_columns(visit=frame["site"] * 2 + frame["id"] % 2)
    nested = rg.compare(frame, **options | {"group": ["visit", "site"]})
    assert nested.p_value == rg.compare(frame, **options).p_value
    frame = frame.with_columns(x=frame["id"] % 5, y=frame["id"] % 7)
    with pytest.raises(rg.InputError, match="all cross"):
        rg.compare(frame, **options | {"group": ["site", "x", "y"]})


def test_the_changed_examples_are_listed_under_tasks():
    frame, options = example("tasks")
    right = frame.with_columns(ok=frame["label"] == frame["prediction"]).sort("id")
    a, b = (right.filter(model=name)["ok"].to_numpy() for name in "ab")
    assert len(rg.compare(frame, **options).changes()) == np.count_nonzero(a != b)
