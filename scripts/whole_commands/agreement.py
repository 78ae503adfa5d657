"""Exits with a reason unless two results agree. Usage: agreement.py RULE OURS.npy THEIRS.npy"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

# Peers pad windows at the border, where sumac clips them.
INSIDE = np.s_[16:-16, 16:-16]


def same_normals(ours: Any, theirs: Any) -> bool:
    cosines = np.abs((ours[INSIDE] * theirs[INSIDE]).sum(-1))
    return bool(np.mean(cosines > np.cos(np.radians(2))) > 0.99)


RULES: dict[str, Callable[[Any, Any], Any]] = {
    "exact": np.array_equal,
    # Some peers scale integers to 0..1 and back, and some round a half after each addition.
    "close": lambda ours, theirs: np.allclose(ours, theirs, rtol=2e-3 if ours.dtype == np.float16 else 1e-6, atol=0),
    # A pixel within rounding of its threshold may fall either way.
    "threshold": lambda ours, theirs: np.mean((ours[INSIDE] != 0) != (theirs[INSIDE] != 0)) < 1e-4,
    "normals": same_normals,
    # OpenCV numbers objects in another order, and each peer has its own columns after the second.
    "areas": lambda ours, theirs: np.array_equal(np.sort(ours[:, 1]), np.sort(theirs[:, 1])),
}

if __name__ == "__main__":
    rule = sys.argv[1]
    first, second = (np.load(path) for path in sys.argv[2:])
    if first.shape != second.shape and rule != "areas":
        sys.exit(f"the shapes are {first.shape} and {second.shape}")
    if not RULES[rule](first, second):
        sys.exit(f"the values fail the rule '{rule}'")
