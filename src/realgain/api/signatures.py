"""Provides the decorator that documents and validates the keyword options of public functions.

It also records on each result which files were read.
"""

import difflib
import functools
import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

from realgain.api.keywords import BY_CALL
from realgain.errors import InputError
from realgain.files_read import recording
from realgain.options import Options, options_of
from realgain.options.declaring import Call, Option, declared_in
from realgain.results import AnyResult

P = ParamSpec("P")
R = TypeVar("R", bound=AnyResult)

_RESULT_METHODS = {
    "format": "render(format)",
    "report": 'save("page.html")',
    "plot": "plot()",
    "changes": "changes()",
    "examples": "save(path, examples=True)",
    "no_examples": "save(path, examples=False)",
}


class UnknownKeywordError(InputError, TypeError):
    """An unknown keyword argument. It is an InputError, and a TypeError as Python's own is."""


def with_options_of(name: Call) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Return a decorator that gives a function with `**options` the options of a command.

    The options show in `help()` and `inspect.signature`, any other keyword is refused, and the
    result knows which files were read.
    """

    def decorate(call: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(call)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        options = list(options_of(name).values())
        types = BY_CALL[name].__annotations__
        added = [
            inspect.Parameter(
                each.keyword,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=types.get(each.keyword, Any),
            )
            for each in options
        ]
        known = {each.name for each in (*own, *added) if each.kind != each.VAR_POSITIONAL}

        @functools.wraps(call)
        def checked(*args: P.args, **keywords: P.kwargs) -> R:
            for keyword in keywords:
                if keyword not in known:
                    raise _unknown(call.__name__, keyword, known)
            with recording() as paths:
                result = call(*args, **keywords)
            result._files_read = paths
            return result

        checked.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
        checked.__doc__ = _with_help(inspect.getdoc(call) or "", options)
        return checked

    return decorate


def split_options(keywords: Mapping[str, Any], holder: type) -> tuple[dict[str, Any], Options]:
    """Split a call's keywords in two: those that the dataclass `holder` declares, and the rest.

    The first come as a dict, and the rest as validated `Options`.
    """
    own = {name: keywords.get(name) for name in declared_in(holder)}
    return own, Options.of(**{name: keywords[name] for name in keywords if name not in own})


def _with_help(docstring: str, options: list[Option]) -> str:
    """Return `docstring` with each option that it lacks described in its `Args` section."""
    lines = [
        "\n" + textwrap.fill(f"    {each.keyword}: {each.help}", 92, subsequent_indent=" " * 8)
        for each in options
        if f"\n    {each.keyword}:" not in docstring
    ]
    return docstring.replace("\n\nReturns:", "".join(lines) + "\n\nReturns:")


def _unknown(call: str, keyword: str, known: set[str]) -> UnknownKeywordError:
    if keyword in _RESULT_METHODS:
        remedies = [f"the result's {_RESULT_METHODS[keyword]}"]
    else:
        remedies = difflib.get_close_matches(keyword, known, 1)
    advice = "".join(f" Use {each}." for each in remedies)
    return UnknownKeywordError(f"{call} has no option {keyword}.{advice}")
