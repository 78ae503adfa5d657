"""Which axis of an array is which. Letters go slowest first; lengths always go in the order of LETTERS."""

from collections.abc import Mapping
from functools import lru_cache

from sumac import _core

LETTERS = "xyzcn"
Axes = str | Mapping[str, str] | None


@lru_cache(maxsize=256)
def _implied(shape: tuple[int, ...]) -> tuple[str, list[str]]:
    remarks: list[str] = []
    return _core.implied_axes(shape, remarks).replace("t", "n"), remarks


def checked(axes: object) -> str:
    """Time points are separate images too."""
    letters = axes.replace("t", "n") if isinstance(axes, str) else "?"
    if len(set(letters) & set(LETTERS)) != len(letters):
        raise ValueError(f'axes= takes x, y, z, c and n, each at most once, as in "yxc" or "ncyx"; not {axes!r}')
    return letters


def of_inputs(shapes: Mapping[str, tuple[int, ...]], axes: Axes, remarks: list[str]) -> dict[str, str]:
    if axes is None:
        named: Mapping[str, str] = {}
    elif isinstance(axes, Mapping):
        named = {name: checked(letters) for name, letters in axes.items()}
        if unknown := named.keys() - shapes.keys():
            raise ValueError(f"axes= names {min(unknown)!r}, but no array has that name")
    else:
        # A plain image may stand beside those that the letters are for.
        letters = checked(axes)
        fits_one = any(len(shape) == len(letters) for shape in shapes.values())
        flat = "".join(letter for letter in letters if letter in "yx") if fits_one else letters
        named = {name: flat if len(shape) == 2 != len(letters) else letters for name, shape in shapes.items()}

    found = {}
    for name, shape in shapes.items():
        if name not in named:
            found[name], said = _implied(shape)
            remarks += said
        elif len(named[name]) == len(shape):
            found[name] = named[name]
        else:
            advice = '; give each array its own, as in axes={"a": "ncyx", "b": "nyx"}' if len(shapes) > 1 else ""
            raise ValueError(f"axes= {named[name]!r} names {len(named[name])} axes, but '{name}' is {shape}{advice}")
    return found


@lru_cache(maxsize=256)
def of_result(
    letters: str, are_named: bool, before: tuple[int, ...], after: tuple[int, ...]
) -> tuple[str, tuple[int, ...]]:
    """The letters and shape of an image of the lengths `after`, laid out as an input with these is."""
    old, new = dict(zip(LETTERS, before)), dict(zip(LETTERS, after))
    kept = [letter for letter in letters if are_named or letter not in "zc" or new[letter] > 1 or old[letter] == 1]
    for letter in LETTERS:
        if new[letter] > 1 and letter not in kept:
            first_spatial = next((place for place, other in enumerate(kept) if other in "xyz"), 0)
            kept.insert({"c": len(kept), "n": 0}.get(letter, first_spatial), letter)
    return "".join(kept), tuple(new[letter] for letter in kept)


def of_numbers(has_images: bool, lengths: tuple[int, ...]) -> tuple[str, tuple[int, ...]]:
    letters = "n" * has_images + "c" * (lengths[LETTERS.index("c")] > 1)
    return letters, tuple(lengths[LETTERS.index(letter)] for letter in letters)
