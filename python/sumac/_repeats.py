"""A call that differs from an earlier one only in its samples. Working out its arguments again would take longer than
a GPU's kernels do."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from sumac import _core
from sumac._calling import Inputs, Target, lend, require_writable
from sumac._keywords import recipe_of
from sumac._kinds import Kind

_MOST_KEPT = 256
_EXACT = (str, int, bool, type(None))


class Repeat(NamedTuple):
    kind: Kind
    job: _core.Job
    # Each input's name, place among the call's arrays, and axes.
    inputs: list[tuple[str, int, str]]
    target: Target
    out: int | None
    device: str
    threads: int | None
    remarks: list[str]

    def __call__(self, arrays: list[Any], remarks: list[str]) -> Any:
        kind, job, inputs, (letters, shape, dtype), out, device, threads, said = self
        remarks += said
        lent = [lend(name, kind.plain(arrays[place]), axes, kind) for name, place, axes in inputs]
        first, gpu = arrays[inputs[0][1]], lent[0].gpu
        result = kind.new(shape, dtype, first, gpu) if out is None else require_writable(arrays[out])
        target = lend("out", result, letters, kind)
        where = _core.Where(target.gpu, kind.stream(first), gpu is None, device, threads)
        job.fill(lent, target, where, remarks)
        return kind.finished(result, first) if out is None else result


known: dict[Hashable, Repeat] = {}
# Those of earlier calls that could be repeated.
_array_types: set[type] = set()


def key_of(command: str, values: Iterable[Any], names: Iterable[str]) -> tuple[Hashable, list[Any]]:
    """Also gives the arrays among the values. The key is None if a value is of a kind that could hide a difference."""
    parts: list[Any] = [command, tuple(names)]
    arrays = []
    for value in values:
        kind = type(value)
        if kind in _EXACT:
            parts += kind, value
        elif kind is float or (kind in (tuple, list) and all(type(part) in (float, *_EXACT) for part in value)):
            parts += kind, repr(value)
        elif kind in _array_types and (shape := value.shape):
            parts += kind, (shape, value.dtype)
            arrays.append(value)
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
    if not inputs.kind.lends_results or not inputs.lent:
        return
    _array_types.add(type(inputs.like))
    key, arrays = key_of(command, (*arguments, *keywords.values()), keywords)
    if key is None or any(type(array) is not type(inputs.like) for array in arrays):
        return
    places = map(_Place, range(len(arrays)))
    script, *positional = (next(places) if type(value) in _array_types else value for value in arguments)
    given: dict[str, Any] = {
        name: next(places) if type(value) in _array_types else value for name, value in keywords.items()
    }
    out, device, threads = given.pop("out", None), given.pop("device", None), given.pop("threads", None)
    for name in ("axes", "values"):
        given.pop(name, None)
    recipe, named = recipe_of(command, script, tuple(positional), given, None)
    if recipe.reads_a_file or not all(isinstance(place, _Place) for place in named.values()):
        return
    if len(known) >= _MOST_KEPT:
        known.clear()
    sources = [(name, place.number, lent.letters) for (name, place), lent in zip(named.items(), inputs.lent)]
    out_place = None if out is None else out.number
    known[key] = Repeat(inputs.kind, recipe.job(), sources, target, out_place, str(device or "auto"), threads, said)
