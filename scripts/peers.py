#!/usr/bin/env python3
"""Times sumac-bench and whichever peers are installed on the same cases, and prints one Markdown table.

Peers get data of the same size, type and distribution, already on the device. Where a peer has no exact match it
does the nearest thing, which is never more work: its windows do not skip NaN, and its split finds no positions.
"""

import argparse
import importlib
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shutil import which
from typing import Any

KEYS = 100_000
MOST_SAMPLES = 15
ENOUGH_SECONDS = 0.25
SECONDS_FOR_ONE_SAMPLE = 5
GPU_RUNS_PER_SAMPLE = 3
NORMALS_WINDOW = 11
SAUVOLA_WINDOW = 31
BOX_WINDOWS = {f"boxmean-r{radius}": 2 * radius + 1 for radius in (2, 15, 100)}
LABEL_CASES = ("label-2d", "label-noise", "label-3d")
GAUSS_SIGMAS = {f"gauss-s{sigma}": sigma for sigma in (2, 10)}
MEDIAN_WINDOWS = {f"median-r{radius}": 2 * radius + 1 for radius in (1, 2, 15)}
DISTANCE_CASES = ("distance-2d", "distance-3d", "distance-far")
WATERSHED_CASES = ("watershed", "watershed-unmasked")
VALUE_PROPERTIES = ("intensity_mean", "intensity_std", "intensity_min", "intensity_max")
SHAPE_PROPERTIES = ("axis_major_length", "axis_minor_length", "orientation")
REGION_PROPERTIES = ("label", "area", "centroid", "bbox", *VALUE_PROPERTIES, *SHAPE_PROPERTIES)

Shape = tuple[int, ...]
Work = dict[str, Callable[..., Any]]


@dataclass
class Peer:
    name: str
    # The time of a case in ms, or None if the peer cannot do it.
    time: Callable[[str, Shape], float | None]


