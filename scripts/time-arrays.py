#!/usr/bin/env python3
"""Times the reading of a compressed volume, from Zarr beside TensorStore and from .nii.gz beside NiBabel.

sumac's time is that of a whole command that finds the maximum. A peer's is that of its reading alone, in a process
that has already started. It needs NumPy, SciPy, TensorStore and NiBabel.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import tensorstore
from scipy import ndimage

SHAPE = (256, 512, 512)
RUNS = 7
CODECS: dict[str, dict[str, Any]] = {
    "Blosc": {"name": "blosc", "configuration": {"cname": "lz4", "clevel": 5, "shuffle": "shuffle"}},
    "zstd": {"name": "zstd", "configuration": {"level": 3}},
    "gzip": {"name": "gzip", "configuration": {"level": 1}},
}


def seconds_of(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def open_store(path: Path, **options: Any) -> Any:
    return tensorstore.open({"driver": "zarr3", "kvstore": f"file://{path}", **options}).result()


def read_store(path: Path) -> Any:
    return open_store(path).read().result()


def read_nifti(path: Path) -> Any:
    return np.asanyarray(nibabel.load(path).dataobj)  # type: ignore[attr-defined, unused-ignore]


def compare(sumac: Path, title: str, path: Path, peer: str, read: Callable[[Path], Any]) -> None:
    ours = partial(subprocess.check_output, [sumac, "calc", "max(a)", path])
    if int(ours()) != read(path).max():
        raise SystemExit(f"{title}: sumac and {peer} disagree")
    pairs = [(seconds_of(ours), seconds_of(partial(read, path))) for _ in range(RUNS)]
    own, theirs = (statistics.median(times) for times in zip(*pairs))
    print(f"| {title} | {own:.3f} | {peer} {theirs:.3f} | {theirs / own:.1f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sumac", type=Path, default=Path(__file__).resolve().parent.parent / "build/sumac")
    sumac = parser.parse_args().sumac
    random = np.random.default_rng(1)
    field = ndimage.zoom(random.random([side // 16 for side in SHAPE], "f4"), (4, 4, 4), order=1)
    volume = (np.kron(field, np.ones((4, 4, 4), "f4")) * 3000).astype("u2") + random.integers(0, 32, SHAPE, "u2")
    print("| file | sumac, seconds | peer | ahead |\n|---|--:|---|--:|")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        for name, codec in CODECS.items():
            grid = {"name": "regular", "configuration": {"chunk_shape": [64, 64, 64]}}
            metadata = {"shape": SHAPE, "data_type": "uint16", "chunk_grid": grid, "codecs": [codec]}
            path = Path(folder, f"{name}.zarr")
            open_store(path, metadata=metadata, create=True).write(volume).result()
            compare(sumac, f"Zarr, {name}", path, "TensorStore", read_store)
        path = Path(folder, "volume.nii.gz")
        nibabel.Nifti1Image(volume.T, np.eye(4)).to_filename(path)
        compare(sumac, "`.nii.gz`", path, "NiBabel", read_nifti)


if __name__ == "__main__":
    main()
