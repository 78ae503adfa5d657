"""The lists of a Dask array: each block's own, joined into the whole image's.

The images are those of a command's expressions, by option, with the axes c, z, y, x and the same chunks. The first
input is under "". A header has the name and type of each column that the whole list must have.
"""

import itertools
from collections.abc import Callable
from typing import Any

import dask
import numpy as np

from sumac._functions import function_named
from sumac._kinds import DTYPES

Images = dict[str, list[Any]]
Header = list[tuple[str, str]]
Table = dict[str, Any]

_mask, _stats = function_named("mask"), function_named("stats")
_PREDICATE = "the expression"
_SIDES = dict(zip("xyz", "whd"))


def _tables(work: Callable[..., Table], images: Images) -> list[Table]:
    """Calls `work` with each block's corner, and with its planes by option."""
    chunks = next(iter(images.values()))[0].chunks[1:]
    starts = [[0, *itertools.accumulate(lengths[:-1])] for lengths in chunks]
    blocks = {option: [image.to_delayed(optimize_graph=False)[0] for image in some] for option, some in images.items()}
    tasks = [
        dask.delayed(_on_planes)(
            work,
            {axis: along[at] for axis, along, at in zip("zyx", starts, place)},
            {option: [image[place] for image in some] for option, some in blocks.items()},
        )
        for place in np.ndindex(*map(len, chunks))
    ]
    return list(dask.compute(*tasks))


def _on_planes(work: Callable[..., Table], corner: dict[str, int], blocks: Images) -> Table:
    planes = {option: [plane for block in some for plane in block] for option, some in blocks.items()}
    return {name: np.asarray(getattr(column, "get", column.copy)()) for name, column in work(corner, planes).items()}


