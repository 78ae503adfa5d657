"""Each function gives the program's bytes."""

import numpy as np
import pytest
from support import assert_same_bytes, assert_same_list, noise

import sumac

GREY = noise((37, 53), np.uint8)
REAL = noise((37, 53))
COLOUR = noise((21, 34, 3), np.uint16)
VOLUME = noise((7, 11, 19))
KEYS = (noise((37, 53), seed=2) // 20).astype(np.int32)
DEPTH = (1000 + noise((37, 53)) + 5 * np.arange(53)).astype(np.uint16)


def device_of(library):
    return "cuda" if library.name.endswith("cuda") else "cpu"


def call(library, function, arguments, keywords):
    def put(value):
        return library.put(value) if isinstance(value, np.ndarray) else value

    return getattr(sumac, function)(*map(put, arguments), **{name: put(value) for name, value in keywords.items()})


IMAGES = [
    ("sat", [GREY], {}, ""),
    ("sat", [VOLUME], {"pad": True}, "--pad"),
    ("sat", [COLOUR], {"dtype": np.int32}, "--dtype i32"),
    ("moments", [COLOUR], {"origin": (1, 2.5, 3)}, "--origin 1,2.5,3"),
    ("moments", [REAL], {"radius": 2, "dtype": "float32"}, "--radius 2 --dtype f32"),
    ("scan", [REAL], {"op": "max", "axis": "y", "reverse": True}, "--op max --axis y --reverse"),
    ("scan", [VOLUME], {"op": "p90", "axis": "z", "last": True}, "--op p90 --axis z --last"),
    ("scan", [GREY], {"init": 5, "exclusive": True}, "--init 5 --exclusive"),
    (
        "normals",
        [DEPTH],
        {"intrinsics": [50, 50, 26, 18], "depth_scale": 1000, "curvature": True},
        "--intrinsics 50,50,26,18 --depth-scale 1000 --curvature",
    ),
    ("calc", ["a > k * boxmean(a, r)", GREY], {"k": 0.85, "r": 12}, "-D k=0.85 -D r=12"),
    ("calc", ["luma(a)", COLOUR], {"precision": "f64"}, "--precision f64"),
    ("calc", ["[a, gauss(A, 1.5) - b]", REAL, GREY], {}, ""),
    ("calc", ["label(a > 60)", VOLUME], {"connectivity": 6, "periodic": "xz"}, "--connectivity 6 --periodic xz"),
    ("calc", ["a > 50 ? a : nan", REAL], {"dtype": "u8", "fill": 7}, "--dtype u8 --fill 7"),
    ("run", ['calc "a * k" | moments --radius 1 | calc "a[2]"', REAL], {"k": 3}, "-D k=3"),
]


@pytest.mark.parametrize("function, arguments, keywords, flags", IMAGES)
def test_images(library, program, function, arguments, keywords, flags):
    found = call(library, function, arguments, keywords)
    assert library.owns(found)
    assert_same_bytes(library.get(found), program(function, *arguments, *flags.split(), device=device_of(library)))


LISTS = [
    ("mask", ["all(a > around(a))", VOLUME], {}, ""),
    ("mask", ["a[0] > 90", COLOUR], {"emit": {"both": "a[1:]", "row": "y"}}, "--emit both=a[1:] --emit row=y"),
    ("mask", ["a > 100", GREY], {}, ""),
    ("split", [REAL, KEYS], {"by": "b", "max": "a", "where": "b>0"}, "--by b --max a --where b>0"),
    ("stats", [COLOUR], {}, ""),
    (
        "stats",
        [GREY],
        {"objects": "a>otsu(a)", "with_": ["median", "shape"], "having": "n>=least", "least": 3},
        "--objects a>otsu(a) --with median,shape --having n>=least -D least=3",
    ),
    ("stats", [REAL, KEYS], {"by": ["b", "half=y>18"], "of": {"v": "a*2"}}, "--by b --by half=y>18 --of v=a*2"),
    ("run", ['calc "boxmax(a, 1)" | mask "a > 99"', REAL], {}, ""),
]


@pytest.mark.parametrize("function, arguments, keywords, flags", LISTS)
def test_lists(library, program, function, arguments, keywords, flags):
    found = call(library, function, arguments, keywords)
    assert all(map(library.owns, found.values()))
    expected = program(function, *arguments, *flags.split(), device=device_of(library))
    assert_same_list({name: library.get(column) for name, column in found.items()}, expected)


def test_split_gives_the_rest(library):
    extremes, rest = sumac.split(library.put(np.array([[3, 1, 2], [4, 6, 5]], np.uint8)), by="y", min="a", rest=True)
    assert library.get(extremes["value"]).tolist() == [1, 4]
    assert library.get(rest["value"]).tolist() == [3, 2, 6, 5]


def test_numbers(library):
    assert library.get(sumac.calc("sum(a)", library.put(GREY))) == GREY.sum()
    assert library.get(sumac.calc("max(a)", library.put(COLOUR))).tolist() == COLOUR.max(axis=(0, 1)).tolist()
    assert library.get(sumac.mask("a > 50", library.put(GREY), count=True)) == (GREY > 50).sum()
    top = sumac.calc("max(a)", library.put(GREY))
    assert library.get(sumac.calc("sum(a == b)", library.put(GREY), top)) == (GREY == GREY.max()).sum()


def test_no_input(program):
    assert_same_bytes(sumac.calc("x + 10 * y", size=(5, 3)), program("calc", "x + 10 * y", "--size", "5x3"))
    assert sumac.calc("7", size="4x2x3").tolist() == np.full((3, 2, 4), 7).tolist()
    assert sumac.calc("2 ^ k", k=5) == 32


def test_arrays_in_the_place_of_expressions():
    assert_same_list(sumac.stats(REAL, by=KEYS, where=GREY > 9), sumac.stats(REAL, KEYS, GREY, by="b", where="c > 9"))
    np.testing.assert_array_equal(sumac.mask(GREY > 90)["y"], np.nonzero(GREY > 90)[0])


def test_values_has_the_names_that_keywords_have_taken():
    assert_same_bytes(sumac.calc("out * size", values={"out": REAL, "size": 2}), REAL * 2)


def test_a_constant_keeps_all_its_digits():
    wide = np.array([2**53, 2**53 + 1], np.int64)
    assert sumac.calc("a == k", wide, k=2**53 + 1).tolist() == [False, True]
    assert sumac.calc("a == k", wide, k=2**53).tolist() == [True, False]


def test_an_expression_in_a_file_is_read_each_time(tmp_path):
    for factor in (2, 3):
        (tmp_path / "e.txt").write_text(f"a * {factor}")
        assert_same_bytes(sumac.calc(f"@{tmp_path}/e.txt", REAL), REAL * factor)


@pytest.mark.gpu
def test_numpy_arrays_on_a_gpu(with_streams):
    assert_same_bytes(sumac.sat(GREY, device="cuda"), sumac.sat(GREY))
    assert_same_list(sumac.mask("a > 90", GREY, device="cuda"), sumac.mask("a > 90", GREY))
    assert_same_bytes(with_streams.get(sumac.sat(with_streams.put(GREY), device="cpu")), sumac.sat(GREY))
