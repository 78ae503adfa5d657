"""What is timed: each job's inputs, sumac's command, and its peers' commands."""

from dataclasses import dataclass, field, replace

SAUVOLA = "calc 'a > boxmean(a, 15) * (0.8 + 0.4 * boxstd(a, 15) / maxval(a))' {inputs}"
MASK = "mask 'a < 0 && !any(around(a) > 1)' {inputs} -o {output}"
SQUARE = (4096, 4096)
FOUR_K = (2160, 3840)
FULL_HD = (1080, 1920)


@dataclass(frozen=True)
class Peer:
    name: str
    # The programs, and the Python modules, that it needs.
    needs: tuple[str, ...]
    command: str
    # False if it cannot do the job, and does something easier.
    same_result: bool = True


@dataclass(frozen=True)
class Job:
    name: str
    # A kind in samples.py, its lengths from the slowest axis, and the extension and options that it is stored with.
    sample: str
    shape: tuple[int, ...]
    stored_as: tuple[str, str]
    command: str
    output_format: str
    # A rule in agreement.py.
    agreement: str
    peers: list[Peer] = field(default_factory=list)
    # How many times as fast as the best peer sumac should be.
    target: float | None = None
    inputs: int = 1
    # If not 0, the input and the output are folders of this many files.
    batch: int = 0
    # The output's channels to compare, where it or a peer's has others.
    channels: str = ""
    # If not 0, vips repeats the sample so often on each axis, into a tiled TIFF. Only a corner of it is compared.
    repeats: int = 0
    # If set, the bound on sumac's memory is the peak of vips plus this.
    mb_over_vips: float | None = None


def program(name: str, function: str, *modules: str) -> Peer:
    return Peer(name, modules, f"{{python}} {{programs}} {function} {{threads}} {{output}} {{inputs}}")


def oiiotool(finish: str) -> Peer:
    command = f"oiiotool --threads {{threads}} {{0}} {{1}} --add {{2}} --add {finish} -o {{output}}"
    return Peer("oiiotool", ("oiiotool",), command)


# PNG inputs have a filter chosen for each row and thorough deflate, as libpng writes them by default.
PNG = ("png", "--compression small")
NPY = ("npy", "")
OPENCV_SAT = program("OpenCV", "opencv_sat", "cv2")
SCIPY_MASK = program("SciPy", "scipy_mask", "scipy")
GMIC_ADD = Peer("G'MIC", ("gmic",), "gmic -v -1 {inputs} -add -o {output}")
SAT = "sat {inputs} -o {output}"

JOBS = [
    Job("sat", "photo", SQUARE, PNG, SAT, "npy", "exact", [OPENCV_SAT], target=4.5),
    Job(
        "add-tiff",
        "rgb16",
        FOUR_K,
        ("tif", "--compression none --names R,G,B"),
        "calc a+b+c {inputs} --compression none -o {output}",
        "tif",
        "close",
        [
            program("numexpr", "numexpr_add", "numexpr", "tifffile"),
            program("OpenCV", "opencv_add", "cv2"),
            # In one process it can write the sum only as u32, which has the same size.
            Peer("vips", ("vips",), "vips sum '{0} {1} {2}' {output}"),
            oiiotool("--mulc 65535 -d float --compression none"),
        ],
        target=2,
        inputs=3,
        mb_over_vips=0,
    ),
    Job(
        "add-exr",
        "render",
        FOUR_K,
        ("exr", "--compression small --names R,G,B"),
        "calc a+b+c {inputs} --dtype f16 -o {output}",
        "exr",
        "close",
        [oiiotool("-d half --compression zip"), GMIC_ADD],
        target=3.4,
        inputs=3,
        channels="R,G,B",
    ),
    Job(
        "sauvola",
        "page",
        SQUARE,
        PNG,
        SAUVOLA + " -o {output}",
        "png",
        "threshold",
        [program("OpenCV", "opencv_sauvola", "cv2"), program("vips", "vips_sauvola", "pyvips")],
        target=5,
    ),
    Job("mask-2d", "noise", SQUARE, NPY, MASK, "npy", "exact", [program("OpenCV", "opencv_mask", "cv2"), SCIPY_MASK], 8),
    Job("mask-3d", "noise", (256, 256, 256), NPY, MASK, "npy", "exact", [SCIPY_MASK], target=8),
    Job(
        "sauvola-batch",
        "page",
        FULL_HD,
        PNG,
        SAUVOLA + " --format png -o {output}/",
        "png",
        "threshold",
        [program("OpenCV", "opencv_sauvola_batch", "cv2")],
        target=2.5,
        batch=200,
    ),
    Job(
        "objects",
        "blobs",
        SQUARE,
        ("tif", "--compression none"),
        "stats --objects 'a > otsu(a)' {inputs} -o {output}",
        "csv",
        "areas",
        [program("OpenCV", "opencv_objects", "cv2"), program("scikit-image", "skimage_objects", "skimage", "tifffile")],
        target=4,
    ),
    Job(
        "gauss-tiled",
        "photo",
        (4000, 4000),
        ("tif", "--compression none"),
        "calc 'gauss(a, 2) > 127.5' {inputs} --compression none -o {output}",
        "tif",
        "threshold",
        [
            program("vips", "vips_gauss", "pyvips"),
            replace(program("vips in 8 bits", "vips_rough_gauss", "pyvips"), same_result=False),
        ],
        target=2,
        repeats=10,
        mb_over_vips=64,
    ),
    Job(
        "start-up",
        "photo",
        (64, 64),
        PNG,
        SAT,
        "npy",
        "exact",
        [OPENCV_SAT, Peer("vips", ("vips",), "vips cast {0} {output}.v double", same_result=False)],
        target=2,
    ),
    Job(
        "normals",
        "cloud",
        FULL_HD,
        ("pcd", ""),
        "normals {inputs} --radius 5 --curvature --compression small -o {output}",
        "pcd",
        "normals",
        [Peer("PCL", ("pcl_normal_estimation",), "pcl_normal_estimation {0} {output} -radius 11")],
        channels="normal_x,normal_y,normal_z",
    ),
]
