"""What a column's name says about it."""

import re

ROLE_NAMES = {
    "id": ("id", "example_id", "instance_id", "sample_id", "doc_id", "question_id", "index"),
    "label": ("label", "y_true", "target", "gold", "truth"),
    "prediction": ("prediction", "pred", "y_pred"),
    "probability": ("probability", "prob", "y_prob", "y_score"),
    "score": ("correct", "score"),
    "model_column": ("model", "system"),
    "run": ("run", "seed"),
    "draw": ("draw",),
    "fold": ("fold",),
    "repeat": ("repeat",),
    "dataset": ("dataset",),
    "input": ("input", "text", "prompt", "question"),
}
UNNAMED = "Unnamed: "
"""With its position, pandas' name for a column that has none."""

_SPACING = re.compile(r"[\s_\-\u200b\ufeff]+")


def plain(name: str) -> str:
    """The name, ignoring case and spacing: `Example ID` and `example_id` are one."""
    return _SPACING.sub("", name).casefold()


_ROLE_OF = {plain(name): role for role, names in ROLE_NAMES.items() for name in names}


def role_of(name: str) -> str | None:
    return _ROLE_OF.get(plain(name))


def is_unnamed(name: str) -> bool:
    return name.startswith((UNNAMED, "__index_level_"))
