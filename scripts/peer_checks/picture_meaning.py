"""OpenImageIO must see in an EXR, PNG or JPEG that sumac converted the attributes that it saw in the original."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from peer_checks.workshop import Comparison, Facts, Workshop, compared, converted, corpus_files, run

# How the samples are stored, the parts that were not read, and sumac's own notes.
STORAGE = re.compile(
    r"compression|tiff:(Compression|RowsPerStrip)|jpeg:subsampling|tile size|MIP-map levels|textureformat|version"
    r"|openexr:(roundingmode|dwaCompressionLevel|chunkCount)|.*subimages|ImageDescription|Software|sumac"
)
CHANNEL_TYPE = re.compile(r" \((half|float|uint)\)")


def seen_by_openimageio(path: Path, *options: str) -> Facts:
    lines = run("oiiotool", "--info", "-v", *options, "--no-autopremult", path).decode(errors="replace").splitlines()
    facts = dict(line.strip().split(": ", 1) for line in lines if line.startswith("    ") and ": " in line)
    return {key: CHANNEL_TYPE.sub("", value) for key, value in facts.items() if not STORAGE.fullmatch(key)}


def with_openimageio(workshop: Workshop) -> Iterator[Comparison]:
    for extension in ("exr", "png", "jpg"):
        for source in corpus_files(f"*.{extension}"):
            if subprocess.run([workshop.sumac, "info", source], capture_output=True, check=False).returncode == 0:
                target = converted(workshop, source, extension=extension)
                yield from compared(source.name, seen_by_openimageio(target), seen_by_openimageio(source))
