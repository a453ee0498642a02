"""Builds the HTML report's tables of extra detail on its main comparison of two models."""

from collections.abc import Callable
from dataclasses import dataclass

from realgain import phrases
from realgain.records import Comparison, Record, Verdicts
from realgain.records.featured import featured
from realgain.report import wording
from realgain.report.view import ReportTable, TableColumn


@dataclass(frozen=True)
class ComparisonDetails:
    subject: str
    tables: list[ReportTable]


def of_featured_comparison(result: Record) -> ComparisonDetails | None:
    if not isinstance(result, Verdicts) or result.command == "rank":
        return None
    shown = result.comparisons[featured(result.comparisons, result.requirements)]
    subject = f"{shown.candidate} against {shown.baseline}, on {shown.metric}"
    if shown.slice is not None:
        subject += f", in the slice {phrases.quoted([shown.slice])}"
    if len(result.comparisons) > 1:
        subject = f"One comparison only: {subject}"
    # A claim's counts are the least favourable that fit it, and were not observed.
    counted = not wording.is_preference(result) and shown.particulars.p_best is None
    tables = _disagreements(shown) if counted else []
    return ComparisonDetails(subject, [*tables, _statistics(result, shown)])


def _disagreements(comparison: Comparison) -> list[ReportTable]:
    counts = comparison.particulars
    outcomes = {
        "Both": counts.both_right,
        f"Only {comparison.candidate}": counts.only_candidate,
        f"Only {comparison.baseline}": counts.only_baseline,
        "Neither": counts.both_wrong,
    }
    if None in outcomes.values():
        return []
    return [
        ReportTable(
            [TableColumn("Who is right", "name"), TableColumn("Examples")],
            [[name, f"{number:,.0f}"] for name, number in outcomes.items()],
            "Where they disagree",
            ["Only the examples that one gets right and the other wrong tell the two apart."],
        )
    ]


def _statistics(result: Verdicts, comparison: Comparison) -> ReportTable:
    known, metric = comparison.particulars, wording.metric_named(result, comparison.metric)
    rows = [["Test", comparison.test]]
    if comparison.p_value is not None:
        name = "p-value before correction" if wording.is_corrected(result.settings) else "p-value"
        rows.append([name, wording.p_cell(comparison.p_value, result.settings.alpha)])
    effect = known.effect_size_name
    readings: list[tuple[float | None, str, Callable[[float], str]]] = [
        (known.statistic, "Test statistic", phrases.number),
        (known.df, "Degrees of freedom", lambda df: f"{df:,.1f}".removesuffix(".0")),
        (known.standard_error, "Standard error", lambda value: wording.size(value, metric)),
        (known.effect_size, f"Effect size ({effect or 'standardised'})", phrases.number),
        (
            known.detectable_difference,
            "Difference it can detect",
            lambda value: wording.size(value, metric),
        ),
        (known.effective_rows, "Worth in independent rows", lambda rows: f"{rows:,.0f}"),
        (known.seed_share, "Share of the variance from retraining", wording.share),
        (known.undefined_share, "Resamples with an undefined metric", wording.share),
    ]
    rows += [[name, read(value)] for value, name, read in readings if value is not None]
    return ReportTable(
        [TableColumn("Quantity", "name"), TableColumn("Value")], rows, "For statisticians"
    )
