#!/usr/bin/env python3
"""Checks sumac's files against independent programs, in both directions, for each type and shape a format holds.

It also checks that they see in a converted file what they saw in the original. SUMAC_CORPUS and SUMAC_SCIENCE
add their folders' files.

It needs NumPy, tifffile, Astropy, NiBabel, h5py and zarr-python 2 or 3, and Debian's openimageio-tools, teem-apps,
pcl-tools, gdal-bin, libij-java and default-jdk-headless.
"""

import argparse
import itertools
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from peer_checks import picture_meaning, science, tiff_meaning
from peer_checks.workshop import (
    FLOATS,
    INTEGERS,
    PICTURES,
    SHAPES,
    Array,
    Comparison,
    Workshop,
    cases,
    random_array,
    run,
)

UNU = shutil.which("unu") or "teem-unu"


def with_numpy(workshop: Workshop) -> Iterator[Comparison]:
    for label, array, _ in cases([*INTEGERS, *FLOATS, "?"], SHAPES):
        yield label, np.load(workshop.write(array, "npy")), array
        np.save(workshop.folder / "theirs.npy", np.asfortranarray(array.astype(array.dtype.newbyteorder(">"))))
        yield f"{label}, Fortran and big-endian", workshop.read(workshop.folder / "theirs.npy"), array
    for label, array, _ in cases(["u1", "i4", "f8"], PICTURES[:1]):
        for extension, delimiter in (("csv", ","), ("tsv", "\t"), ("txt", None)):
            yield (
                f"{label} {extension}",
                np.loadtxt(workshop.write(array, extension), array.dtype, delimiter=delimiter),
                array,
            )
    grid = random_array("f4", PICTURES[0])
    source = workshop.write(grid, "tif")
    run(workshop.sumac, "mask", "a > 0", source, "--batch", "-o", workshop.folder / "list.npy")
    rows = np.load(workshop.folder / "list.npy")
    yield "list values", rows["value"], grid[grid > 0]
    yield "list positions", grid[0, rows["y"], rows["x"], 0], grid[grid > 0]
    yield "list files", rows["file"], np.full(len(rows), str(source))


def with_tifffile(workshop: Workshop) -> Iterator[Comparison]:
    theirs = workshop.folder / "theirs.tif"
    layouts: Iterator[dict[str, Any]] = itertools.cycle(
        [
            {},
            {"byteorder": ">", "bigtiff": True},
            {"tile": (16, 32), "compression": "zlib"},
            {"rowsperstrip": 2, "compression": "zlib", "byteorder": ">"},
            {"planarconfig": "separate"},
            {"planarconfig": "separate", "tile": (16, 16)},
            {"planarconfig": "separate", "rowsperstrip": 3, "compression": "zlib"},
        ]
    )
    for (label, array, compression), layout in zip(cases([*INTEGERS, *FLOATS], SHAPES), layouts):
        yield label, tifffile.imread(workshop.write(array, "tif", compression)), array
        options = {"planarconfig": "contig", **layout} if array.shape[3] > 1 else {**layout, "planarconfig": None}
        pages = np.moveaxis(array, 3, 1) if options["planarconfig"] != "contig" else array
        tifffile.imwrite(theirs, pages, photometric="minisblack", **options)
        yield f"{label}, from {layout}", workshop.read(theirs), array
    stack = random_array("u2", (3, 6, 20, 2))
    flavours: list[dict[str, Any]] = [{"imagej": True}, {"imagej": True, "truncate": True}, {"ome": True}, {}]
    for flavour in flavours:
        tifffile.imwrite(theirs, np.moveaxis(stack, 3, 1), metadata={"axes": "ZCYX"}, **flavour)
        yield f"channels as pages, {flavour}", workshop.read(theirs), stack
    tifffile.imwrite(
        theirs, stack[..., 0], imagej=True, resolution=(4, 4), metadata={"axes": "ZYX", "spacing": 1.5, "unit": "um"}
    )
    run(workshop.sumac, "convert", theirs, "-o", workshop.folder / "ours.tif")
    with tifffile.TiffFile(workshop.folder / "ours.tif") as ours:
        yield "a calibrated stack", ours.asarray(), stack[..., :1]
        yield "its spacing", np.array([(ours.imagej_metadata or {})["spacing"]]), np.array([1.5])


def with_openimageio(workshop: Workshop) -> Iterator[Comparison]:
    def oiiotool(source: Path, target: Path, *options: str) -> Path:
        run("oiiotool", "--native", "--no-autopremult", source, *options, "-o", target)
        return target

    grey_and_colour = PICTURES[::2]
    formats = {
        "png": (["u1", "u2"], [*PICTURES, SHAPES[-1]]),
        "pnm": (["u1"], grey_and_colour),
        "pfm": (["f4"], grey_and_colour),
        "exr": (["f2", "f4", "u4"], [*grey_and_colour, PICTURES[3], SHAPES[-1]]),
        "tif": (["u1", "u2", "u4", "i1", "i2", "i4", "f4", "f8"], PICTURES),
    }
    plain = workshop.folder / "plain.tif"
    for extension, (codes, shapes) in formats.items():
        for label, array, compression in cases(codes, shapes):
            ours = workshop.write(array, extension, compression)
            seen = tifffile.imread(oiiotool(ours, plain, "--compression", "none", "--attrib", "tiff:half", "1"))
            yield f"{extension} {label}", seen, array
    for extension, codes in {
        "png": ["u1", "u2"],
        "exr": ["f2", "f4"],
        "tga": ["u1"],
        "bmp": ["u1"],
        "tif": ["u2", "f4"],
    }.items():
        for label, array, _ in cases(codes, [PICTURES[2], SHAPES[-1]]):
            theirs = oiiotool(
                workshop.write(array, "exr" if extension == "exr" else "tif"), workshop.folder / f"theirs.{extension}"
            )
            yield f"from {extension} {label}", workshop.read(theirs), array
    jpeg = workshop.write(random_array("u1", PICTURES[2]), "jpg")
    yield "jpg", tifffile.imread(oiiotool(jpeg, plain, "--compression", "none")), workshop.read(jpeg)