def _joined(tables: list[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def _numbered(prefix: str, planes: list[Any]) -> dict[str, Any]:
    return {f"{prefix}{number}": plane for number, plane in enumerate(planes)}


def _named(columns: list[Any], header: Header) -> Table:
    return {name: column.astype(DTYPES[dtype]) for (name, dtype), column in zip(header, columns, strict=True)}


def _count_block(corner: dict[str, int], planes: Images) -> Table:
    return {"count": _mask(planes[_PREDICATE][0], count=True, axes="zyx").reshape(1)}


def count(images: Images) -> Any:
    return _joined(_tables(_count_block, {_PREDICATE: images[_PREDICATE]}))["count"].sum()


def _mask_block(corner: dict[str, int], planes: Images) -> Table:
    table = _mask(planes[_PREDICATE][0], emit=_numbered("v", planes["--emit"]), axes="zyx")
    table.setdefault("z", table["x"] * 0)
    return {name: column + corner[name] if name in corner else column for name, column in table.items()}


def mask(images: Images, header: Header) -> Table:
    emitted = images.get("--emit", images[""])
    rows = _joined(_tables(_mask_block, {_PREDICATE: images[_PREDICATE], "--emit": emitted}))
    order = np.lexsort([rows[axis] for axis in "xyz"])
    positions = "xyz" if emitted[0].shape[1] > 1 else "xy"
    return _named([rows[name][order] for name in (*positions, *(name for name in rows if name[0] == "v"))], header)


def _stats_block(corner: dict[str, int], planes: Images) -> Table:
    measured = _numbered("v", planes["--of"])
    weight = {"w": planes["--weight"][0]} if "--weight" in planes else {}
    if weight:
        measured |= {"w": "w"} | {f"w{axis}": f"w * ({axis} + {start})" for axis, start in corner.items()}
    table: Table = _stats(
        by=_numbered("k", planes.get("--by", [])),
        of=measured,
        where=planes.get("--where", [None])[0],
        values=weight,
        precision="f64",
        axes="zyx",
    )
    zeros = table["n"] * 0
    table = {"z": zeros * 0.0, "box_z": zeros, "box_d": zeros + 1} | table
    for axis, start in corner.items():
        table[axis] = table[axis] + start
        table[f"box_{axis}"] = table[f"box_{axis}"] + start
    return table


class _Groups:
    """The blocks' rows, sorted so that those of one key stand together."""

    def __init__(self, rows: Table, keys: list[str]) -> None:
        order = np.lexsort([rows[key] for key in reversed(keys)]) if keys else np.arange(len(rows["n"]))
        self.rows = {name: column[order] for name, column in rows.items()}
        starts = np.arange(len(order)) == 0
        for key in keys:
            starts[1:] |= self.rows[key][1:] != self.rows[key][:-1]
        self.starts = np.flatnonzero(starts)
        self._group_of_row = np.cumsum(starts) - 1

    def fold(self, function: np.ufunc, values: Any) -> Any:
        return function.reduceat(values, self.starts)

    def total(self, name: str) -> Any:
        values = self.rows[name]
        sums = self.fold(np.add, values)
        if values.dtype.kind != "f" and np.any(abs(self.fold(np.add, values.astype(float)) - sums) > 2.0**63):
            raise ValueError("a key's sum does not fit in 64 bits; convert the values to floats first")
        return sums

    def mean(self, values: Any, weights: Any) -> Any:
        return self.fold(np.add, np.where(weights > 0, values * weights, 0)) / self.fold(np.add, weights)

    def figures(self, value: str) -> list[Any]:
        """valid, sum, mean, std, min and max."""
        valid, means, deviations = (self.rows[f"{figure}_{value}"] for figure in ("valid", "mean", "std"))
        count, total = self.total(f"valid_{value}"), self.total(f"sum_{value}")
        mean = total / count
        variance = self.mean(deviations**2 + (means - mean[self._group_of_row]) ** 2, valid)
        least, most = self.fold(np.fmin, self.rows[f"min_{value}"]), self.fold(np.fmax, self.rows[f"max_{value}"])
        return [count, total, mean, np.sqrt(variance), least, most]


def stats(images: Images, header: Header) -> Table:
    objects = images.pop("--objects", [])
    if key_images := objects + images.get("--by", []):
        images["--by"] = key_images
    images.setdefault("--of", images.pop(""))
    rows = _joined(_tables(_stats_block, images))

    keys = [f"k{number}" for number in range(len(key_images))]
    counts = rows["n"] > 0
    for key in keys[: len(objects)]:
        counts &= rows[key] != 0
    if not keys and not counts.any():
        counts[0] = True  # The whole image has its row even so.
    groups = _Groups({name: column[counts] for name, column in rows.items()}, keys)
    rows = groups.rows

    extent = dict(zip("zyx", images["--of"][0].shape[1:]))
    axes = "xyz" if extent["z"] > 1 else "xy"
    pixels = groups.total("n")
    firsts = [groups.fold(np.minimum, rows[f"box_{axis}"]) for axis in axes]
    ends = [groups.fold(np.maximum, rows[f"box_{axis}"] + rows[f"box_{_SIDES[axis]}"]) for axis in axes]
    columns = [rows[key][groups.starts] for key in keys] + [pixels]
    with np.errstate(all="ignore"):
        if "--weight" in images:
            weight = groups.total("sum_w")
            columns += [np.where(weight == 0, np.nan, groups.total(f"sum_w{axis}") / weight) for axis in axes]
        else:
            columns += [groups.mean(rows[axis], rows["n"]) for axis in axes]
        columns += firsts + [end - first for first, end in zip(firsts, ends)]
        for number in range(sum(image.shape[0] for image in images["--of"])):
            columns += groups.figures(f"v{number}")
    if header[-1][0] == "edge":
        touches = [(first == 0) | (end == extent[axis]) for axis, first, end in zip(axes, firsts, ends)]
        columns.append(np.any(touches, axis=0) & (pixels > 0))
    return _named(columns, header)
