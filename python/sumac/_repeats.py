"""A call that differs from an earlier one only in its samples and their addresses. Working out its arguments again
would take longer than a GPU's kernels do."""

from collections.abc import Callable, Hashable, Iterable
from operator import itemgetter
from typing import Any, NamedTuple

from sumac import _core
from sumac._calling import Inputs, Target
from sumac._keywords import recipe_of
from sumac._kinds import Addressable

_MOST_KEPT = 256
_EXACT = frozenset((str, int, bool, type(None)))


class Repeat(NamedTuple):
    kind: Addressable
    call: _core.Call
    # Picks the inputs, and then the output, from the call's arrays.
    pick: Callable[[list[Any]], Any]
    # Without out=, it makes the result.
    make: Callable[[], Any] | None
    remarks: list[str]

    def again(self, arrays: list[Any], remarks: list[str]) -> Any:
        kind, call, pick, make, said = self
        remarks += said
        if make:
            arrays.append(make())
        picked = pick(arrays)
        call.fill([*map(kind.address, picked)], kind.stream(picked[-1]), remarks)
        return kind.finished(picked[-1], None) if make else picked[-1]


known: dict[Hashable, Repeat] = {}
# For each type of array in a call that could be repeated.
_layouts: dict[type, Callable[[Any], Hashable]] = {}


def key_of(command: str, values: Iterable[Any], names: Iterable[str]) -> tuple[Hashable, list[Any]]:
    """Also gives the arrays among the values. The key is None if a value is of a kind that could hide a difference."""
    parts: list[Any] = [command, tuple(names)]
    arrays = []
    for value in values:
        kind = type(value)
        if kind in _EXACT:
            parts += kind, value
        elif kind in _layouts and (layout := _layouts[kind](value)):
            parts += kind, layout
            arrays.append(value)
        elif kind is float or (kind in (tuple, list) and all(type(part) in (float, *_EXACT) for part in value)):
            parts += kind, repr(value)
        else:
            return None, []
    return tuple(parts), arrays


class _Place:
    """Stands for one of the call's arrays, since the same one may be given twice."""

    def __init__(self, number: int) -> None:
        self.number = number


def remember(
    command: str, arguments: tuple[Any, ...], keywords: dict[str, Any], inputs: Inputs, target: Target, said: list[str]
) -> None:
    """For a call that has made an image. Its first argument is its expression, or else empty."""
    kind, like = inputs.kind, inputs.like
    if not isinstance(kind, Addressable) or not inputs.lent:
        return
    _layouts[type(like)] = kind.layout
    key, arrays = key_of(command, (*arguments, *keywords.values()), keywords)
    if key is None or any(type(array) is not type(like) or not kind.is_plain(array) for array in arrays):
        return
    places = map(_Place, range(len(arrays)))
    script, *positional = (next(places) if type(value) in _layouts else value for value in arguments)
    given: dict[str, Any] = {
        name: next(places) if type(value) in _layouts else value for name, value in keywords.items()
    }
    out, device, threads = given.pop("out", None), given.pop("device", None), given.pop("threads", None)
    for name in ("axes", "values"):
        given.pop(name, None)
    recipe, named = recipe_of(command, script, tuple(positional), given, None)
    if recipe.reads_a_file or not all(isinstance(place, _Place) for place in named.values()):
        return
    if len(known) >= _MOST_KEPT:
        known.clear()
    call = _core.Call(recipe.job(), [*inputs.lent, inputs.written], inputs.where(inputs.written.gpu, device, threads))
    pick = itemgetter(*(place.number for place in named.values()), -1 if out is None else out.number)
    make = kind.maker(target.shape, target.dtype, like) if out is None else None
    known[key] = Repeat(kind, call, pick, make, said)
