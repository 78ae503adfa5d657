"""The peers that are Python programs. Usage: programs.py NAME THREADS OUTPUT INPUT...

Each imports only what it needs, since starting is part of its time.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WINDOW = 31


def opencv(threads: int) -> "Any":
    import cv2

    cv2.setNumThreads(threads)
    return cv2


def opencv_sat(threads: int, output: str, image: str) -> None:
    import numpy as np

    cv2 = opencv(threads)
    # Its only integer table has 32 bits, which overflow.
    table = cv2.integral(cv2.imread(image, cv2.IMREAD_UNCHANGED), sdepth=cv2.CV_64F)
    np.save(output, table[1:, 1:].astype(np.int64))


def opencv_add(threads: int, output: str, *images: str) -> None:
    cv2 = opencv(threads)
    a, b, c = (cv2.imread(image, cv2.IMREAD_UNCHANGED) for image in images)
    total = cv2.add(a, b, dtype=cv2.CV_32F)
    cv2.add(total, c, total, dtype=cv2.CV_32F)
    cv2.imwrite(output, total, [cv2.IMWRITE_TIFF_COMPRESSION, 1])


def numexpr_add(threads: int, output: str, *images: str) -> None:
    import numexpr
    import numpy as np
    import tifffile

    numexpr.set_num_threads(threads)
    a, b, c = (tifffile.memmap(image, mode="r") for image in images)
    total = np.empty(a.shape, np.float32)
    numexpr.evaluate("a + b + c", {"a": a, "b": b, "c": c}, out=total, casting="unsafe")
    tifffile.imwrite(output, total, photometric="rgb")


def opencv_sauvola(threads: int, output: str, image: str) -> None:
    cv2 = opencv(threads)
    grey = cv2.imread(image, cv2.IMREAD_UNCHANGED)
    mean = cv2.boxFilter(grey, cv2.CV_32F, (WINDOW, WINDOW))
    limit = cv2.sqrBoxFilter(grey, cv2.CV_32F, (WINDOW, WINDOW))
    limit -= mean * mean
    cv2.sqrt(cv2.max(limit, 0, limit), limit)
    limit *= 0.4 / 255
    limit += 0.8
    limit *= mean
    cv2.imwrite(output, (grey > limit).view("u1") * 255)


def opencv_sauvola_batch(threads: int, output: str, folder: str) -> None:
    import os
    from concurrent.futures import ThreadPoolExecutor

    opencv(1)
    os.mkdir(output)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda name: opencv_sauvola(1, f"{output}/{name}", f"{folder}/{name}"), os.listdir(folder)))


def vips_sauvola(_threads: int, output: str, image: str) -> None:
    import pyvips

    grey = pyvips.Image.new_from_file(image)
    box = pyvips.Image.new_from_array([[1] * WINDOW], scale=WINDOW)
    mean, mean_square = (plane.convsep(box, precision="float") for plane in (grey, grey * grey))
    deviation = (mean_square - mean * mean).abs() ** 0.5
    (grey > mean * (deviation * (0.4 / 255) + 0.8)).write_to_file(output, compression=1)


def vips_gauss(_threads: int, output: str, image: str) -> None:
    import pyvips

    grey = pyvips.Image.new_from_file(image, access="sequential")
    # These are the longest weights that it allows: 3.7 sigmas, to sumac's 4.
    (grey.gaussblur(2, min_ampl=0.001, precision="float") > 127.5).write_to_file(output)


def vips_rough_gauss(_threads: int, output: str, image: str) -> None:
    """By default its weights are small integers, and end below two sigmas."""
    import pyvips

    (pyvips.Image.new_from_file(image, access="sequential").gaussblur(2) > 127.5).write_to_file(output)


def save_matches(output: str, values: "Any", matches: "Any") -> None:
    import numpy as np

    places = np.nonzero(matches)
    axes = "xyz"[: values.ndim]
    rows = np.empty(len(places[0]), [*((axis, "i8") for axis in axes), ("value", values.dtype)])
    for axis, coordinates in zip(axes, reversed(places)):
        rows[axis] = coordinates
    rows["value"] = values[places]
    np.save(output, rows)


def opencv_mask(threads: int, output: str, array: str) -> None:
    import numpy as np

    values = np.load(array, mmap_mode="r")
    near_high = opencv(threads).dilate((values > 1).view("u1"), None)
    save_matches(output, values, (values < 0) & ~near_high.view(bool))


def scipy_mask(_threads: int, output: str, array: str) -> None:
    import numpy as np
    from scipy import ndimage

    values = np.load(array, mmap_mode="r")
    save_matches(output, values, (values < 0) & ~ndimage.maximum_filter(values > 1, 3))


def opencv_objects(threads: int, output: str, image: str) -> None:
    """It gives only areas, centroids and boxes."""
    import numpy as np

    cv2 = opencv(threads)
    grey = cv2.imread(image, cv2.IMREAD_UNCHANGED)
    mask = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1].astype(np.uint8)
    count, _, boxes, centroids = cv2.connectedComponentsWithStats(mask)
    rows = np.column_stack([np.arange(count), boxes[:, 4], centroids, boxes[:, :4]])
    np.savetxt(output, rows[1:], "%.10g", ",", header="key,n,x,y,box_x,box_y,box_w,box_h", comments="")


def skimage_objects(_threads: int, output: str, image: str) -> None:
    import numpy as np
    import tifffile
    from skimage import filters, measure

    grey = tifffile.imread(image)
    properties = ["label", "area", "centroid", "bbox", *(f"intensity_{name}" for name in ("mean", "std", "min", "max"))]
    table = measure.regionprops_table(measure.label(grey > filters.threshold_otsu(grey)), grey, properties)
    np.savetxt(output, np.column_stack(list(table.values())), "%.10g", ",", header=",".join(table), comments="")


if __name__ == "__main__":
    globals()[sys.argv[1]](int(sys.argv[2]), *sys.argv[3:])
