"""What the checks share: arrays of every type and shape, and sumac as a writer and reader of them."""

import itertools
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

# Arrays here always have the axes depth, height, width and channels.
Array = np.ndarray[Any, np.dtype[Any]]
Comparison = tuple[str, Array, Array]
Facts = dict[str, Any]

INTEGERS = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8"]
FLOATS = ["f2", "f4", "f8"]
PICTURES = [(1, 5, 7, channels) for channels in (1, 2, 3, 4)]
SHAPES = [*PICTURES, (1, 1, 1, 1), (1, 3, 2, 17), (3, 4, 19, 1), (2, 3, 5, 1), (2, 3, 5, 3), (1, 300, 500, 3)]
COMPRESSIONS = ["none", "fast", "small"]


def run(*command: str | Path, stdin: bytes = b"") -> bytes:
    result = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed: {(result.stderr or result.stdout).decode()}")
    return result.stdout


def random_array(code: str, shape: tuple[int, ...]) -> Array:
    random = np.random.default_rng(7)
    if code in FLOATS:
        return (random.standard_normal(shape) * 100).astype(code)
    if code == "?":
        return random.random(shape) < 0.5
    return np.frombuffer(random.bytes(int(np.prod(shape)) * int(code[1])), code).reshape(shape)


def cases(codes: list[str], shapes: list[tuple[int, int, int, int]]) -> Iterator[tuple[str, Array, str]]:
    """Each type in each shape, with the compressions in turn."""
    for (code, shape), compression in zip(itertools.product(codes, shapes), itertools.cycle(COMPRESSIONS)):
        yield f"{code} {shape} {compression}", random_array(code, shape), compression


class Workshop:
    def __init__(self, sumac: Path, folder: Path) -> None:
        self.sumac = sumac
        self.folder = folder

    def write(self, array: Array, extension: str, compression: str = "fast", *options: str) -> Path:
        source, target = self.folder / "source.npy", self.folder / f"ours.{extension}"
        np.save(source, array)
        run(self.sumac, "convert", source, "-o", target, "--compression", compression, *options)
        return target

    def read(self, path: str | Path, *options: str, stdin: bytes = b"") -> Array:
        run(self.sumac, "convert", path, *options, "-o", self.folder / "read.npy", stdin=stdin)
        return np.asarray(np.load(self.folder / "read.npy"))


def corpus_files(pattern: str, variable: str = "SUMAC_CORPUS") -> list[Path]:
    folder = os.environ.get(variable)
    return sorted(Path(folder).rglob(pattern)) if folder else []


def converted(workshop: Workshop, source: Path, *options: str, extension: str = "tif") -> Path:
    target = workshop.folder / f"{len(list(workshop.folder.iterdir()))}.{extension}"
    run(workshop.sumac, "convert", source, "-o", target, *options)
    return target


def compared(label: str, seen: Facts, expected: Facts) -> Iterator[Comparison]:
    for key in sorted(seen.keys() | expected.keys()):
        yield f"{label}: {key}", np.array([str(seen.get(key))]), np.array([str(expected.get(key))])
