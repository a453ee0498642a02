"""Every option, declared once. The flags, keywords, help and validation all derive from this.

To add one, add a field to `Options`, and run `make keywords` for the type checkers' sake.
Nothing here imports NumPy or Polars, so that `--help` is quick.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args

from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import kinds
from realgain.options.columns import COLUMN_OPTIONS
from realgain.options.declaring import COMPARING, Call, Option, Panel, Route, declared_in, option
from realgain.options.kinds import Kind
from realgain.options.kinds import between as between
from realgain.options.kinds import one_of as one_of
from realgain.options.kinds import several as several
from realgain.options.kinds import whole as whole
from realgain.options.named_gates import OUTPUT_KEYS, NamedGate
from realgain.options.plan_and_claim import ClaimOptions, PlanOptions

Missing = Literal["drop", "worst"]
NearDuplicates = Literal["warn", "group", "off"]
Correction = Literal["max-t", "bonferroni", "holm", "bh", "none"]
SliceRule = Literal["all", "no-loss", "none"]

LEAST_RESAMPLES = 100
MOST_RESAMPLES = 10_000_000

_EVERY_ROUTE: tuple[Route, ...] = get_args(Route)


@dataclass(frozen=True, kw_only=True)
class Options:
    """Holds the validated options of one call to realgain, such as `rg.compare`."""

    columns: Mapping[str, Any] = field(default_factory=dict)
    """Each role that was given: the names of its columns or, beside a dict, the values."""
    output_types: frozenset[str] = frozenset()
    """What the named metrics read: "class", "probability", "number" or "text"."""
    extra_columns: tuple[str, ...] = ()
    """The columns that custom metrics ask for."""
    gate_file: Path | None = None
    """The file that defines `gate`."""

    ignore: tuple[str, ...] = option(
        kinds.repeatable("COL"),
        Panel.COLUMNS,
        "Hide a column.",
        default=(),
        calls=[*COMPARING, "audit"],
        routes=["engine", "battles"],
    )
    ignore_label: tuple[Any, ...] = option(
        kinds.repeatable("VALUE", "object"),
        Panel.COLUMNS,
        "Leave out the rows with this label, such as -100.",
        default=(),
        routes=["engine"],
    )

    models: tuple[str, ...] = option(
        kinds.MODEL_NAMES,
        Panel.MODELS,
        "Which models to take, in order.",
        default=(),
        routes=["engine", "battles"],
        common=["compare", "rank"],
    )
    baseline: str | None = option(
        kinds.text("NAME"),
        Panel.MODELS,
        "The model to beat. Default: the first.",
        calls=[*COMPARING, "race"],
        routes=["engine", "battles"],
        common=["compare", "plan"],
    )
    reference: tuple[Any, ...] | None = option(
        kinds.FILES,
        Panel.MODELS,
        "The truth in its own file: a table, .npy, text, CoNLL, qrels or COCO.",
        common=["compare"],
    )
    missing: Missing | None = option(
        kinds.choice(get_args(Missing)),
        Panel.MODELS,
        "Drop the examples with a missing output, or count those as the worst answer.",
        calls=[*COMPARING, "race"],
        routes=_EVERY_ROUTE,
    )

    test_fraction: float | None = option(
        kinds.number("SHARE", 0, 1, "0.1"),
        Panel.DESIGN,
        "The share of rows in each test fold. Default: 1/folds.",
    )
    period: int | None = option(
        kinds.whole_number(2, 10**9),
        Panel.DESIGN,
        "How many times make a season, such as 24 for hours.",
    )
    unpaired: bool = option(
        kinds.SWITCH,
        Panel.DESIGN,
        "The models answered separate or partly shared samples, assigned at random, as in an A/B "
        "test.",
        default=False,
    )
    at: float | Literal["last", "mean"] | None = option(
        kinds.POINT_OF_CURVE,
        Panel.DESIGN,
        "Where to compare learning curves: at the last step that all runs reached (the default), "
        "on the mean over the steps, or at this step.",
    )
    planned: int | Literal["open"] | None = option(
        kinds.PLANNED,
        Panel.DESIGN,
        'These are the results so far, of so many planned, or "open" for no limit. The verdict '
        "then holds however often you look.",
    )

    metric: tuple[Any, ...] = option(
        kinds.repeatable("NAME", "str | Metric | Sequence[str | Metric]"),
        Panel.METRIC,
        "Such as accuracy, macro-f1, roc-auc or mae. Default: what suits the columns.",
        default=(),
        routes=["engine", "battles"],
        common=COMPARING,
    )
    summary: tuple[str, ...] = option(
        kinds.SUMMARIES,
        Panel.METRIC,
        "How scores are summarised: mean (the default), median, a percentile such as p95, iqm or "
        "geomean. latency=p95 asks it of one score.",
        default=(),
    )
    relative_to: str | None = option(
        kinds.text("MODEL"),
        Panel.METRIC,
        "Divide each data set's or task's scores by this model's.",
    )
    positive: object = option(
        Kind("object", "CLASS"),
        Panel.METRIC,
        "The positive class. Default: 1 or true.",
        routes=["engine"],
    )
    threshold: float | dict[str, float] | None = option(
        kinds.THRESHOLDS,
        Panel.METRIC,
        "Turns a two-class probability into a class. One number, or MODEL=T for each model.",
        routes=["engine"],
    )
    lower_is_better: tuple[str | Literal[True], ...] = option(
        kinds.SCORE_NAMES,
        Panel.METRIC,
        'A score that should be small; "score" in a wide table.',
        default=(),
        calls=[*COMPARING, "race"],
        routes=["engine"],
    )
    higher_is_better: tuple[str | Literal[True], ...] = option(
        kinds.SCORE_NAMES,
        Panel.METRIC,
        "A score that should be large, whatever its name.",
        default=(),
        calls=[*COMPARING, "race"],
        routes=["engine"],
    )

    min_effect: float | dict[str, float] | None = option(
        kinds.SIZES,
        Panel.VERDICT,
        "The smallest difference that matters: 0.01 is one point of accuracy, and 10% a "
        "share of the baseline's value. METRIC=SIZE gives one for each metric.",
        calls=[*COMPARING, "claim", "race"],
        routes=_EVERY_ROUTE,
        common=["compare", "plan"],
    )
    tried: int | None = option(
        kinds.whole_number(1, 10**9),
        Panel.VERDICT,
        "How many candidates you tried in all, shown or not.",
        calls=[*COMPARING, "claim", "race"],
        routes=_EVERY_ROUTE,
        common=["compare"],
    )
    best: bool = option(
        kinds.SWITCH,
        Panel.VERDICT,
        "Test only the best candidate, allowing for the luck in choosing it.",
        default=False,
        calls=["compare"],
        common=["compare"],
    )
    alpha: float = option(
        kinds.number("LEVEL", 0, 0.5, "0.05 for 95% intervals"),
        Panel.VERDICT,
        "The two-sided level. Intervals cover 1 - alpha. Default: 0.05.",
        default=0.05,
        calls=[*COMPARING, "claim", "race"],
        routes=_EVERY_ROUTE,
    )
    test: str | None = option(
        Kind("TestName", "NAME"),
        Panel.VERDICT,
        "The statistical test. Default: the one that fits the design.",
        routes=_EVERY_ROUTE,
    )
    correction: Correction | None = option(
        kinds.choice(get_args(Correction), "NAME"),
        Panel.VERDICT,
        "How to allow for several comparisons: max-t (the default, where it applies), "
        "bonferroni, holm, bh or none.",
        routes=_EVERY_ROUTE,
    )
    resamples: int | None = option(
        kinds.whole_number(LEAST_RESAMPLES, MOST_RESAMPLES),
        Panel.VERDICT,
        "How many resamples, where a test needs them. Default: at least 10,000.",
        routes=["engine", "battles"],
    )
    seed: int = option(
        kinds.SEED,
        Panel.VERDICT,
        "The seed of the resamples. Default: 0.",
        default=0,
        keyword="rng",
        calls=[*COMPARING, "race"],
        routes=_EVERY_ROUTE,
    )

    train: Any = option(
        Kind("Any", "FILE", Path),
        Panel.COPIES,
        "Training data, to check for leakage.",
        calls=[*COMPARING, "audit"],
    )
    embeddings: Any = option(
        Kind("Any", "FILE.npy", Path),
        Panel.COPIES,
        "A vector for each row, to find near-duplicates by.",
        calls=[*COMPARING, "audit"],
    )
    similarity: float | None = option(
        Kind("float", "SHARE", float),
        Panel.COPIES,
        "The least similarity of near-duplicates. Default: text 0.8, images 0.97, embeddings 0.95.",
        calls=[*COMPARING, "audit"],
        routes=["battles"],
    )
    near_duplicates: NearDuplicates | None = option(
        kinds.choice(get_args(NearDuplicates)),
        Panel.COPIES,
        "Only warn of near-duplicates, always group them, or turn the search off.",
        routes=["engine", "battles"],
    )

    gate: str | None = option(
        kinds.text("NAME"),
        Panel.GATE,
        "Take options from this gate in pyproject.toml or realgain.toml, unless given here.",
        calls=["compare", "rank"],
        routes=["engine", "battles"],
        common=["compare"],
    )
    require: tuple[str, ...] = option(
        kinds.repeatable("WHAT"),
        Panel.GATE,
        "What a gate demands: better, matters, not-worse or a check's code; for one metric, "
        "f1=better or 'recall>=0.7'.",
        default=(),
        calls=[*COMPARING, "audit", "claim", "race"],
        routes=["engine", "battles"],
        common=["compare"],
    )
    require_slices: SliceRule = option(
        kinds.choice(get_args(SliceRule)),
        Panel.GATE,
        "What each slice must show: the requirement (the default), that it is not shown to be "
        "worse, or nothing.",
        default="all",
        calls=["compare", "rank"],
        routes=["engine", "battles"],
    )
    anchor: Any = option(
        kinds.SOURCE_OR_MODEL,
        Panel.GATE,
        "A fixed model, such as the last release, against which not-worse must hold too.",
        calls=["compare"],
    )
    history: Path | None = option(
        kinds.FILE,
        Panel.GATE,
        "Record this try in the file, and allow for the earlier tries on this test set.",
        calls=["compare"],
    )
    strict: bool = option(
        kinds.SWITCH,
        Panel.GATE,
        "A warning about the data, or about how they were read, also fails the gate.",
        default=False,
        calls=[*COMPARING, "audit", "race"],
        routes=["engine", "battles"],
    )
    accept: tuple[str, ...] = option(
        kinds.repeatable("CODE"),
        Panel.GATE,
        "Overrule this check, which you have read. It is still shown.",
        default=(),
        calls=[*COMPARING, "audit", "race"],
        routes=_EVERY_ROUTE,
        common=["compare", "rank"],
    )

    @classmethod
    def of(cls, **keywords: Any) -> "Options":
        """Return validated options from a public call's keywords. None means the default."""
        return cls().changed(**keywords)

    @classmethod
    def with_gate(cls, call: Call, keywords: Mapping[str, Any]) -> "Options":
        """Return validated options from a call's keywords, and from the preset that `gate=` names.

        The preset is a set of options in a TOML file. The call's own keywords override it.
        """
        if (name := keywords.get("gate")) is None:
            return cls.of(**keywords)
        gate = NamedGate.find(str(name))
        given = {keyword: value for keyword, value in keywords.items() if value is not None}
        merged = gate.keywords(options_of(call), OUTPUT_KEYS) | given
        return replace(cls.of(**merged), gate_file=gate.file)

    def changed(self, **keywords: Any) -> "Options":
        """Return a copy with the options in `keywords` validated and set. None resets an option.

        After changing `metric` or `threshold`, pass the copy to `pipeline.resolved`, which works
        out again what kind of model output to read, such as classes or probabilities.
        """
        columns, values = dict(self.columns), {}
        for keyword, value in keywords.items():
            declared = OPTIONS[keyword]
            kept = declared.default if value is None else declared.kind.validate(keyword, value)
            if keyword in COLUMN_OPTIONS:
                columns[keyword] = kept
            else:
                values[declared.field] = kept
        roles = {role: columns[role] for role in COLUMN_OPTIONS if columns.get(role) is not None}
        return replace(self, columns=roles, **values)

    def given(self) -> list[str]:
        """Return the keywords of the options that are not at their defaults."""
        return [keyword for keyword, declared in OPTIONS.items() if self._has(declared)]

    def not_taken_by(self, route: Route) -> list[str]:
        """Return the names of the options that were set but that the mode `route` cannot use.

        One such mode is "battles", in which the input is head-to-head wins and losses.
        """
        return [keyword for keyword in self.given() if route not in OPTIONS[keyword].routes]

    def named(self, role: str) -> tuple[Any, ...]:
        """Return the columns or arrays that the user gave for a role, such as "label"."""
        return several(self.columns.get(role))

    def min_effect_for(self, metric: str) -> float | None:
        """Return the smallest difference in `metric` that the user says matters; None if not given.

        This is the `min_effect` option, in the metric's units. Raises InputError if it is still a
        percentage, such as "10%", which must first be converted using the baseline's score.
        """
        size = self.min_effect.get(metric) if isinstance(self.min_effect, dict) else self.min_effect
        if isinstance(size, kinds.Share):
            raise InputError(
                f"{flag('min_effect')} cannot be a percentage here. Give it in the metric's own "
                "units: 0.01 is one point of accuracy."
            )
        return size

    def _has(self, declared: Option) -> bool:
        if declared.keyword in COLUMN_OPTIONS:
            return declared.keyword in self.columns
        value = getattr(self, declared.field)
        # Only an option without a default can hold an array, which `!=` would compare by element.
        return value is not None if declared.default is None else value != declared.default


OPTIONS: dict[str, Option] = COLUMN_OPTIONS | declared_in(Options)
"""What `Options.of` takes, by keyword."""

_OWN = {"plan": declared_in(PlanOptions), "claim": declared_in(ClaimOptions)}


def options_of(call: Call) -> dict[str, Option]:
    """Return {keyword: declaration} for the options that a command, such as "compare", takes."""
    shared = {keyword: each for keyword, each in OPTIONS.items() if call in each.calls}
    return _OWN.get(call, {}) | shared
