#!/usr/bin/env python3
"""Times whole sumac commands beside whichever peers are installed, from file to file, and prints a Markdown table.

Times are medians, with start and exit. Every peer's output is checked against sumac's. It needs NumPy. The exit status
is 1 if a peer fails or disagrees, and 0 however fast anything is.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from pathlib import Path

# A child's peak memory is never reported below its parent's, so all that needs NumPy runs in other processes.
from whole_commands.jobs import JOBS, Job, Peer

SCRIPTS = Path(__file__).resolve().parent
PARTS = SCRIPTS / "whole_commands"
MB = 1 << 20
FEWEST_RUNS, MOST_RUNS, ENOUGH_SECONDS = 3, 21, 1.5
DISTINCT_IN_BATCH = 8
GROWTH, MOST_SLOWDOWN = 10, 12
MEMORY_FACTOR, MEMORY_ALLOWANCE_MB = 1.25, 64


class Failure(Exception):
    pass


@dataclass
class Timing:
    program: str
    seconds: float
    peak_mb: float
    output_mb: float


@dataclass
class Result:
    job: str
    target: float | None
    sumac: Timing
    peers: list[Timing]
    failed_peers: list[str]
    # The best peer's time over sumac's.
    ratio: float | None
    memory_bound_mb: float
    # The time over that of a tenth of the pixels.
    slowdown: float | None


def call(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise Failure(done.stderr.strip())
    return done.stdout


def files_in(path: Path) -> list[Path]:
    return sorted(path.iterdir()) if path.is_dir() else [path]


class Bench:
    """One job's inputs, in a folder of its own."""

    def __init__(self, job: Job, folder: Path, sumac: Path, threads: int) -> None:
        self.job, self.folder, self.sumac, self.threads = job, folder, sumac, threads
        folder.mkdir()
        self.inputs = [self.make_sample(seed) for seed in range(DISTINCT_IN_BATCH if job.batch else job.inputs)]
        if job.batch:
            (folder / "batch").mkdir()
            for item in range(job.batch):
                sample = self.inputs[item % len(self.inputs)]
                shutil.copy(sample, folder / "batch" / f"{item}{sample.suffix}")
            self.inputs = [folder / "batch"]

    def make_sample(self, seed: int) -> Path:
        extension, options = self.job.stored_as
        array, sample = self.folder / "array.npy", self.folder / f"input{seed}.{extension}"
        call(sys.executable, PARTS / "samples.py", self.job.sample, str(seed), array, *map(str, self.job.shape))
        call(self.sumac, "convert", array, *options.split(), "-o", sample)
        array.unlink()
        if self.job.repeats:
            part = sample.rename(self.folder / f"part.{extension}")
            call("vips", "replicate", part, f"{sample}[tile]", str(self.job.repeats), str(self.job.repeats))
        return sample

    def output_of(self, program: str) -> Path:
        stem = "".join(filter(str.isalnum, program))
        return self.folder / stem / ("output" if self.job.batch else f"output.{self.job.output_format}")

    def run_once(self, program: str, template: str) -> Timing:
        output = self.output_of(program)
        shutil.rmtree(output.parent, ignore_errors=True)
        output.parent.mkdir()
        values = {"python": sys.executable, "programs": PARTS / "programs.py", "output": output}
        words = shlex.split(template.replace("{inputs}", " ".join(f"{{{i}}}" for i in range(len(self.inputs)))))
        command = [word.format(*self.inputs, **values, sumac=self.sumac, threads=self.threads) for word in words]
        limits = dict.fromkeys(["OMP_NUM_THREADS", "VIPS_CONCURRENCY", "NUMEXPR_MAX_THREADS"], str(self.threads))
        with tempfile.TemporaryFile("w+") as log:
            start = time.perf_counter()
            child = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | limits)
            _, child.returncode, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            if child.returncode != 0:
                log.seek(0)
                raise Failure(f"{shlex.join(command)}: {log.read().strip()}")
        written = sum(file.stat().st_size for file in output.parent.rglob("*") if file.is_file())
        return Timing(program, seconds, usage.ru_maxrss * 1024 / MB, written / MB)

    def time(self, program: str, template: str) -> Timing:
        runs: list[Timing] = []
        while len(runs) < FEWEST_RUNS or (len(runs) < MOST_RUNS and sum(run.seconds for run in runs) < ENOUGH_SECONDS):
            runs.append(self.run_once(program, template))
        peak = max(run.peak_mb for run in runs)
        return replace(runs[-1], seconds=statistics.median(run.seconds for run in runs), peak_mb=peak)

    def time_sumac(self, device: str) -> Timing:
        return self.time("sumac", f"{{sumac}} {self.job.command} --threads {{threads}} --device {device}")

    def as_array(self, file: Path, channels: str = "") -> Path:
        if file.suffix == ".npy":
            return file
        array = file.parent.parent / f"{file.parent.name}.npy"
        options = ["--channels", channels] if channels else []
        if self.job.repeats:
            options += ["--crop", "0,0,{1},{0}".format(*self.job.shape)]
        call(self.sumac, "convert", file, *options, "-o", array)
        return array

    def require_agreement(self, peer: Peer) -> None:
        ours, theirs = (files_in(self.output_of(program)) for program in ("sumac", peer.name))
        if [file.name for file in ours] != [file.name for file in theirs]:
            raise Failure("it wrote other files")
        for pair in list(zip(ours, theirs))[:: max(1, len(ours) // DISTINCT_IN_BATCH)]:
            arrays = [self.as_array(file, self.job.channels) for file in pair]
            call(sys.executable, PARTS / "agreement.py", self.job.agreement, *arrays)

    def memory_bound_mb(self) -> float:
        """From the bytes of one item's samples, or of its files if those are more."""

        def held(path: Path) -> int:
            file = files_in(path)[0]
            return max(file.stat().st_size, self.as_array(file).stat().st_size)

        item_mb = sum(map(held, [*self.inputs, self.output_of("sumac")])) / MB
        in_flight = 2 * self.threads if self.job.batch else 1
        return MEMORY_FACTOR * item_mb * in_flight + MEMORY_ALLOWANCE_MB


def is_installed(peer: Peer) -> bool:
    return all(shutil.which(need) or find_spec(need) for need in peer.needs)


def measure(job: Job, folder: Path, arguments: argparse.Namespace) -> Result:
    bench = Bench(job, folder / "whole", arguments.sumac, arguments.threads)
    ours = bench.time_sumac(arguments.device)
    peers, failed = [], []
    for peer in filter(is_installed, job.peers):
        try:
            timing = bench.time(peer.name, peer.command)
            if peer.same_result:
                bench.require_agreement(peer)
            peers.append(timing)
            shutil.rmtree(bench.output_of(peer.name).parent)
        except Failure as failure:
            print(f"commands: {peer.name} on {job.name}: {failure}", file=sys.stderr)
            failed.append(peer.name)
    peers.sort(key=lambda timing: timing.seconds)

    slowdown = None
    if job.name != "start-up":
        shape = tuple(round(length / GROWTH ** (1 / len(job.shape))) for length in job.shape)
        tenth = replace(job, batch=job.batch // GROWTH) if job.batch else replace(job, shape=shape)
        smaller = Bench(tenth, folder / "tenth", arguments.sumac, arguments.threads)
        slowdown = ours.seconds / smaller.time_sumac(arguments.device).seconds
    ratio = peers[0].seconds / ours.seconds if peers else None
    vips_mb = [peer.peak_mb for peer in peers if peer.program.startswith("vips")]
    bound = min(vips_mb) + job.mb_over_vips if vips_mb and job.mb_over_vips is not None else bench.memory_bound_mb()
    return Result(job.name, job.target, ours, peers, failed, ratio, bound, slowdown)


def table_row(result: Result) -> str:
    def figures(timing: Timing) -> str:
        return f"{timing.seconds:#.3g} / {timing.peak_mb:.0f} / {timing.output_mb:.3g}"

    def marked(text: str, holds: bool) -> str:
        return text if holds else f"**{text}** (missed)"

    peers = [f"{peer.program} {figures(peer)}" for peer in result.peers]
    cells = [
        f"`{result.job}`",
        figures(result.sumac),
        "; ".join(peers + [f"{name} failed" for name in result.failed_peers]),
        marked(f"{result.ratio:.1f}x", result.ratio >= (result.target or 0)) if result.ratio else "",
        f"{result.target}x" if result.target else "",
        marked(f"{result.memory_bound_mb:.0f}", result.sumac.peak_mb <= result.memory_bound_mb),
        marked(f"{result.slowdown:.1f}x", result.slowdown <= MOST_SLOWDOWN) if result.slowdown else "",
    ]
    return "| " + " | ".join(cells) + " |"


def parse_arguments() -> argparse.Namespace:
    built = [SCRIPTS.parent / folder / "sumac" for folder in ("build", "bundle")]
    names = [job.name for job in JOBS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"by default all: {', '.join(names)}")
    parser.add_argument("--sumac", type=Path, default=next(filter(Path.is_file, built), built[0]))
    parser.add_argument("--device", default="cpu", help="for sumac; the peers use the CPU")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--folder", type=Path, default="/dev/shm", help="where up to 6 GB of files go: a tmpfs")
    parser.add_argument("--json", action="store_true", help="print one object a line")
    arguments = parser.parse_args()
    arguments.sumac = arguments.sumac.resolve()
    if not arguments.sumac.is_file():
        parser.error(f"{arguments.sumac} does not exist; build it, or name it with --sumac")
    if unknown := set(arguments.jobs) - set(names):
        parser.error(f"there is no job {min(unknown)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    jobs = [job for job in JOBS if job.name in arguments.jobs or not arguments.jobs]
    if absent := {peer.name for job in jobs for peer in job.peers if not is_installed(peer)}:
        print(f"commands: not installed: {', '.join(sorted(absent))}", file=sys.stderr)
    if not shutil.which("vips") and any(job.repeats for job in jobs):
        print("commands: without vips, jobs on tiled TIFFs are left out", file=sys.stderr)
        jobs = [job for job in jobs if not job.repeats]
    if not arguments.json:
        print(
            "| job | sumac: seconds / peak MB / MB written | peers | ahead of the best | target | memory bound, MB "
            f"| {GROWTH}x the pixels |\n|---|---|---|--:|--:|--:|--:|"
        )
    status = 0
    for job in jobs:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            try:
                result = measure(job, Path(folder), arguments)
            except Failure as failure:
                sys.exit(f"commands: {job.name}: {failure}")
        print(json.dumps(asdict(result)) if arguments.json else table_row(result), flush=True)
        status |= bool(result.failed_peers)
    return status


if __name__ == "__main__":
    sys.exit(main())
