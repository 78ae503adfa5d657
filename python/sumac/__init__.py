"""Summed-area tables, moments, arithmetic and compaction on NumPy, PyTorch, CuPy, JAX and Dask arrays.

    table = sumac.sat(frame, pad=True)
    ink = sumac.calc("a > k * boxmean(a, r)", frame, k=0.85, r=12)
    cells = sumac.stats(frame, objects="a > otsu(a)", with_=["median"])

Each function is the program's command of that name, and its flags are keywords.
"""

from sumac import _core, _functions

__version__ = _core.version
__all__ = ["calc", "info", "load", "mask", "moments", "normals", "run", "sat", "save", "scan", "split", "stats"]

globals().update({name: _functions.function_named(name) for name in __all__})
