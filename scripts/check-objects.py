#!/usr/bin/env python3
"""Compares filters, distances, labels and every column of `sumac stats` with SciPy and scikit-image, on real images.

It needs NumPy, SciPy, scikit-image, tifffile, imagecodecs and pynrrd, and the files that SUMAC_CORPUS names.
"""

import argparse
import io
import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nrrd
import numpy as np
import tifffile
from scipy import ndimage, spatial
from skimage import filters, measure, segmentation

# What is compared, sumac's values, and the peer's.
Comparison = tuple[str, Any, Any]

TOLERANCE = 1e-9
LEAST_WATERSHED_AGREEMENT = 0.98
EXTRAS = "median,p5,p99.9,cov,shape,perimeter,edge"


class Sumac:
    def __init__(self, program: Path, device: str) -> None:
        self.program, self.device = program, device

    def __call__(self, *arguments: str | Path) -> Any:
        command = [self.program, *arguments, "--device", self.device, "--format", "npy"]
        return np.load(io.BytesIO(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))


def crofton_surface(inside: Any, steps: Any) -> float:
    """Neither peer has it, so lines are counted here, with SciPy's shares of the sphere."""
    offsets = np.array([offset for offset in itertools.product((-1, 0, 1), repeat=3) if any(offset)])
    lengths = np.linalg.norm(offsets @ steps, axis=1)
    shares = spatial.SphericalVoronoi(offsets @ steps / lengths[:, None]).calculate_areas() / (4 * np.pi)
    padded = np.pad(inside, 1)
    exits = np.array([(padded & ~np.roll(padded, offset, (0, 1, 2))).sum() for offset in offsets])
    return float(4 * abs(np.linalg.det(steps)) * (shares * exits / lengths).sum())


def expected_row(region: Any, shape: tuple[int, ...], origin: Any, steps: Any) -> dict[str, Any]:
    """Arrays have x last. `steps` has a row for each of their axes, and a column for each of x, y and z."""
    axes = "xyz"[: len(shape)]
    low, high = np.reshape(region.bbox, (2, -1))
    samples = region.image_intensity[region.image]
    row = {"key": region.label, "n": region.num_pixels, "size": region.num_pixels * abs(np.linalg.det(steps))}
    row |= dict(zip(axes, origin + np.array(region.centroid) @ steps))
    row |= {f"box_{axis}": first for axis, first in zip(axes, low[::-1])}
    row |= {f"box_{side}": length for side, length in zip("whd", (high - low)[::-1])}
    row |= {"valid": len(samples), "sum": ndimage.sum_labels(samples), "mean": region.intensity_mean}
    row |= {"std": region.intensity_std, "min": region.intensity_min, "max": region.intensity_max}
    row |= {"median": ndimage.median(samples), "p5": np.percentile(samples, 5), "p99.9": np.percentile(samples, 99.9)}
    row |= {"variance": ndimage.variance(samples), "edge": (low == 0).any() or (high == shape).any()}

    inertia = region.inertia_tensor
    spread = steps.T @ (np.eye(len(shape)) * np.trace(inertia) / (len(shape) - 1) - inertia) @ steps
    for a, b in itertools.combinations_with_replacement(range(len(shape)), 2):
        row[f"cov_{axes[a]}_{axes[b]}"] = spread[a, b]
    if len(shape) == 3:
        row |= dict(zip(("minor", "middle", "major"), np.sqrt(20 * np.linalg.eigvalsh(spread).clip(0))))
        return row | {"surface": crofton_surface(region.image, steps)}
    # scikit-image measures from +y towards +x, and gives a round object 45 degrees.
    is_round = np.isclose(region.axis_major_length, region.axis_minor_length)
    angle = 0 if is_round else 90 - np.degrees(region.orientation) % 180
    row |= {"major": region.axis_major_length, "minor": region.axis_minor_length, "angle": angle}
    return row | {"perimeter": region.perimeter_crofton}


