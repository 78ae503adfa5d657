#!/usr/bin/env python3
"""Times repeated calls from Python on frames that are already on a GPU, and prints one Markdown table.

It needs sumac, PyTorch, CuPy and cuCIM. Times are medians in microseconds, each with its wait.
"""

import importlib
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import torch
from cucim.skimage.filters import threshold_sauvola
from cucim.skimage.transform import integral_image
from cupyx.scipy.ndimage import uniform_filter

# Its functions are made when it is imported, which a type checker does not see from the sources.
sumac: Any = importlib.import_module("sumac")

FRAME = (1080, 1920)
SAMPLES = 501
# A graph of this many calls hides the cost of launching it.
CALLS_IN_GRAPH = 20
WINDOW = 31
SAUVOLA = f"a > boxmean(a, {WINDOW // 2}) * (1 + 0.2 * (boxstd(a, {WINDOW // 2}) / 128 - 1))"

Work = Callable[..., Any]


def median_us(work: Work, *arrays: Any) -> float:
    # The cheapest way to wait for the default stream, which both libraries use.
    wait = cupy.cuda.Stream.null.synchronize
    samples = []
    for _ in range(SAMPLES):
        start = time.perf_counter()
        work(*arrays)
        wait()
        samples.append(time.perf_counter() - start)
    return 1e6 * statistics.median(samples)


def kernels_us(work: Work, *tensors: Any) -> float:
    """The work as a CUDA graph replays it, so without the host."""
    work(*tensors)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS_IN_GRAPH):
            work(*tensors)
    return median_us(graph.replay) / CALLS_IN_GRAPH


def add(a: Any, b: Any, c: Any) -> Any:
    return a + b + c


def table(a: Any) -> Any:
    return a.cumsum(-1).cumsum(-2)


def sauvola(wide: Any, box_mean: Work) -> Any:
    mean = box_mean(wide)
    return wide > mean * (1 + 0.2 * (abs(box_mean(wide * wide) - mean * mean) ** 0.5 / 128 - 1))


def torch_sauvola(a: Any) -> Any:
    pool = partial(torch.nn.functional.avg_pool2d, stride=1, count_include_pad=False)
    across, down = (1, WINDOW), (WINDOW, 1)
    return sauvola(
        a.float()[None], lambda b: pool(pool(b, across, padding=(0, WINDOW // 2)), down, padding=(WINDOW // 2, 0))
    )


def cupy_sauvola(a: Any) -> Any:
    return sauvola(a.astype("float32"), partial(uniform_filter, size=WINDOW))


def cucim_sauvola(a: Any) -> Any:
    return a > threshold_sauvola(a, WINDOW)


def print_row(name: str, tensors: list[Any], ours: Work, peers: tuple[Work | None, ...] = (None,) * 3) -> None:
    """The peers are PyTorch's, CuPy's and cuCIM's ways to do it."""
    arrays = [cupy.from_dlpack(tensor) for tensor in tensors]
    times = [kernels_us(ours, *tensors), median_us(ours, *tensors), median_us(ours, *arrays)]
    for_torch, *for_cupy = peers
    runs = [(for_torch, tensors), (for_torch and torch.compile(for_torch), tensors), *((one, arrays) for one in for_cupy)]
    cells = [f"{us:.1f}" for us in times] + [f"{median_us(work, *on):.1f}" if work else "" for work, on in runs]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def random_bytes(*shape: int) -> Any:
    return torch.randint(256, shape, dtype=torch.uint8, device="cuda")


def main() -> None:
    print("| work | kernels | sumac on PyTorch's | on CuPy's | PyTorch | torch.compile | CuPy | cuCIM |")
    print("|---|" + "--:|" * 7)
    floats = [torch.rand(FRAME, device="cuda") for _ in range(3)]
    threshold = partial(sumac.calc, SAUVOLA)
    print_row("`a + b + c`", floats, partial(sumac.calc, "a + b + c"), (add, cupy.fuse(add), None))
    print_row("Sauvola", [random_bytes(*FRAME)], threshold, (torch_sauvola, cupy_sauvola, cucim_sauvola))
    print_row("`sat`", [random_bytes(*FRAME)], sumac.sat, (table, table, integral_image))
    print_row("`normals`", [sumac.calc("[x, y, 900 + a]", floats[0])], partial(sumac.normals, radius=5))
    for name, work in (("Sauvola", threshold), ("`sat`", sumac.sat)):
        print_row(f"{name}, 2048x2048", [random_bytes(2048, 2048)], work)
        print_row(f"{name}, 64 of 256x256", [random_bytes(64, 256, 256)], partial(work, axes="nyx"))


if __name__ == "__main__":
    main()
