"""Dask arrays. Each block is computed as a part of the whole image, with the margin that the work needs."""

import itertools
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize, overlap

from sumac import _axes, _core, _merging
from sumac._calling import Inputs
from sumac._keywords import Recipe
from sumac._kinds import DASK, DTYPES, NUMPY, kind_of

# Within this file, every array has all five axes.
_ORDER = "nczyx"
_SPATIAL = (4, 3, 2)
_REMEDY = "Call compute() on the array first, or give its store to the sumac program, which streams"


class _BlockWork(NamedTuple):
    """What a worker needs. Triples are x, y, z."""

    recipe: Recipe
    expression: int | None
    wholes: list[tuple[int, ...]]
    edges: list[list[int]]
    margin: list[int]
    device: Any
    threads: Any

    def __call__(self, *blocks: Any, block_id: tuple[int, ...]) -> Any:
        spans = [edges[block_id[axis] : block_id[axis] + 2] for axis, edges in zip(_SPATIAL, self.edges)]
        origin = [max(start - margin, 0) for (start, _), margin in zip(spans, self.margin)]
        job = _job_for(self.recipe, self.expression).on_block(origin, self.wholes)
        inputs = Inputs(dict(zip(self.recipe.names, blocks)), _ORDER, [])
        image = inputs.result(job, device=self.device, threads=self.threads)
        x, y, z = (slice(start - first, end - first) for (start, end), first in zip(spans, origin))
        return image[:, :, z, y, x]


def _job_for(recipe: Recipe, expression: int | None) -> _core.Job:
    return recipe.job() if expression is None else recipe.job().expressions()[expression][1]


def _stand_in(name: str, array: Any) -> Any:
    """An array of the same shape and type, which takes no memory."""
    if isinstance(array, str | os.PathLike) or kind_of(array) not in (DASK, NUMPY):
        raise ValueError(f"'{name}' cannot go with a Dask array; give a Dask or NumPy array")
    if kind_of(array) is NUMPY:
        return NUMPY.plain(array)
    if np.isnan(array.shape).any():
        raise ValueError(f"the shape of '{name}' is not known; call its compute_chunk_sizes() first")
    empty = da.utils.meta_from_array(array)
    dtype = NUMPY.plain(empty).dtype if isinstance(empty, np.ndarray) else array.dtype
    return np.broadcast_to(np.zeros((), dtype), array.shape)


def _with_all_axes(array: Any, letters: str) -> Any:
    ordered = da.asanyarray(array).transpose([letters.index(letter) for letter in _ORDER if letter in letters])
    return ordered[tuple(slice(None) if letter in letters else None for letter in _ORDER)]


def _with_axes(array: Any, letters: str) -> Any:
    kept = [letter for letter in _ORDER if letter in letters]
    array = array[tuple(slice(None) if letter in letters else 0 for letter in _ORDER)]
    return array.transpose([kept.index(letter) for letter in letters])


class _Blocks:
    def __init__(
        self, recipe: Recipe, arrays: Mapping[str, Any], axes: _axes.Axes, device: Any, threads: Any, remarks: list[str]
    ) -> None:
        self._recipe, self._device, self._threads = recipe, device, threads
        self.inputs = Inputs({name: _stand_in(name, array) for name, array in arrays.items()}, axes, remarks)
        self._arrays = [_with_all_axes(array, lent.letters) for array, lent in zip(arrays.values(), self.inputs.lent)]
        # Those of the first Dask array that spans the axis.
        ranked = [array for array, given in zip(self._arrays, arrays.values()) if kind_of(given) is DASK]
        self._chunks = [
            tuple(filter(None, max((array.chunks[axis] for array in ranked + self._arrays), key=sum)))
            for axis in range(len(_ORDER))
        ]

    def image(self, expression: int | None = None) -> Any:
        """Of the job, or of one of its expressions."""
        job = _job_for(self._recipe, expression)
        form, lengths, dtype = job.outline(self.inputs.lent)
        try:
            reach = job.reach(self.inputs.lent)
        except ValueError as error:
            raise ValueError(f"{error}. {_REMEDY}") from None
        if form != "image":
            raise ValueError(f"the result does not vary with position, so it cannot be done block by block. {_REMEDY}")

        chunks = [*self._chunks]
        chunks[1] = (lengths[3],)
        wanted = tuple(chunks)
        margin = [min(far, length) for far, length in zip(reach, lengths)]
        for axis, depth in zip(_SPATIAL, margin):
            chunks[axis] = ensure_minimum_chunksize(depth, chunks[axis])

        def widened(array: Any) -> Any:
            spans = [axis != 1 and length > 1 for axis, length in enumerate(array.shape)]
            array = array.rechunk(tuple(own if spanned else -1 for own, spanned in zip(chunks, spans)))
            depths = {axis: depth for axis, depth in zip(_SPATIAL, margin) if array.numblocks[axis] > 1}
            return overlap(array, depths, boundary="none") if any(depths.values()) else array

        edges = [[0, *itertools.accumulate(chunks[axis])] for axis in _SPATIAL]
        wholes = [lent.lengths[:3] for lent in self.inputs.lent]
        work = _BlockWork(self._recipe, expression, wholes, edges, margin, self._device, self._threads)
        meta = np.empty((0,) * len(_ORDER), DTYPES[dtype])
        blocks = da.map_blocks(work, *map(widened, self._arrays), chunks=tuple(chunks), meta=meta, token="sumac")
        return blocks.rechunk(wanted)

    def images_by_option(self) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        for number, (option, _) in enumerate(self._recipe.job().expressions()):
            found.setdefault(option, []).append(self.image(number)[0])
        return found


def result(
    recipe: Recipe, arrays: Mapping[str, Any], axes: _axes.Axes, device: Any, threads: Any, remarks: list[str]
) -> Any:
    job = recipe.job()
    blocks = _Blocks(recipe, arrays, axes, device, threads, remarks)
    form, lengths, _ = job.outline(blocks.inputs.lent)
    if recipe.command not in ("mask", "stats"):
        if form == "lists":
            raise ValueError(f"{recipe.command} cannot make a list block by block; only mask and stats can. {_REMEDY}")
        return _with_axes(blocks.image(), blocks.inputs.layout_of(lengths)[0])

    if blocks.inputs.has_images:
        raise ValueError(f"{recipe.command} takes one Dask image at a time, so axes= cannot have n")
    images = blocks.images_by_option()
    if form == "numbers":
        return _merging.count(images)
    header = job.header(blocks.inputs.lent)
    if recipe.command == "mask":
        return _merging.mask(images, header)

    extras = [word.strip() for flag, words in recipe.options if flag == "--with" for word in words.split(",")]
    for word in extras:
        if word != "edge":
            raise ValueError(f"with_= {word!r} cannot be done block by block. {_REMEDY}")
    if any(flag == "--emit" for flag, _ in recipe.options):
        raise ValueError("emit= cannot be done block by block; compute that column from the result")
    if any(image.dtype == bool for image in images.get("--objects", [])):
        raise ValueError(f"objects= of a test needs label, which cannot be done block by block. {_REMEDY}")
    table = _merging.stats(images, header)
    if len(table["n"]) == 0:
        return table
    kept = Inputs(table, "x", remarks).result(job.row_test(list(table), lengths[:3]))
    return {name: column[kept] for name, column in table.items()}
