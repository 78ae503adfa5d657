"""Does a job on arrays that are in memory, and gives a result of their kind."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from sumac import _axes, _core
from sumac._kinds import DTYPES, NUMPY, Addressable, Kind, kind_of

Table = dict[str, Any]
_ONE_PIXEL = (1,) * len(_axes.LETTERS)


class Target(NamedTuple):
    """The array that a result takes."""

    letters: str
    shape: tuple[int, ...]
    dtype: str


def opened(path: Any, options: tuple[tuple[str, str], ...], remarks: list[str]) -> _core.Array:
    os.stat(path)  # Python's own error tells a missing file from a forbidden one.
    return _core.load(path, options, remarks)


class Inputs:
    """The caller's arrays, lent to sumac. The first, or else `out`, gives the results' kind, device and stream."""

    # The array that result() has filled.
    written: _core.Array

    def __init__(self, arrays: Mapping[str, Any], axes: _axes.Axes, remarks: list[str], out: Any = None) -> None:
        self.remarks = remarks
        plain = {
            name: self._plain(name, array) for name, array in arrays.items() if not isinstance(array, str | os.PathLike)
        }
        self.like = next(iter(plain.values()), out)
        self.kind = kind_of(self.like)
        self._stream = self.kind.stream(self.like)
        self._waits = not self.kind.has_stream

        letters = _axes.of_inputs({name: tuple(array.shape) for name, array in plain.items()}, axes, remarks)
        self.lent = [
            self._lend(name, plain[name], letters[name]) if name in plain else opened(array, (), remarks)
            for name, array in arrays.items()
        ]
        for name, array in zip(arrays, self.lent):
            if 0 in array.lengths:
                raise ValueError(f"'{name}' has no samples: its shape is {tuple(plain[name].shape)}")

        self._are_named = axes is not None
        if self.lent:
            richest = max(self.lent, key=lambda array: len(array.letters))
            self._layout = richest.letters, richest.lengths
        else:
            self._layout = _axes.checked("yx" if axes is None else axes), _ONE_PIXEL
        self.has_images = any("n" in array.letters for array in self.lent)

    @staticmethod
    def _plain(name: str, array: Any) -> Any:
        try:
            return kind_of(array).plain(array)
        except TypeError as error:
            raise ValueError(f"'{name}' is no array: {error}") from None

    def _lend(self, name: str, array: Any, letters: str) -> _core.Array:
        kind = kind_of(array)
        # Another library would free its memory without regard to this stream.
        self._waits |= kind is not self.kind
        return lend(name, array, letters, kind, None if kind is self.kind else self._stream)

    def _new(self, shape: tuple[int, ...], dtype: str, letters: str) -> tuple[Any, _core.Array | None]:
        new = self.kind.new(shape, dtype, self.like, self.lent[0].gpu if self.lent else None)
        if 0 in shape:
            return new, None
        exported = self.kind.lend_to_own_stream(new) if isinstance(self.kind, Addressable) else new
        return new, _core.array_of("the result", exported, letters)

    def where(self, gpu: int | None, device: Any, threads: Any) -> _core.Where:
        if threads is not None and (not isinstance(threads, int) or not 0 < threads < 2**31):
            raise ValueError(f"threads= takes a whole number from 1, not {threads!r}")
        return _core.Where(gpu, self._stream, self._waits or gpu is None, str(device or "auto"), threads)

    def layout_of(self, lengths: tuple[int, ...]) -> tuple[str, tuple[int, ...]]:
        letters, before = self._layout
        return _axes.of_result(letters, self._are_named, before, lengths)

    def target_of(self, job: _core.Job, out: Any = None, is_sized: bool = False) -> Target | None:
        """None for lists. With `is_sized`, numbers fill an image."""
        form, lengths, dtype = job.outline(self.lent)
        if form == "lists":
            return None
        letters, shape = self.layout_of(lengths)
        if form == "numbers" and not is_sized and (out is None or tuple(getattr(out, "shape", ())) != shape):
            letters, shape = _axes.of_numbers(self.has_images, lengths)
        return Target(letters, shape, dtype)

    def result(
        self, job: _core.Job, out: Any = None, device: Any = None, threads: Any = None, is_sized: bool = False
    ) -> Any:
        target = self.target_of(job, out, is_sized)
        if target is None:
            if out is not None:
                raise ValueError("the result is a list, so it cannot go to out=")
            return self._lists(job, self.where(self.lent[0].gpu if self.lent else None, device, threads))

        letters, shape, dtype = target
        if out is None:
            new, lent = self._new(shape, dtype, letters)
        elif tuple(require_writable(out).shape) == shape:
            lent = self._lend("out", kind_of(out).plain(out), letters)
        else:
            raise ValueError(f"the result's shape is {shape}, but that of out= is {tuple(out.shape)}")
        assert lent is not None
        self.written = lent
        job.fill(self.lent, lent, self.where(lent.gpu, device, threads), self.remarks)
        return self.kind.finished(new, self.like) if out is None else out

    def _lists(self, job: _core.Job, where: _core.Where) -> Table | tuple[Table, ...]:
        tables: dict[int, Table] = {}

        def new_column(table: int, name: str, dtype: str, rows: int) -> _core.Array | None:
            columns = tables.setdefault(table, {})
            if name in columns:
                raise ValueError(f"the list would have two columns named {name!r}; give yours another name")
            columns[name], target = self._new((rows,), dtype, "x")
            return target

        job.list_into(self.lent, self.has_images, new_column, where, self.remarks)
        results = tuple(
            {name: self.kind.finished(column, self.like) for name, column in table.items()}
            for table in tables.values()
        )
        return results if len(results) > 1 else results[0]


def require_writable(out: Any) -> Any:
    if not kind_of(out).is_writable(out):
        raise ValueError(
            "out= must be a writable NumPy, PyTorch or CuPy array in native byte order, with no mask or gradient; "
            f"this {type(out).__name__} is not"
        )
    return out


def lend(name: str, array: Any, letters: str, kind: Kind = NUMPY, stream: int | None = None) -> _core.Array:
    """For work on `stream`, or else on the library's current one."""
    try:
        exported = kind.lend_to_own_stream(array) if stream is None else kind.lend(array, stream)
    except (AttributeError, BufferError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"'{name}' does not lend its samples: {error}") from None
    lent = _core.array_of(name, exported, letters)
    if lent is None:
        raise ValueError(
            f"'{name}' holds {array.dtype} on {getattr(array, 'device', 'the CPU')}, but sumac takes "
            f"{', '.join(DTYPES.values())}, on the CPU or a CUDA GPU"
        )
    return lent
