"""Name the models after their files."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path


def stem(path: Path) -> str:
    """Return a folder's name, or a file's without its extension and any `.gz`."""
    path = Path(os.path.abspath(path))  # noqa: PTH100
    return path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem


def distinct_names(names: Sequence[str], paths: Sequence[Path | None]) -> list[str]:
    """Make the models' names unique, replacing any that clash by what differs in their paths."""
    places = defaultdict(list)
    for i, name in enumerate(names):
        places[name].append(i)
    result = list(names)
    for clashing in places.values():
        known = [path for i in clashing if (path := paths[i])]
        if len(known) == len(clashing) > 1:
            for i, part in zip(clashing, _differing_parts(known), strict=True):
                result[i] = part or names[i]
    # old/seed1 and old/seed2 each differ from their twin in new/ by "old" alone.
    uses = Counter(result)
    result = [
        f"{r}/{n}" if uses[r] > 1 and r != n else r for r, n in zip(result, names, strict=True)
    ]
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
    start = _shared_length(parts)
    end = _shared_length([each[start:][::-1] for each in parts])
    return ["/".join(each[start : len(each) - end]) for each in parts]


def _shared_length(sequences: list[tuple[str, ...]]) -> int:
    alike = (len(set(items)) == 1 for items in zip(*sequences, strict=False))
    return len(list(takewhile(bool, alike)))
