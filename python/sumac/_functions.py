"""The public functions, whose signatures and help are made from the program's descriptions of its commands."""

import inspect
import textwrap
import warnings
from collections.abc import Callable
from inspect import Parameter
from typing import Any

from sumac import _core, _files, _repeats
from sumac._calling import Inputs
from sumac._keywords import Keyword, keywords_of, recipe_of
from sumac._kinds import DASK, kind_of

_ANNOTATIONS = {
    "integer": "int",
    "number": "float",
    "numbers": "Sequence[float] | str",
    "choice": "str",
    "text": "str | float | Sequence[str | int]",
    "expression": "Any",
}

# The keywords that are no flags of one command: their annotations and help.
_AXES = ("axes", "str | Mapping[str, str]", 'The axes, slowest first, such as "cyx"; n counts separate images')
_OUT = ("out", "Any", "An array to fill, which may be an input; the result is converted to its type")
_FOR_ARRAYS = [
    _AXES,
    ("values", "Mapping[str, Any]", "Arrays and constants by name, for names that a keyword has taken"),
    ("device", "Any", 'Where to compute: "cpu", "cuda" or "cuda:N" (default: where the arrays are)'),
    ("threads", "int", "How many CPU threads (default: all)"),
]

_FILE_FUNCTIONS: dict[str, tuple[Callable[..., Any], list[str], str, str]] = {
    "load": (_files.load, ["path"], "NDArray[Any]", "Reads an image of any format, with the axes that NPY would have."),
    "save": (_files.save, ["result", "path"], "None", "Writes an array or a list. The extension gives the format."),
    "info": (_files.info, ["path"], "dict[str, Any]", "A file's size, type, channels, geometry and statistics."),
}
_RETURNS = {"stats": "dict[str, Any]"}


def _warn(remarks: list[str]) -> None:
    for remark in dict.fromkeys(remarks):
        warnings.warn(remark, stacklevel=3)


def _compute(command: str, arguments: tuple[Any, ...], given: dict[str, Any], remarks: list[str]) -> Any:
    """The first argument is the expression, or else empty."""
    key, repeated = _repeats.key_of(command, (*arguments, *given.values()), given)
    if repeat := _repeats.known.get(key):
        return repeat.again(repeated, remarks)

    keywords = dict(given)
    axes, out = keywords.pop("axes", None), keywords.pop("out", None)
    device, threads = keywords.pop("device", None), keywords.pop("threads", None)
    recipe, arrays = recipe_of(command, arguments[0], arguments[1:], keywords, keywords.pop("values", None))
    if any(kind_of(array) is DASK for array in arrays.values()):
        from sumac import _dask

        if out is not None:
            raise ValueError("out= does not go with a Dask array, whose result is lazy; use dask.array.store")
        return _dask.result(recipe, arrays, axes, device, threads, remarks)

    job, is_sized = recipe.job(), keywords.get("size") is not None
    inputs = Inputs(arrays, axes, remarks, out)
    of_axes = remarks.copy()
    result = inputs.result(job, out, device, threads, is_sized)
    if target := inputs.target_of(job, out, is_sized):
        _repeats.remember(command, arguments, given, inputs, target, of_axes)
    return result


def _annotation(keyword: Keyword) -> str:
    return "Any" if keyword.name in ("dtype", "precision") else _ANNOTATIONS[keyword.takes]


def _describe(function: Any, name: str, first: list[Parameter], more: list[tuple[str, str, str]], text: str) -> None:
    lines = [text, "", "Keywords:"]
    parameters = list(first)

    def add(keyword: str, annotation: str, default: Any, form: str, help_text: str) -> None:
        annotation += " | None" if default is None and annotation != "Any" else ""
        parameters.append(Parameter(keyword, Parameter.KEYWORD_ONLY, default=default, annotation=annotation))
        lines.append(textwrap.fill(f"{keyword}={form}: {help_text}", 116, initial_indent="  ", subsequent_indent="    "))

    for keyword in keywords_of(name).values():
        if keyword.is_switch:
            help_text = "Return the other pixels too, as a second list" if keyword.name == "rest" else keyword.help
            add(keyword.name, "bool", False, "True", help_text)
        else:
            add(keyword.name, _annotation(keyword), None, keyword.form, keyword.help)
    for extra, annotation, help_text in more:
        add(extra, annotation, None, "...", help_text)
    if "connectivity" in keywords_of(name):
        parameters.append(Parameter("named", Parameter.VAR_KEYWORD, annotation="Any"))
        lines.append("Any other keyword names an array or a constant for the expressions.")

    returns = _FILE_FUNCTIONS[name][2] if name in _FILE_FUNCTIONS else _RETURNS.get(name, "Any")
    function.__name__ = function.__qualname__ = name
    function.__module__ = "sumac"
    function.__doc__ = "\n".join(lines)
    function.__signature__ = inspect.Signature(parameters, return_annotation=returns)


def _command_function(name: str) -> Callable[..., Any]:
    script, summary, description = _core.describe(name)
    script = {"EXPR": "expression"}.get(script, script.lower())

    def function(*arguments: Any, **keywords: Any) -> Any:
        if script and (not arguments or (name == "run" and not isinstance(arguments[0], str))):
            raise ValueError(f"{name} needs its {script} first")
        remarks: list[str] = []
        result = _compute(name, arguments if script else ("", *arguments), keywords, remarks)
        if remarks:
            _warn(remarks)
        return result

    first = [Parameter(script, Parameter.POSITIONAL_ONLY, annotation="Any")] if script else []
    if "connectivity" in keywords_of(name):
        first.append(Parameter("inputs", Parameter.VAR_POSITIONAL, annotation="Any"))
    else:
        first.append(Parameter("a", Parameter.POSITIONAL_OR_KEYWORD, annotation="Any"))
    more = _FOR_ARRAYS if name in ("split", "stats") else [_OUT, *_FOR_ARRAYS]
    _describe(function, name, first, more, f"{summary}.\n\n{description}")
    return function


def _file_function(name: str) -> Callable[..., Any]:
    work, positional, _, summary = _FILE_FUNCTIONS[name]

    def function(*arguments: Any, **keywords: Any) -> Any:
        if len(arguments) != len(positional):
            raise ValueError(f"{name} takes {' and '.join(positional)}, and then only keywords")
        remarks: list[str] = []
        result = work(*arguments, keywords, remarks)
        _warn(remarks)
        return result

    first = [Parameter(one, Parameter.POSITIONAL_ONLY, annotation="Any") for one in positional]
    _describe(function, name, first, [_AXES] if name == "save" else [], summary)
    return function


def function_named(name: str) -> Callable[..., Any]:
    return _file_function(name) if name in _FILE_FUNCTIONS else _command_function(name)