def compare_table(table: Any, labels: Any, values: Any, space: tuple[Any, Any] | None = None) -> Iterator[Comparison]:
    origin, steps = space or (0, np.eye(labels.ndim)[::-1])
    regions = measure.regionprops(labels.astype(np.int64), values.astype(np.float64))
    rows = [expected_row(region, labels.shape, origin, steps) for region in regions]
    for name in table.dtype.names:
        # The value's variance is named after its channel.
        peers_name = "variance" if name.startswith("cov_") and name not in rows[0] else name
        ours, theirs = table[name], np.array([row[peers_name] for row in rows], np.float64)
        # The root of a variance near 0 magnifies its rounding.
        power = 2 if name in ("minor", "middle") else 1
        yield f"{name} of {len(rows)} rows", ours.astype(np.float64) ** power, theirs**power


def compare_filters(sumac: Sumac, path: Path, image: Any) -> Iterator[Comparison]:
    """SciPy does not clip its windows, so it gets zeros and their weight for a Gaussian, and no border for a rank."""
    weighted = [ndimage.gaussian_filter(1.0 * plane, 1.5, mode="constant") for plane in (image, image * 0 + 1)]
    yield "gauss", sumac("calc", "gauss(a, 1.5)", path, "--precision", "f64"), weighted[0] / weighted[1]
    for percent, radius in ((50, 1), (50, 2), (10, 3)):
        inner = (slice(radius, -radius),) * image.ndim
        ours = sumac("calc", f"boxpercentile(a, {percent}, {radius})", path)
        yield "boxpercentile", ours[inner], ndimage.percentile_filter(image, percent, 2 * radius + 1)[inner]
    mask = image > filters.threshold_otsu(image)
    for spacing, inside in itertools.product(((1, 1, 1), (0.3, 0.3, 2), (0.7071, 1.1, 2.9)), (1, 0)):
        ours = sumac("calc", f"distance((a > otsu(a)) == {inside}, {', '.join(map(str, spacing))})", path)
        theirs = ndimage.distance_transform_edt(mask == inside, spacing[: image.ndim][::-1])
        yield f"distance at {spacing}", ours, theirs.astype(np.float32)


