"""Layouts, types, separate images and out=."""

import gc
import tracemalloc

import numpy as np
import pytest
from support import assert_same_bytes, grid, noise

import sumac

A = grid("1 2 3; 4 5 6")


def test_reversed_and_transposed():
    np.testing.assert_array_equal(sumac.sat(A[:, ::-1]), grid("3 5 6; 9 16 21"))
    np.testing.assert_array_equal(sumac.sat(A[::-1, ::2]), grid("4 10; 5 14"))
    np.testing.assert_array_equal(sumac.sat(A.T), grid("1 5; 3 12; 6 21"))


def test_read_only_with_stride_0():
    class Refusing(np.ndarray):
        def __dlpack__(self, *arguments, **keywords):
            raise BufferError("it is read-only")

    rows = np.broadcast_to(A[0], (2, 3))
    for array in (rows, rows.view(Refusing)):
        np.testing.assert_array_equal(sumac.sat(array), grid("1 3 6; 2 6 12"))


def test_random_views(writable):
    random = np.random.default_rng(5)
    for _ in range(40):
        whole = noise(tuple(random.integers(1, 24, 4)), np.uint8)
        steps = (1, 2, 3) if "torch" in writable.name else (1, 2, -1, -3)
        cut = tuple(slice(None, None, int(random.choice(steps))) for _ in range(4))
        axes = "".join(random.permutation(list("xyzc")))
        expected = whole[cut].astype(np.int64)
        for axis in "xyz":
            expected = expected.cumsum(axes.index(axis))
        assert_same_bytes(writable.get(sumac.sat(writable.put(whole)[cut], axes=axes)), expected)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "uint16", "int16", "uint32", "int32", "float16", "float32"])
