"""What the models are called, and which of them the user chose."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from realgain.errors import InputError
from realgain.options import several
from realgain.phrases import quoted
from realgain.readers.headers import plain


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def stem(path: Path) -> str:
    path = Path(os.path.abspath(path))  # noqa: PTH100
    return path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem


def distinct_names(names: Sequence[str], paths: Sequence[Path | None]) -> list[str]:
    """The names, with those that clash replaced by what differs between their paths."""
    places = defaultdict(list)
    for i, name in enumerate(names):
        places[name].append(i)
    result = list(names)
    for clashing in places.values():
        known = [path for i in clashing if (path := paths[i])]
        if len(known) == len(clashing) > 1:
            for i, part in zip(clashing, _differing_parts(known), strict=True):
                result[i] = part or names[i]
    for i, name in enumerate(result):
        copy = 1
        while result[i] in result[:i]:
            copy += 1
            result[i] = f"{name} ({copy})"
    return result


def _differing_parts(paths: list[Path]) -> list[str]:
    parts = [Path(os.path.abspath(path)).parts for path in paths]  # noqa: PTH100
    if len({stem(path) for path in paths}) > 1:
        parts = [(*each[:-1], stem(path)) for each, path in zip(parts, paths, strict=True)]
    start = len(os.path.commonprefix(parts))
    end = len(os.path.commonprefix([each[start:][::-1] for each in parts]))
    return ["/".join(each[start : len(each) - end]) for each in parts]


def chosen_models(
    available: Sequence[str], options: Mapping[str, Any], where: str = "the models"
) -> list[str]:
    """The models that --models selects, or else all, with any --baseline first."""

    def find(name: str, option: str) -> str:
        alike = [name] if name in available else [m for m in available if plain(m) == plain(name)]
        if len(alike) != 1:
            raise InputError(
                f"{flag(option)} names {quoted([name])}, which is not among {where}: "
                f"{quoted(available, 30)}."
            )
        return alike[0]

    names = [find(name, "models") for name in listed_models(options, available)]
    if len(set(names)) < len(names):
        raise InputError(f"--models names a model twice: {quoted(names, 12)}. Name each once.")
    names = names or list(available)
    if options.get("baseline") is None:
        return names
    baseline = find(str(options["baseline"]), "baseline")
    return [baseline, *(name for name in names if name != baseline)]


def listed_models(options: Mapping[str, Any], available: Sequence[str] = ()) -> list[str]:
    """The names in --models, which commas separate unless they are part of a model's name."""
    given = options.get("models")
    if given is not None and not isinstance(given, str) and hasattr(given, "__iter__"):
        given = list(given)
    names = []
    for entry in several(given):
        pieces = str(entry).split(",")
        while pieces:
            ends = range(len(pieces), 1, -1)
            end = next((n for n in ends if ",".join(pieces[:n]).strip() in available), 1)
            names.append(",".join(pieces[:end]).strip())
            pieces = pieces[end:]
    return [name for name in names if name]