def compare_watershed(sumac: Sumac, name: str, heights: Any, seeds: Any, mask: Any) -> Iterator[Comparison]:
    """Only pixels of the mask count. Ties may go either way."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{letter}.npy") for letter in "abc"]
        for path, plane in zip(paths, (heights, seeds, mask)):
            np.save(path, plane)
        for steps, connectivity in enumerate((4, 8) if heights.ndim == 2 else (6, 18, 26), 1):
            ours = sumac("calc", "watershed(a, b, c)", *paths, "--connectivity", str(connectivity))
            share = (ours == segmentation.watershed(heights, seeds, steps, mask=mask))[mask].mean()
            print(f"watershed of {name} at {connectivity}: {share:.2%} agree")
            yield f"watershed of {name}", share >= LEAST_WATERSHED_AGREEMENT, True


def compare_image(sumac: Sumac, path: Path, image: Any) -> Iterator[Comparison]:
    yield from compare_filters(sumac, path, image)
    threshold = filters.threshold_otsu(image)
    mask = image > threshold
    yield "otsu", sumac("calc", "otsu(a)", path)["value"], [threshold]
    high = sumac("calc", "percentile(a, 99)", path, "--precision", "f64")["value"]
    yield "percentile", high, [np.percentile(image, 99)]
    for steps, connectivity in enumerate((4, 8) if image.ndim == 2 else (6, 18, 26), 1):
        theirs = ndimage.label(mask, ndimage.generate_binary_structure(image.ndim, steps))[0]
        yield f"label at {connectivity}", sumac("calc", f"label(a > otsu(a), {connectivity})", path), theirs
    yield "label of values", sumac("calc", "label(a)", path), measure.label(image)
    yield "fillholes", sumac("calc", "fillholes(a > otsu(a))", path), ndimage.binary_fill_holes(mask)
    table = sumac("stats", "--objects", "a > otsu(a)", "--of", "a", "--with", EXTRAS, path)
    yield from compare_table(table, measure.label(mask), image)


def nuclei(sumac: Sumac, corpus: Path) -> Iterator[Comparison]:
    paths = corpus / "photo/nuclei.tif", corpus / "photo/nuclei_labels.tif"
    image, labels = map(tifffile.imread, paths)
    yield from compare_image(sumac, paths[0], image)
    yield from compare_table(sumac("stats", "--objects", "b", "--with", EXTRAS, *paths), labels, image)
    weighted = sumac("stats", "--objects", "b", "--weight", "a", *paths)
    centres = np.array(ndimage.center_of_mass(image.astype(np.float64), labels, weighted["key"]))
    yield "weighted centroid", np.column_stack([weighted["y"], weighted["x"]]), centres
    mask = ndimage.binary_fill_holes(ndimage.gaussian_filter(1.0 * image, 1) > filters.threshold_otsu(image))
    depths = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), 1).astype(np.float32)
    peaks = measure.label(mask & (depths == ndimage.maximum_filter(depths, 7)))
    yield from compare_watershed(sumac, "nuclei", -depths, peaks, mask)


def smooth_noise(sumac: Sumac, _corpus: Path) -> Iterator[Comparison]:
    random = np.random.default_rng(1)
    for shape in ((600, 700), (60, 70, 80)):
        heights = ndimage.gaussian_filter(random.standard_normal(shape), 4).astype(np.float32)
        pits = heights == ndimage.minimum_filter(heights, 3)
        anywhere = random.random(shape) < 2e-4
        for name, seeds in (("pits", pits), ("few pits", pits & (random.random(shape) < 0.2)), ("anywhere", anywhere)):
            everywhere = np.ones(shape, bool)
            yield from compare_watershed(sumac, f"noise from {name}", heights, measure.label(seeds), everywhere)


def cells(sumac: Sumac, corpus: Path) -> Iterator[Comparison]:
    path = corpus / "volume/3d_monolayer_xy1_ch2_labels.tiff"
    labels = tifffile.imread(path)
    table = sumac("stats", "--objects", "a", "--of", "x * y + z", "--with", EXTRAS, path)
    z, y, x = np.indices(labels.shape)
    yield from compare_table(table, labels, x * y + z)
    yield "label of values", sumac("calc", "label(a)", path), measure.label(labels)


def breast(sumac: Sumac, corpus: Path) -> Iterator[Comparison]:
    paths = corpus / "volume/breast1_image.nrrd", corpus / "volume/breast1_label.nrrd"
    (image, header), (labels, _) = (nrrd.read(str(path), index_order="C") for path in paths)
    yield from compare_image(sumac, paths[0], image)
    table = sumac("stats", "--objects", "b", "--with", EXTRAS, "--physical", *paths)
    yield from compare_table(table, labels, image, (header["space origin"], header["space directions"][::-1]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sumac", type=Path, default=Path(__file__).resolve().parent.parent / "build/sumac")
    parser.add_argument("--corpus", type=Path, default=os.environ.get("SUMAC_CORPUS"))
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    if arguments.corpus is None:
        parser.error("set SUMAC_CORPUS, or give --corpus")

    failures = 0
    for check in (nuclei, cells, breast, smooth_noise):
        comparisons = list(check(Sumac(arguments.sumac, arguments.device), arguments.corpus))
        for name, ours, theirs in comparisons:
            if np.shape(ours) != np.shape(theirs) or not np.allclose(ours, theirs, TOLERANCE, TOLERANCE):
                print(f"{check.__name__}: {name} differs:\n{ours}\n{theirs}")
                failures += 1
        print(f"{check.__name__}: {len(comparisons)} comparisons")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
