"""Other programs must see in a TIFF that sumac converted what they saw in the original."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from peer_checks.picture_meaning import seen_by_openimageio
from peer_checks.workshop import Comparison, Facts, Workshop, cases, compared, converted, corpus_files, run

HERE = Path(__file__).resolve().parent
INPUTS = HERE.parent.parent / "tests/inputs"


def originals(*names: str) -> list[Path]:
    return [INPUTS / f"{name}.tif" for name in names]


def seen_by_gdal(path: Path) -> Facts:
    info = json.loads(run("gdalinfo", "-json", "-checksum", "-mdd", "all", "--config", "GDAL_PAM_ENABLED", "NO", path))
    facts = {key: info.get(key) for key in ("size", "coordinateSystem", "geoTransform", "gcps")}
    for domain, items in info["metadata"].items():
        if domain not in ("IMAGE_STRUCTURE", "DERIVED_SUBDATASETS", "SUBDATASETS"):
            facts |= {f"{domain}/{key}": value for key, value in (items.items() if "xml" not in domain else [("", items)])}
    for key in ("/TIFFTAG_IMAGEDESCRIPTION", "/TIFFTAG_SOFTWARE"):
        facts.pop(key, None)
    for band in info["bands"]:
        band["metadata"].pop("IMAGE_STRUCTURE", None)
        unlike_storage = band.keys() - {"block", "overviews"}
        facts |= {f"band {band['band']} {key}": band[key] for key in unlike_storage}
        if "mask" in band:
            band["mask"].pop("overviews")
    return facts


def with_gdal(workshop: Workshop) -> Iterator[Comparison]:
    names = ["bands2", "bands4", "classes", "classes-4bit", "nodata", "nodata-least-float", "scaled", "premultiplied"]
    maps = [path for path in corpus_files("*.tif*") if seen_by_gdal(path)["geoTransform"]]
    for source in [*originals(*names, "gdal-metadata", "tags", "sparse"), *maps]:
        expected = seen_by_gdal(source)
        yield from compared(source.name, seen_by_gdal(converted(workshop, source, "--nodata", "none")), expected)
        piped = workshop.folder / "piped.tif"
        run(workshop.sumac, "convert", "-o", piped, stdin=run(workshop.sumac, "convert", source, "--nodata", "none"))
        yield from compared(f"{source.name} through a pipe", seen_by_gdal(piped), expected)

    def valid_pixels(path: Path) -> np.ndarray[Any, np.dtype[Any]]:
        run("gdal_translate", "-q", "-b", "mask,1", "-co", "PROFILE=BASELINE", path, workshop.folder / "valid.tif")
        return np.asarray(tifffile.imread(workshop.folder / "valid.tif") != 0)

    beside = workshop.folder / "beside.tif"
    run("gdal_translate", "-q", "--config", "GDAL_TIFF_INTERNAL_MASK", "NO", INPUTS / "mask-band.tif", beside)
    for source in [*originals("mask-band", "nodata", "nodata-least-float", "classes"), beside, *maps]:
        yield f"{source.name}: what is missing", valid_pixels(converted(workshop, source)), valid_pixels(source)
    unscaled = workshop.folder / "unscaled.tif"
    run("gdal_translate", "-q", "-unscale", "-ot", "Float32", INPUTS / "scaled.tif", unscaled)
    yield "--scaled", workshop.read(INPUTS / "scaled.tif", "--scaled"), tifffile.imread(unscaled)


def imagej(*arguments: str | Path) -> dict[Path, Facts]:
    java = ["java", "-Djava.awt.headless=true", "-Dfile.encoding=UTF-8", "-cp", "/usr/share/java/ij.jar"]
    files: dict[Path, Facts] = {}
    for line in run(*java, HERE / "ImagejView.java", *arguments).decode().splitlines():
        path, key, value = line.split("\t", 2)
        files.setdefault(Path(path), {})[key] = value
    return files


def with_imagej(workshop: Workshop) -> Iterator[Comparison]:
    imagej("make", workshop.folder)
    grey = [*originals("imagej-lut", "imagej-inverting", "imagej-signed"), workshop.folder / "imagej-times.tif"]
    channels = [workshop.folder / "imagej-channels.tif", *(path for path in corpus_files("*.tif*") if "5channel" in path.name)]
    pairs = [(source, converted(workshop, source)) for source in grey]
    pairs += [(source, converted(workshop, source, "--format", "imagej")) for source in grey + channels]
    arrays = []
    plain = [*cases(["u1", "u2", "i2", "f4"], [(1, 5, 7, 1), (3, 300, 500, 1)]), *cases(["u1"], [(2, 5, 7, 3)])]
    stacked = cases(["u1", "u2", "f4"], [(1, 5, 7, 2), (3, 4, 5, 3), (2, 3, 4, 9), (2, 300, 400, 2)])
    for name, some in (("tif", plain), ("imagej", stacked)):
        for label, array, compression in some:
            options = ("--format", name, "--compression", compression)
            arrays.append((name, label, array, converted(workshop, workshop.write(array, "npy"), *options)))
    calibrated = [converted(workshop, source) for source in originals("units-imagej", "units.ome")]
    seen = imagej("show", *{path for pair in pairs for path in pair}, *(case[-1] for case in arrays), *calibrated)

    for source, target in pairs:
        yield from compared(source.name, seen[target], seen[source])
    for path in calibrated:
        yield "spacing", np.array([seen[path]["spacing"]]), np.array(["100.00 100.00 500.00"])
    for name, label, array, path in arrays:
        if name == "tif" and array.shape[3] == 3:
            array = array.astype("f8") @ np.array([[65536], [256], [1]])
        depth, height, width, count = array.shape
        yield f"{name} {label}", np.array(json.loads(seen[path]["dimensions"])), np.array([width, height, count, depth, 1])
        samples = np.array(seen[path]["samples"].split(), "f8").astype(array.dtype)
        yield f"{name} {label}", samples, np.moveaxis(array, 3, 1)


def seen_by_tifffile(path: Path, part: int = 0) -> Facts:
    with tifffile.TiffFile(path) as file:
        series = file.series[part]
        order = np.argsort(list(series.axes))
        facts: Facts = {"axes": sorted(series.axes), "samples": series.asarray().transpose(order).tobytes()}
        if file.is_ome:
            images = tifffile.xml2dict(file.ome_metadata or "")["OME"]["Image"]
            image = images[part] if isinstance(images, list) else images
            facts |= image.pop("Pixels") | image
            for key in ("TiffData", "DimensionOrder", "BigEndian"):
                facts.pop(key, None)
        for key, value in ((file.imagej_metadata or {}) if file.is_imagej else {}).items():
            if key not in ("ImageJ", "unit") and not key.startswith("sumac.") and value != 1:
                facts[key] = float(value) if isinstance(value, int) else np.asarray(value).tolist()
        return facts


def with_tag_readers(workshop: Workshop) -> Iterator[Comparison]:
    for source in originals("premultiplied", "bands4", "bands2", "tags"):
        seen, expected = (seen_by_openimageio(path, "--hash") for path in (converted(workshop, source), source))
        yield from compared(source.name, seen, expected)
    channels = workshop.folder / "channels.ome.tif"
    metadata = {"axes": "CTYX", "TimeIncrement": 0.5, "Channel": {"Name": ["DAPI", "GFP"], "Color": [255, 65280]}}
    tifffile.imwrite(channels, np.arange(120, dtype="u2").reshape(2, 3, 4, 5), photometric="minisblack", metadata=metadata)
    ome = [*originals("positions.ome", "units.ome"), channels, *(path for path in corpus_files("*.tif*") if ".ome" in path.name)]
    for source, part in [*((source, 0) for source in ome), (ome[0], 1)]:
        target = converted(workshop, source, "--part", str(part), extension="ome.tif")
        yield from compared(f"{source.name} {part}", seen_by_tifffile(target), seen_by_tifffile(source, part))
    for source in originals("imagej-channels", "imagej-times"):
        for compression in ("fast", "small"):
            target = converted(workshop, source, "--format", "imagej", "--compression", compression)
            yield from compared(f"{source.name} {compression}", seen_by_tifffile(target), seen_by_tifffile(source))
    for label, array, compression in cases(["u1", "i2", "u4", "f8"], [(1, 5, 7, 3), (3, 4, 5, 2), (2, 300, 400, 5)]):
        yield f"OME {label}", tifffile.imread(workshop.write(array, "ome.tif", compression)), np.moveaxis(array, 3, 1)
