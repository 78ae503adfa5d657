"""FITS, NIfTI, Zarr, HDF5 and NPZ against Astropy, NiBabel, zarr-python, h5py and NumPy, in both directions."""

import importlib
import itertools
import shutil
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from peer_checks.workshop import (
    FLOATS,
    INTEGERS,
    SHAPES,
    Array,
    Comparison,
    Workshop,
    cases,
    converted,
    corpus_files,
    random_array,
)

VOLUME = (9, 37, 50, 1)


def native(array: Any) -> Array:
    plain = np.asarray(array)
    return plain.astype(plain.dtype.newbyteorder("="))


def closeness(label: str, seen: Any, expected: Any, tolerance: float) -> Comparison:
    return label, np.array([np.allclose(seen, expected, rtol=0, atol=tolerance)]), np.array([True])


def with_astropy(workshop: Workshop) -> Iterator[Comparison]:
    fits, wcs = (importlib.import_module(f"astropy.{name}") for name in ("io.fits", "wcs"))
    warnings.simplefilter("ignore")
    extensions = itertools.cycle(["fits", "fits.gz", "fits.fz", "fits.fz"])
    for (label, array, compression), extension in zip(cases([*INTEGERS, "f4", "f8"], SHAPES[:-1:2]), extensions):
        with fits.open(workshop.write(array, "fits" if array.dtype.char in "lL" else extension, compression)) as hdus:
            hdus.verify("exception")
            yield f"{extension} {label}", native(hdus[-1].data), np.moveaxis(array, 3, 0)
    theirs = workshop.folder / "theirs.fits"
    for method, code in itertools.product(["RICE_1", "GZIP_1", "GZIP_2", "HCOMPRESS_1"], ["u1", "i2", "u2", "i4", "f4", "f8"]):
        cube = random_array(code, VOLUME)[..., 0] / 3 if code in FLOATS else random_array(code, VOLUME)[..., 0] >> 2
        fits.CompImageHDU(cube, compression_type=method, tile_shape=(1, 16, 20)).writeto(theirs, overwrite=True)
        yield f"from {method} {code}", workshop.read(theirs), native(fits.getdata(theirs))
    for source in corpus_files("*.f*ts", "SUMAC_SCIENCE"):
        with fits.open(source) as hdus:
            whole = wcs.WCS(next(hdu for hdu in hdus if hdu.is_image and hdu.shape).header, naxis=2)
        if not whole.wcs.ctype[0]:
            continue
        for extension in ("fits", "fits.fz"):
            with fits.open(converted(workshop, source, "--crop", "3,5,4,4", extension=extension)) as hdus:
                seen = wcs.WCS(hdus[-1].header, naxis=2).all_pix2world(1, 2, 0)
            yield closeness(f"{source.name}, cropped", seen, whole.all_pix2world(4, 7, 0), 1e-9)


def with_nibabel(workshop: Workshop) -> Iterator[Comparison]:
    nibabel = importlib.import_module("nibabel")
    shapes = [(1, 5, 7, 1), (3, 4, 19, 1), (2, 3, 5, 2), (1, 2, 40000, 1)]
    for (label, array, compression), extension in zip(cases([*INTEGERS, "f4", "f8"], shapes), itertools.cycle(["nii", "nii.gz", "nii.gz"])):
        yield label, native(nibabel.load(workshop.write(array, extension, compression)).dataobj).T, np.moveaxis(array, 3, 0)
    rotation = np.linalg.qr(random_array("f8", (3, 3)))[0]
    affine = nibabel.affines.from_matvec(rotation * [0.7, -1.1, 3], [10, -20, 30])
    series = random_array("i2", (3, *VOLUME[:3]))
    kinds = {"nii": nibabel.Nifti2Image, "nii.gz": nibabel.Nifti1Image, "hdr": nibabel.Nifti1Pair}
    for (extension, kind), has_sform in itertools.product(kinds.items(), (False, True)):
        image = kind(series.T, None)
        image.set_qform(affine, 1)
        image.set_sform(affine + 0.25 * (np.arange(16).reshape(4, 4) < 12), 4 if has_sform else 0)
        image.header.set_xyzt_units("mm", "sec")
        image.header["pixdim"][4] = 2.5
        image.to_filename(theirs := workshop.folder / f"theirs.{extension}")
        yield f"from {extension}", workshop.read(theirs, "--frame", "2"), series[2]
        ours = nibabel.load(converted(workshop, theirs, "--each", "t", "--crop", "3,5,2,7,6,4", extension="nii.gz"))
        part = nibabel.load(theirs).slicer[3:10, 5:11, 2:6]
        yield f"{extension}, cropped", native(ours.dataobj), native(part.dataobj)
        yield closeness(f"{extension}: affine", ours.affine, part.affine, 1e-4)
        yield closeness(f"{extension}: qform", ours.get_qform() @ [0, 0, 1, 1], affine @ [3, 5, 3, 1], 1e-4)
        yield closeness(f"{extension}: time step", ours.header.get_zooms()[3], 2.5, 0)
        for between in ("nrrd", "ome.tif", "zarr"):
            path = converted(workshop, converted(workshop, theirs, "--frame", "0", extension=between), extension="nii")
            yield closeness(f"through {between}", nibabel.load(path).affine, nibabel.load(theirs).affine, 1e-4)
        yield closeness("a qform of our own", nibabel.load(path).get_qform() if not has_sform else affine, affine, 1e-4)


