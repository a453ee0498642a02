"""Named gates: sets of options that a team keeps in `pyproject.toml` or `realgain.toml`."""

import difflib
import os
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args, get_origin

from realgain.errors import InputError
from realgain.files_read import note_read
from realgain.flags import flag
from realgain.options import kinds
from realgain.options.declaring import Option
from realgain.phrases import quoted

OUTPUT_KEYS = ("format", "verbose", "report", "plot", "changes", "examples", "no_examples")
"""The flags that only the command has. A gate may hold them, and Python passes over them."""

_TABLES = {"realgain.toml": ("gates",), "pyproject.toml": ("tool", "realgain", "gates")}
_IN_TOML: dict[type, tuple[tuple[type, ...], str]] = {
    bool: ((bool,), "true or false"),
    int: ((int,), "a whole number"),
    float: ((int, float), "a number"),
    Path: ((str,), "a path in quotes"),
}
_ANY_VALUE = (str, int, float, bool), "text or a number"


@dataclass(frozen=True)
class NamedGate:
    """A named preset of options, defined in a TOML file and selected with the `gate` option."""

    name: str
    file: Path
    """Relative to the working folder."""
    values: Mapping[str, Any]
    """As the file has them, by keyword."""

    @classmethod
    def find(cls, name: str) -> "NamedGate":
        """Load the set of options called `name` from a `realgain.toml` or `pyproject.toml`.

        The search goes up from the working folder to the first folder that defines any such sets.
        Raises InputError if `name` is not among them.
        """
        folders = (Path.cwd(), *Path.cwd().parents)
        gates = next(filter(None, map(_gates_in, folders)), None)
        if gates is None:
            raise InputError(
                f"{flag('gate', name)} needs [tool.realgain.gates.{name}] in a pyproject.toml, or "
                f"[gates.{name}] in a realgain.toml. No gate is defined here or in a folder above."
            )
        if name not in gates:
            files = " and ".join(dict.fromkeys(str(each.file) for each in gates.values()))
            raise InputError(f"There is no gate {quoted([name])} in {files}. Use {quoted(gates)}.")
        note_read(gates[name].file)
        return gates[name]

    def keywords(self, declared: Mapping[str, Option], others: Collection[str]) -> dict[str, Any]:
        """Return this named set of options, validated, as keywords for the current command.

        `declared` has the options that this command takes. Those of other commands, named in
        `others`, are skipped. Any other key in the set raises InputError.
        """
        known = [each for each in (*declared, *others) if each != "gate"]
        for key in (key for key in self.values if key not in known):
            near = "".join(f" Use {_key(n)}." for n in difflib.get_close_matches(key, known, 1))
            raise InputError(
                f"{self._place}: {quoted([_key(key)])} is no option of this command."
                + (near or " Remove it.")
            )
        return {key: self._value(declared[key]) for key in self.values if key in declared}

    @property
    def _place(self) -> str:
        return f"{self.file}, gate {quoted([self.name])}"

    def _value(self, option: Option) -> Any:
        kind, value = option.kind, self.values[option.keyword]
        is_repeatable = get_origin(kind.flag_type) is list
        item_type = get_args(kind.flag_type)[0] if is_repeatable else kind.flag_type
        items = value if is_repeatable and isinstance(value, list) else [value]
        if isinstance(value, dict) and kind in (kinds.SIZES, kinds.THRESHOLDS):
            items = list(value.values())
        types, wanted = _IN_TOML.get(item_type, _ANY_VALUE)
        try:
            if any(type(each) not in types for each in items):
                raise InputError(f"{_key(option.keyword)} takes {wanted}; not {value!r}.")
            if item_type is Path:
                paths = [self._path(each) for each in items]
                value = paths if is_repeatable else paths[0]
            elif kind is kinds.SOURCE_OR_MODEL:
                value = self._source(str(value))
            elif get_args(item_type):
                kinds.one_of(option.keyword, value, get_args(item_type))
            elif is_repeatable and not isinstance(value, dict) and {*map(type, items)} == {str}:
                value = kind.from_flag(option.keyword, items)
            kind.validate(option.keyword, value)
        except InputError as error:
            raise InputError(f"{self._place}: {error}") from None
        return value

    def _path(self, text: str) -> Path:
        return self.file.parent / os.path.expanduser(text)  # noqa: PTH111 - it never raises

    def _source(self, text: str) -> str:
        """Resolve the path in `text` (`PATH` or `NAME=PATH`) against the TOML file's folder.

        Text that names no file is returned unchanged, since it may be a model's name. Raises
        InputError if the file exists only relative to the working folder.
        """
        name, equals, rest = text.partition("=")
        exists = os.path.exists  # Unlike Path's, it takes any text.
        # A slash may be in a name, as in org/model=a.csv, or in a pattern, as in runs/lr=*/a.csv.
        is_named = rest and ("/" not in name or exists(self._path(rest)))
        is_named = is_named and not exists(self._path(text))
        start, path = (name + equals, rest) if is_named else ("", text)
        is_pattern = "*" in path or "{" in path
        if path and (is_pattern or exists(self._path(path))):
            return f"{start}{self._path(path)}"
        if exists(path):
            raise InputError(f"there is no {self._path(path)}. Give its path from this file.")
        return text


def _key(keyword: str) -> str:
    return keyword.replace("_", "-")


def _gates_in(folder: Path) -> dict[str, NamedGate]:
    gates: dict[str, NamedGate] = {}
    for file_name, keys in _TABLES.items():
        if not (folder / file_name).is_file():
            continue
        file = Path(os.path.relpath(folder / file_name))
        for name, values in _table(file, keys).items():
            if not isinstance(values, dict):
                raise InputError(
                    f"{file}: {quoted([name])} is in no gate. Put it under a heading such as "
                    f"[{'.'.join(keys)}.release]."
                )
            if name in gates:
                raise InputError(
                    f"Both {gates[name].file} and {file} define the gate {quoted([name])}. "
                    "Keep one."
                )
            by_keyword = {key.replace("-", "_"): value for key, value in values.items()}
            if len(by_keyword) < len(values):
                raise InputError(
                    f"{file}, gate {quoted([name])}: a key is there with - and with _. Keep one."
                )
            gates[name] = NamedGate(name, file, by_keyword)
    return gates


def _table(file: Path, keys: tuple[str, ...]) -> dict[str, Any]:
    """Return {name: its options} for each preset ("gate") in a TOML file; {} if it has none.

    `keys` is the path to the presets, such as ("tool", "realgain", "gates").
    """
    try:
        table = tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{file} is not valid TOML: {error}.") from None
    for key in keys:
        if key == "gates" and (stray := [each for each in table if each != key]):
            raise InputError(
                f"{file}: realgain has no setting {quoted(stray[:1])}. Options go under a heading "
                f"such as [{'.'.join(keys)}.release]."
            )
        table = table[key] if isinstance(table.get(key), dict) else {}
    return table
