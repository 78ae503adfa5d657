"""Blocks give what the whole array does."""

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from support import assert_same_bytes, assert_same_list, noise

import sumac

ROW = np.arange(1, 8, dtype=np.uint8)[None]
GREY = noise((23, 31), np.uint8)
REAL = np.where(noise((23, 31), seed=4) < 10, np.float32("nan"), noise((23, 31)))
KEYS = (noise((23, 31), seed=2) // 20).astype(np.int64) * 2**50 - 2**50
VOLUME = noise((5, 9, 20), np.uint16)
COLOUR = noise((14, 17, 3), np.uint8)


@pytest.mark.parametrize("chunks", [1, ((1,), (6, 1))])
def test_margins_add_and_may_exceed_a_chunk(chunks):
    row = da.from_array(ROW, chunks)
    assert sumac.calc("boxsum(a, 2)", row).compute().tolist() == [[6, 10, 15, 20, 25, 22, 18]]
    assert sumac.calc("boxsum(a, 9)", row).compute().tolist() == [[28] * 7]
    assert sumac.calc("boxmax(boxmax(a, 1), 1)", row).compute().tolist() == [[3, 4, 5, 6, 7, 7, 7]]


def in_blocks(arrays, seed):
    """Each with chunks of its own."""
    random = np.random.default_rng(seed)
    return [da.from_array(one, tuple(int(random.integers(1 + n // 6, n + 1)) for n in one.shape)) for one in arrays]


IMAGES = [
    (lambda a: sumac.calc("boxmean(a, 3) + boxstd(a, 2, 5)", a), [GREY]),
    (lambda a: sumac.calc("gauss(boxmedian(a, 2), 1)", a), [REAL]),
    (lambda a: sumac.calc("shift(a, -4, 40) + count(around(a) > a)", a), [GREY]),
    (lambda a: sumac.calc("[x, y, z, index, width, depth, boxmax(x * a, 1)]", a), [VOLUME]),
    (lambda a, b: sumac.calc("boxmin(a - boxmax(b + y, 1), 1, 2, 0) + gauss(a, 0.5)", a, b), [VOLUME, VOLUME[0]]),
    (lambda a: sumac.calc("a * b", a, GREY), [REAL]),
    (lambda a: sumac.calc("boxmax(luma(a), 2)", a), [COLOUR]),
    (lambda a: sumac.calc("boxsum(a, 2) + y", a, axes="nxy"), [VOLUME]),
    (lambda a: sumac.run('calc "boxmin(a, 1)" | moments --radius 2', a), [GREY]),
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("work, arrays", IMAGES)
def test_images(work, arrays, seed):
    blocks = in_blocks(arrays, seed)
    lazy, expected = work(*blocks), work(*arrays)
    assert (lazy.dtype, lazy.chunks[:2]) == (expected.dtype, blocks[0].chunks[:2])
    assert_same_bytes(lazy.compute(), expected)


def test_normals_know_where_their_block_lies():
    depth = (1000 + 9 * np.arange(31) + GREY // 20).astype(np.uint16)
    options = {"intrinsics": (40, 40, 15, 11), "depth_scale": 1000, "edge": 0.1, "points": True}
    found = sumac.normals(da.from_array(depth, 8), **options).compute()
    np.testing.assert_allclose(found, sumac.normals(depth, **options), atol=1e-6)


def test_nothing_is_computed_until_it_is_asked_for():
    def fail(block):
        raise ZeroDivisionError

    lazy = sumac.calc("boxmean(a, 3)", da.ones((9, 9), chunks=4).map_blocks(fail, meta=np.empty((0, 0))))
    with pytest.raises(ZeroDivisionError):
        lazy.compute()


LISTS = [
    (lambda a: sumac.mask("all(a > around(a))", a), [VOLUME]),
    (lambda a: sumac.mask("m = boxmax(a[0], 2); m == a[0]", a, emit={"top": "m", "all": "a", "at": "index"}), [COLOUR]),
    (lambda a: sumac.mask("a > 200", a), [GREY]),
    (lambda a: sumac.stats(a), [COLOUR]),
    (lambda a: sumac.stats(a, where="a > 200", with_="edge"), [GREY]),
    (lambda a: sumac.stats(a, by="a", where="a > 200", having="n > 1"), [GREY]),
    (lambda a, b: sumac.stats(a, b, by=["b", "band=floor(y / 8)"], with_="edge"), [REAL, KEYS]),
    (lambda a, b: sumac.stats(a, objects=b, weight="a - 20", of={"m": "boxmax(a, 1)", "v": "a"}), [REAL, KEYS]),
    (lambda a: sumac.stats(a, by="a % 9", where="a > 30", having="n > least && x > 9", least=60), [VOLUME]),
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("work, arrays", LISTS)
def test_lists(work, arrays, seed):
    assert_same_list(work(*in_blocks(arrays, seed)), work(*arrays), rtol=1e-12)


def test_count():
    assert sumac.mask("a == boxmax(a, 1)", da.from_array(VOLUME, 4), count=True) == len(
        sumac.mask("a == boxmax(a, 1)", VOLUME)["x"]
    )


@pytest.mark.parametrize(
    "work, name",
    [
        (lambda a: sumac.sat(a), "sat"),
        (lambda a: sumac.scan(a), "scan"),
        (lambda a: sumac.calc("label(a)", a), "label"),
        (lambda a: sumac.calc("a > otsu(a)", a), "otsu"),
        (lambda a: sumac.calc("mean(a)", a), "mean"),
        (lambda a: sumac.calc("keysum(a, a)", a), "keysum"),
        (lambda a: sumac.calc("distance(a)", a), "distance"),
        (lambda a: sumac.calc("watershed(a, a == 5)", a), "watershed"),
        (lambda a: sumac.calc("shift(a, 1, 0)", a, periodic="x"), "periodic"),
        (lambda a: sumac.split(a, by="y", min="a"), "split"),
        (lambda a: sumac.stats(a, objects="a > 5"), "label"),
        (lambda a: sumac.stats(a, by="a", with_=["edge", "median"]), "median"),
    ],
)
def test_the_rest_is_refused_by_name(work, name):
    with pytest.raises(ValueError, match=f"{name}.*block by block"):
        work(da.from_array(GREY, 8))


def test_a_sum_that_overflows_only_when_blocks_are_joined():
    with pytest.raises(ValueError, match="64 bits"):
        sumac.stats(da.from_array(np.full((1, 3), 2**62), 1))


def test_a_cluster_on_more_than_a_worker_can_hold(program, tmp_path):
    """The array has 480 MB, and a worker 400."""
    pattern = "(x * 7 + y * y) % 1009"
    program("calc", pattern, "--size", "12000x10000", "--dtype", "u32", "--chunks", "2000x1000", "-o", "a.zarr")
    window, keys = "boxmax(a, 3) - boxmin(a, 9, 2)", "floor(x / 5000) + 3 * (a > 900)"
    program("calc", window, "a.zarr", "--dtype", "u16", "-o", "expected.zarr")
    expected = program("stats", "a.zarr", "--by", keys)

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, memory_limit="400MB", dashboard_address=None)
    with cluster, Client(cluster):
        array = da.from_zarr(tmp_path / "a.zarr/0")
        assert (sumac.calc(window, array, dtype="u16") == da.from_zarr(tmp_path / "expected.zarr/0")).all().compute()
        assert_same_list(sumac.stats(array, by=keys), expected, rtol=1e-12)
