"""The result objects that `compare` and the other calls return, to show, save and reopen."""

import json
from collections.abc import Collection
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from realgain import records
from realgain.errors import InputError
from realgain.files_read import is_among
from realgain.flags import flag
from realgain.report import data, formats
from realgain.report.files import write_whole
from realgain.report.views import view_of

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from matplotlib.axes import Axes


class _Reportable(records.Record):
    """The methods that every kind of result has."""

    _files_read: Collection[str] = ()

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {' | '.join(view_of(self).answer)}>"

    def _repr_html_(self) -> str:
        from realgain.report.page import as_fragment

        return as_fragment(self)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--format json` prints, as a dict of strict JSON values."""
        return data.plain(self)

    def to_frame(self) -> "pl.DataFrame":
        """Return the result as a Polars data frame, usually with a row for each comparison.

        A row is a model for `rank`, a check for `audit`, a sample size for `plan`, and a recorded
        comparison for `history`.
        """
        return data.as_frame(self)

    def to_pandas(self) -> "pd.DataFrame":
        """Return the result as a pandas data frame, usually with a row for each comparison."""
        try:
            import pandas as pd
        except ImportError:
            raise InputError("to_pandas needs pandas. Install it, or use to_frame().") from None
        # Column by column, because Polars' own conversion also needs pyarrow.
        return pd.DataFrame({column.name: column.to_numpy() for column in self.to_frame()})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the main chart, for the first metric, on `ax` or on a new pyplot figure."""
        from realgain.report.charts import plot

        return plot(self, ax)

    def render(
        self,
        format: formats.Format = "text",
        *,
        examples: bool | None = None,
        verbose: bool = False,
    ) -> str:
        """Return the report as "text", "markdown", "latex", "json" or "html".

        Args:
            examples: True quotes inputs and free-text outputs. By default, examples are shown by
                their ids, classes and scores only. False lists none.
            verbose: Show every check.
        """
        return formats.render(self, format, examples=examples, verbose=verbose)

    def methods_paragraph(self) -> str:
        """Return a paragraph for a paper that says how the models were tested, with references."""
        from realgain.report.methods import paragraph

        return paragraph(self)

    def save(
        self, path: str | PathLike[str], *, examples: bool | None = None, verbose: bool = False
    ) -> None:
        """Save the report as .html, .json, .md, .tex or .txt, or its chart as .png, .svg or .pdf.

        It never leaves a half-written file, and refuses to overwrite one of your input files.
        `examples` and `verbose` are as for `render`.
        """
        if is_among(path, self._files_read):
            raise InputError(f"Saving to {path} would overwrite an input. Choose another name.")
        write_whole(path, formats.contents(self, Path(path), examples=examples, verbose=verbose))


class _Gated:
    requirements: list[records.Requirement]

    @property
    def passed(self) -> bool:
        """Whether every requirement given with `require`, such as "better", was met.

        Raises NotApplicableError if none was given, so that no assert passes by mistake.
        """
        if not self.requirements:
            raise NotApplicableError(
                f"There is no gate to pass. Give one, such as {flag('require', 'better')}, "
                "or look at the result's verdict or checks."
            )
        return all(requirement.met for requirement in self.requirements)

    def __bool__(self) -> bool:
        """Whether all that `require` asked for, such as "better", holds. For `assert result`."""
        return self.passed


class NotApplicableError(InputError, AttributeError):
    """Raised for an attribute that does not apply, as `verdict` with several comparisons.

    It is an AttributeError too, so that tools can inspect a result.
    """


class Result(_Reportable, _Gated, records.Verdicts):
    """What `compare` and `rank` return. Its attributes match the keys of the JSON output.

    If it holds just one comparison, that comparison's `verdict`, `difference`, `p_value`, `ci_low`
    and `ci_high` are attributes too.
    """

    @property
    def verdict(self) -> records.Verdict | None:
        """The verdict: "better", "worse" or "inconclusive". None if no sound test was possible."""
        return self._only_comparison().verdict

    @property
    def difference(self) -> float | None:
        """Candidate minus baseline, in the metric's own units."""
        return self._only_comparison().difference

    @property
    def p_value(self) -> float | None:
        """The p-value of this comparison taken alone.

        The verdict uses `comparisons[0].p_adjusted`, which allows for lucky wins among many tries.
        """
        return self._only_comparison().p_value

    @property
    def ci_low(self) -> float | None:
        """The lower bound of the confidence interval for the models' score difference."""
        return self._only_comparison().ci_low

    @property
    def ci_high(self) -> float | None:
        """The upper bound of the confidence interval for the models' score difference."""
        return self._only_comparison().ci_high

    def _only_comparison(self) -> records.Comparison:
        if len(self.comparisons) != 1:
            raise NotApplicableError(
                f"This result has {len(self.comparisons):,} comparisons. Pick one from "
                "result.comparisons, or see them all with result.to_frame()."
            )
        return self.comparisons[0]

    def changes(self, *, escape: bool = True) -> "pl.DataFrame":
        """Return the examples that a candidate fixed or broke, biggest score change first.

        Only the first metric counts.

        Args:
            escape: Put ' before any text that a spreadsheet would run as a formula.

        Returns:
            A Polars frame: `model`, `change` ("fixed" or "broken"), `id`; any `input`, `label`
            and columns that the results are broken down by; the `baseline`'s and the `candidate`'s
            output; and `gain`, how much better the candidate scored (negative if worse).
        """
        from realgain.report.changes import as_frame

        if not (every := self._page_details().changes):
            raise InputError(
                "There are no changed examples to list. They need a comparison in memory, of one "
                "run of each model, on a built-in metric that scores each example. A leaderboard "
                "and a result reopened from JSON have none."
            )
        return as_frame([changes() for changes in every], escape=escape)


class AuditResult(_Reportable, _Gated, records.Audit):
    """What `audit` found in a test set, such as duplicates and leaks.

    Its attributes match the keys of the JSON output.
    """


class PlanResult(_Reportable, records.Plan):
    """The answer of `plan`: how much test data is needed, or how small a gain it can detect.

    Its attributes match the keys of the JSON output.
    """


class HistoryResult(_Reportable, records.History):
    """The answer of `history`: the logged comparisons, and how much each test set was reused.

    Its attributes match the keys of the JSON output.
    """


AnyResult = Result | AuditResult | PlanResult | HistoryResult

_KINDS = {
    **dict.fromkeys(("compare", "rank", "claim"), Result),
    "audit": AuditResult,
    "plan": PlanResult,
    "history": HistoryResult,
}


def load(path: str | PathLike[str]) -> AnyResult:
    """Reopen a result that was saved as JSON.

    Args:
        path: The file, from `result.save("result.json")` or the command line's JSON.

    Returns:
        The result. The JSON keeps no individual test examples, so its HTML report lists none.

    Example:
        >>> import realgain as rg
        >>> rg.plan(difference=0.01, discordance=0.06).save("plan.json")
        >>> rg.load("plan.json").rows_needed
        4876
    """
    from pydantic import TypeAdapter, ValidationError

    try:
        saved = json.loads(Path(path).read_bytes())
        schema, kind = int(saved["schema"]), _KINDS[saved["command"]]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise InputError(
            f"{path} is not a result that this version of realgain saved. "
            'Make one with result.save("result.json"), or from the JSON that a command prints.'
        ) from None
    if schema != records.SCHEMA:
        raise InputError(
            f"{path} has schema {schema}, and this version of realgain reads schema "
            f"{records.SCHEMA}. Upgrade realgain to open it."
        )
    try:
        result: AnyResult = TypeAdapter(kind).validate_python(saved)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(str(step) for step in problem["loc"])
        raise InputError(f"{path} is a damaged result. At {place}: {problem['msg']}.") from None
    if isinstance(result, PlanResult | HistoryResult):
        return result
    return replace(result, checks=list(map(_with_typed_fields, result.checks)))


def _with_typed_fields(check: records.Check) -> records.Check:
    """Upgrade a check saved by 0.2.0 or earlier: fill its newer fields from its `details` dict."""
    is_doubt = check.status == "fail" or (check.status == "warn" and not check.accepted)
    headline = check.details.get("headline") if is_doubt else None
    shown = bool(check.details.get("show"))
    method = check.method or check.details.get("method")
    return replace(
        check, headline=check.headline or headline, shown=check.shown or shown, method=method
    )
