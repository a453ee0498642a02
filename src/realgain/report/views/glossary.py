"""Builds the HTML report's glossary, "How to read this", for readers who know no statistics."""

from realgain.records import Audit, History, Record, Verdicts
from realgain.report import wording

_LUCK = (
    "Why scores are not enough",
    "A score depends on which data it happened to be measured on. Measure again and it moves, so a "
    "small lead can be luck.",
)
_PLACES = (
    "Places",
    "Every pair of models is tested. A model with places 2-7 could truly be anywhere from second "
    "to seventh: one model is shown to beat it, and five are too close to call.",
)
_OWN_INTERVAL = (
    "Each model's own interval",
    "These can overlap even when one model is clearly better, because both meet the same easy and "
    "hard cases. The verdict comes from comparing them directly.",
)
_CANNOT_TELL = (
    '"Cannot tell" is not "equal"',
    "It means that this data does not settle which is better. Models are called equivalent only "
    "when every plausible difference is smaller than a minimum effect that you set.",
)
_CHECKS = (
    "The checks",
    "A verdict is only as good as the data behind it. A warning says what could make it wrong. "
    '"Unchecked" means that there was nothing to go on, not that all is well.',
)

_SHIFT = (
    "The Hodges-Lehmann shift",
    "The typical difference between two models. Unlike the gap between their average scores, "
    "one extreme case hardly moves it.",
)
_HISTORY = [
    (
        "A try",
        "One candidate tested against one baseline. Each is another chance for luck to pass as a "
        "gain, so later tries face a higher bar. Repeating a try costs nothing.",
    ),
    (
        "The allowance",
        "All the tries on one baseline share the risk that a single test would have. It is "
        "renewed when a model that was shown to be better becomes the baseline.",
    ),
]
_AUDIT = [
    (
        "Duplicates",
        "A copy adds no new evidence. Counted as if it did, it makes every comparison on this test "
        "set look more certain than it is.",
    ),
    (
        "Near-duplicates",
        "Inputs that are very similar. Whether they are really one example is for you to judge.",
    ),
    (
        "Leakage",
        "A test example that is also in the training data rewards memory, so a score on it says "
        "little about new data.",
    ),
    ("Unchecked", "There was nothing to go on. It does not mean that all is well."),
]
_PLAN = [
    (
        "Power",
        "The chance that a comparison ends in a clear verdict when the models truly differ by the "
        "stated amount. The rest of the time the difference is real and goes unnoticed.",
    ),
    (
        "Can detect",
        "The smallest true difference that is found with that chance. Smaller ones are sometimes "
        "found too, but not reliably.",
    ),
    (
        "An estimate",
        "The plan assumes that new data is as noisy as the pilot, or as stated. Leave a margin, "
        "and fix the size before you look at the results.",
    ),
]


def entries(result: Record) -> list[tuple[str, str]]:
    """Return the terms that this result's page uses, each with its meaning."""
    if isinstance(result, History):
        return _HISTORY
    if not isinstance(result, Verdicts):
        return _AUDIT if isinstance(result, Audit) else _PLAN
    found = [_LUCK, _PLACES] if result.command == "rank" else [_LUCK]
    # A published table that was checked shows no intervals, verdicts or checks.
    is_table = result.command == "claim" and bool(result.cells)
    interval, p_value = _interval_and_p_value(result.settings.alpha)
    found += [p_value] if is_table else [interval, p_value, _OWN_INTERVAL, _CANNOT_TELL]
    if result.settings.family_size > 1:
        corrected = wording.is_corrected(result.settings)
        found.append(
            (
                "Many comparisons",
                "The more comparisons, the likelier that one looks real by luck. "
                + (
                    'Each is held to a stricter bar here: "adjusted" and "simultaneous" mark the '
                    "numbers that allow for it."
                    if corrected
                    else "Nothing here allows for that."
                ),
            )
        )
    if any(each.test == "wilcoxon" and each.particulars.interval_of for each in result.comparisons):
        found.append(_SHIFT)
    return found if is_table else [*found, _CHECKS]


def _interval_and_p_value(alpha: float) -> list[tuple[str, str]]:
    level = wording.level(alpha)
    return [
        (
            "The interval (CI)",
            f"The true differences that fit the data. Intervals made this way are built to hold "
            f"the truth {level} of the time. If it includes zero, there may be no difference "
            "at all.",
        ),
        (
            "The p-value",
            "How often equally good models would show a gap at least this large. Below "
            f"{alpha:g}, the gap is called real. It is not the chance that the "
            "verdict is wrong, and says nothing about whether the gap matters.",
        ),
    ]