def test_types(library, dtype):
    array = (noise((5, 7)) // 30).astype(dtype)
    assert_same_bytes(library.get(sumac.calc("a", library.put(array))), array)


def test_what_numpy_can_make_an_array_of():
    expected = sumac.sat(A)
    packed = np.zeros(A.shape, [("pad", "u1"), ("value", "<i4")])
    packed["value"] = A
    for like in (A.tolist(), A.astype(">i8"), A.astype(np.uint64), packed["value"], memoryview(A)):
        np.testing.assert_array_equal(sumac.sat(like), expected)


def test_masked_samples_are_missing():
    assert sumac.calc("mean(a)", np.ma.masked_greater(A, 3)) == 2


@pytest.mark.parametrize(
    "shape, axes, expression, expected",
    [
        ((9,), None, "a", (9,)),
        ((8, 9), None, "[a, a]", (8, 9, 2)),
        ((8, 9, 3), None, "luma(a)", (8, 9)),
        ((8, 9, 1), None, "a", (8, 9, 1)),
        ((5, 8, 20), None, "[a, a]", (5, 8, 20, 2)),
        ((3, 8, 9), "cyx", "luma(a)", (1, 8, 9)),
        ((2, 3, 8, 9), "ncyx", "a[0:2]", (2, 2, 8, 9)),
        ((2, 3, 8, 9), "ncyx", "mean(a)", (2, 3)),
        ((2, 8, 9), "nyx", "mean(a)", (2,)),
        ((2, 4, 8, 9, 3), None, "a", (2, 4, 8, 9, 3)),
    ],
)
def test_the_result_has_the_layout_of_the_input(shape, axes, expression, expected):
    assert sumac.calc(expression, noise(shape), axes=axes).shape == expected


def test_doubtful_axes_get_a_warning_each_time():
    for _ in range(2):
        with pytest.warns(UserWarning, match="as 3 slices; axes= cyx") as caught:
            sumac.sat(noise((3, 20, 20)))
        assert caught[0].filename == __file__


def test_a_plain_image_serves_every_image_and_channel():
    frames, dark = noise((4, 3, 8, 9)), noise((8, 9), seed=2)
    assert_same_bytes(sumac.calc("a - dark", frames, dark=dark, axes="ncyx"), frames - dark)
    assert_same_bytes(sumac.calc("a - b", dark, frames, axes="ncyx"), dark - frames)
    masks = noise((4, 8, 9), seed=3)
    assert_same_bytes(sumac.calc("a * b", frames, masks, axes={"a": "ncyx", "b": "nyx"}), frames * masks[:, None])


SEPARATE = [
    lambda a, **k: sumac.calc("boxstd(a, 3) + boxmean(a, 20) + x * y", a, **k),
    lambda a, **k: sumac.calc("gauss(boxmedian(a, 1), 2) - shift(a, 3, -2, 1) + count(around(a) > a)", a, **k),
    lambda a, **k: sumac.calc("boxmax(a, 2) * any(around(a) > 99) + shift(a, 0, 5)", a, **k),
    lambda a, **k: sumac.calc("sum(around(a))", a, periodic="xy", **k),
    lambda a, **k: sumac.calc("index + z + depth + a", a, **k),
    lambda a, **k: sumac.calc("a - mean(a) + satmean(a, 2)", a, **k),
    lambda a, **k: sumac.calc("label(a > otsu(a))", a, **k),
    lambda a, **k: sumac.calc("std(a)", a, **k),
    lambda a, **k: sumac.sat(a, pad=True, **k),
    lambda a, **k: sumac.moments(a, **k),
    lambda a, **k: sumac.scan(a, axis="y", **k),
    lambda a, **k: sumac.scan(a, axis="flat", **k),
    lambda a, **k: sumac.scan(a, op="std", axis="y", last=True, **k),
    lambda a, **k: sumac.normals(a, intrinsics=(50, 50, 20, 20), depth_scale=1, edge=0.5, **k),
]


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("work", SEPARATE)
def test_separate_images_are_each_as_alone(library, work, dtype):
    for shape in ((3, 70, 131), (2, 2, 5)):
        frames = noise(shape, dtype)
        expected = np.stack([library.get(work(library.put(frame))) for frame in frames])
        assert_same_bytes(library.get(work(library.put(frames), axes="nyx")), expected)


def test_each_table_need_only_fit_by_itself():
    frames = np.full((3, 200, 100), 65535, np.uint16)
    assert sumac.sat(frames, axes="nyx", dtype="i32")[:, -1, -1].tolist() == [65535 * 20000] * 3


def test_lists_of_separate_images(library):
    frames = np.zeros((3, 2, 4), np.uint8)
    frames[0, 1, 2] = frames[2, 0, 0] = frames[2, 1, 3] = 9
    rows = sumac.mask("a", library.put(frames), axes="nyx")
    assert {name: library.get(column).tolist() for name, column in rows.items()} == {
        "image": [0, 2, 2],
        "x": [2, 0, 3],
        "y": [1, 0, 1],
        "value": [9, 9, 9],
    }


def test_out_may_be_an_input_or_a_view(writable):
    array = noise((30, 40))
    expected = sumac.calc("boxmax(a, 3)", array)
    own = writable.put(array)
    assert sumac.calc("boxmax(a, 3)", own, out=own) is own
    assert_same_bytes(writable.get(own), expected)

    larger = writable.put(np.zeros((40, 60), np.uint8))
    sumac.calc("boxmax(a, 3) * 3", writable.put(array), out=larger[:, ::2].T)
    np.testing.assert_array_equal(writable.get(larger)[:, ::2].T, np.minimum(np.round(expected * 3), 255))
    assert not writable.get(larger)[:, 1::2].any()


def test_out_may_overlap_other_images_of_an_input(writable):
    frames = noise((4, 6, 7))
    for expression in ("a - b", "a - b + 0 * mean(a)"):
        own = writable.put(frames)
        sumac.calc(expression, own, own[0], axes="nyx", out=own)
        assert_same_bytes(writable.get(own), frames - frames[0])


def test_a_number_fills_an_out_of_the_images_shape():
    assert (sumac.calc("max(a)", A, out=np.zeros((2, 3))) == 6).all()


def test_rows_and_pixels_are_not_copied():
    """A copy by NumPy would be traced, and one by sumac would show in the peak of resident memory."""
    pixels = np.ones((2000, 2100, 3), np.float32)
    out = np.ones((2000, 2000, 3), np.float32)

    def peak():
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))

    sumac.calc("a + 1", pixels[:8, :8])
    before = peak()
    tracemalloc.start()
    sumac.calc("a + 1", pixels[:, :2000], out=out)
    traced = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert max(traced, peak() - before) < out.nbytes / 8


def test_results_outlive_their_inputs(library):
    table, rows = sumac.sat(library.put(A.astype(np.uint8))), sumac.mask("a > 4", library.put(A.astype(np.uint8)))
    gc.collect()
    for _ in range(50):
        sumac.mask("a > 0", sumac.sat(library.put(noise((2, 3)))))
    assert library.get(table).tolist() == [[1, 3, 6], [5, 12, 21]]
    assert library.get(rows["value"]).tolist() == [5, 6]
