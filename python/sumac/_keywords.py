"""A call's arguments, as the options and the named inputs that the program would get."""

import itertools
import numbers
import os
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from sumac import _core
from sumac._kinds import DTYPES

Options = tuple[tuple[str, str], ...]
_SHORT_DTYPES = {long: short for short, long in DTYPES.items()}


class Keyword(NamedTuple):
    name: str
    flag: str
    takes: str
    form: str
    repeats: bool
    help: str

    @property
    def is_switch(self) -> bool:
        """Where the program takes a file for a further result, Python returns it."""
        return self.takes in ("nothing", "file")


class Recipe(NamedTuple):
    """All of a call but its arrays, in a form that can go to another process."""

    command: str
    script: str
    options: Options
    names: tuple[str, ...]

    @property
    def reads_a_file(self) -> bool:
        """Then it may mean something else next time."""
        return "@" in self.script or any("@" in value for _, value in self.options)

    def job(self) -> _core.Job:
        return _core.Job(*self) if self.reads_a_file else _kept_job(self)


@lru_cache(maxsize=256)
def _kept_job(recipe: Recipe) -> _core.Job:
    return _core.Job(*recipe)


@cache
def keywords_of(function: str) -> dict[str, Keyword]:
    return {fields[0]: Keyword(*fields) for fields in _core.keywords(function)}


def _number_text(value: Any) -> str | None:
    """None if it is no number. An array of no axes is one, such as an earlier result."""
    if not isinstance(value, numbers.Number):
        if getattr(value, "shape", None) != ():
            return None
        value = value.item() if hasattr(value, "item") else value.compute().item()
    if isinstance(value, numbers.Integral):
        return str(int(value))
    return repr(float(value)) if isinstance(value, numbers.Real) else None


def _dtype_text(value: Any) -> str:
    if not isinstance(value, str):
        value = getattr(value, "dtype", value) if not isinstance(value, type) else value
        try:
            value = np.dtype(value).name
        except TypeError:
            value = str(value).rpartition(".")[2]
    return str(_SHORT_DTYPES.get(value, value))


def _text(keyword: Keyword, value: Any) -> str:
    if keyword.name in ("dtype", "precision"):
        return _dtype_text(value)
    if isinstance(value, str | bool):
        return str(value)
    if (number := _number_text(value)) is not None:
        return number
    if isinstance(value, Iterable) and not isinstance(value, Mapping):
        return ("x" if keyword.form.startswith("WxH") else ",").join(_text(keyword, part) for part in value)
    raise ValueError(f"{keyword.name}= takes {keyword.form}, not {value!r}")


def _expression(value: Any, name: str, arrays: dict[str, Any]) -> str:
    """An array in an expression's place becomes an input of its own."""
    if isinstance(value, str):
        return value
    if (number := _number_text(value)) is not None:
        return number
    while name in arrays:
        name += "_"
    arrays[name] = value
    return name


def _uses(keyword: Keyword, value: Any, arrays: dict[str, Any]) -> list[str]:
    if keyword.is_switch:
        if not isinstance(value, bool | np.bool_):
            raise ValueError(f"{keyword.name}= takes True or False, not {value!r}")
        return ["-"] if value else []
    if keyword.takes != "expression":
        return [_text(keyword, value)]
    name = f"{keyword.name}_array"
    if keyword.repeats and isinstance(value, Mapping):
        return [f"{label}={_expression(one, name, arrays)}" for label, one in value.items()]
    several = keyword.repeats and isinstance(value, list | tuple)
    return [_expression(one, name, arrays) for one in (value if several else [value])]


def options_of(function: str, given: Mapping[str, Any]) -> Options:
    """For a function that takes no expressions, and so no other names."""
    known = keywords_of(function)
    if unknown := given.keys() - known.keys():
        raise ValueError(f"{function} has no keyword {min(unknown)!r}; it has {', '.join(known)}")
    return tuple(
        (known[name].flag, use)
        for name, value in given.items()
        if value is not None
        for use in _uses(known[name], value, {})
    )


def recipe_of(
    command: str, script: Any, inputs: tuple[Any, ...], given: dict[str, Any], values: Mapping[str, Any] | None
) -> tuple[Recipe, dict[str, Any]]:
    """Also gives the arrays, in the order of the recipe's names."""
    known = keywords_of(command)
    options: list[tuple[str, str]] = []
    named: dict[str, Any] = {}
    in_expressions: dict[str, Any] = {}
    script = _expression(script, "expression_array", in_expressions)
    for name, value in given.items():
        if (keyword := known.get(name)) is None:
            named[name] = value
        elif value is not None:
            options += [(keyword.flag, use) for use in _uses(keyword, value, in_expressions)]
    if values is not None:
        if not isinstance(values, Mapping) or named.keys() & values.keys():
            raise ValueError("values= takes a dict of arrays and numbers, with names that no keyword has given")
        named.update(values)
    for name, value in named.items():
        if not isinstance(name, str) or not name.isidentifier() or value is None or isinstance(value, str):
            raise ValueError(
                f"{command} has no keyword {name!r}, and {value!r} is no array or number to go by that name; "
                f"the keywords are {', '.join(known)}"
            )

    free = (letter for letter in "abcdefghijklmnopqrstuvw" if letter not in named and letter.upper() not in named)
    lettered = dict(zip(free, inputs))
    if len(lettered) < len(inputs):
        raise ValueError("there are more inputs than letters; give them as keywords")
    arrays: dict[str, Any] = {}
    for name, value in itertools.chain(lettered.items(), named.items(), in_expressions.items()):
        if not isinstance(value, os.PathLike) and (number := _number_text(value)) is not None:
            options.append(("-D", f"{name}={number}"))
        elif name in arrays:
            raise ValueError(f"two arrays are named {name!r}; rename one")
        else:
            arrays[name] = value
    if "a" in named and "a" in arrays:
        arrays = {"a": arrays["a"], **arrays}
    return Recipe(command, script, tuple(options), tuple(arrays)), arrays
