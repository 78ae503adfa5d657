"""Makes seeded arrays that compress as real pictures do. Usage: samples.py KIND SEED OUTPUT.npy LENGTH..."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

Shape = tuple[int, ...]
Random = np.random.Generator


def noise(random: Random, shape: Shape) -> Any:
    return random.standard_normal(shape, dtype=np.float32)


def clouds(random: Random, shape: Shape, falloff: float = 1.3) -> Any:
    """Detail at every scale, as in a photograph, with a deviation of 1."""
    height, width = shape
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width)).astype(np.float32)
    frequency[0, 0] = np.inf
    field = np.fft.irfft2(np.fft.rfft2(noise(random, shape)) / frequency**falloff, shape)
    return field / field.std()


def photo(random: Random, shape: Shape) -> Any:
    return (120 + 45 * clouds(random, shape) + 1.5 * noise(random, shape)).clip(0, 255).astype(np.uint8)


def light(random: Random, shape: Shape) -> Any:
    """Three channels of linear light, mostly below 1, with grain."""
    shade = np.exp(0.8 * clouds(random, shape) - 2)
    return np.dstack([shade * (tint + 0.01 * noise(random, shape)) for tint in (1, 0.8, 0.6)])


def page(random: Random, shape: Shape) -> Any:
    """Lines of dark glyphs on unevenly lit paper."""
    height, width = shape
    alphabet = np.zeros((48, 36, 18), np.float32)
    alphabet[8:, 9:27, 3:15] = (random.random((40, 6, 4)) < 0.45).repeat(3, 1).repeat(3, 2)
    text = alphabet[random.integers(len(alphabet), size=(height // 36 + 1, width // 18 + 1))]
    ink: Any = text.swapaxes(1, 2).reshape(36 * len(text), -1)[:height, :width]
    for axis in (0, 1):
        ink = (np.roll(ink, 1, axis) + 2 * ink + np.roll(ink, -1, axis)) / 4
    paper = 200 + 15 * clouds(random, shape, 2.5)
    return (paper * (1 - 0.7 * ink) + 2 * noise(random, shape)).clip(0, 255).astype(np.uint8)


def cloud(random: Random, shape: Shape) -> Any:
    """The points of a rolling surface two metres before a camera."""
    height, width = shape
    down, right = (np.mgrid[:height, :width] - np.array([height / 2, width / 2])[:, None, None]) / width
    depth = 2 + 0.1 * np.sin(9 * right) * np.cos(7 * down) + 2e-5 * noise(random, shape)
    return np.dstack([right * depth, down * depth, depth]).astype(np.float32)


def blobs(random: Random, shape: Shape) -> Any:
    """Bright spots on a dim ground, with a camera's noise: noise blurred with a sigma of 4, above its deviation."""
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    field = np.fft.irfft2(np.fft.rfft2(noise(random, shape)) * np.exp(-2 * (4 * np.pi * frequency) ** 2), shape)
    return (2000 + 20000 * (field > field.std()) + 300 * noise(random, shape)).clip(0, 65535).astype(np.uint16)


KINDS: dict[str, Callable[[Random, Shape], Any]] = {
    "noise": noise,
    "photo": photo,
    "page": page,
    "cloud": cloud,
    "blobs": blobs,
    "rgb16": lambda random, shape: (65535 * light(random, shape).clip(0, 1)).astype(np.uint16),
    "render": lambda random, shape: light(random, shape).astype(np.float16),
}

if __name__ == "__main__":
    kind, seed, output, *lengths = sys.argv[1:]
    np.save(output, KINDS[kind](np.random.default_rng(int(seed)), tuple(map(int, lengths))))