def median_ms(run: Callable[[], Any], wait: Callable[[], Any] | None) -> float:
    """`wait` is for devices that queue their work."""
    runs = GPU_RUNS_PER_SAMPLE if wait else 1

    def sample(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            run()
        if wait:
            wait()
        return time.perf_counter() - start

    if (first := sample(1)) > SECONDS_FOR_ONE_SAMPLE and not wait:
        return 1000 * first
    samples: list[float] = []
    while len(samples) < 3 or (len(samples) < MOST_SAMPLES and sum(samples) < ENOUGH_SECONDS):
        samples.append(sample(runs))
    return 1000 * statistics.median(samples) / runs


def object_inputs(case: str, uniform: Callable[[], Any], normal: Callable[[], Any]) -> list[Any]:
    """Blobs; or for stats, values and their labels; or for a watershed, their depths, their peaks and themselves."""
    noise = normal()
    ndimage = importlib.import_module("cupyx.scipy.ndimage" if hasattr(noise, "get") else "scipy.ndimage")
    field = ndimage.gaussian_filter(noise, 4, mode="wrap")
    blobs = field > field.std()
    if case in WATERSHED_CASES:
        depths = ndimage.distance_transform_edt(blobs).astype("float32")
        peaks = ndimage.label(blobs & (depths == ndimage.maximum_filter(depths, 7)), [[1] * 3] * 3)[0]
        return [-depths, peaks, blobs if case == "watershed" else None]
    return [uniform(), ndimage.label(blobs, [[1] * 3] * 3)[0]] if case == "stats" else [blobs]


def ndimage_work(ndimage: Any) -> Work:
    """The filters that SciPy and CuPy spell alike."""
    work: Work = dict.fromkeys(DISTANCE_CASES, ndimage.distance_transform_edt)
    work |= {case: partial(ndimage.gaussian_filter, sigma=sigma) for case, sigma in GAUSS_SIGMAS.items()}
    return work | {case: partial(ndimage.median_filter, size=window) for case, window in MEDIAN_WINDOWS.items()}


def skimage_work(package: str) -> Work:
    """The cases that scikit-image and cuCIM spell alike."""
    measure, filters = (importlib.import_module(f"{package}.{name}") for name in ("measure", "filters"))
    work: Work = {
        "stats": lambda values, labels: measure.regionprops_table(labels, values, REGION_PROPERTIES),
        "otsu": filters.threshold_otsu,
    }
    return work | dict.fromkeys(LABEL_CASES, measure.label)


def make_inputs(
    case: str, uniform: Callable[[], Any], normal: Callable[[], Any], cast: Callable[..., Any]
) -> list[Any]:
    if case in ("otsu", "median-r15"):
        return [cast(uniform() * 65535.9, "uint16")]
    if case == "label-noise":
        return [uniform() < 0.5]
    if case == "distance-far":
        return [uniform() >= 1e-5]
    if case.startswith(("label", "stats", "distance", "watershed")):
        return object_inputs(case, uniform, normal)
    if case.startswith("sat-u8") or case == "sauvola":
        return [cast(uniform() * (59.9 if case == "sat-u8-u32" else 255.9), "uint8")]
    if case.startswith("mask") or case == "percentile":
        return [normal()]
    if case == "split":
        return [uniform(), cast(uniform() * (KEYS - 0.5), "int32")]
    return [uniform() for _ in range(3 if case in ("moments", "calc-add3") else 1)]


def array_peer(name: str, xp: Any, work: Work, wait: Callable[[], Any] | None = None) -> Peer:
    """A peer that works on the arrays of `xp`, which is NumPy or CuPy."""

    def time_case(case: str, shape: Shape) -> float | None:
        if case not in work:
            return None
        inputs = make_inputs(
            case,
            lambda: xp.random.random(shape).astype("float32"),
            lambda: xp.random.standard_normal(shape).astype("float32"),
            lambda array, dtype: array.astype(dtype),
        )
        return median_ms(lambda: work[case](*inputs), wait)

    return Peer(name, time_case)


def sauvola(image: Any, mean: Any, mean_square: Any) -> Any:
    return image > mean * (0.8 + 0.4 / 255 * abs(mean_square - mean * mean) ** 0.5)


def cumsum_work(xp: Any, widen: Callable[[Any], Any]) -> Work:
    """The cases that NumPy, CuPy and PyTorch all spell alike."""

    def table(array: Any, dtype: Any = xp.float64) -> Any:
        for axis in reversed(range(array.ndim)):
            array = array.cumsum(axis, dtype=dtype)
        return array

    def moments(*channels: Any) -> list[Any]:
        wide = [widen(channel) for channel in channels]
        products = [first * second for i, first in enumerate(wide) for second in wide[i:]]
        return [table(plane) for plane in [xp.ones_like(wide[0]), *wide, *products]]

    return {
        "sat-u8-u32": lambda a: table(a, xp.int32),
        "sat-u8-i64": lambda a: table(a, xp.int64),
        "sat-f32": table,
        "sat-3d": table,
        "moments": moments,
        "calc-add3": lambda a, b, c: a + b + c,
        "scan-y": lambda a: a.cumsum(0, dtype=xp.float64),
    }


def numpy_work(xp: Any) -> Work:
    """The cases that NumPy and CuPy spell alike."""

    def mask(array: Any) -> Any:
        high = array > 1
        for axis in range(array.ndim):
            before = high.swapaxes(0, axis)
            after = before.copy(order="K")
            after[1:] |= before[:-1]
            after[:-1] |= before[1:]
            high = after.swapaxes(0, axis)
        return xp.flatnonzero((array < 0) & ~high)

    def split(values: Any, keys: Any) -> None:
        xp.minimum.at(xp.full(KEYS, xp.inf, "float32"), keys.ravel(), values.ravel())

    work: Work = {"mask-2d": mask, "mask-3d": mask, "split": split, "percentile": xp.median}
    return cumsum_work(xp, lambda a: a.astype("float64")) | work


def numpy_peer(_device: str) -> Peer:
    np = importlib.import_module("numpy")
    work = numpy_work(np) | {"scan-x": lambda a: np.maximum.accumulate(a, axis=1)}
    return array_peer(f"NumPy {np.__version__}", np, work)


def numexpr_peer(_device: str) -> Peer:
    np, ne = importlib.import_module("numpy"), importlib.import_module("numexpr")
    output = reused_output(np)
    work: Work = {
        "calc-add3": lambda a, b, c: ne.evaluate("a + b + c", {"a": a, "b": b, "c": c}, out=output(a.shape, "float32"))
    }
    return array_peer(f"numexpr {ne.__version__}", np, work)


def reused_output(np: Any) -> Callable[[Shape, str], Any]:
    """Gives the same array again, as sumac's pool would, so that a peer's time holds no page faults."""
    kept: dict[tuple[Shape, str], Any] = {}

    def output(shape: Shape, dtype: str) -> Any:
        if (shape, dtype) not in kept:
            kept.clear()
            kept[shape, dtype] = np.empty(shape, dtype)
        return kept[shape, dtype]

    return output


def opencv_peer(_device: str) -> Peer:
    np, cv2 = importlib.import_module("numpy"), importlib.import_module("cv2")
    output = reused_output(np)

    def integral(dtype: str, depth: int) -> Callable[[Any], Any]:
        return lambda a: cv2.integral(a, output((a.shape[0] + 1, a.shape[1] + 1), dtype), depth)

    def box_mean(window: int) -> Callable[[Any], Any]:
        return lambda a: cv2.boxFilter(a, -1, (window, window), output(a.shape, "float32"))

    def add_three(a: Any, b: Any, c: Any) -> Any:
        total = output(a.shape, "float32")
        return cv2.add(cv2.add(a, b, total), c, total)

    def label(mask: Any) -> Any:
        return cv2.connectedComponents(mask.view("uint8"), output(mask.shape, "int32"))

    def gauss(sigma: int) -> Callable[[Any], Any]:
        return lambda a: cv2.GaussianBlur(a, (8 * sigma + 1,) * 2, sigma, output(a.shape, "float32"))

    def distance(mask: Any) -> Any:
        lengths = output(mask.shape, "float32")
        return cv2.distanceTransform(mask.view("uint8"), cv2.DIST_L2, cv2.DIST_MASK_PRECISE, lengths)

    box = (SAUVOLA_WINDOW, SAUVOLA_WINDOW)
    work: Work = {
        "sat-u8-u32": integral("int32", cv2.CV_32S),
        "sat-u8-i64": integral("float64", cv2.CV_64F),
        "sat-f32": integral("float64", cv2.CV_64F),
        "calc-add3": add_three,
        "mask-2d": lambda a: np.flatnonzero((a < 0) & (cv2.dilate(a, None) <= 1)),
        "label-2d": label,
        "label-noise": label,
        "median-r1": lambda a: cv2.medianBlur(a, 3, output(a.shape, "float32")),
        "median-r2": lambda a: cv2.medianBlur(a, 5, output(a.shape, "float32")),
        "distance-2d": distance,
        "distance-far": distance,
        "otsu": lambda a: cv2.threshold(a, 0, 1, cv2.THRESH_OTSU, output(a.shape, "uint16")),
        "sauvola": lambda a: sauvola(a, cv2.boxFilter(a, cv2.CV_32F, box), cv2.sqrBoxFilter(a, cv2.CV_32F, box)),
    }
    work |= {case: box_mean(window) for case, window in BOX_WINDOWS.items()}
    work |= {case: gauss(sigma) for case, sigma in GAUSS_SIGMAS.items()}
    return array_peer(f"OpenCV {cv2.__version__}", np, work)


def cupy_peer(_device: str) -> Peer:
    cp, ndimage = importlib.import_module("cupy"), importlib.import_module("cupyx.scipy.ndimage")

    def box_mean(window: int) -> Callable[[Any], Any]:
        return lambda a: ndimage.uniform_filter(a, window)

    def threshold(image: Any) -> Any:
        wide, mean = image.astype("float32"), box_mean(SAUVOLA_WINDOW)
        return sauvola(wide, mean(wide), mean(wide * wide))

    def add_three(a: Any, b: Any, c: Any) -> Any:
        return a + b + c

    work = numpy_work(cp) | {"sauvola": threshold} | {case: box_mean(window) for case, window in BOX_WINDOWS.items()}
    work |= dict.fromkeys(LABEL_CASES, lambda a: ndimage.label(a, cp.ones((3,) * a.ndim)))
    work |= ndimage_work(ndimage) | {"calc-add3": cp.fuse(add_three)}
    return array_peer(f"CuPy {cp.__version__}", cp, work, cp.cuda.runtime.deviceSynchronize)


def cucim_peer(_device: str) -> Peer:
    cp, cucim = importlib.import_module("cupy"), importlib.import_module("cucim")
    filters = importlib.import_module("cucim.skimage.filters")
    morphology = importlib.import_module("cucim.core.operations.morphology")
    work = skimage_work("cucim.skimage") | dict.fromkeys(DISTANCE_CASES, morphology.distance_transform_edt)
    work |= {case: partial(filters.gaussian, sigma=sigma) for case, sigma in GAUSS_SIGMAS.items()}
    work |= {case: partial(filters.median, footprint=(window, window)) for case, window in MEDIAN_WINDOWS.items()}
    return array_peer(f"cuCIM {cucim.__version__}", cp, work, cp.cuda.runtime.deviceSynchronize)


def skimage_peer(_device: str) -> Peer:
    np, skimage = importlib.import_module("numpy"), importlib.import_module("skimage")
    watershed = importlib.import_module("skimage.segmentation").watershed
    work = skimage_work("skimage")
    work |= dict.fromkeys(WATERSHED_CASES, lambda depths, peaks, mask: watershed(depths, peaks, 2, mask=mask))
    return array_peer(f"scikit-image {skimage.__version__}", np, work)


def scipy_peer(_device: str) -> Peer:
    np, scipy = importlib.import_module("numpy"), importlib.import_module("scipy")
    return array_peer(f"SciPy {scipy.__version__}", np, ndimage_work(importlib.import_module("scipy.ndimage")))


def cc3d_peer(_device: str) -> Peer:
    np, cc3d = importlib.import_module("numpy"), importlib.import_module("cc3d")
    work: Work = dict.fromkeys(LABEL_CASES, lambda a: cc3d.connected_components(a, binary_image=True))
    return array_peer("cc3d", np, work)


def torch_peer(device: str, compiles: bool = False) -> Peer:
    torch = importlib.import_module("torch")
    functional = torch.nn.functional

    def mask(array: Any) -> Any:
        pool = functional.max_pool2d if array.ndim == 2 else functional.max_pool3d
        return ((array < 0) & (pool(array[None], 3, 1, 1)[0] <= 1)).flatten().nonzero()

    def box_mean(window: int) -> Callable[[Any], Any]:
        def along(array: Any, rows: int, columns: int) -> Any:
            return functional.avg_pool2d(array, (rows, columns), 1, (rows // 2, columns // 2), count_include_pad=False)

        return lambda a: along(along(a[None], 1, window), window, 1)[0]

    def threshold(image: Any) -> Any:
        wide, mean = image.float(), box_mean(SAUVOLA_WINDOW)
        return sauvola(wide, mean(wide), mean(wide * wide))

    def split(values: Any, keys: Any) -> Any:
        least = torch.full((KEYS,), torch.inf, device=device)
        return least.scatter_reduce_(0, keys.flatten(), values.flatten(), "amin")

    work = cumsum_work(torch, lambda a: a.double())
    work |= {"mask-2d": mask, "mask-3d": mask, "sauvola": threshold, "scan-x": lambda a: a.cummax(1), "split": split}
    work |= {case: box_mean(window) for case, window in BOX_WINDOWS.items()}

    def time_case(case: str, shape: Shape) -> float | None:
        if case not in work:
            return None
        inputs = make_inputs(
            case,
            lambda: torch.rand(shape, device=device),
            lambda: torch.randn(shape, device=device),
            # PyTorch scatters by 64-bit keys.
            lambda array, dtype: array.to(torch.int64 if dtype == "int32" else getattr(torch, dtype)),
        )
        run = work[case]
        if compiles:
            torch.compiler.reset()
            run = torch.compile(run, dynamic=False)
            run(*inputs)
        return median_ms(lambda: run(*inputs), torch.cuda.synchronize if device == "cuda" else None)

    return Peer("torch.compile" if compiles else f"PyTorch {torch.__version__}", time_case)


def compiled_torch_peer(device: str) -> Peer:
    # Without this, nonzero() would end the compiled part.
    importlib.import_module("torch._dynamo").config.capture_dynamic_output_shape_ops = True
    return torch_peer(device, compiles=True)


def pcl_peer(_device: str) -> Peer:
    """PCL's own tool, which uses integral images on an organised cloud, and reports the time without the files'."""
    np = importlib.import_module("numpy")
    tool = which("pcl_normal_estimation")
    if tool is None:
        raise ImportError("pcl_normal_estimation is not on the PATH")

    def time_case(case: str, shape: Shape) -> float | None:
        if case != "normals":
            return None
        height, width = shape
        down, right = np.mgrid[:height, :width] / width - np.array([0.25, 0.5])[:, None, None]
        depth = 2 + right / 2 + np.random.random(shape) / width
        header = (
            f"VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH {width}\nHEIGHT {height}\n"
            f"VIEWPOINT 0 0 0 1 0 0 0\nPOINTS {width * height}\nDATA binary\n"
        )
        with tempfile.TemporaryDirectory() as folder:
            cloud = Path(folder, "cloud.pcd")
            cloud.write_bytes(header.encode() + np.dstack([right * depth, down * depth, depth]).astype("<f4").tobytes())
            command = [tool, str(cloud), f"{folder}/normals.pcd", "-radius", str(NORMALS_WINDOW)]
            reports = [subprocess.run(command, capture_output=True, text=True, check=True).stdout for _ in range(3)]
        return statistics.median(float(re.findall(r"Computed normals in ([\d.]+) ms", text)[0]) for text in reports)

    return Peer("PCL", time_case)


PEERS: dict[str, list[Callable[[str], Peer]]] = {
    "cpu": [
        *(opencv_peer, numexpr_peer, numpy_peer, torch_peer, compiled_torch_peer),
        *(pcl_peer, cc3d_peer, scipy_peer, skimage_peer),
    ],
    "cuda": [torch_peer, compiled_torch_peer, cupy_peer, cucim_peer],
}


def name_of(make: Callable[[str], Peer]) -> str:
    return make.__name__.removesuffix("_peer")


def load_peers(device: str, left_out: list[str]) -> list[Peer]:
    peers = []
    for make in PEERS[device]:
        if name_of(make) in left_out:
            continue
        try:
            peers.append(make(device))
        except Exception as error:  # noqa: BLE001 - a broken installation may raise anything.
            print(f"peers: leaving out {name_of(make)}: {error}", file=sys.stderr)
    return peers


def format_ms(ms: float | None) -> str:
    return "" if ms is None else f"{ms:.0f}" if ms >= 100 else f"{ms:#.3g}"


def peer_cell(peer: Peer, result: dict[str, Any]) -> str:
    case = re.sub("-(odd|narrow|short)$", "", result["case"])
    shape = tuple(int(length) for length in reversed(result["size"].split("x")))
    try:
        return format_ms(peer.time(case, shape))
    except Exception as error:  # noqa: BLE001 - one peer's failure must not lose the others' times.
        print(f"peers: {peer.name} failed on {result['case']}: {error}", file=sys.stderr)
        return "failed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="cases of sumac-bench; by default all")
    parser.add_argument("--device", choices=PEERS, default="cpu")
    names = sorted({name_of(make) for makers in PEERS.values() for make in makers})
    parser.add_argument("--without", action="append", default=[], choices=names, help="a peer to leave out")
    parser.add_argument("--bench", type=Path, default=Path(__file__).resolve().parent.parent / "build/sumac-bench")
    arguments = parser.parse_args()
    if not arguments.bench.is_file():
        parser.error(f"{arguments.bench} does not exist; build it, or name it with --bench")

    command = [arguments.bench.resolve(), "--json", "--baselines", "--device", arguments.device, *arguments.cases]
    bench = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    results = [json.loads(line) for line in bench.stdout.splitlines()]
    if not results:
        return bench.returncode

    peers = load_peers(arguments.device, arguments.without)
    baselines = [name for name in ("Thrust", "NPP") if any(f"{name.lower()}_ms" in result for result in results)]
    columns = ["case", "size", "sumac, ms", "share of floor", *baselines, *(peer.name for peer in peers)]
    print("| " + " | ".join(columns) + " |")
    print("|---|---|" + "--:|" * (len(columns) - 2))
    for result in results:
        cells = [f"`{result['case']}`", result["size"], format_ms(result["ms"]), f"{result['share']:.0%}"]
        cells += [format_ms(result.get(f"{name.lower()}_ms")) for name in baselines]
        cells += [peer_cell(peer, result) for peer in peers]
        print("| " + " | ".join(cells) + " |", flush=True)
    return bench.returncode


if __name__ == "__main__":
    sys.exit(main())
