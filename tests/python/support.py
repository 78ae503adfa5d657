from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]


def noise(shape, dtype=np.float32, seed=1):
    """From 0 to 100."""
    return (np.random.default_rng(seed).random(shape) * 100).astype(dtype)


def grid(text):
    """As in "1 2 3; 4 5 6"."""
    return np.array([[int(word) for word in row.split()] for row in text.split(";")])


def assert_same_bytes(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(found, expected)
    assert found.tobytes() == expected.tobytes()


def assert_same_list(found, expected, rtol=0):
    assert list(found) == list(expected)
    for name, column in expected.items():
        assert found[name].dtype == column.dtype, name
        if column.dtype.kind == "f":
            np.testing.assert_allclose(found[name], column, rtol=rtol, atol=rtol, err_msg=name)
        else:
            np.testing.assert_array_equal(found[name], column, err_msg=name)
