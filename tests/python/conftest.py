import importlib
import os
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest

SKIPPED = 77


@dataclass
class Library:
    """An array library on one device."""

    name: str
    module: object
    put: object
    get: object

    def owns(self, array):
        like = self.put(np.zeros(1, np.float32))
        return type(array) is type(like) and str(getattr(array, "device", "")) == str(getattr(like, "device", ""))


def open_library(name):
    package, _, device = name.partition("-")

    def unavailable(reason):
        must = device == "cuda" and os.environ.get("SUMAC_REQUIRE_GPU") == "1"
        (pytest.fail if must else pytest.skip)(reason)

    try:
        module = importlib.import_module(package)
    except ImportError:
        unavailable(f"{package} is not installed")
    if package == "numpy":
        return Library(name, np, np.array, np.asarray)
    try:
        if package == "torch":
            library = Library(name, module, lambda a: module.from_numpy(a.copy()).to(device), lambda a: a.cpu().numpy())
        elif package == "cupy":
            library = Library(name, module, module.array, module.asnumpy)
        else:
            library = Library(name, module, lambda a: module.device_put(a, module.devices(device)[0]), np.asarray)
        library.put(np.zeros(1, np.float32))
    except (AssertionError, RuntimeError) as error:
        unavailable(f"{package} has no GPU: {error}")
    return library


def marked(*names):
    marks = {"": [], "cpu": [pytest.mark.optional], "cuda": [pytest.mark.gpu]}
    return [pytest.param(name, marks=marks[name.partition("-")[2]]) for name in names]


@pytest.fixture(params=marked("numpy", "torch-cpu", "jax-cpu", "torch-cuda", "cupy-cuda", "jax-cuda"))
def library(request):
    return open_library(request.param)


@pytest.fixture(params=marked("numpy", "torch-cpu", "torch-cuda", "cupy-cuda"))
def writable(request):
    """A library whose arrays have views, and may be written."""
    return open_library(request.param)


@pytest.fixture(params=marked("torch-cuda", "cupy-cuda"))
def with_streams(request):
    return open_library(request.param)


@pytest.fixture
def program(tmp_path):
    """Runs sumac in a folder of its own. Each array becomes an NPY file, and it gives what out.npy then holds."""

    def run(*words, device="cpu", **named):
        def saved(array, name):
            np.save(tmp_path / f"{name}.npy", array)
            return f"{name}.npy"

        words = [saved(word, i) if isinstance(word, np.ndarray) else str(word) for i, word in enumerate(words)]
        words += [f"{name}={saved(array, name)}" for name, array in named.items()]
        output = [] if "-o" in words else ["-o", "out.npy"]
        subprocess.run([os.environ["SUMAC"], *words, *output, "--device", device, "--quiet"], cwd=tmp_path, check=True)
        if not output:
            return None
        result = np.load(tmp_path / "out.npy")
        return {name: result[name] for name in result.dtype.names} if result.dtype.names else result

    return run


def pytest_sessionfinish(session, exitstatus):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if exitstatus == 0 and reporter and reporter.stats.get("skipped"):
        session.exitstatus = SKIPPED
