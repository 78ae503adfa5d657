"""load, save and info."""

import json
import os
from typing import Any

from sumac import _core
from sumac._calling import Inputs, lend, opened
from sumac._keywords import Recipe, options_of
from sumac._kinds import DASK, NUMPY, kind_of


def _require_path(path: Any) -> None:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"a file's name must be a str or a Path, not {type(path).__name__}")  # noqa: TRY004


def load(path: Any, keywords: dict[str, Any], remarks: list[str]) -> Any:
    _require_path(path)
    image = opened(path, options_of("load", keywords), remarks)
    job = Recipe("convert", "", (), ("a",)).job()
    _, lengths, dtype = job.outline([image])
    samples = NUMPY.new(tuple(lengths["xyzc".index(letter)] for letter in image.letters), dtype, None, None)
    job.fill([image], lend("the result", samples, image.letters), _core.Where(None, 0, True, "cpu", None), remarks)
    return samples


def info(path: Any, keywords: dict[str, Any], remarks: list[str]) -> Any:
    _require_path(path)
    os.stat(path)
    return json.loads(_core.info(path, options_of("info", keywords), remarks))


def _column(name: str, values: Any) -> _core.Array:
    kind = kind_of(values)
    values = kind.plain(values)
    if values.ndim != 1:
        raise ValueError(f"the column {name!r} must have one axis, but its shape is {tuple(values.shape)}")
    return lend(name, values, "x", kind)


def save(result: Any, path: Any, keywords: dict[str, Any], remarks: list[str]) -> None:
    if isinstance(result, str | os.PathLike) and not isinstance(path, str | os.PathLike):
        result, path = path, result  # As NumPy and most image libraries have it.
    _require_path(path)
    if kind_of(result) is DASK:
        raise ValueError("save takes an array that is in memory; write a Dask array with its to_zarr()")
    axes = keywords.pop("axes", None)
    options = options_of("save", keywords)
    if hasattr(result, "items"):
        columns = [(str(name), _column(name, values)) for name, values in result.items()]
        _core.save_list(columns, path, options, remarks)
    else:
        _core.save(Inputs({"a": result}, axes, remarks).lent[0], path, options, remarks)