def zarr_layouts(zarr: Any) -> list[dict[str, Any]]:
    numcodecs = importlib.import_module("numcodecs")
    old = [numcodecs.Blosc("lz4", shuffle=2), numcodecs.Zlib(), numcodecs.GZip(), numcodecs.Zstd(), None]
    if zarr.__version__.startswith("2"):
        return [{"compressor": codec, "order": order} for codec, order in zip(old, "CFCFC")]
    codecs = zarr.codecs
    turned = [codecs.TransposeCodec(order=(2, 0, 1))]
    return [{"zarr_format": 2, "compressors": codec, "order": order} for codec, order in zip(old, "CFCFC")] + [
        {},
        {"compressors": [codecs.BloscCodec(), codecs.Crc32cCodec()], "filters": turned},
        {"shards": (8, 32, 40), "filters": turned, "serializer": codecs.BytesCodec(endian="big")},
        {"shards": {"shape": (4, 16, 60), "index_location": "start"}, "compressors": codecs.GzipCodec()},
    ]


def with_zarr(workshop: Workshop) -> Iterator[Comparison]:
    zarr = importlib.import_module("zarr")
    is_old = zarr.__version__.startswith("2")
    names = ["zarr2"] if is_old else ["zarr", "zarr2"]
    for (label, array, compression), name in zip(cases([*INTEGERS, *FLOATS, "?"], SHAPES[::2]), itertools.cycle(names)):
        ours = workshop.write(array, "zarr", compression, "--format", name, "--chunks", "4x3x2")
        yield f"{name} {label}", zarr.open_group(str(ours), mode="r")["0"][...], np.moveaxis(array, 3, 0)
    theirs = workshop.folder / "theirs.zarr"
    for layout, code in itertools.product(zarr_layouts(zarr), ["u1", "i4", "f4"]):
        shutil.rmtree(theirs, ignore_errors=True)
        options = {"shape": VOLUME[:3], "chunks": (4, 16, 20), "dtype": code, "fill_value": 3, **layout}
        stored = zarr.open_array(str(theirs), mode="w", **options) if is_old else zarr.create_array(theirs, **options)
        stored[:, :30, 22:] = random_array(code, VOLUME[:3])[:, :30, 22:]
        yield f"from {layout} {code}", workshop.read(theirs), stored[...]
    source = workshop.folder / "placed.nrrd"
    fields = 'type: uchar\ndimension: 2\nsizes: 4 4\nencoding: raw\nspacings: 2 3\naxis mins: 10 20\nunits: "um" "um"'
    source.write_bytes(f"NRRD0004\n{fields}\n\n".encode() + bytes(16))
    for name in names:
        ours = converted(workshop, source, "--crop", "1,2,2,2", "--format", name, extension="zarr")
        attributes = dict(zarr.open_group(str(ours), mode="r").attrs)
        multiscale = attributes.get("ome", attributes)["multiscales"][0]
        scale, translation = multiscale["datasets"][0]["coordinateTransformations"]
        yield closeness(f"{name}: place", scale["scale"] + translation["translation"], [3, 2, 27.5, 13], 0)
        yield f"{name}: unit", np.array([multiscale["axes"][0]["unit"]]), np.array(["micrometer"])


def with_h5py(workshop: Workshop) -> Iterator[Comparison]:
    h5py = importlib.import_module("h5py")
    for label, array, compression in cases([*INTEGERS, *FLOATS, "?"], SHAPES[1::2]):
        with h5py.File(workshop.write(array, "h5", compression)) as file:
            yield label, file["data"][...], array
        yield f"npz {label}", np.load(workshop.write(array, "npz", compression))["data"], array
    theirs = workshop.folder / "theirs.h5"
    filters: list[dict[str, Any]] = [{"compression": "gzip", "shuffle": True}, {"compression": "lzf"}, {"fletcher32": True}, {}]
    layouts: list[dict[str, Any]] = [{}, *({"chunks": (4, 16, 20), **each} for each in filters)]
    for layout, code in itertools.product(layouts, ["u1", ">i2", "f2", "f8", "?"]):
        with h5py.File(theirs, "w", userblock_size=1024) as file:
            stored = file.create_dataset("in/here", VOLUME[:3], code, fillvalue=1, **layout)
            stored[:, :30, 22:] = random_array(code.lstrip(">"), VOLUME[:3])[:, :30, 22:]
            expected = native(stored)
        yield f"from {layout} {code}", workshop.read(theirs), expected
        yield f"from {layout} {code}, piped", workshop.read("-", stdin=theirs.read_bytes()), expected
    volume = random_array("f4", VOLUME[:3])
    for save in (np.savez, np.savez_compressed):
        save(workshop.folder / "theirs.npz", first=volume + 1, second=np.asfortranarray(volume))
        yield f"from {save.__name__}", workshop.read(workshop.folder / "theirs.npz", "--part", "second"), volume