def with_unu(workshop: Workshop) -> Iterator[Comparison]:
    for label, array, compression in cases([*INTEGERS, *FLOATS, "?"], SHAPES):
        stored = array.astype({"e": "f4", "?": "u1"}.get(array.dtype.char, array.dtype))
        ours = workshop.write(array, "nrrd", compression)
        raw = run(UNU, "save", "-i", ours, "-f", "nrrd", "-e", "raw", "-en", "little")
        yield label, np.frombuffer(raw.split(b"\n\n", 1)[1], stored.dtype), stored
        flipped = run(UNU, "flip", "-a", "1" if array.shape[3] > 1 else "0", stdin=run(workshop.sumac, "convert", ours))
        yield f"{label}, flipped in a pipe", workshop.read("-", stdin=flipped).astype(stored.dtype), stored[:, :, ::-1]
        run(UNU, "save", "-i", ours, "-f", "nrrd", "-e", "gzip", "-en", "big", "-o", workshop.folder / "theirs.nhdr")
        yield f"{label}, detached", workshop.read(workshop.folder / "theirs.nhdr"), array


def with_pcl(workshop: Workshop) -> Iterator[Comparison]:
    theirs = workshop.folder / "theirs.pcd"

    def as_text(path: Path) -> Array:
        run("pcl_convert_pcd_ascii_binary", path, theirs, "0", "17")
        return np.loadtxt(theirs, skiprows=11)

    for label, array, compression in cases(["f4", "f8"], [(1, 5, 7, 3), (1, 1, 9, 3), (1, 40, 50, 3)]):
        points = array.round()
        ours = workshop.write(points, "pcd", compression, "--dtype", f"f{8 * points.itemsize}")
        yield label, as_text(ours).astype(points.dtype), points
        for encoding in "012":
            run("pcl_convert_pcd_ascii_binary", ours, theirs, encoding)
            yield f"{label}, from encoding {encoding}", workshop.read(theirs), points
    surface = random_array("f4", (1, 6, 8, 3))
    surface[0, 2, 3] = np.nan
    source = workshop.write(surface, "tif")
    for extension in ("npy", "pcd", "ply"):
        run(workshop.sumac, "normals", source, "--curvature", "--points", "-o", workshop.folder / f"normals.{extension}")
    fields = np.load(workshop.folder / "normals.npy").reshape(-1, 7)[:, [4, 5, 6, 0, 1, 2, 3]]
    yield "normals", as_text(workshop.folder / "normals.pcd").astype("f4"), fields
    run("pcl_ply2pcd", workshop.folder / "normals.ply", workshop.folder / "from-ply.pcd")
    yield (
        "normals without holes",
        as_text(workshop.folder / "from-ply.pcd").astype("f4"),
        fields[np.isfinite(fields).all(1)],
    )


PEERS: dict[str, Callable[[Workshop], Iterator[Comparison]]] = {
    "numpy": with_numpy,
    "tifffile": with_tifffile,
    "openimageio": with_openimageio,
    "unu": with_unu,
    "pcl": with_pcl,
    "gdal": tiff_meaning.with_gdal,
    "imagej": tiff_meaning.with_imagej,
    "tiff-tags": tiff_meaning.with_tag_readers,
    "attributes": picture_meaning.with_openimageio,
    "astropy": science.with_astropy,
    "nibabel": science.with_nibabel,
    "zarr": science.with_zarr,
    "h5py": science.with_h5py,
}


def agree(seen: Array, expected: Array) -> bool:
    """Programs differ in which axes of length 1 they keep, and some give a flat list."""
    same_axes = seen.squeeze().shape in (
        expected.squeeze().shape,
        (expected.size,),
        expected.reshape(-1, expected.shape[-1]).shape,
    )
    same_values = np.array_equal(seen.ravel(), expected.ravel(), equal_nan=expected.dtype.kind == "f")
    return same_axes and same_values and seen.dtype == expected.dtype


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sumac", type=Path, default=Path(__file__).resolve().parent.parent / "build/sumac")
    parser.add_argument("--only", choices=PEERS, action="append", help="check against this peer only")
    arguments = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for peer in arguments.only or PEERS:
            comparisons = list(PEERS[peer](Workshop(arguments.sumac.resolve(), Path(folder))))
            wrong = [(label, seen, expected) for label, seen, expected in comparisons if not agree(seen, expected)]
            print(f"{peer}: {len(comparisons) - len(wrong)} of {len(comparisons)} agree")
            for label, seen, expected in wrong:
                how = f"{seen}, not {expected}" if seen.dtype.kind == "U" else f"{seen.dtype} {seen.shape}"
                print(f"  differs: {label}, seen as {how}")
            failures += len(wrong)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
