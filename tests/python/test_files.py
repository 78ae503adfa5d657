"""load, save and info."""

import json

import numpy as np
import pytest
from support import ROOT, assert_same_bytes, noise

import sumac

DATA = ROOT / "data"


@pytest.mark.parametrize(
    "name, keywords, flags",
    [
        ("room.png", {}, ""),
        ("spots.nrrd", {"crop": (1, 2, 3, 20, 5, 6)}, "--crop 1,2,3,20,5,6"),
        ("stack.tif", {"crop": (0, 0, 4, 4)}, "--crop 0,0,4,4"),
        ("diffuse.exr", {"channels": ["B", "R"]}, "--channels B,R"),
    ],
)
def test_load_is_convert_to_npy(program, name, keywords, flags):
    assert_same_bytes(sumac.load(DATA / name, **keywords), program("convert", DATA / name, *flags.split()))


def test_nodata_becomes_nan():
    depth = sumac.load(DATA / "depth.png")
    np.testing.assert_array_equal(sumac.load(DATA / "depth.png", nodata=0), np.where(depth == 0, np.nan, depth))


@pytest.mark.parametrize(
    "name, keywords, flags",
    [
        ("a.png", {"compression": "small"}, "--compression small"),
        ("a.png", {"dtype": "u8"}, "--dtype u8"),
        ("a.exr", {"names": ["X", "Y", "Z"], "dtype": np.float16}, "--names X,Y,Z --dtype f16"),
        ("a.tif", {"format": "imagej"}, "--format imagej"),
    ],
)
def test_save_writes_the_programs_file(library, program, tmp_path, name, keywords, flags):
    array = noise((9, 20, 3), np.uint16)
    program("convert", array, *flags.split(), "-o", name)
    sumac.save(library.put(array), tmp_path / f"own-{name}", **keywords)
    assert (tmp_path / f"own-{name}").read_bytes() == (tmp_path / name).read_bytes()


def test_save_takes_axes_chunks_and_the_path_first(tmp_path):
    array = noise((2, 9, 20))
    sumac.save(tmp_path / "a.zarr", array, axes="cyx", chunks=(8, 4))
    assert_same_bytes(sumac.load(tmp_path / "a.zarr"), np.moveaxis(array, 0, -1))
    assert json.loads((tmp_path / "a.zarr/0/zarr.json").read_text())["chunk_grid"]["configuration"] == {
        "chunk_shape": [1, 4, 8]
    }


def test_save_a_list(library, tmp_path):
    array = library.put(np.array([[0, 7], [9, 0]], np.uint8))
    sumac.save(sumac.mask("a", array), tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_text() == "x,y,value\n1,0,7\n0,1,9\n"
    sumac.save(sumac.mask("a > 9", array), tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_text() == "x,y,value\n"


@pytest.mark.parametrize("header", [False, True])
def test_info_is_the_programs(program, tmp_path, header):
    program("info", DATA / "fireflies.exr", "--json", *["--header"] * header, "-o", "info.json")
    assert sumac.info(DATA / "fireflies.exr", header=header) == json.loads((tmp_path / "info.json").read_text())


def test_a_file_as_an_input_keeps_its_geometry(tmp_path):
    path = tmp_path / "two.nrrd"
    path.write_text("NRRD0004\ntype: uint8\ndimension: 2\nsizes: 2 1\nspacings: 3 5\nencoding: ascii\n\n1 2\n")
    assert sumac.stats(path, physical=True)["size"].tolist() == [30]
    assert sumac.calc("a * b", np.ones((2, 1, 2)), path, axes="nyx").tolist() == [[[1, 2]], [[1, 2]]]


def test_an_image_beyond_memory_has_a_header_but_does_not_load(tmp_path):
    import zarr

    zarr.create_array(tmp_path / "vast.zarr", shape=(2_000_000, 2_000_000), chunks=(500, 500), dtype="u2")
    assert sumac.info(tmp_path / "vast.zarr", header=True)["width"] == 2_000_000
    assert sumac.load(tmp_path / "vast.zarr", crop=(9, 9, 3, 1)).tolist() == [[0, 0, 0]]
    with pytest.raises(MemoryError, match="vast.zarr"):
        sumac.load(tmp_path / "vast.zarr")


def test_files_raise_os_error(tmp_path):
    (tmp_path / "cut.png").write_bytes((DATA / "page.png").read_bytes()[:500])
    for read in (sumac.load, sumac.info, sumac.sat):
        with pytest.raises(FileNotFoundError, match="absent.png"):
            read(tmp_path / "absent.png")
        with pytest.raises(OSError, match="cut.png"):
            read(tmp_path / "cut.png")
    with pytest.raises(OSError, match="cut.png/a.png"):
        sumac.save(noise((2, 2), np.uint8), tmp_path / "cut.png/a.png")
    with pytest.raises(ValueError, match="xyzzy"):
        sumac.save(noise((2, 2)), tmp_path / "a.xyzzy")
